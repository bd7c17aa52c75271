//! Shares the solver's bodies among threads, by nested dissection.
//!
//! The blocks lie along a space-filling curve, so halving them again and again cuts space in every
//! direction. A leaf of that tree solves the contacts among its own bodies, and each node above it those
//! that cross between its two halves. The cuts depend on the bodies alone, so the result is the same on
//! any number of threads.

use std::ops::Range;

use super::{
    block::{BLOCK_BODIES, Block, Place},
    colouring::{Colouring, Entry},
    constraint::{Constraints, InverseInertia, Sums, Velocities},
    loads::{Events, Loads},
};

/// Each block's rows start with an immovable one, so every domain's do.
pub(super) const BLOCK_ROWS: usize = BLOCK_BODIES + 1;
/// The most full blocks of a leaf.
pub(super) const LEAF_BLOCKS: usize = 4;

/// The solver's row of a body. That of a resting one is 0.
#[inline(always)]
pub(super) fn row_of(place: Place) -> usize {
    if place == Place::NONE { 0 } else { place.row() + place.block() + 1 }
}

/// What one node of the tree solves.
#[derive(Default)]
pub(super) struct Node {
    pub entries: Vec<Entry>,
    /// The contacts that reach out of its domain, for the node above.
    pub crossing: Vec<Entry>,
    pub colouring: Colouring,
    /// Those past the colouring's seats are kept for their memory.
    pub batches: Vec<Constraints>,
    /// For the batches that a backend needs to hear of.
    pub sums: Vec<Sums>,
    pub events: Events,
}

/// What the solve finds of one body, in one cache line.
#[derive(Clone, Copy, Default)]
#[repr(C, align(64))]
pub(super) struct Solved {
    /// The mean of the velocities at which it moves in the substeps.
    pub travel: Velocities,
    /// At the end of the last substep that has ended.
    pub end: Velocities,
}

/// The solver's bodies, by row.
#[derive(Default)]
pub(super) struct Rows {
    pub velocities: Vec<Velocities>,
    pub solved: Vec<Solved>,
    pub loads: Vec<Loads>,
    inertias: Vec<InverseInertia>,
    colours: Vec<u64>,
}

impl Rows {
    /// For so many blocks and those of later rounds, with no memory touched yet.
    pub fn reserve(&mut self, blocks: usize) {
        if self.velocities.capacity() < blocks * BLOCK_ROWS {
            let more = 2 * blocks * BLOCK_ROWS - self.velocities.len();
            self.velocities.reserve(more);
            self.solved.reserve(more);
            self.loads.reserve(more);
            self.inertias.reserve(more);
        }
    }

    pub fn make_room(&mut self, blocks: usize) {
        let len = (blocks.max(8) * BLOCK_ROWS).max(self.velocities.len());
        self.velocities.resize(len, Velocities::default());
        self.solved.resize(len, Solved::default());
        self.loads.resize(len, Loads::default());
        self.inertias.resize(len, InverseInertia::default());
        self.colours.resize(len, 0);
    }
}

/// Some consecutive blocks, with their rows and their part of the tree.
pub(super) struct Domain<'a> {
    pub first_block: usize,
    /// How many blocks its bodies would fill. The last blocks of a tick are nearly empty.
    weight: usize,
    pub blocks: &'a mut [Block],
    /// Its own node, and then those of each half.
    nodes: &'a mut [Node],
    pub velocities: &'a mut [Velocities],
    pub solved: &'a mut [Solved],
    pub loads: &'a mut [Loads],
    pub inertias: &'a mut [InverseInertia],
    pub colours: &'a mut [u64],
}

/// When a node has its turn.
#[derive(Clone, Copy)]
pub(super) enum Turn<'a> {
    /// Before its halves.
    Down,
    /// A leaf has one turn.
    Leaf,
    /// After its halves, which are these.
    Up([&'a Node; 2]),
}

fn nodes_for(weight: usize) -> usize {
    if weight <= LEAF_BLOCKS { 1 } else { 1 + nodes_for(weight / 2) + nodes_for(weight - weight / 2) }
}

impl<'a> Domain<'a> {
    /// All of them. `nodes` grows to fit, and the result says how many are in use.
    pub fn whole(blocks: &'a mut [Block], nodes: &'a mut Vec<Node>, rows: &'a mut Rows) -> Self {
        let weight = blocks.iter().map(|block| block.slots.len()).sum::<usize>().div_ceil(BLOCK_BODIES);
        let used = nodes_for(weight);
        nodes.resize_with(nodes.len().max(used), Node::default);
        nodes[used..].iter_mut().for_each(|node| node.events.clear());
        rows.make_room(blocks.len());
        let Rows { velocities, solved, loads, inertias, colours } = rows;
        Self { first_block: 0, weight, blocks, nodes: &mut nodes[..used], velocities, solved, loads, inertias, colours }
    }

    /// How many it has.
    pub fn bodies(&self) -> usize {
        self.blocks.iter().map(|block| block.slots.len()).sum()
    }

    pub fn is_leaf(&self) -> bool {
        self.nodes.len() == 1
    }

    pub fn nodes(&self) -> &[Node] {
        self.nodes
    }

    fn halves(&mut self) -> (Domain<'_>, Domain<'_>) {
        let (first_block, weight) = (self.first_block, self.weight / 2);
        let (blocks, nodes) = (self.blocks.split_at_mut(weight), self.nodes[1..].split_at_mut(nodes_for(weight)));
        let rows = weight * BLOCK_ROWS;
        let (velocities, solved) = (self.velocities.split_at_mut(rows), self.solved.split_at_mut(rows));
        let (loads, inertias) = (self.loads.split_at_mut(rows), self.inertias.split_at_mut(rows));
        let colours = self.colours.split_at_mut(rows);
        macro_rules! half {
            ($side:tt, $first_block:expr, $weight:expr) => {
                Domain {
                    first_block: $first_block,
                    weight: $weight,
                    blocks: blocks.$side,
                    nodes: nodes.$side,
                    velocities: velocities.$side,
                    solved: solved.$side,
                    loads: loads.$side,
                    inertias: inertias.$side,
                    colours: colours.$side,
                }
            };
        }
        (half!(0, first_block, weight), half!(1, first_block + weight, self.weight - weight))
    }

    /// Gives the nodes the turns that fall to the `due` blocks: on the way down their first block's, and on the
    /// way up their last's. So a walk can be cut after any block. Halves run at once if `in_parallel`.
    pub fn visit(
        &mut self,
        due: &Range<usize>,
        in_parallel: bool,
        work: &(impl Fn(&mut Domain, &mut Node, Turn) + Sync),
    ) {
        if due.contains(&self.first_block) {
            self.take_turn(|domain, node, below| {
                work(domain, node, if below.is_empty() { Turn::Leaf } else { Turn::Down })
            });
        }
        let end = self.first_block + self.blocks.len();
        if self.is_leaf() || due.end <= self.first_block || end <= due.start {
            return;
        }
        let (mut first, mut second) = self.halves();
        let second_node = first.nodes.len();
        if in_parallel {
            rayon::join(|| first.visit(due, true, work), || second.visit(due, true, work));
        } else {
            first.visit(due, false, work);
            second.visit(due, false, work);
        }
        if end <= due.end {
            self.take_turn(|domain, node, below| work(domain, node, Turn::Up([&below[0], &below[second_node]])));
        }
    }

    /// `work` gets the domain's own node, and those below it.
    fn take_turn(&mut self, work: impl FnOnce(&mut Domain, &mut Node, &[Node])) {
        let nodes = std::mem::take(&mut self.nodes);
        if let [node, below @ ..] = &mut *nodes {
            work(self, node, below);
        }
        self.nodes = nodes;
    }

    /// The rows of the bodies of one of its blocks.
    #[inline(always)]
    pub fn rows_of(&self, block: usize) -> Range<usize> {
        block * BLOCK_ROWS + 1..block * BLOCK_ROWS + 1 + self.blocks[block].slots.len()
    }
}
