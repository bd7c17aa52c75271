//! The components of a grass chunk, which the app keeps up to date and the renderer reads.

use glam::{IVec2, Vec2};

/// Metres a side.
pub(crate) const CHUNK_SIZE: f32 = 8.0;
/// Patches a side in a chunk's trail.
pub(crate) const PATCHES: i32 = 16;
/// Seconds for flattened grass to stand up.
pub(crate) const RECOVERY_TIME: f32 = 4.0;

/// Chunk (0, 0) has its low corner at the origin.
pub(crate) struct GrassChunk(pub IVec2);

/// How the grass of one patch was last pressed. It springs back as a function of time alone, so
/// recovery costs the CPU nothing.
#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(crate) struct Press {
    /// The way it lies; of length 1 when flat.
    pub bend: Vec2,
    /// Seconds of simulated time.
    pub time: f32,
}

/// On awake chunks that have been pressed and have not yet recovered.
pub(crate) struct Trail {
    pub presses: [Press; (PATCHES * PATCHES) as usize],
    /// Of the latest press.
    pub time: f32,
}
