// The look of a large ball in open space: a giant with belts of cloud.

import package::atmosphere::{SUNLIGHT};
import package::constants::{SUN};
import package::noise::{noise2, noise3};

// Metres of radius from which a ball in open space is a planet.
const PLANET_RADIUS: f32 = 20.0;

// `local` is a unit vector in its own frame. `normal` and `view` are in the world's.
fn planet(local: vec3f, normal: vec3f, view: vec3f, colour: vec3f, sun: f32) -> vec3f {
    let stretched = local * vec3f(3.0, 11.0, 3.0);
    let eddies = noise3(stretched).w * 0.5 + noise3(stretched * 2.7 + noise3(local * 9.0).xyz * 0.5).w * 0.35 + noise3(stretched * 8.0).w * 0.15;
    let from_storm = length((local - normalize(vec3f(0.35, -0.3, 0.9))) * vec3f(5.0, 10.0, 5.0));
    let storm = 1.0 - smoothstep(0.6, 1.0, from_storm + eddies * 0.2);
    let latitude = local.y + eddies * 0.022 + storm * sin(from_storm * 9.0) * 0.02;
    let belts = noise2(vec2f(latitude * 7.0, 0.5)).z * 0.9 + noise2(vec2f(latitude * 23.0, 7.5)).z * 0.5 + noise2(vec2f(latitude * 71.0, 3.5)).z * 0.22;
    var albedo = mix(colour * vec3f(0.62, 0.45, 0.36), mix(colour, vec3f(0.62, 0.58, 0.5), 0.75), smoothstep(-0.6, 0.55, belts));
    albedo = mix(albedo, colour * vec3f(0.8, 0.42, 0.3), storm * 0.7);
    albedo = mix(albedo, vec3f(0.2, 0.22, 0.26), smoothstep(0.72, 1.0, abs(latitude)) * 0.7);

    let facing = saturate(dot(normal, view));
    let day = dot(normal, SUN);
    // The air carries light a little past the line of dusk, and glows at the limb.
    let light = smoothstep(-0.12, 1.0, day * 0.75 + 0.25 * sqrt(saturate(day))) * (0.55 + 0.45 * sqrt(facing));
    let air = vec3f(0.16, 0.26, 0.5) * pow(1.0 - facing, 3.5) * smoothstep(-0.3, 0.4, day);
    return albedo * (0.7 * SUNLIGHT * light * mix(1.0, sun, smoothstep(0.0, 0.25, day)) + 0.012) + air;
}
