// Culls cells, then rocks, for every view at once, and sorts the survivors into one buffer by draw.
//
// Views 0 and 1 are the cached shadow cascades, 2 and 3 the live ones, and the last is the camera.
// A draw is a group and a kind of mesh: one group per shadow view, then one per level of the camera's.
// After them comes the contact map's draw, and then the camera's groups again, for the late phase.
//
// With occlusion, the camera has two phases. The early one draws the rocks that were not hidden in
// the last frame. The late one tests every rock against the depth of that, and draws those that
// are missing. So history decides only how much is drawn.

import package::constants::{CAMERA_VIEW, CELL_SLOTS, CONTACT_REACH, FLAG_LIVE, FLAG_PIECE, LEVELS, OCCLUSION, VARIANTS, VIEWS};
import package::frame::{frame, is_on, touches_plane};
import package::instance::{Cell, Instance};
import package::pyramid::{is_hidden};

struct Views {
    planes: array<array<vec4f, 4>, VIEWS>,
    // As an offset and a radius. Rocks in here cast live shadows even at rest.
    live_zone: vec4f,
    // In radii, how far the meshes of each level reach.
    mesh_reach: vec4f,
    lod_pixels: vec3f,
    // One bit per view that is wanted this frame.
    wanted: u32,
    // The shapes, and one more for all pieces of broken rocks.
    kinds: u32,
}

struct Draw {
    index_count: u32,
    instance_count: u32,
    first_index: u32,
    base_vertex: u32,
    first_instance: u32,
}

struct Counters {
    rocks_drawn: u32,
    triangles: u32,
    rocks_tested: atomic<u32>,
    rocks_dropped: u32,
    // Where the survivors so far end.
    end: u32,
    // Per draw: first how many it has, then where the next one goes.
    cursors: array<atomic<u32>>,
}

// A page's cells that some view touches, after the indirect dispatch that visits them.
struct Work {
    count: atomic<u32>,
    rest_of_dispatch: array<u32, 2>,
    // The cell, with the views in the top byte.
    cells: array<u32>,
}

@group(1) @binding(0) var<uniform> views: Views;
@group(1) @binding(1) var<storage, read_write> counters: Counters;
@group(1) @binding(2) var<storage, read_write> draws: array<Draw>;
@group(1) @binding(3) var<storage, read_write> survivors: array<Instance>;
@group(2) @binding(0) var<storage> instances: array<Instance>;
@group(2) @binding(1) var<storage, read_write> cells: array<Cell>;
@group(2) @binding(2) var<storage, read_write> work: Work;
@group(2) @binding(1) var<storage> listed: array<u32>;
// Two bits for each slot.
@group(2) @binding(2) var<storage, read_write> hidden: array<atomic<u32>>;

const NO_DRAW: u32 = 0xffffffffu;
// A rock was hidden in the last frame, and is in this one.
const WAS_HIDDEN: u32 = 1u;
const IS_HIDDEN: u32 = 2u;

fn fit(cell: u32) {
    var low = vec3f(1e30);
    var high = vec3f(-1e30);
    for (var slot = cell * CELL_SLOTS; slot < (cell + 1u) * CELL_SLOTS; slot++) {
        let rock = instances[slot];
        if rock.radius > 0.0 {
            low = min(low, rock.position - rock.radius);
            high = max(high, rock.position + rock.radius);
        }
    }
    cells[cell].low = low;
    cells[cell].high = high;
}

@compute @workgroup_size(64)
fn cull_cells(@builtin(global_invocation_id) thread: vec3u) {
    if thread.x >= arrayLength(&cells) {
        return;
    }
    if atomicExchange(&cells[thread.x].is_stale, 0u) != 0u {
        fit(thread.x);
    }
    let low = cells[thread.x].low - frame.eye;
    let high = cells[thread.x].high - frame.eye;
    if low.x > high.x || length(max(max(low, -high), vec3f(0.0))) > frame.view_distance {
        return;
    }
    var touching = views.wanted;
    for (var plane = 0u; plane < VIEWS * 4u; plane++) {
        if !touches_plane(views.planes[plane / 4u][plane % 4u], (low + high) * 0.5, (high - low) * 0.5) {
            touching &= ~(1u << (plane / 4u));
        }
    }
    if touching != 0u {
        work.cells[atomicAdd(&work.count, 1u)] = thread.x | (touching << 24u);
    }
}

fn choose_draw(rock: Instance, view: u32) -> u32 {
    let offset = rock.position - frame.eye;
    let distance = length(offset);
    var inside = rock.radius > 0.0 && distance - rock.radius < frame.view_distance;
    for (var side = 0u; side < 4u; side++) {
        inside &= dot(views.planes[view][side], vec4f(offset, 1.0)) >= -rock.radius;
    }
    var group = view;
    if view == CAMERA_VIEW {
        let pixels = rock.radius * frame.focal_length / max(distance, 1e-6);
        inside &= pixels > frame.min_rock_pixels;
        // Neighbours of one size change their level apart, so that no wave runs through a field.
        group += dot(vec3u(vec3f(pixels * (0.85 + f32(rock.traits >> 24u) / 850.0)) < views.lod_pixels), vec3u(1u));
    } else {
        let live = ((rock.traits >> 16u) & FLAG_LIVE) != 0u || length(offset - views.live_zone.xyz) < views.live_zone.w;
        inside &= live == (view >= 2u) && rock.radius > frame.shadow_texels[view % 2u];
    }
    let is_piece = ((rock.traits >> 16u) & FLAG_PIECE) != 0u;
    let kind = select(((rock.traits >> 8u) & 255u) / VARIANTS, views.kinds - 1u, is_piece);
    return select(NO_DRAW, group * views.kinds + kind, inside);
}

fn contact_draw() -> u32 {
    return (CAMERA_VIEW + LEVELS) * views.kinds;
}

fn late_draw(early: u32) -> u32 {
    return early + LEVELS * views.kinds + 1u;
}

// Hidden rocks count too, since the ground beside one may be seen.
fn marks_ground(rock: Instance) -> bool {
    let offset = rock.position - frame.eye;
    let is_near = all(abs(offset.xz - frame.contact_centre) < vec2f(CONTACT_REACH + rock.radius));
    return frame.in_space == 0u && is_near && rock.radius * frame.focal_length > 2.5 * length(offset);
}

fn hidden_bits(slot: u32) -> u32 {
    return (atomicLoad(&hidden[slot / 16u]) >> (slot % 16u * 2u)) & 3u;
}

fn set_hidden_bits(slot: u32, bits: u32) {
    let change = bits ^ hidden_bits(slot);
    if change != 0u {
        atomicXor(&hidden[slot / 16u], change << (slot % 16u * 2u));
    }
}

// Counts a rock for a draw, or puts it in its place.
fn keep(rock: Instance, draw: u32, store: bool) {
    let place = atomicAdd(&counters.cursors[draw], 1u);
    if store && place < arrayLength(&survivors) {
        survivors[place] = rock;
    }
}

fn slot_of(entry: u32, lane: u32) -> u32 {
    return (entry & 0xffffffu) * CELL_SLOTS + lane;
}

fn sort_rock(entry: u32, lane: u32, store: bool) {
    let slot = slot_of(entry, lane);
    let rock = instances[slot];
    for (var rest = entry >> 24u; rest != 0u; rest &= rest - 1u) {
        let view = firstTrailingBit(rest);
        let draw = choose_draw(rock, view);
        if draw == NO_DRAW {
            continue;
        }
        if view != CAMERA_VIEW || !is_on(OCCLUSION) || (hidden_bits(slot) & WAS_HIDDEN) == 0u {
            keep(rock, draw, store);
        }
        if view == CAMERA_VIEW && marks_ground(rock) {
            keep(rock, contact_draw(), store);
        }
    }
}

// If the buffer overflows, the last draws lose rocks, and those are the smallest on screen.
fn plan(first: u32, end: u32) {
    for (var draw = first; draw < end; draw++) {
        let wanted = atomicExchange(&counters.cursors[draw], counters.end);
        let count = min(wanted, arrayLength(&survivors) - counters.end);
        draws[draw].first_instance = counters.end;
        draws[draw].instance_count = count;
        counters.end += count;
        counters.rocks_drawn += select(0u, count, draw >= CAMERA_VIEW * views.kinds && draw != contact_draw());
        counters.rocks_dropped += wanted - count;
        counters.triangles += count * (draws[draw].index_count / 3u);
    }
}

@compute @workgroup_size(CELL_SLOTS)
fn count_rocks(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    sort_rock(listed[group.x + 3u], lane, false);
    if lane == 0u {
        atomicAdd(&counters.rocks_tested, CELL_SLOTS);
    }
}

@compute @workgroup_size(1)
fn plan_draws() {
    plan(contact_draw(), contact_draw() + 1u);
    plan(0u, contact_draw());
}

@compute @workgroup_size(CELL_SLOTS)
fn copy_rocks(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    sort_rock(listed[group.x + 3u], lane, true);
}

@compute @workgroup_size(CELL_SLOTS)
fn count_late_rocks(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let slot = slot_of(listed[group.x + 3u], lane);
    let rock = instances[slot];
    let draw = choose_draw(rock, CAMERA_VIEW);
    if draw == NO_DRAW {
        return;
    }
    let reach = rock.radius * views.mesh_reach[draw / views.kinds - CAMERA_VIEW];
    let bits = (hidden_bits(slot) & WAS_HIDDEN) | select(0u, IS_HIDDEN, is_hidden(rock.position - frame.eye, reach));
    set_hidden_bits(slot, bits);
    if bits == WAS_HIDDEN {
        keep(rock, late_draw(draw), false);
    }
}

@compute @workgroup_size(1)
fn plan_late_draws() {
    plan(contact_draw() + 1u, late_draw(contact_draw()));
}

@compute @workgroup_size(CELL_SLOTS)
fn copy_late_rocks(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let slot = slot_of(listed[group.x + 3u], lane);
    let rock = instances[slot];
    let draw = choose_draw(rock, CAMERA_VIEW);
    if draw == NO_DRAW {
        return;
    }
    let bits = hidden_bits(slot);
    if bits == WAS_HIDDEN {
        keep(rock, late_draw(draw), true);
    }
    set_hidden_bits(slot, select(0u, WAS_HIDDEN, (bits & IS_HIDDEN) != 0u));
}
