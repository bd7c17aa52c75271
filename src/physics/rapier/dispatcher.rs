//! rapier's contacts with the ground. All other queries go to parry.

use glam::Vec3;
use rapier3d::{
    geometry::{ContactData, ContactManifold, ContactManifoldData},
    parry::{
        math::Pose,
        query::{
            ClosestPoints, Contact, ContactManifoldsWorkspace, DefaultQueryDispatcher, NonlinearRigidMotion,
            PersistentQueryDispatcher, QueryDispatcher, ShapeCastHit, ShapeCastOptions, ShapeDistance,
            ShapeIntersection, TypedWorkspaceData, Unsupported, WorkspaceData,
            details::{self, NormalConstraints},
        },
        shape::{Shape, TrianglePseudoNormals},
    },
};

use super::{field::Field, polyhedron::Polyhedron};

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

#[derive(Default)]
pub(super) struct Dispatcher<'a> {
    /// While parry visits the triangles of one of our heightfields: that, and whether it is second.
    visited: Option<(&'a Field<'a>, bool)>,
}

impl PersistentQueryDispatcher<ContactManifoldData, ContactData> for Dispatcher<'_> {
    fn contact_manifolds(
        &self,
        pose: &Pose,
        first: &dyn Shape,
        second: &dyn Shape,
        prediction: f32,
        manifolds: &mut Vec<ContactManifold>,
        workspace: &mut Option<ContactManifoldsWorkspace>,
    ) -> Result<(), Unsupported> {
        let flipped = Field::of(first).is_none();
        let (ground, other) = if flipped { (second, first) } else { (first, second) };
        let Some(field) = Field::of(ground).filter(|_| other.as_trimesh().is_none()) else {
            return DefaultQueryDispatcher.contact_manifolds(pose, first, second, prediction, manifolds, workspace);
        };
        let pose = if flipped { pose.inverse() } else { *pose };
        let Some(rock) = other.as_shape::<Polyhedron>().filter(|rock| field.is_smooth(pose.translation, rock.radius))
        else {
            let (within, ground) = (Dispatcher { visited: Some((&field, flipped)) }, field.shape);
            match other.as_composite_shape() {
                Some(parts) => details::contact_manifolds_heightfield_composite_shape(
                    &within,
                    &pose,
                    &pose.inverse(),
                    ground,
                    parts,
                    prediction,
                    manifolds,
                    workspace,
                    flipped,
                ),
                None => details::contact_manifolds_heightfield_shape(
                    &within, &pose, ground, other, prediction, manifolds, workspace, flipped,
                ),
            }
            return Ok(());
        };
        // rapier drops the workspace of a collider whose shape was set, and keeps its manifolds.
        let are_parrys = workspace.take().is_some_and(|old| !old.0.is::<Replaced>()) || manifolds.len() > 1;
        if are_parrys {
            manifolds.clear();
            *workspace = Some(Replaced.into());
        }
        manifolds.resize_with(1, ContactManifold::new);
        field.touch(rock, &pose, prediction, flipped, &mut manifolds[0]);
        Ok(())
    }

    /// parry takes the edge of a heightfield for a real one, which would trip all that slides from one
    /// tile to the next. There only a triangle's face may push.
    fn contact_manifold_convex_convex(
        &self,
        pose: &Pose,
        first: &dyn Shape,
        second: &dyn Shape,
        first_normals: Option<&dyn NormalConstraints>,
        second_normals: Option<&dyn NormalConstraints>,
        prediction: f32,
        manifold: &mut ContactManifold,
    ) -> Result<(), Unsupported> {
        let at_seam = self.visited.and_then(|(field, flipped)| {
            let triangle = if flipped { second } else { first }.as_triangle()?;
            let face = triangle.normal().filter(|_| field.is_at_seam(triangle))?;
            Some((TrianglePseudoNormals { face, edges: [face; 3], two_sided: false }, flipped))
        });
        let mut normals = [first_normals, second_normals];
        if let Some((face_only, flipped)) = &at_seam {
            normals[usize::from(*flipped)] = Some(face_only);
        }
        DefaultQueryDispatcher
            .contact_manifold_convex_convex(pose, first, second, normals[0], normals[1], prediction, manifold)
    }
}

impl QueryDispatcher for Dispatcher<'_> {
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
        landscape::{Ground, Purpose, stream},
        physics::rapier::{field::MAX_RIDGE, polyhedron::tests::random_rock, terrain::heightfield},
    };

    /// Metres: rapier's default.
    const PREDICTION: f32 = 0.02;

    fn deepest(manifolds: &[ContactManifold]) -> f32 {
        manifolds.iter().flat_map(|manifold| &manifold.points).map(|point| point.dist).fold(PREDICTION, f32::min)
    }

    /// One pair is carried from pose to pose, so it also passes between smooth and bent ground.
    #[test]
    fn contacts_agree_with_parrys_and_dropped_manifolds_leave_a_workspace() {
        let ground = &Ground::hills(200.0, 12.0, 19).unwrap();
        let field = &heightfield(ground, (0, 0), ground.points() - 1);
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
                Dispatcher::default()
                    .contact_manifolds(&relative, first, second, PREDICTION, &mut ours, &mut workspace)
                    .unwrap();
                assert!(!was_parrys || workspace.is_some(), "rapier was not told of dropped manifolds");
                if !Field::of(field).unwrap().is_smooth(pose.translation, rock.radius) {
                    continue;
                }
                handovers += usize::from(was_parrys);

                // Triangle by triangle, since parry's own manifolds can miss the deepest corner.
                let mut parrys = PREDICTION;
                field.map_elements_in_local_aabb(&rock.compute_aabb(&pose).loosened(0.1), &mut |_, triangle| {
                    let contact = DefaultQueryDispatcher.contact(&pose, triangle, &rock.scaled, PREDICTION).unwrap();
                    parrys = contact.map_or(parrys, |contact| contact.dist.min(parrys));
                });
                assert!((deepest(&ours) - parrys).abs() < MAX_RIDGE / 2.0, "{} against {parrys}", deepest(&ours));
                let up = if flipped { ours[0].local_n2 } else { ours[0].local_n1 };
                assert!(up.abs_diff_eq(ground.surface(position.x, position.z).1, 1e-6));
            }
        }
        assert!(handovers > 100, "only {handovers} pairs passed from bent to smooth ground");
    }
}
