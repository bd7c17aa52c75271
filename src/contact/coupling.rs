//! Contacts with the caller's moving bodies and sliding surfaces, solved one at a time.
//!
//! Such a body may be jointed, so it needs a whole 6 x 6 inverse mass. Its contacts all share it, so
//! they could not fill a vector anyway.

use glam::{Mat3A, Vec3, Vec3A};
use wide::f32x8;

use super::{
    bodies::Bodies,
    body::{Slot, Twist},
    constraint::{Aim, Closing, Velocities, slop},
    lanes::Lanes,
    loads::{Events, Handed, Loads},
    point::{Contact, Owner},
    tuning::{FORCING_SPEED, SUBSTEPS, WARM_START_SPEED},
    with_room,
};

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
    /// Metres.
    gap: f32,
    slop: f32,
    /// Metres a second.
    rebound: f32,
    closing_speed: f32,
    /// Newton seconds, in the current substep.
    normal_impulse: f32,
    friction_impulse: Vec3A,
    /// As in [`Sums`](super::constraint::Sums).
    whole_impulse: Vec3A,
    travel_impulse: Vec3A,
}

pub(super) struct Coupling {
    visitors: Vec<(Slot, InverseMass, VisitorLoad)>,
    /// Each coupled contact's place among the outside ones, and the velocity of its surface.
    contacts: Vec<(u32, Vec3)>,
    constraints: Vec<Constraint>,
    /// A visitor that rocks can stop pressed hard on one in the last tick.
    pub is_forcing: bool,
    pub events: Events,
}

impl Default for Coupling {
    fn default() -> Self {
        Self {
            visitors: with_room(),
            contacts: with_room(),
            constraints: with_room(),
            is_forcing: false,
            events: Events::default(),
        }
    }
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

    fn solve(&mut self, aim: Aim, substep: f32, velocities: &mut [Velocities]) {
        let (before, velocity) = (self.impulse(), self.velocity(velocities));
        let [gap, slop, rebound, so_far] =
            [self.gap, self.slop, self.rebound, (self.whole_impulse + before).dot(self.normal)].map(f32x8::splat);
        let target = aim.target(gap, slop, rebound, so_far.is_above(0.0), substep).to_array()[0];
        let pressed = (self.normal_impulse + (target - velocity.dot(self.normal)) * self.normal_mass).max(0.0);
        let velocity = velocity + self.response * (pressed - self.normal_impulse);
        let sliding = velocity.reject_from_normalized(self.normal);
        self.normal_impulse = pressed;
        self.friction_impulse = limited(self.friction_impulse - sliding * self.sliding_mass, pressed * self.friction);
        self.apply(self.impulse() - before, velocities);
        if aim == Aim::Advance {
            self.gap += velocity.dot(self.normal) * substep;
            self.travel_impulse += (self.whole_impulse + self.impulse()) / SUBSTEPS as f32;
        }
    }
}

/// The square of a planet's impulse would overflow an f32.
fn limited(impulse: Vec3A, length: f32) -> Vec3A {
    impulse.as_dvec3().clamp_length_max(length.into()).as_vec3a()
}

/// Metres a second at which a contact bounces.
fn rebound(all: &Bodies, contact: &Contact, closing_speed: f32) -> f32 {
    let fall = all.colliders[contact.bodies[1].index()].fall();
    let [gap, touching, speed, from_gravity, fall] =
        [contact.gap, contact.touching, closing_speed, fall * contact.normal.y, fall].map(f32x8::splat);
    Closing { gap, touching, speed, from_gravity, fall }.impact_speed(all.timestep).to_array()[0]
        * contact.surface.restitution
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

    pub fn pushes_rocks(&self, slot: Slot) -> bool {
        self.find(slot).is_none_or(|index| self.visitors[index].1.pushes_rocks)
    }

    /// Of the last solve.
    pub fn load(&self, slot: Slot) -> VisitorLoad {
        self.find(slot).map(|index| self.visitors[index].2).unwrap_or_default()
    }

    /// `row` says where a body is among the solver's velocities.
    pub fn prepare(&mut self, all: &Bodies, outside: &[Contact], row: impl Fn(Slot) -> usize) {
        self.constraints.clear();
        self.is_forcing = false;
        for &(index, surface_velocity) in &self.contacts {
            let contact = &outside[index as usize];
            let ([other, rock], normal) = (contact.bodies, Vec3A::from(contact.normal));
            let theirs = self.find(other).map_or(InverseMass::NONE, |at| self.visitors[at].1);
            let (inverse_mass, inverse_inertia) = all.inverse_inertia(rock);
            let inverse_mass = if theirs.pushes_rocks { inverse_mass } else { 0.0 };
            let (linear, angular) = (Mat3A::IDENTITY * inverse_mass, inverse_inertia * inverse_mass);
            let ours = InverseMass { linear, angular, ..InverseMass::NONE };
            let sides = [Side::new(row(other), contact.arms[0], &theirs), Side::new(row(rock), contact.arms[1], &ours)];

            let response = sides[0].response() + sides[1].response();
            let (along, trace) =
                (normal.dot(response * normal), response.x_axis.x + response.y_axis.y + response.z_axis.z);
            let mass = |inverse: f32| if inverse > f32::MIN_POSITIVE { inverse.recip() } else { 0.0 };
            let warm = limited(contact.impulse.into(), WARM_START_SPEED * mass(along)) / SUBSTEPS as f32;
            let velocity = |side: usize| all.colliders[contact.bodies[side].index()].twist().at(sides[side].arm);
            let closing_speed = (velocity(0) - velocity(1)).dot(normal);
            let mut constraint = Constraint {
                contact: index,
                sides,
                normal,
                surface_velocity: Vec3A::from(surface_velocity).reject_from_normalized(normal),
                response: response * normal,
                normal_mass: mass(along),
                sliding_mass: mass(trace - along),
                friction: contact.surface.friction,
                gap: contact.gap,
                slop: slop(contact),
                rebound: rebound(all, contact, closing_speed),
                closing_speed,
                normal_impulse: warm.dot(normal).max(0.0),
                friction_impulse: Vec3A::ZERO,
                whole_impulse: Vec3A::ZERO,
                travel_impulse: Vec3A::ZERO,
            };
            self.is_forcing |= theirs.linear != Mat3A::ZERO
                && constraint.normal_impulse * inverse_mass * SUBSTEPS as f32 > FORCING_SPEED;
            let most_friction = constraint.normal_impulse * constraint.friction;
            constraint.friction_impulse = limited(warm.reject_from_normalized(normal), most_friction);
            self.constraints.push(constraint);
        }
    }

    pub fn warm_start(&self, velocities: &mut [Velocities]) {
        self.constraints.iter().for_each(|constraint| constraint.apply(constraint.impulse(), velocities));
    }

    /// `substep` is in seconds.
    pub fn solve(&mut self, aim: Aim, substep: f32, velocities: &mut [Velocities]) {
        self.constraints.iter_mut().for_each(|constraint| constraint.solve(aim, substep, velocities));
    }

    pub fn begin_substep(&mut self) {
        self.constraints.iter_mut().for_each(|constraint| constraint.whole_impulse += constraint.impulse());
    }

    /// Hands each contact its impulse, and sums those of each visitor. `hit_speed` is in metres a second.
    pub fn store(&mut self, all: &Bodies, outside: &mut [Contact], loads: &mut [Loads], hit_speed: f32) {
        self.events.clear();
        for constraint in &self.constraints {
            let contact = &mut outside[constraint.contact as usize];
            let whole = constraint.whole_impulse + constraint.impulse();
            let handed = Handed::new(contact, constraint.travel_impulse, whole);
            contact.impulse = (constraint.impulse() * SUBSTEPS as f32).into();
            loads[constraint.sides[1].row].note_overlap(contact);
            if constraint.closing_speed > hit_speed && whole.dot(constraint.normal) > 0.0 {
                self.events.hit(all, contact, constraint.closing_speed, whole.dot(constraint.normal));
            }
            if self.pushes_rocks(contact.bodies[0]) && all.body(contact.bodies[1]).in_backend {
                self.events.for_backend.push((*contact, handed));
            }
            let Some(index) = self.find(contact.bodies[0]) else { continue };
            let add = |sum: &mut Twist, on_rock: Vec3A| {
                sum.linear -= on_rock;
                sum.angular -= constraint.sides[0].arm.cross(on_rock);
            };
            let load = &mut self.visitors[index].2;
            add(&mut load.whole, whole);
            if contact.owner == Owner::Ours {
                add(&mut load.unseen[0], handed.0[0]);
                add(&mut load.unseen[1], handed.0[1]);
            }
        }
    }
}
