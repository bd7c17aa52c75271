//! Ground that bends under a body. A ridge or a peak can meet a hull between its corners, and a sphere
//! can lie in a crease or clear a crest. Few bodies need this, so it takes them one at a time.

use std::ops::Range;

use glam::{Mat3A, Vec2, Vec3, Vec3A, Vec3Swizzles};

use super::{bodies::Collider, hull::Hull, point::Contact};
use crate::landscape::{Ground, Lattice};

/// The most lattice points a side that are looked at under one body. Of more, some are skipped.
const MOST_POINTS: usize = 48;
/// The features of these contacts lie above those of corners.
const FIRST_FEATURE: u32 = 256;

#[derive(Clone, Copy)]
pub(super) struct Footprint {
    /// How far the body goes in the tick.
    pub shift: Vec3A,
    /// One bit for each corner that may be as low as the ground.
    pub low_corners: u32,
}

/// The ground under one body. Positions are about the body's centre.
pub(super) struct Relief<'a> {
    ground: &'a Ground,
    lattice: Lattice<'a>,
    collider: &'a Collider,
    footprint: Footprint,
    /// Of the cells that it sweeps.
    columns: Range<usize>,
    rows: Range<usize>,
    stride: usize,
}

impl<'a> Relief<'a> {
    pub fn new(ground: &'a Ground, collider: &'a Collider, footprint: Footprint) -> Self {
        let (lattice, half) = (ground.lattice(), footprint.shift * 0.5);
        let (middle, reach) = (collider.position() + half, half.abs() + collider.radius());
        let (columns, rows) = (lattice.cells_near(middle.x, reach.x), lattice.cells_near(middle.z, reach.z));
        let stride = columns.len().max(rows.len()).div_ceil(MOST_POINTS);
        Self { ground, lattice, collider, footprint, columns, rows, stride }
    }

    fn point(&self, column: usize, row: usize) -> Vec3A {
        let (column, row) = (column.min(self.lattice.cells), row.min(self.lattice.cells));
        let Vec2 { x, y: z } = self.ground.point(column, row);
        Vec3A::new(x, self.lattice.height_at(column, row), z) - self.collider.position()
    }

    /// The column and row of each cell or, with `extra` of 1, of each point.
    fn lattice_indices(&self, extra: usize) -> impl Iterator<Item = (usize, usize)> {
        let indices = move |range: &Range<usize>| (range.start..range.end + extra).step_by(self.stride);
        indices(&self.rows).flat_map(move |row| indices(&self.columns).map(move |column| (column, row)))
    }

    /// The height and the slope under a point.
    fn triangle(&self, point: Vec2) -> (f32, Vec2) {
        let centre = self.collider.position();
        let (height, slope) = self.lattice.triangle(centre.x + point.x, centre.z + point.y);
        (height - centre.y, slope)
    }

    /// Metres by which the ground rises above the plane under the centre, and sags below it.
    pub fn rise_and_sag(&self) -> (f32, f32) {
        if self.stride > 1 {
            return (f32::MAX, f32::MAX);
        }
        let (height, slope) = self.triangle(Vec2::ZERO);
        let points = self.lattice_indices(1).map(|(column, row)| self.point(column, row));
        let excesses = points.map(|point| point.y - height - slope.dot(point.xz()));
        excesses.fold((0.0, 0.0), |(rise, sag), excess| (excess.max(rise), (-excess).max(sag)))
    }

    /// Appends the contacts that a body's corners do not give. They are like `blank`.
    pub fn touch(&self, hull: &Hull, timestep: f32, blank: &Contact, contacts: &mut Vec<Contact>) {
        if hull.is_sphere {
            return self.touch_sphere(blank, contacts);
        }
        let turn = self.collider.twist().angular * timestep;
        let mut offer = |feature: usize, arm: Vec3A, normal: Vec3A, gap: f32| {
            // A point that is passing by will have left this plane before it gets there.
            let path = self.footprint.shift + turn.cross(arm);
            let closing = (-path.dot(normal)).min(-path.y.min(self.footprint.shift.y) * normal.y);
            if gap < blank.touching + closing.max(0.0) {
                let (arms, feature) = ([Vec3::ZERO, arm.into()], FIRST_FEATURE + feature as u32 % (1 << 30));
                contacts.push(Contact { arms, normal: normal.into(), gap, feature, ..*blank });
            }
        };
        self.touch_ridges(hull, &mut offer);
        self.touch_peaks(hull, &mut offer);
    }

    /// Where the hull's edges cross the lines of the lattice along which the ground is convex.
    fn touch_ridges(&self, hull: &Hull, offer: &mut impl FnMut(usize, Vec3A, Vec3A, f32)) {
        /// In cells: how far to each side of a line its triangles are read.
        const ASIDE: f32 = 0.01;
        let Lattice { cells_per_metre, half_size, .. } = self.lattice;
        let transform = Mat3A::from_quat(self.collider.rotation()) * self.collider.radius();
        let centre = (self.collider.position().xz() + half_size) * cells_per_metre;
        for (index, edge) in
            hull.edges.iter().enumerate().filter(|(_, edge)| edge.corners & self.footprint.low_corners != 0)
        {
            let [from, to] = edge.ends.map(|end| transform * end);
            let along = to - from;
            for (family, across) in [Vec2::X, Vec2::Y, Vec2::ONE].into_iter().enumerate() {
                let [start, end] = [from, to].map(|end| (centre + end.xz() * cells_per_metre).dot(across));
                for line in start.min(end) as usize + 1..start.max(end) as usize + 1 {
                    let point = from + along * ((line as f32 - start) / (end - start));
                    let aside = across * (ASIDE / cells_per_metre).copysign(end - start);
                    let ((height, before), (_, after)) =
                        (self.triangle(point.xz() - aside), self.triangle(point.xz() + aside));
                    // How fast the edge leaves each triangle. The normal is the blend that it does not leave.
                    let [leaving_before, leaving_after] = [before, after].map(|slope| along.y - slope.dot(along.xz()));
                    if leaving_after > leaving_before + 1e-4 * along.length() {
                        let slope =
                            before.lerp(after, (leaving_before / (leaving_before - leaving_after)).clamp(0.0, 1.0));
                        let normal = Vec3A::new(-slope.x, 1.0, -slope.y).normalize();
                        let feature = ((line * 3 + family) * hull.edges.len() + index) * 2;
                        offer(feature, point, normal, (point.y - height - before.dot(aside)) * normal.y);
                    }
                }
            }
        }
    }

    /// Where points of the lattice stand up under a face.
    fn touch_peaks(&self, hull: &Hull, offer: &mut impl FnMut(usize, Vec3A, Vec3A, f32)) {
        const NEIGHBOURS: [(isize, isize); 6] = [(1, 0), (-1, 0), (0, 1), (0, -1), (1, -1), (-1, 1)];
        let (turn, radius) = (Mat3A::from_quat(self.collider.rotation()), self.collider.radius());
        for (column, row) in self.lattice_indices(1) {
            let peak = self.point(column, row);
            if peak.length() > radius + self.footprint.shift.length() {
                continue;
            }
            let local = turn.transpose() * peak;
            let gaps = hull.faces.iter().map(|face| (face.normal.dot(local) - face.distance * radius, face));
            let Some((gap, face)) = gaps.max_by(|a, b| a.0.total_cmp(&b.0)) else { continue };
            let normal = -(turn * face.normal);
            let is_lower = |&(x, z): &(isize, isize)| {
                let step = self.point(column.saturating_add_signed(x), row.saturating_add_signed(z)) - peak;
                step.dot(normal) <= 1e-3 * step.length()
            };
            if normal.y > 0.0 && NEIGHBOURS.iter().all(is_lower) && face.covers(local / radius) {
                offer((row * (self.lattice.cells + 1) + column) * 2 + 1, peak + normal * gap, normal, gap);
            }
        }
    }

    fn touch_sphere(&self, blank: &Contact, contacts: &mut Vec<Contact>) {
        let (radius, first) = (self.collider.radius(), contacts.len());
        let mut add = |feature: usize, foot: Vec3A, normal: Vec3A| {
            // The first arm holds the point on the ground for now.
            let (arms, gap) = ([foot.into(), (-normal * radius).into()], -foot.dot(normal) - radius);
            contacts.push(Contact { arms, normal: normal.into(), gap, feature: feature as u32, ..*blank });
        };
        let (height, slope) = self.triangle(Vec2::ZERO);
        if height > 0.0 {
            add(0, Vec3A::Y * height, Vec3A::new(-slope.x, 1.0, -slope.y).normalize());
        }
        for (column, row) in self.lattice_indices(0).filter(|_| height <= 0.0) {
            let [near, right, far, opposite] =
                [(0, 0), (1, 0), (0, 1), (1, 1)].map(|(x, z)| self.point(column + x, row + z));
            for (half, corners) in [[near, far, right], [opposite, right, far]].into_iter().enumerate() {
                if let Some((foot, normal)) = self.sweep_sphere(corners, blank.touching) {
                    add((row * self.lattice.cells + column) * 2 + half + 1, foot, normal);
                }
            }
        }

        // A point that lies in the plane of a nearer one cannot be reached, and would only be a bump.
        contacts[first..].sort_unstable_by(|a, b| a.arms[0].length_squared().total_cmp(&b.arms[0].length_squared()));
        let mut kept = first;
        for index in first..contacts.len() {
            let foot = contacts[index].arms[0];
            if contacts[first..kept]
                .iter()
                .all(|nearer| (foot - nearer.arms[0]).dot(nearer.normal) > blank.touching * 0.1)
            {
                contacts.swap(kept, index);
                kept += 1;
            }
        }
        contacts.truncate(kept);
        for (feature, contact) in (0..).zip(&mut contacts[first..]) {
            (contact.arms[0], contact.feature) = (Vec3::ZERO, feature);
        }
    }

    /// Conservative advancement: the point of a triangle that the sphere touches in the tick, and the normal there.
    fn sweep_sphere(&self, corners: [Vec3A; 3], touching: f32) -> Option<(Vec3A, Vec3A)> {
        const MOST_ADVANCES: usize = 8;
        let (shift, mut time) = (self.footprint.shift, 0.0);
        for advance in 1..=MOST_ADVANCES {
            let foot = nearest_on_triangle(corners, shift * time);
            let (normal, distance) = (shift * time - foot).normalize_and_length();
            let (gap, closing) = (distance - self.collider.radius(), -shift.dot(normal));
            if gap > touching + closing.max(0.0) * (1.0 - time) {
                return None;
            } else if gap < touching || advance == MOST_ADVANCES {
                return Some((foot, normal));
            }
            time = (time + (gap - touching * 0.5) / closing).min(1.0);
        }
        None
    }
}

fn nearest_on_triangle([a, b, c]: [Vec3A; 3], point: Vec3A) -> Vec3A {
    let (normal, edges) = ((b - a).cross(c - a), [(a, b - a), (b, c - b), (c, a - c)]);
    if edges.iter().all(|&(from, edge)| edge.cross(point - from).dot(normal) >= 0.0) {
        return point - (point - a).project_onto(normal);
    }
    let on_edges =
        edges.map(|(from, edge)| from + edge * ((point - from).dot(edge) / edge.length_squared()).clamp(0.0, 1.0));
    on_edges.into_iter().min_by(|a, b| a.distance_squared(point).total_cmp(&b.distance_squared(point))).unwrap_or(a)
}
