//! A rock's components, and ways to look them up.

mod batches;
mod components;
mod ids;
mod keys;
mod lookup;
mod motion;
mod presence;
mod state;
mod stillness;
mod water;

pub(crate) use batches::{MovingRock, for_each_batch, sift};
pub(crate) use components::count;
pub use components::{Dormant, Full, Observer, Rock, Simplified, Slowed, Tier};
pub(crate) use ids::Ids;
pub(crate) use keys::{FIRST_GENERATED, Generated, Tag, key_of};
pub(crate) use lookup::{Lookup, Neighbour};
pub(crate) use motion::{GroupId, InBackend, Motion, Step};
pub(crate) use presence::{Departure, Presence, Register};
pub use state::RockState;
pub(crate) use stillness::{Footing, Observation, Readiness, Stillness, has_shifted};
pub(crate) use water::{Immersion, WATER_DENSITY};
