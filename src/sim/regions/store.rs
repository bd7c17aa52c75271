//! The contract between the simulation and whatever keeps its saves.

use crate::{error::Error, landscape::Region};

/// Keeps a save as bytes: one header, and one run of bytes for each region. Implement it to put saves into a store
/// of your own. A clone must be a handle to the same store, since a streamed world keeps one to read from.
///
/// The bytes carry their own version and checksums. Report a failure of yours with [`Error::save`].
pub trait Store: Send + Sync + 'static {
    /// The last header that was written. `None` if nothing has been.
    fn header(&self) -> Result<Option<Vec<u8>>, Error>;

    /// The regions that it has, in any order.
    fn regions(&self) -> Result<Vec<Region>, Error>;

    /// The bytes of one of those.
    fn region(&self, region: Region) -> Result<Vec<u8>, Error>;

    /// Applies all of the changes or none. Otherwise a rock that has crossed a border could be lost or doubled.
    fn write(&self, changes: &Changes) -> Result<(), Error>;
}

/// One save's changes to a [`Store`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Changes {
    /// Every region that the store has must be deleted first.
    pub clears: bool,
    /// It replaces the old one.
    pub header: Vec<u8>,
    /// In order of region, and each once.
    pub regions: Vec<RegionChange>,
}

/// New bytes for one region.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RegionChange {
    /// Which.
    pub region: Region,
    /// They go at the end of the region's bytes. Otherwise they replace those.
    pub appends: bool,
    /// Never empty.
    pub bytes: Vec<u8>,
}
