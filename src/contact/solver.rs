//! The solver: substeps of projected Gauss-Seidel, on speculative and warm-started contacts.
//!
//! The constraints stay the same through a tick. So applying the last substep's impulses and gravity again
//! changes each body's velocity by just what that substep did, and a warm start is a pass over the bodies.

use glam::Vec3A;
use tracing::info_span;

use super::{
    block::{Blocks, Place},
    bodies::Bodies,
    body::Twist,
    constraint::Aim,
    coupling::Coupling,
    domain::{Domain, Node, Rows, Turn, row_of},
    lanes::{Kernel, LANES, Lanes, Width},
    loads::Events,
    point::Contact,
    prepare::Prepare,
    store::Store,
    tuning::{FORCED_ITERATIONS, STIFF_ITERATIONS, SUBSTEPS},
    work::{Progress, Work, cost},
};

/// The fewest batches of stiff contacts that are worth sharing among threads.
const PARALLEL_BATCHES: usize = 256;

#[derive(Default)]
pub(super) struct Solver {
    nodes: Vec<Node>,
    pub rows: Rows,
    pub coupling: Coupling,
    /// Metres a second from which a contact is reported.
    pub hit_speed: f32,
}

/// One walk through the domain tree.
#[derive(Clone, Copy, PartialEq)]
enum Pass {
    /// Begins each substep but the first, whose warm start comes from the last tick.
    WarmStart,
    /// An iteration that advances on the way down, and one with this aim on the way up. A leaf moves its
    /// bodies between the two, and so reads its constraints from memory only once.
    Substep(Aim),
    /// One more iteration, of all contacts or only of the stiff ones.
    Extra { aim: Aim, is_for_all: bool },
}

/// Walks the tree, with a span for each part that may run beside another. `cost` is that of the whole walk.
fn walk(
    work: &mut Work,
    cost: f32,
    domain: &mut Domain,
    in_parallel: bool,
    visit: impl Fn(&mut Domain, &mut Node, Turn) + Sync,
) -> Progress {
    // With no block, the root still has its last results to clear.
    let whole = domain.blocks.len().max(1);
    work.spread(whole, cost / whole as f32, |due| {
        domain.visit(&due, in_parallel, &|domain, node, turn| {
            let _span = (in_parallel && domain.blocks.len() < whole).then(|| info_span!("solve_batch").entered());
            visit(domain, node, turn);
        });
    })
}

impl Solver {
    /// `outside` are the contacts on the caller's level. Those that are not coupled are in the blocks too.
    pub fn solve(
        &mut self,
        work: &mut Work,
        bodies: &Bodies,
        blocks: &mut Blocks,
        outside: &mut [Contact],
        width: Width,
    ) -> Progress {
        let (Self { nodes, rows, coupling, hit_speed }, (blocks, places)) = (self, blocks.as_mut_slice());
        let (mut domain, hit_speed) = (Domain::whole(blocks, nodes, rows), *hit_speed);
        let (in_parallel, rocks) = (!domain.is_leaf(), domain.bodies() as f32);

        work.stage(|work| {
            let _span = info_span!("prepare").entered();
            walk(work, rocks * cost::PREPARE, &mut domain, in_parallel, |domain, node, turn| {
                if !matches!(turn, Turn::Down) {
                    width.run(Prepare { bodies, places, domain, node, turn });
                }
            })?;
            coupling.prepare(bodies, outside, |slot| row_of(places[slot.index()]));
            coupling.warm_start(domain.velocities);
            Ok(())
        })?;
        work.stage(|work| {
            let _span = info_span!("substeps").entered();
            run_substeps(work, &mut domain, coupling, bodies.timestep / SUBSTEPS as f32, width)
        })?;
        work.stage(|work| {
            let _span = info_span!("store").entered();
            walk(work, rocks * cost::STORE, &mut domain, in_parallel, |domain, node, turn| {
                if !matches!(turn, Turn::Down) {
                    width.run(Store { bodies, hit_speed, domain, node, is_leaf: matches!(turn, Turn::Leaf) });
                }
            })?;
            coupling.store(bodies, outside, domain.loads, hit_speed);
            Ok(())
        })
    }

    /// Of the last solve.
    pub fn events(&self) -> impl Iterator<Item = &Events> + Clone {
        self.nodes.iter().map(|node| &node.events).chain([&self.coupling.events])
    }

    /// What a moving body moves at in this tick, and what it ends the tick with.
    #[inline]
    pub fn result(&self, place: Place) -> [Twist; 2] {
        let solved = &self.rows.solved[row_of(place)];
        [solved.travel.twist(), solved.end.twist()]
    }

    /// Adds to a moving body's result.
    pub fn deflect(&mut self, place: Place, change: Vec3A) {
        let solved = &mut self.rows.solved[row_of(place)];
        for velocities in [&mut solved.travel, &mut solved.end] {
            *velocities = Twist { linear: velocities.twist().linear + change, ..velocities.twist() }.into();
        }
    }
}

/// `substep` is in seconds.
fn run_substeps(work: &mut Work, domain: &mut Domain, coupling: &mut Coupling, substep: f32, width: Width) -> Progress {
    let stiff = |node: &Node| node.colouring.seats.len() / LANES - node.colouring.first_stiff;
    let (stiff_batches, is_forcing) = (domain.nodes().iter().map(stiff).sum::<usize>(), coupling.is_forcing);
    let is_for_all = |iteration: usize| is_forcing && iteration < FORCED_ITERATIONS;
    let iterations = match (stiff_batches > 0, is_forcing) {
        (true, _) => STIFF_ITERATIONS,
        (false, true) => FORCED_ITERATIONS,
        (false, false) => 1,
    };
    let rocks = domain.bodies() as f32;
    let run = |work: &mut Work, domain: &mut Domain, pass: Pass| {
        let (cost, is_light) = match pass {
            Pass::WarmStart => (rocks * cost::WARM_START, false),
            Pass::Substep(_) => (2.0 * rocks * cost::ITERATE, false),
            Pass::Extra { is_for_all: true, .. } => (rocks * cost::ITERATE, false),
            Pass::Extra { .. } => (stiff_batches as f32 * cost::ITERATE, stiff_batches < PARALLEL_BATCHES),
        };
        let in_parallel = !domain.is_leaf() && !is_light;
        walk(work, cost, domain, in_parallel, |domain, node, turn| {
            width.run(Iterate { pass, substep, domain, node, turn })
        })
    };
    for index in 0..SUBSTEPS {
        if index > 0 {
            run(work, domain, Pass::WarmStart)?;
            work.once(0.0, || coupling.begin_substep())?;
        }
        for iteration in 1..iterations {
            work.once(0.0, || coupling.solve(Aim::Bias, substep, domain.velocities))?;
            run(work, domain, Pass::Extra { aim: Aim::Bias, is_for_all: is_for_all(iteration) })?;
        }
        let aim = if index + 1 == SUBSTEPS { Aim::Restitution } else { Aim::Relax };
        work.once(0.0, || coupling.solve(Aim::Advance, substep, domain.velocities))?;
        run(work, domain, Pass::Substep(aim))?;
        work.once(0.0, || coupling.solve(aim, substep, domain.velocities))?;
        for iteration in 1..iterations {
            run(work, domain, Pass::Extra { aim, is_for_all: is_for_all(iteration) })?;
            work.once(0.0, || coupling.solve(aim, substep, domain.velocities))?;
        }
    }
    Ok(())
}

struct Iterate<'a, 'b> {
    pass: Pass,
    substep: f32,
    domain: &'a mut Domain<'b>,
    node: &'a mut Node,
    turn: Turn<'a>,
}

impl Kernel for Iterate<'_, '_> {
    #[inline(always)]
    fn run<L: Lanes>(mut self, lanes: L) {
        let aims = match (self.pass, self.turn) {
            (Pass::WarmStart, Turn::Leaf) => return self.warm_start(lanes),
            (Pass::WarmStart, _) | (Pass::Extra { .. }, Turn::Down) => return,
            (Pass::Substep(_), Turn::Down) => [Some(Aim::Advance), None],
            (Pass::Substep(aim), Turn::Leaf) => [Some(Aim::Advance), Some(aim)],
            (Pass::Substep(aim), Turn::Up(_)) | (Pass::Extra { aim, .. }, _) => [Some(aim), None],
        };
        for aim in aims.into_iter().flatten() {
            self.solve(lanes, aim);
            if aim == Aim::Advance && matches!(self.turn, Turn::Leaf) {
                self.integrate(lanes);
            }
        }
    }
}

impl Iterate<'_, '_> {
    #[inline(always)]
    fn warm_start<L: Lanes>(&mut self, lanes: L) {
        for block in 0..self.domain.blocks.len() {
            let rows = self.domain.rows_of(block);
            for (velocities, solved) in
                self.domain.velocities[rows.clone()].iter_mut().zip(&mut self.domain.solved[rows])
            {
                let (before, after) = (lanes.load(solved.end.0), lanes.load(velocities.0));
                (solved.end.0, velocities.0) = (after.store(), (after + (after - before)).store());
            }
        }
    }

    #[inline(always)]
    fn solve<L: Lanes>(&mut self, lanes: L, aim: Aim) {
        let Node { colouring, batches, sums, .. } = &mut *self.node;
        let first = if matches!(self.pass, Pass::Extra { is_for_all: false, .. }) { colouring.first_stiff } else { 0 };
        let (stiff, end) = (colouring.first_stiff, colouring.seats.len() / LANES);
        // Stiff contacts relax in reverse order. Iterations that all run one way make a tower sway ever wider.
        let is_reversed = matches!(aim, Aim::Relax | Aim::Restitution);
        for index in first..end {
            let batch = &mut batches[if is_reversed && index >= stiff { stiff + end - 1 - index } else { index }];
            let mut sums = batch.sums.map(|index| &mut sums[index]);
            if matches!(aim, Aim::Bias | Aim::Advance) && batch.is_relaxed {
                if let Some(sums) = &mut sums {
                    sums.end_substep(batch.impulse(lanes));
                }
                batch.begin_substep(lanes);
            }
            batch.solve(lanes, aim, self.substep, self.domain.velocities);
            if let Some(sums) = sums.filter(|_| aim == Aim::Advance) {
                sums.advance(batch.impulse(lanes));
            }
        }
    }

    /// The caller moves each body once, at the mean of its substeps' velocities.
    #[inline(always)]
    fn integrate<L: Lanes>(&mut self, lanes: L) {
        for block in 0..self.domain.blocks.len() {
            let rows = self.domain.rows_of(block);
            for (velocities, solved) in self.domain.velocities[rows.clone()].iter().zip(&mut self.domain.solved[rows]) {
                solved.travel.0 =
                    (lanes.load(solved.travel.0) + lanes.load(velocities.0) * (SUBSTEPS as f32).recip()).store();
            }
        }
    }
}
