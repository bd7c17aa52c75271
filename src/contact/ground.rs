//! Where a body touches the ground: at its lowest corners, and at the world's edge.

use glam::{Mat3A, Vec2, Vec3, Vec3A};

use super::{
    bodies::Bodies,
    body::{Contact, Slot, touching_distance},
};
use crate::landscape::{Cylinder, Ground};

const MOST_POINTS: usize = 5;
/// In radii: the width of a corner. With none, a rock could spin on one for good.
const PATCH: f32 = 0.002;
/// In touching distances: a body is leaving the ground if all its points end the tick this far above it.
const CLEAR: f32 = 3.0;

/// The lowest points so far, lowest first.
struct Lowest<'a> {
    contacts: &'a mut Vec<Contact>,
    first: usize,
}

impl Lowest<'_> {
    #[inline(always)]
    fn offer(&mut self, contact: Contact) {
        let place = self.first + self.contacts[self.first..].partition_point(|other| other.gap < contact.gap);
        self.contacts.insert(place, contact);
        self.contacts.truncate(self.first + MOST_POINTS);
    }
}

/// Appends the points that could reach the ground in this tick. Each
/// takes its impulse from the one of `old` that it continues.
pub(super) fn touch(all: &Bodies, ground: &Ground, slot: Slot, old: &[Contact], contacts: &mut Vec<Contact>) {
    let (space, body, expected) =
        (&all.space, &all.bodies[slot.index()], Vec3A::from(all.sweeps[slot.index()].expected));
    let (centre, radius, hull) = (body.position, body.radius, space.shapes.hull(body.shape));
    let margin = touching_distance(radius);
    // A blow is only foretold, so the body may yet go where it was going.
    let unstruck = body.twist.linear - Vec3A::Y * (body.pull * space.timestep);
    let towards = |normal: Vec3| -expected.dot(normal.into()).min(unstruck.dot(normal.into()));
    let reach = (radius + margin + expected.abs().max(unstruck.abs()).element_sum() * space.timestep)
        * (1.0 + ground.steepest());
    let from_edge = ground.size() * 0.5 - centre.x.abs().max(centre.z.abs());
    if from_edge > reach && ground.is_below((centre - Vec3A::Y * reach).into()) {
        return;
    }

    let surface = all.forms[body.shape.index()].surface.with(space.ground_surface);
    let patch = if hull.cylinder.is_some() { 0.0 } else { PATCH * radius };
    // Metres a second. A corner that is rising may be brought down by a blow on another.
    let closing =
        |arm: Vec3A, normal: Vec3| towards(normal) - body.twist.angular.cross(arm).dot(normal.into()).min(0.0);
    // `name` is the same from tick to tick for one point, and differs between points.
    let point = |name: Vec3, arm: Vec3A, normal: Vec3, gap: f32| {
        (gap < margin + closing(arm, normal).max(0.0) * space.timestep).then(|| {
            let impulse = old.iter().find(|old| old.anchors[1] == name).map_or(Vec3::ZERO, |old| old.impulse);
            let contact = Contact::new([Slot::GROUND, slot], [Vec3::ZERO, arm.into()], normal, gap, surface);
            Contact { impulse, patch, anchors: [Vec3::ZERO, name], ..contact }
        })
    };
    if from_edge < reach {
        let limit = ground.limit_for(hull, radius);
        for axis in [Vec3::X, Vec3::Z] {
            let along = axis.dot(centre.into());
            let inward = -axis * along.signum();
            let wall = point(inward * 2.0, Vec3A::ZERO, inward, limit - along.abs());
            // A backend has no wall at the world's edge.
            contacts.extend(wall.map(|wall| Contact { may_cross: true, ..wall }));
        }
    }

    let first = contacts.len();
    let mut lowest = Lowest { contacts, first };
    let mut offer = |name: Vec3, arm: Vec3A, normal: Vec3, gap: f32| {
        if let Some(contact) = point(name, arm, normal, gap) {
            lowest.offer(contact);
        }
    };
    let bend = ground.bend_within(centre.x, centre.z, radius);
    if hull.is_sphere() {
        touch_ball(ground, centre.into(), radius, bend, &mut offer);
    } else {
        let (height, up) = ground.surface(centre.x, centre.z);
        let rotation = Mat3A::from_quat(body.rotation);
        let descent = towards(up).max(0.0) + body.twist.angular.length() * radius;
        // The ground under a corner strays from the plane under the centre by at most the bend.
        let limit = (descent * space.timestep + margin - (centre.y - height) * up.y) / radius + bend;
        // A rim rolls: its lowest point does not turn with it.
        let landing = if hull.cylinder.is_some() {
            rotation
        } else {
            Mat3A::from_quat(body.lead(space.timestep) * body.rotation)
        };
        let mut offer_corner = |name: Vec3, corner: Vec3| {
            let arm = rotation * Vec3A::from(corner) * radius;
            let (height, normal) = ground.surface(centre.x + arm.x, centre.z + arm.z);
            offer(name, landing * Vec3A::from(corner) * radius, normal, (centre.y - height + arm.y) * normal.y);
        };
        if let Some(cylinder) = hull.cylinder {
            touch_cylinder(cylinder, rotation.transpose() * -up, offer_corner);
        } else {
            let mut low = hull.corners_below(rotation.transpose() * up, limit);
            while low != 0 {
                let corner = hull.mesh().positions[low.trailing_zeros() as usize];
                offer_corner(corner, corner);
                low &= low - 1;
            }
        }
    }
    let ends_clear =
        |point: &Contact| point.gap - closing(point.arms[1].into(), point.normal) * space.timestep > CLEAR * margin;
    if contacts[first..].iter().all(ends_clear) {
        // One point is enough to stop it, should it be struck back down.
        contacts.truncate(first + 1);
    }
}

/// A ball touches the triangle under it and, in a crease, those beside that.
fn touch_ball(ground: &Ground, centre: Vec3, radius: f32, bend: f32, offer: &mut impl FnMut(Vec3, Vec3A, Vec3, f32)) {
    const PROBES: [Vec2; 5] = [Vec2::ZERO, Vec2::X, Vec2::Y, Vec2::NEG_X, Vec2::NEG_Y];
    let mut normals = [Vec3::ZERO; PROBES.len()];
    for (index, probe) in PROBES.into_iter().enumerate().take(if bend > 0.0 { PROBES.len() } else { 1 }) {
        let (x, z) = (centre.x + probe.x * radius * 0.7, centre.z + probe.y * radius * 0.7);
        let (height, normal) = ground.surface(x, z);
        let distance = (centre - Vec3::new(x, height, z)).dot(normal);
        let foot = centre - normal * distance;
        // Past a ridge, a triangle's plane runs on through the air.
        let is_ground = index == 0 || foot.y - ground.height(foot.x, foot.z) < touching_distance(radius);
        if is_ground && !normals.iter().any(|other| other.abs_diff_eq(normal, 0.01)) {
            normals[index] = normal;
            offer(probe.extend(0.0), (-normal * radius).into(), normal, distance - radius);
        }
    }
}

/// Offers each rim's lowest point and, of a cylinder that stands, four more about its foot. `down` is
/// in its own frame.
fn touch_cylinder(cylinder: Cylinder, down: Vec3, mut offer: impl FnMut(Vec3, Vec3)) {
    const STANDING: f32 = 0.9;
    let lowest = cylinder.support(down);
    for end in [1.0, -1.0] {
        offer(Vec3::Y * end, lowest.with_y(cylinder.half_height * end));
    }
    if down.y.abs() > STANDING {
        for side in [Vec3::X, Vec3::Z, Vec3::NEG_X, Vec3::NEG_Z] {
            offer(side, (side * cylinder.radius).with_y(lowest.y));
        }
    }
}
