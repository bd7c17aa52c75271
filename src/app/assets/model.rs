//! A glTF file's scene as one mesh.

use std::path::Path;

use anyhow::{Context, bail, ensure};
use glam::{Mat3, Mat4, Vec3};
use gltf::{
    Accessor, Document, Semantic,
    accessor::{DataType, Dimensions},
    mesh::Mode,
};

use super::document::{self, DAMAGED};
use crate::Mesh;

const MAX_TRIANGLES: usize = 2_000_000;

/// Normals that the file lacks are zero.
pub(super) fn load(path: &Path) -> anyhow::Result<Mesh> {
    let document = document::Document::open(path)?;
    let primitives = place_primitives(&document.gltf)?;
    let buffers = document.read_buffers()?;
    let mut mesh = Mesh::default();
    for (primitive, transform) in primitives {
        append(&mut mesh, &primitive, transform, &buffers)?;
    }
    ensure!(!mesh.indices.is_empty(), "the model is empty: its scene has no triangles");
    Ok(mesh)
}

/// The scene's triangle primitives with their transforms. With no scene, every mesh as it is.
fn place_primitives(document: &Document) -> anyhow::Result<Vec<(gltf::Primitive<'_>, Mat4)>> {
    let mut meshes: Vec<_> = document.meshes().map(|mesh| (mesh, Mat4::IDENTITY)).collect();
    if let Some(scene) = document.default_scene().or(document.scenes().next()) {
        meshes.clear();
        let mut seen = vec![false; document.nodes().len()];
        let mut open: Vec<_> = scene.nodes().map(|node| (node, Mat4::IDENTITY)).collect();
        while let Some((node, parent)) = open.pop() {
            ensure!(
                !std::mem::replace(&mut seen[node.index()], true),
                "node {} is in the scene twice, or inside itself",
                node.index()
            );
            let transform = parent * Mat4::from_cols_array_2d(&node.transform().matrix());
            meshes.extend(node.mesh().map(|mesh| (mesh, transform)));
            open.extend(node.children().map(|child| (child, transform)));
        }
    }
    let (mut placed, mut triangles) = (Vec::new(), 0usize);
    for (primitive, transform) in
        meshes.iter().flat_map(|(mesh, transform)| mesh.primitives().map(|primitive| (primitive, *transform)))
    {
        let corners =
            primitive.indices().or(primitive.get(&Semantic::Positions)).map_or(0, |accessor| accessor.count());
        triangles = triangles.saturating_add(match primitive.mode() {
            Mode::Triangles => (corners / 3).max(1),
            Mode::TriangleStrip | Mode::TriangleFan => corners.saturating_sub(2).max(1),
            _ => continue,
        });
        ensure!(triangles <= MAX_TRIANGLES, "the model is past the limit of 2,000,000 triangles");
        placed.push((primitive, transform));
    }
    Ok(placed)
}

fn check_layout(accessor: Option<Accessor>, dimensions: Dimensions, types: &[DataType]) -> anyhow::Result<()> {
    let Some(accessor) = accessor else { return Ok(()) };
    let fits_stride = accessor.view().and_then(|view| view.stride()).is_none_or(|stride| stride >= accessor.size());
    let is_sound = accessor.dimensions() == dimensions
        && types.contains(&accessor.data_type())
        && (1..=3 * MAX_TRIANGLES).contains(&accessor.count());
    ensure!(is_sound && fits_stride, "accessor {} has the wrong type, count or stride", accessor.index());
    Ok(())
}

fn append(mesh: &mut Mesh, primitive: &gltf::Primitive, transform: Mat4, buffers: &[Vec<u8>]) -> anyhow::Result<()> {
    for semantic in [Semantic::Positions, Semantic::Normals] {
        check_layout(primitive.get(&semantic), Dimensions::Vec3, &[DataType::F32])?;
    }
    check_layout(primitive.indices(), Dimensions::Scalar, &[DataType::U8, DataType::U16, DataType::U32])?;
    let reader = primitive.reader(|buffer| buffers.get(buffer.index()).map(|data| &data[..]));
    let positions: Vec<[f32; 3]> = reader.read_positions().context(DAMAGED)?.collect();
    let normals: Vec<[f32; 3]> = reader.read_normals().into_iter().flatten().collect();
    let order: Vec<u32> = match primitive.indices() {
        Some(_) => reader.read_indices().context(DAMAGED)?.into_u32().collect(),
        None => (0..positions.len() as u32).collect(),
    };
    let triangles: Vec<[u32; 3]> = match primitive.mode() {
        Mode::TriangleStrip => {
            order.windows(3).enumerate().map(|(index, run)| [run[index % 2], run[1 - index % 2], run[2]]).collect()
        }
        Mode::TriangleFan => order.windows(2).skip(1).map(|edge| [order[0], edge[0], edge[1]]).collect(),
        _ => order.as_chunks().0.to_vec(),
    };

    let (to_normal, mirrored) = (Mat3::from_mat4(transform).inverse().transpose(), transform.determinant() < 0.0);
    for corner in triangles.into_iter().flat_map(|[a, b, c]| if mirrored { [a, c, b] } else { [a, b, c] }) {
        let Some(&position) = positions.get(corner as usize) else {
            bail!("a triangle names vertex {corner} of {}", positions.len())
        };
        let position = transform.transform_point3(position.into());
        ensure!(position.abs().cmplt(Vec3::splat(1e12)).all(), "a vertex is at {position}");
        mesh.indices.push(mesh.positions.len() as u32);
        mesh.positions.push(position);
        mesh.normals.push(
            normals
                .get(corner as usize)
                .map_or(Vec3::ZERO, |&normal| (to_normal * Vec3::from(normal)).normalize_or_zero()),
        );
    }
    Ok(())
}
