//! Bind group 0: the frame, the wind and the ground.

use bytemuck::{Pod, Zeroable};
use glam::{Mat4, Vec2, Vec3, Vec4};
use wgpu::BufferUsages;

use super::{
    Gpu, WindSettings,
    bindings::{Binding, Bindings},
    ground_maps::GroundMaps,
};
use crate::Observer;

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
    pub fn new(gpu: &Gpu, ground: &GroundMaps) -> Self {
        let frame = gpu.buffer("frame", size_of::<Frame>(), BufferUsages::UNIFORM);
        let wind = gpu.buffer("wind", 32, BufferUsages::UNIFORM);
        let filter = wgpu::FilterMode::Linear;
        let sampler = gpu.device.create_sampler(&wgpu::SamplerDescriptor {
            label: Some("linear"),
            mag_filter: filter,
            min_filter: filter,
            ..Default::default()
        });
        let list = [
            Binding::Uniform(&frame),
            Binding::Uniform(&wind),
            Binding::Sampler(&sampler, wgpu::SamplerBindingType::Filtering),
            Binding::Texture(&ground.heights),
            Binding::Texture(&ground.normals),
        ];
        Self { bindings: Bindings::new(gpu, "frame", &list), frame, wind }
    }

    pub fn write(&self, gpu: &Gpu, frame: &Frame, wind: &WindSettings) {
        gpu.write(&self.frame, std::slice::from_ref(frame));
        let direction = Vec2::from_angle(wind.direction.to_radians());
        gpu.write(&self.wind, &[direction.x, direction.y, wind.strength, wind.gust_strength, frame.time]);
    }
}
