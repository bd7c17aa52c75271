//! Refuses, before the long work, an output that cannot be written or that is also another of the run's files.

use std::{
    fs::{self, File},
    io,
    path::{Path, PathBuf},
};

use super::{
    destination::{Destination, Identity},
    replace::open_beside,
};
use crate::app::{BadInput, signals::Hold};

/// A path, and the flag or setting that gave it.
pub type Named = (&'static str, PathBuf);

pub fn named<'a>(name: &'static str, paths: impl IntoIterator<Item = &'a PathBuf>) -> Vec<Named> {
    paths.into_iter().map(|path| (name, path.clone())).collect()
}

/// What a command will write.
#[derive(Default)]
pub struct Outputs {
    /// Through a `Log`.
    pub logged: Vec<Named>,
    /// Through `replace`.
    pub replaced: Vec<Named>,
}

impl Outputs {
    pub fn is_empty(&self) -> bool {
        self.logged.is_empty() && self.replaced.is_empty()
    }

    /// It leaves every file as it is.
    pub(in crate::app) fn check(&self, inputs: &[Named]) -> Result<(), BadInput> {
        let _hold = Hold::new();
        // Only the file system knows whether two spellings are one file, and only of a file that exists.
        let mut made = Vec::new();
        let outputs = [&self.logged[..], &self.replaced].concat();
        let checked = outputs.iter().enumerate().try_for_each(|(index, output @ (name, path))| {
            if !path.exists() {
                File::create_new(path).map_err(|error| cannot_write(path, error))?;
                made.push(path);
            }
            check_writable(path, index >= self.logged.len()).map_err(|error| cannot_write(path, error))?;
            // A pipe or a terminal can be both read and written.
            let inputs = inputs.iter().filter(|(_, input)| input.is_file());
            check_apart(output, inputs.chain(outputs[..index].iter().filter(|(other, _)| other != name)))
        });
        made.into_iter().try_for_each(|path| fs::remove_file(path).map_err(|error| cannot_write(path, error)))?;
        checked
    }
}

fn check_writable(path: &Path, is_replaced: bool) -> io::Result<()> {
    let destination = Destination::of(path);
    // Opening a named pipe waits for its reader, and closing it again tells the reader that it has ended.
    if matches!(destination, Destination::Stdout | Destination::Stderr) || is_pipe(path) {
        return Ok(());
    }
    File::options().append(true).open(path)?;
    if is_replaced && destination == Destination::File {
        let in_folder = |error: io::Error| io::Error::other(format!("its folder takes no new file: {error}"));
        check_rename(path, open_beside(path).map_err(in_folder)?.as_file())?;
    }
    Ok(())
}

fn check_apart<'a>((name, path): &Named, mut others: impl Iterator<Item = &'a Named>) -> Result<(), BadInput> {
    let identity = Identity::of(path);
    if identity.is_none() || identity == Identity::of(Path::new("/dev/null")) {
        return Ok(());
    }
    let Some((other, _)) = others.find(|(_, other)| Identity::of(other) == identity) else { return Ok(()) };
    let harm = if Destination::of(path) == Destination::File { "overwrite the file" } else { "mix with the text" };
    Err(BadInput(format!("{name} {} would {harm} of {other}: name another", path.display())))
}

#[cfg(unix)]
fn is_pipe(path: &Path) -> bool {
    path.metadata().is_ok_and(|metadata| std::os::unix::fs::FileTypeExt::is_fifo(&metadata.file_type()))
}

#[cfg(not(unix))]
fn is_pipe(path: &Path) -> bool {
    path.starts_with(r"\\.\pipe")
}

/// Whether `ours`, which we made in the same folder, may be renamed onto `path`.
#[cfg(unix)]
fn check_rename(path: &Path, ours: &File) -> io::Result<()> {
    use std::os::unix::fs::MetadataExt;

    const STICKY: u32 = 0o1000;
    let path = path.canonicalize()?;
    let (file, folder, user) = (path.metadata()?, path.with_file_name("").metadata()?, ours.metadata()?.uid());
    if folder.mode() & STICKY != 0 && ![0, file.uid(), folder.uid()].contains(&user) {
        return Err(io::Error::other("only its owner may replace it in that folder"));
    }
    Ok(())
}

#[cfg(not(unix))]
fn check_rename(_: &Path, _: &File) -> io::Result<()> {
    Ok(())
}

fn cannot_write(path: &Path, error: io::Error) -> BadInput {
    BadInput(format!("cannot write {}: {error}", path.display()))
}
