//! The bodies that move, those that rest near them, and the contacts among them.

mod solving;

use std::ops::Range;

use glam::{Vec3, Vec3A};
use rayon::prelude::*;
use tracing::info_span;

use super::{
    block::{BLOCK_BODIES, Blocks, Place},
    bodies::{Bodies, Collider, Member, PredictedImpact, State, tag},
    body::{Body, Slot, Surface, Twist},
    broad_phase::MOST_TREES,
    collision::{Round, Scratch},
    hull_table::HullTable,
    lanes::Width,
    loads::Handover,
    ownership::Touching,
    point::Contact,
    resting::Resting,
    solver::Solver,
    tree::{Bounds, Tree},
    wake::{Pushes, Wakes},
    with_room,
    work::{Progress, Work, cost},
};
use crate::landscape::{Ground, Shapes};

/// Each round after the first passes predicted impacts on once. What lies beyond gives way a tick later.
const MOST_ROUNDS: usize = MOST_TREES - 2;
/// Free slots that cost too little to give up.
const SPARE_SLOTS: usize = 8192;
/// Slots to a task.
const TASK_SLOTS: usize = 1024;

/// What lasts from tick to tick.
struct Lasting {
    bodies: Bodies,
    free: Vec<Slot>,
    /// The pair cache names these until the next solve.
    leaving: Vec<Slot>,
    moving: usize,
    resting: Resting,
    /// The last tick's blocks, from the first round on.
    cache: Blocks,
    pushes: Pushes,
    /// Resting bodies that have got a load, or are about to. One may come twice.
    loaded: Vec<Slot>,
    /// Those that have yet to land.
    impacts: Vec<(Slot, PredictedImpact)>,
}

/// What one tick works in, and its results.
struct Step {
    /// How many rounds have begun.
    rounds: usize,
    /// The bodies that search in the next round, unless that is the first.
    searchers: Vec<Slot>,
    trees: [Tree; MOST_ROUNDS],
    /// By round.
    first_blocks: [usize; MOST_ROUNDS],
    blocks: Blocks,
    scratch: Scratch,
    /// By block of the current round.
    wakes: Vec<Wakes>,
    touching: Touching,
    visitors: Vec<Slot>,
    /// The contacts on the caller's level, the metres from each to its rock's centre, and where those that
    /// are not coupled are in their rocks' blocks.
    outside: Vec<Contact>,
    heights: Vec<f32>,
    copies: Vec<(usize, usize)>,
    solver: Solver,
    handover: Handover,
}

/// Each step: [`update`](Self::update) the moving bodies, [`build_tree`](Self::build_tree) and
/// [`collide`](Self::collide) while [`begin_round`](Self::begin_round) finds work, and [`solve`](Self::solve).
pub(crate) struct Graph {
    lasting: Lasting,
    step: Step,
    pub(super) width: Width,
}

impl Graph {
    /// `timestep` is in seconds. Call [`set_shapes`](Self::set_shapes) next.
    pub fn new(shapes: &Shapes, timestep: f32) -> Self {
        let bodies = Bodies {
            hulls: HullTable::new(shapes),
            ground_surface: Surface::default(),
            timestep,
            members: Vec::new(),
            colliders: Vec::new(),
            states: Vec::new(),
            anchored: Vec::new(),
        };
        let lasting = Lasting {
            bodies,
            free: with_room(),
            leaving: with_room(),
            moving: 0,
            resting: Resting::default(),
            cache: Blocks::default(),
            pushes: Pushes::default(),
            loaded: with_room(),
            impacts: with_room(),
        };
        let step = Step {
            rounds: 0,
            searchers: with_room(),
            trees: Default::default(),
            first_blocks: Default::default(),
            blocks: Blocks::default(),
            scratch: Scratch::default(),
            wakes: vec![Wakes::default()],
            touching: Touching::default(),
            visitors: with_room(),
            outside: with_room(),
            heights: with_room(),
            copies: with_room(),
            solver: Solver::default(),
            handover: Handover::default(),
        };
        let mut graph = Self { lasting, step, width: Width::widest() };
        graph.occupy(Body { radius: f32::MAX, mass: f32::MAX, in_backend: true, ..Body::default() }, State::Free);
        graph
    }

    /// As [`HullTable::set_shapes`].
    pub fn set_shapes(&mut self, shapes: &Shapes, surface_of: impl Fn(usize) -> Surface, ground: Surface) {
        self.lasting.bodies.ground_surface = ground;
        self.lasting.bodies.hulls.set_shapes(shapes, surface_of);
    }

    /// Metres a second from which a contact is a [`Hit`].
    pub fn set_hit_speed(&mut self, speed: f32) {
        self.step.solver.hit_speed = speed;
    }

    fn occupy(&mut self, body: Body, state: State) -> Slot {
        let slot = self.lasting.free.pop().unwrap_or(Slot(self.slots() as u32));
        if slot.index() == self.slots() {
            self.set_slots(slot.index() + 1);
        }
        self.lasting.bodies.states[slot.index()] = state;
        self.lasting.bodies.anchored[slot.index()] = body.is_anchored;
        self.lasting.bodies.set(slot, Member::new(body), 0);
        slot
    }

    /// Makes room for so many more bodies at once, so that adding them over several ticks never copies the lists.
    pub fn reserve(&mut self, more: usize) {
        let more = more.saturating_sub(self.lasting.free.len());
        self.lasting.bodies.members.reserve(more);
        self.lasting.bodies.colliders.reserve(more);
    }

    /// Every slot's index is below this.
    pub fn slots(&self) -> usize {
        self.lasting.bodies.states.len()
    }

    fn set_slots(&mut self, len: usize) {
        let Lasting { bodies, cache, pushes, .. } = &mut self.lasting;
        bodies.members.resize(len, Member::default());
        bodies.colliders.resize(len, Collider::default());
        bodies.states.resize(len, State::Free);
        bodies.anchored.resize(len, false);
        cache.places.resize(len, Place::NONE);
        self.step.blocks.places.resize(len, Place::NONE);
        pushes.resize(len);
    }

    /// Every tick scans the slots, so once a pile has gone the last ones are given up, and the first
    /// are used again first. Call it between ticks.
    pub fn shrink(&mut self) {
        let (mut len, free) = (self.slots(), &mut self.lasting.free);
        if free.len() < SPARE_SLOTS.max(len / 2) {
            return;
        }
        free.sort_unstable();
        while free.pop_if(|last| last.index() + 1 == len).is_some() {
            len -= 1;
        }
        free.reverse();
        self.set_slots(len);
    }

    /// Adds a resting body.
    pub fn add(&mut self, body: Body) -> Slot {
        let slot = self.occupy(body, State::Resting);
        self.lasting.resting.insert(slot);
        slot
    }

    pub fn remove(&mut self, slot: Slot) {
        self.set_state(slot, State::Free);
        (self.lasting.cache.places[slot.index()], self.step.blocks.places[slot.index()]) = (Place::NONE, Place::NONE);
        self.lasting.leaving.push(slot);
    }

    fn set_state(&mut self, slot: Slot, state: State) {
        let Lasting { bodies, moving, resting, .. } = &mut self.lasting;
        match std::mem::replace(&mut bodies.states[slot.index()], state) {
            State::Moving => *moving -= 1,
            State::Resting => resting.remove(slot),
            State::Free | State::Visitor => {}
        }
        match state {
            State::Moving => *moving += 1,
            State::Resting => resting.insert(slot),
            State::Free | State::Visitor => {}
        }
    }

    /// Wakes a body, or gives one that is awake a new state.
    pub fn start(&mut self, slot: Slot, body: Body) {
        if !self.is_moving(slot) {
            self.set_state(slot, State::Moving);
        }
        self.lasting.bodies.set(slot, Member::new(body), tag::MOVING);
    }

    /// Makes a body immovable, as it is now.
    pub fn rest(&mut self, slot: Slot, body: Body) {
        self.set_state(slot, State::Resting);
        self.lasting.bodies.set(slot, Member::new(Body { twist: Twist::default(), ..body }), 0);
        self.lasting.pushes.rest(slot);
    }

    #[inline]
    pub fn body(&self, slot: Slot) -> &Body {
        self.lasting.bodies.body(slot)
    }

    pub fn is_moving(&self, slot: Slot) -> bool {
        self.lasting.bodies.states[slot.index()] == State::Moving
    }

    pub fn is_anchored(&self, slot: Slot) -> bool {
        self.lasting.bodies.anchored[slot.index()]
    }

    /// How many bodies move.
    pub fn moving(&self) -> usize {
        self.lasting.moving
    }

    /// Whether a tick is spread over threads.
    pub fn is_parallel(&self) -> bool {
        self.lasting.moving > BLOCK_BODIES
    }

    /// For a body that a round has woken.
    pub fn set_in_backend(&mut self, slot: Slot, in_backend: bool) {
        self.lasting.bodies.set_in_backend(slot, in_backend);
    }

    /// After the last round, takes over bodies from the backend. See [`Touching::claim`].
    pub fn claim(&mut self, candidates: &[Slot], take: impl FnMut(Slot) -> bool) {
        self.step.touching.claim(&mut self.lasting.bodies, candidates, take);
    }

    /// Begins a step: asks for the state of each body that moves.
    pub fn update(&mut self, work: &mut Work, state_of: impl Fn(Slot) -> Option<Body> + Sync) -> Progress {
        work.spread(self.slots(), self.cost_by_slot(cost::GATHER), |slots| self.update_slots(slots, state_of))?;
        work.once(0.0, || self.begin_step())
    }

    /// Shares out among all slots what a pass costs for each moving body.
    pub fn cost_by_slot(&self, cost: f32) -> f32 {
        cost * self.lasting.moving as f32 / self.slots() as f32
    }

    fn update_slots(&mut self, slots: Range<usize>, state_of: impl Fn(Slot) -> Option<Body> + Sync) {
        let in_parallel = self.lasting.moving.min(slots.len()) > TASK_SLOTS;
        let Bodies { hulls, timestep, members, colliders, states, .. } = &mut self.lasting.bodies;
        let (members, colliders) = (&mut members[slots.clone()], &mut colliders[slots.clone()]);
        let update = |(task, (members, colliders)): (usize, (&mut [Member], &mut [Collider]))| {
            let first = slots.start + task * TASK_SLOTS;
            for index in (0..members.len()).filter(|index| states[first + index] == State::Moving) {
                let Some(body) = state_of(Slot((first + index) as u32)) else { continue };
                members[index] = Member::new(body);
                colliders[index] = Collider::new(&members[index], hulls, *timestep, tag::MOVING);
            }
        };
        if in_parallel {
            let tasks = members.par_chunks_mut(TASK_SLOTS).zip(colliders.par_chunks_mut(TASK_SLOTS)).enumerate();
            tasks.for_each(|task| info_span!("update_batch").in_scope(|| update(task)));
        } else {
            members.chunks_mut(TASK_SLOTS).zip(colliders.chunks_mut(TASK_SLOTS)).enumerate().for_each(update);
        }
    }

    fn begin_step(&mut self) {
        let Self { lasting, step, .. } = self;
        std::mem::swap(&mut lasting.cache, &mut step.blocks);
        step.blocks.clear();
        step.outside.clear();
        step.heights.clear();
        step.copies.clear();
        step.solver.coupling.clear();
        step.rounds = 0;
    }

    /// Tells a body that something of `mass` kilograms is about to give it `velocity`.
    pub fn predict_impact(&mut self, slot: Slot, velocity: Vec3, mass: f32) {
        self.lasting.impacts.push((slot, PredictedImpact { velocity: velocity.into(), mass }));
        self.lasting.loaded.push(slot);
    }

    /// Wakes a body when the next round begins.
    pub fn wake(&mut self, slot: Slot) {
        self.lasting.impacts.push((slot, PredictedImpact::default()));
    }

    /// Hands over the resting bodies that have got a load, if another round can follow to wake them.
    pub fn take_loaded(&mut self, loaded: &mut Vec<Slot>) {
        if self.step.rounds < MOST_ROUNDS {
            let Lasting { bodies, loaded: ours, .. } = &mut self.lasting;
            let can_wake =
                |slot: &Slot| bodies.states[slot.index()] == State::Resting && !bodies.anchored[slot.index()];
            loaded.extend(ours.drain(..).filter(can_wake));
        }
    }

    /// How many rounds of this step have begun.
    pub fn rounds(&self) -> usize {
        self.step.rounds
    }

    /// Lands the predicted impacts, and lists the bodies that they wake. A round begins if any body has to
    /// search: every moving one in the first round, and those that were struck in the others.
    pub fn begin_round(&mut self, woken: &mut Vec<Slot>) {
        let round = self.step.rounds;
        if round == MOST_ROUNDS {
            return;
        }
        self.land_impacts(woken);
        let (Lasting { bodies, .. }, Step { searchers, trees, blocks, first_blocks, rounds, .. }) =
            (&self.lasting, &mut self.step);
        if round == 0 {
            let moving = (0..).zip(&bodies.states).filter(|(_, state)| **state == State::Moving);
            trees[0].list(moving.map(|(slot, _)| Slot(slot)));
        } else if searchers.is_empty() {
            return;
        } else {
            for place in searchers.iter().map(|slot| blocks.places[slot.index()]).filter(|&place| place != Place::NONE)
            {
                trees[place.round()].remove(place.row() - first_blocks[place.round()] * BLOCK_BODIES);
            }
            trees[round].list(searchers.iter().copied());
        }
        (first_blocks[round], *rounds) = (blocks.as_slice().len(), round + 1);
    }

    /// Sorts the round's bodies into blocks.
    pub fn build_tree(&mut self, work: &mut Work) -> Progress {
        work.stage(|work| {
            let (_span, round) = (info_span!("build_tree").entered(), self.step.rounds - 1);
            self.step.trees[round].file(work, &self.lasting.bodies, self.width)?;
            let Step { trees, blocks, solver, .. } = &mut self.step;
            let slots = &trees[round].slots;
            work.spread(
                slots.len().div_ceil(BLOCK_BODIES),
                cost::TREE * slots.len().min(BLOCK_BODIES) as f32,
                |due| {
                    blocks.append(round, &slots[due.start * BLOCK_BODIES..slots.len().min(due.end * BLOCK_BODIES)]);
                },
            )?;
            solver.rows.reserve(blocks.as_slice().len());
            Ok(())
        })
    }

    fn land_impacts(&mut self, woken: &mut Vec<Slot>) {
        let mut impacts = std::mem::take(&mut self.lasting.impacts);
        // Only the hardest on each body counts.
        impacts.sort_unstable_by_key(|(slot, impact)| (*slot, !impact.velocity.length_squared().to_bits()));
        impacts.dedup_by_key(|(slot, _)| *slot);
        self.step.searchers.clear();
        for (slot, impact) in impacts.drain(..) {
            let state = self.lasting.bodies.states[slot.index()];
            if state == State::Free || self.is_anchored(slot) {
                continue;
            } else if state == State::Resting {
                self.start(slot, *self.body(slot));
                woken.push(slot);
            }
            self.lasting.bodies.members[slot.index()].impact = impact;
            self.lasting.bodies.colliders[slot.index()].set(tag::STRUCK, impact.velocity != Vec3A::ZERO);
            self.step.searchers.push(slot);
        }
        self.lasting.impacts = impacts;
    }

    /// Visits boxes that hold all that the round's bodies may reach. Add the resting bodies in them before
    /// [`collide`](Self::collide). Each is at most `widest` metres wide, or is one body's.
    pub fn reach(&self, widest: f32, mut visit: impl FnMut(Bounds)) {
        self.step.trees[self.step.rounds - 1].cover(widest, &mut visit);
    }

    /// Finds the contacts of the round's bodies, and the impacts that those predict.
    pub fn collide(&mut self, work: &mut Work, ground: Option<&Ground>) -> Progress {
        let Lasting { bodies, resting, .. } = &mut self.lasting;
        work.once(0.0, || info_span!("file_resting").in_scope(|| resting.update(bodies, self.width)))?;
        let searchers = self.step.trees[self.step.rounds - 1].slots.len();
        let blocks = searchers.div_ceil(BLOCK_BODIES);
        let cost = cost::COLLIDE * searchers as f32 / blocks.max(1) as f32;
        work.spread(blocks, cost, |due| self.collide_blocks(due, ground))
    }

    /// `due` counts from the round's first block.
    fn collide_blocks(&mut self, due: Range<usize>, ground: Option<&Ground>) {
        let Lasting { bodies, resting, cache, loaded, impacts, .. } = &mut self.lasting;
        let Step { rounds, trees, first_blocks, blocks, scratch, wakes, touching, solver, .. } = &mut self.step;
        let mut searched = [&resting.trees[0]; MOST_TREES];
        for (place, tree) in searched.iter_mut().zip(trees[..*rounds].iter().rev().chain(&resting.trees)) {
            *place = tree;
        }
        // Here the solver's memory grows a little in each tick of a paused step, and not all in one.
        solver.rows.make_room(first_blocks[*rounds - 1] + due.end);
        let round = Round { bodies, trees: &searched[..*rounds + 2], ground, cache, first_block: due.start };
        let blocks = &mut blocks.as_mut_slice().0[first_blocks[*rounds - 1]..][due];
        wakes.resize_with(wakes.len().max(blocks.len()), Wakes::default);
        round.collide(blocks, wakes, scratch, self.width);

        for wakes in &mut wakes[..blocks.len()] {
            impacts.append(&mut wakes.impacts);
            touching.append(&mut wakes.touching);
            loaded.append(&mut wakes.loaded);
            for slot in wakes.stacked.drain(..) {
                let collider = &mut bodies.colliders[slot.index()];
                collider.set(tag::STIFF, collider.has(tag::MOVING));
            }
        }
    }
}

/// Runs `work`, which has several parallel steps, on one of rayon's threads. From outside them, each
/// step would put the caller to sleep and wake it.
pub(crate) fn among_threads<T: Send>(in_parallel: bool, work: impl FnOnce() -> T + Send) -> T {
    if in_parallel { rayon::scope(|_| work()) } else { work() }
}
