//! A convex hull that stops at a given number of corners.

use glam::{DVec3, Vec3};

use super::Mesh;

/// Shares of the cloud's size: a point this near a face is on it; a cloud this thin is flat.
const ON_FACE: f64 = 1e-5;
const FLAT: f64 = 2e-3;

/// Grows a tetrahedron by the point farthest outside it, until none is left or `max_corners` are
/// used. `None` if the points have no volume or are not finite.
pub(super) fn enclose(points: &[Vec3], max_corners: usize) -> Option<Mesh> {
    if !points.iter().all(|point| point.is_finite()) {
        return None;
    }
    let mut outside: Vec<DVec3> = points.iter().map(|point| point.as_dvec3()).collect();
    let (mut corners, size) = tetrahedron(&outside)?;
    let mut faces = vec![[0, 2, 1], [0, 1, 3], [1, 2, 3], [2, 0, 3]];

    while corners.len() < max_corners {
        let planes: Vec<(DVec3, f64)> = faces
            .iter()
            .map(|face| {
                let [a, b, c] = face.map(|corner: usize| corners[corner]);
                let normal = (b - a).cross(c - a).normalize_or_zero();
                (normal, normal.dot(a))
            })
            .collect();
        let height =
            |point: DVec3| planes.iter().map(|(normal, offset)| normal.dot(point) - offset).fold(f64::MIN, f64::max);
        outside.retain(|&point| height(point) > ON_FACE * size);
        let Some((apex, _)) = farthest(&outside, height) else { break };

        let mut seen = planes.iter().map(|(normal, offset)| normal.dot(apex) - offset > ON_FACE * size * 0.01);
        let edges: Vec<[usize; 2]> = faces
            .extract_if(.., |_| seen.next() == Some(true))
            .flat_map(|[a, b, c]| [[a, b], [b, c], [c, a]])
            .collect();
        let horizon = edges.iter().filter(|&&[from, to]| !edges.contains(&[to, from]));
        faces.extend(horizon.map(|&[from, to]| [from, to, corners.len()]));
        corners.push(apex);
    }

    // A later corner can bury an earlier one.
    let used: Vec<usize> = (0..corners.len()).filter(|corner| faces.as_flattened().contains(corner)).collect();
    let indices = faces.as_flattened().iter().map(|corner| used.partition_point(|other| other < corner) as u32);
    Some(Mesh::smooth(used.iter().map(|&corner| corners[corner].as_vec3()).collect(), indices.collect()))
}

fn farthest(points: &[DVec3], measure: impl Fn(DVec3) -> f64) -> Option<(DVec3, f64)> {
    points.iter().map(|&point| (point, measure(point))).max_by(|a, b| a.1.total_cmp(&b.1))
}

/// Four far-apart points, the last above the first three, and the cloud's size.
fn tetrahedron(points: &[DVec3]) -> Option<(Vec<DVec3>, f64)> {
    let start = *points.first()?;
    let (a, _) = farthest(points, |point| point.distance(start))?;
    let (b, size) = farthest(points, |point| point.distance(a))?;
    let (c, _) = farthest(points, |point| (point - a).cross(b - a).length())?;
    let normal = (b - a).cross(c - a).try_normalize()?;
    let (d, thickness) = farthest(points, |point| normal.dot(point - a).abs())?;
    let corners = if normal.dot(d - a) > 0.0 { vec![a, b, c, d] } else { vec![a, c, b, d] };
    (thickness > FLAT * size).then_some((corners, size))
}
