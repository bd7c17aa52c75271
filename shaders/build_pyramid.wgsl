// Builds all levels of the depth pyramid, one block of pixels to a workgroup.

import package::constants::{PYRAMID_LEVELS};
import package::pyramid::{BLOCK_TILES, pyramid, tile_index};
import package::targets::{SAMPLES, solid_depth};

var<workgroup> tiles: array<f32, BLOCK_TILES * BLOCK_TILES>;

@compute @workgroup_size(BLOCK_TILES, BLOCK_TILES)
fn build(@builtin(global_invocation_id) tile: vec3u, @builtin(local_invocation_index) lane: u32) {
    var farthest = 0.0;
    for (var index = 0; index < 4 * SAMPLES; index++) {
        let pixel = vec2i(tile.xy) * 2 + vec2i(index & 1, (index >> 1u) & 1);
        farthest = max(farthest, solid_depth(vec2f(pixel), index >> 2u));
    }
    for (var level = 0u; level < PYRAMID_LEVELS; level++) {
        let stride = 1u << level;
        if all(tile.xy % stride == vec2u(0u)) {
            if level > 0u {
                let right = stride / 2u;
                let below = right * BLOCK_TILES;
                farthest = max(max(farthest, tiles[lane + right]), max(tiles[lane + below], tiles[lane + below + right]));
            }
            tiles[lane] = farthest;
            pyramid[tile_index(level, tile.xy / stride)] = farthest;
        }
        workgroupBarrier();
    }
}
