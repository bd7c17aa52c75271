//! Moves Bevy's entities with the origin of a streamed world.

use bevy::prelude::*;

use crate::{context::DefaultContext, field::Field};

/// The origin of a streamed world has moved to its observers. Every `Transform` without a parent has been moved to
/// match, and so has bevy_rapier's world. Add the offset to any other position that you keep.
#[derive(Message, Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct OriginShift {
    /// Metres.
    pub offset: Vec3,
}

/// Put this on an entity without a parent whose `Transform` is no place in the world, such as a 2D camera.
#[derive(Component, Clone, Copy, Debug, Default)]
pub struct IgnoresOriginShift;

type InTheWorld = (Without<ChildOf>, Without<IgnoresOriginShift>);

pub(crate) fn recentre(
    mut field: ResMut<Field>,
    mut context: DefaultContext,
    mut roots: Query<(Entity, &mut Transform), InTheWorld>,
    (children, mut places): (Query<&Children>, Query<&mut GlobalTransform>),
    mut shifts: MessageWriter<OriginShift>,
) -> Result {
    let Field { world, simulation, in_rapier: Some(in_rapier), .. } = &mut *field else { return Ok(()) };
    let offset = simulation.recentre(world, &mut in_rapier.bodies.within_sets(context.sets()))?;
    if offset == Vec3::ZERO {
        return Ok(());
    }
    for (root, mut transform) in &mut roots {
        transform.translation += offset;
        // bevy_rapier reads these before Bevy next propagates transforms.
        for entity in children.iter_descendants(root).chain([root]) {
            if let Ok(mut place) = places.get_mut(entity) {
                *place = GlobalTransform::from_translation(offset) * *place;
            }
        }
    }
    shifts.write(OriginShift { offset });
    Ok(())
}
