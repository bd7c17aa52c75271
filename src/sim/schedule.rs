//! The order of a tick.

use hecs::World;
use tracing::instrument;

use super::{Simulation, TickReport};
use crate::{error::Error, physics::FullTierBackend};

impl Simulation {
    /// The first half of a tick. Move your [`Observer`](crate::Observer)s before it.
    ///
    /// It fails, with nothing done, if there are more than 64 observers or one has a bad position or
    /// radius, if the backend has another gravity or timestep, or if the world is another simulation's. In a
    /// streamed world it also fails if an observer is too far from the origin, or a region cannot be read.
    #[instrument(skip_all)]
    pub fn before_physics(&mut self, world: &mut World, backend: &mut impl FullTierBackend) -> Result<(), Error> {
        self.begin_tick(world, backend)?;
        self.follow_departures(world);
        self.update_backend(backend);
        self.follow_bodies(world, backend);
        self.follow_supports(world, backend);
        self.survey_level(world, backend);
        self.stream(world, backend)?;
        self.follow_level(world, backend);
        self.send_ground(backend);
        self.regroup(world, backend);
        self.find_new_nearby(world);
        self.attract_before_step(world);
        self.apply_forces(world);
        self.foresee_impacts(world, backend);
        self.promote(world, backend);
        self.find_contacts(world);
        self.claim_contacts(world, backend);
        self.touch_level(backend);
        self.solve_contacts();
        self.list_impacts(world, backend);
        self.hand_over(world, backend);
        self.show_rocks(world, backend);
        self.begin_step(backend);
        Ok(())
    }

    /// The second half of a tick, after the backend's step. It does nothing to a world that holds another simulation's
    /// rocks, which the first half has refused.
    pub fn after_physics(&mut self, world: &mut World, backend: &mut impl FullTierBackend) -> &TickReport {
        if self.check_world(world).is_err() {
            return &self.report;
        }
        self.follow_departures(world);
        self.read_back(world, backend);
        self.simplified_step(world);
        self.break_rocks(world);
        self.attract_after_step(world);
        self.update_grid(world);
        self.settle(world, backend);
        self.step_far(world, backend);
        self.find_nearby(world);
        self.update_tiers(world, backend);
        &self.report
    }
}
