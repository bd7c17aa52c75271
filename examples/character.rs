//! A character controller walks over a heap, far from any observer, and no rock needs a body for it.

use rockfield::{
    Ground, Pose, RapierBodies, Settings, Shapes, Simulation, Stack,
    glam::{Vec2, Vec3},
    hecs::World,
    rapier3d::{
        control::{CharacterAutostep, CharacterLength, KinematicCharacterController},
        prelude::{ColliderBuilder, PhysicsWorld, QueryFilter, RigidBodyBuilder, SharedShape},
    },
};

/// Metres a second.
const WALKING_SPEED: f32 = 2.0;
/// Metres from the character's centre to its soles.
const HALF_HEIGHT: f32 = 0.9;

fn main() -> Result<(), rockfield::Error> {
    let (mut world, mut physics) = (World::new(), PhysicsWorld::default());
    let mut rocks = Simulation::new(Settings::default(), Some(Ground::flat(200.0)?), Shapes::generate(1))?;
    let mut bodies = RapierBodies::new(&mut physics, rocks.environment())?;
    let heap = Stack { position: Vec2::ZERO, radius: 3.0, count: 2000, radius_range: [0.15, 0.3] };
    rocks.spawn_all(&mut world, &heap.rocks(&rocks, 0)?)?;
    while rocks.tick(&mut world, &mut bodies, &mut physics)?.counts.moving > 0 {}
    let top = world.query_mut::<&Pose>().into_iter().map(|pose| pose.position.y).fold(0.0, f32::max);

    // From here on it is ordinary rapier.
    let figure = SharedShape::capsule_y(HALF_HEIGHT - 0.4, 0.4);
    let body = RigidBodyBuilder::kinematic_position_based().translation(Vec3::new(-12.0, HALF_HEIGHT + 0.05, 0.0));
    let (character, _) = physics.insert(body, ColliderBuilder::new(figure.clone()));
    let controller = KinematicCharacterController {
        autostep: Some(CharacterAutostep {
            max_height: CharacterLength::Absolute(0.6),
            min_width: CharacterLength::Absolute(0.05),
            include_dynamic_bodies: true,
        }),
        max_slope_climb_angle: 80f32.to_radians(),
        min_slope_slide_angle: 80f32.to_radians(),
        ..KinematicCharacterController::default()
    };

    let (timestep, mut highest, mut deepest) = (physics.integration_parameters.dt, 0.0f32, 0.0f32);
    for _ in 0..1200 {
        rocks.tick(&mut world, &mut bodies, &mut physics)?;
        let pose = *physics.bodies[character].position();
        let heading = (Vec3::X * 12.0 - pose.translation).with_y(0.0).clamp_length_max(1.0);
        let wish = (heading * WALKING_SPEED + Vec3::NEG_Y) * timestep;
        let queries = physics.query_pipeline_with_filter(QueryFilter::default().exclude_rigid_body(character));
        let step = controller.move_shape(timestep, &queries, &*figure, &pose, wish, |_| ());
        physics.bodies[character].set_next_kinematic_translation(pose.translation + step.translation);
        let soles = pose.translation.y - HALF_HEIGHT;
        let surface = rocks.cast_ray(&world, pose.translation.with_y(10.0), Vec3::NEG_Y, 20.0)?;
        (highest, deepest) = (highest.max(soles), deepest.max(surface.map_or(0.0, |hit| hit.point.y - soles)));
    }

    let end = physics.bodies[character].translation().x;
    println!("climbed to {highest:.1} m on a heap of {top:.1} m, and came down at x = {end:.1}");
    // It may slip round the summit, but its soles are never inside a rock.
    assert!(deepest < 0.02, "it sank {deepest} m");
    assert!(highest > 0.5 * top && end > 11.0 && rocks.report().counts.full == 0);
    Ok(())
}
