//! Barnes-Hut. Neighbouring bodies walk the tree as a group, and share one list of sources.

use std::{array::from_fn, ops::Range};

use glam::{Vec3, Vec3A};
use tracing::info_span;

use super::{
    Body,
    kernel::{Job, Lanes, PACK, Pack, ROWS, Rows},
    octree::{Octree, bounds},
};

/// Larger groups walk less often, and open more nodes than most of their bodies need.
const GROUP_BODIES: usize = 128;
const GROUPS_PER_BATCH: usize = 16;
/// Packs of sources gathered before they are applied.
const LIST_PACKS: usize = 64;

#[derive(Default)]
pub(super) struct Tree {
    octree: Octree,
    groups: Vec<Range<usize>>,
    sorted_pulls: Vec<Vec3>,
}

impl Tree {
    pub fn solve(&mut self, bodies: &[Body], softening_squared: f32, opening_angle: f32, pulls: &mut [Vec3]) {
        let Self { octree, groups, sorted_pulls } = self;
        octree.build(bodies, opening_angle);
        groups.clear();
        let (mut index, mut parent_end) = (0, 0);
        while let Some(node) = octree.nodes.get(index) {
            let run = node.bodies();
            if run.len() > GROUP_BODIES {
                (index, parent_end) = (index + 1, 0);
                continue;
            }
            // Small siblings share a walk.
            match groups.last_mut() {
                Some(last) if run.end <= parent_end && run.end - last.start <= GROUP_BODIES => last.end = run.end,
                _ => groups.push(run.clone()),
            }
            if parent_end == 0 {
                parent_end = octree.nodes[index.saturating_sub(1)].bodies().end;
            }
            index = node.next as usize;
        }
        sorted_pulls.clear();
        sorted_pulls.resize(bodies.len(), Vec3::ZERO);
        Batch { octree, groups, pulls: sorted_pulls, softening_squared }.split();
        for (&(_, index), &pull) in octree.order.iter().zip(&*sorted_pulls) {
            pulls[index as usize] = pull;
        }
    }
}

struct Batch<'a> {
    octree: &'a Octree,
    groups: &'a [Range<usize>],
    /// From the first group's first body on.
    pulls: &'a mut [Vec3],
    softening_squared: f32,
}

impl Batch<'_> {
    fn split(self) {
        if self.groups.len() <= GROUPS_PER_BATCH {
            return info_span!("gravity_batch").in_scope(|| self.dispatch());
        }
        let Self { octree, groups, pulls, softening_squared } = self;
        let (left, right) = groups.split_at(groups.len() / 2);
        let (left_pulls, right_pulls) = pulls.split_at_mut(right[0].start - left[0].start);
        let half = |groups, pulls| Batch { octree, groups, pulls, softening_squared }.split();
        rayon::join(|| half(left, left_pulls), || half(right, right_pulls));
    }
}

impl Job for Batch<'_> {
    #[inline(always)]
    fn run<S: Lanes>(self, simd: S) {
        let Self { octree, groups, pulls, softening_squared } = self;
        let mut list = [Pack::default(); LIST_PACKS];
        for group in groups {
            let targets = &octree.bodies[group.clone()];
            let pulls = &mut pulls[group.start - groups[0].start..][..group.len()];
            let (low, high) = bounds(targets);
            let mut index = 0;
            while index < octree.nodes.len() {
                let len = gather(octree, low, high, &mut index, &mut list);
                for (targets, pulls) in targets.chunks(ROWS).zip(pulls.chunks_mut(ROWS)) {
                    let mut rows =
                        Rows::new(simd, from_fn(|row| targets[row.min(targets.len() - 1)]), softening_squared);
                    for pack in &list[..len] {
                        rows.meet(pack, None);
                    }
                    for (row, pull) in pulls.iter_mut().enumerate() {
                        *pull += rows.pull(row);
                    }
                }
            }
        }
    }
}

/// Walks on from node `index` until the list is full, and returns how many packs it filled.
#[inline(always)]
fn gather(octree: &Octree, low: Vec3A, high: Vec3A, index: &mut usize, list: &mut [Pack; LIST_PACKS]) -> usize {
    let mut len = 0;
    while let Some(node) = octree.nodes.get(*index) {
        let centre = Vec3A::from_vec4(node.lump);
        let sources = if centre.max(low).min(high).distance_squared(centre) > node.reach_squared {
            std::slice::from_ref(&node.lump)
        } else if node.next as usize == *index + 1 {
            &octree.bodies[node.bodies()]
        } else {
            *index += 1;
            continue;
        };
        if len + sources.len() > LIST_PACKS * PACK {
            break;
        }
        for &source in sources {
            list[len / PACK].set(len % PACK, source);
            len += 1;
        }
        *index = node.next as usize;
    }
    for lane in len..len.next_multiple_of(PACK) {
        list[lane / PACK].set(lane % PACK, Body::ZERO);
    }
    len.div_ceil(PACK)
}
