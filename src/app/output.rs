//! Results, messages and progress. None of these panics on a closed pipe, as `println!` does.

use std::{
    fmt::Display,
    fs::{self, File},
    io::{self, Write},
    path::Path,
};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::BadInput;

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

pub(super) fn create(path: &Path) -> Result<File, BadInput> {
    File::create(path).map_err(|error| cannot_write(path, error))
}

/// Refuses a path that cannot be written, before the long work, and leaves the file as it is.
pub(super) fn check_writable(path: &Path) -> Result<(), BadInput> {
    let tried = match File::create_new(path) {
        Ok(_) => fs::remove_file(path),
        Err(_) if path.exists() => File::options().append(true).open(path).map(drop),
        Err(error) => Err(error),
    };
    tried.map_err(|error| cannot_write(path, error))
}

fn cannot_write(path: &Path, error: io::Error) -> BadInput {
    BadInput(format!("cannot write {}: {error}", path.display()))
}
