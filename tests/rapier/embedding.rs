//! Rocks among the caller's own colliders and bodies.

use rockfield::{
    Error, Pose, RapierBodies, Rock, Settings, Tier, Velocity,
    glam::Vec3,
    rapier3d::prelude::{
        ColliderBuilder, ColliderHandle, Group, InteractionGroups, PhysicsWorld, RigidBodyBuilder, RigidBodyHandle,
    },
};

use crate::{Field, field::AWAY};

fn build(field: &mut Field, centre: Vec3, half: Vec3) -> ColliderHandle {
    field.engine.physics.insert_collider(ColliderBuilder::cuboid(half.x, half.y, half.z).translation(centre), None)
}

fn fire(field: &mut Field, from: Vec3, velocity: Vec3) -> (RigidBodyHandle, ColliderHandle) {
    let body = RigidBodyBuilder::dynamic()
        .translation(from)
        .linvel(velocity)
        .gravity_scale(0.0)
        .ccd_enabled(true)
        .user_data(7);
    field.engine.physics.insert(body, ColliderBuilder::cuboid(0.2, 0.1, 0.2).mass(400.0).user_data(9))
}

#[test]
fn a_rock_turns_dormant_on_a_bridge_and_falls_when_it_is_gone() {
    for observer in [Vec3::Y * 5.0, AWAY] {
        let mut field = Field::flat(Settings::default());
        let (centre, half) = (Vec3::Y * 5.0, Vec3::new(10.0, 0.2, 3.0));
        let bridge = build(&mut field, centre, half);
        field.observe(observer);
        let rock = field.throw(Vec3::Y * 8.0, Vec3::ZERO);
        field.run_to_rest();
        field.observe(AWAY);
        field.run(3);
        assert_eq!(field.tier(rock), Tier::Dormant);
        assert!((field.clearance(rock) - 5.2).abs() < 0.02, "{}", field.clearance(rock));

        field.engine.physics.remove_collider(bridge);
        field.run_to_rest();
        assert!(field.clearance(rock).abs() < 0.02);
    }
}

#[test]
fn a_wall_stops_a_rock_that_no_observer_is_near() {
    for speed in [12.0, 90.0] {
        let mut field = Field::flat(Settings::default());
        build(&mut field, Vec3::new(10.0, 5.0, 0.0), Vec3::new(0.1, 5.0, 30.0));
        let rock = field.throw(Vec3::Y * 6.0, Vec3::X * speed);
        field.run_to_rest();
        assert!(field.position(rock).x < 10.0, "{}", field.position(rock));
    }
}

#[test]
fn a_projectile_hits_a_dormant_rock_whether_or_not_it_is_marked() {
    for promotes in [false, true] {
        let mut field = Field::flat(Settings::default());
        let rock = field.seat(20.0, 0.0, 0.6);
        let from = field.position(rock).with_x(0.0);
        let (shell, _) = fire(&mut field, from, Vec3::X * 60.0);
        field.engine.bodies.set_promotes(shell, promotes);
        field.run(60);
        assert!(field.position(rock).x > 20.5);
    }
}

#[test]
fn the_callers_body_pushes_a_full_rock_and_keeps_its_groups_and_user_data() {
    let mut field = Field::flat(Settings::default());
    let rock = field.seat(4.0, 0.0, 0.4);
    field.stand(0.0, 0.0);
    let from = field.position(rock).with_x(0.0);
    let (body, collider) = fire(&mut field, from, Vec3::X * 8.0);
    let groups = InteractionGroups::all().with_memberships(Group::GROUP_3);
    field.engine.physics.colliders[collider].set_collision_groups(groups);
    field.run(60);
    assert!(field.position(rock).x > 4.3);

    let (physics, bodies) = (&field.engine.physics, &field.engine.bodies);
    assert_eq!((physics.bodies[body].user_data, physics.colliders[collider].user_data), (7, 9));
    assert_eq!(physics.colliders[collider].collision_groups(), groups);
    assert_eq!(physics.colliders.iter().filter_map(|(handle, _)| bodies.rock(handle)).collect::<Vec<_>>(), [rock]);
}

#[test]
fn a_body_that_filters_rocks_out_passes_them_undisturbed() {
    let mut field = Field::flat(Settings::default());
    let rock = field.seat(4.0, 0.0, 0.6);
    field.stand(0.0, 0.0);
    field.tick();
    let ours = InteractionGroups::all().with_memberships(Group::GROUP_2);
    field.engine.bodies.set_rock_groups(&mut field.engine.physics, ours);
    let before = field.state(rock);
    let (ghost, collider) = fire(&mut field, before.pose.position.with_x(0.0), Vec3::X * 8.0);
    field.engine.physics.colliders[collider]
        .set_collision_groups(InteractionGroups::all().with_filter(!Group::GROUP_2));
    field.run(60);
    assert!(field.engine.physics.bodies[ghost].translation().x > 7.0);
    assert_eq!(field.state(rock), before);
}

#[test]
fn a_rock_despawned_from_hecs_takes_its_body_with_it() {
    let mut field = Field::flat(Settings::default());
    let rock = field.throw(Vec3::Y, Vec3::X);
    field.stand(0.0, 0.0);
    field.tick();
    field.world.despawn(rock).unwrap();
    field.tick();
    assert_eq!((field.engine.physics.bodies.len(), field.engine.physics.colliders.len()), (0, 1));
}

#[test]
fn a_rapier_world_with_another_gravity_is_refused() {
    let field = Field::flat(Settings::default());
    let mut moon = PhysicsWorld { gravity: Vec3::NEG_Y * 1.6, ..PhysicsWorld::default() };
    let error = RapierBodies::new(&mut moon, field.simulation.environment()).err();
    assert!(matches!(error, Some(Error::Invalid { key, .. }) if key == "gravity.down"));
}

#[test]
fn a_push_or_a_move_between_the_halves_of_a_tick_is_kept_in_any_tier() {
    for observer in [Vec3::ZERO, AWAY] {
        let mut field = Field::flat(Settings::default());
        field.observe(observer);
        let resting = field.seat(0.0, 0.0, 0.3);
        let [falling, carried] = [2.0, 4.0].map(|z| field.throw(Vec3::new(0.0, 6.0, z), Vec3::X));
        field.run(3);
        let Field { simulation, world, engine, .. } = &mut field;
        simulation.before_physics(world, &mut engine.bodies.within(&mut engine.physics)).unwrap();
        for rock in [resting, falling] {
            let mass = world.get::<&Rock>(rock).unwrap().mass();
            simulation.apply_impulse(world, rock, Vec3::new(3.0, 3.0, 0.0) * mass).unwrap();
        }
        simulation.move_rock(world, carried, Pose::at(Vec3::new(-5.0, 6.0, 4.0)), Velocity::default()).unwrap();
        engine.physics.step();
        simulation.after_physics(world, &mut engine.bodies.within(&mut engine.physics));

        field.run(3);
        let speeds = [resting, falling, carried].map(|rock| field.state(rock).velocity.unwrap().linear.x);
        assert!(Vec3::from(speeds).abs_diff_eq(Vec3::new(3.0, 4.0, 0.0), 0.05), "{speeds:?}");
        assert_eq!(field.position(carried).x, -5.0);
    }
}
