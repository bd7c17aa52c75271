//! What moving bodies do to resting ones. Every load on one is listed. The graph itself wakes only a body
//! that is hit, or pushed harder than a heap can hold it.

use glam::{Vec3, Vec3A};

use super::{
    bodies::{Bodies, PredictedImpact, State},
    body::Slot,
    ownership::Touching,
    point::Contact,
    tuning::{EARTH, INTERLOCKING, LEAST_WAKE_SPEED, SUNK, SWEPT, WAKE_SPEED},
    with_room,
};

/// The share of a resting body's mass from which one that is wedged into it makes it give way.
const WEDGING_MASS: f32 = 0.1;

/// What a block's contacts mean for the bodies that they touch.
pub(super) struct Wakes {
    /// Those that wake a body, and those that throw a moving one further than it has searched.
    pub impacts: Vec<(Slot, PredictedImpact)>,
    /// Resting bodies that a moving one is about to press on.
    pub loaded: Vec<Slot>,
    /// Moving bodies that lie face to face with another.
    pub stacked: Vec<Slot>,
    pub touching: Touching,
}

impl Default for Wakes {
    fn default() -> Self {
        Self { impacts: with_room(), loaded: with_room(), stacked: with_room(), touching: Touching::default() }
    }
}

impl Wakes {
    /// `contact` is a pair's closest point.
    #[inline]
    pub fn predict_impact(&mut self, bodies: &Bodies, contact: &Contact) {
        let (members, normal) = (contact.bodies.map(|slot| &bodies.members[slot.index()]), Vec3A::from(contact.normal));
        let velocity =
            |side: usize| members[side].body.twist.at(contact.arms[side].into()) + members[side].impact.velocity;
        let (speed, is_wedged) =
            ((velocity(0) - velocity(1)).dot(normal), contact.gap < -(SUNK + 0.5) * contact.touching);
        let is_moving = contact.bodies.map(|slot| bodies.states[slot.index()] == State::Moving);
        let presses = (speed * bodies.timestep > contact.gap.max(0.0)) | is_wedged;
        // In a heap about every other contact presses, and few are impacts. So only those take a branch.
        let loaded = self.loaded.len() + usize::from(presses & !is_moving[0]);
        self.loaded.push(contact.bodies[0]);
        self.loaded.truncate(loaded);
        if !(presses & (is_moving[0] | is_wedged | (speed > wake_speed(members[0].body.gravity)))) {
            return;
        }
        for (side, direction) in [(0, -normal), (1, normal)] {
            let (struck, other) = (members[side], members[1 - side]);
            let (body, mass) = (&struck.body, other.body.mass + other.impact.mass);
            let gained = speed.max(0.0) * (mass / (mass + body.mass));
            let counts = if is_moving[side] {
                gained * bodies.timestep > SWEPT * body.radius && struck.impact.mass == 0.0 && is_moving[1 - side]
            } else if other.impact.mass > 0.0 {
                // An impact that is passed on goes sideways. Downwards, a heap stands firm.
                let friction = bodies.hulls.of(body.shape).surface.friction;
                unheld(direction * gained, body.gravity, friction) > wake_speed(body.gravity)
            } else {
                gained > wake_speed(body.gravity) || (is_wedged && mass > WEDGING_MASS * body.mass)
            };
            if counts {
                self.impacts.push((contact.bodies[side], PredictedImpact { velocity: direction * gained, mass }));
            }
        }
    }
}

/// The sideways loads on resting bodies.
#[derive(Default)]
pub(super) struct Pushes {
    /// By slot.
    loads: Vec<Load>,
    tick: u32,
}

#[derive(Clone, Copy, Default)]
struct Load {
    /// Newton seconds in this tick.
    impulse: Vec3A,
    /// Metres a second a tick that it has borne since it fell asleep. `None` until that is first measured.
    held: Option<f32>,
    /// The last in which it was pushed.
    tick: u32,
}

impl Pushes {
    pub fn resize(&mut self, slots: usize) {
        self.loads.resize(slots, Load::default());
    }

    /// For a body that falls asleep. It was still under the load that it has now, so it can hold that.
    pub fn rest(&mut self, slot: Slot) {
        self.loads[slot.index()] = Load { tick: self.tick, ..Load::default() };
    }

    /// Sums a tick's impulses on resting bodies, and lists them. `gives_way` gets those that a heap could not hold.
    pub fn apply(
        &mut self,
        bodies: &Bodies,
        pushes: impl Iterator<Item = (Slot, Vec3)> + Clone,
        loaded: &mut Vec<Slot>,
        mut gives_way: impl FnMut(Slot),
    ) {
        self.tick = self.tick.wrapping_add(1);
        pushes.clone().for_each(|(slot, impulse)| self.loads[slot.index()].impulse += Vec3A::from(impulse));
        for (slot, _) in pushes {
            let (load, body) = (&mut self.loads[slot.index()], bodies.body(slot));
            if load.tick == self.tick {
                continue;
            }
            loaded.push(slot);
            let friction = bodies.hulls.of(body.shape).surface.friction;
            let push = unheld(load.impulse / body.mass, body.gravity, friction).max(0.0);
            let held = if load.tick.wrapping_add(1) == self.tick { load.held.unwrap_or(push) } else { 0.0 };
            *load = Load { impulse: Vec3A::ZERO, held: Some(held), tick: self.tick };
            let holds = (friction + INTERLOCKING) * body.gravity.abs() * bodies.timestep;
            if push > holds.max(LEAST_WAKE_SPEED).max(2.0 * held) {
                gives_way(slot);
            }
        }
    }
}

/// Metres a second.
#[inline(always)]
fn wake_speed(gravity: f32) -> f32 {
    (WAKE_SPEED * (gravity.abs() / EARTH).sqrt()).max(LEAST_WAKE_SPEED)
}

/// What is left of a push after the support beneath and its friction have taken their part.
#[inline(always)]
fn unheld(push: Vec3A, gravity: f32, friction: f32) -> f32 {
    let into_support = if gravity == 0.0 { 0.0 } else { -push.y * gravity.signum() };
    if into_support > 0.0 { push.with_y(0.0).length() - friction * into_support } else { push.length() }
}
