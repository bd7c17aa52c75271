//! Rigid bodies for the Full tier: the backend trait, rapier, and a stub for tests.

mod backend;
mod environment;
mod level;
mod motion;
mod proximity;
mod rapier;
mod rock;
mod stub;

pub use backend::{BodyId, BodyState, FullTierBackend, Interference};
pub use environment::Environment;
pub use level::{EmptyLevel, LevelBackend, Probe, Reaction, Survey, Touch, Visitor};
pub use motion::{Impulse, Mobility, Velocity};
pub(crate) use proximity::SolidTree;
pub use proximity::{Gap, Solid};
pub use rapier::{HasColliders, Obstacles, RapierBackend, RapierBodies, RapierSets};
pub(crate) use rapier::{collider_handle, collider_id, isometry};
pub use rock::NewBody;
pub use stub::{StubBackend, StubCall};

/// Metres a second. rapier caps speed here, so every tier does.
pub(crate) const MAX_SPEED: f32 = 400.0;
/// Kilograms, and kilogram square metres. From 1e20 on, rapier takes a body to be immovable.
pub(crate) const HEAVIEST: f32 = 1e19;
/// Metres from the origin, along x or z, up to which a streamed world keeps a ground under the caller's bodies.
pub(crate) const FARTHEST_BODY: f32 = 3840.0;
