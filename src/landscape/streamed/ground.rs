//! What a streamed [`Ground`] has that a fixed one has not.

use std::sync::Arc;

use glam::{DVec3, IVec2, Vec2};

use super::{Land, Source, Tile, Tiles, WINDOW_REGIONS};
use crate::{
    error::Error,
    landscape::{
        Ground, GroundRegion, Region,
        ground::{Edge, Heights},
    },
    limits::check,
};

impl Ground {
    /// The metres a side that a streamed world may be.
    pub const STREAMED_SIZES: std::ops::RangeInclusive<f32> = 8.0..=1_000_000.0;

    /// A ground that makes its world a streamed one, `size` metres a side and at most 1,000,000.
    ///
    /// Its lattice is a window of 8,192 m about the origin, in cells of 2 m. Where no region is loaded it has the
    /// heights of `land`. A save is refused by a ground of another `name`, so change that when old saves would no
    /// longer fit.
    pub fn streamed(size: f32, name: &str, land: impl Land) -> Result<Self, Error> {
        check("world.size", size, Self::STREAMED_SIZES)?;
        let height = land.height(0.0, 0.0);
        check("ground height", height, -Self::MAX_HEIGHT..=Self::MAX_HEIGHT)?;
        let tiles = Heights::Streamed(Arc::new(Tiles::new(Source {
            land: Box::new(land),
            name: name.to_owned(),
            world_size: size,
        })));
        let mut ground = Self::unbounded(WINDOW_REGIONS as f32 * Region::SIZE, WINDOW_REGIONS * Tile::CELLS, tiles);
        ground.set_span(height, height);
        ground.move_origin(Region::default());
        Ok(ground)
    }

    /// Whether it came from [`streamed`](Self::streamed).
    pub fn is_streamed(&self) -> bool {
        self.tiles().is_some()
    }

    /// Whether the cell from this lattice point on is in a loaded region. In a fixed ground every cell is.
    pub fn is_loaded(&self, column: usize, row: usize) -> bool {
        let has_cell = |tiles: &Tiles| tiles.has_cell(IVec2::new(column as i32, row as i32));
        column.max(row) + 1 < self.points() && self.tiles().is_none_or(has_cell)
    }

    /// Where its middle is, in metres from the world's centre. See [`Simulation::origin`](crate::Simulation::origin).
    pub fn origin(&self) -> DVec3 {
        let Region { x, z } = self.tiles().map(|tiles| tiles.origin).unwrap_or_default();
        DVec3::new(x.into(), 0.0, z.into()) * f64::from(Region::SIZE)
    }

    /// The height of the point at a column and a row, and whether it was dug. A streamed ground goes on beyond its
    /// lattice, so you can draw it up to the horizon. A fixed one continues level.
    #[inline]
    pub fn distant_point(&self, point: IVec2) -> (f32, bool) {
        if let Some(tiles) = self.tiles() {
            return tiles.point(point);
        }
        let [column, row] = point.to_array().map(|index| (index.max(0) as usize).min(self.points() - 1));
        (self.height_at(column, row), self.is_dug(row * self.points() + column))
    }

    #[inline]
    pub(crate) fn tiles(&self) -> Option<&Tiles> {
        match &self.heights {
            Heights::Fixed(_) => None,
            Heights::Streamed(tiles) => Some(tiles),
        }
    }

    /// Loads a region of the window, or unloads it. Returns its points.
    pub(crate) fn set_tile(&mut self, region: Region, tile: Option<Box<Tile>>) -> Option<GroundRegion> {
        if let Some(tile) = &tile {
            self.widen_bounds(
                &tile.heights,
                Tile::POINTS,
                &GroundRegion { columns: 0..Tile::POINTS, rows: 0..Tile::POINTS },
            );
        }
        let Heights::Streamed(tiles) = &mut self.heights else { return None };
        Arc::make_mut(tiles).set_tile(region, tile);
        let [columns, rows] =
            tiles.first_point(region).to_array().map(|first| first as usize..first as usize + Tile::POINTS);
        Some(GroundRegion { columns, rows })
    }

    /// Puts the origin at a region's corner.
    pub(crate) fn move_origin(&mut self, origin: Region) {
        let half = Vec2::splat(self.size() / 2.0);
        let Heights::Streamed(tiles) = &mut self.heights else { return };
        Arc::make_mut(tiles).move_origin(origin);
        let [low, high] = tiles.world_bounds().map(|corner| corner.clamp(-half, half));
        self.edge = Edge { centre: low.midpoint(high), half: (high - low) / 2.0 };
    }
}

impl Source {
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

impl Tile {
    /// The middle of a [survey](Source::survey).
    pub fn from_survey(survey: &Ground) -> Box<Self> {
        let apron = (survey.points() - Self::POINTS) / 2;
        let height = |index: usize| survey.height_at(apron + index % Self::POINTS, apron + index / Self::POINTS);
        Box::new(Self { heights: std::array::from_fn(height), dug: [0; _] })
    }
}
