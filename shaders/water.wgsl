// Lays ambient occlusion, a blast's light and the water over the lit scene.
// The surface is a plane met by each pixel's ray, so it needs no mesh.

import package::atmosphere::{SUNLIGHT, ambient_light, cloudy_sky, through_haze};
import package::constants::{AMBIENT_OCCLUSION, HORIZON_LAND, REFLECTIONS, RIPPLE_LIFE, SUN};
import package::frame::{frame, is_on, pattern, pixel_ray, screen_corner, to_clip};
import package::ground::{ground_height, is_in_world};
import package::lighting::{fresnel, highlight, sunlit};
import package::noise::{TURN2, noise2};
import package::targets::{SAMPLES, on_screen, scene, solid_depth};
import package::wind::{wind};

@group(3) @binding(0) var ambient: texture_2d<f32>;

// The share of each colour that a metre of water takes, and the colour of its depths.
const ABSORPTION: vec3f = vec3f(0.72, 0.25, 0.22);
const DEPTHS: vec3f = vec3f(0.006, 0.034, 0.045);

@vertex
fn vertex(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
    return screen_corner(index);
}

// The share of the sky that is hidden, from the texels about a pixel that lie on its surface.
fn hidden_sky(pixel: vec2f, depth: f32) -> f32 {
    var sum = vec2f(0.0, 1e-3);
    for (var tap = 0; tap < 9; tap++) {
        let at = clamp(vec2i(pixel * 0.5) + vec2i(tap % 3, tap / 3) - 1, vec2i(0), vec2i(textureDimensions(ambient)) - 1);
        let found = textureLoad(ambient, at, 0).xy;
        sum += vec2f(found.x, 1.0) * saturate(1.0 - abs(found.y / depth - 1.0) / (0.008 + 14.0 / frame.focal_length));
    }
    return sum.x / sum.y;
}

fn lit_scene(pixel: vec2f) -> vec3f {
    let drawn = textureLoad(scene, vec2i(pixel), 0);
    var colour = drawn.rgb;
    if is_on(AMBIENT_OCCLUSION) && drawn.a > 0.5 {
        colour *= exp(-4.6 * hidden_sky(pixel, solid_depth(pixel, 0)) * (drawn.a * 2.0 - 1.0));
    }
    if frame.flash.w > 0.0 {
        let away = (pixel_ray(pixel) * solid_depth(pixel, 0) - frame.flash.xyz) / frame.flash.w;
        colour *= 1.0 + vec3f(7.0, 3.2, 1.0) / pow(1.0 + 3.0 * dot(away, away), 2.0);
    }
    return colour;
}

// The slope of the rings about splashes in xy, and their foam in z.
fn ripples(offset: vec2f, footprint: f32) -> vec3f {
    var sum = vec3f(0.0);
    for (var index = 0u; index < frame.ripple_count; index++) {
        let ripple = frame.ripples[index];
        let away = offset - ripple.xy;
        let distance = max(length(away), 1e-3);
        let wavelength = sqrt(ripple.w) * (0.6 + 0.25 * ripple.z);
        let behind = (ripple.w * 0.7 + sqrt(ripple.w) * 2.2 * pow(ripple.z, 0.8) - distance) / wavelength;
        let left = 1.0 - ripple.z / RIPPLE_LIFE;
        if behind > -0.5 {
            let train = smoothstep(-0.5, 0.2, behind) * exp(-behind * 0.7) * left * left;
            let seen = 1.0 - smoothstep(0.4, 1.2, footprint / wavelength);
            sum += vec3f(away / distance * sin(behind * 6.283) * train * seen * 0.3, 0.0);
            sum.z += exp(-behind * behind * 14.0) * pow(left, 4.0) * 0.8 + exp(-distance / ripple.w - ripple.z * 1.5) * 1.5;
        }
    }
    return sum;
}

// What the picture shows where a reflected ray meets it, and how sure that is.
fn reflected_scene(start: vec3f, direction: vec3f) -> vec4f {
    var reach = 0.03 + length(start) * 0.002;
    for (var step = 0u; step < 28u; step++) {
        let clip = to_clip(start + direction * reach);
        let place = clip.xy / clip.w;
        if clip.w <= 0.0 || any(abs(place) > vec2f(1.0)) {
            break;
        }
        let pixel = (place * vec2f(0.5, -0.5) + 0.5) * frame.viewport;
        let depth = solid_depth(pixel, 0);
        let is_dry = frame.eye.y + pixel_ray(pixel).y * depth > frame.water_level;
        if is_dry && depth < clip.w && clip.w - depth < reach * 0.35 + 0.15 {
            return vec4f(textureLoad(scene, on_screen(pixel), 0).rgb, saturate((1.0 - max(abs(place.x), abs(place.y))) * 10.0));
        }
        reach = reach * 1.28 + 0.02;
    }
    return vec4f(0.0);
}

// Far under any ground.
const NO_WATER: f32 = -1e6;

fn has_water(position: vec2f) -> bool {
    return frame.water_level > NO_WATER && (is_on(HORIZON_LAND) || is_in_world(position));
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
    let footprint = length(offset) / frame.focal_length * inverseSqrt(max(view.y, 0.01)) * 1.5;
    let rings = ripples(offset.xz, footprint);
    let place = pattern(position.xz);
    let wave = waves(place, footprint) + vec3f(rings.xy, 0.0);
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
    let upward = vec3f(mirrored.x, abs(mirrored.y), mirrored.z);
    var above = through_haze(reflection(position, upward), offset);
    if is_on(REFLECTIONS) {
        let found = reflected_scene(offset, upward);
        above = mix(above, found.rgb, found.a);
    }
    var colour = mix(below, above, fresnel(dot(normal, view), 0.025) * 0.9);
    colour += min(highlight(normal, view, 0.13) * sun, vec3f(8.0));

    let lapping = depth + wave.z * 0.035 + sin(frame.time * 1.3 + place.x * 0.4 + place.y * 0.3) * 0.012;
    let bubbles = noise2(place * 7.0 + wave.xy * 9.0).z * 0.3 + noise2(TURN2 * place * 23.0).z * 0.2 + 0.5;
    let foam = smoothstep(0.05, 0.75, bubbles - lapping * 9.0) * 0.45 + rings.z * bubbles;
    colour = mix(colour, (ambient_light(normal) + SUNLIGHT * SUN.y * sun) * 0.62, min(foam, 0.8));
    // Its parts have their own haze, which is enough until it nears the horizon.
    return mix(colour, through_haze(colour, offset), smoothstep(300.0, 1500.0, surface));
}

fn with_water(colour: vec3f, pixel: vec2f) -> vec3f {
    let ray = pixel_ray(pixel);
    let surface = (frame.water_level - frame.eye.y) / ray.y;
    if frame.eye.y < frame.water_level && has_water(frame.eye.xz) {
        return through_water(colour, min(solid_depth(pixel, 0), select(1e9, surface, ray.y > 0.0)) * length(ray), 1.0);
    }
    if ray.y >= 0.0 || surface <= 0.0 || !has_water(frame.eye.xz + ray.xz * surface) {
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

@fragment
fn fragment(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    return vec4f(with_water(lit_scene(pixel.xy), pixel.xy), 1.0);
}
