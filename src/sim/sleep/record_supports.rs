//! Records what holds each rock that has just fallen asleep.

use glam::Vec3;
use hecs::World;
use tracing::{info_span, instrument};

use super::Sleeper;
use crate::{
    contact::{Link, Progress, Slot, Work, cost},
    physics::Environment,
    sim::{
        contacts::Members,
        rock::{Lookup, Neighbour},
        supports::{Bearer, Bearing, LevelLink, Supports},
    },
};

/// A point at which something touches a sleeper.
struct Touch {
    sleeper: Slot,
    /// Its place in the list, which keeps a rock's supports in one order whatever the sort does.
    order: usize,
    /// Towards the sleeper.
    normal: Vec3,
    other: Touched,
}

#[derive(Clone, Copy)]
pub(crate) enum Touched {
    /// A rock, or the ground.
    Member(Slot),
    /// As [`Bearer::Collider`].
    Collider { collider: u64, body: Option<u64> },
}

/// Scratch.
pub(crate) struct RecordSupports {
    /// By slot.
    is_sleeper: Vec<bool>,
    /// In order of sleeper.
    touches: Vec<Touch>,
    /// One sleeper's, each with its normal.
    bearers: Vec<(Vec3, Bearer)>,
    lookup: Lookup,
}

impl Default for RecordSupports {
    fn default() -> Self {
        Self {
            is_sleeper: Vec::with_capacity(4096),
            touches: Vec::with_capacity(1024),
            bearers: Vec::with_capacity(64),
            lookup: Lookup::default(),
        }
    }
}

fn touches_of<'a>(touches: &'a [Touch], sleeper: &Sleeper) -> impl Iterator<Item = &'a Touch> + use<'a> {
    let slot = sleeper.slot;
    let first = touches.partition_point(|touch| Some(touch.sleeper) < slot);
    touches[first..].iter().take_while(move |touch| Some(touch.sleeper) == slot)
}

impl RecordSupports {
    /// Finds what touches each sleeper.
    pub fn list_touches(
        &mut self,
        work: &mut Work,
        sleepers: &[Sleeper],
        members: &Members,
        level: &[LevelLink],
    ) -> Progress {
        let Self { is_sleeper, touches, .. } = self;
        work.stage(|work| {
            if sleepers.is_empty() {
                return Ok(());
            }
            let _span = info_span!("list_touches").entered();
            work.once(0.0, || {
                touches.clear();
                is_sleeper.clear();
                is_sleeper.resize(members.graph.slots(), false);
                sleepers.iter().filter_map(|sleeper| sleeper.slot).for_each(|slot| is_sleeper[slot.index()] = true);
            })?;
            let mut add = |sleeper: Slot, normal, other| {
                if is_sleeper[sleeper.index()] {
                    touches.push(Touch { sleeper, order: touches.len(), normal, other });
                }
            };
            members.graph.visit_links(work, |Link { bodies: [first, second], normal }| {
                add(second, normal, Touched::Member(first));
                add(first, -normal, Touched::Member(second));
            })?;
            work.spread(level.len(), cost::LOOK, |due| {
                for &LevelLink { rock, collider, normal, body, .. } in &level[due] {
                    add(rock, normal, Touched::Collider { collider, body });
                }
            })?;
            let cost = touches.len() as f32 * cost::LOOK * 2.0;
            work.once(cost, || touches.sort_unstable_by_key(|touch| (touch.sleeper, touch.order)))
        })
    }

    pub fn touched_by(&self, sleeper: &Sleeper) -> impl Iterator<Item = Touched> {
        touches_of(&self.touches, sleeper).map(|touch| touch.other)
    }

    /// For those of the listed sleepers that have come to rest.
    #[instrument(name = "record_supports", skip_all)]
    pub fn record(
        &mut self,
        world: &mut World,
        sleepers: &[Sleeper],
        members: &Members,
        environment: &Environment,
        supports: &mut Supports,
    ) {
        let rocks = self.lookup.rocks(world);
        let bearer = |touched| match touched {
            Touched::Collider { collider, body } => Some(Bearer::Collider { collider, body }),
            Touched::Member(Slot::GROUND) => Some(Bearer::Ground),
            Touched::Member(slot) => {
                let rock = members.entity(slot)?;
                let Neighbour { rock: its, pose: &pose, velocity, .. } = rocks.get(rock)?;
                let is_moving = velocity.is_some();
                Some(if its.is_anchored { Bearer::Anchored(rock) } else { Bearer::Rock { rock, pose, is_moving } })
            }
        };
        for sleeper in sleepers {
            let Some(body) = sleeper.slot.map(|slot| members.graph.body(slot)) else { continue };
            let touches = touches_of(&self.touches, sleeper);
            self.bearers.clear();
            self.bearers.extend(touches.filter_map(|touch| Some((touch.normal, bearer(touch.other)?))));
            let normals = self.bearers.iter().map(|&(normal, _)| normal);
            let bearing = match sleeper.heap_until {
                Some(_) => Bearing::in_heap(normals, body.gravity, environment.material_of(body.shape).friction),
                None => Bearing::All,
            };
            let bearers = self.bearers.iter().filter(|(normal, _)| bearing.includes(*normal));
            supports.record(sleeper.rock, bearers.map(|&(_, bearer)| bearer), sleeper.heap_until);
        }
    }
}
