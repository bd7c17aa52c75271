//! Levels of detail for a user's model.

use glam::Vec3;
use meshopt::{SimplifyOptions, VertexDataAdapter};

use crate::{Mesh, Shape, Shapes};

/// About as many as the generated shapes have.
const TRIANGLES: [usize; Shapes::LEVELS] = [3000, 360, 32, 14];

/// `model` has three vertices of its own for each triangle.
pub(super) fn shape(model: Mesh) -> anyhow::Result<Shape> {
    let (positions, indices) = weld(&model.positions);
    let welded = Mesh::smooth(positions, indices);
    let vertices = VertexDataAdapter::new(bytemuck::cast_slice(&welded.positions), size_of::<Vec3>(), 0)?;
    let simplify = |triangles: usize| {
        let mut indices = meshopt::simplify(
            &welded.indices,
            &vertices,
            (triangles * 3).min(welded.indices.len()),
            1.0,
            SimplifyOptions::None,
            None,
        );
        if indices.len() > triangles * 6 {
            // Loose pieces and open edges stop the careful simplifier.
            indices = meshopt::simplify_sloppy(&indices, &vertices, triangles * 3, 1.0, None);
        }
        let positions = meshopt::optimize_vertex_fetch(&mut indices, &welded.positions);
        Mesh::smooth(positions, indices)
    };
    // A level that has collapsed gives way to a fitted solid.
    let mut levels: Vec<Mesh> =
        TRIANGLES.into_iter().map(simplify).take_while(|level| level.area() > welded.area() * 0.3).collect();
    if levels.is_empty() || model.indices.len() <= TRIANGLES[0] * 3 {
        // A model that is small enough keeps its own normals, and so its hard edges.
        let normals = model
            .normals
            .iter()
            .zip(&welded.indices)
            .map(|(&own, &shared)| if own == Vec3::ZERO { welded.normals[shared as usize] } else { own });
        let (corners, indices) = weld(
            &model.positions.iter().zip(normals).map(|(&position, normal)| [position, normal]).collect::<Vec<_>>(),
        );
        let (positions, normals) = corners.into_iter().map(|[position, normal]| (position, normal)).unzip();
        let mut finest = Mesh::smooth(positions, indices);
        finest.normals = normals;
        levels.splice(..levels.len().min(1), [finest]);
    }
    Ok(Shape::from_meshes(levels)?)
}

/// The distinct corners, and each given corner's index among them.
fn weld<T: Clone + Default>(corners: &[T]) -> (Vec<T>, Vec<u32>) {
    let (count, indices) = meshopt::generate_vertex_remap(corners, None);
    (meshopt::remap_vertex_buffer(corners, count, &indices), indices)
}
