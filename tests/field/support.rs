//! What resting rocks lie on, and how deep they lie in each other, measured by parry.

use std::collections::{HashMap, HashSet};

use rockfield::{
    RockState, Simulation,
    glam::Vec3,
    hecs::{Entity, World},
};

use super::{Engine, balance, heaps::gap};

/// Metres within which one thing can bear another, and the deepest that resting rocks may overlap.
pub const TOUCHING: f32 = 0.03;
/// A contact that points further down than this holds nothing up, even by friction.
const LOWEST_SUPPORT: f32 = -0.5;

/// The most rocks in an island that must be in balance as a whole. A heap holds by interlocking too.
const SMALL_ISLAND: usize = 512;

pub struct Survey<'a, E> {
    pub world: &'a World,
    pub simulation: &'a Simulation,
    pub engine: &'a E,
    /// Metres: the largest radius.
    pub largest: f32,
    pub anchored: &'a [u8],
}

impl<E: Engine> Survey<'_, E> {
    fn state(&self, rock: Entity) -> RockState {
        RockState::of(self.world, rock).unwrap()
    }

    /// Each rock that touches this one, with the gap and the direction from it to this one.
    fn touching(&self, rock: Entity) -> Vec<(Entity, f32, Vec3)> {
        let (state, shapes) = (self.state(rock), &self.simulation.environment().shapes);
        let near =
            self.simulation.rocks_within(self.world, state.pose.position, state.radius + self.largest + TOUCHING);
        let measure =
            |other| gap(shapes, &self.state(other), &state, TOUCHING).map(|(gap, direction)| (other, gap, direction));
        near.into_iter().filter(|&other| other != rock).filter_map(measure).collect()
    }

    /// It lies on the ground or the level, or floats, or nothing pulls on it.
    fn needs_no_rock(&self, rock: Entity) -> bool {
        let (state, environment) = (self.state(rock), self.simulation.environment());
        let (hull, centre) = (environment.shapes.hull(state.shape.unwrap()), state.pose.position);
        let floats = self.simulation.settings().water_level.is_some_and(|level| centre.y - state.radius < level)
            && state.mass.unwrap() <= hull.volume() * state.radius.powi(3) * 1000.0;
        let is_on_ground = environment.ground.as_ref().is_some_and(|ground| {
            let is_low = |offset: Vec3| {
                let point = centre + offset * state.radius;
                point.y - ground.height(point.x, point.z) < TOUCHING
            };
            // A ball's lowest point depends on the slope.
            let lean = (centre.y - ground.height(centre.x, centre.z)) < state.radius * 2.0;
            (hull.is_sphere() && lean)
                || hull.mesh().positions.iter().any(|&corner| is_low(state.pose.rotation * corner))
        });
        self.anchored.contains(&state.shape.unwrap().shape)
            || environment.gravity == 0.0
            || floats
            || is_on_ground
            || self.engine.touches_level(&state, &environment.shapes)
    }

    /// Of a rock that has just come to rest.
    pub fn check_settled(&self, rock: Entity, is_solid: bool) {
        let touching = self.touching(rock);
        let is_resting = |other| self.state(other).velocity.is_none();
        assert!(
            self.needs_no_rock(rock) || touching.iter().any(|&(other, ..)| is_resting(other)),
            "frozen in the air: {:?}",
            self.state(rock)
        );
        for (other, gap, _) in touching {
            let allowed = TOUCHING.max(0.05 * self.state(rock).radius.min(self.state(other).radius));
            assert!(
                !is_solid || !is_resting(other) || -gap < allowed,
                "{:?} rests {gap} m in {:?}",
                self.state(rock),
                self.state(other)
            );
        }
    }

    /// The rocks that a chain of touches joins to this one, if they are few and all asleep.
    fn sleeping_island(&self, first: Entity) -> Option<Vec<Entity>> {
        let mut island = vec![first];
        for next in 0.. {
            let Some(&rock) = island.get(next) else { break };
            if island.len() > SMALL_ISLAND || self.state(rock).velocity.is_some() {
                return None;
            }
            let new: Vec<_> = self
                .touching(rock)
                .into_iter()
                .map(|(other, ..)| other)
                .filter(|other| !island.contains(other))
                .collect();
            island.extend(new);
        }
        Some(island)
    }

    /// Nothing of a rock's island falls in plain rapier. Only rocks that have `settled` are let go there.
    pub fn check_balance(&self, rock: Entity, settled: &HashSet<Entity>) {
        let (environment, water_level) = (self.simulation.environment(), self.simulation.settings().water_level);
        let Some(island) = self.sleeping_island(rock).filter(|_| environment.gravity > 0.0) else { return };
        let (mut loose, mut fixed) = (Vec::new(), Vec::new());
        for (rock, state) in island.into_iter().map(|rock| (rock, self.state(rock))) {
            let is_loose = settled.contains(&rock) && !balance::is_held_otherwise(environment, water_level, &state);
            if is_loose { &mut loose } else { &mut fixed }.push(state);
        }
        if loose.is_empty() {
            return;
        }
        let fallen = balance::fallen(environment, &loose, &fixed, &self.engine.level());
        assert!(
            fallen.is_empty(),
            "{} of {} rocks fall in plain rapier, such as {:?}",
            fallen.len(),
            loose.len(),
            fallen[0]
        );
    }

    /// Every resting rock is at the top of a chain of support. A chain may end on a moving rock,
    /// which has yet to leave.
    pub fn check_chains(&self, rocks: &[Entity]) {
        let mut held: Vec<Entity> = rocks
            .iter()
            .copied()
            .filter(|&rock| self.state(rock).velocity.is_some() || self.needs_no_rock(rock))
            .collect();
        let mut hanging: HashSet<Entity> = rocks.iter().copied().collect();
        held.iter().for_each(|rock| _ = hanging.remove(rock));
        let mut borne: HashMap<Entity, Vec<Entity>> = HashMap::new();
        for &rock in &hanging {
            for (other, ..) in self.touching(rock).into_iter().filter(|(.., direction)| direction.y > LOWEST_SUPPORT) {
                borne.entry(other).or_default().push(rock);
            }
        }
        while let Some(below) = held.pop() {
            held.extend(borne.remove(&below).into_iter().flatten().filter(|rock| hanging.remove(rock)));
        }
        assert!(
            hanging.is_empty(),
            "{} rocks hang, such as {:?}",
            hanging.len(),
            hanging.iter().next().map(|&rock| self.state(rock))
        );
    }
}
