use glam::Vec2;

use crate::error::Error;

/// A heightmap or a mask, to sample in [`Ground::from_fn`](crate::Ground::from_fn) or
/// [`Simulation::scatter_where`](crate::Simulation::scatter_where). It is centred on the origin, with its first column at -x
/// and its first row at -z.
pub struct Raster<'a> {
    samples: &'a [f32],
    columns: usize,
    /// Metres from the first column to the last, and from the first row to the last.
    extent: Vec2,
}

impl<'a> Raster<'a> {
    /// `extent` is the metres from the first column to the last, and from the first row to the last.
    pub fn new(columns: usize, samples: &'a [f32], extent: Vec2) -> Result<Self, Error> {
        if columns == 0 || samples.is_empty() || !samples.len().is_multiple_of(columns) {
            let problem = format!("({} values) must be whole rows of {columns}", samples.len());
            return Err(Error::invalid("heights", problem));
        }
        Ok(Self { samples, columns, extent: extent.max(Vec2::splat(f32::MIN_POSITIVE)) })
    }

    /// The value at a point, interpolated bilinearly. Past the edge it continues level.
    pub fn sample(&self, x: f32, z: f32) -> f32 {
        let between = |share: f32, samples: usize| {
            let exact = (share + 0.5).clamp(0.0, 1.0) * (samples - 1) as f32;
            (exact as usize, (exact as usize + 1).min(samples - 1), exact.fract())
        };
        let (left, right, across) = between(x / self.extent.x, self.columns);
        let (near, far, along) = between(z / self.extent.y, self.samples.len() / self.columns);
        let [near, far] = [near, far].map(|row| {
            let row = &self.samples[row * self.columns..];
            row[left] + (row[right] - row[left]) * across
        });
        near + (far - near) * along
    }
}
