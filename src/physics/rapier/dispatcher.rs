//! Contacts between a rock and smooth ground, read straight off the rock's corners.
//!
//! parry runs GJK against every triangle under a rock, which is a third of a tick. Where the ground
//! is nearly a plane, only corners can touch it. All other queries go to parry.

use glam::{Mat3, Vec3};
use rapier3d::{
    geometry::{ContactData, ContactManifold, ContactManifoldData},
    parry::{
        math::Pose,
        query::{
            ClosestPoints, Contact, ContactManifoldsWorkspace, DefaultQueryDispatcher, NonlinearRigidMotion,
            PersistentQueryDispatcher, QueryDispatcher, ShapeCastHit, ShapeCastOptions, ShapeDistance,
            ShapeIntersection, TrackedContact, TypedWorkspaceData, Unsupported, WorkspaceData,
            details::NormalConstraints,
        },
        shape::{FeatureId, PackedFeatureId, Shape, SharedShape},
    },
};

use super::polyhedron::Polyhedron;
use crate::landscape::Ground;

/// Rise over run by which the triangles under a rock may differ. rapier merges such contacts too.
const MAX_BEND: f32 = 0.08;
/// Metres: bend times radius. A ridge between two corners then enters the rock by at most half this.
const MAX_RIDGE: f32 = 0.015;
/// Radii above the lowest within which a corner is a contact too, since a tumble brings it down.
const BAND: f32 = 0.1;
/// The same for a rock that spans many cells, in metres above the ground.
const WIDE_BAND: f32 = 1.0;
/// The most points of a manifold that rapier solves.
const SOLVER_POINTS: usize = 4;
/// Metres within which corners are equally low.
const LEVEL: f32 = 0.001;

/// Methods that parry's own dispatcher answers.
macro_rules! forward {
    ($($name:ident($($argument:ident: $type:ty),*) -> $result:ty;)*) => {$(
        fn $name(&self, $($argument: $type),*) -> Result<$result, Unsupported> {
            DefaultQueryDispatcher.$name($($argument),*)
        }
    )*};
}

/// The workspace of a pair for the one step in which our manifold replaces parry's.
///
/// rapier's solver holds indices into a pair's manifolds, and finds them anew only if the pair ends
/// its update with a workspace. Dropping manifolds without leaving one lets it read freed memory.
#[derive(Clone)]
struct Replaced;

impl WorkspaceData for Replaced {
    fn as_typed_workspace_data(&self) -> TypedWorkspaceData<'_> {
        TypedWorkspaceData::Custom
    }

    fn clone_dyn(&self) -> Box<dyn WorkspaceData> {
        Box::new(Self)
    }
}

pub(super) struct Dispatcher {
    pub ground: Ground,
    /// The same ground, as rapier has it.
    pub heightfield: SharedShape,
}

impl Dispatcher {
    /// The rock in a pair, if the other shape is the ground.
    fn rock_on_ground<'a>(&self, ground: &dyn Shape, rock: &'a dyn Shape) -> Option<&'a Polyhedron> {
        std::ptr::addr_eq(ground, &*self.heightfield).then(|| rock.as_shape()).flatten()
    }

    fn is_smooth(&self, centre: Vec3, radius: f32) -> bool {
        // parry would test a wide rock against thousands of triangles.
        self.ground.is_wide(radius)
            || self.ground.bend_within(centre.x, centre.z, radius) <= MAX_BEND.min(MAX_RIDGE / radius)
    }

    /// The ground's normal under a rock, and one bit for each corner that is near the ground.
    fn low_corners(&self, rock: &Polyhedron, pose: &Pose, prediction: f32) -> (Vec3, u32) {
        let hull = rock.hull();
        if self.ground.is_wide(rock.radius) {
            let (mut normals, mut low) = (Vec3::ZERO, 0);
            for (index, &corner) in hull.mesh().positions.iter().enumerate() {
                let point = pose.transform_point(corner * rock.radius);
                let (height, normal) = self.ground.surface(point.x, point.z);
                if point.y - height < prediction + WIDE_BAND {
                    (normals, low) = (normals + normal, low | 1 << index);
                }
            }
            return (normals.normalize_or(Vec3::Y), low);
        }
        let (height, up) = self.ground.surface(pose.translation.x, pose.translation.z);
        let local_up = pose.rotation.conjugate() * up;
        let lowest = hull.span(local_up).0;
        let clearance = (pose.translation.y - height) * up.y + lowest * rock.radius;
        (up, if clearance < prediction + MAX_RIDGE { hull.corners_below(local_up, lowest + BAND) } else { 0 })
    }

    /// `pose` is in the ground's frame. The manifold has the ground first, unless `flipped`.
    fn touch(&self, rock: &Polyhedron, pose: &Pose, prediction: f32, flipped: bool, manifold: &mut ContactManifold) {
        let (hull, rotation) = (rock.hull(), Mat3::from_quat(pose.rotation));
        let (up, mut low) = self.low_corners(rock, pose, prediction);
        let local_up = rotation.transpose() * up;
        (manifold.local_n1, manifold.local_n2) = if flipped { (-local_up, up) } else { (up, -local_up) };

        let contact = |index: u32| {
            let corner = hull.mesh().positions[index as usize] * rock.radius;
            let point = pose.translation + rotation * corner;
            let gap = (point.y - self.ground.height(point.x, point.z)) * up.y;
            let id = PackedFeatureId::vertex(index);
            TrackedContact::flipped(point - up * gap, corner, id, id, gap, flipped)
        };
        // A corner that stays low keeps its impulse, which warm-starts the solver.
        let points = &mut manifold.points;
        points.retain_mut(|point| {
            let FeatureId::Vertex(index @ ..u32::BITS) = point.fid1.unpack() else { return false };
            let stays = low >> index & 1 == 1;
            low &= !(1 << index);
            stays.then(|| point.copy_geometry_from(contact(index))).is_some()
        });
        while low != 0 {
            points.push(contact(low.trailing_zeros()));
            low &= low - 1;
        }
        // Of more, rapier takes those farthest apart, and may miss the ones that bear the rock.
        if points.len() > SOLVER_POINTS {
            points.sort_unstable_by(|a, b| a.dist.total_cmp(&b.dist));
            let level = points[0].dist + LEVEL;
            points.truncate(points.partition_point(|point| point.dist < level).max(SOLVER_POINTS));
        }
    }
}

impl PersistentQueryDispatcher<ContactManifoldData, ContactData> for Dispatcher {
    fn contact_manifolds(
        &self,
        pose: &Pose,
        first: &dyn Shape,
        second: &dyn Shape,
        prediction: f32,
        manifolds: &mut Vec<ContactManifold>,
        workspace: &mut Option<ContactManifoldsWorkspace>,
    ) -> Result<(), Unsupported> {
        let straight = self.rock_on_ground(first, second).map(|rock| (rock, *pose, false));
        let pair = straight.or_else(|| self.rock_on_ground(second, first).map(|rock| (rock, pose.inverse(), true)));
        let Some((rock, pose, flipped)) = pair.filter(|(rock, pose, _)| self.is_smooth(pose.translation, rock.radius))
        else {
            return DefaultQueryDispatcher.contact_manifolds(pose, first, second, prediction, manifolds, workspace);
        };
        // rapier drops the workspace of a collider whose shape was set, and keeps its manifolds.
        let are_parrys = workspace.take().is_some_and(|old| !old.0.is::<Replaced>()) || manifolds.len() > 1;
        if are_parrys {
            manifolds.clear();
            *workspace = Some(Replaced.into());
        }
        manifolds.resize_with(1, ContactManifold::new);
        self.touch(rock, &pose, prediction, flipped, &mut manifolds[0]);
        Ok(())
    }

    forward! {
        contact_manifold_convex_convex(
            pose: &Pose,
            first: &dyn Shape,
            second: &dyn Shape,
            first_normals: Option<&dyn NormalConstraints>,
            second_normals: Option<&dyn NormalConstraints>,
            prediction: f32,
            manifold: &mut ContactManifold
        ) -> ();
    }
}

impl QueryDispatcher for Dispatcher {
    forward! {
        intersection_test(pose: &Pose, first: &dyn Shape, second: &dyn Shape) -> ShapeIntersection;
        distance(pose: &Pose, first: &dyn Shape, second: &dyn Shape) -> ShapeDistance;
        contact(pose: &Pose, first: &dyn Shape, second: &dyn Shape, prediction: f32) -> Option<Contact>;
        closest_points(pose: &Pose, first: &dyn Shape, second: &dyn Shape, limit: f32) -> ClosestPoints;
        cast_shapes(
            pose: &Pose, velocity: Vec3, first: &dyn Shape, second: &dyn Shape, options: ShapeCastOptions
        ) -> Option<ShapeCastHit>;
        cast_shapes_nonlinear(
            first_motion: &NonlinearRigidMotion,
            first: &dyn Shape,
            second_motion: &NonlinearRigidMotion,
            second: &dyn Shape,
            start: f32,
            end: f32,
            stop_at_penetration: bool
        ) -> Option<ShapeCastHit>;
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;
    use rapier3d::parry::bounding_volume::BoundingVolume;

    use super::*;
    use crate::{
        landscape::{Purpose, stream},
        physics::rapier::{heightfield, polyhedron::tests::random_rock},
    };

    /// Metres: rapier's default.
    const PREDICTION: f32 = 0.02;

    fn deepest(manifolds: &[ContactManifold]) -> f32 {
        manifolds.iter().flat_map(|manifold| &manifold.points).map(|point| point.dist).fold(PREDICTION, f32::min)
    }

    /// One pair is carried from pose to pose, so it also passes between smooth and bent ground.
    #[test]
    fn contacts_agree_with_parrys_and_dropped_manifolds_leave_a_workspace() {
        let ground = Ground::hills(200.0, 12.0, 19).unwrap();
        let dispatcher = Dispatcher { heightfield: heightfield(&ground), ground };
        let (ground, field) = (&dispatcher.ground, &*dispatcher.heightfield);
        let mut random = stream(1, Purpose::Spawn, 0);
        let mut handovers = 0;
        for flipped in [false, true] {
            let (mut ours, mut workspace) = (Vec::new(), None);
            for _ in 0..2000 {
                let (rock, rotation) = random_rock(&mut random);
                let position = Vec3::new(random.random_range(-95.0..95.0), 0.0, random.random_range(-95.0..95.0));
                let clearance = rock.hull().clearance(crate::Pose { position, rotation }, rock.radius, ground);
                let pose = Pose::from_parts(position.with_y(random.random_range(-0.02..0.01) - clearance), rotation);
                let (relative, first, second): (_, &dyn Shape, &dyn Shape) =
                    if flipped { (pose.inverse(), &rock, field) } else { (pose, field, &rock) };

                let was_parrys = workspace.is_some() && ours.len() > 1;
                dispatcher.contact_manifolds(&relative, first, second, PREDICTION, &mut ours, &mut workspace).unwrap();
                assert!(!was_parrys || workspace.is_some(), "rapier was not told of dropped manifolds");
                if !dispatcher.is_smooth(pose.translation, rock.radius) {
                    continue;
                }
                handovers += usize::from(was_parrys);

                // Triangle by triangle, since parry's own manifolds can miss the deepest corner.
                let mut parrys = PREDICTION;
                let triangles = field.as_heightfield().unwrap();
                triangles.map_elements_in_local_aabb(&rock.compute_aabb(&pose).loosened(0.1), &mut |_, triangle| {
                    let contact = DefaultQueryDispatcher.contact(&pose, triangle, &rock.scaled, PREDICTION).unwrap();
                    parrys = contact.map_or(parrys, |contact| contact.dist.min(parrys));
                });
                assert!((deepest(&ours) - parrys).abs() < MAX_RIDGE / 2.0, "{} against {parrys}", deepest(&ours));
                let up = if flipped { ours[0].local_n2 } else { ours[0].local_n1 };
                assert_eq!(up, ground.surface(position.x, position.z).1);
            }
        }
        assert!(handovers > 100, "only {handovers} pairs passed from bent to smooth ground");
    }
}
