//! What lasts of each body from tick to tick, and how the collision stages read eight at once.

use glam::{Mat3A, Vec3A};

use super::{
    body::{Body, Slot, Surface, Twist},
    hull::{Hull, Hulls},
    hull_table::HullTable,
    lanes::{Indices, LANES, Lanes, Row},
    tuning::STIFF_FALL,
    wide::{Quaternions, Vectors, gather},
};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum State {
    #[default]
    Free,
    Resting,
    Moving,
    /// A moving body of the caller's, for one solve.
    Visitor,
}

/// An impact that a body is about to get in this tick.
#[derive(Clone, Copy, Default)]
pub(super) struct PredictedImpact {
    /// The change of the body's velocity.
    pub velocity: Vec3A,
    /// Kilograms that are behind it.
    pub mass: f32,
}

#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub(super) struct Member {
    pub body: Body,
    pub impact: PredictedImpact,
}

impl Member {
    pub fn new(body: Body) -> Self {
        Self { body: Body { solver_mass: body.solver_mass.max(body.mass), ..body }, impact: PredictedImpact::default() }
    }

    /// Metres a second that gravity adds in a tick.
    #[inline(always)]
    pub fn fall(&self, timestep: f32) -> f32 {
        self.body.gravity * (self.body.mass / self.body.solver_mass) * timestep
    }
}

/// The bits of a collider's tag. The low ones hold the place of its hull.
pub(super) mod tag {
    pub const HULL: u32 = 0xffff;
    pub const SPHERE: u32 = 1 << 16;
    pub const CYLINDER: u32 = 1 << 17;
    pub const MOVING: u32 = 1 << 18;
    /// It has a predicted impact.
    pub const STRUCK: u32 = 1 << 19;
    pub const IN_BACKEND: u32 = 1 << 20;
    /// It lies in a stack, or falls far in a tick for its size, so its contacts need more iterations.
    pub const STIFF: u32 = 1 << 21;
    /// Its hull has flat sides, as a box or a cylinder has.
    pub const FLAT: u32 = 1 << 22;
    /// See [`Body::is_on_trial`](super::Body::is_on_trial).
    pub const ON_TRIAL: u32 = 1 << 23;
}

/// All that the wide stages need of a body, in one cache line.
#[derive(Clone, Copy, Default)]
#[repr(C, align(64))]
pub(super) struct Collider {
    /// Position, radius and rotation.
    pub pose: Row,
    /// Linear velocity with this tick's fall, that fall, angular velocity and tag.
    pub motion: Row,
}

impl Collider {
    /// `state` has the tag's bits that the body itself does not tell.
    #[inline(always)]
    pub fn new(member: &Member, hulls: &HullTable, timestep: f32, state: u32) -> Self {
        let Body { position, rotation, twist: Twist { linear, angular }, radius, shape, in_backend, .. } = member.body;
        let (hull, fall) = (hulls.of(shape), if state & tag::MOVING == 0 { 0.0 } else { member.fall(timestep) });
        let kind = (u32::from(hull.is_sphere) * tag::SPHERE)
            | (u32::from(hull.cylinder.is_some()) * tag::CYLINDER)
            | (u32::from(hull.has_flat_sides) * tag::FLAT)
            | (u32::from(member.body.is_on_trial) * tag::ON_TRIAL)
            | (u32::from(in_backend) * tag::IN_BACKEND)
            | (u32::from(fall.abs() * timestep > STIFF_FALL * radius) * tag::STIFF);
        let tag = f32::from_bits(hulls.place(shape) as u32 | kind | state);
        Self {
            pose: [position.x, position.y, position.z, radius, rotation.x, rotation.y, rotation.z, rotation.w],
            motion: [linear.x, linear.y - fall, linear.z, fall, angular.x, angular.y, angular.z, tag],
        }
    }

    #[inline(always)]
    pub fn position(&self) -> Vec3A {
        Vec3A::from_slice(&self.pose)
    }

    #[inline(always)]
    pub fn radius(&self) -> f32 {
        self.pose[3]
    }

    #[inline(always)]
    pub fn rotation(&self) -> glam::Quat {
        glam::Quat::from_slice(&self.pose[4..])
    }

    /// What it would end the tick with if it touched nothing.
    #[inline(always)]
    pub fn twist(&self) -> Twist {
        Twist { linear: Vec3A::from_slice(&self.motion), angular: Vec3A::from_slice(&self.motion[4..]) }
    }

    /// Metres a second that gravity adds in the tick.
    #[inline(always)]
    pub fn fall(&self) -> f32 {
        self.motion[3]
    }

    #[inline(always)]
    pub fn tag(&self) -> u32 {
        self.motion[7].to_bits()
    }

    #[inline(always)]
    pub fn has(&self, bits: u32) -> bool {
        self.tag() & bits != 0
    }

    #[inline(always)]
    pub fn set(&mut self, bits: u32, is_set: bool) {
        self.motion[7] = f32::from_bits(if is_set { self.tag() | bits } else { self.tag() & !bits });
    }
}

/// A collider in each lane.
pub(super) struct Colliders<'a, L> {
    pub position: Vectors<L>,
    pub radius: L,
    pub rotation: Quaternions<L>,
    pub linear: Vectors<L>,
    /// The part of that which is this tick's gravity.
    pub fall: L,
    pub angular: Vectors<L>,
    /// The velocity that a predicted impact may add.
    pub struck: Vectors<L>,
    pub tag: L,
    pub hulls: Hulls<'a, L>,
}

impl<L: Lanes> Colliders<'_, L> {
    /// Metres by which the hull is rounded: all of a sphere's radius, and otherwise none.
    #[inline(always)]
    pub fn rounding(&self) -> L {
        self.tag.has_any(tag::SPHERE) & self.radius
    }

    /// The velocity with which it heads along `direction` the fastest. A predicted impact may not come.
    #[inline(always)]
    pub fn velocity_towards(&self, direction: Vectors<L>) -> Vectors<L> {
        self.linear + self.struck.only(self.struck.dot(direction).is_above(0.0))
    }
}

/// By slot.
pub(super) struct Bodies {
    pub hulls: HullTable,
    pub ground_surface: Surface,
    /// Seconds.
    pub timestep: f32,
    pub members: Vec<Member>,
    pub colliders: Vec<Collider>,
    pub states: Vec<State>,
    /// As the members say. Serial passes ask this of thousands, and would miss the cache on each.
    pub anchored: Vec<bool>,
}

impl Bodies {
    /// `state` is as for [`Collider::new`].
    pub fn set(&mut self, slot: Slot, member: Member, state: u32) {
        self.hulls.admit(member.body.shape);
        self.colliders[slot.index()] = Collider::new(&member, &self.hulls, self.timestep, state);
        self.members[slot.index()] = member;
    }

    #[inline(always)]
    pub fn body(&self, slot: Slot) -> &Body {
        &self.members[slot.index()].body
    }

    #[inline(always)]
    pub fn hull_of(&self, collider: &Collider) -> &Hull {
        self.hulls.at((collider.tag() & tag::HULL) as usize)
    }

    #[inline(always)]
    pub fn gather<L: Lanes>(&self, lanes: L, slots: Indices) -> Colliders<'_, L> {
        let (mut colliders, mut hulls) = ([&self.colliders[0]; LANES], [self.hulls.at(0); LANES]);
        for lane in 0..LANES {
            colliders[lane] = &self.colliders[slots[lane] as usize];
            hulls[lane] = self.hull_of(colliders[lane]);
        }
        let [x, y, z, radius, i, j, k, w] = gather(lanes, |lane| colliders[lane].pose);
        let [along_x, along_y, along_z, fall, about_x, about_y, about_z, tag] =
            gather(lanes, |lane| colliders[lane].motion);
        let is_any_struck = tag.has_any(tag::STRUCK).bitmask() != 0;
        Colliders {
            position: Vectors(x, y, z),
            radius,
            rotation: Quaternions { xyz: Vectors(i, j, k), w },
            linear: Vectors(along_x, along_y, along_z),
            fall,
            angular: Vectors(about_x, about_y, about_z),
            struck: if is_any_struck { Vectors::load(lanes, &self.impacts(slots)) } else { Vectors::zero(lanes) },
            tag,
            hulls: Hulls { each: hulls, cylinders: tag.has_any(tag::CYLINDER) },
        }
    }

    #[cold]
    fn impacts(&self, slots: Indices) -> [Row; 3] {
        [0, 1, 2].map(|axis| slots.map(|slot| self.members[slot as usize].impact.velocity[axis]))
    }

    /// The inverse mass, and the inverse inertia in the world for a mass of 1.
    pub fn inverse_inertia(&self, slot: Slot) -> (f32, Mat3A) {
        let body = self.body(slot);
        let turn = Mat3A::from_quat(body.rotation) * body.radius.recip();
        (body.solver_mass.recip(), turn * self.hulls.of(body.shape).inverse_inertia * turn.transpose())
    }

    /// For a body that moves.
    pub fn set_in_backend(&mut self, slot: Slot, in_backend: bool) {
        self.members[slot.index()].body.in_backend = in_backend;
        self.colliders[slot.index()].set(tag::IN_BACKEND, in_backend);
    }
}
