//! The rocks that a streamed world's regions start with.

use rockfield::{Error, Ground, Land, Material, Observer, Settings, Simulation, glam::Vec3, hecs::World};

use crate::game::{Game, Outcome, assert_same, hills, plain, shapes, streaming};

fn clustered(density: f32) -> Settings {
    let mut settings = streaming(density);
    settings.streaming.clustering = 0.8;
    settings
}

#[test]
fn a_region_is_the_same_whatever_was_loaded_before_and_wherever_the_origin_is() {
    let [mut first, mut second] = [(); 2].map(|()| Game::new(clustered(0.28), hills()));
    first.stand(300_000.0, -7000.0);
    first.run(1);
    for x in (299_000..=300_000).step_by(50) {
        second.stand(x.into(), -7000.0);
        second.run(1);
    }
    assert_ne!(first.rocks.origin(), second.rocks.origin());
    let [first, second] = [first, second].map(|game| game.census_about(300_000.0, -7000.0, 30.0));
    assert!(first.len() > 300);
    assert_same(&first, &second, 0.0);
}

#[test]
fn rocks_have_the_density_and_never_overlap_and_no_border_shows() -> Outcome {
    for settings in [streaming(0.28), clustered(0.28), streaming(0.8)] {
        let (density, is_even) =
            (f64::from(settings.streaming.rocks_per_square_metre), settings.streaming.clustering == 0.0);
        let mut settings = settings;
        settings.streaming.radius = 190.0;
        let mut game = Game::new(settings, plain());
        game.stand(0.0, 0.0);
        game.rocks.load_regions(&mut game.world)?;
        let (census, entities) = (game.census(), game.entities());
        let inner = game.census_about(0.0, 0.0, 160.0);
        let share = inner.len() as f64 / (320.0 * 320.0) / density;
        assert!((share - 1.0).abs() < if is_even { 0.04 } else { 0.12 }, "{share} of {density}");

        // Bands of 0.5 m about the borders are a 64th of the area.
        let on_borders = inner.values().filter(|rock| (rock.position.x + 0.25).rem_euclid(32.0) < 0.5).count();
        assert!((on_borders as f64 * 64.0 / inner.len() as f64 - 1.0).abs() < 0.15, "{on_borders} of {}", inner.len());
        for (key, rock) in &inner {
            for other in game.rocks.rocks_within(&game.world, rock.position.as_vec3(), rock.state.radius + 2.5) {
                let theirs = &census[&game.rocks.key(&game.world, other)?];
                let gap = rock.position.distance(theirs.position) - f64::from(rock.state.radius + theirs.state.radius);
                assert!(other == entities[key] || gap > 0.0, "{rock:?} and {theirs:?}");
            }
        }
    }
    Ok(())
}

/// A bowl that steepens to a cliff, with a road along z.
struct Quarry;

impl Land for Quarry {
    fn height(&self, x: f64, z: f64) -> f32 {
        (0.02 * x * x + (z * 0.3).sin()) as f32
    }

    fn density(&self, x: f64, _: f64) -> f32 {
        if x.abs() < 3.0 { 0.0 } else { 1.0 }
    }
}

#[test]
fn a_games_own_land_gets_rocks_only_where_they_are_wanted_and_can_lie() -> Outcome {
    for (friction, widest) in [(0.7, 17.5), (0.35, 9.0)] {
        let mut settings = streaming(0.5);
        settings.material = Material::new(2600.0, friction, 0.15);
        let mut game = Game::new(settings, Ground::streamed(5000.0, "quarry", Quarry)?);
        game.stand(0.0, 0.0);
        game.run(1);
        assert_eq!(game.rocks.ground_point(20.0, 4000.0).y, Quarry.height(20.0, 4000.0));
        let before = game.census_about(0.0, 0.0, 40.0);
        assert!(
            before.len() > 30 && before.values().all(|rock| (3.0..widest).contains(&rock.position.x.abs())),
            "{}",
            before.len()
        );

        game.rocks.wake_in_box(&mut game.world, Vec3::splat(-41.0), Vec3::splat(41.0))?;
        game.settle();
        let after = game.census();
        let farthest =
            before.iter().map(|(key, rock)| rock.position.distance(after[key].position) / f64::from(rock.state.radius));
        let farthest = farthest.fold(0.0, f64::max);
        assert!(farthest < 0.2, "a rock has moved by {farthest} of its radius");
    }
    Ok(())
}

#[test]
fn rocks_stay_within_the_worlds_edge() -> Outcome {
    let mut game = Game::new(streaming(0.28), Ground::streamed_hills(20_010.0, 0.0, 1)?);
    game.stand(10_000.0, -10_000.0);
    game.spawn(crate::game::cube(game.local(10_000.0, 4.0, -10_000.0)).thrown(Vec3::new(40.0, 0.0, -40.0)));
    game.run(120);
    let farthest = game.census().values().map(|rock| rock.position.with_y(0.0).abs().max_element()).fold(0.0, f64::max);
    assert!((10_004.0..10_005.0).contains(&farthest), "{farthest}");
    Ok(())
}

#[test]
fn a_land_with_a_bad_height_fails_the_tick_and_loads_nothing() -> Outcome {
    struct Holed;
    impl Land for Holed {
        fn height(&self, x: f64, _: f64) -> f32 {
            if x == 40.0 { f32::NAN } else { 0.0 }
        }

        fn density(&self, _: f64, _: f64) -> f32 {
            1.0
        }
    }
    let (mut rocks, mut world) =
        (Simulation::new(streaming(0.28), Some(Ground::streamed(900.0, "", Holed)?), shapes())?, World::new());
    world.spawn((Observer::at(Vec3::ZERO),));
    assert!(matches!(rocks.load_regions(&mut world), Err(Error::Invalid { key, .. }) if key == "ground height"));
    assert_eq!(world.len(), 1);
    Ok(())
}
