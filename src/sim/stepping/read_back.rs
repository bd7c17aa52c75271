use hecs::{Entity, World};
use tracing::instrument;

use super::{note_step::note_step, rescue};
use crate::{
    contact::{Graph, Twist},
    landscape::Pose,
    physics::{BodyId, BodyState, Environment, FullTierBackend, Velocity},
    sim::rock::{InBackend, Motion, Rock, Step},
};

fn is_finite(BodyState { pose, velocity, .. }: &BodyState) -> bool {
    pose.position.is_finite()
        && pose.rotation.is_finite()
        && velocity.linear.is_finite()
        && velocity.angular.is_finite()
}

/// Copies the moving bodies into their rocks. A body that is lost, or at NaN, leaves its rock where
/// it last was and goes on `lost`.
#[instrument(skip_all)]
pub(crate) fn read_back(
    world: &mut World,
    backend: &mut impl FullTierBackend,
    graph: &Graph,
    environment: &Environment,
    settle_speed: f32,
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
        let slot = match std::mem::take(&mut motion.step) {
            Step::Waits => continue,
            Step::Solved => motion.slot,
            Step::Free => None,
        };
        let pushed = slot.map_or(Velocity::default(), |slot| velocity.minus(graph.body(slot).twist.into()));
        (*pose, *velocity) = (state.pose, state.velocity);
        if motion.in_backend == InBackend::Stale {
            *velocity = velocity.plus(pushed);
        }
        // The bounce off rocks that have no body, now that it has reached them.
        if let Some(after) = slot.map(|slot| graph.handover(slot)[1]).filter(|&after| after != Twist::default()) {
            *velocity = velocity.plus(after.into());
            motion.in_backend = InBackend::Stale;
        }
        if let Some([travel, end]) = slot.filter(|_| motion.has_our_contacts).and_then(|slot| graph.twists(slot)) {
            *velocity = velocity.plus((end - travel).into());
            motion.in_backend = InBackend::Stale;
        }
        if rescue(rock, pose, velocity, environment) {
            backend.place(body, *pose);
            motion.in_backend = InBackend::Stale;
        }
        note_step((rock, pose, velocity), motion, graph, environment, settle_speed, state.has_footing);
        // The edge holds a rock still; one that was under the ground has yet to land.
        if state.asleep && pose.position.y == state.pose.position.y {
            motion.stillness.vouch();
        }
    }
}
