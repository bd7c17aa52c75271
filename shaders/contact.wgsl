// The contact map: seen from above, a soft disc for each visible rock that lies near the ground.

import package::constants::{CONTACT_REACH};
import package::frame::{frame};
import package::ground::{ground_height};
import package::instance::{Drawn};

// The disc's radius, in rock radii.
const SPREAD: f32 = 1.5;

struct Disc {
    @builtin(position) clip: vec4f,
    @location(0) corner: vec2f,
    @location(1) strength: f32,
}

@vertex
fn vertex(@builtin(vertex_index) index: u32, rock: Drawn) -> Disc {
    let corner = vec2f(vec2u(index & 1u, index >> 1u)) * 2.0 - 1.0;
    let offset = rock.sphere.xyz - frame.eye;
    let radius = rock.sphere.w;
    let place = (offset.xz + corner * radius * SPREAD - frame.contact_centre) / CONTACT_REACH;
    let height = (rock.sphere.y - ground_height(rock.sphere.xz)) / radius;
    let seen = smoothstep(2.5, 5.0, radius * frame.focal_length / length(offset));
    return Disc(vec4f(place, 0.0, 1.0), corner, (1.0 - smoothstep(0.8, 2.2, height)) * seen);
}

@fragment
fn fragment(disc: Disc) -> @location(0) vec4f {
    let out = length(disc.corner);
    let shade = 1.0 - smoothstep(0.25, 1.0, out);
    let footprint = 1.0 - smoothstep(0.8, 1.0, out * SPREAD);
    return vec4f(shade * disc.strength, footprint * saturate(disc.strength * 1.5), 0.0, 0.0);
}
