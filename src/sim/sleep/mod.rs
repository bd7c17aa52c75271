//! The stages that put rocks to sleep and wake them, by the same rules in every tier.

mod find_supports;
mod record_supports;
mod settle;
mod unrecorded;
mod waking;

pub(crate) use record_supports::{RecordSupports, Touched};
pub(crate) use settle::{Settle, Sleeper};
pub(crate) use unrecorded::Unrecorded;
