//! One round of collision detection: the broad phase, the narrow phase and the ground, block by block.

use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;
use tracing::info_span;

use super::{
    block::{BLOCK_BODIES, Block, Blocks},
    bodies::Bodies,
    broad_phase::BroadPhase,
    ground::GroundPhase,
    lanes::{Kernel, LANES, Lanes, Width},
    narrow_phase::NarrowPhase,
    tree::Tree,
    wake::Wakes,
    wide::prefetch,
};
use crate::landscape::Ground;

/// Scratch for one block at a time.
#[derive(Default)]
struct Task {
    broad_phase: BroadPhase,
    narrow_phase: NarrowPhase,
    ground: GroundPhase,
}

/// A [`Task`] for each thread, so that it stays in that thread's cache.
#[derive(Default)]
pub(super) struct Scratch(Vec<Mutex<Task>>);

/// What every task reads.
#[derive(Clone, Copy)]
pub(super) struct Round<'a> {
    pub bodies: &'a Bodies,
    /// The first has the round's own bodies.
    pub trees: &'a [&'a Tree],
    pub ground: Option<&'a Ground>,
    /// The last tick's blocks.
    pub cache: &'a Blocks,
    /// Among the round's blocks, the index of the first that is due.
    pub first_block: usize,
}

impl Round<'_> {
    /// `wakes` has an item for each block.
    pub fn collide(self, blocks: &mut [Block], wakes: &mut [Wakes], Scratch(tasks): &mut Scratch, width: Width) {
        let in_parallel = blocks.len() > 1;
        tasks.resize_with(tasks.len().max(if in_parallel { rayon::current_num_threads() } else { 1 }), Mutex::default);
        let run = |(index, (block, wakes)): (usize, (&mut Block, &mut Wakes))| {
            let index = self.first_block + index;
            let thread = rayon::current_thread_index().filter(|_| in_parallel).unwrap_or(0);
            let (task, first_leaf) =
                (&mut *tasks[thread].lock().unwrap_or_else(PoisonError::into_inner), index * BLOCK_BODIES / LANES);
            block.slots.iter().for_each(|slot| prefetch(&self.bodies.colliders[slot.index()]));
            if block.round == 0 {
                self.cache.prefetch(index);
            }
            info_span!("broad_phase").in_scope(|| width.run(Broad { round: self, first_leaf, block, task }));
            info_span!("narrow_phase").in_scope(|| width.run(Narrow { round: self, block, task, wakes }));
            if let Some(ground) = self.ground {
                info_span!("ground_contacts").in_scope(|| width.run(OnGround { round: self, ground, block, task }));
            }
        };
        if in_parallel {
            // Left alone, rayon makes a few long runs, and a thread that is held up delays the tick.
            let blocks = blocks.par_iter_mut().zip(wakes).enumerate().with_max_len(1);
            blocks.for_each(|block| info_span!("collide_batch").in_scope(|| run(block)));
        } else {
            blocks.iter_mut().zip(wakes).enumerate().for_each(run);
        }
    }
}

struct Broad<'a> {
    round: Round<'a>,
    first_leaf: usize,
    block: &'a mut Block,
    task: &'a mut Task,
}

impl Kernel for Broad<'_> {
    #[inline(always)]
    fn run<L: Lanes>(self, lanes: L) {
        self.task.broad_phase.find_pairs(lanes, self.round.bodies, self.round.trees, self.first_leaf, self.block);
    }
}

struct Narrow<'a> {
    wakes: &'a mut Wakes,
    round: Round<'a>,
    block: &'a mut Block,
    task: &'a mut Task,
}

impl Kernel for Narrow<'_> {
    #[inline(always)]
    fn run<L: Lanes>(self, lanes: L) {
        let Task { broad_phase, narrow_phase, .. } = self.task;
        narrow_phase.run(lanes, self.round.bodies, self.round.cache, &broad_phase.finders, self.block, self.wakes);
    }
}

struct OnGround<'a> {
    round: Round<'a>,
    ground: &'a Ground,
    block: &'a mut Block,
    task: &'a mut Task,
}

impl Kernel for OnGround<'_> {
    #[inline(always)]
    fn run<L: Lanes>(self, lanes: L) {
        self.task.ground.run(lanes, self.round.bodies, self.ground, self.round.cache, self.block);
    }
}
