//! A bind group and its layout, from one list.

use wgpu::{BindingResource, BindingType, BufferBindingType, ShaderStages, TextureSampleType};

use super::Gpu;

pub(super) enum Binding<'a> {
    Uniform(&'a wgpu::Buffer),
    Read(&'a wgpu::Buffer),
    ReadByVertices(&'a wgpu::Buffer),
    Write(&'a wgpu::Buffer),
    Texture(&'a wgpu::TextureView),
    Sampler(&'a wgpu::Sampler, wgpu::SamplerBindingType),
}

pub(super) struct Bindings {
    pub layout: wgpu::BindGroupLayout,
    pub group: wgpu::BindGroup,
}

impl<'a> Binding<'a> {
    fn describe(&self) -> (BindingType, ShaderStages, BindingResource<'a>) {
        let everywhere = ShaderStages::VERTEX_FRAGMENT | ShaderStages::COMPUTE;
        let buffer = |ty, stages, buffer: &'a wgpu::Buffer| {
            (
                BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None },
                stages,
                buffer.as_entire_binding(),
            )
        };
        match *self {
            Self::Uniform(uniform) => buffer(BufferBindingType::Uniform, everywhere, uniform),
            Self::Read(storage) => {
                buffer(BufferBindingType::Storage { read_only: true }, ShaderStages::COMPUTE, storage)
            }
            Self::ReadByVertices(storage) => {
                buffer(BufferBindingType::Storage { read_only: true }, ShaderStages::VERTEX, storage)
            }
            Self::Write(storage) => {
                buffer(BufferBindingType::Storage { read_only: false }, ShaderStages::COMPUTE, storage)
            }
            Self::Sampler(sampler, kind) => (BindingType::Sampler(kind), everywhere, BindingResource::Sampler(sampler)),
            Self::Texture(view) => {
                let texture = view.texture();
                let ty = BindingType::Texture {
                    sample_type: texture.format().sample_type(None, None).unwrap_or(TextureSampleType::Depth),
                    view_dimension: if texture.depth_or_array_layers() > 1 {
                        wgpu::TextureViewDimension::D2Array
                    } else {
                        wgpu::TextureViewDimension::D2
                    },
                    multisampled: texture.sample_count() > 1,
                };
                (ty, everywhere, BindingResource::TextureView(view))
            }
        }
    }
}

impl Bindings {
    /// Bindings are numbered from 0, in order.
    pub fn new(gpu: &Gpu, label: &str, bindings: &[Binding]) -> Self {
        let entry = |(binding, described): (u32, &Binding<'_>)| {
            let (ty, visibility, _) = described.describe();
            wgpu::BindGroupLayoutEntry { binding, visibility, ty, count: None }
        };
        let entries: Vec<_> = (0..).zip(bindings).map(entry).collect();
        let layout = gpu
            .device
            .create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: Some(label), entries: &entries });
        let entries: Vec<_> = (0..)
            .zip(bindings)
            .map(|(binding, described)| wgpu::BindGroupEntry { binding, resource: described.describe().2 })
            .collect();
        Self {
            group: gpu.device.create_bind_group(&wgpu::BindGroupDescriptor {
                label: Some(label),
                layout: &layout,
                entries: &entries,
            }),
            layout,
        }
    }
}
