//! All that the three steps know of each body.

use glam::{Mat3A, Vec3A};

use super::{
    body::{Body, Contact, Form, Slot, Surface, Twist, touching_distance},
    index::Sphere,
    pair::Sweep,
};
use crate::landscape::Shapes;

/// In touching distances: an overlap that a backend has failed to undo.
const SUNK: f32 = 1.5;
/// In touching distances: the overlap that is left alone.
const ALLOWED_OVERLAP: f32 = 0.2;
/// The share of an overlap that a tick undoes, and the most metres a second that this takes.
const RECOVERY: f32 = 0.3;
const PARTING_SPEED: f32 = 1.0;

/// What all contacts share.
#[derive(Clone)]
pub(crate) struct Space {
    pub shapes: Shapes,
    pub ground_surface: Surface,
    /// Metres a second from which a contact is reported.
    pub hard_hit: f32,
    /// Seconds.
    pub timestep: f32,
}

#[derive(Clone, Copy, Default)]
pub(super) struct State {
    pub is_moving: bool,
    /// In the last round.
    pub was_moving: bool,
    /// It has a new sphere or velocity, or its rest has begun or ended, since the last round.
    pub has_changed: bool,
    pub is_visitor: bool,
}

impl State {
    #[inline(always)]
    pub fn searches(self) -> bool {
        self.has_changed & self.is_moving
    }
}

/// The blow that a body is about to get in this tick: its velocity, and the kilograms behind it.
#[derive(Clone, Copy, Default)]
pub(super) struct Driven {
    pub velocity: Vec3A,
    pub mass: f32,
}

/// By slot. Each column is what one loop reads.
pub(super) struct Bodies {
    pub space: Space,
    pub forms: Vec<Form>,
    pub bodies: Vec<Body>,
    pub states: Vec<State>,
    pub sweeps: Vec<Sweep>,
    pub driven: Vec<Driven>,
    pub spheres: Vec<Sphere>,
    /// In the last round.
    pub old_spheres: Vec<Sphere>,
    /// Kilograms: the mass as the solver takes it. See `loads.rs`.
    pub inertial_masses: Vec<f32>,
}

impl Bodies {
    /// What a body would end the tick with if it touched nothing.
    #[inline(always)]
    pub fn free_twist(&self, slot: Slot) -> Twist {
        let Body { twist, pull, mass, .. } = self.bodies[slot.index()];
        let fall = pull * (mass / self.inertial_masses[slot.index()]) * self.space.timestep;
        Twist { linear: twist.linear - Vec3A::Y * fall, ..twist }
    }

    /// The inverse mass, and the inverse inertia in the world for a mass of 1.
    #[inline(always)]
    pub fn inverse_inertia(&self, slot: Slot) -> (f32, Mat3A) {
        let (body, inverse_mass) = (&self.bodies[slot.index()], self.inertial_masses[slot.index()].recip());
        let turn = Mat3A::from_quat(body.rotation) * body.radius.recip();
        (inverse_mass, turn * self.forms[body.shape.index()].inverse_inertia * turn.transpose())
    }

    /// Whether a backend solves this contact too, and has the last word on it. It has not where it
    /// would let fast bodies pass, give a squeezed one its true mass, or has let two sink together.
    #[inline(always)]
    pub fn is_backends(&self, contact: &Contact) -> bool {
        let is_left_to_it = |slot: Slot| {
            let body = &self.bodies[slot.index()];
            body.in_backend && self.inertial_masses[slot.index()] == body.mass
        };
        is_left_to_it(contact.bodies[1])
            && is_left_to_it(contact.bodies[0])
            && !contact.may_cross
            && (contact.bodies[0] == Slot::GROUND
                || contact.gap > -SUNK * touching_distance(self.smaller_radius(contact)))
    }

    /// The least speeds at which a contact's bodies part: as they move, and afterwards if it was not pressed.
    #[inline(always)]
    pub fn separating_speeds(&self, contact: &Contact) -> (f32, f32) {
        let rate = self.space.timestep.recip();
        let allowed = -contact.gap.max(0.0) * rate;
        if contact.gap >= 0.0 || self.is_backends(contact) {
            return (allowed, allowed);
        }
        let overlap = -contact.gap - ALLOWED_OVERLAP * touching_distance(self.smaller_radius(contact));
        ((overlap * RECOVERY * rate).clamp(0.0, PARTING_SPEED), allowed)
    }

    #[inline(always)]
    pub fn smaller_radius(&self, contact: &Contact) -> f32 {
        self.sweeps[contact.bodies[0].index()].radius.min(self.sweeps[contact.bodies[1].index()].radius)
    }
}
