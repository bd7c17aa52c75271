//! The memory and the time that building a large world takes.

use std::{
    process::{Command, Stdio},
    time::Duration,
};

use anyhow::{Context, Result};
use rockfield::app::Samples;

use crate::table::result;

/// Bytes, from a line of Linux's status file for a process.
pub fn memory(process: u32, field: &str) -> Option<f64> {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let kibibytes = status.lines().find_map(|line| line.strip_prefix(field))?.trim_matches([':', ' ', '\t', 'k', 'B']);
    Some(kibibytes.parse::<f64>().ok()? * 1024.0)
}

/// Some laps of the real command: its peak bytes, its bytes near the end, and its nanoseconds of building,
/// each per rock.
fn simulate(scene: &str) -> Result<[f64; 3]> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_rockfield"));
    let mut child =
        command.args(["simulate", "--json", "--ticks", "12000", "--scene", scene]).stdout(Stdio::piped()).spawn()?;
    let (mut peak, mut resident) = (f64::NAN, Vec::new());
    while child.try_wait()?.is_none() {
        peak = memory(child.id(), "VmHWM").unwrap_or(peak);
        resident.extend(memory(child.id(), "VmRSS"));
        std::thread::sleep(Duration::from_millis(10));
    }
    let report: serde_json::Value = serde_json::from_slice(&child.wait_with_output()?.stdout)?;
    let number = |field: &str| report[field].as_f64().context("the report lacks a field");
    // Half a second before the end, since the last samples see it free its memory.
    let running = *resident.iter().rev().nth(50).context("the run was too short")?;
    let rocks = number("rocks")?;
    Ok([peak, running, number("build_ms")? * 1e6].map(|total| total / rocks))
}

pub fn peak_and_build() -> Result<()> {
    let [mut peaks, mut running, mut small, mut large] = <[Samples; 4]>::default();
    for _ in 0..3 {
        small.0.push(simulate("million")?[2]);
        let [peak, resident, build] = simulate("ten-million")?;
        peaks.0.push(peak);
        running.0.push(resident);
        large.0.push(build);
    }
    let (peak, small, large) = (peaks.quantile(1.0), small.median(), large.median());
    result("Peak bytes a rock of `simulate` at 10,000,000", format!("{:.0} MB", peak * 10.0), peak);
    result("The same while it runs", format!("{:.0} MB", running.median() * 10.0), running.median());
    let figures = format!("{large:.0} against {small:.0} ns");
    result("Build time a rock: 10,000,000 over 1,000,000", figures, large / small);
    Ok(())
}
