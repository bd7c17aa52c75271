use std::sync::Arc;

use glam::{Vec2, Vec3, Vec3Swizzles};
use rayon::prelude::*;

use super::{Fingerprint, GroundRegion, Lattice, Raster, Region, Samples, Tiles};
use crate::{error::Error, limits::check};

/// A square heightfield centred on the origin. Clones share the heights.
///
/// Each cell is two triangles, split from (x0, z1) to (x1, z0) as in rapier, so every tier and the
/// renderer see one surface.
///
/// ```
/// # use rockfield::{*, glam::Vec3, hecs::World, rapier3d::prelude::PhysicsWorld};
/// let slope = Ground::from_fn(200.0, |x, _z| x * 0.1)?;
/// assert!((slope.height(50.0, 0.0) - 5.0).abs() < 1e-4);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Ground {
    size: f32,
    cells: usize,
    cells_per_metre: f32,
    pub(super) heights: Heights,
    pub(crate) edge: Edge,
    /// Bounds, which edits only widen.
    steepest: f32,
    lowest: f32,
    highest: f32,
}

#[derive(Clone, Debug)]
pub(super) enum Heights {
    Fixed(FixedHeights),
    Streamed(Arc<Tiles>),
}

#[derive(Clone, Debug)]
pub(super) struct FixedHeights {
    pub rows: Arc<[f32]>,
    /// A bit for each height that an edit has changed.
    pub dug: Arc<Vec<u64>>,
    /// Of the heights as they were made.
    pub fingerprint: Fingerprint,
}

/// The rectangle that rocks stay within. In a streamed world it is where the world and the lattice overlap.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Edge {
    pub centre: Vec2,
    /// Metres from the centre to a side, along x and z.
    pub half: Vec2,
}

impl Edge {
    /// Whether all within `reach` metres of a point, along x and z, is inside.
    #[inline]
    pub fn holds(self, point: Vec3, reach: f32) -> bool {
        ((point.xz() - self.centre).abs() + reach).cmple(self.half).all()
    }

    /// The nearest point that is `inset` metres inside, or the centre if none is.
    #[inline]
    pub fn clamp(self, point: Vec3, inset: f32) -> Vec3 {
        let half = (self.half - inset).max(Vec2::ZERO);
        let Vec2 { x, y: z } = point.xz().clamp(self.centre - half, self.centre + half);
        Vec3::new(x, point.y, z)
    }

    /// Refuses a point outside.
    pub fn check(self, key: &str, point: Vec3) -> Result<(), Error> {
        let (low, high) = (self.centre - self.half, self.centre + self.half);
        check(key, point.x, low.x..=high.x).and(check(key, point.z, low.y..=high.y))
    }
}

impl Ground {
    /// The metres a side that a fixed ground may be.
    pub const SIZES: std::ops::RangeInclusive<f32> = 8.0..=8192.0;
    /// Metres above or below zero.
    pub(crate) const MAX_HEIGHT: f32 = 10_000.0;
    /// Metres: the default size of a cell, and that of a streamed ground's. Finer cells cost the rigid bodies more.
    pub const CELL_SIZE: f32 = Region::CELL_SIZE;
    const MOST_CELLS: usize = 4096;

    /// Samples `height(x, z)` over a world `size` metres wide (8 to 8,192), in cells of at most 2 m.
    pub fn from_fn(size: f32, height: impl Fn(f32, f32) -> f32 + Sync) -> Result<Self, Error> {
        Self::from_fn_with_cells(size, Self::CELL_SIZE, height)
    }

    /// [`from_fn`](Self::from_fn), in cells of at most `cell_size` metres: from 0.25, and at most 4,096 to a side.
    pub fn from_fn_with_cells(
        size: f32,
        cell_size: f32,
        height: impl Fn(f32, f32) -> f32 + Sync,
    ) -> Result<Self, Error> {
        let cells = Self::cells_for(size, cell_size)?;
        let points = cells + 1;
        let coordinate = |index: usize| coordinate(index, cells, size);
        let heights: Vec<f32> = (0..points * points)
            .into_par_iter()
            .map(|index| height(coordinate(index % points), coordinate(index / points)))
            .collect();
        Self::from_lattice(size, cells, heights)
    }

    /// `heights` are row by row.
    pub(super) fn from_lattice(size: f32, cells: usize, heights: Vec<f32>) -> Result<Self, Error> {
        heights.iter().try_for_each(|&height| check("ground height", height, -Self::MAX_HEIGHT..=Self::MAX_HEIGHT))?;
        let (rows, points) = (Arc::<[f32]>::from(heights), cells + 1);
        let dug = Arc::new(vec![0; rows.len().div_ceil(64)]);
        let fixed = FixedHeights { rows: rows.clone(), dug, fingerprint: Fingerprint::of(rows.iter().copied()) };
        let mut ground = Self::unbounded(size, cells, Heights::Fixed(fixed));
        ground.widen_bounds(&rows, points, &GroundRegion { columns: 0..points, rows: 0..points });
        Ok(ground)
    }

    /// Its bounds have yet to be widened to its heights.
    pub(super) fn unbounded(size: f32, cells: usize, heights: Heights) -> Self {
        Self {
            size,
            cells,
            cells_per_metre: cells as f32 / size,
            heights,
            edge: Edge { centre: Vec2::ZERO, half: Vec2::splat(size * 0.5) },
            steepest: 0.0,
            lowest: f32::MAX,
            highest: f32::MIN,
        }
    }

    /// The metres that a cell may measure in a fixed ground of this size.
    pub fn cell_sizes(size: f32) -> std::ops::RangeInclusive<f32> {
        (size / Self::MOST_CELLS as f32).max(0.25)..=*Self::SIZES.end()
    }

    /// How many cells a side a fixed ground would have, or why it would be refused.
    pub fn cells_for(size: f32, cell_size: f32) -> Result<usize, Error> {
        check("world.size", size, Self::SIZES)?;
        if !Self::cell_sizes(size).contains(&cell_size) {
            let (least, most) = Self::cell_sizes(size).into_inner();
            let problem = format!(
                "({cell_size}) must be from {least} to {most} at this world.size: the limits are 0.25 m, and {} points a side",
                Self::MOST_CELLS + 1
            );
            return Err(Error::invalid("terrain.cell_size", problem));
        }
        Ok((size / cell_size).ceil() as usize)
    }

    /// Makes the bounds hold for the cells between these points of `heights`, whose rows are `stride` long.
    pub(super) fn widen_bounds(&mut self, heights: &[f32], stride: usize, region: &GroundRegion) {
        let row = |row: usize| &heights[row * stride..][region.columns.clone()];
        let largest_step = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| (a - b).abs()).fold(0.0, f32::max);
        let mut rise = Vec2::ZERO;
        for index in region.rows.clone() {
            let (heights, next) = (row(index), row((index + 1).min(region.rows.end - 1)));
            rise = rise.max(Vec2::new(largest_step(heights, &heights[1..]), largest_step(heights, next)));
            self.lowest = heights.iter().copied().fold(self.lowest, f32::min);
            self.highest = heights.iter().copied().fold(self.highest, f32::max);
        }
        self.steepest = self.steepest.max(rise.x.hypot(rise.y) * self.cells_per_metre);
    }

    /// Level ground at y = 0.
    pub fn flat(size: f32) -> Result<Self, Error> {
        Self::from_fn(size, |_, _| 0.0)
    }

    /// Stretches rows of `columns` heights over the world: first column at -x, first row at -z.
    pub fn from_heights(size: f32, columns: usize, heights: &[f32]) -> Result<Self, Error> {
        Self::from_heights_with_cells(size, Self::CELL_SIZE, columns, heights)
    }

    /// [`from_heights`](Self::from_heights), with the cells of [`from_fn_with_cells`](Self::from_fn_with_cells).
    pub fn from_heights_with_cells(size: f32, cell_size: f32, columns: usize, heights: &[f32]) -> Result<Self, Error> {
        let raster = Raster::new(columns, heights, Vec2::splat(size))?;
        Self::from_fn_with_cells(size, cell_size, |x, z| raster.sample(x, z))
    }

    /// Metres a side of the lattice.
    pub fn size(&self) -> f32 {
        self.size
    }

    /// Lattice points a side.
    pub fn points(&self) -> usize {
        self.cells + 1
    }

    /// The lattice, row by row from -z, each row from -x. It is empty for a streamed ground.
    pub fn heights(&self) -> &[f32] {
        match &self.heights {
            Heights::Fixed(fixed) => &fixed.rows,
            Heights::Streamed(_) => &[],
        }
    }

    /// The height of a lattice point, in any ground. Past the edge it continues level.
    pub fn height_at(&self, column: usize, row: usize) -> f32 {
        self.lattice().height_at(column.min(self.cells), row.min(self.cells))
    }

    /// The x and z of a lattice point.
    pub(crate) fn point(&self, column: usize, row: usize) -> Vec2 {
        Vec2::from([column, row].map(|index| coordinate(index, self.cells, self.size)))
    }

    /// The x and z of a region's first point and of its last.
    pub fn bounds_of(&self, GroundRegion { columns, rows }: &GroundRegion) -> [Vec2; 2] {
        [self.point(columns.start, rows.start), self.point(columns.end - 1, rows.end - 1)]
    }

    #[inline]
    pub(crate) fn lattice(&self) -> Lattice<'_> {
        let Self { cells, cells_per_metre, size, .. } = *self;
        let samples = match &self.heights {
            Heights::Fixed(fixed) => Samples::Rows(&fixed.rows),
            Heights::Streamed(tiles) => Samples::Tiles(tiles),
        };
        Lattice { samples, cells, cells_per_metre, half_size: size * 0.5 }
    }

    /// The surface's y at a point. Past the edge it continues level.
    #[inline]
    pub fn height(&self, x: f32, z: f32) -> f32 {
        self.lattice().triangle(x, z).0
    }

    /// The nearest point that is `inset` metres inside the edge that rocks stay within. It keeps its y.
    pub fn clamp(&self, point: Vec3, inset: f32) -> Vec3 {
        self.edge.clamp(point, inset)
    }

    #[inline]
    pub(crate) fn is_below(&self, point: Vec3) -> bool {
        self.highest < point.y || self.height(point.x, point.z) < point.y
    }

    /// The height and the unit normal of the triangle under a point.
    #[inline]
    pub fn surface(&self, x: f32, z: f32) -> (f32, Vec3) {
        self.lattice().surface(x, z)
    }

    /// Rise over run.
    pub(crate) fn slope(&self, x: f32, z: f32) -> f32 {
        self.lattice().triangle(x, z).1.length()
    }

    /// Two heights between which all of the ground lies. Edits only move them apart.
    pub fn span(&self) -> (f32, f32) {
        (self.lowest, self.highest)
    }

    /// For a streamed ground whose heights are known to lie between these before any is loaded.
    pub(super) fn set_span(&mut self, lowest: f32, highest: f32) {
        (self.lowest, self.highest) = (lowest, highest);
    }

    /// No triangle rises more than this many metres a metre.
    pub(crate) fn steepest(&self) -> f32 {
        self.steepest
    }

    /// No less than [`Lattice::bend`], at a cost that does not grow with `reach`.
    #[inline]
    pub(crate) fn bend_within(&self, x: f32, z: f32, reach: f32) -> f32 {
        let lattice = self.lattice();
        if self.steepest == 0.0 || lattice.is_wide(reach) { 2.0 * self.steepest } else { lattice.bend(x, z, reach) }
    }
}

/// The x of a column, or the z of a row.
fn coordinate(index: usize, cells: usize, size: f32) -> f32 {
    (index as f32 / cells as f32 - 0.5) * size
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_heightmap_has_its_first_column_at_minus_x_and_first_row_at_minus_z() {
        let ground = Ground::from_heights(100.0, 2, &[0.0, 1.0, 2.0, 3.0]).unwrap();
        let corners = [(-50.0, -50.0), (50.0, -50.0), (-50.0, 50.0), (50.0, 50.0)];
        assert_eq!(corners.map(|(x, z)| ground.height(x, z)), [0.0, 1.0, 2.0, 3.0]);
    }

    #[test]
    fn bad_heights_are_refused() {
        assert!(Ground::from_fn(50.0, |_, _| f32::NAN).is_err());
        assert!(Ground::from_heights(50.0, 2, &[0.0; 3]).is_err());
        assert!(Ground::flat(9000.0).is_err());
    }
}
