use glam::{Quat, Vec3};

use super::Velocity;
use crate::landscape::{Ground, Material, Pose, ShapeId, Shapes};

/// The facts that a backend and the Simplified tier must agree on. Only the ground's heights change.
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
