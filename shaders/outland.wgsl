// The land past the world's edge, which is only drawn. It starts as the world's mirror image, and
// turns into hills of the same height.

import package::constants::{OUTLAND_HEIGHT};
import package::frame::{frame};
import package::ground::{ground_height, ground_normal};
import package::noise::{TURN2, fractal2, noise2};

// Metres past the edge.
fn beyond_edge(position: vec2f) -> f32 {
    return length(max(abs(position) - frame.ground_size * 0.5, vec2f(0.0)));
}

// The way that the mirror image is turned along x and z, and the place in the world that it shows.
fn mirror(position: vec2f) -> vec4f {
    let inside = clamp(position, vec2f(-frame.ground_size * 0.5), vec2f(frame.ground_size * 0.5));
    return vec4f(select(vec2f(-1.0), vec2f(1.0), inside == position), 2.0 * inside - position);
}

// How far the mirror image has turned into hills. A high world needs more room to come down.
fn wildness(position: vec2f) -> f32 {
    let relief = frame.relief.y - frame.relief.x;
    return smoothstep(0.0, clamp(relief * 1.5, 120.0, max(frame.ground_size * 0.9, 120.0)), beyond_edge(position));
}

// A high edge is the shoulder of a summit behind its middle.
fn summits(position: vec2f, relief: f32) -> f32 {
    let half = frame.ground_size * 0.5;
    var cones = 0.0;
    for (var side = 0u; side < 4u; side++) {
        let middle = vec2f(vec2u(side & 1u, ~side & 1u)) * select(half, -half, side >= 2u);
        let cone = 1.0 - distance(position, middle * 1.9) / (half * 2.0);
        if cone > 0.0 {
            cones += cone * cone * smoothstep(0.7, 0.9, (ground_height(middle) - frame.relief.x) / max(relief, 1.0));
        }
    }
    if cones == 0.0 {
        return 0.0;
    }
    let spurs = 1.0 - abs(noise2(TURN2 * position / half * 2.3).z) * 0.22 - abs(noise2(position / half * 6.1).z) * 0.09;
    return min(relief * 1.7, OUTLAND_HEIGHT) * cones * spurs * smoothstep(0.0, half * 0.6, beyond_edge(position));
}

// What is added to the fading mirror image.
fn wild_height(position: vec2f) -> f32 {
    let relief = frame.relief.y - frame.relief.x;
    let beyond = beyond_edge(position);
    let place = position / (260.0 + relief * 2.2) + 11.0;
    let rolling = fractal2(place, 4u) * 0.42 + 0.42;
    // Higher ranges stand far out.
    let range = smoothstep(0.0, 0.9, noise2(TURN2 * place * 0.27).z + 0.25) * smoothstep(300.0, 2500.0, beyond);
    let hills = frame.relief.x + (relief + min(relief * 9.0, OUTLAND_HEIGHT) * range) * rolling;

    return hills * wildness(position) + summits(position, relief);
}

fn outland_height(position: vec2f) -> f32 {
    return ground_height(mirror(position).zw) * (1.0 - wildness(position)) + wild_height(position);
}

// `step` is in metres.
fn outland_normal(position: vec2f, step: f32) -> vec3f {
    let image = mirror(position);
    let mirrored = ground_normal(image.zw);
    let wild = wildness(position);
    let beside = array(position + vec2f(step, 0.0), position + vec2f(0.0, step));
    let own = (vec2f(wild_height(beside[0]), wild_height(beside[1])) - wild_height(position)) / step;
    let fading = (vec2f(wildness(beside[0]), wildness(beside[1])) - wild) / step;
    // The crease at the edge is rounded off.
    let turn = mix(vec2f(1.0), image.xy, smoothstep(0.0, 12.0, beyond_edge(position)));
    let slope = -mirrored.xz / mirrored.y * turn * (1.0 - wild) + own - fading * ground_height(image.zw);
    return normalize(vec3f(-slope.x, 1.0, -slope.y));
}
