use hecs::World;
use tracing::instrument;

use crate::{
    landscape::Pose,
    physics::{BodyId, Environment, FullTierBackend, Velocity},
    sim::{Motion, Rock, water},
};

/// Hands the backend what changed outside it: water, impulses, and rests that ended. `due` is scratch.
#[instrument(skip_all)]
pub(in crate::sim) fn apply_forces(
    world: &mut World,
    backend: &mut impl FullTierBackend,
    environment: &Environment,
    water_level: Option<f32>,
    due: &mut Vec<(u32, BodyId, Velocity, f32)>,
) {
    for (rock, pose, velocity, motion, &body) in
        world.query_mut::<(&Rock, &Pose, &mut Velocity, &mut Motion, &BodyId)>()
    {
        let wet = water_level.and_then(|level| water::immerse(level, rock, pose, velocity, environment));
        if wet.is_some() || motion.driven != Some(1.0) {
            motion.driven = wet.or(Some(1.0));
            due.push((rock.id, body, *velocity, wet.unwrap_or(1.0)));
        }
    }
    due.sort_unstable_by_key(|&(id, ..)| id);
    for (_, body, velocity, weight) in due.drain(..) {
        backend.drive(body, velocity, weight);
    }
}
