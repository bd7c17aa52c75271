//! What the simulation and a backend tell each other about the caller's colliders.

use glam::{Mat3, Vec3};

use super::{Gap, Velocity};
use crate::landscape::{Pose, ShapeId};

/// A rock that asks what it touches.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Probe {
    /// Its collider, in [`Environment::shapes`](super::Environment::shapes).
    pub shape: ShapeId,
    /// Metres.
    pub radius: f32,
    /// Before the step.
    pub pose: Pose,
    /// In the step, if nothing hinders it.
    pub velocity: Velocity,
    /// Metres a second that other rocks may add to that, in any direction.
    pub doubt: f32,
}

/// A point at which a rock touches a collider, or may in the coming step.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Touch {
    /// The index of its [`Probe`].
    pub rock: usize,
    /// The backend's own name for the collider.
    pub collider: u64,
    /// The backend's own name for the collider's body, unless it is fixed.
    pub mover: Option<u64>,
    /// From the collider to the rock, with the whole depth of an overlap.
    pub gap: Gap,
    /// Of the two together.
    pub friction: f32,
    /// Likewise.
    pub restitution: f32,
}

impl Touch {
    /// See the fields.
    pub fn new(rock: usize, collider: u64, mover: Option<u64>, gap: Gap, friction: f32, restitution: f32) -> Self {
        Self { rock, collider, mover, gap, friction, restitution }
    }
}

/// A body of the caller's that can move.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Mover {
    /// Of its centre of mass.
    pub pose: Pose,
    /// Of its centre of mass.
    pub velocity: Velocity,
    /// Kilograms. Infinite if nothing can push it.
    pub mass: f32,
    /// About world axes, times its mass.
    pub inverse_inertia: Mat3,
    /// It stands still, so rocks may rest on it. Once it moves, it must be a [`Visitor`](super::Visitor).
    pub is_parked: bool,
}

impl Mover {
    /// See the fields.
    pub fn new(pose: Pose, velocity: Velocity, mass: f32, inverse_inertia: Mat3, is_parked: bool) -> Self {
        Self { pose, velocity, mass, inverse_inertia, is_parked }
    }

    pub(crate) fn velocity_at(&self, point: Vec3) -> Vec3 {
        self.velocity.at(point - self.pose.position)
    }
}
