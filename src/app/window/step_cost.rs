//! What a step of one rock costs on this machine, so that a motion budget can be shown in milliseconds.

use std::time::Duration;

use crate::Steps;

/// In a tick with fewer steps, most of the time goes on other things.
const FEWEST_STEPS: usize = 500;
/// The share of a tick's weight that it still has after the next.
const FADING: f32 = 0.99;

/// Sums over the last busy ticks.
#[derive(Clone, Copy, Default)]
pub(super) struct StepCost {
    ms: f32,
    steps: f32,
}

impl StepCost {
    pub fn add(&mut self, tick: Duration, Steps { near, far, .. }: Steps) {
        if near + far >= FEWEST_STEPS {
            self.ms = self.ms * FADING + tick.as_secs_f32() * 1e3;
            self.steps = self.steps * FADING + (near + far) as f32;
        }
    }

    /// The milliseconds of so many steps, once there has been a busy tick.
    pub fn of(self, steps: u32) -> Option<f32> {
        (self.steps > 0.0).then(|| self.ms / self.steps * steps as f32)
    }
}
