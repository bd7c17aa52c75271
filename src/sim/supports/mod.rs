//! What holds each sleeping rock up.
//!
//! The `islands` of moving rocks say which may sleep. Each sleeper gets a `record` of its supports, which in a heap are
//! the contacts that are `bearing` it.

mod bearing;
mod islands;
mod record;

pub(crate) use bearing::Bearing;
pub(crate) use islands::{Islands, LevelLink, Verdict};
pub(crate) use record::{Bearer, Fate, Support, Supports};
