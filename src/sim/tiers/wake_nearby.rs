//! Finds the rocks that an observer's nearness entitles to a better tier.

use hecs::{Entity, World};
use rustc_hash::FxHashMap;
use tracing::instrument;

use super::{
    Observers,
    observers::ObserverSet,
    pool::{Claim, Reason},
    turns::{EXAMINED_PER_TICK, Slice},
};
use crate::sim::{
    grid::{CellKey, Grid},
    rock::Lookup,
};

/// A cell with no more rocks than this never waits for its turn.
const CROWDED_CELL: usize = 64;

/// A resting rock within one of the radii.
pub(crate) struct Waking {
    pub entity: Entity,
    pub id: u32,
    /// Metres, and negative.
    pub past_radius: f32,
}

impl Waking {
    pub fn keep_nearest(rocks: &mut Vec<Self>, count: usize) {
        if rocks.len() > count {
            rocks.select_nth_unstable_by(count, |a, b| a.past_radius.total_cmp(&b.past_radius).then(a.id.cmp(&b.id)));
            rocks.truncate(count);
        }
    }
}

#[derive(Default)]
pub(crate) struct Nearby {
    /// The simulation's count of arrivals when these were found.
    pub population: u64,
    /// Rocks without a body, within a full radius.
    pub claims: Vec<Claim>,
    /// Those of them that rest.
    pub resting: Vec<Waking>,
    /// Dormant rocks within a simplified radius.
    pub waking: Vec<Waking>,
    cells: FxHashMap<CellKey, ObserverSet>,
    lookup: Lookup,
}

/// Each cell is read once, however many observers reach it. The rocks of a large heap take turns, unless
/// they may be due a body: until something touches it, a resting rock is the same in both other tiers.
#[instrument(skip_all)]
pub(crate) fn wake_nearby(world: &mut World, observers: &Observers, grid: &Grid, tick: u64, nearby: &mut Nearby) {
    let Nearby { claims, resting, waking, cells, lookup, .. } = nearby;
    claims.clear();
    resting.clear();
    waking.clear();
    cells.clear();
    for (index, watcher) in observers.watchers.iter().enumerate() {
        grid.cells_near(watcher.position, watcher.simplified_radius, |key| {
            *cells.entry(key).or_default() |= 1 << index
        });
    }
    let rocks = lookup.rocks(world);
    let mut examine = |entity: Entity, reached_by: ObserverSet, may_claim: ObserverSet| {
        let Some(rock) = rocks.get(entity).filter(|rock| rock.dormant || (may_claim != 0 && !rock.full)) else {
            return;
        };
        let among = if rock.dormant { reached_by } else { may_claim };
        let nearness = observers.nearness(among, |observer| observer.distance(rock.pose.position));
        // A backend would shoot apart rocks that are inside each other.
        if nearness.earns_full() && !rock.motion.is_some_and(|motion| motion.is_embedded) {
            claims.push(Claim { entity, id: rock.rock.id, reason: Reason::near(nearness), holder: false });
            if rock.velocity.is_none() {
                resting.push(Waking { entity, id: rock.rock.id, past_radius: nearness.past_full });
            }
        }
        if rock.dormant && nearness.earns_simplified() {
            waking.push(Waking { entity, id: rock.rock.id, past_radius: nearness.past_simplified });
        }
    };

    let in_crowds = cells.keys().map(|&key| grid.members(key).len()).filter(|&len| len > CROWDED_CELL).sum();
    let slice = Slice::new(in_crowds, EXAMINED_PER_TICK, tick);
    for (&key, &reached_by) in &*cells {
        let mut may_claim: ObserverSet = 0;
        for (index, watcher) in observers.watchers.iter().enumerate() {
            let bit = 1 << index;
            if reached_by & bit != 0 && grid.distance_squared(key, watcher.position) <= watcher.full_radius.powi(2) {
                may_claim |= bit;
            }
        }
        let members = grid.members(key);
        if may_claim == 0 && members.len() > CROWDED_CELL {
            slice.of(members.iter()).for_each(|&entity| examine(entity, reached_by, may_claim));
        } else {
            members.iter().for_each(|&entity| examine(entity, reached_by, may_claim));
        }
    }
}
