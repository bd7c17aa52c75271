//! Casts and overlap tests of one convex shape against a rock's hull or a triangle of the ground.

use glam::Vec3;
use rapier3d::parry::{
    math::Pose as Isometry,
    query::{
        ShapeCastOptions,
        details::{cast_shapes_support_map_support_map, intersection_test_support_map_support_map},
    },
    shape::{Shape, SupportMap},
};

use super::Hit;
use crate::{
    Error, Struck,
    landscape::Sweep,
    limits::{check, check_vector},
    physics::Solid,
};

/// A convex part of a query's shape, on its way.
pub(super) struct Part<'a> {
    shape: &'a dyn SupportMap,
    pose: Isometry,
    /// Of its bounding box.
    pub sweep: Sweep,
    /// Metres, of a sphere about that box's centre that holds it.
    pub radius: f32,
}

/// Calls `visit` with a convex shape, or with each part of a compound or a mesh. `direction` is a unit vector.
pub(super) fn for_each_part(
    shape: &dyn Shape,
    pose: Isometry,
    direction: Vec3,
    visit: &mut dyn FnMut(&Part),
) -> Result<(), Error> {
    check_vector("the shape's position", pose.translation, 1e9)?;
    check("the length of the shape's rotation", pose.rotation.length(), 0.999..=1.001)?;
    if let Some(convex) = shape.as_support_map() {
        let (bounds, sphere) = (shape.compute_aabb(&pose), shape.compute_bounding_sphere(&pose));
        let (centre, half) = (bounds.center(), bounds.half_extents());
        half.to_array().into_iter().try_for_each(|half| check("the shape's size", half * 2.0, 0.0..=100_000.0))?;
        let radius = half.length().min(sphere.radius + sphere.center.distance(centre));
        visit(&Part { shape: convex, pose, sweep: Sweep::new(centre, direction, half), radius });
        return Ok(());
    }
    let whole = shape
        .as_composite_shape()
        .ok_or_else(|| Error::invalid("a query's shape", "must be convex, a compound or a mesh"))?;
    let mut outcome = Ok(());
    for index in whole.bvh().leaves(|_| true) {
        whole.map_part_at(index, &mut |within, part, _| {
            if outcome.is_ok() {
                outcome = for_each_part(part, within.map_or(pose, |within| pose * *within), direction, visit);
            }
        });
    }
    outcome
}

/// What a part may touch: a convex shape, and where it is.
pub(super) struct Target<S> {
    pub name: Struck,
    pub shape: S,
    pub pose: Isometry,
}

impl Part<'_> {
    /// The hit, if it is within `limit`. The two cannot touch before `enter`.
    pub fn cast(&self, target: &Target<impl SupportMap>, enter: f32, limit: f32) -> Option<Hit> {
        let relative = target.pose.inv_mul(&self.pose.append_translation(self.sweep.direction * enter));
        let (velocity, options) = (
            target.pose.rotation.conjugate() * self.sweep.direction,
            ShapeCastOptions::with_max_time_of_impact(limit - enter),
        );
        let hit = cast_shapes_support_map_support_map(&relative, velocity, &target.shape, self.shape, options)?;
        Some(Hit {
            target: target.name,
            distance: enter + hit.time_of_impact,
            point: target.pose * hit.witness1,
            normal: target.pose.rotation * hit.normal1,
        })
    }

    pub fn overlaps(&self, target: &Target<impl SupportMap>) -> bool {
        intersection_test_support_map_support_map(&target.pose.inv_mul(&self.pose), &target.shape, self.shape)
    }
}

/// A rock's collider in its own frame.
pub(super) struct RockShape<'a>(pub Solid<'a>);

impl SupportMap for RockShape<'_> {
    #[inline]
    fn local_support_point(&self, direction: Vec3) -> Vec3 {
        self.0.hull.support(direction) * self.0.radius
    }
}
