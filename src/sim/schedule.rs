//! The order of a tick. Each stage is also a method of its own, for tests.

use hecs::{Query, World};
use tracing::instrument;

use super::{
    Dormant, Full, Rock, Simplified, Simulation, TickReport,
    members::hit_speed,
    settings::budget,
    simulation::Stages,
    systems::{
        apply_forces::apply_forces,
        find_contacts::Scene,
        mutual_gravity::{half_kick, mutual_gravity},
        read_back::read_back,
        settle::Settle,
        show_rocks::Audience,
        simplified_step::simplified_step,
        wake_nearby::wake_nearby,
    },
};
use crate::{
    contact::Work,
    error::Error,
    physics::{FullTierBackend, Velocity},
};

impl Simulation {
    /// The first half of a tick. Move your [`Observer`](crate::Observer)s before it.
    ///
    /// It fails, with nothing done, if there are more than 64 observers or one has a bad position or
    /// radius, if the backend has another gravity or timestep, or if the world is another simulation's. In a
    /// streamed world it also fails if an observer is too far from the origin, or a region cannot be read.
    #[instrument(skip_all)]
    pub fn before_physics(&mut self, world: &mut World, backend: &mut impl FullTierBackend) -> Result<(), Error> {
        self.begin(world, backend)?;
        self.is_between_halves = false;
        self.report.open();
        if std::mem::take(&mut self.has_new_materials) {
            backend.set_materials(&self.environment);
        }
        self.follow_departures(world);
        self.tiers.holdings.free_orphans(backend);
        self.follow_bodies(world, backend);
        self.follow_supports(world, backend);
        self.survey_level(world, backend);
        self.stream(world, backend)?;
        self.follow_level(world, backend);
        self.update_backend(backend);
        self.regroup(world, backend);
        if std::mem::take(&mut self.has_new_rocks) {
            self.find_nearby(world);
            if let Some(gravity) = &mut self.mutual {
                mutual_gravity(world, gravity);
            }
        }
        if self.mutual.is_some() {
            half_kick(world, self.environment.timestep);
        }
        apply_forces(world, &self.environment, self.settings.water_level);
        self.stages.foresee_impacts.run(world, backend, &self.grid, &self.environment);
        self.promote(world, backend);
        self.solve_contacts(world, backend);
        self.show_rocks(world, backend);
        backend.begin_step();
        self.is_between_halves = true;
        Ok(())
    }

    /// The second half of a tick, after the backend's step.
    pub fn after_physics(&mut self, world: &mut World, backend: &mut impl FullTierBackend) -> &TickReport {
        if self.check_world(world).is_err() {
            return &self.report;
        }
        self.follow_departures(world);
        self.read_back(world, backend);
        self.simplified_step(world);
        self.break_rocks(world);
        if let Some(gravity) = &mut self.mutual {
            mutual_gravity(world, gravity);
            half_kick(world, self.environment.timestep);
        }
        self.update_grid(world);
        self.settle(world, backend);
        self.step_far(world, backend);
        self.find_nearby(world);
        self.update_tiers(world, backend);
        &self.report
    }

    /// One stage: copies the moving bodies' poses and velocities into their rocks.
    pub fn read_back(&mut self, world: &mut World, backend: &mut impl FullTierBackend) {
        backend.end_step();
        let Self { members, environment, settings, tiers, .. } = self;
        read_back(world, backend, &members.graph, environment, settings.tiers.settle_speed, &mut tiers.lost);
    }

    /// One stage: moves each moving Simplified rock by a tick, under the contacts that
    /// [`before_physics`](Self::before_physics) has solved. With none, a rock flies until it meets the ground.
    pub fn simplified_step(&mut self, world: &mut World) {
        self.is_between_halves = false;
        simplified_step(world, &self.members.graph, &self.environment, self.settings.tiers.settle_speed);
    }

    /// One stage: refiles the rocks that changed cell.
    pub fn update_grid(&mut self, world: &mut World) {
        /// Ticks for which the bounds that a query has made are kept, at least.
        const BOUNDS_LIFE: u64 = 600;
        self.stages.update_grid.run(world, &mut self.grid, &mut self.report.open().moved);
        if self.ticks.is_multiple_of(BOUNDS_LIFE) {
            self.grid.drop_unread_bounds();
        }
    }

    /// One stage: brings calm rocks to rest. Run [`update_grid`](Self::update_grid) first.
    #[instrument(skip_all)]
    pub fn settle(&mut self, world: &mut World, backend: &mut impl FullTierBackend) {
        self.restart_beside_departed(world);
        let Self { members, grid, environment, stages, supports, report, mutual, tiers, .. } = self;
        let earlier = report.open().settled.len();
        // Under mutual gravity a still rock may yet be in free fall.
        if mutual.is_none() {
            let Stages { settle, record_supports, touch_level, .. } = stages;
            settle.find_still(world);
            Work::unlimited(|work| {
                settle.choose(work, world, members, touch_level.links(), supports)?;
                record_supports.list_touches(work, &settle.sleepers, members, touch_level.links())
            });
            Settle::bring_to_rest(&settle.sleepers, world, backend, members, grid, environment, report);
            record_supports.record(world, &settle.sleepers, members, environment, supports);
        }
        stages.show_rocks.follow(world, backend, &tiers.holdings.shown, &report.settled[earlier..]);
    }

    /// One stage: finds the rocks that are near an observer, for [`update_tiers`](Self::update_tiers).
    /// It fails as [`before_physics`](Self::before_physics) does.
    pub fn wake_nearby(&mut self, world: &mut World, backend: &impl FullTierBackend) -> Result<(), Error> {
        self.begin(world, backend)?;
        self.find_nearby(world);
        Ok(())
    }

    /// The last stage: moves rocks between tiers, and finishes the report.
    pub fn update_tiers(&mut self, world: &mut World, backend: &mut impl FullTierBackend) {
        self.report.open();
        self.follow_departures(world);
        let Self { settings, observers, stages, tiers, report, .. } = self;
        tiers.holdings.free_orphans(backend);
        let demand = stages.demand(&settings.tiers, observers);
        tiers.update_tiers(world, backend, demand, self.ticks, report);
        self.follow_rests(world);
        self.ticks += 1;
        self.supports.tick = self.ticks;
        self.count(world);
        self.report.finished = true;
    }

    /// Checks what a tick needs, and reads the observers.
    fn begin(&mut self, world: &mut World, backend: &impl FullTierBackend) -> Result<(), Error> {
        self.check_world(world)?;
        backend.check(&self.environment)?;
        self.gather_observers(world)
    }

    pub(super) fn update_backend(&mut self, backend: &mut impl FullTierBackend) {
        if let Some(ground) = &self.environment.ground {
            // Edits come first, while the backend has the old heights from which to lift its bodies.
            self.stale_ground.drain(..).for_each(|region| backend.reshape_ground(ground, &region));
            if !self.streamed_ground.is_empty() {
                backend.stream_ground(ground, &self.streamed_ground);
                self.streamed_ground.clear();
            }
        }
    }

    fn find_nearby(&mut self, world: &mut World) {
        wake_nearby(world, &self.observers, &self.grid, self.ticks, &mut self.stages.nearby);
    }

    fn promote(&mut self, world: &mut World, backend: &mut impl FullTierBackend) {
        let Self { settings, observers, stages, tiers, report, .. } = self;
        let demand = stages.demand(&settings.tiers, observers);
        tiers.promote(world, backend, demand, report);
    }

    /// Finds and solves the coming step's contacts, and tells the backend of those that it cannot see.
    fn solve_contacts(&mut self, world: &mut World, backend: &mut impl FullTierBackend) {
        let Self { members, supports, grid, environment, stages, report, settings, breaking, .. } = self;
        stages.find_contacts.gather(world, members, environment, &stages.foresee_impacts.meetings);
        Work::unlimited(|work| {
            stages.find_contacts.run(work, world, members, Scene { supports, grid, environment, report })
        });
        stages.claim_contacts.run(world, backend, members);
        // After the contacts, since a rock that they wake may be lying on the level.
        stages.touch_level.run(backend, members, environment.timestep);
        stages.foresee_impacts.needs.extend(stages.touch_level.beside_marked());
        Work::unlimited(|work| members.graph.solve(work));
        for impact in stages.hooked_impacts.confirm(world) {
            breaking.note_hooked(world, &impact, environment);
            stages.list_impacts.add_hooked(world, impact);
        }
        stages.list_impacts.run(world, members, &stages.touch_level.touches, settings.impacts, &mut report.impacts);
        let undecided = stages.touch_level.undecided();
        stages.hooked_impacts.note(backend, undecided, hit_speed(environment, settings), environment.timestep);
        stages.hand_over.run(world, backend, &members.graph);
        stages.touch_level.hand_over(backend, &members.graph, environment.timestep);
    }

    fn show_rocks(&mut self, world: &mut World, backend: &mut impl FullTierBackend) {
        let Self { grid, observers, settings, stages, tiers, arrivals, ticks, .. } = self;
        let (show_rocks, shown) = (&mut stages.show_rocks, &mut tiers.holdings.shown);
        show_rocks.note_watched(grid, arrivals.survey.watched.drain(..), arrivals.rocks.drain(..));
        show_rocks.note_near(world, shown, &mut stages.nearby.resting, budget(settings.tiers.wakes_per_tick));
        let audience = Audience { observers, hysteresis: settings.tiers.hysteresis, has_level: !backend.is_empty() };
        show_rocks.run(world, backend, shown, audience, *ticks);
    }

    pub(super) fn count(&mut self, world: &mut World) {
        let counts = &mut self.report.counts;
        (counts.full, counts.simplified) = (count::<&Full>(world), count::<&Simplified>(world));
        (counts.dormant, counts.moving) = (count::<&Dormant>(world), count::<&Velocity>(world));
    }
}

/// Sums archetypes' lengths, and visits no rock.
pub(super) fn count<Q: Query>(world: &mut World) -> usize {
    world.query_mut::<()>().with::<(&Rock, Q)>().into_iter().len()
}
