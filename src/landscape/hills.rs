//! Generated terrain.

use fastnoise_lite::{FastNoiseLite, FractalType};
use glam::Vec2;
use rand::RngExt;

use super::{Ground, Purpose, stream};
use crate::{error::Error, limits::check};

/// Metres from one hilltop to the next.
const WAVELENGTH: f32 = 260.0;
/// Metres. The basin lies between the two loops of the player's lap.
const BASIN_CENTRE: Vec2 = Vec2::new(8.0, -84.0);
const BASIN_RADII: Vec2 = Vec2::new(92.0, 66.0);
/// Shares of the full height: the lowest land outside the basin, and the meadow's own relief.
const LOWLAND: f32 = 0.15;
const MEADOW_RELIEF: f32 = 0.22;

fn noise(seed: u64) -> FastNoiseLite {
    let mut noise = FastNoiseLite::with_seed(stream(seed, Purpose::Hills, 0).random());
    noise.set_frequency(Some(1.0 / WAVELENGTH));
    noise.set_fractal_type(Some(FractalType::FBm));
    noise.set_fractal_octaves(Some(4));
    noise.set_fractal_gain(Some(0.36));
    noise
}

impl Ground {
    /// The metres that generated hills may be high.
    pub const HEIGHTS: std::ops::RangeInclusive<f32> = 0.0..=4000.0;

    /// Rolling hills that span y = 0 to `height` metres, with a basin near the origin that holds a
    /// lake up to about an eighth of that height.
    pub fn hills(size: f32, height: f32, seed: u64) -> Result<Self, Error> {
        Self::hills_with_cells(size, Self::CELL_SIZE, height, seed)
    }

    /// [`hills`](Self::hills), with the cells of [`from_fn_with_cells`](Self::from_fn_with_cells).
    pub fn hills_with_cells(size: f32, cell_size: f32, height: f32, seed: u64) -> Result<Self, Error> {
        check("terrain.height", height, Self::HEIGHTS)?;
        if height == 0.0 {
            return Self::from_fn_with_cells(size, cell_size, |_, _| 0.0);
        }
        let noise = noise(seed);
        let shape = Self::from_fn_with_cells(size, cell_size, |x, z| {
            let point = Vec2::new(x, z);
            let hills = noise.get_noise_2d(x, z) * 0.5 + 0.5;
            let outland = smoothstep(70.0, 270.0, point.length());
            let land = LOWLAND + hills * (MEADOW_RELIEF + outland * 0.5) + outland * 0.13;
            let bays = noise.get_noise_2d(x * 3.1 + 500.0, z * 3.1) * 0.14;
            let from_basin = ((point - BASIN_CENTRE) / BASIN_RADII).length() + bays;
            land * smoothstep(0.1, 1.1, from_basin)
        })?;
        shape.spanning(cell_size, height)
    }

    /// One long slope that steepens towards -z, scored by gullies.
    pub fn mountain(size: f32, cell_size: f32, height: f32, seed: u64) -> Result<Self, Error> {
        let noise = noise(seed);
        let shape = Self::from_fn_with_cells(size, cell_size, |x, z| {
            let up = (0.8 - (z / size + 0.5)).max(0.0);
            up.powf(1.35) + noise.get_noise_2d(x * 2.5, z * 1.2) * (0.006 + 0.025 * up)
        })?;
        shape.spanning(cell_size, height)
    }

    /// The same relief from y = 0 to `height`.
    fn spanning(&self, cell_size: f32, height: f32) -> Result<Self, Error> {
        let (low, high) = self.span();
        let scale = height / (high - low).max(f32::EPSILON);
        Self::from_fn_with_cells(self.size(), cell_size, |x, z| ((self.height(x, z) - low) * scale).clamp(0.0, height))
    }
}

/// 0 below `from`, 1 above `to`, and an S-curve between.
pub(crate) fn smoothstep(from: f32, to: f32, value: f32) -> f32 {
    let along = ((value - from) / (to - from)).clamp(0.0, 1.0);
    along * along * (3.0 - 2.0 * along)
}
