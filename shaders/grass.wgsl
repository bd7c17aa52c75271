// Draws the blades that `grow_grass.wgsl` made.

import package::atmosphere::{through_haze};
import package::blade::{Blade, blade_point, grass_light};
import package::constants::{BLADE_ROWS};
import package::frame::{PI, to_clip};
import package::lighting::{highlight, rock_cover, sunlit, with_tier_rings};

struct Point {
    @builtin(position) clip: vec4f,
    @location(0) colour: vec3f,
}

// Vertices come in pairs, one row to a pair, and the coarser levels skip rows. A blade is a few
// pixels wide and many overlap, so all light is worked out here and none per pixel.
@vertex
fn vertex(@builtin(vertex_index) index: u32, blade: Blade) -> Point {
    let along = f32(index / 2u) / f32(BLADE_ROWS);
    let side = f32(index % 2u) * 2.0 - 1.0;
    let push = unpack2x16float(blade.packed.x);
    let build = unpack2x16float(blade.packed.y);
    let look = unpack4x8unorm(blade.packed.z);
    let ground = unpack4x8snorm(blade.packed.w).xyz;

    let spine = blade_point(push, build.y, along);
    let view = normalize(-blade.root.xyz);
    // Turned part of the way towards the eye, so that few blades are seen edge on.
    let heading = vec3f(cos(look.w * PI), 0.0, sin(look.w * PI));
    let broadside = vec3f(view.z, 0.0, -view.x);
    let across = normalize(heading * select(-1.0, 1.0, dot(heading, broadside) >= 0.0) + broadside * 0.7);
    let taper = 1.0 - along * along;
    let offset = blade.root.xyz + spine * blade.root.w + across * side * build.x * 0.5 * taper;

    let tangent = blade_point(push, build.y, along + 0.1) - spine;
    let face = normalize(cross(across, tangent) + vec3f(0.0, 1e-5, 0.0));
    let facing = face * sign(dot(face, view));
    // A far blade is lit as the turf is, which stands in for it further out.
    let near = 1.0 - smoothstep(8.0, 45.0, length(offset));
    let normal = normalize(ground + (facing + across * side * 0.5) * 0.7 * near);
    let depth = mix(mix(0.62, 0.3, near), 1.12, max(along, build.y * 0.75));
    let covered = rock_cover(offset).x * (1.0 - along * 0.5);
    let sun = sunlit(offset + vec3f(0.0, 0.03, 0.0), ground) * (1.0 - 0.5 * covered);
    let albedo = look.rgb * look.rgb * depth * mix(vec3f(1.0), vec3f(1.2, 1.08, 0.95), along * near);
    let sheen = highlight(normalize(facing + ground * 0.6), view, 0.55) * sun * along * 0.45 * near;
    let colour = grass_light(albedo, normal, view, sun, 1.0 - 0.7 * covered) + sheen;
    return Point(to_clip(offset), through_haze(with_tier_rings(colour, offset), offset));
}

@fragment
fn fragment(point: Point) -> @location(0) vec4f {
    return vec4f(max(point.colour, vec3f(0.0)), 0.0);
}
