//! A slide of rocks that break, what being breakable costs a rock that does not, and adding shapes.

use std::time::Instant;

use anyhow::{Result, ensure};
use rockfield::{
    Shapes,
    app::{Input, Scene},
};

use crate::{
    build,
    table::{against, note, result},
};

/// Milliseconds.
fn timed_tick(scene: &mut Scene) -> Result<f64> {
    let start = Instant::now();
    scene.tick(&Input::default())?;
    Ok(start.elapsed().as_secs_f64() * 1e3)
}

pub fn all() -> Result<()> {
    slide()?;
    unbroken()?;
    added_shapes()
}

/// The slide is the same work each time, so each tick's better time of two leaves out the machine's own spikes.
fn slide() -> Result<()> {
    const TICKS: usize = 900;
    let stack = "stacks=[{position=[0, -75], radius=20, count=10000, radius_range=[0.3, 0.55]}]";
    let (mut times, mut breaks, mut rocks) = ([f64::MAX; TICKS], 0, 0);
    for _ in 0..2 {
        let mut scene = build("landslide", &[stack, "rocks.count=0", "rocks.breaking_speed=8"])?;
        breaks = 0;
        for time in &mut times {
            *time = time.min(timed_tick(&mut scene)?);
            breaks += scene.simulation.report().broken.len();
        }
        rocks = scene.simulation.report().counts.total();
    }
    ensure!(breaks > 1000, "only {breaks} rocks broke");
    let (mean, worst) = (times.iter().sum::<f64>() / TICKS as f64, times.into_iter().fold(0.0, f64::max));
    let figures = format!("{}; {breaks} breaks leave {rocks} rocks", against(worst, mean));
    result("A slide of 10,000 breakable rocks: worst tick over the mean", figures, worst / mean);
    Ok(())
}

fn unbroken() -> Result<()> {
    let mut scenes = [build("column", &["rocks.breaking_speed=30"])?, build("column", &[])?];
    let mut times = [0.0; 2];
    for _ in 0..300 {
        for (scene, time) in scenes.iter_mut().zip(&mut times) {
            *time += timed_tick(scene)? / 300.0;
        }
    }
    let [breakable, plain] = scenes.each_ref().map(|scene| scene.simulation.state_hash(&scene.world));
    ensure!(breakable == plain, "a rock has broken");
    result(
        "Mean tick of `column` with a strength that holds, over none",
        against(times[0], times[1]),
        times[0] / times[1],
    );
    Ok(())
}

fn added_shapes() -> Result<()> {
    let (mut scene, mut worst, mut worst_tick) = (build("million", &[])?, 0.0f64, 0.0f64);
    (0..60).try_for_each(|_| scene.tick(&Input::default()))?;
    for shape in (2..9).flat_map(|seed| Shapes::generate(seed).as_slice().to_vec()) {
        let start = Instant::now();
        scene.simulation.add_shape(shape)?;
        worst = worst.max(start.elapsed().as_secs_f64() * 1e3);
        worst_tick = worst_tick.max(timed_tick(&mut scene)?);
    }
    let figures = format!("{worst:.2} ms for the slowest call, and {worst_tick:.2} ms for the slowest tick after one");
    note("Adding 56 shapes among 1,000,000 rocks", figures);
    Ok(())
}
