//! Looks a few ticks ahead of everything that moves.
//!
//! A rock whose bounding sphere is about to be touched claims a body. It leaves its rest only if
//! its hull is about to be hit, so a near miss moves nothing.

use glam::{Vec2, Vec3};
use hecs::{Entity, Satisfies, World};
use rustc_hash::FxHashMap;
use tracing::instrument;

use super::{Slice, lose_support::CONTACT};
use crate::{
    landscape::Pose,
    physics::{Environment, FullTierBackend, Gap, Velocity, Visitor},
    sim::{
        Full, Motion, Rock,
        grid::Grid,
        lookup::{Lookup, Neighbour, Rocks},
    },
};

/// Ticks ahead at which a body is claimed, and at which a rest ends.
const CLAIM_TICKS: f32 = 3.0;
const HIT_TICKS: f32 = 1.5;
/// Metres a second. A slower touch leaves a resting rock be.
const GENTLE: f32 = 0.05;
/// The same for a touch by a rock that is going nowhere. The rocks of a heap settle one by one, and
/// would otherwise keep starting each other.
const FIRM: f32 = 0.5;
/// The share of a blow that is assumed to pass on to the next rock in a row.
const PASSED_ON: f32 = 0.7;
/// Two rocks that close by this share of their cores' radii in a step could miss each other.
const CROSSING_TRAVEL: f32 = 0.75;
/// About how many rocks without a body look ahead in a tick. More take turns, and look further.
const PROBES_PER_TICK: usize = 256;
const LONGEST_TURN: u32 = 32;

#[derive(Default)]
pub(in crate::sim) struct Impacts {
    /// The rocks that need a body. For a resting one that is about to be hit, the speed of the
    /// blow in metres a second; otherwise 0.
    pub needs: FxHashMap<Entity, f32>,
    /// Rocks that may pass through another moving one within a step.
    pub crossing: Vec<Entity>,
    struck: Vec<Entity>,
    visitors: Vec<Visitor>,
}

impl Impacts {
    fn hold(&mut self, entity: Entity) {
        self.needs.entry(entity).or_insert(0.0);
    }

    /// The hardest blow wins, so the order of discovery does not matter.
    fn strike(&mut self, entity: Entity, speed: f32) {
        let blow = self.needs.entry(entity).or_insert(0.0);
        if speed > *blow {
            *blow = speed;
            self.struck.push(entity);
        }
    }
}

type Movers<'a> = (Entity, &'a Rock, &'a Pose, &'a Velocity, &'a Motion, Satisfies<&'a Full>);
type Mover<'a> = <Movers<'a> as hecs::Query>::Item<'a>;

/// A bounding sphere on a straight path.
struct Sweep {
    centre: Vec3,
    radius: f32,
    velocity: Vec3,
    /// Seconds.
    horizon: f32,
}

impl Sweep {
    /// Visits the rocks whose bounding spheres it will touch.
    #[inline]
    fn meet(&self, grid: &Grid, rocks: &Rocks, mut visit: impl FnMut(Entity, Neighbour)) {
        // Twice the path's half-length, for rocks that come the other way.
        let path = self.velocity * self.horizon;
        let (middle, reach) = (self.centre + path * 0.5, self.radius + path.length() + CONTACT);
        grid.near(middle, reach, |entity| {
            let Some(other) = rocks
                .get(entity)
                .filter(|other| other.pose.position.distance_squared(middle) < (reach + other.rock.radius).powi(2))
            else {
                return;
            };
            let offset = other.pose.position - self.centre;
            let path = path - other.velocity.map_or(Vec3::ZERO, |velocity| velocity.linear * self.horizon);
            let closest = (offset.dot(path) / path.length_squared().max(1e-12)).clamp(0.0, 1.0);
            if offset.distance_squared(path * closest) < (self.radius + other.rock.radius + CONTACT).powi(2) {
                visit(entity, other);
            }
        });
    }
}

/// Metres a second at which a gap closes.
fn closing_speed(gap: &Gap, centre: Vec3, velocity: &Velocity) -> f32 {
    (velocity.linear + velocity.angular.cross(gap.point - centre)).dot(gap.direction)
}

/// Rocks without a body look ahead only while the pool has `room`. On the ground they look for other
/// rocks only while that would hold them all: in a large blast, bodies for a few would not be noticed.
#[instrument(skip_all)]
#[expect(clippy::too_many_arguments, reason = "a system's signature shows all that it touches")]
pub(in crate::sim) fn foresee_impacts(
    world: &mut World,
    backend: &impl FullTierBackend,
    grid: &Grid,
    lookup: &mut Lookup,
    environment: &Environment,
    room: usize,
    tick: u64,
    impacts: &mut Impacts,
) {
    impacts.needs.clear();
    impacts.crossing.clear();
    let mut rocks = lookup.0.query(world);
    let rocks = Rocks(rocks.view());
    let mut search = Search { grid, rocks: &rocks, environment, impacts };

    let mut visitors = std::mem::take(&mut search.impacts.visitors);
    backend.visitors(&mut visitors);
    visitors.drain(..).for_each(|visitor| search.ahead_of_visitor(&visitor, backend));
    search.impacts.visitors = visitors;

    let mut look = |mover: Mover, ticks: f32, for_rocks: bool| {
        let (entity, rock, pose, velocity, ..) = mover;
        let sweep = Sweep {
            centre: pose.position,
            radius: rock.radius,
            velocity: velocity.linear,
            horizon: ticks * environment.timestep,
        };
        if (for_rocks && search.ahead_of_rock(mover, &sweep))
            || backend.near_level(sweep.centre, sweep.radius + sweep.velocity.length() * sweep.horizon + CONTACT)
        {
            search.impacts.hold(entity);
        }
    };
    world.query::<Movers>().with::<&Full>().iter().for_each(|mover| look(mover, CLAIM_TICKS, true));
    let mut movers = world.query::<Movers>().without::<&Full>();
    let movers = movers.iter();
    let for_rocks = movers.len() <= room || !environment.can_rest;
    if room > 0 && (for_rocks || backend.near_level(Vec3::ZERO, f32::MAX)) {
        let slice = Slice::new(movers.len(), PROBES_PER_TICK, tick);
        let ticks = CLAIM_TICKS + (slice.period.min(LONGEST_TURN) - 1) as f32;
        for mover @ (_, rock, _, _, motion, _) in movers {
            if slice.is_due(rock.id) && motion.escape == Vec2::ZERO {
                look(mover, ticks, for_rocks);
            }
        }
    }
    search.pass_blows_on();
}

struct Search<'a> {
    grid: &'a Grid,
    rocks: &'a Rocks<'a>,
    environment: &'a Environment,
    impacts: &'a mut Impacts,
}

impl Search<'_> {
    fn ahead_of_visitor(&mut self, visitor: &Visitor, backend: &impl FullTierBackend) {
        let Visitor { centre, radius, velocity, .. } = *visitor;
        let lead = HIT_TICKS * self.environment.timestep;
        let speed = velocity.linear.length() + velocity.angular.length() * radius;
        let sweep =
            Sweep { centre, radius, velocity: velocity.linear, horizon: CLAIM_TICKS * self.environment.timestep };
        sweep.meet(self.grid, self.rocks, |entity, other| {
            if !(visitor.promotes || other.full) {
                return;
            }
            self.impacts.hold(entity);
            // A visitor may be pushing without moving, so for it a touch is a hit.
            if other.velocity.is_none()
                && let Some(gap) = backend.gap(
                    visitor,
                    &other.rock.solid(*other.pose, &self.environment.shapes),
                    speed * lead + CONTACT,
                )
                && let closing = closing_speed(&gap, centre, &velocity).max(0.0)
                && gap.distance < closing * lead + CONTACT
            {
                self.impacts.strike(entity, closing.max(FIRM));
            }
        });
    }

    /// Returns whether the rock is about to meet another.
    fn ahead_of_rock(&mut self, (entity, rock, pose, velocity, motion, full): Mover, sweep: &Sweep) -> bool {
        let least = if motion.is_roaming { GENTLE } else { FIRM };
        let shapes = &self.environment.shapes;
        let solid = rock.solid(*pose, shapes);
        let lead = HIT_TICKS * self.environment.timestep;
        // A corner other than the nearest can swing in this fast.
        let swing = velocity.angular.length() * rock.radius * (1.0 - solid.hull.inner_radius);
        let speed = velocity.linear.length() + swing;
        let mut meets = false;
        sweep.meet(self.grid, self.rocks, |other_entity, other| {
            let target = other.rock.solid(*other.pose, shapes);
            // Bodies made deep inside each other would be thrown apart.
            let cores = rock.radius * solid.hull.inner_radius + target.radius * target.hull.inner_radius;
            if other_entity == entity
                || (!(full && other.full) && pose.position.distance(target.pose.position) < cores * 0.9)
            {
                return;
            }
            meets = true;
            self.impacts.hold(other_entity);
            let passes = |theirs: &Velocity| {
                let is_fast = |speed: Vec3| speed.length() * self.environment.timestep > CROSSING_TRAVEL * cores;
                is_fast(theirs.linear * 2.0)
                    && is_fast(velocity.linear * 2.0)
                    && is_fast(velocity.linear - theirs.linear)
            };
            if other.velocity.is_some_and(passes) {
                self.impacts.crossing.extend([entity, other_entity]);
            }
            if other.velocity.is_none()
                && speed > least
                && let Some(gap) = solid.gap(&target, speed * lead + CONTACT)
                && let closing =
                    closing_speed(&gap, pose.position, velocity).max(velocity.linear.dot(gap.direction) + swing)
                && closing > least
                && gap.distance < closing * lead + CONTACT
            {
                self.impacts.strike(other_entity, closing);
            }
        });
        meets
    }

    /// A struck rock reaches its neighbours within the same step, so they must not be fixed then.
    fn pass_blows_on(&mut self) {
        let shapes = &self.environment.shapes;
        while let Some(entity) = self.impacts.struck.pop() {
            let Some(struck) = self.rocks.get(entity) else { continue };
            let (solid, speed) = (struck.rock.solid(*struck.pose, shapes), self.impacts.needs[&entity] * PASSED_ON);
            let reach = speed * self.environment.timestep;
            let sweep = Sweep {
                centre: struck.pose.position,
                radius: struck.rock.radius + reach,
                velocity: Vec3::ZERO,
                horizon: 0.0,
            };
            sweep.meet(self.grid, self.rocks, |other_entity, other| {
                self.impacts.hold(other_entity);
                if other.velocity.is_none()
                    && speed > GENTLE.max(self.impacts.needs[&other_entity])
                    && let Some(gap) = solid.gap(&other.rock.solid(*other.pose, shapes), reach + CONTACT)
                {
                    self.impacts
                        .strike(other_entity, speed - (gap.distance - CONTACT).max(0.0) / self.environment.timestep);
                }
            });
        }
    }
}
