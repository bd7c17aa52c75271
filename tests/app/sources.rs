//! Pours, stacks and placed rocks among walls and the ground.

use crate::Folder;

const EMPTY: &str = "world.size = 60\nplayer.enabled = false\nwater.enabled = false\nrocks.count = 0\nterrain.height = 0\n\
    walls = [{ position = [0, 1, 0], size = [3, 2, 3] }]\n";

fn with(settings: &str) -> Folder {
    let folder = Folder::new();
    folder.write("rockfield.toml", format!("{EMPTY}{settings}"));
    folder
}

fn pour(position: &str, radius: f32, sizes: &str) -> String {
    format!(
        "pours = [{{ position = {position}, radius = {radius}, rate = 100, count = 30, radius_range = {sizes} }}]\n"
    )
}

#[test]
fn stacks_and_pours_keep_out_of_walls() {
    let stack = "stacks = [{ position = [0, 0], radius = 5, count = 1000, radius_range = [0.2, 0.4] }]".to_owned();
    for (source, count) in [(stack, 1000), (pour("[0, 1.5, 0]", 3.0, "[0.1, 0.2]"), 30)] {
        let folder = with(&source);
        assert_eq!(folder.simulate("--ticks 40 --trace t.csv")["rocks"], count);
        for row in folder.rows("t.csv") {
            let [x, y, z] = [3, 4, 5].map(|column| row[column].parse::<f32>().unwrap());
            assert!(x.abs().max(z.abs()) > 1.5 || y > 2.0, "{source}: {row:?}");
        }
    }
}

#[test]
fn a_pour_that_can_never_start_is_refused() {
    let faults =
        [("[9, -1, 0]", "ground"), ("[9, 0.05, 0]", "ground"), ("[40, 5, 0]", "world"), ("[0, 1, 0]", "walls")];
    for (position, cause) in faults {
        for command in ["simulate", "config"] {
            with(&pour(position, 1.0, "[0.1, 0.2]")).refuses(command, &["pours[0].position", cause]);
        }
    }
}

#[test]
fn a_pour_with_little_room_still_runs_to_its_end() {
    let crater = "craters = [{ time = 0.1, position = [15, 0], radius = 8, depth = 5 }]";
    let under_ground_at_first = pour("[15, -1, 0]", 2.0, "[0.1, 0.2]") + crater;
    for settings in
        [pour("[15, 0.3, 0]", 5.0, "[0.1, 0.6]"), pour("[31, 5, 0]", 3.0, "[0.1, 0.2]"), under_ground_at_first]
    {
        assert_eq!(with(&settings).simulate("--ticks 200")["rocks"], 30, "{settings}");
    }
}

#[test]
fn a_placed_rock_that_leaves_the_scatter_no_room_is_named() {
    let rocks = "rocks.placed = [{ position = [0, 9, 0], radius = 1 }, { position = [0, 0, 0], radius = 4096 }]";
    Folder::new().write("rockfield.toml", rocks).refuses("config", &["rocks.placed[1].radius", "rocks.count"]);
}

#[test]
fn a_wall_with_a_surface_velocity_carries_rocks_in_its_own_frame() {
    for pool in [0, 512] {
        let folder = Folder::new();
        let belt = "walls = [{ position = [0, 1, 0], size = [30, 0.2, 4], rotation = [0, 90, 0], surface_velocity = [1.5, 0, 0] }]";
        let world = EMPTY.rsplit_once("walls").unwrap().0;
        let source =
            "pours = [{ position = [0, 1.5, 0], radius = 1, rate = 100, count = 3, radius_range = [0.2, 0.2] }]";
        let tiers = format!(
            "tiers = {{ pool_size = {pool}, full_radius = 200, simplified_radius = 200 }}\ncamera.observes = true"
        );
        folder.write("rockfield.toml", format!("{world}{belt}\n{source}\n{tiers}"));
        folder.simulate("--ticks 300 --trace t.csv");
        for row in folder.rows("t.csv").iter().rev().take(3) {
            let [x, y, z] = [3, 4, 5].map(|column| row[column].parse::<f32>().unwrap());
            assert!(x.abs() < 2.0 && y > 1.1 && (-8.5..-5.5).contains(&z), "{row:?}");
        }
    }
}
