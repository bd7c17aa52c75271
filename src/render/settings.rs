use serde::{Deserialize, Serialize};

use crate::{Error, limits::check};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct GraphicsSettings {
    pub quality: Quality,
    /// Metres to the farthest rock that is drawn.
    pub view_distance: f32,
    /// Radii on screen below which a rock takes the second, third and fourth mesh.
    pub lod_pixels: [f32; 3],
    pub min_rock_pixels: f32,
    pub shadows: bool,
    /// Leaves out the rocks that others or the ground hide.
    pub occlusion: bool,
    pub ambient_occlusion: bool,
    /// With spray, ripples and the flash of a blast.
    pub dust: bool,
    /// Of rocks and the shore in the water.
    pub reflections: bool,
    /// Land and water past the world's edge.
    pub horizon: bool,
    /// Part of a name, or empty.
    pub adapter: String,
    pub present_mode: PresentMode,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Quality {
    Auto,
    Low,
    Medium,
    High,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum PresentMode {
    Vsync,
    Mailbox,
    Immediate,
}

/// What a quality stands for.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Budget {
    pub samples: u32,
    /// Texels a side.
    pub shadow_size: u32,
    /// Blades a square metre at the eye.
    pub grass_density: f32,
}

impl Quality {
    pub(super) fn budget(self) -> Budget {
        let (samples, shadow_size, grass_density) = match self {
            Self::Low => (1, 1024, 50.0),
            Self::Auto | Self::Medium => (4, 2048, 300.0),
            Self::High => (4, 4096, 560.0),
        };
        Budget { samples, shadow_size, grass_density }
    }
}

impl GraphicsSettings {
    pub(crate) fn validate(&self) -> Result<(), Error> {
        check("graphics.view_distance", self.view_distance, 1.0..=100_000.0)?;
        self.lod_pixels.iter().try_for_each(|&pixels| check("graphics.lod_pixels", pixels, 0.0..=10_000.0))?;
        if !self.lod_pixels.is_sorted_by(|a, b| a >= b) {
            return Err(Error::invalid(
                "graphics.lod_pixels",
                format!("({:?}) must run from large to small", self.lod_pixels),
            ));
        }
        check("graphics.min_rock_pixels", self.min_rock_pixels, 0.0..=100.0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct WindSettings {
    pub strength: f32,
    /// Degrees from +x towards +z.
    pub direction: f32,
    pub gust_strength: f32,
}

impl WindSettings {
    pub(crate) fn validate(&self) -> Result<(), Error> {
        check("wind.strength", self.strength, 0.0..=100.0)?;
        check("wind.direction", self.direction, -360.0..=360.0)?;
        check("wind.gust_strength", self.gust_strength, 0.0..=100.0)
    }
}
