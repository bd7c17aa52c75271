use glam::Vec3;
use rapier3d::prelude::{CoefficientCombineRule, ColliderBuilder, PhysicsWorld, RigidBodyBuilder, RigidBodyHandle};

/// The player's body: a heavy ball. It is slippery, so that rocks are squeezed aside, where a
/// gripping ball would climb them and press them into the ground.
#[derive(Clone, Copy)]
pub struct Sphere {
    /// Its body.
    pub handle: RigidBodyHandle,
}

impl Sphere {
    /// `radius` is in metres and `mass` in kilograms.
    pub fn insert(physics: &mut PhysicsWorld, position: Vec3, radius: f32, mass: f32) -> Self {
        let body = RigidBodyBuilder::dynamic().translation(position).lock_rotations().can_sleep(false);
        let collider = ColliderBuilder::ball(radius)
            .mass(mass)
            .friction(0.0)
            .friction_combine_rule(CoefficientCombineRule::Min)
            .restitution(0.0)
            .restitution_combine_rule(CoefficientCombineRule::Min);
        Self { handle: physics.insert(body, collider).0 }
    }

    /// Its position and velocity.
    pub fn state(self, physics: &PhysicsWorld) -> (Vec3, Vec3) {
        let body = &physics.bodies[self.handle];
        (body.translation(), body.linvel())
    }

    /// Before a step.
    pub fn set_state(self, physics: &mut PhysicsWorld, position: Vec3, velocity: Vec3) {
        let body = &mut physics.bodies[self.handle];
        if body.translation() != position {
            body.set_translation(position, true);
        }
        body.set_linvel(velocity, true);
    }
}
