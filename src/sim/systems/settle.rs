//! Brings calm rocks to rest, unless that would leave one inside another.

use glam::{Vec2, Vec3, Vec3Swizzles};
use hecs::{Entity, World};
use tracing::instrument;

use crate::{
    landscape::Shapes,
    physics::{BodyId, FullTierBackend},
    sim::{Motion, Rock, TickReport, grid::Grid, lookup::Lookup, moves},
};

/// The most Simplified rocks examined in a tick. The others lie still and wait.
const SETTLES_PER_TICK: usize = 256;
/// Ticks between looks at a rock that is sliding out of another.
const ESCAPE_PERIOD: u64 = 4;

#[derive(Default)]
pub(in crate::sim) struct Scratch {
    /// Full rocks first, then by id.
    calm: Vec<(bool, u32, Entity)>,
    overlapped: Vec<(u32, Entity)>,
}

/// Rocks that a settling body displaces start to move, and go on `started`.
#[instrument(skip_all)]
#[expect(clippy::too_many_arguments, reason = "a system's signature shows all that it touches")]
pub(in crate::sim) fn settle(
    world: &mut World,
    backend: &mut impl FullTierBackend,
    grid: &Grid,
    lookup: &mut Lookup,
    shapes: &Shapes,
    tick: u64,
    scratch: &mut Scratch,
    started: &mut Vec<Entity>,
    report: &mut TickReport,
) {
    let Scratch { calm, overlapped } = scratch;
    calm.clear();
    for (entity, rock, motion, body) in world.query_mut::<(Entity, &Rock, &Motion, Option<&BodyId>)>() {
        let is_due = if motion.escape == Vec2::ZERO {
            motion.calm >= 1.0
        } else {
            (u64::from(rock.id) + tick).is_multiple_of(ESCAPE_PERIOD)
        };
        if is_due {
            // The order turns with the tick, so that no rock waits for ever behind lower ids.
            calm.push((body.is_none(), (rock.id ^ tick as u32).wrapping_mul(0x9e37_79b9), entity));
        }
    }
    calm.sort_unstable();
    calm.truncate(calm.partition_point(|&(simplified, ..)| !simplified) + SETTLES_PER_TICK);

    for &(_, order, entity) in &*calm {
        let away = find_overlaps(world, entity, grid, lookup, shapes, overlapped);
        let Ok((motion, body)) = world.query_one_mut::<(&mut Motion, Option<&BodyId>)>(entity) else { continue };
        if let Some(&body) = body {
            backend.fix(body);
            moves::settle(world, entity, report);
            started.extend(
                overlapped.iter().map(|&(_, other)| other).filter(|&other| moves::start(world, other, grid, report)),
            );
        } else if overlapped.is_empty() && motion.escape == Vec2::ZERO {
            moves::settle(world, entity, report);
        } else if overlapped.is_empty() {
            (motion.escape, motion.calm) = (Vec2::ZERO, 0.0);
        } else if motion.escape == Vec2::ZERO {
            // It keeps this heading until it is clear, so two neighbours cannot pass it to and fro.
            let jitter = Vec2::from_angle(order as f32) * 0.3;
            motion.escape = (away.xz().normalize_or_zero() + jitter).normalize_or(Vec2::X);
        }
    }
}

/// Lists the resting rocks that `entity` is inside, by id, and returns the way out of the first.
/// A body's overlap with other bodies is the backend's business.
fn find_overlaps(
    world: &mut World,
    entity: Entity,
    grid: &Grid,
    lookup: &mut Lookup,
    shapes: &Shapes,
    overlapped: &mut Vec<(u32, Entity)>,
) -> Vec3 {
    overlapped.clear();
    let rocks = lookup.rocks(world);
    let Some(this) = rocks.get(entity) else { return Vec3::ZERO };
    let solid = this.rock.solid(*this.pose, shapes);
    grid.near(this.pose.position, this.rock.radius, |candidate| {
        if let Some(other) = rocks.get(candidate)
            && other.velocity.is_none()
            && !(this.full && other.full)
            && other.pose.position.distance_squared(this.pose.position) < (this.rock.radius + other.rock.radius).powi(2)
            && solid.is_inside(&other.rock.solid(*other.pose, shapes))
        {
            overlapped.push((other.rock.id, candidate));
        }
    });
    overlapped.sort_unstable();
    overlapped
        .first()
        .and_then(|&(_, other)| rocks.get(other))
        .map_or(Vec3::ZERO, |other| this.pose.position - other.pose.position)
}
