//! The files that a command writes. None destroys an input or another output.

use std::{
    fs::{self, File},
    io::{self, Write},
    path::{Path, PathBuf},
};

use anyhow::Context;
use atomic_write_file::AtomicWriteFile;
use same_file::{Handle, is_same_file};

use super::BadInput;

/// A path, and the flag or setting that gave it.
pub(super) type Named = (&'static str, PathBuf);

pub(super) fn named<'a>(name: &'static str, paths: impl IntoIterator<Item = &'a PathBuf>) -> Vec<Named> {
    paths.into_iter().map(|path| (name, path.clone())).collect()
}

/// Refuses, before the long work, an output that cannot be written or that is also another of the
/// run's files. It leaves every file as it is.
pub(super) fn check_outputs(outputs: &[Named], inputs: &[Named]) -> Result<(), BadInput> {
    // Only the file system knows whether two spellings are one file, and only of a file that exists.
    let mut made = Vec::new();
    let checked = outputs.iter().enumerate().try_for_each(|(index, (name, path))| {
        if is_stream(path) {
            return Ok(());
        }
        if path.exists() {
            File::options().append(true).open(path).map_err(|error| cannot_write(path, error))?;
        } else {
            File::create_new(path).map_err(|error| cannot_write(path, error))?;
            made.push(path);
        }
        let mut others = inputs.iter().chain(outputs[..index].iter().filter(|(other, _)| other != name));
        match others.find(|(_, other)| other.is_file() && is_same_file(path, other).unwrap_or(false)) {
            Some((other, _)) => {
                Err(BadInput(format!("{name} {} would overwrite the file of {other}: name another", path.display())))
            }
            None => Ok(()),
        }
    });
    made.into_iter().try_for_each(|path| fs::remove_file(path).map_err(|error| cannot_write(path, error)))?;
    checked
}

/// A device or a pipe, which holds nothing to destroy and cannot be replaced.
fn is_stream(path: &Path) -> bool {
    path.exists() && !path.is_file() && !path.is_dir()
}

/// For an output that is of use even if it is cut short.
pub(super) fn create(path: &Path) -> Result<File, BadInput> {
    File::create(path).map_err(|error| cannot_write(path, error))
}

/// Writes a file whole or not at all: if the run is interrupted, the old one stays.
pub(super) fn replace(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> anyhow::Result<()> {
    let attempt = || {
        if is_stream(path) {
            return write(&mut File::create(path)?);
        }
        if matches!((Handle::from_path(path), Handle::stdout()), (Ok(file), Ok(stdout)) if file == stdout) {
            return write(&mut io::stdout());
        }
        // Through a link, so that the link stays one.
        let mut file = AtomicWriteFile::open(path.canonicalize().as_deref().unwrap_or(path))?;
        write(&mut file)?;
        file.commit()
    };
    attempt().with_context(|| format!("cannot write {}", path.display()))
}

fn cannot_write(path: &Path, error: io::Error) -> BadInput {
    BadInput(format!("cannot write {}: {error}", path.display()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_old_file_stays_until_the_new_one_is_whole() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("dump.csv");
        fs::write(&path, "old").unwrap();
        for (outcome, expected) in [(Err(io::ErrorKind::Interrupted.into()), "old"), (Ok(()), "new")] {
            let written = replace(&path, |file| {
                file.write_all(b"new")?;
                assert_eq!(fs::read_to_string(&path)?, "old");
                outcome
            });
            assert_eq!((written.is_ok(), &*fs::read_to_string(&path).unwrap()), (expected == "new", expected));
            assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
        }
    }
}
