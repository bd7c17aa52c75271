//! The pairs that a run of slots owns, with their contacts. Sectors are worked on in parallel.

use glam::{Vec3, Vec3A};

use super::{
    bodies::Bodies,
    body::{Contact, Slot, touching_distance},
    ground,
    index::Index,
    lanes::{Kernel, Lanes},
    loads::Notes,
    pair::{NEAR, Pair, SWEPT, Touching},
    rest::{Blow, Bond, could_bear, firm_blow, unheld},
    with_room,
};
use crate::landscape::Ground;

pub(super) const SECTOR_SLOTS: usize = 128;
/// The share of a resting body's mass from which one that is wedged into it makes it give way.
const WEDGING_MASS: f32 = 0.1;

pub(super) struct Sector {
    pub pairs: Vec<Pair>,
    /// One that is replaced within a tick stays in place, between the ground and itself.
    pub contacts: Vec<Contact>,
    pub blows: Vec<Blow>,
    pub notes: Notes,
    last_tick: Vec<Contact>,
    /// Scratch: a search's result, and one pair's contacts.
    found: Vec<Slot>,
    replaced: Vec<Contact>,
}

impl Default for Sector {
    fn default() -> Self {
        Self {
            pairs: with_room(),
            contacts: with_room(),
            blows: with_room(),
            notes: Notes::default(),
            last_tick: with_room(),
            found: with_room(),
            replaced: Vec::with_capacity(8),
        }
    }
}

/// One round of one sector: new pairs, then contacts and blows.
pub(super) struct Round<'a> {
    pub sector: &'a mut Sector,
    pub first_slot: usize,
    pub bodies: &'a Bodies,
    pub index: &'a Index,
    pub ground: Option<&'a Ground>,
    /// Later rounds of a tick look only at what has changed in them.
    pub is_first: bool,
}

impl Kernel for Round<'_> {
    #[inline(always)]
    fn run<L: Lanes>(mut self, lanes: L) {
        self.find_pairs(lanes);
        self.touch_pairs(lanes);
    }
}

impl Round<'_> {
    /// After a round, two bodies have a pair just when one moves and their spheres meet. So the old
    /// spheres tell which pairs exist, with no set to look in.
    #[inline(always)]
    fn find_pairs<L: Lanes>(&mut self, lanes: L) {
        let (Bodies { states, spheres, old_spheres, .. }, Sector { pairs, found, .. }) =
            (self.bodies, &mut *self.sector);
        for (index, state) in states.iter().enumerate().skip(self.first_slot).take(SECTOR_SLOTS) {
            if !state.searches() {
                continue;
            }
            let slot = Slot(index as u32);
            if !state.was_moving && self.ground.is_some() {
                pairs.push(Pair::new([Slot::GROUND, slot]));
            }
            self.index.search(lanes, spheres[index], found);
            for &other in &*found {
                let theirs = states[other.index()];
                let exists =
                    (state.was_moving | theirs.was_moving) & old_spheres[index].meets(old_spheres[other.index()]);
                let is_theirs_to_add = theirs.searches() & (other >= slot);
                if !exists & !is_theirs_to_add {
                    pairs.push(Pair::new([other, slot]));
                }
            }
        }
    }

    #[inline(always)]
    fn touch_pairs<L: Lanes>(&mut self, lanes: L) {
        let (all, Sector { pairs, contacts, blows, last_tick, replaced, .. }) = (self.bodies, &mut *self.sector);
        if self.is_first {
            std::mem::swap(contacts, last_tick);
            contacts.clear();
        }
        let mut next = 0;
        while let Some(pair) = pairs.get_mut(next) {
            next += 1;
            let [first, second] = [pair.bodies[0].index(), pair.bodies[1].index()];
            let states = [all.states[first], all.states[second]];
            let has_changed = states[0].has_changed | states[1].has_changed;
            if !(has_changed | self.is_first) {
                continue;
            }
            let run = pair.first as usize..pair.first as usize + usize::from(pair.count);
            let is_ground = pair.bodies[0] == Slot::GROUND;
            let has_ended = has_changed
                && !((states[0].is_moving | states[1].is_moving)
                    && (is_ground || all.spheres[first].meets(all.spheres[second])));
            if !self.is_first && pair.count > 0 && !is_ground && !has_ended {
                // These stand. With the blow that they foretell, the two would no longer seem to meet.
                strike(all, &contacts[run.end - 1], blows);
                watch_support(all, pair, pair.gap, &contacts[run], blows);
                continue;
            }
            let old = if pair.count == 0 {
                &[]
            } else if self.is_first {
                &last_tick[run]
            } else {
                replaced.clear();
                replaced.extend_from_slice(&contacts[run.clone()]);
                contacts[run].fill(Contact::default());
                &replaced[..]
            };

            let (start, old_gap, sweeps) = (contacts.len(), pair.gap, [&all.sweeps[first], &all.sweeps[second]]);
            if has_ended {
                pair.gap = f32::MAX;
            } else if let (true, Some(ground)) = (is_ground, self.ground) {
                ground::touch(all, ground, pair.bodies[1], old, contacts);
            } else if !pair.is_dismissed(sweeps[0], sweeps[1], all.space.timestep) {
                let (bodies, approach) =
                    ([&all.bodies[first], &all.bodies[second]], sweeps[0].expected - sweeps[1].expected);
                let scene = Touching { space: &all.space, forms: &all.forms, bodies, approach: approach.into() };
                pair.touch(lanes, scene, old, contacts);
                if let Some(newest) = contacts[start..].last() {
                    strike(all, newest, blows);
                }
            }
            (pair.first, pair.count) = (start as u32, (contacts.len() - start) as u8);
            if !is_ground && (has_changed || pair.bond.bears_until.is_some()) {
                watch_support(all, pair, old_gap, old, blows);
            }
            if has_ended {
                next -= 1;
                pairs.swap_remove(next);
            }
        }
    }
}

/// Lists the blows that a contact is about to deal: those that end a rest, and those that throw a
/// moving body further than its own contacts have looked.
#[inline(always)]
fn strike(all: &Bodies, contact: &Contact, blows: &mut Vec<Blow>) {
    let slots = [contact.bodies[0].index(), contact.bodies[1].index()];
    let (normal, timestep) = (Vec3A::from(contact.normal), all.space.timestep);
    let velocity =
        |side: usize| all.bodies[slots[side]].twist.at(contact.arms[side].into()) + all.driven[slots[side]].velocity;
    let speed = (velocity(0) - velocity(1)).dot(normal);
    let smaller = all.bodies[slots[0]].radius.min(all.bodies[slots[1]].radius);
    let is_wedged = contact.gap < -2.0 * touching_distance(smaller);
    if speed * timestep <= contact.gap.max(0.0) && !is_wedged {
        return;
    }
    for (side, direction) in [(0, -normal), (1, normal)] {
        let (body, striker) = (&all.bodies[slots[side]], slots[1 - side]);
        let mass = all.bodies[striker].mass + all.driven[striker].mass;
        let gained = speed.max(0.0) * (mass / (mass + body.mass));
        let counts = if all.states[slots[side]].is_moving {
            gained * timestep > SWEPT * body.radius
                && all.driven[slots[side]].mass == 0.0
                && all.states[striker].is_moving
        } else if all.driven[striker].mass > 0.0 {
            // A blow that is passed on goes sideways. Downwards, a heap stands firm.
            unheld(direction * gained, body.pull, all.forms[body.shape.index()].surface.friction) > firm_blow(body.pull)
        } else {
            gained > firm_blow(body.pull) || (is_wedged && mass > WEDGING_MASS * body.mass)
        };
        if counts {
            blows.push(Blow { slot: contact.bodies[side], velocity: (direction * gained).into(), mass });
        }
    }
}

/// Ends the rest of a body whose moving support has left.
#[inline(always)]
fn watch_support(all: &Bodies, pair: &mut Pair, old_gap: f32, old: &[Contact], blows: &mut Vec<Blow>) {
    let states = pair.bodies.map(|slot| all.states[slot.index()]);
    let (mover, resting, direction): (_, _, Vec3) = match (states[0].is_moving, states[1].is_moving) {
        (true, false) => (pair.bodies[0], pair.bodies[1], pair.normal),
        (false, true) => (pair.bodies[1], pair.bodies[0], -pair.normal),
        _ => {
            pair.bond = Bond::default();
            return;
        }
    };
    let (lower, upper) = (&all.bodies[mover.index()], &all.bodies[resting.index()]);
    let touching = touching_distance(lower.radius.min(upper.radius));
    if states.iter().any(|state| state.is_moving != state.was_moving) {
        let gap = old_gap.min(pair.gap);
        let bears = gap < NEAR * touching && could_bear(direction, upper);
        let bears_until = bears.then_some(touching.max(gap + touching * (NEAR - 1.0)));
        pair.bond = Bond { bears_until, held: old.iter().map(Contact::load).sum() };
    }
    if pair.bond.bears_until.is_some_and(|limit| pair.gap > limit || lower.has_strayed) {
        blows.push(Blow::gentle(resting));
    }
}
