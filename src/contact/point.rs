//! A point of contact.

use glam::Vec3;

use super::{
    body::{Slot, Surface},
    lanes::Row,
};

/// Whose solve has the last word on a contact. It is decided before ours, which takes in both kinds.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Owner {
    #[default]
    Ours,
    /// Our impulse is only a forecast, by which the rocks around learn what to expect.
    Backend,
}

/// A point at which two bodies touch, or may within the tick. The layout lets the solver read it as two rows.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub(crate) struct Contact {
    /// From each centre to its own point.
    pub arms: [Vec3; 2],
    /// Metres, and negative in an overlap.
    pub gap: f32,
    /// Metres: the lever with which the point resists rolling.
    pub(super) rolling_lever: f32,
    /// From the first body to the second.
    pub normal: Vec3,
    /// Newton seconds on the second body. The last tick's is where this tick's solve starts.
    pub impulse: Vec3,
    pub surface: Surface,
    /// The second is a moving rock.
    pub bodies: [Slot; 2],
    /// Metres: the touching distance of the smaller body.
    pub(super) touching: f32,
    /// Tells a point on the ground from the body's others, from tick to tick. Of a point on the caller's
    /// level, it is its place among those.
    pub(super) feature: u32,
    pub owner: Owner,
    /// It is on the caller's level.
    pub(super) is_outside: bool,
}

impl Contact {
    pub fn new(bodies: [Slot; 2], arms: [Vec3; 2], normal: Vec3, gap: f32, surface: Surface) -> Self {
        Self { bodies, arms, normal, gap, surface, ..Self::default() }
    }

    /// Newton seconds, on one of its bodies.
    #[inline(always)]
    pub(super) fn impulse_on(&self, slot: Slot) -> Vec3 {
        self.impulse * if self.bodies[1] == slot { 1.0 } else { -1.0 }
    }

    #[inline(always)]
    pub(super) fn geometry_row(&self) -> Row {
        let [a, b] = &self.arms;
        [a.x, a.y, a.z, b.x, b.y, b.z, self.gap, self.rolling_lever]
    }

    #[inline(always)]
    pub(super) fn impulse_row(&self) -> Row {
        let Self { normal, impulse, surface, .. } = self;
        [normal.x, normal.y, normal.z, impulse.x, impulse.y, impulse.z, surface.friction, surface.restitution]
    }
}

/// Some consecutive contacts of a block.
#[derive(Clone, Copy, Default)]
pub(super) struct Run(pub u32);

impl Run {
    const LEN_BITS: u32 = 4;

    #[inline(always)]
    pub fn new(first: usize, end: usize) -> Self {
        debug_assert!(end - first < 1 << Self::LEN_BITS);
        Self((first as u32) << Self::LEN_BITS | (end - first) as u32)
    }

    #[inline(always)]
    pub fn of(self, contacts: &[Contact]) -> &[Contact] {
        &contacts[(self.0 >> Self::LEN_BITS) as usize..][..(self.0 % (1 << Self::LEN_BITS)) as usize]
    }
}
