//! The commands that run to an end and report. `run` is in `window`.

pub(super) mod bench;
mod bench_report;
pub(super) mod screenshot;
pub(super) mod simulate;
