//! Seeded random streams.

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
