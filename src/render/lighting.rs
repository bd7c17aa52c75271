//! The maps that shade a surface: shadow cascades, and the contact map that darkens the ground by rocks.

use glam::{UVec2, Vec2, Vec3, Vec3Swizzles};
use wgpu::{SamplerBindingType, TextureUsages};

use super::{
    Gpu, View,
    bindings::{Binding, Bindings},
    constants::CAMERA_VIEW,
    targets,
};

/// Towards the sun, 30 degrees up.
pub(super) const SUN: Vec3 = Vec3::new(-0.786_607, 0.5, 0.362_284);
/// Metres from the contact map's centre to its edge.
pub(super) const CONTACT_REACH: f32 = 48.0;
/// How dark the ground is, and whether something stands on it.
pub(super) const CONTACT_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rg8Unorm;
pub(super) const FAR_SHADOW_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::R8Unorm;

pub(super) struct Lighting {
    /// One per shadow view.
    pub layers: [wgpu::TextureView; CAMERA_VIEW],
    pub contact: wgpu::TextureView,
    pub far_shadow: wgpu::TextureView,
    pub bindings: Bindings,
}

impl Lighting {
    /// `size` is in texels a side.
    pub fn new(gpu: &Gpu, size: u32) -> Self {
        let usage = TextureUsages::RENDER_ATTACHMENT;
        let maps = gpu.texture("shadow maps", UVec2::splat(size).extend(CAMERA_VIEW as u32), targets::DEPTH, 1, usage);
        let map = |label, side: u32, format| {
            gpu.texture(label, UVec2::splat(side).extend(1), format, 1, usage).create_view(&Default::default())
        };
        let contact = map("contact map", size / 2, CONTACT_FORMAT);
        let far_shadow = map("far shadow", size / 4, FAR_SHADOW_FORMAT);
        let sampler = gpu.device.create_sampler(&wgpu::SamplerDescriptor {
            label: Some("shadow"),
            mag_filter: wgpu::FilterMode::Linear,
            min_filter: wgpu::FilterMode::Linear,
            compare: Some(wgpu::CompareFunction::LessEqual),
            ..Default::default()
        });
        let layer = |layer: usize| {
            let dimension = Some(wgpu::TextureViewDimension::D2);
            maps.create_view(&wgpu::TextureViewDescriptor {
                dimension,
                base_array_layer: layer as u32,
                array_layer_count: Some(1),
                ..Default::default()
            })
        };
        let all = maps.create_view(&Default::default());
        let bindings = Bindings::new(
            gpu,
            "lighting",
            &[
                Binding::Texture(&all),
                Binding::Sampler(&sampler, SamplerBindingType::Comparison),
                Binding::Texture(&contact),
                Binding::Texture(&far_shadow),
            ],
        );
        Self { layers: std::array::from_fn(layer), contact, far_shadow, bindings }
    }

    /// As an offset from the eye: ahead of it, on a whole texel so that nothing shimmers.
    pub fn contact_centre(&self, view: &View) -> Vec2 {
        let texel = 2.0 * CONTACT_REACH / self.contact.texture().width() as f32;
        ((view.eye + view.forward * CONTACT_REACH * 0.6).xz() / texel).round() * texel - view.eye.xz()
    }
}
