//! Finds every contact of the coming tick, and ends the rest of what is about to be hit.

use hecs::{Entity, Satisfies, World};
use tracing::instrument;

use super::foresee_impacts::Meeting;
use crate::{
    contact::{Body, Slot, among_threads, with_room},
    landscape::Pose,
    physics::{Environment, MAX_SPEED, Velocity},
    sim::{Full, Motion, Rock, TickReport, grid::Grid, members::Members, motion::Step, moves},
};

/// Each round after the first passes blows on once. What lies beyond gives way a tick later.
const MOST_ROUNDS: usize = 4;
/// Ticks between looks for resting rocks that contacts no longer need.
const RETIRING_PERIOD: u64 = 64;

pub(in crate::sim) struct FindContacts {
    runs: u64,
    arrivals: Vec<(u32, Entity)>,
    woken: Vec<Slot>,
}

impl Default for FindContacts {
    fn default() -> Self {
        Self { runs: 0, arrivals: with_room(), woken: with_room() }
    }
}

type Moving<'a> = (&'a Rock, &'a Pose, &'a mut Velocity, &'a mut Motion, Satisfies<&'a Full>);

#[inline]
fn body(
    (rock, pose, velocity, motion, in_backend): <Moving as hecs::Query>::Item<'_>,
    environment: &Environment,
) -> Body {
    if velocity.linear.length_squared() > MAX_SPEED * MAX_SPEED {
        velocity.linear = velocity.linear.clamp_length_max(MAX_SPEED);
    }
    motion.step = Step::Solved;
    let resting = rock.body(*pose, environment.gravity * motion.immersion.weight());
    Body { twist: (*velocity).into(), in_backend, has_strayed: motion.stillness.has_strayed, ..resting }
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
        if self.runs.is_multiple_of(RETIRING_PERIOD) {
            members.retire(grid);
        }
        self.gather(world, members, environment);
        for &Meeting { rock: entity, velocity, mass, .. } in meetings {
            if let Ok((rock, pose, motion)) = world.query_one_mut::<(&Rock, &Pose, Option<&mut Motion>)>(entity) {
                if let Some(motion) = motion {
                    motion.stillness.restart();
                }
                let slot = members.admit(entity, rock, pose);
                members.graph.strike(slot, velocity * (mass / (mass + rock.mass)), mass);
            }
        }
        among_threads(members.graph.is_crowded(), || {
            for round in 0..MOST_ROUNDS {
                if !members.graph.land_blows(&mut self.woken) && round > 0 {
                    break;
                }
                self.start_woken(world, members, grid, report);
                members.admit_neighbours(world, grid);
                members.graph.touch(environment.ground.as_ref());
            }
        });
    }

    /// Hands the graph every moving rock. New ones join in order of id, so the order of rows decides nothing.
    fn gather(&mut self, world: &mut World, members: &mut Members, environment: &Environment) {
        for (entity, moving) in world.query_mut::<(Entity, Moving)>() {
            match moving.3.slot {
                Some(slot) => members.graph.update(slot, body(moving, environment)),
                None => self.arrivals.push((moving.0.id, entity)),
            }
        }
        self.arrivals.sort_unstable();
        for (_, entity) in self.arrivals.drain(..) {
            if let Ok(moving) = world.query_one_mut::<Moving>(entity) {
                let slot = *moving.3.slot.insert(members.admit(entity, moving.0, moving.1));
                members.graph.update(slot, body(moving, environment));
            }
        }
    }

    fn start_woken(&mut self, world: &mut World, members: &mut Members, grid: &Grid, report: &mut TickReport) {
        for slot in self.woken.drain(..) {
            let Some(entity) = members.entity(slot) else { continue };
            moves::start(world, entity, grid, report);
            if let Ok((rock, pose, _, motion, in_backend)) = world.query_one_mut::<Moving>(entity) {
                (motion.slot, motion.step, motion.immersion) =
                    (Some(slot), Step::Solved, members.immersion(rock, pose));
                members.graph.set_in_backend(slot, in_backend);
            }
        }
    }
}
