//! The field's description, and the simulation that is made from it.

use std::sync::atomic::{AtomicU32, Ordering};

use bevy::{ecs::change_detection::Tick, prelude::*};
use bevy_rapier3d::prelude::CollisionGroups;
use rockfield::{Error, Ground, RapierBodies, Scatter, Settings, Shapes, Simulation, hecs};

/// Describes the world of rocks. Changing or replacing it starts a new world in the next frame, and
/// removing it ends the world. To tune one that runs, use [`Rocks`](crate::Rocks).
#[derive(Resource, Clone)]
#[non_exhaustive]
pub struct RockField {
    /// Its tick rate and gravity must be bevy_rapier's.
    pub settings: Settings,
    /// `None` is open space, or a level of your colliders alone.
    pub ground: Option<Ground>,
    /// By default eight carved rocks.
    pub shapes: Shapes,
    /// Strewn in the first tick, clear of the colliders that you have by then. A streamed ground makes its own rocks.
    pub scatters: Vec<Scatter>,
    /// Of every rock's collider.
    pub collision_groups: CollisionGroups,
}

impl Default for RockField {
    fn default() -> Self {
        let settings = Settings::default();
        Self {
            shapes: Shapes::generate(settings.seed),
            settings,
            ground: None,
            scatters: Vec::new(),
            collision_groups: CollisionGroups::default(),
        }
    }
}

impl RockField {
    /// A ground with no rocks on it yet.
    pub fn new(ground: Ground) -> Self {
        Self { ground: Some(ground), ..Self::default() }
    }

    /// The same field with more rocks.
    pub fn with(mut self, scatter: Scatter) -> Self {
        self.scatters.push(scatter);
        self
    }
}

/// A rock, in any tier. The entity that bevy_rapier reports for a rock's collider has this component,
/// and so has the one that draws the rock. Both come and go, while the id lasts as long as the rock is
/// loaded. [`Rocks::key`](crate::Rocks::key) lasts longer.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[component(immutable)]
pub struct RockId {
    field: FieldId,
    entity: hecs::Entity,
}

/// Each [`Field`] has its own, so that no [`RockId`] of an old field names a rock of a new one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct FieldId(u32);

/// On the entity that bevy_rapier reports for the ground, and on those that draw it.
#[derive(Component, Clone, Copy, Debug)]
pub struct RockGround;

#[derive(Resource)]
pub(crate) struct Field {
    pub id: FieldId,
    pub world: hecs::World,
    pub simulation: Simulation,
    /// `None` until the first tick.
    pub in_rapier: Option<InRapier>,
    /// While a tick is under way: when its first half last changed bevy_rapier's context.
    pub begun_at: Option<Tick>,
    /// Those that have yet to be strewn.
    scatters: Vec<Scatter>,
    /// What the field that this one replaces has left in bevy_rapier, until the first tick.
    pub predecessor: Option<InRapier>,
}

impl Field {
    pub fn new(RockField { settings, ground, shapes, scatters, .. }: &RockField) -> Result<Self, Error> {
        static NEXT: AtomicU32 = AtomicU32::new(0);
        Ok(Self {
            id: FieldId(NEXT.fetch_add(1, Ordering::Relaxed)),
            world: hecs::World::new(),
            simulation: Simulation::new(settings.clone(), ground.clone(), shapes.clone())?,
            in_rapier: None,
            begun_at: None,
            scatters: scatters.clone(),
            predecessor: None,
        })
    }

    pub fn name(&self, entity: hecs::Entity) -> RockId {
        RockId { field: self.id, entity }
    }

    /// A rock of another field is one that is gone.
    pub fn entity(&self, rock: RockId) -> hecs::Entity {
        if rock.field == self.id { rock.entity } else { hecs::Entity::DANGLING }
    }

    /// Those that bevy_rapier has, which after a load are the old field's until the next tick.
    pub fn bodies(&self) -> Option<&RapierBodies> {
        self.in_rapier.as_ref().or(self.predecessor.as_ref()).map(|in_rapier| &in_rapier.bodies)
    }

    pub fn strew(&mut self) -> Result<(), Error> {
        self.scatters.drain(..).try_for_each(|scatter| self.simulation.scatter(&mut self.world, &scatter))
    }

    /// Gives way to a field that holds a save, which has its scatters already.
    pub fn replace_with(&mut self, loaded: Self) {
        let predecessor = self.in_rapier.take().or(self.predecessor.take());
        *self = Self { scatters: Vec::new(), predecessor, ..loaded };
    }
}

pub(crate) struct InRapier {
    pub bodies: RapierBodies,
    pub ground: Entity,
}
