//! A glTF file, cut down to its geometry.
//!
//! The gltf crate refuses a whole file for a legal animation, material or attribute that it does not
//! know. So it is shown only what a rock is made from.

use std::{
    fs::{self, File},
    io::Read,
    path::{Path, PathBuf},
};

use anyhow::{Context, ensure};
use gltf::buffer::{Data, Source};
use serde::{Deserialize, Serialize};
use serde_json::Value;

const MAX_BYTES: u64 = 256 << 20;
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
    matrix: Option<[f32; 16]>,
    translation: Option<[f32; 3]>,
    rotation: Option<[f32; 4]>,
    scale: Option<[f32; 3]>,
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
}

impl Geometry {
    /// Drops the primitives that have no positions, and the accessors that the others do not use.
    fn prune(&mut self) -> anyhow::Result<()> {
        let all = std::mem::take(&mut self.accessors);
        let mut new_indices = vec![None; all.len()];
        for mesh in &mut self.meshes {
            mesh.primitives.retain(|primitive| primitive.attributes.position.is_some());
            for Primitive { attributes: Attributes { position, normal }, indices, .. } in &mut mesh.primitives {
                for index in [position, normal, indices].into_iter().flatten() {
                    *index = *new_indices.get_mut(*index).context(DAMAGED)?.get_or_insert_with(|| {
                        self.accessors.push(all[*index].clone());
                        self.accessors.len() - 1
                    });
                }
            }
        }
        Ok(())
    }
}

pub(super) struct Document {
    pub gltf: gltf::Document,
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
        let root = serde_json::from_value(serde_json::to_value(geometry)?).context(DAMAGED)?;
        let gltf = gltf::Document::from_json(root).context(DAMAGED)?;
        Ok(Self { gltf, blob, folder: path.parent().unwrap_or(path).to_owned() })
    }

    /// The file that holds a buffer, unless the document does.
    fn file_of(&self, buffer: &gltf::Buffer) -> Option<PathBuf> {
        let Source::Uri(uri) = buffer.source() else { return None };
        if uri.starts_with("data:") {
            return None;
        }
        let path = uri.strip_prefix("file://").or(uri.strip_prefix("file:")).unwrap_or(uri);
        // Some exporters write a file's name as it is, percent signs and all.
        Some(self.folder.join(urlencoding::decode(path).as_deref().unwrap_or(path)))
    }

    pub fn buffer_files(&self) -> Vec<PathBuf> {
        self.gltf.buffers().filter_map(|buffer| self.file_of(&buffer)).collect()
    }

    pub fn read_buffers(&self) -> anyhow::Result<Vec<Vec<u8>>> {
        let total = self.gltf.buffers().map(|buffer| buffer.length() as u64).fold(0, u64::saturating_add);
        ensure!(total <= MAX_BYTES, "its buffers are past the limit of 256 MiB");
        let mut blob = self.blob.clone();
        let read = |buffer: gltf::Buffer| {
            let mut bytes = Vec::new();
            if let Some(path) = self.file_of(&buffer) {
                ensure!(path.is_file(), "its buffer {} is missing", path.display());
                File::open(path)?.take(buffer.length() as u64).read_to_end(&mut bytes)?;
            } else {
                bytes = Data::from_source_and_blob(buffer.source(), None, &mut blob).context(DAMAGED)?.0;
            }
            ensure!(bytes.len() >= buffer.length(), "buffer {} is cut off", buffer.index());
            Ok(bytes)
        };
        self.gltf.buffers().map(read).collect()
    }
}
