//! What must not grow with the world, or with a heap that rests.

use anyhow::{Context, Result, ensure};
use rockfield::{
    Stack,
    glam::{Vec2, Vec3Swizzles},
};

use crate::{
    heaps::{Run, Tiered, Workload},
    race::{TURN, Times, against},
    row,
    walker::{LAP_TICKS, Ours, Path, Walk},
};

fn lap_in_turns<const RUNS: usize>(runs: &mut [Ours; RUNS]) -> [Times; RUNS] {
    let mut times = [(); RUNS].map(|()| Times::default());
    for _ in 0..LAP_TICKS / TURN {
        for (run, times) in runs.iter_mut().zip(&mut times) {
            (0..TURN).for_each(|_| times.time(|| run.tick()));
        }
    }
    times
}

/// The whole process's peak, through building and a lap. Linux alone tells it.
pub fn memory() -> Result<()> {
    lap_in_turns(&mut [Ours::flat(10_000_000)?]);
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    if let Some(peak) = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.trim().strip_suffix(" kB")) {
        row("Peak memory at 10,000,000", format!("{:.0} bytes a rock", peak.parse::<f64>()? * 1024.0 / 1e7));
    }
    Ok(())
}

pub fn sizes() -> Result<()> {
    let [small, large] = lap_in_turns(&mut [Ours::flat(100_000)?, Ours::flat(10_000_000)?]);
    row("Lap at 100,000: median tick", against("ms", [("", small.median()), ("at 10,000,000", large.median())]));
    Ok(())
}

pub fn round_a_heap() -> Result<()> {
    const ROCKS: usize = 100_000;
    let stack = Stack { position: Vec2::ZERO, radius: 23.0, count: ROCKS, radius_range: [0.3; 2] };
    let workload = Workload::stacked("Heap", stack, 1);
    let mut heap = Tiered::new(&workload.empty, 512, None);
    heap.spawn(&workload.spawns[0]);
    let has_rested = |_| {
        heap.step();
        heap.moving() == 0
    };
    (0..3000).position(has_rested).context("the heap does not come to rest")?;
    let before = heap.poses();

    // The ball brushes the heap's foot, past which a thousandth of the rocks have rolled.
    let foot = Times(before.iter().map(|pose| pose.position.xz().length().into()).collect()).quantile(0.999) as f32;
    let mut runs = [Ours::flat(100_000)?, Ours::new(heap, Path::Circle { radius: foot + 1.5, speed: 5.0 })];
    let [lap, walk] = lap_in_turns(&mut runs);
    let moved = runs[1].run.poses().iter().zip(&before).filter(|(now, then)| now != then).count();
    let counts = runs[1].run.simulation.report().counts;
    ensure!(moved < ROCKS / 100 && counts.full == 512, "the walk moved {moved} rocks, and ended with {counts:?}");
    row("Lap: mean tick", against("ms", [("", lap.mean()), ("round a heap of 100,000", walk.mean())]));
    Ok(())
}
