//! Bind group 0: the frame, the wind and the ground.

use bytemuck::{Pod, Zeroable};
use glam::{Mat4, UVec2, UVec3, Vec2, Vec3, Vec4};
use rayon::prelude::*;
use wgpu::{BufferUsages, TextureFormat};

use super::{
    Gpu, WindSettings,
    bindings::{Binding, Bindings},
};
use crate::{Ground, Observer};

/// As in `shaders/frame.wgsl`, which has the meanings.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Frame {
    pub view_projection: Mat4,
    pub shadow_projections: [Mat4; 2],
    pub eye: Vec3,
    pub time: f32,
    pub forward: Vec3,
    pub focal_length: f32,
    pub right: Vec3,
    pub view_distance: f32,
    pub up: Vec3,
    pub min_rock_pixels: f32,
    pub ground_size: f32,
    pub ground_cell: f32,
    pub water_level: f32,
    pub altitude: f32,
    pub viewport: Vec2,
    pub contact_centre: Vec2,
    pub shadow_texels: Vec2,
    pub tier_radii: Vec2,
    pub grass_density: f32,
    pub observer_count: u32,
    pub in_space: u32,
    pub padding: u32,
    pub observers: [Vec4; Observer::MAX],
}

pub(super) struct Uniforms {
    frame: wgpu::Buffer,
    wind: wgpu::Buffer,
    pub bindings: Bindings,
}

impl Uniforms {
    pub fn new(gpu: &Gpu, ground: Option<&Ground>) -> Self {
        let frame = gpu.buffer("frame", size_of::<Frame>(), BufferUsages::UNIFORM);
        let wind = gpu.buffer("wind", 32, BufferUsages::UNIFORM);
        let filter = wgpu::FilterMode::Linear;
        let sampler = gpu.device.create_sampler(&wgpu::SamplerDescriptor {
            label: Some("linear"),
            mag_filter: filter,
            min_filter: filter,
            ..Default::default()
        });
        let heights = lattice(
            gpu,
            "ground heights",
            TextureFormat::R32Float,
            bytemuck::cast_slice(ground.map_or(&[0.0], Ground::heights)),
        );
        let normals = lattice(gpu, "ground normals", TextureFormat::Rgb10a2Unorm, &ground.map_or(vec![0], normals));
        let list = [
            Binding::Uniform(&frame),
            Binding::Uniform(&wind),
            Binding::Sampler(&sampler, wgpu::SamplerBindingType::Filtering),
            Binding::Texture(&heights),
            Binding::Texture(&normals),
        ];
        Self { bindings: Bindings::new(gpu, "frame", &list), frame, wind }
    }

    pub fn write(&self, gpu: &Gpu, frame: &Frame, wind: &WindSettings) {
        gpu.write(&self.frame, std::slice::from_ref(frame));
        let direction = Vec2::from_angle(wind.direction.to_radians());
        gpu.write(&self.wind, &[direction.x, direction.y, wind.strength, wind.gust_strength, frame.time]);
    }
}

/// A square texture of one word per lattice point.
fn lattice(gpu: &Gpu, label: &str, format: TextureFormat, texels: &[u32]) -> wgpu::TextureView {
    let side = texels.len().isqrt() as u32;
    let texture = gpu.texture(label, UVec2::splat(side).extend(1), format, 1, wgpu::TextureUsages::COPY_DST);
    let layout = wgpu::TexelCopyBufferLayout { offset: 0, bytes_per_row: Some(side * 4), rows_per_image: None };
    gpu.queue.write_texture(texture.as_image_copy(), bytemuck::cast_slice(texels), layout, texture.size());
    texture.create_view(&Default::default())
}

/// Smooth normals, 10 bits to an axis.
fn normals(ground: &Ground) -> Vec<u32> {
    let (points, heights) = (ground.points(), ground.heights());
    let cell = ground.size() / (points - 1) as f32;
    let normal = |index: usize| {
        let slope = |place: usize, stride: usize| {
            let (back, ahead) = (usize::from(place > 0), usize::from(place + 1 < points));
            (heights[index + ahead * stride] - heights[index - back * stride]) / ((back + ahead) as f32 * cell)
        };
        let normal = Vec3::new(-slope(index % points, 1), 1.0, -slope(index / points, points)).normalize();
        ((normal * 511.5 + 512.0).as_uvec3().min(UVec3::splat(1023)) << UVec3::new(0, 10, 20)).element_sum()
    };
    (0..heights.len()).into_par_iter().map(normal).collect()
}
