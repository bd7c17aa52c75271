//! Draws what culling kept, the player and the walls: lit, into shadow maps, and into the contact map.

use std::ops::Range;

use glam::{Vec3, Vec4};
use wgpu::{BufferUsages, Face};

use super::{
    Gpu,
    bindings::{Binding, Bindings},
    counts::FrameCounts,
    cull::{CAMERA_VIEW, Cull},
    instances::Instance,
    lighting::CONTACT_FORMAT,
    pipelines::{Draw, Output, Shader},
    wall::{self, Wall, WallContacts},
};
use crate::{Mesh, Pose, Shape, Shapes};

/// The mesh level that each shadow view draws: cached near and far, then live near and far.
const SHADOW_LEVELS: [usize; CAMERA_VIEW] = [1, 2, 1, 2];

const CORNERS: wgpu::VertexBufferLayout = wgpu::VertexBufferLayout {
    array_stride: 24,
    step_mode: wgpu::VertexStepMode::Vertex,
    attributes: &wgpu::vertex_attr_array![4 => Float32x3, 5 => Float32x3],
};

#[derive(Default)]
struct Meshes {
    corners: Vec<[Vec3; 2]>,
    indices: Vec<u32>,
}

impl Meshes {
    fn add_indices(&mut self, indices: &[u32]) -> Draw {
        let draw = Draw {
            index_count: indices.len() as u32,
            first_index: self.indices.len() as u32,
            base_vertex: self.corners.len() as i32,
            ..Draw::default()
        };
        self.indices.extend(indices);
        draw
    }

    fn add(&mut self, mesh: &Mesh) -> Draw {
        let draw = self.add_indices(&meshopt::optimize_vertex_cache(&mesh.indices, mesh.positions.len()));
        self.corners.extend(mesh.positions.iter().zip(&mesh.normals).map(|(&position, &normal)| [position, normal]));
        draw
    }
}

pub(super) struct Rocks {
    pub shapes: usize,
    /// In the order that `shaders/cull.wgsl` fills them.
    pub draws: Vec<Draw>,
    /// In radii, by level. A coarse mesh sticks out of its rock.
    pub mesh_reach: Vec4,
    corners: wgpu::Buffer,
    indices: wgpu::Buffer,
    squashes: Bindings,
    ball: Draw,
    walls: Draw,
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
        let mut meshes = Meshes::default();
        let disc = meshes.add_indices(&[0, 1, 2, 2, 1, 3]);
        let levels: Vec<_> =
            shapes.as_slice().iter().map(|shape| shape.meshes().each_ref().map(|mesh| meshes.add(mesh))).collect();
        let of_level = |level: usize| levels.iter().map(move |shape| shape[level]);
        let camera = || (0..Shapes::LEVELS).flat_map(of_level);
        let draws =
            SHADOW_LEVELS.into_iter().flat_map(of_level).chain(camera()).chain([disc]).chain(camera()).collect();
        let reach = |level: usize| {
            let squashed = (0..).zip(shapes.hulls()).flat_map(|(index, hull)| {
                let corners = &shapes.as_slice()[index / Shapes::VARIANTS].meshes()[level].positions;
                corners.iter().map(|&corner| (corner * hull.squash()).length())
            });
            squashed.fold(1.0, f32::max)
        };
        let ball = meshes.add(&Shape::sphere().meshes()[0]);
        let wall_mesh = meshes.add(&wall::mesh(walls));

        let mut squashes: Vec<Vec4> =
            shapes.hulls().map(|hull| hull.squash().extend(hull.is_sphere().into())).collect();
        squashes.resize(Shapes::MAX * Shapes::VARIANTS, Vec4::ONE);
        let squashes = Bindings::new(
            gpu,
            "squashes",
            &[Binding::Uniform(&gpu.buffer_of("squashes", &squashes, BufferUsages::UNIFORM))],
        );
        let shader = Shader::new(gpu, "rocks", samples);
        let darker = wgpu::BlendComponent {
            src_factor: wgpu::BlendFactor::One,
            dst_factor: wgpu::BlendFactor::OneMinusSrc,
            operation: wgpu::BlendOperation::Add,
        };
        let contact = Output::Flat(CONTACT_FORMAT, Some(wgpu::BlendState { color: darker, alpha: darker }));
        Self {
            shapes: levels.len(),
            draws,
            mesh_reach: Vec4::from_array(std::array::from_fn(reach)),
            corners: gpu.buffer_of("rock corners", &meshes.corners, BufferUsages::VERTEX),
            indices: gpu.buffer_of("rock indices", &meshes.indices, BufferUsages::INDEX),
            ball,
            walls: wall_mesh,
            wall_contacts: WallContacts::new(gpu, walls, frame, contact),
            singles: gpu.buffer("player and walls", 2 * size_of::<Instance>(), BufferUsages::VERTEX),
            has_player: false,
            lit: shader.render(
                Output::Scene,
                &[frame, lighting, &squashes],
                &[Instance::LAYOUT, CORNERS],
                Some(Face::Back),
            ),
            // Only the far side casts, so a coarser mesh never shades the lit side of a finer one.
            shadow: shader.render(
                Output::Shadow,
                &[frame, cascade, &squashes],
                &[Instance::LAYOUT, CORNERS],
                Some(Face::Front),
            ),
            contact: Shader::new(gpu, "contact", 1).render(contact, &[frame], &[Instance::LAYOUT], None),
            squashes,
        }
    }

    /// `player` is a pose and a radius.
    pub fn prepare(&mut self, gpu: &Gpu, player: Option<(Pose, f32)>, origin: Vec3) {
        self.has_player = player.is_some();
        let (pose, radius) = player.unwrap_or_default();
        gpu.write(&self.singles, &[Instance::player(pose, radius), Instance::walls(origin)]);
    }

    pub fn draw_lit(&self, pass: &mut wgpu::RenderPass, cull: &Cull, counts: &mut FrameCounts) {
        self.draw_levels(pass, cull, CAMERA_VIEW * self.shapes, counts);
        self.draw_player(pass, counts);
        self.draw_walls(pass, counts);
    }

    pub fn draw_late(&self, pass: &mut wgpu::RenderPass, cull: &Cull, counts: &mut FrameCounts) {
        self.draw_levels(pass, cull, self.contact_draw() + 1, counts);
    }

    fn draw_levels(&self, pass: &mut wgpu::RenderPass, cull: &Cull, first: usize, counts: &mut FrameCounts) {
        let draws = first..first + Shapes::LEVELS * self.shapes;
        counts.rock_draw_calls += draws.len() as u32;
        self.draw(pass, &self.lit, cull, draws, counts);
    }

    fn contact_draw(&self) -> usize {
        (CAMERA_VIEW + Shapes::LEVELS) * self.shapes
    }

    pub fn draw_shadows(&self, pass: &mut wgpu::RenderPass, cull: &Cull, view: usize, counts: &mut FrameCounts) {
        self.draw(pass, &self.shadow, cull, view * self.shapes..(view + 1) * self.shapes, counts);
    }

    pub fn draw_contacts(&self, pass: &mut wgpu::RenderPass, cull: &Cull, counts: &mut FrameCounts) {
        self.draw(pass, &self.contact, cull, self.contact_draw()..self.contact_draw() + 1, counts);
        self.wall_contacts.iter().for_each(|walls| walls.draw(pass, counts));
    }

    /// With the pipeline of the rocks drawn last.
    pub fn draw_player(&self, pass: &mut wgpu::RenderPass, counts: &mut FrameCounts) {
        if self.has_player {
            self.draw_single(pass, self.ball, 0, counts);
        }
    }

    /// Likewise.
    pub fn draw_walls(&self, pass: &mut wgpu::RenderPass, counts: &mut FrameCounts) {
        if self.walls.index_count > 0 {
            self.draw_single(pass, self.walls, 1, counts);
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
        pass.set_bind_group(2, &self.squashes.group, &[]);
        pass.set_vertex_buffer(0, cull.survivors.slice(..));
        pass.set_vertex_buffer(1, self.corners.slice(..));
        pass.set_index_buffer(self.indices.slice(..), wgpu::IndexFormat::Uint32);
        pass.multi_draw_indexed_indirect(&cull.draws, (draws.start * size_of::<Draw>()) as u64, draws.len() as u32);
        counts.draw_calls += draws.len() as u32;
    }
}
