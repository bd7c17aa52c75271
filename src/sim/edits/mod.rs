//! The calls with which a game changes the world, and the stages that follow its changes.

mod arrivals;
mod departures;
mod digging;
mod for_backend;
mod forces;
mod pending;
mod scattering;
mod sources;
mod spawning;

pub(crate) use for_backend::ForBackend;
pub use forces::Blast;
pub(crate) use pending::{Arrivals, LoadedRocks};
pub use sources::{Pour, Pouring, Stack};
