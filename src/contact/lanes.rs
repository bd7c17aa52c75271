//! Eight floats at once, in the widest vectors that the CPU has for them.
//!
//! Every width does the same IEEE operations in the same order, with no fused multiply and no
//! estimate, so all give the same bits.

use std::{
    array,
    ops::{Add, BitAnd, BitOr, Div, Mul, Sub},
};

use wide::{bytemuck::cast, f32x8, i32x8};

pub(super) const LANES: usize = 8;
pub(super) type Row = [f32; LANES];
pub(super) type Indices = [u32; LANES];

/// A vector of some instruction set. Holding one proves that the CPU has that set, so new ones are
/// made from an old one.
pub(super) trait Lanes:
    Copy
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Add<f32, Output = Self>
    + Mul<f32, Output = Self>
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
{
    fn load(self, values: Row) -> Self;
    fn splat(self, value: f32) -> Self;
    fn store(self) -> Row;
    fn min(self, other: Self) -> Self;
    fn max(self, other: Self) -> Self;
    fn sqrt(self) -> Self;
    /// All bits set in the lanes that are less.
    fn less(self, other: Self) -> Self;
    /// All bits set in the lanes whose bits are the same.
    fn same_bits(self, other: Self) -> Self;
    /// `self` is a mask.
    fn select(self, yes: Self, no: Self) -> Self;
    /// One bit for each lane of a mask.
    fn bitmask(self) -> u32;
    /// The whole part of numbers from 0 to 2³¹, as floats and as integers.
    fn truncate(self) -> (Self, Indices);
    /// Moves the lanes that `bitmask` names to the front.
    fn pack(self, bitmask: u32) -> Self;
    fn transpose(rows: [Self; LANES]) -> [Self; LANES];
    /// The x, y and z of eight points.
    fn load_points(self, points: [&[f32; 4]; LANES]) -> [Self; 3];
    /// Lane `n` of the result is the greatest lane of row `n`.
    fn greatest_of_each(rows: [Self; LANES]) -> Self;

    #[inline(always)]
    fn zero(self) -> Self {
        self.splat(0.0)
    }
    #[inline(always)]
    fn load_bits(self, bits: Indices) -> Self {
        self.load(cast(bits))
    }
    #[inline(always)]
    fn splat_bits(self, bits: u32) -> Self {
        self.splat(f32::from_bits(bits))
    }
    #[inline(always)]
    fn to_bits(self) -> Indices {
        cast(self.store())
    }
    /// All bits set in the lanes that have any of `bits`.
    #[inline(always)]
    fn has_any(self, bits: u32) -> Self {
        (self & self.splat_bits(bits)).same_bits(self.zero()).not()
    }
    /// `self` is a mask.
    #[inline(always)]
    fn not(self) -> Self {
        self.same_bits(self.zero())
    }
    #[inline(always)]
    fn abs(self) -> Self {
        self & self.splat_bits(u32::MAX >> 1)
    }
    /// Zero in the lanes that are negative.
    #[inline(always)]
    fn positive(self) -> Self {
        self.max(self.zero())
    }
    #[inline(always)]
    fn recip(self) -> Self {
        self.splat(1.0) / self
    }
    #[inline(always)]
    fn is_below(self, limit: f32) -> Self {
        self.less(self.splat(limit))
    }
    #[inline(always)]
    fn is_above(self, limit: f32) -> Self {
        self.splat(limit).less(self)
    }
}

/// For each bitmask, the lanes that it names.
static PACKED: [Indices; 256] = {
    let (mut table, mut bitmask) = ([[0; LANES]; 256], 0usize);
    while bitmask < table.len() {
        let (mut rest, mut len) = (bitmask, 0);
        while rest != 0 {
            table[bitmask][len] = rest.trailing_zeros();
            (rest, len) = (rest & (rest - 1), len + 1);
        }
        bitmask += 1;
    }
    table
};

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
    fn same_bits(self, other: Self) -> Self {
        cast(cast::<_, i32x8>(self).simd_eq(cast::<_, i32x8>(other)))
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
    fn bitmask(self) -> u32 {
        self.to_bitmask()
    }
    #[inline(always)]
    fn truncate(self) -> (Self, Indices) {
        let whole = self.fast_trunc_int();
        (whole.round_float(), cast(whole))
    }
    #[inline(always)]
    fn pack(self, bitmask: u32) -> Self {
        let (values, from) = (self.to_array(), &PACKED[bitmask as usize % PACKED.len()]);
        Self::from_array(array::from_fn(|lane| values[from[lane] as usize % LANES]))
    }
    #[inline(always)]
    fn load_points(self, points: [&[f32; 4]; LANES]) -> [Self; 3] {
        array::from_fn(|axis| Self::from_array(points.map(|point| point[axis])))
    }
    #[inline(always)]
    fn greatest_of_each(rows: [Self; LANES]) -> Self {
        let columns = Self::transpose(rows);
        columns.into_iter().fold(columns[0], Self::fast_max)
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

    use super::{Add, BitAnd, BitOr, Div, Indices, LANES, Lanes, Mul, PACKED, Row, Sub};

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
    operators!(BitAnd: bitand = _mm256_and_ps, BitOr: bitor = _mm256_or_ps);

    impl Add<f32> for Avx {
        type Output = Self;
        #[inline(always)]
        fn add(self, value: f32) -> Self {
            self + self.splat(value)
        }
    }

    impl Mul<f32> for Avx {
        type Output = Self;
        #[inline(always)]
        fn mul(self, value: f32) -> Self {
            self * self.splat(value)
        }
    }

    impl Avx {
        /// Transposes four rows within each half of the vectors.
        #[inline(always)]
        fn transpose_halves(self, [a, b, c, d]: [__m256; 4]) -> [__m256; 4] {
            let avx = self.1.avx;
            let (ab_low, ab_high) = (avx._mm256_unpacklo_ps(a, b), avx._mm256_unpackhi_ps(a, b));
            let (cd_low, cd_high) = (avx._mm256_unpacklo_ps(c, d), avx._mm256_unpackhi_ps(c, d));
            [
                avx._mm256_shuffle_ps::<0x44>(ab_low, cd_low),
                avx._mm256_shuffle_ps::<0xee>(ab_low, cd_low),
                avx._mm256_shuffle_ps::<0x44>(ab_high, cd_high),
                avx._mm256_shuffle_ps::<0xee>(ab_high, cd_high),
            ]
        }

        /// The low halves of two vectors, and their high halves.
        #[inline(always)]
        fn swap_halves(self, other: Self) -> (__m256, __m256) {
            let avx = self.1.avx;
            (avx._mm256_permute2f128_ps::<0x20>(self.0, other.0), avx._mm256_permute2f128_ps::<0x31>(self.0, other.0))
        }
    }

    impl Lanes for Avx {
        lanewise!(min = _mm256_min_ps, max = _mm256_max_ps);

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
        fn same_bits(self, other: Self) -> Self {
            Self(cast(self.1.avx2._mm256_cmpeq_epi32(cast(self.0), cast(other.0))), self.1)
        }
        #[inline(always)]
        fn bitmask(self) -> u32 {
            self.1.avx._mm256_movemask_ps(self.0) as u32
        }
        #[inline(always)]
        fn truncate(self) -> (Self, Indices) {
            let whole = self.1.avx._mm256_cvttps_epi32(self.0);
            (Self(self.1.avx._mm256_cvtepi32_ps(whole), self.1), cast(whole))
        }
        #[inline(always)]
        fn pack(self, bitmask: u32) -> Self {
            Self(self.1.avx2._mm256_permutevar8x32_ps(self.0, cast(PACKED[bitmask as usize % PACKED.len()])), self.1)
        }
        #[inline(always)]
        fn transpose(mut rows: [Self; LANES]) -> [Self; LANES] {
            let (mut low, mut high) = ([rows[0].0; 4], [rows[0].0; 4]);
            for row in 0..4 {
                (low[row], high[row]) = rows[row].swap_halves(rows[row + 4]);
            }
            let (low, high) = (rows[0].transpose_halves(low), rows[0].transpose_halves(high));
            for row in 0..4 {
                (rows[row].0, rows[row + 4].0) = (low[row], high[row]);
            }
            rows
        }
        #[inline(always)]
        fn load_points(self, points: [&[f32; 4]; LANES]) -> [Self; 3] {
            let mut rows = [self.0; 4];
            for (index, row) in rows.iter_mut().enumerate() {
                *row = self.1.avx._mm256_set_m128(cast(*points[index + 4]), cast(*points[index]));
            }
            let [x, y, z, _] = self.transpose_halves(rows);
            [Self(x, self.1), Self(y, self.1), Self(z, self.1)]
        }
        #[inline(always)]
        fn greatest_of_each(rows: [Self; LANES]) -> Self {
            let (avx, mut halves) = (rows[0].1.avx, [rows[0].0; 4]);
            for (row, greater) in halves.iter_mut().enumerate() {
                let (low, high) = rows[row].swap_halves(rows[row + 4]);
                *greater = avx._mm256_max_ps(low, high);
            }
            let [a, b, c, d] = rows[0].transpose_halves(halves);
            Self(avx._mm256_max_ps(avx._mm256_max_ps(a, b), avx._mm256_max_ps(c, d)), rows[0].1)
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
