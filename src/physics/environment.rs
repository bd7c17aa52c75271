use glam::{Quat, Vec3};

use super::Velocity;
use crate::{
    error::{Error, check},
    landscape::{Ground, Pose, Shapes},
};

/// What rocks are made of, in every tier.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Material {
    /// Kilograms a cubic metre.
    pub density: f32,
    /// The Coulomb coefficient, against the ground and other rocks.
    pub friction: f32,
    /// The share of its speed that a rock keeps in a bounce.
    pub restitution: f32,
}

impl Default for Material {
    fn default() -> Self {
        Self { density: 2600.0, friction: 0.7, restitution: 0.15 }
    }
}

impl Material {
    pub(crate) fn validate(&self) -> Result<(), Error> {
        check("rocks.density", self.density, 0.001..=1e9)?;
        check("rocks.friction", self.friction, 0.0..=10.0)?;
        check("rocks.restitution", self.restitution, 0.0..=1.0)
    }
}

/// The facts that a backend and the Simplified tier must agree on, fixed for a simulation's life.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Environment {
    /// `None` in open space.
    pub ground: Option<Ground>,
    /// Every rock has one of these.
    pub shapes: Shapes,
    /// Of every rock, and of the ground.
    pub material: Material,
    /// Metres a second squared, towards -y.
    pub gravity: f32,
    /// Seconds a tick.
    pub timestep: f32,
    /// False where a still rock may yet be in free fall: with no downward pull, or mutual gravity.
    pub can_rest: bool,
}

impl Environment {
    /// One tick of free flight, on the arc that rapier gives. `weight` scales gravity.
    #[inline]
    pub(crate) fn fly(&self, pose: &mut Pose, velocity: &mut Velocity, weight: f32) {
        // rapier takes four semi-implicit substeps: (1 + 2 + 3 + 4) / 16 of the tick's gain in speed.
        const SUBSTEP_FALL: f32 = 0.625;
        let gained = self.gravity * weight * self.timestep;
        self.drift(pose, velocity);
        pose.position.y -= gained * SUBSTEP_FALL * self.timestep;
        velocity.linear.y -= gained;
    }

    /// One tick at a constant velocity.
    #[inline]
    pub(crate) fn drift(&self, pose: &mut Pose, velocity: &Velocity) {
        pose.position += velocity.linear * self.timestep;
        if velocity.angular == Vec3::ZERO {
            return;
        }
        let half_turn = velocity.angular * (self.timestep * 0.5);
        // The first two terms of the tangent: exact to 0.1% up to 30 radians a second.
        let turn = Quat::from_vec4((half_turn * (1.0 + half_turn.length_squared() / 3.0)).extend(1.0));
        pose.rotation = (turn * pose.rotation).normalize();
    }
}
