//! Every pair once. The heavier body evaluates it, and the lighter gets the opposite pull.
//!
//! Bodies are sorted heaviest first, so the pairs form a triangle. It is cut into strips of equal
//! area by the body count alone, and each strip has sums of its own, added in order at the end.

use std::{array::from_fn, cmp::Reverse, ops::Range};

use glam::Vec3;
use rayon::prelude::*;
use tracing::info_span;

use super::{
    Body,
    kernel::{Job, Lanes, PACK, Pack, ROWS, Rows, Strengths, TILE},
};

const PACKS_PER_STRIP: usize = 16;
const MAX_STRIPS: usize = 32;

#[derive(Default)]
pub(super) struct Exact {
    order: Vec<Reverse<(u32, u32)>>,
    packs: Vec<Pack>,
    strips: Vec<Vec<Pack>>,
}

impl Exact {
    pub fn solve(&mut self, bodies: &[Body], softening_squared: f32, pulls: &mut [Vec3]) {
        // The bits of masses, which are not negative, sort as the masses do.
        self.order.clear();
        self.order.extend(bodies.iter().zip(0..).map(|(body, index)| Reverse((body.w.abs().to_bits(), index))));
        self.order.sort_unstable();
        let count = bodies.len().div_ceil(PACK);
        self.packs.clear();
        self.packs.resize(count, Pack::default());
        for (rank, &Reverse((_, index))) in self.order.iter().enumerate() {
            self.packs[rank / PACK].set(rank % PACK, bodies[index as usize]);
        }

        let strips = (count / PACKS_PER_STRIP).clamp(1, MAX_STRIPS);
        let start =
            |strip: usize| count - (count as f64 * (1.0 - strip as f64 / strips as f64).sqrt()).round() as usize;
        self.strips.resize_with(strips, Vec::new);
        self.strips.par_iter_mut().with_max_len(1).enumerate().for_each(|(strip, sums)| {
            let _span = info_span!("gravity_batch").entered();
            let packs = &self.packs[start(strip)..];
            sums.clear();
            sums.resize(packs.len(), Pack::default());
            Strip { rows: 0..start(strip + 1) - start(strip), packs, sums, softening_squared }.dispatch();
        });

        let Some((total, rest)) = self.strips.split_first_mut() else { return };
        for sums in rest {
            for (total, sum) in total.iter_mut().rev().zip(sums.iter().rev()) {
                for axis in 0..3 {
                    total.0[axis] = from_fn(|lane| total.0[axis][lane] + sum.0[axis][lane]);
                }
            }
        }
        for (rank, &Reverse((_, index))) in self.order.iter().enumerate() {
            pulls[index as usize] = total[rank / PACK].get(rank % PACK).truncate();
        }
    }
}

struct Strip<'a> {
    /// In packs.
    rows: Range<usize>,
    packs: &'a [Pack],
    sums: &'a mut [Pack],
    softening_squared: f32,
}

impl Job for Strip<'_> {
    #[inline(always)]
    fn run<S: Lanes>(self, simd: S) {
        let Self { rows, packs, sums, softening_squared } = self;
        let mut strengths = Strengths::default();
        for tile in (0..packs.len()).step_by(TILE) {
            let end = (tile + TILE).min(packs.len());
            for own in rows.start..rows.end.min(end) {
                for lane in (0..PACK).step_by(ROWS) {
                    let mut rows = Rows::new(simd, from_fn(|row| packs[own].get(lane + row)), softening_squared);
                    if own >= tile {
                        rows.meet_own(&packs[own], lane, &mut sums[own]);
                    }
                    let first = tile.max(own + 1);
                    rows.meet_tile(&packs[first..end], &mut sums[first..end], &mut strengths);
                    for row in 0..ROWS {
                        let sum = sums[own].get(lane + row) + rows.pull(row).extend(0.0);
                        sums[own].set(lane + row, sum);
                    }
                }
            }
        }
    }
}
