//! Puts a group's rocks to sleep, unless the world has changed about them while the step was paused.

use std::ops::Range;

use super::group::{Context, Group};
use crate::{
    contact::{Progress, Work, cost},
    landscape::Pose,
    physics::FullTierBackend,
    sim::{
        rock::{Motion, Readiness, Rock, Slowed},
        sleep::{Settle, Sleeper, Touched},
    },
};

impl Group {
    pub(super) fn fall_asleep(&mut self, work: &mut Work, context: &mut Context<impl FullTierBackend>) -> Progress {
        let Self { members, settle, record_supports, touch_level, sleepers, changed_colliders, .. } = self;
        let Context { world, backend, environment, grid, supports, report, shown, tick, .. } = context;
        settle.choose(work, world, members, touch_level.links(), supports)?;
        record_supports.list_touches(work, &settle.sleepers, members, touch_level.links())?;
        let sort_cost = settle.sleepers.len() as f32 * cost::LOOK;
        work.once(sort_cost, || settle.sleepers.sort_unstable_by_key(|sleeper| (sleeper.island, sleeper.slot)))?;
        work.spread(settle.sleepers.len(), cost::CHANGE * 2.0, |due| {
            // The rock, or what it lies on, may have been disturbed since the contacts were found.
            let mut is_undisturbed = |sleeper: &Sleeper| {
                let is_still = |motion: &Motion| motion.stillness.readiness > Readiness::Moving && members.owns(motion);
                world.query_one_mut::<&Motion>(sleeper.rock).is_ok_and(is_still)
                    && record_supports.touched_by(sleeper).all(|touched| match touched {
                        Touched::Member(slot) => members.is_up_to_date(world, slot),
                        Touched::Collider { collider, .. } => !changed_colliders.contains(&collider),
                    })
            };
            sleepers.clear();
            let together = whole_islands(&settle.sleepers, due).chunk_by(share_an_island);
            sleepers.extend(together.filter(|island| island.iter().all(&mut is_undisturbed)).flatten());
            for &Sleeper { rock: entity, .. } in &*sleepers {
                if let Ok((rock, &pose, motion, slowed)) =
                    world.query_one_mut::<(&Rock, &Pose, &Motion, &mut Slowed)>(entity)
                    && motion.stillness.resting_pose(pose, rock.radius) != pose
                {
                    slowed.note_move(entity, *tick, &mut report.moved);
                }
            }
            Settle::bring_to_rest(sleepers, world, *backend, members, grid, environment, report);
            record_supports.record(world, sleepers, members, environment, supports);
            for entity in sleepers.iter().map(|sleeper| sleeper.rock).filter(|rock| shown.contains(rock)) {
                if let Ok((rock, &pose)) = world.query_one_mut::<(&Rock, &Pose)>(entity) {
                    backend.show(&rock.describe(entity, pose, None));
                }
            }
        })
    }
}

fn share_an_island(first: &Sleeper, second: &Sleeper) -> bool {
    first.island.is_some() && first.island == second.island
}

/// The sleepers of the small islands that begin in a range, and the others in it. An island sleeps in one tick.
fn whole_islands(sleepers: &[Sleeper], range: Range<usize>) -> &[Sleeper] {
    let is_inside = |&index: &usize| index > 0 && share_an_island(&sleepers[index - 1], &sleepers[index]);
    let [start, end] = [range.start, range.end].map(|cut| cut + (cut..sleepers.len()).take_while(is_inside).count());
    &sleepers[start..end]
}
