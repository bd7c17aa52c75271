//! Gives colliders to the rocks with no body that something could touch or look for.
//!
//! Bodies follow observers and are few. Colliders follow every body, sensor and observer of the caller's,
//! and take no place in the pool. So a character controller or a wheel finds rocks anywhere.

use glam::Vec3;
use hecs::{Entity, Without, World};
use rustc_hash::FxHashSet;
use tracing::instrument;

use super::{Observers, wake_nearby::Waking};
use crate::{
    contact::with_room,
    landscape::Pose,
    physics::{LevelBackend, NewBody, Velocity},
    sim::{
        grid::Grid,
        rock::{Full, Rock, Slowed},
    },
};

/// Metres from an observer within which moving rocks are shown too, for a character that has no body.
/// Keeping the colliders of a whole slide in place would cost more than stepping it.
const ARMS_REACH: f32 = 3.0;
/// Ticks between removals of resting rocks' colliders, and of moving ones'. A step with any removal refits
/// rapier's whole tree.
const RESTING_PERIOD: u64 = 32;
const MOVING_PERIOD: u64 = 8;

#[derive(Clone, Copy)]
pub(crate) struct Audience<'a> {
    pub observers: &'a Observers,
    /// Metres.
    pub hysteresis: f32,
    /// The caller has colliders of its own.
    pub has_level: bool,
}

pub(crate) struct ShowRocks {
    /// Rocks that may need a collider.
    candidates: Vec<Entity>,
    /// By rock id.
    to_show: Vec<(u32, NewBody)>,
    to_hide: Vec<(u32, Entity)>,
}

impl Default for ShowRocks {
    fn default() -> Self {
        Self { candidates: with_room(), to_show: with_room(), to_hide: with_room() }
    }
}

impl Audience<'_> {
    #[inline]
    fn looks_for(self, rock: &NewBody, level: &impl LevelBackend) -> bool {
        let is_observed = match rock.velocity {
            Some(_) => self.observers.are_within(rock.pose.position, ARMS_REACH + rock.radius),
            None => self.observers.nearness_of(rock.pose.position).keeps_full(self.hysteresis),
        };
        is_observed || (self.has_level && level.watches(rock))
    }
}

/// A resting rock with no body, and its id.
fn resting(world: &mut World, entity: Entity) -> Option<(u32, NewBody)> {
    let (rock, &pose) = world.query_one_mut::<Without<Without<(&Rock, &Pose), &Velocity>, &Full>>(entity).ok()?;
    Some((rock.id, rock.describe(entity, pose, None)))
}

/// A slowed rock's collider follows it when its group moves it.
fn moving(world: &mut World) -> impl Iterator<Item = (u32, NewBody)> {
    let rocks =
        world.query_mut::<(Entity, &Rock, &Pose, &Velocity)>().without::<&Full>().without::<&Slowed>().into_iter();
    rocks.map(|(entity, rock, &pose, &velocity)| (rock.id, rock.describe(entity, pose, Some(velocity))))
}

impl ShowRocks {
    /// Notes the rocks in boxes that the level has begun to watch, and new ones, which may be in old boxes.
    pub fn note_watched(
        &mut self,
        grid: &Grid,
        boxes: impl Iterator<Item = [Vec3; 2]>,
        new: impl Iterator<Item = Entity>,
    ) {
        boxes.for_each(|bounds| grid.in_box(bounds, |entity| self.candidates.push(entity)));
        self.candidates.extend(new);
    }

    /// Notes at most `budget` of the resting rocks within a full radius, nearest first.
    pub fn note_near(&mut self, world: &World, shown: &FxHashSet<Entity>, near: &mut Vec<Waking>, budget: usize) {
        near.retain(|rock| !shown.contains(&rock.entity) && !world.satisfies::<&Full>(rock.entity));
        Waking::keep_nearest(near, budget);
        self.candidates.extend(near.drain(..).map(|rock| rock.entity));
    }

    /// Before the step, which is what enters new colliders in the backend's tree.
    #[instrument(name = "show_rocks", skip_all)]
    pub fn run(
        &mut self,
        world: &mut World,
        level: &mut impl LevelBackend,
        shown: &mut FxHashSet<Entity>,
        audience: Audience,
        tick: u64,
    ) {
        let unseen = self.candidates.drain(..).filter(|entity| !shown.contains(entity));
        let unseen = unseen.filter_map(|entity| resting(world, entity));
        self.to_show.extend(unseen.filter(|(_, rock)| audience.looks_for(rock, level)));
        let has_work = audience.has_level || audience.observers.all() != 0 || !shown.is_empty();
        for (id, rock) in moving(world).take_while(|_| has_work) {
            if audience.looks_for(&rock, level) {
                self.to_show.push((id, rock));
            } else if tick.is_multiple_of(MOVING_PERIOD) && shown.contains(&rock.entity) {
                self.to_hide.push((id, rock.entity));
            }
        }
        if tick.is_multiple_of(RESTING_PERIOD) {
            let still = shown.iter().filter_map(|&entity| resting(world, entity));
            self.to_hide
                .extend(still.filter(|(_, rock)| !audience.looks_for(rock, level)).map(|(id, rock)| (id, rock.entity)));
        }

        self.to_hide.sort_unstable();
        for (_, entity) in self.to_hide.drain(..) {
            shown.remove(&entity);
            level.hide(entity);
        }
        shown.extend(self.to_show.iter().map(|(_, rock)| rock.entity));
        self.show(level);
    }

    /// After the step, brings the colliders of the rocks that moved in it up to date.
    pub fn follow(
        &mut self,
        world: &mut World,
        level: &mut impl LevelBackend,
        shown: &FxHashSet<Entity>,
        settled: &[Entity],
    ) {
        if !shown.is_empty() {
            self.to_show.extend(moving(world).filter(|(_, rock)| shown.contains(&rock.entity)));
            self.to_show
                .extend(settled.iter().filter(|rock| shown.contains(rock)).filter_map(|&rock| resting(world, rock)));
            self.show(level);
        }
    }

    fn show(&mut self, level: &mut impl LevelBackend) {
        self.to_show.sort_unstable_by_key(|&(id, _)| id);
        self.to_show.drain(..).for_each(|(_, rock)| level.show(&rock));
    }
}
