//! Where some moving rocks are, and all that they can reach in their next step.

use glam::{IVec3, Vec3};
use rustc_hash::FxHashMap;

use crate::{landscape::Pose, physics::Velocity, sim::rock::Rock};

/// Metres a side of the cube whose rocks make a patch.
const ZONE: f32 = 16.0;
/// Metres about each rock, for what an impact may add to its travel.
const MARGIN: f32 = 1.5;
/// Steps of travel that count as its reach: the one that may be under way, and the next.
const STEPS_AHEAD: f32 = 2.0;

#[derive(Clone, Copy)]
pub(super) struct Bounds {
    pub low: Vec3,
    pub high: Vec3,
}

impl Bounds {
    const EMPTY: Self = Self { low: Vec3::MAX, high: Vec3::MIN };

    /// Of something of this `radius`, which moves by so many metres in a step.
    #[inline]
    pub fn reach(centre: Vec3, radius: f32, travel: f32) -> Self {
        Self { low: centre, high: centre }.widened(radius + MARGIN + STEPS_AHEAD * travel)
    }

    pub fn of_points(points: &[Vec3]) -> Self {
        points.iter().fold(Self::EMPTY, |bounds, &point| bounds.union(Self { low: point, high: point }))
    }

    #[inline]
    pub fn widened(self, metres: f32) -> Self {
        Self { low: self.low - metres, high: self.high + metres }
    }

    #[inline]
    fn union(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    pub fn overlaps(self, other: Self) -> bool {
        (self.low.cmple(other.high) & other.low.cmple(self.high)).all()
    }

    /// Metres, and zero inside.
    pub fn distance(self, point: Vec3) -> f32 {
        point.clamp(self.low, self.high).distance(point)
    }
}

/// The rocks of one zone.
#[derive(Clone, Copy)]
pub(super) struct Patch {
    pub bounds: Bounds,
    pub rocks: usize,
}

impl Patch {
    const EMPTY: Self = Self { bounds: Bounds::EMPTY, rocks: 0 };
}

#[derive(Clone, Copy)]
struct Zone {
    /// Holds every rock, whether the step under way has moved it yet or not.
    whole: Patch,
    /// Those that were added since the footprint was last renewed.
    fresh: Patch,
}

#[derive(Default)]
pub(super) struct Footprint(FxHashMap<IVec3, Zone>);

#[inline]
pub(super) fn zone_of(position: Vec3) -> IVec3 {
    (position / ZONE).as_ivec3()
}

impl Footprint {
    /// For a rock that has joined, or has moved. `timestep` is in seconds.
    #[inline]
    pub fn add(&mut self, rock: &Rock, pose: &Pose, velocity: &Velocity, timestep: f32) {
        let bounds = Bounds::reach(pose.position, rock.radius, velocity.linear.length() * timestep);
        let Zone { whole, fresh } =
            self.0.entry(zone_of(pose.position)).or_insert(Zone { whole: Patch::EMPTY, fresh: Patch::EMPTY });
        *fresh = Patch { bounds: fresh.bounds.union(bounds), rocks: fresh.rocks + 1 };
        *whole = Patch { bounds: whole.bounds.union(bounds), rocks: whole.rocks.max(fresh.rocks) };
    }

    /// Call it when every rock is about to be added again.
    pub fn begin_renewal(&mut self) {
        self.0.values_mut().for_each(|zone| zone.fresh = Patch::EMPTY);
    }

    /// Then drops the places that they have left.
    pub fn finish_renewal(&mut self) {
        self.0.retain(|_, zone| {
            zone.whole = zone.fresh;
            zone.fresh.rocks > 0
        });
    }

    pub fn remove(&mut self, zone: IVec3) -> Option<Patch> {
        Some(self.0.remove(&zone)?.whole)
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// In no order.
    pub fn patches(&self) -> impl Iterator<Item = (IVec3, Patch)> {
        self.0.iter().map(|(&key, zone)| (key, zone.whole))
    }
}
