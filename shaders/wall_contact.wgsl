// Walls in the contact map: how near each is to the grass on the ground.

import package::constants::{CONTACT_REACH};
import package::frame::{frame};
import package::ground::{ground_height};
import package::instance::{rotate};

// Metres: how far from a wall the ground is darkened, and about the height of the grass.
const SPREAD: f32 = 0.6;
const GRASS: f32 = 0.4;

struct Wall {
    @location(0) centre: vec3f,
    @location(1) half_size: vec3f,
    @location(2) rotation: vec4f,
}

struct Point {
    @builtin(position) clip: vec4f,
    // The x and z from the wall's centre.
    @location(0) along: vec2f,
    @location(1) @interpolate(flat) centre: vec3f,
    @location(2) @interpolate(flat) half_size: vec3f,
    @location(3) @interpolate(flat) unturn: vec4f,
}

@vertex
fn vertex(@builtin(vertex_index) index: u32, wall: Wall) -> Point {
    let corner = vec2f(vec2u(index & 1u, index >> 1u)) * 2.0 - 1.0;
    let along = corner * (length(wall.half_size) + SPREAD);
    let centre = wall.centre - vec3f(f32(frame.origin.x), 0.0, f32(frame.origin.y));
    let place = (centre.xz - frame.eye.xz + along - frame.contact_centre) / CONTACT_REACH;
    return Point(vec4f(place, 0.0, 1.0), along, centre, wall.half_size, vec4f(-wall.rotation.xyz, wall.rotation.w));
}

// Metres to the wall, from a point that is `height` above the ground.
fn distance_at(point: Point, height: f32) -> f32 {
    let above = ground_height(point.centre.xz + point.along) + height - point.centre.y;
    return length(max(abs(rotate(point.unturn, vec3f(point.along.x, above, point.along.y))) - point.half_size, vec3f(0.0)));
}

@fragment
fn fragment(point: Point) -> @location(0) vec4f {
    let distance = min(distance_at(point, 0.1), distance_at(point, GRASS));
    return vec4f(0.6 * (1.0 - smoothstep(0.0, SPREAD, distance)), 1.0 - smoothstep(0.16, 0.3, distance), 0.0, 0.0);
}
