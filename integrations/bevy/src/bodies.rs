//! bevy_rapier reads the user data of a body or a collider as an entity, and panics if it is none.
//! So each rock has an entity while it has a collider.

use bevy::{platform::collections::HashMap, prelude::*};
use bevy_rapier3d::{
    prelude::CollisionEvent,
    rapier::geometry::{ColliderHandle, CollisionEventFlags},
};
use rockfield::BodyId;

use crate::{
    RockId,
    context::DefaultContext,
    field::{Field, InRapier},
};

/// Ticks for which an entity outlasts its collider, so that a reader of its last event can still map it.
const GRACE: u64 = 2;

#[derive(Resource, Default)]
pub(crate) struct BodyEntities {
    of_rock: HashMap<RockId, (Entity, ColliderHandle)>,
    /// By a rock's entity: the collisions that have started and not stopped.
    collisions: HashMap<Entity, Vec<Collision>>,
    /// With the tick in which each lost its collider.
    departed: Vec<(Entity, u64)>,
}

struct Collision {
    between: [Entity; 2],
    flags: CollisionEventFlags,
}

impl BodyEntities {
    /// bevy_rapier drops the last event of a collider that it did not remove itself, so this writes it.
    fn stop_collisions(&mut self, entity: Entity, commands: &mut Commands) {
        for Collision { between: [first, second], flags } in self.collisions.remove(&entity).unwrap_or_default() {
            commands.write_message(CollisionEvent::Stopped(first, second, flags | CollisionEventFlags::REMOVED));
        }
    }

    pub fn release_all(&mut self, commands: &mut Commands) {
        let held = std::mem::take(&mut self.of_rock).into_values().map(|(entity, _)| entity);
        let departed = std::mem::take(&mut self.departed).into_iter().map(|(entity, _)| entity);
        for entity in held.chain(departed) {
            self.stop_collisions(entity, commands);
            commands.entity(entity).try_despawn();
        }
    }
}

/// Follows the colliders and bodies that this half of the tick made and removed.
pub(crate) fn name_bodies(
    mut commands: Commands,
    mut entities: ResMut<BodyEntities>,
    mut context: DefaultContext,
    field: Res<Field>,
) {
    let Field { world, simulation, in_rapier: Some(InRapier { bodies, .. }), .. } = &*field else { return };
    for &rock in bodies.changed_rocks() {
        let (id, collider) = (field.name(rock), bodies.collider_of(rock));
        if entities.of_rock.get(&id).map(|&(_, known)| known) != collider {
            if let Some((entity, _)) = entities.of_rock.remove(&id) {
                entities.stop_collisions(entity, &mut commands);
                entities.departed.push((entity, simulation.ticks()));
            }
            if let Some(collider) = collider {
                let entity = commands.spawn(id).id();
                entities.of_rock.insert(id, (entity, collider));
                entities.collisions.insert(entity, Vec::new());
                context.colliders.colliders[collider].user_data = entity.to_bits().into();
            }
        }
        if let (Some(&(entity, _)), Ok(body)) = (entities.of_rock.get(&id), world.get::<&BodyId>(rock))
            && let Some(body) = context.bodies.bodies.get_mut(bodies.handle(*body))
        {
            body.user_data = entity.to_bits().into();
        }
    }
}

pub(crate) fn note_collisions(mut entities: ResMut<BodyEntities>, mut events: MessageReader<CollisionEvent>) {
    for &event in events.read() {
        let (CollisionEvent::Started(first, second, flags) | CollisionEvent::Stopped(first, second, flags)) = event;
        for (entity, other) in [(first, second), (second, first)] {
            let Some(collisions) = entities.collisions.get_mut(&entity) else { continue };
            collisions.retain(|collision| !collision.between.contains(&other));
            if let CollisionEvent::Started(..) = event {
                collisions.push(Collision { between: [first, second], flags });
            }
        }
    }
}

pub(crate) fn despawn_departed(mut commands: Commands, mut entities: ResMut<BodyEntities>, field: If<Res<Field>>) {
    let now = field.simulation.ticks();
    for (entity, _) in entities.departed.extract_if(.., |&mut (_, tick)| tick + GRACE <= now) {
        commands.entity(entity).try_despawn();
    }
}
