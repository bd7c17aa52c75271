//! Falling asleep and waking, by the same rules in every tier.
//!
//! A rock's `stillness` says whether it could sleep, and the `islands` of moving rocks whether it may. It
//! then gets a record of its `supports`, which in a heap are the contacts that are `bearing` it. The
//! simulation's `waking` follows that record.

mod bearing;
mod islands;
mod stillness;
mod supports;

pub(super) use bearing::Bearing;
pub(super) use islands::{Islands, LevelLink, Verdict};
pub(super) use stillness::{Footing, Observation, Readiness, Stillness, has_shifted};
pub(super) use supports::{Bearer, Fate, Support, Supports};

/// The most rocks in an island that sleeps and wakes whole. More are a heap, which goes rock by rock.
const SMALL_ISLAND: usize = 512;
/// Ticks for which rocks count as a heap before they are counted again.
const HEAP_MEMORY: u64 = 64;
