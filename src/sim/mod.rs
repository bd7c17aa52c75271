//! The tiers: components, rules, the grid and the systems that run a tick.

mod components;
mod forces;
#[cfg(feature = "app")]
pub(crate) mod grass;
mod grid;
mod ground_contact;
mod lookup;
mod moves;
mod observers;
mod pool;
mod queries;
mod report;
mod schedule;
mod settings;
mod simulation;
mod spawning;
mod systems;
mod water;

pub(crate) use components::Motion;
pub use components::{Dormant, Full, Observer, Rock, Simplified, Tier};
pub use forces::Blast;
pub use queries::RayHit;
pub use report::{Counts, TickReport, TierChange};
pub use settings::{GravitySettings, Settings, TierSettings};
pub use simulation::Simulation;
pub use spawning::RockState;
