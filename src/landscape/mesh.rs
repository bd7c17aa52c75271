use glam::{DVec3, Vec3};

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
    /// A mesh with smooth normals, weighted by area.
    ///
    /// # Panics
    /// If an index names no position.
    pub fn smooth(positions: Vec<Vec3>, indices: Vec<u32>) -> Self {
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

    /// The area of all its triangles.
    pub fn area(&self) -> f32 {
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

    /// Moves `centre` to the origin, then scales about it.
    pub(crate) fn recentre(&mut self, centre: Vec3, scale: f32) {
        for position in &mut self.positions {
            *position = (*position - centre) * scale;
        }
    }
}
