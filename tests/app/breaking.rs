//! Breaking, boxes and brick walls in the settings.

use crate::Folder;

const BARE: &str = "--set world.size=60 --set terrain.height=0 --set rocks.count=0 --set player.enabled=false \
    --set water.enabled=false";

impl Folder {
    /// Of each rock after the ticks: x, y and z.
    fn positions(&self, arguments: &str) -> Vec<[f32; 3]> {
        self.simulate(&format!("{arguments} --dump end.csv"));
        self.rows("end.csv").iter().map(|row| [3, 4, 5].map(|column| row[column].parse().unwrap())).collect()
    }
}

#[test]
fn a_rock_breaks_only_with_a_breaking_speed_and_its_impact_still_names_it() {
    let folder = Folder::new();
    folder.write("rockfield.toml", "[[rocks.placed]]\nposition = [0, 9, 0]\nradius = 1");
    assert_eq!(folder.simulate(&format!("{BARE} --ticks 120"))["rocks"], 1);
    let report = folder.simulate(&format!("{BARE} --ticks 120 --set rocks.breaking_speed=9 --impacts impacts.csv"));
    // The piece that struck the ground may break again.
    assert!((8..=15).contains(&report["rocks"].as_u64().unwrap()), "{report}");
    let impacts = std::fs::read_to_string(folder.path("impacts.csv")).unwrap();
    assert!(impacts.lines().nth(1).unwrap().contains(",0,ground,"), "{impacts}");
    folder.refuses("config --set rocks.breaking_speed=0", &["rocks.breaking_speed", "0.1"]);
}

#[test]
fn a_placed_box_has_its_size_and_its_rotation() {
    let folder = Folder::new();
    let placed = |x: i32, rotation: i32| {
        format!(
            "[[rocks.placed]]\nshape = 'box'\nposition = [{x}, 1.1, 0]\nsize = [2, 0.6, 1]\nrotation = [{rotation}, 0, 0]\n"
        )
    };
    folder.write("rockfield.toml", placed(-3, 0) + &placed(3, 90));
    let heights: Vec<f32> = folder.positions(&format!("{BARE} --ticks 120")).iter().map(|at| at[1]).collect();
    assert!((heights[0] - 0.3).abs() < 0.01 && (heights[1] - 0.5).abs() < 0.01, "{heights:?}");

    for (entry, words) in [
        ("shape='box'", ["size", "missing"]),
        ("shape='box',size=[1,1,1],radius=1", ["radius", "box"]),
        ("radius=1,size=[1,1,1]", ["size", "box"]),
        ("mass=1", ["radius", "missing"]),
        ("shape='box',size=[1,0,1]", ["size", "0.01"]),
    ] {
        folder.refuses(&format!("config --set rocks.placed=[{{position=[0,0,0],{entry}}}]"), &words);
    }
    folder.refuses("config --set brick_walls=[{position=[0,0],size=[200,200,1]}]", &["brick_walls[0].size", "limit"]);
}

#[test]
fn in_the_demolition_the_walls_stand_until_boulders_burst_and_knock_them_down() {
    let folder = Folder::new();
    let after = |ticks: u32, more: &str| {
        folder.positions(&format!("--scene demolition --set rocks.count=0 --ticks {ticks} {more}"))
    };
    let high = |rocks: &[[f32; 3]]| rocks.iter().filter(|at| at[0] < 2.0 && at[1] > 2.0).count();
    let (built, left_alone) = (after(1, "--set rocks.placed=[]"), after(600, "--set rocks.placed=[]"));
    assert!(built == left_alone && high(&built) > 200);
    let ruins = after(600, "");
    assert!(high(&ruins) < high(&built) / 10 && ruins.len() > built.len() + 20, "{} of {}", high(&ruins), ruins.len());
}
