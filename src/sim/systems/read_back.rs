use hecs::{Entity, World};
use tracing::instrument;

use crate::{
    landscape::Pose,
    physics::{BodyId, Environment, FullTierBackend, Velocity},
    sim::{Motion, Rock, ground_contact},
};

/// Metres within which a body in a heap trembles.
const TREMBLE: f32 = 0.05;
/// Metres that a body may lie in the ground. A solver leaves a wedged one deeper.
const RESTING_DEPTH: f32 = 0.01;

/// Copies the moving bodies into their rocks. A body that is lost, or at NaN, leaves its rock where
/// it last was and goes on `lost`.
#[instrument(skip_all)]
pub(in crate::sim) fn read_back(
    world: &mut World,
    backend: &mut impl FullTierBackend,
    environment: &Environment,
    lost: &mut Vec<Entity>,
) {
    for (entity, rock, pose, velocity, motion, &body) in
        world.query_mut::<(Entity, &Rock, &mut Pose, &mut Velocity, &mut Motion, &BodyId)>()
    {
        motion.previous = *pose;
        let state = backend.state(body).filter(|state| {
            state.pose.position.is_finite()
                && state.pose.rotation.is_finite()
                && state.velocity.linear.is_finite()
                && state.velocity.angular.is_finite()
        });
        let Some(state) = state else {
            *velocity = Velocity::default();
            lost.push(entity);
            continue;
        };
        (*pose, *velocity, motion.calm) = (state.pose, state.velocity, f32::from(state.asleep));
        motion.linger(pose.position, TREMBLE, environment.timestep);
        let Some(ground) = &environment.ground else { continue };
        let solid = rock.solid(*pose, &environment.shapes);
        if ground_contact::contain(solid, pose, velocity, ground, &environment.material) {
            backend.place(body, *pose);
            motion.driven = None;
            // The edge holds a rock still; one that was under the ground has yet to land.
            motion.calm *= f32::from(pose.position.y == state.pose.position.y);
        }
        let depth = if motion.calm >= 1.0 { -solid.hull.clearance(*pose, rock.radius, ground) } else { 0.0 };
        if depth > RESTING_DEPTH {
            pose.position.y += depth;
            backend.place(body, *pose);
        }
    }
}
