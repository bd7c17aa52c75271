//! Regions that come and go.

use std::collections::BTreeSet;

use rockfield::{
    Blast, Crater, Ground, Land, Pose, RockState, Velocity,
    glam::{DVec3, Vec2, Vec3},
    rapier3d::prelude::{ColliderBuilder, RigidBodyBuilder},
};

use crate::game::{BALL, Game, Memory, Outcome, assert_same, cube, hills, plain, streaming};

#[test]
fn all_within_the_radius_is_loaded_at_any_speed_and_the_report_says_what_came_and_went() -> Outcome {
    let (mut game, mut known, mut x) = (Game::new(streaming(0.05), hills()), BTreeSet::new(), 0.0);
    for step in [1.7, 30.0, 900.0] {
        for _ in 0..200 {
            x += step;
            game.stand(x, x * 0.3);
            let report = game.tick()?;
            assert!(report.spawned.is_empty() && report.despawned.is_empty());
            assert!(
                report.loaded.iter().all(|&rock| known.insert(rock))
                    && report.unloaded.iter().all(|rock| known.remove(rock))
            );
            assert!(
                report.counts.total() == known.len() && known.len() < 40_000,
                "{} rocks at {step} m a tick",
                known.len()
            );

            let ground = game.rocks.environment().ground.as_ref().unwrap();
            for around in (0..16).map(|share| Vec2::from_angle(share as f32 * std::f32::consts::FRAC_PI_8) * 47.9) {
                let point = (game.local(x, 0.0, x * 0.3) + Vec3::new(around.x, 0.0, around.y) + 4096.0) / 2.0;
                assert!(ground.is_loaded(point.x as usize, point.z as usize));
            }
        }
    }
    game.run(400);
    assert!(game.rocks.report().counts.total() < 7000 && game.physics.colliders.len() < 120);
    Ok(())
}

#[test]
fn the_crater_the_heap_and_the_missing_rock_are_as_they_were_after_20_km() -> Outcome {
    let mut game = Game::new(streaming(0.1), hills());
    game.stand(0.0, 0.0);
    game.rocks.dig(&mut game.world, Crater::new(Vec2::ZERO, 7.0, 3.0))?;
    for index in 0..150 {
        let place = Vec3::new((index % 5) as f32 - 2.0, 8.0 + (index / 25) as f32, (index / 5 % 5) as f32 - 2.0);
        game.spawn(RockState::new(place, 0.45));
    }
    game.settle();
    let missing = game.rocks.rocks_within(&game.world, game.rocks.ground_point(20.0, 20.0), 6.0)[0];
    game.world.despawn(missing).unwrap();
    game.settle();
    let (before, depth) = (game.census_about(0.0, 0.0, 30.0), game.rocks.ground_point(0.5, 0.5).y);

    for x in (0..=20_000).step_by(100).chain([20_000; 300]) {
        game.stand(x.into(), 0.0);
        game.run(1);
    }
    assert!(game.census_about(0.0, 0.0, 15_000.0).is_empty());
    for x in (0..=200).rev().map(|step| f64::from(step) * 100.0).chain([0.0; 30]) {
        game.stand(x, 0.0);
        assert!(game.tick()?.started.is_empty());
    }
    // That is how f32 rounds at the window's edge, which a region may reach before its turn to unload.
    assert_same(&before, &game.census_about(0.0, 0.0, 30.0), 2e-4);
    let pit = game.local(0.5, 0.0, 0.5);
    assert_eq!(game.rocks.ground_point(pit.x, pit.z).y, depth);

    // The heap still knows what it lies on, across the four regions that it is in.
    let entities = game.entities();
    let mut heap: Vec<_> = before.iter().filter(|(key, _)| **key < 150).collect();
    heap.sort_by(|a, b| a.1.position.y.total_cmp(&b.1.position.y));
    heap[..60].iter().try_for_each(|(key, _)| game.rocks.despawn(&mut game.world, entities[key]))?;
    game.settle();
    let after = game.census();
    let drop = heap[60..].iter().map(|(key, rock)| rock.position.y - after[key].position.y).sum::<f64>() / 90.0;
    assert!(drop > 0.3, "{drop}");
    Ok(())
}

#[test]
fn a_rock_that_lies_across_a_border_goes_and_comes_with_its_support() -> Outcome {
    let (mut game, store) = (Game::new(streaming(0.0), plain()), Memory::default());
    game.stand(0.0, 0.0);
    game.spawn(cube(Vec3::new(31.9, 0.5, 5.0)));
    game.spawn(cube(Vec3::new(32.1, 1.5, 5.0)));
    game.settle();
    game.save(&store)?;
    for mut game in [game, Game::new(streaming(0.0), plain()).load(&store)?] {
        let mut seen = BTreeSet::new();
        for x in (0..300).chain((-300..300).rev()).chain(-300..0) {
            game.stand(f64::from(x) * 2.0, 0.0);
            seen.insert(game.tick()?.counts.total());
        }
        assert_eq!(seen, [0, 2].into());
        let base = game.entities()[&0];
        game.rocks.despawn(&mut game.world, base)?;
        game.settle();
        assert!(game.census()[&1].position.y < 0.51);
    }
    Ok(())
}

struct Slope;

impl Land for Slope {
    fn height(&self, x: f64, _: f64) -> f32 {
        (-0.1 * x) as f32
    }

    fn density(&self, _: f64, _: f64) -> f32 {
        1.0
    }
}

#[test]
fn rocks_and_bodies_roll_out_of_the_radius_as_they_do_in_a_fixed_world() -> Outcome {
    let roll = |ground: Ground| {
        let mut game = Game::new(streaming(0.0), ground);
        game.stand(0.0, 0.0);
        let mut ball = RockState::new(Vec3::new(0.0, 0.51, 32.0), 0.5).thrown(Vec3::new(20.0, -2.0, 0.0));
        ball.shape = Some(BALL);
        game.spawn(ball);
        let body =
            RigidBodyBuilder::dynamic().translation(Vec3::new(0.0, 0.51, 64.0)).linvel(Vec3::new(20.0, -2.0, 0.0));
        let (sledge, _) = game.physics.insert(
            body,
            ColliderBuilder::cuboid(0.5, 0.5, 0.5)
                .friction(0.0)
                .friction_combine_rule(rockfield::rapier3d::prelude::CoefficientCombineRule::Min),
        );
        game.run(1000);
        [game.census()[&0].position.as_vec3(), game.physics.bodies[sledge].translation()]
    };
    let (streamed, fixed) =
        (roll(Ground::streamed(5000.0, "slope", Slope)?), roll(Ground::from_fn(1024.0, |x, _| -0.1 * x)?));
    assert!(fixed[0].x > 250.0 && fixed[1].x > 400.0);
    assert!(
        streamed.iter().zip(fixed).all(|(a, b)| a.distance(b) < 0.01 * b.x && (a.y + 0.1 * a.x - 0.5).abs() < 0.03),
        "{streamed:?} and {fixed:?}"
    );
    Ok(())
}

#[test]
fn a_rock_that_would_roll_out_of_the_window_waits_for_an_observer_with_its_speed() -> Outcome {
    let mut game = Game::new(streaming(0.0), Ground::streamed(50_000.0, "slope", Slope)?);
    game.stand(0.0, 0.0);
    let mut ball = RockState::new(Vec3::new(3900.0, -389.49, 5.0), 0.5).thrown(Vec3::new(40.0, -4.0, 0.0));
    ball.shape = Some(BALL);
    game.spawn(ball);
    game.run(600);
    assert!(game.census().is_empty());
    game.stand(4080.0, 0.0);
    game.run(60);
    let rock = &game.census()[&0];
    assert!(rock.position.x > 4100.0 && rock.state.velocity.unwrap().linear.x > 20.0, "{rock:?}");
    Ok(())
}

#[test]
fn calls_load_the_regions_that_they_act_on_and_those_keep_the_change() -> Outcome {
    let mut game = Game::new(streaming(0.28), plain());
    game.stand(0.0, 0.0);
    let carried = game.spawn(cube(Vec3::Y * 5.0));
    game.run(1);
    game.rocks.dig(&mut game.world, Crater::new(Vec2::new(1024.0, 0.0), 6.0, 2.0))?;
    assert!(game.rocks.blast(&mut game.world, Blast::new(Vec3::new(-1008.0, 0.0, 16.0), 10.0, 3.0))? > 50);
    game.rocks.move_rock(&mut game.world, carried, Pose::at(Vec3::new(0.0, 5.0, 2000.0)), Velocity::default())?;
    assert!(game.rocks.dig(&mut game.world, Crater::new(Vec2::new(9000.0, 0.0), 6.0, 2.0)).is_err());
    game.settle();
    let blasted = game.census_about(-1008.0, 16.0, 15.0);
    game.run(400);
    assert!(game.census().values().all(|rock| rock.position.length() < 300.0));

    game.stand(-1008.0, 0.0);
    game.run(1);
    assert_same(&blasted, &game.census_about(-1008.0, 16.0, 15.0), 0.0);
    game.stand(1024.0, 0.0);
    assert!(!game.tick()?.dug.is_empty());
    let hit = game.rocks.cast_ray(&game.world, game.local(1024.0, -1.999, 0.0), Vec3::NEG_Y, 9.0)?;
    assert!(hit.is_some_and(|hit| hit.point.y < -1.99));
    game.stand(0.0, 2000.0);
    game.run(1);
    assert!(game.census()[&0].position.distance(DVec3::Z * 2000.0) < 4.0);
    Ok(())
}

#[test]
fn generated_rocks_keep_out_of_the_level_and_a_new_sensor_finds_them() -> Outcome {
    let mut game = Game::new(streaming(0.28), plain());
    game.physics.insert_collider(ColliderBuilder::cuboid(10.0, 5.0, 10.0).translation(Vec3::X * 500.0), None);
    let sensor = game.physics.insert_collider(
        ColliderBuilder::cuboid(5.0, 5.0, 5.0).translation(Vec3::new(500.0, 0.0, 40.0)).sensor(true),
        None,
    );
    for x in (0..=500).step_by(2) {
        game.stand(x.into(), 0.0);
        assert_eq!(game.tick()?.counts.moving, 0);
    }
    assert!(game.census_about(500.0, 0.0, 10.0).is_empty() && game.census_about(500.0, 0.0, 13.0).len() > 40);
    let inside = game
        .physics
        .narrow_phase
        .intersection_pairs_with(sensor)
        .filter(|&(a, b, touches)| touches && game.bodies.rock(a).or(game.bodies.rock(b)).is_some());
    assert!(inside.count() >= game.census_about(500.0, 40.0, 5.0).len().max(10));
    Ok(())
}

#[test]
fn a_generated_rock_that_broke_is_still_in_pieces_after_a_journey() -> Outcome {
    let mut game = Game::new(streaming(0.05), plain());
    game.stand(0.0, 0.0);
    game.tick()?;
    let radius = |&rock: &_| (RockState::of(&game.world, rock).unwrap().radius * 1e3) as u32;
    let largest = game.rocks.rocks_within(&game.world, Vec3::ZERO, 20.0).into_iter().max_by_key(radius).unwrap();
    assert!(game.rocks.break_rock(&mut game.world, largest, Vec3::ZERO)?.len() >= 4);
    game.settle();
    let before = game.census_about(0.0, 0.0, 30.0);
    for x in [5000.0, 0.0] {
        game.stand(x, 0.0);
        game.run(30);
    }
    assert_same(&before, &game.census_about(0.0, 0.0, 30.0), 1e-3);
    Ok(())
}
