//! Looks a few ticks ahead, for rocks that are about to meet something of the caller's.
//!
//! Such a rock claims a body. It leaves its rest only if its hull is about to be hit, so a near miss
//! moves nothing.

use glam::Vec3;
use hecs::{Entity, Satisfies, World};
use rustc_hash::FxHashSet;
use tracing::instrument;

use super::Slice;
use crate::{
    contact::with_room,
    landscape::Pose,
    physics::{Environment, FullTierBackend, Velocity, Visitor},
    sim::{
        Full, Motion, Rock,
        grid::Grid,
        lookup::{Lookup, Neighbour},
        observers::Observers,
    },
};

/// Ticks ahead at which a body is claimed, and at which a rest ends.
const CLAIM_TICKS: f32 = 3.0;
const HIT_TICKS: f32 = 1.5;
/// Metres within which a visitor touches a rock.
const TOUCH: f32 = 0.012;
/// Metres a second below which a visitor is no blow to a rock that moves already.
const BLOW: f32 = 2.0;
/// About how many rocks without a body look for the level in a tick. More take turns, and look further.
const PROBES_PER_TICK: usize = 256;
const LONGEST_TURN: u32 = 32;

/// A rock that a visitor touches, or is about to hit.
pub(in crate::sim) struct Meeting {
    pub rock: Entity,
    rock_id: u32,
    /// At which the visitor closes on it.
    pub velocity: Vec3,
    /// The visitor's kilograms.
    pub mass: f32,
}

pub(in crate::sim) struct ForeseeImpacts {
    /// The rocks that need a body.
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
    pub fn of_visitors(
        &mut self,
        world: &mut World,
        backend: &impl FullTierBackend,
        grid: &Grid,
        observers: &Observers,
        environment: &Environment,
    ) {
        self.needs.clear();
        self.meetings.clear();
        backend.visitors(&mut self.visitors);
        let rocks = self.lookup.rocks(world);
        for visitor in self.visitors.drain(..) {
            let (first, horizon) = (self.meetings.len(), CLAIM_TICKS * environment.timestep);
            let path = visitor.velocity.linear * horizon;
            // Twice the path's half-length, for rocks that come the other way.
            grid.near(visitor.centre + path * 0.5, visitor.radius + path.length() + touch(&visitor), |entity| {
                let Some(other) = rocks.get(entity).filter(|other| spheres_will_meet(&visitor, other, horizon)) else {
                    return;
                };
                let needs_body = visitor.promotes || other.full;
                if needs_body {
                    self.needs.insert(entity);
                }
                let is_in_play = || other.velocity.is_some() || observers.nearness_of(other.pose.position).earns_full();
                if needs_body || visitor.carries || (visitor.mass.is_some() && is_in_play()) {
                    self.meetings.extend(meet(backend, &visitor, entity, &other, environment));
                }
            });
            self.meetings[first..].sort_unstable_by_key(|meeting| meeting.rock_id);
        }
    }

    /// For a backend that gives no contacts with its level: adds the moving rocks that near it. Those
    /// without a body look only if the pool has room.
    #[instrument(name = "foresee_impacts", skip_all)]
    pub fn of_level(
        &mut self,
        world: &mut World,
        backend: &impl FullTierBackend,
        pool_has_room: bool,
        timestep: f32,
        tick: u64,
    ) {
        if !backend.near_level(Vec3::ZERO, f32::MAX) {
            return;
        }
        let slice =
            Slice::new(world.query_mut::<&Motion>().without::<&Full>().into_iter().len(), PROBES_PER_TICK, tick);
        for (entity, rock, pose, velocity, motion, full) in
            world.query_mut::<(Entity, &Rock, &Pose, &Velocity, &Motion, Satisfies<&Full>)>()
        {
            if full || (pool_has_room && (motion.is_new || slice.is_due(rock.id))) {
                let ticks = CLAIM_TICKS + if full { 0 } else { slice.period.min(LONGEST_TURN) - 1 } as f32;
                if backend.near_level(pose.position, rock.radius + velocity.linear.length() * ticks * timestep + TOUCH)
                {
                    self.needs.insert(entity);
                }
            }
        }
    }
}

/// Metres within which a visitor touches a rock, or did until it set off.
#[inline]
fn touch(visitor: &Visitor) -> f32 {
    TOUCH + visitor.strayed
}

/// Within `horizon` seconds.
#[inline]
fn spheres_will_meet(visitor: &Visitor, other: &Neighbour, horizon: f32) -> bool {
    let offset = other.pose.position - visitor.centre;
    let path = (visitor.velocity.linear - other.velocity.map_or(Vec3::ZERO, |velocity| velocity.linear)) * horizon;
    let closest = (offset.dot(path) / path.length_squared().max(1e-12)).clamp(0.0, 1.0);
    offset.distance_squared(path * closest) < (visitor.radius + other.rock.radius + touch(visitor)).powi(2)
}

fn meet(
    backend: &impl FullTierBackend,
    visitor: &Visitor,
    rock: Entity,
    other: &Neighbour,
    environment: &Environment,
) -> Option<Meeting> {
    let (ours, theirs, lead) =
        (visitor.velocity, other.velocity.copied().unwrap_or_default(), HIT_TICKS * environment.timestep);
    let fastest = ours.linear.distance(theirs.linear)
        + ours.angular.length() * visitor.radius
        + theirs.angular.length() * other.rock.radius;
    if visitor.mass.is_some() && other.velocity.is_some() && fastest < BLOW {
        return None;
    }
    let gap = backend.gap(
        visitor,
        &other.rock.solid(*other.pose, &environment.shapes),
        fastest * lead + 2.0 * touch(visitor),
    )?;
    let approach = ours.at(gap.point - visitor.centre) - theirs.at(gap.point - other.pose.position);
    let closing_speed = approach.dot(gap.direction).max(0.0);
    // A visitor may be pushing without moving, so a touch is a hit.
    (gap.distance < closing_speed * lead + touch(visitor)).then(|| Meeting {
        rock,
        rock_id: other.rock.id,
        velocity: gap.direction * closing_speed,
        mass: visitor.mass.unwrap_or(other.rock.mass),
    })
}
