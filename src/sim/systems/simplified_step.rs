use std::f32::consts::FRAC_PI_4;

use hecs::World;
use rayon::prelude::*;
use tracing::{info_span, instrument};

use super::settle::note_step;
use crate::{
    contact::{Graph, Twist},
    landscape::Pose,
    physics::{BALL_SPIN_DAMPING, Environment, Velocity},
    sim::{Motion, Rock, Simplified, motion::Step, rescue::rescue},
};

/// Rocks to a batch. Fewer than two batches stay on the calling thread.
const BATCH: usize = 512;
/// Radians a tick. rapier caps a body's spin here, so contacts do too.
const FASTEST_TURN: f32 = FRAC_PI_4;

/// Moves every moving Simplified rock as its contacts were solved. Resting ones are in another
/// archetype, and cost nothing.
#[instrument(skip_all)]
pub(in crate::sim) fn simplified_step(world: &mut World, graph: &Graph, environment: &Environment, settle_speed: f32) {
    let step_batch = |rocks: &[Rock], poses: &mut [Pose], velocities: &mut [Velocity], motions: &mut [Motion]| {
        for (((rock, pose), velocity), motion) in rocks.iter().zip(poses).zip(velocities).zip(motions) {
            motion.previous = *pose;
            let slot = match std::mem::take(&mut motion.step) {
                Step::Waits => continue,
                Step::Solved => motion.slot,
                Step::Free => None,
            };
            let start = slot.map_or(*velocity, |slot| graph.body(slot).twist.into());
            // The caller may have pushed it since the solve. That counts from the next tick on.
            let pushed = std::mem::replace(velocity, start).minus(start);
            step(
                rock,
                pose,
                velocity,
                slot.and_then(|slot| graph.twists(slot)),
                motion.immersion.weight(),
                environment,
            );
            *velocity = velocity.plus(pushed);
            note_step(rock, pose, motion, graph, environment, settle_speed, false);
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

/// `solved` is what it moves at and what it ends with, if anything pressed on it.
#[inline]
fn step(
    rock: &Rock,
    pose: &mut Pose,
    velocity: &mut Velocity,
    solved: Option<[Twist; 2]>,
    weight: f32,
    environment: &Environment,
) {
    match solved {
        None => environment.fly(pose, velocity, weight),
        Some([travel, end]) => {
            let capped = |twist| {
                let Velocity { linear, angular } = Velocity::from(twist);
                Velocity { linear, angular: angular.clamp_length_max(FASTEST_TURN / environment.timestep) }
            };
            environment.drift(pose, &capped(travel));
            *velocity = capped(end);
        }
    }
    let hull = environment.shapes.hull(rock.shape);
    if hull.is_sphere() && environment.can_rest {
        velocity.angular /= 1.0 + BALL_SPIN_DAMPING * environment.timestep;
    }
    rescue(rock, pose, velocity, environment);
}
