//! Vectors, rotations and lists, eight at a time.

use std::{
    array,
    ops::{Add, Mul, Sub},
};

use glam::Vec3A;

use super::lanes::{Indices, LANES, Lanes, Row};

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
    pub fn zero(lanes: L) -> Self {
        Self(lanes.zero(), lanes.zero(), lanes.zero())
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

    #[inline(always)]
    pub fn reversed(self) -> Self {
        Self::zero(self.0) - self
    }

    /// Never quite zero, so that it can divide.
    #[inline(always)]
    pub fn length(self) -> L {
        self.dot(self).max(self.0.splat(1e-30)).sqrt()
    }

    #[inline(always)]
    pub fn normalized(self) -> Self {
        self * self.length().recip()
    }

    #[inline(always)]
    pub fn clamp_length_max(self, most: L) -> Self {
        self * (most / self.length()).min(most.splat(1.0))
    }

    #[inline(always)]
    pub fn select(mask: L, yes: Self, no: Self) -> Self {
        Self(mask.select(yes.0, no.0), mask.select(yes.1, no.1), mask.select(yes.2, no.2))
    }

    /// Zero outside the mask.
    #[inline(always)]
    pub fn only(self, mask: L) -> Self {
        Self(self.0 & mask, self.1 & mask, self.2 & mask)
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

/// One lane of stored vectors.
#[inline(always)]
pub(super) fn lane_of([x, y, z]: &[Row; 3], lane: usize) -> Vec3A {
    Vec3A::new(x[lane], y[lane], z[lane])
}

/// Eight unit quaternions.
#[derive(Clone, Copy)]
pub(super) struct Quaternions<L> {
    pub xyz: Vectors<L>,
    pub w: L,
}

impl<L: Lanes> Quaternions<L> {
    #[inline(always)]
    pub fn inverse(self) -> Self {
        Self { w: self.w.zero() - self.w, ..self }
    }

    #[inline(always)]
    pub fn rotate(self, vector: Vectors<L>) -> Vectors<L> {
        let half = self.xyz.cross(vector);
        let twice = half + half;
        vector + twice * self.w + self.xyz.cross(twice)
    }

    /// The rotation by `first`, and then by `self`.
    #[inline(always)]
    pub fn after(self, first: Self) -> Self {
        Self {
            xyz: first.xyz * self.w + self.xyz * first.w + self.xyz.cross(first.xyz),
            w: self.w * first.w - self.xyz.dot(first.xyz),
        }
    }

    #[inline(always)]
    pub fn matrices(self) -> Matrices<L> {
        let (Vectors(x, y, z), w, one) = (self.xyz, self.w, self.w.splat(1.0));
        let Vectors(x2, y2, z2) = self.xyz + self.xyz;
        Matrices([
            Vectors(one - (y * y2 + z * z2), x * y2 + w * z2, x * z2 - w * y2),
            Vectors(x * y2 - w * z2, one - (x * x2 + z * z2), y * z2 + w * x2),
            Vectors(x * z2 + w * y2, y * z2 - w * x2, one - (x * x2 + y * y2)),
        ])
    }
}

/// Eight matrices, by column.
#[derive(Clone, Copy)]
pub(super) struct Matrices<L>(pub [Vectors<L>; 3]);

impl<L: Lanes> Matrices<L> {
    #[inline(always)]
    pub fn symmetric([xx, yy, zz, xy, xz, yz]: [L; 6]) -> Self {
        Self([Vectors(xx, xy, xz), Vectors(xy, yy, yz), Vectors(xz, yz, zz)])
    }

    #[inline(always)]
    pub fn times(&self, vector: Vectors<L>) -> Vectors<L> {
        self.0[0] * vector.0 + self.0[1] * vector.1 + self.0[2] * vector.2
    }

    #[inline(always)]
    pub fn transposed_times(&self, vector: Vectors<L>) -> Vectors<L> {
        Vectors(self.0[0].dot(vector), self.0[1].dot(vector), self.0[2].dot(vector))
    }
}

/// Reads a row for each lane, and returns the columns.
#[inline(always)]
pub(super) fn gather<L: Lanes>(lanes: L, row: impl Fn(usize) -> Row) -> [L; LANES] {
    let mut rows = [lanes; LANES];
    for (lane, loaded) in rows.iter_mut().enumerate() {
        *loaded = lanes.load(row(lane));
    }
    L::transpose(rows)
}

/// Writes the columns as a row for each lane.
#[inline(always)]
pub(super) fn scatter<L: Lanes>(columns: [L; LANES], mut write: impl FnMut(usize, Row)) {
    for (lane, row) in L::transpose(columns).iter().enumerate() {
        write(lane, row.store());
    }
}

/// Reads a number for each lane.
#[inline(always)]
pub(super) fn each<T: Copy + Default>(value: impl Fn(usize) -> T) -> [T; LANES] {
    let mut values = [T::default(); LANES];
    for (lane, place) in values.iter_mut().enumerate() {
        *place = value(lane);
    }
    values
}

/// The bits that are set, lowest first.
#[inline(always)]
pub(super) fn set_bits(mut bits: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (bits != 0).then(|| bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        lowest
    })
}

/// The bitmask of the first `count` lanes, or of all.
#[inline(always)]
pub(super) fn first_lanes(count: usize) -> u32 {
    (1 << count.min(LANES)) - 1
}

/// Eight numbers in a row.
#[inline(always)]
pub(super) fn counting_from(first: u32) -> Indices {
    array::from_fn(|lane| first + lane as u32)
}

/// The numbers below `len`, eight at a time, with the bitmask of the lanes in use. The others repeat
/// the last number, so they are safe to read by and write the same result again.
#[inline(always)]
pub(super) fn eights(len: usize) -> impl Iterator<Item = (Indices, u32)> {
    let eight =
        move |first: usize| (each(|lane| ((first + lane) as u32).min(len as u32 - 1)), first_lanes(len - first));
    (0..len).step_by(LANES).map(eight)
}

/// A list into which one pass packs its survivors with no branch, and from which the next pass reads.
pub(super) struct List {
    /// Past `len` there is always room for a whole vector.
    items: Vec<u32>,
    len: usize,
}

impl Default for List {
    fn default() -> Self {
        Self { items: vec![0; 1024], len: 0 }
    }
}

impl List {
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len
    }

    #[inline(always)]
    pub fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
    }

    #[inline(always)]
    pub fn clear(&mut self) {
        self.len = 0;
    }

    #[inline(always)]
    pub fn as_slice(&self) -> &[u32] {
        &self.items[..self.len]
    }

    /// Appends the lanes that `bitmask` names.
    #[inline(always)]
    pub fn pack<L: Lanes>(&mut self, lanes: L, values: Indices, bitmask: u32) {
        self.append(lanes.load_bits(values).pack(bitmask).to_bits(), bitmask.count_ones() as usize);
    }

    /// Appends the first `count` lanes.
    #[inline(always)]
    pub fn append(&mut self, values: Indices, count: usize) {
        self.items[self.len..][..LANES].copy_from_slice(&values);
        self.len += count;
        if self.items.len() < self.len + LANES {
            self.grow();
        }
    }

    #[inline(always)]
    pub fn push(&mut self, value: u32) {
        self.append([value; LANES], 1);
    }

    #[cold]
    fn grow(&mut self) {
        self.items.resize(self.items.len() * 2, 0);
    }

    /// The eight items from `first` on. Those past the end mean nothing.
    #[inline(always)]
    pub fn eight_from(&self, first: usize) -> Indices {
        *self.items[first..].first_chunk().expect("a list is padded")
    }

    /// The items, as [`eights`] gives numbers.
    #[inline(always)]
    pub fn eights(&mut self) -> impl Iterator<Item = (Indices, u32)> {
        let last = self.items[self.len.saturating_sub(1)];
        self.append([last; LANES], 0);
        let list = &*self;
        (0..list.len).step_by(LANES).map(|first| (list.eight_from(first), first_lanes(list.len - first)))
    }
}

/// Asks for a value's cache line, which a later step is going to need. Most of what a large tick reads
/// was last used a tick ago, and has left the caches.
#[inline(always)]
pub(super) fn prefetch<T>(value: &T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 CPU has SSE, and a prefetch neither reads nor faults.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(std::ptr::from_ref(value).cast());
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = value;
}

/// The same for all of a slice.
#[inline(always)]
pub(super) fn prefetch_all<T>(values: &[T]) {
    values.iter().step_by((64 / size_of::<T>()).max(1)).for_each(prefetch);
}
