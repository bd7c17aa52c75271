//! Rocks that break: the `queue` of those that are due, and their `pieces`.

mod pieces;
mod queue;

pub(crate) use queue::Breaking;
