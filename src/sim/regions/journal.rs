//! How the loaded regions differ from those in the store, or from what the generator makes.
//!
//! Only the ends and the beginnings of rest are noted. A moving rock is written by every save, and counts as
//! having left its region right after.

use glam::{Vec2, Vec3, Vec3Swizzles};
use hecs::{Entity, World};
use rustc_hash::FxHashMap;

use super::Regions;
use crate::{
    contact::with_room,
    landscape::{Pose, Region},
    sim::Simulation,
};

/// Entries from which a patch is given up, so that the journal of a game that seldom saves stays small.
const LONGEST_PATCH: usize = 4096;

/// What the journal has yet to hear of.
#[derive(Clone, Debug)]
pub(in crate::sim) struct Rests {
    /// Each rock's key, and where it lay.
    pub ended: Vec<(u64, Vec3)>,
    pub begun: Vec<Entity>,
}

impl Default for Rests {
    fn default() -> Self {
        Self { ended: with_room(), begun: with_room() }
    }
}

pub(super) enum Change {
    Patch(Patch),
    /// The region must be written whole.
    Whole,
}

#[derive(Default)]
pub(super) struct Patch {
    /// Keys.
    pub removed: Vec<u64>,
    /// Rocks that came to rest here. One may be listed twice, or have left again.
    pub arrived: Vec<Entity>,
}

#[derive(Default)]
pub(super) struct Journal {
    /// A fixed world keeps none until it is saved or loaded.
    pub is_kept: bool,
    pub changes: FxHashMap<Region, Change>,
}

impl Journal {
    pub fn patch(&mut self, region: Region, edit: impl FnOnce(&mut Patch)) {
        let change = self.changes.entry(region).or_insert_with(|| Change::Patch(Patch::default()));
        if let Change::Patch(patch) = change {
            edit(patch);
            if patch.removed.len() + patch.arrived.len() > LONGEST_PATCH {
                *change = Change::Whole;
            }
        }
    }

    pub fn rewrite(&mut self, region: Region) {
        self.changes.insert(region, Change::Whole);
    }
}

impl Simulation {
    /// The region whose low corner is the origin.
    #[inline]
    pub(super) fn origin_region(&self) -> Region {
        self.environment
            .ground
            .as_ref()
            .and_then(|ground| ground.tiles())
            .map_or(Region::default(), |tiles| tiles.origin)
    }

    /// Enters the rests that have ended or begun in the journal.
    pub(in crate::sim) fn follow_rests(&mut self, world: &mut World) {
        let origin = self.origin_region();
        let (Rests { ended, begun }, journal) = (&mut self.report.rests, &mut self.regions.journal);
        if journal.is_kept {
            for &(key, position) in &*ended {
                journal.patch(origin.region_at(position.xz()), |patch| patch.removed.push(key));
            }
            for &rock in &*begun {
                if let Ok(pose) = world.query_one_mut::<&Pose>(rock) {
                    journal.patch(origin.region_at(pose.position.xz()), |patch| patch.arrived.push(rock));
                }
            }
        }
        ended.clear();
        begun.clear();
    }

    /// For new rocks. Those that move need no entry.
    pub(in crate::sim) fn note_spawned(&mut self, world: &mut World, first_in_report: usize) {
        if self.regions.journal.is_kept {
            self.report.rests.begun.extend(&self.report.spawned[first_in_report..]);
            self.follow_rests(world);
        }
    }

    /// For a change within a rectangle that no patch can describe.
    pub(in crate::sim) fn rewrite_regions(&mut self, [low, high]: [Vec2; 2]) {
        if self.regions.journal.is_kept {
            let origin = self.origin_region();
            let Regions { journal, streamer, .. } = &mut self.regions;
            let regions = origin.region_at(low).through(origin.region_at(high));
            regions
                .filter(|&region| streamer.as_ref().is_none_or(|streamer| streamer.is_loaded(region)))
                .for_each(|region| journal.rewrite(region));
        }
    }
}
