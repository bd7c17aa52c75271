// Bind group 1 of the opaque pass: shadows, and how a surface takes light.

import package::atmosphere::{SUNLIGHT, ambient_light, clear_sky};
import package::constants::{CONTACT_REACH, STREAMED, SUN};
import package::frame::{frame, is_on, linear_sampler};

// Layers 0 and 1 are the cached cascades, 2 and 3 the live ones.
@group(1) @binding(0) var shadow_maps: texture_depth_2d_array;
@group(1) @binding(1) var shadow_sampler: sampler_comparison;
@group(1) @binding(2) var contact_map: texture_2d<f32>;
@group(1) @binding(3) var far_shadow: texture_2d<f32>;

// The lit share in x. In y, how far inside the cascade the point is, from 0 to 1.
fn cascade_light(cascade: u32, offset: vec3f, normal: vec3f) -> vec2f {
    let lifted = offset + (normal * 1.2 + SUN) * frame.shadow_texels[cascade];
    let place = (frame.shadow_projections[cascade] * vec4f(lifted, 1.0)).xyz;
    let inside = saturate((1.0 - max(max(abs(place.x), abs(place.y)), abs(place.z * 2.0 - 1.0))) * 7.0 - 0.1);
    if inside == 0.0 {
        return vec2f(1.0, 0.0);
    }
    let texel = 1.0 / f32(textureDimensions(shadow_maps).x);
    var lit = 0.0;
    for (var tap = 0u; tap < 4u; tap++) {
        let at = place.xy * vec2f(0.5, -0.5) + 0.5 + (vec2f(vec2u(tap & 1u, tap >> 1u)) - 0.5) * texel;
        let cached = textureSampleCompareLevel(shadow_maps, shadow_sampler, at, cascade, place.z);
        lit += min(cached, textureSampleCompareLevel(shadow_maps, shadow_sampler, at, cascade + 2u, place.z));
    }
    return vec2f(lit * 0.25, inside);
}

// The share of the sun that the hills let through to the ground under a point.
fn far_light(offset: vec3f) -> f32 {
    let place = (offset.xz + frame.eye.xz - frame.far_shadow.xy) / max(frame.far_shadow.z, 1.0);
    var inside = saturate((0.55 - max(abs(place.x), abs(place.y))) * 20.0) * f32(frame.in_space == 0u);
    if is_on(STREAMED) {
        // The map follows the eye in steps, so it fades by the distance from the eye.
        inside = saturate((0.45 - length(offset.xz) / frame.far_shadow.z) * 8.0);
    }
    return mix(1.0, textureSampleLevel(far_shadow, linear_sampler, place + 0.5, 0.0).x, inside);
}

// The share of the sun that reaches a point.
fn sunlit(offset: vec3f, normal: vec3f) -> f32 {
    if frame.shadow_texels.x == 0.0 {
        return 1.0;
    }
    let near = cascade_light(0u, offset, normal);
    if near.y == 1.0 {
        return near.x;
    }
    let far = cascade_light(1u, offset, normal);
    return mix(mix(far_light(offset), far.x, far.y), near.x, near.y);
}

// From 0 in the open to 1 under a rock or a wall: x for its shade, and y for its footprint.
fn rock_cover(offset: vec3f) -> vec2f {
    let place = (offset.xz - frame.contact_centre) / CONTACT_REACH;
    let inside = saturate((1.0 - max(abs(place.x), abs(place.y))) * 4.0);
    return textureSampleLevel(contact_map, linear_sampler, place * vec2f(0.5, -0.5) + 0.5, 0.0).xy * inside;
}

// `sun` and `sky` are the shares of each light that reach the surface.
fn diffuse(albedo: vec3f, normal: vec3f, sun: f32, sky: f32) -> vec3f {
    return albedo * (SUNLIGHT * sun * max(dot(normal, SUN), 0.0) + ambient_light(normal) * sky);
}

fn fresnel(facing: f32, head_on: f32) -> f32 {
    return head_on + (1.0 - head_on) * pow(saturate(1.0 - facing), 5.0);
}

// A GGX highlight of the sun. `view` points to the eye.
fn highlight(normal: vec3f, view: vec3f, roughness: f32) -> vec3f {
    let halfway = normalize(view + SUN);
    let width = pow(roughness, 4.0);
    let aligned = dot(normal, halfway);
    let spread = aligned * aligned * (width - 1.0) + 1.0;
    let facing = max(dot(view, halfway), 0.2);
    let lobe = width / (spread * spread) / (4.0 * facing * facing);
    return SUNLIGHT * lobe * fresnel(facing, 0.04) * max(dot(normal, SUN), 0.0);
}

fn specular(normal: vec3f, view: vec3f, roughness: f32, sun: f32, sky: f32) -> vec3f {
    let mirrored = reflect(-view, normal);
    let gloss = (1.0 - roughness) * smoothstep(-0.25, 0.15, mirrored.y) * f32(frame.in_space == 0u);
    return highlight(normal, view, roughness) * sun + clear_sky(mirrored) * fresnel(dot(normal, view), 0.04) * gloss * sky;
}

// Tints of the Dormant, Simplified and Full tiers, and of rocks in slow motion.
fn tier_colour(tier: u32) -> vec3f {
    var tints = array(vec3f(0.08, 0.2, 0.75), vec3f(0.85, 0.62, 0.03), vec3f(0.85, 0.06, 0.04), vec3f(0.55, 0.1, 0.8));
    return tints[tier];
}

// Draws the observers' radii over a colour, while tiers are shown.
fn with_tier_rings(colour: vec3f, offset: vec3f) -> vec3f {
    var nearest = 1e9;
    for (var index = 0u; index < frame.observer_count; index++) {
        nearest = min(nearest, distance(offset, frame.observers[index].xyz));
    }
    let width = 0.15 + length(offset) * 0.004;
    let on_ring = saturate(2.0 - 2.0 * abs(nearest - frame.tier_radii) / width);
    return mix(mix(colour, tier_colour(1u) * 1.5, on_ring.y), tier_colour(2u) * 1.5, on_ring.x);
}
