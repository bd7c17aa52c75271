//! What a streamed ground is made from.

use glam::IVec2;

use crate::landscape::Region;

/// Your own ground for a streamed world. See [`Ground::streamed`](crate::Ground::streamed).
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
            (IVec2::new(region.x, region.z) * Region::CELLS as i32 + cells).as_dvec2() * f64::from(Region::CELL_SIZE);
        self.land.height(point.x, point.y)
    }
}
