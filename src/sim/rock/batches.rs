//! The moving rocks in batches, which are spread over threads when there are enough.

use std::sync::{Mutex, PoisonError};

use hecs::{Archetype, Entity, World};
use rayon::prelude::*;
use tracing::info_span;

use super::{Motion, Presence, Rock, Slowed};
use crate::{landscape::Pose, physics::Velocity};

/// Rocks to a batch.
const BATCH: usize = 512;
/// The fewest rocks that are worth waking other threads for: to step each, and only to look at each.
const WORTH_STEPPING: usize = 2 * BATCH;
const WORTH_SIFTING: usize = 8 * BATCH;

pub(crate) struct Batch<'a> {
    ids: &'a [u32],
    rocks: &'a [Rock],
    poses: &'a mut [Pose],
    velocities: &'a mut [Velocity],
    pub motions: &'a mut [Motion],
    presences: &'a mut [Presence],
}

pub(crate) struct MovingRock<'a> {
    pub rock: &'a Rock,
    pub pose: &'a mut Pose,
    pub velocity: &'a mut Velocity,
    pub motion: &'a mut Motion,
    pub presence: &'a mut Presence,
}

impl<'a> Batch<'a> {
    #[inline]
    pub fn rocks(self) -> impl Iterator<Item = MovingRock<'a>> {
        let rows = self.rocks.iter().zip(self.poses).zip(self.velocities).zip(self.motions).zip(self.presences);
        rows.map(|((((rock, pose), velocity), motion), presence)| MovingRock { rock, pose, velocity, motion, presence })
    }
}

/// Resting and slowed rocks are in other archetypes, and cost nothing.
pub(crate) fn for_each_batch(world: &mut World, takes_part: fn(&Archetype) -> bool, work: impl Fn(Batch) + Sync) {
    spread(world, takes_part, WORTH_STEPPING, work);
}

/// Lists the moving rocks that pass a test, in order of id, so that the order of rows decides nothing.
pub(crate) fn sift(world: &mut World, found: &mut Vec<(u32, Entity)>, passes: impl Fn(MovingRock) -> bool + Sync) {
    let (world, shared) = (&*world, Mutex::new(&mut *found));
    let work = |batch: Batch| {
        let (mut passed, mut count) = ([(0, 0); BATCH], 0);
        for (&id, row) in batch.ids.iter().zip(batch.rocks()) {
            passed[count] = (row.rock.id, id);
            count += usize::from(passes(row));
        }
        // SAFETY: the ids are those of an archetype's rows, and the world is borrowed, so their entities live.
        let entities = passed[..count].iter().map(|&(rock, id)| (rock, unsafe { world.find_entity_from_id(id) }));
        shared.lock().unwrap_or_else(PoisonError::into_inner).extend(entities);
    };
    spread(world, |_| true, WORTH_SIFTING, work);
    found.sort_unstable();
}

fn spread(world: &World, takes_part: fn(&Archetype) -> bool, fewest: usize, work: impl Fn(Batch) + Sync) {
    let has_work = |archetype: &&Archetype| {
        !archetype.is_empty() && archetype.has::<Motion>() && !archetype.has::<Slowed>() && takes_part(archetype)
    };
    for archetype in world.archetypes().filter(has_work) {
        let (Some(rocks), Some(mut poses), Some(mut velocities), Some(mut motions), Some(mut presences)) = (
            archetype.get::<&Rock>(),
            archetype.get::<&mut Pose>(),
            archetype.get::<&mut Velocity>(),
            archetype.get::<&mut Motion>(),
            archetype.get::<&mut Presence>(),
        ) else {
            continue;
        };
        let columns = (
            archetype.ids().par_chunks(BATCH),
            rocks.par_chunks(BATCH),
            poses.par_chunks_mut(BATCH),
            velocities.par_chunks_mut(BATCH),
            motions.par_chunks_mut(BATCH),
            presences.par_chunks_mut(BATCH),
        );
        let batches = columns.into_par_iter().map(|(ids, rocks, poses, velocities, motions, presences)| Batch {
            ids,
            rocks,
            poses,
            velocities,
            motions,
            presences,
        });
        if rocks.len() < fewest {
            // What rayon may not split stays on the calling thread.
            batches.with_min_len(fewest).for_each(&work);
        } else {
            // Left alone, rayon makes a few long runs, and a thread that is held up delays the tick.
            batches.with_max_len(1).for_each(|batch| info_span!("rocks_batch").in_scope(|| work(batch)));
        }
    }
}
