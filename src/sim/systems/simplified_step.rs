use glam::{Vec2, Vec3};
use hecs::World;
use rayon::prelude::*;
use tracing::{info_span, instrument};

use crate::{
    landscape::{Ground, Pose},
    physics::{Environment, MAX_SPEED, Velocity},
    sim::{Motion, Rock, Simplified, ground_contact, water},
};

/// Rocks to a batch. Fewer than two batches stay on the calling thread.
const BATCH: usize = 512;
/// Seconds of calm before rest: on three corners, and on fewer, where it may be about to topple.
const STEADY_TIME: f32 = 0.35;
const BALANCED_TIME: f32 = 2.0;
/// Metres a second at which a rock that stopped inside another slides out.
const ESCAPE_SPEED: f32 = 1.5;

/// Steps every moving Simplified rock. Resting ones are in another archetype, and cost nothing.
#[instrument(skip_all)]
pub(in crate::sim) fn simplified_step(
    world: &mut World,
    environment: &Environment,
    water_level: Option<f32>,
    settle_speed: f32,
) {
    let step_batch =
        |(((rocks, poses), velocities), motions): (((&[Rock], &mut [Pose]), &mut [Velocity]), &mut [Motion])| {
            for (((rock, pose), velocity), motion) in rocks.iter().zip(poses).zip(velocities).zip(motions) {
                step(rock, pose, velocity, motion, environment, water_level, settle_speed);
            }
        };
    for archetype in world.archetypes().filter(|archetype| !archetype.is_empty() && archetype.has::<Simplified>()) {
        let columns = (
            archetype.get::<&Rock>(),
            archetype.get::<&mut Pose>(),
            archetype.get::<&mut Velocity>(),
            archetype.get::<&mut Motion>(),
        );
        let (Some(rocks), Some(mut poses), Some(mut velocities), Some(mut motions)) = columns else { continue };
        if rocks.len() < 2 * BATCH {
            step_batch((((&rocks, &mut poses), &mut velocities), &mut motions));
        } else {
            let batches = rocks
                .par_chunks(BATCH)
                .zip(poses.par_chunks_mut(BATCH))
                .zip(velocities.par_chunks_mut(BATCH))
                .zip(motions.par_chunks_mut(BATCH));
            batches.for_each(|batch| info_span!("simplified_batch").in_scope(|| step_batch(batch)));
        }
    }
}

#[inline]
fn step(
    rock: &Rock,
    pose: &mut Pose,
    velocity: &mut Velocity,
    motion: &mut Motion,
    environment: &Environment,
    water_level: Option<f32>,
    settle_speed: f32,
) {
    motion.previous = *pose;
    velocity.linear = velocity.linear.clamp_length_max(MAX_SPEED);
    let weight = water_level.and_then(|level| water::immerse(level, rock, pose, velocity, environment)).unwrap_or(1.0);
    let Some(ground) = &environment.ground else {
        return environment.fly(pose, velocity, weight);
    };
    if motion.escape != Vec2::ZERO {
        slide(pose, &mut motion.escape, rock.radius, ground, environment.timestep);
    }
    let solid = rock.solid(*pose, &environment.shapes);
    let touching = ground_contact::step(solid, pose, velocity, weight, ground, environment);

    let is_slow = |speed: Vec3| speed.length_squared() < settle_speed * settle_speed;
    motion.calm = if touching > 0
        && is_slow(velocity.linear)
        && is_slow(velocity.angular * rock.radius)
        && environment.can_rest
    {
        motion.calm + environment.timestep / if touching >= 3 { STEADY_TIME } else { BALANCED_TIME }
    } else {
        0.0
    };
}

/// Carries a rock along the ground, turning back at the world's edge.
fn slide(pose: &mut Pose, heading: &mut Vec2, radius: f32, ground: &Ground, timestep: f32) {
    let from = Vec2::new(pose.position.x, pose.position.z);
    let at_edge = (from * heading.signum()).cmpgt(Vec2::splat(ground.size() * 0.5 - radius));
    *heading = Vec2::select(at_edge, -*heading, *heading);
    let to = from + *heading * ESCAPE_SPEED * timestep;
    pose.position = Vec3::new(to.x, pose.position.y + ground.height(to.x, to.y) - ground.height(from.x, from.y), to.y);
}
