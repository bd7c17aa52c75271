//! The observers of one tick, and the distance rules.

use glam::{Vec2, Vec3, Vec3Swizzles};
use hecs::World;

use crate::{
    error::Error,
    limits::{check, check_vector},
    sim::{TierSettings, rock::Observer},
};

/// One bit per observer.
pub(crate) type ObserverSet = u64;

#[derive(Clone, Copy)]
pub(crate) struct Watcher {
    pub position: Vec3,
    pub full_radius: f32,
    pub simplified_radius: f32,
}

/// Metres past each radius of the observer for which that is least; negative inside it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Nearness {
    pub past_full: f32,
    pub past_simplified: f32,
    /// The index of the observer that `past_full` is from.
    pub observer: u8,
}

impl Nearness {
    pub fn earns_full(self) -> bool {
        self.past_full < 0.0
    }

    pub fn earns_simplified(self) -> bool {
        self.past_simplified < 0.0
    }

    pub fn keeps_full(self, hysteresis: f32) -> bool {
        self.past_full <= hysteresis
    }
}

#[derive(Default)]
pub(crate) struct Observers {
    /// Without those whose radii lie within another's.
    pub(crate) watchers: Vec<Watcher>,
    /// The x and z of all.
    pub(crate) places: Vec<Vec2>,
}

impl Observers {
    /// Reads the world's observers. If any is refused, the last good ones stay.
    pub(crate) fn gather(&mut self, world: &mut World, tiers: &TierSettings) -> Result<(), Error> {
        check("the number of observers", world.query_mut::<&Observer>().into_iter().len(), 0..=Observer::MAX)?;
        for observer in world.query_mut::<&Observer>() {
            check_vector("an observer's position", observer.position, 1e9)?;
            for radius in observer.full_radius.into_iter().chain(observer.simplified_radius) {
                check("an observer's radius", radius, 0.0..=TierSettings::MAX_RADIUS)?;
            }
        }
        self.watchers.clear();
        self.places.clear();
        for observer in world.query_mut::<&Observer>() {
            self.places.push(observer.position.xz());
            let full_radius = observer.full_radius.unwrap_or(tiers.full_radius);
            let simplified_radius = observer.simplified_radius.unwrap_or(tiers.simplified_radius).max(full_radius);
            let watcher = Watcher { position: observer.position, full_radius, simplified_radius };
            if !self.watchers.iter().any(|other| other.covers(&watcher)) {
                self.watchers.push(watcher);
            }
        }
        Ok(())
    }

    pub(crate) fn shift(&mut self, offset: Vec3) {
        self.watchers.iter_mut().for_each(|watcher| watcher.position += offset);
        self.places.iter_mut().for_each(|place| *place += offset.xz());
    }

    pub(crate) fn all(&self) -> ObserverSet {
        ObserverSet::MAX.unbounded_shr(ObserverSet::BITS - self.watchers.len() as u32)
    }

    /// `distance` gives the metres from an observer's position to the thing asked about.
    #[inline]
    pub(crate) fn nearness(&self, mut among: ObserverSet, distance: impl Fn(Vec3) -> f32) -> Nearness {
        let mut nearness = Nearness { past_full: f32::INFINITY, past_simplified: f32::INFINITY, observer: 0 };
        while among != 0 {
            let watcher = &self.watchers[among.trailing_zeros() as usize];
            let distance = distance(watcher.position);
            if distance - watcher.full_radius < nearness.past_full {
                (nearness.past_full, nearness.observer) =
                    (distance - watcher.full_radius, among.trailing_zeros() as u8);
            }
            nearness.past_simplified = lesser(nearness.past_simplified, distance - watcher.simplified_radius);
            among &= among - 1;
        }
        nearness
    }

    #[inline]
    pub(crate) fn nearness_of(&self, position: Vec3) -> Nearness {
        self.nearness(self.all(), |observer| observer.distance(position))
    }

    /// Whether any observer is within so many metres of a point.
    #[inline]
    pub(crate) fn are_within(&self, position: Vec3, distance: f32) -> bool {
        self.watchers.iter().any(|watcher| watcher.position.distance_squared(position) <= distance * distance)
    }

    /// Whether any observer keeps a rock there awake. It stops at the first that does.
    #[inline]
    pub(crate) fn keep_awake(&self, position: Vec3, hysteresis: f32) -> bool {
        self.watchers
            .iter()
            .any(|watcher| watcher.position.distance(position) - watcher.simplified_radius <= hysteresis)
    }
}

impl Watcher {
    fn covers(&self, other: &Self) -> bool {
        let apart = self.position.distance(other.position);
        apart + other.full_radius <= self.full_radius && apart + other.simplified_radius <= self.simplified_radius
    }
}

/// One instruction, where `f32::min` spends several on NaN.
#[inline]
fn lesser(a: f32, b: f32) -> f32 {
    if a < b { a } else { b }
}
