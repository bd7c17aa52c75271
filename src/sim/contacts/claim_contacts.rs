//! Takes over the contacts of the Full rocks that the backend would solve badly, or that it and we would
//! both have to solve. They stay ours until the rock rests, and its body goes where our solve takes it.

use hecs::{Entity, World};
use tracing::instrument;

use super::Members;
use crate::{
    contact::{Slot, with_room},
    physics::{BodyId, FullTierBackend, Velocity},
    sim::rock::Motion,
};

pub(crate) struct ClaimContacts {
    /// By slot, so that the order of rows decides nothing.
    ours: Vec<(Slot, Entity)>,
    others: Vec<Slot>,
}

impl Default for ClaimContacts {
    fn default() -> Self {
        Self { ours: with_room(), others: with_room() }
    }
}

impl ClaimContacts {
    #[instrument(name = "claim_contacts", skip_all)]
    pub fn run(&mut self, world: &mut World, backend: &mut impl FullTierBackend, members: &mut Members) {
        self.others.clear();
        for (entity, motion) in world.query_mut::<(Entity, &Motion)>().with::<&BodyId>() {
            match motion.slot {
                Some(slot) if motion.has_our_contacts => self.ours.push((slot, entity)),
                slot => self.others.extend(slot),
            }
        }
        let mut take = |entity: Entity| {
            world.query_one_mut::<(&mut Motion, &Velocity, &BodyId)>(entity).is_ok_and(|(motion, &velocity, &body)| {
                // A rock that has just woken still rests in the backend, and only a driven body can yield.
                if motion.is_new {
                    backend.drive(body, velocity, motion.immersion.weight());
                }
                motion.has_our_contacts = backend.yield_contacts(body, true);
                motion.has_our_contacts
            })
        };
        // The backend may want one back, as when it nears a collider with hooks.
        self.ours.sort_unstable();
        for (slot, entity) in self.ours.drain(..) {
            members.graph.set_in_backend(slot, !take(entity));
        }
        members.claim(&self.others, take);
    }
}
