use glam::Vec3;
use rapier3d::{
    parry::{
        bounding_volume::Aabb,
        partitioning::{Bvh, BvhBuildStrategy},
        query::Ray,
    },
    prelude::{Collider, ColliderSet},
};

use super::RapierBodies;

/// Metres: higher than any roof.
const SKY: f32 = 1e5;

/// Your colliders that rocks bump into, for a density of your own. Unlike rapier's own
/// queries, it needs no step first.
pub struct Obstacles<'a> {
    colliders: Vec<&'a Collider>,
    tree: Bvh,
}

impl RapierBodies {
    /// It visits every collider. See [`Simulation::scatter_where`](crate::Simulation::scatter_where).
    pub fn obstacles<'a>(&self, colliders: &'a ColliderSet) -> Obstacles<'a> {
        let solid = colliders.iter().filter(|&(handle, collider)| self.is_obstacle(handle, collider));
        let colliders: Vec<_> = solid.map(|(_, collider)| collider).collect();
        let bounds: Vec<_> = colliders.iter().map(|collider| collider.compute_aabb()).collect();
        Obstacles { colliders, tree: Bvh::from_leaves(BvhBuildStrategy::Binned, &bounds) }
    }
}

impl Obstacles<'_> {
    /// Whether a sphere touches one, or is inside a solid one.
    pub fn touch(&self, centre: Vec3, radius: f32) -> bool {
        self.any_in(Aabb::from_half_extents(centre, Vec3::splat(radius)), |collider| {
            collider.shape().distance_to_point(collider.position(), centre, true) <= radius
        })
    }

    /// Whether one is straight above a point, as the roof of a building is.
    pub fn cover(&self, point: Vec3) -> bool {
        self.any_in(Aabb::new(point, point + Vec3::Y * SKY), |collider| {
            collider.shape().intersects_ray(collider.position(), &Ray::new(point, Vec3::Y), SKY)
        })
    }

    fn any_in(&self, bounds: Aabb, test: impl Fn(&Collider) -> bool) -> bool {
        self.tree.intersect_aabb(&bounds).any(|index| test(self.colliders[index as usize]))
    }
}
