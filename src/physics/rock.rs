//! A rock, as a backend is told of it.

use hecs::Entity;

use super::Velocity;
use crate::landscape::{Pose, ShapeId};

/// A rock, as a backend needs it to make a body or a collider.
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
    /// `None` for a resting rock, which is immovable until it is driven.
    pub velocity: Option<Velocity>,
}
