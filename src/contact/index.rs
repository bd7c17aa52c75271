//! Which bodies are near which. A body is filed as a sphere with a skin, and is filed again only
//! when it is about to leave that.
//!
//! The spheres lie sorted by cell, so that a search reads a few short runs of memory, eight spheres
//! at a time. Sorted tables cannot be edited: changed spheres go to a second, small one, until that
//! is worth merging.

use glam::{IVec3, Vec3A, Vec4};

use super::{
    body::Slot,
    lanes::{LANES, Lanes, Vectors},
    with_room,
};

/// Each holds radii four times those of the last, from 1 mm up.
const LEVELS: usize = 13;

/// A centre and a radius.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Sphere(Vec4);

impl Sphere {
    /// It meets nothing.
    pub const NONE: Self = Self(Vec4::new(0.0, 0.0, 0.0, f32::NEG_INFINITY));

    pub fn new(centre: Vec3A, radius: f32) -> Self {
        Self(centre.extend(radius))
    }

    #[inline(always)]
    pub fn centre(self) -> Vec3A {
        Vec3A::from_vec4(self.0)
    }

    #[inline(always)]
    pub fn radius(self) -> f32 {
        self.0.w
    }

    /// To the bit what [`Level::scan`] decides, since a pair exists just when its spheres meet.
    #[inline(always)]
    pub fn meets(self, other: Self) -> bool {
        let (apart, reach) = (self.centre() - other.centre(), self.radius() + other.radius());
        reach > 0.0 && apart.x * apart.x + apart.y * apart.y + apart.z * apart.z < reach * reach
    }

    /// The least sphere that holds both.
    pub fn enclosing(self, other: Self) -> Self {
        let (direction, apart) = (other.centre() - self.centre()).normalize_and_length();
        let radius = (apart + self.radius() + other.radius()) * 0.5;
        if radius <= self.radius() {
            self
        } else if radius <= other.radius() {
            other
        } else {
            Self::new(self.centre() + direction * (radius - self.radius()), radius)
        }
    }

    fn level(self) -> usize {
        let exponent = ((self.radius() * 1024.0).to_bits() >> 23) as usize;
        (exponent.saturating_sub(127) / 2).min(LEVELS - 1)
    }
}

/// Spheres of about one size. A row of cells along x hashes to consecutive buckets.
struct Level {
    /// Unsorted, with each one's bucket and row.
    arrivals: Vec<(Slot, u32, u32)>,
    cells_per_metre: f32,
    largest: f32,
    /// The bounds of the centres.
    low: Vec3A,
    high: Vec3A,
    /// Where each bucket begins, and the last ends.
    starts: Vec<u32>,
    /// x, y, z and radius, with a vector's worth of padding.
    spheres: [Vec<f32>; 4],
    /// With the hash of its row, which tells it from others that share its bucket.
    slots: Vec<(Slot, u32)>,
}

impl Default for Level {
    fn default() -> Self {
        Self {
            arrivals: with_room(),
            cells_per_metre: 0.0,
            largest: 0.0,
            low: Vec3A::ZERO,
            high: Vec3A::ZERO,
            starts: with_room(),
            spheres: std::array::from_fn(|_| with_room()),
            slots: with_room(),
        }
    }
}

#[inline(always)]
fn hash_row(y: i32, z: i32) -> u32 {
    (y as u32).wrapping_mul(0x9e37_79b1).wrapping_add((z as u32).wrapping_mul(0x85eb_ca77))
}

impl Level {
    #[inline(always)]
    fn cell(&self, point: Vec3A) -> IVec3 {
        (point * self.cells_per_metre).clamp(Vec3A::splat(-1e9), Vec3A::splat(1e9)).as_ivec3()
    }

    #[inline(always)]
    fn bucket(&self, row: u32, x: i32) -> usize {
        (row >> 8).wrapping_add(x as u32) as usize & (self.starts.len() - 2)
    }

    /// A counting sort of the arrivals.
    fn sort(&mut self, spheres: &[Sphere]) {
        let (mut low, mut high, mut sum) = (Vec4::MAX, Vec4::MIN, 0.0);
        for (slot, ..) in &self.arrivals {
            let Sphere(sphere) = spheres[slot.index()];
            (low, high, sum) = (low.min(sphere), high.max(sphere), sum + sphere.w);
        }
        let count = self.arrivals.len();
        (self.low, self.high, self.largest) = (Vec3A::from_vec4(low), Vec3A::from_vec4(high), high.w);
        // So that a typical search spans three cells each way.
        self.cells_per_metre = (sum / count as f32 + self.largest).recip();
        self.starts.clear();
        self.starts.resize((count * 2).next_power_of_two() + 1, 0);

        let mut arrivals = std::mem::take(&mut self.arrivals);
        for (slot, bucket, row) in &mut arrivals {
            let cell = self.cell(spheres[slot.index()].centre());
            *row = hash_row(cell.y, cell.z);
            *bucket = self.bucket(*row, cell.x) as u32;
            self.starts[*bucket as usize] += 1;
        }
        let mut end = 0;
        for start in &mut self.starts {
            end += *start;
            *start = end;
        }
        self.slots.resize(count, Default::default());
        self.spheres.iter_mut().for_each(|column| column.resize(count + LANES, 0.0));
        for &(slot, bucket, row) in &arrivals {
            self.starts[bucket as usize] -= 1;
            let place = self.starts[bucket as usize] as usize;
            self.slots[place] = (slot, row);
            for (column, value) in self.spheres.iter_mut().zip(spheres[slot.index()].0.to_array()) {
                column[place] = value;
            }
        }
        self.arrivals = arrivals;
    }

    #[inline(always)]
    fn search<L: Lanes>(&self, lanes: L, sphere: Sphere, found: &mut Vec<Slot>) {
        // A hair more, for rounding.
        let reach = (sphere.radius() + self.largest) * 1.001;
        let (low, high) = ((sphere.centre() - reach).max(self.low), (sphere.centre() + reach).min(self.high));
        if low.cmpgt(high).any() {
            return;
        }
        let (low, high, count) = (self.cell(low), self.cell(high), self.slots.len());
        let span = (high - low + 1).as_vec3();
        if span.y * span.z * LANES as f32 > count as f32 || span.x >= count as f32 {
            return self.scan(lanes, sphere, 0..count as u32, None, found);
        }
        for y in low.y..high.y + 1 {
            for z in low.z..high.z + 1 {
                let row = hash_row(y, z);
                let (first, last) = (self.bucket(row, low.x), self.bucket(row, high.x));
                let (mut start, end) = (self.starts[first], self.starts[last + 1]);
                if last < first {
                    self.scan(lanes, sphere, start..count as u32, Some(row), found);
                    start = 0;
                }
                self.scan(lanes, sphere, start..end, Some(row), found);
            }
        }
    }

    #[inline(always)]
    fn scan<L: Lanes>(
        &self,
        lanes: L,
        sphere: Sphere,
        run: std::ops::Range<u32>,
        row: Option<u32>,
        found: &mut Vec<Slot>,
    ) {
        let (mut first, end) = (run.start as usize, run.end as usize);
        while first < end {
            let [x, y, z, radii] = &self.spheres;
            let apart = Vectors(eight(lanes, x, first), eight(lanes, y, first), eight(lanes, z, first))
                - Vectors::splat(lanes, sphere.centre());
            let reach = eight(lanes, radii, first) + lanes.splat(sphere.radius());
            let mut met = apart.dot(apart).less(reach * reach).bits() & ((1 << (end - first).min(LANES)) - 1);
            while met != 0 {
                let (slot, its_row) = self.slots[first + met.trailing_zeros() as usize];
                if row.is_none_or(|row| row == its_row) {
                    found.push(slot);
                }
                met &= met - 1;
            }
            first += LANES;
        }
    }
}

#[inline(always)]
fn eight<L: Lanes>(lanes: L, column: &[f32], first: usize) -> L {
    lanes.load(*column[first..].first_chunk().expect("columns are padded"))
}

#[derive(Default)]
struct Table {
    levels: [Level; LEVELS],
    /// One bit for each level that holds a sphere.
    occupied: u32,
}

impl Table {
    fn fill(&mut self, slots: impl Iterator<Item = Slot>, spheres: &[Sphere]) {
        self.occupied = 0;
        for slot in slots.filter(|slot| spheres[slot.index()] != Sphere::NONE) {
            self.levels[spheres[slot.index()].level()].arrivals.push((slot, 0, 0));
        }
        for (index, level) in self.levels.iter_mut().enumerate().filter(|(_, level)| !level.arrivals.is_empty()) {
            level.sort(spheres);
            level.arrivals.clear();
            self.occupied |= 1 << index;
        }
    }

    #[inline(always)]
    fn search<L: Lanes>(&self, lanes: L, sphere: Sphere, found: &mut Vec<Slot>) {
        let mut rest = self.occupied;
        while rest != 0 {
            self.levels[rest.trailing_zeros() as usize].search(lanes, sphere, found);
            rest &= rest - 1;
        }
    }
}

#[derive(Default)]
pub(super) struct Index {
    /// Every sphere, as of the last merge.
    merged: Table,
    /// Those that have changed since, and each slot's place among them.
    recent: Table,
    recent_slots: Vec<Slot>,
    is_recent: Vec<bool>,
    /// How many spheres have been sorted into `recent` since the merge.
    spent: usize,
}

impl Index {
    pub fn update(&mut self, changed: impl Iterator<Item = Slot>, spheres: &[Sphere]) {
        self.is_recent.resize(spheres.len(), false);
        for slot in changed {
            if !std::mem::replace(&mut self.is_recent[slot.index()], true) {
                self.recent_slots.push(slot);
            }
        }
        // Merging once the small table has cost as much as a merge keeps both within twice the least.
        self.spent += self.recent_slots.len();
        if self.spent > spheres.len() || self.recent_slots.len() * 2 > spheres.len() {
            self.merge(spheres);
        } else {
            self.recent.fill(self.recent_slots.iter().copied(), spheres);
        }
    }

    /// Files all spheres afresh.
    pub fn merge(&mut self, spheres: &[Sphere]) {
        self.merged.fill((0..spheres.len() as u32).map(Slot), spheres);
        self.recent_slots.drain(..).for_each(|slot| self.is_recent[slot.index()] = false);
        self.spent = 0;
    }

    /// Fills `found` with the slots whose spheres meet this one.
    #[inline(always)]
    pub fn search<L: Lanes>(&self, lanes: L, sphere: Sphere, found: &mut Vec<Slot>) {
        found.clear();
        self.merged.search(lanes, sphere, found);
        if !self.recent_slots.is_empty() {
            found.retain(|slot| !self.is_recent[slot.index()]);
            self.recent.search(lanes, sphere, found);
        }
    }
}
