//! Whose solve moves a body: ours or a backend's. That is settled before the solve, for whole piles, since
//! two solvers that each see half of a pile push its rocks into each other.

use super::{
    bodies::{Bodies, tag},
    body::Slot,
    point::{Contact, Owner},
    tuning::{PEBBLE, SUNK, TUNNELLING},
    with_room,
};

/// The backend's bodies that touch a rock, as the narrow phase finds them.
pub(super) struct Touching {
    /// Two rocks, of which the backend moves one or both.
    pairs: Vec<[Slot; 2]>,
    /// Those that it cannot keep apart from a rock.
    unfit: Vec<Slot>,
}

impl Default for Touching {
    fn default() -> Self {
        Self { pairs: with_room(), unfit: with_room() }
    }
}

impl Touching {
    /// `contact` is a pair's closest point.
    pub fn note(&mut self, bodies: &Bodies, contact: &Contact) {
        if !backend_can_hold(bodies, contact) {
            self.unfit.extend(contact.bodies);
        }
        self.pairs.push(contact.bodies);
    }

    pub fn append(&mut self, other: &mut Self) {
        self.pairs.append(&mut other.pairs);
        self.unfit.append(&mut other.unfit);
    }

    /// Takes over the `candidates` that the backend would solve badly, and all that touch a rock
    /// that it does not move. `take` asks the backend for one, and says whether it let go.
    pub fn claim(&mut self, bodies: &mut Bodies, candidates: &[Slot], mut take: impl FnMut(Slot) -> bool) {
        let is_hard = |slot: &&Slot| {
            let body = bodies.body(**slot);
            body.radius < PEBBLE || body.solver_mass > body.mass || bodies.colliders[slot.index()].has(tag::STIFF)
        };
        self.unfit.extend(candidates.iter().filter(is_hard));
        loop {
            let is_ours = |slot: Slot| !bodies.colliders[slot.index()].has(tag::IN_BACKEND);
            self.unfit.extend(self.pairs.extract_if(.., |pair| is_ours(pair[0]) || is_ours(pair[1])).flatten());
            self.unfit.retain(|&slot| !is_ours(slot));
            if self.unfit.is_empty() {
                return self.pairs.clear();
            }
            self.unfit.sort_unstable();
            self.unfit.dedup();
            self.unfit.drain(..).filter(|&slot| take(slot)).for_each(|slot| bodies.set_in_backend(slot, false));
        }
    }
}

/// It cannot where it would let fast bodies pass, or has let two sink together.
fn backend_can_hold(bodies: &Bodies, contact: &Contact) -> bool {
    let [first, second] = contact.bodies.map(|slot| bodies.body(slot));
    let speed = second.twist.linear.distance(first.twist.at(contact.arms[0].into()));
    let is_fixed = contact.bodies[0] == Slot::GROUND;
    let tunnels =
        (contact.is_outside || !is_fixed) && speed * bodies.timestep > TUNNELLING * first.radius.min(second.radius);
    !tunnels && (is_fixed || contact.gap > -SUNK * contact.touching)
}

/// A contact that is offered to the backend is the backend's if it has both bodies and can keep them apart.
#[inline(always)]
pub(super) fn owner_of(bodies: &Bodies, contact: &Contact) -> Owner {
    let has = |slot: Slot| bodies.colliders[slot.index()].has(tag::IN_BACKEND);
    let is_backends = (contact.owner == Owner::Backend) & has(contact.bodies[0]) & has(contact.bodies[1]);
    if is_backends && backend_can_hold(bodies, contact) { Owner::Backend } else { Owner::Ours }
}
