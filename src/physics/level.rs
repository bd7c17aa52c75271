//! The contract between the simulation and a rigid-body engine: the caller's own colliders and bodies.

use glam::{Quat, Vec3};
use hecs::Entity;

use super::{Gap, Impulse, Mobility, NewBody, Solid, Velocity};
use crate::landscape::{Pose, ShapeId};

/// A body of the caller's that can move: a car, a character, a door, a projectile.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Visitor {
    /// The backend's own name for it.
    pub id: u64,
    /// Of mass.
    pub centre: Vec3,
    /// Metres, of a sphere about `centre` that holds all of it.
    pub radius: f32,
    /// Of `centre`.
    pub velocity: Velocity,
    /// The rocks that it is about to hit claim bodies.
    pub promotes: bool,
    /// How it is turned.
    pub rotation: Quat,
    /// Kilograms. Infinite if rocks cannot push it, and zero if it cannot push them.
    pub mass: f32,
    /// It stands still, so rocks may rest on it and under it.
    pub is_parked: bool,
}

impl Visitor {
    /// One that is under way, and that rocks cannot push. Set the other fields as you need.
    pub fn new(id: u64, centre: Vec3, radius: f32, velocity: Velocity, promotes: bool) -> Self {
        Self { id, centre, radius, velocity, promotes, rotation: Quat::IDENTITY, mass: f32::INFINITY, is_parked: false }
    }

    pub(crate) fn pose(&self) -> Pose {
        Pose { position: self.centre, rotation: self.rotation }
    }

    pub(crate) fn velocity_at(&self, point: Vec3) -> Vec3 {
        self.velocity.at(point - self.centre)
    }
}

/// A rock that asks what it touches.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Probe {
    /// The rock.
    pub entity: Entity,
    /// Whether it is Full.
    pub has_body: bool,
    /// Its collider, in [`Environment::shapes`](super::Environment::shapes).
    pub shape: ShapeId,
    /// Metres.
    pub radius: f32,
    /// Before the step.
    pub pose: Pose,
    /// In the step, if nothing hinders it.
    pub velocity: Velocity,
    /// Metres a second that other rocks may add to that, in any direction.
    pub doubt: f32,
}

/// A point at which a rock touches a collider, or may in the coming step.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Touch {
    /// The index of its [`Probe`].
    pub rock: usize,
    /// The backend's own name for the collider.
    pub collider: u64,
    /// The [`Visitor`] that the collider belongs to, unless it is fixed.
    pub visitor: Option<u64>,
    /// From the collider to the rock, with the whole depth of an overlap.
    pub gap: Gap,
    /// Of the two together.
    pub friction: f32,
    /// Likewise.
    pub restitution: f32,
    /// Metres a second at which the collider's surface slides, as a conveyor belt's does.
    pub surface_velocity: Vec3,
    /// The engine would hold a rock's body here. If not, the simulation does.
    pub holds_bodies: bool,
    /// The engine has yet to ask the caller's hooks about this rock's body, and will stop it if it must. The
    /// simulation only reports the impact, if there is one.
    pub is_undecided: bool,
}

impl Touch {
    /// With a surface that holds bodies, and does not slide.
    pub fn new(rock: usize, collider: u64, visitor: Option<u64>, gap: Gap, friction: f32, restitution: f32) -> Self {
        Self {
            rock,
            collider,
            visitor,
            gap,
            friction,
            restitution,
            surface_velocity: Vec3::ZERO,
            holds_bodies: true,
            is_undecided: false,
        }
    }
}

/// What rocks with no body do to a visitor in one step.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Reaction {
    /// Before it moves.
    pub before: Impulse,
    /// Evenly over the step, as a load does.
    pub steady: Impulse,
    /// After it has moved.
    pub after: Impulse,
    /// Only then should it end the visitor's sleep.
    pub wakes: bool,
}

/// What has changed in the level since the last tick. Boxes are their low and their high corner.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Survey {
    /// Set by the simulation after a scatter: list every box, whether it is new or not.
    pub wants_all: bool,
    /// Boxes in which the level has begun to [watch](LevelBackend::watches) resting rocks.
    pub watched: Vec<[Vec3; 2]>,
    /// The boxes of solid colliders that have appeared, or were put somewhere else, and stand still.
    pub built: Vec<[Vec3; 2]>,
    /// Colliders that rocks have touched, and that have since gone, moved, set off or stopped being solid.
    pub changed: Vec<u64>,
}

/// The caller's own colliders, bodies and queries. An engine that has none implements [`EmptyLevel`] instead.
pub trait LevelBackend {
    /// Whether the caller has no collider at all, which spares the rocks their search.
    fn is_empty(&self) -> bool;

    /// Adds to the survey's lists. It is called once a tick, before all that follows here.
    fn survey(&mut self, survey: &mut Survey);

    /// Whether something of the caller's may look for this rock or come to lie on it: a body, its rays, a sensor.
    fn watches(&self, rock: &NewBody) -> bool;

    /// Gives a rock a collider with no body, or brings it up to date. Queries and sensors see it. While
    /// the rock rests it is solid and immovable, and while it moves the engine's solver must ignore it.
    fn show(&mut self, rock: &NewBody);

    /// Removes the collider of a rock that was shown.
    fn hide(&mut self, rock: Entity);

    /// A test of whether a sphere, as centre and radius, touches a solid collider or is inside one.
    fn obstacles(&self) -> impl Fn(Vec3, f32) -> bool + Sync;

    /// Appends the visitors that are not parked.
    fn visitors(&self, visitors: &mut Vec<Visitor>);

    /// Appends a box about each body of the caller's that can move, parked or not. A streamed world asks about twice a
    /// second, and keeps the regions under them loaded.
    fn bodies(&self, boxes: &mut Vec<[Vec3; 2]>);

    /// The one that a [`Touch::visitor`] names, and how it responds to a push.
    fn visitor(&mut self, id: u64) -> Option<(Visitor, Mobility)>;

    /// The gap from a visitor to a rock, if it is at most `within` metres.
    fn gap(&self, visitor: &Visitor, rock: &Solid, within: f32) -> Option<Gap>;

    /// Appends the points at which `rocks` touch the caller's solid colliders, or may in the coming
    /// step, in the order of `rocks`. That makes the level solid for rocks with no body.
    fn touch(&mut self, rocks: &[Probe], touches: &mut Vec<Touch>);

    /// Passes on what rocks with no body do to a visitor in the coming step.
    fn resist(&mut self, visitor: u64, reaction: Reaction);

    /// The last call before the engine's step.
    fn begin_step(&mut self);

    /// The first call after it.
    fn end_step(&mut self);
}

/// States that an engine holds only the ground and the rocks' bodies, and that nobody queries it.
pub trait EmptyLevel {}

impl<T: EmptyLevel> LevelBackend for T {
    fn is_empty(&self) -> bool {
        true
    }

    fn survey(&mut self, _: &mut Survey) {}

    fn watches(&self, _: &NewBody) -> bool {
        false
    }

    fn show(&mut self, _: &NewBody) {}

    fn hide(&mut self, _: Entity) {}

    fn obstacles(&self) -> impl Fn(Vec3, f32) -> bool + Sync {
        |_, _| false
    }

    fn visitors(&self, _: &mut Vec<Visitor>) {}

    fn bodies(&self, _: &mut Vec<[Vec3; 2]>) {}

    fn visitor(&mut self, _: u64) -> Option<(Visitor, Mobility)> {
        None
    }

    fn gap(&self, _: &Visitor, _: &Solid, _: f32) -> Option<Gap> {
        None
    }

    fn touch(&mut self, _: &[Probe], _: &mut Vec<Touch>) {}

    fn resist(&mut self, _: u64, _: Reaction) {}

    fn begin_step(&mut self) {}

    fn end_step(&mut self) {}
}
