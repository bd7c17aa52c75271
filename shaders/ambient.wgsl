// Ambient occlusion from the depth buffer, at half size.
//
// Each texel of a square of three by three looks in other directions, and `water.wgsl` averages such
// a square. Nothing changes with time, so nothing shimmers.

import package::frame::{PI, frame, pixel_ray, screen_corner};
import package::targets::{on_screen, scene, solid_depth};

const TAPS: u32 = 10u;
const GOLDEN_ANGLE: f32 = 2.399963;
// The sine of the angle above a surface under which nothing counts, so that facets do not show.
const BIAS: f32 = 0.16;

@vertex
fn vertex(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
    return screen_corner(index);
}

// What is off the screen counts as far away.
fn offset_at(pixel: vec2f) -> vec3f {
    if any(pixel < vec2f(0.0)) || any(pixel >= frame.viewport) {
        return vec3f(1e9);
    }
    return pixel_ray(floor(pixel) + 0.5) * solid_depth(pixel, 0);
}

// The step to the neighbour on the same surface.
fn tangent(pixel: vec2f, here: vec3f, step: vec2f) -> vec3f {
    let ahead = offset_at(pixel + step) - here;
    let behind = here - offset_at(pixel - step);
    return select(behind, ahead, dot(ahead, ahead) < dot(behind, behind));
}

// The share of the sky that is hidden, and the depth that it holds for.
@fragment
fn fragment(@builtin(position) texel: vec4f) -> @location(0) vec4f {
    let pixel = floor(texel.xy) * 2.0 + 0.5;
    let depth = min(solid_depth(pixel, 0), 6e4);
    // Metres. It widens with distance, to stay wider than a few pixels.
    let reach = min(clamp(depth * 0.02, 0.8, 4.0), depth * 0.2);
    let pixels = reach * frame.focal_length / depth;
    if pixels < 2.0 || any(frame.viewport < vec2f(2.0)) || textureLoad(scene, on_screen(pixel), 0).a < 0.5 {
        return vec4f(0.0, -1.0, 0.0, 0.0);
    }
    let here = offset_at(pixel);
    let normal = normalize(cross(tangent(pixel, here, vec2f(0.0, 1.0)), tangent(pixel, here, vec2f(1.0, 0.0))));
    let turn = f32((u32(texel.x) % 3u) * 3u + u32(texel.y) % 3u) / 9.0;
    var hidden = 0.0;
    for (var tap = 0u; tap < TAPS; tap++) {
        let angle = f32(tap) * GOLDEN_ANGLE + turn * 2.0 * PI;
        let there = pixel + vec2f(cos(angle), sin(angle)) * (1.5 + pixels * (f32(tap) + fract(turn * 4.0)) / f32(TAPS));
        let step = offset_at(there) - here;
        let distance = max(length(step), 1e-4);
        // What is far in front hides nothing, or it would have a halo. Nor does grass, which sways.
        let nearness = saturate(2.0 - distance / (0.7 * reach)) * f32(textureLoad(scene, on_screen(there), 0).a >= 0.5);
        hidden += saturate(dot(step, normal) / distance - BIAS) * nearness;
    }
    return vec4f(hidden / f32(TAPS) * smoothstep(2.0, 5.0, pixels), depth, 0.0, 0.0);
}
