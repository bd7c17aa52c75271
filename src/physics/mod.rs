//! Rigid bodies for the Full tier: the backend trait, rapier, and a stub for tests.

mod backend;
#[cfg(feature = "app")]
mod engine;
mod environment;
mod level;
mod proximity;
mod rapier;
#[cfg(feature = "app")]
mod sphere;
mod stub;

pub use backend::{BodyId, BodyState, FullTierBackend, NewBody, Velocity, Visitor};
#[cfg(feature = "app")]
pub(crate) use engine::{Engine, StepTimes};
pub use environment::Environment;
pub use level::{Mover, Probe, Touch};
pub use proximity::{Gap, Solid};
pub use rapier::{Obstacles, RapierBackend, RapierBodies, RapierSets};
#[cfg(feature = "app")]
pub use sphere::Sphere;
pub use stub::{StubBackend, StubCall};

/// A ball's spin decays at this rate a second in both tiers, standing in for rolling resistance.
/// A hull loses its spin on its edges.
pub(crate) const BALL_SPIN_DAMPING: f32 = 1.0;
/// Metres a second. rapier caps speed here, so every tier does.
pub(crate) const MAX_SPEED: f32 = 400.0;
/// Kilograms, and kilogram square metres. From 1e20 on, rapier takes a body to be immovable.
pub(crate) const HEAVIEST: f32 = 1e19;
