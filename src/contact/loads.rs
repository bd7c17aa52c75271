//! What a solve's impulses mean for each body.

use glam::{Vec3, Vec3A};
use tracing::info_span;

use super::{
    bodies::Bodies,
    body::{Contact, Slot, Twist, touching_distance},
    rest::{Blow, gives_way, leans_on},
    sector::Sector,
    solver::{Solver, for_each},
    with_room,
};

/// A few passes cannot carry a load through a body that is much lighter, so a boulder would sink
/// through pebbles. While a body is squeezed, the solver therefore takes it to be heavy enough that the
/// squeeze would change its speed by only this many metres a second. Its weight stays what it is.
const SQUEEZE_SPEED: f32 = 0.15;
/// It stays this many times lighter than what presses on it, so rocks of like size are left alone.
const MASS_STEP: f32 = 3.0;
/// The least share of that mass that it keeps from one tick to the next.
const EASING: f32 = 0.8;
/// Metres a second: the most of a push from outside that a backend's own contacts are left to stop.
pub(crate) const HARDEST_PUSH: f32 = 4.0;

#[derive(Clone, Copy, Default)]
pub(crate) struct Outcome {
    /// The ground or a resting body holds it against its pull.
    pub has_footing: bool,
    /// See [`Body::leans`](super::Body::leans).
    pub leans: bool,
    /// Its deepest overlap with another body, in touching distances, if that is over 1.
    pub overlap: f32,
    /// For a body in a backend, the change of velocity from the contacts that the backend cannot see:
    /// before it moves, and after.
    pub unseen: [Twist; 2],
    /// The impulse from much heavier bodies, and the kilograms of the heaviest.
    burden: Vec3,
    heaviest: f32,
}

/// A point at which two bodies met at [`Space::hard_hit`](super::Space::hard_hit) or more.
#[derive(Clone, Copy)]
pub(crate) struct Hit {
    pub bodies: [Slot; 2],
    /// Its place among the outside contacts, if it is one.
    pub outside: Option<u32>,
    pub point: Vec3,
    /// From the first body to the second.
    pub normal: Vec3,
    /// Metres a second, and newton seconds, along the normal.
    pub speed: f32,
    pub impulse: f32,
}

/// What one sector's contacts have to say.
pub(super) struct Notes {
    pub hits: Vec<Hit>,
    /// The few that concern more than their bodies' velocities, with the impulse that those moved under.
    contacts: Vec<(Contact, Vec3)>,
    /// Each with whether the body leans there.
    footings: Vec<(Slot, bool)>,
    /// Impulses on resting bodies, past what those are known to hold.
    pushes: Vec<(Slot, Vec3)>,
}

impl Default for Notes {
    fn default() -> Self {
        Self { hits: with_room(), contacts: with_room(), footings: with_room(), pushes: with_room() }
    }
}

/// Each body of a contact, the other, and the sign of the impulse that it gets.
#[inline(always)]
fn sides(contact: &Contact) -> [(Slot, Slot, f32); 2] {
    let [first, second] = contact.bodies;
    [(first, second, -1.0), (second, first, 1.0)]
}

/// Hands each contact its impulse, and takes notes.
pub(super) fn take_notes(all: &Bodies, sectors: &mut [Sector], solver: &Solver) {
    for_each(sectors, solver.is_parallel(), |index, Sector { contacts, pairs, notes, .. }| {
        let _span = solver.is_parallel().then(|| info_span!("notes_batch").entered());
        notes.hits.clear();
        let mut presses_on_resting = false;
        solver.collect(index, contacts, |place, contact, travel, speed| {
            if speed > all.space.hard_hit && contact.load() > 0.0 {
                let Contact { bodies, normal, arms, .. } = *contact;
                let point = Vec3::from(all.bodies[bodies[1].index()].position) + arms[1];
                let outside = (index == 0).then_some(place);
                notes.hits.push(Hit { bodies, outside, point, normal, speed, impulse: contact.load() });
            }
            let mut is_notable = contact.gap < -touching_distance(all.smaller_radius(contact));
            if contact.impulse != Vec3::ZERO || travel != Vec3::ZERO {
                for (slot, other, sign) in sides(contact) {
                    let (body, theirs) = (&all.bodies[slot.index()], all.states[other.index()]);
                    presses_on_resting |= !theirs.is_moving & (other != Slot::GROUND);
                    let is_worlds_edge = other == Slot::GROUND && contact.normal.y == 0.0;
                    if !theirs.is_moving && !is_worlds_edge && contact.impulse.y * sign * body.pull > 0.0 {
                        notes.footings.push((slot, leans_on(body, &all.bodies[other.index()], contact)));
                    }
                    is_notable |= (theirs.is_moving && all.inertial_masses[other.index()] > MASS_STEP * body.mass)
                        || (body.in_backend && all.states[slot.index()].is_moving && !all.is_backends(contact));
                }
            }
            if is_notable {
                notes.contacts.push((*contact, travel));
            }
        });
        if !presses_on_resting {
            return;
        }
        for pair in pairs.iter().filter(|pair| pair.count > 0 && pair.bodies[0] != Slot::GROUND) {
            let Some(resting) = pair.bodies.iter().position(|slot| !all.states[slot.index()].is_moving) else {
                continue;
            };
            let contacts = &contacts[pair.first as usize..][..pair.count.into()];
            if contacts.iter().map(Contact::load).sum::<f32>() > 2.0 * pair.bond.held {
                let impulse: Vec3 = contacts.iter().map(|contact| contact.impulse).sum();
                notes.pushes.push((pair.bodies[resting], if resting == 1 { impulse } else { -impulse }));
            }
        }
    });
}

#[derive(Default)]
pub(super) struct Loads {
    outcomes: Vec<Outcome>,
    /// By slot, and zero between ticks.
    pushes: Vec<Vec3A>,
}

impl Loads {
    #[inline]
    pub fn outcome(&self, slot: Slot) -> &Outcome {
        &self.outcomes[slot.index()]
    }

    /// Notes a change of velocity from outside the solve.
    pub fn deflect(&mut self, slot: Slot, change: Vec3A) {
        self.outcomes[slot.index()].unseen[0].linear += change;
    }

    /// Turns the notes into each moving body's outcome and inertial mass, and into the `blows` that
    /// end the rest of bodies that give way.
    pub fn conclude(
        &mut self,
        all: &mut Bodies,
        movers: &[Slot],
        sectors: &mut [Sector],
        solver: &Solver,
        blows: &mut Vec<Blow>,
    ) {
        self.outcomes.resize(all.bodies.len(), Outcome::default());
        self.pushes.resize(all.bodies.len(), Vec3A::ZERO);
        movers.iter().for_each(|slot| self.outcomes[slot.index()] = Outcome::default());
        for Sector { notes, .. } in &mut *sectors {
            for (slot, leans) in notes.footings.drain(..) {
                self.outcomes[slot.index()].has_footing = true;
                self.outcomes[slot.index()].leans |= leans;
            }
            notes.contacts.drain(..).for_each(|(contact, travel)| self.add(all, solver, &contact, travel));
            notes.pushes.iter().for_each(|&(slot, impulse)| self.pushes[slot.index()] += Vec3A::from(impulse));
        }
        for (slot, _) in sectors.iter_mut().flat_map(|sector| sector.notes.pushes.drain(..)) {
            let push = std::mem::take(&mut self.pushes[slot.index()]);
            let body = &all.bodies[slot.index()];
            if gives_way(body, push, all.forms[body.shape.index()].surface.friction, all.space.timestep) {
                blows.push(Blow::gentle(slot));
            }
        }
        for &slot in movers {
            let (outcome, body) = (&mut self.outcomes[slot.index()], &all.bodies[slot.index()]);
            let old = all.inertial_masses[slot.index()];
            if all.states[slot.index()].is_visitor || (!body.in_backend && outcome.heaviest == 0.0 && old == body.mass)
            {
                continue;
            }
            let ([travel, end], free) = (solver.result(slot), all.free_twist(slot));
            if body.in_backend {
                let whole = [travel - free, end - travel];
                let is_too_hard =
                    |half: usize| outcome.unseen[half].linear.length() > whole[half].linear.length() + HARDEST_PUSH;
                if is_too_hard(0) || is_too_hard(1) {
                    outcome.unseen = whole;
                }
                // The backend pulls on it as if it were not squeezed.
                outcome.unseen[0].linear.y += body.pull * (1.0 - body.mass / old) * all.space.timestep;
            }
            // The part of the burden that did not go into moving it.
            let squeeze = ((outcome.burden / old).length() - (end - free).linear.length()) * old;
            let needed = (squeeze / SQUEEZE_SPEED).min(outcome.heaviest / MASS_STEP);
            all.inertial_masses[slot.index()] = needed.max(old * EASING).max(body.mass);
        }
    }

    fn add(&mut self, all: &Bodies, solver: &Solver, contact: &Contact, travel: Vec3) {
        for ((slot, other, sign), arm) in sides(contact).into_iter().zip(contact.arms) {
            if !all.states[slot.index()].is_moving || all.states[slot.index()].is_visitor {
                continue;
            }
            let (outcome, body, theirs) =
                (&mut self.outcomes[slot.index()], &all.bodies[slot.index()], all.states[other.index()]);
            outcome.overlap = outcome.overlap.max(-contact.gap / touching_distance(all.smaller_radius(contact)));
            let their_mass = all.inertial_masses[other.index()];
            // Under a visitor a rock yields, as it does in rapier. Made firm, it would be a ramp.
            if theirs.is_moving && !theirs.is_visitor && their_mass > MASS_STEP * body.mass {
                (outcome.burden, outcome.heaviest) =
                    (outcome.burden + contact.impulse * sign, outcome.heaviest.max(their_mass));
            }
            if body.in_backend && !all.is_backends(contact) && solver.coupling.pushes_rocks(other) {
                let (inverse_mass, inverse_inertia) = all.inverse_inertia(slot);
                for (twist, impulse) in outcome.unseen.iter_mut().zip([travel, contact.impulse - travel]) {
                    let change = Vec3A::from(impulse) * (sign * inverse_mass);
                    twist.linear += change;
                    twist.angular += inverse_inertia * Vec3A::from(arm).cross(change);
                }
            }
        }
    }
}
