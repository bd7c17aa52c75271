//! Contacts among rocks, and between rocks and the ground. It knows neither hecs nor rapier.
//!
//! `graph` runs a tick, in which every stage works on eight items at once (`lanes`, `wide`):
//!
//! 1. The moving `bodies` are sorted by place into a `tree`, and cut into `block`s.
//! 2. `collision` takes each block through the `broad_phase`, the `narrow_phase` (`gjk`, `manifold`) and
//!    the `ground` (`relief`). Bodies that those `wake` get a round of their own.
//! 3. The `solver` deals the contacts out to threads (`domain`) and lanes (`colouring`), and iterates on
//!    each `constraint`. Those with the caller's moving bodies are in `coupling`.
//! 4. `loads` says what the impulses mean for each body.
//!
//! Every stage is a pass that `work` can pause. The numbers that decide how contacts behave are in `tuning`.

mod backstop;
mod block;
mod bodies;
mod body;
mod broad_phase;
mod collision;
mod colouring;
mod constraint;
mod coupling;
mod domain;
mod gjk;
mod graph;
mod ground;
mod hull;
mod hull_table;
mod lanes;
mod loads;
mod manifold;
mod narrow_phase;
mod ownership;
mod point;
mod prepare;
mod relief;
mod resting;
mod solver;
mod store;
#[cfg(test)]
mod tests;
mod tree;
mod tuning;
mod wake;
mod wide;
mod work;

pub(crate) use body::{Body, Slot, Surface, Twist};
pub(crate) use coupling::InverseMass;
pub(crate) use graph::{Graph, among_threads};
pub(crate) use loads::{Hit, Link, Outcome};
pub(crate) use point::{Contact, Owner};
pub(crate) use tuning::{EARTH, HARDEST_PUSH, TRAVEL_SHARE, touching_distance};
pub(crate) use work::{Paused, Progress, Work, cost};

/// A list with room for all that one player stirs up, so that ordinary ticks never grow it.
pub(crate) fn with_room<T>() -> Vec<T> {
    Vec::with_capacity(256)
}
