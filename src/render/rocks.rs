//! Draws what culling kept, the player and the walls: lit, into shadow maps, and into the contact map.

use std::ops::Range;

use glam::Vec3;
use wgpu::{BufferUsages, Face};

use super::{
    Gpu,
    bindings::Bindings,
    constants::CAMERA_VIEW,
    counts::FrameCounts,
    cull::Cull,
    instances::Instance,
    lighting::CONTACT_FORMAT,
    pipelines::{Draw, Output, Shader},
    rock_meshes::RockMeshes,
    wall::{Wall, WallContacts},
};
use crate::{Pose, Shapes};

const CORNERS: wgpu::VertexBufferLayout = wgpu::VertexBufferLayout {
    array_stride: 24,
    step_mode: wgpu::VertexStepMode::Vertex,
    attributes: &wgpu::vertex_attr_array![4 => Float32x3, 5 => Float32x3],
};

pub(super) struct Rocks {
    pub meshes: RockMeshes,
    wall_contacts: Option<WallContacts>,
    /// The player, then the walls.
    singles: wgpu::Buffer,
    has_player: bool,
    lit: wgpu::RenderPipeline,
    shadow: wgpu::RenderPipeline,
    contact: wgpu::RenderPipeline,
}

impl Rocks {
    pub fn new(
        gpu: &Gpu,
        shapes: &Shapes,
        walls: &[Wall],
        [frame, lighting, cascade]: [&Bindings; 3],
        samples: u32,
    ) -> Self {
        let meshes = RockMeshes::new(gpu, shapes, walls);
        let shader = Shader::new(gpu, "rocks", samples);
        let darker = wgpu::BlendComponent {
            src_factor: wgpu::BlendFactor::One,
            dst_factor: wgpu::BlendFactor::OneMinusSrc,
            operation: wgpu::BlendOperation::Add,
        };
        let contact = Output::Flat(CONTACT_FORMAT, Some(wgpu::BlendState { color: darker, alpha: darker }));
        Self {
            wall_contacts: WallContacts::new(gpu, walls, frame, contact),
            singles: gpu.buffer("player and walls", 2 * size_of::<Instance>(), BufferUsages::VERTEX),
            has_player: false,
            lit: shader.render(
                Output::Scene,
                &[frame, lighting, &meshes.bindings],
                &[Instance::LAYOUT, CORNERS],
                Some(Face::Back),
            ),
            // Only the far side casts, so a coarser mesh never shades the lit side of a finer one.
            shadow: shader.render(
                Output::Shadow,
                &[frame, cascade, &meshes.bindings],
                &[Instance::LAYOUT, CORNERS],
                Some(Face::Front),
            ),
            contact: Shader::new(gpu, "contact", 1).render(
                contact,
                &[frame, &meshes.bindings],
                &[Instance::LAYOUT],
                None,
            ),
            meshes,
        }
    }

    /// `player` is a pose and a radius.
    pub fn prepare(&mut self, gpu: &Gpu, player: Option<(Pose, f32)>, origin: Vec3) {
        self.has_player = player.is_some();
        let (pose, radius) = player.unwrap_or_default();
        gpu.write(&self.singles, &[Instance::player(pose, radius), Instance::walls(origin)]);
    }

    pub fn draw_lit(&self, pass: &mut wgpu::RenderPass, cull: &Cull, counts: &mut FrameCounts) {
        self.draw_levels(pass, cull, CAMERA_VIEW * self.meshes.kinds, counts);
        self.draw_player(pass, counts);
        self.draw_walls(pass, counts);
    }

    pub fn draw_late(&self, pass: &mut wgpu::RenderPass, cull: &Cull, counts: &mut FrameCounts) {
        self.draw_levels(pass, cull, self.contact_draw() + 1, counts);
    }

    fn draw_levels(&self, pass: &mut wgpu::RenderPass, cull: &Cull, first: usize, counts: &mut FrameCounts) {
        let draws = first..first + Shapes::LEVELS * self.meshes.kinds;
        counts.rock_draw_calls += draws.len() as u32;
        self.draw(pass, &self.lit, cull, draws, counts);
    }

    fn contact_draw(&self) -> usize {
        (CAMERA_VIEW + Shapes::LEVELS) * self.meshes.kinds
    }

    pub fn draw_shadows(&self, pass: &mut wgpu::RenderPass, cull: &Cull, view: usize, counts: &mut FrameCounts) {
        self.draw(pass, &self.shadow, cull, view * self.meshes.kinds..(view + 1) * self.meshes.kinds, counts);
    }

    pub fn draw_contacts(&self, pass: &mut wgpu::RenderPass, cull: &Cull, counts: &mut FrameCounts) {
        pass.set_bind_group(1, &self.meshes.bindings.group, &[]);
        self.draw(pass, &self.contact, cull, self.contact_draw()..self.contact_draw() + 1, counts);
        self.wall_contacts.iter().for_each(|walls| walls.draw(pass, counts));
    }

    /// With the pipeline of the rocks drawn last.
    pub fn draw_player(&self, pass: &mut wgpu::RenderPass, counts: &mut FrameCounts) {
        if self.has_player {
            self.draw_single(pass, self.meshes.ball, 0, counts);
        }
    }

    /// Likewise.
    pub fn draw_walls(&self, pass: &mut wgpu::RenderPass, counts: &mut FrameCounts) {
        if self.meshes.walls.index_count > 0 {
            self.draw_single(pass, self.meshes.walls, 1, counts);
        }
    }

    fn draw_single(&self, pass: &mut wgpu::RenderPass, mesh: Draw, instance: u32, counts: &mut FrameCounts) {
        pass.set_vertex_buffer(0, self.singles.slice(..));
        pass.draw_indexed(
            mesh.first_index..mesh.first_index + mesh.index_count,
            mesh.base_vertex,
            instance..instance + 1,
        );
        counts.add_draw(mesh.index_count / 3);
    }

    fn draw(
        &self,
        pass: &mut wgpu::RenderPass,
        pipeline: &wgpu::RenderPipeline,
        cull: &Cull,
        draws: Range<usize>,
        counts: &mut FrameCounts,
    ) {
        pass.set_pipeline(pipeline);
        pass.set_bind_group(2, &self.meshes.bindings.group, &[]);
        pass.set_vertex_buffer(0, cull.survivors.slice(..));
        pass.set_vertex_buffer(1, self.meshes.corners.slice(..));
        pass.set_index_buffer(self.meshes.indices.slice(..), wgpu::IndexFormat::Uint32);
        pass.multi_draw_indexed_indirect(&cull.draws, (draws.start * size_of::<Draw>()) as u64, draws.len() as u32);
        counts.draw_calls += draws.len() as u32;
    }
}
