//! Looks a few ticks ahead, for rocks that a visitor is about to meet.
//!
//! Such a rock leaves its rest only if its hull is about to be hit, so a near miss moves nothing.

use glam::Vec3;
use hecs::{Entity, World};
use rustc_hash::FxHashSet;
use tracing::instrument;

use crate::{
    contact::with_room,
    physics::{Environment, Gap, HEAVIEST, LevelBackend, Velocity, Visitor},
    sim::{
        grid::Grid,
        rock::{Lookup, Neighbour},
    },
};

/// Ticks ahead at which a marked visitor claims a body, and at which a rest ends.
const CLAIM_TICKS: f32 = 3.0;
const HIT_TICKS: f32 = 1.5;
/// Metres within which a visitor touches a rock.
const TOUCH: f32 = 0.012;
/// Metres from a marked visitor within which a rock keeps its body.
const HOLD: f32 = 0.2;
/// Metres a second below which a visitor has no impact on a rock that moves already.
const LEAST_IMPACT_SPEED: f32 = 2.0;

/// A rock that a visitor touches, or is about to hit.
pub(crate) struct Meeting {
    pub rock: Entity,
    rock_id: u32,
    /// At which the visitor closes on it.
    pub velocity: Vec3,
    /// The visitor's kilograms.
    pub mass: f32,
}

pub(crate) struct ForeseeImpacts {
    /// The rocks that a marked visitor needs a body for.
    pub needs: FxHashSet<Entity>,
    /// By visitor, and then by rock id.
    pub meetings: Vec<Meeting>,
    visitors: Vec<Visitor>,
    lookup: Lookup,
}

impl Default for ForeseeImpacts {
    fn default() -> Self {
        let needs = FxHashSet::with_capacity_and_hasher(256, Default::default());
        Self { needs, meetings: with_room(), visitors: with_room(), lookup: Lookup::default() }
    }
}

impl ForeseeImpacts {
    /// Starts both lists anew, with what the visitors are about to meet.
    #[instrument(name = "foresee_impacts", skip_all)]
    pub fn run(&mut self, world: &mut World, level: &impl LevelBackend, grid: &Grid, environment: &Environment) {
        self.needs.clear();
        self.meetings.clear();
        level.visitors(&mut self.visitors);
        let (rocks, timestep) = (self.lookup.rocks(world), environment.timestep);
        for visitor in self.visitors.drain(..) {
            let (first, horizon) = (self.meetings.len(), CLAIM_TICKS * timestep);
            let path = visitor.velocity.linear * horizon;
            // Twice the path's half-length, for rocks that come the other way.
            grid.near(visitor.centre + path * 0.5, visitor.radius + path.length() + HOLD, |entity| {
                let Some(other) = rocks.get(entity).filter(|other| spheres_will_meet(&visitor, other, horizon)) else {
                    return;
                };
                let fastest = fastest_approach(&visitor, &other);
                let may_hit = visitor.mass > 0.0 && (other.velocity.is_none() || fastest >= LEAST_IMPACT_SPEED);
                let within = match (visitor.promotes, may_hit) {
                    (true, _) => fastest * horizon + if other.full { HOLD } else { 2.0 * TOUCH },
                    (false, true) => fastest * HIT_TICKS * timestep + 2.0 * TOUCH,
                    (false, false) => return,
                };
                let Some(gap) = level.gap(&visitor, &other.rock.solid(*other.pose, &environment.shapes), within) else {
                    return;
                };
                if visitor.promotes {
                    self.needs.insert(entity);
                }
                if may_hit {
                    self.meetings.extend(meet(&visitor, entity, &other, gap, timestep));
                }
            });
            self.meetings[first..].sort_unstable_by_key(|meeting| meeting.rock_id);
        }
    }
}

/// Within `horizon` seconds.
#[inline]
fn spheres_will_meet(visitor: &Visitor, other: &Neighbour, horizon: f32) -> bool {
    let offset = other.pose.position - visitor.centre;
    let path = (visitor.velocity.linear - other.velocity.map_or(Vec3::ZERO, |velocity| velocity.linear)) * horizon;
    let closest = (offset.dot(path) / path.length_squared().max(1e-12)).clamp(0.0, 1.0);
    offset.distance_squared(path * closest) < (visitor.radius + other.rock.radius + HOLD).powi(2)
}

/// The most metres a second at which a visitor's surface could near a rock's.
fn fastest_approach(visitor: &Visitor, other: &Neighbour) -> f32 {
    let theirs: Velocity = other.velocity.copied().unwrap_or_default();
    let turning = visitor.velocity.angular.length() + theirs.angular.length();
    visitor.velocity_at(other.pose.position).distance(theirs.linear) + turning * other.rock.radius
}

fn meet(visitor: &Visitor, rock: Entity, other: &Neighbour, gap: Gap, timestep: f32) -> Option<Meeting> {
    let theirs = other.velocity.map_or(Vec3::ZERO, |velocity| velocity.at(gap.point - other.pose.position));
    let closing_speed = (visitor.velocity_at(gap.point) - theirs).dot(gap.direction).max(0.0);
    // A visitor may be pushing without moving, so a touch is a hit.
    (gap.distance < closing_speed * HIT_TICKS * timestep + TOUCH).then(|| Meeting {
        rock,
        rock_id: other.rock.id,
        velocity: gap.direction * closing_speed,
        mass: visitor.mass.min(HEAVIEST),
    })
}
