//! Which of the caller's colliders each resting rock lies on.

use std::collections::BTreeSet;

use hecs::Entity;

#[derive(Default)]
pub(super) struct Supports(BTreeSet<(Entity, u64)>);

impl Supports {
    pub fn add(&mut self, rock: Entity, collider: u64) {
        self.0.insert((rock, collider));
    }

    pub fn forget(&mut self, rock: Entity) {
        self.0.extract_if((rock, 0)..=(rock, u64::MAX), |_| true).for_each(drop);
    }

    /// Removes and returns the rocks that lay on any of the sorted `colliders`. It visits every rock that lies on one.
    pub fn release(&mut self, colliders: &[u64]) -> Vec<Entity> {
        if colliders.is_empty() {
            return Vec::new();
        }
        self.0.extract_if(.., |(_, collider)| colliders.binary_search(collider).is_ok()).map(|(rock, _)| rock).collect()
    }
}
