//! Rays and sweeps against the ground's triangles. A streamed ground has only its loaded cells.

use glam::{IVec2, IVec3, Vec2, Vec3, Vec3Swizzles};

use super::{Cells, Ground, Lattice, Samples, Sweep};

/// Metres by which the ground's bounds are widened, so that rounding never cuts a hit off.
const SLACK: f32 = 0.01;

impl Lattice<'_> {
    #[inline]
    fn loaded_corners(&self, cell: IVec2) -> Option<[f32; 4]> {
        let is_loaded = !matches!(self.samples, Samples::Tiles(tiles) if !tiles.has_cell(cell));
        is_loaded.then(|| self.corners(cell.x as usize, cell.y as usize))
    }
}

impl Ground {
    fn span_over(&self, sweep: &Sweep, limit: f32) -> Option<[f32; 2]> {
        let ((lowest, highest), edge) = (self.span(), self.edge);
        let corner = |at: Vec2, y: f32| Vec3::new(at.x, y, at.y);
        let bounds =
            [corner(edge.centre - edge.half, lowest - SLACK), corner(edge.centre + edge.half, highest + SLACK)];
        sweep.span_in(bounds, limit)
    }

    /// Metres along a ray to where it passes from above the surface to below it, and the normal there.
    pub(crate) fn cast_ray(&self, ray: &Sweep, limit: f32) -> Option<(f32, Vec3)> {
        let ([start, end], lattice) = (self.span_over(ray, limit)?, self.lattice());
        // From here on, distances count from the start, and x and z are in cells.
        let (origin, length) = (ray.at(start), end - start);
        let (from, pace) =
            ((origin.xz() + lattice.half_size) * lattice.cells_per_metre, ray.direction.xz() * lattice.cells_per_metre);
        let (inverse, last) = (ray.inverse.xz() / lattice.cells_per_metre, lattice.cells as i32 - 1);
        let mut cell = from.as_ivec2().clamp(IVec2::ZERO, IVec2::splat(last));
        let (ahead, mut enter) = (IVec2::from(inverse.cmpgt(Vec2::ZERO)), 0.0f32);
        // It is carried from cell to cell, so that no ray slips through the rounding at a border.
        let mut is_above = None;
        loop {
            let borders = ((cell + ahead).as_vec2() - from) * inverse;
            let exit = borders.min_element().max(enter).min(length);
            let lowest = origin.y + (ray.direction.y * enter).min(ray.direction.y * exit);
            match lattice.loaded_corners(cell) {
                None => is_above = None,
                Some([a, b, c, d]) if lowest > a.max(b).max(c.max(d)) => is_above = Some(true),
                Some(corners) => {
                    let crossing = Crossing {
                        corners,
                        from: from - cell.as_vec2(),
                        pace,
                        height: origin.y,
                        climb: ray.direction.y,
                    };
                    if let Some((distance, rise)) = crossing.descent([enter, exit], &mut is_above) {
                        let slope = rise * lattice.cells_per_metre;
                        return Some((start + distance, Vec3::new(-slope.x, 1.0, -slope.y).normalize()));
                    }
                }
            }
            let axis = usize::from(borders.y < borders.x);
            cell[axis] += ahead[axis] * 2 - 1;
            if exit >= length || !(0..=last).contains(&cell[axis]) {
                return None;
            }
            enter = exit;
        }
    }

    /// Visits the triangles that a sweep may touch within `limit`, each with the distance before which it cannot.
    /// `visit` returns the new limit.
    pub(crate) fn triangles_along(&self, sweep: &Sweep, mut limit: f32, mut visit: impl FnMut([Vec3; 3], f32) -> f32) {
        let (Some(span), lattice) = (self.span_over(sweep, limit), self.lattice()) else { return };
        let last = lattice.cells as i32 - 1;
        let cells = Cells {
            size: lattice.cells_per_metre.recip(),
            are_columns: true,
            range: [IVec3::ZERO, IVec3::new(last, 0, last)],
        };
        let from_corner =
            Sweep { origin: sweep.origin + Vec3::new(lattice.half_size, 0.0, lattice.half_size), ..*sweep };
        from_corner.cross(cells, span, |cell, [enter, exit]| {
            let lowest = sweep.origin.y + (sweep.direction.y * enter).min(sweep.direction.y * exit) - sweep.margin.y;
            let Some([a, b, c, d]) = lattice.loaded_corners(cell.xz()) else { return limit };
            if lowest > a.max(b).max(c.max(d)) {
                return limit;
            }
            let [low, high] = [0, 1].map(|step| self.point(cell.x as usize + step, cell.z as usize + step));
            let [a, b, c, d] =
                [(low.x, a, low.y), (high.x, b, low.y), (low.x, c, high.y), (high.x, d, high.y)].map(Vec3::from);
            for triangle @ [a, b, c] in [[a, c, b], [b, c, d]] {
                if let Some([enter, _]) = sweep.span_in([a.min(b).min(c) - SLACK, a.max(b).max(c) + SLACK], limit) {
                    limit = visit(triangle, enter);
                }
            }
            limit
        });
    }
}

/// A ray over one cell. Its x and z are in cells from that cell's low corner.
struct Crossing {
    /// The heights at x0z0, x1z0, x0z1 and x1z1.
    corners: [f32; 4],
    from: Vec2,
    /// Cells a metre.
    pace: Vec2,
    height: f32,
    /// Metres of height a metre.
    climb: f32,
}

impl Crossing {
    /// The distance at which it goes under the surface, and the rise over a cell there.
    fn descent(&self, [enter, exit]: [f32; 2], is_above: &mut Option<bool>) -> Option<(f32, Vec2)> {
        let [x0z0, x1z0, x0z1, x1z1] = self.corners;
        let diagonal = (1.0 - self.from.element_sum()) / self.pace.element_sum();
        let middle = if enter < diagonal && diagonal < exit { diagonal } else { exit };
        for [start, end] in [[enter, middle], [middle, exit]] {
            let (anchor, height, rise) = match (self.from + self.pace * start.midpoint(end)).element_sum() <= 1.0 {
                true => (Vec2::ZERO, x0z0, Vec2::new(x1z0 - x0z0, x0z1 - x0z0)),
                false => (Vec2::ONE, x1z1, Vec2::new(x1z1 - x0z1, x1z1 - x1z0)),
            };
            let [before, after] = [start, end].map(|distance| {
                self.height + self.climb * distance - height - rise.dot(self.from + self.pace * distance - anchor)
            });
            if is_above.unwrap_or(before >= 0.0) && after <= 0.0 && after < before {
                return Some((start + (end - start) * (before / (before - after)).max(0.0), rise));
            }
            // A ray that only grazes the surface from above stays above it.
            *is_above = Some(after >= 0.0 || (is_above.unwrap_or(before >= 0.0) && after >= before));
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_ray_meets_a_slope_where_algebra_says_and_only_from_above() {
        let ground = Ground::from_fn(100.0, |x, _| x * 0.5).unwrap();
        let cast =
            |y: f32, direction| ground.cast_ray(&Sweep::new(Vec3::new(-20.0, y, 2.0), direction, Vec3::ZERO), 500.0);
        let (distance, normal) = cast(5.0, Vec3::X).unwrap();
        assert!((distance - 30.0).abs() < 1e-3 && normal.abs_diff_eq(Vec3::new(-0.5, 1.0, 0.0).normalize(), 1e-6));
        assert!((cast(5.0, Vec3::NEG_Y).unwrap().0 - 15.0).abs() < 1e-5);
        assert_eq!(
            [cast(5.0, Vec3::NEG_X), cast(-10.0, Vec3::Y), cast(-12.0, Vec3::Y), cast(-12.0, Vec3::X)],
            [None; 4]
        );
    }
}
