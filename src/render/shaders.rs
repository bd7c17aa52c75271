//! The embedded shaders, and the constants that they share with Rust.

use anyhow::Context;

use super::{clipmap, constants, lighting, pieces, puffs, targets, trail, uniforms::Effect, view};
use crate::{Observer, Shapes};

macro_rules! shaders {
    ($($name:literal),*) => { &[$(($name, include_str!(concat!("../../shaders/", $name, ".wgsl")))),*] };
}

/// Each file's stem and text.
pub const SHADERS: &[(&str, &str)] = shaders![
    "ambient",
    "atmosphere",
    "blade",
    "build_pyramid",
    "clipmap",
    "contact",
    "cull",
    "dust",
    "far_shadow",
    "frame",
    "grass",
    "ground",
    "grow_grass",
    "instance",
    "lighting",
    "noise",
    "outland",
    "planet",
    "pyramid",
    "rocks",
    "sky",
    "stone",
    "targets",
    "terrain",
    "tone_map",
    "upload",
    "wall_contact",
    "water",
    "wind"
];

/// The module `package::constants`.
fn declarations() -> String {
    let counts = [
        ("AMBIENT_OCCLUSION", Effect::AmbientOcclusion as usize),
        ("HORIZON_LAND", Effect::Horizon as usize),
        ("OCCLUSION", Effect::Occlusion as usize),
        ("REFLECTIONS", Effect::Reflections as usize),
        ("STREAMED", Effect::Streamed as usize),
        ("FIRE", puffs::Kind::Fire as usize),
        ("SPRAY", puffs::Kind::Spray as usize),
        ("BLADE_ROWS", constants::BLADE_ROWS),
        ("CAMERA_VIEW", constants::CAMERA_VIEW),
        ("CELL_SLOTS", constants::CELL_SLOTS),
        ("CLIPMAP_LEVELS", clipmap::LEVELS),
        ("CLIPMAP_SIDE", clipmap::SIDE as usize),
        ("FLAG_LIVE", constants::FLAG_LIVE.into()),
        ("FLAG_PIECE", constants::FLAG_PIECE.into()),
        ("FLAG_PLAYER", constants::FLAG_PLAYER.into()),
        ("FLAG_WALLS", constants::FLAG_WALLS.into()),
        ("GRASS_LEVELS", constants::GRASS_LEVELS),
        ("GRASS_SLICES", constants::GRASS_SLICES),
        ("LEVELS", Shapes::LEVELS),
        ("MAX_HULLS", Shapes::MAX * Shapes::VARIANTS),
        ("MAX_OBSERVERS", Observer::MAX),
        ("MAX_RIPPLES", puffs::MAX_RIPPLES),
        ("PAGE_SLOTS", constants::PAGE_SLOTS),
        ("PATCHES", trail::PATCHES as usize),
        ("PATCH_CELLS", constants::PATCH_CELLS as usize),
        ("PIECE_CORNERS", pieces::PIECE_CORNERS),
        ("PYRAMID_BLOCK", targets::PYRAMID_BLOCK),
        ("PYRAMID_LEVELS", targets::PYRAMID_LEVELS),
        ("SHAPE_IDS", Shapes::IDS),
        ("TIER_BITS", constants::TIER_BITS.into()),
        ("TRAIL_CHUNKS", constants::TRAIL_CHUNKS as usize),
        ("VARIANTS", Shapes::VARIANTS),
        ("VIEWS", constants::VIEWS),
    ];
    let measures = [
        ("CHUNK_SIZE", trail::CHUNK_SIZE),
        ("CLIPMAP_REACH", clipmap::REACH),
        ("CONTACT_REACH", lighting::CONTACT_REACH),
        ("GRASS_FALLOFF", constants::GRASS_FALLOFF),
        ("GRASS_REACH", constants::GRASS_REACH),
        ("NEAR_PLANE", view::NEAR_PLANE),
        ("RECOVERY_TIME", trail::RECOVERY_TIME),
        ("OUTLAND_HEIGHT", constants::OUTLAND_HEIGHT),
        ("RIPPLE_LIFE", puffs::RIPPLE_LIFE),
        ("SPLIT_DISTANCE", constants::SPLIT_DISTANCE),
    ];
    let [x, y, z] = lighting::SUN.to_array();
    let counts = counts.map(|(name, value)| format!("const {name}: u32 = {value}u;\n")).concat();
    let measures = measures.map(|(name, value)| format!("const {name}: f32 = {value:?};\n")).concat();
    format!("{counts}{measures}const SUN: vec3f = vec3f({x:?}, {y:?}, {z:?});\n")
}

/// Resolves the imports of `source` into plain WGSL.
///
/// A line `import package::module::{names};` brings in that whole module, once. A line that starts
/// with `@if(multisampled)` or `@if(!multisampled)` is kept only if that holds. This is the part of
/// WESL that the shaders use, so its editor tools work on them.
pub fn compose(source: &str, multisampled: bool) -> anyhow::Result<String> {
    let constants = declarations();
    let (kept, dropped) = match multisampled {
        true => ("@if(multisampled)", "@if(!multisampled)"),
        false => ("@if(!multisampled)", "@if(multisampled)"),
    };
    let mut imported = Vec::new();
    let mut pending = vec![source];
    let mut composed = String::new();
    while let Some(text) = pending.pop() {
        for line in text.lines().filter(|line| !line.starts_with(dropped)) {
            let Some((module, _)) = line.strip_prefix("import package::").and_then(|path| path.split_once("::")) else {
                composed.extend([line.trim_start_matches(kept), "\n"]);
                continue;
            };
            if !imported.contains(&module) {
                let mut modules = SHADERS.iter().copied().chain([("constants", constants.as_str())]);
                let (_, text) = modules.find(|&(name, _)| name == module).context(format!("no shader {module}"))?;
                imported.push(module);
                pending.push(text);
            }
        }
    }
    Ok(composed)
}
