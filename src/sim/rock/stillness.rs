//! A moving rock's progress towards sleep.

use crate::{
    contact::{EARTH, touching_distance},
    landscape::Pose,
    physics::Velocity,
};

/// Seconds that a rock must be still, under the Earth's gravity. A weaker pull takes longer to topple it.
const TIME: f32 = 0.4;
/// Seconds at the settle speed that make the radius of a rock's place: 2 cm by default.
const PLACE: f32 = 0.25;
/// Metres of radius below which a rock's place and speed shrink with it.
const PEBBLE: f32 = 0.2;
/// The share of the settle speed below which a rock is calm. To stay so for [`TIME`], it must be within a
/// quarter of a percent of its weight from balance. A ball that turns round on a slope is not.
const CALM: f32 = 0.125;
/// The same for a rock that floats, and for one that nothing pulls on and so nothing slows.
const AFLOAT: f32 = 0.25;
const ADRIFT: f32 = 0.01;
/// A rock that is jammed in an overlap, or trembles, waits this many times as long, in a place that is
/// this many times as wide. rapier can rock a body on a bend of the ground for good.
const PATIENCE: f32 = 5.0;
const LEEWAY: f32 = 3.0;
/// Touching distances that a support may shift before what lies on it wakes.
const SHIFT: f32 = 1.5;
/// Touching distances that a woken rock may sag while its contacts take up their loads again.
const SAG: f32 = 0.3;

/// What keeps a rock from falling, other than moving rocks.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Footing {
    None,
    /// The ground, the level or a resting rock.
    Solid,
    Water,
    /// Nothing pulls on it.
    Unneeded,
}

/// A rock at the end of a step.
pub struct Observation<'a> {
    pub pose: Pose,
    pub velocity: &'a Velocity,
    /// Metres.
    pub radius: f32,
    /// Metres a second squared.
    pub pull: f32,
    pub footing: Footing,
    pub overlaps: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Readiness {
    Moving,
    /// Enough to sleep in a heap, whose other rocks hold it.
    Still,
    /// Its island has been still for long enough to show that it is in balance.
    Balanced,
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
        let has_left = is_further(pose, self.anchor, radius, within);
        if has_left {
            *self = Self { anchor: pose, elapsed: 0.0 };
        }
        has_left
    }
}

#[inline]
fn is_further(pose: Pose, from: Pose, radius: f32, metres: f32) -> bool {
    let swung = (pose.rotation - from.rotation).length_squared() * 4.0 * radius * radius;
    pose.position.distance_squared(from.position).max(swung) > metres * metres
}

/// Whether a rock has left a pose, as far as what lies on it can tell.
pub fn has_shifted(pose: Pose, from: Pose, radius: f32) -> bool {
    is_further(pose, from, radius, SHIFT * touching_distance(radius))
}

#[derive(Clone, Copy, Debug)]
pub struct Stillness {
    narrow: Stay,
    wide: Stay,
    /// Seconds for which it has been calm, and for which its whole island has been still.
    calm_for: f32,
    island_still_for: f32,
    /// The narrow anchor is the pose in which it last slept.
    is_where_it_slept: bool,
    /// It has been still in a small island, and has kept its wide place since.
    pub is_on_trial: bool,
    /// As of the last step.
    pub readiness: Readiness,
    pub has_footing: bool,
}

impl Stillness {
    pub fn at(anchor: Pose) -> Self {
        let stay = Stay { anchor, elapsed: 0.0 };
        Self {
            narrow: stay,
            wide: stay,
            calm_for: 0.0,
            island_still_for: 0.0,
            is_where_it_slept: false,
            is_on_trial: false,
            readiness: Readiness::Moving,
            has_footing: false,
        }
    }

    pub fn woken_at(pose: Pose) -> Self {
        Self { is_where_it_slept: true, ..Self::at(pose) }
    }

    pub fn shift(&mut self, offset: glam::Vec3) {
        self.narrow.anchor.position += offset;
        self.wide.anchor.position += offset;
    }

    pub fn restart(&mut self) {
        (self.narrow.elapsed, self.wide.elapsed, self.calm_for, self.island_still_for) = (0.0, 0.0, 0.0, 0.0);
        self.readiness = Readiness::Moving;
    }

    /// For a rock whose island is not still.
    pub fn wait_for_island(&mut self) {
        self.island_still_for = 0.0;
    }

    /// For a rock whose backend says that it has come to rest.
    pub fn vouch(&mut self) {
        (self.readiness, self.has_footing) = (Readiness::Balanced, true);
    }

    /// For a rock that the caller moves, however little.
    pub fn forget_resting_pose(&mut self) {
        self.is_where_it_slept = false;
    }

    /// The pose to sleep in. A rock that was woken and is in balance gets its old one back, so that
    /// waking a stack, however often, never moves it.
    pub fn resting_pose(&self, pose: Pose, radius: f32) -> Pose {
        let is_back =
            self.is_where_it_slept && !is_further(pose, self.narrow.anchor, radius, SAG * touching_distance(radius));
        if is_back { self.narrow.anchor } else { pose }
    }

    /// `settle_speed` is in metres a second, and `timestep` in seconds.
    #[inline]
    pub fn advance(&mut self, seen: Observation, settle_speed: f32, timestep: f32) {
        let Observation { pose, velocity, radius, pull, footing, overlaps } = seen;
        let settle_speed = if radius < PEBBLE { settle_speed * radius / PEBBLE } else { settle_speed };
        self.has_footing = footing != Footing::None;
        if self.narrow.ends(pose, radius, settle_speed * PLACE) {
            self.wide.elapsed += timestep;
            self.wide.ends(pose, radius, settle_speed * PLACE * LEEWAY);
            (self.is_where_it_slept, self.calm_for) = (false, 0.0);
            if self.wide.elapsed == 0.0 {
                self.is_on_trial = false;
                return self.restart();
            }
        } else {
            self.narrow.elapsed += timestep;
            self.wide.elapsed += timestep;
        }

        let speed = velocity.linear.length().max(velocity.angular.length() * radius) / settle_speed;
        self.calm_for = if speed < CALM && !overlaps { self.calm_for + timestep } else { 0.0 };
        let balanced_if_slower = |limit: f32| match self.narrow.elapsed > TIME && speed < limit {
            true => Readiness::Balanced,
            false => Readiness::Moving,
        };
        self.readiness = match footing {
            Footing::Water => balanced_if_slower(AFLOAT),
            Footing::Unneeded => balanced_if_slower(ADRIFT),
            Footing::Solid | Footing::None => {
                self.under_weight(TIME * (EARTH / pull.abs()).sqrt(), speed < 1.0 && !overlaps)
            }
        };
        self.island_still_for =
            if self.readiness == Readiness::Moving { 0.0 } else { self.island_still_for + timestep };
    }

    /// `time` is [`TIME`] under this rock's pull.
    fn under_weight(&self, time: f32, is_slow: bool) -> Readiness {
        // A rock that was woken and has not left its place was in balance a moment ago.
        let calm_enough = if self.is_where_it_slept { time / 8.0 } else { time / 2.0 };
        let is_still = self.calm_for > calm_enough
            || (self.narrow.elapsed > time && is_slow)
            || self.wide.elapsed > time * PATIENCE;
        let wait = if self.calm_for > time { time / 2.0 } else { time * PATIENCE };
        match is_still {
            true if self.island_still_for > wait => Readiness::Balanced,
            true => Readiness::Still,
            false => Readiness::Moving,
        }
    }
}

#[cfg(test)]
mod tests {
    use glam::Vec3;

    use super::*;

    /// Tenths of a second until a rock is ready, if it ever is. `speed` is asked with the time.
    fn wait(readiness: Readiness, footing: Footing, pull: f32, overlaps: bool, speed: fn(f32) -> f32) -> Option<f32> {
        let (mut stillness, mut pose) = (Stillness::at(Pose::default()), Pose::default());
        let ready = (1..3000).map(|tick| tick as f32 / 100.0).find(|&time| {
            let velocity = &Velocity::linear(Vec3::X * speed(time));
            pose.position += velocity.linear * 0.01;
            stillness.advance(Observation { pose, velocity, radius: 0.3, pull, footing, overlaps }, 0.08, 0.01);
            stillness.readiness >= readiness
        });
        ready.map(|time| (time * 10.0).round())
    }

    #[test]
    fn balance_takes_longer_to_show_under_a_weak_pull_and_in_a_jam() {
        let on_ground = |pull, overlaps| wait(Readiness::Balanced, Footing::Solid, pull, overlaps, |_| 0.0);
        assert_eq!(
            [on_ground(9.81, false), on_ground(0.0981, false), on_ground(9.81, true)],
            [4.0, 40.0, 40.0].map(Some)
        );
    }

    #[test]
    fn a_rock_that_slides_or_drifts_goes_on() {
        assert_eq!(wait(Readiness::Still, Footing::Solid, 9.81, false, |_| 0.06), None);
        assert_eq!(wait(Readiness::Still, Footing::Unneeded, 0.0, false, |_| 0.005), None);
        assert!(wait(Readiness::Balanced, Footing::Unneeded, 0.0, false, |_| 0.0).is_some());
    }

    #[test]
    fn a_rock_that_turns_round_on_a_gentle_slope_is_still_but_never_in_balance() {
        let turning = |readiness| wait(readiness, Footing::Solid, 9.81, false, |time| 0.3 - 0.1 * time);
        assert!(turning(Readiness::Still).is_some());
        assert_eq!(turning(Readiness::Balanced), None);
    }
}
