use glam::{Quat, Vec3};

use super::Velocity;
use crate::{
    contact::TRAVEL_SHARE,
    landscape::{Ground, Material, ShapeId, Shapes},
};

/// The facts that a backend and the Simplified tier must agree on.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Environment {
    /// `None` in open space.
    pub ground: Option<Ground>,
    /// Every rock has one of these.
    pub shapes: Shapes,
    /// Of a rock whose shape has none of its own. See [`material_of`](Self::material_of).
    pub material: Material,
    /// Its density means nothing.
    pub ground_material: Material,
    /// Metres a second squared, towards -y.
    pub gravity: f32,
    /// Seconds a tick.
    pub timestep: f32,
    /// False where a still rock may yet be in free fall: with no downward pull, or mutual gravity.
    pub can_rest: bool,
}

impl Environment {
    /// What a rock of this shape is made of.
    ///
    /// # Panics
    /// If `shape` is not one of [`shapes`](Self::shapes).
    pub fn material_of(&self, shape: ShapeId) -> Material {
        self.shapes.as_slice()[usize::from(shape.shape)].material.unwrap_or(self.material)
    }

    /// Metres a second at which the weakest material breaks.
    pub(crate) fn least_breaking_speed(&self) -> Option<f32> {
        let materials = self.shapes.as_slice().iter().map(|shape| shape.material.unwrap_or(self.material));
        materials.filter_map(|material| material.breaking_speed).reduce(f32::min)
    }

    /// A second: how fast a rock of this shape loses its spin. Only one that rolls does, and only where it can rest.
    ///
    /// # Panics
    /// As [`material_of`](Self::material_of).
    #[inline]
    pub fn spin_damping(&self, shape: ShapeId) -> f32 {
        if self.can_rest && self.shapes.hull(shape).rolls() { self.material_of(shape).rolling_damping } else { 0.0 }
    }

    /// One tick of free flight, on the arc that rapier gives. `weight` scales gravity. Returns the shift.
    #[inline]
    pub(crate) fn fly(&self, rotation: &mut Quat, velocity: &mut Velocity, weight: f32) -> Vec3 {
        let (gained, shift) = (self.gravity * weight * self.timestep, self.drift(rotation, velocity));
        velocity.linear.y -= gained;
        shift - Vec3::Y * (gained * TRAVEL_SHARE * self.timestep)
    }

    /// One tick at a constant velocity. Returns the shift.
    #[inline]
    pub(crate) fn drift(&self, rotation: &mut Quat, velocity: &Velocity) -> Vec3 {
        if velocity.angular != Vec3::ZERO {
            let half_turn = velocity.angular * (self.timestep * 0.5);
            // The first two terms of the tangent: exact to 0.1% up to 30 radians a second.
            let turn = Quat::from_vec4((half_turn * (1.0 + half_turn.length_squared() / 3.0)).extend(1.0));
            *rotation = (turn * *rotation).normalize();
        }
        velocity.linear * self.timestep
    }
}
