//! Finds every contact of the coming tick, and ends the rest of what is about to be hit.

use hecs::{Entity, Satisfies, World};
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
    },
};

/// Ticks between looks for resting rocks that contacts no longer need.
const RETIRING_PERIOD: u64 = 64;

pub(in crate::sim) struct FindContacts {
    runs: u64,
    arrivals: Vec<(u32, Entity)>,
    woken: Vec<Slot>,
    lookup: Lookup,
}

impl Default for FindContacts {
    fn default() -> Self {
        Self { runs: 0, arrivals: with_room(), woken: with_room(), lookup: Lookup::default() }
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
        has_strayed: motion?.stillness.has_strayed,
        ..resting
    })
}

impl FindContacts {
    #[instrument(name = "find_contacts", skip_all)]
    pub fn run(
        &mut self,
        world: &mut World,
        members: &mut Members,
        grid: &Grid,
        environment: &Environment,
        meetings: &[Meeting],
        report: &mut TickReport,
    ) {
        self.runs += 1;
        let retires = self.runs.is_multiple_of(RETIRING_PERIOD);
        if retires {
            members.graph.shrink();
        }
        among_threads(members.graph.is_crowded(), || {
            self.gather(world, members, environment);
            strike(world, members, meetings);
            let mut has_work = members.graph.begin_round(&mut self.woken);
            if retires {
                members.retire(grid);
            }
            while has_work {
                self.start_woken(world, members, grid, report);
                members.admit_neighbours(world, grid);
                members.graph.collide(environment.ground.as_ref());
                has_work = members.graph.begin_round(&mut self.woken);
            }
        });
    }

    /// Hands the graph every moving rock.
    fn gather(&mut self, world: &mut World, members: &mut Members, environment: &Environment) {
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

    fn start_woken(&mut self, world: &mut World, members: &mut Members, grid: &Grid, report: &mut TickReport) {
        for slot in self.woken.drain(..) {
            let Some(entity) = members.entity(slot) else { continue };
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
