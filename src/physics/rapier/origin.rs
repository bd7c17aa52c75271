//! Moves a whole rapier world with the origin, and holds still the bodies that are too far from it to have a ground.

use glam::Vec3;
use rapier3d::prelude::{IntegrationParameters, InteractionGroups, RigidBodyHandle};

use super::{RapierBackend, distant::is_distant};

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
