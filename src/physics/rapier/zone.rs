//! The space about a collider of the caller's in which rocks need colliders of their own.

use rapier3d::{
    parry::bounding_volume::{Aabb, BoundingVolume},
    prelude::{ActiveEvents, Collider, RigidBody},
};

use super::hooks::has_contact_hooks;

/// Metres from a body within which its wheels' rays and its controller's sweeps find rocks. A small
/// body reaches three times its own half-size, so that a bullet costs little.
const REACH: f32 = 1.5;
const LEAST_REACH: f32 = 0.3;
/// The share of that which a sleeping body keeps.
const SLEEPING_REACH: f32 = 0.4;
/// The share of its reach by which a zone is larger, so that it lasts for some ticks.
const SLACK: f32 = 0.6;
/// Ticks of a body's travel that its zone covers. A new collider is found by queries a tick later.
const LEAD: f32 = 3.0;
/// Metres a side, from which a zone leaves the resting rocks in it alone. There could be millions.
const WIDEST: f32 = 128.0;

/// Why a collider needs to see rocks.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Role {
    is_dynamic: bool,
    is_kinematic: bool,
    is_asleep: bool,
    /// It is fixed, and yet has been seen in two places, as a character without a body is.
    pub is_moved_by_hand: bool,
    is_sensor: bool,
    pub has_hooks: bool,
    /// It is kinematic, and reports its collisions.
    wants_events: bool,
}

impl Role {
    pub fn of(collider: &Collider, body: Option<&RigidBody>, was_moved: bool) -> Self {
        let is_kinematic = body.is_some_and(RigidBody::is_kinematic);
        Self {
            is_dynamic: body.is_some_and(RigidBody::is_dynamic),
            is_kinematic,
            is_asleep: body.is_some_and(|body| body.is_dynamic() && body.is_sleeping()),
            is_moved_by_hand: was_moved && body.is_none_or(RigidBody::is_fixed),
            is_sensor: collider.is_sensor(),
            has_hooks: has_contact_hooks(collider),
            wants_events: is_kinematic && collider.active_events().contains(ActiveEvents::COLLISION_EVENTS),
        }
    }

    fn roams(self) -> bool {
        self.is_dynamic || self.is_kinematic || self.is_moved_by_hand
    }

    /// It needs pairs with rocks' colliders that rapier would not make by itself.
    pub fn listens(self) -> bool {
        !self.is_dynamic && (self.is_sensor || self.has_hooks || self.wants_events)
    }

    /// It cares for a resting rock only while that lies on it.
    pub fn is_only_hooked(self) -> bool {
        self.has_hooks && !self.roams()
    }

    pub fn is_dynamic(self) -> bool {
        self.is_dynamic
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Zone {
    pub role: Role,
    pub bounds: Aabb,
}

impl Zone {
    /// For a collider within `bounds` that moves `travel` metres in a step. The `old` zone stays while it will do.
    pub fn about(role: Role, bounds: Aabb, travel: f32, old: Option<Self>) -> Option<Self> {
        // A vast kinematic body is a level, and makes no queries.
        let looks_about = role.is_dynamic || (role.roams() && !is_vast(&bounds));
        if !looks_about && !role.listens() {
            return None;
        }
        let reach = match looks_about && !role.is_sensor {
            true => (3.0 * bounds.half_extents().max_element()).clamp(LEAST_REACH, REACH),
            false => LEAST_REACH,
        };
        let (reach, slack) = if role.is_asleep { (reach * SLEEPING_REACH, 0.0) } else { (reach, reach * SLACK) };
        // Fast bodies meet rocks without the colliders, so the zone need not stretch far ahead.
        let needed = bounds.loosened(reach + (travel * LEAD).min(REACH));
        let serves = |old: &Self| old.role == role && old.bounds.contains(&needed);
        old.filter(serves).or(Some(Self { role, bounds: needed.loosened(slack) }))
    }

    pub fn finds_resting_rocks(&self) -> bool {
        !self.role.is_only_hooked() && !is_vast(&self.bounds)
    }
}

fn is_vast(bounds: &Aabb) -> bool {
    bounds.extents().x.min(1e6) * bounds.extents().z.min(1e6) > WIDEST * WIDEST
}
