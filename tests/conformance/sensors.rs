//! A sensor hears each rock enter and leave once.

use rockfield::{
    Observer,
    glam::Vec3,
    rapier3d::prelude::{ActiveEvents, ColliderBuilder, RigidBodyBuilder},
};

use crate::stage::{Stage, agree, at, cuboid, stages};

fn sensor(half: Vec3) -> ColliderBuilder {
    cuboid(half).sensor(true).active_events(ActiveEvents::COLLISION_EVENTS)
}

/// How many rocks entered, and how many left.
fn heard(stage: &Stage) -> [f32; 2] {
    let of_rocks = || stage.events.iter().filter(|(_, rock)| rock.is_some());
    [true, false].map(|started| of_rocks().filter(|(event, _)| event.started() == started).count() as f32)
}

fn drop_nine(stage: &mut Stage) -> Vec<crate::stage::Rock> {
    (0..9).map(|n| stage.cube(at((n % 3 - 1) as f32, 3.0, (n / 3 - 1) as f32), 0.2, Vec3::ZERO)).collect()
}

#[test]
fn rocks_that_come_to_rest_in_a_sensor_enter_and_do_not_leave() {
    for body in [None, Some(RigidBodyBuilder::fixed()), Some(RigidBodyBuilder::kinematic_position_based())] {
        let outcome = agree("basket", 0.0, |stage| {
            let parent = body.clone().map(|body| stage.physics.insert_body(body));
            stage.physics.insert_collider(sensor(at(2.0, 1.0, 2.0)), parent);
            drop_nine(stage);
            stage.run_to_rest();
            stage.run(70);
            heard(stage)
        });
        assert_eq!(outcome, [9.0, 0.0]);
    }
}

#[test]
fn rocks_that_fall_through_a_sensor_enter_and_leave() {
    let outcome = agree("gate", 0.0, |stage| {
        stage.physics.insert_collider(sensor(at(2.0, 0.1, 2.0)).translation(Vec3::Y * 1.5), None);
        drop_nine(stage);
        stage.run_to_rest();
        heard(stage)
    });
    assert_eq!(outcome, [9.0, 9.0]);
}

#[test]
fn a_sensor_that_sweeps_over_resting_rocks_hears_them() {
    let outcome = agree("sweep", 0.0, |stage| {
        (0..5).for_each(|n| _ = stage.resting_cube(Vec3::X * (3.0 + n as f32), 0.2));
        let body = RigidBodyBuilder::kinematic_velocity_based().linvel(Vec3::X * 5.0);
        stage.physics.insert(body, sensor(Vec3::splat(0.5)));
        stage.run(130);
        heard(stage)
    });
    assert_eq!(outcome, [5.0, 5.0]);
}

#[test]
fn a_change_of_tier_makes_no_event_and_a_despawn_makes_one() {
    for mut stage in stages() {
        let rocks = drop_nine(&mut stage);
        stage.run_to_rest();
        stage.physics.insert_collider(sensor(at(2.0, 1.0, 2.0)), None);
        for height in [0.0, 5000.0, 0.0, 5000.0] {
            stage
                .world
                .query_mut::<&mut Observer>()
                .into_iter()
                .for_each(|observer| observer.position = Vec3::Y * height);
            stage.run(35);
            stage.simulation.apply_impulse(&mut stage.world, rocks[4].entity, Vec3::Y * 300.0).unwrap();
        }
        assert_eq!(heard(&stage), [9.0, 0.0], "{:?}", stage.tier);
        stage.remove(rocks[0]);
        stage.run(3);
        assert_eq!(heard(&stage), [9.0, 1.0], "{:?}", stage.tier);
        assert_eq!(stage.events.last().unwrap().1, Some(rocks[0].entity));
    }
}

#[test]
fn a_solid_collider_hears_a_rock_that_lands_on_it() {
    for mut stage in stages() {
        let plate = cuboid(at(2.0, 0.1, 2.0)).translation(Vec3::Y).active_events(ActiveEvents::COLLISION_EVENTS);
        let plate = stage.physics.insert_collider(plate, None);
        let rock = stage.ball(Vec3::Y * 3.0, Vec3::ZERO);
        let is_heard = (0..60).any(|_| {
            stage.tick();
            stage.simulation.report().impacts.iter().any(|impact| {
                let is_plate =
                    matches!(impact.other, rockfield::Struck::Collider(id) if stage.bodies.collider(id) == plate);
                impact.rock == rock.entity && is_plate
            })
        });
        assert!(is_heard, "{:?}", stage.tier);
    }
}
