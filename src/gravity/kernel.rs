//! The inner loop of both methods: a few bodies against many, in the widest vectors that the CPU has.

use std::array::from_fn;

use glam::Vec3;
use pulp::Simd;

use super::Body;

/// The lanes of the widest vector.
pub(super) const PACK: usize = 16;
/// Bodies that meet a pack at once. They share its loads and stores.
pub(super) const ROWS: usize = 2;
/// Packs that rows cross before the next rows do. With their sums they fit a 32 KiB cache.
pub(super) const TILE: usize = 56;
/// Every sum is short by this factor, which saves the inner loop a multiplication.
pub(super) const GAIN: f64 = 1.5;

/// Sixteen bodies as x, y, z and mass, or the sums of their pulls. Unused lanes have no mass.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub(super) struct Pack(pub [[f32; PACK]; 4]);

impl Pack {
    #[inline]
    pub fn get(&self, lane: usize) -> Body {
        Body::from(self.0.each_ref().map(|values| values[lane]))
    }

    #[inline]
    pub fn set(&mut self, lane: usize, body: Body) {
        for (values, value) in self.0.iter_mut().zip(body.to_array()) {
            values[lane] = value;
        }
    }
}

/// Scratch for [`Rows::meet_tile`].
#[repr(align(64))]
pub(super) struct Strengths([[f32; PACK]; TILE]);

impl Default for Strengths {
    fn default() -> Self {
        Self([[0.0; PACK]; TILE])
    }
}

/// An instruction set.
pub(super) trait Lanes: Simd {
    /// Whether to find a tile's strengths before any is used. In one pass the sums wait out a long
    /// chain and fill a small scheduler, and two rows do not fit 16 registers.
    const TWO_PASSES: bool = false;

    /// `squared` to the power -1.5, over [`GAIN`].
    #[inline(always)]
    fn inverse_cube(self, squared: Self::f32s) -> Self::f32s {
        self.div_f32s(self.splat_f32s(1.0 / GAIN as f32), self.mul_f32s(squared, self.sqrt_f32s(squared)))
    }
}

impl Lanes for pulp::Scalar {}
#[cfg(target_arch = "aarch64")]
impl Lanes for pulp::aarch64::Neon {}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use pulp::{
        Simd, cast,
        x86::{V3, V4},
    };

    /// One Newton step on the cube of a 12-bit inverse root leaves an error of about 1e-6.
    #[inline(always)]
    fn refine<S: Simd>(simd: S, squared: S::f32s, estimate: S::f32s) -> S::f32s {
        let inverse = simd.mul_f32s(estimate, estimate);
        let correction = simd.negate_mul_add_e_f32s(squared, inverse, simd.splat_f32s(5.0 / 3.0));
        simd.mul_f32s(simd.mul_f32s(inverse, estimate), correction)
    }

    impl super::Lanes for V3 {
        const TWO_PASSES: bool = true;

        #[inline(always)]
        fn inverse_cube(self, squared: Self::f32s) -> Self::f32s {
            refine(self, squared, cast(self.avx._mm256_rsqrt_ps(cast(squared))))
        }
    }

    impl super::Lanes for V4 {
        #[inline(always)]
        fn inverse_cube(self, squared: Self::f32s) -> Self::f32s {
            refine(self, squared, cast(self.avx512f._mm512_rsqrt14_ps(cast(squared))))
        }
    }
}

/// Work that is compiled once per instruction set. `run` and all that it calls must be inlined.
pub(super) trait Job: Sized {
    fn run<S: Lanes>(self, simd: S);

    fn dispatch(self) {
        struct Bound<J, S>(J, S);
        impl<J: Job, S: Lanes> pulp::WithSimd for Bound<J, S> {
            type Output = ();
            #[inline(always)]
            fn with_simd<T: Simd>(self, _: T) {
                self.0.run(self.1);
            }
        }
        match pulp::Arch::new() {
            #[cfg(target_arch = "x86_64")]
            pulp::Arch::V4(simd) => Simd::vectorize(simd, Bound(self, simd)),
            #[cfg(target_arch = "x86_64")]
            pulp::Arch::V3(simd) => Simd::vectorize(simd, Bound(self, simd)),
            #[cfg(target_arch = "aarch64")]
            pulp::Arch::Neon(simd) => Simd::vectorize(simd, Bound(self, simd)),
            _ => self.run(pulp::Scalar::new()),
        }
    }
}

/// [`ROWS`] bodies, and the pull on them so far.
pub(super) struct Rows<S: Lanes> {
    simd: S,
    bodies: [[S::f32s; 4]; ROWS],
    pulls: [[S::f32s; 3]; ROWS],
    softening_squared: S::f32s,
}

impl<S: Lanes> Rows<S> {
    #[inline(always)]
    pub fn new(simd: S, bodies: [Body; ROWS], softening_squared: f32) -> Self {
        let zero = simd.splat_f32s(0.0);
        let softening_squared = simd.splat_f32s(softening_squared);
        let mut rows = Self { simd, bodies: [[zero; 4]; ROWS], pulls: [[zero; 3]; ROWS], softening_squared };
        for (row, body) in rows.bodies.iter_mut().zip(bodies) {
            *row = [simd.splat_f32s(body.x), simd.splat_f32s(body.y), simd.splat_f32s(body.z), simd.splat_f32s(body.w)];
        }
        rows
    }

    /// Adds the pull of a pack. With `reactions`, the opposite pull goes there.
    #[inline(always)]
    pub fn meet(&mut self, pack: &Pack, mut reactions: Option<&mut Pack>) {
        for part in 0..PACK / S::F32_LANES {
            for row in 0..ROWS {
                self.add(row, pack, part, self.strength(row, pack, part), reactions.as_deref_mut());
            }
        }
    }

    /// Meets up to [`TILE`] packs, with reactions.
    #[inline(always)]
    pub fn meet_tile(&mut self, packs: &[Pack], reactions: &mut [Pack], strengths: &mut Strengths) {
        if !S::TWO_PASSES {
            for (pack, reactions) in packs.iter().zip(reactions) {
                self.meet(pack, Some(reactions));
            }
            return;
        }
        let strengths = &mut strengths.0[..packs.len()];
        for row in 0..ROWS {
            for (pack, found) in packs.iter().zip(&mut *strengths) {
                for (part, strength) in S::as_mut_simd_f32s(found).0.iter_mut().enumerate() {
                    *strength = self.strength(row, pack, part);
                }
            }
            for ((pack, found), reactions) in packs.iter().zip(&*strengths).zip(&mut *reactions) {
                for (part, &strength) in S::as_simd_f32s(found).0.iter().enumerate() {
                    self.add(row, pack, part, strength, Some(reactions));
                }
            }
        }
    }

    /// Meets the pack that holds the rows themselves, from `lane` on. Each meets only later lanes.
    #[inline(always)]
    pub fn meet_own(&mut self, pack: &Pack, lane: usize, reactions: &mut Pack) {
        for row in 0..ROWS {
            let gates: [f32; PACK] = from_fn(|other| f32::from(other > lane + row));
            for (part, &gate) in S::as_simd_f32s(&gates).0.iter().enumerate() {
                let strength = self.simd.mul_f32s(self.strength(row, pack, part), gate);
                self.add(row, pack, part, strength, Some(reactions));
            }
        }
    }

    /// The inverse cube of the distance from a row to one vector of a pack.
    #[inline(always)]
    fn strength(&self, row: usize, pack: &Pack, part: usize) -> S::f32s {
        let (simd, mut squared) = (self.simd, self.softening_squared);
        for axis in 0..3 {
            let offset = simd.sub_f32s(S::as_simd_f32s(&pack.0[axis]).0[part], self.bodies[row][axis]);
            squared = simd.mul_add_e_f32s(offset, offset, squared);
        }
        simd.inverse_cube(squared)
    }

    #[inline(always)]
    fn add(&mut self, row: usize, pack: &Pack, part: usize, strength: S::f32s, mut reactions: Option<&mut Pack>) {
        let simd = self.simd;
        let other: [S::f32s; 4] = from_fn(|axis| S::as_simd_f32s(&pack.0[axis]).0[part]);
        let (ours, theirs) = (simd.mul_f32s(strength, other[3]), simd.mul_f32s(strength, self.bodies[row][3]));
        for (axis, &coordinate) in other[..3].iter().enumerate() {
            let offset = simd.sub_f32s(coordinate, self.bodies[row][axis]);
            self.pulls[row][axis] = simd.mul_add_e_f32s(offset, ours, self.pulls[row][axis]);
            if let Some(sums) = &mut reactions {
                let sum = &mut S::as_mut_simd_f32s(&mut sums.0[axis]).0[part];
                *sum = simd.negate_mul_add_e_f32s(offset, theirs, *sum);
            }
        }
    }

    #[inline(always)]
    pub fn pull(&self, row: usize) -> Vec3 {
        let [x, y, z] = self.pulls[row];
        Vec3::new(self.simd.reduce_sum_f32s(x), self.simd.reduce_sum_f32s(y), self.simd.reduce_sum_f32s(z))
    }
}
