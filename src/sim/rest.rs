//! The one rule for coming to rest, in both tiers: a rock has stayed in one place for a while, and
//! something that stays put holds it there.

use crate::{contact::EARTH, landscape::Pose, physics::Velocity};

/// Seconds in one place, under the Earth's gravity. A weaker pull takes longer to topple a rock.
const TIME: f32 = 0.4;
/// Seconds at the settle speed that make the radius of a place: 2 cm by default.
const PLACE: f32 = 0.25;
/// Metres of radius below which a rock's place and speed shrink with it.
const PEBBLE: f32 = 0.2;
/// With no pull, nothing slows a rock. It is still below this share of the settle speed.
const ADRIFT: f32 = 0.01;
/// A rock that is jammed in an overlap, or trembles, waits this many times as long, in a place that is
/// this many times as wide. rapier can rock a body on a bend of the ground for good.
const PATIENCE: f32 = 5.0;
const LEEWAY: f32 = 3.0;

/// What keeps a rock from falling.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Support {
    None,
    /// The ground, the level or a resting rock, against a pull of so many metres a second squared.
    Solid {
        pull: f32,
        overlaps: bool,
    },
    Water,
    /// Nothing pulls on it.
    Unneeded,
    /// Its backend says that it has come to rest.
    Vouched,
}

/// Where a rock has stayed, and for how many seconds.
#[derive(Clone, Copy, Debug)]
struct Stay {
    anchor: Pose,
    elapsed: f32,
}

impl Stay {
    /// Starts anew if a rock of this `radius` is more than `within` metres from the anchor, and says so.
    #[inline]
    fn ends(&mut self, pose: Pose, radius: f32, within: f32) -> bool {
        let swung = (pose.rotation - self.anchor.rotation).length_squared() * 4.0 * radius * radius;
        let has_left = pose.position.distance_squared(self.anchor.position).max(swung) > within * within;
        if has_left {
            *self = Self { anchor: pose, elapsed: 0.0 };
        }
        has_left
    }
}

/// A moving rock's progress towards rest.
#[derive(Clone, Copy, Debug)]
pub(super) struct Stillness {
    narrow: Stay,
    wide: Stay,
    /// In the last step it left its place, and got a new anchor.
    pub has_strayed: bool,
    /// As of the last step.
    pub support: Support,
}

fn scaled(settle_speed: f32, radius: f32) -> f32 {
    if radius < PEBBLE { settle_speed * radius / PEBBLE } else { settle_speed }
}

impl Stillness {
    pub fn at(anchor: Pose) -> Self {
        let stay = Stay { anchor, elapsed: 0.0 };
        Self { narrow: stay, wide: stay, has_strayed: false, support: Support::None }
    }

    pub fn restart(&mut self) {
        (self.narrow.elapsed, self.wide.elapsed, self.support) = (0.0, 0.0, Support::None);
    }

    /// Notes a step that ended at `pose`.
    #[inline]
    pub fn advance(&mut self, pose: Pose, radius: f32, settle_speed: f32, timestep: f32) {
        let place = scaled(settle_speed, radius) * PLACE;
        self.narrow.elapsed += timestep;
        self.wide.elapsed += timestep;
        self.has_strayed = self.narrow.ends(pose, radius, place);
        if self.has_strayed {
            self.wide.ends(pose, radius, place * LEEWAY);
        }
    }

    #[inline]
    pub fn may_rest(&self, velocity: &Velocity, radius: f32, settle_speed: f32) -> bool {
        let is_slower = |limit: f32| velocity.linear.length().max(velocity.angular.length() * radius) < limit;
        let speed = scaled(settle_speed, radius);
        match self.support {
            Support::None => false,
            Support::Solid { pull, overlaps } => {
                let time = TIME * (EARTH / pull.abs()).sqrt();
                self.wide.elapsed > time * PATIENCE || (self.narrow.elapsed > time && !overlaps && is_slower(speed))
            }
            Support::Water => self.narrow.elapsed > TIME && is_slower(speed * 0.25),
            Support::Unneeded => self.narrow.elapsed > TIME && is_slower(speed * ADRIFT),
            Support::Vouched => true,
        }
    }
}

#[cfg(test)]
mod tests {
    use glam::Vec3;

    use super::*;

    /// Seconds until a rock that creeps at `speed` may rest, if it ever does.
    fn wait(support: Support, speed: f32) -> Option<f32> {
        let (mut stillness, velocity) = (Stillness::at(Pose::default()), Velocity::linear(Vec3::X * speed));
        (1..3000).map(|tick| tick as f32 / 100.0).find(|&time| {
            stillness.advance(Pose::at(velocity.linear * time), 0.3, 0.08, 0.01);
            stillness.support = support;
            stillness.may_rest(&velocity, 0.3, 0.08)
        })
    }

    #[test]
    fn a_still_rock_rests_only_on_something_and_later_under_a_weak_pull() {
        let on_ground = |pull, overlaps| wait(Support::Solid { pull, overlaps }, 0.0).map(|time| (time * 10.0).round());
        assert_eq!(
            [on_ground(9.81, false), on_ground(0.0981, false), on_ground(9.81, true)],
            [4.0, 40.0, 20.0].map(Some)
        );
        assert_eq!(wait(Support::None, 0.0), None);
    }

    #[test]
    fn a_rock_that_slides_or_drifts_goes_on() {
        assert_eq!(wait(Support::Solid { pull: 9.81, overlaps: false }, 0.06), None);
        assert_eq!(wait(Support::Unneeded, 0.005), None);
        assert!(wait(Support::Unneeded, 0.0).is_some());
    }
}
