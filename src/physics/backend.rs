//! The contract between the simulation and a rigid-body engine: bodies for rocks.

use glam::Vec3;
use hecs::Entity;

use super::{Environment, LevelBackend, NewBody, Velocity};
use crate::{
    error::Error,
    landscape::{Ground, GroundRegion, Pose},
};

/// A backend's own name for a body. Every [`Full`](crate::Full) rock has this component.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct BodyId(pub u64);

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
    /// It is slow, and something fixed bears it. Unless `asleep`, the simulation decides when it rests.
    pub has_footing: bool,
}

impl BodyState {
    /// See the fields.
    pub fn new(pose: Pose, velocity: Velocity, asleep: bool) -> Self {
        Self { pose, velocity, asleep, has_footing: false }
    }
}

/// What the caller has done to a rock's body through the backend, between two ticks.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Interference {
    /// Its velocity has changed by this much. With zero, it only ends a rest.
    Pushed(Velocity),
    /// It was put somewhere else.
    Moved(Pose, Velocity),
    /// It was removed or disabled.
    Lost,
}

/// A rigid-body engine, as the Full tier sees it. Its owner steps it between
/// [`before_physics`](crate::Simulation::before_physics) and
/// [`after_physics`](crate::Simulation::after_physics).
///
/// A right result needs every method, so none has a default.
pub trait FullTierBackend: LevelBackend {
    /// Refuses a tick if the engine's gravity or timestep is not the environment's.
    fn check(&self, environment: &Environment) -> Result<(), Error>;

    /// Makes a body. `None` refuses it, and the rock stays Simplified. If the rock was
    /// [shown](LevelBackend::show), the body takes its collider over, and it is shown no more.
    fn insert(&mut self, body: &NewBody) -> Option<BodyId>;

    /// Removes a body, which may have been lost already. If the rock has been shown since, its collider stays.
    fn remove(&mut self, body: BodyId);

    /// Ends a body's rest, and gives it this velocity. `weight` scales its gravity: water makes it less than 1.
    fn drive(&mut self, body: BodyId, velocity: Velocity, weight: f32);

    /// Asks a driven body to get no impulses from the engine's contacts in the next step, or to get them again.
    /// Returns whether it gets none. The simulation then solves its contacts, and drives it through each step.
    ///
    /// It is asked for a pebble, and for a rock in a pile that has other rocks with no body. An engine may
    /// always return `false`, at the cost of solving such piles twice. [`fix`](Self::fix) ends it.
    fn yield_contacts(&mut self, body: BodyId, yields: bool) -> bool;

    /// Adds `change` to a driven body's velocity, evenly over the next step. That is what rocks with no
    /// body do to it.
    fn press(&mut self, body: BodyId, change: Velocity);

    /// Makes a body immovable, exactly where it is.
    fn fix(&mut self, body: BodyId);

    /// Moves a body that strayed under the ground or out of the world, or was moved by hand.
    fn place(&mut self, body: BodyId, pose: Pose);

    /// A moving body after the step. `None` says that it is lost: the rock returns to its last
    /// good pose, in the Simplified tier.
    fn state(&mut self, body: BodyId) -> Option<BodyState>;

    /// Appends what the caller has done to bodies, moving or resting, since the simulation last saw or set them.
    fn interference(&mut self, found: &mut Vec<(Entity, Interference)>);

    /// The heights in `region` have been edited. Do not keep a clone of `ground`, which would make
    /// each edit copy it.
    fn reshape_ground(&mut self, ground: &Ground, region: &GroundRegion);

    /// The cells in these regions of a streamed ground have been loaded or unloaded, as [`Ground::is_loaded`] says.
    /// Only loaded cells need a collider.
    fn stream_ground(&mut self, ground: &Ground, regions: &[GroundRegion]);

    /// The origin of a streamed world has moved. Add `offset`, a multiple of 128 m, to every position that the engine
    /// has, the caller's too. A body over 3,840 m from the origin along x or z may lose its ground, so hold it still.
    fn shift_origin(&mut self, offset: Vec3);

    /// The environment's frictions and restitutions have changed, or it has more shapes.
    fn set_materials(&mut self, environment: &Environment);
}
