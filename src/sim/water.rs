//! Buoyancy and drag: one rule for both physics tiers.

use super::Rock;
use crate::{
    landscape::Pose,
    physics::{Environment, Velocity},
};

/// Kilograms a cubic metre.
const WATER_DENSITY: f32 = 1000.0;
/// Of a rough lump.
const DRAG_COEFFICIENT: f32 = 0.9;
/// A second. Stands in for the losses that stop slow bobbing and spin.
const STILLING: f32 = 1.2;

/// Slows a rock by one tick of water, and returns the share of its weight that is left, or `None`
/// if it is dry. The rock counts as a ball of its own volume.
#[inline]
pub(super) fn immerse(
    level: f32,
    rock: &Rock,
    pose: &Pose,
    velocity: &mut Velocity,
    environment: &Environment,
) -> Option<f32> {
    use std::f32::consts::PI;
    let depth = level - pose.position.y;
    if depth < -rock.radius {
        return None;
    }
    let volume = environment.shapes.hull(rock.shape).volume() * rock.radius.powi(3);
    let radius = (volume * 0.75 / PI).cbrt();
    let wetted = (depth / radius * 0.5 + 0.5).clamp(0.0, 1.0);
    let share = wetted * wetted * (3.0 - 2.0 * wetted);
    // Capped so that a feather-light rock does not leave like a rocket.
    let displaced = (share * volume * WATER_DENSITY / rock.mass).min(20.0);
    let drag = 0.375 * DRAG_COEFFICIENT * displaced / radius * velocity.linear.length();
    velocity.linear /= 1.0 + (drag + STILLING * displaced) * environment.timestep;
    velocity.angular /= 1.0 + (drag + STILLING * share) * environment.timestep;
    Some(1.0 - displaced)
}
