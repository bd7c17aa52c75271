//! The tiers: components, rules, the grid and the systems that run a tick.

mod arrivals;
mod blocks;
mod breaking;
mod components;
mod departures;
mod digging;
mod far;
mod forces;
#[cfg(feature = "app")]
pub(crate) mod grass;
mod grid;
mod ids;
mod layer;
mod lookup;
mod members;
mod motion;
mod moves;
mod observers;
mod pool;
mod presence;
mod queries;
mod regions;
mod report;
mod rescue;
mod scattering;
mod schedule;
mod settings;
mod simulation;
mod sleep;
mod sources;
mod spawning;
mod systems;
mod unrecorded;
mod visit;
mod waking;
mod water;

pub use components::{Dormant, Full, Observer, Rock, Simplified, Slowed, Tier};
pub use forces::Blast;
pub(crate) use motion::Motion;
pub use queries::RayHit;
pub(crate) use queries::{Search, checked_ray};
#[cfg(feature = "sqlite")]
pub use regions::SaveFile;
pub use regions::{Changes, RegionChange, Store};
#[cfg(feature = "app")]
pub(crate) use regions::{Generated, key_of};
pub use report::{Break, Counts, Impact, Steps, Struck, TickReport, TierChange};
pub use settings::{BreakingSettings, GravitySettings, ImpactSettings, Settings, Streaming, TierSettings};
pub use simulation::Simulation;
pub use sources::{Pour, Pouring, Stack};
pub use spawning::RockState;
