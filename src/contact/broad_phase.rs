//! The broad phase: the pairs whose bounding spheres meet at some time in the tick.

use glam::Mat3A;

use super::{
    block::Block,
    bodies::{Bodies, Collider},
    lanes::{LANES, Lanes},
    tree::{Sweep, Tree},
    tuning::EMBEDDED,
    wide::{List, counting_from, first_lanes},
};

/// The most pairs that a body holds, so that memory is bounded at any speed and overlap. Twelve equal
/// spheres can touch one. A smaller partner counts by its share of the body's cross-section.
const MOST_PAIRS: usize = 64;
/// Two trees of resting bodies, and one for each round.
pub(super) const MOST_TREES: usize = 6;

#[derive(Default)]
pub(super) struct BroadPhase {
    /// By pair: the slot of the body that found it.
    pub finders: List,
    /// By tree: the bottom nodes that the current leaf overlaps.
    nodes: [List; MOST_TREES],
    leaves: List,
    /// Partners, by their separation.
    ranked: Vec<(f32, u32)>,
}

impl BroadPhase {
    /// Lists the partners of a block's bodies, which are those of the first tree from `first_leaf` on.
    /// In that tree a body looks only at those after it, so that each pair is found once.
    #[inline(always)]
    pub fn find_pairs<L: Lanes>(
        &mut self,
        lanes: L,
        bodies: &Bodies,
        trees: &[&Tree],
        first_leaf: usize,
        block: &mut Block,
    ) {
        self.finders.clear();
        for (index, slot) in block.slots.iter().enumerate() {
            let (leaf, start) = (first_leaf + index / LANES, block.partners.len());
            if index % LANES == 0 {
                let bounds = trees[0].bounds_of_leaf(leaf);
                for (tree, (nodes, skipped)) in trees.iter().zip(self.nodes.iter_mut().zip([leaf, 0, 0, 0, 0, 0])) {
                    tree.find_bottom_nodes(lanes, bounds, skipped, nodes, &mut self.leaves);
                }
            }
            let search = Search { bodies, slot: slot.0, sweep: trees[0].leaves[leaf].sweep(index % LANES), start };
            for (tree_index, tree) in trees.iter().enumerate() {
                let skipped = if tree_index == 0 { first_leaf * LANES + index + 1 } else { 0 };
                if self.nodes[tree_index].len() > 0 {
                    self.find_leaves(lanes, tree, tree_index, search.sweep, skipped / LANES);
                    self.find_partners(lanes, tree, &search, skipped, &mut block.partners);
                }
            }
            if block.partners.len() - start > MOST_PAIRS {
                search.keep_nearest(&mut block.partners, &mut self.ranked);
            }
            while self.finders.len() < block.partners.len() {
                self.finders.append([slot.0; LANES], (block.partners.len() - self.finders.len()).min(LANES));
            }
            block.pair_starts[index + 1] = block.partners.len() as u32;
        }
    }

    #[inline(always)]
    fn find_leaves<L: Lanes>(&mut self, lanes: L, tree: &Tree, tree_index: usize, sweep: Sweep, skipped: usize) {
        let bounds = sweep.bounds();
        self.leaves.clear();
        for &node in self.nodes[tree_index].as_slice() {
            let earlier = first_lanes(skipped.saturating_sub(node as usize * LANES));
            let overlapping = tree.bottom_node(node).overlaps(lanes, bounds);
            self.leaves.pack(lanes, counting_from(node * LANES as u32), overlapping & !earlier);
        }
    }

    #[inline(always)]
    fn find_partners<L: Lanes>(&mut self, lanes: L, tree: &Tree, search: &Search, skipped: usize, partners: &mut List) {
        let mut limit = partners.len() + 4 * MOST_PAIRS;
        for &index in self.leaves.as_slice() {
            let (leaf, earlier) =
                (&tree.leaves[index as usize], first_lanes(skipped.saturating_sub(index as usize * LANES)));
            partners.pack(lanes, leaf.slots, leaf.meets(lanes, search.sweep) & !earlier);
            if partners.len() > limit {
                if search.keep_nearest(partners, &mut self.ranked) == Neighbours::Embedded {
                    return;
                }
                limit = partners.len() + 4 * MOST_PAIRS.max(partners.len() - search.start);
            }
        }
    }
}

/// One body's search.
struct Search<'a> {
    bodies: &'a Bodies,
    slot: u32,
    sweep: Sweep,
    /// Of its partners.
    start: usize,
}

#[derive(PartialEq)]
enum Neighbours {
    Apart,
    /// It has all the pairs that it may hold, and is inside each partner. Looking further is no use.
    Embedded,
}

impl Search<'_> {
    #[cold]
    fn keep_nearest(&self, partners: &mut List, ranked: &mut Vec<(f32, u32)>) -> Neighbours {
        let collider = |slot: u32| &self.bodies.colliders[slot as usize];
        let ours = collider(self.slot);
        ranked.clear();
        ranked.extend(partners.as_slice()[self.start..].iter().map(|&slot| {
            let theirs = collider(slot);
            (box_separation(self.bodies, ours, theirs).max(box_separation(self.bodies, theirs, ours)), slot)
        }));
        ranked.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        partners.truncate(self.start);
        let mut room = MOST_PAIRS as f32;
        for &(separation, slot) in &*ranked {
            partners.push(slot);
            room -= (collider(slot).radius() / ours.radius()).min(1.0).powi(2);
            if room <= 0.0 {
                return if separation < -EMBEDDED * ours.radius() { Neighbours::Embedded } else { Neighbours::Apart };
            }
        }
        Neighbours::Apart
    }
}

/// Metres between two bounding boxes, along the axes of the first. Unlike a sphere, a box tells which of
/// many planks touch.
fn box_separation(bodies: &Bodies, first: &Collider, second: &Collider) -> f32 {
    let [[our_low, our_high], [low, high]] =
        [first, second].map(|collider| bodies.hull_of(collider).bounds.map(|corner| corner * collider.radius()));
    let to_first = first.rotation().conjugate();
    let turn = Mat3A::from_quat(to_first * second.rotation());
    let middle = to_first * (second.position() - first.position()) + turn * ((low + high) * 0.5);
    let half = turn.abs() * ((high - low) * 0.5);
    (middle - half - our_high).max(our_low - middle - half).max_element()
}
