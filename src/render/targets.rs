//! The textures that are as large as the picture.

use glam::UVec2;
use wgpu::{TextureFormat, TextureUsages};

use super::{
    Gpu,
    bindings::{Binding, Bindings},
};

pub(super) const LIGHT: TextureFormat = TextureFormat::Rgba16Float;
pub(super) const DEPTH: TextureFormat = TextureFormat::Depth32Float;

pub(super) struct Targets {
    pub size: UVec2,
    multisampled: Option<wgpu::TextureView>,
    scene: wgpu::TextureView,
    pub depth: wgpu::TextureView,
    /// The scene and its depth, for the water pass.
    pub bindings: Bindings,
}

impl Targets {
    pub fn new(gpu: &Gpu, size: UVec2, samples: u32) -> Self {
        let view = |label, format, samples| {
            gpu.texture(label, size.extend(1), format, samples, TextureUsages::RENDER_ATTACHMENT)
                .create_view(&Default::default())
        };
        let (scene, depth) = (view("scene", LIGHT, 1), view("depth", DEPTH, samples));
        let bindings = Bindings::new(gpu, "scene", &[Binding::Texture(&scene), Binding::Texture(&depth)]);
        Self {
            size,
            multisampled: (samples > 1).then(|| view("multisampled scene", LIGHT, samples)),
            scene,
            depth,
            bindings,
        }
    }

    pub fn scene(&self) -> wgpu::RenderPassColorAttachment<'_> {
        let Some(multisampled) = &self.multisampled else { return cleared(&self.scene) };
        let mut attachment = cleared(multisampled);
        (attachment.resolve_target, attachment.ops.store) = (Some(&self.scene), wgpu::StoreOp::Discard);
        attachment
    }
}

pub(super) fn cleared(view: &wgpu::TextureView) -> wgpu::RenderPassColorAttachment<'_> {
    wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target: None, ops: Default::default() }
}

pub(super) fn cleared_depth(view: &wgpu::TextureView, depth: f32) -> wgpu::RenderPassDepthStencilAttachment<'_> {
    wgpu::RenderPassDepthStencilAttachment {
        view,
        depth_ops: Some(wgpu::Operations { load: wgpu::LoadOp::Clear(depth), store: wgpu::StoreOp::Store }),
        stencil_ops: None,
    }
}
