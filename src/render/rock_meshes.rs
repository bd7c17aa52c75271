//! The meshes of all shapes, the player and the walls in one pair of buffers, and the draws that culling fills.

use glam::{Vec3, Vec4};
use wgpu::BufferUsages;

use super::{
    Gpu,
    bindings::{Binding, Bindings},
    constants::CAMERA_VIEW,
    pieces,
    pipelines::Draw,
    wall::{self, Wall},
};
use crate::{Mesh, Shape, ShapeId, Shapes};

/// The mesh level that each shadow view draws: cached near and far, then live near and far.
const SHADOW_LEVELS: [usize; CAMERA_VIEW] = [1, 2, 1, 2];

#[derive(Default)]
struct Packer {
    corners: Vec<[Vec3; 2]>,
    indices: Vec<u32>,
}

impl Packer {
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

/// As in `shaders/contact.wgsl`.
fn bounding_box(shapes: &Shapes, id: ShapeId) -> Vec4 {
    let (hull, corners) = (shapes.hull(id), &shapes.mesh(id, 0).positions);
    let half = corners.iter().map(|corner| corner.abs()).fold(Vec3::ZERO, Vec3::max) * hull.squash();
    let fill = hull.volume() / (8.0 * half.element_product());
    half.extend(((1.0 - fill) / (1.0 - std::f32::consts::FRAC_PI_6)).clamp(0.0, 1.0))
}

pub(super) struct RockMeshes {
    /// How many draws a view has for each level: one for each shape, and a last for all pieces.
    pub kinds: usize,
    /// In the order that `shaders/cull.wgsl` fills them.
    pub draws: Vec<Draw>,
    /// In radii, by level. A coarse mesh sticks out of its rock.
    pub reach: Vec4,
    pub corners: wgpu::Buffer,
    pub indices: wgpu::Buffer,
    /// The squashes, the corners of pieces, and the bounding boxes.
    pub bindings: Bindings,
    pub ball: Draw,
    pub walls: Draw,
    pieces: wgpu::Buffer,
}

impl RockMeshes {
    pub fn new(gpu: &Gpu, shapes: &Shapes, walls: &[Wall]) -> Self {
        let mut meshes = Packer::default();
        let disc = meshes.add_indices(&[0, 1, 2, 2, 1, 3]);
        let mut levels: Vec<_> =
            shapes.as_slice().iter().map(|shape| shape.meshes().each_ref().map(|mesh| meshes.add(mesh))).collect();
        let [near, far] = pieces::stand_ins().map(|mesh| meshes.add(&mesh));
        levels.push([near, near, far, far]);
        let of_level = |level: usize| levels.iter().map(move |shape| shape[level]);
        let camera = || (0..Shapes::LEVELS).flat_map(of_level);
        let draws =
            SHADOW_LEVELS.into_iter().flat_map(of_level).chain(camera()).chain([disc]).chain(camera()).collect();
        let reach = |level: usize| {
            let squashed = shapes.wholes().flat_map(|id| {
                let squash = shapes.hull(id).squash();
                shapes.mesh(id, level).positions.iter().map(move |&corner| (corner * squash).length())
            });
            squashed.fold(1.0, f32::max)
        };
        let ball = meshes.add(&Shape::sphere().meshes()[0]);
        let walls = meshes.add(&wall::mesh(walls));

        let hulls = shapes.wholes().map(|id| shapes.hull(id));
        let mut squashes: Vec<Vec4> = hulls.map(|hull| hull.squash().extend(hull.is_sphere().into())).collect();
        squashes.resize(Shapes::MAX * Shapes::VARIANTS, Vec4::ONE);
        let (squashes, pieces) =
            (gpu.buffer_of("squashes", &squashes, BufferUsages::UNIFORM), pieces::buffer(gpu, shapes));
        let mut boxes: Vec<Vec4> = shapes.wholes().map(|id| bounding_box(shapes, id)).collect();
        boxes.resize(Shapes::MAX * Shapes::VARIANTS, Vec4::ONE);
        let boxes = gpu.buffer_of("bounding boxes", &boxes, BufferUsages::UNIFORM);
        Self {
            kinds: levels.len(),
            draws,
            reach: Vec4::from_array(std::array::from_fn(reach)),
            corners: gpu.buffer_of("rock corners", &meshes.corners, BufferUsages::VERTEX),
            indices: gpu.buffer_of("rock indices", &meshes.indices, BufferUsages::INDEX),
            bindings: Bindings::new(
                gpu,
                "shapes",
                &[Binding::Uniform(&squashes), Binding::ReadByVertices(&pieces), Binding::Uniform(&boxes)],
            ),
            ball,
            walls,
            pieces,
        }
    }

    /// Whether no shape has been added since it was made.
    pub fn has_all_of(&self, shapes: &Shapes) -> bool {
        self.kinds == shapes.as_slice().len() + 1
    }

    pub fn add_piece(&self, gpu: &Gpu, shapes: &Shapes, id: ShapeId) {
        pieces::send(gpu, &self.pieces, shapes, id);
    }
}
