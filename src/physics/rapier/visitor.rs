//! The caller's bodies, as the simulation sees them.

use rapier3d::prelude::{RigidBody, RigidBodyHandle, RigidBodyType};

use super::handles::pack;
use crate::{
    landscape::Pose,
    physics::{Velocity, Visitor},
};

/// Metres a second above which a body has set off, whatever its sleep timer says.
const UNDER_WAY: f32 = 1.0;

/// `None` for a fixed body. It has no radius yet, and does not promote.
pub(super) fn visitor(handle: RigidBodyHandle, body: &RigidBody, timestep: f32) -> Option<Visitor> {
    if body.is_fixed() {
        return None;
    }
    let centre_of = |pose: &rapier3d::math::Pose| Pose {
        position: pose.transform_point(body.local_center_of_mass()),
        rotation: pose.rotation,
    };
    let pose = centre_of(body.position());
    let velocity = match body.body_type() {
        RigidBodyType::KinematicPositionBased if body.next_position() == body.position() => Velocity::default(),
        RigidBodyType::KinematicPositionBased => Velocity::between(pose, centre_of(body.next_position()), timestep),
        _ => Velocity { linear: body.linvel(), angular: body.angvel() },
    };
    let mut visitor = Visitor::new(pack(handle.into_raw_parts()), pose.position, 0.0, velocity, false);
    (visitor.rotation, visitor.is_parked) = (pose.rotation, velocity == Velocity::default());
    if body.is_dynamic() {
        // It cannot wait for sleep itself, which the moving rocks on it prevent until they rest.
        visitor.is_parked = body.activation().is_eligible_for_sleep() && velocity.linear.length() < UNDER_WAY;
        // A rock's dominance is 0. rapier gives a new body its mass in the next step.
        visitor.mass = match body.dominance_group() {
            1.. => f32::INFINITY,
            0 if body.mass() == 0.0 => f32::INFINITY,
            0 => body.mass(),
            ..0 => 0.0,
        };
    }
    Some(visitor)
}
