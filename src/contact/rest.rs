//! What moving bodies do to resting ones. A resting body is immovable until it is struck, pushed
//! harder than it can hold, or left without support.

use glam::{Vec3, Vec3A, Vec3Swizzles};

use super::body::{Body, Contact, Slot, Surface};

/// Metres a second squared: the pull for which speeds and times of rest are given.
pub(crate) const EARTH: f32 = 9.81;
/// Metres a second that a blow must give a resting body. Less would lift it by half a centimetre.
const FIRM_BLOW: f32 = 0.3;
/// Metres a second: the same with no pull at all.
const LEAST_BLOW: f32 = 0.005;
/// The sideways push that a resting body holds besides friction, in its own weights. Its neighbours
/// hold it too.
const WEDGED: f32 = 2.5;
/// A contact that points further down than this (the sine of its angle) holds nothing up. A level
/// one can, by friction.
const LOWEST_SUPPORT: f32 = -0.25;
/// In a body's radii: from this size a support is a face to it, as the ground is. Among smaller ones
/// it lies in a hollow, where steep contacts hold it together.
const BOULDER: f32 = 2.0;

/// What a pair of a moving and a resting body was when it became that.
#[derive(Clone, Copy, Default)]
pub(super) struct Bond {
    /// If the moving body may be holding the resting one up, the gap in metres at which it has left.
    pub bears_until: Option<f32>,
    /// Newton seconds a tick. The resting body was still under this load, so it can hold it.
    pub held: f32,
}

/// A change of velocity that a body is about to get.
#[derive(Clone, Copy)]
pub(super) struct Blow {
    pub slot: Slot,
    pub velocity: Vec3,
    /// Kilograms that are behind it.
    pub mass: f32,
}

impl Blow {
    /// It only ends a rest.
    pub fn gentle(slot: Slot) -> Self {
        Self { slot, velocity: Vec3::ZERO, mass: 0.0 }
    }
}

/// Whether a touch in `direction`, towards a resting body, could be holding it.
#[inline(always)]
pub(crate) fn could_bear(direction: Vec3, body: &Body) -> bool {
    body.pull != 0.0 && (body.leans || direction.y * body.pull.signum() > LOWEST_SUPPORT)
}

/// Whether a body would slide down a face with this normal, if nothing else pressed on it.
#[inline(always)]
pub(crate) fn is_too_steep(normal: Vec3, surface: Surface) -> bool {
    normal.xz().length_squared() > (surface.friction * normal.y).powi(2)
}

/// Whether `body` [leans](Body::leans) on `support` at this contact.
#[inline(always)]
pub(super) fn leans_on(body: &Body, support: &Body, contact: &Contact) -> bool {
    support.radius > BOULDER * body.radius && is_too_steep(contact.normal, contact.surface)
}

/// Metres a second.
#[inline(always)]
pub(super) fn firm_blow(pull: f32) -> f32 {
    (FIRM_BLOW * (pull.abs() / EARTH).sqrt()).max(LEAST_BLOW)
}

/// What is left of a push after the support beneath and its friction have taken their part.
#[inline(always)]
pub(super) fn unheld(push: Vec3A, pull: f32, friction: f32) -> f32 {
    let into_support = if pull == 0.0 { 0.0 } else { -push.y * pull.signum() };
    if into_support > 0.0 { push.with_y(0.0).length() - friction * into_support } else { push.length() }
}

/// Whether a resting body gives way to `push`, in newton seconds over a tick.
pub(super) fn gives_way(body: &Body, push: Vec3A, friction: f32, timestep: f32) -> bool {
    let holds = (friction + WEDGED) * body.pull.abs() * timestep;
    unheld(push / body.mass, body.pull, friction) > holds.max(LEAST_BLOW)
}
