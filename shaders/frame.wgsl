// Bind group 0: what every pass knows. A position called `offset` is relative to the eye, which
// keeps far-off worlds free of jitter. The layout matches `render/uniforms.rs`.

import package::constants::{MAX_OBSERVERS, MAX_RIPPLES, STREAMED};

struct Frame {
    view_projection: mat4x4f,
    shadow_projections: array<mat4x4f, 2>,
    eye: vec3f,
    time: f32,
    // A pixel's ray is forward + right * x + up * y, for x and y from -1 to 1.
    forward: vec3f,
    // Pixels that one metre covers at a distance of one metre.
    focal_length: f32,
    right: vec3f,
    view_distance: f32,
    up: vec3f,
    min_rock_pixels: f32,
    // Metres: the world's side, a lattice cell's side, the water's y, and the eye above the ground.
    ground_size: f32,
    ground_cell: f32,
    water_level: f32,
    altitude: f32,
    viewport: vec2f,
    // The centre of the contact map, as an offset.
    contact_centre: vec2f,
    // Metres a texel in each cascade; 0 with shadows off.
    shadow_texels: vec2f,
    tier_radii: vec2f,
    // Blades a square metre at the eye; 0 with grass off.
    grass_density: f32,
    // 0 unless tiers are shown.
    observer_count: u32,
    in_space: u32,
    // The bits of the effects that are on.
    effects: u32,
    // The ground's lowest and highest y.
    ground_span: vec2f,
    // The same before any digging, which must not move the horizon.
    relief: vec2f,
    // Metres at which the land ends in haze.
    horizon: f32,
    ripple_count: u32,
    // The x and z of the origin, in metres from the world's centre.
    origin: vec2i,
    // The x and z of the far shadow map's centre, and the metres of its side.
    far_shadow: vec4f,
    // A blast's light: its offset, and its radius, which shrinks to 0.
    flash: vec4f,
    // The x and z of an offset, the seconds since the splash, and the rock's radius.
    ripples: array<vec4f, MAX_RIPPLES>,
    observers: array<vec4f, MAX_OBSERVERS>,
}

@group(0) @binding(0) var<uniform> frame: Frame;
@group(0) @binding(2) var linear_sampler: sampler;

const PI: f32 = 3.14159265;

fn is_on(effect: u32) -> bool {
    return (frame.effects & effect) != 0u;
}

// The point at which to read noise for a position, so that no pattern moves with the origin. A streamed world is
// folded to and fro within 4 km of zero, where f32 resolves the finest grit.
fn pattern(position: vec2f) -> vec2f {
    const PERIOD: f32 = 16384.0;
    if !is_on(STREAMED) {
        return position;
    }
    let unfolded = position + vec2f(frame.origin % i32(PERIOD));
    let near = unfolded - PERIOD * round(unfolded / PERIOD);
    return select(near, sign(near) * PERIOD * 0.5 - near, abs(near) > vec2f(PERIOD * 0.25));
}

fn to_clip(offset: vec3f) -> vec4f {
    return frame.view_projection * vec4f(offset, 1.0);
}

// The ray through a pixel, scaled to reach 1 m along the view axis.
fn pixel_ray(pixel: vec2f) -> vec3f {
    let place = pixel / frame.viewport * 2.0 - 1.0;
    return frame.forward + frame.right * place.x - frame.up * place.y;
}

// Corner `index` of a triangle that covers the screen, at the far plane.
fn screen_corner(index: u32) -> vec4f {
    return vec4f(vec2f(vec2u(index & 1u, index >> 1u)) * 4.0 - 1.0, 0.0, 1.0);
}

// Whether a box about `offset` may be in view. `plane.xyz` points inward.
fn touches_plane(plane: vec4f, offset: vec3f, half_size: vec3f) -> bool {
    return dot(plane.xyz, offset) + plane.w + dot(abs(plane.xyz), half_size) >= 0.0;
}
