use rockfield::{Blast, glam::Vec3};

use crate::{EMPTY, SIZE, Studio, difference, renderer};

/// A boulder at rest, whose shadow is in the cache.
fn boulder(settings: &[&str]) -> Studio {
    let placed = "rocks.placed=[{ position = [0, 1.2, 0], radius = 1.2, shape = 'sphere' }]";
    let mut studio = Studio::new(None, &[&EMPTY, &[placed], settings], SIZE);
    assert_eq!(studio.run(120).scene.simulation.report().counts.moving, 0);
    studio.looking([0.0, 7.0, 3.0], [0.0; 3])
}

#[test]
#[ignore = "needs a GPU"]
fn the_cache_is_redrawn_only_once_the_camera_has_moved_four_metres() {
    let mut studio = boulder(&[]);
    let redrawn = [0.0, 0.0, 2.0, 1.9, 0.2, 0.0].map(|step| {
        studio.view.eye.x += step;
        studio.run(1).draw().shadows_redrawn
    });
    assert_eq!(redrawn, [true, false, false, false, true, false]);
}

#[test]
#[ignore = "needs a GPU"]
fn a_moved_rock_takes_its_shadow_along_and_leaves_none_behind() {
    let mut studio = boulder(&[]);
    let before = studio.shoot();
    assert!(difference(&before, &boulder(&["graphics.shadows=false"]).shoot()) > 0.02, "it casts no shadow");
    studio.scene.simulation.blast(&mut studio.scene.world, Blast::new(Vec3::NEG_X, 5.0, 7.0)).unwrap();
    for ticks in [30, 30, 600] {
        let followed = studio.run(ticks).shoot();
        let follower = std::mem::replace(&mut studio.renderer, renderer(&studio.gpu, &studio.scene));
        assert!(difference(&followed, &studio.shoot()) < 0.001 && difference(&followed, &before) > 0.02);
        studio.renderer = follower;
    }
}

#[test]
#[ignore = "needs a GPU"]
fn a_rock_off_screen_still_casts() {
    let [lit, shaded] = ["graphics.shadows=false", "graphics.shadows=true"].map(|shadows| {
        // On the way from the origin to the sun.
        let placed = "rocks.placed=[{ position = [-31.5, 20, 14.5], radius = 2 }]";
        let mut studio = Studio::new(None, &[&EMPTY, &[placed, shadows]], SIZE).looking([0.0, 9.0, 1.0], [0.0; 3]);
        assert_eq!(studio.draw().rocks_drawn, 0);
        studio.shoot()
    });
    assert!(difference(&lit, &shaded) > 0.02);
}
