//! Which rock is where in the GPU's buffer.

use glam::{IVec2, Vec3, Vec3Swizzles};
use hecs::{Entity, World};
use rayon::prelude::*;

use super::constants::CELL_SLOTS;
use crate::{Pose, Region, Rock};

/// Metres. Slots run to and fro along bands this wide, so a cell of them is about square.
const BAND: f32 = 20.0;
const NONE: u32 = u32::MAX;

pub(super) struct Slots {
    /// By the index of a rock's entity, which hecs reuses and so keeps small.
    of_entity: Vec<u32>,
    /// By cell, a bit for each slot that has a rock.
    taken: Vec<u128>,
    /// Cells that have become empty. One may have been filled since.
    empty: Vec<u32>,
    /// The cell that the last new rock got, and that rock's region.
    open: (usize, IVec2),
    /// Their rocks are gone, but the GPU still has them.
    vacated: Vec<u32>,
}

const _: () = assert!(CELL_SLOTS == u128::BITS as usize);

impl Slots {
    /// Neighbours in the world become neighbours in the buffer. `cells` must hold all the rocks.
    pub fn new(world: &World, cells: usize) -> Self {
        let place = |(entity, pose): (Entity, &Pose)| {
            let band = (pose.position.z / BAND).floor() as i16;
            (band, (if band % 2 == 0 { pose.position.x } else { -pose.position.x }) as i16, entity.id())
        };
        let mut order: Vec<_> = world.query::<(Entity, &Pose)>().with::<&Rock>().iter().map(place).collect();
        order.par_sort_unstable();
        let mut of_entity = vec![NONE; order.iter().map(|&(.., index)| index as usize + 1).max().unwrap_or(0)];
        let mut taken = vec![0; cells];
        for (slot, &(.., index)) in order.iter().enumerate() {
            of_entity[index as usize] = slot as u32;
            taken[slot / CELL_SLOTS] |= 1 << (slot % CELL_SLOTS);
        }
        let empty = (order.len().div_ceil(CELL_SLOTS) as u32..cells as u32).rev().collect();
        Self { of_entity, taken, empty, open: (cells - 1, IVec2::MAX), vacated: Vec::new() }
    }

    /// A rock's slot, which a new one gets here. There must be a free one.
    #[inline]
    pub fn claim(&mut self, entity: Entity, position: Vec3) -> u32 {
        let index = entity.id() as usize;
        if index >= self.of_entity.len() {
            self.of_entity.resize(index + 1, NONE);
        }
        if self.of_entity[index] == NONE {
            let cell = self.cell_for((position.xz() / Region::SIZE).floor().as_ivec2());
            let slot = self.taken[cell].trailing_ones();
            self.taken[cell] |= 1 << slot;
            self.of_entity[index] = (cell * CELL_SLOTS) as u32 + slot;
        }
        self.of_entity[index]
    }

    /// A cell is culled as one, so the rocks of a region get cells of their own while there are empty ones.
    fn cell_for(&mut self, region: IVec2) -> usize {
        let (last, last_region) = self.open;
        let has_room = |cell: &usize| self.taken[*cell] != u128::MAX;
        let cell = (Some(last).filter(|cell| last_region == region && has_room(cell)))
            .or_else(|| {
                std::iter::from_fn(|| self.empty.pop()).map(|cell| cell as usize).find(|&cell| self.taken[cell] == 0)
            })
            .or_else(|| (last..self.taken.len()).chain(0..last).find(has_room))
            .expect("the buffer is made anew before it is full");
        self.open = (cell, region);
        cell
    }

    pub fn has(&self, entity: Entity) -> bool {
        self.of_entity.get(entity.id() as usize).is_some_and(|&slot| slot != NONE)
    }

    pub fn vacate(&mut self, entity: Entity) {
        if let Some(slot) = self.of_entity.get_mut(entity.id() as usize).filter(|slot| **slot != NONE) {
            let slot = std::mem::replace(slot, NONE);
            let cell = slot as usize / CELL_SLOTS;
            self.taken[cell] &= !(1 << (slot as usize % CELL_SLOTS));
            self.empty.extend((self.taken[cell] == 0).then_some(cell as u32));
            self.vacated.push(slot);
        }
    }

    /// A slot to blank. Ask after a frame's last claim, so that none is written twice in a frame.
    pub fn next_to_blank(&mut self) -> Option<u32> {
        let is_free = |&slot: &u32| self.taken[slot as usize / CELL_SLOTS] >> (slot as usize % CELL_SLOTS) & 1 == 0;
        std::iter::from_fn(|| self.vacated.pop()).find(is_free)
    }
}
