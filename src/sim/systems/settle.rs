//! Brings calm rocks to rest, unless that would leave one inside another.

use glam::{Vec2, Vec3, Vec3Swizzles};
use hecs::{Entity, World};
use tracing::instrument;

use super::lose_support::{CONTACT, supports};
use crate::{
    landscape::{Pose, Shapes},
    physics::{BodyId, FullTierBackend, Velocity},
    sim::{
        Motion, Rock, TickReport,
        grid::Grid,
        lookup::{Lookup, Neighbour, Rocks},
        moves,
    },
};

/// The most Simplified rocks examined in a tick. The others lie still and wait.
const SETTLES_PER_TICK: usize = 256;
/// Ticks between looks at a rock that is sliding out of another.
const ESCAPE_PERIOD: u64 = 4;
/// A rock with this many times the radius of those that it is inside stays, and they move.
const DOMINANCE: f32 = 1.5;
/// Metres at which a rock that must slide out looks for room.
const ESCAPE_RINGS: [f32; 7] = [0.2, 0.4, 0.7, 1.0, 1.5, 2.2, 3.0];

#[derive(Default)]
pub(in crate::sim) struct Settling {
    /// Resting rocks that lie on one that still moves: the upper, the lower, and where that was.
    leaning: Vec<(Entity, Entity, Vec3)>,
    /// Full rocks first, then by id.
    calm: Vec<(bool, u32, Entity)>,
    overlapped: Vec<(u32, Entity)>,
    obstacles: Vec<(Vec2, f32)>,
}

/// Rocks that a settling one displaces, or whose moving support has left, go on `started`.
#[instrument(skip_all)]
#[expect(clippy::too_many_arguments, reason = "a system's signature shows all that it touches")]
pub(in crate::sim) fn settle(
    world: &mut World,
    backend: &mut impl FullTierBackend,
    grid: &Grid,
    lookup: &mut Lookup,
    shapes: &Shapes,
    tick: u64,
    settling: &mut Settling,
    started: &mut Vec<Entity>,
    report: &mut TickReport,
) {
    settling.leaning.retain(|&(upper, lower, was)| match world.query_one_mut::<(&Pose, Option<&Velocity>)>(lower) {
        Ok((pose, velocity)) if pose.position.distance(was) < CONTACT => velocity.is_some(),
        _ => {
            started.extend(moves::start(world, upper, grid, report).then_some(upper));
            false
        }
    });
    settling.find_calm(world, tick);

    for index in 0..settling.calm.len() {
        let (_, order, entity) = settling.calm[index];
        let is_sliding = world.query_one_mut::<&Motion>(entity).is_ok_and(|motion| motion.escape != Vec2::ZERO);
        let rocks = lookup.rocks(world);
        let Some(this) = rocks.get(entity) else { continue };
        settling.survey(entity, &this, &rocks, grid, shapes);
        let mut overlapped = settling.overlapped.iter().filter_map(|&(_, other)| rocks.get(other));
        let stays =
            this.full || overlapped.all(|other| !other.full && other.rock.radius * DOMINANCE < this.rock.radius);
        // It keeps its heading until it is clear, so two neighbours cannot pass it to and fro.
        if is_sliding && !stays {
            continue;
        }
        let heading = (!stays).then(|| settling.way_out(&this, &rocks, grid, order));

        let Ok((motion, velocity, body)) = world.query_one_mut::<(&mut Motion, &mut Velocity, Option<&BodyId>)>(entity)
        else {
            continue;
        };
        if let Some(heading) = heading {
            motion.escape = heading;
        } else if is_sliding && !motion.has_escaped {
            // It finds a face to lie on here. If it slides back instead, the next time it stays, as
            // if held by the rock that it has left. So a gully fills up.
            motion.restart(None);
            (motion.has_escaped, *velocity) = (true, Velocity::default());
        } else if settling.overlapped.is_empty() {
            body.inspect(|&&body| backend.fix(body));
            moves::settle(world, entity, report);
        } else {
            // It rests a tick later. Now, it would seem to lie on those that leave, and start again.
            let displaced = settling.overlapped.iter().map(|&(_, other)| other);
            started.extend(displaced.filter(|&other| moves::start(world, other, grid, report)));
        }
    }
}

impl Settling {
    fn find_calm(&mut self, world: &mut World, tick: u64) {
        self.calm.clear();
        for (entity, rock, motion, body) in world.query_mut::<(Entity, &Rock, &Motion, Option<&BodyId>)>() {
            let is_due = if motion.escape == Vec2::ZERO {
                motion.calm >= 1.0
            } else {
                (u64::from(rock.id) + tick).is_multiple_of(ESCAPE_PERIOD)
            };
            if is_due {
                // The order turns with the tick, so that no rock waits for ever behind lower ids.
                self.calm.push((body.is_none(), (rock.id ^ tick as u32).wrapping_mul(0x9e37_79b9), entity));
            }
        }
        self.calm.sort_unstable();
        self.calm.truncate(self.calm.partition_point(|&(simplified, ..)| !simplified) + SETTLES_PER_TICK);
    }

    /// Lists the resting rocks that `this` is inside, by id, and notes the moving bodies under it.
    /// A body's overlap with other bodies is the backend's business.
    fn survey(&mut self, entity: Entity, this: &Neighbour, rocks: &Rocks, grid: &Grid, shapes: &Shapes) {
        self.overlapped.clear();
        let solid = this.rock.solid(*this.pose, shapes);
        grid.near(this.pose.position, this.rock.radius, |candidate| {
            let Some(other) =
                rocks.get(candidate).filter(|other| candidate != entity && other.is_within(this, CONTACT))
            else {
                return;
            };
            if !(this.full && other.full) {
                if other.velocity.is_none() && solid.is_inside(&other.rock.solid(*other.pose, shapes)) {
                    self.overlapped.push((other.rock.id, candidate));
                }
            } else if other.velocity.is_some() && supports(&other, this, shapes) {
                self.leaning.push((entity, candidate, other.pose.position));
            }
        });
        self.overlapped.sort_unstable();
    }

    /// The heading to the nearest free spot, or else any.
    fn way_out(&mut self, this: &Neighbour, rocks: &Rocks, grid: &Grid, luck: u32) -> Vec2 {
        const HEADINGS: usize = 12;
        // Hulls fill about this share of their bounding circles' radii.
        const BULK: f32 = 0.85;
        let (centre, reach) = (this.pose.position, ESCAPE_RINGS[ESCAPE_RINGS.len() - 1] + this.rock.radius);
        self.obstacles.clear();
        grid.near(centre, reach, |entity| {
            let resting = rocks.get(entity).filter(|other| other.velocity.is_none());
            let near = resting.filter(|other| other.pose.position.distance(centre) < reach + other.rock.radius);
            self.obstacles.extend(
                near.map(|other| ((other.pose.position - centre).xz(), (other.rock.radius + this.rock.radius) * BULK)),
            );
        });
        let heading = |turn: usize| {
            Vec2::from_angle((luck % 1024) as f32 + turn as f32 * std::f32::consts::TAU / HEADINGS as f32)
        };
        let headings: [Vec2; HEADINGS] = std::array::from_fn(heading);
        let is_free =
            |spot: Vec2| self.obstacles.iter().all(|&(at, radius)| at.distance_squared(spot) > radius * radius);
        let nearest =
            ESCAPE_RINGS.iter().find_map(|&ring| headings.into_iter().find(|&heading| is_free(heading * ring)));
        nearest.unwrap_or(headings[0])
    }
}
