//! Contacts with the caller's moving bodies and sliding surfaces, solved one at a time.
//!
//! Such a body may be jointed, so it needs a whole 6 x 6 inverse mass. Its contacts all share it, so
//! they could not fill a vector anyway.

use glam::{Mat3A, Vec3, Vec3A};

use super::{
    batch::{BOUNCE_SPEED, Velocities, WARMEST},
    bodies::Bodies,
    body::{Contact, Slot, Twist},
};

/// Metres a second: a push of this much in each tick is twice a rock's weight.
const FORCING: f32 = 0.33;

/// The inverse mass of a body that is no rock.
#[derive(Clone, Copy)]
pub(crate) struct InverseMass {
    pub linear: Mat3A,
    pub angular: Mat3A,
    /// From an angular impulse to the change of linear velocity.
    pub coupling: Mat3A,
    /// False if rocks are immovable to it.
    pub pushes_rocks: bool,
}

/// The impulses on a visitor, as linear and angular parts about its centre.
#[derive(Clone, Copy, Default)]
pub(crate) struct VisitorLoad {
    pub whole: Twist,
    /// The part that its backend cannot see: before it moves, and after.
    pub unseen: [Twist; 2],
}

/// From an impulse at the point of contact to the change of a body's velocities.
#[derive(Clone, Copy)]
struct Side {
    row: usize,
    arm: Vec3A,
    to_linear: Mat3A,
    to_angular: Mat3A,
}

struct Constraint {
    /// Its place among the outside contacts.
    contact: u32,
    sides: [Side; 2],
    normal: Vec3A,
    surface_velocity: Vec3A,
    /// The change of relative velocity from an impulse of 1 along the normal.
    response: Vec3A,
    /// Kilograms.
    normal_mass: f32,
    sliding_mass: f32,
    friction: f32,
    /// Metres a second of separation. See `batch::Entry`.
    target: f32,
    allowed: f32,
    approach: f32,
    rebound: f32,
    /// Newton seconds.
    normal_impulse: f32,
    friction_impulse: Vec3A,
    travel_impulse: Vec3A,
}

#[derive(Default)]
pub(super) struct Coupling {
    visitors: Vec<(Slot, InverseMass, VisitorLoad)>,
    /// Each coupled contact's place among the outside ones, and the velocity of its surface.
    contacts: Vec<(u32, Vec3)>,
    constraints: Vec<Constraint>,
    /// A visitor that rocks can stop pressed hard on one in the last tick.
    pub is_forcing: bool,
}

/// The matrix that crosses `arm` with a vector.
fn cross_matrix(arm: Vec3A) -> Mat3A {
    Mat3A::from_cols(arm.cross(Vec3A::X), arm.cross(Vec3A::Y), arm.cross(Vec3A::Z))
}

impl InverseMass {
    const NONE: Self = Self { linear: Mat3A::ZERO, angular: Mat3A::ZERO, coupling: Mat3A::ZERO, pushes_rocks: true };
}

impl Side {
    fn new(row: usize, arm: Vec3, inverse: &InverseMass) -> Self {
        let torque = cross_matrix(arm.into());
        let (to_linear, to_angular) =
            (inverse.linear + inverse.coupling * torque, inverse.coupling.transpose() + inverse.angular * torque);
        Self { row, arm: arm.into(), to_linear, to_angular }
    }

    /// From an impulse at the point to the change of the point's velocity.
    fn response(&self) -> Mat3A {
        self.to_linear - cross_matrix(self.arm) * self.to_angular
    }

    fn velocity(&self, velocities: &[Velocities]) -> Vec3A {
        velocities[self.row].twist().at(self.arm)
    }

    fn push(&self, impulse: Vec3A, velocities: &mut [Velocities]) {
        let Twist { linear, angular } = velocities[self.row].twist();
        let twist = Twist { linear: linear + self.to_linear * impulse, angular: angular + self.to_angular * impulse };
        velocities[self.row] = twist.into();
    }
}

impl Constraint {
    fn impulse(&self) -> Vec3A {
        self.normal * self.normal_impulse + self.friction_impulse
    }

    /// Of the rock, relative to the other's surface.
    fn velocity(&self, velocities: &[Velocities]) -> Vec3A {
        self.sides[1].velocity(velocities) - self.sides[0].velocity(velocities) - self.surface_velocity
    }

    fn apply(&self, impulse: Vec3A, velocities: &mut [Velocities]) {
        self.sides[0].push(-impulse, velocities);
        self.sides[1].push(impulse, velocities);
    }

    fn solve(&mut self, velocities: &mut [Velocities]) {
        let (before, velocity) = (self.impulse(), self.velocity(velocities));
        let pressed = (self.normal_impulse + (self.target - velocity.dot(self.normal)) * self.normal_mass).max(0.0);
        let sliding = (velocity + self.response * (pressed - self.normal_impulse)).reject_from_normalized(self.normal);
        self.normal_impulse = pressed;
        self.friction_impulse = limited(self.friction_impulse - sliding * self.sliding_mass, pressed * self.friction);
        self.apply(self.impulse() - before, velocities);
    }
}

/// The square of a planet's impulse would overflow an f32.
fn limited(impulse: Vec3A, length: f32) -> Vec3A {
    impulse.as_dvec3().clamp_length_max(length.into()).as_vec3a()
}

impl Coupling {
    pub fn clear(&mut self) {
        self.visitors.clear();
        self.contacts.clear();
    }

    pub fn add_visitor(&mut self, slot: Slot, inverse: InverseMass) {
        let place = self.visitors.partition_point(|&(other, ..)| other < slot);
        self.visitors.insert(place, (slot, inverse, VisitorLoad::default()));
    }

    pub fn add_contact(&mut self, index: u32, surface_velocity: Vec3) {
        self.contacts.push((index, surface_velocity));
    }

    fn find(&self, slot: Slot) -> Option<usize> {
        self.visitors.binary_search_by_key(&slot, |&(slot, ..)| slot).ok()
    }

    pub fn visitors(&self) -> impl Iterator<Item = Slot> {
        self.visitors.iter().map(|&(slot, ..)| slot)
    }

    pub fn pushes_rocks(&self, slot: Slot) -> bool {
        self.find(slot).is_none_or(|index| self.visitors[index].1.pushes_rocks)
    }

    /// Of the last solve.
    pub fn load(&self, slot: Slot) -> VisitorLoad {
        self.find(slot).map(|index| self.visitors[index].2).unwrap_or_default()
    }

    /// `row` says where a moving body is among the `velocities`, whose first is immovable.
    pub fn prepare(
        &mut self,
        all: &Bodies,
        outside: &[Contact],
        row: impl Fn(Slot) -> usize,
        velocities: &[Velocities],
    ) {
        self.constraints.clear();
        self.is_forcing = false;
        for &(index, surface_velocity) in &self.contacts {
            let contact = &outside[index as usize];
            let ([other, rock], normal) = (contact.bodies, Vec3A::from(contact.normal));
            let (its_row, theirs) =
                self.find(other).map_or((0, InverseMass::NONE), |at| (row(other), self.visitors[at].1));
            let (inverse_mass, inverse_inertia) = all.inverse_inertia(rock);
            let inverse_mass = if theirs.pushes_rocks { inverse_mass } else { 0.0 };
            let (linear, angular) = (Mat3A::IDENTITY * inverse_mass, inverse_inertia * inverse_mass);
            let ours = InverseMass { linear, angular, ..InverseMass::NONE };
            let sides = [Side::new(its_row, contact.arms[0], &theirs), Side::new(row(rock), contact.arms[1], &ours)];

            let response = sides[0].response() + sides[1].response();
            let (along, trace) =
                (normal.dot(response * normal), response.x_axis.x + response.y_axis.y + response.z_axis.z);
            let mass = |inverse: f32| if inverse > f32::MIN_POSITIVE { inverse.recip() } else { 0.0 };
            let warm = limited(contact.impulse.into(), WARMEST * mass(along));
            let (target, allowed) = all.separating_speeds(contact);
            let mut constraint = Constraint {
                contact: index,
                sides,
                normal,
                surface_velocity: Vec3A::from(surface_velocity).reject_from_normalized(normal),
                response: response * normal,
                normal_mass: mass(along),
                sliding_mass: mass(trace - along),
                friction: contact.surface.friction,
                target,
                allowed,
                approach: 0.0,
                rebound: 0.0,
                normal_impulse: warm.dot(normal).max(0.0),
                friction_impulse: Vec3A::ZERO,
                travel_impulse: Vec3A::ZERO,
            };
            self.is_forcing |= theirs.linear != Mat3A::ZERO && constraint.normal_impulse * inverse_mass > FORCING;
            let grip = constraint.normal_impulse * constraint.friction;
            constraint.friction_impulse = limited(warm.reject_from_normalized(normal), grip);
            constraint.approach = -constraint.velocity(velocities).dot(normal);
            if constraint.approach > BOUNCE_SPEED {
                constraint.rebound = constraint.approach * contact.surface.restitution;
            }
            self.constraints.push(constraint);
        }
    }

    pub fn warm_start(&self, velocities: &mut [Velocities]) {
        self.constraints.iter().for_each(|constraint| constraint.apply(constraint.impulse(), velocities));
    }

    pub fn solve(&mut self, velocities: &mut [Velocities]) {
        self.constraints.iter_mut().for_each(|constraint| constraint.solve(velocities));
    }

    /// As `Batch::arrive`.
    pub fn arrive(&mut self) {
        for constraint in &mut self.constraints {
            constraint.travel_impulse = constraint.impulse();
            constraint.target = if constraint.normal_impulse > 0.0 { constraint.rebound } else { constraint.allowed };
        }
    }

    /// Each contact's place, its whole impulse, the part that the bodies moved under, and its closing speed.
    pub fn results(&self) -> impl Iterator<Item = (u32, Vec3, Vec3, f32)> {
        self.constraints
            .iter()
            .map(|done| (done.contact, done.impulse().into(), done.travel_impulse.into(), done.approach))
    }

    /// Sums each visitor's impulses.
    pub fn sum_loads(&mut self, all: &Bodies, outside: &[Contact]) {
        for constraint in &self.constraints {
            let contact = &outside[constraint.contact as usize];
            let Some(index) = self.find(contact.bodies[0]) else { continue };
            let add = |sum: &mut Twist, on_rock: Vec3A| {
                sum.linear -= on_rock;
                sum.angular -= constraint.sides[0].arm.cross(on_rock);
            };
            let load = &mut self.visitors[index].2;
            add(&mut load.whole, constraint.impulse());
            if !all.is_backends(contact) {
                add(&mut load.unseen[0], constraint.travel_impulse);
                add(&mut load.unseen[1], constraint.impulse() - constraint.travel_impulse);
            }
        }
    }
}
