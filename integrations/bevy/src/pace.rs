//! Checks that the field, bevy_rapier and the fixed schedule agree.

use bevy::prelude::*;
use bevy_rapier3d::prelude::TimestepMode;
use rockfield::Settings;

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
