//! The tick's report, as messages.

use bevy::prelude::*;
use bevy_rapier3d::prelude::{DefaultRapierContext, RapierContextColliders};
use rockfield::{Break, Impact, RockState, Tier, TierChange};

use crate::{RockId, field::Field};

/// One collision between a rock and something else, the same in every tier. `settings.impacts` has the
/// least speed, and the most in a tick.
#[derive(Message, Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct RockImpact {
    /// Of two rocks, the older.
    pub rock: RockId,
    /// What it hit, or was hit by.
    pub other: Struck,
    /// Metres.
    pub point: Vec3,
    /// The unit vector from the other to the rock.
    pub normal: Vec3,
    /// Metres a second at which the two were closing, along the normal.
    pub speed: f32,
    /// Newton seconds, along the normal.
    pub impulse: f32,
}

/// The other party to a [`RockImpact`], or what a [query](crate::RockQueries) has found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Struck {
    /// The ground, or the world's edge.
    Ground,
    /// In any tier.
    Rock(RockId),
    /// The entity of a collider of yours.
    Collider(Entity),
}

impl Struck {
    pub(crate) fn of(target: rockfield::Struck, field: &Field, colliders: &RapierContextColliders) -> Option<Self> {
        match target {
            rockfield::Struck::Ground => Some(Self::Ground),
            rockfield::Struck::Rock(rock) => Some(Self::Rock(field.name(rock))),
            _ => colliders.collider_entity(target.collider()?).map(Self::Collider),
        }
    }
}

/// One rock's move from one tier to another.
#[derive(Message, Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RockTierChange {
    /// The rock.
    pub rock: RockId,
    /// The tier that it left.
    pub from: Tier,
    /// The tier that it entered.
    pub to: Tier,
}

/// A rock has broken, and is gone.
#[derive(Message, Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct RockBroken {
    /// The rock.
    pub rock: RockId,
    /// Its [tag](crate::Rocks::tag), which the pieces do not inherit.
    pub tag: Option<u64>,
    /// As it was when it broke.
    pub state: RockState,
    /// Where it was hit.
    pub point: Vec3,
    /// The new rocks.
    pub pieces: Vec<RockId>,
}

/// A rock has come with a save or a region. Its [key](crate::Rocks::key) and [tag](crate::Rocks::tag) tell you which.
#[derive(Message, Clone, Copy, Debug, PartialEq, Eq)]
pub struct RockLoaded(pub RockId);

/// A rock has gone with its region. It will come back under a new id.
#[derive(Message, Clone, Copy, Debug, PartialEq, Eq)]
pub struct RockUnloaded(pub RockId);

pub(crate) fn write_messages(
    field: Res<Field>,
    context: Single<&RapierContextColliders, With<DefaultRapierContext>>,
    mut impacts: MessageWriter<RockImpact>,
    mut tier_changes: MessageWriter<RockTierChange>,
    mut broken: MessageWriter<RockBroken>,
    mut loaded: MessageWriter<RockLoaded>,
    mut unloaded: MessageWriter<RockUnloaded>,
) {
    let simulation = &field.simulation;
    for &Impact { rock, other, point, normal, speed, impulse, .. } in &simulation.report().impacts {
        if let Some(other) = Struck::of(other, &field, &context) {
            impacts.write(RockImpact { rock: field.name(rock), other, point, normal, speed, impulse });
        }
    }
    for &Break { rock, tag, state, point, ref pieces, .. } in &simulation.report().broken {
        let pieces = pieces.iter().map(|&piece| field.name(piece)).collect();
        broken.write(RockBroken { rock: field.name(rock), tag, state, point, pieces });
    }
    loaded.write_batch(simulation.report().loaded.iter().map(|&rock| RockLoaded(field.name(rock))));
    unloaded.write_batch(simulation.report().unloaded.iter().map(|&rock| RockUnloaded(field.name(rock))));
    for &TierChange { entity, from, to, .. } in &simulation.report().tier_changes {
        tier_changes.write(RockTierChange { rock: field.name(entity), from, to });
    }
}
