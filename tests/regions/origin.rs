//! Shifts of the origin.

use rockfield::{
    Blast, Observer, RockState,
    glam::{DVec3, Vec3},
    rapier3d::prelude::{ColliderBuilder, QueryFilter, Ray, RevoluteJointBuilder, RigidBodyBuilder},
};

use crate::game::{Game, Outcome, assert_same, cube, plain, streaming};

#[test]
fn physics_at_400_km_is_that_of_the_centre_to_the_bit() {
    let [centre, far] = [0.0, 400_000.0].map(|x| {
        let mut game = Game::new(streaming(0.0), plain());
        game.stand(x, -x);
        for index in 0..60 {
            let place = game.local(
                x + f64::from(index % 4) * 0.7,
                1.0 + index as f32 * 0.3,
                f64::from(index / 4 % 4) * 0.7 - x,
            );
            game.spawn(RockState::new(place.map(|part| (part * 64.0).round() / 64.0), 0.3).thrown(Vec3::X * 3.0));
        }
        game.run(240);
        let mut census = game.census();
        census.values_mut().for_each(|rock| rock.position -= DVec3::new(x, 0.0, -x));
        census
    });
    assert_same(&centre, &far, 1e-9);
}

#[test]
fn a_shift_changes_nothing_for_rocks_and_bodies_that_move_rest_or_are_jointed() -> Outcome {
    let [still, shifted] = [false, true].map(|shifts| {
        let mut game = Game::new(streaming(0.0), plain());
        let at = |x: f32, y: f32| Vec3::new(1030.0 + x, y, 5.0);
        game.stand(1020.0, 0.0);
        game.physics.insert_collider(ColliderBuilder::cuboid(1.0, 0.5, 1.0).translation(at(0.0, 0.5)), None);
        (0..3).for_each(|level| _ = game.spawn(cube(at(0.0, 1.5 + level as f32))));
        let crate_at = |at| RigidBodyBuilder::dynamic().translation(at);
        let (sleeper, _) =
            game.physics.insert(crate_at(at(4.0, 0.5)), ColliderBuilder::cuboid(0.5, 0.5, 0.5).mass(3000.0));
        game.spawn(cube(at(4.0, 1.5)));
        game.run(300);
        let (awake, _) =
            game.physics.insert(crate_at(at(8.0, 0.5)).can_sleep(false), ColliderBuilder::cuboid(0.5, 0.5, 0.5));
        let pivot = game.physics.insert_body(RigidBodyBuilder::fixed().translation(at(12.0, 9.0)));
        let (bob, _) = game.physics.insert(crate_at(at(14.0, 9.0)), ColliderBuilder::ball(0.3));
        game.physics.insert_multibody_joint(
            pivot,
            bob,
            RevoluteJointBuilder::new(Vec3::Z).local_anchor2(Vec3::NEG_X * 2.0),
        );
        game.spawn(cube(at(-8.0, 0.5)).thrown(Vec3::Z * 8.0));
        game.spawn(cube(at(-40.0, 0.5)).thrown(Vec3::Z * 8.0));
        game.run(20);

        let offset = game.stand(if shifts { 1025.0 } else { 1023.0 }, 0.0);
        assert_eq!(offset, if shifts { Vec3::NEG_X * 1024.0 } else { Vec3::ZERO });
        let down = Ray::new(at(0.8, 9.0) + offset, Vec3::NEG_Y);
        assert!(
            game.physics
                .cast_ray(&down, 20.0, true, QueryFilter::default())
                .is_some_and(|(_, distance)| (distance - 8.0).abs() < 0.01)
        );
        assert_eq!(game.tick().unwrap().origin_shift, offset);
        assert!((0..40).all(|_| game.tick().unwrap().started.is_empty() && game.physics.bodies[sleeper].is_sleeping()));
        let bodies = [sleeper, awake, bob].map(|body| game.physics.bodies[body].translation() - offset);
        game.census().into_values().map(|rock| rock.position.as_vec3()).chain(bodies).collect::<Vec<_>>()
    });
    assert!(still.iter().zip(&shifted).all(|(a, b)| a.distance(*b) < 0.01), "{still:?} and {shifted:?}");
    Ok(())
}

#[test]
fn what_the_caller_leaves_behind_neither_falls_nor_drifts() -> Outcome {
    let mut game = Game::new(streaming(0.0), plain());
    game.stand(0.0, 0.0);
    let place = Vec3::new(31.737, 0.5, 0.123);
    let wall =
        game.physics.insert_collider(ColliderBuilder::cuboid(1.0, 1.0, 1.0).translation(place + Vec3::Z * 9.0), None);
    let [parked, restless] = [true, false].map(|sleeps| {
        let body = RigidBodyBuilder::dynamic().translation(place - Vec3::Z * f32::from(sleeps) * 4.0).can_sleep(sleeps);
        game.physics.insert(body, ColliderBuilder::cuboid(1.0, 0.5, 1.0).mass(9000.0)).0
    });
    game.spawn(cube(place + Vec3::new(0.4, 1.0, -4.0)));
    game.run(300);
    let places = |game: &Game| {
        let bodies = [parked, restless].map(|body| game.physics.bodies[body].translation());
        let all = [game.physics.colliders[wall].translation(), bodies[0], bodies[1]]
            .map(|at| at.as_dvec3() + game.rocks.origin());
        [all[0], all[1], all[2], game.census()[&0].position]
    };
    let before = places(&game);
    for x in [900.0, 3000.0, 3900.0, 4200.0, 400_000.0, 12_345.0, 4000.0, 3700.0, 0.0] {
        game.stand(x, 0.0);
        game.run(300);
    }
    assert!(before.iter().zip(places(&game)).all(|(a, b)| a.distance(b) < 0.005), "{before:?} and {:?}", places(&game));
    game.physics.bodies[restless].set_linvel(Vec3::Y * 3.0, true);
    game.run(10);
    assert!(game.physics.bodies[restless].translation().y > 0.8 && game.physics.bodies[restless].linvel().y < 2.0);
    Ok(())
}

#[test]
fn far_motion_goes_on_through_a_shift_and_through_a_stay_out_of_reach() -> Outcome {
    let mut settings = streaming(0.28);
    settings.tiers.motion_budget = 150;
    let mut game = Game::new(settings, plain());
    game.stand(0.0, 0.0);
    let thrown = game.rocks.blast(&mut game.world, Blast::new(Vec3::X * 200.0, 25.0, 6.0))?;
    let before = game
        .census_about(200.0, 0.0, 60.0)
        .into_iter()
        .filter(|(_, rock)| rock.position.distance(DVec3::X * 200.0) < 25.0)
        .collect::<Vec<_>>();
    for (x, ticks) in [(0.0, 1), (1100.0, 37), (0.0, 23), (50_000.0, 5)] {
        game.stand(x, 0.0);
        game.run(ticks);
    }
    assert!(thrown > 400 && game.rocks.report().counts.moving == 0);
    game.stand(200.0, 0.0);
    assert!(game.tick()?.counts.moving >= thrown);
    game.settle();
    let after = game.census();
    assert!(before.iter().all(|(key, rock)| (0.01..30.0).contains(&rock.position.distance(after[key].position))
        && after[key].position.y > 0.0));
    Ok(())
}

#[test]
fn observers_that_f32_cannot_serve_get_an_error_that_says_why() {
    let mut game = Game::new(streaming(0.0), plain());
    game.stand(0.0, 0.0);
    let other = game.world.spawn((Observer::at(Vec3::X * 7000.0),));
    assert!(game.tick().unwrap_err().to_string().contains("recentre"));
    assert_eq!(game.stand(0.0, 0.0), Vec3::NEG_X * 3456.0);
    game.run(1);

    game.world.insert_one(other, Observer::at(Vec3::Z * 20_000.0)).unwrap();
    let refused = game.rocks.recentre(&mut game.world, &mut game.bodies.within(&mut game.physics)).unwrap_err();
    assert!(refused.to_string().contains("20000 m apart") && game.tick().unwrap_err() == refused, "{refused}");
}
