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

    /// `remainder` carries what rounding has lost from call to call, so that a slow rock far out still gets on.
    /// A fast one loses too little to matter, and moves to the bit as a body would.
    #[inline]
    pub(crate) fn shift(&mut self, shift: Vec3, remainder: &mut Vec3) {
        let (before, owed) = (self.position, shift + *remainder);
        self.position += owed;
        let is_slow = shift.abs().max_element() < before.abs().max_element() * (256.0 * f32::EPSILON);
        *remainder = if is_slow { owed - (self.position - before) } else { Vec3::ZERO };
    }

    /// The pose `fraction` of the way to `next`, for drawing between two ticks.
    pub fn lerp(self, next: Self, fraction: f32) -> Self {
        Self {
            position: self.position.lerp(next.position, fraction),
            rotation: self.rotation.lerp(next.rotation, fraction),
        }
    }
}
