//! What the settings make happen as time passes: observers' walks, and blasts, craters and rocks that are placed.

use glam::{DVec2, DVec3, Vec3Swizzles};
use serde::{Deserialize, Serialize};

use crate::{
    Simulation,
    config::{Config, Walk},
};

pub(super) struct Route {
    /// Each point, and the metres to it from the first.
    points: Vec<(DVec2, f64)>,
    speed: f64,
}

impl Route {
    pub fn new(walk: &Walk) -> Self {
        let (mut last, mut along) = (walk.path[0], 0.0);
        let measure = |&point: &DVec2| {
            along += point.distance(std::mem::replace(&mut last, point));
            (point, along)
        };
        Self { points: walk.path.iter().map(measure).collect(), speed: walk.speed.into() }
    }

    /// From the world's centre.
    pub fn position(&self, time: f64) -> DVec2 {
        let walked = time * self.speed;
        let next = self.points.partition_point(|&(_, along)| along <= walked);
        let (from, start) = self.points[next - 1];
        self.points.get(next).map_or(from, |&(to, end)| from.lerp(to, (walked - start) / (end - start)))
    }
}

/// An entry of the settings that happens once, by its index. Saves store it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Cue {
    Placed(usize),
    Stack(usize),
    BrickWall(usize),
    Crater(usize),
    Blast(usize),
}

impl Cue {
    /// Its x and z in the world, and its radius. `None` if the settings no longer have it.
    fn place(self, config: &Config) -> Option<(DVec2, f32)> {
        match self {
            Self::Placed(index) => config.rocks.placed.get(index).map(|placed| (placed.position.xz(), placed.radius())),
            Self::Stack(index) => config.stacks.get(index).map(|stack| (stack.position.as_dvec2(), stack.radius)),
            Self::BrickWall(index) => config.brick_walls.get(index).map(|wall| (wall.position, wall.radius())),
            Self::Crater(index) => config.craters.get(index).map(|crater| (crater.position, crater.radius)),
            Self::Blast(index) => config.blasts.get(index).map(|blast| (blast.position.xz(), 0.0)),
        }
    }
}

pub(super) struct Script {
    /// Each with its tick, last first. In one tick, craters come before blasts.
    coming: Vec<(u64, Cue)>,
    /// Those that are due, in order. In a streamed world they wait until the origin is near enough to them.
    pub waiting: Vec<Cue>,
    /// The origin from which all that wait are too far.
    tried_from: Option<DVec3>,
}

impl Script {
    /// For a new world.
    pub fn new(config: &Config) -> Self {
        let placed = (0..config.rocks.placed.len()).map(Cue::Placed);
        let (stacks, walls) = (0..config.stacks.len(), 0..config.brick_walls.len());
        Self::resume(config, 0, placed.chain(stacks.map(Cue::Stack)).chain(walls.map(Cue::BrickWall)).collect())
    }

    /// For a world that has run so many `ticks`.
    pub fn resume(config: &Config, ticks: u64, mut waiting: Vec<Cue>) -> Self {
        // An f32 such as 0.1 is a hair over its decimal, which must not cost a tick.
        let tick = |time: f32| {
            (f64::from(time) * f64::from(config.time.tick_rate) * (1.0 - f64::from(f32::EPSILON))).ceil() as u64
        };
        let craters = config.craters.iter().enumerate().map(|(index, timed)| (tick(timed.time), Cue::Crater(index)));
        let blasts = config.blasts.iter().enumerate().map(|(index, timed)| (tick(timed.time), Cue::Blast(index)));
        let mut coming: Vec<_> = craters.chain(blasts).filter(|&(tick, _)| tick.max(1) > ticks).collect();
        coming.sort_by_key(|&(tick, _)| tick);
        coming.reverse();
        waiting.retain(|cue| cue.place(config).is_some());
        Self { coming, waiting, tried_from: None }
    }

    /// Adds the cues of a tick to those that wait.
    pub fn advance(&mut self, tick: u64) {
        while let Some((_, cue)) = self.coming.pop_if(|(due, _)| *due <= tick) {
            self.waiting.push(cue);
            self.tried_from = None;
        }
    }

    /// Takes the waiting cues that can happen about this origin.
    pub fn take_due(&mut self, config: &Config, origin: DVec3) -> Vec<Cue> {
        if self.tried_from.replace(origin) == Some(origin) {
            return Vec::new();
        }
        let is_in_reach = |(place, radius): (DVec2, f32)| {
            (place - origin.xz()).abs().max_element() + f64::from(radius) < f64::from(Simulation::FARTHEST_BODY)
        };
        self.waiting
            .extract_if(.., |cue| !config.world.streamed || cue.place(config).is_some_and(is_in_reach))
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_walk_passes_repeated_points_and_stays_at_its_last() {
        let path = vec![DVec2::ZERO, DVec2::ZERO, DVec2::X * 10.0, DVec2::splat(10.0)];
        let route = Route::new(&Walk { path, speed: 5.0 });
        assert_eq!(
            [0.0, 1.0, 3.0, 99.0].map(|time| route.position(time)),
            [DVec2::ZERO, DVec2::X * 5.0, DVec2::new(10.0, 5.0), DVec2::splat(10.0)]
        );
    }
}
