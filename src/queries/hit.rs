//! What a ray or a shape cast finds.

use glam::Vec3;

use crate::sim::Struck;

/// Where a ray or a shape first touched something.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Hit {
    /// What it touched.
    pub target: Struck,
    /// Metres that it had travelled. It is zero if it started inside the target.
    pub distance: f32,
    /// On the target's surface.
    pub point: Vec3,
    /// The unit vector out of that surface.
    pub normal: Vec3,
}
