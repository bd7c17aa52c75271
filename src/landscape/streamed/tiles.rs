//! The heights of the loaded regions, in a window about the origin.

use std::sync::Arc;

use glam::{IVec2, Vec2};

use super::Source;
use crate::landscape::Region;

/// Regions a side of the window. It is as wide as the largest fixed world, so f32 serves it equally well.
pub(crate) const WINDOW_REGIONS: usize = 256;

/// The lattice over one region. It shares its border's points with its neighbours.
#[derive(Clone)]
pub(crate) struct Tile {
    /// Row by row.
    pub heights: [f32; Self::POINTS * Self::POINTS],
    /// For each row, a bit for each height that an edit has changed.
    pub dug: [u32; Self::POINTS],
}

impl Tile {
    /// A side.
    pub const CELLS: usize = Region::CELLS;
    pub const POINTS: usize = Self::CELLS + 1;
}

/// Columns and rows count from the window's low corner. Where no region is loaded, heights come from the land.
#[derive(Clone)]
pub(crate) struct Tiles {
    pub source: Arc<Source>,
    /// Its corner is the middle of the window.
    pub origin: Region,
    table: Vec<Option<Box<Tile>>>,
}

impl std::fmt::Debug for Tiles {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter
            .debug_struct("Tiles")
            .field("name", &self.source.name)
            .field("origin", &self.origin)
            .finish_non_exhaustive()
    }
}

const HALF: i32 = WINDOW_REGIONS as i32 / 2;

/// Of the region that is so many steps from the origin's.
#[inline]
fn place_of(steps: IVec2) -> Option<usize> {
    let place = (steps + HALF).as_uvec2();
    (place.max_element() < WINDOW_REGIONS as u32).then(|| place.y as usize * WINDOW_REGIONS + place.x as usize)
}

impl Tiles {
    pub fn new(source: Source) -> Self {
        let table = vec![None; WINDOW_REGIONS * WINDOW_REGIONS];
        Self { source: Arc::new(source), origin: Region::default(), table }
    }

    #[inline]
    pub fn tile(&self, region: Region) -> Option<&Tile> {
        self.table[place_of(region.steps_from(self.origin))?].as_deref()
    }

    pub fn is_in_window(&self, region: Region) -> bool {
        place_of(region.steps_from(self.origin)).is_some()
    }

    /// It does nothing outside the window.
    pub fn set_tile(&mut self, region: Region, tile: Option<Box<Tile>>) {
        if let Some(place) = place_of(region.steps_from(self.origin)) {
            self.table[place] = tile;
        }
    }

    /// The column and row of a region's first point, which may be outside the window.
    pub fn first_point(&self, region: Region) -> IVec2 {
        (region.steps_from(self.origin) + HALF) * Tile::CELLS as i32
    }

    /// The region of a cell, and the cell's column and row within it.
    #[inline]
    fn locate(&self, cell: IVec2) -> (Region, usize, usize) {
        let (steps, within) = (cell >> Tile::CELLS.ilog2(), cell & (Tile::CELLS as i32 - 1));
        (self.origin.moved(steps - HALF), within.x as usize, within.y as usize)
    }

    pub fn has_cell(&self, cell: IVec2) -> bool {
        self.tile(self.locate(cell).0).is_some()
    }

    /// The heights at x0z0, x1z0, x0z1 and x1z1.
    #[inline]
    pub fn corners(&self, cell: IVec2) -> [f32; 4] {
        let (region, column, row) = self.locate(cell);
        let Some(tile) = self.tile(region) else { return self.corners_without_tile(cell) };
        let heights = &tile.heights[row * Tile::POINTS + column..][..Tile::POINTS + 2];
        [heights[0], heights[1], heights[Tile::POINTS], heights[Tile::POINTS + 1]]
    }

    #[cold]
    fn corners_without_tile(&self, cell: IVec2) -> [f32; 4] {
        [IVec2::ZERO, IVec2::X, IVec2::Y, IVec2::ONE].map(|corner| self.height_at(cell + corner))
    }

    /// The regions that have a point, up to four, each with the point's column and row within it.
    fn sharing(&self, point: IVec2) -> impl Iterator<Item = (Region, usize, usize)> + use<> {
        let (region, column, row) = self.locate(point);
        let sides = |index: usize| [(0, index), (-1, Tile::CELLS)].into_iter().take(if index == 0 { 2 } else { 1 });
        sides(row).flat_map(move |(z, row)| {
            sides(column).map(move |(x, column)| (region.moved(IVec2::new(x, z)), column, row))
        })
    }

    /// A point's height, and whether it was dug. The point may be outside the window.
    pub fn point(&self, point: IVec2) -> (f32, bool) {
        let loaded = self.sharing(point).find_map(|(region, column, row)| {
            let tile = self.tile(region)?;
            Some((tile.heights[row * Tile::POINTS + column], tile.dug[row] >> column & 1 == 1))
        });
        loaded.unwrap_or_else(|| (self.source.height(self.origin, point - HALF * Tile::CELLS as i32), false))
    }

    pub fn height_at(&self, point: IVec2) -> f32 {
        self.point(point).0
    }

    /// The regions that have the point must be loaded.
    pub fn dig(&mut self, point: IVec2, height: f32) {
        for (region, column, row) in self.sharing(point) {
            let place = place_of(region.steps_from(self.origin));
            if let Some(tile) = place.and_then(|place| self.table[place].as_deref_mut()) {
                tile.heights[row * Tile::POINTS + column] = height;
                tile.dug[row] |= 1 << column;
            }
        }
    }

    /// Tiles that it leaves outside the window are dropped.
    pub fn move_origin(&mut self, origin: Region) {
        let old = std::mem::replace(&mut self.table, vec![None; WINDOW_REGIONS * WINDOW_REGIONS]);
        let first = std::mem::replace(&mut self.origin, origin).moved(IVec2::splat(-HALF));
        for (place, tile) in old.into_iter().enumerate().filter(|(_, tile)| tile.is_some()) {
            self.set_tile(
                first.moved(IVec2::new((place % WINDOW_REGIONS) as i32, (place / WINDOW_REGIONS) as i32)),
                tile,
            );
        }
    }

    /// The world's low and high corner, in metres from the origin.
    pub fn world_bounds(&self) -> [Vec2; 2] {
        let centre = Region::default().bounds(self.origin)[0];
        [centre - self.source.world_size / 2.0, centre + self.source.world_size / 2.0]
    }
}

impl Tile {
    pub fn is_dug(&self) -> bool {
        self.dug != [0; _]
    }
}
