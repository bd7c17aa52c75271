//! Typed TOML: the layers of settings, their limits, and messages that say where a fault is.

mod bricks;
mod keys;
mod layer;
mod save;
mod scenes;
mod schema;
mod spelling;
mod stack;
mod validate;

pub use keys::keys;
pub(crate) use keys::lookup;
pub(crate) use layer::Layer;
pub(crate) use save::save;
pub use scenes::SCENES;
pub use schema::Config;
pub(crate) use schema::are_alike;
pub(crate) use schema::{ByteOrder, Fit, Placed, PlacedShape, Terrain, TerrainShape, Walk};
pub use stack::Stack;

/// A refused setting: where, what and how to mend it.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{0}")]
pub struct ConfigError(pub(crate) String);
