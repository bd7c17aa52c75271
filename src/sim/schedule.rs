//! The order of a tick. Each stage is also a method of its own, for tests.

use hecs::{Query, World};
use tracing::instrument;

use super::{
    Dormant, Full, Rock, Simplified, Simulation, TickReport,
    systems::{
        apply_forces::apply_forces,
        mutual_gravity::{half_kick, mutual_gravity},
        read_back::read_back,
        simplified_step::simplified_step,
        solve_contacts::solve_contacts,
        update_grid::update_grid,
        wake_nearby::wake_nearby,
    },
};
use crate::{
    error::Error,
    physics::{FullTierBackend, Velocity},
};

impl Simulation {
    /// The first half of a tick. Move your [`Observer`](crate::Observer)s before it.
    ///
    /// It fails, with nothing done, if there are more than 64 observers or one has a bad position or radius.
    #[instrument(skip_all)]
    pub fn before_physics(&mut self, world: &mut World, backend: &mut impl FullTierBackend) -> Result<(), Error> {
        self.observers.gather(world, &self.settings.tiers)?;
        let timestep = self.environment.timestep;
        self.report.open();
        self.forget_despawned(world);
        self.free_orphans(world, backend);
        if let Some(ground) = &self.environment.ground {
            self.stale_ground.drain(..).for_each(|region| backend.reshape_ground(ground, &region));
        }
        if std::mem::take(&mut self.has_new_materials) {
            backend.set_materials(&self.environment);
        }
        if std::mem::take(&mut self.has_new_rocks) {
            wake_nearby(world, &self.observers, &self.grid, self.ticks, &mut self.stages.nearby);
            if let Some(gravity) = &mut self.mutual {
                mutual_gravity(world, gravity);
            }
        }
        if self.mutual.is_some() {
            half_kick(world, self.environment.timestep);
        }
        apply_forces(world, &self.environment, self.settings.water_level);
        self.foresee_visitors(world, backend);
        self.promote(world, backend);
        self.find_contacts(world);
        // After the contacts, since a rock that they wake may be lying on the level.
        let Self { members, stages, .. } = self;
        stages.touch_level.run(world, backend, members, &stages.foresee_impacts.meetings, timestep);
        stages.foresee_impacts.meetings.clear();
        self.foresee_level(world, backend);
        self.promote(world, backend);

        let Self { members, stages, report, settings, .. } = self;
        solve_contacts(world, &mut members.graph);
        let limit = settings.impacts.limit as usize;
        stages.list_impacts.run(world, members, &stages.touch_level.touches, limit, &mut report.impacts);
        stages.hand_over.run(world, backend, &members.graph);
        stages.touch_level.hand_over(backend, &members.graph, timestep);
        self.is_solved = true;
        Ok(())
    }

    /// The second half of a tick, after the backend's step.
    pub fn after_physics(&mut self, world: &mut World, backend: &mut impl FullTierBackend) -> &TickReport {
        self.read_back(world, backend);
        self.simplified_step(world);
        if let Some(gravity) = &mut self.mutual {
            mutual_gravity(world, gravity);
            half_kick(world, self.environment.timestep);
        }
        self.update_grid(world);
        self.settle(world, backend);
        wake_nearby(world, &self.observers, &self.grid, self.ticks, &mut self.stages.nearby);
        self.update_tiers(world, backend);
        &self.report
    }

    /// One stage: copies the moving bodies' poses and velocities into their rocks.
    pub fn read_back(&mut self, world: &mut World, backend: &mut impl FullTierBackend) {
        let Self { members, environment, settings, tiers, is_solved, .. } = self;
        read_back(
            world,
            backend,
            &members.graph,
            environment,
            settings.tiers.settle_speed,
            *is_solved,
            &mut tiers.lost,
        );
    }

    /// One stage: moves each moving Simplified rock by a tick. Called alone, it first finds and
    /// solves their contacts, which [`before_physics`](Self::before_physics) otherwise does.
    pub fn simplified_step(&mut self, world: &mut World) {
        if !std::mem::take(&mut self.is_solved) {
            self.forget_despawned(world);
            apply_forces(world, &self.environment, self.settings.water_level);
            self.find_contacts(world);
            solve_contacts(world, &mut self.members.graph);
        }
        simplified_step(world, &self.members.graph, &self.environment, self.settings.tiers.settle_speed);
    }

    /// One stage: refiles the rocks that changed cell.
    pub fn update_grid(&mut self, world: &mut World) {
        update_grid(world, &mut self.grid, &mut self.report.open().moved);
    }

    /// One stage: brings calm rocks to rest. Run [`update_grid`](Self::update_grid) first.
    #[instrument(skip_all)]
    pub fn settle(&mut self, world: &mut World, backend: &mut impl FullTierBackend) {
        let Self { members, environment, settings, stages, report, mutual, .. } = self;
        // Under mutual gravity a still rock may yet be in free fall.
        if mutual.is_none() {
            stages.settle.run(world, backend, members, environment, settings.tiers.settle_speed, report);
        }
    }

    /// One stage: finds the rocks that are near an observer or about to meet something of yours, for
    /// [`update_tiers`](Self::update_tiers). It fails as [`before_physics`](Self::before_physics) does.
    pub fn wake_nearby(&mut self, world: &mut World, backend: &impl FullTierBackend) -> Result<(), Error> {
        self.observers.gather(world, &self.settings.tiers)?;
        wake_nearby(world, &self.observers, &self.grid, self.ticks, &mut self.stages.nearby);
        self.foresee_visitors(world, backend);
        self.foresee_level(world, backend);
        Ok(())
    }

    /// The last stage: moves rocks between tiers, and finishes the report.
    pub fn update_tiers(&mut self, world: &mut World, backend: &mut impl FullTierBackend) {
        self.report.open();
        self.free_orphans(world, backend);
        let Self { settings, observers, stages, tiers, report, .. } = self;
        let demand = stages.demand(&settings.tiers, observers);
        tiers.update_tiers(world, backend, demand, self.ticks, report);
        self.ticks += 1;
        self.count(world);
        self.report.finished = true;
    }

    fn foresee_visitors(&mut self, world: &mut World, backend: &impl FullTierBackend) {
        self.stages.foresee_impacts.of_visitors(world, backend, &self.grid, &self.observers, &self.environment);
    }

    fn foresee_level(&mut self, world: &mut World, backend: &impl FullTierBackend) {
        if self.stages.touch_level.is_solid {
            return;
        }
        let pool_has_room = self.tiers.bodies.len() < self.settings.tiers.pool_size as usize;
        self.stages.foresee_impacts.of_level(world, backend, pool_has_room, self.environment.timestep, self.ticks);
    }

    fn promote(&mut self, world: &mut World, backend: &mut impl FullTierBackend) {
        let Self { settings, observers, stages, tiers, report, .. } = self;
        let demand = stages.demand(&settings.tiers, observers);
        tiers.promote(world, backend, demand, report);
    }

    fn find_contacts(&mut self, world: &mut World) {
        let Self { members, grid, environment, stages, report, .. } = self;
        stages.find_contacts.run(world, members, grid, environment, &stages.foresee_impacts.meetings, report);
    }

    /// Takes the rocks that went through `World::despawn` out of the contact graph.
    fn forget_despawned(&mut self, world: &mut World) {
        let rocks = count::<()>(world);
        if std::mem::replace(&mut self.rock_count, rocks) != rocks {
            self.members.forget_others(|entity| world.satisfies::<&Rock>(entity));
        }
    }

    /// Removes the bodies of rocks that were despawned.
    fn free_orphans(&mut self, world: &mut World, backend: &mut impl FullTierBackend) {
        if count::<&Full>(world) != self.tiers.bodies.len() {
            let mut orphans: Vec<_> = self
                .tiers
                .bodies
                .extract_if(|&entity, _| !world.satisfies::<(&Rock, &Full)>(entity))
                .map(|(_, body)| body)
                .collect();
            orphans.sort_unstable();
            orphans.into_iter().for_each(|body| backend.remove(body));
        }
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
