use glam::{DVec3, Vec3};

use super::{hull, polytope};

/// Indexed triangles, counter-clockwise from outside.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Mesh {
    /// One per vertex.
    pub positions: Vec<Vec3>,
    /// One unit vector per vertex.
    pub normals: Vec<Vec3>,
    /// Three per triangle.
    pub indices: Vec<u32>,
    /// Of a broken rock's piece, one per vertex: whether it is on a face along which the rock broke. It is empty for
    /// any other mesh.
    pub is_fresh: Vec<bool>,
}

impl Mesh {
    /// A mesh with smooth normals, weighted by area. Every index must name a position.
    pub(crate) fn smooth(positions: Vec<Vec3>, indices: Vec<u32>) -> Self {
        let mut mesh = Self { positions, indices, ..Self::default() };
        let mut sums = vec![Vec3::ZERO; mesh.positions.len()];
        for (corners, [a, b, c]) in mesh.indices.chunks_exact(3).zip(mesh.triangles()) {
            for &corner in corners {
                sums[corner as usize] += (b - a).cross(c - a);
            }
        }
        mesh.normals = sums.into_iter().map(|sum| sum.normalize_or(Vec3::Y)).collect();
        mesh
    }

    pub(crate) fn triangles(&self) -> impl Iterator<Item = [Vec3; 3]> + Clone + '_ {
        self.indices.as_chunks::<3>().0.iter().map(|corners| corners.map(|corner| self.positions[corner as usize]))
    }

    pub(crate) fn area(&self) -> f32 {
        self.triangles().map(|[a, b, c]| (b - a).cross(c - a).length() * 0.5).sum()
    }

    /// Of a closed mesh.
    pub(super) fn centre_of_mass(&self) -> Vec3 {
        let apex = self.positions[0].as_dvec3();
        let (mut volume, mut moment) = (0.0, DVec3::ZERO);
        for [a, b, c] in self.triangles().map(|corners| corners.map(|corner| corner.as_dvec3() - apex)) {
            volume += a.dot(b.cross(c));
            moment += (a + b + c) * a.dot(b.cross(c)) / 4.0;
        }
        (apex + moment / volume).as_vec3()
    }

    /// An icosahedron with each corner at the distance that `surface` gives for its direction.
    pub(crate) fn icosahedron(surface: impl Fn(Vec3) -> f32) -> Self {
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

    /// Moves `centre` to the origin, then scales about it.
    pub(crate) fn recentre(&mut self, centre: Vec3, scale: f32) {
        for position in &mut self.positions {
            *position = (*position - centre) * scale;
        }
    }
}

fn reshaped(regular_solid: &[Vec3], place: impl Fn(Vec3) -> Vec3) -> Mesh {
    let solid = polytope::enclose(regular_solid, regular_solid.len()).expect("a regular solid has volume");
    Mesh::smooth(solid.positions.into_iter().map(place).collect(), solid.indices)
}
