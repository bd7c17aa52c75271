//! Exact distances between rocks that need have no body.

use glam::{Quat, Vec3};
use rapier3d::parry::{
    bounding_volume::Aabb,
    math::Pose as Isometry,
    partitioning::{Bvh, BvhBuildStrategy},
    query::gjk::{self, CsoPoint, GJKResult, VoronoiSimplex},
    shape::SupportMap,
};

use crate::landscape::{Hull, Pose, ShapeId};

/// Metres shaved off a hull before it is measured. Touching hulls then still have a direction
/// between them, without the slower search that overlapping ones need.
const SKIN: f32 = 0.008;

/// A rock's collider, in place.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Solid<'a> {
    /// Which hull it has.
    pub shape: ShapeId,
    /// At radius 1.
    pub hull: &'a Hull,
    /// Metres.
    pub radius: f32,
    /// Where it is.
    pub pose: Pose,
}

/// The shortest way from one solid to another.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Gap {
    /// Metres. Negative where they overlap; the depth is right only for the first few millimetres.
    pub distance: f32,
    /// The unit vector from the first solid to the second.
    pub direction: Vec3,
    /// The first solid's nearest point.
    pub point: Vec3,
}

impl Gap {
    /// See the fields.
    pub fn new(distance: f32, direction: Vec3, point: Vec3) -> Self {
        Self { distance, direction, point }
    }
}

/// What is left of a solid inside its skin. Of a ball, only the centre.
struct Core<'a> {
    hull: Option<&'a Hull>,
    scale: f32,
    skin: f32,
}

impl SupportMap for Core<'_> {
    fn local_support_point(&self, direction: Vec3) -> Vec3 {
        self.hull.map_or(Vec3::ZERO, |hull| hull.support(direction) * self.scale)
    }
}

impl Core<'_> {
    fn ball(radius: f32) -> Self {
        Core { hull: None, scale: 0.0, skin: radius }
    }

    /// Metres from the core out to the surface, along a unit direction in the hull's frame.
    fn skin_along(&self, direction: Vec3) -> f32 {
        self.skin * self.hull.map_or(1.0, |hull| hull.extent(direction))
    }
}

impl Solid<'_> {
    fn core(&self) -> Core<'_> {
        if self.hull.is_sphere() {
            return Core::ball(self.radius);
        }
        let skin = SKIN.min(self.radius * 0.1);
        Core { hull: Some(self.hull), scale: self.radius - skin, skin }
    }

    /// Metres that the solid reaches from its centre along a unit direction.
    fn extent(&self, direction: Vec3) -> f32 {
        self.hull.extent(self.pose.rotation.conjugate() * direction) * self.radius
    }

    /// The gap to `other`, if it is at most `within` metres.
    pub(crate) fn gap(&self, other: &Solid, within: f32) -> Option<Gap> {
        let (direction, apart) = (other.pose.position - self.pose.position).normalize_and_length();
        if apart - self.radius - other.radius > within
            || apart - self.extent(direction) - other.extent(-direction) > within
        {
            return None;
        }
        measure(&self.core(), self.pose, &other.core(), other.pose, within)
    }

    /// The gap from a ball to it, if that is at most `within` metres.
    pub fn gap_from_ball(&self, centre: Vec3, radius: f32, within: f32) -> Option<Gap> {
        let (direction, apart) = (self.pose.position - centre).normalize_and_length();
        if apart - radius - self.extent(-direction) > within {
            return None;
        }
        measure(
            &Core::ball(radius),
            Pose { position: centre, rotation: Quat::IDENTITY },
            &self.core(),
            self.pose,
            within,
        )
    }
}

/// Finds which of many solids are near another.
pub(crate) struct SolidTree(Bvh);

impl SolidTree {
    pub fn new<'a>(solids: impl Iterator<Item = &'a Solid<'a>>) -> Self {
        let bounds = solids.map(|solid| Aabb::from_half_extents(solid.pose.position, Vec3::splat(solid.radius)));
        Self(Bvh::from_iter(BvhBuildStrategy::Binned, bounds.enumerate()))
    }

    /// The indices of those that may reach within `radius` metres of `centre`.
    pub fn near(&self, centre: Vec3, radius: f32) -> Vec<u32> {
        self.0.intersect_aabb(&Aabb::from_half_extents(centre, Vec3::splat(radius))).collect()
    }
}

fn measure(first: &Core, first_pose: Pose, second: &Core, second_pose: Pose, within: f32) -> Option<Gap> {
    let to_first = first_pose.rotation.conjugate();
    let relative =
        Isometry::from_parts(to_first * (second_pose.position - first_pose.position), to_first * second_pose.rotation);
    let between = relative.translation.normalize_or(Vec3::X);
    let skins = first.skin + second.skin;
    let mut simplex = VoronoiSimplex::new();
    simplex.reset(CsoPoint::from_shapes(&relative, first, second, between));
    let (distance, direction, point) =
        match gjk::closest_points(&relative, first, second, (within + skins).max(0.0), true, &mut simplex) {
            GJKResult::ClosestPoints(from, to, direction) => {
                let (near, far) =
                    (first.skin_along(direction), second.skin_along(relative.rotation.conjugate() * -direction));
                ((to - from).dot(direction) - near - far, direction, from + direction * near)
            }
            GJKResult::Intersection => (-skins, between, relative.translation * 0.5),
            GJKResult::NoIntersection(_) | GJKResult::Proximity(_) => return None,
        };
    (distance <= within)
        .then(|| Gap::new(distance, first_pose.rotation * direction, first_pose.position + first_pose.rotation * point))
}
