//! Records what holds each rock that has just fallen asleep.

use glam::Vec3;
use hecs::World;
use tracing::instrument;

use super::settle::Sleeper;
use crate::{
    contact::{Link, Slot},
    physics::Environment,
    sim::{
        lookup::{Lookup, Neighbour},
        members::Members,
        sleep::{Bearer, Bearing, LevelLink, Supports},
    },
};

/// A point at which something touches a sleeper.
struct Touch {
    sleeper: Slot,
    /// Its place in the list, which keeps a rock's supports in one order whatever the sort does.
    order: usize,
    /// Towards the sleeper.
    normal: Vec3,
    bearer: Bearer,
}

/// Scratch.
pub(in crate::sim) struct RecordSupports {
    /// By slot.
    is_sleeper: Vec<bool>,
    touches: Vec<Touch>,
    lookup: Lookup,
}

impl Default for RecordSupports {
    fn default() -> Self {
        Self { is_sleeper: Vec::with_capacity(4096), touches: Vec::with_capacity(1024), lookup: Lookup::default() }
    }
}

impl RecordSupports {
    #[instrument(name = "record_supports", skip_all)]
    pub fn run(
        &mut self,
        world: &mut World,
        sleepers: &[Sleeper],
        members: &Members,
        environment: &Environment,
        level: &[LevelLink],
        supports: &mut Supports,
    ) {
        if sleepers.is_empty() {
            return;
        }
        self.list_touches(world, sleepers, members, level);
        for &Sleeper { rock, slot, heap_until } in sleepers {
            let Some(slot) = slot else { continue };
            let first = self.touches.partition_point(|touch| touch.sleeper < slot);
            let touches = self.touches[first..].iter().take_while(|touch| touch.sleeper == slot);
            let body = members.graph.body(slot);
            let normals = touches.clone().map(|touch| touch.normal);
            let bearing = match heap_until {
                Some(_) => Bearing::in_heap(normals, body.gravity, environment.material_of(body.shape).friction),
                None => Bearing::All,
            };
            supports.record(
                rock,
                touches.filter(|touch| bearing.includes(touch.normal)).map(|touch| touch.bearer),
                heap_until,
            );
        }
    }

    /// In order of sleeper.
    fn list_touches(&mut self, world: &mut World, sleepers: &[Sleeper], members: &Members, level: &[LevelLink]) {
        let Self { is_sleeper, touches, lookup } = self;
        is_sleeper.clear();
        is_sleeper.resize(members.graph.slots(), false);
        sleepers.iter().filter_map(|sleeper| sleeper.slot).for_each(|slot| is_sleeper[slot.index()] = true);

        let rocks = lookup.rocks(world);
        let bearer = |slot: Slot| {
            let Some(rock) = members.entity(slot) else { return (slot == Slot::GROUND).then_some(Bearer::Ground) };
            let Neighbour { rock: its, pose: &pose, velocity, .. } = rocks.get(rock)?;
            let is_moving = velocity.is_some();
            Some(if its.is_anchored { Bearer::Anchored(rock) } else { Bearer::Rock { rock, pose, is_moving } })
        };
        touches.clear();
        for Link { bodies: [first, second], normal } in members.graph.links() {
            for (sleeper, other, normal) in [(second, first, normal), (first, second, -normal)] {
                if is_sleeper[sleeper.index()]
                    && let Some(bearer) = bearer(other)
                {
                    touches.push(Touch { sleeper, order: touches.len(), normal, bearer });
                }
            }
        }
        for &LevelLink { rock, collider, normal, body, .. } in level.iter().filter(|link| is_sleeper[link.rock.index()])
        {
            touches.push(Touch {
                sleeper: rock,
                order: touches.len(),
                normal,
                bearer: Bearer::Collider { collider, body },
            });
        }
        touches.sort_unstable_by_key(|touch| (touch.sleeper, touch.order));
    }
}
