use crate::{EMPTY, SIZE, Studio, difference, renderer};

const MEADOW: [&str; 2] = ["grass.enabled=true", "wind.strength=0"];

#[test]
#[ignore = "needs a GPU"]
fn a_crater_shows_on_its_tick_with_its_shadow_and_with_no_grass() {
    let crater = "craters=[{time=0.05, position=[0,0], radius=14, depth=7}]";
    let mut studio = Studio::new(None, &[&EMPTY, &MEADOW, &[crater]], SIZE).looking([0.0, 9.0, 3.0], [0.0; 3]);
    let (blades, before) = (studio.run(2).draw().blades_drawn, studio.shoot());
    let dug = studio.run(1).draw();
    assert!(blades > 5000 && dug.shadows_redrawn && dug.uploaded_bytes < 5000, "{blades} blades, then {dug:?}");
    let followed = studio.shoot();
    studio.renderer = renderer(&studio.gpu, &studio.scene);
    assert!(difference(&before, &followed) > 0.5 && difference(&followed, &studio.shoot()) == 0.0);

    let scrape = "craters=[{time=0, position=[0,0], radius=30, depth=0.01}]";
    let mut studio = Studio::new(None, &[&EMPTY, &MEADOW, &[scrape]], SIZE).looking([0.0, 9.0, 3.0], [0.0; 3]);
    assert_eq!(studio.run(1).draw().blades_drawn, 0);
}

#[test]
#[ignore = "needs a GPU"]
fn no_grass_grows_through_a_wall_or_a_rock_but_it_does_under_a_bridge() {
    let blades = |thing: &str| {
        Studio::new(None, &[&EMPTY, &MEADOW, &[thing]], SIZE)
            .looking([0.0, 2.0, 0.1], [0.0; 3])
            .run(1)
            .draw()
            .blades_drawn
    };
    let open = blades("walls=[]");
    assert!(open > 1000);
    assert_eq!(blades("walls=[{position=[0,0,0], size=[9,0.1,9], rotation=[0,30,0]}]"), 0);
    assert_eq!(blades("walls=[{position=[0,3,0], size=[9,0.1,9]}]"), open);
    // The eye is inside it, and sees its footprint.
    assert_eq!(blades("rocks.placed=[{position=[0,0.5,0], radius=8, shape='sphere'}]"), 0);
}
