//! Marching cubes, with the cases traced from the cube's faces in place of a table.

use glam::{IVec3, Vec3};
use rustc_hash::FxHashMap;

use super::Mesh;

/// A cube's edge as its two corners, lower first. Bit `n` of a corner is its offset on axis `n`.
type Edge = (usize, usize);

/// The closed, welded surface where `distance` is zero, inside a cube of `cells` a side that
/// spans `-extent` to `extent`. The surface must not reach that cube.
pub(super) fn mesh(distance: impl Fn(Vec3) -> f32, extent: f32, cells: i32) -> Mesh {
    let position = |point: IVec3| (point.as_vec3() * 2.0 / cells as f32 - 1.0) * extent;
    let lattice = |side: i32| {
        (0..side.pow(3)).map(move |index| IVec3::new(index % side, index / side % side, index / side / side))
    };
    let points = cells + 1;
    let samples: Vec<f32> = lattice(points).map(|point| distance(position(point))).collect();
    let sample = |point: IVec3| samples[(point.x + points * (point.y + points * point.z)) as usize];
    let cases: Vec<_> = (0..=u8::MAX).map(triangles).collect();

    let (mut positions, mut indices) = (Vec::new(), Vec::new());
    let mut welded = FxHashMap::default();
    for cube in lattice(cells) {
        let corner = |bits: usize| cube + IVec3::new(bits as i32 & 1, bits as i32 >> 1 & 1, bits as i32 >> 2);
        let case: usize = (0..8).map(|bits| usize::from(sample(corner(bits)) < 0.0) << bits).sum();
        for &(from, to) in &cases[case] {
            let (from, to) = (corner(from), corner(to));
            indices.push(*welded.entry((from, to)).or_insert_with(|| {
                let crossing = sample(from) / (sample(from) - sample(to));
                positions.push(position(from).lerp(position(to), crossing));
                positions.len() as u32 - 1
            }));
        }
    }
    Mesh::smooth(positions, indices)
}

/// Three edges per triangle, for the cube whose inside corners are the set bits of `case`.
///
/// Walking round a face, the surface runs from each edge that enters the solid to the next that
/// leaves it. Neighbouring cubes agree on that, so the mesh has no holes.
fn triangles(case: u8) -> Vec<Edge> {
    let inside = |corner: usize| case >> corner & 1 == 1;
    let mut segments: Vec<(Edge, Edge)> = Vec::new();
    for (axis, side) in (0..3).flat_map(|axis| [(axis, 0), (axis, 1)]) {
        let (u, v) = (1 << ((axis + 1) % 3), 1 << ((axis + 2) % 3));
        let ring = if side == 1 { [0, u, u | v, v] } else { [0, v, u | v, u] };
        let corner = |step: usize| ring[step % 4] | side << axis;
        let edge = |step: usize| (corner(step).min(corner(step + 1)), corner(step).max(corner(step + 1)));
        for enter in (0..4).filter(|&step| !inside(corner(step)) && inside(corner(step + 1))) {
            let leave = (enter + 1..enter + 4).find(|&step| !inside(corner(step + 1)));
            segments.extend(leave.map(|leave| (edge(enter), edge(leave))));
        }
    }
    let mut edges = Vec::new();
    while let Some((first, mut last)) = segments.pop() {
        while let Some(found) = segments.iter().position(|&(from, _)| from == last) {
            let (_, next) = segments.swap_remove(found);
            if next != first {
                edges.extend([first, last, next]);
            }
            last = next;
        }
    }
    edges
}
