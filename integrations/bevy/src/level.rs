//! What the library must be told about the game's own bodies and colliders.

use bevy::prelude::*;
use bevy_rapier3d::{
    prelude::{
        Collider, DefaultRapierContext, KinematicCharacterController, KinematicCharacterControllerOutput,
        RapierContextColliders, RapierRigidBodyHandle,
    },
    rapier::dynamics::RigidBodyHandle,
};
use rockfield::{Rock, Velocity, hecs};

use crate::{RockId, field::Field};

/// Put this beside the `RigidBody` of a vehicle or a projectile, so that it hits resting rocks however
/// far it is from an observer. There, a body without it passes through them.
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

/// A character controller pushes only dynamic bodies, and a resting rock's is fixed.
pub(crate) fn loosen_rocks_for_characters(
    mut field: ResMut<Field>,
    characters: Query<
        (&KinematicCharacterController, &KinematicCharacterControllerOutput),
        Changed<KinematicCharacterControllerOutput>,
    >,
    rocks: Query<&RockId>,
) -> Result {
    let Field { world, simulation, .. } = &mut *field;
    for (controller, output) in &characters {
        let is_walking = output.desired_translation.reject_from(controller.up) != Vec3::ZERO;
        if !is_walking || !controller.apply_impulse_to_dynamic_bodies {
            continue;
        }
        for collision in &output.collisions {
            // Of a rock that moves already, this would undo the controller's push.
            if let Ok(&RockId(rock)) = rocks.get(collision.entity)
                && world.satisfies::<hecs::Without<&Rock, &Velocity>>(rock)
            {
                simulation.apply_impulse(world, rock, Vec3::ZERO)?;
            }
        }
    }
    Ok(())
}

/// Resting rocks do not watch what they lie on, so a collider that goes must wake them.
pub(crate) fn drop_what_lay_on(
    removal: On<Remove<Collider>>,
    field: Option<ResMut<Field>>,
    context: Single<&RapierContextColliders, With<DefaultRapierContext>>,
) -> Result {
    /// Metres. A half-space has no bounds of its own.
    const FARTHEST: Vec3 = Vec3::splat(10_000.0);
    let collider = context.entity2collider().get(&removal.entity).and_then(|&handle| context.colliders.get(handle));
    if let (Some(mut field), Some(collider)) = (field, collider.filter(|collider| !collider.is_sensor())) {
        let Field { world, simulation, .. } = &mut *field;
        let (bounds, centre) = (collider.compute_aabb(), collider.translation());
        simulation.wake_in_box(world, bounds.mins.max(centre - FARTHEST), bounds.maxs.min(centre + FARTHEST))?;
    }
    Ok(())
}
