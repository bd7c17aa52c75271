use hecs::{Entity, World};

use crate::{
    landscape::Shapes,
    sim::{
        TickReport,
        grid::Grid,
        lookup::{Lookup, Neighbour},
        moves,
    },
};

/// Metres within which two rocks count as touching.
pub(super) const CONTACT: f32 = 0.012;
/// A contact that points further down than this (the sine of its angle) holds nothing up. A level
/// one can, by friction.
const LOWEST_SUPPORT: f32 = -0.25;

pub(super) fn supports(below: &Neighbour, above: &Neighbour, shapes: &Shapes) -> bool {
    let gap = || below.rock.solid(*below.pose, shapes).gap(&above.rock.solid(*above.pose, shapes), CONTACT);
    below.is_within(above, CONTACT) && gap().is_some_and(|gap| gap.direction.y > LOWEST_SUPPORT)
}

/// Ends the rest of all that the `started` rocks support, and of what those support, in any tier.
/// Empties `started`, and returns whether anything fell.
pub(in crate::sim) fn lose_support(
    world: &mut World,
    started: &mut Vec<Entity>,
    grid: &Grid,
    lookup: &mut Lookup,
    shapes: &Shapes,
    scratch: &mut Vec<(u32, Entity)>,
    report: &mut TickReport,
) -> bool {
    let mut any = false;
    while !started.is_empty() {
        let rocks = lookup.rocks(world);
        for below in started.drain(..).filter_map(|entity| rocks.get(entity)) {
            grid.near(below.pose.position, below.rock.radius + CONTACT, |entity| {
                if let Some(above) = rocks.get(entity)
                    && above.velocity.is_none()
                    && supports(&below, &above, shapes)
                {
                    scratch.push((above.rock.id, entity));
                }
            });
        }
        scratch.sort_unstable();
        started.extend(
            scratch.drain(..).map(|(_, entity)| entity).filter(|&entity| moves::start(world, entity, grid, report)),
        );
        any |= !started.is_empty();
    }
    any
}
