//! Buoyancy and drag: one rule for both physics tiers.
//!
//! To a light rock, water is a stiff spring. So its force is taken where the rock will end the tick,
//! which can only take energy away.

use std::f32::consts::PI;

use glam::{Quat, Vec3};

use super::Rock;
use crate::{
    contact::TRAVEL_SHARE,
    landscape::{Hull, MAX_CORNERS, Pose},
    physics::{Environment, Velocity},
};

/// Kilograms a cubic metre.
pub(crate) const WATER_DENSITY: f32 = 1000.0;
/// Of a rough lump.
const DRAG_COEFFICIENT: f32 = 0.9;
/// A second. Stands in for the losses that stop slow bobbing and spin.
const STILLING: f32 = 1.2;
/// The most of its weight that a floating rock may have left, as it bobs.
const BOBBING: f32 = 0.02;
/// The most of its own weight that water lifts a rock with. A light one drags water along, and is no rocket.
const MOST_LIFT: f32 = 20.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Immersion {
    /// The share of the rock that is under water.
    share: f32,
    /// The mass of the water that it displaces, over its own.
    displaced: f32,
}

/// A rock as the surface cuts it. Lengths are in its radii, in its own frame.
struct Floating<'a> {
    hull: &'a Hull,
    up: Vec3,
    /// The mass of the water that all of it displaces, over its own.
    lightness: f32,
}

impl<'a> Floating<'a> {
    fn new(rock: &Rock, rotation: Quat, hull: &'a Hull) -> Self {
        let lightness = hull.volume() * rock.radius.powi(3) * WATER_DENSITY / rock.mass;
        Self { hull, up: rotation.conjugate() * Vec3::Y, lightness }
    }

    /// With its centre at `depth`. The second result is the centre of buoyancy.
    fn at(&self, depth: f32) -> (Immersion, Vec3) {
        let (share, centre) = if depth.abs() >= 1.0 || self.hull.is_sphere() {
            let wetted = (depth * 0.5 + 0.5).clamp(0.0, 1.0);
            (wetted * wetted * (3.0 - 2.0 * wetted), Vec3::ZERO)
        } else {
            self.clip(depth)
        };
        (Immersion { share, displaced: (share * self.lightness).min(MOST_LIFT) }, centre)
    }

    /// Sums tetrahedra from a point of the surface, so that the cut face itself adds nothing.
    fn clip(&self, depth: f32) -> (f32, Vec3) {
        let (mesh, apex) = (self.hull.mesh(), self.up * depth);
        let mut corners = [(Vec3::ZERO, 0.0); MAX_CORNERS];
        for (corner, &position) in corners.iter_mut().zip(&mesh.positions) {
            *corner = (position - apex, position.dot(self.up) - depth);
        }
        let (mut whole, mut wet, mut moment) = (0.0, 0.0, Vec3::ZERO);
        for triangle in mesh.indices.as_chunks::<3>().0 {
            let mut triangle = triangle.map(|index| corners[index as usize]);
            let volume = triangle[0].0.dot(triangle[1].0.cross(triangle[2].0));
            let under = triangle.iter().filter(|corner| corner.1 < 0.0).count();
            whole += volume;
            if under >= 2 {
                (wet, moment) = (wet + volume, moment + (triangle[0].0 + triangle[1].0 + triangle[2].0) * volume);
            }
            if let Some(lone) =
                triangle.iter().position(|corner| (corner.1 < 0.0) == (under == 1)).filter(|_| under % 3 != 0)
            {
                // The tip at the corner that is alone on its side is added if it is wet, and else taken away.
                triangle.rotate_left(lone);
                let [(tip, height), others @ ..] = triangle;
                let [first, second] = others.map(|(_, other)| height / (height - other));
                let volume = volume * first * second * if under == 1 { 1.0 } else { -1.0 };
                (wet, moment) = (
                    wet + volume,
                    moment + (tip + tip.lerp(others[0].0, first) + tip.lerp(others[1].0, second)) * volume,
                );
            }
        }
        if wet > whole * 1e-7 { ((wet / whole).min(1.0), apex + moment / (4.0 * wet)) } else { (0.0, Vec3::ZERO) }
    }

    /// Where the depth and the force agree. The rock would end at `depth` under no force, and `fall` radii
    /// deeper under its whole weight.
    fn settle(&self, depth: f32, fall: f32) -> (Immersion, Vec3) {
        const MOST_STEPS: usize = 12;
        // The error falls as the weight that is tried rises, and changes sign between these two.
        let mut found = self.at(depth);
        let (mut near, mut far) = ((0.0f32, found.0.weight()), (found.0.weight(), 0.0));
        for step in 0..MOST_STEPS {
            let weight = match step {
                0 => far.0,
                _ if step % 3 == 0 => near.0.midpoint(far.0),
                _ => near.0 + (far.0 - near.0) * near.1 / (near.1 - far.1),
            };
            found = self.at(depth + fall * weight);
            let error = found.0.weight() - weight;
            if error.abs() <= 0.02 * weight.abs() + 1e-5 {
                break;
            }
            *(if step > 0 && (error > 0.0) == (near.1 > 0.0) { &mut near } else { &mut far }) = (weight, error);
        }
        found
    }
}

impl Immersion {
    pub const DRY: Self = Self { share: 0.0, displaced: 0.0 };

    /// Of a rock that is still. `level` is the y of the surface, if there is water.
    #[inline]
    pub fn of(rock: &Rock, pose: &Pose, level: Option<f32>, hull: &Hull) -> Self {
        match level.map(|level| (level - pose.position.y) / rock.radius) {
            Some(depth) if depth > -1.0 => Floating::new(rock, pose.rotation, hull).at(depth).0,
            _ => Self::DRY,
        }
    }

    /// Slows a rock and rights it, and finds its buoyancy for the coming tick. Returns whether it changed
    /// the velocity.
    #[inline]
    pub fn act(
        &mut self,
        rock: &Rock,
        pose: &Pose,
        velocity: &mut Velocity,
        level: f32,
        environment: &Environment,
    ) -> bool {
        let (timestep, was_wet) = (environment.timestep, self.is_wet());
        let fall = environment.gravity * TRAVEL_SHARE * timestep * timestep;
        if !was_wet && pose.position.y + velocity.linear.y * timestep - fall.abs() - rock.radius > level {
            return false;
        }
        let hull = environment.shapes.hull(rock.shape);
        self.drag(velocity, (hull.volume() * 0.75 / PI).cbrt() * rock.radius, timestep);
        let mut rotation = pose.rotation;
        let depth = level - pose.position.y - environment.drift(&mut rotation, velocity).y;
        let floating = Floating::new(rock, rotation, hull);
        let (immersion, centre) = floating.settle(depth / rock.radius, fall / rock.radius);
        *self = immersion;

        // The same spring rights it. Dividing by the most that its stiffness can be keeps it from overshooting.
        let stiffness = environment.gravity.abs() * floating.lightness / (hull.inner_radius * rock.radius);
        let torque = centre.cross(floating.up) * (self.displaced * environment.gravity / rock.radius);
        let turn = hull.inverse_inertia * torque * (timestep / (1.0 + stiffness * timestep * timestep));
        velocity.angular += rotation * turn;
        was_wet || self.is_wet()
    }

    fn is_wet(self) -> bool {
        self.share > 0.0
    }

    /// The share of the rock's weight that is left.
    #[inline]
    pub fn weight(self) -> f32 {
        1.0 - self.displaced
    }

    /// It is lighter than water, and lies at the surface with the water bearing all of it.
    pub fn is_afloat(self) -> bool {
        self.share < 1.0 && self.displaced > self.share && self.weight().abs() < BOBBING
    }

    /// `radius` is that of a ball of the rock's volume, in metres.
    fn drag(self, velocity: &mut Velocity, radius: f32, timestep: f32) {
        let drag = 0.375 * DRAG_COEFFICIENT * self.displaced / radius * velocity.linear.length();
        velocity.linear /= 1.0 + (drag + STILLING * self.displaced) * timestep;
        velocity.angular /= 1.0 + (drag + STILLING * self.share.max(self.displaced)) * timestep;
    }
}
