//! The moving rocks in batches, which are spread over threads when there are enough.

use hecs::{Archetype, World};
use rayon::prelude::*;
use tracing::info_span;

use crate::{
    landscape::Pose,
    physics::Velocity,
    sim::{Motion, Rock},
};

/// Rocks to a batch. Fewer than two batches stay on the calling thread.
const BATCH: usize = 512;

pub(super) struct Batch<'a> {
    rocks: &'a [Rock],
    poses: &'a mut [Pose],
    velocities: &'a mut [Velocity],
    pub motions: &'a mut [Motion],
}

impl<'a> Batch<'a> {
    #[inline]
    pub fn rocks(self) -> impl Iterator<Item = (&'a Rock, &'a mut Pose, &'a mut Velocity, &'a mut Motion)> {
        let rows = self.rocks.iter().zip(self.poses).zip(self.velocities).zip(self.motions);
        rows.map(|(((rock, pose), velocity), motion)| (rock, pose, velocity, motion))
    }
}

/// Resting rocks are in other archetypes, and cost nothing.
pub(super) fn for_each_batch(world: &mut World, takes_part: fn(&Archetype) -> bool, work: impl Fn(Batch) + Sync) {
    for archetype in world.archetypes().filter(|archetype| !archetype.is_empty() && takes_part(archetype)) {
        let columns = (
            archetype.get::<&Rock>(),
            archetype.get::<&mut Pose>(),
            archetype.get::<&mut Velocity>(),
            archetype.get::<&mut Motion>(),
        );
        let (Some(rocks), Some(mut poses), Some(mut velocities), Some(mut motions)) = columns else { continue };
        if rocks.len() < 2 * BATCH {
            work(Batch { rocks: &rocks, poses: &mut poses, velocities: &mut velocities, motions: &mut motions });
            continue;
        }
        let columns = (
            rocks.par_chunks(BATCH),
            poses.par_chunks_mut(BATCH),
            velocities.par_chunks_mut(BATCH),
            motions.par_chunks_mut(BATCH),
        );
        // Left alone, rayon makes a few long runs, and a thread that is held up delays the tick.
        columns.into_par_iter().with_max_len(1).for_each(|(rocks, poses, velocities, motions)| {
            info_span!("rocks_batch").in_scope(|| work(Batch { rocks, poses, velocities, motions }));
        });
    }
}
