//! What names a rock for longer than its entity does.

use hecs::{Entity, World};

use crate::{
    error::Error,
    landscape::Region,
    physics::Velocity,
    sim::{Rock, Simulation},
};

/// On a rock of a streamed world's generator: its key. Any other rock's key is its id.
pub(crate) struct Generated(pub u64);

/// On a rock that the game has tagged.
pub(super) struct Tag(pub u64);

/// Keys from here on are generated. All keys are below 2^53, so they survive a reader that parses them as f64.
pub(super) const FIRST_GENERATED: u64 = 1 << 52;

impl Generated {
    /// Of the rock that a region generates at this index.
    pub(super) fn key(region: Region, index: usize) -> u64 {
        let [x, z] = [region.x, region.z].map(|place| u64::from(place as u16));
        FIRST_GENERATED | x << 36 | z << 20 | index as u64
    }
}

#[inline]
pub(crate) fn key_of(rock: &Rock, generated: Option<&Generated>) -> u64 {
    generated.map_or(rock.id.into(), |generated| generated.0)
}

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
