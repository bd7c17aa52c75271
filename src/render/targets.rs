//! The textures and buffers that are as large as the picture.

use glam::UVec2;
use wgpu::{LoadOp, Operations, StoreOp, TextureFormat, TextureUsages};

use super::{
    Gpu,
    bindings::{Binding, Bindings},
};

pub(super) const LIGHT: TextureFormat = TextureFormat::Rgba16Float;
pub(super) const DEPTH: TextureFormat = TextureFormat::Depth32Float;
pub(super) const AMBIENT: TextureFormat = TextureFormat::Rg16Float;

/// The depth pyramid's levels, and the pixels a side of a tile in its last.
pub(super) const PYRAMID_LEVELS: usize = 5;
pub(super) const PYRAMID_BLOCK: usize = 1 << PYRAMID_LEVELS;

/// A texture that one pass draws and the next reads.
pub(super) struct Target {
    pub view: wgpu::TextureView,
    pub bindings: Bindings,
}

pub(super) struct Targets {
    pub size: UVec2,
    multisampled: Option<wgpu::TextureView>,
    scene: wgpu::TextureView,
    pub depth: wgpu::TextureView,
    /// The scene and its depth.
    pub solid: Bindings,
    pub ambient: Target,
    /// The scene with water and dust.
    pub picture: Target,
    /// `None` for a picture so large that it would outgrow a binding.
    pub pyramid: Option<Bindings>,
}

/// Of the pyramid, along x and y.
pub(super) fn blocks(size: UVec2) -> UVec2 {
    size.map(|pixels| pixels.div_ceil(PYRAMID_BLOCK as u32))
}

impl Targets {
    pub fn new(gpu: &Gpu, size: UVec2, samples: u32) -> Self {
        let view = |label, size: UVec2, format, samples| {
            gpu.texture(label, size.extend(1), format, samples, TextureUsages::RENDER_ATTACHMENT)
                .create_view(&Default::default())
        };
        let target = |label, size, format| {
            let view = view(label, size, format, 1);
            Target { bindings: Bindings::new(gpu, label, &[Binding::Texture(&view)]), view }
        };
        let pyramid_bytes = blocks(size).element_product() as usize * (PYRAMID_BLOCK * PYRAMID_BLOCK / 3) * 4;
        let pyramid = (pyramid_bytes as u64 <= gpu.device.limits().max_storage_buffer_binding_size).then(|| {
            let depths = gpu.buffer("depth pyramid", pyramid_bytes, wgpu::BufferUsages::STORAGE);
            Bindings::new(gpu, "depth pyramid", &[Binding::Write(&depths)])
        });
        let (scene, depth) = (view("scene", size, LIGHT, 1), view("depth", size, DEPTH, samples));
        Self {
            size,
            multisampled: (samples > 1).then(|| view("multisampled scene", size, LIGHT, samples)),
            solid: Bindings::new(gpu, "scene", &[Binding::Texture(&scene), Binding::Texture(&depth)]),
            scene,
            depth,
            ambient: target("ambient occlusion", (size + 1) / 2, AMBIENT),
            picture: target("picture", size, LIGHT),
            pyramid,
        }
    }

    /// For one of the passes that draw the scene. The first clears it, and the last resolves it.
    pub fn scene(
        &self,
        is_first: bool,
        is_last: bool,
    ) -> (wgpu::RenderPassColorAttachment<'_>, wgpu::RenderPassDepthStencilAttachment<'_>) {
        let (mut colour, mut depth) =
            (cleared(self.multisampled.as_ref().unwrap_or(&self.scene)), cleared_depth(&self.depth, 0.0));
        if !is_first {
            colour.ops.load = LoadOp::Load;
            depth.depth_ops = Some(Operations { load: LoadOp::Load, store: StoreOp::Store });
        }
        if is_last && self.multisampled.is_some() {
            (colour.resolve_target, colour.ops.store) = (Some(&self.scene), StoreOp::Discard);
        }
        (colour, depth)
    }
}

pub(super) fn cleared(view: &wgpu::TextureView) -> wgpu::RenderPassColorAttachment<'_> {
    wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target: None, ops: Default::default() }
}

pub(super) fn kept(view: &wgpu::TextureView) -> wgpu::RenderPassColorAttachment<'_> {
    wgpu::RenderPassColorAttachment { ops: Operations { load: LoadOp::Load, store: StoreOp::Store }, ..cleared(view) }
}

pub(super) fn cleared_depth(view: &wgpu::TextureView, depth: f32) -> wgpu::RenderPassDepthStencilAttachment<'_> {
    wgpu::RenderPassDepthStencilAttachment {
        view,
        depth_ops: Some(Operations { load: LoadOp::Clear(depth), store: StoreOp::Store }),
        stencil_ops: None,
    }
}
