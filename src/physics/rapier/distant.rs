//! The caller's bodies that the origin has left far behind.

use std::hash::Hash;

use glam::{Vec3, Vec3Swizzles};
use rapier3d::prelude::{ColliderHandle, LockedAxes, RigidBodyHandle, SoftBodyHandle};
use rustc_hash::{FxHashMap, FxHashSet};

use super::RapierSets;
use crate::physics::{FARTHEST_BODY, Velocity};

/// For each thing of the caller's, where the last shift put it and what rounding took from that. So a wall that was
/// 400 km from the origin comes back to its place.
pub(super) struct Remainders<H>(FxHashMap<H, (Vec3, Vec3)>);

impl<H> Default for Remainders<H> {
    fn default() -> Self {
        Self(FxHashMap::default())
    }
}

impl<H: Hash + Eq> Remainders<H> {
    /// `old` are those of the shift before.
    pub fn shift(&mut self, old: &Self, handle: H, position: Vec3, offset: Vec3) -> Vec3 {
        let lost = old.0.get(&handle).filter(|&&(put, _)| put == position).map_or(Vec3::ZERO, |&(_, lost)| lost);
        let exact = position.as_dvec3() + lost.as_dvec3() + offset.as_dvec3();
        let rounded = exact.as_vec3();
        self.0.insert(handle, (rounded, (exact - rounded.as_dvec3()).as_vec3()));
        rounded
    }
}

/// What a body had before it was held.
pub(super) struct Held {
    pub locks: LockedAxes,
    pub gravity_scale: f32,
    pub velocity: Velocity,
}

#[derive(Default)]
pub(super) struct Distant {
    pub bodies: Remainders<RigidBodyHandle>,
    pub colliders: Remainders<ColliderHandle>,
    pub held: FxHashMap<RigidBodyHandle, Held>,
    pub disabled: FxHashSet<SoftBodyHandle>,
}

pub(super) fn is_distant(position: Vec3) -> bool {
    position.xz().abs().max_element() > FARTHEST_BODY
}

impl Distant {
    /// Holds a dynamic body while it is distant, and lets it go on when it no longer is. It is locked rather than
    /// disabled, so that it stays solid for what lies on it.
    pub fn follow(&mut self, sets: &mut RapierSets, handle: RigidBodyHandle) {
        let Some(body) = sets.bodies.get(handle) else {
            self.held.remove(&handle);
            return;
        };
        let must_hold = body.is_dynamic() && is_distant(body.translation());
        if must_hold == self.held.contains_key(&handle) {
            return;
        }
        let velocity = Velocity { linear: body.linvel(), angular: body.angvel() };
        let had = Held { locks: body.locked_axes(), gravity_scale: body.gravity_scale(), velocity };
        let gets = self.held.remove(&handle).unwrap_or_else(|| {
            self.held.insert(handle, had);
            Held { locks: LockedAxes::all(), gravity_scale: 0.0, velocity: Velocity::default() }
        });
        let body = &mut sets.bodies[handle];
        body.set_locked_axes(gets.locks, false);
        body.set_gravity_scale(gets.gravity_scale, false);
        body.set_linvel(gets.velocity.linear, false);
        body.set_angvel(gets.velocity.angular, false);
        // A multibody's links take their velocities from its joints.
        let link = sets.multibody_joints.rigid_body_link(handle).copied().filter(|_| must_hold);
        if let Some(multibody) = link.and_then(|link| sets.multibody_joints.get_multibody_mut(link.multibody)) {
            multibody.generalized_velocity_mut().fill(0.0);
        }
    }
}
