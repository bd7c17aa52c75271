//! Finds every contact of the coming tick, and ends the rest of what is about to be hit.

use hecs::{Entity, Satisfies, Without, World};
use tracing::instrument;

use super::{
    batches::{MovingRock, sift},
    foresee_impacts::Meeting,
};
use crate::{
    contact::{Body, Slot, among_threads, with_room},
    landscape::Pose,
    physics::{Environment, MAX_SPEED},
    sim::{
        Full, Motion, Rock, TickReport,
        grid::Grid,
        lookup::{Lookup, Neighbour},
        members::Members,
        motion::Step,
        moves,
        sleep::Supports,
    },
};

/// Ticks between looks for resting rocks that contacts no longer need.
const RETIRING_PERIOD: u64 = 64;

pub(in crate::sim) struct FindContacts {
    runs: u64,
    arrivals: Vec<(u32, Entity)>,
    loaded: Vec<Slot>,
    woken: Vec<Slot>,
    lookup: Lookup,
}

impl Default for FindContacts {
    fn default() -> Self {
        Self {
            runs: 0,
            arrivals: with_room(),
            loaded: Vec::with_capacity(1024),
            woken: with_room(),
            lookup: Lookup::default(),
        }
    }
}

type Moving<'a> = (&'a Rock, &'a Pose, &'a mut Motion, Satisfies<&'a Full>);

/// `None` if it rests.
#[inline]
fn body(Neighbour { rock, pose, velocity, motion, full, .. }: Neighbour, environment: &Environment) -> Option<Body> {
    let resting = rock.body(*pose, environment.gravity * motion?.immersion.weight());
    Some(Body {
        twist: (*velocity?).into(),
        in_backend: full && !motion?.has_our_contacts,
        solver_mass: motion?.solver_mass,
        is_on_trial: motion?.stillness.is_on_trial,
        ..resting
    })
}

impl FindContacts {
    #[instrument(name = "find_contacts", skip_all)]
    pub fn run(
        &mut self,
        world: &mut World,
        members: &mut Members,
        supports: &mut Supports,
        grid: &Grid,
        environment: &Environment,
        report: &mut TickReport,
    ) {
        among_threads(members.graph.is_crowded(), || {
            let mut has_work = self.begin_round(world, members, supports);
            if self.runs.is_multiple_of(RETIRING_PERIOD) {
                members.retire(grid);
            }
            while has_work {
                self.start_woken(world, members, supports, grid, report);
                members.admit_neighbours(world, grid);
                members.graph.collide(environment.ground.as_ref());
                has_work = self.begin_round(world, members, supports);
            }
        });
    }

    /// Wakes every small island that has got a load. In a heap, the graph decides what wakes.
    fn begin_round(&mut self, world: &mut World, members: &mut Members, supports: &mut Supports) -> bool {
        members.graph.take_loaded(&mut self.loaded);
        for slot in self.loaded.drain(..) {
            if members.heap_until(slot, supports).is_none()
                && let Some(entity) = members.entity(slot)
            {
                supports.wake_small_island(entity);
            }
        }
        while let Some(entity) = supports.next_woken() {
            if let Ok((rock, pose)) = world.query_one_mut::<Without<(&Rock, &Pose), &Motion>>(entity) {
                let slot = members.admit(entity, rock, pose);
                members.graph.wake(slot);
            }
        }
        members.graph.begin_round(&mut self.woken)
    }

    /// Hands the graph every moving rock, and what the caller's bodies are about to hit. Call it before `run`.
    #[instrument(name = "gather_bodies", skip_all)]
    pub fn gather(
        &mut self,
        world: &mut World,
        members: &mut Members,
        environment: &Environment,
        meetings: &[Meeting],
    ) {
        self.runs += 1;
        if self.runs.is_multiple_of(RETIRING_PERIOD) {
            members.graph.shrink();
        }
        among_threads(members.graph.is_crowded(), || self.update_bodies(world, members, environment));
        strike(world, members, meetings);
    }

    fn update_bodies(&mut self, world: &mut World, members: &mut Members, environment: &Environment) {
        sift(world, &mut self.arrivals, |MovingRock { velocity, motion, .. }| {
            if velocity.linear.length_squared() > MAX_SPEED * MAX_SPEED {
                velocity.linear = velocity.linear.clamp_length_max(MAX_SPEED);
            }
            motion.step = Step::Solved;
            motion.slot.is_none()
        });
        let rocks = self.lookup.rocks(world);
        members.update(|entity| body(rocks.get(entity)?, environment));
        for &(_, entity) in &self.arrivals {
            if let Some(body) = rocks.get(entity).and_then(|rock| body(rock, environment)) {
                members.start(entity, body);
            }
        }
        for (_, entity) in self.arrivals.drain(..) {
            if let Ok(motion) = world.query_one_mut::<&mut Motion>(entity) {
                motion.slot = members.slot(entity);
            }
        }
    }

    fn start_woken(
        &mut self,
        world: &mut World,
        members: &mut Members,
        supports: &mut Supports,
        grid: &Grid,
        report: &mut TickReport,
    ) {
        for slot in self.woken.drain(..) {
            let Some(entity) = members.entity(slot) else { continue };
            supports.forget(entity);
            moves::start(world, entity, grid, report);
            if let Ok((rock, pose, motion, in_backend)) = world.query_one_mut::<Moving>(entity) {
                (motion.slot, motion.step, motion.immersion) =
                    (Some(slot), Step::Solved, members.immersion(rock, pose));
                members.graph.set_in_backend(slot, in_backend);
            }
        }
    }
}

/// Tells the graph of the rocks that the caller's bodies are about to hit.
fn strike(world: &mut World, members: &mut Members, meetings: &[Meeting]) {
    for &Meeting { rock: entity, velocity, mass, .. } in meetings {
        if let Ok((rock, pose, motion)) = world.query_one_mut::<(&Rock, &Pose, Option<&mut Motion>)>(entity) {
            if let Some(motion) = motion {
                motion.stillness.restart();
            }
            let slot = members.admit(entity, rock, pose);
            members.graph.strike(slot, velocity * (mass / (mass + rock.mass)), mass);
        }
    }
}
