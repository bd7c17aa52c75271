// A blade of grass: its shape, how many there are, and how it takes light.

import package::atmosphere::{SUNLIGHT};
import package::constants::{GRASS_FALLOFF, GRASS_REACH, SUN};
import package::lighting::{diffuse};

struct Blade {
    // The root, as an offset, and the length in metres.
    @location(0) root: vec4f,
    // Pairs of halves: the way and amount that it bends; and its width and how flat it is pressed.
    // Then the root of its colour with its heading, and the ground's normal, as bytes.
    @location(1) packed: vec4u,
}

// Radians that the strongest wind turns the tip.
const MOST_CURL: f32 = 1.9;

// The point a share `along` up a blade of length 1. The blade is an arc of a circle, so it keeps its
// length however it is pushed, and its tip sags. `pressed`, from 0 to 1, lays it down from the root.
fn blade_point(push: vec2f, pressed: f32, along: f32) -> vec3f {
    let force = max(length(push), 1e-3);
    let curl = MOST_CURL * force / (force + 1.0) * (1.0 - 0.85 * pressed);
    let half_turn = max(curl * along * 0.5, 1e-4);
    let lean = pressed * 1.3 + half_turn;
    let heading = push / force * sin(lean);
    return vec3f(heading.x, cos(lean), heading.y) * along * sin(half_turn) / half_turn;
}

// The share of the full density that grows at a distance from the eye.
fn thinning(distance: f32) -> f32 {
    return (1.0 - smoothstep(0.6, 1.0, distance / GRASS_REACH)) / (1.0 + distance * distance / (GRASS_FALLOFF * GRASS_FALLOFF));
}

// Seen against the sun, grass glows with the light that comes through it.
fn grass_light(albedo: vec3f, normal: vec3f, view: vec3f, sun: f32, sky: f32) -> vec3f {
    let behind = pow(saturate(dot(-view, SUN) * 0.5 + 0.5), 4.0);
    return diffuse(albedo, normal, sun, sky) + albedo * vec3f(1.0, 1.05, 0.45) * SUNLIGHT * sun * (0.08 + behind * 0.55);
}
