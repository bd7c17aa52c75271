//! What the three steps share: bodies, their forms, and points of contact.

use glam::{Mat3A, Quat, Vec2, Vec3, Vec3A};

use super::lanes::{LANES, Lanes, Row, Vectors};
use crate::landscape::{Cylinder, Hull, MAX_CORNERS, Material, ShapeId};

/// Where a body is in the graph.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Slot(pub(super) u32);

impl Slot {
    /// It never moves, and stands for the fixed part of the level too.
    pub const GROUND: Self = Self(0);

    #[inline(always)]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// Metres within which a rock of this radius touches another that is no smaller: 1 cm, or less for
/// a pebble. The other tolerances are multiples of it.
#[inline(always)]
pub(crate) fn touching_distance(radius: f32) -> f32 {
    (radius * (1.0 / 30.0)).min(0.01)
}

/// Metres and radians a second.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Twist {
    pub linear: Vec3A,
    pub angular: Vec3A,
}

impl Twist {
    /// The velocity of the point at `arm` from the centre.
    #[inline(always)]
    pub fn at(&self, arm: Vec3A) -> Vec3A {
        self.linear + self.angular.cross(arm)
    }
}

impl std::ops::Sub for Twist {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self { linear: self.linear - other.linear, angular: self.angular - other.angular }
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Body {
    /// Of the centre of mass.
    pub position: Vec3A,
    pub rotation: Quat,
    /// Before this tick's pull.
    pub twist: Twist,
    /// Metres.
    pub radius: f32,
    /// Kilograms.
    pub mass: f32,
    /// Metres a second squared, towards -y. Water makes it less, or negative.
    pub pull: f32,
    pub shape: ShapeId,
    /// A backend moves it, and solves its contacts with the ground and with others like it.
    pub in_backend: bool,
    /// It has just left the place where it was lying.
    pub has_strayed: bool,
    /// Nothing ends its rest.
    pub is_anchored: bool,
    /// It rests on ground, level or a boulder too steep to hold it alone, so any neighbour may be pinning it there.
    pub leans: bool,
}

/// The share of a tick by which a corner is turned on before it takes an impulse. Half gives its path
/// through the tick, and all gives its velocity at the end. With none it lands too far ahead of the
/// centre, and a rock rolls half as far as in rapier.
const LEAD: f32 = 0.7;

impl Body {
    /// From the arm of a corner to the arm at which it meets a surface in this tick.
    #[inline]
    pub(super) fn lead(&self, timestep: f32) -> Quat {
        let half_turn = self.twist.angular * (LEAD * timestep * 0.5);
        Quat::from_vec4(half_turn.extend(1.0)).normalize()
    }
}

/// How two things grip and bounce.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Surface {
    pub friction: f32,
    pub restitution: f32,
}

impl Surface {
    /// Where it meets another.
    #[inline(always)]
    pub fn with(self, other: Self) -> Self {
        Self {
            friction: (self.friction + other.friction) * 0.5,
            restitution: (self.restitution + other.restitution) * 0.5,
        }
    }
}

impl From<Material> for Surface {
    fn from(Material { friction, restitution, .. }: Material) -> Self {
        Self { friction, restitution }
    }
}

/// A point at which two bodies touch, or may within the tick.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Contact {
    pub bodies: [Slot; 2],
    /// From each centre to its own point.
    pub arms: [Vec3; 2],
    /// From the first body to the second.
    pub normal: Vec3,
    /// Metres, and negative in an overlap.
    pub gap: f32,
    pub surface: Surface,
    /// Metres: the radius of the patch that the point stands for, by which it resists rolling.
    pub(super) patch: f32,
    /// A backend could let the two pass each other, as when they close fast.
    pub may_cross: bool,
    /// It is solved in `coupling.rs`.
    pub(super) is_coupled: bool,
    /// Newton seconds on the second body. The last tick's is where this tick's solve starts.
    pub impulse: Vec3,
    /// The arms in the bodies' own frames, by which the point is followed from tick to tick.
    pub(super) anchors: [Vec3; 2],
}

impl Contact {
    pub fn new(bodies: [Slot; 2], arms: [Vec3; 2], normal: Vec3, gap: f32, surface: Surface) -> Self {
        Self { bodies, arms, normal, gap, surface, ..Self::default() }
    }

    /// Newton seconds along the normal.
    #[inline(always)]
    pub(super) fn load(&self) -> f32 {
        self.impulse.dot(self.normal)
    }
}

/// A hull of radius 1, laid out for the kernels. A sphere is one corner, rounded by its radius. A
/// cylinder has 256 corners: a quarter of one rim, and its mirror images.
pub(super) struct Form {
    /// x, y and z, eight corners at a time. Repeats fill the last group.
    groups: [[Row; 3]; MAX_CORNERS / LANES],
    corners: [Vec3A; MAX_CORNERS],
    pub is_cylinder: bool,
    pub rounding: f32,
    pub inner_radius: f32,
    pub surface: Surface,
    pub inverse_inertia: Mat3A,
}

/// Each corner's index, as the bits of a float.
const INDICES: [Row; MAX_CORNERS / LANES] = {
    let (mut rows, mut index) = ([[0.0; LANES]; MAX_CORNERS / LANES], 0);
    while index < MAX_CORNERS {
        rows[index / LANES][index % LANES] = f32::from_bits(index as u32);
        index += 1;
    }
    rows
};

impl Form {
    pub fn new(hull: &Hull, surface: Surface) -> Self {
        let given = &hull.mesh().positions;
        let corners: [Vec3A; MAX_CORNERS] = std::array::from_fn(|index| match hull.cylinder {
            Some(Cylinder { radius, half_height }) => {
                let rim = Vec2::from_angle((index as f32 + 0.5) / MAX_CORNERS as f32 * std::f32::consts::FRAC_PI_2);
                Vec3A::new(rim.x * radius, half_height, rim.y * radius)
            }
            None => given.get(index).or(given.first()).map_or(Vec3A::ZERO, |&corner| corner.into()),
        });
        Self {
            groups: std::array::from_fn(|group| {
                [0, 1, 2].map(|axis| std::array::from_fn(|lane| corners[group * LANES + lane][axis]))
            }),
            corners,
            is_cylinder: hull.cylinder.is_some(),
            inner_radius: hull.inner_radius,
            surface,
            rounding: if hull.is_sphere() { 1.0 } else { 0.0 },
            inverse_inertia: hull.inverse_inertia.into(),
        }
    }

    /// It rolls without going over corners.
    #[inline(always)]
    pub fn rolls(&self) -> bool {
        self.rounding > 0.0 || self.is_cylinder
    }

    /// The corner that lies farthest along a unit direction.
    #[inline(always)]
    pub fn foremost<L: Lanes>(&self, lanes: L, direction: Vec3A) -> u8 {
        // A cylinder's three highest bits say which axes are mirrored.
        let (direction, mirrors) =
            if self.is_cylinder { (direction.abs(), direction.is_negative_bitmask() as u8) } else { (direction, 0) };
        // The index rides in the lowest bits of the distance, so one maximum finds both. Adding 2
        // keeps every distance positive.
        const INDEX_BITS: u32 = MAX_CORNERS as u32 - 1;
        let (direction, distance_bits) = (Vectors::splat(lanes, direction), lanes.splat(f32::from_bits(!INDEX_BITS)));
        let mut best = lanes.splat(0.0);
        for (group, indices) in self.groups.iter().zip(INDICES) {
            let distance = Vectors::load(lanes, group).dot(direction) + lanes.splat(2.0);
            best = best.max(distance.and(distance_bits).or(lanes.load(indices)));
        }
        (best.greatest().to_bits() & INDEX_BITS) as u8 | (mirrors * MAX_CORNERS as u8)
    }

    #[inline(always)]
    pub fn corner(&self, index: u8) -> Vec3A {
        let (corner, mirrors) = (self.corners[usize::from(index) % MAX_CORNERS], index / MAX_CORNERS as u8);
        if mirrors == 0 {
            return corner;
        }
        corner * Vec3A::from([1, 2, 4].map(|bit| if mirrors & bit == 0 { 1.0 } else { -1.0 }))
    }
}
