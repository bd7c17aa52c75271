//! Velocities and impulses, and how a body turns one into the other.

use glam::{Mat3, Vec3};

use crate::landscape::Pose;

/// How a rock moves. Only moving rocks have this component: a rock without it is at rest.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Velocity {
    /// Metres a second.
    pub linear: Vec3,
    /// Radians a second, about world axes.
    pub angular: Vec3,
}

impl Velocity {
    /// Motion without spin.
    pub fn linear(linear: Vec3) -> Self {
        Self { linear, angular: Vec3::ZERO }
    }

    /// What takes a body from one pose to another in so many seconds.
    pub(crate) fn between(from: Pose, to: Pose, seconds: f32) -> Self {
        let turn = to.rotation * from.rotation.conjugate();
        Self { linear: to.position - from.position, angular: turn.xyz() * 2.0 * turn.w.signum() }.times(seconds.recip())
    }

    pub(crate) fn times(self, factor: f32) -> Self {
        Self { linear: self.linear * factor, angular: self.angular * factor }
    }

    /// The velocity of the point at `arm` from the centre.
    pub(crate) fn at(self, arm: Vec3) -> Vec3 {
        self.linear + self.angular.cross(arm)
    }

    pub(crate) fn minus(self, other: Self) -> Self {
        Self { linear: self.linear - other.linear, angular: self.angular - other.angular }
    }

    pub(crate) fn plus(self, other: Self) -> Self {
        Self { linear: self.linear + other.linear, angular: self.angular + other.angular }
    }
}

/// A push on a body, about its centre of mass.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Impulse {
    /// Newton seconds.
    pub linear: Vec3,
    /// Newton metre seconds, about world axes.
    pub angular: Vec3,
}

impl Impulse {
    pub(crate) fn times(self, factor: f32) -> Self {
        Self { linear: self.linear * factor, angular: self.angular * factor }
    }

    pub(crate) fn plus(self, other: Self) -> Self {
        Self { linear: self.linear + other.linear, angular: self.angular + other.angular }
    }
}

/// A body's inverse mass and inertia in the world's frame, with its joints and locked axes. Of a free body,
/// `linear` is the identity over its mass and `coupling` is zero.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Mobility {
    /// From a linear impulse to the change of linear velocity.
    pub linear: Mat3,
    /// From an angular impulse to the change of angular velocity.
    pub angular: Mat3,
    /// From an angular impulse to the change of linear velocity. Its transpose goes the other way.
    pub coupling: Mat3,
}

impl Mobility {
    /// Of a body that nothing can push.
    pub const NONE: Self = Self { linear: Mat3::ZERO, angular: Mat3::ZERO, coupling: Mat3::ZERO };

    pub(crate) fn response(&self, impulse: Impulse) -> Velocity {
        Velocity {
            linear: self.linear * impulse.linear + self.coupling * impulse.angular,
            angular: self.coupling.transpose() * impulse.linear + self.angular * impulse.angular,
        }
    }
}
