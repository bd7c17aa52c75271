// Scatters the frame's one batch of changed rocks into a page, and marks their cells.

import package::constants::{CELL_SLOTS, PAGE_SLOTS};
import package::instance::{Cell, Instance};

struct Change {
    slot: u32,
    words: array<u32, 8>,
}

// The first entry is a header, with the number of changes in place of a slot.
@group(0) @binding(0) var<storage> changes: array<Change>;
@group(0) @binding(1) var<uniform> page: u32;
@group(0) @binding(2) var<storage, read_write> instances: array<Instance>;
@group(0) @binding(3) var<storage, read_write> cells: array<Cell>;
@group(0) @binding(4) var<uniform> origin_shift: vec3f;

@compute @workgroup_size(64)
fn scatter(@builtin(global_invocation_id) thread: vec3u) {
    if thread.x >= changes[0].slot || changes[thread.x + 1u].slot / PAGE_SLOTS != page {
        return;
    }
    let slot = changes[thread.x + 1u].slot % PAGE_SLOTS;
    let words = changes[thread.x + 1u].words;
    let sphere = bitcast<vec4f>(vec4u(words[0], words[1], words[2], words[3]));
    instances[slot] = Instance(sphere.xyz, sphere.w, vec2u(words[4], words[5]), words[6], words[7]);
    atomicStore(&cells[slot / CELL_SLOTS].is_stale, 1u);
}

// Moves every rock with the origin. A workgroup has one cell.
@compute @workgroup_size(CELL_SLOTS)
fn shift(@builtin(global_invocation_id) thread: vec3u) {
    instances[thread.x].position += origin_shift;
    atomicStore(&cells[thread.x / CELL_SLOTS].is_stale, 1u);
}
