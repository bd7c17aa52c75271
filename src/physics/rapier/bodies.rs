//! What rockfield keeps about the caller's rapier world.

use glam::Vec3;
use hecs::Entity;
use rapier3d::prelude::{Collider, ColliderHandle, ColliderSet, InteractionGroups, PhysicsWorld, RigidBodyHandle};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    RapierSets, collider_handle, colliders::RockColliders, dispatcher, distant::Distant, handles::body_handle,
    mobility, pushes::Pushes, sleep::Sleepers, survey::Level, terrain::Terrain, touch::Regions,
};
use crate::{
    error::Error,
    landscape::{Pose, ShapeId},
    physics::{BodyId, Environment, Velocity},
};

/// What rockfield keeps about its bodies in your rapier world. It never touches the user data or
/// collision groups of yours.
///
/// ```
/// # use rockfield::{*, glam::Vec3, hecs::World, rapier3d::prelude::PhysicsWorld};
/// # let (mut world, mut physics) = (World::new(), PhysicsWorld::default());
/// # let mut rocks = Simulation::new(Settings::default(), Some(Ground::flat(100.0)?), Shapes::generate(1))?;
/// let mut bodies = RapierBodies::new(&mut physics, rocks.environment())?;
/// let rock = rocks.spawn(&mut world, rocks.seated(0.0, 0.0, 0.5)?)?;
/// world.spawn((Observer::at(Vec3::ZERO),));
/// rocks.tick(&mut world, &mut bodies, &mut physics)?;
/// assert_eq!(bodies.collider_of(rock).and_then(|collider| bodies.rock(collider)), Some(rock));
/// # Ok::<(), Error>(())
/// ```
pub struct RapierBodies {
    /// Without the ground, which the simulation owns.
    pub(super) environment: Environment,
    pub(super) terrain: Option<Terrain>,
    pub(super) colliders: RockColliders,
    pub(super) bodies: FxHashMap<RigidBodyHandle, RockBody>,
    /// The caller's bodies that promote.
    pub(super) marked: FxHashSet<RigidBodyHandle>,
    pub(super) level: Level,
    pub(super) regions: Regions,
    pub(super) pushes: Pushes,
    pub(super) sleepers: Sleepers,
    pub(super) distant: Distant,
    /// Scratch for the mobility of jointed bodies.
    pub(super) assembly: mobility::Assembly,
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
        check_pace(gravity, timestep, environment)?;
        Ok(Self {
            colliders: RockColliders::new(&environment.shapes),
            terrain: (environment.ground.as_ref())
                .map(|ground| Terrain::new(colliders, ground, environment.ground_material)),
            environment: Environment { ground: None, ..environment.clone() },
            bodies: FxHashMap::default(),
            marked: FxHashSet::default(),
            level: Level::default(),
            regions: Regions::default(),
            pushes: Pushes::default(),
            sleepers: Sleepers::default(),
            distant: Distant::default(),
            assembly: mobility::Assembly::default(),
        })
    }

    /// Puts our contacts with the ground in front of the world's query dispatcher, which still gets all
    /// other queries. Every tick does this if it is needed, so call it only to step rapier before the first.
    pub fn install_dispatcher(&self, physics: &mut PhysicsWorld) {
        dispatcher::install(&mut physics.narrow_phase);
    }

    /// The backend to pass to the two halves of a tick.
    pub fn within<'a>(&'a mut self, physics: &'a mut PhysicsWorld) -> RapierBackend<'a> {
        let pace = Some((physics.gravity, physics.integration_parameters.dt));
        RapierBackend { ours: self, sets: physics.into(), pace }
    }

    /// [`within`](Self::within), for sets of your own.
    pub fn within_sets<'a>(&'a mut self, sets: RapierSets<'a>) -> RapierBackend<'a> {
        RapierBackend { ours: self, sets, pace: None }
    }

    /// Takes the ground and every rock's body and collider out of the sets, for a level that has ended.
    pub fn remove_from(self, mut sets: RapierSets) {
        let ground = self.terrain.iter().flat_map(Terrain::colliders);
        let mut colliders: Vec<_> = self.colliders.handles().chain(ground).collect();
        colliders.sort_by_key(|handle| handle.into_raw_parts());
        colliders.into_iter().for_each(|collider| sets.remove_collider(collider));
        let mut bodies: Vec<_> = self.bodies.into_keys().collect();
        bodies.sort_by_key(|handle| handle.into_raw_parts());
        bodies.into_iter().for_each(|body| sets.remove_body(body));
    }

    /// The rigid body of a Full rock, from its [`BodyId`] component. It lasts while the rock is Full. While
    /// the rock rests, the body sleeps and its collider is detached; a push on the body ends that.
    pub fn handle(&self, body: BodyId) -> RigidBodyHandle {
        body_handle(body.0)
    }

    /// The collider that a [`Struck::Collider`](crate::Struck::Collider) names.
    pub fn collider(&self, id: u64) -> ColliderHandle {
        collider_handle(id)
    }

    /// The rock that a collider belongs to. One that was removed since the step before last is still
    /// known, so that its last event can be read.
    pub fn rock(&self, collider: ColliderHandle) -> Option<Entity> {
        self.colliders.rock(collider)
    }

    /// A rock's collider, if it has one now. It stays the same through rest and changes of tier.
    pub fn collider_of(&self, rock: Entity) -> Option<ColliderHandle> {
        self.colliders.of(rock)
    }

    /// The rocks that have got or lost a body or a collider since the last step, for an engine that
    /// keeps data of its own on them. A rock may be listed twice.
    pub fn changed_rocks(&self) -> &[Entity] {
        &self.colliders.changed
    }

    /// The ground's collider. A part that is dug, and each part of a streamed ground, gets a collider of its own
    /// with this one's settings.
    pub fn ground(&self) -> Option<ColliderHandle> {
        self.terrain.as_ref().map(|terrain| terrain.whole)
    }

    /// Whether a collider is the ground, or a part of it.
    pub fn is_ground(&self, collider: ColliderHandle) -> bool {
        self.terrain.as_ref().is_some_and(|terrain| terrain.has(collider))
    }

    /// Gives these collision groups to every rock's collider, now and later. An engine with sets of its
    /// own passes its `ColliderSet`.
    pub fn set_rock_groups(&mut self, physics: &mut impl HasColliders, groups: InteractionGroups) {
        self.colliders.set_groups(physics.colliders(), groups);
    }

    /// Marks a body of yours to give real bodies to the rocks that it is about to hit, as far as the pool
    /// allows. Every body meets rocks without this. It is for rapier's contact forces, and for a character
    /// controller that pushes with `solve_character_collision_impulses`.
    pub fn set_promotes(&mut self, body: RigidBodyHandle, promotes: bool) {
        if promotes {
            self.marked.insert(body);
        } else {
            self.marked.remove(&body);
        }
    }

    pub(crate) fn rock_groups(&self) -> InteractionGroups {
        self.colliders.groups
    }

    pub(crate) fn is_ours(&self, collider: ColliderHandle) -> bool {
        self.colliders.has(collider) || self.is_ground(collider)
    }

    /// The collider is yours, and rocks bump into it.
    pub(super) fn is_obstacle(&self, handle: ColliderHandle, collider: &Collider) -> bool {
        !self.is_ours(handle) && self.colliders.bump_into(collider)
    }

    /// How many colliders are not ours.
    pub(crate) fn callers(&self, colliders: &ColliderSet) -> usize {
        let ground = self.terrain.as_ref().map_or(0, |terrain| terrain.colliders().len());
        colliders.len().saturating_sub(self.colliders.len() + ground)
    }
}

/// A `PhysicsWorld`, or the `ColliderSet` of an engine that has none.
pub trait HasColliders {
    /// The set.
    fn colliders(&mut self) -> &mut ColliderSet;
}

impl HasColliders for PhysicsWorld {
    fn colliders(&mut self) -> &mut ColliderSet {
        &mut self.colliders
    }
}

impl HasColliders for ColliderSet {
    fn colliders(&mut self) -> &mut ColliderSet {
        self
    }
}

pub(super) fn check_pace(gravity: Vec3, timestep: f32, environment: &Environment) -> Result<(), Error> {
    if !gravity.abs_diff_eq(Vec3::NEG_Y * environment.gravity, 1e-4) {
        let problem = format!("({}) must match the rapier world's gravity {gravity}", environment.gravity);
        return Err(Error::invalid("gravity.down", problem));
    }
    if !(0.9999..=1.0001).contains(&(timestep / environment.timestep)) {
        let problem = format!("must match the rapier world's {} steps a second", timestep.recip());
        return Err(Error::invalid("time.tick_rate", problem));
    }
    Ok(())
}

/// A Full rock. While it rests, its collider is detached and so immovable, and the body sleeps alone.
/// A fixed body would ignore the caller's impulses, and a sleeping one with a collider wakes and sinks.
pub(super) struct RockBody {
    pub entity: Entity,
    pub shape: ShapeId,
    /// Metres.
    pub radius: f32,
    /// Kilograms.
    pub mass: f32,
    pub collider: ColliderHandle,
    pub rests: bool,
    /// Its collider is in no solver group. See [`FullTierBackend::yield_contacts`].
    pub yields: bool,
    /// Its collider will outlast it.
    pub is_shown: bool,
    /// As the simulation last saw or set them. Any other value is the caller's doing.
    pub pose: Pose,
    pub velocity: Velocity,
}

impl RockBody {
    pub fn shift(&mut self, offset: Vec3) {
        self.pose.position += offset;
    }
}

/// [`RapierBodies`] together with their world, for the length of one call.
pub struct RapierBackend<'a> {
    pub(super) ours: &'a mut RapierBodies,
    pub(super) sets: RapierSets<'a>,
    /// The world's gravity and timestep, unless only its sets were lent.
    pub(super) pace: Option<(Vec3, f32)>,
}

#[cfg(test)]
mod tests {
    use rapier3d::prelude::{ColliderBuilder, RigidBodyBuilder};

    use super::*;
    use crate::{Settings, Shape, Shapes, Simulation};

    #[test]
    fn a_marked_body_is_forgotten_once_it_is_removed() {
        let mut simulation =
            Simulation::new(Settings::default(), None, Shapes::new(vec![Shape::sphere()]).unwrap()).unwrap();
        let (mut world, mut physics) = (hecs::World::new(), PhysicsWorld::default());
        let mut bodies = RapierBodies::new(&mut physics, simulation.environment()).unwrap();
        for shot in 0..100 {
            let (shell, _) = physics.insert(RigidBodyBuilder::dynamic(), ColliderBuilder::ball(0.1));
            bodies.set_promotes(shell, true);
            if shot > 0 {
                physics.remove_body(shell);
            }
            simulation.tick(&mut world, &mut bodies, &mut physics).unwrap();
        }
        assert_eq!(bodies.marked.len(), 1);
    }
}
