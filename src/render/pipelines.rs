//! The few kinds of pipeline that the passes need. All are made at start-up.

use wgpu::{CompareFunction, TextureFormat};

use super::{Gpu, SHADERS, bindings::Bindings, compose, targets};

/// One compiled file of `shaders/`.
pub(super) struct Shader<'a> {
    gpu: &'a Gpu,
    name: &'a str,
    module: wgpu::ShaderModule,
    samples: u32,
}

/// What a render pipeline draws into.
#[derive(Clone, Copy)]
pub(super) enum Output {
    /// The lit scene, with depth.
    Scene,
    /// A shadow map, from the entry point `cast_shadow`.
    Shadow,
    /// One colour target without depth.
    Flat(TextureFormat, Option<wgpu::BlendState>),
}

impl<'a> Shader<'a> {
    /// `samples` is the scene's count per pixel.
    pub fn new(gpu: &'a Gpu, name: &'a str, samples: u32) -> Self {
        let (_, source) = SHADERS.iter().find(|(stem, _)| *stem == name).expect("the shader is embedded");
        let source = compose(source, samples > 1).expect("the embedded shaders compose");
        let module = gpu.device.create_shader_module(wgpu::ShaderModuleDescriptor {
            label: Some(name),
            source: wgpu::ShaderSource::Wgsl(source.into()),
        });
        Self { gpu, name, module, samples }
    }

    fn layout(&self, groups: &[&Bindings]) -> wgpu::PipelineLayout {
        let layouts: Vec<_> = groups.iter().map(|bindings| Some(&bindings.layout)).collect();
        self.gpu.device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            label: Some(self.name),
            bind_group_layouts: &layouts,
            immediate_size: 0,
        })
    }

    pub fn compute(&self, entry_point: &str, groups: &[&Bindings]) -> wgpu::ComputePipeline {
        self.gpu.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: Some(entry_point),
            layout: Some(&self.layout(groups)),
            module: &self.module,
            entry_point: Some(entry_point),
            compilation_options: Default::default(),
            cache: None,
        })
    }

    pub fn render(
        &self,
        output: Output,
        groups: &[&Bindings],
        buffers: &[wgpu::VertexBufferLayout],
        cull_mode: Option<wgpu::Face>,
    ) -> wgpu::RenderPipeline {
        let depth = |compare| wgpu::DepthStencilState {
            format: targets::DEPTH,
            depth_write_enabled: Some(true),
            depth_compare: Some(compare),
            stencil: Default::default(),
            bias: Default::default(),
        };
        let (entry_point, colour, depth_stencil, count) = match output {
            // Depth is reversed, and the sky is drawn at exactly 0.
            Output::Scene => {
                ("vertex", Some((targets::LIGHT, None)), Some(depth(CompareFunction::GreaterEqual)), self.samples)
            }
            Output::Shadow => ("cast_shadow", None, Some(depth(CompareFunction::Less)), 1),
            Output::Flat(format, blend) => ("vertex", Some((format, blend)), None, 1),
        };
        let targets = [colour.map(|(format, blend)| wgpu::ColorTargetState {
            format,
            blend,
            write_mask: wgpu::ColorWrites::ALL,
        })];
        let buffers: Vec<_> = buffers.iter().cloned().map(Some).collect();
        self.gpu.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: Some(self.name),
            layout: Some(&self.layout(groups)),
            vertex: wgpu::VertexState {
                module: &self.module,
                entry_point: Some(entry_point),
                compilation_options: Default::default(),
                buffers: &buffers,
            },
            fragment: colour.map(|_| wgpu::FragmentState {
                module: &self.module,
                entry_point: Some("fragment"),
                compilation_options: Default::default(),
                targets: &targets,
            }),
            primitive: wgpu::PrimitiveState { cull_mode, ..Default::default() },
            depth_stencil,
            multisample: wgpu::MultisampleState { count, ..Default::default() },
            multiview_mask: None,
            cache: None,
        })
    }
}

pub(super) const fn per_instance(stride: usize, attributes: &[wgpu::VertexAttribute]) -> wgpu::VertexBufferLayout<'_> {
    wgpu::VertexBufferLayout { array_stride: stride as u64, step_mode: wgpu::VertexStepMode::Instance, attributes }
}

/// The arguments of an indexed indirect draw.
pub(super) type Draw = wgpu::util::DrawIndexedIndirectArgs;
