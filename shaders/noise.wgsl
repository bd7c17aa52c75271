// Hashes and value noise.

fn scramble(value: u32) -> u32 {
    var bits = (value ^ (value >> 16u)) * 0x7feb352du;
    bits = (bits ^ (bits >> 15u)) * 0x846ca68bu;
    return bits ^ (bits >> 16u);
}

fn cell_seed(cell: vec3i) -> u32 {
    return scramble(dot(vec3u(cell), vec3u(0x9e3779b1u, 0x85ebca77u, 0xc2b2ae3du)));
}

// Four numbers from 0 to 1, of 8 bits each.
fn randoms(seed: u32) -> vec4f {
    return unpack4x8unorm(scramble(seed));
}

// The values at the four corners of one layer of a lattice cell.
fn corners(cell: vec3i) -> vec4f {
    let start = dot(vec3u(cell), vec3u(0x9e3779b1u, 0x85ebca77u, 0xc2b2ae3du));
    var bits = start + vec4u(0u, 0x9e3779b1u, 0x85ebca77u, 0x24234428u);
    bits = (bits ^ (bits >> vec4u(15u))) * 0x846ca68bu;
    bits = (bits ^ (bits >> vec4u(13u))) * 0x7feb352du;
    return vec4f(bits >> vec4u(8u)) / 8388608.0 - 1.0;
}

// The slope in xy, and in z the value, across one layer.
fn blend_layer(values: vec4f, along: vec2f) -> vec3f {
    let eased = along * along * (3.0 - 2.0 * along);
    let rows = mix(values.xz, values.yw, eased.x);
    let slope = vec2f(mix(values.y - values.x, values.w - values.z, eased.y), rows.y - rows.x);
    return vec3f(slope * 6.0 * along * (1.0 - along), mix(rows.x, rows.y, eased.y));
}

// The slope in xy, and in z the value, from -1 to 1.
fn noise2(point: vec2f) -> vec3f {
    return blend_layer(corners(vec3i(vec2i(floor(point)), 0)), fract(point));
}

// The slope in xyz, and in w the value, from -1 to 1.
fn noise3(point: vec3f) -> vec4f {
    let cell = vec3i(floor(point));
    let along = fract(point);
    let near = blend_layer(corners(cell), along.xy);
    let far = blend_layer(corners(cell + vec3i(0, 0, 1)), along.xy);
    let blended = mix(near, far, along.z * along.z * (3.0 - 2.0 * along.z));
    return vec4f(blended.xy, (far.z - near.z) * 6.0 * along.z * (1.0 - along.z), blended.z);
}

// Octaves are turned against each other, so that the lattice does not show.
const TURN2: mat2x2f = mat2x2f(0.8, 0.6, -0.6, 0.8);

fn fractal2(point: vec2f, octaves: u32) -> f32 {
    var sum = 0.0;
    var weight = 0.5;
    var place = point;
    for (var octave = 0u; octave < octaves; octave++) {
        place = TURN2 * place;
        sum += noise2(place).z * weight;
        place = place * 2.13 + 7.3;
        weight *= 0.52;
    }
    return sum;
}
