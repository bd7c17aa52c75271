//! What the caller's physics hooks say about a rock with no body.
//!
//! Only rapier's step can call the hooks. So a rock near a hooked collider has a collider that rapier
//! pairs with it ahead of time, and the simulation reads the verdict from that pair.

use glam::Vec3;
use rapier3d::prelude::{ActiveHooks, Collider, ColliderHandle, InteractionGroups, SolverFlags};

use super::sets::RapierSets;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Verdict {
    /// rapier has not yet had the two close enough to ask.
    Unasked,
    Passes,
    Touches {
        friction: f32,
        restitution: f32,
        surface_velocity: Vec3,
    },
}

pub(super) fn has_contact_hooks(collider: &Collider) -> bool {
    !collider.is_sensor()
        && collider.active_hooks().intersects(ActiveHooks::FILTER_CONTACT_PAIRS | ActiveHooks::MODIFY_SOLVER_CONTACTS)
}

pub(super) fn verdict(sets: &RapierSets, hooked: ColliderHandle, rock: ColliderHandle) -> Verdict {
    let (Some(pair), Some(theirs), Some(ours)) =
        (sets.narrow_phase.contact_pair(hooked, rock), sets.colliders.get(hooked), sets.colliders.get(rock))
    else {
        return Verdict::Unasked;
    };
    let manifolds = pair.solver_manifolds();
    let active = manifolds.iter().find_map(|manifold| Some((&manifold.data, manifold.data.solver_contacts.first()?)));
    let Some((manifold, contact)) = active else {
        // A filter clears the pair, and the other hook leaves points that have no solver contacts.
        let reach = theirs.contact_skin() + ours.contact_skin();
        let was_emptied = manifolds.iter().flat_map(|manifold| &manifold.points).any(|point| point.dist < reach);
        let was_filtered = manifolds.is_empty() && theirs.active_hooks().contains(ActiveHooks::FILTER_CONTACT_PAIRS);
        return if was_emptied || was_filtered { Verdict::Passes } else { Verdict::Unasked };
    };
    // Our own solver groups clear the flag too, and then it says nothing.
    if ours.solver_groups() == InteractionGroups::all()
        && !manifold.solver_flags.contains(SolverFlags::COMPUTE_RIGID_IMPULSES)
    {
        return Verdict::Passes;
    }
    // rapier makes this the velocity of the second collider relative to the first.
    let sign = if pair.collider1 == hooked { 1.0 } else { -1.0 };
    Verdict::Touches {
        friction: manifold.friction,
        restitution: manifold.restitution,
        surface_velocity: contact.tangent_velocity * sign,
    }
}
