// Rocks, and the player's ball and the walls, which are drawn as rocks.

import package::atmosphere::{through_haze};
import package::constants::{FLAG_PIECE, FLAG_PLAYER, FLAG_WALLS, MAX_HULLS, PIECE_CORNERS, SHAPE_IDS, TIER_BITS, VARIANTS};
import package::frame::{frame, to_clip};
import package::ground::{grass_cover, ground_height, ground_normal, meadow_colour};
import package::instance::{Drawn, rotate};
import package::lighting::{diffuse, specular, sunlit, tier_colour};
import package::noise::{noise3};
import package::planet::{PLANET_RADIUS, planet};
import package::stone::{Stone, Surface, stone};

// The w is 1 for a ball.
@group(2) @binding(0) var<uniform> squashes: array<vec4f, MAX_HULLS>;
@group(2) @binding(1) var<storage> piece_corners: array<PieceCorner>;
@group(1) @binding(0) var<uniform> cascade: u32;

// Pixels of radius below which a rock blends into the hillside.
const SPECK: f32 = 4.0;

struct Corner {
    @location(4) position: vec3f,
    @location(5) normal: vec3f,
}

struct PieceCorner {
    position: vec3f,
    // Four signed bytes, of which the last is the freshness.
    normal: u32,
}

// A corner in the rock's own frame, at radius 1.
struct Vertex {
    position: vec3f,
    normal: vec3f,
    // 1 on a face along which the rock broke.
    freshness: f32,
}

struct Point {
    @builtin(position) clip: vec4f,
    @location(0) offset: vec3f,
    // In the rock's own frame, at radius 1.
    @location(1) local: vec3f,
    @location(2) normal: vec3f,
    // Metres above the ground, and the freshness.
    @location(3) weathering: vec2f,
    @location(4) @interpolate(flat) rotation: vec4f,
    @location(5) @interpolate(flat) colour: vec4f,
    @location(6) @interpolate(flat) traits: vec4u,
    // In metres and in pixels.
    @location(7) @interpolate(flat) radius: vec2f,
}

fn is_rock(traits: vec4u) -> bool {
    return (traits.z & (FLAG_PLAYER | FLAG_WALLS)) == 0u;
}

fn vertex_of(rock: Drawn, corner: Corner) -> Vertex {
    if (rock.traits.z & FLAG_PIECE) != 0u {
        // The mesh only numbers its corners, and each piece has a row of its own.
        let row = rock.traits.y / VARIANTS * SHAPE_IDS + rock.traits.w;
        let own = piece_corners[row * PIECE_CORNERS + u32(corner.position.x)];
        let normal = unpack4x8snorm(own.normal);
        return Vertex(own.position, normal.xyz, normal.w);
    }
    let squash = select(vec3f(1.0), squashes[rock.traits.y].xyz, is_rock(rock.traits));
    return Vertex(corner.position * squash, corner.normal / squash, 0.0);
}

@vertex
fn cast_shadow(rock: Drawn, corner: Corner) -> @builtin(position) vec4f {
    let arm = rotate(normalize(rock.rotation), vertex_of(rock, corner).position) * rock.sphere.w;
    return frame.shadow_projections[cascade] * vec4f(rock.sphere.xyz - frame.eye + arm, 1.0);
}

@vertex
fn vertex(rock: Drawn, corner: Corner) -> Point {
    let centre = rock.sphere.xyz - frame.eye;
    let distance = max(length(centre), 1e-6);
    let pixels = rock.sphere.w * frame.focal_length / distance;
    // A rock shrinks away before it is culled for size or distance.
    var fade = saturate((pixels / max(frame.min_rock_pixels, 1e-6) - 1.0) * 2.5) * saturate((1.0 - (distance - rock.sphere.w) / frame.view_distance) * 10.0);
    if (rock.traits.z & FLAG_WALLS) != 0u {
        fade = 1.0;
    }
    let own = vertex_of(rock, corner);
    let rotation = normalize(rock.rotation);
    let local = own.position;
    let offset = centre + rotate(rotation, local) * rock.sphere.w * fade;
    var height = 1e4;
    if frame.in_space == 0u {
        height = offset.y + frame.eye.y - ground_height(offset.xz + frame.eye.xz);
    }
    var colour = vec4f(pow(rock.colour.rgb, vec3f(2.2)), rock.colour.a);
    var normal = normalize(own.normal);
    if pixels < SPECK && frame.in_space == 0u && is_rock(rock.traits) {
        // A speck would sparkle as its lit and shaded sides take turns in a pixel. So it takes the
        // hillside's light and, if it lies on that, some of its colour before it fades out.
        let up = ground_normal(rock.sphere.xz);
        normal = mix(normal, rotate(vec4f(-rotation.xyz, rotation.w), up), 0.75 * (1.0 - smoothstep(0.8, SPECK, pixels)));
        let lying = saturate(2.0 - (rock.sphere.y - ground_height(rock.sphere.xz)) / rock.sphere.w * 1.3);
        let hillside = mix(vec3f(0.16, 0.135, 0.1), meadow_colour(rock.sphere.xyz) * 0.8, grass_cover(rock.sphere.xyz, up));
        colour = mix(colour, vec4f(hillside, 0.0), 0.7 * lying * saturate(frame.min_rock_pixels * 3.0) * (1.0 - smoothstep(0.5, SPECK * 0.8, pixels)));
    }
    return Point(to_clip(offset), offset, local, normal, vec2f(height, own.freshness), rotation, colour, rock.traits, vec2f(rock.sphere.w, pixels));
}

// Enamel with a band and a spot, so that it is seen to roll.
fn ball(local: vec3f) -> Surface {
    let along = abs(normalize(local).z);
    let pale = 1.0 - smoothstep(0.17, 0.18, along) + smoothstep(0.94, 0.943, along);
    let seam = smoothstep(0.008, 0.016, abs(along - 0.18));
    return Surface(mix(vec3f(0.5, 0.075, 0.02), vec3f(0.62, 0.6, 0.54), pale) * (0.15 + 0.85 * seam), normalize(local), 0.32, 1.0);
}

// Weathered, with streaks that run down. `distance` is from the eye, and fades what would shimmer.
fn concrete(place: vec3f, normal: vec3f, distance: f32) -> Surface {
    let visible = 1.0 - smoothstep(vec2f(0.1, 0.01), vec2f(0.3, 0.03), vec2f(distance / frame.focal_length));
    let streaks = noise3(place * vec3f(2.6, 0.3, 2.6)).w * visible.x;
    let grain = noise3(place * 19.0) * visible.y;
    let tone = 1.0 + noise3(place * 0.45).w * 0.22 + streaks * 0.16 + grain.w * 0.1;
    return Surface(vec3f(0.3, 0.29, 0.27) * tone, normalize(normal - grain.xyz * 0.03), 0.85, 1.0);
}

@fragment
fn fragment(point: Point) -> @location(0) vec4f {
    let smooth_normal = normalize(point.normal);
    let height = point.weathering.x;
    let freshness = point.weathering.y;
    if frame.in_space != 0u && point.radius.x >= PLANET_RADIUS && squashes[point.traits.y].w == 1.0 && is_rock(point.traits) && (point.traits.z & FLAG_PIECE) == 0u {
        let outward = rotate(point.rotation, normalize(point.local));
        return vec4f(planet(normalize(point.local), outward, normalize(-point.offset), point.colour.rgb, sunlit(point.offset, outward)), 0.0);
    }
    var surface: Surface;
    if (point.traits.z & FLAG_PLAYER) != 0u {
        surface = ball(point.local);
    } else if (point.traits.z & FLAG_WALLS) != 0u {
        surface = concrete(point.local, smooth_normal, length(point.offset));
    } else {
        let rock = Stone(point.colour.rgb, f32(point.traits.x) / 255.0, freshness, point.traits.w);
        surface = stone(point.local, smooth_normal, point.radius, rock);
    }
    if frame.observer_count > 0u && is_rock(point.traits) {
        surface.albedo = mix(surface.albedo, tier_colour(point.traits.z & TIER_BITS), 0.75);
    }

    let above_water = point.offset.y + frame.eye.y - frame.water_level;
    let wetness = max(point.colour.a * (1.0 - freshness), 1.0 - smoothstep(0.08, 0.3, above_water));
    let roughness = mix(surface.roughness, 0.24, wetness);
    let grounded = 1.0 - smoothstep(0.0, 0.12 + point.radius.x * 0.35, height);
    // Soil stains the foot of a rock.
    let albedo = surface.albedo * (1.0 - 0.55 * wetness) * mix(vec3f(1.0), vec3f(0.8, 0.78, 0.6), grounded);

    let normal = rotate(point.rotation, surface.normal);
    let sky = surface.openness * (1.0 - 0.75 * grounded);
    let sun = sunlit(point.offset, rotate(point.rotation, smooth_normal)) * mix(1.0, surface.openness, 0.7) * (1.0 - 0.45 * grounded);
    let shine = specular(normal, normalize(-point.offset), roughness, sun, sky) * step(0.0, above_water) * select(1.0, smoothstep(1.0, SPECK, point.radius.y), is_rock(point.traits));
    return vec4f(through_haze(diffuse(albedo, normal, sun, sky) + shine, point.offset), 1.0);
}
