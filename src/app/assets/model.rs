//! A glTF file's scene as one mesh.

use std::path::Path;

use anyhow::{Context, bail, ensure};
use glam::{DMat3, DMat4, DVec3, Vec3};
use gltf::{
    Semantic,
    accessor::{DataType, Dimensions},
    mesh::Mode,
};

use super::{
    document::{DAMAGED, Document, MAX_TRIANGLES, check_layout},
    skin,
};
use crate::Mesh;

/// A triangle's corner. A surveyed model lies thousands of kilometres from its origin, where an f32
/// has steps of half a metre.
struct Corner {
    position: DVec3,
    normal: Vec3,
}

/// A primitive of triangles, and the node that shows it.
struct Placed<'a> {
    primitive: gltf::Primitive<'a>,
    transform: DMat4,
    skin: Option<gltf::Skin<'a>>,
}

/// The mesh is centred on the origin. Normals that the file lacks are zero.
pub(super) fn load(path: &Path) -> anyhow::Result<Mesh> {
    let document = Document::open(path)?;
    let nodes = node_transforms(&document)?;
    let primitives = place_primitives(&document.gltf, &nodes)?;
    let buffers = document.read_buffers()?;
    let mut corners = Vec::new();
    for placed in &primitives {
        append(&mut corners, placed, &nodes, &buffers)?;
    }
    ensure!(!corners.is_empty(), "the model is empty: its scene has no triangles");
    let centre = corners.iter().map(|corner| corner.position).sum::<DVec3>() / corners.len() as f64;
    let mut mesh = Mesh::default();
    mesh.positions.extend(corners.iter().map(|corner| (corner.position - centre).as_vec3()));
    mesh.normals.extend(corners.iter().map(|corner| corner.normal));
    mesh.indices.extend(0..corners.len() as u32);
    Ok(mesh)
}

/// From each node to the scene, or `None` for a node that is not in it.
fn node_transforms(document: &Document) -> anyhow::Result<Vec<Option<DMat4>>> {
    let mut transforms = vec![None; document.gltf.nodes().len()];
    let scene = document.gltf.default_scene().or(document.gltf.scenes().next());
    let mut open: Vec<_> = scene.iter().flat_map(gltf::Scene::nodes).map(|node| (node, DMat4::IDENTITY)).collect();
    while let Some((node, parent)) = open.pop() {
        let (index, transform) = (node.index(), parent * document.local_transforms[node.index()]);
        ensure!(transforms[index].replace(transform).is_none(), "node {index} is in the scene twice, or inside itself");
        open.extend(node.children().map(|child| (child, transform)));
    }
    Ok(transforms)
}

/// The scene's primitives of triangles. With no scene, those of every mesh, as they are.
fn place_primitives<'a>(document: &'a gltf::Document, nodes: &[Option<DMat4>]) -> anyhow::Result<Vec<Placed<'a>>> {
    let shown = |node: gltf::Node<'a>| Some((node.mesh()?, nodes[node.index()]?, node.skin()));
    let meshes: Vec<_> = match document.scenes().len() {
        0 => document.meshes().map(|mesh| (mesh, DMat4::IDENTITY, None)).collect(),
        _ => document.nodes().filter_map(shown).collect(),
    };
    let (mut placed, mut triangles) = (Vec::new(), 0usize);
    for (mesh, transform, skin) in meshes {
        for primitive in mesh.primitives() {
            let corners =
                primitive.indices().or(primitive.get(&Semantic::Positions)).map_or(0, |accessor| accessor.count());
            triangles = triangles.saturating_add(match primitive.mode() {
                Mode::Triangles => (corners / 3).max(1),
                Mode::TriangleStrip | Mode::TriangleFan => corners.saturating_sub(2).max(1),
                _ => continue,
            });
            ensure!(triangles <= MAX_TRIANGLES, "the model is past the limit of 2,000,000 triangles");
            let transform = if skin.is_some() { DMat4::IDENTITY } else { transform };
            placed.push(Placed { primitive, transform, skin: skin.clone() });
        }
    }
    Ok(placed)
}

fn append(
    corners: &mut Vec<Corner>,
    Placed { primitive, transform, skin }: &Placed,
    nodes: &[Option<DMat4>],
    buffers: &[Vec<u8>],
) -> anyhow::Result<()> {
    for semantic in [Semantic::Positions, Semantic::Normals] {
        check_layout(primitive.get(&semantic), Dimensions::Vec3, &[DataType::F32])?;
    }
    check_layout(primitive.indices(), Dimensions::Scalar, &[DataType::U8, DataType::U16, DataType::U32])?;
    let reader = primitive.reader(|buffer| buffers.get(buffer.index()).map(|data| &data[..]));
    let positions: Vec<Vec3> = reader.read_positions().context(DAMAGED)?.map(Vec3::from).collect();
    let normals: Vec<Vec3> = reader.read_normals().into_iter().flatten().map(Vec3::from).collect();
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
    let skinned = match skin {
        Some(skin) => skin::vertex_transforms(skin, primitive, nodes, buffers)?.unwrap_or_default(),
        None => Vec::new(),
    };
    let transform_of = |vertex: u32| skinned.get(vertex as usize).unwrap_or(transform);

    for [a, b, c] in triangles {
        let is_mirrored = transform_of(a).determinant() < 0.0;
        for vertex in if is_mirrored { [a, c, b] } else { [a, b, c] } {
            let Some(position) = positions.get(vertex as usize) else {
                bail!("a triangle names vertex {vertex} of {}", positions.len())
            };
            let position = (*transform_of(vertex) * position.as_dvec3().extend(1.0)).truncate();
            ensure!(position.abs().cmplt(DVec3::splat(1e12)).all(), "a vertex is at {position}");
            let to_normal = DMat3::from_mat4(*transform_of(vertex)).inverse().transpose();
            let normal = normals.get(vertex as usize).map_or(DVec3::ZERO, |normal| to_normal * normal.as_dvec3());
            corners.push(Corner { position, normal: normal.normalize_or_zero().as_vec3() });
        }
    }
    Ok(())
}
