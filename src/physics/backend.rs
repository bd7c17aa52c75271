use glam::Vec3;
use hecs::Entity;

use super::{Environment, Gap, Mover, Probe, Solid, Touch};
use crate::landscape::{Ground, GroundRegion, Pose, ShapeId};

/// How a rock moves. Only moving rocks have this component: a rock without it is at rest.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Velocity {
    /// Metres a second.
    pub linear: Vec3,
    /// Radians a second, about world axes.
    pub angular: Vec3,
}

impl Velocity {
    /// Motion without spin.
    pub fn linear(linear: Vec3) -> Self {
        Self { linear, angular: Vec3::ZERO }
    }

    /// What takes a body from one pose to another in so many seconds.
    pub(crate) fn between(from: Pose, to: Pose, seconds: f32) -> Self {
        let turn = to.rotation * from.rotation.conjugate();
        Self { linear: to.position - from.position, angular: turn.xyz() * 2.0 * turn.w.signum() }.times(seconds.recip())
    }

    pub(crate) fn times(self, factor: f32) -> Self {
        Self { linear: self.linear * factor, angular: self.angular * factor }
    }

    /// The velocity of the point at `arm` from the centre.
    pub(crate) fn at(self, arm: Vec3) -> Vec3 {
        self.linear + self.angular.cross(arm)
    }

    pub(crate) fn plus(self, other: Self) -> Self {
        Self { linear: self.linear + other.linear, angular: self.angular + other.angular }
    }
}

/// A backend's own name for a body. Every [`Full`](crate::Full) rock has this component.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct BodyId(pub u64);

/// A rock that is entering the Full tier.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct NewBody {
    /// The rock.
    pub entity: Entity,
    /// Its collider, in [`Environment::shapes`](super::Environment::shapes).
    pub shape: ShapeId,
    /// Metres.
    pub radius: f32,
    /// Kilograms.
    pub mass: f32,
    /// Where it is.
    pub pose: Pose,
    /// `None` for a resting rock, which must not move until it is driven.
    pub velocity: Option<Velocity>,
}

/// A moving body after a step.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct BodyState {
    /// Where it is.
    pub pose: Pose,
    /// How it moves.
    pub velocity: Velocity,
    /// It has come to rest on something that stays put.
    pub asleep: bool,
    /// It is slow, and something fixed bears it.
    pub(crate) has_footing: bool,
}

impl BodyState {
    /// See the fields.
    pub fn new(pose: Pose, velocity: Velocity, asleep: bool) -> Self {
        Self { pose, velocity, asleep, has_footing: false }
    }
}

/// A moving body in the backend that is not a rock: a car, a character, a projectile.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Visitor {
    /// The backend's own name for it.
    pub id: u64,
    /// Of its bounding sphere.
    pub centre: Vec3,
    /// Metres.
    pub radius: f32,
    /// Of `centre`.
    pub velocity: Velocity,
    /// It promotes what it is about to hit. Otherwise it meets only rocks that are Full already.
    pub promotes: bool,
    /// Kilograms, if it also meets rocks that have no body.
    pub(crate) mass: Option<f32>,
    /// Rocks came to rest on it, so it disturbs resting rocks wherever it is.
    pub(crate) carries: bool,
    /// Metres that it has gone since it was parked, if it has just set off. What lay on it is within that.
    pub(crate) strayed: f32,
}

impl Visitor {
    /// See the fields.
    pub fn new(id: u64, centre: Vec3, radius: f32, velocity: Velocity, promotes: bool) -> Self {
        Self { id, centre, radius, velocity, promotes, mass: None, carries: false, strayed: 0.0 }
    }
}

/// A rigid-body engine, as the Full tier sees it. Its owner steps it between
/// [`before_physics`](crate::Simulation::before_physics) and
/// [`after_physics`](crate::Simulation::after_physics).
pub trait FullTierBackend {
    /// Makes a body. `None` refuses it, and the rock stays Simplified.
    fn insert(&mut self, body: &NewBody) -> Option<BodyId>;

    /// Removes a body, which may have been lost already.
    fn remove(&mut self, body: BodyId);

    /// Makes a body dynamic, with this velocity. `weight` scales its gravity: water makes it less than 1.
    fn drive(&mut self, body: BodyId, velocity: Velocity, weight: f32);

    /// Drives a body, and adds `change` to its velocity evenly over the next step. That is what rocks
    /// with no body do to it. By default all of it is added at once.
    fn press(&mut self, body: BodyId, velocity: Velocity, weight: f32, change: Velocity) {
        self.drive(body, velocity.plus(change), weight);
    }

    /// Makes a body immovable, exactly where it is.
    fn fix(&mut self, body: BodyId);

    /// Moves a dynamic body that strayed under the ground or out of the world, or was moved by hand.
    fn place(&mut self, body: BodyId, pose: Pose);

    /// A dynamic body after the step. `None` says that it is lost: the rock returns to its last
    /// good pose, in the Simplified tier.
    fn state(&mut self, body: BodyId) -> Option<BodyState>;

    /// The heights in `region` have been edited. Do not keep a clone of `ground`, which would make
    /// each edit copy it.
    fn reshape_ground(&mut self, _ground: &Ground, _region: &GroundRegion) {}

    /// The environment's frictions and restitutions have changed.
    fn set_materials(&mut self, _environment: &Environment) {}

    /// Never called: the simulation itself stops two fast rocks from passing each other.
    fn brace(&mut self, _body: BodyId) {}

    /// Appends the moving bodies that are not rocks.
    fn visitors(&self, _visitors: &mut Vec<Visitor>) {}

    /// The gap from a visitor to a rock, if it is at most `within` metres. By default a visitor is
    /// its bounding sphere.
    fn gap(&self, visitor: &Visitor, rock: &Solid, within: f32) -> Option<Gap> {
        rock.gap_from_ball(visitor.centre, visitor.radius, within)
    }

    /// Whether anything solid but rocks and the ground may touch this sphere. Without [`touch`](Self::touch), a
    /// moving rock there needs a body. A radius of `f32::MAX` asks whether there is any such thing at all.
    fn near_level(&self, _centre: Vec3, _radius: f32) -> bool {
        false
    }

    /// Appends the points at which `rocks` touch anything solid but rocks and the ground, or may in the
    /// coming step, in the order of `rocks`. That makes the level solid for rocks with no body.
    /// `false` says that the backend cannot tell.
    fn touch(&mut self, _rocks: &[Probe], _touches: &mut Vec<Touch>) -> bool {
        false
    }

    /// The body that a [`Touch::mover`] names.
    fn mover(&self, _id: u64) -> Option<Mover> {
        None
    }

    /// Adds `change` to a mover's velocity: what rocks with no body do to it in the coming step. Only
    /// if `wakes` is set should that end its sleep.
    fn resist(&mut self, _mover: u64, _change: Velocity, _wakes: bool) {}
}
