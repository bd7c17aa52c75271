//! What a streamed ground is made from.

use glam::IVec2;

use super::Tile;
use crate::{
    error::Error,
    landscape::{Ground, Region},
};

/// Your own ground for a streamed world. See [`Ground::streamed`].
///
/// Both methods take metres from the world's centre, and must always give the same answer for the same point.
/// They are called from several threads.
pub trait Land: Send + Sync + 'static {
    /// The ground's y. It is read at every even x and z.
    fn height(&self, x: f64, z: f64) -> f32;

    /// How many rocks lie here, from 0 for none to 1 for
    /// [`Streaming::rocks_per_square_metre`](crate::Streaming::rocks_per_square_metre).
    fn density(&self, x: f64, z: f64) -> f32;
}

pub(crate) struct Source {
    pub land: Box<dyn Land>,
    /// Saves tell one land from another by it.
    pub name: String,
    /// Metres a side.
    pub world_size: f32,
}

impl Source {
    /// The land's height, so many `cells` from a region's corner.
    pub(super) fn height(&self, region: Region, cells: IVec2) -> f32 {
        let point =
            (IVec2::new(region.x, region.z) * Tile::CELLS as i32 + cells).as_dvec2() * f64::from(Ground::CELL_SIZE);
        self.land.height(point.x, point.y)
    }

    /// The land over a region and an `apron` of cells about it, as a ground whose origin is the region's middle.
    pub(super) fn survey(&self, region: Region, apron: usize) -> Result<Ground, Error> {
        let (cells, first) = (Tile::CELLS + 2 * apron, IVec2::splat(-(apron as i32)));
        let points = (0..=cells as i32).flat_map(|z| (0..=cells as i32).map(move |x| first + IVec2::new(x, z)));
        Ground::from_lattice(
            cells as f32 * Ground::CELL_SIZE,
            cells,
            points.map(|point| self.height(region, point)).collect(),
        )
    }
}
