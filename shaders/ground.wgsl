// The ground's shape, and what grows on it.

import package::clipmap::{clipmap_cell, clipmap_level, clipmap_texel};
import package::constants::{CLIPMAP_LEVELS, STREAMED};
import package::frame::{frame, is_on, linear_sampler, pattern};
import package::noise::{fractal2, noise2};

@group(0) @binding(3) var ground_heights: texture_2d<f32>;
@group(0) @binding(4) var ground_normals: texture_2d<f32>;

fn last_point() -> i32 {
    return i32(textureDimensions(ground_heights).x) - 1;
}

fn lattice_height(point: vec2i) -> f32 {
    return textureLoad(ground_heights, clamp(point, vec2i(0), vec2i(last_point())), 0).x;
}

fn to_lattice(position: vec2f) -> vec2f {
    return (position + frame.ground_size * 0.5) / frame.ground_cell;
}

// The height of a streamed ground's lattice point, from the level that has every `stride`th point.
fn streamed_height(point: vec2i, stride: i32) -> f32 {
    let level = min(u32(countTrailingZeros(stride)), CLIPMAP_LEVELS - 1u);
    let in_world = point + (frame.origin - i32(frame.ground_size * 0.5)) / i32(frame.ground_cell);
    return textureLoad(ground_heights, clipmap_texel(in_world >> vec2u(level), level), 0).x;
}

// Of a corner of a cell, in either kind of ground.
fn corner_height(corner: vec2i, level: u32) -> f32 {
    if is_on(STREAMED) {
        return textureLoad(ground_heights, clipmap_texel(corner, level), 0).x;
    }
    return lattice_height(corner);
}

// On the same triangles as the simulation's ground. Far from the eye a streamed ground has larger ones.
fn ground_height(position: vec2f) -> f32 {
    let exact = to_lattice(position);
    var cell = vec2i(floor(exact));
    var along = fract(exact);
    var level = 0u;
    if is_on(STREAMED) {
        level = u32(clipmap_level(position));
        let found = clipmap_cell(position, level);
        cell = found.first;
        along = found.along;
    }
    let beyond = along.x + along.y > 1.0;
    let corner = corner_height(cell + vec2i(i32(beyond)), level);
    let weights = select(along, 1.0 - along.yx, beyond);
    return corner + dot(weights, vec2f(corner_height(cell + vec2i(1, 0), level), corner_height(cell + vec2i(0, 1), level)) - corner);
}

// A sampler would blend across the line at which a level wraps.
fn streamed_texel(position: vec2f, level: u32) -> vec4f {
    let cell = clipmap_cell(position, level);
    var sum = vec4f(0.0);
    for (var corner = 0; corner < 4; corner++) {
        let step = vec2i(corner & 1, corner >> 1u);
        let weights = abs(vec2f(1 - step) - cell.along);
        sum += textureLoad(ground_normals, clipmap_texel(cell.first + step, level), 0) * weights.x * weights.y;
    }
    return sum;
}

// The normal, from 0 to 1, and whether the ground was dug.
fn ground_texel(position: vec2f) -> vec4f {
    if is_on(STREAMED) {
        let level = clipmap_level(position);
        let texel = streamed_texel(position, u32(level));
        let coarser = smoothstep(0.6, 1.0, fract(level));
        if coarser == 0.0 {
            return texel;
        }
        return mix(texel, streamed_texel(position, u32(level) + 1u), coarser);
    }
    let place = (to_lattice(position) + 0.5) / vec2f(textureDimensions(ground_normals));
    return textureSampleLevel(ground_normals, linear_sampler, place, 0.0);
}

fn ground_normal(position: vec2f) -> vec3f {
    return normalize(ground_texel(position).xyz * 2.0 - 1.0);
}

// From 0 to 1, with a ragged edge that hides the lattice.
fn dug(position: vec2f) -> f32 {
    let texel = ground_texel(position).w;
    if texel == 0.0 || !is_in_world(position) {
        return 0.0;
    }
    return smoothstep(0.4, 0.65, texel + noise2(pattern(position) * 0.8).z * 0.2 + noise2(pattern(position) * 2.7).z * 0.12);
}

// A streamed ground is drawn on past its world's edge.
fn is_in_world(position: vec2f) -> bool {
    return is_on(STREAMED) || all(abs(position) <= vec2f(frame.ground_size * 0.5));
}

// From 0 to 1: grass grows where the ground is dry, gentle and not dug.
fn grass_cover(position: vec3f, normal: vec3f) -> f32 {
    let ragged = noise2(pattern(position.xz) * 0.35).z;
    let dry = smoothstep(0.25, 0.75, position.y - frame.water_level + ragged * 0.16);
    return dry * smoothstep(0.8, 0.88, normal.y + ragged * 0.02) * (1.0 - dug(position.xz));
}

// The linear colour of the grass, in drifts of lush and of dry.
fn meadow_colour(position: vec3f) -> vec3f {
    let damp = 1.0 - smoothstep(0.0, 3.0, position.y - frame.water_level);
    let dryness = fractal2(pattern(position.xz) * 0.028, 4u) * 0.9 + noise2(pattern(position.xz) * 0.31 + 7.0).z * 0.22 + 0.48 - damp * 0.25;
    let green = mix(vec3f(0.056, 0.105, 0.028), vec3f(0.128, 0.168, 0.045), smoothstep(0.0, 0.55, dryness));
    return mix(green, vec3f(0.225, 0.205, 0.08), smoothstep(0.5, 1.1, dryness));
}
