//! A fixed box in the level.

use glam::{EulerRot, Quat, Vec3};
use serde::{Deserialize, Serialize};

use super::{
    FrameCounts, Gpu,
    bindings::Bindings,
    pipelines::{Output, Shader, per_instance},
};
use crate::{
    Error, Mesh, Pose,
    limits::{check, check_vector},
};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Wall {
    /// Of its centre.
    pub position: Vec3,
    /// Metres along each of its own axes.
    pub size: Vec3,
    /// Degrees about the world's x, then y, then z.
    #[serde(default)]
    pub rotation: Vec3,
    /// Metres a second in its own frame, at which its surface slides as a conveyor belt does.
    #[serde(default)]
    pub surface_velocity: Vec3,
}

impl Wall {
    pub(crate) fn validate(&self) -> Result<(), Error> {
        check_vector("position", self.position, 1e6)?;
        self.size.to_array().into_iter().try_for_each(|side| check("size", side, 0.01..=1e4))?;
        check_vector("surface_velocity", self.surface_velocity, 100.0)?;
        check_vector("rotation", self.rotation, 360.0)
    }

    pub(crate) fn pose(&self) -> Pose {
        Pose { position: self.position, rotation: from_degrees(self.rotation) }
    }
}

/// The turn by so many degrees about the world's x, then y, then z.
pub(crate) fn from_degrees(angles: Vec3) -> Quat {
    let Vec3 { x, y, z } = angles.map(f32::to_radians);
    Quat::from_euler(EulerRot::XYZEx, x, y, z)
}

/// All walls as one mesh, in the world's frame.
pub(super) fn mesh(walls: &[Wall]) -> Mesh {
    let mut mesh = Mesh::default();
    for wall in walls {
        let Pose { position, rotation } = wall.pose();
        for normal in Vec3::AXES.into_iter().flat_map(|axis| [axis, -axis]) {
            let across = Vec3::new(normal.y, normal.z, normal.x);
            let up = normal.cross(across);
            let first = mesh.positions.len() as u32;
            mesh.indices.extend([0, 1, 2, 2, 3, 0].map(|corner| first + corner));
            for corner in [-across - up, across - up, across + up, up - across] {
                mesh.positions.push(position + rotation * ((normal + corner) * wall.size / 2.0));
                mesh.normals.push(rotation * normal);
            }
        }
    }
    mesh
}

/// Draws the walls into the contact map.
pub(super) struct WallContacts {
    /// As `Wall` in `shaders/wall_contact.wgsl`.
    boxes: wgpu::Buffer,
    count: u32,
    pipeline: wgpu::RenderPipeline,
}

impl WallContacts {
    /// `None` with no walls.
    pub fn new(gpu: &Gpu, walls: &[Wall], frame: &Bindings, output: Output) -> Option<Self> {
        let numbers = |wall: &Wall| {
            [&wall.position.to_array()[..], &(wall.size / 2.0).to_array(), &wall.pose().rotation.to_array()].concat()
        };
        let boxes: Vec<f32> = walls.iter().flat_map(numbers).collect();
        let attributes = wgpu::vertex_attr_array![0 => Float32x3, 1 => Float32x3, 2 => Float32x4];
        (!walls.is_empty()).then(|| Self {
            boxes: gpu.buffer_of("walls", &boxes, wgpu::BufferUsages::VERTEX),
            count: walls.len() as u32,
            pipeline: Shader::new(gpu, "wall_contact", 1).render(
                output,
                &[frame],
                &[per_instance(40, &attributes)],
                None,
            ),
        })
    }

    /// The index buffer must start with a square.
    pub fn draw(&self, pass: &mut wgpu::RenderPass, counts: &mut FrameCounts) {
        pass.set_pipeline(&self.pipeline);
        pass.set_vertex_buffer(0, self.boxes.slice(..));
        pass.draw_indexed(0..6, 0, 0..self.count);
        counts.add_draw(2 * self.count);
    }
}
