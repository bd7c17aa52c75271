// Reads a streamed ground, whose maps hold squares about the eye as `render/clipmap.rs` describes.

import package::constants::{CLIPMAP_LEVELS, CLIPMAP_REACH, CLIPMAP_SIDE};
import package::frame::{frame};

// `point` is an index in the world, in the points of that level.
fn clipmap_texel(point: vec2i, level: u32) -> vec2u {
    return vec2u(point) % CLIPMAP_SIDE + vec2u(0u, level * CLIPMAP_SIDE);
}

// The finest level that reaches a position. Its fraction runs to 1 towards that level's edge.
fn clipmap_level(position: vec2f) -> f32 {
    let away = abs(position - frame.eye.xz) / frame.ground_cell;
    return clamp(log2(max(max(away.x, away.y), 1.0) / CLIPMAP_REACH) + 1.0, 0.0, f32(CLIPMAP_LEVELS - 1u));
}

struct ClipmapCell {
    first: vec2i,
    // From 0 to 1.
    along: vec2f,
}

// The whole part is kept in integers, since f32 is too coarse for the world's coordinates.
fn clipmap_cell(position: vec2f, level: u32) -> ClipmapCell {
    let exact = position / frame.ground_cell;
    let finest = vec2i(floor(exact)) + frame.origin / i32(frame.ground_cell);
    let first = finest >> vec2u(level);
    return ClipmapCell(first, (vec2f(finest - (first << vec2u(level))) + fract(exact)) / f32(1u << level));
}
