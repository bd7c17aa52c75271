//! The two halves of a tick, about bevy_rapier's step.

use bevy::prelude::*;
use bevy_rapier3d::prelude::{DefaultRapierContext, RapierConfiguration, SimulationMode, TimestepMode};
use rockfield::{Observer, hecs};

use crate::{context::DefaultContext, field::Field, pace::check_pace};

/// Put this on the player: rocks near its transform are promoted. There may be 64.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
#[require(Transform)]
#[non_exhaustive]
pub struct RockObserver {
    /// Metres within which rocks get a body, in place of the field's `full_radius`.
    pub full_radius: Option<f32>,
    /// Metres within which rocks are awake, in place of the field's `simplified_radius`.
    pub simplified_radius: Option<f32>,
}

impl RockObserver {
    /// An observer with radii of its own, in metres.
    pub fn with_radii(full: f32, simplified: f32) -> Self {
        Self { full_radius: Some(full), simplified_radius: Some(simplified) }
    }
}

/// Rocks pause when bevy_rapier does, or only detects collisions.
pub(crate) fn is_running(
    field: Option<Res<Field>>,
    description: Option<Res<crate::RockField>>,
    configuration: Query<&RapierConfiguration, With<DefaultRapierContext>>,
) -> bool {
    let steps =
        |rapier: &RapierConfiguration| rapier.physics_pipeline_active && rapier.simulation_mode == SimulationMode::Full;
    field.is_some() && description.is_some() && configuration.iter().all(steps)
}

pub(crate) fn is_under_way(field: Option<Res<Field>>) -> bool {
    field.is_some_and(|field| field.begun_at.is_some())
}

/// They are few, so all are made anew.
pub(crate) fn sync_observers(mut field: ResMut<Field>, observers: Query<(&RockObserver, &GlobalTransform)>) -> Result {
    let stale: Vec<_> = field.world.query_mut::<hecs::Entity>().with::<&Observer>().into_iter().collect();
    for entity in stale {
        field.world.despawn(entity)?;
    }
    for (radii, transform) in &observers {
        let mut observer = Observer::at(transform.translation());
        observer.full_radius = radii.full_radius;
        observer.simplified_radius = radii.simplified_radius;
        field.world.spawn((observer,));
    }
    Ok(())
}

pub(crate) fn before_physics(
    mut field: ResMut<Field>,
    context: Option<DefaultContext>,
    mode: Option<Res<TimestepMode>>,
    time: Res<Time<Fixed>>,
) -> Result {
    let (Some(mut context), Some(mode)) = (context, mode) else {
        return Err("the RockField needs a RapierPhysicsPlugin with its default context".into());
    };
    let Field { world, simulation, in_rapier: Some(in_rapier), begun_at, .. } = &mut *field else { return Ok(()) };
    check_pace(simulation.settings(), *mode, &time, context.configuration.gravity)?;
    simulation.before_physics(world, &mut in_rapier.bodies.within_sets(context.sets()))?;
    *begun_at = Some(context.simulation.last_changed());
    Ok(())
}

pub(crate) fn after_physics(mut field: ResMut<Field>, mut context: DefaultContext) -> Result {
    let Field { world, simulation, in_rapier: Some(in_rapier), begun_at, .. } = &mut *field else { return Ok(()) };
    let has_stepped = begun_at.take() != Some(context.simulation.last_changed());
    simulation.after_physics(world, &mut in_rapier.bodies.within_sets(context.sets()));
    if !has_stepped {
        return Err("bevy_rapier does not step in the RockfieldPlugin's schedule: add \
                    RapierPhysicsPlugin::default().in_fixed_schedule()"
            .into());
    }
    Ok(())
}
