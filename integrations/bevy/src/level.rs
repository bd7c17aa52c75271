//! What the library must be told about the game's own bodies and colliders.

use bevy::prelude::*;
use bevy_rapier3d::{
    prelude::{KinematicCharacterController, KinematicCharacterControllerOutput, RapierRigidBodyHandle},
    rapier::dynamics::RigidBodyHandle,
};
use rockfield::{Full, Velocity, hecs};

use crate::{RockId, field::Field};

/// Put this beside a `RigidBody` to give bodies to the rocks that it is about to hit, far from any observer.
/// It meets rocks without this. It is for contact forces, and for a character controller that pushes.
#[derive(Component, Clone, Copy, Debug, Default)]
pub struct PromotesRocks;

pub(crate) fn mark_promoters(
    mut field: ResMut<Field>,
    mut marked: Local<Vec<RigidBodyHandle>>,
    promoters: Query<&RapierRigidBodyHandle, With<PromotesRocks>>,
) {
    let Some(in_rapier) = &mut field.in_rapier else { return };
    for body in marked.drain(..) {
        in_rapier.bodies.set_promotes(body, false);
    }
    for body in &promoters {
        in_rapier.bodies.set_promotes(body.0, true);
        marked.push(body.0);
    }
}

/// A character controller pushes only dynamic bodies, and a resting rock's collider has none.
pub(crate) fn loosen_rocks_for_characters(
    mut field: ResMut<Field>,
    characters: Query<
        (&KinematicCharacterController, &KinematicCharacterControllerOutput),
        Changed<KinematicCharacterControllerOutput>,
    >,
    rocks: Query<&RockId>,
) -> Result {
    for (controller, output) in &characters {
        let is_walking = output.desired_translation.reject_from(controller.up) != Vec3::ZERO;
        if !is_walking || !controller.apply_impulse_to_dynamic_bodies {
            continue;
        }
        for collision in &output.collisions {
            // Of a rock that moves already, this would undo the controller's push.
            if let Ok(rock) = rocks.get(collision.entity).map(|&rock| field.entity(rock))
                && let Field { world, simulation, .. } = &mut *field
                && world.satisfies::<hecs::Without<&Full, &Velocity>>(rock)
            {
                simulation.apply_impulse(world, rock, Vec3::ZERO)?;
            }
        }
    }
    Ok(())
}
