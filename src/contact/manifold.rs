//! The whole manifold of a pair that lies face to face or edge on face, by clipping one face to the other.

use glam::{Mat3A, Vec3A};

use super::{
    bodies::{Bodies, Collider},
    hull::Hull,
    lanes::Lanes,
    point::Contact,
};

const MOST_POINTS: usize = 4;
/// The cosine of the angle within which a contact's normal is a face's: 2 degrees.
const ALIGNED: f32 = 0.9994;
/// In radii of the smaller rock: how near two points count as one.
const SAME_POINT: f32 = 0.05;

#[derive(PartialEq)]
pub(super) enum Lie {
    Loose,
    /// Flat side on flat side, as bricks lie.
    Stacked,
}

/// A face in the world's axes, about the first body's centre.
struct Polygon {
    normal: Vec3A,
    /// Anticlockwise about the normal.
    corners: Vec<Vec3A>,
    /// It is a side of a box or the like, and no facet of a lump.
    is_flat_side: bool,
}

impl Default for Polygon {
    fn default() -> Self {
        Self { normal: Vec3A::ZERO, corners: Vec::with_capacity(64), is_flat_side: false }
    }
}

/// One body of the pair.
struct Side<'a> {
    hull: &'a Hull,
    turn: Mat3A,
    radius: f32,
    /// From the first body's centre.
    centre: Vec3A,
    /// Towards the other body, in its own frame.
    facing: Vec3A,
    /// Its closest point, from its centre.
    arm: Vec3A,
}

impl<'a> Side<'a> {
    #[inline(always)]
    fn new(bodies: &'a Bodies, collider: &Collider, centre: Vec3A, facing: Vec3A, arm: Vec3A) -> Self {
        let turn = Mat3A::from_quat(collider.rotation());
        Self {
            hull: bodies.hull_of(collider),
            turn,
            radius: collider.radius(),
            centre,
            facing: turn.transpose() * facing,
            arm,
        }
    }

    /// How many corners lie within `depth` metres of the foremost, or a little more of a large hull, whose
    /// faces a slight error in the normal tilts by more. A cylinder always offers a line or a cap.
    #[inline(always)]
    fn corners_in_front<L: Lanes>(&self, lanes: L, depth: f32) -> u32 {
        let foremost = self.arm.dot(self.turn * self.facing) / self.radius;
        let count =
            self.hull.corners_beyond(lanes, self.facing, foremost - (depth / self.radius).max(0.01)).count_ones();
        if self.hull.cylinder.is_some() { 3 } else { count }
    }

    #[inline(always)]
    fn face<L: Lanes>(&self, lanes: L, polygon: &mut Polygon) {
        let place = |corner: Vec3A| self.turn * (corner * self.radius) + self.centre;
        polygon.corners.clear();
        if let Some(cylinder) = self.hull.cylinder.filter(|_| self.facing.y.abs() < std::f32::consts::FRAC_1_SQRT_2) {
            // The line on which it lies, as a narrow strip.
            let outward = self.facing.with_y(0.0).normalize();
            let (middle, up) = (outward * cylinder.radius, Vec3A::Y * cylinder.half_height);
            let across = Vec3A::Y.cross(outward) * (cylinder.radius * SAME_POINT * 0.25);
            polygon
                .corners
                .extend([-up - across, -up + across, up + across, up - across].map(|corner| place(middle + corner)));
            (polygon.normal, polygon.is_flat_side) = (self.turn * outward, false);
            return;
        }
        let face = self.hull.face_towards(lanes, self.facing);
        polygon.corners.extend(face.corners.iter().map(|&corner| place(corner)));
        (polygon.normal, polygon.is_flat_side) = (self.turn * face.normal, face.corners.len() > 3);
    }
}

pub(super) struct Manifold {
    faces: [Polygon; 2],
    clipped: Vec<Vec3A>,
    /// On the incident face, with their gaps.
    points: Vec<(Vec3A, f32)>,
}

impl Default for Manifold {
    fn default() -> Self {
        Self { faces: Default::default(), clipped: Vec::with_capacity(64), points: Vec::with_capacity(64) }
    }
}

impl Manifold {
    /// Appends a pair's contacts: up to four, or else its `closest` point.
    #[inline(always)]
    pub fn clip<L: Lanes>(&mut self, lanes: L, bodies: &Bodies, closest: &Contact, contacts: &mut Vec<Contact>) -> Lie {
        let [first, second] = closest.bodies.map(|slot| &bodies.colliders[slot.index()]);
        let (offset, normal) = (second.position() - first.position(), Vec3A::from(closest.normal));
        let sides = [
            Side::new(bodies, first, Vec3A::ZERO, normal, closest.arms[0].into()),
            Side::new(bodies, second, offset, -normal, closest.arms[1].into()),
        ];
        let spin = (first.twist().angular - second.twist().angular).length() * bodies.timestep;
        let depth = closest.touching * 1.0 + spin * first.radius().min(second.radius());
        let counts = [sides[0].corners_in_front(lanes, depth), sides[1].corners_in_front(lanes, depth)];
        // A corner, or an edge across an edge, touches at one point. So does a rock inside another.
        if counts[0].min(counts[1]) < 2 || counts[0] + counts[1] < 5 || closest.arms[0] == closest.arms[1] {
            contacts.push(*closest);
            return Lie::Loose;
        }
        sides[0].face(lanes, &mut self.faces[0]);
        sides[1].face(lanes, &mut self.faces[1]);
        self.clip_faces(closest, offset, depth, first.radius().min(second.radius()), contacts)
    }

    /// `offset` is the second body's centre. Points count that are up to `depth` further apart than the closest.
    fn clip_faces(
        &mut self,
        closest: &Contact,
        offset: Vec3A,
        depth: f32,
        radius: f32,
        contacts: &mut Vec<Contact>,
    ) -> Lie {
        let Self { faces: [first, second], clipped, points } = self;
        let alignments = [first.normal.dot(closest.normal.into()), -second.normal.dot(closest.normal.into())];
        let is_stacked = first.is_flat_side && second.is_flat_side && alignments[0].min(alignments[1]) > ALIGNED;
        // The bias keeps the choice steady between two faces that are as good as each other.
        let is_flipped = alignments[1] > alignments[0] + 1e-4;
        let (reference, incident) = if is_flipped { (second, first) } else { (first, second) };
        points.clear();
        if alignments[usize::from(is_flipped)] > ALIGNED {
            let mut from = reference.corners[reference.corners.len() - 1];
            for &to in &reference.corners {
                clip_to_plane(&incident.corners, from, (to - from).cross(reference.normal), clipped);
                std::mem::swap(&mut incident.corners, clipped);
                from = to;
            }
            for &point in &incident.corners {
                let gap = (point - from).dot(reference.normal);
                match points.iter_mut().find(|(other, _)| other.distance_squared(point) < (SAME_POINT * radius).powi(2))
                {
                    Some(same) => *same = (same.0.midpoint(point), same.1.min(gap)),
                    None if gap < closest.gap.max(0.0) + depth => points.push((point, gap)),
                    None => {}
                }
            }
        }
        if points.len() < 2 || points.iter().all(|&(_, gap)| gap > closest.gap + closest.touching * 0.5) {
            contacts.push(*closest);
            return Lie::Loose;
        }
        keep_widest(points, reference.normal);
        let normal = if is_flipped { -reference.normal } else { reference.normal };
        contacts.extend(points.iter().map(|&(point, gap)| {
            let on_first = if is_flipped { point } else { point - normal * gap };
            let arms = [on_first.into(), (on_first + normal * gap - offset).into()];
            Contact { arms, normal: normal.into(), gap, rolling_lever: 0.0, ..*closest }
        }));
        if is_stacked { Lie::Stacked } else { Lie::Loose }
    }
}

/// Sutherland-Hodgman: keeps the part of a polygon that is behind a plane.
fn clip_to_plane(polygon: &[Vec3A], on_plane: Vec3A, outward: Vec3A, clipped: &mut Vec<Vec3A>) {
    clipped.clear();
    let Some(&(mut from)) = polygon.last() else { return };
    let mut from_height = (from - on_plane).dot(outward);
    for &to in polygon {
        let height = (to - on_plane).dot(outward);
        if (from_height > 0.0) != (height > 0.0) {
            clipped.push(from.lerp(to, from_height / (from_height - height)));
        }
        if height <= 0.0 {
            clipped.push(to);
        }
        (from, from_height) = (to, height);
    }
}

/// Drops the corners of a polygon that add the least area, until few enough are left.
fn keep_widest(points: &mut Vec<(Vec3A, f32)>, normal: Vec3A) {
    while points.len() > MOST_POINTS {
        let corner = |index: usize| points[index % points.len()].0;
        let area = |index: usize| {
            let (before, after) = (corner(index + points.len() - 1), corner(index + 1));
            (before - corner(index)).cross(after - corner(index)).dot(normal).abs()
        };
        let least = (0..points.len()).min_by(|&a, &b| area(a).total_cmp(&area(b))).unwrap_or(0);
        points.remove(least);
    }
}

/// Hands each of the last tick's impulses to the nearest new point.
#[inline(always)]
pub(super) fn inherit(new: &mut [Contact], old: &[Contact]) {
    for old in old {
        let distance =
            |new: &Contact| new.arms[1].distance_squared(old.arms[usize::from(old.bodies[1] == new.bodies[1])]);
        if let Some(nearest) = new.iter_mut().min_by(|a, b| distance(a).total_cmp(&distance(b))) {
            nearest.impulse += old.impulse_on(nearest.bodies[1]);
        }
    }
}
