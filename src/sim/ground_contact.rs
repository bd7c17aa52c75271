//! One rigid body against the ground: what the Simplified tier has in place of a physics engine.
//!
//! The hull's lowest corners are speculative contacts, solved by sequential impulses for a body of
//! mass 1. So a rock bounces, tumbles and ends on a face, as it would in rapier.

use glam::{Mat3A, Vec3, Vec3A, Vec4};

use crate::{
    landscape::{Ground, Pose},
    physics::{BALL_SPIN_DAMPING, Environment, Solid, Velocity},
};

const MAX_CONTACTS: usize = 5;
const ITERATIONS: usize = 6;
/// Metres within which a corner counts as lying on the ground.
const TOUCHING: f32 = 0.003;
/// Metres that a corner may sink, so that a seated rock is not nudged.
const ALLOWED_DEPTH: f32 = 0.001;
/// Metres a second below which nothing bounces.
const BOUNCE_SPEED: f32 = 1.0;
/// How far the ground under a rock may stray from the plane under its centre, in radii.
const UNEVENNESS: f32 = 0.2;

#[derive(Clone, Copy, Default)]
struct Contact {
    /// From the centre of mass.
    arm: Vec3A,
    normal: Vec3A,
    gap: f32,
}

/// Moves a rock by one tick. Returns how many of its corners lie on the ground; a ball on the
/// ground counts as three, since it needs no more to be steady.
#[inline]
pub(super) fn step(
    solid: Solid,
    pose: &mut Pose,
    velocity: &mut Velocity,
    weight: f32,
    ground: &Ground,
    environment: &Environment,
) -> usize {
    let fall = environment.gravity * weight * environment.timestep;
    let travel = (velocity.linear.length() + fall.abs()) * environment.timestep;
    let altitude = pose.position.y - ground.height(pose.position.x, pose.position.z);
    let mut contacts = [Contact::default(); MAX_CONTACTS];
    let in_reach = altitude < (solid.radius + travel) * (1.0 + ground.steepest());
    let found =
        if in_reach { find_contacts(solid, velocity, fall, ground, environment.timestep, &mut contacts) } else { 0 };
    if found == 0 {
        environment.fly(pose, velocity, weight);
        return 0;
    }
    let contacts = &contacts[..found];
    velocity.linear.y -= fall;
    resolve(solid, pose, velocity, contacts, environment);
    let touching = contacts.iter().filter(|contact| contact.gap < TOUCHING).count();
    if solid.hull.is_sphere() {
        velocity.angular /= 1.0 + BALL_SPIN_DAMPING * environment.timestep;
        return touching * 3;
    }
    touching
}

/// Fills `contacts` with the lowest corners that could reach the ground this tick.
fn find_contacts(
    solid: Solid,
    velocity: &Velocity,
    fall: f32,
    ground: &Ground,
    timestep: f32,
    contacts: &mut [Contact; MAX_CONTACTS],
) -> usize {
    let Solid { hull, radius, pose } = solid;
    let (height, up) = ground.surface(pose.position.x, pose.position.z);
    let altitude = (pose.position.y - height) * up.y;
    let descent = (fall - velocity.linear.dot(up)).max(0.0) + velocity.angular.length() * radius;
    let reach = descent * timestep + TOUCHING * 2.0;
    if hull.is_sphere() {
        contacts[0] = Contact { arm: (-up * radius).into(), normal: up.into(), gap: altitude - radius };
        return usize::from(altitude - radius < reach);
    }

    let rotation = Mat3A::from_quat(pose.rotation);
    let threshold = Vec4::splat((reach - altitude) / radius + UNEVENNESS.min(ground.steepest()));
    let along = hull.project(rotation.transpose() * up);
    let low = along.iter().rev().fold(0, |low, group| low << 4 | group.cmplt(threshold).bitmask());
    let corners = &hull.mesh().positions;
    let mut low = low & u32::MAX >> (32 - corners.len());
    let mut found = 0;
    while low != 0 {
        let arm = rotation * Vec3A::from(corners[low.trailing_zeros() as usize]) * radius;
        low &= low - 1;
        let (height, normal) = ground.surface(pose.position.x + arm.x, pose.position.z + arm.z);
        let gap = (pose.position.y - height + arm.y) * normal.y;
        let place = contacts[..found].partition_point(|contact| contact.gap < gap);
        if gap < reach && place < MAX_CONTACTS {
            found = (found + 1).min(MAX_CONTACTS);
            contacts.copy_within(place..found - 1, place + 1);
            contacts[place] = Contact { arm, normal: normal.into(), gap };
        }
    }
    found
}

/// A rock's velocity while impulses are applied to it.
struct Body {
    linear: Vec3A,
    angular: Vec3A,
    inverse_inertia: Mat3A,
}

impl Body {
    fn velocity_at(&self, arm: Vec3A) -> Vec3A {
        self.linear + self.angular.cross(arm)
    }

    fn push(&mut self, arm: Vec3A, impulse: Vec3A) {
        self.linear += impulse;
        self.angular += self.inverse_inertia * arm.cross(impulse);
    }

    /// The impulse that changes a point's speed along `direction` by 1.
    fn mass_at(&self, arm: Vec3A, direction: Vec3A) -> f32 {
        let lever = arm.cross(direction);
        (1.0 + lever.dot(self.inverse_inertia * lever)).recip()
    }

    fn velocity(&self) -> Velocity {
        Velocity { linear: self.linear.into(), angular: self.angular.into() }
    }
}

fn resolve(solid: Solid, pose: &mut Pose, velocity: &mut Velocity, contacts: &[Contact], environment: &Environment) {
    let rotation = Mat3A::from_quat(pose.rotation);
    let inverse_inertia =
        rotation * Mat3A::from(solid.hull.inverse_inertia) * rotation.transpose() * solid.radius.powi(-2);
    let mut body = Body { linear: velocity.linear.into(), angular: velocity.angular.into(), inverse_inertia };

    #[derive(Clone, Copy, Default)]
    struct Solver {
        normal_mass: f32,
        sliding_mass: f32,
        approach: f32,
        pressure: f32,
        friction: Vec3A,
    }
    let mut solvers = [Solver::default(); MAX_CONTACTS];
    for (solver, &Contact { arm, normal, .. }) in solvers.iter_mut().zip(contacts) {
        solver.normal_mass = body.mass_at(arm, normal);
        // The lighter of two tangents, so that friction in any direction does not overshoot.
        let (first, second) = normal.any_orthonormal_pair();
        solver.sliding_mass = body.mass_at(arm, first).min(body.mass_at(arm, second));
        solver.approach = -body.velocity_at(arm).dot(normal);
    }

    let rate = environment.timestep.recip();
    for _ in 0..ITERATIONS {
        let before = (body.linear, body.angular);
        for (solver, &Contact { arm, normal, gap }) in solvers.iter_mut().zip(contacts) {
            let excess = -body.velocity_at(arm).dot(normal) - gap.max(0.0) * rate;
            let pressure = (solver.pressure + excess * solver.normal_mass).max(0.0);
            if pressure == 0.0 && solver.pressure == 0.0 {
                continue;
            }
            body.push(arm, normal * (pressure - solver.pressure));
            let sliding = body.velocity_at(arm).reject_from_normalized(normal);
            let friction = (solver.friction - sliding * solver.sliding_mass)
                .clamp_length_max(pressure * environment.material.friction);
            body.push(arm, friction - solver.friction);
            (solver.pressure, solver.friction) = (pressure, friction);
        }
        if body.linear.abs_diff_eq(before.0, 1e-3) && body.angular.abs_diff_eq(before.1, 1e-3 / solid.radius) {
            break;
        }
    }

    environment.drift(pose, &body.velocity());
    pose.position +=
        Vec3::from(contacts[0].normal) * (-contacts[0].gap - ALLOWED_DEPTH).clamp(0.0, 3.0 * environment.timestep);

    // After the move, so that the rock reaches the ground before it leaves it.
    for (solver, &Contact { arm, normal, .. }) in solvers.iter().zip(contacts) {
        if solver.pressure > 0.0 && solver.approach > BOUNCE_SPEED {
            let shortfall = solver.approach * environment.material.restitution - body.velocity_at(arm).dot(normal);
            body.push(arm, normal * (shortfall * solver.normal_mass).max(-solver.pressure));
        }
    }
    *velocity = body.velocity();
}

/// Brings back a rock that is past the world's edge or sunk deep in the ground. Returns whether it
/// had to.
#[inline]
pub(super) fn contain(
    solid: Solid,
    pose: &mut Pose,
    velocity: &mut Velocity,
    ground: &Ground,
    restitution: f32,
) -> bool {
    let limit = (ground.size() * 0.5 - solid.radius * solid.hull.inner_radius).max(0.0);
    let mut strayed = false;
    for axis in [0, 2] {
        if pose.position[axis].abs() > limit {
            let outward = pose.position[axis].signum();
            pose.position[axis] = limit * outward;
            velocity.linear[axis] -= outward * (velocity.linear[axis] * outward).max(0.0) * (1.0 + restitution);
            strayed = true;
        }
    }
    if pose.position.y < ground.height(pose.position.x, pose.position.z) + solid.radius * solid.hull.inner_radius * 0.6
    {
        let (_, up) = ground.surface(pose.position.x, pose.position.z);
        pose.position.y -= solid.hull.clearance(*pose, solid.radius, ground);
        pose.position.y = pose
            .position
            .y
            .max(ground.height(pose.position.x, pose.position.z) + solid.radius * solid.hull.inner_radius);
        velocity.linear -= up * velocity.linear.dot(up).min(0.0);
        strayed = true;
    }
    strayed
}
