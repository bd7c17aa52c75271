//! The rocks whose supports have yet to be found.

use glam::Vec3;
use hecs::Entity;

use crate::sim::rock::Departure;

/// The rocks that were spawned at rest since the last tick.
#[derive(Default)]
pub(crate) struct Unrecorded {
    pub rocks: Vec<Entity>,
    /// Those that a collider of the caller's holds up.
    pub on_level: Vec<Entity>,
    /// Where rocks have been taken away meanwhile.
    pub vacated: Vec<Departure>,
}

impl Unrecorded {
    pub fn vacate(&mut self, place: Departure) {
        if !self.rocks.is_empty() {
            self.vacated.push(place);
        }
    }

    pub fn shift(&mut self, offset: Vec3) {
        self.vacated.iter_mut().for_each(|place| place.position += offset);
    }

    /// `direction` is from a collider to a rock that touches it.
    pub fn note_level(&mut self, rock: Entity, direction: Vec3) {
        if !self.rocks.is_empty() && direction.y > 0.0 {
            self.on_level.push(rock);
        }
    }
}
