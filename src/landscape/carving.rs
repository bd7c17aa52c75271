//! A generated rock: a sphere carved by smooth cuts, as a signed distance field.

use glam::Vec3;
use rand::RngExt;

use super::{Mesh, marching_cubes, random_direction};

/// The width over which two cuts blend, as a share of the sphere's radius.
const EDGE_ROUNDING: f32 = 0.09;
const FINE_CELLS: i32 = 22;
const COARSE_CELLS: i32 = 8;

pub(super) struct Carving {
    /// Each plane's normal and distance from the centre.
    cuts: Vec<(Vec3, f32)>,
}

impl Carving {
    pub fn sphere() -> Self {
        Self { cuts: Vec::new() }
    }

    pub fn random(random: &mut impl RngExt) -> Self {
        let mut cuts: Vec<(Vec3, f32)> = Vec::new();
        for _ in 0..random.random_range(14..=22) {
            // The lonelier of two directions, so that no side is left round.
            let crowding = |direction: Vec3| cuts.iter().map(|(normal, _)| normal.dot(direction)).fold(-1.0, f32::max);
            let [first, second] = [(); 2].map(|()| random_direction(random));
            let normal = if crowding(first) < crowding(second) { first } else { second };
            cuts.push((normal, random.random_range(0.52..0.82)));
        }
        Self { cuts }
    }

    fn distance(&self, point: Vec3) -> f32 {
        self.cuts.iter().fold(point.length() - 1.0, |solid, &(normal, offset)| {
            let cut = point.dot(normal) - offset;
            let blend = (EDGE_ROUNDING - (solid - cut).abs()).max(0.0);
            solid.max(cut) + blend * blend / (4.0 * EDGE_ROUNDING)
        })
    }

    /// The fine and the coarse mesh.
    pub fn meshes(&self) -> [Mesh; 2] {
        let mut fine = marching_cubes::mesh(|point| self.distance(point), 1.04, FINE_CELLS);
        // The field's gradient keeps the cuts flat where the lattice's triangles would ripple.
        for (&position, normal) in fine.positions.iter().zip(&mut fine.normals) {
            let slope = |axis: Vec3| self.distance(position + axis * 0.02) - self.distance(position - axis * 0.02);
            *normal = Vec3::from(Vec3::AXES.map(slope)).normalize();
        }
        [fine, marching_cubes::mesh(|point| self.distance(point), 1.04, COARSE_CELLS)]
    }
}
