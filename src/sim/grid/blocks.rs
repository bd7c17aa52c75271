//! Bounding volumes for queries, over blocks of four cells a side.
//!
//! The grid holds entities only, so a ray would have to look up every rock near it. A block's bounds are worked out
//! when a query first needs them, and dropped when one of its rocks moves or no query has come for a while. So a rock
//! that no query passes costs neither memory nor time.

use std::{
    ops::Range,
    sync::{
        Mutex, OnceLock, PoisonError,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use glam::{IVec3, Vec3, Vec4};
use hecs::Entity;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::landscape::Sweep;

/// Cells a side.
pub(crate) const BLOCK: i32 = 4;

/// Rocks, each with the distance before which a sweep cannot touch it.
pub(crate) type Candidates = SmallVec<[(f32, Entity); 32]>;

pub(crate) struct Blocks {
    occupied: FxHashMap<IVec3, Block>,
    /// Those that have had bounds made since they were last swept out.
    listed: Mutex<Vec<IVec3>>,
    /// No block has ever been outside these.
    pub range: [IVec3; 2],
}

#[derive(Default)]
pub(crate) struct Block {
    /// How many of its cells have rocks.
    cells: u8,
    is_listed: AtomicBool,
    was_read: AtomicBool,
    bounds: OnceLock<Box<Bounds>>,
}

impl Default for Blocks {
    fn default() -> Self {
        Self { occupied: FxHashMap::default(), listed: Mutex::default(), range: [IVec3::MAX, IVec3::MIN] }
    }
}

fn block_of(cell: IVec3) -> IVec3 {
    cell >> BLOCK.ilog2()
}

impl Blocks {
    /// A cell has got its first rock.
    pub fn occupy(&mut self, cell: IVec3) {
        let key = block_of(cell);
        self.occupied.entry(key).or_default().cells += 1;
        self.range = [self.range[0].min(key), self.range[1].max(key)];
    }

    /// A cell has lost its last rock.
    pub fn vacate(&mut self, cell: IVec3) {
        let Some(block) = self.occupied.get_mut(&block_of(cell)) else { return };
        block.cells -= 1;
        if block.cells == 0 {
            self.occupied.remove(&block_of(cell));
        }
    }

    #[inline]
    pub fn has_bounds(&mut self) -> bool {
        !self.listed.get_mut().unwrap_or_else(PoisonError::into_inner).is_empty()
    }

    /// A rock of this cell has come, gone or moved.
    #[inline]
    pub fn outdate(&mut self, cell: IVec3) {
        if self.has_bounds()
            && let Some(block) = self.occupied.get_mut(&block_of(cell))
        {
            block.bounds.take();
        }
    }

    /// Drops the bounds that no query has read since the last call.
    pub fn sweep_out(&mut self) {
        let listed = self.listed.get_mut().unwrap_or_else(PoisonError::into_inner);
        // A block that was emptied and filled again is listed twice.
        listed.sort_unstable_by_key(IVec3::to_array);
        listed.dedup();
        listed.retain(|key| {
            let Some(block) = self.occupied.get_mut(key) else { return false };
            if !std::mem::take(block.was_read.get_mut()) {
                *block = Block { cells: block.cells, ..Block::default() };
            }
            *block.is_listed.get_mut()
        });
    }

    pub fn keys(&self) -> impl ExactSizeIterator<Item = IVec3> {
        self.occupied.keys().copied()
    }

    /// `None` if the block has no rocks.
    #[inline]
    pub fn bounds(&self, key: IVec3, make: impl FnOnce() -> Bounds) -> Option<&Bounds> {
        let block = self.occupied.get(&key)?;
        // Threads that only read the flag share its cache line.
        if !block.was_read.load(Relaxed) {
            block.was_read.store(true, Relaxed);
        }
        Some(block.bounds.get_or_init(|| {
            if !block.is_listed.swap(true, Relaxed) {
                self.listed.lock().unwrap_or_else(PoisonError::into_inner).push(key);
            }
            Box::new(make())
        }))
    }
}

/// A box about a block's rocks, one about each cell's, and a sphere about each rock. The last two come four to a vector.
pub(crate) struct Bounds {
    whole: [Vec3; 2],
    cells: Vec<FourCells>,
    spheres: Vec<FourSpheres>,
    rocks: Vec<[Entity; 4]>,
}

#[derive(Default)]
struct FourCells {
    /// The low x, y and z, and the high.
    corners: [[Vec4; 3]; 2],
    /// Of each, its spheres. An unused lane has none.
    spheres: [Range<u32>; 4],
}

/// x, y, z and the radius, which is NaN in an unused lane.
type FourSpheres = [Vec4; 4];

impl Bounds {
    /// Each cell's rocks come with their centres and radii.
    pub fn new(cells: impl Iterator<Item = impl Iterator<Item = (Entity, Vec3, f32)>>) -> Self {
        let mut bounds =
            Self { whole: [Vec3::MAX, Vec3::MIN], cells: Vec::new(), spheres: Vec::new(), rocks: Vec::new() };
        let mut used = 0;
        for rocks in cells {
            let (first, mut low, mut high) = (bounds.spheres.len(), Vec3::MAX, Vec3::MIN);
            for (index, (entity, centre, radius)) in rocks.enumerate() {
                if index % 4 == 0 {
                    bounds.spheres.push([Vec4::NAN; 4]);
                    bounds.rocks.push([Entity::DANGLING; 4]);
                }
                let (group, lane, sphere) = (first + index / 4, index % 4, centre.extend(radius));
                (0..4).for_each(|part| bounds.spheres[group][part][lane] = sphere[part]);
                bounds.rocks[group][lane] = entity;
                (low, high) = (low.min(centre - radius), high.max(centre + radius));
            }
            if bounds.spheres.len() > first {
                bounds.cells.resize_with(used / 4 + 1, FourCells::default);
                let (FourCells { corners, spheres }, lane) = (&mut bounds.cells[used / 4], used % 4);
                (0..3).for_each(|axis| (corners[0][axis][lane], corners[1][axis][lane]) = (low[axis], high[axis]));
                spheres[lane] = first as u32..bounds.spheres.len() as u32;
                bounds.whole = [bounds.whole[0].min(low), bounds.whole[1].max(high)];
                used += 1;
            }
        }
        bounds
    }

    /// Appends the rocks that a sweep may touch within `limit`. What is swept also fits in a sphere of `radius`.
    #[inline]
    pub fn find(&self, sweep: &Sweep, radius: f32, limit: f32, found: &mut Candidates) {
        if self.cells.is_empty() || sweep.span_in(self.whole, limit).is_none() {
            return;
        }
        for FourCells { corners: [low, high], spheres } in &self.cells {
            let (mut enter, mut exit) = (Vec4::ZERO, Vec4::splat(limit));
            for axis in 0..3 {
                let (origin, margin, inverse) = (sweep.origin[axis], sweep.margin[axis], sweep.inverse[axis]);
                let (first, second) =
                    ((low[axis] - (origin + margin)) * inverse, (high[axis] - (origin - margin)) * inverse);
                (enter, exit) = (enter.max(first.min(second)), exit.min(first.max(second)));
            }
            for lane in lanes(enter.cmple(exit).bitmask()) {
                for group in spheres[lane].clone() {
                    self.test_spheres(group as usize, sweep, radius, limit, found);
                }
            }
        }
    }

    #[inline]
    fn test_spheres(&self, group: usize, sweep: &Sweep, radius: f32, limit: f32, found: &mut Candidates) {
        /// The share of a rock's distance that is added to its radius, for the rounding of this test.
        const ROUNDING: f32 = 1e-6;
        let (Sweep { origin, direction, .. }, [x, y, z, radii]) = (*sweep, self.spheres[group]);
        let (x, y, z) = (x - origin.x, y - origin.y, z - origin.z);
        let along = x * direction.x + y * direction.y + z * direction.z;
        let (x, y, z) = (x - along * direction.x, y - along * direction.y, z - along * direction.z);
        let reach = radii + radius + along.abs() * ROUNDING;
        let squared_half_chord = reach * reach - (x * x + y * y + z * z);
        for lane in lanes(squared_half_chord.cmpge(Vec4::ZERO).bitmask()) {
            let (along, half_chord) = (along[lane], squared_half_chord[lane].sqrt());
            if along - half_chord <= limit && along + half_chord >= 0.0 {
                found.push(((along - half_chord).max(0.0), self.rocks[group][lane]));
            }
        }
    }
}

/// The indices of the bits that are set.
#[inline]
fn lanes(mut bits: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (bits != 0).then(|| bits.trailing_zeros() as usize)?;
        bits &= bits - 1;
        Some(lane)
    })
}
