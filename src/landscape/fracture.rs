//! The pieces that a hull breaks into.
//!
//! They form a tree: the whole is cut in four, and each of those in three and in three again. A piece is a shape like
//! any other, so broken rocks share their meshes and colliders. Saves name a piece by its node, so the cuts must
//! never change. They use no random number and vary smoothly with the hull, so every machine finds the same ones.

use std::{ops::Range, sync::OnceLock};

use glam::{Mat3, Quat, Vec3, Vec4};

use super::{
    Hull, Mesh, Pose,
    hull::{MAX_CORNERS, planes},
    polytope::{self, Precision},
};

/// The whole, which is node 0, and its 4 + 12 + 36 pieces.
pub(crate) const NODES: usize = 53;
/// Those below this are cut.
const FIRST_LEAF: usize = 17;
/// A piece is this much of its cell's size, so that no two start in overlap.
const SHRINKAGE: f32 = 0.997;
/// The most corners that stand for a curved surface while it is cut.
const ROUND_CORNERS: usize = 160;

/// The directions in which the middles of a node's children lie. They are uneven, so that the cracks look natural.
const FOUR_WAYS: [Vec3; 4] = [
    Vec3::new(0.8, 0.45, 0.4),
    Vec3::new(0.3, -0.55, -0.78),
    Vec3::new(-0.82, 0.5, -0.28),
    Vec3::new(-0.3, -0.45, 0.72),
];
const THREE_WAYS: [Vec3; 3] = [Vec3::new(0.9, 0.3, 0.25), Vec3::new(-0.15, -0.8, -0.5), Vec3::new(-0.75, 0.5, 0.3)];

fn children(node: usize) -> Range<usize> {
    if node == 0 { 1..5 } else { 3 * node + 2..3 * node + 5 }
}

fn parent(node: usize) -> usize {
    node.saturating_sub(2) / 3
}

/// One node of the tree.
#[derive(Debug)]
pub(super) struct Piece {
    pub hull: Hull,
    /// In the frame of the whole, and in its radii.
    centre: Vec3,
    radius: f32,
    /// The normals of the faces along which it broke.
    cuts: Vec<Vec3>,
    /// To draw it from near, and from far.
    meshes: OnceLock<[Mesh; 2]>,
    /// Of a leaf: the piece that breaks in its place.
    stand_in: OnceLock<Fragment>,
}

/// A piece in the frame of a rock that breaks, and in that rock's radii.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Fragment {
    pub node: usize,
    pub centre: Vec3,
    pub rotation: Quat,
    pub radius: f32,
}

impl Fragment {
    /// Its pose in the world, within a rock that has this pose and radius.
    pub fn pose_in(&self, rock: Pose, radius: f32) -> Pose {
        Pose { position: rock.position + rock.rotation * self.centre * radius, rotation: rock.rotation * self.rotation }
    }
}

/// The pieces of one hull. Each is cut when it is first needed.
#[derive(Debug, Default)]
pub(super) struct Fracture {
    /// By the node that they are the children of.
    families: [OnceLock<Vec<Piece>>; FIRST_LEAF],
}

/// A hull with its pieces.
#[derive(Clone, Copy)]
pub(super) struct Tree<'a> {
    pub whole: &'a Hull,
    pub fracture: &'a Fracture,
}

impl<'a> Tree<'a> {
    /// `node` is not 0.
    pub fn piece(self, node: usize) -> &'a Piece {
        let parent = parent(node);
        let cut = || match parent {
            0 => split(self.whole, &[], &FOUR_WAYS),
            _ => {
                let Piece { hull, centre, radius, cuts, .. } = self.piece(parent);
                let place = |piece: Piece| Piece {
                    centre: centre + piece.centre * radius,
                    radius: piece.radius * radius,
                    ..piece
                };
                split(hull, cuts, &three_ways(parent)).into_iter().map(place).collect()
            }
        };
        &self.fracture.families[parent].get_or_init(cut)[node - children(parent).start]
    }

    /// What a node breaks into when it is hit at `point`. The child that is nearest to the point is cut again, down
    /// to the leaves. It is empty if a fragment's radius would be under `least_radius`.
    pub fn fragments(self, node: usize, point: Vec3, least_radius: f32) -> Vec<Fragment> {
        if node >= FIRST_LEAF {
            let Fragment { node, rotation, radius: scale, .. } = self.stand_in(node);
            let parts = self.fragments(node, rotation.conjugate() * point / scale, least_radius / scale);
            let place = |part: Fragment| Fragment {
                centre: rotation * part.centre * scale,
                rotation,
                radius: part.radius * scale,
                ..part
            };
            return parts.into_iter().map(place).collect();
        }
        let (origin, scale) =
            if node == 0 { (Vec3::ZERO, 1.0) } else { (self.piece(node).centre, self.piece(node).radius) };
        let fragment = |node: usize| {
            let piece = self.piece(node);
            let (centre, radius) = ((piece.centre - origin) / scale, piece.radius / scale);
            Fragment { node, centre, rotation: Quat::IDENTITY, radius: radius * SHRINKAGE }
        };
        let (mut fragments, mut struck) = (Vec::<Fragment>::new(), node);
        while struck < FIRST_LEAF {
            let mut parts: Vec<Fragment> = children(struck).map(fragment).collect();
            if parts.iter().any(|part| part.radius < least_radius) {
                break;
            }
            fragments.retain(|fragment| fragment.node != struck);
            parts.sort_by(|a, b| a.centre.distance(point).total_cmp(&b.centre.distance(point)));
            struck = parts[0].node;
            fragments.append(&mut parts);
        }
        fragments
    }

    /// Of the pieces that have children, the one that sticks out of a leaf the least, when it is scaled to the leaf's
    /// volume and their principal axes are lined up.
    fn stand_in(self, leaf: usize) -> Fragment {
        let Piece { hull: outer, stand_in, .. } = self.piece(leaf);
        *stand_in.get_or_init(|| {
            let (faces, axes): (Vec<_>, _) = (planes(outer.mesh()).collect(), principal_axes(outer));
            let fits = |node: usize| {
                let inner = &self.piece(node).hull;
                let (radius, from_axes) =
                    (libm::cbrtf(outer.volume() / inner.volume()), principal_axes(inner).conjugate());
                [Vec4::X, Vec4::Y, Vec4::Z, Vec4::W].map(|half_turn| {
                    let rotation = (axes * Quat::from_vec4(half_turn) * from_axes).normalize();
                    let beyond = |&(normal, distance): &(Vec3, f32)| {
                        inner.extent(rotation.conjugate() * normal) * radius - distance
                    };
                    (
                        faces.iter().map(beyond).fold(0.0, f32::max),
                        Fragment { node, centre: Vec3::ZERO, rotation, radius },
                    )
                })
            };
            (1..FIRST_LEAF).flat_map(fits).min_by(|a, b| a.0.total_cmp(&b.0)).expect("there are pieces").1
        })
    }
}

/// Of a hull's mass about its centre.
fn covariance(hull: &Hull) -> Mat3 {
    Mat3::IDENTITY * trace(hull.inertia()) / 2.0 - hull.inertia()
}

fn trace(matrix: Mat3) -> f32 {
    matrix.x_axis.x + matrix.y_axis.y + matrix.z_axis.z
}

/// It turns x to the direction in which a hull is longest, and y to the next. They are found by power iteration.
fn principal_axes(hull: &Hull) -> Quat {
    let covariance = covariance(hull);
    let longest_across = |other: Vec3, start: Vec3| {
        (0..24).fold(start, |axis, _| {
            let next = covariance * axis;
            (next - other * next.dot(other)).normalize_or(axis)
        })
    };
    let first = longest_across(Vec3::ZERO, FOUR_WAYS[0]);
    let second = longest_across(first, first.any_orthonormal_vector());
    Quat::from_mat3(&Mat3::from_cols(first, second, first.cross(second))).normalize()
}

/// Each node has them along other axes.
fn three_ways(node: usize) -> [Vec3; 3] {
    THREE_WAYS.map(|way| Vec3::from([0, 1, 2].map(|axis| way[(axis + node) % 3])))
}

/// Cuts a hull into the Voronoi cells of one site for each of the `ways`. The pieces are in its frame.
fn split(hull: &Hull, old_cuts: &[Vec3], ways: &[Vec3]) -> Vec<Piece> {
    // Every convex body holds the points within 1.29 standard deviations of its centre, so no cell is empty.
    const DEVIATIONS: f32 = 1.25;
    // The sites spread as the mass does, so a long hull breaks across its length.
    let spread = covariance(hull) * (DEVIATIONS / trace(covariance(hull)).sqrt());
    let sites: Vec<Vec3> = ways.iter().map(|&way| spread * way).collect();
    let outline = if hull.is_sphere() { &ball() } else { hull.mesh() };

    let cell = |site: Vec3| {
        let (mut cell, mut cuts) = (outline.clone(), old_cuts.to_vec());
        for &other in sites.iter().filter(|&&other| other != site) {
            let normal = (other - site).normalize();
            cell =
                enclose(&clip(&cell, normal, normal.dot(site.midpoint(other))), ROUND_CORNERS, Precision::EXACT_CELL);
            cuts.push(normal);
        }
        let mut cell = enclose(&cell.positions, MAX_CORNERS, Precision::PIECE);
        let centre = cell.centre_of_mass();
        let radius = cell.positions.iter().map(|corner| corner.distance(centre)).fold(0.0, f32::max);
        cell.recentre(centre, radius.recip());
        let hull = Hull::new(&cell, Vec3::ONE);
        Piece { hull, centre, radius, cuts, meshes: OnceLock::new(), stand_in: OnceLock::new() }
    };
    sites.iter().copied().map(cell).collect()
}

fn enclose(points: &[Vec3], max_corners: usize, precision: Precision) -> Mesh {
    polytope::enclose_with(points, max_corners, precision).expect("a cell holds the surroundings of its site")
}

/// The corners of the part of a convex solid that lies less than `offset` along `normal`.
fn clip(solid: &Mesh, normal: Vec3, offset: f32) -> Vec<Vec3> {
    // The sine of the angle within which two triangles are one face.
    const COPLANAR: f32 = 2e-3;
    let height = |corner: Vec3| corner.dot(normal) - offset;
    let edges = solid.triangles().flat_map(|[a, b, c]| [(a, b, c), (b, c, a), (c, a, b)]);
    let facing = |(from, to, third): (Vec3, Vec3, Vec3)| (to - from).cross(third - from).normalize_or_zero();
    // A face's diagonal would give a point in the middle of an edge, and so a triangle with no area.
    let is_diagonal = |&edge: &(Vec3, Vec3, Vec3)| {
        let twin = edges.clone().find(|twin| (twin.1, twin.0) == (edge.0, edge.1));
        twin.is_some_and(|twin| facing(twin).distance(facing(edge)) < COPLANAR)
    };
    let leaving = edges.clone().filter(|&(from, to, _)| height(from) <= 0.0 && height(to) > 0.0);
    let crossings = (leaving.filter(|edge| !is_diagonal(edge)))
        .map(|(from, to, _)| from.lerp(to, height(from) / (height(from) - height(to))));
    solid.positions.iter().copied().filter(|&corner| height(corner) <= 0.0).chain(crossings).collect()
}

/// A polyhedron within the unit sphere, with its corners on a Fibonacci spiral.
fn ball() -> Mesh {
    const GOLDEN_ANGLE: f32 = 2.399_963;
    let corner = |index: usize| {
        let (height, angle) = (1.0 - (2 * index + 1) as f32 / ROUND_CORNERS as f32, index as f32 * GOLDEN_ANGLE);
        let across = (1.0 - height * height).sqrt();
        Vec3::new(libm::cosf(angle) * across, height, libm::sinf(angle) * across)
    };
    enclose(&(0..ROUND_CORNERS).map(corner).collect::<Vec<_>>(), ROUND_CORNERS, Precision::EXACT_CELL)
}

impl Piece {
    /// The two finest levels are its hull, with flat faces. The others are an icosahedron that is fitted to that.
    pub fn mesh(&self, level: usize) -> &Mesh {
        // The cosine within which a triangle lies along a cut.
        const ALONG_CUT: f32 = 0.998;
        let make = || {
            let outline = self.hull.mesh();
            let corners: Vec<Vec3> = outline.triangles().flatten().collect();
            let mut near = Mesh::smooth(corners, (0..outline.indices.len() as u32).collect());
            let is_fresh = |normal: &Vec3| self.cuts.iter().any(|cut| cut.dot(*normal) > ALONG_CUT);
            near.is_fresh = near.normals.iter().map(is_fresh).collect();

            let mut far = Mesh::icosahedron_within(outline);
            far.recentre(Vec3::ZERO, (outline.area() / far.area()).sqrt());
            far.positions.iter_mut().for_each(|corner| *corner = corner.clamp_length_max(1.0));
            let is_fresh = |&corner: &Vec3| self.cuts.iter().any(|&cut| cut.dot(corner) > self.hull.extent(cut));
            far.is_fresh = far.positions.iter().map(is_fresh).collect();
            [near, far]
        };
        &self.meshes.get_or_init(make)[level / 2]
    }
}
