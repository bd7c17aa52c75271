//! Lifts the caller's bodies with a ground that rises. rapier loses a body that is under a heightfield.

use std::collections::BTreeMap;

use glam::{Vec2, Vec3, Vec3Swizzles};
use rapier3d::{
    parry::bounding_volume::{Aabb, BoundingVolume},
    prelude::RigidBodyHandle,
};

use super::{
    RapierBodies,
    handles::{body_handle, pack, place_of},
    sets::RapierSets,
    terrain::Terrain,
};
use crate::landscape::Ground;

/// Metres within which a body stands on another, or on a rock. A character controller hovers a little.
const STANDING: f32 = 0.1;
/// Samples along each side of a body's footprint, at most.
const MOST_SAMPLES: f32 = 32.0;

/// Call it while the terrain's colliders still have the old heights. The edit is within `bounds`.
pub(super) fn lift_bodies(
    sets: &mut RapierSets,
    ours: &RapierBodies,
    terrain: &Terrain,
    ground: &Ground,
    bounds: [Vec2; 2],
) {
    let mut over = bodies_over(sets, ours, bounds);
    over.sort_by(|(_, a), (_, b)| a.mins.y.total_cmp(&b.mins.y));
    let cell = ground.size() / (ground.points() - 1) as f32;
    let mut lifted: Vec<(Aabb, f32)> = Vec::new();
    let mut lifts = BTreeMap::new();
    for (handle, body) in over {
        let steps = (body.extents().xz() / cell * 2.0).ceil().clamp(Vec2::splat(2.0), Vec2::splat(MOST_SAMPLES));
        let shares =
            (0..=steps.x as u32).flat_map(|x| (0..=steps.y as u32).map(move |z| Vec2::new(x as f32, z as f32)));
        let heights = |share: Vec2| {
            let place = body.mins.xz() + body.extents().xz() * share / steps;
            Some((terrain.height(sets.colliders, ground, place)?, ground.height(place.x, place.y)))
        };
        let heights: Vec<(f32, f32)> = shares.filter_map(heights).collect();
        // A kinematic body that was in the ground already, such as a blade, is where its owner wants it.
        let was_buried = heights.iter().all(|&(old, _)| old > body.mins.y + STANDING);
        if was_buried && sets.bodies[handle].is_kinematic() {
            continue;
        }
        let feet = Aabb::new(body.mins, body.maxs.with_y(body.mins.y)).loosened(STANDING);
        let stands_on_rock =
            sets.queries().intersect_aabb_conservative(feet).any(|(other, _)| ours.colliders.has(other));
        // A heap rises as the ground under it does.
        let underside = if stands_on_rock { f32::MIN } else { body.mins.y };
        let by_ground = heights.iter().map(|&(old, new)| new - old.max(underside));
        let by_bodies = lifted.iter().filter(|(swept, _)| swept.intersects(&feet)).map(|&(_, lift)| lift);
        let lift = by_ground.chain(by_bodies).fold(0.0, f32::max);
        if lift > 0.0 {
            lifted.push((Aabb::new(body.mins, body.maxs + Vec3::Y * lift), lift));
            lift_assembly(sets, handle, lift, &mut lifts);
        }
    }
    for (id, lift) in lifts {
        let body = &mut sets.bodies[body_handle(id)];
        let (now, next) = (body.translation() + Vec3::Y * lift, *body.next_position());
        body.set_translation(now, true);
        body.set_next_kinematic_position(next.append_translation(Vec3::Y * lift));
    }
}

/// The bodies that can move and reach over a rectangle, each with the bounds of its solid colliders.
fn bodies_over(sets: &RapierSets, ours: &RapierBodies, [low, high]: [Vec2; 2]) -> Vec<(RigidBodyHandle, Aabb)> {
    let column = Aabb::new(Vec3::new(low.x, -1e9, low.y), Vec3::new(high.x, 1e9, high.y));
    let mut bodies = BTreeMap::new();
    ours.level.colliders_in(sets, column, |handle, _| {
        let Some((parent, body)) = sets.parent_of(handle).filter(|(_, body)| !body.is_fixed()) else { return };
        let solid = body.colliders().iter().map(|&part| &sets.colliders[part]).filter(|part| !part.is_sensor());
        let bounds =
            solid.map(|part| part.shape().compute_aabb(&place_of(part, sets.bodies))).reduce(|a, b| a.merged(&b));
        bodies.extend(bounds.map(|bounds| (pack(parent.into_raw_parts()), bounds)));
    });
    bodies.into_iter().map(|(id, bounds)| (body_handle(id), bounds)).collect()
}

/// Lifts a body, and all that is jointed to it, by at least so many metres.
fn lift_assembly(sets: &RapierSets, first: RigidBodyHandle, lift: f32, lifts: &mut BTreeMap<u64, f32>) {
    let mut open = vec![first];
    while let Some(handle) = open.pop() {
        let id = pack(handle.into_raw_parts());
        if sets.bodies[handle].is_fixed() || lifts.get(&id).is_some_and(|&so_far| so_far >= lift) {
            continue;
        }
        lifts.insert(id, lift);
        open.extend(sets.impulse_joints.attached_joints(handle).flat_map(|(first, second, ..)| [first, second]));
        open.extend(sets.multibody_joints.attached_bodies(handle));
    }
}
