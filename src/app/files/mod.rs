//! The files that a command writes. None destroys an input or another output, and a failure of one
//! stops no other.

mod check;
mod destination;
mod log;
mod replace;

pub(super) use check::{Named, Outputs, named};
pub(super) use log::Log;
pub(super) use replace::replace;
