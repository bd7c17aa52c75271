use glam::{IVec3, Vec2, Vec3};
use hecs::{Entity, Satisfies, World};

use crate::{
    landscape::{Pose, ShapeId, Shapes},
    physics::Solid,
};

/// Tier marker: the rock has a rigid body, and a [`BodyId`](crate::BodyId).
#[derive(Clone, Copy, Debug)]
pub struct Full;

/// Tier marker: the rock meets gravity, ground and water, but no other rock.
#[derive(Clone, Copy, Debug)]
pub struct Simplified;

/// Tier marker: the rock is at rest and costs nothing.
#[derive(Clone, Copy, Debug)]
pub struct Dormant;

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
}

impl Rock {
    /// Counts from 0 in order of spawning, and survives a save and restore.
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

    pub(crate) fn solid<'a>(&self, pose: Pose, shapes: &'a Shapes) -> Solid<'a> {
        Solid { shape: self.shape, hull: shapes.hull(self.shape), radius: self.radius, pose }
    }
}

/// Put this on any entity, and keep its position current: rocks near it are promoted.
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

/// What a moving rock carries besides its `Velocity`. The two come and go together.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Motion {
    /// Before the last step, for drawing between ticks.
    pub previous: Pose,
    /// Where the grid has it.
    pub cell: IVec3,
    /// Metres a second squared, from the other rocks.
    pub pull: Vec3,
    /// The heading on which it is sliding out of another rock, or zero.
    pub escape: Vec2,
    /// It has slid clear once already.
    pub has_escaped: bool,
    /// Where it has been lingering, and for how many seconds.
    pub haunt: (Vec3, f32),
    /// It has left a haunt, and has not yet lingered in the next. Otherwise it may only be trembling.
    pub is_roaming: bool,
    /// Progress towards rest; at 1 it may settle.
    pub calm: f32,
    /// The gravity scale that the backend has for it, or `None` if the backend's velocity is stale.
    pub driven: Option<f32>,
}

impl Motion {
    pub fn starting(pose: Pose, cell: IVec3) -> Self {
        Self {
            previous: pose,
            cell,
            pull: Vec3::ZERO,
            escape: Vec2::ZERO,
            has_escaped: false,
            haunt: (pose.position, 0.0),
            is_roaming: false,
            calm: 0.0,
            driven: None,
        }
    }

    /// Notes a tick that ended at `position`. A haunt is `reach` metres in radius.
    #[inline]
    pub fn linger(&mut self, position: Vec3, reach: f32, timestep: f32) {
        /// Seconds in one haunt that end a roam.
        const PAUSE: f32 = 0.5;
        let (place, time) = self.haunt;
        let has_left = place.distance(position) >= reach;
        self.haunt = if has_left { (position, 0.0) } else { (place, time + timestep) };
        self.is_roaming = has_left || (self.is_roaming && time < PAUSE);
    }

    /// Forgets its progress towards rest.
    pub fn restart(&mut self, driven: Option<f32>) {
        *self = Self { pull: self.pull, driven, ..Self::starting(self.previous, self.cell) };
    }
}
