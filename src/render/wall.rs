//! A fixed box in the level.

use glam::{EulerRot, Quat, Vec3};
use serde::{Deserialize, Serialize};

use crate::{
    Mesh, Pose,
    error::{Error, check, check_vector},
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
}

impl Wall {
    pub(crate) fn validate(&self) -> Result<(), Error> {
        check_vector("position", self.position, 1e5)?;
        self.size.to_array().into_iter().try_for_each(|side| check("size", side, 0.01..=1e4))?;
        check_vector("rotation", self.rotation, 360.0)
    }

    pub(crate) fn pose(&self) -> Pose {
        let Vec3 { x, y, z } = self.rotation.map(f32::to_radians);
        Pose { position: self.position, rotation: Quat::from_euler(EulerRot::XYZEx, x, y, z) }
    }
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
