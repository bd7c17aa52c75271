use hecs::World;
use tracing::instrument;

use crate::{
    landscape::Pose,
    physics::{Environment, Velocity},
    sim::{Motion, Rock, motion::InBackend, water::Immersion},
};

/// Buoys and slows the moving rocks that are in water, in both tiers.
#[instrument(skip_all)]
pub(in crate::sim) fn apply_forces(world: &mut World, environment: &Environment, water_level: Option<f32>) {
    if water_level.is_none() {
        return;
    }
    for (rock, pose, velocity, motion) in world.query_mut::<(&Rock, &Pose, &mut Velocity, &mut Motion)>() {
        motion.immersion = Immersion::of(rock, pose, water_level, &environment.shapes);
        if motion.immersion.is_wet() {
            motion.immersion.drag(velocity, environment.timestep);
            motion.in_backend = InBackend::Stale;
        }
    }
}
