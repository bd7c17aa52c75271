use hecs::{Entity, World};
use tracing::instrument;

use super::settle::note_step;
use crate::{
    contact::{Graph, Twist},
    landscape::Pose,
    physics::{BodyId, BodyState, Environment, FullTierBackend, Velocity},
    sim::{Motion, Rock, motion::InBackend, rescue::rescue, rest::Support},
};

fn is_finite(BodyState { pose, velocity, .. }: &BodyState) -> bool {
    pose.position.is_finite()
        && pose.rotation.is_finite()
        && velocity.linear.is_finite()
        && velocity.angular.is_finite()
}

/// Copies the moving bodies into their rocks. A body that is lost, or at NaN, leaves its rock where
/// it last was and goes on `lost`. `is_solved` says that the tick had its first half.
#[instrument(skip_all)]
pub(in crate::sim) fn read_back(
    world: &mut World,
    backend: &mut impl FullTierBackend,
    graph: &Graph,
    environment: &Environment,
    settle_speed: f32,
    is_solved: bool,
    lost: &mut Vec<Entity>,
) {
    for (entity, rock, pose, velocity, motion, &body) in
        world.query_mut::<(Entity, &Rock, &mut Pose, &mut Velocity, &mut Motion, &BodyId)>()
    {
        motion.previous = *pose;
        let Some(state) = backend.state(body).filter(is_finite) else {
            *velocity = Velocity::default();
            lost.push(entity);
            continue;
        };
        // What the caller has done to it since the first half, the backend has yet to learn.
        if is_solved && motion.is_placed {
            continue;
        }
        let pushed = Twist::from(*velocity) - motion.slot.map_or(Twist::default(), |slot| graph.body(slot).twist);
        (*pose, *velocity) = (state.pose, state.velocity);
        if is_solved && motion.in_backend == InBackend::Stale {
            *velocity = velocity.plus(pushed.into());
        }
        // The bounce off rocks that have no body, now that it has reached them.
        if let Some(after) =
            motion.slot.map(|slot| graph.outcome(slot).unseen[1]).filter(|&after| after != Twist::default())
        {
            *velocity = velocity.plus(after.into());
            motion.in_backend = InBackend::Stale;
        }
        if rescue(rock, pose, velocity, environment) {
            backend.place(body, *pose);
            motion.in_backend = InBackend::Stale;
        }
        note_step(rock, pose, motion, graph, environment, settle_speed, state.has_footing);
        // The edge holds a rock still; one that was under the ground has yet to land.
        if state.asleep && pose.position.y == state.pose.position.y {
            motion.stillness.support = Support::Vouched;
        }
    }
}
