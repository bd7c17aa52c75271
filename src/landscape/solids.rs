//! Simple solids that are fitted to a shape, and stand in for it from afar.

use glam::Vec3;

use super::{Mesh, hull, polytope};

impl Mesh {
    /// An icosahedron with each corner at the distance that `surface` gives for its direction.
    pub(super) fn icosahedron(surface: impl Fn(Vec3) -> f32) -> Self {
        let golden = (1.0 + 5f32.sqrt()) / 2.0;
        let rectangle = [(1.0, golden), (1.0, -golden), (-1.0, golden), (-1.0, -golden)];
        let corners: Vec<Vec3> = rectangle
            .iter()
            .flat_map(|&(a, b)| [Vec3::new(0.0, a, b), Vec3::new(a, b, 0.0), Vec3::new(b, 0.0, a)])
            .map(Vec3::normalize)
            .collect();
        reshaped(&corners, |corner| corner * surface(corner))
    }

    /// One whose corners lie on a convex `outline` about the origin.
    pub(super) fn icosahedron_within(outline: &Self) -> Self {
        Self::icosahedron(|direction| {
            hull::planes(outline).map(|(normal, offset)| normal.dot(direction) / offset).fold(0.0, f32::max).recip()
        })
    }

    pub(super) fn bounding_box(&self) -> Self {
        let low = self.positions.iter().copied().fold(Vec3::MAX, Vec3::min);
        let high = self.positions.iter().copied().fold(Vec3::MIN, Vec3::max);
        let corners: Vec<Vec3> =
            (0..8).map(|bits| Vec3::from([1, 2, 4].map(|bit| if bits & bit == 0 { -1.0 } else { 1.0 }))).collect();
        let mut cube = reshaped(&corners, |corner| Vec3::select(corner.cmpgt(Vec3::ZERO), high, low));
        // Averaged normals would lean towards whichever faces have two triangles at a corner.
        cube.normals = cube.positions.iter().map(|corner| corner.recip().normalize()).collect();
        cube
    }
}

fn reshaped(regular_solid: &[Vec3], place: impl Fn(Vec3) -> Vec3) -> Mesh {
    let solid = polytope::enclose(regular_solid, regular_solid.len()).expect("a regular solid has volume");
    Mesh::smooth(solid.positions.into_iter().map(place).collect(), solid.indices)
}
