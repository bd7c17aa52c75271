// The depth pyramid: the farthest depth in tiles of 2, 4, 8, 16 and 32 pixels, level after level.

import package::constants::{PYRAMID_BLOCK, PYRAMID_LEVELS};
import package::frame::{frame};

@group(3) @binding(0) var<storage, read_write> pyramid: array<f32>;

// Tiles a side of a block, at the finest level.
const BLOCK_TILES: u32 = PYRAMID_BLOCK / 2u;

fn tile_index(level: u32, tile: vec2u) -> u32 {
    let blocks = (vec2u(frame.viewport) + PYRAMID_BLOCK - 1u) / PYRAMID_BLOCK;
    let side = BLOCK_TILES >> level;
    // A block's tiles in all finer levels, as the sum of a geometric series.
    let finer = (BLOCK_TILES * BLOCK_TILES - side * side) * 4u / 3u;
    return blocks.x * (blocks.y * finer + tile.y * side) + tile.x;
}

// Whether all that was drawn hides a sphere.
fn is_hidden(offset: vec3f, radius: f32) -> bool {
    // Tiles across that are worth a look. Finer ones hide more.
    const WIDEST: f32 = 6.0;
    let depth = dot(offset, frame.forward);
    if depth < radius * 1.5 {
        return false;
    }
    let across = vec2f(dot(offset, normalize(frame.right)), -dot(offset, normalize(frame.up)));
    let scales = frame.focal_length / vec2f(depth - radius, depth + radius);
    let low = max(min((across - radius) * scales.x, (across - radius) * scales.y) + frame.viewport * 0.5, vec2f(0.0));
    let high = min(max((across + radius) * scales.x, (across + radius) * scales.y) + frame.viewport * 0.5, frame.viewport - 1.0);
    let level = u32(max(ceil(log2(max(max(high.x - low.x, high.y - low.y), 1.0) / (2.0 * WIDEST))), 0.0));
    if level >= PYRAMID_LEVELS || any(low > high) {
        return false;
    }
    let first = vec2u(low) >> vec2u(level + 1u);
    let last = vec2u(high) >> vec2u(level + 1u);
    for (var y = first.y; y <= last.y; y++) {
        for (var x = first.x; x <= last.x; x++) {
            if pyramid[tile_index(level, vec2u(x, y))] >= depth - radius {
                return false;
            }
        }
    }
    return true;
}
