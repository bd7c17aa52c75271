//! Where a model's skin puts its vertices. glTF has the joints place them, and not the mesh's node.

use anyhow::Context;
use glam::{DMat4, Mat4};
use gltf::{
    Semantic,
    accessor::{DataType, Dimensions},
};

use super::document::{DAMAGED, check_layout};

/// The transform of each of a primitive's vertices, or `None` if it is bound to no joint. `nodes` are
/// the transforms of the scene's nodes.
pub(super) fn vertex_transforms(
    skin: &gltf::Skin,
    primitive: &gltf::Primitive,
    nodes: &[Option<DMat4>],
    buffers: &[Vec<u8>],
) -> anyhow::Result<Option<Vec<DMat4>>> {
    use DataType::{F32, U8, U16};
    check_layout(primitive.get(&Semantic::Joints(0)), Dimensions::Vec4, &[U8, U16])?;
    check_layout(primitive.get(&Semantic::Weights(0)), Dimensions::Vec4, &[U8, U16, F32])?;
    check_layout(skin.inverse_bind_matrices(), Dimensions::Mat4, &[F32])?;
    let data = |buffer: gltf::Buffer| buffers.get(buffer.index()).map(Vec::as_slice);
    let reader = primitive.reader(data);
    let Some((indices, weights)) = reader.read_joints(0).zip(reader.read_weights(0)) else { return Ok(None) };

    let mut inverse_binds = skin.reader(data).read_inverse_bind_matrices().into_iter().flatten();
    let place = |joint: gltf::Node| {
        let inverse_bind = inverse_binds.next().map_or(Mat4::IDENTITY, |matrix| Mat4::from_cols_array_2d(&matrix));
        Some(nodes[joint.index()]? * inverse_bind.as_dmat4())
    };
    let joints: Vec<Option<DMat4>> = skin.joints().map(place).collect();
    let blend = |(indices, weights): ([u16; 4], [f32; 4])| {
        // Joints after the fourth are not read, so the weights may not add up to one.
        let total: f64 = weights.into_iter().map(f64::from).sum();
        let mut blended = if total > 0.0 { DMat4::ZERO } else { DMat4::IDENTITY };
        for (index, weight) in indices.into_iter().zip(weights).filter(|&(_, weight)| weight > 0.0) {
            let joint = joints.get(usize::from(index)).context(DAMAGED)?;
            blended += joint.context("a joint of its skin is not in the scene")? * (f64::from(weight) / total);
        }
        Ok(blended)
    };
    indices.into_u16().zip(weights.into_f32()).map(blend).collect::<anyhow::Result<_>>().map(Some)
}
