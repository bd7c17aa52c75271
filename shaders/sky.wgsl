// The backdrop: sky over a ground, stars in open space.

import package::atmosphere::{SUNLIGHT, cloudy_sky};
import package::constants::{SUN};
import package::frame::{frame, pixel_ray, screen_corner};
import package::noise::{cell_seed, noise3, randoms};

@vertex
fn vertex(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
    return screen_corner(index);
}

// One star at most in each cell of a lattice that the unit sphere cuts.
fn stars(direction: vec3f, cells: f32, share: f32) -> vec3f {
    let cell = floor(direction * cells);
    let seed = cell_seed(vec3i(cell));
    let random = randoms(seed + 1u);
    let centre = normalize(cell + 0.25 + randoms(seed).xyz * 0.5);
    let pixels = distance(centre, direction) * max(frame.focal_length, 600.0);
    let colour = mix(vec3f(1.0, 0.75, 0.55), vec3f(0.65, 0.8, 1.0), random.y);
    return colour * exp(-pixels * pixels * 1.3) * (0.12 + pow(random.z, 7.0) * 3.0) * f32(random.x < share);
}

fn starry_sky(direction: vec3f) -> vec3f {
    let dust = noise3(direction * 4.0).w * 0.5 + noise3(direction.yzx * 11.0).w * 0.3 + noise3(direction.zxy * 29.0).w * 0.2;
    let latitude = dot(direction, vec3f(0.62, 0.72, -0.31)) + dust * 0.08;
    let galaxy = exp(-latitude * latitude * 26.0) * (0.6 + dust * 0.6);
    let glow = vec3f(0.002, 0.003, 0.006) + vec3f(0.022, 0.021, 0.032) * galaxy;
    return glow + stars(direction, 40.0, 0.22) + stars(direction.zxy, 110.0, 0.04 + galaxy * 0.3) * 0.4;
}

@fragment
fn fragment(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    let direction = normalize(pixel_ray(pixel.xy));
    let sun = SUNLIGHT * 12.0 * smoothstep(0.99985, 0.99993, dot(direction, SUN));
    if frame.in_space != 0u {
        return vec4f(starry_sky(direction) + sun, 0.0);
    }
    return vec4f(cloudy_sky(direction, 6u) + sun, 0.0);
}
