//! How a body of the caller's responds to a push, with its locked axes and its joints.
//!
//! The inverse masses of the jointed bodies make one matrix. Each axis that a joint locks or drives then
//! takes one direction out of it, in the way that a Kalman filter takes in one measurement.

use glam::{Mat3, Vec3};
use rapier3d::prelude::{GenericJoint, JointAxesMask, RigidBody, RigidBodyHandle};

use super::sets::RapierSets;
use crate::physics::Mobility;

/// The nearest so many bodies count. Those further along a chain do little within one step.
const MOST_BODIES: usize = 12;
/// Metres or radians a second: a motor that cannot undo a change this large in a step counts as weak.
const TYPICAL_CHANGE: f64 = 1.0;

#[derive(Default)]
pub(super) struct Assembly {
    /// The first is the one that was asked about.
    bodies: Vec<RigidBodyHandle>,
    /// Square, with six rows for each body: linear, and then angular.
    matrix: Vec<f64>,
    /// The matrix times one axis's row of the Jacobian.
    response: Vec<f64>,
}

fn free(body: &RigidBody) -> Mobility {
    let properties = body.mass_properties();
    let column = |axis| properties.effective_world_inv_inertia.mul_vec(axis);
    Mobility {
        linear: Mat3::from_diagonal(properties.effective_inv_mass),
        angular: Mat3::from_cols(column(Vec3::X), column(Vec3::Y), column(Vec3::Z)),
        coupling: Mat3::ZERO,
    }
}

/// Each joint of either kind at a body, with its first and its second body.
fn joints<'a>(
    sets: &'a RapierSets,
    body: RigidBodyHandle,
) -> impl Iterator<Item = ([RigidBodyHandle; 2], &'a GenericJoint)> {
    let by_impulse =
        sets.impulse_joints.attached_joints(body).map(|(.., joint)| ([joint.body1(), joint.body2()], &joint.data));
    let of_multibody = sets.multibody_joints.attached_joints(body).filter_map(|(first, second, handle)| {
        let (multibody, link) = sets.multibody_joints.get(handle)?;
        Some(([first, second], &multibody.link(link)?.joint.data))
    });
    by_impulse.chain(of_multibody).filter(|(_, joint)| joint.is_enabled())
}

impl Assembly {
    /// `handle` is a dynamic body.
    pub fn mobility(&mut self, sets: &RapierSets, handle: RigidBodyHandle, timestep: f32) -> Mobility {
        if !sets.is_jointed(handle) {
            return free(&sets.bodies[handle]);
        }
        self.gather(sets, handle);
        for index in 0..self.bodies.len() {
            for (ends, joint) in joints(sets, self.bodies[index]) {
                let places = ends.map(|end| self.bodies.iter().position(|&body| body == end));
                let is_left_out = |end: usize| places[end].is_none() && sets.bodies[ends[end]].is_dynamic();
                // A joint between two of the bodies is met twice.
                if places.into_iter().flatten().min() == Some(index) && !is_left_out(0) && !is_left_out(1) {
                    self.add_joint(ends.map(|end| &sets.bodies[end]), places, joint, timestep);
                }
            }
        }
        let side = self.response.len();
        let block = |row: usize, column: usize| {
            Mat3::from_cols_array(&std::array::from_fn(|at| {
                self.matrix[(row + at % 3) * side + column + at / 3] as f32
            }))
        };
        Mobility { linear: block(0, 0), angular: block(3, 3), coupling: block(0, 3) }
    }

    /// Lists the bodies breadth first, and fills the matrix as if they were free.
    fn gather(&mut self, sets: &RapierSets, first: RigidBodyHandle) {
        self.bodies.clear();
        self.bodies.push(first);
        let mut next = 0;
        while let Some(&body) = self.bodies.get(next) {
            next += 1;
            for other in joints(sets, body).flat_map(|(ends, _)| ends) {
                if self.bodies.len() < MOST_BODIES && sets.bodies[other].is_dynamic() && !self.bodies.contains(&other) {
                    self.bodies.push(other);
                }
            }
        }
        let side = 6 * self.bodies.len();
        self.response.resize(side, 0.0);
        self.matrix.clear();
        self.matrix.resize(side * side, 0.0);
        for (index, &body) in self.bodies.iter().enumerate() {
            let Mobility { linear, angular, .. } = free(&sets.bodies[body]);
            for (first, block) in [(6 * index, linear), (6 * index + 3, angular)] {
                for (at, value) in block.to_cols_array().into_iter().enumerate() {
                    self.matrix[(first + at % 3) * side + first + at / 3] = value.into();
                }
            }
        }
    }

    /// `places` are the two bodies' indices, unless they are immovable.
    fn add_joint(&mut self, bodies: [&RigidBody; 2], places: [Option<usize>; 2], joint: &GenericJoint, timestep: f32) {
        let frame = bodies[0].position() * joint.local_frame1;
        let anchor = (bodies[1].position() * joint.local_frame2).translation;
        for axis in 0..6 {
            let (bit, direction) = (JointAxesMask::from_bits_retain(1 << axis), frame.rotation * Vec3::AXES[axis % 3]);
            let (motor, is_locked) = (&joint.motors[axis], joint.locked_axes.contains(bit));
            let is_driven = joint.motor_axes.contains(bit) && motor.stiffness + motor.damping > 0.0;
            if !is_locked && !is_driven {
                continue;
            }
            let row = |end: usize, sign: f32| {
                let arm = anchor - bodies[end].position().transform_point(bodies[end].local_center_of_mass());
                let parts = if axis < 3 { [direction, arm.cross(direction)] } else { [Vec3::ZERO, direction] };
                let values = parts.into_iter().flat_map(move |part| (part * sign).to_array());
                places[end].into_iter().flat_map(move |place| (6 * place..).zip(values.clone().map(f64::from)))
            };
            let inverse_mass = self.respond(row(0, -1.0).chain(row(1, 1.0)));
            let hold = if is_locked {
                1.0
            } else {
                let (_, relative, absolute) =
                    motor.model.combine_coefficients(timestep, motor.stiffness, motor.damping);
                let stiffness = inverse_mass / (inverse_mass * f64::from(1.0 + relative) + f64::from(absolute));
                stiffness.min(f64::from(motor.max_force) * f64::from(timestep) * inverse_mass / TYPICAL_CHANGE)
            };
            // An axis that other joints have locked already has only rounding errors left.
            if inverse_mass > 1e-12 {
                self.constrain(hold / inverse_mass);
            }
        }
    }

    /// Sets `response` for a sparse row of the Jacobian, and returns the inverse mass along that row.
    fn respond(&mut self, row: impl Iterator<Item = (usize, f64)> + Clone) -> f64 {
        let side = self.response.len();
        self.response.fill(0.0);
        for (index, value) in row.clone() {
            self.response.iter_mut().zip(&self.matrix[index * side..]).for_each(|(sum, entry)| *sum += entry * value);
        }
        row.map(|(index, value)| self.response[index] * value).sum()
    }

    fn constrain(&mut self, mass: f64) {
        for (row, along) in self.matrix.chunks_mut(self.response.len()).zip(&self.response) {
            row.iter_mut().zip(&self.response).for_each(|(entry, across)| *entry -= along * across * mass);
        }
    }
}
