use bevy::{ecs::query::QueryData, prelude::*};
use bevy_rapier3d::prelude::{
    DefaultRapierContext, RapierConfiguration, RapierContextColliders, RapierContextJoints, RapierContextSimulation,
    RapierRigidBodySet,
};
use rockfield::RapierSets;

/// The components that bevy_rapier keeps rapier's sets in.
#[derive(QueryData)]
#[query_data(mutable)]
pub(crate) struct Context {
    pub simulation: &'static mut RapierContextSimulation,
    pub colliders: &'static mut RapierContextColliders,
    pub bodies: &'static mut RapierRigidBodySet,
    pub joints: &'static mut RapierContextJoints,
    pub configuration: &'static RapierConfiguration,
}

pub(crate) type DefaultContext<'w, 's> = Single<'w, 's, Context, With<DefaultRapierContext>>;

impl ContextItem<'_, '_> {
    pub fn sets(&mut self) -> RapierSets<'_> {
        let RapierContextSimulation { islands, broad_phase, narrow_phase, .. } = &mut *self.simulation;
        let RapierRigidBodySet { bodies, soft_bodies, .. } = &mut *self.bodies;
        let RapierContextJoints { impulse_joints, multibody_joints, .. } = &mut *self.joints;
        RapierSets {
            bodies,
            colliders: &mut self.colliders.colliders,
            islands,
            impulse_joints,
            multibody_joints,
            soft_bodies,
            broad_phase,
            narrow_phase,
        }
    }
}
