use rapier3d::prelude::{
    BroadPhaseBvh, ColliderHandle, ColliderSet, ImpulseJointSet, IslandManager, MultibodyJointSet, NarrowPhase,
    PhysicsWorld, QueryFilter, QueryPipeline, RigidBody, RigidBodyHandle, RigidBodySet, SoftBodySet,
};

/// The parts of a rapier world, for an engine that has no `PhysicsWorld`.
#[expect(missing_docs, reason = "they are rapier's own")]
pub struct RapierSets<'a> {
    pub bodies: &'a mut RigidBodySet,
    pub colliders: &'a mut ColliderSet,
    pub islands: &'a mut IslandManager,
    pub impulse_joints: &'a mut ImpulseJointSet,
    pub multibody_joints: &'a mut MultibodyJointSet,
    pub soft_bodies: &'a mut SoftBodySet,
    pub broad_phase: &'a mut BroadPhaseBvh,
    pub narrow_phase: &'a mut NarrowPhase,
}

impl<'a> From<&'a mut PhysicsWorld> for RapierSets<'a> {
    fn from(physics: &'a mut PhysicsWorld) -> Self {
        Self {
            bodies: &mut physics.bodies,
            colliders: &mut physics.colliders,
            islands: &mut physics.islands,
            impulse_joints: &mut physics.impulse_joints,
            multibody_joints: &mut physics.multibody_joints,
            soft_bodies: &mut physics.soft_bodies,
            broad_phase: &mut physics.broad_phase,
            narrow_phase: &mut physics.narrow_phase,
        }
    }
}

impl RapierSets<'_> {
    pub(super) fn queries(&self) -> QueryPipeline<'_> {
        let dispatcher = self.narrow_phase.query_dispatcher();
        self.broad_phase.as_query_pipeline(dispatcher, self.bodies, self.colliders, QueryFilter::default())
    }

    pub(super) fn parent_of(&self, collider: ColliderHandle) -> Option<(RigidBodyHandle, &RigidBody)> {
        let parent = self.colliders.get(collider)?.parent()?;
        Some((parent, self.bodies.get(parent)?))
    }

    /// The colliders that the broad phase has paired with this one.
    pub(super) fn partners(&self, collider: ColliderHandle) -> impl Iterator<Item = ColliderHandle> {
        let pairs = self.narrow_phase.contact_pairs_with(collider);
        pairs.map(move |pair| if pair.collider1 == collider { pair.collider2 } else { pair.collider1 })
    }

    pub(super) fn is_jointed(&self, body: RigidBodyHandle) -> bool {
        self.impulse_joints.attached_joints(body).next().is_some()
            || self.multibody_joints.rigid_body_link(body).is_some()
    }

    /// Its colliders stay.
    pub(super) fn remove_body(&mut self, body: RigidBodyHandle) {
        let Self { bodies, colliders, islands, impulse_joints, multibody_joints, soft_bodies, .. } = self;
        bodies.remove(body, islands, colliders, impulse_joints, multibody_joints, soft_bodies, false);
    }

    pub(super) fn remove_collider(&mut self, collider: ColliderHandle) {
        self.colliders.remove(collider, self.islands, self.bodies, self.soft_bodies, true);
    }
}
