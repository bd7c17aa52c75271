//! Decides the tick's tier changes, then applies them in order of rock id.

use hecs::{Entity, World};
use rustc_hash::FxHashSet;
use tracing::instrument;

use super::{
    Nearby, Observers,
    moves::{self, Holdings},
    pool::{Claim, Reason, Verdict},
    turns::{EXAMINED_PER_TICK, Slice},
    wake_nearby::Waking,
};
use crate::{
    contact::with_room,
    landscape::Pose,
    physics::{FullTierBackend, Velocity},
    sim::{
        TickReport, TierSettings,
        rock::{Full, Motion, Rock, Simplified, count},
        settings::budget,
    },
};

/// Everything that speaks for a rock's tier.
pub(crate) struct Demand<'a> {
    pub settings: &'a TierSettings,
    pub observers: &'a Observers,
    pub nearby: &'a mut Nearby,
    /// The rocks that a marked body is about to hit.
    pub needs: &'a FxHashSet<Entity>,
}

/// The pool's state, and room to decide in.
pub(crate) struct Tiers {
    pub holdings: Holdings,
    /// Rocks whose bodies the backend lost.
    pub lost: Vec<Entity>,
    /// Spent from this tick's budgets so far.
    promoted: usize,
    woken: usize,
    verdict: Verdict,
    /// By rock id: those that leave Full, and those that turn Dormant.
    leaving: Vec<(u32, Entity)>,
    sleepers: Vec<(u32, Entity)>,
}

impl Default for Tiers {
    fn default() -> Self {
        Self {
            holdings: Holdings::default(),
            lost: Vec::new(),
            promoted: 0,
            woken: 0,
            verdict: Verdict::default(),
            leaving: with_room(),
            sleepers: with_room(),
        }
    }
}

impl Tiers {
    /// Before a step. It takes no tier away, so that a rock that left Full is seen in Simplified for a tick.
    pub fn promote(
        &mut self,
        world: &mut World,
        backend: &mut impl FullTierBackend,
        mut demand: Demand,
        report: &mut TickReport,
    ) {
        // A rock that has just appeared may yet turn out to be inside another.
        demand
            .nearby
            .claims
            .retain(|claim| !world.query_one_mut::<&Motion>(claim.entity).is_ok_and(|motion| motion.is_new));
        claim_for_impacts(world, &mut demand, false);
        let room = (demand.settings.pool_size as usize).saturating_sub(self.holdings.bodies.len());
        self.grant(world, backend, demand, room, report);
    }

    /// At the end of a tick.
    #[instrument(skip_all)]
    pub fn update_tiers(
        &mut self,
        world: &mut World,
        backend: &mut impl FullTierBackend,
        mut demand: Demand,
        tick: u64,
        report: &mut TickReport,
    ) {
        // First, so that no rock passes through Simplified within one tick.
        find_sleepers(world, &demand, tick, &mut self.sleepers);
        report.tier_changes.extend(self.sleepers.drain(..).filter_map(|(_, entity)| moves::sleep(world, entity)));
        claim_for_impacts(world, &mut demand, true);
        self.claim_for_holders(world, &mut demand);
        let room = demand.settings.pool_size as usize;
        self.grant(world, backend, demand, room, report);
        (self.promoted, self.woken) = (0, 0);
    }

    fn grant(
        &mut self,
        world: &mut World,
        backend: &mut impl FullTierBackend,
        demand: Demand,
        room: usize,
        report: &mut TickReport,
    ) {
        let (Self { holdings, verdict, leaving, promoted, woken, .. }, Demand { settings, nearby, .. }) =
            (self, demand);
        verdict.decide(&mut nearby.claims, room, budget(settings.promotions_per_tick).saturating_sub(*promoted));
        nearby.claims.clear();
        leaving.extend(verdict.evict.iter().map(|claim| (claim.id, claim.entity)));
        leaving.sort_unstable();
        leaving.drain(..).for_each(|(_, entity)| moves::demote(world, entity, backend, holdings, report));

        verdict.promote.sort_unstable_by_key(|claim| claim.id);
        *promoted += verdict.promote.len();
        report.counts.denied = verdict.denied;
        for claim in &verdict.promote {
            let has_body = moves::promote(world, claim.entity, backend, holdings, report);
            if !has_body && claim.reason != Reason::Impact {
                report.counts.denied += 1;
            }
        }

        Waking::keep_nearest(&mut nearby.waking, budget(settings.wakes_per_tick).saturating_sub(*woken));
        nearby.waking.sort_unstable_by_key(|rock| rock.id);
        *woken += nearby.waking.len();
        report.tier_changes.extend(nearby.waking.drain(..).filter_map(|rock| moves::wake(world, rock.entity)));
    }

    /// Holders with no claim go on `leaving`.
    fn claim_for_holders(&mut self, world: &mut World, demand: &mut Demand) {
        self.lost.sort_unstable();
        for (entity, rock, pose) in world.query_mut::<(Entity, &Rock, &Pose)>().with::<&Full>() {
            let nearness = demand.observers.nearness_of(pose.position);
            let reason = if nearness.keeps_full(demand.settings.hysteresis) {
                Some(Reason::near(nearness))
            } else {
                demand.needs.contains(&entity).then_some(Reason::Impact)
            };
            match reason.filter(|_| self.lost.binary_search(&entity).is_err()) {
                Some(reason) => demand.nearby.claims.push(Claim { entity, id: rock.id, reason, holder: true }),
                None => self.leaving.push((rock.id, entity)),
            }
        }
        self.lost.clear();
    }
}

/// `near_are_claimed` says that the rocks within a full radius have their claims already.
fn claim_for_impacts(world: &mut World, demand: &mut Demand, near_are_claimed: bool) {
    if !near_are_claimed {
        demand.nearby.claims.retain(|claim| !demand.needs.contains(&claim.entity));
    }
    for &entity in demand.needs {
        let Ok((rock, pose, motion)) =
            world.query_one_mut::<hecs::Without<(&Rock, &Pose, Option<&Motion>), &Full>>(entity)
        else {
            continue;
        };
        let nearness = demand.observers.nearness_of(pose.position);
        if motion.is_some_and(|motion| motion.is_embedded) || (nearness.earns_full() && near_are_claimed) {
            continue;
        }
        let reason = if nearness.earns_full() { Reason::near(nearness) } else { Reason::Impact };
        demand.nearby.claims.push(Claim { entity, id: rock.id, reason, holder: false });
    }
}

/// The resting Simplified rocks that nothing keeps awake, by id.
fn find_sleepers(world: &mut World, demand: &Demand, tick: u64, sleepers: &mut Vec<(u32, Entity)>) {
    type Resting<'a> = hecs::Without<&'a Simplified, &'a Velocity>;
    /// Rows that take their turn together, so that a turn reads little memory.
    const ROWS: u32 = 64;
    let slice = Slice::new(count::<Resting>(world), EXAMINED_PER_TICK, tick);
    let runs = world.query_mut::<(Entity, &Rock, &Pose)>().with::<Resting>().into_iter_batched(ROWS);
    let far = slice.of(runs).flatten().filter(|(entity, _, pose)| {
        !demand.observers.keep_awake(pose.position, demand.settings.hysteresis) && !demand.needs.contains(entity)
    });
    sleepers.extend(far.map(|(entity, rock, _)| (rock.id, entity)));
    sleepers.sort_unstable();
    sleepers.truncate(budget(demand.settings.wakes_per_tick));
}
