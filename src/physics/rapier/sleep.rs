//! Keeps our own changes to colliders from waking the caller's bodies.
//!
//! rapier restarts the sleep timer of every body that is paired with a changed collider. A body among
//! moving rocks could then never park, and the rocks, which wait for that, could never rest.

use glam::{Vec2, Vec3Swizzles};
use rapier3d::prelude::{ColliderHandle, RigidBody, RigidBodyHandle};
use rustc_hash::FxHashSet;

use super::sets::RapierSets;

/// The share of a free fall from which a body has lost its support.
const FALLING: f32 = 0.2;

#[derive(Default)]
pub(super) struct Sleepers {
    /// Bodies beside a rock's collider that has changed, with their timers before the step.
    timers: Vec<(RigidBodyHandle, f32)>,
    /// Bodies that sleep on a ground that was dug elsewhere, and those that sleep where it was dug.
    undisturbed: FxHashSet<RigidBodyHandle>,
    disturbed: FxHashSet<RigidBodyHandle>,
    /// rapier takes a shift of the origin for motion, so in the next step its timers tell nothing.
    has_shifted: bool,
}

fn can_sleep(body: &RigidBody) -> bool {
    body.is_dynamic() && body.activation().angular_threshold >= 0.0
}

impl Sleepers {
    /// Call it before a rock's collider changes.
    pub fn spare_partners(&mut self, sets: &RapierSets, collider: ColliderHandle) {
        let bodies = sets.partners(collider).filter_map(|other| sets.parent_of(other));
        self.timers.extend(bodies.filter(|(_, body)| can_sleep(body)).map(|(handle, _)| (handle, 0.0)));
    }

    /// Call it before the `ground` colliders change within a rectangle.
    pub fn spare_far_from(
        &mut self,
        sets: &RapierSets,
        ground: impl Iterator<Item = ColliderHandle>,
        [low, high]: [Vec2; 2],
    ) {
        for other in ground.collect::<FxHashSet<_>>().into_iter().flat_map(|ground| sets.partners(ground)) {
            let Some((handle, _)) = sets.parent_of(other).filter(|(_, body)| body.is_sleeping()) else { continue };
            let bounds = sets.colliders[other].compute_aabb();
            let is_over = bounds.mins.xz().cmple(high).all() && bounds.maxs.xz().cmpge(low).all();
            if is_over { &mut self.disturbed } else { &mut self.undisturbed }.insert(handle);
        }
    }

    /// For a sleeping body that has been shifted with the origin.
    pub fn spare_shifted(&mut self, body: RigidBodyHandle) {
        self.undisturbed.insert(body);
        self.has_shifted = true;
    }

    pub fn begin_step(&mut self, sets: &RapierSets) {
        self.timers.sort_unstable_by_key(|(handle, _)| handle.into_raw_parts());
        self.timers.dedup();
        for (handle, timer) in &mut self.timers {
            *timer = sets.bodies.get(*handle).map_or(0.0, |body| body.activation().time_since_can_sleep);
        }
        self.undisturbed.retain(|&handle| sets.bodies.get(handle).is_some_and(RigidBody::is_sleeping));
    }

    /// `fall` is the metres a second that gravity adds in a step.
    pub fn end_step(&mut self, sets: &mut RapierSets, timestep: f32, fall: f32) {
        // A timer that runs shows that the body is slow, as it also is when it starts to fall.
        let has_shifted = std::mem::take(&mut self.has_shifted);
        let is_slow = |body: &RigidBody| match has_shifted {
            true => body.linvel().length() <= body.activation().normalized_linear_threshold,
            false => body.activation().time_since_can_sleep > 0.0,
        };
        let is_still = |body: &RigidBody| is_slow(body) && -body.linvel().y <= FALLING * fall;
        for (handle, timer) in self.timers.drain(..) {
            if sets.bodies.get(handle).is_some_and(|body| !body.is_sleeping() && is_still(body)) {
                sets.bodies[handle].activation_mut().time_since_can_sleep = timer + timestep;
            }
        }
        if !self.undisturbed.is_empty() {
            // An island sleeps whole or not at all.
            let island = |handle| sets.islands.persistent_island_of(sets.bodies, handle);
            let mut spared: FxHashSet<_> = self.undisturbed.drain().map(island).collect();
            let active: Vec<_> = sets.islands.active_bodies().map(|handle| (handle, island(handle))).collect();
            for (handle, island) in &active {
                if self.disturbed.contains(handle) || !sets.bodies.get(*handle).is_some_and(is_still) {
                    spared.remove(island);
                }
            }
            for (handle, _) in active.into_iter().filter(|(_, island)| spared.contains(island)) {
                sets.bodies[handle].sleep();
            }
        }
        self.disturbed.clear();
    }
}
