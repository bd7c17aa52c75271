// The contact map: seen from above, a soft patch for each visible rock that lies near the ground.

import package::constants::{CONTACT_REACH, FLAG_PIECE, MAX_HULLS};
import package::frame::{frame};
import package::ground::{ground_height};
import package::instance::{Drawn, rotate};

// Half the size of each hull's bounding box, and its roundness: 0 for a box, and 1 for a ball.
@group(1) @binding(2) var<uniform> boxes: array<vec4f, MAX_HULLS>;

// It stands for every piece of a broken rock.
const PIECE_BOX: vec4f = vec4f(0.6, 0.6, 0.6, 1.0);

// Lengths are in the rock's radii.
struct Mark {
    @builtin(position) clip: vec4f,
    // Along the rock's outline, and across it.
    @location(0) place: vec2f,
    // Half the outline's length and width, the radius of its corners, and how far the shade reaches past it.
    @location(1) @interpolate(flat) outline: vec4f,
    @location(2) @interpolate(flat) strength: f32,
}

// How far a box with these half axes, or the ellipsoid within it, reaches along a direction.
fn reach(axes: mat3x3f, roundness: f32, direction: vec3f) -> f32 {
    let along = abs(direction * axes);
    return min(mix(along.x + along.y + along.z, length(along), roundness), 1.0);
}

@vertex
fn vertex(@builtin(vertex_index) index: u32, rock: Drawn) -> Mark {
    let bounds = select(boxes[rock.traits.y], PIECE_BOX, (rock.traits.z & FLAG_PIECE) != 0u);
    let rotation = normalize(rock.rotation);
    let axes = mat3x3f(rotate(rotation, vec3f(bounds.x, 0.0, 0.0)), rotate(rotation, vec3f(0.0, bounds.y, 0.0)), rotate(rotation, vec3f(0.0, 0.0, bounds.z)));
    var longest = axes[0].xz;
    longest = select(longest, axes[1].xz, length(axes[1].xz) > length(longest));
    longest = select(longest, axes[2].xz, length(axes[2].xz) > length(longest));
    let along = normalize(vec3f(longest.x, 0.0, longest.y));
    let across = vec3f(-along.z, 0.0, along.x);
    let half = vec2f(reach(axes, bounds.w, along), reach(axes, bounds.w, across));
    let half_height = reach(axes, bounds.w, vec3f(0.0, 1.0, 0.0));
    // A thin or a low rock hides little of the sky from the ground beside it.
    let margin = min(min(half.x, half.y), half_height * 1.3);

    let place = (vec2f(vec2u(index & 1u, index >> 1u)) * 2.0 - 1.0) * (half + margin);
    let offset = rock.sphere.xyz - frame.eye;
    let radius = rock.sphere.w;
    let on_map = (offset.xz + (along.xz * place.x + across.xz * place.y) * radius - frame.contact_centre) / CONTACT_REACH;
    let gap = (rock.sphere.y - ground_height(rock.sphere.xz)) / radius - half_height;
    let seen = smoothstep(2.5, 5.0, radius * frame.focal_length / length(offset));
    let strength = (1.0 - smoothstep(0.2, 2.0, gap / min(half.x, half.y))) * seen;
    return Mark(vec4f(on_map, 0.0, 1.0), place, vec4f(half, min(half.x, half.y) * bounds.w, margin), strength);
}

@fragment
fn fragment(mark: Mark) -> @location(0) vec4f {
    let past_corner = abs(mark.place) - mark.outline.xy + mark.outline.z;
    let outside = length(max(past_corner, vec2f(0.0))) + min(max(past_corner.x, past_corner.y), 0.0) - mark.outline.z;
    let shade = 1.0 - smoothstep(-0.5, 1.0, outside / mark.outline.w);
    let footprint = 1.0 - smoothstep(0.05, 0.3, outside / mark.outline.w);
    return vec4f(shade * mark.strength, footprint * saturate(mark.strength * 1.5), 0.0, 0.0);
}
