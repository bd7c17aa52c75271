//! Dust, ambient occlusion, the distance and reflections. Each is seen against the same frame without it.

use image::RgbImage;
use rockfield::app::{Action, Input};

use crate::{EMPTY, SIZE, Studio, difference, renderer};

/// With a setting on, and with it off.
fn on_and_off(key: &str, settings: &[&str], shoot: impl Fn(Studio) -> RgbImage) -> [RgbImage; 2] {
    [true, false]
        .map(|is_on| shoot(Studio::new(None, &[&EMPTY, settings, &[&format!("graphics.{key}={is_on}")]], SIZE)))
}

fn brightness(picture: &RgbImage) -> f32 {
    picture.iter().map(|&part| f32::from(part)).sum::<f32>() / picture.len() as f32
}

/// The mean column of what differs.
fn middle_of_change(first: &RgbImage, second: &RgbImage) -> f32 {
    let changed = first.enumerate_pixels().filter(|&(x, y, pixel)| pixel[0].abs_diff(second[(x, y)][0]) > 4);
    let columns: Vec<f32> = changed.map(|(x, ..)| x as f32).collect();
    columns.iter().sum::<f32>() / columns.len() as f32
}

#[test]
#[ignore = "needs a GPU"]
fn a_blast_flashes_and_its_dust_drifts_with_the_wind_and_clears() {
    let settings = ["blasts=[{time=0, position=[0,0,0], radius=10, speed=10}]", "wind.direction=0", "wind.strength=2"];
    let [flash, cloud, clear] = [4, 150, 450].map(|ticks| {
        on_and_off("dust", &settings, |studio| studio.looking([0.0, 5.0, 30.0], [0.0, 3.0, 0.0]).run(ticks).shoot())
    });
    assert!(brightness(&flash[0]) > brightness(&flash[1]) + 2.0);
    assert!(difference(&cloud[0], &cloud[1]) > 0.03 && middle_of_change(&cloud[0], &cloud[1]) > 180.0);
    assert_eq!(clear[0], clear[1]);
}

#[test]
#[ignore = "needs a GPU"]
fn impacts_raise_the_same_dust_for_a_renderer_of_any_age() {
    let pour = "pours=[{position=[0,12,0], radius=4, rate=300, count=5000}]";
    let [dusty, clean] = on_and_off("dust", &[pour, "graphics.shadows=false"], |studio| {
        let mut studio = studio.looking([0.0, 6.0, 25.0], [0.0, 3.0, 0.0]);
        // Long enough for the ring of puffs to wrap.
        let followed = [0; 4].map(|_| studio.run(200).shoot());
        studio.renderer = renderer(&studio.gpu, &studio.scene);
        assert_eq!(difference(&followed[3], &studio.shoot()), 0.0);
        studio.shoot()
    });
    assert!(difference(&dusty, &clean) > 0.02);
}

#[test]
#[ignore = "needs a GPU"]
fn a_rock_that_hits_the_lake_leaves_a_ring_that_spreads() {
    let settings = ["water.enabled=true", "rocks.placed=[{position=[0,5,0], radius=0.5}]"];
    let [early, late] = [70, 130].map(|ticks| {
        let [rippled, calm] =
            on_and_off("dust", &settings, |studio| studio.looking([0.0, 6.0, 7.0], [0.0, 3.0, 0.0]).run(ticks).shoot());
        let changed = rippled.enumerate_pixels().filter(|&(x, y, pixel)| pixel[2].abs_diff(calm[(x, y)][2]) > 6);
        changed.map(|(x, ..)| x.abs_diff(SIZE.x / 2)).max().unwrap()
    });
    assert!(early > 15 && late > early + 15, "{early} and {late} pixels");
}

#[test]
#[ignore = "needs a GPU"]
fn ambient_occlusion_darkens_a_heap_and_leaves_no_halo_on_open_ground() {
    let heap = ["stacks=[{position=[0,0], radius=2.5, count=600, radius_range=[0.25,0.4]}]", "graphics.dust=false"];
    let [deep, flat] =
        on_and_off("ambient_occlusion", &heap, |studio| studio.looking([0.0, 3.0, 5.0], [0.0; 3]).run(300).shoot());
    assert!(brightness(&deep) < brightness(&flat) - 3.0);

    let aloft = ["rocks.placed=[{position=[0,4,0], radius=0.8, shape='sphere'}]"];
    let [deep, flat] =
        on_and_off("ambient_occlusion", &aloft, |studio| studio.looking([0.0, 7.0, 2.0], [0.0, 4.0, 0.0]).shoot());
    assert!(difference(&deep, &flat) < 0.0005);
}

#[test]
#[ignore = "needs a GPU"]
fn a_far_hill_casts_its_shadow_as_soon_as_it_is_raised() {
    let [shaded, lit] = on_and_off("shadows", &["world.size=2000"], |studio| {
        let mut studio = studio.looking([0.0, 300.0, 900.0], [0.0; 3]);
        let before = studio.shoot();
        let hill = Action::Dig(rockfield::Crater::new(rockfield::glam::Vec2::ZERO, 120.0, -250.0));
        studio.scene.tick(&Input { actions: vec![hill], ..Input::default() }).unwrap();
        studio.renderer.follow(&studio.scene.world, &studio.scene.simulation);
        assert!(difference(&before, &studio.shoot()) > 0.005);
        studio.shoot()
    });
    // The sun stands towards -x.
    assert!(difference(&shaded, &lit) > 0.002 && middle_of_change(&shaded, &lit) > 175.0);
}

#[test]
#[ignore = "needs a GPU"]
fn land_and_water_run_on_past_the_edge() {
    for water in ["water.enabled=false", "water.enabled=true"] {
        let [wide, slab] =
            on_and_off("horizon", &[water], |studio| studio.looking([0.0, 30.0, 0.0], [200.0, 0.0, 0.0]).shoot());
        assert!(difference(&wide, &slab) > 0.4);
    }
}

#[test]
#[ignore = "needs a GPU"]
fn water_reflects_a_rock_that_stands_in_it() {
    let settings = [
        "water.enabled=true",
        "water.level=0.5",
        "rocks.placed=[{position=[0,1.5,0], radius=1.5, shape='sphere', colour=[255,0,0]}]",
    ];
    let [mirrored, plain] =
        on_and_off("reflections", &settings, |studio| studio.looking([0.0, 1.5, 12.0], [0.0, 0.5, 0.0]).shoot());
    let redness = |picture: &RgbImage| i32::from(picture[(160, 112)][0]) - i32::from(picture[(160, 112)][2]);
    assert!(redness(&mirrored) > redness(&plain) + 30, "{} for {}", redness(&mirrored), redness(&plain));
}
