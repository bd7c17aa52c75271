// The ground, as square patches of the lattice at several strides.

import package::atmosphere::{through_haze};
import package::blade::{grass_light, thinning};
import package::constants::{HORIZON_LAND, PATCH_CELLS, SPLIT_DISTANCE, STREAMED};
import package::frame::{frame, is_on, pattern, to_clip};
import package::ground::{dug, grass_cover, ground_normal, is_in_world, last_point, lattice_height, meadow_colour, streamed_height};
import package::lighting::{diffuse, rock_cover, specular, sunlit, with_tier_rings};
import package::noise::{TURN2, fractal2, noise2, noise3};
import package::outland::{beyond_edge, outland_height, outland_normal};

@group(1) @binding(0) var<uniform> cascade: u32;

fn height_at(point: vec2i, stride: i32) -> f32 {
    if is_on(STREAMED) {
        return streamed_height(point, stride);
    }
    if !is_on(HORIZON_LAND) || all(point == clamp(point, vec2i(0), vec2i(last_point()))) {
        return lattice_height(point);
    }
    return outland_height(vec2f(point) * frame.ground_cell - frame.ground_size * 0.5);
}

// `square` is the first lattice point and the stride. Towards the distance at which it would be
// merged, a patch flattens into its parent's triangles, so neighbours meet without a crack.
fn corner_offset(index: u32, square: vec3i) -> vec3f {
    let step = vec2i(vec2u(index % (PATCH_CELLS + 1u), index / (PATCH_CELLS + 1u)));
    let point = square.xy + step * square.z;
    let flat = vec2f(select(min(point, vec2i(last_point())), point, is_on(HORIZON_LAND | STREAMED))) * frame.ground_cell - frame.ground_size * 0.5 - frame.eye.xz;
    let merged_at = SPLIT_DISTANCE * 2.0 * f32(square.z) * f32(PATCH_CELLS) * frame.ground_cell;
    let blend = smoothstep(0.8, 0.99, length(vec3f(flat, frame.altitude)) / merged_at);
    let edge = (step & vec2i(1)) * vec2i(1, -1) * square.z;
    var height = height_at(point, square.z);
    if blend > 0.0 {
        height = mix(height, (height_at(point + edge, square.z) + height_at(point - edge, square.z)) * 0.5, blend);
    }
    return vec3f(flat.x, height - frame.eye.y, flat.y);
}

@vertex
fn cast_shadow(@builtin(vertex_index) index: u32, @location(0) square: vec3i) -> @builtin(position) vec4f {
    // Sunk by a few texels, or the smoothly shaded ground would show its facets in its own shadow.
    let sunk = corner_offset(index, square) - vec3f(0.0, 0.1 + frame.shadow_texels[cascade] * 3.0, 0.0);
    return frame.shadow_projections[cascade] * vec4f(sunk, 1.0);
}

struct Point {
    @builtin(position) clip: vec4f,
    @location(0) offset: vec3f,
}

@vertex
fn vertex(@builtin(vertex_index) index: u32, @location(0) square: vec3i) -> Point {
    let offset = corner_offset(index, square);
    return Point(to_clip(offset), offset);
}

// Noise of `frequency` a metre, faded out before it is finer than a pixel of `footprint` metres.
fn detail(position: vec2f, frequency: f32, footprint: f32) -> vec3f {
    let visible = 1.0 - smoothstep(0.25, 0.8, frequency * footprint);
    if visible == 0.0 {
        return vec3f(0.0);
    }
    return noise2(position * frequency) * visible;
}

// Bare rock, as a solid that the slope cuts through, so that nothing is stretched. It gives the
// slope of its relief in xyz, and its brightness in w.
fn crag(position: vec3f, footprint: f32) -> vec4f {
    const TURN: mat3x3f = mat3x3f(0.8, 0.1, -0.59, 0.0, 0.985, 0.17, 0.6, -0.14, 0.79);
    var sum = vec4f(0.0);
    var axes = TURN;
    var frequency = 0.045;
    for (var octave = 0u; octave < 6u; octave++) {
        let visible = 1.0 - smoothstep(0.15, 0.5, frequency * footprint);
        if visible == 0.0 {
            break;
        }
        // Beds are thinner than they are wide. Folding the noise leaves sharp joints between blocks.
        let grain = noise3(axes * position * vec3f(1.0, 1.7, 1.0) * frequency);
        let joint = 1.0 - smoothstep(0.0, 0.1 + frequency * footprint, abs(grain.w));
        sum += vec4f((grain.xyz * axes) * clamp(grain.w * 14.0, -1.0, 1.0) * 0.17, grain.w * 0.15 - joint * 0.13 + 0.03) * visible;
        axes = TURN * axes;
        frequency *= 2.9;
    }
    return sum;
}

@fragment
fn fragment(point: Point) -> @location(0) vec4f {
    let position = point.offset + frame.eye;
    let footprint = sqrt(length(dpdx(point.offset)) * length(dpdy(point.offset)));
    var normal = ground_normal(position.xz);
    if !is_in_world(position.xz) {
        normal = outland_normal(position.xz, max(footprint * 2.0, 2.0));
    }
    let view = normalize(-point.offset);
    let place = pattern(position.xz);
    let patchy = fractal2(place * 0.11, 3u) * (1.0 - smoothstep(1.5, 5.0, footprint));
    let clumps = detail(TURN2 * place, 0.9, footprint);
    let pebbles = detail(place, 4.3, footprint);
    let gravel = detail(TURN2 * place, 15.0, footprint);
    let grit = detail(place, 47.0, footprint);

    let above_water = position.y - frame.water_level;
    let steep = (1.0 - smoothstep(0.76, 0.87, normal.y + patchy * 0.08)) * (1.0 - dug(position.xz));
    let shore = 1.0 - smoothstep(0.5, 1.1, above_water);
    let wet = 1.0 - smoothstep(0.02, 0.2, above_water + clumps.z * 0.04);
    var bare = mix(vec3f(0.15, 0.11, 0.065), vec3f(0.235, 0.2, 0.14), shore);
    bare *= (1.0 + patchy * 0.4 + clumps.z * 0.1 + pebbles.z * 0.12 + gravel.z * 0.24 + grit.z * 0.26) * (1.0 - wet * 0.42);
    let slope = clumps.xy * TURN2 * 0.05 + pebbles.xy * 0.08 + gravel.xy * TURN2 * 0.14 + grit.xy * 0.12;
    var rough_normal = normalize(normal - vec3f(slope.x, 0.0, slope.y));
    if steep > 0.0 {
        let rock = crag(vec3f(place.x, position.y, place.y), footprint);
        let stone = mix(vec3f(0.115, 0.113, 0.11), vec3f(0.15, 0.13, 0.105), saturate(0.5 + rock.w * 2.0)) * max(1.0 + rock.w * 1.4, 0.2);
        bare = mix(bare, stone * (1.0 - wet * 0.42), steep);
        rough_normal = normalize(mix(rough_normal, normal - rock.xyz + normal * dot(rock.xyz, normal), steep));
    }

    let covered = rock_cover(point.offset).x;
    let sky = 1.0 - 0.8 * covered;
    let sun = sunlit(point.offset, normal) * (1.0 - 0.6 * covered);
    var colour = diffuse(bare, rough_normal, sun, sky);
    if wet > 0.0 && above_water > 0.0 {
        colour += specular(rough_normal, view, 0.35, sun, sky) * wet * 0.6;
    }

    let cover = grass_cover(position, normal);
    let blades = thinning(length(point.offset)) * f32(frame.grass_density > 0.0) * select(saturate(1.0 - beyond_edge(position.xz) * 0.2), 1.0, is_on(STREAMED));
    if cover > 0.0 {
        // Under the blades the turf lies in their shade. As they thin out it takes on their colour.
        let tufts = 1.0 + patchy * 0.25 + clumps.z * 0.15 + pebbles.z * 0.15 + gravel.z * 0.2 + grit.z * 0.3;
        // From far off the drifts would be noise.
        let green = mix(meadow_colour(position), vec3f(0.125, 0.16, 0.046), smoothstep(1.0, 9.0, footprint) * 0.8);
        let turf = green * tufts * mix(0.8, 0.36, sqrt(blades));
        colour = mix(colour, grass_light(turf, normal, view, sun, sky), cover);
    }
    return vec4f(through_haze(with_tier_rings(colour, point.offset), point.offset), 1.0 - 0.45 * cover * sqrt(blades));
}
