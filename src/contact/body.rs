//! A body, as the simulation gives it to us.

use glam::{Quat, Vec3A};

use crate::landscape::{Material, ShapeId};

/// Names a body for as long as it is in the graph.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Slot(pub(super) u32);

impl Slot {
    /// It never moves, and stands for the fixed part of the level too.
    pub const GROUND: Self = Self(0);

    #[inline(always)]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// Metres and radians a second.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Twist {
    pub linear: Vec3A,
    pub angular: Vec3A,
}

impl Twist {
    /// The velocity of the point at `arm` from the centre.
    #[inline(always)]
    pub fn at(&self, arm: Vec3A) -> Vec3A {
        self.linear + self.angular.cross(arm)
    }
}

impl std::ops::Sub for Twist {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self { linear: self.linear - other.linear, angular: self.angular - other.angular }
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Body {
    /// Of the centre of mass.
    pub position: Vec3A,
    pub rotation: Quat,
    /// Before this tick's gravity.
    pub twist: Twist,
    /// Metres.
    pub radius: f32,
    /// Kilograms.
    pub mass: f32,
    /// Kilograms, as the last solve's [`Outcome`](super::Outcome) gave them. Less than `mass` counts as that.
    pub solver_mass: f32,
    /// Metres a second squared, towards -y. Water makes it less, or negative.
    pub gravity: f32,
    pub shape: ShapeId,
    /// A backend moves it.
    pub in_backend: bool,
    /// It has to show that it is in balance, so its contacts are whole manifolds, with no rolling lever.
    pub is_on_trial: bool,
    /// Nothing wakes it.
    pub is_anchored: bool,
}

/// The friction and the restitution of a body.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Surface {
    pub friction: f32,
    pub restitution: f32,
}

impl Surface {
    /// Where it meets another.
    #[inline(always)]
    pub fn with(self, other: Self) -> Self {
        Self {
            friction: (self.friction + other.friction) * 0.5,
            restitution: (self.restitution + other.restitution) * 0.5,
        }
    }
}

impl From<Material> for Surface {
    fn from(Material { friction, restitution, .. }: Material) -> Self {
        Self { friction, restitution }
    }
}
