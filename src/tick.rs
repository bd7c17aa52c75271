//! A whole tick on a rapier `PhysicsWorld`.

use hecs::World;
use rapier3d::prelude::{EventHandler, PhysicsHooks, PhysicsWorld};

use crate::{Error, RapierBodies, Simulation, TickReport};

impl Simulation {
    /// Steps the rocks and `physics` together. Move your [`Observer`](crate::Observer)s before it. It
    /// fails as [`before_physics`](Self::before_physics) does, and then steps neither.
    pub fn tick(
        &mut self,
        world: &mut World,
        bodies: &mut RapierBodies,
        physics: &mut PhysicsWorld,
    ) -> Result<&TickReport, Error> {
        self.tick_with_events(world, bodies, physics, &(), &())
    }

    /// [`tick`](Self::tick), with the arguments of rapier's `step_with_events`.
    pub fn tick_with_events(
        &mut self,
        world: &mut World,
        bodies: &mut RapierBodies,
        physics: &mut PhysicsWorld,
        hooks: &dyn PhysicsHooks,
        events: &dyn EventHandler,
    ) -> Result<&TickReport, Error> {
        self.before_physics(world, &mut bodies.within(physics))?;
        physics.step_with_events(hooks, events);
        Ok(self.after_physics(world, &mut bodies.within(physics)))
    }
}
