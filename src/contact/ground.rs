//! Where bodies touch the ground, and the world's edge. Three passes find the bodies that are near it,
//! their low corners, and the triangle that each of those is about to meet.

use glam::{Vec3, Vec3A, Vec3Swizzles};

use super::{
    block::{Block, Blocks},
    bodies::{Bodies, Colliders, tag},
    body::Slot,
    hull::Hull,
    lanes::{LANES, Lanes},
    point::{Contact, Owner, Run},
    relief::{Footprint, Relief},
    tuning::{CORNER_LEVER, LEAD, TUMBLING, touching_distance, touching_distances},
    wide::{List, Vectors, each, eights, gather, lane_of, scatter, set_bits},
};
use crate::landscape::{Cylinder, Edge, Ground, Lattice};

/// The most points of a body on level ground, and on ground that bends under it.
const MOST_POINTS: usize = 5;
const MOST_POINTS_ON_RELIEF: usize = 8;

/// The triangles under eight points.
#[derive(Clone, Copy)]
struct Planes<L> {
    height: L,
    /// Rise over run, along x and z.
    slope: [L; 2],
}

impl<L: Lanes> Planes<L> {
    /// As [`Lattice::triangle`].
    #[inline(always)]
    fn under(lattice: &Lattice, point: Vectors<L>) -> Self {
        let (one, cells) = (point.0.splat(1.0), point.0.splat(lattice.cells as f32));
        let across = ((point.0 + lattice.half_size) * lattice.cells_per_metre).positive().min(cells);
        let along = ((point.2 + lattice.half_size) * lattice.cells_per_metre).positive().min(cells);
        let ((left, columns), (near, rows)) = (across.min(cells - one).truncate(), along.min(cells - one).truncate());
        let (across, along) = (across - left, along - near);
        let [x0z0, x1z0, x0z1, x1z1, ..] = gather(one, |lane| {
            let [x0z0, x1z0, x0z1, x1z1] = lattice.corners(columns[lane] as usize, rows[lane] as usize);
            [x0z0, x1z0, x0z1, x1z1, 0.0, 0.0, 0.0, 0.0]
        });
        let is_far = one.less(across + along);
        let rise = [is_far.select(x1z1 - x0z1, x1z0 - x0z0), is_far.select(x1z1 - x1z0, x0z1 - x0z0)];
        let height =
            is_far.select(x1z1, x0z0) + rise[0] * (across - (is_far & one)) + rise[1] * (along - (is_far & one));
        Self { height, slope: [rise[0] * lattice.cells_per_metre, rise[1] * lattice.cells_per_metre] }
    }

    #[inline(always)]
    fn normal(self) -> Vectors<L> {
        Vectors(self.slope[0] * -1.0, self.height.splat(1.0), self.slope[1] * -1.0).normalized()
    }

    /// At an offset from the points.
    #[inline(always)]
    fn height_at(self, offset: Vectors<L>) -> L {
        self.height + self.slope[0] * offset.0 + self.slope[1] * offset.2
    }
}

/// How far a body goes in the tick. A predicted impact counts, but not what of it would lift the body.
#[inline(always)]
fn shift_of<L: Lanes>(body: &Colliders<L>, up: Vectors<L>, timestep: f32) -> Vectors<L> {
    (body.linear + body.struck - up * body.struck.dot(up).positive()) * up.0.splat(timestep)
}

/// A body that is near the ground.
struct Low {
    index: u32,
    /// Where its corners end among all.
    end: u32,
    /// If the ground bends enough under it to meet more than its corners.
    relief: Option<Footprint>,
}

pub(super) struct GroundPhase {
    near: List,
    low: Vec<Low>,
    /// By corner: where it is on its hull, its body's slot and its feature.
    corners: Vec<[f32; 4]>,
    slots: List,
    features: List,
    /// By corner: its arm, gap, normal, and whether it touches.
    points: Vec<[f32; 8]>,
}

impl Default for GroundPhase {
    fn default() -> Self {
        Self {
            near: List::default(),
            low: Vec::with_capacity(256),
            corners: Vec::with_capacity(1024),
            slots: List::default(),
            features: List::default(),
            points: Vec::with_capacity(1024),
        }
    }
}

impl GroundPhase {
    #[inline(always)]
    pub fn run<L: Lanes>(&mut self, lanes: L, bodies: &Bodies, ground: &Ground, cache: &Blocks, block: &mut Block) {
        self.find_near(lanes, bodies, ground, &block.slots);
        self.find_corners(lanes, bodies, ground, &block.slots);
        self.touch_corners(lanes, bodies, &ground.lattice());
        let mut start = 0;
        for low in &self.low {
            let (slot, first) = (block.slots[low.index as usize], block.contacts.len());
            self.add_contacts(bodies, ground, slot, low, start, &mut block.contacts);
            let old = cache.ground_contacts(slot);
            for contact in &mut block.contacts[first..] {
                contact.impulse =
                    old.iter().find(|old| old.feature == contact.feature).map_or(Vec3::ZERO, |old| old.impulse);
            }
            (block.on_ground[low.index as usize], start) = (Run::new(first, block.contacts.len()), low.end as usize);
        }
    }

    /// Lists the bodies whose bounding spheres could reach the ground or the edge.
    #[inline(always)]
    fn find_near<L: Lanes>(&mut self, lanes: L, bodies: &Bodies, ground: &Ground, slots: &[Slot]) {
        self.near.clear();
        for (indices, used) in eights(slots.len()) {
            let body = bodies.gather(lanes, each(|lane| slots[indices[lane] as usize].0));
            let Vectors(x, y, z) = body.linear;
            let (radius, doubt) = (body.radius + touching_distances(body.radius), body.struck.length());
            let sideways = radius + (x.abs() + z.abs() + doubt) * bodies.timestep;
            let lowest = body.position.1 - radius - ((y * -1.0).positive() + doubt) * bodies.timestep;
            let Edge { centre, half } = ground.edge;
            let is_at_edge = ((body.position.0 + -centre.x).abs() + sideways).is_above(half.x)
                | ((body.position.2 + -centre.y).abs() + sideways).is_above(half.y);
            let mut near = lowest.is_below(ground.span().1).bitmask();
            if near != 0 {
                near &= lowest
                    .less(Planes::under(&ground.lattice(), body.position).height + sideways * ground.steepest())
                    .bitmask();
            }
            self.near.pack(lanes, indices, (near | is_at_edge.bitmask()) & used);
        }
    }

    /// Lists the corners that are low enough now, or will be when the body has turned.
    #[inline(always)]
    fn find_corners<L: Lanes>(&mut self, lanes: L, bodies: &Bodies, ground: &Ground, slots: &[Slot]) {
        let Self { near, low, corners, slots: corner_slots, features, .. } = self;
        let (lattice, timestep) = (ground.lattice(), bodies.timestep);
        low.clear();
        corners.clear();
        corner_slots.clear();
        features.clear();
        for (indices, used) in near.eights() {
            let body = bodies.gather(lanes, each(|lane| slots[indices[lane] as usize].0));
            let plane = Planes::under(&lattice, body.position);
            let (up, touching) = (plane.normal(), touching_distances(body.radius));
            let shift = shift_of(&body, up, timestep);

            // How far the ground rises above that plane and sags below it, at the corners of all that the body sweeps.
            let half = [body.radius + shift.0.abs() * 0.5, body.radius + shift.2.abs() * 0.5];
            let (mut rise, mut sag) = (lanes.zero(), lanes.zero());
            for [x, z] in
                [[-1.0, -1.0], [-1.0, 1.0], [1.0, -1.0], [1.0, 1.0]].into_iter().filter(|_| ground.steepest() > 0.0)
            {
                let offset = Vectors(shift.0 * 0.5 + half[0] * x, lanes.zero(), shift.2 * 0.5 + half[1] * z);
                let excess = Planes::under(&lattice, body.position + offset).height - plane.height_at(offset);
                (rise, sag) = (rise.max(excess), sag.max(excess * -1.0));
            }
            let is_wide = (half[0].max(half[1]) * lattice.cells_per_metre).is_above(0.5).bitmask();
            let room = (body.position.1 - plane.height) * up.1 - touching + shift.dot(up).min(lanes.zero());
            let down = body.rotation.inverse().rotate(up).reversed();
            let turned_down = down + down.cross(body.rotation.inverse().rotate(body.angular)) * lanes.splat(timestep);
            let is_tumbling = (body.angular.length() * timestep).is_above(TUMBLING);
            // A ridge may reach this far into a hull between its corners.
            let allowed = is_tumbling.select(body.radius * 0.1, touching * 0.5).store();

            // The lowest corner serves a body that is leaving, in case something drives it back.
            let swing = body.angular.length() * body.radius * timestep;
            let is_leaving = (swing + touching * 2.0).less(shift.dot(up)).bitmask();
            let lowest = if is_leaving == 0 { [0; LANES] } else { body.hulls.support(down).1 };

            let (down, turned_down, shift) = (down.store(), turned_down.store(), shift.store());
            let [room, rise, sag, upright] = [room.store(), rise.store(), sag.store(), up.1.store()];
            for lane in set_bits(used) {
                let slot = slots[indices[lane] as usize];
                let collider = &bodies.colliders[slot.index()];
                let (hull, radius, down) = (bodies.hull_of(collider), collider.radius(), lane_of(&down, lane));
                let mut footprint = Footprint { shift: lane_of(&shift, lane), low_corners: u32::MAX };
                let (rise, sag) = match is_wide >> lane & 1 == 1 && ground.steepest() > 0.0 {
                    true => Relief::new(ground, collider, footprint).rise_and_sag(),
                    false => (rise[lane], sag[lane]),
                };
                let least = (room[lane] - rise * upright[lane]) / radius;
                let mut offer = |feature: usize, corner: [f32; 4]| {
                    corners.push(corner);
                    corner_slots.push(slot.0);
                    features.push(feature as u32);
                };
                let mut has_relief = sag * hull.longest_edge * 0.25 > allowed[lane];
                if hull.is_sphere {
                    has_relief = rise.max(sag) > touching_distance(radius) * 0.05 && least < 1.0;
                    if !has_relief && least < 1.0 {
                        offer(0, down.extend(0.0).to_array());
                    }
                } else if let Some(cylinder) = hull.cylinder {
                    offer_rims(cylinder, down.into(), offer);
                } else {
                    footprint.low_corners = hull.corners_beyond(lanes, down, least)
                        | hull.corners_beyond(lanes, lane_of(&turned_down, lane), least);
                    let wanted = if is_leaving >> lane & 1 == 1 && !has_relief { 1 << lowest[lane] } else { u32::MAX };
                    set_bits(footprint.low_corners & wanted).for_each(|corner| offer(corner, *hull.corner(corner)));
                    has_relief &= footprint.low_corners != 0;
                }
                low.push(Low {
                    index: indices[lane],
                    end: corners.len() as u32,
                    relief: has_relief.then_some(footprint),
                });
            }
        }
    }

    #[inline(always)]
    fn touch_corners<L: Lanes>(&mut self, lanes: L, bodies: &Bodies, lattice: &Lattice) {
        let (timestep, one) = (lanes.splat(bodies.timestep), lanes.splat(1.0));
        self.points.resize(self.points.len().max(self.corners.len()), [0.0; 8]);
        for ((indices, _), (slots, _)) in eights(self.corners.len()).zip(self.slots.eights()) {
            let (body, mut corners) = (bodies.gather(lanes, slots), [&[0.0; 4]; 8]);
            for (corner, index) in corners.iter_mut().zip(indices) {
                *corner = &self.corners[index as usize];
            }
            let [x, y, z] = lanes.load_points(corners);
            let arm = body.rotation.rotate(Vectors(x, y, z)) * body.radius;
            // The lowest point of a round body does not turn with it.
            let is_round = body.tag.has_any(tag::SPHERE | tag::CYLINDER);
            let (point, swing) = (body.position + arm, body.angular.cross(arm) * timestep);
            let under = Planes::under(lattice, point);
            let (normal, touching) = (under.normal(), touching_distances(body.radius));
            let (gap, shift) =
                ((body.position.1 - under.height + arm.1) * normal.1, shift_of(&body, normal, bodies.timestep));

            // By the time that it reaches that plane, it may be over another triangle. Beyond a crest
            // the plane runs on through the air, and at the foot of a slope the ground comes sooner.
            let path = shift + swing.only(is_round.not());
            let to_plane = path * (gap.positive() / (path.dot(normal) * -1.0).max(gap).max(touching)).min(one);
            let to_plane = Vectors::select(path.dot(normal).is_below(0.0) | gap.less(touching), to_plane, path);
            let ahead = Planes::under(lattice, point + to_plane);
            let ahead_normal = ahead.normal();
            let ahead_gap = (body.position.1 - ahead.height_at(to_plane.reversed()) + arm.1) * ahead_normal.1;
            let takes_ahead = touching.less(gap) & ahead_gap.is_above(0.0);
            let clears = touching.less(gap) & touching.less(ahead_gap + path.dot(ahead_normal)) & takes_ahead.not();
            let (normal, gap) =
                (Vectors::select(takes_ahead, ahead_normal, normal), takes_ahead.select(ahead_gap, gap));

            // A corner that is rising may be brought down by an impact on another.
            let closing = (shift.dot(normal) + swing.dot(normal).min(lanes.zero())) * -1.0;
            let touches = gap.less(touching + closing.positive()) & clears.not();
            let Vectors(x, y, z) = Vectors::select(
                is_round,
                arm,
                lead(arm, body.angular * (lead_share(body.fall * timestep, body.radius) * (LEAD * bodies.timestep))),
            );
            let row = [x, y, z, gap, normal.0, normal.1, normal.2, touches];
            scatter(row, |lane, row| self.points[indices[lane] as usize] = row);
        }
    }

    /// `start` is where the body's corners begin.
    #[inline(always)]
    fn add_contacts(
        &self,
        bodies: &Bodies,
        ground: &Ground,
        slot: Slot,
        low: &Low,
        start: usize,
        contacts: &mut Vec<Contact>,
    ) {
        let (collider, first) = (&bodies.colliders[slot.index()], contacts.len());
        let (hull, radius) = (bodies.hull_of(collider), collider.radius());
        let blank = Contact {
            bodies: [Slot::GROUND, slot],
            surface: hull.surface.with(bodies.ground_surface),
            rolling_lever: if hull.rolls() { 0.0 } else { CORNER_LEVER * radius },
            touching: touching_distance(radius),
            owner: Owner::Backend,
            ..Contact::default()
        };
        let corners = start..low.end as usize;
        for (point, &feature) in self.points[corners.clone()].iter().zip(&self.features.as_slice()[corners]) {
            let [x, y, z, gap, u, v, w, touches] = *point;
            if touches.to_bits() != 0 {
                contacts.push(Contact {
                    arms: [Vec3::ZERO, Vec3::new(x, y, z)],
                    normal: Vec3::new(u, v, w),
                    gap,
                    feature,
                    ..blank
                });
            }
        }
        if let Some(footprint) = low.relief {
            Relief::new(ground, collider, footprint).touch(hull, bodies.timestep, &blank, contacts);
        }
        let most = if low.relief.is_some() { MOST_POINTS_ON_RELIEF } else { MOST_POINTS };
        if contacts.len() - first > most {
            choose_lowest_and_widest(&mut contacts[first..], most);
            contacts.truncate(first + most);
        }
        let travel = collider.twist().linear.xz().abs() * bodies.timestep;
        let reach = (collider.position().xz() - ground.edge.centre).abs() + travel + radius;
        if reach.cmpgt(ground.edge.half).any() || collider.has(tag::STRUCK) {
            touch_edge(bodies, ground, hull, &blank, contacts);
        }
    }
}

/// The share of the lead that a body gets, if it would `drop` so many metres in a tick from rest. Its spin
/// foretells less, the more that gravity can change it.
#[inline(always)]
pub(super) fn lead_share<L: Lanes>(drop: L, radius: L) -> L {
    (radius.splat(1.0) - drop.abs() / radius).positive()
}

/// Turns a corner's arm on by so many radians.
#[inline(always)]
pub(super) fn lead<L: Lanes>(arm: Vectors<L>, turn: Vectors<L>) -> Vectors<L> {
    let half = turn * turn.0.splat(0.5);
    let across = half.cross(arm);
    arm + (across + half.cross(across)) * ((half.dot(half) + 1.0).recip() * 2.0)
}

/// Offers each rim's lowest point and, of a cylinder that stands, four more about its foot. `down` is
/// in its own frame.
fn offer_rims(cylinder: Cylinder, down: Vec3, mut offer: impl FnMut(usize, [f32; 4])) {
    const STANDING: f32 = 0.9;
    let lowest = cylinder.support(down);
    let rims = [1.0, -1.0].map(|end| lowest.with_y(cylinder.half_height * end));
    let foot = [Vec3::X, Vec3::Z, Vec3::NEG_X, Vec3::NEG_Z].map(|side| (side * cylinder.radius).with_y(lowest.y));
    let points = rims.into_iter().chain(foot.into_iter().filter(|_| down.y.abs() > STANDING));
    points.enumerate().for_each(|(feature, point)| offer(feature, point.extend(0.0).to_array()));
}

/// Moves the `count` most useful points to the front: low ones, and among equals those that lie far apart.
fn choose_lowest_and_widest(points: &mut [Contact], count: usize) {
    /// The metres of height that a metre of distance makes up for.
    const SPREAD: f32 = 0.1;
    for place in 0..count {
        let (chosen, rest) = points.split_at(place);
        let (mut best, mut least) = (0, f32::MAX);
        for (index, point) in rest.iter().enumerate() {
            let distances = chosen.iter().map(|other| other.arms[1].distance_squared(point.arms[1]));
            let cost = point.gap - SPREAD * distances.reduce(f32::min).unwrap_or(0.0).sqrt();
            if cost < least {
                (best, least) = (index, cost);
            }
        }
        points.swap(place, place + best);
    }
}

/// The edge is a wall to a body's inner sphere. A backend has no such wall.
fn touch_edge(bodies: &Bodies, ground: &Ground, hull: &Hull, blank: &Contact, contacts: &mut Vec<Contact>) {
    let slot = blank.bodies[1].index();
    let (collider, struck) = (&bodies.colliders[slot], bodies.members[slot].impact.velocity);
    let Edge { centre, half } = ground.edge;
    let position = collider.position() - Vec3A::new(centre.x, 0.0, centre.y);
    for (feature, axis, half) in [(u32::MAX, Vec3A::X, half.x), (u32::MAX - 1, Vec3A::Z, half.y)] {
        let outward = axis * axis.dot(position).signum();
        let speed = collider.twist().linear.dot(outward) + struck.dot(outward).max(0.0);
        let gap = (half - collider.radius() * hull.inner_radius).max(0.0) - outward.dot(position);
        if gap < blank.touching + speed.max(0.0) * bodies.timestep {
            contacts.push(Contact { normal: (-outward).into(), gap, feature, owner: Owner::Ours, ..*blank });
        }
    }
}
