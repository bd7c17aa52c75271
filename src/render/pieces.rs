//! The meshes of broken rocks' pieces. There are thousands, so all share one draw, whose vertex shader looks up each
//! instance's own corners.

use bytemuck::{Pod, Zeroable};
use glam::Vec3;
use wgpu::BufferUsages;

use super::Gpu;
use crate::{Hull, Mesh, Shape, ShapeId, Shapes};

/// Three for each triangle of the largest hull.
const NEAR_CORNERS: usize = 3 * (2 * Hull::MAX_CORNERS - 4);
const FAR_CORNERS: usize = 12;
pub(super) const PIECE_CORNERS: usize = NEAR_CORNERS + FAR_CORNERS;

/// As in `shaders/rocks.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Corner {
    position: Vec3,
    /// The last is 1 on a fresh face.
    normal: [i8; 4],
}

/// The meshes that are drawn in place of every piece's near and far one. A vertex's x is the number of its corner.
/// All icosahedra have the same indices.
pub(super) fn stand_ins() -> [Mesh; 2] {
    let numbered = |corners: std::ops::Range<usize>, indices: Vec<u32>| {
        Mesh::smooth(corners.map(|corner| Vec3::X * corner as f32).collect(), indices)
    };
    [
        numbered(0..NEAR_CORNERS, (0..NEAR_CORNERS as u32).collect()),
        numbered(NEAR_CORNERS..PIECE_CORNERS, Shape::sphere().meshes()[2].indices.clone()),
    ]
}

/// A row of corners for each [`ShapeId::index`]. A row is filled when a rock first has that shape.
pub(super) fn buffer(gpu: &Gpu, shapes: &Shapes) -> wgpu::Buffer {
    let rows = shapes.as_slice().len() * Shapes::IDS;
    gpu.buffer("corners of pieces", rows * size_of::<[Corner; PIECE_CORNERS]>(), BufferUsages::STORAGE)
}

pub(super) fn send(gpu: &Gpu, buffer: &wgpu::Buffer, shapes: &Shapes, id: ShapeId) {
    // The triangles that a piece has no use for keep an area of zero.
    let mut row = [Corner { position: Vec3::ZERO, normal: [0, i8::MAX, 0, 0] }; PIECE_CORNERS];
    for (first, mesh) in [(0, shapes.mesh(id, 0)), (NEAR_CORNERS, shapes.mesh(id, Shapes::LEVELS - 1))] {
        for (index, &position) in mesh.positions.iter().enumerate() {
            let normal = mesh.normals[index].extend(mesh.is_fresh[index].into()) * f32::from(i8::MAX);
            row[first + index] = Corner { position, normal: normal.to_array().map(|part| part as i8) };
        }
    }
    gpu.queue.write_buffer(buffer, (id.index() * size_of_val(&row)) as u64, bytemuck::cast_slice(&row));
}
