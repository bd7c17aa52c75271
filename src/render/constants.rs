//! The numbers that the passes share with their shaders.

pub(super) const CAMERA_VIEW: usize = 4;

pub(super) const VIEWS: usize = CAMERA_VIEW + 1;

/// Metres to the last blade, and to where the density has halved.
pub(super) const GRASS_REACH: f32 = 104.0;

pub(super) const GRASS_FALLOFF: f32 = 18.0;

pub(super) const GRASS_LEVELS: usize = 3;

/// Segments of the finest blade.
pub(super) const BLADE_ROWS: usize = 5;

pub(super) const GRASS_SLICES: usize = 8;

/// Chunks a side of the window about the eye in which trails are shown.
pub(super) const TRAIL_CHUNKS: i32 = 32;

/// Slots that are culled as one.
pub(super) const CELL_SLOTS: usize = 128;

/// What fits wgpu's default limit of 128 MiB a binding.
pub(super) const PAGE_SLOTS: usize = 1 << 22;

pub(super) const TIER_BITS: u8 = 3;

/// The rock is not in the cached shadow map.
pub(super) const FLAG_LIVE: u8 = 4;

pub(super) const FLAG_PLAYER: u8 = 8;

/// The mesh is in the world's frame.
pub(super) const FLAG_WALLS: u8 = 16;

/// It is a piece of a broken rock, and its seed is its variant.
pub(super) const FLAG_PIECE: u8 = 32;

/// Cells a side, at any stride.
pub(super) const PATCH_CELLS: i32 = 16;

/// A patch nearer than this many of its own widths is split. With less, a patch could begin to
/// flatten while a finer one still borders it.
pub(super) const SPLIT_DISTANCE: f32 = 2.5;

/// The most metres that the ranges past the edge add to the ground's height.
pub(super) const OUTLAND_HEIGHT: f32 = 420.0;
