//! What a solve's impulses mean for each body.

use glam::{Vec3, Vec3A};

use super::{
    bodies::{Bodies, Member, State},
    body::{Slot, Twist},
    constraint::Constraints,
    lanes::{Lanes, Row},
    point::{Contact, Owner},
    tuning::{HARDEST_PUSH, MASS_DECAY, MASS_RATIO, SQUEEZE_SPEED, TRAVEL_SHARE},
    wide::{Vectors, gather, scatter},
    with_room,
};

#[derive(Clone, Copy, Default)]
pub(crate) struct Outcome {
    /// The ground or a resting body holds it against gravity.
    pub has_footing: bool,
    /// Its deepest overlap with another body, in touching distances.
    pub overlap: f32,
    /// Kilograms to solve it with next: more than its own while it is squeezed.
    pub solver_mass: f32,
}

/// The sums over a body's contacts: the impulse from much heavier bodies, the kilograms of the heaviest,
/// the deepest overlap, and its footing. Then come the kilograms from which another is much heavier,
/// and the body's gravity.
#[derive(Clone, Copy, Default)]
#[repr(align(32))]
pub(super) struct Loads(Row);

impl Loads {
    #[inline(always)]
    pub fn none(member: &Member) -> Self {
        Self([0.0, 0.0, 0.0, 0.0, f32::MIN, 0.0, member.body.mass * MASS_RATIO, member.body.gravity])
    }

    /// `change` is what the solve did to the body's velocity.
    #[inline(always)]
    pub fn outcome(&self, member: &Member, change: impl FnOnce() -> Vec3A) -> Outcome {
        let solver_mass = self.solver_mass(member, change);
        Outcome { has_footing: self.0[5] > 0.0, overlap: self.0[4], solver_mass }
    }

    #[inline(always)]
    pub fn has_contacts(&self) -> bool {
        self.0[4] > f32::MIN
    }

    pub fn note_overlap(&mut self, contact: &Contact) {
        self.0[4] = self.0[4].max(-contact.gap / contact.touching);
    }

    /// Adds eight contacts, whose `impulse` is in newton seconds. The last is a mask.
    #[inline(always)]
    pub fn add<L: Lanes>(loads: &mut [Self], constraints: &Constraints, impulse: Vectors<L>, is_on_ground: L) {
        let lanes = impulse.0;
        // The world's edge is a level push, and holds nothing up. A wall of the caller's can, by friction.
        let is_at_edge = is_on_ground & lanes.load(constraints.normal[1]).abs().is_below(1e-20);
        let footing = lanes.splat(1.0) & is_at_edge.not();
        for (side, sign) in [(0, -1.0), (1, 1.0)].into_iter().skip(usize::from(constraints.is_one_sided)) {
            let (rows, their_share) =
                (&constraints.sides[side].rows, lanes.load(constraints.sides[1 - side].share).abs());
            let [x, y, z, heaviest, overlap, had_footing, heavy, gravity] =
                gather(lanes, |lane| loads[rows[lane] as usize].0);
            let (is_moving, impulse) = (their_share.is_above(0.0), impulse * lanes.splat(sign));
            let their_mass = lanes.load(constraints.reduced_mass) / their_share;
            let is_heavy = is_moving & heavy.less(their_mass) & lanes.load(constraints.normal_impulse).is_above(0.0);
            let Vectors(x, y, z) = Vectors(x, y, z) + impulse.only(is_heavy);
            let footing = had_footing.max(footing & is_moving.not() & (impulse.1 * gravity).is_above(0.0));
            let (heaviest, overlap) =
                (heaviest.max(their_mass & is_heavy), overlap.max(lanes.load(constraints.overlap)));
            scatter([x, y, z, heaviest, overlap, footing, heavy, gravity], |lane, row| {
                loads[rows[lane] as usize].0 = row
            });
        }
    }

    #[inline(always)]
    fn solver_mass(&self, member: &Member, change: impl FnOnce() -> Vec3A) -> f32 {
        let (old, heaviest) = (member.body.solver_mass, self.0[3]);
        let least = (old * MASS_DECAY).max(member.body.mass);
        if heaviest == 0.0 {
            return least;
        }
        // The part of the load that did not go into moving it.
        let squeeze = ((Vec3A::from_slice(&self.0) / old).length() - change().length()) * old;
        (squeeze / SQUEEZE_SPEED).min(heaviest / MASS_RATIO).max(least)
    }
}

/// A point at which two bodies met at the speed that is reported, or faster.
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
    pub restitution: f32,
}

/// A point at which two bodies touch, or one bears a load. The second was moving.
#[derive(Clone, Copy)]
pub(crate) struct Link {
    pub bodies: [Slot; 2],
    /// From the first body to the second.
    pub normal: Vec3,
}

/// What contacts mean for more than their bodies' velocities.
pub(super) struct Events {
    pub hits: Vec<Hit>,
    /// Impulses on resting bodies.
    pub pushes: Vec<(Slot, Vec3)>,
    /// All but those on the caller's level.
    pub links: Vec<Link>,
    /// Contacts of ours on a backend's body.
    pub for_backend: Vec<(Contact, Handed)>,
}

impl Default for Events {
    fn default() -> Self {
        Self { hits: with_room(), pushes: with_room(), links: Vec::with_capacity(1024), for_backend: with_room() }
    }
}

impl Events {
    pub fn clear(&mut self) {
        self.hits.clear();
        self.pushes.clear();
        self.links.clear();
        self.for_backend.clear();
    }

    /// `speed` and `impulse` are as in [`Hit`].
    #[inline]
    pub fn hit(&mut self, bodies: &Bodies, contact: &Contact, speed: f32, impulse: f32) {
        let Contact { bodies: slots, normal, arms, .. } = *contact;
        let point = Vec3::from(bodies.colliders[slots[1].index()].position()) + arms[1];
        let outside = contact.is_outside.then_some(contact.feature);
        self.hits.push(Hit {
            bodies: slots,
            outside,
            point,
            normal,
            speed,
            impulse,
            restitution: contact.surface.restitution,
        });
    }
}

/// A contact's impulse as a backend gets it: before its step, and after.
#[derive(Clone, Copy)]
pub(super) struct Handed(pub [Vec3A; 2]);

impl Handed {
    /// `contact` still has the last tick's impulse, and the others are as in [`Sums`](super::constraint::Sums).
    /// The load that has lasted acts as a force through the step, so all of it comes before.
    pub fn new(contact: &Contact, travel: Vec3A, whole: Vec3A) -> Self {
        let (last, normal) = (Vec3A::from(contact.impulse), Vec3A::from(contact.normal));
        let lasting = whole * (last.dot(normal) / whole.dot(normal).max(f32::MIN_POSITIVE)).clamp(0.0, 1.0);
        let before = travel + lasting * (1.0 - TRAVEL_SHARE);
        Self([before, whole - before])
    }
}

/// For each body in a backend, the change of velocity from our contacts: before it moves, and after.
#[derive(Default)]
pub(super) struct Handover {
    /// By slot, up to the last that was ever listed. It is zero but for those that are listed now.
    changes: Vec<[Twist; 2]>,
    listed: Vec<Slot>,
}

impl Handover {
    pub fn begin(&mut self) {
        self.listed.drain(..).for_each(|slot| self.changes[slot.index()] = Default::default());
        self.listed.reserve(256);
    }

    pub fn of(&self, slot: Slot) -> [Twist; 2] {
        self.changes.get(slot.index()).copied().unwrap_or_default()
    }

    pub fn change(&mut self, slot: Slot) -> &mut [Twist; 2] {
        self.listed.push(slot);
        self.changes
            .resize(self.changes.len().max((slot.index() + 1).next_power_of_two().max(4096)), Default::default());
        &mut self.changes[slot.index()]
    }

    pub fn add(&mut self, bodies: &Bodies, contact: &Contact, Handed(impulses): Handed) {
        for (side, sign) in [(0, -1.0), (1, 1.0)] {
            let slot = contact.bodies[side];
            if contact.owner == Owner::Ours
                && bodies.states[slot.index()] == State::Moving
                && bodies.body(slot).in_backend
            {
                let (inverse_mass, inverse_inertia) = bodies.inverse_inertia(slot);
                for (twist, impulse) in self.change(slot).iter_mut().zip(impulses) {
                    let change = impulse * (sign * inverse_mass);
                    twist.linear += change;
                    twist.angular += inverse_inertia * Vec3A::from(contact.arms[side]).cross(change);
                }
            }
        }
    }

    /// `result` gives what a body moves at in the tick, and what it ends it with.
    pub fn finish(&mut self, bodies: &Bodies, result: impl Fn(Slot) -> [Twist; 2]) {
        self.listed.sort_unstable();
        self.listed.dedup();
        for &slot in &self.listed {
            let (change, member, [travel, end]) =
                (&mut self.changes[slot.index()], &bodies.members[slot.index()], result(slot));
            let whole = [travel - bodies.colliders[slot.index()].twist(), end - travel];
            if (0..2).any(|half| change[half].linear.length() > whole[half].linear.length() + HARDEST_PUSH) {
                *change = whole;
            }
            // The backend's gravity acts on it as if it were not squeezed.
            change[0].linear.y += member.body.gravity * bodies.timestep - member.fall(bodies.timestep);
        }
    }
}
