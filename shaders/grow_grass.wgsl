// Culls the chunks about the eye, and grows the blades of those in view.
//
// A chunk's blades are a fixed sequence that covers it evenly however early it is cut off. Distance
// only decides where to cut, so no blade ever changes place.

import package::blade::{Blade, thinning};
import package::constants::{CHUNK_SIZE, GRASS_LEVELS, GRASS_SLICES, PATCHES, RECOVERY_TIME, TRAIL_CHUNKS};
import package::frame::{frame, pattern, touches_plane};
import package::ground::{grass_cover, ground_height, ground_normal, is_in_world, meadow_colour};
import package::lighting::{rock_cover};
import package::noise::{cell_seed, noise2, randoms, scramble};
import package::wind::{wind_at};

struct Field {
    planes: array<vec4f, 4>,
    // Per level: its first blade, its capacity, and the metres at which it ends.
    levels: array<vec4u, GRASS_LEVELS>,
    first_chunk: vec2i,
}

struct Draw {
    index_count: u32,
    instance_count: atomic<u32>,
    first_index: u32,
    base_vertex: u32,
    first_instance: u32,
}

struct Press {
    bend: array<f32, 2>,
    time: f32,
}

struct Trail {
    chunk: array<i32, 2>,
    presses: array<Press, PATCHES * PATCHES>,
}

@group(2) @binding(0) var<uniform> field: Field;
// A chunk's trail is at its coordinates modulo TRAIL_CHUNKS.
@group(2) @binding(1) var<storage> trails: array<Trail>;
@group(2) @binding(2) var<storage, read_write> draws: array<Draw, GRASS_LEVELS>;
@group(2) @binding(3) var<storage, read_write> blades: array<Blade>;

// Metres.
const TALLEST: f32 = 0.8;
const CLUMP_SIZE: f32 = 0.42;
// Metres that are a whole number of clumps, and that number. Clumps are counted from the world's centre.
const CLUMP_PERIOD: vec2i = vec2i(42, 100);

fn in_view(offset: vec3f, half_size: vec3f) -> bool {
    var inside = true;
    for (var side = 0u; side < 4u; side++) {
        inside &= touches_plane(field.planes[side], offset, half_size);
    }
    return inside;
}

// The way that the grass lies at a place in a chunk, of length 1 when it is flat.
fn trodden(chunk: vec2i, place: vec2f) -> vec2f {
    let wrapped = vec2u(chunk) % TRAIL_CHUNKS;
    let slot = wrapped.y * TRAIL_CHUNKS + wrapped.x;
    if trails[slot].chunk[0] != chunk.x || trails[slot].chunk[1] != chunk.y {
        return vec2f(0.0);
    }
    let spot = vec2u(clamp(place * f32(PATCHES), vec2f(0.0), vec2f(f32(PATCHES) - 0.5)));
    let press = trails[slot].presses[spot.y * PATCHES + spot.x];
    return vec2f(press.bend[0], press.bend[1]) * (1.0 - smoothstep(0.25, 1.0, (frame.time - press.time) / RECOVERY_TIME));
}

struct Clump {
    // Metres from its middle to the blade.
    outward: vec2f,
    random: vec4f,
}

// Each cell of a lattice has a clump anywhere in it. A blade joins the nearest of four, so that no rows show.
fn nearest_clump(place: vec2f) -> Clump {
    var nearest = Clump(vec2f(CLUMP_SIZE * 9.0), vec4f(0.0));
    for (var corner = 0u; corner < 4u; corner++) {
        let cell = floor(place / CLUMP_SIZE - 0.5) + vec2f(vec2u(corner & 1u, corner >> 1u));
        let random = randoms(cell_seed(vec3i(vec2i(cell) + frame.origin / CLUMP_PERIOD.x * CLUMP_PERIOD.y, 1)));
        let outward = place - (cell + random.xy) * CLUMP_SIZE;
        if length(outward) < length(nearest.outward) {
            nearest = Clump(outward, random);
        }
    }
    return nearest;
}

fn grow(chunk: vec2i, chunk_seed: u32, index: u32, full_count: f32) {
    let seed = scramble(chunk_seed + index);
    let random = randoms(seed);
    let more_luck = randoms(seed + 1u);
    // The plastic number's sequence in fixed point, with a jitter that hides its rows.
    let even = vec2f((vec2u(3242174889u, 2447445414u) * index + vec2u(chunk_seed, scramble(chunk_seed))) >> vec2u(8u)) / 16777216.0;
    let place = fract(even + (random.xy - 0.5) / sqrt(f32(index) + 8.0));
    let sown = (vec2f(chunk) + place) * CHUNK_SIZE;

    // Blades gather towards the middle of a clump, and fan out from it.
    let nearest = nearest_clump(sown + vec2f(frame.origin % CLUMP_PERIOD.x));
    let clump = nearest.random;
    let outward = nearest.outward;
    let spot = sown - outward * 0.4;
    let root = vec3f(spot.x, ground_height(spot), spot.y);
    let offset = root - frame.eye;
    let distance = length(offset);
    let share = thinning(distance);
    let grown = saturate((1.0 - f32(index) / max(share * full_count, 1e-3)) * 5.0);
    if grown == 0.0 || !is_in_world(spot) || !in_view(offset, vec3f(TALLEST)) {
        return;
    }
    let normal = ground_normal(spot);
    let cover = grass_cover(root, normal);
    let covered = rock_cover(offset);
    let room = (1.0 - smoothstep(0.6, 0.95, covered.x)) * (1.0 - covered.y);
    if cover * room <= random.z * 0.9 {
        return;
    }

    let lushness = noise2(pattern(spot) * 0.23).z * 0.5 + 0.5;
    let stalk = f32(more_luck.x > 0.975);
    let height = (0.13 + 0.13 * lushness + 0.2 * clump.z * clump.z) * (0.6 + 0.6 * random.w + stalk * 0.6) * (0.45 + 0.55 * cover * room);
    let flattened = trodden(chunk, place + (more_luck.yz - 0.5) * 0.6 / f32(PATCHES));
    let pressed = min(length(flattened), 1.0);
    let droop = outward * 2.6 + (more_luck.wy - 0.5) * 0.9;
    let push = mix(droop + wind_at(spot + vec2f(frame.origin)) * (0.7 + random.x * 0.8), flattened * 2.0 + droop * 0.5, pressed);
    // Fewer blades are wider, and cover about as much.
    let width = 0.2 * (0.75 + 0.5 * random.y - stalk * 0.4) * inverseSqrt(frame.grass_density) * (1.0 + distance * 0.045);

    var colour = meadow_colour(root) * (0.78 + clump.w * 0.3 + more_luck.y * 0.22);
    colour = mix(colour, vec3f(0.36, 0.3, 0.13), f32(more_luck.x > 0.93) * 0.7);

    // The distance of each change of level differs from blade to blade, so that no ring shows.
    let ranged = distance * (1.0 + more_luck.z * 0.5);
    let level = u32(ranged > f32(field.levels[0].z)) + u32(ranged > f32(field.levels[1].z));
    let slot = atomicAdd(&draws[level].instance_count, 1u);
    if slot >= field.levels[level].y {
        atomicSub(&draws[level].instance_count, 1u);
        return;
    }
    let packed = vec4u(pack2x16float(push), pack2x16float(vec2f(width * grown, pressed)), pack4x8unorm(vec4f(sqrt(colour), more_luck.w)), pack4x8snorm(vec4f(normal, 0.0)));
    blades[field.levels[level].x + slot] = Blade(vec4f(offset, height * (0.5 + 0.5 * grown)), packed);
}

// A chunk is shared among GRASS_SLICES workgroups, since a near one has thousands of blades.
@compute @workgroup_size(64)
fn grow_chunk(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let chunk = field.first_chunk + vec2i(group.xy);
    let middle = (vec2f(chunk) + 0.5) * CHUNK_SIZE;
    let offset = vec3f(middle.x, ground_height(middle), middle.y) - frame.eye;
    // Grass grows on no slope that would take it out of this box.
    let half_size = vec3f(CHUNK_SIZE * 0.5 + TALLEST);
    if !in_view(offset, half_size) {
        return;
    }
    let full_count = frame.grass_density * CHUNK_SIZE * CHUNK_SIZE;
    let count = u32(full_count * thinning(length(max(abs(offset) - half_size, vec3f(0.0)))));
    let seed = cell_seed(vec3i(chunk + frame.origin / i32(CHUNK_SIZE), 0));
    for (var index = group.z * 64u + lane; index < count; index += 64u * GRASS_SLICES) {
        grow(chunk, seed, index, full_count);
    }
}
