//! Results, messages and progress. None of these panics on a closed pipe, as `println!` does.

use std::{
    fmt::Display,
    io::{self, Write},
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

static HAS_FAILED: AtomicBool = AtomicBool::new(false);
static IS_STDOUT_LOST: AtomicBool = AtomicBool::new(false);

pub(super) fn print(result: impl Display) {
    if let Err(error) = io::stdout().write_all(format!("{result}\n").as_bytes()) {
        fail_stdout(&error);
    }
}

/// Reports that an output is lost. The run goes on for the others, and ends with exit code 1.
pub(super) fn fail(message: impl Display) {
    HAS_FAILED.store(true, Relaxed);
    note(format_args!("error: {message}"));
}

/// A reader that closes standard output has seen all that it wants, which is no failure.
pub(super) fn fail_stdout(error: &io::Error) {
    if !IS_STDOUT_LOST.swap(true, Relaxed) && error.kind() != io::ErrorKind::BrokenPipe {
        fail(format_args!("cannot write to standard output: {error}"));
    }
}

pub(super) fn has_failed() -> bool {
    HAS_FAILED.load(Relaxed)
}

pub(super) fn is_stdout_lost() -> bool {
    IS_STDOUT_LOST.load(Relaxed)
}

pub(super) fn warn(message: impl Display) {
    note(format_args!("warning: {message}"));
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
