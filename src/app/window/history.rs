//! Recent frames, the worst ones, and what holds the frame rate down.

use std::collections::VecDeque;

use serde::Serialize;

use crate::{
    app::{Scene, StageTimes, tracy},
    render::Measured,
};

pub(super) const RECENT_FRAMES: usize = 120;
const WORST_FRAMES: usize = 4;
/// The first frames fill caches, and say nothing about spikes.
const WARM_UP_FRAMES: u64 = 5;

/// A slow frame.
#[derive(Clone, Debug, Serialize)]
pub(in crate::app) struct Spike {
    pub tick: u64,
    pub cpu_ms: f32,
    pub slowest_stage: &'static str,
    pub stage_ms: f32,
    pub full: usize,
    pub moving: usize,
    pub promotions: usize,
}

impl Spike {
    pub fn new(scene: &Scene, cpu_ms: f32, stages: &StageTimes) -> Self {
        let ((slowest_stage, stage_ms), counts) = (stages.slowest(), scene.simulation.report().counts);
        Self {
            tick: scene.simulation.ticks(),
            cpu_ms,
            slowest_stage,
            stage_ms,
            full: counts.full,
            moving: counts.moving,
            promotions: scene.promotions(),
        }
    }

    /// Joins a list of at most `keep`, worst first, if it is bad enough, and then tells Tracy.
    pub fn enter(self, worst: &mut Vec<Self>, keep: usize) {
        let rank = worst.partition_point(|other| other.cpu_ms >= self.cpu_ms);
        if rank < keep {
            let Self { tick, cpu_ms, slowest_stage, stage_ms, full, moving, promotions } = self;
            tracy::message(&format!(
                "slow frame at tick {tick}: {cpu_ms:.2} ms, {slowest_stage} {stage_ms:.2} ms; {full} full, {moving} moving, {promotions} promoted"
            ));
            worst.insert(rank, self);
            worst.truncate(keep);
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Bound {
    Cpu,
    Gpu,
    Vsync,
}

/// All in milliseconds. Under vsync, work that overruns a `refresh` waits for the next, so a frame
/// can be bound by work that fills only half of it.
fn bound(cpu: f32, gpu: Option<f32>, frame: f32, refresh: Option<f32>) -> Bound {
    let gpu = gpu.unwrap_or(if refresh.is_some_and(|refresh| frame < refresh * 1.2) { 0.0 } else { frame - cpu });
    match refresh {
        Some(refresh) if cpu.max(gpu) < refresh * 0.9 => Bound::Vsync,
        _ if cpu >= gpu => Bound::Cpu,
        _ => Bound::Gpu,
    }
}

#[derive(Default)]
pub(super) struct History {
    /// Each frame's whole milliseconds, and its stages'.
    pub recent: VecDeque<(f32, StageTimes)>,
    pub worst: Vec<Spike>,
    pub measured: Measured,
    pub frames: u64,
}

impl History {
    pub fn add(&mut self, scene: &Scene, frame_ms: f32, stages: StageTimes) {
        self.frames += 1;
        if self.recent.len() == RECENT_FRAMES {
            self.recent.pop_front();
        }
        self.recent.push_back((frame_ms, stages));
        if self.frames > WARM_UP_FRAMES {
            Spike::new(scene, stages.working(), &stages).enter(&mut self.worst, WORST_FRAMES);
        }
    }

    /// Over the last frames: few enough to follow a change, enough to be read.
    pub fn mean(&self, figure: impl Fn(f32, &StageTimes) -> f32) -> f32 {
        let last = self.recent.iter().rev().take(30);
        last.clone().map(|(frame_ms, stages)| figure(*frame_ms, stages)).sum::<f32>() / last.len().max(1) as f32
    }

    /// `refresh_ms` is the display's period, with vsync on.
    pub fn bound(&self, refresh_ms: Option<f32>) -> Bound {
        bound(
            self.mean(|_, stages| stages.working()),
            self.measured.gpu_ms().map(|ms| ms as f32),
            self.mean(|frame_ms, _| frame_ms),
            refresh_ms,
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn thirty_frames_a_second_are_blamed_on_what_overran_the_refresh() {
        assert_eq!(bound(2.0, Some(18.0), 33.3, Some(16.7)), Bound::Gpu);
        assert_eq!(bound(18.0, Some(3.0), 33.3, Some(16.7)), Bound::Cpu);
        assert_eq!(bound(2.0, Some(3.0), 33.3, Some(33.3)), Bound::Vsync);
        assert_eq!(bound(2.0, None, 33.3, Some(16.7)), Bound::Gpu);
        assert_eq!(bound(2.0, Some(1.0), 2.1, None), Bound::Cpu);
    }
}
