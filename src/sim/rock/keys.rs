//! What names a rock for longer than its entity does.

use super::Rock;
use crate::landscape::Region;

/// On a rock of a streamed world's generator: its key. Any other rock's key is its id.
pub(crate) struct Generated(pub u64);

/// On a rock that the game has tagged.
pub(crate) struct Tag(pub u64);

/// Keys from here on are generated. All keys are below 2^53, so they survive a reader that parses them as f64.
pub(crate) const FIRST_GENERATED: u64 = 1 << 52;

impl Generated {
    /// Of the rock that a region generates at this index.
    pub(crate) fn key(region: Region, index: usize) -> u64 {
        let [x, z] = [region.x, region.z].map(|place| u64::from(place as u16));
        FIRST_GENERATED | x << 36 | z << 20 | index as u64
    }
}

#[inline]
pub(crate) fn key_of(rock: &Rock, generated: Option<&Generated>) -> u64 {
    generated.map_or(rock.id.into(), |generated| generated.0)
}
