//! Which rock is where in the GPU's buffer.

use hecs::{Entity, World};
use rayon::prelude::*;

use crate::{Pose, Rock};

/// Metres. Slots run to and fro along bands this wide, so a cell of them is about square.
const BAND: f32 = 20.0;
const NONE: u32 = u32::MAX;

pub(super) struct Slots {
    /// By the index of a rock's entity, which hecs reuses and so keeps small.
    of_entity: Vec<u32>,
    /// Their rocks are gone, but the GPU still has them.
    vacated: Vec<u32>,
    /// Blank on the GPU, as are all from `untouched` on.
    free: Vec<u32>,
    untouched: u32,
}

impl Slots {
    /// Neighbours in the world become neighbours in the buffer.
    pub fn new(world: &World) -> Self {
        let place = |(entity, pose): (Entity, &Pose)| {
            let band = (pose.position.z / BAND).floor() as i16;
            (band, (if band % 2 == 0 { pose.position.x } else { -pose.position.x }) as i16, entity.id())
        };
        let mut order: Vec<_> = world.query::<(Entity, &Pose)>().with::<&Rock>().iter().map(place).collect();
        order.par_sort_unstable();
        let mut of_entity = vec![NONE; order.iter().map(|&(.., index)| index as usize + 1).max().unwrap_or(0)];
        for (slot, &(.., index)) in order.iter().enumerate() {
            of_entity[index as usize] = slot as u32;
        }
        Self { of_entity, vacated: Vec::new(), free: Vec::new(), untouched: order.len() as u32 }
    }

    /// A rock's slot, which a new one gets here. No slot is higher than the most rocks there have been.
    #[inline]
    pub fn claim(&mut self, entity: Entity) -> u32 {
        let index = entity.id() as usize;
        if index >= self.of_entity.len() {
            self.of_entity.resize(index + 1, NONE);
        }
        if self.of_entity[index] == NONE {
            self.of_entity[index] = self.vacated.pop().or_else(|| self.free.pop()).unwrap_or_else(|| {
                self.untouched += 1;
                self.untouched - 1
            });
        }
        self.of_entity[index]
    }

    pub fn has(&self, entity: Entity) -> bool {
        self.of_entity.get(entity.id() as usize).is_some_and(|&slot| slot != NONE)
    }

    pub fn vacate(&mut self, entity: Entity) {
        if let Some(slot) = self.of_entity.get_mut(entity.id() as usize).filter(|slot| **slot != NONE) {
            self.vacated.push(std::mem::replace(slot, NONE));
        }
    }

    /// A slot to blank. Ask after a frame's last claim, so that none is written twice in a frame.
    pub fn next_to_blank(&mut self) -> Option<u32> {
        let slot = self.vacated.pop()?;
        self.free.push(slot);
        Some(slot)
    }
}
