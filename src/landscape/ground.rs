use std::sync::Arc;

use glam::{Vec2, Vec3};
use rayon::prelude::*;

use crate::error::{Error, check};

/// Metres. Finer cells cost the rigid bodies more than they add.
const CELL_SIZE: f32 = 2.0;
/// Metres above or below zero.
const MAX_HEIGHT: f32 = 10_000.0;

/// A square heightfield centred on the origin, with cells of at most 2 m. Clones share the heights.
///
/// Each cell is two triangles, split from (x0, z1) to (x1, z0) as in rapier, so every tier and the
/// renderer see one surface.
#[derive(Clone, Debug)]
pub struct Ground {
    size: f32,
    cells: usize,
    cells_per_metre: f32,
    heights: Arc<[f32]>,
    steepest: f32,
    highest: f32,
}

impl Ground {
    /// Metres a side.
    pub(crate) const SIZES: std::ops::RangeInclusive<f32> = 8.0..=8192.0;

    /// Samples `height(x, z)` over a world `size` metres wide (8 to 8,192).
    pub fn from_fn(size: f32, height: impl Fn(f32, f32) -> f32 + Sync) -> Result<Self, Error> {
        check("world.size", size, Self::SIZES)?;
        let cells = (size / CELL_SIZE).ceil() as usize;
        let points = cells + 1;
        let coordinate = |index: usize| (index as f32 / cells as f32 - 0.5) * size;
        let heights: Vec<f32> = (0..points * points)
            .into_par_iter()
            .map(|index| height(coordinate(index % points), coordinate(index / points)))
            .collect();
        heights.iter().try_for_each(|&height| check("ground height", height, -MAX_HEIGHT..=MAX_HEIGHT))?;

        let rise = |step: usize| {
            let pairs = heights.par_iter().zip(&heights[step..]).enumerate();
            pairs
                .filter(|(index, _)| step > 1 || index % points < cells)
                .map(|(_, (a, b))| (a - b).abs())
                .reduce(|| 0.0, f32::max)
        };
        let cells_per_metre = cells as f32 / size;
        let steepest = rise(1).hypot(rise(points)) * cells_per_metre;
        let highest = heights.iter().copied().fold(f32::MIN, f32::max);
        Ok(Self { size, cells, cells_per_metre, heights: heights.into(), steepest, highest })
    }

    /// Level ground at y = 0.
    pub fn flat(size: f32) -> Result<Self, Error> {
        Self::from_fn(size, |_, _| 0.0)
    }

    /// Stretches rows of `columns` heights over the world: first column at -x, first row at -z.
    pub fn from_heights(size: f32, columns: usize, heights: &[f32]) -> Result<Self, Error> {
        if columns == 0 || heights.is_empty() || !heights.len().is_multiple_of(columns) {
            return Err(Error::invalid(
                "heights",
                format!("({} values) must be whole rows of {columns}", heights.len()),
            ));
        }
        let rows = heights.len() / columns;
        let between = |coordinate: f32, samples: usize| {
            let exact = (coordinate / size + 0.5).clamp(0.0, 1.0) * (samples - 1) as f32;
            (exact as usize, (exact as usize + 1).min(samples - 1), exact.fract())
        };
        Self::from_fn(size, |x, z| {
            let ((left, right, across), (near, far, along)) = (between(x, columns), between(z, rows));
            let [near, far] = [near, far].map(|row| {
                let row = &heights[row * columns..];
                row[left] + (row[right] - row[left]) * across
            });
            near + (far - near) * along
        })
    }

    /// Metres a side.
    pub fn size(&self) -> f32 {
        self.size
    }

    /// Lattice points a side.
    pub fn points(&self) -> usize {
        self.cells + 1
    }

    /// The lattice, row by row from -z, each row from -x.
    pub fn heights(&self) -> &[f32] {
        &self.heights
    }

    /// The surface's y at a point. Past the edge it continues level.
    #[inline]
    pub fn height(&self, x: f32, z: f32) -> f32 {
        self.triangle(x, z).0
    }

    #[inline]
    pub(crate) fn is_below(&self, point: Vec3) -> bool {
        self.highest < point.y || self.height(point.x, point.z) < point.y
    }

    /// The height and the unit normal of the triangle under a point.
    #[inline]
    pub(crate) fn surface(&self, x: f32, z: f32) -> (f32, Vec3) {
        let (height, slope) = self.triangle(x, z);
        (height, Vec3::new(-slope.x, 1.0, -slope.y).normalize())
    }

    /// Rise over run.
    pub(crate) fn slope(&self, x: f32, z: f32) -> f32 {
        self.triangle(x, z).1.length()
    }

    /// The lowest and the highest y. It visits every point.
    pub(crate) fn span(&self) -> (f32, f32) {
        self.heights.iter().fold((f32::MAX, f32::MIN), |(low, high), &height| (low.min(height), high.max(height)))
    }

    /// No triangle rises more than this many metres a metre.
    pub(crate) fn steepest(&self) -> f32 {
        self.steepest
    }

    /// The most that the slopes of two triangles within `reach` of a point differ, as rise over run.
    pub(crate) fn bend(&self, x: f32, z: f32, reach: f32) -> f32 {
        let cells = |middle: f32| self.locate(middle - reach).0..self.locate(middle + reach).0 + 1;
        let (mut least, mut most) = (Vec2::MAX, Vec2::MIN);
        for row in cells(z) {
            for near in cells(x).map(|column| row * self.points() + column) {
                let far = near + self.points();
                let [x0z0, x1z0, x0z1, x1z1] = [near, near + 1, far, far + 1].map(|point| self.heights[point]);
                let (first, second) = (Vec2::new(x1z0 - x0z0, x0z1 - x0z0), Vec2::new(x1z1 - x0z1, x1z1 - x1z0));
                (least, most) = (least.min(first).min(second), most.max(first).max(second));
            }
        }
        (most - least).length() * self.cells_per_metre
    }

    /// No less than [`Self::bend`], at a cost that does not grow with `reach`.
    #[inline]
    pub(crate) fn bend_within(&self, x: f32, z: f32, reach: f32) -> f32 {
        if self.steepest == 0.0 || self.is_wide(reach) { 2.0 * self.steepest } else { self.bend(x, z, reach) }
    }

    /// Whether a circle of this radius spans too many cells to visit them on every tick.
    #[inline]
    pub(crate) fn is_wide(&self, radius: f32) -> bool {
        radius * self.cells_per_metre > 4.0
    }

    /// How far from the middle, along x or z, a rock's centre may be.
    #[inline]
    pub(crate) fn limit_for(&self, hull: &super::Hull, radius: f32) -> f32 {
        (self.size * 0.5 - radius * hull.inner_radius).max(0.0)
    }

    /// The cell of a coordinate, and how far across it that lies, from 0 to 1.
    #[inline]
    fn locate(&self, coordinate: f32) -> (usize, f32) {
        let exact = ((coordinate + self.size * 0.5) * self.cells_per_metre).clamp(0.0, self.cells as f32);
        let cell = (exact as i32).min(self.cells as i32 - 1);
        (cell as usize, exact - cell as f32)
    }

    #[inline]
    fn triangle(&self, x: f32, z: f32) -> (f32, Vec2) {
        let ((column, across), (row, along)) = (self.locate(x), self.locate(z));
        let near = row * self.points() + column;
        let far = near + self.points();
        let (x1z0, x0z1) = (self.heights[near + 1], self.heights[far]);
        let (height, rise) = if across + along <= 1.0 {
            let corner = self.heights[near];
            let rise = Vec2::new(x1z0 - corner, x0z1 - corner);
            (corner + rise.x * across + rise.y * along, rise)
        } else {
            let corner = self.heights[far + 1];
            let rise = Vec2::new(corner - x0z1, corner - x1z0);
            (corner - rise.x * (1.0 - across) - rise.y * (1.0 - along), rise)
        };
        (height, rise * self.cells_per_metre)
    }

    /// Metres along a unit ray to the surface, within the world's edge.
    pub(crate) fn cast_ray(&self, origin: Vec3, direction: Vec3, max_distance: f32) -> Option<f32> {
        // Metres. The march never overshoots by more than this, and bisection takes it back.
        const SHORTEST_STEP: f32 = 0.05;
        let clearance = |distance: f32| {
            let point = origin + direction * distance;
            point.y - self.height(point.x, point.z)
        };
        let (mut above, exit) = self.span_over_world(origin, direction, max_distance)?;
        let fastest_descent = self.steepest * direction.x.hypot(direction.z) - direction.y;
        if clearance(above) < 0.0 || fastest_descent <= 0.0 {
            return None;
        }
        while above < exit {
            let mut below = (above + (clearance(above) / fastest_descent).max(SHORTEST_STEP)).min(exit);
            if clearance(below) <= 0.0 {
                for _ in 0..12 {
                    let middle = (above + below) * 0.5;
                    *(if clearance(middle) > 0.0 { &mut above } else { &mut below }) = middle;
                }
                return Some(below);
            }
            above = below;
        }
        None
    }

    fn span_over_world(&self, origin: Vec3, direction: Vec3, max_distance: f32) -> Option<(f32, f32)> {
        let half = Vec3::new(self.size * 0.5, MAX_HEIGHT, self.size * 0.5);
        let (first, second) = ((-half - origin) / direction, (half - origin) / direction);
        let enter = first.min(second).max_element().max(0.0);
        let exit = first.max(second).min_element().min(max_distance);
        (enter <= exit).then_some((enter, exit))
    }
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
    fn a_ray_meets_a_slope_where_algebra_says() {
        let ground = Ground::from_fn(100.0, |x, _| x * 0.5).unwrap();
        let distance = ground.cast_ray(Vec3::new(-20.0, 5.0, 1.0), Vec3::X, 500.0).unwrap();
        assert!((distance - 30.0).abs() < 1e-3, "{distance}");
        assert_eq!(ground.cast_ray(Vec3::new(-20.0, 5.0, 1.0), Vec3::NEG_X, 500.0), None);
    }

    #[test]
    fn bad_heights_are_refused() {
        assert!(Ground::from_fn(50.0, |_, _| f32::NAN).is_err());
        assert!(Ground::from_heights(50.0, 2, &[0.0; 3]).is_err());
        assert!(Ground::flat(9000.0).is_err());
    }
}
