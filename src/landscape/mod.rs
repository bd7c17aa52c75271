//! What exists: the ground, the shapes of rocks, and where rocks start.

mod appearance;
mod carving;
mod clustering;
mod darts;
mod edits;
mod fingerprint;
mod fracture;
mod ground;
mod ground_queries;
mod hills;
mod hull;
mod lattice;
mod marching_cubes;
mod material;
mod mesh;
mod polytope;
mod pose;
mod raster;
mod region;
mod ring;
mod scatter;
mod shape;
mod solids;
mod streamed;
mod sweep;

pub use appearance::Appearance;
pub(crate) use clustering::Clustering;
pub(crate) use darts::{Density, Disc};
pub(crate) use edits::Edit;
pub use edits::{Crater, GroundEdits, GroundRegion};
pub(crate) use fingerprint::Fingerprint;
pub(crate) use fracture::Fragment;
pub(crate) use ground::Edge;
pub use ground::Ground;
pub use hull::Hull;
pub(crate) use hull::{Cylinder, MAX_CORNERS};
pub(crate) use lattice::{Lattice, Samples};
pub use material::Material;
pub use mesh::Mesh;
pub use pose::Pose;
pub use raster::Raster;
pub use region::Region;
pub use ring::Ring;
pub use scatter::Scatter;
pub(crate) use scatter::{MAX_RADIUS, MAX_ROCKS, MIN_RADIUS, Seed};
pub(crate) use shape::Choice;
pub use shape::{Shape, ShapeId, Shapes};
pub use streamed::Land;
pub(crate) use streamed::{Footing, GENERATOR_VERSION, Generation, Order, Strewing, Tile, Tiles, WINDOW_REGIONS};
pub(crate) use sweep::{Cells, Sweep};

use rand::SeedableRng;

/// An independent random stream for each `(seed, purpose, index)`, so that parallel work draws the
/// same numbers in any order.
pub(crate) fn stream(seed: u64, purpose: Purpose, index: u64) -> rand_pcg::Pcg64Mcg {
    const GOLDEN: u64 = 0x9e37_79b9_7f4a_7c15;
    let key = (seed.wrapping_mul(GOLDEN).rotate_left(29) ^ purpose as u64).wrapping_mul(GOLDEN);
    rand_pcg::Pcg64Mcg::seed_from_u64(key.rotate_left(29) ^ index)
}

/// What a random stream is for. The order is part of every seed's world.
#[derive(Clone, Copy)]
pub(crate) enum Purpose {
    Hills,
    Shape,
    Darts,
    Seat,
    Ring,
    Spawn,
    Stack,
    Pour,
    Clustering,
}

/// A direction, uniform over the sphere.
pub(crate) fn random_direction(random: &mut impl rand::RngExt) -> glam::Vec3 {
    let height: f32 = random.random_range(-1.0..1.0);
    let around = glam::Vec2::from_angle(random.random_range(0.0..std::f32::consts::TAU));
    (around * (1.0 - height * height).sqrt()).extend(height)
}

/// 0 below `from`, 1 above `to`, and an S-curve between.
pub(crate) fn smoothstep(from: f32, to: f32, value: f32) -> f32 {
    let along = ((value - from) / (to - from)).clamp(0.0, 1.0);
    along * along * (3.0 - 2.0 * along)
}
