//! The Full tier inside a rapier world that the caller owns and steps.

mod backend;
mod dispatcher;
mod field;
mod level;
mod obstacles;
mod parts;
mod polyhedron;
mod terrain;

use std::collections::BTreeSet;

pub use backend::RapierBackend;
use dispatcher::Dispatcher;
use glam::Vec3;
use hecs::Entity;
use level::Level;
pub use obstacles::Obstacles;
use polyhedron::Polyhedron;
use rapier3d::{
    parry::shape::ConvexPolyhedron,
    prelude::{
        BroadPhaseBvh, Collider, ColliderHandle, ColliderSet, ImpulseJointSet, InteractionGroups, IslandManager,
        MassProperties, MultibodyJointSet, NarrowPhase, PhysicsWorld, Pose as Isometry, RigidBodyHandle, RigidBodySet,
        SharedShape, SoftBodySet,
    },
};
use rustc_hash::FxHashMap;
use terrain::Terrain;

use super::{BodyId, Environment};
use crate::{
    error::Error,
    landscape::{Cylinder, Hull, Pose, ShapeId},
};

/// What rockfield keeps about its bodies in your rapier world. It never touches the user data or
/// collision groups of yours.
pub struct RapierBodies {
    /// Without the ground, which the simulation owns.
    environment: Environment,
    /// Per hull, at radius 1 and mass 1. A sphere has no polyhedron.
    templates: Vec<(Option<ConvexPolyhedron>, MassProperties)>,
    terrain: Option<Terrain>,
    groups: InteractionGroups,
    rocks: FxHashMap<ColliderHandle, Held>,
    /// The bodies that promote, as their handles' parts: in a fixed order, and quick to find.
    strikers: BTreeSet<(u32, u32)>,
    level: Level,
}

/// A rock that has a body.
struct Held {
    entity: Entity,
    shape: ShapeId,
    /// Metres.
    radius: f32,
    /// Kilograms.
    mass: f32,
    /// It has a force of ours, for one step.
    is_pressed: bool,
}

/// The parts of a rapier world, for an engine that has no `PhysicsWorld`.
#[expect(missing_docs, reason = "they are rapier's own")]
pub struct RapierSets<'a> {
    pub bodies: &'a mut RigidBodySet,
    pub colliders: &'a mut ColliderSet,
    pub islands: &'a mut IslandManager,
    pub impulse_joints: &'a mut ImpulseJointSet,
    pub multibody_joints: &'a mut MultibodyJointSet,
    pub soft_bodies: &'a mut SoftBodySet,
    pub broad_phase: &'a BroadPhaseBvh,
    pub narrow_phase: &'a NarrowPhase,
}

impl RapierBodies {
    /// Adds the ground's collider to `physics`, whose gravity and timestep must be the simulation's.
    pub fn new(physics: &mut PhysicsWorld, environment: &Environment) -> Result<Self, Error> {
        Self::for_sets(&mut physics.colliders, physics.gravity, physics.integration_parameters.dt, environment)
    }

    /// [`new`](Self::new), for sets that you step with this gravity and timestep.
    pub fn for_sets(
        colliders: &mut ColliderSet,
        gravity: Vec3,
        timestep: f32,
        environment: &Environment,
    ) -> Result<Self, Error> {
        if !gravity.abs_diff_eq(Vec3::NEG_Y * environment.gravity, 1e-4) {
            return Err(Error::invalid(
                "gravity.down",
                format!("({}) must match the rapier world's gravity {gravity}", environment.gravity),
            ));
        }
        if (timestep / environment.timestep - 1.0).abs() > 1e-4 {
            return Err(Error::invalid(
                "time.tick_rate",
                format!("must match the rapier world's {} steps a second", timestep.recip()),
            ));
        }
        let templates = environment.shapes.hulls().map(template).collect::<Result<_, _>>()?;
        let terrain =
            environment.ground.as_ref().map(|ground| Terrain::new(colliders, ground, environment.ground_material));
        Ok(Self {
            environment: Environment { ground: None, ..environment.clone() },
            templates,
            terrain,
            groups: InteractionGroups::all(),
            rocks: FxHashMap::default(),
            strikers: BTreeSet::new(),
            level: Level::default(),
        })
    }

    /// Speeds up contacts between rocks and the ground, and lets bodies slide over the edge of a dug
    /// place. It leaves all other queries to parry. It
    /// replaces the world's query dispatcher, so do not call it if you have set one of your own.
    pub fn install_dispatcher(&self, physics: &mut PhysicsWorld) {
        self.install_dispatcher_in(&mut physics.narrow_phase);
    }

    /// [`install_dispatcher`](Self::install_dispatcher), for sets of your own.
    pub fn install_dispatcher_in(&self, narrow_phase: &mut NarrowPhase) {
        if self.terrain.is_some() {
            narrow_phase.set_query_dispatcher(Dispatcher::default());
        }
    }

    /// The backend to pass to the two halves of a tick.
    pub fn within<'a>(&'a mut self, physics: &'a mut PhysicsWorld) -> RapierBackend<'a> {
        let PhysicsWorld { bodies, colliders, islands, impulse_joints, multibody_joints, soft_bodies, .. } = physics;
        let (broad_phase, narrow_phase) = (&physics.broad_phase, &physics.narrow_phase);
        self.within_sets(RapierSets {
            bodies,
            colliders,
            islands,
            impulse_joints,
            multibody_joints,
            soft_bodies,
            broad_phase,
            narrow_phase,
        })
    }

    /// [`within`](Self::within), for sets of your own.
    pub fn within_sets<'a>(&'a mut self, sets: RapierSets<'a>) -> RapierBackend<'a> {
        self.strikers
            .retain(|&(index, generation)| sets.bodies.contains(RigidBodyHandle::from_raw_parts(index, generation)));
        self.level.keep_parked(sets.bodies, self.environment.gravity * self.environment.timestep);
        RapierBackend { bodies: self, sets }
    }

    /// Takes the ground and every rock's body out of the sets, for a level that has ended.
    pub fn remove_from(self, sets: RapierSets) {
        let RapierSets { bodies, colliders, islands, impulse_joints, multibody_joints, soft_bodies, .. } = sets;
        let mut ours: Vec<_> =
            self.rocks.keys().copied().chain(self.terrain.iter().flat_map(Terrain::colliders)).collect();
        ours.sort_by_key(|handle| handle.into_raw_parts());
        for collider in ours {
            if let Some(body) = colliders.get(collider).and_then(Collider::parent) {
                bodies.remove(body, islands, colliders, impulse_joints, multibody_joints, soft_bodies, true);
            } else {
                colliders.remove(collider, islands, bodies, soft_bodies, true);
            }
        }
    }

    /// The rigid body of a Full rock, from its [`BodyId`] component. It lasts while the rock is Full,
    /// and is fixed while the rock rests.
    pub fn handle(&self, body: BodyId) -> RigidBodyHandle {
        body_handle(body.0)
    }

    /// The collider that a [`Struck::Collider`](crate::Struck::Collider) names.
    pub fn collider(&self, id: u64) -> ColliderHandle {
        collider_handle(id)
    }

    /// The rock that a collider belongs to.
    pub fn rock(&self, collider: ColliderHandle) -> Option<Entity> {
        self.rocks.get(&collider).map(|held| held.entity)
    }

    /// The ground's collider. A part that is dug gets a collider of its own, with this one's settings.
    pub fn ground(&self) -> Option<ColliderHandle> {
        self.terrain.as_ref().map(|terrain| terrain.whole)
    }

    /// Whether a collider is the ground, or a dug part of it.
    pub fn is_ground(&self, collider: ColliderHandle) -> bool {
        self.terrain.as_ref().is_some_and(|terrain| terrain.has(collider))
    }

    /// Gives these collision groups to every rock's collider, now and later.
    pub fn set_rock_groups(&mut self, physics: &mut PhysicsWorld, groups: InteractionGroups) {
        self.set_rock_groups_in(&mut physics.colliders, groups);
    }

    /// [`set_rock_groups`](Self::set_rock_groups), for sets of your own.
    pub fn set_rock_groups_in(&mut self, colliders: &mut ColliderSet, groups: InteractionGroups) {
        self.groups = groups;
        let mut handles: Vec<_> = self.rocks.keys().copied().collect();
        handles.sort_by_key(|handle| handle.into_raw_parts());
        for handle in handles {
            if let Some(collider) = colliders.get_mut(handle) {
                collider.set_collision_groups(groups);
            }
        }
    }

    /// Marks a body of yours to promote the rocks that it is about to hit, however far from an
    /// observer. Far from observers, an unmarked body passes through resting rocks. A fast one needs rapier's
    /// `ccd_enabled`, as it does against any dynamic body.
    pub fn set_promotes(&mut self, body: RigidBodyHandle, promotes: bool) {
        if promotes {
            self.strikers.insert(body.into_raw_parts());
        } else {
            self.strikers.remove(&body.into_raw_parts());
        }
    }

    /// The collider is yours, and rocks bump into it.
    fn is_obstacle(&self, handle: ColliderHandle, collider: &Collider) -> bool {
        !self.is_ground(handle)
            && !self.rocks.contains_key(&handle)
            && collider.is_enabled()
            && !collider.is_sensor()
            && collider.collision_groups().test(self.groups)
            && collider.solver_groups().test(InteractionGroups::all())
    }

    /// How many colliders are not ours.
    fn callers(&self, colliders: &ColliderSet) -> usize {
        colliders
            .len()
            .saturating_sub(self.rocks.len() + self.terrain.as_ref().map_or(0, |terrain| terrain.colliders().len()))
    }

    fn shape(&self, id: ShapeId, radius: f32) -> Option<SharedShape> {
        if let Some(Cylinder { radius: across, half_height }) = self.environment.shapes.hull(id).cylinder {
            return Some(SharedShape::cylinder(half_height * radius, across * radius));
        }
        let &(Some(ref polyhedron), unit) = self.templates.get(id.index())? else {
            return Some(SharedShape::ball(radius));
        };
        let scaled = polyhedron.clone().scaled(Vec3::splat(radius))?;
        Some(SharedShape::new(Polyhedron { scaled, shapes: self.environment.shapes.clone(), id, radius, unit }))
    }
}

fn template(hull: &Hull) -> Result<(Option<ConvexPolyhedron>, MassProperties), Error> {
    let mesh = hull.mesh();
    let polyhedron = || ConvexPolyhedron::from_convex_hull(&mesh.positions).ok_or(Error::FlatShape);
    Ok((
        (!hull.is_sphere()).then(polyhedron).transpose()?,
        MassProperties::with_inertia_matrix(Vec3::ZERO, 1.0, hull.inertia()),
    ))
}

fn isometry(pose: Pose) -> Isometry {
    Isometry::from_parts(pose.position, pose.rotation)
}

fn pack((index, generation): (u32, u32)) -> u64 {
    u64::from(generation) << 32 | u64::from(index)
}

fn body_handle(id: u64) -> RigidBodyHandle {
    RigidBodyHandle::from_raw_parts(id as u32, (id >> 32) as u32)
}

fn collider_handle(id: u64) -> ColliderHandle {
    ColliderHandle::from_raw_parts(id as u32, (id >> 32) as u32)
}

#[cfg(test)]
mod tests {
    use rapier3d::prelude::{ColliderBuilder, RigidBodyBuilder};

    use super::*;
    use crate::{Settings, Shape, Shapes, Simulation};

    #[test]
    fn a_marked_body_is_forgotten_once_it_is_removed() {
        let simulation =
            Simulation::new(Settings::default(), None, Shapes::new(vec![Shape::sphere()]).unwrap()).unwrap();
        let mut physics = PhysicsWorld::default();
        let mut bodies = RapierBodies::new(&mut physics, simulation.environment()).unwrap();
        for shot in 0..100 {
            let (shell, _) = physics.insert(RigidBodyBuilder::dynamic(), ColliderBuilder::ball(0.1));
            bodies.set_promotes(shell, true);
            if shot > 0 {
                physics.remove_body(shell);
            }
            bodies.within(&mut physics);
        }
        assert_eq!(bodies.strikers.len(), 1);
    }
}
