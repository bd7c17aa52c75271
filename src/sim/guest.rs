//! A body of the caller's in our solve.
//!
//! The solve knows nothing of the wheels, springs or ground that hold a body up, and would let a heavy
//! load drive it down. So a body is taken to go on holding what it has held, and to be heavier by its load.

use crate::{
    contact::{Body, EARTH, Graph, Slot},
    landscape::Pose,
    physics::{FullTierBackend, HEAVIEST, Mover, Velocity},
};

/// Metres a second that a load takes from a body in a tick, above which its velocity between steps
/// no longer tells how it moves.
const LADEN: f32 = 0.1;
/// Ticks that make a push a load. A blow shows in two, if the backend lands it a step late.
const LASTING: usize = 3;

/// What rocks do to a body in a tick, as the change of its velocity.
#[derive(Clone, Copy, Default)]
struct Load {
    whole: Velocity,
    /// The part that its backend cannot see.
    unseen: Velocity,
}

pub(super) struct Guest {
    /// The backend's name for it.
    pub id: u64,
    pub mover: Mover,
    /// [`Slot::GROUND`] while it is parked.
    pub slot: Slot,
    /// A rock is about to hit it.
    pub is_struck: bool,
    last_pose: Option<Pose>,
    /// What it was given in the last ticks, latest first.
    given: [Load; LASTING],
    /// How hard rocks pressed on it then, in metres a second.
    pressed: [f32; LASTING],
}

impl Guest {
    pub fn new(id: u64, mover: Mover) -> Self {
        Self {
            id,
            mover,
            slot: Slot::GROUND,
            is_struck: false,
            last_pose: None,
            given: Default::default(),
            pressed: [0.0; LASTING],
        }
    }

    /// Starts another tick.
    pub fn renew(&mut self, mover: Mover) {
        (self.last_pose, self.mover, self.is_struck) = (Some(self.mover.pose), mover, false);
    }

    pub fn is_parked(&self) -> bool {
        self.mover.is_parked && !(self.is_struck && self.mover.mass.is_finite())
    }

    pub fn is_laden(&self) -> bool {
        self.held().whole.linear.length() > LADEN
    }

    fn held(&self) -> Load {
        let [last, earlier @ ..] = self.given;
        let share_in =
            |load: Load| load.whole.linear.dot(last.whole.linear) / last.whole.linear.length_squared().max(1e-12);
        let share = earlier.into_iter().map(share_in).fold(1.0, f32::min).max(0.0);
        Load { whole: last.whole.times(share), unseen: last.unseen.times(share) }
    }

    /// Its mass in the solve, over its own.
    fn heaviness(&self, timestep: f32) -> f32 {
        1.0 + self.pressed.into_iter().fold(f32::MAX, f32::min) / (EARTH * timestep)
    }

    /// Takes a slot for the next solve, unless it is parked.
    pub fn join(&mut self, graph: &mut Graph, timestep: f32) {
        if self.is_parked() {
            self.slot = Slot::GROUND;
            return;
        }
        let (Mover { pose, mass, inverse_inertia, .. }, heaviness) = (self.mover, self.heaviness(timestep));
        let held = self.held().whole;
        let velocity = match self.last_pose {
            Some(last) if self.is_laden() => Velocity::between(last, pose, timestep),
            _ => self.mover.velocity,
        };
        let body = Body {
            position: pose.position.into(),
            twist: velocity.plus(held.times(-heaviness.recip())).into(),
            radius: f32::MAX,
            mass: (mass * heaviness).min(HEAVIEST),
            in_backend: true,
            ..Body::default()
        };
        self.slot = graph.add_guest(body, inverse_inertia.into());
    }

    /// After the solve, passes on what rocks with no body do to it.
    pub fn hand_over(&mut self, backend: &mut impl FullTierBackend, graph: &Graph, timestep: f32) {
        if self.mover.mass.is_infinite() {
            return;
        }
        if self.slot != Slot::GROUND {
            let (held, heaviness, start) = (self.held(), self.heaviness(timestep), graph.body(self.slot).twist);
            let whole = Velocity::from(graph.twists(self.slot).map_or(start, |[_, end]| end) - start);
            let [before, after] = graph.outcome(self.slot).unseen.map(Velocity::from);
            // A heavier body takes a change of load more slowly. All at once, the two would chatter.
            let eased = |held: Velocity, found: Velocity| held.times(1.0 - heaviness.recip()).plus(found);
            let load = Load { whole: eased(held.whole, whole), unseen: eased(held.unseen, before.plus(after)) };
            self.given = [load, self.given[0], self.given[1]];
            self.pressed = [whole.linear.length() * heaviness, self.pressed[0], self.pressed[1]];
        }
        if self.given[0].unseen != Velocity::default() {
            backend.resist(self.id, self.given[0].unseen, self.is_struck);
        }
    }
}
