//! What rocks with no body do to rapier's bodies in one step.

use glam::Vec3;
use rapier3d::prelude::{RigidBodyHandle, RigidBodySet};

use crate::physics::Impulse;

/// A body's force and torque.
type Wrench = [Vec3; 2];

#[derive(Default)]
pub(super) struct Pushes {
    /// What the caller had set on each body, and what we made of that.
    forces: Vec<(RigidBodyHandle, Wrench, Wrench)>,
    after_step: Vec<(RigidBodyHandle, Impulse)>,
}

impl Pushes {
    /// Applies an impulse as a force that lasts for the next step.
    pub fn spread(&mut self, bodies: &mut RigidBodySet, handle: RigidBodyHandle, impulse: Impulse, timestep: f32) {
        let Some(body) = bodies.get_mut(handle) else { return };
        let theirs = [body.user_force(), body.user_torque()];
        body.add_force(impulse.linear / timestep, false);
        body.add_torque(impulse.angular / timestep, false);
        self.forces.push((handle, theirs, [body.user_force(), body.user_torque()]));
    }

    /// Applies the first impulse now, and the second after the step.
    pub fn apply(&mut self, bodies: &mut RigidBodySet, handle: RigidBodyHandle, [now, later]: [Impulse; 2]) {
        apply(bodies, handle, now);
        self.after_step.push((handle, later));
    }

    pub fn end_step(&mut self, bodies: &mut RigidBodySet) {
        for (handle, theirs, with_ours) in self.forces.drain(..) {
            let Some(body) = bodies.get_mut(handle) else { continue };
            // The caller may have added more since.
            let added = [body.user_force() - with_ours[0], body.user_torque() - with_ours[1]];
            body.reset_forces(false);
            body.reset_torques(false);
            body.add_force(theirs[0] + added[0], false);
            body.add_torque(theirs[1] + added[1], false);
        }
        self.after_step.drain(..).for_each(|(handle, impulse)| apply(bodies, handle, impulse));
    }
}

fn apply(bodies: &mut RigidBodySet, handle: RigidBodyHandle, impulse: Impulse) {
    if let Some(body) = bodies.get_mut(handle).filter(|body| !body.is_sleeping()) {
        body.apply_impulse(impulse.linear, false);
        body.apply_torque_impulse(impulse.angular, false);
    }
}
