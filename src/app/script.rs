//! What the settings make happen as time passes: observers' walks and timed blasts and craters.

use glam::Vec2;

use super::Action;
use crate::config::{Config, Walk};

pub(super) struct Route {
    /// Each point, and the metres to it from the first.
    points: Vec<(Vec2, f64)>,
    speed: f64,
}

impl Route {
    pub fn new(walk: &Walk) -> Self {
        let (mut last, mut along) = (walk.path[0], 0.0);
        let measure = |&point: &Vec2| {
            along += f64::from(point.distance(std::mem::replace(&mut last, point)));
            (point, along)
        };
        Self { points: walk.path.iter().map(measure).collect(), speed: walk.speed.into() }
    }

    pub fn position(&self, time: f64) -> Vec2 {
        let walked = time * self.speed;
        let next = self.points.partition_point(|&(_, along)| along <= walked);
        let (from, start) = self.points[next - 1];
        self.points.get(next).map_or(from, |&(to, end)| from.lerp(to, ((walked - start) / (end - start)) as f32))
    }
}

/// Each with its tick, last first. In one tick, craters come before blasts.
pub(super) fn actions(config: &Config) -> Vec<(u64, Action)> {
    // An f32 such as 0.1 is a hair over its decimal, which must not cost a tick.
    let tick = |time: f32| {
        (f64::from(time) * f64::from(config.time.tick_rate) * (1.0 - f64::from(f32::EPSILON))).ceil() as u64
    };
    let craters = config.craters.iter().map(|timed| (tick(timed.time), Action::Dig(timed.crater())));
    let blasts = config.blasts.iter().map(|timed| (tick(timed.time), Action::Blast(timed.blast())));
    let mut actions: Vec<_> = craters.chain(blasts).collect();
    actions.sort_by_key(|&(tick, _)| tick);
    actions.reverse();
    actions
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_walk_passes_repeated_points_and_stays_at_its_last() {
        let route =
            Route::new(&Walk { path: vec![Vec2::ZERO, Vec2::ZERO, Vec2::X * 10.0, Vec2::splat(10.0)], speed: 5.0 });
        assert_eq!(
            [0.0, 1.0, 3.0, 99.0].map(|time| route.position(time)),
            [Vec2::ZERO, Vec2::X * 5.0, Vec2::new(10.0, 5.0), Vec2::splat(10.0)]
        );
    }
}
