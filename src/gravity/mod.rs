//! Mutual gravity over plain slices.

mod attraction;
mod exact;
mod kernel;
mod octree;
mod tree;

pub use attraction::{Attraction, Method};

/// A position and, in w, a mass. The kernels get both scaled to at most 1.
type Body = glam::Vec4;
