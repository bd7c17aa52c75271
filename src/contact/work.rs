//! Lets a step stop when its allowance is spent, and go on from there in a later tick.
//!
//! A step is plain code, made of passes over lists. To resume, it is called again from the top, and the passes
//! that are done are skipped. So it borrows nothing between ticks, as a future would. What lies between two passes
//! runs on every call, and must lead to the same passes each time.

use std::ops::Range;

/// How deep stages may be nested.
const DEPTH: usize = 8;

/// What each pass costs for one rock, in steps of the budget. The shares are from a profile of `landslide` where it
/// is densest. They add up to 1.16, since a rock in a large slide costs more than one in a small slide.
pub(crate) mod cost {
    /// Each of the two passes that read the rocks, and of the four that build the tree.
    pub const GATHER: f32 = 0.015;
    pub const TREE: f32 = 0.008;
    pub const COLLIDE: f32 = 0.55;
    pub const PREPARE: f32 = 0.14;
    pub const WARM_START: f32 = 0.008;
    /// One iteration of the solver.
    pub const ITERATE: f32 = 0.02;
    pub const STORE: f32 = 0.11;
    pub const COMMIT: f32 = 0.12;
    /// Where the caller has colliders.
    pub const TOUCH_LEVEL: f32 = 0.03;
    /// To look up one rock or contact in a serial pass.
    pub const LOOK: f32 = 0.01;
    /// To wake a rock, to put it to sleep, or to move it to another group.
    pub const CHANGE: f32 = 0.4;
}

/// The allowance is spent.
pub(crate) struct Paused;

pub(crate) type Progress = Result<(), Paused>;

/// How far a step has come, and what it may still spend.
#[derive(Default)]
pub(crate) struct Work {
    /// Steps of one rock. A pass that cannot be cut leaves a debt.
    pub allowance: f64,
    /// Likewise, since the step began.
    pub spent: f64,
    /// By depth: how many stages are done, or at the last depth how many items.
    done: [usize; DEPTH],
    depth: usize,
    /// The index of the next stage at this depth.
    next: usize,
}

impl Work {
    /// Runs a step from start to end.
    pub fn unlimited(step: impl FnOnce(&mut Self) -> Progress) {
        let progress = step(&mut Self { allowance: f64::INFINITY, ..Self::default() });
        debug_assert!(progress.is_ok());
    }

    /// Begins a step, or goes on with the one that was paused.
    pub fn resume(&mut self, step: impl FnOnce(&mut Self) -> Progress) -> Progress {
        (self.depth, self.next) = (0, 0);
        step(self)?;
        self.done = [0; DEPTH];
        Ok(())
    }

    pub fn has_begun(&self) -> bool {
        self.done != [0; DEPTH]
    }

    fn charge(&mut self, cost: f32) {
        self.allowance -= f64::from(cost);
        self.spent += f64::from(cost);
    }

    /// Groups some passes. Once they are all done, `run` is not called again.
    #[inline]
    pub fn stage(&mut self, run: impl FnOnce(&mut Self) -> Progress) -> Progress {
        let (depth, index) = (self.depth, self.next);
        if index >= self.done[depth] {
            (self.depth, self.next) = (depth + 1, 0);
            run(self)?;
            (self.done[depth], self.done[depth + 1]) = (index + 1, 0);
        }
        (self.depth, self.next) = (depth, index + 1);
        Ok(())
    }

    /// A pass over so many `items`, of which each has this `cost`. `run` gets those that are due now.
    #[inline]
    pub fn spread(&mut self, items: usize, cost: f32, run: impl FnOnce(Range<usize>)) -> Progress {
        self.stage(|work| {
            let first = work.done[work.depth];
            if first < items && work.allowance > 0.0 {
                let count = ((work.allowance / f64::from(cost)).ceil() as usize).min(items - first);
                run(first..first + count);
                work.charge(count as f32 * cost);
                work.done[work.depth] += count;
            }
            if work.done[work.depth] < items { Err(Paused) } else { Ok(()) }
        })
    }

    /// A pass that cannot be cut.
    #[inline]
    pub fn once(&mut self, cost: f32, run: impl FnOnce()) -> Progress {
        self.spread(1, cost, |_| run())
    }

    /// Likewise, where only `run` can tell how many items there were.
    #[inline]
    pub fn unsized_pass(&mut self, cost: f32, run: impl FnOnce() -> usize) -> Progress {
        let mut items = 0;
        self.once(0.0, || items = run())?;
        self.charge(items as f32 * cost);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn step(work: &mut Work, log: &mut Vec<usize>) -> Progress {
        work.spread(10, 1.0, |items| log.extend(items))?;
        for round in 1..3 {
            work.stage(|work| {
                work.once(7.0, || log.push(100 * round))?;
                work.spread(0, 1.0, |_| log.push(usize::MAX))?;
                work.spread(6, 0.5, |items| log.extend(items))
            })?;
        }
        Ok(())
    }

    #[test]
    fn a_paused_step_does_each_item_once_and_takes_as_many_ticks_as_its_cost_needs() {
        let mut whole = Vec::new();
        Work::unlimited(|work| step(work, &mut whole));
        for (allowance, ticks) in [(1.0, 30), (4.0, 8), (30.0, 1)] {
            let (mut work, mut log) = (Work::default(), Vec::new());
            let last = (1..100).find(|_| {
                work.allowance += allowance;
                work.resume(|work| step(work, &mut log)).is_ok()
            });
            assert_eq!((&log, last, work.has_begun()), (&whole, Some(ticks), false));
        }
    }
}
