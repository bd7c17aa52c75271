//! Walks the cells of a regular grid along a ray that has a thickness.

use glam::{IVec3, Vec3};

/// A box that moves along a line. Distances are metres along that line.
#[derive(Clone, Copy)]
pub(crate) struct Sweep {
    /// The box's centre at the start.
    pub origin: Vec3,
    /// A unit vector.
    pub direction: Vec3,
    /// The reciprocals of its parts, all finite.
    pub inverse: Vec3,
    /// Half of the box's size. It is zero for a ray.
    pub margin: Vec3,
}

/// Cubes or columns of one size. Cell zero has its low corner at the origin.
#[derive(Clone, Copy)]
pub(crate) struct Cells {
    /// Metres a side.
    pub size: f32,
    /// Then every cell's y is zero.
    pub are_columns: bool,
    /// The first cell and the last.
    pub range: [IVec3; 2],
}

impl Cells {
    #[inline]
    fn at(&self, point: Vec3) -> IVec3 {
        // `floor` is a library call on baseline x86-64.
        let [first, last] = self.range;
        let exact = point / self.size;
        let truncated = exact.clamp(first.as_vec3(), last.as_vec3()).as_ivec3();
        (truncated - IVec3::from(truncated.as_vec3().cmpgt(exact))).clamp(first, last)
    }
}

impl Sweep {
    #[inline]
    pub fn new(origin: Vec3, direction: Vec3, margin: Vec3) -> Self {
        const STEEPEST: Vec3 = Vec3::splat(1e20);
        Self { origin, direction, inverse: direction.recip().clamp(-STEEPEST, STEEPEST), margin }
    }

    #[inline]
    pub fn at(&self, distance: f32) -> Vec3 {
        self.origin + self.direction * distance
    }

    /// The distances up to `limit` between which it touches a box.
    #[inline]
    pub fn span_in(&self, [low, high]: [Vec3; 2], limit: f32) -> Option<[f32; 2]> {
        let first = (low - self.margin - self.origin) * self.inverse;
        let second = (high + self.margin - self.origin) * self.inverse;
        let (enter, exit) = (first.min(second).max_element().max(0.0), first.max(second).min_element().min(limit));
        (enter <= exit).then_some([enter, exit])
    }

    /// The box about all that it passes between two distances.
    #[inline]
    pub fn bounds(&self, span: [f32; 2]) -> [Vec3; 2] {
        let [from, to] = span.map(|distance| self.at(distance));
        [from.min(to) - self.margin, from.max(to) + self.margin]
    }

    /// Visits each cell that it touches within `span` once, slice by slice from its start. `visit` gets the cell and
    /// the span of its slice, and returns the distance past which nothing more is wanted.
    #[inline]
    pub fn cross(&self, cells: Cells, [start, mut end]: [f32; 2], mut visit: impl FnMut(IVec3, [f32; 2]) -> f32) {
        let weights = if cells.are_columns { Vec3::new(1.0, -1.0, 1.0) } else { Vec3::ONE };
        let axis = (self.direction.abs() * weights).max_position();
        let (origin, inverse, margin) = (self.origin[axis], self.inverse[axis], self.margin[axis]);
        let [first, last] = self.bounds([start, end]).map(|corner| cells.at(corner)[axis]);
        for step in 0..=last - first {
            let slice = if inverse > 0.0 { first + step } else { last - step };
            let near_side = (slice as f32 * cells.size - margin - origin) * inverse;
            let far_side = ((slice + 1) as f32 * cells.size + margin - origin) * inverse;
            let enter = near_side.min(far_side).max(start);
            if enter > end {
                return;
            }
            let span = [enter, near_side.max(far_side).clamp(enter, end)];
            let [mut low, mut high] = self.bounds(span).map(|corner| cells.at(corner));
            (low[axis], high[axis]) = (slice, slice);
            for y in low.y..high.y + 1 {
                for z in low.z..high.z + 1 {
                    for x in low.x..high.x + 1 {
                        end = end.min(visit(IVec3::new(x, y, z), span));
                    }
                }
            }
        }
    }
}
