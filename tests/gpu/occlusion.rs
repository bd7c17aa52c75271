use rockfield::{
    Blast,
    glam::{UVec2, Vec3},
};

use crate::{EMPTY, Studio, difference};

#[test]
#[ignore = "needs a GPU"]
fn most_of_a_heap_is_not_drawn_and_no_turn_or_collapse_shows_it() {
    let heap = ["stacks=[{position=[0,0], radius=8, count=25000, radius_range=[0.2,0.4]}]", "graphics.dust=false"];
    let mut studio = Studio::new(None, &[&EMPTY, &heap], UVec2::new(640, 360));
    studio.run(420);
    // It draws with the rocks that were hidden in the frame before.
    let compare = |studio: &mut Studio| {
        let culled = studio.shoot();
        studio.scene.config.graphics.occlusion = false;
        assert!(difference(&culled, &studio.shoot()) < 1e-4);
        studio.scene.config.graphics.occlusion = true;
    };
    for eye in [[0.0, 4.0, 32.0], [0.0, 4.0, -32.0], [30.0, 2.0, 0.0]] {
        studio = studio.looking(eye, [0.0, 3.0, 0.0]);
        compare(&mut studio);
        // After a jump, one frame draws too many.
        let [_, drawn] = [(); 2].map(|()| studio.draw().rocks_drawn);
        assert!((1000..10_000).contains(&drawn), "{drawn} are drawn");
    }
    studio.scene.simulation.blast(&mut studio.scene.world, Blast::new(Vec3::X * 5.0, 9.0, 25.0)).unwrap();
    for _ in 0..3 {
        compare(studio.run(10));
    }
}

#[test]
#[ignore = "needs a GPU"]
fn a_cell_shrinks_again_once_its_rock_has_landed() {
    let thrown = ["rocks.placed=[{position=[0,1,0], radius=0.5, velocity=[0,40,0]}]", "graphics.shadows=false"];
    let mut studio = Studio::new(None, &[&EMPTY, &thrown], crate::SIZE).looking([0.0, 80.0, 10.0], [0.0, 80.0, 0.0]);
    assert!(studio.run(240).draw().rocks_tested > 0);
    assert_eq!(studio.run(600).draw().rocks_tested, 0);
}
