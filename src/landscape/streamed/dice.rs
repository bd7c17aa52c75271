//! Random numbers and noise that use integers and plain arithmetic only, and so are the same everywhere.

use glam::{DVec2, IVec2, UVec4, Vec2};

const GOLDEN: u64 = 0x9e37_79b9_7f4a_7c15;

/// The finaliser of SplitMix64.
fn mix(mut bits: u64) -> u64 {
    bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ bits >> 31
}

/// What a seed's numbers are for. The order is part of every streamed world.
#[derive(Clone, Copy)]
pub(super) enum Use {
    Hills,
    Lakes,
    Patches,
    Beds,
    Interior,
    BorderAlongX,
    BorderAlongZ,
}

fn key(seed: u64, purpose: Use) -> u64 {
    mix(mix(seed).wrapping_add(GOLDEN.wrapping_mul(purpose as u64 + 1)))
}

/// A SplitMix64 stream.
pub(super) struct Dice(u64);

impl Dice {
    pub fn new(seed: u64, purpose: Use, x: i32, z: i32) -> Self {
        Self(mix(key(seed, purpose) ^ (u64::from(x.cast_unsigned()) << 32 | u64::from(z.cast_unsigned()))))
    }

    /// From 0 up to 1.
    pub fn share(&mut self) -> f32 {
        self.0 = self.0.wrapping_add(GOLDEN);
        (mix(self.0) >> 40) as f32 / (1 << 24) as f32
    }

    /// In the unit square.
    pub fn point(&mut self) -> Vec2 {
        Vec2::new(self.share(), self.share())
    }

    pub fn below(&mut self, count: usize) -> usize {
        ((self.share() * count as f32) as usize).min(count - 1)
    }

    /// A whole number whose mean is `expected`.
    pub fn round(&mut self, expected: f32) -> usize {
        (expected + self.share()) as usize
    }
}

/// Gradient noise.
#[derive(Clone, Copy)]
pub(super) struct Noise(u32);

impl Noise {
    pub fn new(seed: u64, purpose: Use) -> Self {
        Self(key(seed, purpose) as u32)
    }

    /// From about -1 to 1, with a mean of 0. `point` is in wavelengths.
    #[inline]
    pub fn at(self, point: DVec2) -> f32 {
        let cell = point.as_ivec2() - IVec2::from(point.as_ivec2().as_dvec2().cmpgt(point));
        let within = (point - cell.as_dvec2()).as_vec2();
        // The four corners, side by side.
        let (across, along) = (UVec4::new(0, 1, 0, 1), UVec4::new(0, 0, 1, 1));
        let mut bits =
            across.wrapping_add(UVec4::splat(cell.x.cast_unsigned())).wrapping_mul(UVec4::splat(0x9e37_79b1))
                ^ along.wrapping_add(UVec4::splat(cell.y.cast_unsigned())).wrapping_mul(UVec4::splat(0x85eb_ca77))
                ^ UVec4::splat(self.0);
        for factor in [0x7feb_352d, 0x846c_a68b] {
            bits = (bits ^ bits >> 16u32).wrapping_mul(UVec4::splat(factor));
        }
        let gradient = |bits: UVec4| bits.as_ivec4().as_vec4() / (1 << 30) as f32;
        let values =
            gradient(bits) * (within.x - across.as_vec4()) + gradient(bits << 12u32) * (within.y - along.as_vec4());
        let eased = within * within * within * (within * (within * 6.0 - 15.0) + 10.0);
        let (near, far) = (values.x + (values.y - values.x) * eased.x, values.z + (values.w - values.z) * eased.x);
        near + (far - near) * eased.y
    }

    /// Each octave has half the wavelength of the last and `gain` times its height. It is also turned and moved,
    /// so that the lattice does not show.
    #[inline]
    pub fn fractal(self, mut point: DVec2, octaves: usize, gain: f32) -> f32 {
        let (mut sum, mut weight, mut total) = (0.0, 1.0, 0.0);
        for _ in 0..octaves {
            point = DVec2::new(0.8, 0.6).rotate(point) + 0.37;
            (sum, total) = (sum + self.at(point) * weight, total + weight);
            (point, weight) = (point * 2.0, weight * gain);
        }
        sum / total
    }
}
