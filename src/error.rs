//! What the library refuses, and why.

use std::fmt::Display;

/// A refused argument. The call that returns one has changed nothing.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A value is out of its range, or at odds with another.
    #[error("{key} {problem}")]
    Invalid {
        /// The argument, or the setting as TOML spells it: `tiers.full_radius`.
        key: String,
        /// The value and what it should be.
        problem: String,
    },
    /// The points of a shape enclose no volume.
    #[error("the shape is flat or empty, so it has no volume")]
    FlatShape,
    /// The entity is gone, or is not a rock.
    #[error("entity {0:?} is not a rock")]
    NotARock(hecs::Entity),
    /// A save could not be read or written. Its store is as it was.
    #[error("{message}")]
    Save {
        /// The kind of failure.
        fault: SaveFault,
        /// What happened, and how to mend it.
        message: String,
    },
}

/// Why a save could not be read or written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SaveFault {
    /// The file holds something else.
    NotASave,
    /// Its bytes have changed, or some are missing.
    Damaged,
    /// A later release wrote it.
    Newer,
    /// It belongs to other ground or other shapes.
    OtherWorld,
    /// Something else has it open.
    Locked,
    /// There is no room to write it.
    DiskFull,
    /// Any other failure of the store.
    Io,
}

impl Error {
    /// For a [`Store`](crate::Store) of your own to report a failure.
    pub fn save(fault: SaveFault, message: impl Display) -> Self {
        Self::Save { fault, message: message.to_string() }
    }

    /// For a backend of your own to refuse something. The message is the key followed by the problem.
    pub fn invalid(key: &str, problem: impl Into<String>) -> Self {
        Self::Invalid { key: key.to_owned(), problem: problem.into() }
    }
}
