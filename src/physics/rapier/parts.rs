//! Where a rock touches a collider of any shape, one convex part at a time.
//!
//! Any plane that separates a rock from a part keeps it out. The plane of the closest points would
//! also stop a rock that slides over a seam or flies past a corner, so the one that hinders least is taken.

use glam::Vec3;
use rapier3d::geometry::Collider;
use rapier3d::parry::{
    bounding_volume::Aabb,
    math::Pose as Isometry,
    query::{
        ClosestPoints, ContactManifold,
        details::{self, NormalConstraints},
    },
    shape::{ConvexPolyhedron, Cuboid, Cylinder, PolygonalFeature, PolygonalFeatureMap, Shape, SupportMap},
};

use super::handles::isometry;
use crate::{
    landscape::Pose,
    physics::{Gap, Solid},
};

/// Metres, or less for a pebble: a step this low is a seam, and a gap this narrow is a touch.
const FLUSH: f32 = 0.01;

pub(super) type Manifold = ContactManifold<(), ()>;

#[derive(Clone, Copy)]
pub(super) struct Rock<'a> {
    pub solid: Solid<'a>,
    /// Its hull at radius 1, unless it is a ball.
    pub template: Option<&'a ConvexPolyhedron>,
}

/// How a rock moves in the step, as the collider sees it. All in metres.
#[derive(Clone, Copy)]
pub(super) struct Passage {
    pub shift: Vec3,
    /// How far its turning moves a corner.
    pub swing: f32,
    /// How far it may stray from that path.
    pub leeway: f32,
}

impl SupportMap for Rock<'_> {
    fn local_support_point(&self, direction: Vec3) -> Vec3 {
        self.solid.hull.support(direction) * self.solid.radius
    }
}

/// All that a rock sweeps as it shifts.
struct Path<'a> {
    rock: &'a Rock<'a>,
    shift: Vec3,
}

impl SupportMap for Path<'_> {
    fn local_support_point(&self, direction: Vec3) -> Vec3 {
        let start = self.rock.support_point(&isometry(self.rock.solid.pose), direction);
        if self.shift.dot(direction) > 0.0 { start + self.shift } else { start }
    }
}

impl PolygonalFeatureMap for Rock<'_> {
    fn local_support_feature(&self, direction: Vec3, feature: &mut PolygonalFeature) {
        match (self.solid.hull.cylinder, self.template) {
            (Some(round), _) => {
                Cylinder::new(round.half_height, round.radius).local_support_feature(direction, feature)
            }
            (None, Some(template)) => template.local_support_feature(direction, feature),
            (None, None) => {
                (feature.vertices[0], feature.num_vertices) = (direction, 1);
            }
        }
        feature.vertices.iter_mut().for_each(|vertex| *vertex *= self.solid.radius);
    }
}

/// A convex part of a collider.
#[derive(Clone, Copy)]
struct Part<'a> {
    shape: &'a dyn Shape,
    place: Isometry,
    /// A triangle of a mesh with `FIX_INTERNAL_EDGES` pushes only from its front.
    normals: Option<&'a dyn NormalConstraints>,
}

impl Part<'_> {
    /// `direction` is in its own frame.
    fn pushes_along(&self, direction: Vec3) -> bool {
        self.normals.is_none_or(|normals| normals.project_local_normal(direction).is_some())
    }
}

/// Visits each convex part that may reach within `reach` of a point.
fn parts_near(whole: Part, centre: Vec3, reach: f32, visit: &mut dyn FnMut(Part)) {
    let Part { shape, place, .. } = whole;
    let local = place.inverse_transform_point(centre);
    let bounds = Aabb::from_half_extents(local, Vec3::splat(reach));
    if let Some(composite) = shape.as_composite_shape() {
        for index in composite.bvh().intersect_aabb(&bounds) {
            composite.map_part_at(index, &mut |within, shape, normals| {
                let place = within.map_or(place, |within| place * within);
                parts_near(Part { shape, place, normals }, centre, reach, visit);
            });
        }
    } else if let Some(field) = shape.as_heightfield() {
        field.map_elements_in_local_aabb(&bounds, &mut |id, triangle| {
            let normals = field.triangle_normal_constraints(id);
            let normals = normals.as_ref().map(|normals| normals as &dyn NormalConstraints);
            parts_near(Part { shape: triangle, place, normals }, centre, reach, visit);
        });
    } else if let Some(voxels) = shape.as_voxels() {
        let cube = Cuboid::new(voxels.voxel_size() / 2.0);
        for voxel in voxels.voxels_intersecting_local_aabb(&bounds).filter(|voxel| !voxel.state.is_empty()) {
            let place = place * Isometry::from_translation(voxel.center);
            parts_near(Part { shape: &cube, place, normals: None }, centre, reach, visit);
        }
    } else if shape.distance_to_local_point(local, true) <= reach {
        visit(whole);
    }
}

/// A collider's contact skin moves its surface outwards.
fn with_skin(gap: Gap, skin: f32) -> Gap {
    Gap::new(gap.distance - skin, gap.direction, gap.point + gap.direction * skin)
}

/// The gap from a collider at `place` to a rock, if it is at most `within` metres.
pub(super) fn gap(collider: &Collider, place: Isometry, rock: Rock, within: f32) -> Option<Gap> {
    let (mut nearest, mut manifold) = (None::<Gap>, Manifold::new());
    let (whole, skin) = (Part { shape: collider.shape(), place, normals: None }, collider.contact_skin());
    parts_near(whole, rock.solid.pose.position, rock.solid.radius + within + skin, &mut |part| {
        rock.seen_from(&part.place).points(part.shape, within + skin, &mut manifold, &mut |gap| {
            if nearest.is_none_or(|nearest| gap.distance < nearest.distance) && part.pushes_along(gap.direction) {
                nearest = Some(in_world(&part.place, gap));
            }
        });
    });
    nearest.map(|gap| with_skin(gap, skin))
}

/// Reports each point at which a rock touches a collider, or may on its passage.
pub(super) fn touch(
    collider: &Collider,
    place: Isometry,
    rock: Rock,
    passage: Passage,
    manifold: &mut Manifold,
    mut report: impl FnMut(Gap),
) {
    const MOST_POINTS: usize = 12;
    let Solid { pose, radius, .. } = rock.solid;
    let (length, flush) = (passage.shift.length(), FLUSH.min(radius / 30.0));
    let middle = pose.position + passage.shift * 0.5;
    let (whole, skin) = (Part { shape: collider.shape(), place, normals: None }, collider.contact_skin());
    parts_near(whole, middle, radius + length * 0.5 + passage.leeway + skin, &mut |part| {
        let place = &part.place;
        let (rock, shift) = (rock.seen_from(place), place.rotation.conjugate() * passage.shift);
        let (mut points, mut len) = ([Gap::new(0.0, Vec3::ZERO, Vec3::ZERO); MOST_POINTS], 0);
        rock.points(part.shape, length + passage.swing + passage.leeway + skin, manifold, &mut |gap| {
            if len < MOST_POINTS {
                (points[len], len) = (with_skin(gap, skin), len + 1);
            }
        });
        let points = &mut points[..len];
        points.sort_unstable_by(|a, b| a.distance.total_cmp(&b.distance));
        let Some(&closest) = points.first().filter(|closest| part.pushes_along(closest.direction)) else { return };

        if let Some(plane) = rock.kinder_plane(part.shape, skin, closest, shift, flush) {
            if closest.distance > flush {
                return report(in_world(place, plane));
            }
            // The plane's own point may overhang the part, and would keep the rock from tipping off it.
            for point in &mut *points {
                let on_rock = point.point + point.direction * point.distance;
                let distance = (on_rock - plane.point).dot(plane.direction);
                *point = Gap::new(distance, plane.direction, on_rock - plane.direction * distance);
            }
        }
        for (index, point) in points.iter().enumerate() {
            let closing = (-shift.dot(point.direction)).max(0.0) + passage.swing;
            let is_new = points[..index].iter().all(|other| other.point.distance(point.point) > radius * 0.05);
            if is_new && point.distance < closing + if index == 0 { passage.leeway } else { flush } {
                report(in_world(place, *point));
            }
        }
    });
}

fn in_world(place: &Isometry, gap: Gap) -> Gap {
    Gap::new(gap.distance, place.rotation * gap.direction, place.transform_point(gap.point))
}

impl Rock<'_> {
    fn seen_from(self, place: &Isometry) -> Self {
        let relative = place.inv_mul(&isometry(self.solid.pose));
        Self {
            solid: Solid { pose: Pose { position: relative.translation, rotation: relative.rotation }, ..self.solid },
            ..self
        }
    }

    /// The gap from a plane to the point of the rock that lies deepest in it.
    fn gap_from_plane(&self, point: Vec3, normal: Vec3) -> Gap {
        let deepest = self.support_point(&isometry(self.solid.pose), -normal);
        let distance = (deepest - point).dot(normal);
        Gap::new(distance, normal, deepest - normal * distance)
    }

    /// Reports the points of contact with a convex part, if the two are at most `within` apart. The
    /// rock is in the part's frame.
    fn points(&self, part: &dyn Shape, within: f32, manifold: &mut Manifold, report: &mut dyn FnMut(Gap)) {
        let (pose, centre) = (isometry(self.solid.pose), self.solid.pose.position);
        if self.solid.hull.is_sphere() {
            let surface = part.project_local_point(centre, false);
            let (outward, distance) = (centre - surface.point).normalize_and_length();
            let side = if surface.is_inside { -1.0 } else { 1.0 };
            let gap = Gap::new(distance * side - self.solid.radius, outward * side, surface.point);
            if gap.distance <= within {
                report(gap);
            }
            return;
        } else if let Some(ball) = part.as_ball() {
            if let Some(gap) = self.solid.gap_from_ball(Vec3::ZERO, ball.radius, within) {
                report(gap);
            }
            return;
        }
        manifold.clear();
        manifold.local_n1 = Vec3::ZERO;
        if let Some(half_space) = part.as_halfspace() {
            details::contact_manifold_halfspace_pfm(&pose, half_space, self, 0.0, within, manifold, false);
        } else if let Some((faces, rounding)) = part.as_polygonal_feature_map() {
            details::contact_manifold_pfm_pfm(&pose, faces, rounding, None, self, 0.0, None, within, manifold);
        }
        manifold.points.iter().for_each(|point| report(Gap::new(point.dist, manifold.local_n1, point.local_p1)));
    }

    /// The direction in which the rock clears a part on the whole of its `shift`, if it does.
    fn side_passed(&self, part: &dyn SupportMap, shift: Vec3) -> Option<Vec3> {
        let path = Path { rock: self, shift };
        match details::closest_points_support_map_support_map(&Isometry::IDENTITY, part, &path, f32::MAX) {
            ClosestPoints::WithinMargin(on_part, on_path) => (on_path - on_part).try_normalize(),
            _ => None,
        }
    }

    /// A separating plane that hinders the rock's `shift` less than that of the `closest` points does.
    fn kinder_plane(&self, part: &dyn Shape, skin: f32, closest: Gap, shift: Vec3, flush: f32) -> Option<Gap> {
        const ALIGNED: f32 = 0.999_999;
        let room = |gap: &Gap| gap.distance + shift.dot(gap.direction);
        let outline = part.as_support_map().filter(|_| room(&closest) < 0.0 && part.as_ball().is_none())?;
        let faces = match part.as_triangle() {
            Some(triangle) => [triangle.normal(), None, None],
            None => Vec3::AXES.map(Some),
        };
        let faces = faces.into_iter().flatten().flat_map(|normal| [normal, -normal]);
        let alongside = (shift.length() > flush).then(|| self.side_passed(outline, shift)).flatten();
        let planes = faces.chain(alongside).filter(|normal| (-0.1..ALIGNED).contains(&normal.dot(closest.direction)));
        planes
            .map(|normal| self.gap_from_plane(outline.local_support_point(normal) + normal * skin, normal))
            .filter(|plane| plane.distance > -flush && room(plane) + flush > room(&closest))
            .max_by(|a, b| room(a).total_cmp(&room(b)))
    }
}
