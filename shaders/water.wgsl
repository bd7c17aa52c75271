// The last pass: lays the water over the lit scene, then maps light to the screen's range.
// The surface is a plane met by each pixel's ray, so it needs no mesh.

import package::atmosphere::{SUNLIGHT, ambient_light, cloudy_sky, through_haze};
import package::constants::{NEAR_PLANE, SUN};
import package::frame::{frame, pixel_ray, screen_corner};
import package::ground::{ground_height, is_in_world};
import package::lighting::{fresnel, highlight, sunlit};
import package::noise::{TURN2, cell_seed, noise2, randoms};
import package::wind::{wind};

@group(2) @binding(0) var scene: texture_2d<f32>;
@if(multisampled) @group(2) @binding(1) var scene_depth: texture_depth_multisampled_2d;
@if(!multisampled) @group(2) @binding(1) var scene_depth: texture_depth_2d;
@if(multisampled) const SAMPLES: i32 = 4;
@if(!multisampled) const SAMPLES: i32 = 1;

// The share of each colour that a metre of water takes, and the colour of its depths.
const ABSORPTION: vec3f = vec3f(0.72, 0.25, 0.22);
const DEPTHS: vec3f = vec3f(0.006, 0.034, 0.045);

@vertex
fn vertex(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
    return screen_corner(index);
}

// Metres along the view axis to what was drawn.
fn solid_depth(pixel: vec2f, sample: i32) -> f32 {
    return NEAR_PLANE / max(textureLoad(scene_depth, vec2i(pixel), sample), 1e-9);
}

// The slope of the waves in xy, and their height in z. Those finer than `footprint` metres are left out.
fn waves(position: vec2f, footprint: f32) -> vec3f {
    var sum = vec3f(0.0);
    var frequency = 0.33;
    var axes = mat2x2f(wind.direction, vec2f(-wind.direction.y, wind.direction.x));
    for (var octave = 0u; octave < 5u; octave++) {
        let speed = 0.75 * sqrt(frequency);
        let wave = noise2(position * axes * vec2f(frequency, frequency * 0.55) - vec2f(frame.time * speed, f32(octave) * 9.7));
        sum += vec3f(axes * (wave.xy * vec2f(1.0, 0.55)), wave.z) * (1.0 - smoothstep(0.3, 1.2, frequency * footprint));
        axes = TURN2 * axes;
        frequency *= 2.05;
    }
    return sum * vec3f(vec2f(0.011 + 0.012 * min(wind.strength, 3.0)), 0.3);
}

// The sky, or the shore where the reflected ray meets the ground.
fn reflection(start: vec3f, direction: vec3f) -> vec3f {
    let sky = cloudy_sky(direction, 4u);
    var reach = 2.0;
    var hidden = 0.0;
    for (var step = 0u; step < 12u; step++) {
        let point = start + direction * reach;
        let rise = ground_height(point.xz) - point.y;
        hidden = max(hidden, smoothstep(-0.035, 0.035, rise / reach) * f32(is_in_world(point.xz)));
        reach *= 1.55;
    }
    return mix(sky, through_haze(vec3f(0.12, 0.16, 0.05), direction * 150.0), hidden);
}

fn through_water(colour: vec3f, metres: f32, sun: f32) -> vec3f {
    let glow = DEPTHS * (ambient_light(vec3f(0.0, 1.0, 0.0)) + SUNLIGHT * SUN.y * (0.4 + 0.6 * sun));
    return mix(glow, colour, exp(-ABSORPTION * metres));
}

// `surface` and `bed` are depths along the view axis.
fn water(pixel: vec2f, ray: vec3f, surface: f32, bed: f32) -> vec3f {
    let offset = ray * surface;
    let position = offset + frame.eye;
    let view = normalize(-ray);
    let wave = waves(position.xz, length(offset) / frame.focal_length * inverseSqrt(max(view.y, 0.01)) * 1.5);
    let normal = normalize(vec3f(-wave.x, 1.0, -wave.y));
    let depth = (bed - surface) * -ray.y;

    let sideways = normalize(frame.right.xz);
    let bend = vec2f(dot(wave.xy, sideways), dot(wave.xy, vec2f(-sideways.y, sideways.x)) * 0.6);
    var bent = clamp(pixel + bend * min(depth, 1.2) * 2.2 * frame.focal_length / surface, vec2f(0.5), frame.viewport - 0.5);
    var bent_bed = 1e9;
    for (var sample = 0; sample < SAMPLES; sample++) {
        bent_bed = min(bent_bed, solid_depth(bent, sample));
    }
    // What stands out of the water must not be smeared into it.
    if frame.eye.y + pixel_ray(bent).y * bent_bed > frame.water_level {
        bent = pixel;
        bent_bed = bed;
    }
    let bed_depth = max(frame.water_level - frame.eye.y - pixel_ray(bent).y * bent_bed, 0.0);
    // Light goes down to the bed and comes back along the refracted ray.
    let path = bed_depth * (1.0 + inverseSqrt(1.0 - (1.0 - view.y * view.y) / 1.77));
    let sun = sunlit(offset, vec3f(0.0, 1.0, 0.0));
    let caustics = 1.0 + (0.5 - min(abs(wave.z) * 3.0, 1.0)) * 0.3 * saturate(bed_depth * 3.0) * sun;
    let below = through_water(textureLoad(scene, vec2i(bent), 0).rgb * caustics, path, sun);

    // At a grazing angle the backs of the waves are hidden, so the mirror is calmer than the surface.
    let mirrored = reflect(-view, normalize(mix(vec3f(0.0, 1.0, 0.0), normal, saturate(0.3 + view.y * 3.0))));
    let above = reflection(position, vec3f(mirrored.x, abs(mirrored.y), mirrored.z));
    var colour = mix(below, through_haze(above, offset), fresnel(dot(normal, view), 0.025) * 0.9);
    colour += min(highlight(normal, view, 0.13) * sun, vec3f(8.0));

    let lapping = depth + wave.z * 0.035 + sin(frame.time * 1.3 + position.x * 0.4 + position.z * 0.3) * 0.012;
    let bubbles = noise2(position.xz * 7.0 + wave.xy * 9.0).z * 0.3 + noise2(TURN2 * position.xz * 23.0).z * 0.2 + 0.5;
    let foam = smoothstep(0.05, 0.75, bubbles - lapping * 9.0) * 0.45;
    return mix(colour, (ambient_light(normal) + SUNLIGHT * SUN.y * sun) * 0.62, foam);
}

fn with_water(colour: vec3f, pixel: vec2f) -> vec3f {
    let ray = pixel_ray(pixel);
    let surface = (frame.water_level - frame.eye.y) / ray.y;
    if frame.eye.y < frame.water_level && is_in_world(frame.eye.xz) {
        return through_water(colour, min(solid_depth(pixel, 0), select(1e9, surface, ray.y > 0.0)) * length(ray), 1.0);
    }
    if ray.y >= 0.0 || surface <= 0.0 || !is_in_world(frame.eye.xz + ray.xz * surface) {
        return colour;
    }
    var covered = 0.0;
    var bed = surface;
    for (var sample = 0; sample < SAMPLES; sample++) {
        let solid = min(solid_depth(pixel, sample), surface + 1000.0);
        // The edge fades in over the first 2 cm of depth.
        covered += saturate((solid - surface) * -ray.y * 50.0) / f32(SAMPLES);
        bed = max(bed, solid);
    }
    if covered == 0.0 {
        return colour;
    }
    return mix(colour, water(pixel, ray, surface, bed), covered);
}

// A filmic curve: a gentle toe, and a long shoulder that reaches white.
fn to_screen(light: vec3f) -> vec3f {
    let lifted = pow(max(light, vec3f(0.0)) * 1.55, vec3f(1.12));
    let mapped = lifted * inverseSqrt(1.0 + lifted * lifted + lifted * 0.55);
    return select(1.055 * pow(mapped, vec3f(1.0 / 2.4)) - 0.055, mapped * 12.92, mapped < vec3f(0.0031308));
}

@fragment
fn fragment(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    let light = with_water(textureLoad(scene, vec2i(pixel.xy), 0).rgb, pixel.xy);
    // Dither hides the steps in the sky.
    let dither = (randoms(cell_seed(vec3i(vec2i(pixel.xy), 0))).x - 0.5) / 255.0;
    return vec4f(to_screen(light) + dither, 1.0);
}
