//! The ground on the GPU: a texel for each lattice point of a fixed ground, or a clipmap of a streamed one.

use glam::{UVec2, Vec2};
use wgpu::TextureFormat;

use super::{
    Gpu,
    clipmap::Clipmap,
    texels::{normal_texel, write},
};
use crate::{Ground, GroundRegion};

pub(super) struct GroundMaps {
    pub heights: wgpu::TextureView,
    /// Its alpha is 1 where the ground was dug.
    pub normals: wgpu::TextureView,
    /// Of a fixed ground, to send with the next frame.
    stale: Vec<GroundRegion>,
    clipmap: Clipmap,
}

impl GroundMaps {
    pub fn new(gpu: &Gpu, ground: Option<&Ground>) -> Self {
        let (points, is_streamed) = (ground.map_or(1, Ground::points), ground.is_some_and(Ground::is_streamed));
        let size = if is_streamed { Clipmap::SIZE } else { UVec2::splat(points as u32) };
        let map = |label, format| {
            gpu.texture(label, size.extend(1), format, 1, wgpu::TextureUsages::COPY_DST)
                .create_view(&Default::default())
        };
        let mut maps = Self {
            heights: map("ground heights", TextureFormat::R32Float),
            normals: map("ground normals", TextureFormat::Rgb10a2Unorm),
            stale: Vec::new(),
            clipmap: Clipmap::default(),
        };
        if let Some(ground) = ground.filter(|_| !is_streamed) {
            maps.disturb(ground, &GroundRegion { columns: 0..points, rows: 0..points });
            maps.send(gpu, Some(ground), Vec2::ZERO);
        }
        maps
    }

    /// Notes heights that have changed.
    pub fn disturb(&mut self, ground: &Ground, region: &GroundRegion) {
        match ground.is_streamed() {
            true => self.clipmap.disturb(ground, region),
            false => self.stale.push(region.clone()),
        }
    }

    /// Returns the bytes that it sent.
    pub fn send(&mut self, gpu: &Gpu, ground: Option<&Ground>, eye: Vec2) -> usize {
        let Some(ground) = ground else { return 0 };
        if ground.is_streamed() {
            return self.clipmap.send(gpu, [&self.heights, &self.normals], ground, eye);
        }
        let send = |edited: GroundRegion| {
            // A normal depends on the heights beside it.
            let region = edited.widened(ground.points());
            write(gpu, &self.heights, &region, |column, row| ground.heights()[row * ground.points() + column].to_bits())
                + write(gpu, &self.normals, &region, |column, row| normal(ground, column, row))
        };
        self.stale.drain(..).map(send).sum()
    }
}

/// The texel of a point's smooth normal.
fn normal(ground: &Ground, column: usize, row: usize) -> u32 {
    let (points, heights) = (ground.points(), ground.heights());
    let (index, cell) = (row * points + column, ground.size() / (points - 1) as f32);
    let slope = |place: usize, stride: usize| {
        let (back, ahead) = (usize::from(place > 0), usize::from(place + 1 < points));
        (heights[index + ahead * stride] - heights[index - back * stride]) / ((back + ahead) as f32 * cell)
    };
    normal_texel(Vec2::new(slope(column, 1), slope(row, points)), ground.is_dug(index))
}
