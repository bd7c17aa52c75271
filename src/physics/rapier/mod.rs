//! The Full tier inside a rapier world that the caller owns and steps.

mod backend;
mod bodies;
mod colliders;
mod dispatcher;
mod distant;
mod field;
mod handles;
mod hooks;
mod level;
mod lift;
mod mobility;
mod obstacles;
mod origin;
mod parts;
mod polyhedron;
mod pushes;
mod sets;
mod sleep;
mod survey;
mod terrain;
mod touch;
mod visitor;
mod zone;

pub use bodies::{HasColliders, RapierBackend, RapierBodies};
pub(crate) use handles::{collider_handle, collider_id, isometry};
pub use obstacles::Obstacles;
pub use sets::RapierSets;
