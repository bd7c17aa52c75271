//! Saves and streaming, which share one unit: the [`Region`].
//!
//! The `journal` knows how each loaded region differs from what is stored. `packing` turns a region into a
//! `record`, and `unpacking` turns records, or the generator's output, into rocks. `saving` and `restoring` do that
//! against a `store`. In a streamed world, the `streamer` chooses the regions about the observers, `streaming`
//! loads them, and `origin` keeps them near zero.

mod changes;
mod identity;
mod journal;
mod keys;
mod origin;
mod packing;
mod record;
mod restoring;
mod saving;
#[cfg(feature = "sqlite")]
mod sqlite;
mod store;
mod streamer;
mod streaming;
mod unloading;
mod unpacking;

use std::{sync::Arc, thread::JoinHandle};

use rustc_hash::FxHashMap;
#[cfg(feature = "sqlite")]
pub use sqlite::SaveFile;
pub use store::{Changes, RegionChange, Store};
pub(crate) use streamer::Streamer;

use self::{journal::Journal, record::Summary};
use crate::{error::Error, landscape::Region};

/// Where each region's rocks are kept.
#[derive(Default)]
pub(crate) struct Regions {
    journal: Journal,
    /// `None` in a fixed world.
    streamer: Option<Streamer>,
    /// The changed regions that were unloaded since the last save that succeeded.
    shelf: FxHashMap<Region, Shelved>,
    /// What was last loaded or saved.
    saved: Option<Saved>,
    writing: Option<Writing>,
    /// For each region, the others that its rocks lie on or hold up. They load and unload together.
    ties: FxHashMap<Region, Vec<Region>>,
}

struct Shelved {
    bytes: Vec<u8>,
    is_being_written: bool,
}

struct Saved {
    /// Only a streamed world reads from it again, so a fixed one lets it go.
    store: Option<Arc<dyn Store>>,
    /// A store that has this header has these regions.
    header: Vec<u8>,
    regions: FxHashMap<Region, Summary>,
}

impl Regions {
    pub fn new(streamer: Option<Streamer>) -> Self {
        let mut regions = Self::default();
        (regions.journal.is_kept, regions.streamer) = (streamer.is_some(), streamer);
        regions
    }

    pub fn is_streamed(&self) -> bool {
        self.streamer.is_some()
    }

    fn tie(&mut self, first: Region, second: Region) {
        for (region, other) in [(first, second), (second, first)] {
            let others = self.ties.entry(region).or_default();
            others.extend((!others.contains(&other)).then_some(other));
        }
    }

    /// Adds the regions that those of a list are tied to, directly or not, if they pass `test`.
    fn add_tied(&self, regions: &mut Vec<Region>, test: impl Fn(Region) -> bool) {
        let mut next = 0;
        while let Some(region) = regions.get(next) {
            for &other in self.ties.get(region).into_iter().flatten() {
                regions.extend((test(other) && !regions.contains(&other)).then_some(other));
            }
            next += 1;
        }
    }
}

/// A save that is not yet known to have succeeded.
struct Writing {
    store: Arc<dyn Store>,
    clears: bool,
    header: Vec<u8>,
    /// What the store will then have of the regions that are written.
    regions: FxHashMap<Region, Summary>,
    thread: Option<JoinHandle<Result<(), Error>>>,
}

impl Drop for Writing {
    /// A game that quits must not cut its last save short.
    fn drop(&mut self) {
        self.thread.take().map(JoinHandle::join);
    }
}
