//! rapier's contacts with the ground. All other queries go to the dispatcher that the world had.

use glam::Vec3;
use rapier3d::{
    geometry::{ContactData, ContactManifold, ContactManifoldData, NarrowPhase},
    parry::{
        math::Pose,
        query::{
            ClosestPoints, Contact, ContactManifoldsWorkspace, NonlinearRigidMotion, PersistentQueryDispatcher,
            QueryDispatcher, ShapeCastHit, ShapeCastOptions, ShapeDistance, ShapeIntersection, Unsupported,
            details::{self, NormalConstraints, VoxelsShapeContactManifoldsWorkspace},
        },
        shape::{Ball, Shape, TrianglePseudoNormals},
    },
};

use super::{field::Field, polyhedron::Polyhedron};

/// No triangle has this number, so it tells our manifold from parry's.
const OUR_SUBSHAPE: u32 = u32::MAX;
/// No two shapes are this near, so only our dispatcher reports a contact at this distance.
const PROBE_DISTANCE: f32 = f32::NEG_INFINITY;

type Persistent<'a> = dyn PersistentQueryDispatcher<ContactManifoldData, ContactData> + 'a;

/// Does nothing if ours is in place. The caller may set another at any time, and serde drops it.
pub(super) fn install(narrow_phase: &mut NarrowPhase) {
    let (ball, apart) = (Ball::new(1.0), Pose::from_translation(Vec3::X * 3.0));
    let answer = narrow_phase.query_dispatcher().contact(&apart, &ball, &ball, PROBE_DISTANCE);
    if !matches!(answer, Ok(Some(contact)) if contact.dist == PROBE_DISTANCE) {
        // A narrow phase only lends its dispatcher, so a clone has to keep the old one alive.
        let previous = Box::new(narrow_phase.clone());
        narrow_phase.set_query_dispatcher(Dispatcher { previous: Previous::Kept(previous), visited: None });
    }
}

/// Methods that the previous dispatcher answers.
macro_rules! forward {
    ($($name:ident($($argument:ident: $type:ty),*) -> $result:ty;)*) => {$(
        fn $name(&self, $($argument: $type),*) -> Result<$result, Unsupported> {
            self.previous().$name($($argument),*)
        }
    )*};
}

enum Previous<'a> {
    Kept(Box<NarrowPhase>),
    Lent(&'a Persistent<'a>),
}

struct Dispatcher<'a> {
    previous: Previous<'a>,
    /// While parry visits the triangles of one of our heightfields: that, and whether it is second.
    visited: Option<(&'a Field<'a>, bool)>,
}

impl Dispatcher<'_> {
    fn previous(&self) -> &Persistent<'_> {
        match &self.previous {
            Previous::Kept(narrow_phase) => narrow_phase.query_dispatcher(),
            Previous::Lent(dispatcher) => *dispatcher,
        }
    }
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
            return self.previous().contact_manifolds(pose, first, second, prediction, manifolds, workspace);
        };
        let pose = if flipped { pose.inverse() } else { *pose };
        let Some(rock) = other.as_shape::<Polyhedron>().filter(|rock| field.is_smooth(pose.translation, rock.radius))
        else {
            let within = Dispatcher { previous: Previous::Lent(self.previous()), visited: Some((&field, flipped)) };
            let ground = field.shape;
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
        // rapier's solver holds indices into a pair's manifolds, and finds them anew only if the pair ends
        // its update with a workspace. Dropping manifolds without leaving one lets it read freed memory.
        // Any of parry's own kinds will do, since serde can load those.
        let are_parrys = manifolds.iter().any(|manifold| manifold.subshape1 != OUR_SUBSHAPE);
        *workspace = are_parrys.then(|| VoxelsShapeContactManifoldsWorkspace::<2>::new().into());
        if are_parrys {
            manifolds.clear();
        }
        manifolds.resize_with(1, ContactManifold::new);
        manifolds[0].subshape1 = OUR_SUBSHAPE;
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
        self.previous()
            .contact_manifold_convex_convex(pose, first, second, normals[0], normals[1], prediction, manifold)
    }
}

impl QueryDispatcher for Dispatcher<'_> {
    fn contact(
        &self,
        pose: &Pose,
        first: &dyn Shape,
        second: &dyn Shape,
        prediction: f32,
    ) -> Result<Option<Contact>, Unsupported> {
        if prediction == PROBE_DISTANCE {
            return Ok(Some(Contact::new(Vec3::ZERO, Vec3::ZERO, Vec3::X, Vec3::NEG_X, PROBE_DISTANCE)));
        }
        self.previous().contact(pose, first, second, prediction)
    }

    forward! {
        intersection_test(pose: &Pose, first: &dyn Shape, second: &dyn Shape) -> ShapeIntersection;
        distance(pose: &Pose, first: &dyn Shape, second: &dyn Shape) -> ShapeDistance;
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
    use rapier3d::parry::{
        bounding_volume::BoundingVolume,
        query::{DefaultQueryDispatcher, TypedWorkspaceData},
    };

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
            let (mut ours, mut workspace) = (Vec::new(), None::<ContactManifoldsWorkspace>);
            for _ in 0..2000 {
                let (rock, rotation) = random_rock(&mut random);
                let position = Vec3::new(random.random_range(-95.0..95.0), 0.0, random.random_range(-95.0..95.0));
                let clearance = rock.hull().clearance(crate::Pose { position, rotation }, rock.radius, ground);
                let pose = Pose::from_parts(position.with_y(random.random_range(-0.02..0.01) - clearance), rotation);
                let (relative, first, second): (_, &dyn Shape, &dyn Shape) =
                    if flipped { (pose.inverse(), &rock, field) } else { (pose, field, &rock) };

                let was_parrys = workspace.is_some() && ours.len() > 1;
                Dispatcher { previous: Previous::Lent(&DefaultQueryDispatcher), visited: None }
                    .contact_manifolds(&relative, first, second, PREDICTION, &mut ours, &mut workspace)
                    .unwrap();
                assert!(!was_parrys || workspace.is_some(), "rapier was not told of dropped manifolds");
                let kind = workspace.as_ref().map(|workspace| workspace.0.as_typed_workspace_data());
                assert!(!matches!(kind, Some(TypedWorkspaceData::Custom)), "serde could not load this");
                if !Field::of(field).unwrap().is_smooth(pose.translation, rock.radius) {
                    continue;
                }
                handovers += usize::from(was_parrys);

                // Triangle by triangle, since parry's own manifolds can miss the deepest corner.
                let mut parrys = PREDICTION;
                field.map_elements_in_local_aabb(&rock.compute_aabb(&pose).loosened(0.1), &mut |_, triangle| {
                    let contact = DefaultQueryDispatcher.contact(&pose, triangle, rock.scaled(), PREDICTION).unwrap();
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
