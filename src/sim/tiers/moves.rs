//! The component moves. Every change of tier or of rest goes through here.

use hecs::{Entity, World};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{
    landscape::Pose,
    physics::{BodyId, FullTierBackend, Velocity},
    sim::{
        TickReport, TierChange,
        grid::Grid,
        rock::{
            Dormant, Full, Generated, GroupId, InBackend, Motion, Rock, Simplified, Slowed, Stillness, Tier, key_of,
        },
    },
};

/// What the backend holds for rocks. A body or a collider outlives its rock by a tick at most.
#[derive(Default)]
pub(crate) struct Holdings {
    pub bodies: FxHashMap<Entity, BodyId>,
    /// The rocks that have a collider and no body.
    pub shown: FxHashSet<Entity>,
    /// Of rocks that are gone.
    orphaned_bodies: Vec<BodyId>,
    orphaned_colliders: Vec<Entity>,
}

impl Holdings {
    /// For a rock that is gone.
    pub fn forget(&mut self, entity: Entity) {
        self.orphaned_bodies.extend(self.bodies.remove(&entity));
        self.orphaned_colliders.extend(self.shown.take(&entity));
    }

    pub fn free_orphans(&mut self, backend: &mut impl FullTierBackend) {
        self.orphaned_bodies.drain(..).for_each(|body| backend.remove(body));
        self.orphaned_colliders.drain(..).for_each(|entity| backend.hide(entity));
    }
}

/// Dormant to Simplified. A rock in another tier stays as it is.
pub(crate) fn wake(world: &mut World, entity: Entity) -> Option<TierChange> {
    world.exchange_one::<Dormant, _>(entity, Simplified).ok()?;
    Some(TierChange { entity, from: Tier::Dormant, to: Tier::Simplified })
}

/// Simplified to Dormant. A rock in another tier stays as it is.
pub(crate) fn sleep(world: &mut World, entity: Entity) -> Option<TierChange> {
    world.exchange_one::<Simplified, _>(entity, Dormant).ok()?;
    Some(TierChange { entity, from: Tier::Simplified, to: Tier::Dormant })
}

fn record(report: &mut TickReport, entity: Entity, from: Tier, to: Tier) {
    report.open().tier_changes.push(TierChange { entity, from, to });
}

/// To Full. Returns whether the backend made a body.
pub(crate) fn promote(
    world: &mut World,
    entity: Entity,
    backend: &mut impl FullTierBackend,
    holdings: &mut Holdings,
    report: &mut TickReport,
) -> bool {
    type Parts<'a> = (&'a Rock, &'a Pose, Option<(&'a Velocity, &'a mut Motion)>);
    let Ok((rock, &pose, moving)) = world.query_one_mut::<hecs::Without<Parts, &Slowed>>(entity) else { return false };
    let velocity = moving.as_ref().map(|&(&velocity, _)| velocity);
    let Some(body) = backend.insert(&rock.describe(entity, pose, velocity)) else { return false };
    if let Some((_, motion)) = moving {
        (motion.in_backend, motion.has_our_contacts) = (InBackend::Current { weight: 1.0 }, false);
    }
    holdings.bodies.insert(entity, body);
    holdings.shown.remove(&entity);
    if world.exchange::<(Simplified,), _>(entity, (Full, body)).is_ok() {
        record(report, entity, Tier::Simplified, Tier::Full);
    } else if world.exchange::<(Dormant,), _>(entity, (Full, body)).is_ok() {
        record(report, entity, Tier::Dormant, Tier::Full);
    }
    true
}

/// Full to Simplified. The collider stays until nothing needs it, so that no query misses it meanwhile.
pub(crate) fn demote(
    world: &mut World,
    entity: Entity,
    backend: &mut impl FullTierBackend,
    holdings: &mut Holdings,
    report: &mut TickReport,
) {
    if let Ok((_, body)) = world.exchange::<(Full, BodyId), _>(entity, (Simplified,)) {
        if let Ok((rock, &pose, velocity)) = world.query_one_mut::<(&Rock, &Pose, Option<&Velocity>)>(entity) {
            backend.show(&rock.describe(entity, pose, velocity.copied()));
            holdings.shown.insert(entity);
        }
        backend.remove(body);
        holdings.bodies.remove(&entity);
        record(report, entity, Tier::Full, Tier::Simplified);
    }
}

/// Ends a rock's rest, with no velocity yet. Returns whether it did: an anchored rock rests for good.
pub(crate) fn start(world: &mut World, entity: Entity, grid: &Grid, report: &mut TickReport) -> bool {
    let Ok((rock, &pose, None, dormant, generated)) =
        world.query_one_mut::<(&Rock, &Pose, Option<&Velocity>, hecs::Satisfies<&Dormant>, Option<&Generated>)>(entity)
    else {
        return false;
    };
    if rock.is_anchored {
        return false;
    }
    report.rests.ended.push((key_of(rock, generated), pose.position));
    let motion = Motion::starting(pose, grid.key(pose.position, rock.radius), Stillness::woken_at(pose));
    let velocity = Velocity::default();
    let moved = if dormant {
        record(report, entity, Tier::Dormant, Tier::Simplified);
        world.exchange::<(Dormant,), _>(entity, (Simplified, velocity, motion)).is_ok()
    } else {
        world.insert(entity, (velocity, motion)).is_ok()
    };
    report.open().started.push(entity);
    moved
}

/// Has a slowed rock stepped on every tick again.
pub(crate) fn hasten(world: &mut World, entity: Entity) {
    if world.remove_one::<Slowed>(entity).is_ok()
        && let Ok(motion) = world.query_one_mut::<&mut Motion>(entity)
    {
        motion.transfer(GroupId::NEAR);
    }
}

/// Brings a moving rock to rest where it is.
pub(crate) fn settle(world: &mut World, entity: Entity, report: &mut TickReport) {
    if world.remove::<(Velocity, Motion, Slowed)>(entity).is_ok() || world.remove::<(Velocity, Motion)>(entity).is_ok()
    {
        report.open().settled.push(entity);
        report.rests.begun.push(entity);
    }
}
