//! The caller's moving bodies carry and push rocks, and feel them.

use rockfield::{
    Crater, Ground, Rock,
    glam::{Quat, Vec2, Vec3},
    rapier3d::prelude::{ColliderBuilder, RigidBodyBuilder, RigidBodyHandle},
};

use crate::{
    Field,
    field::with_pool,
    level::{compound, count, fields, stack, tub},
};

const BED: Vec2 = Vec2::new(2.5, 2.5);
/// Kilograms.
const TRUCK: f32 = 8000.0;

fn truck(field: &mut Field, body: RigidBodyBuilder, height: f32) -> RigidBodyHandle {
    let bed = compound(&tub(BED, 2.5)).mass(TRUCK).friction(0.7);
    field.engine.physics.insert(body.translation(Vec3::Y * height), bed).0
}

fn aboard(field: &Field, truck: RigidBodyHandle) -> usize {
    let pose = *field.engine.physics.bodies[truck].position();
    let is_inside = |at: Vec3| at.x.abs() < BED.x && at.z.abs() < BED.y && (0.0..4.0).contains(&at.y);
    count(field, |at| is_inside(pose.inverse_transform_point(at)))
}

#[test]
fn a_load_rests_on_a_parked_truck_and_leaves_with_it() {
    for body in [RigidBodyBuilder::dynamic(), RigidBodyBuilder::kinematic_velocity_based()] {
        for mut field in fields(Vec3::X * 60.0).chain(fields(Vec3::X * 4.0)) {
            stack(&mut field, Vec3::X * 60.0, 6.0, 600, 0.3);
            let truck = truck(&mut field, body.clone(), 0.1);
            stack(&mut field, Vec3::Y * 0.5, 2.2, 100, 0.3);
            field.run_to_rest();
            field.run(60);
            assert_eq!((aboard(&field, truck), field.counts().moving), (100, 0));
            for tick in 0..150 {
                field.engine.physics.bodies[truck].set_linvel(Vec3::Z * (tick as f32 * 0.05 + 0.5), true);
                field.tick();
            }
            assert!(field.engine.physics.bodies[truck].translation().z > 4.0);
            assert_eq!(aboard(&field, truck), 100);
        }
    }
}

#[test]
fn a_rock_on_a_parked_crate_follows_it_into_a_pit() {
    for (gravity, tick_rate) in [(9.81, 60.0), (9.81, 20.0), (1.6, 60.0), (30.0, 30.0)] {
        let mut settings = with_pool(0);
        (settings.gravity.down, settings.tick_rate) = (gravity, tick_rate);
        let mut field = Field::new(settings, Ground::flat(100.0).ok());
        let body = RigidBodyBuilder::dynamic().translation(Vec3::Y * 2.0);
        field.engine.physics.insert(body, ColliderBuilder::cuboid(2.0, 2.0, 2.0).density(800.0));
        let rock = field.throw(Vec3::Y * 4.5, Vec3::ZERO);
        field.run_to_rest();
        field.simulation.dig(&mut field.world, Crater::new(Vec2::ZERO, 12.0, 3.0)).unwrap();
        field.run(240);
        assert!(field.position(rock).y < 3.0, "it hangs at {} under {gravity}", field.position(rock));
    }
}

#[test]
fn a_truck_sags_under_a_thousand_rocks_drives_eighty_metres_and_tips_them_out() {
    // Newtons a metre, and newton seconds a metre.
    const SPRING: f32 = 1e6;
    const DAMPER: f32 = 1.5e5;
    for mut field in fields(Vec3::ZERO) {
        let truck = truck(&mut field, RigidBodyBuilder::dynamic().lock_rotations(), 4.0);
        stack(&mut field, Vec3::Y * 4.0, 2.4, 1000, 0.24);
        let load: f32 = field.world.query_mut::<&Rock>().into_iter().map(Rock::mass).sum();
        let drive = |field: &mut Field, speed: f32| {
            let body = &mut field.engine.physics.bodies[truck];
            let (at, velocity) = (body.translation(), body.linvel());
            let lift = SPRING * (4.0 - at.y) - DAMPER * velocity.y + TRUCK * 9.81;
            let push = ((Vec3::X * speed - velocity) * DAMPER).clamp_length_max(1e5).with_y(lift);
            body.reset_forces(false);
            body.add_force(push, speed > 0.0);
            field.observe(at);
            field.tick();
            at
        };
        let sag = 4.0 - (0..400).map(|_| drive(&mut field, 0.0)).last().unwrap().y;
        assert!((sag * SPRING / (load * 9.81) - 1.0).abs() < 0.15, "{sag} m under {load} kg");

        assert!((0..1200).any(|_| drive(&mut field, 10.0).x > 80.0));
        (0..300).for_each(|_| _ = drive(&mut field, 0.0));
        assert_eq!(aboard(&field, truck), 1000);

        field.engine.physics.bodies[truck]
            .set_body_type(rockfield::rapier3d::prelude::RigidBodyType::KinematicPositionBased, true);
        for tick in 0..400 {
            let tilt = Quat::from_rotation_x((tick as f32 * 0.01).min(2.5));
            field.engine.physics.bodies[truck].set_next_kinematic_rotation(tilt);
            field.tick();
        }
        field.run_to_rest();
        assert_eq!(count(&field, |at| at.x > 70.0 && at.y < 3.0), 1000);
    }
}

#[test]
fn a_blade_cuts_into_a_heap_of_ten_thousand() {
    let mut field = Field::flat(with_pool(0));
    stack(&mut field, Vec3::ZERO, 9.0, 10_000, 0.3);
    field.run_to_rest();
    let body =
        RigidBodyBuilder::kinematic_velocity_based().translation(Vec3::new(-14.0, 2.5, 0.0)).linvel(Vec3::X * 2.0);
    let (blade, _) = field.engine.physics.insert(body, ColliderBuilder::cuboid(0.1, 2.5, 2.5));
    field.engine.bodies.set_promotes(blade, true);
    let in_its_way = |at: Vec3| (-9.0..-6.0).contains(&at.x) && at.z.abs() < 1.0;
    let before = count(&field, in_its_way);
    field.run(240);
    assert!(
        before > 100 && count(&field, in_its_way) * 10 < before,
        "{} of {before} are left",
        count(&field, in_its_way)
    );
    assert!(field.counts().moving < 5000, "the far side has woken");
}

#[test]
fn a_rock_knocks_a_sleeping_crate_away() {
    let [bodiless, full] = [0, 512].map(|pool| {
        let mut field = Field::flat(with_pool(pool));
        field.observe(Vec3::ZERO);
        let body = RigidBodyBuilder::dynamic().translation(Vec3::Y * 0.5);
        let (body, _) = field.engine.physics.insert(body, ColliderBuilder::cuboid(0.5, 0.5, 0.5).mass(200.0));
        field.run(120);
        assert!(field.engine.physics.bodies[body].is_sleeping());
        field.throw(Vec3::new(-2.0, 0.6, 0.0), Vec3::X * 12.0);
        field.run(180);
        field.engine.physics.bodies[body].translation().x
    });
    assert!(full > 1.0 && (0.6..1.6).contains(&(bodiless / full)), "{bodiless} m for {full} m");
}
