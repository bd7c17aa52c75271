//! The stored format, as `docs/save-format.md` describes it.
//!
//! postcard writes fields and variants by position. So these types stand apart from the simulation's, and any
//! change to them needs a new [`VERSION`] and a migration.

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::error::{Error, SaveFault};

pub(super) const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Frame<'a> {
    version: u32,
    /// The CRC-32 of the payload.
    checksum: [u8; 4],
    payload: &'a [u8],
}

#[derive(Serialize, Deserialize)]
pub(super) struct Header {
    pub ground: GroundRecord,
    pub shapes: Vec<ShapeRecord>,
    pub ticks: u64,
    pub next_id: u32,
    /// The region whose corner is the origin.
    pub origin: [i32; 2],
    /// The wrapping sum of the checksums of all regions' frames.
    pub checksum: u32,
    pub game_data: Vec<u8>,
}

#[derive(Serialize, Deserialize)]
pub(super) enum GroundRecord {
    OpenSpace,
    Fixed { size: f32, points: u32, fingerprint: f32 },
    Streamed { size: f32, name: String, generator: u32 },
}

#[derive(Serialize, Deserialize)]
pub(super) struct ShapeRecord {
    pub is_anchored: bool,
    /// Of each variant at radius 1 and mass 1: its volume, and its moments of inertia about x, y and z.
    pub measures: Vec<[f32; 4]>,
}

/// A region is a row of these. The first is the whole region, and each of the others is a patch to it.
#[derive(Serialize, Deserialize)]
pub(super) struct RegionRecord {
    pub region: [i32; 2],
    /// The region from whose corner positions are measured. It is the origin at the time of writing, since a
    /// position about its own region's corner would not come back to the bit.
    pub origin: [i32; 2],
    pub heights: HeightsRecord,
    /// The other regions with rocks that its own lie on.
    pub ties: Vec<[i32; 2]>,
    /// Keys. They are removed before `rocks` are added.
    pub removed: Vec<u64>,
    /// Each replaces a rock with the same key.
    pub rocks: Vec<RockRecord>,
}

#[derive(Serialize, Deserialize)]
pub(super) enum HeightsRecord {
    Unchanged,
    /// Of a fixed ground: the dug heights, each with its index in the lattice.
    Dug(Vec<(u32, f32)>),
    /// Of a streamed ground: all heights row by row, and for each row a bit for each that was dug.
    Tile {
        heights: Vec<f32>,
        dug: Vec<u32>,
    },
}

#[derive(Serialize, Deserialize)]
pub(super) struct RockRecord {
    pub key: u64,
    pub tag: Option<u64>,
    /// Its index and its variant.
    pub shape: [u8; 2],
    pub radius: f32,
    pub mass: f32,
    /// Red, green, blue, wetness and roughness.
    pub appearance: [u8; 5],
    pub position: [f32; 3],
    pub rotation: [f32; 4],
    pub state: StateRecord,
}

#[derive(Serialize, Deserialize)]
pub(super) enum StateRecord {
    /// It rests on the ground alone, or needs no support.
    OnGround,
    OnRocks {
        and_ground: bool,
        keys: Vec<u64>,
    },
    /// It rests on a collider of the caller's, which has no lasting name, or its supports were not known yet.
    Unsurveyed,
    Moving {
        linear: [f32; 3],
        angular: [f32; 3],
    },
}

/// What is known of a stored region without reading it.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Summary {
    /// The wrapping sum of its frames' checksums.
    pub checksum: u32,
    /// The bytes of its first frame, and of all.
    pub whole_bytes: usize,
    pub bytes: usize,
}

impl Summary {
    /// With one more frame, which must come from [`encode`].
    pub fn plus(self, frame: &[u8]) -> Self {
        let checksum = postcard::from_bytes::<Frame>(frame).map_or(0, |frame| u32::from_le_bytes(frame.checksum));
        let whole_bytes = if self.bytes == 0 { frame.len() } else { self.whole_bytes };
        Self { checksum: self.checksum.wrapping_add(checksum), whole_bytes, bytes: self.bytes + frame.len() }
    }
}

pub(super) fn damaged(what: impl std::fmt::Display) -> Error {
    Error::save(SaveFault::Damaged, format!("the save is damaged: {what}"))
}

pub(super) fn newer(version: impl std::fmt::Display) -> Error {
    let message =
        format!("the save has format version {version}, and this build reads up to {VERSION}: use a newer rockfield");
    Error::save(SaveFault::Newer, message)
}

pub(super) fn encode(record: &impl Serialize) -> Vec<u8> {
    let payload = postcard::to_stdvec(record).expect("records hold only numbers and lists");
    let frame = Frame { version: VERSION, checksum: crc32fast::hash(&payload).to_le_bytes(), payload: &payload };
    postcard::to_stdvec(&frame).expect("a frame holds only numbers and bytes")
}

/// The first frame's record, and the bytes after it. `name` is for the message.
pub(super) fn decode<T: DeserializeOwned>(bytes: &[u8], name: impl std::fmt::Display) -> Result<(T, &[u8]), Error> {
    let cut_off = |_| damaged(format_args!("{name} is cut off"));
    let (Frame { version, checksum, payload }, rest) = postcard::take_from_bytes(bytes).map_err(cut_off)?;
    if crc32fast::hash(payload) != u32::from_le_bytes(checksum) || version == 0 {
        return Err(damaged(format_args!("{name} fails its checksum")));
    } else if version > VERSION {
        return Err(newer(version));
    }
    Ok((postcard::from_bytes(payload).map_err(cut_off)?, rest))
}

/// A region's frames, merged, with each rock's `origin` and in order of key.
pub(super) struct StoredRegion {
    pub summary: Summary,
    pub heights: HeightsRecord,
    pub ties: Vec<[i32; 2]>,
    pub rocks: Vec<([i32; 2], RockRecord)>,
}

impl StoredRegion {
    pub fn decode(region: crate::Region, mut bytes: &[u8]) -> Result<Self, Error> {
        let (mut summary, mut records) = (Summary::default(), Vec::new());
        while records.is_empty() || !bytes.is_empty() {
            let (record, rest) = decode::<RegionRecord>(bytes, region)?;
            if record.region != [region.x, region.z] {
                return Err(damaged(format_args!("{region} has the bytes of another")));
            }
            (summary, bytes) = (summary.plus(&bytes[..bytes.len() - rest.len()]), rest);
            records.push(record);
        }
        let mut merged = Self { summary, heights: HeightsRecord::Unchanged, ties: Vec::new(), rocks: Vec::new() };
        // From the last patch back, so that a rock's newest record comes first.
        let mut outdated = FxHashSet::default();
        while let Some(RegionRecord { origin, heights, ties, removed, mut rocks, .. }) = records.pop() {
            rocks.retain(|rock| !outdated.contains(&rock.key));
            if !records.is_empty() {
                outdated.extend(rocks.iter().map(|rock| rock.key).chain(removed));
            }
            merged.rocks.extend(rocks.into_iter().map(|rock| (origin, rock)));
            merged.ties.extend(ties);
            merged.heights = heights;
        }
        merged.rocks.sort_unstable_by_key(|(_, rock)| rock.key);
        Ok(merged)
    }
}
