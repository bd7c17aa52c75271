//! A target with no window, and its pixels.

use glam::UVec2;
use wgpu::TextureUsages;

use super::Gpu;

pub struct Picture {
    pub view: wgpu::TextureView,
}

impl Picture {
    pub const FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8Unorm;

    pub fn new(gpu: &Gpu, size: UVec2) -> Result<Self, crate::Error> {
        gpu.check_size(size)?;
        let texture = gpu.texture(
            "picture",
            size.extend(1),
            Self::FORMAT,
            1,
            TextureUsages::RENDER_ATTACHMENT | TextureUsages::COPY_SRC,
        );
        Ok(Self { view: texture.create_view(&Default::default()) })
    }

    /// Red, green and blue bytes, from the top left. It reads in bands, since a large picture outgrows a buffer.
    pub fn read(&self, gpu: &Gpu) -> anyhow::Result<Vec<u8>> {
        const BAND_ROWS: u32 = 512;
        let texture = self.view.texture();
        let (width, height) = (texture.width(), texture.height());
        let stride = (width * 4).next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
        let buffer = gpu.buffer("picture readback", (stride * BAND_ROWS) as usize, wgpu::BufferUsages::MAP_READ);
        let mut pixels = Vec::with_capacity(width as usize * height as usize * 3);
        for top in (0..height).step_by(BAND_ROWS as usize) {
            let rows = BAND_ROWS.min(height - top);
            let mut encoder = gpu.device.create_command_encoder(&Default::default());
            encoder.copy_texture_to_buffer(
                wgpu::TexelCopyTextureInfo { origin: wgpu::Origin3d { x: 0, y: top, z: 0 }, ..texture.as_image_copy() },
                wgpu::TexelCopyBufferInfo {
                    buffer: &buffer,
                    layout: wgpu::TexelCopyBufferLayout {
                        offset: 0,
                        bytes_per_row: Some(stride),
                        rows_per_image: None,
                    },
                },
                wgpu::Extent3d { width, height: rows, depth_or_array_layers: 1 },
            );
            gpu.queue.submit([encoder.finish()]);
            buffer.map_async(wgpu::MapMode::Read, .., drop);
            gpu.finish();
            gpu.check()?;
            for row in buffer.get_mapped_range(..)?.chunks(stride as usize).take(rows as usize) {
                pixels.extend(row.chunks(4).take(width as usize).flat_map(|rgba| &rgba[..3]));
            }
            buffer.unmap();
        }
        Ok(pixels)
    }
}
