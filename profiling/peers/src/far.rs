//! Far motion under a budget, beside a slide of as many rocks as the budget with none.

use anyhow::{Result, ensure};
use rockfield::{
    Blast, Crater, Ground, Scatter, Settings, Shapes, Simulation, Stack,
    glam::{Vec2, Vec3},
};

use crate::{
    heaps::{Run, Tiered},
    race::{TURN, Times},
    row,
};

const BUDGET: usize = 5000;
/// As long as all the rocks of a slide move.
const SLIDE_TICKS: usize = 420;

fn world(ground: Ground, budget: usize) -> Result<Tiered> {
    let mut settings = Settings::default();
    (settings.material.friction, settings.tiers.motion_budget) = (0.55, budget as u32);
    let observer = Vec3::new(0.0, 0.0, ground.size() / 2.0 + 100.0);
    Ok(Tiered::new(&Simulation::new(settings, Some(ground), Shapes::generate(1))?, 512, Some(observer)))
}

/// The stack of `landslide`, made wider or narrower. A larger one gets a larger mountain.
fn slide(count: usize, budget: usize) -> Result<Tiered> {
    let width = (count as f32 / 56_000.0).sqrt();
    let scale = width.max(1.0).round();
    let mut run = world(Ground::mountain(300.0 * scale, 2.0, 170.0 * scale, 1)?, budget)?;
    let stack = Stack { position: Vec2::Y * -75.0 * scale, radius: 28.0 * width, count, radius_range: [0.3, 0.55] };
    run.spawn(&stack.rocks(&run.simulation, 0).unwrap());
    Ok(run)
}

/// Takes turns with the baseline until rocks have taken so many steps. `begin` is part of the first tick.
fn race(name: &str, mut run: Tiered, steps: usize, begin: impl FnOnce(&mut Tiered)) -> Result<()> {
    let (mut times, mut baseline_times) = (Times::default(), Times::default());
    let (mut baseline, mut taken) = (slide(BUDGET, 0)?, 0);
    times.time(|| {
        begin(&mut run);
        run.step();
    });
    while taken < steps {
        for _ in 0..SLIDE_TICKS / TURN {
            (0..TURN).for_each(|_| baseline_times.time(|| baseline.step()));
            for _ in 0..4 * TURN {
                if taken < steps {
                    times.time(|| run.step());
                    taken += run.simulation.report().moved.len();
                    ensure!(run.moving() > BUDGET, "{name}: the budget is no longer reached");
                }
            }
        }
        baseline = slide(BUDGET, 0)?;
    }
    let (mean, used) = (baseline_times.mean(), 100.0 * taken as f64 / (BUDGET * times.0.len()) as f64);
    let first = times.0.remove(0);
    let ticks = [("mean", times.mean()), ("99th percentile", times.quantile(0.99)), ("worst", times.quantile(1.0))];
    let ticks = ticks.into_iter().chain([("first", first)]);
    let ticks: String = ticks.map(|(name, ms)| format!("{name} {ms:.1} ms, {:.2}×; ", ms / mean)).collect();
    row(name, format!("{ticks}5,000 with no budget {mean:.1} ms; {used:.0}% of the budget's pace"));
    Ok(())
}

pub fn slides() -> Result<()> {
    race("Far slide of 56,000", slide(56_000, BUDGET)?, 56_000 * SLIDE_TICKS, |_| ())?;
    race("Far slide of 500,000", slide(500_000, BUDGET)?, 500_000 * 150, |_| ())
}

/// The counts are those that the scatter puts in each circle, on average.
pub fn starts() -> Result<()> {
    let field = || {
        let mut run = world(Ground::flat(600.0)?, BUDGET)?;
        run.simulation.scatter(&mut run.world, &Scatter::new(100_000))?;
        run.step();
        anyhow::Ok(run)
    };
    race("Far blast of 50,000", field()?, 50_000 * 60, |run| {
        run.simulation.blast(&mut run.world, Blast::new(Vec3::ZERO, 240.0, 12.0)).expect("it is within the limits");
    })?;
    race("Far dig under 35,000", field()?, 50_000 * 40, |run| {
        run.simulation.dig(&mut run.world, Crater::new(Vec2::ZERO, 200.0, 10.0)).expect("it is within the limits");
    })
}
