//! A bounding volume hierarchy with eight children to a node, over bodies that are sorted along a Z-order
//! curve. It is cheap enough to build anew on every tick, and needs no cell size, so a pebble, a cliff
//! and a rock at 400 m/s can share it.

use std::ops::Range;

use glam::Vec3A;
use rayon::prelude::*;
use tracing::info_span;

use super::{
    bodies::Bodies,
    body::Slot,
    lanes::{Indices, Kernel, LANES, Lanes, Row, Width},
    tuning::touching_distances,
    wide::{List, Vectors, counting_from, each, first_lanes, lane_of, set_bits},
    with_room,
    work::{Progress, Work, cost},
};

/// The fewest bodies that are worth a task.
const TASK_BODIES: usize = 1024;
/// Under one bottom node.
const NODE_BODIES: usize = LANES * LANES;

/// The lowest and the highest corner of a box.
pub(crate) type Bounds = [Vec3A; 2];

/// The bounding spheres of eight bodies, as they sweep through a tick.
#[derive(Clone, Copy, Default)]
#[repr(C, align(32))]
pub(super) struct Leaf {
    start: [Row; 3],
    shift: [Row; 3],
    /// NaN in a lane that holds no body, so that it meets nothing.
    radius: Row,
    pub slots: Indices,
}

/// One body's lane of a leaf.
#[derive(Clone, Copy)]
pub(super) struct Sweep {
    start: Vec3A,
    shift: Vec3A,
    radius: f32,
}

impl Sweep {
    #[inline(always)]
    pub fn bounds(self) -> Bounds {
        let end = self.start + self.shift;
        [self.start.min(end) - self.radius, self.start.max(end) + self.radius]
    }
}

impl Leaf {
    #[inline(always)]
    pub fn sweep(&self, lane: usize) -> Sweep {
        Sweep { start: lane_of(&self.start, lane), shift: lane_of(&self.shift, lane), radius: self.radius[lane] }
    }

    /// The bitmask of the spheres that meet this one at some time in the tick.
    #[inline(always)]
    pub fn meets<L: Lanes>(&self, lanes: L, sweep: Sweep) -> u32 {
        let offset = Vectors::load(lanes, &self.start) - Vectors::splat(lanes, sweep.start);
        let approach = Vectors::splat(lanes, sweep.shift) - Vectors::load(lanes, &self.shift);
        let time = (offset.dot(approach) / (approach.dot(approach) + 1e-20)).positive().min(lanes.splat(1.0));
        let (nearest, reach) = (offset - approach * time, lanes.load(self.radius) + sweep.radius);
        nearest.dot(nearest).less(reach * reach).bitmask()
    }
}

/// The bounds of eight children.
#[derive(Clone, Copy)]
#[repr(C, align(32))]
pub(super) struct Node {
    low: [Row; 3],
    high: [Row; 3],
}

impl Node {
    const EMPTY: Self = Self { low: [[f32::MAX; LANES]; 3], high: [[f32::MIN; LANES]; 3] };

    #[inline(always)]
    fn child(&self, lane: usize) -> Bounds {
        [lane_of(&self.low, lane), lane_of(&self.high, lane)]
    }

    /// Gives a child the bounds of all of another node's.
    #[inline(always)]
    fn enclose(&mut self, lane: usize, child: &Self) {
        let halves = |row: &Row| (glam::Vec4::from_slice(row), glam::Vec4::from_slice(&row[4..]));
        for axis in 0..3 {
            let (low, high) = (halves(&child.low[axis]), halves(&child.high[axis]));
            (self.low[axis][lane], self.high[axis][lane]) =
                (low.0.min(low.1).min_element(), high.0.max(high.1).max_element());
        }
    }

    /// The bitmask of the children that overlap a box.
    #[inline(always)]
    pub fn overlaps<L: Lanes>(&self, lanes: L, [low, high]: Bounds) -> u32 {
        let past = Vectors::load(lanes, &self.low) - Vectors::splat(lanes, high);
        let short = Vectors::splat(lanes, low) - Vectors::load(lanes, &self.high);
        past.0.max(short.0).max(past.1.max(short.1)).max(past.2.max(short.2)).is_below(0.0).bitmask()
    }
}

pub(super) struct Tree {
    /// In the order of the leaves' lanes.
    pub slots: Vec<Slot>,
    pub leaves: Vec<Leaf>,
    /// The first level bounds the leaves, and the last that is in use is one node.
    levels: Vec<Vec<Node>>,
    height: usize,
    /// Scratch: each body's place on the curve, and below that its slot.
    keys: [Vec<u64>; 2],
}

impl Default for Tree {
    fn default() -> Self {
        let levels = (0..4).map(|_| Vec::with_capacity(32)).collect();
        let keys = [Vec::with_capacity(2048), Vec::with_capacity(2048)];
        Self { slots: Vec::with_capacity(2048), leaves: with_room(), levels, height: 0, keys }
    }
}

const AXIS_BITS: u32 = 13;
const SLOT_BITS: u32 = u64::BITS - 3 * AXIS_BITS;

/// Puts two zeros after each of the low bits.
#[inline(always)]
fn spread(bits: i32) -> u64 {
    let bits = bits as u64 % (1 << AXIS_BITS);
    let bits = (bits | bits << 16) & 0x0000_0000_ff00_00ff;
    let bits = (bits | bits << 8) & 0x0000_00f0_0f00_f00f;
    let bits = (bits | bits << 4) & 0x0000_0c30_c30c_30c3;
    (bits | bits << 2) & 0x0000_2492_4924_9249
}

/// Sorts keys by their place on the curve.
fn radix_sort(keys: &mut Vec<u64>, spare: &mut Vec<u64>) {
    const DIGIT_BITS: u32 = 10;
    const DIGITS: usize = (3 * AXIS_BITS).div_ceil(DIGIT_BITS) as usize;
    // Fewer keys take less time to compare than the counts take to sum.
    if keys.len() < 512 {
        return keys.sort_unstable();
    }
    let digit = |key: u64, pass: usize| (key >> (SLOT_BITS + pass as u32 * DIGIT_BITS)) as usize % (1 << DIGIT_BITS);
    let mut counts = [[0u32; 1 << DIGIT_BITS]; DIGITS];
    for &key in &*keys {
        counts.iter_mut().enumerate().for_each(|(pass, counts)| counts[digit(key, pass)] += 1);
    }
    spare.resize(keys.len(), 0);
    for (pass, next) in counts.iter_mut().enumerate() {
        next.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
        for &key in &*keys {
            let place = &mut next[digit(key, pass)];
            spare[*place as usize] = key;
            *place += 1;
        }
        std::mem::swap(keys, spare);
    }
}

impl Tree {
    /// Files these bodies in place of the last.
    pub fn build(&mut self, slots: impl Iterator<Item = Slot>, bodies: &Bodies, width: Width) {
        self.list(slots);
        Work::unlimited(|work| self.file(work, bodies, width));
    }

    /// Names the bodies that [`file`](Self::file) will file.
    pub fn list(&mut self, slots: impl Iterator<Item = Slot>) {
        self.slots.clear();
        self.slots.extend(slots);
    }

    pub fn file(&mut self, work: &mut Work, bodies: &Bodies, width: Width) -> Progress {
        let len = self.slots.len();
        self.keys[0].truncate(len);
        work.spread(len, cost::TREE, |places| self.make_keys(places, bodies))?;
        work.once(len as f32 * cost::TREE, || self.sort())?;
        let cost = cost::TREE * len.min(NODE_BODIES) as f32;
        work.spread(len.div_ceil(NODE_BODIES), cost, |nodes| self.fill_leaves(nodes, bodies, width))?;
        work.once(0.0, || self.enclose_levels())
    }

    /// Those under some of the bottom nodes.
    fn fill_leaves(&mut self, nodes: Range<usize>, bodies: &Bodies, width: Width) {
        let slots = &self.slots[nodes.start * NODE_BODIES..self.slots.len().min(nodes.end * NODE_BODIES)];
        let leaves = nodes.start * LANES..nodes.start * LANES + slots.len().div_ceil(LANES);
        self.leaves.resize(self.leaves.len().max(leaves.end), Leaf::default());
        let (leaves, nodes) = (&mut self.leaves[leaves], &mut self.levels[0][nodes]);
        if slots.len() >= 2 * TASK_BODIES {
            let leaves = leaves.par_chunks_mut(TASK_BODIES / LANES);
            let nodes = nodes.par_chunks_mut(TASK_BODIES / NODE_BODIES);
            (slots.par_chunks(TASK_BODIES), leaves, nodes).into_par_iter().for_each(|(slots, leaves, nodes)| {
                info_span!("leaves_batch").in_scope(|| width.run(FillLeaves { slots, leaves, nodes, bodies }));
            });
        } else {
            width.run(FillLeaves { slots, leaves, nodes, bodies });
        }
    }

    fn enclose_levels(&mut self) {
        let Self { leaves, levels, height, .. } = self;
        *height = usize::from(!leaves.is_empty());
        while *height > 0 && levels[*height - 1].len() > 1 {
            levels.resize_with(levels.len().max(*height + 1), Vec::new);
            let (below, above) = levels.split_at_mut(*height);
            above[0].clear();
            above[0].extend(below[*height - 1].chunks(LANES).map(|children| {
                let mut node = Node::EMPTY;
                children.iter().enumerate().for_each(|(lane, child)| node.enclose(lane, child));
                node
            }));
            *height += 1;
        }
    }

    /// The curve's cells are about a typical radius wide. It wraps around, which costs only a little speed.
    fn make_keys(&mut self, places: Range<usize>, bodies: &Bodies) {
        const SAMPLES: usize = 32;
        let Self { slots, keys: [keys, _], .. } = self;
        let samples = slots.iter().step_by(slots.len() / SAMPLES + 1);
        let exponents = samples.clone().map(|slot| bodies.colliders[slot.index()].radius().to_bits() >> 23);
        let cells_per_metre = f32::from_bits((exponents.sum::<u32>() / samples.len().max(1) as u32) << 23).recip();
        let key = |slot: &Slot| {
            let cell = (bodies.colliders[slot.index()].position() * cells_per_metre).as_ivec3();
            (spread(cell.x) << 2 | spread(cell.z) << 1 | spread(cell.y)) << SLOT_BITS | u64::from(slot.0)
        };
        keys.truncate(places.start);
        if places.len() >= 2 * TASK_BODIES {
            let _span = info_span!("keys_batch").entered();
            keys.par_extend(slots[places].par_iter().with_min_len(TASK_BODIES).map(key));
        } else {
            keys.extend(slots[places].iter().map(key));
        }
    }

    fn sort(&mut self) {
        let Self { slots, leaves, levels, keys: [keys, spare], .. } = self;
        leaves.truncate(slots.len().div_ceil(LANES));
        levels[0].resize(slots.len().div_ceil(NODE_BODIES), Node::EMPTY);
        radix_sort(keys, spare);
        slots.iter_mut().zip(keys).for_each(|(slot, key)| *slot = Slot((*key % (1 << SLOT_BITS)) as u32));
    }

    /// `place` is the body's among the slots. The bounds stay as they are.
    pub fn remove(&mut self, place: usize) {
        self.leaves[place / LANES].radius[place % LANES] = f32::NAN;
    }

    #[inline(always)]
    pub fn bounds_of_leaf(&self, leaf: usize) -> Bounds {
        self.levels[0][leaf / LANES].child(leaf % LANES)
    }

    /// The node that bounds the eight leaves from `8 * index` on.
    #[inline(always)]
    pub fn bottom_node(&self, index: u32) -> &Node {
        &self.levels[0][index as usize]
    }

    /// Lists the bottom nodes that overlap a box, from the one that holds `first_leaf` on.
    #[inline(always)]
    pub fn find_bottom_nodes<L: Lanes>(
        &self,
        lanes: L,
        bounds: Bounds,
        first_leaf: usize,
        found: &mut List,
        scratch: &mut List,
    ) {
        found.clear();
        found.append([0; LANES], self.height.min(1));
        for level in (1..self.height).rev() {
            std::mem::swap(found, scratch);
            found.clear();
            let first_child = first_leaf >> (level as u32 * LANES.ilog2());
            for &node in scratch.as_slice() {
                let skipped = first_lanes(first_child.saturating_sub(node as usize * LANES));
                let overlapping = self.levels[level][node as usize].overlaps(lanes, bounds);
                found.pack(lanes, counting_from(node * LANES as u32), overlapping & !skipped);
            }
        }
    }

    /// Visits boxes that together hold every sweep. Each is at most `widest` metres wide, or is one body's.
    pub fn cover(&self, widest: f32, visit: &mut impl FnMut(Bounds)) {
        if self.height > 0 {
            self.cover_node(self.height - 1, 0, widest, visit);
        }
    }

    fn cover_node(&self, level: usize, index: usize, widest: f32, visit: &mut impl FnMut(Bounds)) {
        for lane in 0..LANES {
            let ([low, high], child) = (self.levels[level][index].child(lane), index * LANES + lane);
            if low.x > high.x {
                break;
            } else if (high - low).max_element() <= widest {
                visit([low, high]);
            } else if level > 0 {
                self.cover_node(level - 1, child, widest, visit);
            } else {
                let used = first_lanes(self.slots.len() - child * LANES);
                let sweeps = set_bits(used).map(|lane| self.leaves[child].sweep(lane));
                sweeps.filter(|sweep| !sweep.radius.is_nan()).for_each(|sweep| visit(sweep.bounds()));
            }
        }
    }
}

struct FillLeaves<'a> {
    slots: &'a [Slot],
    leaves: &'a mut [Leaf],
    nodes: &'a mut [Node],
    bodies: &'a Bodies,
}

impl Kernel for FillLeaves<'_> {
    #[inline(always)]
    fn run<L: Lanes>(self, lanes: L) {
        self.nodes.fill(Node::EMPTY);
        for (index, (given, leaf)) in self.slots.chunks(LANES).zip(self.leaves).enumerate() {
            let slots = each(|lane| given[lane.min(given.len() - 1)].0);
            let (body, timestep) = (self.bodies.gather(lanes, slots), lanes.splat(self.bodies.timestep));
            // The sphere holds the body whether a predicted impact comes or not.
            let aside = body.struck * (timestep * 0.5);
            let (start, shift) = (body.position + aside, body.linear * timestep);
            let radius = body.radius + touching_distances(body.radius) * 0.6 + aside.length();
            *leaf = Leaf { start: start.store(), shift: shift.store(), radius: radius.store(), slots };
            leaf.radius[given.len()..].fill(f32::NAN);

            let (end, margin) = (start + shift, Vectors(radius, radius, radius));
            let low = Vectors(start.0.min(end.0), start.1.min(end.1), start.2.min(end.2)) - margin;
            let high = Vectors(start.0.max(end.0), start.1.max(end.1), start.2.max(end.2)) + margin;
            self.nodes[index / LANES].enclose(index % LANES, &Node { low: low.store(), high: high.store() });
        }
    }
}
