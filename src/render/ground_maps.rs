//! The ground on the GPU: a texel for each lattice point.

use glam::{UVec2, UVec3, Vec3};
use rayon::prelude::*;
use wgpu::TextureFormat;

use super::Gpu;
use crate::{Ground, GroundRegion};

pub(super) struct GroundMaps {
    pub heights: wgpu::TextureView,
    /// Its alpha is 1 where the ground was dug.
    pub normals: wgpu::TextureView,
    /// To send with the next frame.
    pub stale: Vec<GroundRegion>,
}

impl GroundMaps {
    pub fn new(gpu: &Gpu, ground: Option<&Ground>) -> Self {
        let points = ground.map_or(1, Ground::points);
        let map = |label, format| {
            gpu.texture(label, UVec2::splat(points as u32).extend(1), format, 1, wgpu::TextureUsages::COPY_DST)
                .create_view(&Default::default())
        };
        let mut maps = Self {
            heights: map("ground heights", TextureFormat::R32Float),
            normals: map("ground normals", TextureFormat::Rgb10a2Unorm),
            stale: vec![GroundRegion { columns: 0..points, rows: 0..points }],
        };
        maps.send(gpu, ground);
        maps
    }

    /// Returns the bytes that it sent.
    pub fn send(&mut self, gpu: &Gpu, ground: Option<&Ground>) -> usize {
        let Some(ground) = ground else { return 0 };
        let send = |edited: GroundRegion| {
            // A normal depends on the heights beside it.
            let region = edited.widened(ground.points());
            write(gpu, &self.heights, &region, |column, row| ground.heights()[row * ground.points() + column].to_bits())
                + write(gpu, &self.normals, &region, |column, row| normal(ground, column, row))
        };
        self.stale.drain(..).map(send).sum()
    }
}

fn write(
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

/// A smooth normal, 10 bits to an axis.
fn normal(ground: &Ground, column: usize, row: usize) -> u32 {
    let (points, heights) = (ground.points(), ground.heights());
    let (index, cell) = (row * points + column, ground.size() / (points - 1) as f32);
    let slope = |place: usize, stride: usize| {
        let (back, ahead) = (usize::from(place > 0), usize::from(place + 1 < points));
        (heights[index + ahead * stride] - heights[index - back * stride]) / ((back + ahead) as f32 * cell)
    };
    let normal = Vec3::new(-slope(column, 1), 1.0, -slope(row, points)).normalize();
    let alpha = if ground.is_dug(index) { 3 << 30 } else { 0 };
    ((normal * 511.5 + 512.0).as_uvec3().min(UVec3::splat(1023)) << UVec3::new(0, 10, 20)).element_sum() | alpha
}
