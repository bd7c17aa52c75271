//! Writes the texels of the ground's maps.

use glam::{UVec3, Vec2, Vec3};
use rayon::prelude::*;

use super::Gpu;
use crate::GroundRegion;

/// Returns the bytes that it sent.
pub(super) fn write(
    gpu: &Gpu,
    map: &wgpu::TextureView,
    region: &GroundRegion,
    texel: impl Fn(usize, usize) -> u32 + Sync,
) -> usize {
    /// Fewer texels are not worth a thread.
    const BATCH: usize = 1 << 14;
    let GroundRegion { columns, rows } = region;
    let places = (0..columns.len() * rows.len()).into_par_iter().with_min_len(BATCH);
    let texels: Vec<u32> =
        places.map(|index| texel(columns.start + index % columns.len(), rows.start + index / columns.len())).collect();
    let (width, height) = (columns.len() as u32, rows.len() as u32);
    let origin = wgpu::Origin3d { x: columns.start as u32, y: rows.start as u32, z: 0 };
    gpu.queue.write_texture(
        wgpu::TexelCopyTextureInfo { origin, ..map.texture().as_image_copy() },
        bytemuck::cast_slice(&texels),
        wgpu::TexelCopyBufferLayout { offset: 0, bytes_per_row: Some(width * 4), rows_per_image: None },
        wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
    );
    size_of_val(&*texels)
}

/// It has 10 bits to an axis. `slope` is the rise over run along x and z.
pub(super) fn normal_texel(slope: Vec2, is_dug: bool) -> u32 {
    let normal = Vec3::new(-slope.x, 1.0, -slope.y).normalize();
    let alpha = if is_dug { 3 << 30 } else { 0 };
    ((normal * 511.5 + 512.0).as_uvec3().min(UVec3::splat(1023)) << UVec3::new(0, 10, 20)).element_sum() | alpha
}
