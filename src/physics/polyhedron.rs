//! A rock's hull as a rapier shape.
//!
//! It is parry's own polyhedron, but for what rapier asks of every hull on every step: bounds,
//! support points and mass. Those come from the [`Hull`], four corners at a time or precomputed.

use glam::{Mat3, Vec3};
use rapier3d::parry::{
    bounding_volume::{Aabb, BoundingSphere},
    mass_properties::MassProperties,
    math::Pose,
    query::{PointProjection, PointQuery, Ray, RayCast, RayIntersection},
    shape::{
        ConvexPolyhedron, FeatureId, PolygonalFeature, PolygonalFeatureMap, Shape, ShapeType, SubShapeId, SupportMap,
        TypedShape,
    },
};

use crate::landscape::{Hull, ShapeId, Shapes};

#[derive(Clone)]
pub(super) struct Polyhedron {
    pub scaled: ConvexPolyhedron,
    pub shapes: Shapes,
    pub id: ShapeId,
    /// Metres.
    pub radius: f32,
    /// At radius 1 and mass 1.
    pub unit: MassProperties,
}

/// The mass properties of a rock, from those of its hull at radius 1 and mass 1.
pub(super) fn scale_mass(unit: &MassProperties, mass: f32, radius: f32) -> MassProperties {
    let inertia = unit.principal_inertia() * mass * radius * radius;
    MassProperties::with_principal_inertia_frame(Vec3::ZERO, mass, inertia, unit.principal_inertia_local_frame)
}

impl Polyhedron {
    pub fn hull(&self) -> &Hull {
        self.shapes.hull(self.id)
    }
}

impl Shape for Polyhedron {
    fn compute_aabb(&self, pose: &Pose) -> Aabb {
        let (axes, hull) = (Mat3::from_quat(pose.rotation.conjugate()) * self.radius, self.hull());
        let [x, y, z] = [hull.span(axes.x_axis), hull.span(axes.y_axis), hull.span(axes.z_axis)];
        Aabb::new(pose.translation + Vec3::new(x.0, y.0, z.0), pose.translation + Vec3::new(x.1, y.1, z.1))
    }

    fn compute_local_aabb(&self) -> Aabb {
        self.compute_aabb(&Pose::IDENTITY)
    }

    fn compute_local_bounding_sphere(&self) -> BoundingSphere {
        BoundingSphere::new(Vec3::ZERO, self.radius)
    }

    fn mass_properties(&self, density: f32) -> MassProperties {
        scale_mass(&self.unit, density * self.hull().volume() * self.radius.powi(3), self.radius)
    }

    fn ccd_thickness(&self) -> f32 {
        self.compute_local_aabb().half_extents().min_element()
    }

    fn ccd_angular_thickness(&self) -> f32 {
        self.scaled.ccd_angular_thickness()
    }

    fn clone_dyn(&self) -> Box<dyn Shape> {
        Box::new(self.clone())
    }

    fn scale_dyn(&self, scale: Vec3, subdivisions: u32) -> Option<Box<dyn Shape>> {
        self.scaled.scale_dyn(scale, subdivisions)
    }

    fn shape_type(&self) -> ShapeType {
        ShapeType::Custom
    }

    /// So that sweeps, debug drawing and serialisation see a plain polyhedron.
    fn as_typed_shape(&self) -> TypedShape<'_> {
        TypedShape::ConvexPolyhedron(&self.scaled)
    }

    fn is_convex(&self) -> bool {
        true
    }

    fn as_support_map(&self) -> Option<&dyn SupportMap> {
        Some(self)
    }

    fn as_polygonal_feature_map(&self) -> Option<(&dyn PolygonalFeatureMap, f32)> {
        Some((self, 0.0))
    }

    fn feature_normal_at_point(&self, part: SubShapeId, feature: FeatureId, point: Vec3) -> Option<Vec3> {
        self.scaled.feature_normal_at_point(part, feature, point)
    }
}

impl SupportMap for Polyhedron {
    fn local_support_point(&self, direction: Vec3) -> Vec3 {
        self.hull().support(direction) * self.radius
    }
}

impl PolygonalFeatureMap for Polyhedron {
    fn local_support_feature(&self, direction: Vec3, feature: &mut PolygonalFeature) {
        self.scaled.local_support_feature(direction, feature);
    }

    fn is_convex_polyhedron(&self) -> bool {
        true
    }
}

impl PointQuery for Polyhedron {
    fn project_local_point(&self, point: Vec3, solid: bool) -> PointProjection {
        self.scaled.project_local_point(point, solid)
    }

    fn project_local_point_and_get_feature(&self, point: Vec3) -> (PointProjection, FeatureId) {
        self.scaled.project_local_point_and_get_feature(point)
    }
}

impl RayCast for Polyhedron {
    fn cast_local_ray_and_get_normal(&self, ray: &Ray, limit: f32, solid: bool) -> Option<RayIntersection> {
        self.scaled.cast_local_ray_and_get_normal(ray, limit, solid)
    }
}
