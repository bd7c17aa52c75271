//! The time of each stage of a frame, taken from the spans that Tracy gets too.

use std::{cell::RefCell, time::Instant};

use tracing::{Subscriber, span};
use tracing_subscriber::{Layer, layer::Context, registry::LookupSpan};

/// The spans that are timed, in the order of a frame. A stage's time leaves out the stages inside it.
pub const STAGES: [&str; 43] = [
    "input",
    "move_observers",
    "dig",
    "blast",
    "pour",
    "before_physics",
    "survey_level",
    "stream",
    "follow_level",
    "regroup",
    "apply_forces",
    "foresee_impacts",
    "find_contacts",
    "touch_level",
    "solve_contacts",
    "list_impacts",
    "hand_over",
    "show_rocks",
    "physics_step",
    "read_back",
    "simplified_step",
    "break_rocks",
    "mutual_gravity",
    "update_grid",
    "settle",
    "step_far",
    "wake_nearby",
    "update_tiers",
    "update_grass",
    "raise_dust",
    "upload_instances",
    "cull",
    "shadows",
    "opaque",
    "occlusion",
    "ambient_occlusion",
    "water",
    "dust",
    "tone_map",
    "overlay",
    "submit",
    "present",
    "wait_for_gpu",
];
/// The stages from here on wait for the GPU or the display.
pub(super) const WORKING_STAGES: usize = STAGES.len() - 2;

/// Milliseconds, in the order of [`STAGES`].
#[derive(Clone, Copy, Debug)]
pub struct StageTimes(pub [f32; STAGES.len()]);

impl Default for StageTimes {
    fn default() -> Self {
        Self([0.0; STAGES.len()])
    }
}

impl StageTimes {
    /// The times of this thread since the last call.
    pub fn take() -> Self {
        CLOCK.with_borrow_mut(|(_, times)| std::mem::take(times))
    }

    pub fn working(&self) -> f32 {
        self.0[..WORKING_STAGES].iter().sum()
    }

    pub fn waiting(&self) -> f32 {
        self.0[WORKING_STAGES..].iter().sum()
    }

    pub fn slowest(&self) -> (&'static str, f32) {
        STAGES.into_iter().zip(self.0).take(WORKING_STAGES).max_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or_default()
    }
}

thread_local! {
    /// The stages that are open, with when each began, and the times so far.
    static CLOCK: RefCell<(Vec<(usize, Instant)>, StageTimes)> = RefCell::default();
}

/// The tracing layer that fills [`StageTimes`].
pub struct StageClock;

fn stage<S: Subscriber + for<'a> LookupSpan<'a>>(id: &span::Id, context: &Context<S>) -> Option<usize> {
    let name = context.metadata(id)?.name();
    STAGES.iter().position(|&stage| stage == name)
}

impl<S: Subscriber + for<'a> LookupSpan<'a>> Layer<S> for StageClock {
    fn on_enter(&self, id: &span::Id, context: Context<S>) {
        if let Some(stage) = stage(id, &context) {
            CLOCK.with_borrow_mut(|(open, _)| open.push((stage, Instant::now())));
        }
    }

    fn on_exit(&self, id: &span::Id, context: Context<S>) {
        CLOCK.with_borrow_mut(|(open, times)| {
            if let Some((stage, start)) = stage(id, &context).and_then(|_| open.pop()) {
                let spent = start.elapsed().as_secs_f32() * 1e3;
                times.0[stage] += spent;
                if let Some(&(outer, _)) = open.last() {
                    times.0[outer] -= spent;
                }
            }
        });
    }
}
