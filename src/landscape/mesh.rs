use glam::Vec3;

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
}

impl Mesh {
    /// A mesh with smooth normals, weighted by area. Every index must name a position.
    pub(crate) fn smooth(positions: Vec<Vec3>, indices: Vec<u32>) -> Self {
        let mut mesh = Self { positions, normals: Vec::new(), indices };
        let mut sums = vec![Vec3::ZERO; mesh.positions.len()];
        for (corners, [a, b, c]) in mesh.indices.chunks_exact(3).zip(mesh.triangles()) {
            for &corner in corners {
                sums[corner as usize] += (b - a).cross(c - a);
            }
        }
        mesh.normals = sums.into_iter().map(|sum| sum.normalize_or(Vec3::Y)).collect();
        mesh
    }

    pub(crate) fn triangles(&self) -> impl Iterator<Item = [Vec3; 3]> + '_ {
        self.indices.as_chunks::<3>().0.iter().map(|corners| corners.map(|corner| self.positions[corner as usize]))
    }

    pub(crate) fn area(&self) -> f32 {
        self.triangles().map(|[a, b, c]| (b - a).cross(c - a).length() * 0.5).sum()
    }

    /// Moves `centre` to the origin, then scales about it.
    pub(crate) fn recentre(&mut self, centre: Vec3, scale: f32) {
        for position in &mut self.positions {
            *position = (*position - centre) * scale;
        }
    }
}
