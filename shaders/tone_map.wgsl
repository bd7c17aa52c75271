// The last pass: maps light to the screen's range.

import package::frame::{screen_corner};
import package::noise::{cell_seed, randoms};

@group(0) @binding(0) var picture: texture_2d<f32>;

@vertex
fn vertex(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
    return screen_corner(index);
}

// A filmic curve: a gentle toe, and a long shoulder that reaches white.
fn to_screen(light: vec3f) -> vec3f {
    let lifted = pow(max(light, vec3f(0.0)) * 1.55, vec3f(1.12));
    let mapped = lifted * inverseSqrt(1.0 + lifted * lifted + lifted * 0.55);
    return select(1.055 * pow(mapped, vec3f(1.0 / 2.4)) - 0.055, mapped * 12.92, mapped < vec3f(0.0031308));
}

@fragment
fn fragment(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    // Dither hides the steps in the sky.
    let dither = (randoms(cell_seed(vec3i(vec2i(pixel.xy), 0))).x - 0.5) / 255.0;
    return vec4f(to_screen(textureLoad(picture, vec2i(pixel.xy), 0).rgb) + dither, 1.0);
}
