//! Decides the tick's tier changes, then applies them in order of rock id.

use hecs::{Entity, World};
use tracing::instrument;

use super::{Slice, foresee_impacts::Impacts, wake_nearby::Nearby};
use crate::{
    landscape::Pose,
    physics::{FullTierBackend, Velocity},
    sim::{
        Full, Rock, Simplified, TickReport, TierSettings,
        grid::Grid,
        moves::{self, Bodies},
        observers::{Nearness, Observers},
        pool::{Claim, Reason, Verdict},
        settings::budget,
    },
};

/// Metres a second above which a rock keeps its body outside the full radius.
const FAST: f32 = 2.0;
/// About how many resting Simplified rocks are examined in a tick. More take turns.
const EXAMINED_PER_TICK: usize = 4096;

/// The pool's state, and room to decide in.
#[derive(Default)]
pub(in crate::sim) struct Tiers {
    pub bodies: Bodies,
    /// Rocks whose bodies the backend lost.
    pub lost: Vec<Entity>,
    /// Spent from this tick's budgets so far.
    pub promoted: usize,
    pub woken: usize,
    verdict: Verdict,
    leaving: Vec<(u32, Entity)>,
}

/// Whether a pass may take tiers away. The extra pass before a step does not, so that a rock that
/// left Full is seen in Simplified for a tick.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::sim) enum Pass {
    EndOfTick(u64),
    PromoteOnly,
}

/// The claim of a rock that has a body, if it has one.
fn holder_reason(nearness: Nearness, hysteresis: f32, in_impact: impl FnOnce() -> bool, speed: f32) -> Option<Reason> {
    if nearness.keeps_full(hysteresis) {
        Some(Reason::Near(nearness.past_full))
    } else if in_impact() {
        Some(Reason::Impact)
    } else {
        (speed > FAST).then_some(Reason::Fast(speed))
    }
}

/// Rocks that are about to be hit, and got a body, leave their rest and go on `started`.
#[instrument(skip_all)]
#[expect(clippy::too_many_arguments, reason = "a system's signature shows all that it touches")]
pub(in crate::sim) fn update_tiers(
    world: &mut World,
    backend: &mut impl FullTierBackend,
    settings: &TierSettings,
    observers: &Observers,
    nearby: &mut Nearby,
    impacts: &Impacts,
    grid: &Grid,
    pass: Pass,
    tiers: &mut Tiers,
    started: &mut Vec<Entity>,
    report: &mut TickReport,
) {
    claim_for_impacts(world, observers, impacts, &mut nearby.claims);
    let mut room = settings.pool_size as usize;
    if let Pass::EndOfTick(tick) = pass {
        // First, so that no rock passes through Simplified within one tick.
        find_sleepers(world, observers, settings, impacts, tick, &mut tiers.leaving);
        tiers.leaving.drain(..).for_each(|(_, entity)| moves::sleep(world, entity, report));
        claim_for_holders(world, observers, settings, impacts, tiers, &mut nearby.claims);
    } else {
        room = room.saturating_sub(tiers.bodies.len());
    }

    let Tiers { bodies, verdict, leaving, promoted, woken, .. } = tiers;
    verdict.decide(&mut nearby.claims, room, budget(settings.promotions_per_tick).saturating_sub(*promoted));
    leaving.extend(verdict.evict.iter().map(|claim| (claim.id, claim.entity)));
    leaving.sort_unstable();
    leaving.drain(..).for_each(|(_, entity)| moves::demote(world, entity, backend, bodies, report));

    verdict.promote.sort_unstable_by_key(|claim| claim.id);
    *promoted += verdict.promote.len();
    let refused = verdict.promote.iter().filter(|claim| !moves::promote(world, claim.entity, backend, bodies, report));
    report.counts.denied = verdict.denied + refused.filter(|claim| claim.reason != Reason::Impact).count();

    let wakes = budget(settings.wakes_per_tick).saturating_sub(*woken);
    if nearby.waking.len() > wakes {
        nearby.waking.select_nth_unstable_by(wakes, |a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        nearby.waking.truncate(wakes);
    }
    nearby.waking.sort_unstable_by_key(|&(_, id, _)| id);
    *woken += nearby.waking.len();
    nearby.waking.drain(..).for_each(|(.., entity)| moves::wake(world, entity, report));
    nearby.claims.clear();

    let struck = impacts.needs.iter().filter(|&(entity, &blow)| blow > 0.0 && bodies.contains_key(entity));
    leaving.extend(struck.filter_map(|(&entity, _)| Some((world.query_one_mut::<&Rock>(entity).ok()?.id, entity))));
    leaving.sort_unstable();
    started.extend(
        leaving.drain(..).map(|(_, entity)| entity).filter(|&entity| moves::start(world, entity, grid, report)),
    );
}

fn claim_for_impacts(world: &mut World, observers: &Observers, impacts: &Impacts, claims: &mut Vec<Claim>) {
    for &entity in impacts.needs.keys() {
        if let Ok((rock, pose)) = world.query_one_mut::<hecs::Without<(&Rock, &Pose), &Full>>(entity)
            && !observers.nearness_of(pose.position).earns_full()
        {
            claims.push(Claim { entity, id: rock.id, reason: Reason::Impact, holder: false });
        }
    }
}

/// Holders with no claim go on `tiers.leaving`.
fn claim_for_holders(
    world: &mut World,
    observers: &Observers,
    settings: &TierSettings,
    impacts: &Impacts,
    tiers: &mut Tiers,
    claims: &mut Vec<Claim>,
) {
    tiers.lost.sort_unstable();
    for (entity, rock, pose, velocity) in world.query_mut::<(Entity, &Rock, &Pose, Option<&Velocity>)>().with::<&Full>()
    {
        let speed = velocity.map_or(0.0, |velocity| velocity.linear.length());
        match holder_reason(
            observers.nearness_of(pose.position),
            settings.hysteresis,
            || impacts.needs.contains_key(&entity),
            speed,
        ) {
            Some(reason) if tiers.lost.binary_search(&entity).is_err() => {
                claims.push(Claim { entity, id: rock.id, reason, holder: true })
            }
            _ => tiers.leaving.push((rock.id, entity)),
        }
    }
    tiers.lost.clear();
}

/// The resting Simplified rocks that nothing keeps awake, by id.
fn find_sleepers(
    world: &mut World,
    observers: &Observers,
    settings: &TierSettings,
    impacts: &Impacts,
    tick: u64,
    sleepers: &mut Vec<(u32, Entity)>,
) {
    let resting = world.query_mut::<(Entity, &Rock, &Pose)>().with::<&Simplified>().without::<&Velocity>().into_iter();
    let slice = Slice::new(resting.len(), EXAMINED_PER_TICK, tick);
    let far = resting.filter(|(entity, rock, pose)| {
        slice.is_due(rock.id)
            && !observers.keep_awake(pose.position, settings.hysteresis)
            && !impacts.needs.contains_key(entity)
    });
    sleepers.extend(far.map(|(entity, rock, _)| (rock.id, entity)));
    sleepers.sort_unstable();
    sleepers.truncate(budget(settings.wakes_per_tick));
}
