//! A glTF file, cut down to its geometry.
//!
//! The gltf crate refuses a whole file for a legal animation, material or attribute that it does not
//! know. So it is shown only what a rock is made from.

use std::{
    collections::BTreeMap,
    fs::{self, File},
    io::Read,
    path::{Path, PathBuf},
};

use anyhow::{Context, ensure};
use base64::Engine;
use glam::{DMat4, DQuat, DVec3};
use gltf::{
    Accessor,
    accessor::{DataType, Dimensions},
    buffer::Source,
};
use serde::{Deserialize, Serialize};
use serde_json::Value;

const MAX_BYTES: u64 = 256 << 20;
pub(super) const MAX_TRIANGLES: usize = 2_000_000;
pub(super) const DAMAGED: &str = "the file is cut off, damaged or not glTF 2.0";

/// The parts that are read. serde skips all others.
#[derive(Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
struct Geometry {
    asset: Value,
    #[serde(skip_serializing)]
    extensions_required: Vec<String>,
    scene: Option<usize>,
    scenes: Vec<Scene>,
    nodes: Vec<Node>,
    meshes: Vec<Mesh>,
    skins: Vec<Skin>,
    accessors: Vec<Value>,
    buffer_views: Vec<Value>,
    buffers: Vec<Value>,
}

#[derive(Deserialize, Serialize)]
struct Scene {
    #[serde(default)]
    nodes: Vec<usize>,
}

#[derive(Deserialize, Serialize)]
struct Node {
    children: Option<Vec<usize>>,
    mesh: Option<usize>,
    skin: Option<usize>,
    #[serde(skip_serializing)]
    matrix: Option<[f64; 16]>,
    #[serde(skip_serializing)]
    translation: Option<DVec3>,
    #[serde(skip_serializing)]
    rotation: Option<DQuat>,
    #[serde(skip_serializing)]
    scale: Option<DVec3>,
}

impl Node {
    fn transform(&self) -> DMat4 {
        let Self { translation, rotation, scale, .. } = *self;
        let rotation = rotation.filter(|rotation| rotation.length() > 0.0).unwrap_or_default().normalize();
        let of_parts = DMat4::from_scale_rotation_translation(
            scale.unwrap_or(DVec3::ONE),
            rotation,
            translation.unwrap_or_default(),
        );
        self.matrix.as_ref().map_or(of_parts, DMat4::from_cols_array)
    }
}

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
struct Skin {
    joints: Vec<usize>,
    inverse_bind_matrices: Option<usize>,
}

#[derive(Deserialize, Serialize)]
struct Mesh {
    primitives: Vec<Primitive>,
}

#[derive(Deserialize, Serialize)]
struct Primitive {
    attributes: Attributes,
    indices: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    mode: Option<u32>,
}

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "UPPERCASE")]
struct Attributes {
    position: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    normal: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    joints_0: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    weights_0: Option<usize>,
}

impl Geometry {
    /// Drops the primitives that have no positions, and the accessors that the others do not use.
    fn prune(&mut self) -> anyhow::Result<()> {
        let all = std::mem::take(&mut self.accessors);
        let mut used: Vec<_> = self.skins.iter_mut().map(|skin| &mut skin.inverse_bind_matrices).collect();
        for mesh in &mut self.meshes {
            mesh.primitives.retain(|primitive| primitive.attributes.position.is_some());
            for Primitive { attributes, indices, .. } in &mut mesh.primitives {
                let Attributes { position, normal, joints_0, weights_0 } = attributes;
                used.extend([position, normal, joints_0, weights_0, indices]);
            }
        }
        let mut new_indices = vec![None; all.len()];
        for index in used.into_iter().flatten() {
            *index = *new_indices.get_mut(*index).context(DAMAGED)?.get_or_insert_with(|| {
                self.accessors.push(all[*index].clone());
                self.accessors.len() - 1
            });
        }
        Ok(())
    }
}

pub(super) struct Document {
    pub gltf: gltf::Document,
    /// From each node to its parent. The gltf crate would round them to f32.
    pub local_transforms: Vec<DMat4>,
    /// The buffer inside a .glb.
    blob: Option<Vec<u8>>,
    folder: PathBuf,
}

impl Document {
    pub fn open(path: &Path) -> anyhow::Result<Self> {
        let size = fs::metadata(path)?.len();
        ensure!(size > 0, "the file is empty");
        ensure!(size <= MAX_BYTES, "the model is past the limit of 256 MiB");
        let bytes = fs::read(path)?;
        let (json, blob) = if let Some(header) = bytes.strip_prefix(b"glTF") {
            // The gltf crate trusts the stated length, and panics on a bad one.
            let stated = header.get(4..8).and_then(|length| length.try_into().ok()).map_or(0, u32::from_le_bytes);
            ensure!((20..=bytes.len()).contains(&(stated as usize)), DAMAGED);
            let gltf::Glb { json, bin, .. } = gltf::Glb::from_slice(&bytes).context(DAMAGED)?;
            (json, bin.map(Vec::from))
        } else {
            (bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes).into(), None)
        };

        let mut geometry: Geometry = serde_json::from_slice(&json).context(DAMAGED)?;
        let beside_geometry = ["_material", "_texture", "_lights_", "_animation_"];
        geometry.extensions_required.retain(|name| !beside_geometry.iter().any(|topic| name.contains(topic)));
        let needed = geometry.extensions_required.join(", ");
        ensure!(needed.is_empty(), "it needs the extension {needed}: export it without");
        geometry.prune()?;
        let local_transforms = geometry.nodes.iter().map(Node::transform).collect();
        let root = serde_json::from_value(serde_json::to_value(geometry)?).context(DAMAGED)?;
        let gltf = gltf::Document::from_json(root).context(DAMAGED)?;
        Ok(Self { gltf, local_transforms, blob, folder: path.parent().unwrap_or(path).to_owned() })
    }

    /// The file that holds a buffer, unless the document does.
    fn file_of(&self, buffer: &gltf::Buffer) -> Option<PathBuf> {
        let Source::Uri(uri) = buffer.source() else { return None };
        if uri.starts_with("data:") {
            return None;
        }
        let path = uri.strip_prefix("file://").or(uri.strip_prefix("file:")).unwrap_or(uri);
        // Some exporters write a file's name as it is, percent signs and all.
        Some(self.folder.join(percent_encoding::percent_decode_str(path).decode_utf8().as_deref().unwrap_or(path)))
    }

    pub fn buffer_files(&self) -> Vec<PathBuf> {
        self.gltf.buffers().filter_map(|buffer| self.file_of(&buffer)).collect()
    }

    /// A buffer that no geometry uses is left empty.
    pub fn read_buffers(&self) -> anyhow::Result<Vec<Vec<u8>>> {
        let mut buffers = vec![Vec::new(); self.gltf.buffers().len()];
        let views = self.gltf.accessors().flat_map(|accessor| {
            let sparse = accessor.sparse().map(|sparse| [sparse.indices().view(), sparse.values().view()]);
            accessor.view().into_iter().chain(sparse.into_iter().flatten())
        });
        let used: BTreeMap<_, _> = views.map(|view| (view.buffer().index(), view.buffer())).collect();
        let total = used.values().map(|buffer| buffer.length() as u64).fold(0, u64::saturating_add);
        ensure!(total <= MAX_BYTES, "its buffers are past the limit of 256 MiB");
        for (index, buffer) in used {
            buffers[index] = self.read_buffer(&buffer)?;
            ensure!(buffers[index].len() >= buffer.length(), "buffer {index} is cut off");
        }
        Ok(buffers)
    }

    fn read_buffer(&self, buffer: &gltf::Buffer) -> anyhow::Result<Vec<u8>> {
        match (self.file_of(buffer), buffer.source()) {
            (Some(path), _) => {
                ensure!(path.is_file(), "its buffer {} is missing", path.display());
                let mut bytes = Vec::new();
                File::open(path)?.take(buffer.length() as u64).read_to_end(&mut bytes)?;
                Ok(bytes)
            }
            (None, Source::Uri(uri)) => {
                let (_, text) = uri.split_once(";base64,").context(DAMAGED)?;
                base64::prelude::BASE64_STANDARD_NO_PAD.decode(text.trim_end_matches('=')).context(DAMAGED)
            }
            (None, Source::Bin) => self.blob.clone().filter(|_| buffer.index() == 0).context(DAMAGED),
        }
    }
}

/// The gltf crate's readers panic on an accessor of another layout than they expect.
pub(super) fn check_layout(
    accessor: Option<Accessor>,
    dimensions: Dimensions,
    types: &[DataType],
) -> anyhow::Result<()> {
    let Some(accessor) = accessor else { return Ok(()) };
    let fits_stride = accessor.view().and_then(|view| view.stride()).is_none_or(|stride| stride >= accessor.size());
    let is_sound = accessor.dimensions() == dimensions
        && types.contains(&accessor.data_type())
        && (1..=3 * MAX_TRIANGLES).contains(&accessor.count());
    ensure!(is_sound && fits_stride, "accessor {} has the wrong type, count or stride", accessor.index());
    Ok(())
}
