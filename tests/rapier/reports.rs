//! Impacts, and the other things that a game asks of its rocks.

use std::collections::HashMap;

use rockfield::{
    BodyId, Ground, Impact, ImpactSettings, Pose, RapierBodies, RapierSets, RockState, Scatter, Settings, Shape,
    Shapes, Struck, Velocity,
    glam::{Quat, Vec3},
    rapier3d::prelude::{ColliderBuilder, PhysicsWorld},
};

use crate::{
    Field,
    field::with_pool,
    level::{fields, stack},
};

fn listen(field: &mut Field, ticks: usize) -> Vec<Impact> {
    (0..ticks).flat_map(|_| (field.tick(), field.simulation.report().impacts.clone()).1).collect()
}

#[test]
fn one_blow_is_one_impact_with_its_speed_and_impulse_in_every_tier() {
    for pool in [0, 512] {
        let shapes = Shapes::new(vec![Shape::cuboid(Vec3::ONE).unwrap()]).unwrap();
        let mut field = Field::with_shapes(with_pool(pool), Ground::flat(50.0).ok(), shapes);
        field.observe(Vec3::ZERO);
        let shelf = ColliderBuilder::cuboid(1.0, 0.5, 1.0).translation(Vec3::new(4.0, 0.5, 0.0)).restitution(0.15);
        let shelf = field.engine.physics.insert_collider(shelf, None);
        let cube = |x, y| RockState::new(Vec3::new(x, y, 0.0), 0.75f32.sqrt());
        let below = field.spawn(cube(-4.0, 0.5));
        field.run_to_rest();
        let dropped = [(0.0, 5.5), (4.0, 6.5), (-4.0, 6.5)].map(|(x, y)| field.spawn(cube(x, y)));

        let impacts = listen(&mut field, 200);
        let parties: Vec<_> = impacts.iter().map(|impact| (impact.rock, impact.other)).collect();
        let Struck::Collider(id) = parties[parties.len() - 1].1 else { panic!("{parties:?}") };
        assert_eq!(field.engine.bodies.collider(id), shelf);
        assert_eq!(
            parties,
            [(below, Struck::Rock(dropped[2])), (dropped[0], Struck::Ground), (dropped[1], Struck::Collider(id))]
        );
        for (impact, (up, height)) in impacts.iter().zip([(-1.0, 1.0), (1.0, 0.0), (1.0, 1.0)]) {
            assert!((impact.speed - 9.9).abs() < 0.3 && (impact.point.y - height).abs() < 0.2, "{impact:?}");
            assert!(impact.normal.abs_diff_eq(Vec3::Y * up, 1e-2), "{impact:?}");
            assert!((impact.impulse / (2600.0 * 9.9 * 1.15) - 1.0).abs() < 0.35, "{impact:?}");
        }
    }
}

#[test]
fn a_settling_heap_is_quiet_and_a_falling_one_lists_its_hardest() {
    let [mut all, mut few] = [100_000, 10].map(|limit| {
        let (mut field, mut impacts) = (Field::flat(with_pool(0)), ImpactSettings::default());
        impacts.limit = limit;
        field.simulation.set_impacts(impacts).unwrap();
        stack(&mut field, Vec3::Y * 3.0, 3.0, 800, 0.3);
        field
    });
    let mut most = 0;
    for _ in 0..180 {
        let (mut hardest, listed) = (listen(&mut all, 1), listen(&mut few, 1));
        most = most.max(hardest.len());
        hardest.sort_by(|a, b| b.impulse.total_cmp(&a.impulse));
        hardest.truncate(10);
        assert!(listed.len() == hardest.len() && listed.iter().all(|impact| hardest.contains(impact)));
    }
    assert!(most > 30 && all.counts().moving > 0, "{most}, {:?}", all.counts());
    assert!(listen(&mut all, 300).len() < 5);
}

#[test]
fn a_renderer_follows_the_world_from_the_report_alone() {
    let (mut field, mut drawn) = (Field::flat(Settings::default()).scattered(500), HashMap::new());
    for tick in 0..60 {
        match tick % 10 {
            2 => drop(field.throw(Vec3::new(tick as f32, 3.0, 0.0), Vec3::Z)),
            4 => field.simulation.despawn(&mut field.world, field.simulation.report().moved[0]).unwrap(),
            6 => field.simulation.scatter(&mut field.world, &Scatter::new(20)).unwrap(),
            _ => {}
        }
        field.tick();
        let report = field.simulation.report();
        drawn.extend(report.spawned.iter().chain(&report.moved).map(|&rock| (rock, field.state(rock).pose)));
        report.despawned.iter().for_each(|rock| _ = drawn.remove(rock));
        assert_eq!(drawn, field.rocks().into_iter().zip(field.poses()).collect());
    }
}

#[test]
fn a_rock_is_picked_up_carried_and_thrown_and_what_lay_on_it_falls() {
    for mut field in fields(Vec3::ZERO) {
        let below = field.seat(0.0, 0.0, 1.0);
        let top = field.simulation.cast_ray(&field.world, Vec3::Y * 5.0, Vec3::NEG_Y, 5.0).unwrap().unwrap();
        let mut above = field.simulation.seated(0.0, 0.0, 0.2).unwrap();
        above.pose.position += top.point;
        let above = field.spawn(above);
        field.run_to_rest();
        assert!(field.clearance(above) > 0.3);
        for tick in 0..90 {
            let hand =
                Pose { position: Vec3::new(3.0 + tick as f32 * 0.1, 3.0, 0.0), rotation: Quat::from_rotation_y(1.0) };
            field.simulation.move_rock(&mut field.world, below, hand, Velocity::linear(Vec3::X * 6.0)).unwrap();
            assert_eq!(field.simulation.rocks_within(&field.world, hand.position, 0.1), [below]);
            field.tick();
            let [start, middle, end] = [0.0, 0.5, 1.0]
                .map(|at| field.simulation.pose_between_ticks(&field.world, below, at).unwrap().position);
            assert!(
                start == hand.position && end.distance(start + Vec3::X * 0.1) < 0.01 && end == field.position(below)
            );
            assert!(middle.distance(start.midpoint(end)) < 1e-5);
        }
        field.run_to_rest();
        assert!(field.clearance(above) < 0.02 && field.position(below).x > 15.0);
        assert!(field.simulation.move_rock(&mut field.world, below, Pose::at(Vec3::NAN), Velocity::default()).is_err());
    }
}

#[test]
fn a_ray_gives_the_normal_of_a_face_a_ball_and_the_ground() {
    let shapes = Shapes::new(vec![Shape::cuboid(Vec3::ONE).unwrap(), Shape::sphere()]).unwrap();
    let mut field = Field::with_shapes(Settings::default(), Ground::from_fn(50.0, |x, _| x * 0.75).ok(), shapes);
    let turn = Quat::from_rotation_z(0.3);
    for (shape, z) in [(0, 0.0), (1, 5.0)] {
        let mut rock = RockState::new(Vec3::new(0.0, 5.0, z), 1.0);
        (rock.shape, rock.pose.rotation) = (Some(rockfield::ShapeId { shape, variant: 0 }), turn);
        field.spawn(rock);
    }
    for (z, expected) in [(0.0, turn * Vec3::Y), (5.6, Vec3::new(0.0, 0.8, 0.6)), (9.0, Vec3::new(-0.6, 0.8, 0.0))] {
        let hit = field.simulation.cast_ray(&field.world, Vec3::new(0.0, 20.0, z), Vec3::NEG_Y, 50.0).unwrap().unwrap();
        assert!(hit.normal.abs_diff_eq(expected, 1e-3), "{hit:?}");
    }
}

#[test]
fn borrowed_sets_give_the_same_world_and_a_full_rock_has_a_handle() {
    let [mut owned, mut borrowed] = [(); 2].map(|()| {
        let mut field = Field::flat(Settings::default());
        field.observe(Vec3::ZERO);
        stack(&mut field, Vec3::Y, 1.5, 60, 0.3);
        field
    });
    let (Field { world, simulation, .. }, mut physics) = (&mut borrowed, PhysicsWorld::default());
    let (gravity, timestep) = (physics.gravity, physics.integration_parameters.dt);
    let mut bodies =
        RapierBodies::for_sets(&mut physics.colliders, gravity, timestep, simulation.environment()).unwrap();
    fn sets(physics: &mut PhysicsWorld) -> RapierSets<'_> {
        RapierSets {
            bodies: &mut physics.bodies,
            colliders: &mut physics.colliders,
            islands: &mut physics.islands,
            impulse_joints: &mut physics.impulse_joints,
            multibody_joints: &mut physics.multibody_joints,
            soft_bodies: &mut physics.soft_bodies,
            broad_phase: &mut physics.broad_phase,
            narrow_phase: &mut physics.narrow_phase,
        }
    }
    for _ in 0..90 {
        simulation.before_physics(world, &mut bodies.within_sets(sets(&mut physics))).unwrap();
        physics.step();
        simulation.after_physics(world, &mut bodies.within_sets(sets(&mut physics)));
    }
    assert_eq!(owned.run(90).full, 60);
    assert_eq!(owned.hash(), borrowed.hash());
    for (pose, &body) in borrowed.world.query_mut::<(&Pose, &BodyId)>() {
        assert_eq!(physics.bodies[bodies.handle(body)].translation(), pose.position);
    }
}

#[test]
fn saved_rocks_return_under_their_ids_and_a_second_scatter_keeps_clear_of_the_first() {
    let mut field = Field::new(Settings::default(), Ground::flat(60.0).ok()).scattered(1000).scattered(1000);
    let rocks: Vec<_> = field.rocks().into_iter().map(|rock| field.state(rock)).collect();
    for (first, second) in
        rocks[..1000].iter().flat_map(|first| rocks[1000..].iter().map(move |second| (first, second)))
    {
        assert!((first.pose.position - second.pose.position).with_y(0.0).length() > first.radius + second.radius);
    }
    let (hash, entities) = (field.hash(), field.rocks());
    field.simulation.despawn(&mut field.world, entities[70]).unwrap();
    field.world.despawn(entities[1500]).unwrap();
    assert!(field.simulation.spawn(&mut field.world, rocks[71]).is_err());
    field.simulation.spawn_all(&mut field.world, &[rocks[70], rocks[1500]]).unwrap();
    assert!(field.hash() == hash && field.simulation.spawn(&mut field.world, rocks[70]).is_err());
}
