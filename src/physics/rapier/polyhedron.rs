//! A rock's hull as a rapier shape.
//!
//! It is parry's own polyhedron, but for what rapier asks of every hull on every step: bounds,
//! support points and mass. Those come from the [`Hull`], four corners at a time or precomputed.

use std::sync::{Arc, OnceLock};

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

use crate::landscape::{Hull, Mesh, ShapeId, Shapes};

#[derive(Clone)]
pub(super) struct Polyhedron {
    /// At radius 1.
    pub template: Arc<ConvexPolyhedron>,
    /// Most colliders are never touched or hit, so it is made when it is first needed.
    pub scaled: OnceLock<ConvexPolyhedron>,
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

/// A hull at radius 1 and mass 1.
pub(super) struct Template {
    /// A sphere has none.
    pub polyhedron: Option<Arc<ConvexPolyhedron>>,
    pub unit: MassProperties,
}

impl Template {
    pub fn new(hull: &Hull) -> Self {
        let Mesh { positions, indices, .. } = hull.mesh();
        // parry's own hull has better faces, but it takes a sliver for flat.
        let polyhedron = || {
            ConvexPolyhedron::from_convex_hull(positions)
                .or_else(|| ConvexPolyhedron::from_convex_mesh(positions.clone(), indices.as_chunks().0))
                .expect("a hull is a closed mesh whose corners are distinct")
        };
        Self {
            polyhedron: (!hull.is_sphere()).then(|| Arc::new(polyhedron())),
            unit: MassProperties::with_inertia_matrix(Vec3::ZERO, 1.0, hull.inertia()),
        }
    }
}

impl Polyhedron {
    pub fn scaled(&self) -> &ConvexPolyhedron {
        let scale = || (*self.template).clone().scaled(Vec3::splat(self.radius));
        self.scaled.get_or_init(|| scale().expect("a rock's radius is positive, so no face collapses"))
    }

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
        self.template.ccd_angular_thickness()
    }

    fn clone_dyn(&self) -> Box<dyn Shape> {
        Box::new(self.clone())
    }

    fn scale_dyn(&self, scale: Vec3, subdivisions: u32) -> Option<Box<dyn Shape>> {
        self.scaled().scale_dyn(scale, subdivisions)
    }

    fn shape_type(&self) -> ShapeType {
        ShapeType::Custom
    }

    /// So that sweeps, debug drawing and serialisation see a plain polyhedron.
    fn as_typed_shape(&self) -> TypedShape<'_> {
        TypedShape::ConvexPolyhedron(self.scaled())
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
        self.scaled().feature_normal_at_point(part, feature, point)
    }
}

impl SupportMap for Polyhedron {
    fn local_support_point(&self, direction: Vec3) -> Vec3 {
        self.hull().support(direction) * self.radius
    }
}

impl PolygonalFeatureMap for Polyhedron {
    fn local_support_feature(&self, direction: Vec3, feature: &mut PolygonalFeature) {
        self.scaled().local_support_feature(direction, feature);
    }

    fn is_convex_polyhedron(&self) -> bool {
        true
    }
}

impl PointQuery for Polyhedron {
    fn project_local_point(&self, point: Vec3, solid: bool) -> PointProjection {
        self.scaled().project_local_point(point, solid)
    }

    fn project_local_point_and_get_feature(&self, point: Vec3) -> (PointProjection, FeatureId) {
        self.scaled().project_local_point_and_get_feature(point)
    }
}

impl RayCast for Polyhedron {
    fn cast_local_ray_and_get_normal(&self, ray: &Ray, limit: f32, solid: bool) -> Option<RayIntersection> {
        self.scaled().cast_local_ray_and_get_normal(ray, limit, solid)
    }
}

#[cfg(test)]
pub(super) mod tests {
    use std::sync::LazyLock;

    use glam::Quat;
    use rand::RngExt;
    use rapier3d::parry::query;

    use super::*;
    use crate::landscape::{Purpose, random_direction, stream};

    static SHAPES: LazyLock<Shapes> = LazyLock::new(|| Shapes::generate(1));

    /// Any hull, at any size and turn.
    pub fn random_rock(random: &mut impl RngExt) -> (Polyhedron, Quat) {
        let (id, radius) = (SHAPES.choice(&[]).unwrap().pick(random), random.random_range(0.15..1.6));
        let Template { polyhedron: template, unit } = Template::new(SHAPES.hull(id));
        let (template, scaled) = (template.unwrap(), OnceLock::new());
        let rotation = Quat::from_axis_angle(random_direction(random), random.random_range(-3.0..3.0));
        (Polyhedron { template, scaled, shapes: SHAPES.clone(), id, radius, unit }, rotation)
    }

    #[test]
    fn bounds_mass_and_contacts_are_those_of_parrys_polyhedron() {
        let mut random = stream(1, Purpose::Spawn, 0);
        for _ in 0..500 {
            let [(ours, rotation), (other, other_rotation)] = [(); 2].map(|()| random_rock(&mut random));
            let (parrys, direction) = (ours.scaled(), random_direction(&mut random));
            let pose = Pose::from_parts(direction * (ours.radius + other.radius) * 0.75, rotation);

            let (bounds, expected) = (ours.compute_aabb(&pose), Shape::compute_aabb(parrys, &pose));
            assert!(bounds.mins.abs_diff_eq(expected.mins, 1e-5) && bounds.maxs.abs_diff_eq(expected.maxs, 1e-5));
            assert!(parrys.points().iter().all(|corner| corner.length() < ours.radius * 1.0001));
            assert!(
                (ours.local_support_point(direction) - parrys.local_support_point(direction)).dot(direction).abs()
                    < 1e-5
            );
            assert!((ours.ccd_thickness() - parrys.ccd_thickness()).abs() < 1e-5);

            let (mass, expected) = (ours.mass_properties(2600.0), parrys.mass_properties(2600.0));
            let inertia = expected.reconstruct_inertia_matrix();
            assert!((mass.mass() / expected.mass() - 1.0).abs() < 1e-3 && expected.local_com.length() < 1e-3);
            assert!(mass.reconstruct_inertia_matrix().abs_diff_eq(inertia, inertia.x_axis.x * 1e-2));

            let beside = Pose::from_parts(Vec3::ZERO, other_rotation);
            let gap = |first: &dyn Shape, second: &dyn Shape| {
                query::contact(&pose, first, &beside, second, 9.0).unwrap().unwrap().dist
            };
            assert!((gap(&ours, &other) - gap(parrys, other.scaled())).abs() < 2e-3);
        }
    }
}
