//! Eight floats at once, in the widest vectors that the CPU has for them.
//!
//! Every width does the same IEEE operations in the same order, with no fused multiply and no
//! estimate, so all give the same bits.

use std::ops::{Add, Div, Mul, Sub};

use glam::Vec3A;
use wide::{bytemuck::cast, f32x8};

pub(super) const LANES: usize = 8;
pub(super) type Row = [f32; LANES];

/// A vector of some instruction set. Holding one proves that the CPU has that set, so new ones are
/// made from an old one.
pub(super) trait Lanes:
    Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Div<Output = Self>
{
    fn load(self, values: Row) -> Self;
    fn splat(self, value: f32) -> Self;
    fn store(self) -> Row;
    fn min(self, other: Self) -> Self;
    fn max(self, other: Self) -> Self;
    fn sqrt(self) -> Self;
    fn and(self, other: Self) -> Self;
    fn or(self, other: Self) -> Self;
    /// All bits set in the lanes that are less.
    fn less(self, other: Self) -> Self;
    /// `self` is a mask.
    fn select(self, yes: Self, no: Self) -> Self;
    /// One bit for each lane of a mask.
    fn bits(self) -> u32;
    fn greatest(self) -> f32;
    fn transpose(rows: [Self; LANES]) -> [Self; LANES];
}

impl Lanes for f32x8 {
    #[inline(always)]
    fn load(self, values: Row) -> Self {
        Self::from_array(values)
    }
    #[inline(always)]
    fn splat(self, value: f32) -> Self {
        Self::splat(value)
    }
    #[inline(always)]
    fn store(self) -> Row {
        self.to_array()
    }
    #[inline(always)]
    fn min(self, other: Self) -> Self {
        self.fast_min(other)
    }
    #[inline(always)]
    fn max(self, other: Self) -> Self {
        self.fast_max(other)
    }
    #[inline(always)]
    fn sqrt(self) -> Self {
        self.sqrt()
    }
    #[inline(always)]
    fn and(self, other: Self) -> Self {
        self & other
    }
    #[inline(always)]
    fn or(self, other: Self) -> Self {
        self | other
    }
    #[inline(always)]
    fn less(self, other: Self) -> Self {
        self.simd_lt(other)
    }
    #[inline(always)]
    fn select(self, yes: Self, no: Self) -> Self {
        self.select(yes, no)
    }
    #[inline(always)]
    fn bits(self) -> u32 {
        self.to_bitmask()
    }
    #[inline(always)]
    fn greatest(self) -> f32 {
        let [low, high]: [glam::Vec4; 2] = cast::<_, [[f32; 4]; 2]>(self).map(glam::Vec4::from);
        low.max(high).max_element()
    }
    #[inline(always)]
    fn transpose(rows: [Self; LANES]) -> [Self; LANES] {
        Self::transpose(rows)
    }
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::{__m256, _CMP_LT_OQ};

    use pulp::{cast, x86::V3};

    use super::{Add, Div, LANES, Lanes, Mul, Row, Sub};

    #[derive(Clone, Copy)]
    pub(super) struct Avx(pub __m256, pub V3);

    macro_rules! lanewise {
        ($($method:ident = $intrinsic:ident),*) => {$(
            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(self.1.avx.$intrinsic(self.0, other.0), self.1)
            }
        )*};
    }

    macro_rules! operators {
        ($($operator:ident: $method:ident = $intrinsic:ident),*) => {$(
            impl $operator for Avx {
                type Output = Self;
                lanewise!($method = $intrinsic);
            }
        )*};
    }

    operators!(Add: add = _mm256_add_ps, Sub: sub = _mm256_sub_ps, Mul: mul = _mm256_mul_ps, Div: div = _mm256_div_ps);

    impl Lanes for Avx {
        lanewise!(min = _mm256_min_ps, max = _mm256_max_ps, and = _mm256_and_ps, or = _mm256_or_ps);

        #[inline(always)]
        fn load(self, values: Row) -> Self {
            Self(cast(values), self.1)
        }
        #[inline(always)]
        fn splat(self, value: f32) -> Self {
            Self(self.1.avx._mm256_set1_ps(value), self.1)
        }
        #[inline(always)]
        fn store(self) -> Row {
            cast(self.0)
        }
        #[inline(always)]
        fn sqrt(self) -> Self {
            Self(self.1.avx._mm256_sqrt_ps(self.0), self.1)
        }
        #[inline(always)]
        fn less(self, other: Self) -> Self {
            Self(self.1.avx._mm256_cmp_ps::<_CMP_LT_OQ>(self.0, other.0), self.1)
        }
        #[inline(always)]
        fn select(self, yes: Self, no: Self) -> Self {
            Self(self.1.avx._mm256_blendv_ps(no.0, yes.0, self.0), self.1)
        }
        #[inline(always)]
        fn bits(self) -> u32 {
            self.1.avx._mm256_movemask_ps(self.0) as u32
        }
        #[inline(always)]
        fn greatest(self) -> f32 {
            let (avx, sse) = (self.1.avx, self.1.sse);
            let four = sse._mm_max_ps(avx._mm256_castps256_ps128(self.0), avx._mm256_extractf128_ps::<1>(self.0));
            let two = sse._mm_max_ps(four, sse._mm_movehl_ps(four, four));
            sse._mm_cvtss_f32(sse._mm_max_ss(two, sse._mm_shuffle_ps::<1>(two, two)))
        }
        #[inline(always)]
        fn transpose(mut rows: [Self; LANES]) -> [Self; LANES] {
            let avx = rows[0].1.avx;
            // Four by four within each half of the vectors, and then the halves.
            let mut quarters = [rows[0].0; LANES];
            for first in [0, 4] {
                let [a, b, c, d] = [rows[first].0, rows[first + 1].0, rows[first + 2].0, rows[first + 3].0];
                let (ab_low, ab_high) = (avx._mm256_unpacklo_ps(a, b), avx._mm256_unpackhi_ps(a, b));
                let (cd_low, cd_high) = (avx._mm256_unpacklo_ps(c, d), avx._mm256_unpackhi_ps(c, d));
                quarters[first] = avx._mm256_shuffle_ps::<0x44>(ab_low, cd_low);
                quarters[first + 1] = avx._mm256_shuffle_ps::<0xee>(ab_low, cd_low);
                quarters[first + 2] = avx._mm256_shuffle_ps::<0x44>(ab_high, cd_high);
                quarters[first + 3] = avx._mm256_shuffle_ps::<0xee>(ab_high, cd_high);
            }
            for row in 0..4 {
                rows[row].0 = avx._mm256_permute2f128_ps::<0x20>(quarters[row], quarters[row + 4]);
                rows[row + 4].0 = avx._mm256_permute2f128_ps::<0x31>(quarters[row], quarters[row + 4]);
            }
            rows
        }
    }
}

/// Work that is compiled once per width. `run` and all that it calls with lanes must be inlined,
/// which rules out closures: they are not compiled for the width.
pub(super) trait Kernel {
    fn run<L: Lanes>(self, lanes: L);
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Width {
    /// What the build targets: two vectors of four, by default.
    Baseline,
    #[cfg(target_arch = "x86_64")]
    Avx2(pulp::x86::V3),
}

impl Width {
    pub fn widest() -> Self {
        #[cfg(target_arch = "x86_64")]
        if let Some(avx) = pulp::x86::V3::try_new() {
            return Self::Avx2(avx);
        }
        Self::Baseline
    }

    pub fn run(self, kernel: impl Kernel) {
        match self {
            Self::Baseline => kernel.run(f32x8::ZERO),
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(avx) => avx.vectorize(
                #[inline(always)]
                || kernel.run(x86::Avx(pulp::cast([0f32; LANES]), avx)),
            ),
        }
    }
}

/// Eight vectors in space.
#[derive(Clone, Copy)]
pub(super) struct Vectors<L>(pub L, pub L, pub L);

impl<L: Lanes> Vectors<L> {
    #[inline(always)]
    pub fn load(lanes: L, [x, y, z]: &[Row; 3]) -> Self {
        Self(lanes.load(*x), lanes.load(*y), lanes.load(*z))
    }

    #[inline(always)]
    pub fn splat(lanes: L, vector: Vec3A) -> Self {
        Self(lanes.splat(vector.x), lanes.splat(vector.y), lanes.splat(vector.z))
    }

    #[inline(always)]
    pub fn store(self) -> [Row; 3] {
        [self.0.store(), self.1.store(), self.2.store()]
    }

    #[inline(always)]
    pub fn dot(self, other: Self) -> L {
        self.0 * other.0 + self.1 * other.1 + self.2 * other.2
    }

    #[inline(always)]
    pub fn cross(self, other: Self) -> Self {
        Self(
            self.1 * other.2 - self.2 * other.1,
            self.2 * other.0 - self.0 * other.2,
            self.0 * other.1 - self.1 * other.0,
        )
    }
}

impl<L: Lanes> Add for Vectors<L> {
    type Output = Self;
    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0, self.1 + other.1, self.2 + other.2)
    }
}

impl<L: Lanes> Sub for Vectors<L> {
    type Output = Self;
    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self(self.0 - other.0, self.1 - other.1, self.2 - other.2)
    }
}

impl<L: Lanes> Mul<L> for Vectors<L> {
    type Output = Self;
    #[inline(always)]
    fn mul(self, scale: L) -> Self {
        Self(self.0 * scale, self.1 * scale, self.2 * scale)
    }
}
