//! The order of a tick. Each stage is also a method of its own, for tests.

use hecs::{Query, World};
use tracing::instrument;

use super::{
    Dormant, Full, Rock, Simplified, Simulation, TickReport,
    systems::{
        apply_forces::apply_forces,
        foresee_impacts::foresee_impacts,
        lose_support::lose_support,
        mutual_gravity::{half_kick, mutual_gravity},
        read_back::read_back,
        settle::settle,
        simplified_step::simplified_step,
        update_grid::update_grid,
        update_tiers::{Pass, update_tiers},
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
        self.report.open();
        self.free_orphans(world, backend);
        if std::mem::take(&mut self.disturbed) {
            self.find_claims(world, backend);
            self.apply_claims(world, backend, Pass::PromoteOnly);
            self.mutual.iter_mut().for_each(|gravity| mutual_gravity(world, gravity));
        }
        if self.mutual.is_some() {
            half_kick(world, self.environment.timestep);
        }
        apply_forces(world, backend, &self.environment, self.settings.water_level, &mut self.scratch.driven);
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
        self.find_claims(world, backend);
        self.update_tiers(world, backend);
        &self.report
    }

    /// One stage: copies the moving bodies' poses and velocities into their rocks.
    pub fn read_back(&mut self, world: &mut World, backend: &mut impl FullTierBackend) {
        read_back(world, backend, &self.environment, &mut self.tiers.lost);
    }

    /// One stage: moves each moving Simplified rock by a tick.
    pub fn simplified_step(&mut self, world: &mut World) {
        simplified_step(world, &self.environment, self.settings.water_level, self.settings.tiers.settle_speed);
    }

    /// One stage: refiles the rocks that changed cell.
    pub fn update_grid(&mut self, world: &mut World) {
        update_grid(world, &mut self.grid, &mut self.report.open().moved);
    }

    /// One stage: brings calm rocks to rest. Run [`update_grid`](Self::update_grid) first.
    pub fn settle(&mut self, world: &mut World, backend: &mut impl FullTierBackend) {
        let Self { grid, lookup, environment, settling, scratch, report, .. } = self;
        settle(world, backend, grid, lookup, &environment.shapes, self.ticks, settling, &mut scratch.started, report);
    }

    /// One stage: finds the rocks that are near an observer or about to collide, for
    /// [`update_tiers`](Self::update_tiers). It fails as [`before_physics`](Self::before_physics) does.
    pub fn wake_nearby(&mut self, world: &mut World, backend: &impl FullTierBackend) -> Result<(), Error> {
        self.observers.gather(world, &self.settings.tiers)?;
        self.find_claims(world, backend);
        Ok(())
    }

    /// The last stage: moves rocks between tiers, and finishes the report.
    pub fn update_tiers(&mut self, world: &mut World, backend: &mut impl FullTierBackend) {
        self.report.open();
        self.free_orphans(world, backend);
        self.apply_claims(world, backend, Pass::EndOfTick(self.ticks));
        (self.tiers.promoted, self.tiers.woken) = (0, 0);
        self.ticks += 1;
        self.count(world);
        self.report.finished = true;
    }

    fn find_claims(&mut self, world: &mut World, backend: &impl FullTierBackend) {
        let Self { grid, lookup, environment, impacts, .. } = self;
        wake_nearby(world, &self.observers, grid, lookup, &mut self.nearby);
        let room = (self.settings.tiers.pool_size as usize).saturating_sub(self.tiers.bodies.len());
        foresee_impacts(world, backend, grid, lookup, environment, room, self.ticks, impacts);
    }

    fn apply_claims(&mut self, world: &mut World, backend: &mut impl FullTierBackend, pass: Pass) {
        let Self { settings, observers, nearby, impacts, grid, tiers, scratch, report, .. } = self;
        update_tiers(
            world,
            backend,
            &settings.tiers,
            observers,
            nearby,
            impacts,
            grid,
            pass,
            tiers,
            &mut scratch.started,
            report,
        );
        for body in self.impacts.crossing.iter().filter_map(|entity| self.tiers.bodies.get(entity)) {
            backend.brace(*body);
        }
        self.disturbed |= self.drop_supported(world);
    }

    /// Ends the rest of what `scratch.started` supports. Returns whether there was any.
    pub(super) fn drop_supported(&mut self, world: &mut World) -> bool {
        let Self { grid, lookup, environment, scratch, report, .. } = self;
        lose_support(world, &mut scratch.started, grid, lookup, &environment.shapes, &mut scratch.by_id, report)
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
