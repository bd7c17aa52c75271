//! Character controllers, wheels and rays find rocks, whatever the pool.

use rockfield::{
    Full, Ground, Observer, Pose, RapierBodies, Settings, Shapes, Simulation,
    glam::Vec3,
    hecs::World,
    rapier3d::{
        control::{DynamicRayCastVehicleController, KinematicCharacterController, WheelTuning},
        prelude::{ColliderBuilder, PhysicsWorld, QueryFilter, Ray, RigidBodyBuilder, RigidBodyHandle, SharedShape},
    },
};

use crate::stage::{Stage, Tier, agree, at, cuboid};

/// Metres from a character's centre to its soles.
const HALF_HEIGHT: f32 = 0.9;

fn figure() -> SharedShape {
    SharedShape::capsule_y(0.6, 0.3)
}

fn character(stage: &mut Stage, foot: Vec3) -> RigidBodyHandle {
    let body = RigidBodyBuilder::kinematic_position_based().translation(foot + Vec3::Y * (HALF_HEIGHT + 0.05));
    stage.physics.insert(body, ColliderBuilder::new(figure())).0
}

/// Asks for one tick's walk, under gravity.
fn walk(stage: &mut Stage, character: RigidBodyHandle, velocity: Vec3) {
    let (physics, timestep) = (&mut stage.physics, 1.0 / 60.0);
    let queries = physics.query_pipeline_with_filter(QueryFilter::default().exclude_rigid_body(character));
    let (pose, wish) = (*physics.bodies[character].position(), (velocity + Vec3::NEG_Y * 3.0) * timestep);
    let step = KinematicCharacterController::default().move_shape(timestep, &queries, &*figure(), &pose, wish, |_| ());
    physics.bodies[character].set_next_kinematic_translation(pose.translation + step.translation);
}

/// 324 cubes of 0.4 m in four layers, at rest. The top is 1.6 m high.
fn platform(stage: &mut Stage, centre: Vec3) {
    for n in 0..324 {
        stage.resting_cube(centre + at((n % 9 - 4) as f32, (n / 81) as f32, (n / 9 % 9 - 4) as f32) * 0.4, 0.2);
    }
}

#[test]
fn a_character_stops_at_a_boulder_and_leaves_it_where_it_is() {
    for promotes in [false, true] {
        let [x, boulder] = agree("character", 0.03, |stage| {
            let boulder = stage.resting_cube(Vec3::X * 8.0, 0.73);
            let walker = character(stage, Vec3::ZERO);
            stage.bodies.set_promotes(walker, promotes);
            for _ in 0..150 {
                stage.tick();
                walk(stage, walker, Vec3::X * 5.0);
            }
            [stage.physics.bodies[walker].translation().x, stage.position(boulder).x]
        });
        assert!((6.9..7.0).contains(&x) && boulder < 8.01, "{x} and {boulder}");
    }
}

#[test]
fn wheels_ride_over_a_kerb_of_rocks() {
    let [highest, has_crossed] = agree("wheels", 0.03, |stage| {
        for n in 0..120 {
            stage.resting_cube(at(8.0 + (n / 20) as f32 * 0.1, 0.0, (n % 20) as f32 * 0.1 - 1.0), 0.05);
        }
        let chassis = RigidBodyBuilder::dynamic().translation(Vec3::Y * 0.85).linvel(Vec3::X * 6.0);
        let (chassis, _) = stage.physics.insert(chassis, cuboid(at(1.0, 0.1, 0.7)).mass(100.0));
        let mut car = DynamicRayCastVehicleController::new(chassis);
        let tuning = WheelTuning {
            suspension_stiffness: 40.0,
            suspension_compression: 4.0,
            suspension_damping: 4.0,
            ..WheelTuning::default()
        };
        for (x, z) in [(0.8, 0.62), (0.8, -0.62), (-0.8, 0.62), (-0.8, -0.62)] {
            car.add_wheel(at(x, 0.0, z), Vec3::NEG_Y, Vec3::Z, 0.6, 0.3, &tuning);
        }
        let mut highest = 0.0f32;
        for _ in 0..115 {
            stage.tick();
            let PhysicsWorld { broad_phase, narrow_phase, bodies, colliders, .. } = &mut stage.physics;
            let filter = QueryFilter::default().exclude_rigid_body(chassis);
            let queries = broad_phase.as_query_pipeline_mut(narrow_phase.query_dispatcher(), bodies, colliders, filter);
            car.update_vehicle(1.0 / 60.0, queries);
            highest = car.wheels().iter().map(|wheel| wheel.raycast_info().contact_point_ws.y).fold(highest, f32::max);
        }
        [highest, f32::from(stage.physics.bodies[chassis].translation().x > 10.0)]
    });
    assert!(highest > 0.09 && has_crossed == 1.0);
}

#[test]
fn eight_players_stand_on_eight_heaps_and_share_the_pool() {
    let mut stage = Stage::with(Tier::Bodiless, |settings| settings.tiers = Settings::default().tiers);
    let centres: [Vec3; 8] = std::array::from_fn(|n| at((n % 4) as f32 * 45.0 - 70.0, 0.0, (n / 4) as f32 * 50.0));
    let players = centres.map(|centre| {
        platform(&mut stage, centre);
        stage.world.spawn((Observer::at(centre + Vec3::Y * 2.0),));
        character(&mut stage, centre + Vec3::Y * 1.6)
    });
    for _ in 0..60 {
        stage.tick();
        players.iter().for_each(|&player| walk(&mut stage, player, Vec3::X));
    }
    for (player, centre) in players.into_iter().zip(centres) {
        let foot = stage.physics.bodies[player].translation() - centre - Vec3::Y * HALF_HEIGHT;
        assert!(foot.x > 0.8 && (foot.y - 1.6).abs() < 0.05, "{foot}");
        let bodies = stage.world.query_mut::<&Pose>().with::<&Full>().into_iter();
        assert_eq!(bodies.filter(|pose| pose.position.distance(centre) < 10.0).count(), 512 / 8);
    }
}

#[test]
fn rays_find_every_rock_within_the_full_radius() {
    let mut stage = Stage::with(Tier::Mixed, |settings| settings.tiers.full_radius = 12.0);
    [3.0, 8.0].into_iter().for_each(|x| platform(&mut stage, Vec3::X * x));
    stage.run(3);
    for n in 0..400 {
        let from = at(if n < 200 { 1.5 } else { 6.5 } + (n % 20) as f32 * 0.151, 5.0, (n / 20 % 10) as f32 * 0.3 - 1.5);
        let (_, distance) =
            stage.physics.cast_ray(&Ray::new(from, Vec3::NEG_Y), 9.0, true, QueryFilter::default()).unwrap();
        assert!((distance - 3.4).abs() < 0.01, "{distance} from {from}");
    }
}

#[test]
fn a_still_beam_on_a_far_heap_holds_no_bodies_even_if_it_is_marked() {
    let mut stage = Stage::new(Tier::Bodiless);
    platform(&mut stage, Vec3::ZERO);
    let beam = RigidBodyBuilder::dynamic().translation(Vec3::Y * 1.75);
    let (beam, _) = stage.physics.insert(beam, cuboid(at(2.0, 0.1, 0.1)).mass(100.0));
    stage.bodies.set_promotes(beam, true);
    stage.run(300);
    assert!(stage.physics.bodies[beam].is_sleeping() && stage.physics.bodies[beam].translation().y > 1.68);
    assert_eq!(stage.simulation.report().counts.full, 0);
}

#[test]
fn no_vertical_ray_misses_the_ground() {
    for size in [200.0, 600.0] {
        let simulation = Simulation::new(Settings::default(), Ground::hills(size, 9.0, 1).ok(), Shapes::generate(1));
        let (mut simulation, mut physics) = (simulation.unwrap(), PhysicsWorld::default());
        let mut bodies = RapierBodies::new(&mut physics, simulation.environment()).unwrap();
        simulation.tick(&mut World::new(), &mut bodies, &mut physics).unwrap();
        for n in 0..10_000 {
            let ground = simulation.ground_point((n % 100 - 50) as f32, (n / 100 - 50) as f32);
            let hit =
                physics.cast_ray(&Ray::new(ground.with_y(99.0), Vec3::NEG_Y), 200.0, true, QueryFilter::default());
            assert!(hit.is_some_and(|(_, distance)| (99.0 - distance - ground.y).abs() < 1e-3), "{hit:?} at {ground}");
        }
    }
}
