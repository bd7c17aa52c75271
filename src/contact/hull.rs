//! A shape at radius 1, laid out for the collision stages.

use std::array;

use glam::{Mat3A, Vec2, Vec3A};

use super::{
    body::Surface,
    lanes::{Indices, LANES, Lanes, Row},
    wide::{Vectors, each, lane_of},
};
use crate::landscape::{self, Cylinder, MAX_CORNERS, Mesh};

const GROUPS: usize = MAX_CORNERS / LANES;
/// A corner's index rides in these low bits of its distance, so one maximum finds both.
const INDEX_BITS: u32 = MAX_CORNERS as u32 - 1;
/// The share of a hull's area from which a face is a flat side.
const FLAT_SIDE: f32 = 0.12;

/// All the triangles of one plane.
pub(super) struct Face {
    pub normal: Vec3A,
    /// From the centre.
    pub distance: f32,
    /// Anticlockwise, seen from outside.
    pub corners: Vec<Vec3A>,
}

impl Face {
    /// Whether a point lies straight out from it, or straight in.
    pub fn covers(&self, point: Vec3A) -> bool {
        self.sides().all(|[from, to]| (to - from).cross(point - from).dot(self.normal) >= 0.0)
    }

    fn area(&self) -> f32 {
        self.sides().map(|[from, to]| from.cross(to).dot(self.normal)).sum::<f32>() / 2.0
    }

    fn sides(&self) -> impl Iterator<Item = [Vec3A; 2]> {
        self.corners.iter().zip(self.corners.iter().cycle().skip(1)).map(|(&from, &to)| [from, to])
    }
}

pub(super) struct Edge {
    pub ends: [Vec3A; 2],
    /// The bits of those two corners.
    pub corners: u32,
}

/// A sphere is one corner, rounded by its radius. A cylinder has 256 corners: a quarter of one rim, and
/// its mirror images.
#[repr(C, align(64))]
pub(super) struct Hull {
    /// x, y and z, eight corners at a time. Repeats fill the last group.
    groups: [[Row; 3]; GROUPS],
    /// The inverse inertia for a mass of 1: xx, yy, zz, xy, xz and yz, with two lanes to spare.
    pub inertia_row: Row,
    pub surface: Surface,
    /// One bit for each corner in `groups` that is no repeat.
    pub corner_bits: u32,
    pub inner_radius: f32,
    pub longest_edge: f32,
    pub is_sphere: bool,
    /// It is a box, a cylinder or the like, and no lump of many small facets.
    pub has_flat_sides: bool,
    pub cylinder: Option<Cylinder>,
    corners: [[f32; 4]; 256],
    pub inverse_inertia: Mat3A,
    /// The lowest and the highest corner of its bounding box.
    pub bounds: [Vec3A; 2],
    /// Of a cylinder, these and the edges are those of a prism.
    pub faces: Vec<Face>,
    face_normals: Vec<[Row; 3]>,
    pub edges: Vec<Edge>,
}

fn faces_of(mesh: &Mesh) -> Vec<Face> {
    const COPLANAR: f32 = 1e-4;
    let mut faces: Vec<Face> = Vec::new();
    for [a, b, c] in mesh.triangles() {
        let is_known = |face: &Face| [a, b, c].iter().all(|&corner| face.corners.contains(&corner.into()));
        let Some(normal) = (b - a).cross(c - a).try_normalize().filter(|_| !faces.iter().any(is_known)) else {
            continue;
        };
        let (normal, distance) = (Vec3A::from(normal), normal.dot(a));
        let all = mesh.positions.iter().map(|&corner| Vec3A::from(corner));
        let mut corners: Vec<Vec3A> = all.filter(|corner| corner.dot(normal) > distance - COPLANAR).collect();
        let middle = corners.iter().sum::<Vec3A>() / corners.len() as f32;
        let across = Vec3A::from(a) - middle;
        let angle = |corner: &Vec3A| normal.cross(across).dot(corner - middle).atan2(across.dot(corner - middle));
        corners.sort_by(|first, second| angle(first).total_cmp(&angle(second)));
        faces.push(Face { normal, distance, corners });
    }
    faces
}

/// Each edge once.
fn edges_of(mesh: &Mesh, faces: &[Face]) -> Vec<Edge> {
    let bit = |end: Vec3A| mesh.positions.iter().position(|&corner| corner == end.into()).map_or(0, |index| 1 << index);
    let sides = faces.iter().flat_map(Face::sides).filter(|[from, to]| from.to_array() < to.to_array());
    sides.map(|ends| Edge { ends, corners: bit(ends[0]) | bit(ends[1]) }).collect()
}

fn columns(vector: impl Fn(usize) -> Vec3A) -> [Row; 3] {
    array::from_fn(|axis| each(|lane| vector(lane)[axis]))
}

impl Hull {
    pub fn new(hull: &landscape::Hull) -> Self {
        let given = &hull.mesh().positions;
        let corner = |index: usize| match hull.cylinder {
            Some(Cylinder { radius, half_height }) => {
                let (step, mirrors) = (index % MAX_CORNERS, index / MAX_CORNERS);
                let rim = Vec2::from_angle((step as f32 + 0.5) / MAX_CORNERS as f32 * std::f32::consts::FRAC_PI_2);
                let signs = Vec3A::from([1, 2, 4].map(|bit| if mirrors & bit == 0 { 1.0 } else { -1.0 }));
                Vec3A::new(rim.x * radius, half_height, rim.y * radius) * signs
            }
            None => given.get(index).or(given.first()).map_or(Vec3A::ZERO, |&corner| corner.into()),
        };
        let (faces, inverse_inertia) = (faces_of(hull.mesh()), Mat3A::from(hull.inverse_inertia));
        let (edges, Mat3A { x_axis, y_axis, z_axis }) = (edges_of(hull.mesh(), &faces), inverse_inertia);
        let extents = |sign: f32| Vec3A::from(glam::Vec3::AXES.map(|axis| hull.extent(axis * sign) * sign));
        Self {
            groups: array::from_fn(|group| columns(|lane| corner(group * LANES + lane))),
            inertia_row: [x_axis.x, y_axis.y, z_axis.z, x_axis.y, x_axis.z, y_axis.z, 0.0, 0.0],
            surface: Surface::default(),
            corner_bits: u32::MAX.unbounded_shr((MAX_CORNERS - given.len()) as u32),
            inner_radius: hull.inner_radius,
            longest_edge: edges.iter().map(|edge| edge.ends[0].distance(edge.ends[1])).fold(0.0, f32::max),
            has_flat_sides: hull.cylinder.is_some()
                || given.len() < MAX_CORNERS * 3 / 4
                || faces.iter().any(|face| face.area() > FLAT_SIDE * hull.mesh().area()),
            is_sphere: hull.is_sphere(),
            cylinder: hull.cylinder,
            corners: array::from_fn(|index| corner(index).extend(0.0).to_array()),
            inverse_inertia,
            bounds: [extents(-1.0), extents(1.0)],
            face_normals: (faces.chunks(LANES))
                .map(|faces| columns(|lane| faces.get(lane).map_or(Vec3A::ZERO, |face| face.normal)))
                .collect(),
            faces,
            edges,
        }
    }

    /// It rolls without going over corners.
    #[inline(always)]
    pub fn rolls(&self) -> bool {
        self.is_sphere | self.cylinder.is_some()
    }

    #[inline(always)]
    pub fn corner(&self, index: usize) -> &[f32; 4] {
        &self.corners[index % self.corners.len()]
    }

    /// One bit for each corner that lies more than `least` along `direction`.
    #[inline(always)]
    pub fn corners_beyond<L: Lanes>(&self, lanes: L, direction: Vec3A, least: f32) -> u32 {
        let (direction, mut bits) = (Vectors::splat(lanes, direction), 0);
        for (index, group) in self.groups.iter().enumerate() {
            bits |= Vectors::load(lanes, group).dot(direction).is_above(least).bitmask() << (index * LANES);
        }
        bits & self.corner_bits
    }

    /// The face whose normal is nearest to `direction`.
    #[inline(always)]
    pub fn face_towards<L: Lanes>(&self, lanes: L, direction: Vec3A) -> &Face {
        const FACE_BITS: u32 = 2 * MAX_CORNERS as u32 - 1;
        let (direction, mut best) = (Vectors::splat(lanes, direction), lanes.zero());
        for (group, normals) in self.face_normals.iter().enumerate() {
            let alignment = Vectors::load(lanes, normals).dot(direction) & lanes.splat_bits(!FACE_BITS);
            best = best.max(alignment | lanes.load_bits(each(|lane| (group * LANES + lane) as u32)));
        }
        let best = best.to_bits().into_iter().fold(0, u32::max);
        &self.faces[(best & FACE_BITS) as usize]
    }
}

/// A hull in each lane.
#[derive(Clone, Copy)]
pub(super) struct Hulls<'a, L> {
    pub each: [&'a Hull; LANES],
    /// A mask.
    pub cylinders: L,
}

impl<L: Lanes> Hulls<'_, L> {
    /// How far each hull's corners reach along its direction, and the index of the one that does.
    /// The lanes take turns to scan their corners, and one transpose finishes all eight.
    #[inline(always)]
    pub fn support(&self, direction: Vectors<L>) -> (L, Indices) {
        let (lanes, Vectors(x, y, z)) = (self.cylinders, direction);
        let (mut scanned, mut mirrors) = (direction, lanes.zero());
        if self.cylinders.bitmask() != 0 {
            scanned = Vectors::select(self.cylinders, Vectors(x.abs(), y.abs(), z.abs()), direction);
            for (axis, along) in [x, y, z].into_iter().enumerate() {
                mirrors = mirrors | along.is_below(0.0) & self.cylinders & lanes.splat_bits((INDEX_BITS + 1) << axis);
            }
        }
        let (scanned, mut best) = (scanned.store(), [lanes; LANES]);
        for (lane, best) in best.iter_mut().enumerate() {
            let (direction, mut distances) = (Vectors::splat(lanes, lane_of(&scanned, lane)), [lanes; GROUPS]);
            for (group, distance) in distances.iter_mut().enumerate() {
                let along = Vectors::load(lanes, &self.each[lane].groups[group]).dot(direction);
                let indices = lanes.load_bits(each(|lane| (group * LANES + lane) as u32));
                *distance = along & lanes.splat_bits(!INDEX_BITS) | indices;
            }
            *best = distances[0].max(distances[1]).max(distances[2].max(distances[3]));
        }
        let best = L::greatest_of_each(best);
        (best & lanes.splat_bits(!INDEX_BITS), (best & lanes.splat_bits(INDEX_BITS) | mirrors).to_bits())
    }

    /// Only the low eight bits of an index count.
    #[inline(always)]
    pub fn corners(&self, indices: Indices) -> Vectors<L> {
        let mut points = [&[0.0; 4]; LANES];
        for (lane, point) in points.iter_mut().enumerate() {
            *point = self.each[lane].corner(indices[lane] as usize);
        }
        let [x, y, z] = self.cylinders.load_points(points);
        Vectors(x, y, z)
    }
}
