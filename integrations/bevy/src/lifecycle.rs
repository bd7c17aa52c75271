//! Builds the field from its description, and puts it into bevy_rapier and takes it out again.

use bevy::{ecs::change_detection::Tick, prelude::*};
use bevy_rapier3d::prelude::TimestepMode;
use rockfield::RapierBodies;

use crate::{
    bodies::BodyEntities,
    context::DefaultContext,
    field::{Field, InRapier, RockField, RockGround},
    pace::check_pace,
};

/// When the description was last followed.
#[derive(Resource, Default)]
pub(crate) struct FollowedAt(Option<Tick>);

/// Whether the [`Field`] is that of the description, and is not about to be replaced.
pub(crate) fn is_current(world: &World) -> bool {
    let followed_at = world.get_resource::<FollowedAt>().and_then(|followed_at| followed_at.0);
    let (Some(description), Some(followed_at)) = (world.get_resource_ref::<RockField>(), followed_at) else {
        return false;
    };
    !description.last_changed().is_newer_than(followed_at, world.read_change_tick())
}

/// Makes the [`Field`] anew whenever its description has changed.
pub(crate) fn follow_description(world: &mut World) -> Result {
    let (was_current, now) = (is_current(world), world.change_tick());
    world.resource_mut::<FollowedAt>().0 = Some(now);
    if was_current {
        return Ok(());
    }
    if let Some(in_rapier) = world.remove_resource::<Field>().and_then(|old| old.in_rapier.or(old.predecessor)) {
        world.run_system_cached_with(leave_rapier, in_rapier)?;
    }
    if let Some(description) = world.get_resource() {
        let field = Field::new(description)?;
        world.insert_resource(field);
    }
    Ok(())
}

/// Takes out of bevy_rapier what a load has left there.
pub(crate) fn clear_predecessor(world: &mut World) -> Result {
    if let Some(in_rapier) = world.resource_mut::<Field>().predecessor.take() {
        world.run_system_cached_with(leave_rapier, in_rapier)?;
    }
    Ok(())
}

/// In the first tick, gives bevy_rapier the ground and scatters the rocks.
pub(crate) fn enter_rapier(
    mut commands: Commands,
    mut field: ResMut<Field>,
    mut context: DefaultContext,
    description: Res<RockField>,
    (mode, time): (Res<TimestepMode>, Res<Time<Fixed>>),
) -> Result {
    let Field { simulation, in_rapier: in_rapier @ None, .. } = &mut *field else { return Ok(()) };
    let (environment, gravity) = (simulation.environment(), context.configuration.gravity);
    check_pace(simulation.settings(), *mode, &time, gravity)?;
    let mut bodies =
        RapierBodies::for_sets(&mut context.colliders.colliders, gravity, environment.timestep, environment)?;
    let colliders = &mut context.colliders.colliders;
    bodies.set_rock_groups(colliders, description.collision_groups.into());
    let ground = commands.spawn((RockGround, Name::new("Rock ground"))).id();
    if let Some(collider) = bodies.ground() {
        colliders[collider].user_data = ground.to_bits().into();
    }

    *in_rapier = Some(InRapier { bodies, ground });
    Ok(field.strew()?)
}

fn leave_rapier(
    In(InRapier { bodies, ground }): In<InRapier>,
    mut commands: Commands,
    context: Option<DefaultContext>,
    mut entities: ResMut<BodyEntities>,
) {
    entities.release_all(&mut commands);
    commands.entity(ground).try_despawn();
    if let Some(mut context) = context {
        bodies.remove_from(context.sets());
    }
}
