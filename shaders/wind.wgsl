// Wind for any foliage. This file is plain WGSL and needs no other.
// Bind a `Wind` at group 0, binding 1, and call `wind_at`.

struct Wind {
    // The unit vector that it blows along, as world x and z.
    direction: vec2f,
    // Scales breeze and gusts. 0 is still air, 1 a fresh breeze.
    strength: f32,
    // Scales the gusts alone.
    gust_strength: f32,
    // Seconds.
    time: f32,
}

@group(0) @binding(1) var<uniform> wind: Wind;

// Metres a second at which the patterns travel, and metres from one gust to the next.
const BREEZE_SPEED: f32 = 3.5;
const GUST_SPEED: f32 = 9.0;
const GUST_SPACING: f32 = 64.0;

// Value noise from 0 to 1.
fn eddy(point: vec2f) -> f32 {
    let cell = vec2u(vec2i(floor(point)));
    var bits = ((cell.x + vec4u(0u, 1u, 0u, 1u)) * 1597334677u) ^ ((cell.y + vec4u(0u, 0u, 1u, 1u)) * 3812015801u);
    bits *= 2891336453u;
    let values = vec4f(bits >> vec4u(16u)) / 65535.0;
    let eased = smoothstep(vec2f(0.0), vec2f(1.0), fract(point));
    return mix(mix(values.x, values.y, eased.x), mix(values.z, values.w, eased.x), eased.y);
}

// The push at a world (x, z): about 0.5 long in the breeze and 1.5 in a gust, at strength 1.
fn wind_at(position: vec2f) -> vec2f {
    let across = vec2f(-wind.direction.y, wind.direction.x);
    let place = vec2f(dot(position, wind.direction), dot(position, across));
    let drift = place - vec2f(wind.time * BREEZE_SPEED, 0.0);
    let octaves = vec3f(eddy(drift * 0.09), eddy(drift * 0.27 + 17.0), eddy(drift * 0.9 + 43.0));
    let breeze = dot(octaves, vec3f(0.55, 0.3, 0.15));

    // A front rises within 2 m, and dies away over the next 20.
    let ripple = eddy(vec2f(place.y * 0.035, place.x * 0.01)) * 18.0 + octaves.y * 2.0;
    let behind = fract((wind.time * GUST_SPEED - place.x + ripple) / GUST_SPACING) * GUST_SPACING;
    let gust = smoothstep(0.0, 2.0, behind) * (1.0 - smoothstep(2.0, 22.0, behind)) * (0.5 + octaves.x);

    let push = wind.direction * (breeze + gust * wind.gust_strength) + across * (octaves.z - 0.5) * 0.4;
    return push * wind.strength;
}
