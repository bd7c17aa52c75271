//! The second half of the graph's tick: contacts from outside, the solve, and its results.

use std::ops::Range;

use glam::{Vec3, Vec3A};
use wide::f32x8;

use super::{Graph, Lasting, Step, among_threads};
use crate::contact::{
    backstop::backstop,
    block::Place,
    bodies::{Bodies, PredictedImpact, State},
    body::{Body, Slot, Twist},
    coupling::{InverseMass, VisitorLoad},
    domain::row_of,
    ground::{lead, lead_share},
    loads::{Hit, Link, Outcome},
    ownership::owner_of,
    point::Contact,
    tuning::{LEVEL_LEAD, touching_distance},
    wide::{Vectors, lane_of, prefetch},
    work::{Progress, Work, cost},
};

impl Graph {
    /// Each moving body among these slots, with what it would end the tick with if it touched nothing, and the metres
    /// a second that a predicted impact may add to that.
    pub fn moving_bodies(&self, slots: Range<usize>) -> impl Iterator<Item = (Slot, &Body, Twist, f32)> {
        let Bodies { members, colliders, .. } = &self.lasting.bodies;
        self.moving_slots(slots).map(|slot| {
            let member = &members[slot.index()];
            (slot, &member.body, colliders[slot.index()].twist(), member.impact.velocity.length())
        })
    }

    pub fn moving_slots(&self, slots: Range<usize>) -> impl Iterator<Item = Slot> {
        slots.map(|index| Slot(index as u32)).filter(|&slot| self.is_moving(slot))
    }

    /// Adds, for the next solve, a moving body that is no rock. Its contacts come from outside too.
    pub fn add_visitor(&mut self, position: Vec3, twist: Twist, inverse: InverseMass) -> Slot {
        let (position, radius, mass) = (position.into(), f32::MAX, f32::MAX);
        let slot =
            self.occupy(Body { position, twist, radius, mass, in_backend: true, ..Body::default() }, State::Visitor);
        self.step.solver.coupling.add_visitor(slot, inverse);
        self.step.visitors.push(slot);
        slot
    }

    /// What the last solve did to a visitor.
    pub fn load_on(&self, visitor: Slot) -> VisitorLoad {
        self.step.solver.coupling.load(visitor)
    }

    /// Adds, for the next solve, a contact from a visitor or [`Slot::GROUND`] to a moving rock. The backend
    /// owns it only if its `owner` allows that.
    pub fn add_outside_contact(&mut self, contact: Contact, surface_velocity: Vec3) {
        let (bodies, Step { outside, heights, copies, blocks, solver, .. }) = (&self.lasting.bodies, &mut self.step);
        let (rock, [their_arm, arm]) = (bodies.body(contact.bodies[1]), contact.arms);
        let share = lead_share(f32x8::splat(rock.gravity * bodies.timestep.powi(2)), f32x8::splat(rock.radius));
        let seconds = if bodies.hulls.of(rock.shape).rolls() { 0.0 } else { LEVEL_LEAD * bodies.timestep };
        let led = lead(Vectors::splat(share, arm.into()), Vectors::splat(share, rock.twist.angular * seconds) * share);
        let mut contact = Contact {
            arms: [their_arm, lane_of(&led.store(), 0).into()],
            touching: touching_distance(rock.radius),
            feature: outside.len() as u32,
            is_outside: true,
            ..contact
        };
        contact.owner = owner_of(bodies, &contact);
        if contact.bodies[0] != Slot::GROUND || surface_velocity != Vec3::ZERO {
            solver.coupling.add_contact(contact.feature, surface_velocity);
        } else {
            let (blocks, places) = blocks.as_mut_slice();
            let block = places[contact.bodies[1].index()].block();
            copies.push((block, blocks[block].contacts.len()));
            blocks[block].contacts.push(contact);
        }
        heights.push(contact.gap - arm.dot(contact.normal));
        outside.push(contact);
    }

    /// In the order in which they were added, with their impulses, until the next tick.
    pub fn outside_contacts(&self) -> &[Contact] {
        &self.step.outside
    }

    pub fn solve(&mut self, work: &mut Work) -> Progress {
        work.stage(|work| {
            let (_span, in_parallel) = (tracing::info_span!("solve_contacts").entered(), self.is_parallel());
            let (bodies, Step { blocks, visitors, outside, solver, .. }) = (&self.lasting.bodies, &mut self.step);
            work.once(0.0, || blocks.append(0, visitors))?;
            among_threads(in_parallel, || solver.solve(work, bodies, blocks, outside, self.width))?;
            let pushes = solver.events().map(|events| events.pushes.len()).sum::<usize>();
            work.once(pushes as f32 * cost::LOOK, || self.apply_results())
        })
    }

    fn apply_results(&mut self) {
        let Lasting { bodies, free, leaving, pushes, loaded, impacts, .. } = &mut self.lasting;
        let Step { blocks, visitors, outside, heights, copies, solver, handover, .. } = &mut self.step;
        for contact in copies.iter().map(|&(block, index)| &blocks.as_slice()[block].contacts[index]) {
            outside[contact.feature as usize].impulse = contact.impulse;
        }

        // Those that the last round predicted come too late for this tick, and are stale in the next.
        impacts.clear();
        loaded.clear();
        let on_resting = solver.events().flat_map(|events| &events.pushes).copied();
        pushes.apply(bodies, on_resting, loaded, |slot| impacts.push((slot, PredictedImpact::default())));
        handover.begin();
        solver
            .events()
            .flat_map(|events| &events.for_backend)
            .for_each(|(contact, handed)| handover.add(bodies, contact, *handed));
        handover.finish(bodies, |slot| solver.result(blocks.places[slot.index()]));
        backstop(bodies, &blocks.places, (outside, heights), solver, handover);

        for slot in visitors.drain(..) {
            (bodies.states[slot.index()], blocks.places[slot.index()]) = (State::Free, Place::NONE);
            free.push(slot);
        }
        free.append(leaving);
    }

    /// Of the last solve.
    pub fn hits(&self) -> impl Iterator<Item = &Hit> {
        self.step.solver.events().flat_map(|events| &events.hits)
    }

    /// A pass over the links of the last solve. Contacts on the caller's level are left out.
    #[inline]
    pub fn visit_links(&self, work: &mut Work, mut visit: impl FnMut(Link)) -> Progress {
        let lists = self.step.solver.events().map(|events| &events.links);
        work.spread(lists.clone().map(Vec::len).sum(), cost::LOOK, |due| {
            let mut first = 0;
            for links in lists {
                let [start, end] = [due.start, due.end].map(|index| index.saturating_sub(first).min(links.len()));
                links[start..end].iter().copied().for_each(&mut visit);
                first += links.len();
            }
        })
    }

    /// What a body moves at in this tick and what it ends it with, or `None` if it has no contacts.
    #[inline]
    pub fn twists(&self, slot: Slot) -> Option<[Twist; 2]> {
        let place = self.step.blocks.places[slot.index()];
        (place != Place::NONE && self.step.solver.rows.loads[row_of(place)].has_contacts())
            .then(|| self.step.solver.result(place))
    }

    /// For a body whose results are about to be read. They lie in order of place, and not of slot.
    #[inline]
    pub fn prefetch(&self, slot: Slot) {
        let (rows, row) = (&self.step.solver.rows, row_of(self.step.blocks.places[slot.index()]));
        prefetch(self.body(slot));
        prefetch(&self.body(slot).mass);
        rows.solved.get(row).map(prefetch);
        rows.loads.get(row).map(prefetch);
    }

    /// What else the last solve found of a body that was moving.
    #[inline]
    pub fn outcome(&self, slot: Slot) -> Outcome {
        match self.step.blocks.places[slot.index()] {
            Place::NONE => Outcome::default(),
            place => {
                let member = &self.lasting.bodies.members[slot.index()];
                let free = || member.body.twist.linear - Vec3A::Y * member.fall(self.lasting.bodies.timestep);
                self.step.solver.rows.loads[row_of(place)]
                    .outcome(member, || self.step.solver.result(place)[1].linear - free())
            }
        }
    }

    /// For a body in a backend, the change of velocity from the contacts that are ours: before it moves, and after.
    pub fn handover(&self, slot: Slot) -> [Twist; 2] {
        self.step.handover.of(slot)
    }

    #[cfg(test)]
    pub fn contacts(&self) -> impl Iterator<Item = &Contact> {
        self.step.blocks.as_slice().iter().flat_map(|block| &block.contacts)
    }

    /// How many pairs and contacts there are.
    pub fn sizes(&self) -> (usize, usize) {
        let blocks = self.step.blocks.as_slice().iter();
        blocks.fold((0, 0), |(pairs, contacts), block| (pairs + block.pairs.len(), contacts + block.contacts.len()))
    }
}
