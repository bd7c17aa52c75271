//! Hills and lakes without end.

use glam::DVec2;

use super::{
    GENERATOR_VERSION, Land,
    dice::{Noise, Use},
};
use crate::{
    error::Error,
    landscape::{Ground, smoothstep},
    limits::check,
};

/// Metres from one hilltop to the next, and from one lake to the next.
const HILL_SPACING: f64 = 200.0;
const LAKE_SPACING: f64 = 900.0;
/// Metres. One lake lies here in every world, beside a meadow at the centre.
const BASIN_CENTRE: DVec2 = DVec2::new(8.0, -84.0);
const BASIN_RADII: DVec2 = DVec2::new(92.0, 66.0);

struct Hills {
    /// Metres.
    height: f32,
    hills: Noise,
    lakes: Noise,
}

impl Land for Hills {
    fn height(&self, x: f64, z: f64) -> f32 {
        let point = DVec2::new(x, z);
        let relief = self.hills.fractal(point / HILL_SPACING, 3, 0.33);
        let past_meadow = smoothstep(70.0, 270.0, point.length() as f32);
        let hill = smoothstep(-0.9, 0.9, relief);
        let land = 0.17 + hill * (0.24 + past_meadow * 0.59);
        let from_lake = self.lakes.fractal(point / LAKE_SPACING, 1, 0.0) + relief * 0.25 + (1.0 - past_meadow);
        let from_basin = ((point - BASIN_CENTRE) / BASIN_RADII).length() as f32 + relief * 0.14;
        self.height * land * smoothstep(-0.8, -0.1, from_lake) * smoothstep(0.1, 1.1, from_basin)
    }

    fn density(&self, _: f64, _: f64) -> f32 {
        1.0
    }
}

impl Ground {
    /// A [streamed](Self::streamed) ground of rolling hills from y = 0 to `height` metres. Its hollows hold
    /// lakes up to about an eighth of that height.
    pub fn streamed_hills(size: f32, height: f32, seed: u64) -> Result<Self, Error> {
        check("terrain.height", height, Self::HEIGHTS)?;
        let hills = Hills { height, hills: Noise::new(seed, Use::Hills), lakes: Noise::new(seed, Use::Lakes) };
        let name = format!("hills of {height} m, from seed {seed} and generator {GENERATOR_VERSION}");
        let mut ground = Self::streamed(size, &name, hills)?;
        ground.set_span(0.0, height);
        Ok(ground)
    }
}
