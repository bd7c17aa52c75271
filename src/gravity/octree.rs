//! Bodies in Morton order, and the octree over them.

use std::ops::Range;

use glam::{Vec3, Vec3A, Vec4};
use rayon::prelude::*;

use super::Body;

const LEAF_BODIES: usize = 16;
const KEY_BITS: u32 = 21;

/// Nodes are in depth-first order, so a node's first child follows it.
#[derive(Clone, Copy, Default)]
pub(super) struct Node {
    /// The centre of mass, and the mass.
    pub lump: Body,
    /// Farther than the root of this from the centre of mass, the node counts as one body.
    pub reach_squared: f32,
    /// The first node that is not inside it.
    pub next: u32,
    start: u32,
    end: u32,
}

impl Node {
    pub fn bodies(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

#[derive(Default)]
pub(super) struct Octree {
    /// Each body's key and its index in the caller's order.
    pub order: Vec<(u64, u32)>,
    pub bodies: Vec<Body>,
    pub nodes: Vec<Node>,
}

/// The low and the high corner about some bodies.
pub(super) fn bounds(bodies: &[Body]) -> (Vec3A, Vec3A) {
    let (low, high) = bodies.iter().fold((Vec4::MAX, Vec4::MIN), |(low, high), &body| (low.min(body), high.max(body)));
    (Vec3A::from_vec4(low), Vec3A::from_vec4(high))
}

/// Puts two zero bits after each bit.
fn spread(value: u32) -> u64 {
    let steps = [
        (32, 0x1f_0000_0000_ffff),
        (16, 0x1f_0000_ff00_00ff),
        (8, 0x100f_00f0_0f00_f00f),
        (4, 0x10c3_0c30_c30c_30c3),
        (2, 0x1249_2492_4924_9249),
    ];
    steps.into_iter().fold(value.into(), |bits, (shift, mask)| (bits | bits << shift) & mask)
}

impl Octree {
    pub fn build(&mut self, bodies: &[Body], opening_angle: f32) {
        let (low, high) = bounds(bodies);
        let scale = ((1 << KEY_BITS) - 1) as f32 / (high - low).max_element().max(1e-20);
        let key = |(index, body): (usize, &Body)| {
            let cell = ((Vec3A::from_vec4(*body) - low) * scale).as_uvec3();
            (spread(cell.x) | spread(cell.y) << 1 | spread(cell.z) << 2, index as u32)
        };
        bodies.par_iter().enumerate().map(key).collect_into_vec(&mut self.order);
        self.order.par_sort_unstable();
        self.order.par_iter().map(|&(_, index)| bodies[index as usize]).collect_into_vec(&mut self.bodies);
        self.nodes.clear();
        self.add(0..bodies.len(), opening_angle);
    }

    /// Appends the subtree of a run of bodies, and returns its corners and its moment and mass.
    fn add(&mut self, run: Range<usize>, opening_angle: f32) -> (Vec3A, Vec3A, Vec4) {
        let node = self.nodes.len();
        self.nodes.push(Node::default());
        let (mut low, mut high, mut moment) = (Vec3A::MAX, Vec3A::MIN, Vec4::ZERO);
        if run.len() <= LEAF_BODIES {
            (low, high) = bounds(&self.bodies[run.clone()]);
            moment = self.bodies[run.clone()].iter().map(|body| body.with_w(1.0) * body.w).sum();
        } else {
            let differing = (self.order[run.start].0 ^ self.order[run.end - 1].0).checked_ilog2();
            let mut start = run.start;
            while start < run.end {
                let rest = &self.order[start..run.end];
                // Bodies that share a key are simply halved.
                let len = differing.map_or(rest.len().min(run.len().div_ceil(2)), |bit| {
                    rest.partition_point(|(key, _)| (key ^ rest[0].0) >> (bit / 3 * 3) == 0)
                });
                let child = self.add(start..start + len, opening_angle);
                (low, high, moment) = (low.min(child.0), high.max(child.1), moment + child.2);
                start += len;
            }
        }
        let centre = if moment.w > 0.0 { (Vec3A::from_vec4(moment) / moment.w).clamp(low, high) } else { low };
        // Never less than the way to the farthest corner, or a body could be lumped with itself.
        let reach = ((high - low).max_element() / opening_angle).max((centre - low).max(high - centre).length() * 1.01);
        let lump = Vec3::from(centre).extend(moment.w);
        self.nodes[node] = Node {
            lump,
            reach_squared: reach * reach,
            next: self.nodes.len() as u32,
            start: run.start as u32,
            end: run.end as u32,
        };
        (low, high, moment)
    }
}
