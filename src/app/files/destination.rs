//! What an output's path leads to.

use std::{
    fs::File,
    io::{self, Write},
    path::Path,
};

pub(super) use identity::Identity;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Destination {
    /// Opening these again would lose the shell's position in a file, or erase it.
    Stdout,
    Stderr,
    /// A device, a pipe, or another file that the shell has opened. It is added to, and never replaced.
    Stream,
    File,
}

impl Destination {
    pub fn of(path: &Path) -> Self {
        let identity = Identity::of(path);
        let is_descriptor = path.starts_with("/dev/fd") || path.starts_with("/proc");
        match identity {
            None => Self::File,
            _ if identity == Identity::stdout() => Self::Stdout,
            _ if identity == Identity::stderr() => Self::Stderr,
            _ if is_descriptor || !(path.is_file() || path.is_dir()) => Self::Stream,
            _ => Self::File,
        }
    }

    /// It empties a `File`.
    pub fn open(self, path: &Path) -> io::Result<Box<dyn Write>> {
        Ok(match self {
            Self::Stdout => Box::new(io::stdout()),
            Self::Stderr => Box::new(io::stderr()),
            Self::Stream => Box::new(File::options().append(true).open(path)?),
            Self::File => Box::new(File::create(path)?),
        })
    }
}

#[cfg(unix)]
mod identity {
    use std::{
        fs::{File, Metadata},
        io,
        os::{fd::AsFd, unix::fs::MetadataExt},
        path::Path,
    };

    /// It is equal for all spellings of one file. Finding it opens nothing, since a named pipe would block.
    #[derive(PartialEq)]
    pub struct Identity {
        device: u64,
        inode: u64,
    }

    impl Identity {
        pub fn of(path: &Path) -> Option<Self> {
            path.metadata().ok().map(Self::new)
        }

        pub fn stdout() -> Option<Self> {
            Self::of_stream(io::stdout())
        }

        pub fn stderr() -> Option<Self> {
            Self::of_stream(io::stderr())
        }

        fn of_stream(stream: impl AsFd) -> Option<Self> {
            File::from(stream.as_fd().try_clone_to_owned().ok()?).metadata().ok().map(Self::new)
        }

        fn new(metadata: Metadata) -> Self {
            Self { device: metadata.dev(), inode: metadata.ino() }
        }
    }
}

#[cfg(not(unix))]
mod identity {
    use same_file::Handle;

    /// It is equal for all spellings of one file.
    #[derive(PartialEq)]
    pub struct Identity(Handle);

    impl Identity {
        pub fn of(path: &std::path::Path) -> Option<Self> {
            Handle::from_path(path).ok().map(Self)
        }

        pub fn stdout() -> Option<Self> {
            Handle::stdout().ok().map(Self)
        }

        pub fn stderr() -> Option<Self> {
            Handle::stderr().ok().map(Self)
        }
    }
}
