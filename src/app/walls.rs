//! The walls of the settings, as places where no rock may start.

use glam::Vec3;
use rapier3d::parry::{
    bounding_volume::Aabb,
    math::Pose,
    partitioning::{Bvh, BvhBuildStrategy},
    query::PointQuery,
    shape::Cuboid,
};

use crate::render::Wall;

pub(super) struct Walls {
    boxes: Vec<(Cuboid, Pose)>,
    tree: Bvh,
}

impl Walls {
    pub fn new(walls: &[Wall]) -> Self {
        let solid = |wall: &Wall| (Cuboid::new(wall.size / 2.0), Pose::from_parts(wall.position, wall.pose().rotation));
        let boxes: Vec<_> = walls.iter().map(solid).collect();
        let bounds: Vec<_> = boxes.iter().map(|(cuboid, pose)| cuboid.aabb(pose)).collect();
        Self { boxes, tree: Bvh::from_leaves(BvhBuildStrategy::Binned, &bounds) }
    }

    /// Whether a sphere touches a wall, or is inside one.
    pub fn touch(&self, centre: Vec3, radius: f32) -> bool {
        self.tree.intersect_aabb(&Aabb::from_half_extents(centre, Vec3::splat(radius))).any(|index| {
            let (cuboid, pose) = &self.boxes[index as usize];
            cuboid.distance_to_point(pose, centre, true) <= radius
        })
    }
}
