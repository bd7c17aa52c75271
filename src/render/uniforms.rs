//! Bind group 0: the frame, the wind and the ground.

use bytemuck::{Pod, Zeroable};
use glam::{IVec2, Mat4, Vec2, Vec3, Vec4};
use hecs::World;
use wgpu::BufferUsages;

use super::{
    Gpu, Puffs, WindSettings,
    bindings::{Binding, Bindings},
    ground_maps::GroundMaps,
    puffs::{Event, MAX_RIPPLES, RIPPLE_LIFE},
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
    pub effects: u32,
    pub ground_span: Vec2,
    pub relief: Vec2,
    pub horizon: f32,
    pub ripple_count: u32,
    pub origin: IVec2,
    pub far_shadow: Vec4,
    pub flash: Vec4,
    pub ripples: [Vec4; MAX_RIPPLES],
    pub observers: [Vec4; Observer::MAX],
}

/// The bits of [`Frame::effects`].
#[derive(Clone, Copy)]
pub(super) enum Effect {
    Occlusion = 1,
    AmbientOcclusion = 2,
    Reflections = 4,
    Horizon = 8,
    /// The ground's maps are a clipmap.
    Streamed = 16,
}

impl Frame {
    pub fn has(&self, effect: Effect) -> bool {
        self.effects & effect as u32 != 0
    }

    /// Tints rocks by tier, and draws the radii.
    pub fn show_tiers(&mut self, world: &World) {
        // With no observer, one out of sight still turns the tint on.
        self.observers[0] = Vec3::splat(1e8).extend(0.0);
        self.observer_count = 1;
        for (count, observer) in (1..=Observer::MAX).zip(&mut world.query::<&Observer>()) {
            self.observers[count - 1] = (observer.position - self.eye).extend(0.0);
            self.observer_count = count as u32;
        }
    }

    /// Adds the rings on the water, and a blast's light.
    pub fn show_events(&mut self, puffs: &Puffs) {
        // Seconds.
        const FLASH_LIFE: f32 = 0.4;
        for Event { position, radius, birth } in &puffs.ripples {
            let (offset, age) = (position - self.eye, (self.time - birth).clamp(0.0, RIPPLE_LIFE));
            self.ripples[self.ripple_count as usize] = Vec4::new(offset.x, offset.z, age, *radius);
            self.ripple_count += 1;
        }
        if let Some(Event { position, radius, birth }) = puffs.flash {
            self.flash =
                (position - self.eye).extend(radius * (1.0 - (self.time - birth) / FLASH_LIFE).clamp(0.0, 1.0));
        }
    }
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
