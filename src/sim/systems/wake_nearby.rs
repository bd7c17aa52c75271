//! Finds the rocks that an observer's nearness entitles to a better tier.

use hecs::{Entity, World};
use rustc_hash::FxHashMap;
use tracing::instrument;

use crate::sim::{
    grid::{CellKey, Grid},
    lookup::Lookup,
    observers::{ObserverSet, Observers},
    pool::{Claim, Reason},
};

/// The Dormant rocks in range are looked for on every tick, since any may be about to be seen.
#[derive(Default)]
pub(in crate::sim) struct Nearby {
    /// Rocks without a body, within a full radius.
    pub claims: Vec<Claim>,
    /// Dormant rocks within a simplified radius: metres past it, id and entity.
    pub waking: Vec<(f32, u32, Entity)>,
    cells: FxHashMap<CellKey, ObserverSet>,
    lookup: Lookup,
}

/// Each cell is read once, however many observers reach it.
#[instrument(skip_all)]
pub(in crate::sim) fn wake_nearby(world: &mut World, observers: &Observers, grid: &Grid, nearby: &mut Nearby) {
    let Nearby { claims, waking, cells, lookup } = nearby;
    claims.clear();
    waking.clear();
    cells.clear();
    for (index, watcher) in observers.0.iter().enumerate() {
        grid.cells_near(watcher.position, watcher.simplified_radius, |key| {
            *cells.entry(key).or_default() |= 1 << index
        });
    }
    let rocks = lookup.rocks(world);
    let mut examine = |members: &[Entity], reached_by: ObserverSet, may_claim: ObserverSet| {
        for &entity in members {
            let Some(rock) = rocks.get(entity).filter(|rock| rock.dormant || (may_claim != 0 && !rock.full)) else {
                continue;
            };
            let nearness = observers.nearness(if rock.dormant { reached_by } else { may_claim }, |observer| {
                observer.distance(rock.pose.position)
            });
            if nearness.earns_full() {
                claims.push(Claim {
                    entity,
                    id: rock.rock.id,
                    reason: Reason::Near(nearness.past_full),
                    holder: false,
                });
            }
            if rock.dormant && nearness.earns_simplified() {
                waking.push((nearness.past_simplified, rock.rock.id, entity));
            }
        }
    };
    for (&key, &reached_by) in &*cells {
        let near = observers.0.iter().enumerate().filter(|&(index, watcher)| {
            reached_by >> index & 1 == 1 && grid.distance_squared(key, watcher.position) <= watcher.full_radius.powi(2)
        });
        examine(grid.members(key), reached_by, near.map(|(index, _)| 1 << index).sum());
    }
}
