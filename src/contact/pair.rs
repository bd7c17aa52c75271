//! Two rocks that are near each other, and the points at which they touch.
//!
//! Most pairs are dismissed by the direction that last separated them. For the rest, the closest
//! points join those that are remembered from earlier ticks, so a face soon lies on up to four.

use glam::{Mat3A, Vec3, Vec3A};

use super::{
    bodies::Space,
    body::{Body, Contact, Form, Slot, Surface, touching_distance},
    closest::{Closest, Features, Hulls},
    lanes::Lanes,
    rest::Bond,
};

const MOST_POINTS: usize = 4;
/// In touching distances: how near a pair must be to be measured exactly, and how far it may shift
/// before it is measured again.
pub(super) const NEAR: f32 = 1.1;
const STALE: f32 = 0.4;
/// In radii of the smaller rock: how near two points count as one, and how far a point's two halves
/// may slide apart.
const SAME_POINT: f32 = 0.1;
const SLID_OFF: f32 = 0.15;
/// Likewise: a pair that shifts this far in a tick is followed along its path, and one that overlaps
/// this deep is inside itself.
pub(super) const SWEPT: f32 = 0.3;
const EMBEDDED: f32 = 0.4;
/// Likewise: the shift in a tick from which two bodies of a backend need our help to meet.
pub(super) const CROSSING: f32 = 0.75;
/// Likewise: the patch about a point between two hulls. It stands for the corners beside the point,
/// which are found only once they are the closest. Without it heaps are a sixth lower than rapier's.
const PATCH: f32 = 0.05;

/// All that dismissing a pair needs of a body, in half a cache line.
#[derive(Clone, Copy, Default)]
#[repr(C, align(32))]
pub(super) struct Sweep {
    pub position: Vec3,
    pub radius: f32,
    /// The linear velocity that is expected in this tick, with the pull and any blow.
    pub expected: Vec3,
    /// The most metres that turning has moved a corner since the last tick, or will by the next.
    pub swing: f32,
}

#[derive(Clone, Copy)]
pub(super) struct Pair {
    pub bodies: [Slot; 2],
    /// From the first to the second.
    pub normal: Vec3,
    /// As of the last measurement: how far the two hulls reached along the normal, the offset between
    /// the centres, and the sum of the swings since.
    reach: f32,
    offset: Vec3,
    swung: f32,
    /// Metres. Exact if they are near, and otherwise no more than the truth.
    pub gap: f32,
    features: Features,
    /// Its run of the sector's contacts.
    pub first: u32,
    pub count: u8,
    pub bond: Bond,
}

impl Pair {
    pub fn new(bodies: [Slot; 2]) -> Self {
        Self {
            bodies,
            normal: Vec3::ZERO,
            reach: 0.0,
            offset: Vec3::ZERO,
            swung: 0.0,
            gap: f32::MAX,
            features: Features::default(),
            first: 0,
            count: 0,
            bond: Bond::default(),
        }
    }

    /// Whether the two stay apart through this tick, as far as can be told without their hulls.
    #[inline(always)]
    pub fn is_dismissed(&mut self, first: &Sweep, second: &Sweep, timestep: f32) -> bool {
        let (offset, swing) = (second.position - first.position, first.swing + second.swing);
        let (approach, radii) = ((first.expected - second.expected) * timestep, first.radius + second.radius);
        let near = NEAR * touching_distance(first.radius.min(second.radius));
        self.swung += swing;
        let apart = offset.dot(self.normal) - (self.reach + self.swung + swing).min(radii);
        if apart - approach.dot(self.normal).max(0.0) > near {
            self.gap = apart;
            return true;
        }
        if self.count > 0 {
            return false;
        }
        // Then the bounding spheres, which also give a pair its first direction.
        let (direction, distance) = offset.normalize_and_length();
        if distance - radii > apart || self.normal == Vec3::ZERO {
            (self.normal, self.reach, self.swung) = (direction, radii, 0.0);
        }
        self.gap = apart.max(distance - radii);
        distance - radii - approach.dot(direction).max(0.0) > near
    }

    /// Appends the points that touch, or may in this tick. `old` are those of the last.
    #[inline(always)]
    pub fn touch<L: Lanes>(&mut self, lanes: L, scene: Touching, old: &[Contact], contacts: &mut Vec<Contact>) {
        let Touching { space, forms, bodies: [first, second], approach } = scene;
        let (offset, smaller) = (second.position - first.position, first.radius.min(second.radius));
        let (touching, near) = (touching_distance(smaller), NEAR * touching_distance(smaller));
        let (start, turns) = (contacts.len(), [Mat3A::from_quat(first.rotation), Mat3A::from_quat(second.rotation)]);

        let shifted = offset.distance(self.offset.into()) + self.swung + approach.length() * space.timestep * 0.5;
        let mut new = None;
        let mut keeps_old = true;
        if old.is_empty() || shifted > STALE * touching {
            let mut hulls = Hulls::new(forms, [first, second], turns);
            let Some(closest) = self.measure(lanes, &mut hulls, &scene, turns[0], near) else { return };
            let normal = turns[0] * closest.normal;
            let arm = turns[0] * closest.point;
            let anchor = turns[0] * (closest.point + closest.normal * closest.gap - hulls.offset);
            let surface = forms[first.shape.index()].surface.with(forms[second.shape.index()].surface);
            let mut contact = Contact::new(self.bodies, [arm.into(), anchor.into()], normal.into(), 0.0, surface);
            contact.anchors = [closest.point.into(), (turns[1].transpose() * anchor).into()];
            contact.gap = (offset + anchor - arm).dot(normal);
            if self.gap < -EMBEDDED * smaller {
                return contacts.push(self.parting(offset, surface));
            }
            contact.may_cross = approach.length() * space.timestep > CROSSING * smaller;
            keeps_old = !hulls.either_is_round();
            new = Some(Contact { patch: if hulls.either_rolls() { 0.0 } else { PATCH * smaller }, ..contact });
        }

        let normal = new.map_or(self.normal, |new| new.normal).into();
        for old in old {
            let arms = [turns[0] * Vec3A::from(old.anchors[0]), turns[1] * Vec3A::from(old.anchors[1])];
            if let Some(new) = &mut new
                && (!keeps_old || arms[0].distance_squared(new.arms[0].into()) < (SAME_POINT * smaller).powi(2))
            {
                new.impulse += old.impulse;
                continue;
            }
            let between = offset + arms[1] - arms[0];
            let gap = between.dot(normal);
            let closing =
                (approach + first.twist.angular.cross(arms[0]) - second.twist.angular.cross(arms[1])).dot(normal);
            let has_slid_off = between.length_squared() - gap * gap > (SLID_OFF * smaller).powi(2);
            if !has_slid_off && gap < near + closing.max(0.0) * space.timestep {
                contacts.push(Contact { arms: [arms[0].into(), arms[1].into()], normal: normal.into(), gap, ..*old });
            } else if let Some(new) = &mut new {
                new.impulse += old.impulse;
            }
        }
        match new {
            Some(new) if contacts.len() - start == MOST_POINTS => replace_idlest(&mut contacts[start..], new),
            Some(new) => contacts.push(new),
            None => self.gap = contacts[start..].iter().map(|contact| contact.gap).fold(near, f32::min),
        }
    }

    /// The closest points, if the two come within `near` in this tick. Of a fast pair they are those
    /// at the time of impact, and `hulls` is moved on to then. `turn` is the first body's.
    #[inline(always)]
    fn measure<L: Lanes>(
        &mut self,
        lanes: L,
        hulls: &mut Hulls,
        scene: &Touching,
        turn: Mat3A,
        near: f32,
    ) -> Option<Closest> {
        const MOST_ADVANCES: usize = 5;
        let ([first, second], timestep) = (scene.bodies, scene.space.timestep);
        let to_first = turn.transpose();
        let spin = first.twist.angular.length() * first.radius + second.twist.angular.length() * second.radius;
        let approach = to_first * scene.approach * timestep;
        let is_swept = approach.length() > SWEPT * first.radius.min(second.radius);
        let offset = second.position - first.position;

        let (mut direction, mut remaining) = (to_first * Vec3A::from(self.normal), 1.0);
        for advance in 1..=MOST_ADVANCES {
            let within = near + approach.dot(direction).max(0.0) * remaining + spin * timestep;
            let found = hulls.closest(lanes, direction, within, &mut self.features);
            if advance == 1 {
                (self.gap, self.normal) = match &found {
                    Ok(closest) => (closest.gap, (turn * closest.normal).normalize().into()),
                    Err(apart) => (*apart, self.normal),
                };
                (self.offset, self.swung, self.reach) = (offset.into(), 0.0, offset.dot(self.normal.into()) - self.gap);
            }
            let closest = found.ok()?;
            let (arm, normal) = (turn * closest.point, turn * closest.normal);
            let turning = (first.twist.angular.cross(arm) - second.twist.angular.cross(arm - offset)).dot(normal);
            let closing = approach.dot(closest.normal).max(0.0);
            if closest.gap > near + closing * remaining + turning.max(0.0) * timestep {
                return None;
            }
            if !is_swept || closest.gap < 3.0 * near || closest.gap >= closing * remaining || advance == MOST_ADVANCES {
                return Some(closest);
            }
            // They cannot meet sooner than this, and a near miss shows itself on the way.
            let share = (closest.gap - near) / closing;
            (hulls.offset, direction, remaining) = (hulls.offset - approach * share, closest.normal, remaining - share);
        }
        None
    }

    /// Rocks that are inside each other part along the line between their centres, with no grip. The
    /// shortest ways out of a crowd would contradict each other.
    #[inline(always)]
    fn parting(&self, offset: Vec3A, surface: Surface) -> Contact {
        let normal = offset.try_normalize().map_or_else(|| scattered_direction(self.bodies), Vec3::from);
        Contact::new(self.bodies, [Vec3::ZERO; 2], normal, self.gap, Surface { friction: 0.0, ..surface })
    }
}

/// What [`Pair::touch`] reads.
#[derive(Clone, Copy)]
pub(super) struct Touching<'a> {
    pub space: &'a Space,
    pub forms: &'a [Form],
    pub bodies: [&'a Body; 2],
    /// The first body's expected velocity, less the second's.
    pub approach: Vec3A,
}

/// Moving a point that bears a load would jolt the pair.
#[inline(always)]
fn replace_idlest(points: &mut [Contact], new: Contact) {
    if let Some(idlest) = points.iter_mut().min_by(|a, b| a.load().total_cmp(&b.load()).then(b.gap.total_cmp(&a.gap))) {
        *idlest = new;
    }
}

/// Between two bodies at one point: as if each lay a little off it, in a place that its slot decides.
fn scattered_direction(bodies: [Slot; 2]) -> Vec3 {
    let place = |slot: Slot| {
        Vec3::from([0xd1b5_4a32u32, 0xabc9_8388, 0x8cb9_2ba7].map(|step| slot.0.wrapping_mul(step) as i32 as f32))
    };
    (place(bodies[1]) - place(bodies[0])).normalize_or(Vec3::Y)
}
