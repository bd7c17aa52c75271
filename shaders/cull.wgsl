// Culls cells, then rocks, for every view at once, and sorts the survivors into one buffer by draw.
//
// Views 0 and 1 are the cached shadow cascades, 2 and 3 the live ones, and the last is the camera.
// A draw is a group and a shape: one group per shadow view, then one per level of the camera's.

import package::constants::{CAMERA_VIEW, CELL_SLOTS, FLAG_LIVE, LEVELS, VARIANTS, VIEWS};
import package::frame::{frame, touches_plane};
import package::instance::{Cell, Instance};

struct Views {
    planes: array<array<vec4f, 4>, VIEWS>,
    // As an offset and a radius. Rocks in here cast live shadows even at rest.
    live_zone: vec4f,
    lod_pixels: vec3f,
    // One bit per view that is wanted this frame.
    wanted: u32,
    shapes: u32,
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
// The last one draws the contact map.
@group(1) @binding(2) var<storage, read_write> draws: array<Draw>;
@group(1) @binding(3) var<storage, read_write> survivors: array<Instance>;
@group(2) @binding(0) var<storage, read_write> cells: array<Cell>;
@group(2) @binding(1) var<storage, read_write> work: Work;
@group(2) @binding(0) var<storage> instances: array<Instance>;
@group(2) @binding(1) var<storage> listed: array<u32>;

const NO_DRAW: u32 = 0xffffffffu;

@compute @workgroup_size(64)
fn cull_cells(@builtin(global_invocation_id) thread: vec3u) {
    if thread.x >= arrayLength(&cells) {
        return;
    }
    var low: vec3f;
    var high: vec3f;
    for (var axis = 0u; axis < 3u; axis++) {
        low[axis] = f32(atomicLoad(&cells[thread.x].low[axis])) - frame.eye[axis];
        high[axis] = f32(atomicLoad(&cells[thread.x].high[axis])) - frame.eye[axis];
    }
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
        group += dot(vec3u(vec3f(pixels) < views.lod_pixels), vec3u(1u));
    } else {
        let live = ((rock.traits >> 16u) & FLAG_LIVE) != 0u || length(offset - views.live_zone.xyz) < views.live_zone.w;
        inside &= live == (view >= 2u) && rock.radius > frame.shadow_texels[view % 2u];
    }
    return select(NO_DRAW, group * views.shapes + ((rock.traits >> 8u) & 255u) / VARIANTS, inside);
}

fn sort_rock(entry: u32, lane: u32, store: bool) {
    let rock = instances[(entry & 0xffffffu) * CELL_SLOTS + lane];
    for (var rest = entry >> 24u; rest != 0u; rest &= rest - 1u) {
        let draw = choose_draw(rock, firstTrailingBit(rest));
        if draw != NO_DRAW {
            let place = atomicAdd(&counters.cursors[draw], 1u);
            if store && place < arrayLength(&survivors) {
                survivors[place] = rock;
            }
        }
    }
}

@compute @workgroup_size(CELL_SLOTS)
fn count_rocks(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    sort_rock(listed[group.x + 3u], lane, false);
    if lane == 0u {
        atomicAdd(&counters.rocks_tested, CELL_SLOTS);
    }
}

// If the buffer overflows, the last draws lose rocks, and those are the smallest on screen.
@compute @workgroup_size(1)
fn plan_draws() {
    var next = 0u;
    let camera = CAMERA_VIEW * views.shapes;
    let contact = camera + LEVELS * views.shapes;
    for (var draw = 0u; draw < contact; draw++) {
        let wanted = atomicExchange(&counters.cursors[draw], next);
        let count = min(wanted, arrayLength(&survivors) - next);
        draws[draw].first_instance = next;
        draws[draw].instance_count = count;
        next += count;
        counters.rocks_drawn += select(0u, count, draw >= camera);
        counters.rocks_dropped += wanted - count;
        counters.triangles += count * (draws[draw].index_count / 3u);
    }
    draws[contact].first_instance = draws[camera].first_instance;
    draws[contact].instance_count = draws[contact - views.shapes].first_instance - draws[camera].first_instance;
    counters.triangles += draws[contact].instance_count * 2u;
}

@compute @workgroup_size(CELL_SLOTS)
fn copy_rocks(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    sort_rock(listed[group.x + 3u], lane, true);
}
