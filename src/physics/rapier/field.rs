//! Contacts between a rock and smooth ground, read straight off the rock's corners.
//!
//! parry runs GJK against every triangle under a rock, which is a third of a tick. Where the ground
//! is nearly a plane, only corners can touch it.

use glam::{Mat3, Vec3, Vec3Swizzles};
use rapier3d::{
    geometry::ContactManifold,
    parry::{
        math::Pose,
        query::TrackedContact,
        shape::{FeatureId, HeightField, HeightFieldFlags, PackedFeatureId, Shape, Triangle},
    },
};

use super::polyhedron::Polyhedron;
use crate::landscape::{Lattice, Samples};

/// A flag that parry does not use, by which the dispatcher knows our heightfields.
pub(super) const IS_GROUND: HeightFieldFlags = HeightFieldFlags::from_bits_retain(1 << 7);
/// Rise over run by which the triangles under a rock may differ. rapier merges such contacts too.
const MAX_BEND: f32 = 0.08;
/// Metres: bend times radius. A ridge between two corners then enters the rock by at most half this.
pub(super) const MAX_RIDGE: f32 = 0.015;
/// Radii above the lowest within which a corner is a contact too, since a tumble brings it down.
const BAND: f32 = 0.1;
/// The same for a rock that spans many cells, in metres above the ground.
const WIDE_BAND: f32 = 1.0;
/// The most points of a manifold that rapier solves.
const SOLVER_POINTS: usize = 4;
/// Metres within which corners are equally low.
const LEVEL: f32 = 0.001;

/// A square heightfield: the ground, or a dug tile of it. All points are in its frame.
pub(super) struct Field<'a> {
    pub shape: &'a HeightField,
    /// parry stores heights column by column, so here x and z are swapped.
    lattice: Lattice<'a>,
}

impl<'a> Field<'a> {
    /// `None` unless the shape is one of ours.
    pub fn of(shape: &'a dyn Shape) -> Option<Self> {
        let shape = shape.as_heightfield().filter(|shape| shape.flags().contains(IS_GROUND))?;
        let (samples, cells, size) = (Samples::Rows(shape.heights().data()), shape.ncols(), shape.scale().x);
        let lattice = Lattice { samples, cells, cells_per_metre: cells as f32 / size, half_size: size * 0.5 };
        Some(Self { shape, lattice })
    }

    /// Whether a triangle of it lies beside another heightfield.
    pub fn is_at_seam(&self, triangle: &Triangle) -> bool {
        !self.is_whole(triangle.center(), 0.5 / self.lattice.cells_per_metre)
    }

    pub fn height(&self, point: Vec3) -> f32 {
        self.surface(point).0
    }

    fn surface(&self, point: Vec3) -> (f32, Vec3) {
        let (height, normal) = self.lattice.surface(point.z, point.x);
        (height, normal.zyx())
    }

    /// Whether it has all cells within `reach` of a point.
    pub fn is_whole(&self, point: Vec3, reach: f32) -> bool {
        let columns = self.lattice.cells_near(point.x, reach);
        let is_whole = |row| columns.clone().all(|column| self.shape.cell_status(row, column).is_empty());
        point.xz().abs().max_element() + reach <= self.lattice.half_size
            && self.lattice.cells_near(point.z, reach).all(is_whole)
    }

    pub fn is_smooth(&self, centre: Vec3, radius: f32) -> bool {
        // parry would test a wide rock against thousands of triangles.
        self.lattice.is_wide(radius)
            || (self.is_whole(centre, radius)
                && self.lattice.bend(centre.z, centre.x, radius) <= MAX_BEND.min(MAX_RIDGE / radius))
    }

    /// The ground's normal under a rock, and one bit for each corner that is near the ground.
    fn low_corners(&self, rock: &Polyhedron, pose: &Pose, prediction: f32) -> (Vec3, u32) {
        let hull = rock.hull();
        if self.lattice.is_wide(rock.radius) {
            let (mut normals, mut low) = (Vec3::ZERO, 0);
            for (index, &corner) in hull.mesh().positions.iter().enumerate() {
                let point = pose.transform_point(corner * rock.radius);
                let (height, normal) = self.surface(point);
                if point.y - height < prediction + WIDE_BAND && self.is_whole(point, 0.0) {
                    (normals, low) = (normals + normal, low | 1 << index);
                }
            }
            return (normals.normalize_or(Vec3::Y), low);
        }
        let (height, up) = self.surface(pose.translation);
        let local_up = pose.rotation.conjugate() * up;
        let lowest = hull.span(local_up).0;
        let clearance = (pose.translation.y - height) * up.y + lowest * rock.radius;
        (up, if clearance < prediction + MAX_RIDGE { hull.corners_below(local_up, lowest + BAND) } else { 0 })
    }

    /// `pose` is in the ground's frame. The manifold has the ground first, unless `flipped`.
    pub fn touch(
        &self,
        rock: &Polyhedron,
        pose: &Pose,
        prediction: f32,
        flipped: bool,
        manifold: &mut ContactManifold,
    ) {
        let (hull, rotation) = (rock.hull(), Mat3::from_quat(pose.rotation));
        let (up, mut low) = self.low_corners(rock, pose, prediction);
        let local_up = rotation.transpose() * up;
        (manifold.local_n1, manifold.local_n2) = if flipped { (-local_up, up) } else { (up, -local_up) };

        let contact = |index: u32| {
            let corner = hull.mesh().positions[index as usize] * rock.radius;
            let point = pose.translation + rotation * corner;
            let gap = (point.y - self.lattice.triangle(point.z, point.x).0) * up.y;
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
