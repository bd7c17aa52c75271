//! Between rapier's types and ours.

use rapier3d::prelude::{Collider, ColliderHandle, Pose as Isometry, RigidBodyHandle, RigidBodySet};

use crate::landscape::Pose;

pub(crate) fn collider_id(handle: ColliderHandle) -> u64 {
    pack(handle.into_raw_parts())
}

pub(crate) fn isometry(pose: Pose) -> Isometry {
    Isometry::from_parts(pose.position, pose.rotation)
}

pub(super) fn pack((index, generation): (u32, u32)) -> u64 {
    u64::from(generation) << 32 | u64::from(index)
}

pub(super) fn body_handle(id: u64) -> RigidBodyHandle {
    RigidBodyHandle::from_raw_parts(id as u32, (id >> 32) as u32)
}

pub(crate) fn collider_handle(id: u64) -> ColliderHandle {
    ColliderHandle::from_raw_parts(id as u32, (id >> 32) as u32)
}

/// Where a collider is. Its own position lags a step behind a body that was moved by hand.
pub(super) fn place_of(collider: &Collider, bodies: &RigidBodySet) -> Isometry {
    let body = collider.parent().and_then(|parent| bodies.get(parent));
    body.zip(collider.position_wrt_parent()).map_or(*collider.position(), |(body, local)| body.position() * local)
}
