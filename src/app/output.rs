//! Results, messages and progress. None of these panics on a closed pipe, as `println!` does.

use std::{
    fmt::Display,
    io::{self, Write},
};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

pub(super) fn print(result: impl Display) -> anyhow::Result<()> {
    Ok(writeln!(io::stdout(), "{result}")?)
}

pub(super) fn note(message: impl Display) {
    // With standard error closed there is nobody to tell.
    let _ = writeln!(io::stderr(), "{message}");
}

/// Shown only on a terminal, and cleared when dropped.
pub(super) fn progress_bar(task: &'static str, steps: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{msg:12} {wide_bar} {percent:>3}% {eta}").expect("the template is valid");
    ProgressBar::new(steps).with_style(style).with_message(task).with_finish(ProgressFinish::AndClear)
}

/// Runs `work`, which reports the share that is done.
pub(super) fn with_progress<T>(task: &'static str, work: impl FnOnce(&dyn Fn(f32)) -> T) -> T {
    let bar = progress_bar(task, 100);
    work(&|share| bar.set_position((share * 100.0) as u64))
}
