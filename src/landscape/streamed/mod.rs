//! A world that is too large to hold: its ground, region by region, and the generator of its regions.
//!
//! A save must meet the same regions on every machine and in every later release. So the generator has its own
//! random numbers and noise, and any change to its results needs a new [`GENERATOR_VERSION`].

mod board;
mod dice;
mod ground;
mod hills;
mod order;
mod source;
mod strewing;
mod tiles;

pub(crate) use order::Order;
pub use source::Land;
pub(crate) use source::Source;
pub(crate) use strewing::{Footing, Generation, Strewing};
pub(crate) use tiles::{Tile, Tiles, WINDOW_REGIONS};

/// Saves name it.
pub(crate) const GENERATOR_VERSION: u32 = 1;
