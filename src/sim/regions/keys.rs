//! Reading and setting the keys and tags of rocks.

use hecs::{Entity, World};

use crate::{
    error::Error,
    physics::Velocity,
    sim::{
        Simulation,
        rock::{Generated, Rock, Tag, key_of},
    },
};

impl Simulation {
    /// A rock's lasting name. It is the same after a save and a load, and after its region has unloaded and come
    /// back, and no other rock of the world ever has it. In a fixed world it equals [`Rock::id`].
    pub fn key(&self, world: &World, entity: Entity) -> Result<u64, Error> {
        let mut query = world.query_one::<(&Rock, Option<&Generated>)>(entity);
        query.get().map(|(rock, generated)| key_of(rock, generated)).map_err(|_| Error::NotARock(entity))
    }

    /// What [`set_tag`](Self::set_tag) gave a rock.
    pub fn tag(&self, world: &World, entity: Entity) -> Option<u64> {
        world.get::<&Tag>(entity).ok().map(|tag| tag.0)
    }

    /// Gives a rock a number of yours, which is saved and streamed with it. `None` takes it away.
    pub fn set_tag(&mut self, world: &mut World, entity: Entity, tag: Option<u64>) -> Result<(), Error> {
        self.key(world, entity)?;
        match tag {
            Some(tag) => _ = world.insert_one(entity, Tag(tag)),
            None => _ = world.remove_one::<Tag>(entity),
        }
        self.report.rests.begun.extend((!world.satisfies::<&Velocity>(entity)).then_some(entity));
        Ok(())
    }
}
