// Bind group 2 of the passes after the opaque one: what that drew.

import package::constants::{NEAR_PLANE};
import package::frame::{frame};

// Its alpha is 0 on grass and sky. On what is solid it runs from 0.5 to 1 with the ambient occlusion that suits it.
@group(2) @binding(0) var scene: texture_2d<f32>;
@if(multisampled) @group(2) @binding(1) var scene_depth: texture_depth_multisampled_2d;
@if(!multisampled) @group(2) @binding(1) var scene_depth: texture_depth_2d;
@if(multisampled) const SAMPLES: i32 = 4;
@if(!multisampled) const SAMPLES: i32 = 1;

fn on_screen(pixel: vec2f) -> vec2i {
    return vec2i(clamp(pixel, vec2f(0.0), frame.viewport - 1.0));
}

// Metres along the view axis to what was drawn.
fn solid_depth(pixel: vec2f, sample: i32) -> f32 {
    return NEAR_PLANE / max(textureLoad(scene_depth, on_screen(pixel), sample), 1e-9);
}
