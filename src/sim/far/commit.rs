//! Moves a group's rocks as their contacts were solved.

use std::ops::Range;

use hecs::Entity;

use super::group::{Context, Group};
use crate::{
    contact::Slot,
    physics::FullTierBackend,
    sim::{
        rock::{Readiness, Step},
        stepping::step_rock,
    },
};

/// Slots whose results are fetched into the cache together.
const BATCH: usize = 256;

impl Group {
    pub(super) fn commit_slots(&mut self, slots: Range<usize>, context: &mut Context<impl FullTierBackend>) {
        self.committed_in = Some(context.tick);
        for first in slots.clone().step_by(BATCH) {
            let (mut batch, mut len) = ([Slot::GROUND; BATCH], 0);
            for slot in self.members.graph.moving_slots(first..slots.end.min(first + BATCH)) {
                self.members.graph.prefetch(slot);
                batch[len] = slot;
                len += 1;
            }
            self.commit(batch[..len].iter().copied(), true, context);
        }
    }

    /// For rocks that leave together. If the step has moved any rock yet, it moves these too, or some would be a
    /// step ahead of their neighbours.
    pub(super) fn release(&mut self, rocks: &[(u32, Entity)], context: &mut Context<impl FullTierBackend>) {
        for &(_, rock) in rocks {
            if self.committed_in.is_some() {
                self.commit(self.members.moving_slot(rock).into_iter(), false, context);
            }
            self.news.push(rock);
        }
    }

    fn commit(&mut self, slots: impl Iterator<Item = Slot>, stay: bool, context: &mut Context<impl FullTierBackend>) {
        let Context { world, backend, environment, settings, grid, shown, report, tick, .. } = context;
        let (mut rocks, has_level) = (self.commit_lookup.view(world), !backend.is_empty());
        for (slot, entity) in slots.filter_map(|slot| Some((slot, self.members.entity(slot)?))) {
            let Some((rock, pose, velocity, motion, presence, slowed)) = rocks.get_mut(entity) else { continue };
            if !self.members.steps(motion, slot) || motion.step != Step::Solved {
                continue;
            }
            // It is drawn on from where it has got to, so a step that comes early shows no jump.
            let drawn = motion.drawn(*pose, Some(slowed), *tick, 1.0);
            step_rock(rock, pose, velocity, motion, &self.members.graph, environment, settings.tiers.settle_speed);
            (motion.previous, slowed.pace) = (drawn, self.pace);
            slowed.note_move(entity, *tick, &mut report.moved);

            presence.position = pose.position;
            if grid.stays(motion.cell, pose.position) {
                grid.note_move(motion.cell, pose.position);
            } else {
                motion.refile(grid, entity, rock, pose.position);
            }
            if stay {
                self.footprint.add(rock, pose, velocity, environment.timestep);
            }
            if motion.stillness.readiness > Readiness::Moving {
                self.settle.still.push((rock.id, entity));
            }
            let collider = rock.describe(entity, *pose, Some(*velocity));
            if has_level && backend.watches(&collider) {
                shown.insert(entity);
                backend.show(&collider);
            } else if shown.remove(&entity) {
                backend.hide(entity);
            }
        }
    }
}
