//! Which rocks get which tier: the observers, the pool, and the component moves.

pub(crate) mod moves;
mod observers;
mod pool;
mod show_rocks;
mod turns;
mod update_tiers;
mod wake_nearby;

pub(crate) use observers::Observers;
pub(crate) use show_rocks::{Audience, ShowRocks};
pub(crate) use update_tiers::{Demand, Tiers};
pub(crate) use wake_nearby::{Nearby, wake_nearby};
