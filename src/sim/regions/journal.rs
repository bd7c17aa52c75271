//! How the loaded regions differ from those in the store, or from what the generator makes.
//!
//! Only the ends and the beginnings of rest are noted. A moving rock is written by every save, and counts as
//! having left its region right after.

use hecs::Entity;
use rustc_hash::FxHashMap;

use crate::landscape::Region;

/// Entries from which a patch is given up, so that the journal of a game that seldom saves stays small.
const LONGEST_PATCH: usize = 4096;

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
