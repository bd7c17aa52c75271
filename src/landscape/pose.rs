use glam::{Quat, Vec3};

/// Where a rock is. Every rock has this component; read it freely, but leave writing to the library.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Pose {
    /// The centre of mass, in metres.
    pub position: Vec3,
    /// From the shape's frame to the world's.
    pub rotation: Quat,
}

impl Pose {
    /// An unrotated pose.
    pub fn at(position: Vec3) -> Self {
        Self { position, rotation: Quat::IDENTITY }
    }

    /// The pose `fraction` of the way to `next`, for drawing between two ticks.
    pub fn lerp(self, next: Self, fraction: f32) -> Self {
        Self {
            position: self.position.lerp(next.position, fraction),
            rotation: self.rotation.lerp(next.rotation, fraction),
        }
    }
}
