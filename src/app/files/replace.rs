//! An output that is written whole or not at all.

use std::{
    io::{self, Write},
    path::Path,
};

use atomic_write_file::AtomicWriteFile;

use super::{destination::Destination, log::Log};
use crate::app::{output, signals::Hold};

/// If the run is interrupted, the old file stays. It reports a failure itself, and returns whether all went well.
pub fn replace(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> bool {
    let written = if Destination::of(path) == Destination::File {
        write_beside(path, write).map(|()| true)
    } else {
        let mut log = Log::create(path);
        write(&mut log).map(|()| log.finish())
    };
    written.unwrap_or_else(|error| {
        output::fail(format_args!("cannot write {}: {error}", path.display()));
        false
    })
}

fn write_beside(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let hold = Hold::new();
    let mut file = open_beside(path)?;
    write(&mut UntilSignal(&mut file, &hold))?;
    file.commit()
}

/// A temporary file that takes the place of `path` when it is committed, and is removed if it is dropped.
pub(super) fn open_beside(path: &Path) -> io::Result<AtomicWriteFile> {
    // Through a link, so that the link stays one.
    AtomicWriteFile::open(path.canonicalize().as_deref().unwrap_or(path))
}

/// Fails as soon as a signal waits, so that a long dump does not delay the end.
struct UntilSignal<'a>(&'a mut AtomicWriteFile, &'a Hold);

impl Write for UntilSignal<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.1.is_signalled() { Err(io::Error::other("a signal arrived")) } else { self.0.write(bytes) }
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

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
            assert_eq!((written, &*fs::read_to_string(&path).unwrap()), (expected == "new", expected));
            assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
        }
    }
}
