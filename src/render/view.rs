use glam::{
    Mat4, UVec2, Vec2, Vec3, Vec4,
    camera::rh::{proj::directx::perspective_infinite_reverse, view::look_to_mat4},
};

/// Metres. Depth is reversed and has no far plane, so this costs no precision.
pub(super) const NEAR_PLANE: f32 = 0.05;

/// Where a picture is taken from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct View {
    pub eye: Vec3,
    /// A unit vector.
    pub forward: Vec3,
    /// Radians, top to bottom.
    pub field_of_view: f32,
}

/// The four sides of a frustum, relative to the eye, with unit normals that point inward.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(super) struct Sides([Vec4; 4]);

impl Sides {
    pub fn of(projection: Mat4) -> Self {
        let (x, y, w) = (projection.row(0), projection.row(1), projection.row(3));
        Self([w + x, w - x, w + y, w - y].map(|plane| plane / plane.truncate().length()))
    }

    pub fn touch(&self, offset: Vec3, half_size: Vec3) -> bool {
        self.0.iter().all(|plane| plane.dot(offset.extend(1.0)) + plane.truncate().abs().dot(half_size) >= 0.0)
    }
}

impl View {
    /// From the middle of a picture to its right and top edges, one metre ahead.
    pub(super) fn axes(&self, size: UVec2) -> (Vec3, Vec3) {
        let right = self.forward.cross(Vec3::Y).normalize_or(Vec3::X);
        let half_height = (self.field_of_view / 2.0).tan();
        (right * half_height * size.x as f32 / size.y as f32, right.cross(self.forward) * half_height)
    }

    /// The unit ray through a point of a picture, in pixels from its top left.
    pub fn ray(&self, pixel: Vec2, size: UVec2) -> Vec3 {
        let ((right, up), place) = (self.axes(size), pixel / size.as_vec2() * 2.0 - 1.0);
        (self.forward + right * place.x - up * place.y).normalize()
    }

    /// From offsets relative to the eye to clip space.
    pub(super) fn projection(&self, size: UVec2) -> Mat4 {
        let lens = perspective_infinite_reverse(self.field_of_view, size.x as f32 / size.y as f32, NEAR_PLANE);
        lens * look_to_mat4(Vec3::ZERO, self.forward, self.axes(size).1)
    }
}
