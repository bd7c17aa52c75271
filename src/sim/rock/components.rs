use glam::Vec3;
use hecs::{Entity, Query, Satisfies, World};

use crate::{
    landscape::{Pose, ShapeId, Shapes},
    physics::{Environment, NewBody, Solid, Velocity},
};

/// Tier marker: the rock has a rigid body, and a [`BodyId`](crate::BodyId).
#[derive(Clone, Copy, Debug)]
pub struct Full;

/// Tier marker: the rock is awake, and meets the ground, water and other rocks with no body.
#[derive(Clone, Copy, Debug)]
pub struct Simplified;

/// Tier marker: the rock is at rest and costs nothing.
#[derive(Clone, Copy, Debug)]
pub struct Dormant;

/// On a moving [`Simplified`] rock that is stepped within the
/// [motion budget](crate::TierSettings::motion_budget). Its [`Velocity`] is in its own, slower time.
#[derive(Clone, Copy, Debug)]
pub struct Slowed {
    pub(crate) pace: f32,
    /// The tick in which its pose last changed.
    pub(crate) moved_in: u64,
}

impl Slowed {
    pub(crate) fn new(pace: f32) -> Self {
        Self { pace, moved_in: u64::MAX }
    }

    /// Lists the rock in the report, once in a tick.
    #[inline]
    pub(crate) fn note_move(&mut self, rock: Entity, tick: u64, moved: &mut Vec<Entity>) {
        if std::mem::replace(&mut self.moved_in, tick) != tick {
            moved.push(rock);
        }
    }

    /// Steps a tick: 1 at full speed, and less in slow motion.
    pub fn pace(&self) -> f32 {
        self.pace
    }
}

/// A tier as a value, for reports. It is never stored: the markers are the truth.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Tier {
    /// See [`Full`].
    Full,
    /// See [`Simplified`].
    Simplified,
    /// See [`Dormant`].
    Dormant,
}

impl Tier {
    /// The marker that an entity has.
    pub fn of(world: &World, entity: Entity) -> Option<Self> {
        match world.query_one::<(Satisfies<&Full>, Satisfies<&Simplified>, Satisfies<&Dormant>)>(entity).get().ok()? {
            (true, ..) => Some(Self::Full),
            (_, true, _) => Some(Self::Simplified),
            (.., dormant) => dormant.then_some(Self::Dormant),
        }
    }
}

/// What never changes about a rock.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rock {
    pub(crate) id: u32,
    pub(crate) radius: f32,
    pub(crate) mass: f32,
    pub(crate) shape: ShapeId,
    /// As its shape says. It lies in what would be padding.
    pub(crate) is_anchored: bool,
}

impl Rock {
    pub(crate) fn new(id: u32, shape: ShapeId, radius: f32, environment: &Environment) -> Self {
        let shapes = &environment.shapes;
        let mass = shapes.hull(shape).volume() * radius.powi(3) * environment.material_of(shape).density;
        Self { id, radius, mass, shape, is_anchored: shapes.is_anchored(shape) }
    }

    /// Counts from 0 in order of spawning, and survives a save and restore. A streamed world's generated rocks
    /// have one only while they are loaded, so name those by their [keys](crate::Simulation::key).
    pub fn id(&self) -> u32 {
        self.id
    }

    /// Metres, of the bounding sphere about the centre of mass.
    pub fn radius(&self) -> f32 {
        self.radius
    }

    /// Kilograms.
    pub fn mass(&self) -> f32 {
        self.mass
    }

    /// Its meshes and collider.
    pub fn shape(&self) -> ShapeId {
        self.shape
    }

    #[inline]
    pub(crate) fn describe(&self, entity: Entity, pose: Pose, velocity: Option<Velocity>) -> NewBody {
        NewBody { entity, shape: self.shape, radius: self.radius, mass: self.mass, pose, velocity }
    }

    pub(crate) fn solid<'a>(&self, pose: Pose, shapes: &'a Shapes) -> Solid<'a> {
        Solid { shape: self.shape, hull: shapes.hull(self.shape), radius: self.radius, pose }
    }
}

/// Put this on any entity, and keep its position current: rocks near it are promoted.
///
/// ```
/// # use rockfield::{*, glam::Vec3, hecs::World, rapier3d::prelude::PhysicsWorld};
/// # let (mut world, mut physics) = (World::new(), PhysicsWorld::default());
/// # let mut rocks = Simulation::new(Settings::default(), Some(Ground::flat(100.0)?), Shapes::generate(1))?;
/// # let mut bodies = RapierBodies::new(&mut physics, rocks.environment())?;
/// let rock = rocks.spawn(&mut world, rocks.seated(0.0, 0.0, 0.5)?)?;
/// world.spawn((Observer::at(Vec3::X * 5.0),));
/// rocks.tick(&mut world, &mut bodies, &mut physics)?;
/// assert_eq!(Tier::of(&world, rock), Some(Tier::Full));
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Observer {
    /// Metres.
    pub position: Vec3,
    /// Metres, in place of [`TierSettings::full_radius`](crate::TierSettings::full_radius).
    pub full_radius: Option<f32>,
    /// Metres, in place of [`TierSettings::simplified_radius`](crate::TierSettings::simplified_radius).
    /// It counts as at least the full radius.
    pub simplified_radius: Option<f32>,
}

impl Observer {
    /// The most observers that a world may hold.
    pub const MAX: usize = 64;

    /// An observer with the simulation's radii.
    pub fn at(position: Vec3) -> Self {
        Self { position, full_radius: None, simplified_radius: None }
    }

    /// The same observer with radii of its own, in metres.
    pub fn with_radii(self, full: f32, simplified: f32) -> Self {
        Self { full_radius: Some(full), simplified_radius: Some(simplified), ..self }
    }
}

/// Sums archetypes' lengths, and visits no rock.
pub(crate) fn count<Q: Query>(world: &mut World) -> usize {
    world.query_mut::<()>().with::<(&Rock, Q)>().into_iter().len()
}
