//! The two halves of a tick, about bevy_rapier's step.

use bevy::prelude::*;
use bevy_rapier3d::prelude::{DefaultRapierContext, RapierConfiguration, SimulationMode, TimestepMode};
use rockfield::{Observer, Settings, hecs};

use crate::{context::DefaultContext, field::Field};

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

/// The field, bevy_rapier and the fixed schedule each have a timestep, and the first two a gravity.
pub(crate) fn check_pace(settings: &Settings, mode: TimestepMode, time: &Time<Fixed>, gravity: Vec3) -> Result {
    let (rate, down) = (settings.tick_rate, settings.gravity.down);
    let is_ours = |timestep: f32| (timestep * rate - 1.0).abs() < 1e-4;
    let problem = if !matches!(mode, TimestepMode::Fixed { dt, .. } if is_ours(dt)) {
        format!(
            "the RockField ticks {rate} times a second, but bevy_rapier's TimestepMode is {mode:?}: insert the \
             resource TimestepMode::Fixed {{ dt: 1.0 / {rate:?}, substeps: 1 }}, or change settings.tick_rate"
        )
    } else if !is_ours(time.timestep().as_secs_f32()) {
        format!(
            "the RockField ticks {rate} times a second, but the fixed schedule runs {:.1} times: insert the resource \
             Time::<Fixed>::from_hz({rate:?}), or change settings.tick_rate",
            time.timestep().as_secs_f32().recip()
        )
    } else if !gravity.abs_diff_eq(Vec3::NEG_Y * down, 1e-4) {
        format!(
            "the RockField's gravity is [0, -{down}, 0], but bevy_rapier's is {}: change \
             RapierConfiguration::gravity, or settings.gravity.down",
            // Adding 0 turns -0 into 0.
            gravity + 0.0
        )
    } else {
        return Ok(());
    };
    Err(problem.into())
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
