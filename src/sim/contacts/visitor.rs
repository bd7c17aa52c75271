//! A visitor in our solve.
//!
//! A visitor is a moving body of the caller's. The solve cannot see the wheels, springs or ground that hold it up, so a
//! heavy load would drive it down. We therefore assume that its supports still carry the load of the last few ticks,
//! and add that load to its mass.

use crate::{
    contact::{EARTH, Graph, HARDEST_PUSH, InverseMass, Slot, Twist},
    landscape::Pose,
    physics::{Impulse, LevelBackend, Mobility, Reaction, Velocity, Visitor},
};

/// Metres a second that a load takes from a body in a tick, above which its velocity between steps
/// no longer tells how it moves.
const LADEN: f32 = 0.1;
/// Ticks that make a push a load. An impact shows in two, if the backend lands it a step late.
const LASTING: usize = 3;
/// A load that never fell below this share of its mean has lasted whole. Otherwise a stack that trembles
/// would weigh too little.
const STEADY: f32 = 0.9;

/// What rocks do to a body in a tick.
#[derive(Clone, Copy, Default)]
struct Load {
    whole: Impulse,
    /// The part that its backend cannot see.
    unseen: Impulse,
}

pub(crate) struct Visit {
    pub visitor: Visitor,
    mobility: Mobility,
    /// [`Slot::GROUND`] while it counts as fixed.
    pub slot: Slot,
    /// A rock is about to hit it.
    pub is_struck: bool,
    last_pose: Option<Pose>,
    /// What it was given after it moved in the last step.
    after_step: Impulse,
    /// What it was given in the last ticks, latest first.
    given: [Load; LASTING],
    /// How hard rocks pressed on it then, in metres a second.
    pressed: [f32; LASTING],
}

fn impulse(sum: Twist) -> Impulse {
    Impulse { linear: sum.linear.into(), angular: sum.angular.into() }
}

impl Visit {
    pub fn new((visitor, mobility): (Visitor, Mobility)) -> Self {
        let (given, pressed, after_step) = Default::default();
        Self { visitor, mobility, slot: Slot::GROUND, is_struck: false, last_pose: None, after_step, given, pressed }
    }

    /// Starts another tick.
    pub fn renew(&mut self, (visitor, mobility): (Visitor, Mobility)) {
        self.last_pose = Some(self.visitor.pose());
        (self.visitor, self.mobility, self.is_struck) = (visitor, mobility, false);
    }

    pub fn is_parked(&self) -> bool {
        self.visitor.is_parked && !(self.is_struck && self.visitor.mass.is_finite())
    }

    /// Rocks weigh on it.
    pub fn is_laden(&self) -> bool {
        self.is_pressed() && !self.is_borne()
    }

    /// Moving rocks with no body hold it up, which only the solve can go on doing.
    fn is_borne(&self) -> bool {
        self.given[0].unseen.linear.y > 0.0
    }

    fn is_pressed(&self) -> bool {
        self.speed_from(self.held().whole) > LADEN
    }

    fn speed_from(&self, impulse: Impulse) -> f32 {
        self.mobility.response(impulse).linear.length()
    }

    /// The part of its load that has lasted. It follows the mean, since following the last tick alone
    /// would let the body rock for ever.
    fn held(&self) -> Load {
        let mean = |part: fn(Load) -> Impulse| {
            self.given.into_iter().map(part).fold(Impulse::default(), Impulse::plus).times((LASTING as f32).recip())
        };
        let (whole, unseen) = (mean(|load| load.whole), mean(|load| load.unseen));
        let effect = |impulse: Impulse| self.mobility.response(impulse).linear;
        let share_in = |load: Load| effect(load.whole).dot(effect(whole)) / effect(whole).length_squared().max(1e-12);
        let share = (self.given.into_iter().map(share_in).fold(1.0, f32::min) / STEADY).clamp(0.0, 1.0);
        Load { whole: whole.times(share), unseen: unseen.times(share) }
    }

    /// Its own mass, over its mass in the solve.
    fn lightness(&self, timestep: f32) -> f32 {
        (1.0 + self.pressed.into_iter().fold(f32::MAX, f32::min) / (EARTH * timestep)).recip()
    }

    /// Takes a slot for the next solve, unless it can count as fixed.
    pub fn join(&mut self, graph: &mut Graph, timestep: f32) {
        if self.is_parked() && !self.is_borne() {
            self.slot = Slot::GROUND;
            return;
        }
        let lightness = self.lightness(timestep);
        let velocity = match self.last_pose {
            Some(last) if self.is_pressed() => {
                Velocity::between(last, self.visitor.pose(), timestep).plus(self.mobility.response(self.after_step))
            }
            _ => self.visitor.velocity,
        };
        let unloaded = velocity.minus(self.mobility.response(self.held().whole.times(lightness)));
        let Mobility { linear, angular, coupling } = self.mobility;
        let [linear, angular, coupling] = [linear, angular, coupling].map(|block| (block * lightness).into());
        let inverse = InverseMass { linear, angular, coupling, pushes_rocks: self.visitor.mass > 0.0 };
        self.slot = graph.add_visitor(self.visitor.centre, unloaded.into(), inverse);
    }

    /// After the solve, passes on what rocks with no body do to it.
    pub fn hand_over(&mut self, backend: &mut impl LevelBackend, graph: &Graph, timestep: f32) {
        if self.visitor.mass.is_infinite() {
            return;
        }
        let steady = self.held().unseen;
        self.after_step = Impulse::default();
        if self.slot != Slot::GROUND {
            let (held, lightness, found) = (self.held(), self.lightness(timestep), graph.load_on(self.slot));
            let (whole, mut unseen) = (impulse(found.whole), found.unseen.map(impulse));
            // Between a rock with a body and one without, the backend's contact could not stop the other's push.
            if self.speed_from(unseen[0].plus(unseen[1])) * lightness
                > self.speed_from(whole) * lightness + HARDEST_PUSH
            {
                unseen = [whole, Impulse::default()];
            }
            // A heavier body takes a change of load more slowly. All at once, the two would chatter.
            let eased = |held: Impulse, found: Impulse| held.times(1.0 - lightness).plus(found.times(lightness));
            let load = Load { whole: eased(held.whole, whole), unseen: eased(held.unseen, unseen[0].plus(unseen[1])) };
            self.given = [load, self.given[0], self.given[1]];
            self.pressed = [self.speed_from(whole), self.pressed[0], self.pressed[1]];
            self.after_step = unseen[1].times(lightness);
        }
        let (whole, after) = (self.given[0].unseen, self.after_step);
        if whole != Impulse::default() || after != Impulse::default() {
            let before = whole.plus(steady.plus(after).times(-1.0));
            backend.resist(self.visitor.id, Reaction { before, steady, after, wakes: self.is_struck });
        }
    }
}
