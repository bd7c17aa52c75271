//! A convex hull that stops at a given number of corners.

use glam::{DVec3, Vec3};

use super::Mesh;

/// The share of a cloud's size within which a point is on a face.
const ON_FACE: f64 = 1e-5;
/// The share by which a new corner must lie above a face to bury it. It is far below the rounding of f32. Near that,
/// some triangles of one flat face would be buried and others not, and the hull would fold over.
const VISIBLE: f64 = 1e-13;

#[derive(Clone, Copy)]
pub(super) struct Precision {
    /// The share of its size from which a cloud is too thin to have a volume.
    flat: f64,
    /// The share of a cloud's thickness by which a point may be left outside.
    slack: f64,
}

impl Precision {
    const SHAPE: Self = Self { flat: 2e-3, slack: 0.0 };
    /// A part of a shape can be thinner than the shape.
    pub const EXACT_CELL: Self = Self { flat: 0.0, slack: 0.0 };
    /// Corners that almost coincide would give faces whose normals are noise.
    pub const PIECE: Self = Self { flat: 0.0, slack: 4e-3 };
}

struct Face {
    corners: [usize; 3],
    normal: DVec3,
    offset: f64,
}

impl Face {
    fn new(corners: [usize; 3], points: &[DVec3]) -> Self {
        let [a, b, c] = corners.map(|corner| points[corner]);
        let normal = (b - a).cross(c - a).normalize_or_zero();
        Self { corners, normal, offset: normal.dot(a) }
    }

    fn height(&self, point: DVec3) -> f64 {
        self.normal.dot(point) - self.offset
    }
}

/// A point that is not enclosed yet, and the face that it is highest above.
struct Outlier {
    point: DVec3,
    height: f64,
    face: [usize; 3],
}

impl Outlier {
    fn new(point: DVec3, faces: &[Face]) -> Self {
        let mut outlier = Self { point, height: f64::MIN, face: [0; 3] };
        outlier.meet(faces);
        outlier
    }

    fn meet(&mut self, faces: &[Face]) {
        for face in faces {
            let height = face.height(self.point);
            if height > self.height {
                (self.height, self.face) = (height, face.corners);
            }
        }
    }
}

/// Grows a tetrahedron by the point farthest outside it, until none is left or `max_corners` are
/// used. `None` if the points have no volume or are not finite.
pub(super) fn enclose(points: &[Vec3], max_corners: usize) -> Option<Mesh> {
    enclose_with(points, max_corners, Precision::SHAPE)
}

pub(super) fn enclose_with(points: &[Vec3], max_corners: usize, precision: Precision) -> Option<Mesh> {
    if !points.iter().all(|point| point.is_finite()) {
        return None;
    }
    let points: Vec<DVec3> = points.iter().map(|point| point.as_dvec3()).collect();
    let (mut corners, size, thickness) =
        tetrahedron(&points).filter(|&(_, size, thickness)| thickness > precision.flat * size)?;
    let mut faces = Vec::from([[0, 2, 1], [0, 1, 3], [1, 2, 3], [2, 0, 3]].map(|face| Face::new(face, &corners)));
    let mut outside: Vec<Outlier> = points.iter().map(|&point| Outlier::new(point, &faces)).collect();

    while corners.len() < max_corners {
        outside.retain(|outlier| outlier.height > (ON_FACE * size).max(precision.slack * thickness));
        let Some(&Outlier { point: apex, .. }) = outside.iter().max_by(|a, b| a.height.total_cmp(&b.height)) else {
            break;
        };
        let seen = faces.extract_if(.., |face| face.height(apex) > VISIBLE * size);
        let seen: Vec<[usize; 3]> = seen.map(|face| face.corners).collect();
        let edges: Vec<[usize; 2]> = seen.iter().flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]).collect();
        let horizon = edges.iter().filter(|&&[from, to]| !edges.contains(&[to, from]));
        let kept = faces.len();
        corners.push(apex);
        faces.extend(horizon.map(|&[from, to]| Face::new([from, to, corners.len() - 1], &corners)));
        for outlier in &mut outside {
            if seen.contains(&outlier.face) {
                *outlier = Outlier::new(outlier.point, &faces);
            } else {
                outlier.meet(&faces[kept..]);
            }
        }
    }

    let faces: Vec<[usize; 3]> = faces.iter().map(|face| face.corners).collect();
    // A later corner can bury an earlier one.
    let used: Vec<usize> = (0..corners.len()).filter(|corner| faces.as_flattened().contains(corner)).collect();
    // A corner in the middle of an edge can leave a triangle with no area, whose normal is noise.
    let turns = faces.iter().flat_map(|&[a, b, c]| [[a, b, c], [b, c, a], [c, a, b]]);
    let is_between = |&[middle, from, to]: &[usize; 3]| {
        let (back, ahead) = (corners[from] - corners[middle], corners[to] - corners[middle]);
        back.dot(ahead) < 0.0 && back.cross(ahead).length() < ON_FACE * size * back.distance(ahead)
    };
    if let Some([needless, ..]) = turns.into_iter().find(is_between) {
        let others = used.iter().filter(|&&corner| corner != needless).map(|&corner| corners[corner].as_vec3());
        return enclose_with(&others.collect::<Vec<_>>(), max_corners, precision);
    }
    let indices = faces.as_flattened().iter().map(|corner| used.partition_point(|other| other < corner) as u32);
    Some(Mesh::smooth(used.iter().map(|&corner| corners[corner].as_vec3()).collect(), indices.collect()))
}

fn farthest(points: &[DVec3], measure: impl Fn(DVec3) -> f64) -> Option<(DVec3, f64)> {
    points.iter().map(|&point| (point, measure(point))).max_by(|a, b| a.1.total_cmp(&b.1))
}

/// Four far-apart points, the last above the first three, and the cloud's size and thickness.
fn tetrahedron(points: &[DVec3]) -> Option<(Vec<DVec3>, f64, f64)> {
    let start = *points.first()?;
    let (a, _) = farthest(points, |point| point.distance(start))?;
    let (b, size) = farthest(points, |point| point.distance(a))?;
    let (c, _) = farthest(points, |point| (point - a).cross(b - a).length())?;
    let normal = (b - a).cross(c - a).try_normalize()?;
    let (d, thickness) = farthest(points, |point| normal.dot(point - a).abs())?;
    let corners = if normal.dot(d - a) > 0.0 { vec![a, b, c, d] } else { vec![a, c, b, d] };
    Some((corners, size, thickness))
}
