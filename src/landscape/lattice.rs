//! The surface over a square of heights.

use std::ops::Range;

use glam::{IVec2, Vec2, Vec3};

use super::Tiles;

/// Where a lattice's heights are.
#[derive(Clone, Copy)]
pub(crate) enum Samples<'a> {
    /// Row by row from -z, each row from -x.
    Rows(&'a [f32]),
    Tiles(&'a Tiles),
}

/// Heights on a square lattice about the origin.
///
/// Each cell is two triangles, split from (x0, z1) to (x1, z0) as in rapier, so every tier and the
/// renderer see one surface.
#[derive(Clone, Copy)]
pub(crate) struct Lattice<'a> {
    pub samples: Samples<'a>,
    /// A side.
    pub cells: usize,
    pub cells_per_metre: f32,
    /// Metres from the middle to an edge.
    pub half_size: f32,
}

impl Lattice<'_> {
    #[inline]
    pub fn height_at(&self, column: usize, row: usize) -> f32 {
        match self.samples {
            Samples::Rows(heights) => heights[row * (self.cells + 1) + column],
            Samples::Tiles(tiles) => tiles.height_at(IVec2::new(column as i32, row as i32)),
        }
    }

    /// A cell's heights at x0z0, x1z0, x0z1 and x1z1.
    #[inline(always)]
    pub fn corners(&self, column: usize, row: usize) -> [f32; 4] {
        match self.samples {
            Samples::Rows(heights) => {
                let stride = self.cells + 1;
                let heights = &heights[row * stride + column..][..stride + 2];
                [heights[0], heights[1], heights[stride], heights[stride + 1]]
            }
            Samples::Tiles(tiles) => tiles.corners(IVec2::new(column as i32, row as i32)),
        }
    }

    /// The cell of a coordinate, and how far across it that lies, from 0 to 1.
    #[inline]
    pub fn locate(&self, coordinate: f32) -> (usize, f32) {
        let exact = ((coordinate + self.half_size) * self.cells_per_metre).clamp(0.0, self.cells as f32);
        let cell = (exact as i32).min(self.cells as i32 - 1);
        (cell as usize, exact - cell as f32)
    }

    /// The height at a point, and the rise over run along x and z. Past the edge it continues level.
    #[inline]
    pub fn triangle(&self, x: f32, z: f32) -> (f32, Vec2) {
        let ((column, across), (row, along)) = (self.locate(x), self.locate(z));
        let [x0z0, x1z0, x0z1, x1z1] = self.corners(column, row);
        let (height, rise) = if across + along <= 1.0 {
            let rise = Vec2::new(x1z0 - x0z0, x0z1 - x0z0);
            (x0z0 + rise.x * across + rise.y * along, rise)
        } else {
            let rise = Vec2::new(x1z1 - x0z1, x1z1 - x1z0);
            (x1z1 - rise.x * (1.0 - across) - rise.y * (1.0 - along), rise)
        };
        (height, rise * self.cells_per_metre)
    }

    /// The height and the unit normal of the triangle under a point.
    #[inline]
    pub fn surface(&self, x: f32, z: f32) -> (f32, Vec3) {
        let (height, slope) = self.triangle(x, z);
        (height, Vec3::new(-slope.x, 1.0, -slope.y).normalize())
    }

    /// The columns or rows of the cells within `reach` of a coordinate.
    #[inline]
    pub fn cells_near(&self, middle: f32, reach: f32) -> std::ops::Range<usize> {
        self.locate(middle - reach).0..self.locate(middle + reach).0 + 1
    }

    /// The most that the slopes of two triangles within `reach` of a point differ, as rise over run.
    pub fn bend(&self, x: f32, z: f32, reach: f32) -> f32 {
        let (mut least, mut most) = (Vec2::MAX, Vec2::MIN);
        for row in self.cells_near(z, reach) {
            for column in self.cells_near(x, reach) {
                let [x0z0, x1z0, x0z1, x1z1] = self.corners(column, row);
                let (first, second) = (Vec2::new(x1z0 - x0z0, x0z1 - x0z0), Vec2::new(x1z1 - x0z1, x1z1 - x1z0));
                (least, most) = (least.min(first).min(second), most.max(first).max(second));
            }
        }
        (most - least).length() * self.cells_per_metre
    }

    /// Whether a circle of this radius spans too many cells to visit them on every tick.
    #[inline]
    pub fn is_wide(&self, radius: f32) -> bool {
        radius * self.cells_per_metre > 4.0
    }
}

/// A rectangle of the ground's lattice points. See [`Ground::heights`](super::Ground::heights).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GroundRegion {
    /// Along x.
    pub columns: Range<usize>,
    /// Along z.
    pub rows: Range<usize>,
}

impl GroundRegion {
    /// Each point's column and row, row by row.
    pub(crate) fn points(&self) -> impl Iterator<Item = (usize, usize)> + use<> {
        let columns = self.columns.clone();
        self.rows.clone().flat_map(move |row| columns.clone().map(move |column| (column, row)))
    }

    /// One point more on each side, within a lattice of so many `points` a side.
    pub fn widened(&self, points: usize) -> Self {
        let widen = |range: &Range<usize>| range.start.saturating_sub(1)..(range.end + 1).min(points);
        Self { columns: widen(&self.columns), rows: widen(&self.rows) }
    }
}
