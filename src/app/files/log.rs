//! An output that is written as the run goes, in whole rows.

use std::{
    io::{self, Write},
    path::{Path, PathBuf},
};

use super::destination::Destination;
use crate::app::{output, signals::Hold};

/// A pipe takes this many bytes whole or not at all.
const PIPE_BATCH: usize = 4096;
/// Bytes that may wait for a flush.
const BUFFER: usize = 1 << 16;

/// Writing to it never returns an error. It reports its first failure itself, and drops all that follows.
pub struct Log {
    path: PathBuf,
    destination: Destination,
    /// A write to a regular file can be cut by a signal, and never blocks for long.
    is_regular: bool,
    /// `None` after a failure.
    sink: Option<Box<dyn Write>>,
    pending: Vec<u8>,
}

impl Log {
    pub fn create(path: &Path) -> Self {
        let destination = Destination::of(path);
        let opened = destination.open(path);
        let mut log =
            Self { path: path.to_owned(), destination, is_regular: path.is_file(), sink: None, pending: Vec::new() };
        match opened {
            Ok(sink) => log.sink = Some(sink),
            Err(error) => log.fail(&error),
        }
        log
    }

    pub fn is_open(&self) -> bool {
        self.sink.is_some()
    }

    /// Writes what is left, even if that is no whole row. Returns whether all was written.
    pub(super) fn finish(mut self) -> bool {
        self.send(self.pending.len());
        self.is_open()
    }

    /// Writes the first `count` pending bytes.
    fn send(&mut self, count: usize) {
        let Some(sink) = &mut self.sink else { return self.pending.clear() };
        let sent = if self.is_regular {
            let _hold = Hold::new();
            sink.write_all(&self.pending[..count]).and_then(|()| sink.flush())
        } else {
            batches(&self.pending[..count]).try_for_each(|batch| sink.write_all(batch)).and_then(|()| sink.flush())
        };
        self.pending.drain(..count);
        if let Err(error) = sent {
            self.fail(&error);
        }
    }

    fn fail(&mut self, error: &io::Error) {
        self.sink = None;
        match self.destination {
            Destination::Stdout => output::fail_stdout(error),
            _ => output::fail(format_args!("cannot write {}: {error}", self.path.display())),
        }
    }
}

fn whole_rows(bytes: &[u8]) -> Option<usize> {
    bytes.iter().rposition(|&byte| byte == b'\n').map(|last| last + 1)
}

/// Runs of at most `PIPE_BATCH` bytes, which end with a row wherever one fits.
fn batches(mut bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let most = bytes.len().min(PIPE_BATCH);
        bytes.split_off(..whole_rows(&bytes[..most]).unwrap_or(most)).filter(|batch| !batch.is_empty())
    })
}

impl Write for Log {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.pending.extend_from_slice(bytes);
        if self.pending.len() >= BUFFER {
            self.flush()?;
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        if let Some(count) = whole_rows(&self.pending) {
            self.send(count);
        }
        Ok(())
    }
}
