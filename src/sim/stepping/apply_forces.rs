use hecs::World;
use tracing::instrument;

use crate::{
    physics::Environment,
    sim::rock::{InBackend, MovingRock, for_each_batch},
};

/// Buoys, rights and slows the moving rocks that are in water, in both tiers.
#[instrument(skip_all)]
pub(crate) fn apply_forces(world: &mut World, environment: &Environment, water_level: Option<f32>) {
    let Some(level) = water_level else { return };
    for_each_batch(
        world,
        |_| true,
        |batch| {
            for MovingRock { rock, pose, velocity, motion, .. } in batch.rocks() {
                if motion.immersion.act(rock, pose, velocity, level, environment) {
                    motion.in_backend = InBackend::Stale;
                }
            }
        },
    );
}
