//! The rocks and colliders that have appeared, and have yet to be fitted to each other.

use std::ops::Range;

use glam::Vec3;
use hecs::Entity;

use crate::{
    contact::with_room,
    landscape::{Pose, Scatter},
    physics::{Interference, LevelBackend, NewBody, Probe, Survey, Touch},
};

/// The rocks that one region has brought.
pub(crate) struct LoadedRocks {
    pub rocks: Vec<Entity>,
    /// Of their bounding spheres.
    pub bounds: [Vec3; 2],
    pub is_generated: bool,
}

impl LoadedRocks {
    pub fn new(is_generated: bool) -> Self {
        Self { rocks: Vec::new(), bounds: [Vec3::MAX, Vec3::MIN], is_generated }
    }

    pub fn add(&mut self, rock: Entity, position: Vec3, radius: f32) {
        self.rocks.push(rock);
        self.bounds = [self.bounds[0].min(position - radius), self.bounds[1].max(position + radius)];
    }

    /// Whether the level has anything near them. Most regions have not, and so their rocks need not ask one by one.
    pub fn concern(&self, level: &impl LevelBackend) -> bool {
        let [low, high] = self.bounds;
        let (pose, radius) = (Pose::at(low.midpoint(high)), low.distance(high) / 2.0 + 1.0);
        let all =
            NewBody { entity: Entity::DANGLING, shape: Default::default(), radius, mass: 1.0, pose, velocity: None };
        level.watches(&all) || level.obstacles()(pose.position, radius)
    }
}

pub(crate) struct Arrivals {
    /// Since the last tick.
    pub loaded: Vec<LoadedRocks>,
    /// The rocks of `spawn_all` since the last tick, and then those that a new collider has come to bear.
    pub rocks: Vec<Entity>,
    /// The ids that each plain scatter gave out since the last tick.
    pub scatters: Vec<(Range<u32>, Scatter)>,
    pub survey: Survey,
    /// Scratch.
    pub interference: Vec<(Entity, Interference)>,
    pub probes: Vec<Probe>,
    pub touches: Vec<Touch>,
}

impl Default for Arrivals {
    fn default() -> Self {
        Self {
            loaded: Vec::new(),
            rocks: Vec::new(),
            scatters: Vec::new(),
            survey: Survey::default(),
            interference: with_room(),
            probes: Vec::new(),
            touches: Vec::new(),
        }
    }
}

impl Arrivals {
    pub fn shift(&mut self, offset: Vec3) {
        self.loaded.iter_mut().for_each(|loaded| loaded.bounds = loaded.bounds.map(|corner| corner + offset));
    }
}
