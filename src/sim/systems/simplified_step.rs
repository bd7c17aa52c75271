use glam::{Vec2, Vec3, Vec3Swizzles};
use hecs::World;
use rayon::prelude::*;
use tracing::{info_span, instrument};

use crate::{
    landscape::{Ground, Pose},
    physics::{Environment, MAX_SPEED, Solid, Velocity},
    sim::{Motion, Rock, Simplified, ground_contact, water},
};

/// Rocks to a batch. Fewer than two batches stay on the calling thread.
const BATCH: usize = 512;
/// Seconds of calm on three corners before rest.
const STEADY_TIME: f32 = 0.35;
/// Seconds after which a rock that is going nowhere rests, though it be balanced on two corners or
/// rattling in a crease of the ground.
const LINGERING_TIME: f32 = 2.0;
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
    let step_batch = |rocks: &[Rock], poses: &mut [Pose], velocities: &mut [Velocity], motions: &mut [Motion]| {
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
            step_batch(&rocks, &mut poses, &mut velocities, &mut motions);
        } else {
            let columns = (
                rocks.par_chunks(BATCH),
                poses.par_chunks_mut(BATCH),
                velocities.par_chunks_mut(BATCH),
                motions.par_chunks_mut(BATCH),
            );
            // Left alone, rayon makes a few long runs, and a thread that is held up delays the tick.
            columns.into_par_iter().with_max_len(1).for_each(|(rocks, poses, velocities, motions)| {
                info_span!("simplified_batch").in_scope(|| step_batch(rocks, poses, velocities, motions));
            });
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
    let solid = rock.solid(*pose, &environment.shapes);
    if motion.escape != Vec2::ZERO {
        pose.position = slide(solid, &mut motion.escape, ground, environment.timestep);
        *velocity = Velocity::linear((pose.position - solid.pose.position) / environment.timestep);
        return;
    }
    let touching = ground_contact::step(solid, pose, velocity, weight, ground, environment);

    if touching == 0 || !environment.can_rest {
        motion.calm = 0.0;
        return;
    }
    motion.linger(pose.position, settle_speed * LINGERING_TIME, environment.timestep);
    let is_slow = |speed: Vec3| speed.length_squared() < settle_speed * settle_speed;
    if motion.haunt.1 > LINGERING_TIME {
        pose.position.y -= solid.hull.clearance(*pose, rock.radius, ground);
        motion.calm = 1.0;
    } else if is_slow(velocity.linear) && is_slow(velocity.angular * rock.radius) {
        motion.calm += f32::from(touching >= 3) * environment.timestep / STEADY_TIME;
    } else {
        motion.calm = 0.0;
    }
}

/// Where a tick of sliding along the ground takes a rock. It turns back at the world's edge.
fn slide(solid: Solid, heading: &mut Vec2, ground: &Ground, timestep: f32) -> Vec3 {
    let mut pose = solid.pose;
    let at_edge = (pose.position.xz() * heading.signum()).cmpgt(Vec2::splat(ground.size() * 0.5 - solid.radius));
    *heading = Vec2::select(at_edge, -*heading, *heading);
    pose.position += Vec3::new(heading.x, 0.0, heading.y) * ESCAPE_SPEED * timestep;
    pose.position.y -= solid.hull.clearance(pose, solid.radius, ground);
    // A corner can straddle a ridge that the centre must still be above.
    pose.position.with_y(pose.position.y.max(ground.height(pose.position.x, pose.position.z) + solid.radius * 0.1))
}
