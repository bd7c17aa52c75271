//! Moves a whole rapier world with the origin, and holds still the bodies that are too far from it to have a ground.

use std::hash::Hash;

use glam::{Vec3, Vec3Swizzles};
use rapier3d::prelude::{
    ColliderHandle, IntegrationParameters, InteractionGroups, LockedAxes, RigidBodyHandle, SoftBodyHandle,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{RapierBackend, sets::RapierSets};
use crate::physics::{FARTHEST_BODY, Velocity};

/// For each thing of the caller's, where the last shift put it and what rounding took from that. So a wall that was
/// 400 km from the origin comes back to its place.
struct Remainders<H>(FxHashMap<H, (Vec3, Vec3)>);

impl<H> Default for Remainders<H> {
    fn default() -> Self {
        Self(FxHashMap::default())
    }
}

impl<H: Hash + Eq> Remainders<H> {
    /// `old` are those of the shift before.
    fn shift(&mut self, old: &Self, handle: H, position: Vec3, offset: Vec3) -> Vec3 {
        let lost = old.0.get(&handle).filter(|&&(put, _)| put == position).map_or(Vec3::ZERO, |&(_, lost)| lost);
        let exact = position.as_dvec3() + lost.as_dvec3() + offset.as_dvec3();
        let rounded = exact.as_vec3();
        self.0.insert(handle, (rounded, (exact - rounded.as_dvec3()).as_vec3()));
        rounded
    }
}

/// What a body had before it was held.
struct Held {
    locks: LockedAxes,
    gravity_scale: f32,
    velocity: Velocity,
}

#[derive(Default)]
pub(super) struct Distant {
    bodies: Remainders<RigidBodyHandle>,
    colliders: Remainders<ColliderHandle>,
    held: FxHashMap<RigidBodyHandle, Held>,
    disabled: FxHashSet<SoftBodyHandle>,
}

fn is_distant(position: Vec3) -> bool {
    position.xz().abs().max_element() > FARTHEST_BODY
}

impl Distant {
    /// Holds a dynamic body while it is distant, and lets it go on when it no longer is. It is locked rather than
    /// disabled, so that it stays solid for what lies on it.
    fn follow(&mut self, sets: &mut RapierSets, handle: RigidBodyHandle) {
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

impl RapierBackend<'_> {
    /// Before a step of a streamed world.
    pub(super) fn hold_distant_bodies(&mut self) {
        let distant = &mut self.ours.distant;
        self.ours.level.under_way.iter().for_each(|&body| distant.follow(&mut self.sets, body));
        // The caller may have brought one back.
        let is_back =
            |&body: &RigidBodyHandle| self.sets.bodies.get(body).is_none_or(|body| !is_distant(body.translation()));
        let mut back: Vec<_> = distant.held.keys().copied().filter(is_back).collect();
        back.sort_unstable_by_key(|body| body.into_raw_parts());
        back.into_iter().for_each(|body| distant.follow(&mut self.sets, body));
    }

    pub(super) fn shift_world(&mut self, offset: Vec3) {
        let places = self.ours.level.places(&self.sets);
        self.shift_bodies(offset);
        self.shift_colliders(offset);
        for (handle, soft) in self.sets.soft_bodies.iter_mut() {
            (0..soft.num_particles())
                .for_each(|index| soft.set_particle_position(index, soft.particle_position(index) + offset));
            let must_hold = soft.particle_positions().any(is_distant);
            if must_hold && soft.is_enabled() {
                self.ours.distant.disabled.insert(handle);
                soft.set_enabled(false);
            } else if !must_hold && self.ours.distant.disabled.remove(&handle) {
                soft.set_enabled(true);
            }
        }
        self.ours.level.follow_shift(&self.sets, &places, offset);
        self.ours.terrain.iter_mut().for_each(|terrain| terrain.follow_shift(offset));
    }

    fn shift_bodies(&mut self, offset: Vec3) {
        let old = std::mem::take(&mut self.ours.distant.bodies);
        for handle in self.sets.bodies.iter().map(|(handle, _)| handle).collect::<Vec<_>>() {
            let body = &mut self.sets.bodies[handle];
            let (from, next) = (body.translation(), *body.next_position());
            if let Some(rock) = self.ours.bodies.get_mut(&handle) {
                body.set_translation(from + offset, false);
                rock.shift(offset);
                continue;
            }
            let is_on_its_way = next != *body.position();
            body.set_translation(self.ours.distant.bodies.shift(&old, handle, from, offset), false);
            if is_on_its_way {
                body.set_next_kinematic_position(next.append_translation(offset));
            }
            // rapier wakes every body whose collider has changed.
            if body.is_sleeping() {
                self.ours.sleepers.spare_shifted(handle);
            }
            self.ours.distant.follow(&mut self.sets, handle);
        }
        self.sets.bodies.propagate_modified_body_positions_to_colliders(self.sets.colliders);
    }

    fn shift_colliders(&mut self, offset: Vec3) {
        let (old, parameters) = (std::mem::take(&mut self.ours.distant.colliders), IntegrationParameters::default());
        let handles = self.sets.colliders.iter().map(|(handle, _)| handle);
        // The collider that stands for the whole ground has no cell, and stays in the window.
        for handle in handles.filter(|&handle| Some(handle) != self.ours.ground()).collect::<Vec<_>>() {
            let collider = &mut self.sets.colliders[handle];
            if collider.parent().is_none() {
                collider.set_translation(match self.ours.is_ours(handle) {
                    true => collider.translation() + offset,
                    false => self.ours.distant.colliders.shift(&old, handle, collider.translation(), offset),
                });
            }
            // rapier reuses the contacts of a pair whose relative pose is the same, though their points on a fixed
            // collider are in world coordinates. A change of groups makes it find them anew.
            let groups = collider.collision_groups();
            collider.set_collision_groups(if groups == InteractionGroups::none() {
                InteractionGroups::all()
            } else {
                InteractionGroups::none()
            });
            collider.set_collision_groups(groups);
            // Queries must find it before the next step.
            if self.sets.queries().bvh.leaf_node(handle.into_raw_parts().0).is_some()
                && self.sets.colliders[handle].is_enabled()
            {
                let bounds = self.sets.colliders[handle].compute_broad_phase_aabb(&parameters, self.sets.bodies);
                self.sets.broad_phase.set_aabb(&parameters, handle, bounds);
            }
        }
    }
}
