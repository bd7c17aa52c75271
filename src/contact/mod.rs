//! Contacts among rocks, and between rocks and the ground. It knows neither hecs nor rapier.
//!
//! A tick has three steps. **Pairs** (`index`) finds the bodies that are near each other, **touch**
//! (`pair`, `closest`, `ground`) finds their points of contact, and **solve** (`solver`, `batch`)
//! finds the impulses. `graph` holds what lasts between ticks, and `rest` decides what a contact
//! means for a resting body.

mod backstop;
mod batch;
mod bodies;
mod body;
mod closest;
mod coupling;
mod graph;
mod ground;
mod index;
mod lanes;
mod loads;
mod pair;
mod rest;
mod sector;
mod solver;
#[cfg(test)]
mod tests;

pub(crate) use bodies::Space;
pub(crate) use body::{Body, Contact, Slot, Surface, Twist, touching_distance};
pub(crate) use coupling::InverseMass;
pub(crate) use graph::Graph;
pub(crate) use loads::{HARDEST_PUSH, Outcome};
pub(crate) use rest::{EARTH, could_bear, is_too_steep};
pub(crate) use solver::among_threads;

/// A list with room for all that one player stirs up, so that ordinary ticks never grow it.
pub(crate) fn with_room<T>() -> Vec<T> {
    Vec::with_capacity(256)
}
