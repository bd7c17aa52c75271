//! The whole of a rock as one value.

use glam::Vec3;
use hecs::{Entity, World};

use super::{Ids, Rock};
use crate::{
    error::Error,
    landscape::{Appearance, MAX_RADIUS, MIN_RADIUS, Pose, ShapeId},
    limits::{check, check_vector},
    physics::{MAX_SPEED, Velocity},
};

/// The whole of a rock: what to spawn, and what to keep in a save game. A field that is `None` is
/// chosen at spawning.
///
/// ```
/// # use rockfield::{*, glam::Vec3, hecs::World, rapier3d::prelude::PhysicsWorld};
/// # let (mut world, mut physics) = (World::new(), PhysicsWorld::default());
/// # let mut rocks = Simulation::new(Settings::default(), Some(Ground::flat(100.0)?), Shapes::generate(1))?;
/// let rock = rocks.spawn(&mut world, RockState::new(Vec3::Y * 2.0, 0.3).thrown(Vec3::X * 10.0))?;
/// assert_eq!(RockState::of(&world, rock)?.radius, 0.3);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct RockState {
    /// By default the next unused one. A generated rock of a streamed world has none that lasts.
    pub id: Option<u32>,
    /// By default picked by the seed and the id.
    pub shape: Option<ShapeId>,
    /// Metres, of the bounding sphere about the centre of mass.
    pub radius: f32,
    /// Kilograms. By default from the volume and the material's density.
    pub mass: Option<f32>,
    /// By default picked by the seed and the id.
    pub appearance: Option<Appearance>,
    /// It must be within the world's edge. A moving rock that starts under the ground is lifted onto it.
    pub pose: Pose,
    /// `None` is rest: the rock keeps its pose until something disturbs it. It falls if the next tick finds
    /// nothing under it.
    pub velocity: Option<Velocity>,
}

impl RockState {
    /// A rock that is let go at `position`.
    pub fn new(position: Vec3, radius: f32) -> Self {
        Self {
            id: None,
            shape: None,
            radius,
            mass: None,
            appearance: None,
            pose: Pose::at(position),
            velocity: Some(Velocity::default()),
        }
    }

    /// The same rock, thrown at `velocity` metres a second.
    pub fn thrown(self, velocity: Vec3) -> Self {
        Self { velocity: Some(Velocity::linear(velocity)), ..self }
    }

    /// Reads a rock out of the world.
    pub fn of(world: &World, entity: Entity) -> Result<Self, Error> {
        let mut query = world.query_one::<(&Rock, &Appearance, &Pose, Option<&Velocity>)>(entity);
        let (rock, &appearance, &pose, velocity) = query.get().map_err(|_| Error::NotARock(entity))?;
        Ok(Self {
            id: Some(rock.id).filter(|&id| id < Ids::FIRST_TRANSIENT),
            shape: Some(rock.shape),
            radius: rock.radius,
            mass: Some(rock.mass),
            appearance: Some(appearance),
            pose,
            velocity: velocity.copied(),
        })
    }

    /// Refuses a field that is out of its range. Only a simulation can check the shape and the world's edge.
    pub fn validate(&self) -> Result<(), Error> {
        check("id", self.id.unwrap_or(0), 0..=Ids::FIRST_TRANSIENT - 1)?;
        check("radius", self.radius, MIN_RADIUS..=MAX_RADIUS)?;
        check("mass", self.mass.unwrap_or(1.0), 1e-12..=1e24)?;
        check_vector("position", self.pose.position, 1e9)?;
        check("the length of the rotation", self.pose.rotation.length(), 0.999..=1.001)?;
        let velocity = self.velocity.unwrap_or_default();
        // A rock that was saved at the cap can be a hair over it.
        check_vector("velocity", velocity.linear, MAX_SPEED * 2.5)?;
        check_vector("angular velocity", velocity.angular, 1e6)
    }
}
