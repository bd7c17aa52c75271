//! What grows with the world, and what must not.

use std::{
    process::{Command, Stdio},
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use rockfield::{
    Blast,
    app::{Input, Samples, Scene},
    glam::Vec3,
};

use crate::table::{against, at_least, at_most, note};

/// One lap of each size of world on flat ground, in turns.
pub fn ticks() -> Result<()> {
    const TURN: u64 = 120;
    let mut runs = Vec::new();
    for rocks in [100_000u32, 300_000, 1_000_000, 3_000_000, 10_000_000] {
        let size = (600.0 * (f64::from(rocks) / 1e5).sqrt()).round();
        let scene = crate::build("flat", &[&format!("rocks.count={rocks}"), &format!("world.size={size}")])?;
        runs.push((rocks, scene, Samples::default()));
    }
    for _ in 0..runs[0].1.lap_ticks() / TURN {
        for (_, scene, times) in &mut runs {
            (0..TURN).try_for_each(|_| times.time(|| scene.tick(&Input::default())))?;
        }
    }
    for (rocks, _, times) in &runs {
        note(
            &format!("Tick at {rocks} rocks"),
            format!("median {:.3} ms, p99 {:.3} ms", times.median(), times.quantile(0.99)),
        );
    }
    let (small, large) = (runs[0].2.median(), runs[4].2.median());
    at_most("Median tick: 10,000,000 rocks over 100,000", against(large, small), large / small, 1.25);
    Ok(())
}

/// The Simplified job alone, with every rock of the default field thrown.
pub fn flight() -> Result<()> {
    // One throw lasts under a second, which a busy spell of the machine can cover.
    const THROWS: usize = 20;
    let mut times: [Samples; 2] = Default::default();
    for _ in 0..THROWS {
        let mut runs = Vec::new();
        for (threads, times) in (1..).zip(&mut times) {
            let mut scene = crate::build("flat", &["terrain.height=24"])?;
            ensure!(scene.simulation.blast(&mut scene.world, Blast::new(Vec3::ZERO, 20_000.0, 20.0))? == 100_000);
            runs.push((rayon::ThreadPoolBuilder::new().num_threads(threads).build()?, scene, times));
        }
        for _ in 0..12 {
            for (pool, Scene { simulation, world, .. }, times) in &mut runs {
                pool.install(|| (0..10).for_each(|_| times.time(|| simulation.simplified_step(world))));
            }
        }
    }
    let [one, two] = times.map(|times| times.median());
    let figures = format!("{:.1} against {:.1} ns a rock", one * 10.0, two * 10.0);
    at_least("Simplified job, 100,000 in flight: 1 thread over 2", figures, one / two, 1.6);
    Ok(())
}

/// Bytes, from a line of Linux's status file for a process.
pub fn memory(process: u32, field: &str) -> Option<f64> {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let kibibytes = status.lines().find_map(|line| line.strip_prefix(field))?.trim_matches([':', ' ', '\t', 'k', 'B']);
    Some(kibibytes.parse::<f64>().ok()? * 1024.0)
}

/// One lap of the real command: its peak bytes and its nanoseconds of building, each per rock.
fn simulate(scene: &str) -> Result<(f64, f64)> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_rockfield"));
    let mut child = command.args(["simulate", "--json", "--scene", scene]).stdout(Stdio::piped()).spawn()?;
    let mut peak = f64::NAN;
    while child.try_wait()?.is_none() {
        peak = memory(child.id(), "VmHWM").unwrap_or(peak);
        std::thread::sleep(Duration::from_millis(10));
    }
    let report: serde_json::Value = serde_json::from_slice(&child.wait_with_output()?.stdout)?;
    let number = |field: &str| report[field].as_f64().context("the report lacks a field");
    Ok((peak / number("rocks")?, number("build_ms")? * 1e6 / number("rocks")?))
}

pub fn memory_and_build() -> Result<()> {
    let (mut peaks, mut small, mut large) = (Samples::default(), Samples::default(), Samples::default());
    for _ in 0..3 {
        small.0.push(simulate("million")?.1);
        let (peak, build) = simulate("ten-million")?;
        peaks.0.push(peak);
        large.0.push(build);
    }
    let (peak, small, large) = (peaks.quantile(1.0), small.median(), large.median());
    at_most("Peak bytes a rock of `simulate` at 10,000,000", format!("{:.0} MB", peak * 10.0), peak, 128.0);
    let figures = format!("{large:.0} against {small:.0} ns");
    at_most("Build time a rock: 10,000,000 over 1,000,000", figures, large / small, 1.3);
    Ok(())
}
