//! One rigid body against the ground: what the Simplified tier has in place of a physics engine.
//!
//! The hull's lowest corners are speculative contacts, solved by sequential impulses for a body of
//! mass 1. So a rock bounces, tumbles and ends on a face, as it would in rapier.

use glam::{Mat3A, Vec3, Vec3A};

use crate::{
    landscape::{Ground, Pose},
    physics::{BALL_SPIN_DAMPING, Environment, Material, Solid, Velocity},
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
    let travel = (velocity.linear.abs().element_sum() + fall.abs()) * environment.timestep;
    let reach = (solid.radius + travel) * (1.0 + ground.steepest());
    let from_edge = ground.size() * 0.5 - pose.position.x.abs().max(pose.position.z.abs());
    if from_edge > reach && ground.is_below(pose.position - Vec3::Y * reach) {
        environment.fly(pose, velocity, weight);
        return 0;
    }
    step_near_ground(solid, pose, velocity, weight, ground, environment)
}

/// Apart, so that the loop over rocks in the air stays small.
#[inline(never)]
fn step_near_ground(
    solid: Solid,
    pose: &mut Pose,
    velocity: &mut Velocity,
    weight: f32,
    ground: &Ground,
    environment: &Environment,
) -> usize {
    let fall = environment.gravity * weight * environment.timestep;
    let mut contacts = [Contact::default(); MAX_CONTACTS];
    let found = find_contacts(solid, velocity, fall, ground, environment.timestep, &mut contacts);
    let contacts = &contacts[..found];
    if contacts.is_empty() {
        environment.fly(pose, velocity, weight);
    } else {
        velocity.linear.y -= fall;
        resolve(solid, pose, velocity, contacts, environment);
    }
    contain(solid, pose, velocity, ground, &environment.material);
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
    let Solid { hull, radius, pose, .. } = solid;
    let (height, up) = ground.surface(pose.position.x, pose.position.z);
    let altitude = (pose.position.y - height) * up.y;
    let descent = (fall - velocity.linear.dot(up)).max(0.0) + velocity.angular.length() * radius;
    let reach = descent * timestep + TOUCHING * 2.0;
    if hull.is_sphere() {
        contacts[0] = Contact { arm: (-up * radius).into(), normal: up.into(), gap: altitude - radius };
        return usize::from(altitude - radius < reach);
    }

    let rotation = Mat3A::from_quat(pose.rotation);
    let threshold = (reach - altitude) / radius + UNEVENNESS.min(ground.steepest());
    let mut low = hull.corners_below(rotation.transpose() * up, threshold);
    let corners = &hull.mesh().positions;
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

/// One contact, worked in its own axes: x is the normal, and y and z are tangents. All three are
/// then lanes of one vector, and the inner loop needs no dot or cross product.
#[derive(Clone, Copy, Default)]
struct Row {
    /// From the rock's linear and angular velocity to the corner's.
    from_linear: Mat3A,
    from_angular: Mat3A,
    /// From an impulse to the change in each.
    to_linear: Mat3A,
    to_angular: Mat3A,
    /// The change in the corner's velocity from a normal impulse of 1.
    normal_response: Vec3A,
    normal_mass: f32,
    sliding_mass: f32,
    /// Metres a second towards the ground, before any impulse.
    approach: f32,
    pressure: f32,
    friction: Vec3A,
}

impl Row {
    #[inline]
    fn new(&Contact { arm, normal, .. }: &Contact, inverse_inertia: Mat3A, body: Body) -> Self {
        let (first, second) = normal.any_orthonormal_pair();
        let to_linear = Mat3A::from_cols(normal, first, second);
        let levers = Mat3A::from_cols(arm.cross(normal), arm.cross(first), arm.cross(second));
        let (from_angular, to_angular) = (levers.transpose(), inverse_inertia * levers);
        let response = Mat3A::IDENTITY + from_angular * to_angular;
        let row = Self {
            from_linear: to_linear.transpose(),
            from_angular,
            to_linear,
            to_angular,
            normal_response: response.x_axis,
            normal_mass: response.x_axis.x.recip(),
            // The lighter of the two tangents, so that friction in any direction does not overshoot.
            sliding_mass: response.y_axis.y.max(response.z_axis.z).recip(),
            ..Self::default()
        };
        Self { approach: -row.velocity(body).x, ..row }
    }

    #[inline]
    fn velocity(&self, body: Body) -> Vec3A {
        self.from_linear * body.linear + self.from_angular * body.angular
    }

    #[inline]
    fn push(&self, body: &mut Body, impulse: Vec3A) {
        body.linear += self.to_linear * impulse;
        body.angular += self.to_angular * impulse;
    }
}

/// A rock's velocity while impulses are applied to it.
#[derive(Clone, Copy)]
struct Body {
    linear: Vec3A,
    angular: Vec3A,
}

impl From<Body> for Velocity {
    fn from(body: Body) -> Self {
        Self { linear: body.linear.into(), angular: body.angular.into() }
    }
}

fn resolve(solid: Solid, pose: &mut Pose, velocity: &mut Velocity, contacts: &[Contact], environment: &Environment) {
    const TANGENTS: Vec3A = Vec3A::new(0.0, 1.0, 1.0);
    let rotation = Mat3A::from_quat(pose.rotation);
    let inverse_inertia =
        rotation * Mat3A::from(solid.hull.inverse_inertia) * rotation.transpose() * solid.radius.powi(-2);
    let start = Body { linear: velocity.linear.into(), angular: velocity.angular.into() };
    let (mut body, rate) = (start, environment.timestep.recip());
    // Most corners never reach the ground, and get no row.
    let mut rows: [Option<Row>; MAX_CONTACTS] = [const { None }; _];
    for _ in 0..ITERATIONS {
        let before = body;
        for (row, contact) in rows.iter_mut().zip(contacts) {
            let allowed = contact.gap.max(0.0) * rate;
            if row.is_none() && -(body.linear + body.angular.cross(contact.arm)).dot(contact.normal) <= allowed {
                continue;
            }
            let row = row.get_or_insert_with(|| Row::new(contact, inverse_inertia, start));
            let corner = row.velocity(body);
            let pressure = (row.pressure - (corner.x + allowed) * row.normal_mass).max(0.0);
            let added = pressure - row.pressure;
            let wanted = row.friction - (corner + row.normal_response * added) * (TANGENTS * row.sliding_mass);
            let friction = wanted.clamp_length_max(pressure * environment.material.friction);
            row.push(&mut body, friction - row.friction + Vec3A::X * added);
            (row.pressure, row.friction) = (pressure, friction);
        }
        // Metres a second. A tumbling rock needs less care than one that is about to lie still.
        let tolerance = 1e-3 + 0.02 * body.linear.length();
        if body.linear.abs_diff_eq(before.linear, tolerance)
            && body.angular.abs_diff_eq(before.angular, tolerance / solid.radius)
        {
            break;
        }
    }

    environment.drift(pose, &body.into());
    pose.position +=
        Vec3::from(contacts[0].normal) * (-contacts[0].gap - ALLOWED_DEPTH).clamp(0.0, 3.0 * environment.timestep);

    // After the move, so that the rock reaches the ground before it leaves it.
    for row in rows.iter().flatten().filter(|row| row.pressure > 0.0 && row.approach > BOUNCE_SPEED) {
        let shortfall = row.approach * environment.material.restitution - row.velocity(body).x;
        row.push(&mut body, Vec3A::X * (shortfall * row.normal_mass).max(-row.pressure));
    }
    *velocity = body.into();
}

/// Brings back a rock that is past the world's edge or sunk deep in the ground. Returns whether it
/// had to.
#[inline]
pub(super) fn contain(
    solid: Solid,
    pose: &mut Pose,
    velocity: &mut Velocity,
    ground: &Ground,
    material: &Material,
) -> bool {
    let limit = (ground.size() * 0.5 - solid.radius * solid.hull.inner_radius).max(0.0);
    let mut strayed = false;
    for axis in [0, 2] {
        if pose.position[axis].abs() > limit {
            let outward = pose.position[axis].signum();
            pose.position[axis] = limit * outward;
            let stopped = (velocity.linear[axis] * outward).max(0.0);
            velocity.linear[axis] -= outward * stopped;
            // Without friction a heap would creep along the edge for good.
            velocity.linear -= velocity.linear.clamp_length_max(stopped * material.friction);
            velocity.linear[axis] -= outward * stopped * material.restitution;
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
