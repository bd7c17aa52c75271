//! The stages that `schedule.rs` lists. Each lends its systems the parts of the simulation that they need.

use hecs::World;
use tracing::instrument;

use super::{
    Simulation,
    contacts::{Scene, hit_speed},
    rock::{Dormant, Full, Simplified, count},
    settings::budget,
    simulation::{Phase, Stages},
    sleep::Settle,
    stepping::{apply_forces, half_kick, mutual_gravity, read_back, simplified_step},
    tiers::{Audience, wake_nearby},
};
use crate::{
    contact::Work,
    error::Error,
    physics::{FullTierBackend, Velocity},
};

impl Simulation {
    /// One stage: copies the moving bodies' poses and velocities into their rocks.
    pub fn read_back(&mut self, world: &mut World, backend: &mut impl FullTierBackend) {
        backend.end_step();
        let Self { members, environment, settings, tiers, .. } = self;
        read_back(world, backend, &members.graph, environment, settings.tiers.settle_speed, &mut tiers.lost);
    }

    /// One stage: moves each moving Simplified rock by a tick, under the contacts that
    /// [`before_physics`](Self::before_physics) has solved. With none, a rock flies until it meets the ground.
    pub fn simplified_step(&mut self, world: &mut World) {
        self.phase = Phase::BetweenTicks;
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
        self.read_inputs(world, backend)?;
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
    fn read_inputs(&mut self, world: &mut World, backend: &impl FullTierBackend) -> Result<(), Error> {
        self.check_world(world)?;
        backend.check(&self.environment)?;
        self.gather_observers(world)
    }

    pub(crate) fn begin_tick(&mut self, world: &mut World, backend: &impl FullTierBackend) -> Result<(), Error> {
        self.read_inputs(world, backend)?;
        self.phase = Phase::BetweenTicks;
        self.report.open();
        Ok(())
    }

    /// Tells the backend of new materials and shapes, and of the rocks that have gone.
    pub(crate) fn update_backend(&mut self, backend: &mut impl FullTierBackend) {
        self.for_backend.send_materials(backend, &self.environment);
        self.tiers.holdings.free_orphans(backend);
    }

    pub(crate) fn send_ground(&mut self, backend: &mut impl FullTierBackend) {
        self.for_backend.send_ground(backend, &self.environment);
    }

    pub(crate) fn find_nearby(&mut self, world: &mut World) {
        wake_nearby(world, &self.observers, &self.grid, self.ticks, &mut self.stages.nearby);
        self.stages.nearby.population = self.population;
    }

    /// A rock that has appeared beside an observer gets its body before its first step.
    pub(crate) fn find_new_nearby(&mut self, world: &mut World) {
        if self.stages.nearby.population != self.population {
            self.find_nearby(world);
        }
    }

    /// The first half kick of mutual gravity. The last tick's attractions serve, unless rocks have appeared since.
    pub(crate) fn attract_before_step(&mut self, world: &mut World) {
        let Some(gravity) = &mut self.mutual else { return };
        if gravity.population != self.population {
            mutual_gravity(world, gravity);
        }
        half_kick(world, self.environment.timestep);
    }

    pub(crate) fn attract_after_step(&mut self, world: &mut World) {
        let Some(gravity) = &mut self.mutual else { return };
        mutual_gravity(world, gravity);
        gravity.population = self.population;
        half_kick(world, self.environment.timestep);
    }

    pub(crate) fn apply_forces(&mut self, world: &mut World) {
        apply_forces(world, &self.environment, self.settings.water_level);
    }

    pub(crate) fn foresee_impacts(&mut self, world: &mut World, backend: &mut impl FullTierBackend) {
        self.stages.foresee_impacts.run(world, backend, &self.grid, &self.environment);
    }

    pub(crate) fn promote(&mut self, world: &mut World, backend: &mut impl FullTierBackend) {
        let Self { settings, observers, stages, tiers, report, .. } = self;
        let demand = stages.demand(&settings.tiers, observers);
        tiers.promote(world, backend, demand, report);
    }

    pub(crate) fn find_contacts(&mut self, world: &mut World) {
        let Self { members, supports, grid, environment, stages, report, .. } = self;
        stages.find_contacts.gather(world, members, environment, &stages.foresee_impacts.meetings);
        Work::unlimited(|work| {
            stages.find_contacts.run(work, world, members, Scene { supports, grid, environment, report })
        });
    }

    pub(crate) fn claim_contacts(&mut self, world: &mut World, backend: &mut impl FullTierBackend) {
        self.stages.claim_contacts.run(world, backend, &mut self.members);
    }

    /// It comes after the contacts between rocks, since a rock that those wake may be lying on the level.
    pub(crate) fn touch_level(&mut self, backend: &mut impl FullTierBackend) {
        let Stages { touch_level, foresee_impacts, .. } = &mut self.stages;
        touch_level.run(backend, &mut self.members, self.environment.timestep);
        foresee_impacts.needs.extend(touch_level.beside_marked());
    }

    pub(crate) fn solve_contacts(&mut self) {
        Work::unlimited(|work| self.members.graph.solve(work));
    }

    pub(crate) fn list_impacts(&mut self, world: &mut World, backend: &mut impl FullTierBackend) {
        let Self { members, environment, stages, report, settings, breaking, .. } = self;
        let Stages { list_impacts, hooked_impacts, touch_level, .. } = stages;
        for (impact, restitution) in hooked_impacts.confirm(world) {
            breaking.note_hooked(world, &impact, restitution, environment);
            list_impacts.add_hooked(world, impact);
        }
        list_impacts.run(world, members, &touch_level.touches, settings.impacts, &mut report.impacts);
        hooked_impacts.note(backend, touch_level.undecided(), hit_speed(environment, settings), environment.timestep);
    }

    /// Tells the backend of the contacts that it cannot see.
    pub(crate) fn hand_over(&mut self, world: &mut World, backend: &mut impl FullTierBackend) {
        self.stages.hand_over.run(world, backend, &self.members.graph);
        self.stages.touch_level.hand_over(backend, &self.members.graph, self.environment.timestep);
    }

    pub(crate) fn begin_step(&mut self, backend: &mut impl FullTierBackend) {
        backend.begin_step();
        self.phase = Phase::BetweenHalves;
    }

    pub(crate) fn show_rocks(&mut self, world: &mut World, backend: &mut impl FullTierBackend) {
        let Self { grid, observers, settings, stages, tiers, arrivals, ticks, .. } = self;
        let (show_rocks, shown) = (&mut stages.show_rocks, &mut tiers.holdings.shown);
        show_rocks.note_watched(grid, arrivals.survey.watched.drain(..), arrivals.rocks.drain(..));
        show_rocks.note_near(world, shown, &mut stages.nearby.resting, budget(settings.tiers.wakes_per_tick));
        let audience = Audience { observers, hysteresis: settings.tiers.hysteresis, has_level: !backend.is_empty() };
        show_rocks.run(world, backend, shown, audience, *ticks);
    }

    pub(crate) fn count(&mut self, world: &mut World) {
        let counts = &mut self.report.counts;
        (counts.full, counts.simplified) = (count::<&Full>(world), count::<&Simplified>(world));
        (counts.dormant, counts.moving) = (count::<&Dormant>(world), count::<&Velocity>(world));
    }
}
