//! Finds the supports of rocks that were spawned at rest, and lets fall those that have none.

use glam::Vec3;
use hecs::{Entity, Satisfies, View, World};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use tracing::instrument;

use super::Unrecorded;
use crate::{
    contact::touching_distance,
    landscape::Pose,
    physics::{Environment, Solid, SolidTree},
    sim::{
        Simulation,
        grid::{CellKey, Grid},
        rock::{Departure, Immersion, Motion, Rock},
        supports::Bearer,
    },
};

/// In touching distances: the widest gap to a support.
const REACH: f32 = 3.0;

/// What a rock touches.
struct Touches {
    rock: Entity,
    bearers: Vec<Bearer>,
    /// The rocks that are under it.
    under: Vec<Entity>,
    /// It lies on the ground, or floats, or nothing pulls on it.
    needs_no_rock: bool,
}

struct Search<'a> {
    rocks: View<'a, (&'a Rock, &'a Pose, Satisfies<&'a Motion>)>,
    grid: &'a Grid,
    environment: &'a Environment,
    water_level: Option<f32>,
}

fn reach(radius: f32) -> f32 {
    REACH * touching_distance(radius)
}

impl Search<'_> {
    fn solid(&self, entity: Entity) -> Option<(Entity, Solid<'_>, Bearer)> {
        let (rock, &pose, is_moving) = self.rocks.get(entity)?;
        let bearer = match rock.is_anchored {
            true => Bearer::Anchored(entity),
            false => Bearer::Rock { rock: entity, pose, is_moving },
        };
        Some((entity, rock.solid(pose, &self.environment.shapes), bearer))
    }

    /// For rocks that lie close together. It leaves out those that touch only the ground.
    fn touches(&self, rocks: &[Entity]) -> Vec<Touches> {
        let rocks: Vec<_> = rocks.iter().filter_map(|&rock| self.solid(rock)).collect();
        let (mut low, mut high) = (Vec3::MAX, Vec3::MIN);
        for (_, Solid { pose, radius, .. }, _) in &rocks {
            low = low.min(pose.position - (radius + reach(*radius)));
            high = high.max(pose.position + (radius + reach(*radius)));
        }
        let mut others = Vec::new();
        self.grid.in_box([low, high], |other| others.extend(self.solid(other)));
        others.retain(|(_, Solid { pose, radius, .. }, _)| {
            pose.position.clamp(low, high).distance(pose.position) < *radius
        });
        let tree = SolidTree::new(others.iter().map(|(_, solid, _)| solid));

        let touches = rocks.iter().map(|(rock, solid, _)| {
            let (mut touches, pull) = self.touches_of_ground(*rock, solid);
            let near = tree.near(solid.pose.position, solid.radius + reach(solid.radius));
            for (other, theirs, bearer) in
                near.iter().map(|&index| &others[index as usize]).filter(|other| other.0 != *rock)
            {
                if let Some(gap) = theirs.gap(solid, reach(solid.radius.min(theirs.radius))) {
                    touches.bearers.push(*bearer);
                    touches.under.extend((gap.direction.y * pull > 0.0).then_some(*other));
                }
            }
            touches
        });
        touches
            .filter(|touches| {
                !touches.needs_no_rock || touches.bearers.iter().any(|bearer| !matches!(bearer, Bearer::Ground))
            })
            .collect()
    }

    /// With the pull on it, in metres a second squared.
    fn touches_of_ground(&self, entity: Entity, solid: &Solid) -> (Touches, f32) {
        let Solid { hull, radius, pose, .. } = *solid;
        let immersion = self.rocks.get(entity).map(|(rock, ..)| Immersion::of(rock, &pose, self.water_level, hull));
        let immersion = immersion.unwrap_or(Immersion::DRY);
        let (ground, pull) = (self.environment.ground.as_ref(), self.environment.gravity * immersion.weight());
        let is_on_ground = ground.is_some_and(|ground| hull.clearance(pose, radius, ground) < reach(radius));
        let needs_no_rock = is_on_ground || pull == 0.0 || immersion.is_afloat();
        let bearers = Vec::from_iter(is_on_ground.then_some(Bearer::Ground));
        (Touches { rock: entity, bearers, under: Vec::new(), needs_no_rock }, pull)
    }
}

/// The rocks from which no chain leads down to the ground, the level or a rock that is held already.
fn hanging(all: &[Touches], on_level: &[Entity]) -> FxHashSet<Entity> {
    let mut hanging: FxHashSet<Entity> = all.iter().filter(|rock| !rock.needs_no_rock).map(|rock| rock.rock).collect();
    on_level.iter().for_each(|rock| _ = hanging.remove(rock));
    let mut loads: FxHashMap<Entity, Vec<Entity>> = FxHashMap::default();
    for Touches { rock, under, .. } in all {
        under.iter().for_each(|&under| loads.entry(under).or_default().push(*rock));
    }
    let mut held: Vec<Entity> = loads.keys().copied().filter(|rock| !hanging.contains(rock)).collect();
    while let Some(rock) = held.pop() {
        held.extend(loads.remove(&rock).into_iter().flatten().filter(|load| hanging.remove(load)));
    }
    hanging
}

impl Simulation {
    /// Call it once the colliders under the new rocks are known. A rock that may or may not be held is
    /// woken, and keeps its pose if it is.
    #[instrument(skip_all)]
    pub(crate) fn find_supports(&mut self, world: &mut World) {
        if self.unrecorded.rocks.is_empty() {
            return;
        }
        let Unrecorded { mut rocks, on_level, vacated } = std::mem::take(&mut self.unrecorded);
        rocks.retain(|&rock| world.satisfies::<hecs::Without<&Rock, &Motion>>(rock));
        let all = self.search_supports(world, &rocks);
        for Touches { rock, bearers, .. } in &all {
            self.supports.record(*rock, bearers.iter().copied(), None);
        }
        let hanging = hanging(&all, &on_level);
        all.iter().filter(|rock| hanging.contains(&rock.rock)).for_each(|rock| self.wake(world, rock.rock));

        // The hull of a rock that has gone is not known, so it may have held all that reach into its sphere.
        rocks.sort_unstable();
        for Departure { position, radius } in vacated {
            let (shapes, within) = (&self.environment.shapes, reach(radius));
            let reaches =
                |rock: &Rock, pose: &Pose| rock.solid(*pose, shapes).gap_from_ball(position, radius, within).is_some();
            let mut near = self.select(world, position, radius + within, reaches);
            near.retain(|rock| rocks.binary_search(rock).is_ok());
            near.into_iter().for_each(|rock| self.wake(world, rock));
        }
    }

    /// Cell by cell, in the order in which the rocks first name them.
    fn search_supports(&self, world: &mut World, rocks: &[Entity]) -> Vec<Touches> {
        let (grid, environment, water_level) = (&self.grid, &self.environment, self.settings.water_level);
        let search = Search { rocks: world.view_mut(), grid, environment, water_level };
        let (mut cells, mut places) = (Vec::<Vec<Entity>>::new(), FxHashMap::<CellKey, usize>::default());
        for (entity, solid, _) in rocks.iter().filter_map(|&rock| search.solid(rock)) {
            let place = *places.entry(grid.key(solid.pose.position, solid.radius)).or_insert(cells.len());
            cells.resize_with(cells.len().max(place + 1), Vec::new);
            cells[place].push(entity);
        }
        cells.par_iter().flat_map_iter(|rocks| search.touches(rocks)).collect()
    }
}
