//! A bulldozer of your own, in your own rapier world, ploughs through the field.

use rockfield::{
    Ground, Observer, Pose, RapierBodies, Scatter, Settings, Shapes, Simulation,
    glam::Vec3,
    hecs::World,
    rapier3d::{
        control::{DynamicRayCastVehicleController, WheelTuning},
        prelude::{ColliderBuilder, PhysicsWorld, QueryFilter, RigidBodyBuilder},
    },
};

/// Metres a second.
const CRUISING_SPEED: f32 = 8.0;

fn main() -> Result<(), rockfield::Error> {
    let (mut world, mut physics) = (World::new(), PhysicsWorld::default());
    let mut rocks = Simulation::new(Settings::default(), Some(Ground::flat(600.0)?), Shapes::generate(1))?;
    let start = Vec3::Y * 0.8;
    let mut scatter = Scatter::new(100_000);
    scatter.radius_range = [0.15, 0.8];
    scatter.keep_clear.push((start, 4.0));
    rocks.scatter(&mut world, &scatter)?;
    let mut bodies = RapierBodies::new(&mut physics, rocks.environment())?;

    let (chassis, _) = physics.insert(
        RigidBodyBuilder::dynamic().translation(start).can_sleep(false),
        ColliderBuilder::cuboid(2.5, 0.6, 1.4).mass(20_000.0).friction(0.1),
    );
    let mut vehicle = DynamicRayCastVehicleController::new(chassis);
    let tuning = WheelTuning { suspension_stiffness: 60.0, max_suspension_force: 1e6, ..WheelTuning::default() };
    for (x, z) in [(2.0, 1.3), (2.0, -1.3), (-2.0, 1.3), (-2.0, -1.3)] {
        vehicle.add_wheel(Vec3::new(x, 0.0, z), Vec3::NEG_Y, Vec3::Z, 0.3, 0.5, &tuning);
    }
    let driver = world.spawn((Observer::at(start),));

    let mut shoved = std::collections::HashSet::new();
    for _ in 0..900 {
        let throttle = (CRUISING_SPEED - vehicle.current_vehicle_speed).clamp(0.0, 1.0);
        vehicle.wheels_mut().iter_mut().for_each(|wheel| wheel.engine_force = 40_000.0 * throttle);
        let queries = physics.broad_phase.as_query_pipeline_mut(
            physics.narrow_phase.query_dispatcher(),
            &mut physics.bodies,
            &mut physics.colliders,
            QueryFilter::default().exclude_rigid_body(chassis),
        );
        vehicle.update_vehicle(physics.integration_parameters.dt, queries);
        if let Ok(observer) = world.query_one_mut::<&mut Observer>(driver) {
            observer.position = physics.bodies[chassis].translation();
        }

        shoved.extend(rocks.tick(&mut world, &mut bodies, &mut physics)?.moved.iter().copied());
    }

    let driven = physics.bodies[chassis].translation().distance(start);
    let carried = shoved.iter().filter_map(|&rock| Some(world.get::<&Pose>(rock).ok()?.position.x)).fold(0.0, f32::max);
    println!("drove {driven:.0} m and shoved {} rocks, the farthest to x = {carried:.0}", shoved.len());
    assert!(driven > 30.0 && shoved.len() > 20);
    Ok(())
}
