//! Buoyancy and drag: one rule for both physics tiers. A rock counts as a ball of its own volume.

use std::f32::consts::PI;

use super::Rock;
use crate::{
    landscape::{Pose, Shapes},
    physics::Velocity,
};

/// Kilograms a cubic metre.
const WATER_DENSITY: f32 = 1000.0;
/// Of a rough lump.
const DRAG_COEFFICIENT: f32 = 0.9;
/// A second. Stands in for the losses that stop slow bobbing and spin.
const STILLING: f32 = 1.2;
/// The most of its weight that a floating rock may have left, as it bobs.
const BOBBING: f32 = 0.02;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Immersion {
    /// The share of the rock that is under water.
    share: f32,
    /// The mass of the water that it displaces, over its own.
    displaced: f32,
    /// Metres: the ball's.
    radius: f32,
}

impl Immersion {
    pub const DRY: Self = Self { share: 0.0, displaced: 0.0, radius: 1.0 };

    /// `level` is the y of the surface, if there is water.
    #[inline]
    pub fn of(rock: &Rock, pose: &Pose, level: Option<f32>, shapes: &Shapes) -> Self {
        let Some(depth) = level.map(|level| level - pose.position.y).filter(|&depth| depth > -rock.radius) else {
            return Self::DRY;
        };
        let volume = shapes.hull(rock.shape).volume() * rock.radius.powi(3);
        let radius = (volume * 0.75 / PI).cbrt();
        let wetted = (depth / radius * 0.5 + 0.5).clamp(0.0, 1.0);
        let share = wetted * wetted * (3.0 - 2.0 * wetted);
        // Capped so that a feather-light rock does not leave like a rocket.
        Self { share, displaced: (share * volume * WATER_DENSITY / rock.mass).min(20.0), radius }
    }

    pub fn is_wet(self) -> bool {
        self.share > 0.0
    }

    /// The share of the rock's weight that is left.
    #[inline]
    pub fn weight(self) -> f32 {
        1.0 - self.displaced
    }

    /// It is lighter than water, and lies at the surface with the water bearing all of it.
    pub fn is_afloat(self) -> bool {
        self.share < 1.0 && self.displaced > self.share && self.weight() < BOBBING
    }

    /// Slows a rock by one tick of water.
    pub fn drag(self, velocity: &mut Velocity, timestep: f32) {
        let drag = 0.375 * DRAG_COEFFICIENT * self.displaced / self.radius * velocity.linear.length();
        velocity.linear /= 1.0 + (drag + STILLING * self.displaced) * timestep;
        velocity.angular /= 1.0 + (drag + STILLING * self.share) * timestep;
    }
}
