//! The field's description, and the simulation that is made from it.

use std::sync::atomic::{AtomicU32, Ordering};

use bevy::{ecs::change_detection::Tick, prelude::*};
use bevy_rapier3d::prelude::{CollisionGroups, TimestepMode};
use rockfield::{Error, Ground, RapierBodies, Scatter, Settings, Shapes, Simulation, hecs};

use crate::{bodies::BodyEntities, context::DefaultContext, tick::check_pace};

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
    predecessor: Option<InRapier>,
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
        self.scatters.drain(..).try_for_each(|scatter| self.simulation.scatter(&mut self.world, &scatter).map(drop))
    }

    /// Gives way to a field that holds a save, which has its scatters already.
    pub fn replace_with(&mut self, loaded: Self) {
        let predecessor = self.in_rapier.take().or(self.predecessor.take());
        *self = Self { scatters: Vec::new(), predecessor, ..loaded };
    }
}

pub(crate) struct InRapier {
    pub bodies: RapierBodies,
    ground: Entity,
}

/// When the description was last followed.
#[derive(Resource, Default)]
pub(crate) struct FollowedAt(Option<Tick>);

/// Whether the [`Field`] is that of the description, and is not about to be replaced.
pub(crate) fn is_current(world: &World) -> bool {
    let followed_at = world.get_resource::<FollowedAt>().and_then(|followed_at| followed_at.0);
    let (Some(description), Some(followed_at)) = (world.get_resource_ref::<RockField>(), followed_at) else {
        return false;
    };
    !description.last_changed().is_newer_than(followed_at, world.read_change_tick())
}

/// Makes the [`Field`] anew whenever its description has changed.
pub(crate) fn follow_description(world: &mut World) -> Result {
    let (was_current, now) = (is_current(world), world.change_tick());
    world.resource_mut::<FollowedAt>().0 = Some(now);
    if was_current {
        return Ok(());
    }
    if let Some(in_rapier) = world.remove_resource::<Field>().and_then(|old| old.in_rapier.or(old.predecessor)) {
        world.run_system_cached_with(leave_rapier, in_rapier)?;
    }
    if let Some(description) = world.get_resource() {
        let field = Field::new(description)?;
        world.insert_resource(field);
    }
    Ok(())
}

/// Takes out of bevy_rapier what a load has left there.
pub(crate) fn clear_predecessor(world: &mut World) -> Result {
    if let Some(in_rapier) = world.resource_mut::<Field>().predecessor.take() {
        world.run_system_cached_with(leave_rapier, in_rapier)?;
    }
    Ok(())
}

/// In the first tick, gives bevy_rapier the ground and scatters the rocks.
pub(crate) fn enter_rapier(
    mut commands: Commands,
    mut field: ResMut<Field>,
    mut context: DefaultContext,
    description: Res<RockField>,
    (mode, time): (Res<TimestepMode>, Res<Time<Fixed>>),
) -> Result {
    let Field { simulation, in_rapier: in_rapier @ None, .. } = &mut *field else { return Ok(()) };
    let (environment, gravity) = (simulation.environment(), context.configuration.gravity);
    check_pace(simulation.settings(), *mode, &time, gravity)?;
    let mut bodies =
        RapierBodies::for_sets(&mut context.colliders.colliders, gravity, environment.timestep, environment)?;
    let colliders = &mut context.colliders.colliders;
    bodies.set_rock_groups(colliders, description.collision_groups.into());
    let ground = commands.spawn((RockGround, Name::new("Rock ground"))).id();
    if let Some(collider) = bodies.ground() {
        colliders[collider].user_data = ground.to_bits().into();
    }

    *in_rapier = Some(InRapier { bodies, ground });
    Ok(field.strew()?)
}

fn leave_rapier(
    In(InRapier { bodies, ground }): In<InRapier>,
    mut commands: Commands,
    context: Option<DefaultContext>,
    mut entities: ResMut<BodyEntities>,
) {
    entities.release_all(&mut commands);
    commands.entity(ground).try_despawn();
    if let Some(mut context) = context {
        bodies.remove_from(context.sets());
    }
}
