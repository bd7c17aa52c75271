use std::f32::consts::FRAC_PI_4;

use hecs::{Archetype, World};
use tracing::instrument;

use super::{note_step::note_step, rescue};
use crate::{
    contact::{Graph, Twist},
    landscape::Pose,
    physics::{Environment, Velocity},
    sim::rock::{Motion, MovingRock, Rock, Simplified, Step, for_each_batch},
};

/// Radians a tick. rapier caps a body's spin here, so contacts do too.
const FASTEST_TURN: f32 = FRAC_PI_4;

/// Moves every moving Simplified rock as its contacts were solved.
#[instrument(skip_all)]
pub(crate) fn simplified_step(world: &mut World, graph: &Graph, environment: &Environment, settle_speed: f32) {
    for_each_batch(world, Archetype::has::<Simplified>, |batch| {
        batch.motions.iter().filter_map(|motion| motion.slot).for_each(|slot| graph.prefetch(slot));
        for MovingRock { rock, pose, velocity, motion, .. } in batch.rocks() {
            step_rock(rock, pose, velocity, motion, graph, environment, settle_speed);
        }
    });
}

#[inline]
pub(crate) fn step_rock(
    rock: &Rock,
    pose: &mut Pose,
    velocity: &mut Velocity,
    motion: &mut Motion,
    graph: &Graph,
    environment: &Environment,
    settle_speed: f32,
) {
    motion.previous = *pose;
    let slot = match std::mem::take(&mut motion.step) {
        Step::Waits => return,
        Step::Solved => motion.slot,
        Step::Free => None,
    };
    let start = slot.map_or(*velocity, |slot| graph.body(slot).twist.into());
    // The caller may have pushed it since the solve. That counts from the next tick on.
    let pushed = std::mem::replace(velocity, start).minus(start);
    integrate(rock, pose, velocity, motion, slot.and_then(|slot| graph.twists(slot)), environment);
    *velocity = velocity.plus(pushed);
    note_step((rock, pose, velocity), motion, graph, environment, settle_speed, false);
}

/// `solved` is what it moves at and what it ends with, if it has contacts.
#[inline]
fn integrate(
    rock: &Rock,
    pose: &mut Pose,
    velocity: &mut Velocity,
    motion: &mut Motion,
    solved: Option<[Twist; 2]>,
    environment: &Environment,
) {
    let shift = match solved {
        None => environment.fly(&mut pose.rotation, velocity, motion.immersion.weight()),
        Some([travel, end]) => {
            let capped = |twist| {
                let Velocity { linear, angular } = Velocity::from(twist);
                Velocity { linear, angular: angular.clamp_length_max(FASTEST_TURN / environment.timestep) }
            };
            *velocity = capped(end);
            environment.drift(&mut pose.rotation, &capped(travel))
        }
    };
    pose.shift(shift, &mut motion.remainder);
    velocity.angular /= 1.0 + environment.spin_damping(rock.shape) * environment.timestep;
    rescue(rock, pose, velocity, environment);
}
