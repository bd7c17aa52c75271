//! Finds every contact of the coming tick, and ends the rest of what is about to be hit.

use hecs::{Entity, Satisfies, Without, World};
use tracing::{info_span, instrument};

use super::{Members, foresee_impacts::Meeting};
use crate::{
    contact::{Body, Progress, Slot, Work, among_threads, cost, with_room},
    landscape::Pose,
    physics::{Environment, MAX_SPEED, Velocity},
    sim::{
        TickReport,
        grid::Grid,
        rock::{Full, GroupId, Lookup, Motion, MovingRock, Neighbour, Rock, Slowed, Step, sift},
        supports::Supports,
        tiers::moves,
    },
};

/// Ticks between looks for resting rocks that contacts no longer need.
const RETIRING_PERIOD: u64 = 64;

pub(crate) struct FindContacts {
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

/// What the search for contacts reads, and changes when it wakes a rock.
pub(crate) struct Scene<'a> {
    pub supports: &'a mut Supports,
    pub grid: &'a Grid,
    pub environment: &'a Environment,
    pub report: &'a mut TickReport,
}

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
    pub fn run(&mut self, work: &mut Work, world: &mut World, members: &mut Members, scene: Scene) -> Progress {
        let Scene { supports, grid, environment, report } = scene;
        work.stage(|work| {
            let _span = info_span!("find_contacts").entered();
            among_threads(members.graph.is_parallel(), || {
                for round in 0.. {
                    work.unsized_pass(cost::CHANGE, || {
                        self.begin_round(world, members, supports);
                        self.start_woken(world, members, supports, grid, report)
                    })?;
                    if members.graph.rounds() == round {
                        break;
                    }
                    members.graph.build_tree(work)?;
                    work.unsized_pass(cost::CHANGE / 4.0, || {
                        if round == 0 && self.runs.is_multiple_of(RETIRING_PERIOD) {
                            members.retire(grid);
                        }
                        members.admit_neighbours(world, grid)
                    })?;
                    members.graph.collide(work, environment.ground.as_ref())?;
                }
                Ok(())
            })
        })
    }

    /// Wakes every small island that has got a load. In a heap, the graph decides what wakes.
    fn begin_round(&mut self, world: &mut World, members: &mut Members, supports: &mut Supports) {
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
        members.graph.begin_round(&mut self.woken);
    }

    /// Hands the near graph its moving rocks, and what the caller's bodies are about to hit. Call it before `run`.
    #[instrument(name = "gather_bodies", skip_all)]
    pub fn gather(
        &mut self,
        world: &mut World,
        members: &mut Members,
        environment: &Environment,
        meetings: &[Meeting],
    ) {
        among_threads(members.graph.is_parallel(), || {
            sift(world, &mut self.arrivals, |MovingRock { velocity, motion, .. }| {
                if velocity.linear.length_squared() > MAX_SPEED * MAX_SPEED {
                    velocity.linear = velocity.linear.clamp_length_max(MAX_SPEED);
                }
                motion.step = Step::Solved;
                motion.slot.is_none()
            });
            Work::unlimited(|work| self.update_bodies(work, world, members, environment));
        });
        for (_, entity) in self.arrivals.drain(..) {
            start(world, members, environment, entity);
        }
        add_meetings(world, members, meetings);
    }

    /// Begins a step with the rocks that the graph knows to move.
    pub fn update_bodies(
        &mut self,
        work: &mut Work,
        world: &mut World,
        members: &mut Members,
        environment: &Environment,
    ) -> Progress {
        work.stage(|work| {
            work.once(0.0, || {
                self.runs += 1;
                if self.runs.is_multiple_of(RETIRING_PERIOD) {
                    members.graph.shrink();
                }
            })?;
            let rocks = self.lookup.rocks(world);
            members.update(work, |entity| body(rocks.get(entity)?, environment))
        })
    }

    /// Returns how many.
    fn start_woken(
        &mut self,
        world: &mut World,
        members: &mut Members,
        supports: &mut Supports,
        grid: &Grid,
        report: &mut TickReport,
    ) -> usize {
        let (woken, is_far) = (self.woken.len(), members.group != GroupId::NEAR);
        for slot in self.woken.drain(..) {
            let Some(entity) = members.entity(slot) else { continue };
            supports.forget(entity);
            // While a far step was paused, something else may have woken the rock.
            if moves::start(world, entity, grid, report)
                && let Ok((rock, pose, motion, has_body)) = world.query_one_mut::<Moving>(entity)
                && !(is_far && has_body)
            {
                (motion.group, motion.slot, motion.step) = (members.group, Some(slot), Step::Solved);
                motion.immersion = members.immersion(rock, pose);
                members.graph.set_in_backend(slot, has_body);
                if is_far {
                    _ = world.insert_one(entity, Slowed::new(1.0));
                }
            }
        }
        woken
    }
}

/// Gives a slot to a moving rock that has come to a graph.
pub(crate) fn start(world: &mut World, members: &mut Members, environment: &Environment, entity: Entity) {
    if let Ok((rock, pose, velocity, motion, full)) =
        world.query_one_mut::<(&Rock, &Pose, &Velocity, &mut Motion, Satisfies<&Full>)>(entity)
        && members.owns(motion)
    {
        let seen = Neighbour { rock, pose, velocity: Some(velocity), motion: Some(motion), full, dormant: false };
        motion.slot = body(seen, environment).map(|body| members.start(entity, body));
    }
}

/// Tells the graph of the rocks that the caller's bodies are about to hit.
fn add_meetings(world: &mut World, members: &mut Members, meetings: &[Meeting]) {
    for &Meeting { rock: entity, velocity, mass, .. } in meetings {
        if let Ok((rock, pose, motion)) =
            world.query_one_mut::<Without<(&Rock, &Pose, Option<&mut Motion>), &Slowed>>(entity)
        {
            if let Some(motion) = motion {
                motion.stillness.restart();
            }
            let slot = members.admit(entity, rock, pose);
            members.graph.predict_impact(slot, velocity * (mass / (mass + rock.mass)), mass);
        }
    }
}
