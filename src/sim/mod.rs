//! The simulation, with a folder for each job. `schedule.rs` has the order of a tick.
//!
//! A file that holds a job's state does not know `Simulation`. The files that add methods to it come above those.

mod breaking;
mod contacts;
mod edits;
mod far;
mod grid;
mod queries;
mod regions;
mod report;
mod rock;
mod schedule;
mod settings;
mod simulation;
mod sleep;
mod stages;
mod stepping;
mod supports;
mod tiers;

pub use edits::{Blast, Pour, Pouring, Stack};
pub use queries::RayHit;
pub(crate) use queries::{Search, checked_ray};
#[cfg(feature = "sqlite")]
pub use regions::SaveFile;
pub use regions::{Changes, RegionChange, Store};
pub use report::{Break, Counts, Impact, Steps, Struck, TickReport, TierChange};
pub use rock::{Dormant, Full, Observer, Rock, RockState, Simplified, Slowed, Tier};
pub use settings::{BreakingSettings, GravitySettings, ImpactSettings, Settings, Streaming, TierSettings};
pub use simulation::Simulation;
