use std::sync::Arc;

use glam::{Vec2, Vec3};
use rayon::prelude::*;

use super::{
    Cylinder, Fragment, Hull, Material, Mesh, Purpose,
    carving::Carving,
    fracture::{Fracture, NODES, Tree},
    hull, polytope, stream,
};
use crate::{
    error::Error,
    limits::{check, check_vector},
};

/// The proportions that each shape comes in. The first is the shape as it was given.
const SQUASHES: [Vec3; Shapes::VARIANTS] =
    [Vec3::ONE, Vec3::new(1.0, 0.72, 0.9), Vec3::new(1.0, 0.58, 0.82), Vec3::new(1.0, 0.68, 0.7)];

/// A rock's form at radius 1: four meshes to draw, and a collider for each squash.
///
/// ```
/// # use rockfield::{*, glam::Vec3, hecs::World, rapier3d::prelude::PhysicsWorld};
/// let wood = Material::new(600.0, 0.5, 0.3);
/// let plank = Shape::cuboid(Vec3::new(2.0, 0.05, 0.2))?.made_of(wood).unscattered();
/// let shapes = Shapes::new(vec![Shape::sphere(), plank])?;
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Shape {
    meshes: Arc<[Mesh; Shapes::LEVELS]>,
    hulls: [Hull; Shapes::VARIANTS],
    /// Of each hull.
    fractures: Arc<[Fracture; Shapes::VARIANTS]>,
    pub(crate) material: Option<Material>,
    is_scattered: bool,
    is_anchored: bool,
}

impl Shape {
    fn plain(meshes: [Mesh; Shapes::LEVELS], hulls: [Hull; Shapes::VARIANTS]) -> Self {
        let (meshes, fractures) = (Arc::new(matched(meshes)), Arc::default());
        Self { meshes, hulls, fractures, material: None, is_scattered: true, is_anchored: false }
    }

    /// A box, which is never squashed. It has this `size` at a radius of half its diagonal.
    pub fn cuboid(size: Vec3) -> Result<Self, Error> {
        check_vector("size", size, 1e9)?;
        check("size", size.min_element(), 0.0..=1e9)?;
        let corner = |bits: u8| Vec3::from([1, 2, 4].map(|bit| f32::from(bits & bit > 0))) * size;
        Ok(Self::convex(&std::array::from_fn::<_, 8, _>(|bits| corner(bits as u8)))?.unsquashed())
    }

    /// An exact cylinder about the y axis, which is never squashed. It has these measures at a radius
    /// of `radius.hypot(height / 2.0)`.
    pub fn cylinder(radius: f32, height: f32) -> Result<Self, Error> {
        const DRAWN_SIDES: usize = 48;
        check("radius", radius, 0.0..=1e9)?;
        check("height", height, 0.0..=1e9)?;
        let [radius, half_height] = Vec2::new(radius, height / 2.0).normalize().to_array();
        let prism = |sides: usize| {
            let rim =
                (0..sides).map(|side| Vec2::from_angle(side as f32 / sides as f32 * std::f32::consts::TAU) * radius);
            rim.flat_map(|rim| [-half_height, half_height].map(|y| Vec3::new(rim.x, y, rim.y))).collect::<Vec<_>>()
        };
        let outline = polytope::enclose(&prism(hull::MAX_CORNERS / 2), hull::MAX_CORNERS).ok_or(Error::FlatShape)?;
        let hull = Hull::round(&outline, Cylinder { radius, half_height });
        Ok(Self { hulls: SQUASHES.map(|_| hull.clone()), ..Self::convex(&prism(DRAWN_SIDES))? })
    }

    /// The same shape, made of this in place of [`Settings::material`](crate::Settings::material).
    pub fn made_of(self, material: Material) -> Self {
        Self { material: Some(material), ..self }
    }

    /// The same shape, with its true proportions in every variant.
    pub fn unsquashed(self) -> Self {
        Self { hulls: SQUASHES.map(|_| self.hulls[0].clone()), fractures: Arc::default(), ..self }
    }

    /// The same shape, which a rock gets only if its `RockState` or its `Scatter` names it.
    pub fn unscattered(self) -> Self {
        Self { is_scattered: false, ..self }
    }

    /// The same shape as a tree or a post: its rocks never move, and need no support. They are
    /// scattered upright.
    pub fn anchored(self) -> Self {
        Self { is_anchored: true, ..self }
    }

    /// An exact sphere.
    pub fn sphere() -> Self {
        let [mut fine, coarse] = Carving::sphere().meshes();
        fine.positions.clone_from(&fine.normals);
        let (icosahedron, cube) = (Mesh::icosahedron(|_| 1.0), fine.bounding_box());
        Self::plain([fine, coarse, icosahedron, cube], SQUASHES.map(|_| Hull::sphere()))
    }

    /// The convex hull of `points`, in any units. The shape is centred on its centre of mass and
    /// scaled to radius 1, and its collider keeps the 32 corners that matter most.
    pub fn convex(points: &[Vec3]) -> Result<Self, Error> {
        const FINE_CORNERS: usize = 256;
        let enclose = |corners| polytope::enclose(points, corners).ok_or(Error::FlatShape);
        let [fine, coarse] = [enclose(FINE_CORNERS)?, enclose(hull::MAX_CORNERS)?].map(|mesh| {
            let positions: Vec<Vec3> = mesh.triangles().flatten().collect();
            Mesh::smooth(positions, (0..mesh.indices.len() as u32).collect())
        });
        Self::from_meshes(vec![fine, coarse])
    }

    /// A shape that is drawn with one to four meshes of yours, finest first. Fitted solids stand in for the coarser
    /// levels that you leave out. The first is centred and scaled as in [`convex`](Self::convex), and gives the collider.
    pub fn from_meshes(mut meshes: Vec<Mesh>) -> Result<Self, Error> {
        check("the number of meshes", meshes.len(), 1..=Shapes::LEVELS)?;
        let mut outline = polytope::enclose(&meshes[0].positions, hull::MAX_CORNERS).ok_or(Error::FlatShape)?;
        let reach = |mesh: &Mesh, squash: Vec3| {
            mesh.positions.iter().map(|&position| (position * squash).as_dvec3().length()).fold(0.0, f64::max) as f32
        };
        let centre = outline.centre_of_mass();
        for mesh in meshes.iter_mut().chain([&mut outline]) {
            mesh.recentre(centre, 1.0);
        }
        let scale = reach(&meshes[0], Vec3::ONE).recip();
        for mesh in meshes.iter_mut().chain([&mut outline]) {
            mesh.recentre(Vec3::ZERO, scale);
        }
        let hulls = SQUASHES.map(|squash| Hull::new(&outline, squash / reach(&meshes[0], squash)));

        // A box has fewer corners than an icosahedron, and a wall of bricks would show that they had turned round.
        let simple = match meshes.last().filter(|_| outline.positions.len() <= 12) {
            Some(last) => last.clone(),
            None => Mesh::icosahedron_within(&outline),
        };
        let fitted = [outline.clone(), simple, outline.bounding_box()];
        meshes.extend(fitted.into_iter().skip(meshes.len() - 1));
        Ok(Self::plain(std::array::from_fn(|level| std::mem::take(&mut meshes[level])), hulls))
    }

    /// The levels of detail, finest first. Scale them by the [`Hull::squash`] and radius of a rock.
    pub fn meshes(&self) -> &[Mesh; 4] {
        &self.meshes
    }
}

/// Scales the coarser levels to the area of the finest. A convex body's mean silhouette is a
/// quarter of its area, so a rock then covers as many pixels at every level.
fn matched(mut meshes: [Mesh; Shapes::LEVELS]) -> [Mesh; Shapes::LEVELS] {
    let area = |mesh: &Mesh| polytope::enclose(&mesh.positions, 128).map_or(1.0, |outline| outline.area());
    let finest = area(&meshes[0]);
    for mesh in &mut meshes[1..] {
        mesh.recentre(Vec3::ZERO, (finest / area(mesh)).sqrt());
    }
    meshes
}

/// One squash of one shape, or a piece of one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub struct ShapeId {
    /// The index into [`Shapes`].
    pub shape: u8,
    /// The squashes are below [`Shapes::VARIANTS`], and 0 is not squashed. The rest are pieces of broken rocks.
    pub variant: u8,
}

impl ShapeId {
    /// Whether it is a piece of a broken rock. Draw that with [`Shapes::mesh`].
    pub fn is_piece(self) -> bool {
        self.node() > 0
    }

    /// Its place in a table that has [`Shapes::IDS`] entries for each shape.
    #[inline(always)]
    pub fn index(self) -> usize {
        usize::from(self.shape) * Shapes::IDS + usize::from(self.variant)
    }

    /// Its squash, or that of the rock that it is a piece of.
    pub(crate) fn squash(self) -> usize {
        usize::from(self.variant) % Shapes::VARIANTS
    }

    /// Its place in the tree of pieces, where 0 is the whole.
    pub(crate) fn node(self) -> usize {
        usize::from(self.variant) / Shapes::VARIANTS
    }

    pub(crate) fn with_node(self, node: usize) -> Self {
        Self { variant: (node * Shapes::VARIANTS + self.squash()) as u8, ..self }
    }
}

/// The shapes of a world. Clones share them.
///
/// ```
/// # use rockfield::{*, glam::Vec3, hecs::World, rapier3d::prelude::PhysicsWorld};
/// let shapes = Shapes::generate(1);
/// let id = ShapeId { shape: 3, variant: 1 };
/// assert!(shapes.mesh(id, 0).indices.len() > shapes.hull(id).mesh().indices.len());
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Shapes(Arc<[Shape]>);

impl Shapes {
    /// How many squashes each shape comes in.
    pub const VARIANTS: usize = 4;
    /// How many levels of detail each shape has.
    pub const LEVELS: usize = 4;
    /// The most shapes in a set.
    pub const MAX: usize = 64;
    /// How many ids each shape has, with its pieces.
    pub const IDS: usize = Self::VARIANTS * NODES;

    /// A set of 1 to 64 shapes.
    pub fn new(shapes: Vec<Shape>) -> Result<Self, Error> {
        check("the number of shapes", shapes.len(), 1..=Self::MAX)?;
        shapes
            .iter()
            .filter_map(|shape| shape.material)
            .try_for_each(|material| material.validate("a shape's material"))?;
        Ok(Self(shapes.into()))
    }

    /// Eight carved rocks.
    pub fn generate(seed: u64) -> Self {
        let carve = |index| {
            let meshes = Carving::random(&mut stream(seed, Purpose::Shape, index)).meshes();
            Shape::from_meshes(meshes.into()).expect("cuts leave the middle of the sphere")
        };
        Self((0..8u64).into_par_iter().map(carve).collect::<Vec<_>>().into())
    }

    /// The shapes in order of [`ShapeId::shape`].
    pub fn as_slice(&self) -> &[Shape] {
        &self.0
    }

    /// The collider of a rock.
    ///
    /// # Panics
    /// If `id` is not from this set.
    #[inline]
    pub fn hull(&self, id: ShapeId) -> &Hull {
        match self.0[usize::from(id.shape)].hulls.get(usize::from(id.variant)) {
            Some(whole) => whole,
            None => &self.tree(id).piece(id.node()).hull,
        }
    }

    /// What to draw for a rock, whole or a piece, at a `level` from 0, the finest, to 3. Scale it by the
    /// [`Hull::squash`] and the radius of the rock.
    ///
    /// # Panics
    /// If `id` is not from this set, or there is no such level.
    pub fn mesh(&self, id: ShapeId, level: usize) -> &Mesh {
        match id.node() {
            0 => &self.0[usize::from(id.shape)].meshes[level],
            node => self.tree(id).piece(node).mesh(level),
        }
    }

    #[inline]
    fn tree(&self, id: ShapeId) -> Tree<'_> {
        let shape = &self.0[usize::from(id.shape)];
        Tree { whole: &shape.hulls[id.squash()], fracture: &shape.fractures[id.squash()] }
    }

    /// As [`Tree::fragments`].
    pub(crate) fn fragments(&self, id: ShapeId, point: Vec3, least_radius: f32) -> Vec<Fragment> {
        self.tree(id).fragments(id.node(), point, least_radius)
    }

    /// Cuts all the pieces of some shapes now, so that no tick has to.
    pub(crate) fn cut_pieces(&self, of: impl Fn(ShapeId) -> bool) {
        let wholes: Vec<ShapeId> = self.wholes().filter(|&id| of(id)).collect();
        wholes.into_par_iter().for_each(|id| (1..NODES).for_each(|node| _ = self.tree(id).piece(node)));
    }

    /// The ids of every squash of every shape.
    pub fn wholes(&self) -> impl Iterator<Item = ShapeId> + use<> {
        let squashes = |shape| (0..Self::VARIANTS as u8).map(move |variant| ShapeId { shape, variant });
        (0..self.0.len() as u8).flat_map(squashes)
    }

    /// Refuses an id that is not from this set.
    pub(crate) fn check(&self, id: ShapeId) -> Result<(), Error> {
        check("shape", usize::from(id.shape), 0..=self.0.len() - 1)?;
        check("variant", usize::from(id.variant), 0..=Self::IDS - 1)
    }

    pub(crate) fn is_anchored(&self, id: ShapeId) -> bool {
        self.0[usize::from(id.shape)].is_anchored && !id.is_piece()
    }

    /// The shapes that are `named` or, if none is, those that may be scattered. Of these, spheres
    /// count only where there is nothing else.
    pub(crate) fn choice(&self, named: &[u8]) -> Result<Choice, Error> {
        named.iter().try_for_each(|&shape| check("shapes", usize::from(shape), 0..=self.0.len() - 1))?;
        let those =
            |test: fn(&Shape) -> bool| (0..).zip(&*self.0).map(|(bit, shape)| u64::from(test(shape)) << bit).sum();
        let preferred = [
            named.iter().fold(0, |members, shape| members | 1 << shape),
            those(|shape| shape.is_scattered && !shape.hulls[0].is_sphere()),
            those(|shape| shape.is_scattered),
        ];
        let members = preferred.into_iter().find(|&members| members != 0);
        let members =
            members.ok_or_else(|| Error::invalid("shape", "must be named, since every shape is unscattered"))?;
        Ok(Choice { members, shapes: self.0.len() as u8 })
    }
}

/// Some of a set's shapes, and at least one.
#[derive(Clone, Copy)]
pub(crate) struct Choice {
    /// One bit each.
    members: u64,
    shapes: u8,
}

impl Choice {
    /// Their indices.
    pub fn members(self) -> impl Iterator<Item = u8> {
        (0..self.shapes).filter(move |shape| self.members >> shape & 1 == 1)
    }

    /// Any squash of any of them.
    pub fn pick(self, random: &mut impl rand::RngExt) -> ShapeId {
        loop {
            let shape = random.random_range(0..self.shapes);
            if self.members >> shape & 1 == 1 {
                return ShapeId { shape, variant: random.random_range(0..Shapes::VARIANTS as u8) };
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_level_of_every_shape_is_welded_closed_and_outward() {
        for seed in 0..3 {
            for mesh in Shapes::generate(seed).as_slice().iter().chain([&Shape::sphere()]).flat_map(Shape::meshes) {
                let mut edges: Vec<_> =
                    mesh.indices.as_chunks().0.iter().flat_map(|&[a, b, c]| [(a, b), (b, c), (c, a)]).collect();
                edges.sort_unstable();
                assert!(edges.windows(2).all(|pair| pair[0] != pair[1]), "an edge is used twice the same way");
                assert!(edges.iter().all(|&(from, to)| edges.binary_search(&(to, from)).is_ok()), "a hole");
                assert_eq!(
                    mesh.positions.len() + mesh.indices.len() / 3 - edges.len() / 2,
                    2,
                    "not one sphere-like surface"
                );
                assert!(mesh.positions.iter().zip(&mesh.normals).all(|(position, normal)| position.dot(*normal) > 0.0));
            }
        }
    }

    #[test]
    fn the_collider_follows_the_drawn_mesh_within_radius_one() {
        for shape in Shapes::generate(1).as_slice() {
            for hull in &shape.hulls {
                let drawn = shape.meshes[0].positions.iter().map(|&position| position * hull.squash());
                let reach = drawn.clone().map(Vec3::length).fold(0.0, f32::max);
                let outside = |point: Vec3| {
                    hull::planes(hull.mesh()).map(|(normal, offset)| normal.dot(point) - offset).fold(0.0, f32::max)
                };
                assert!((reach - 1.0).abs() < 1e-5);
                assert!(drawn.map(outside).fold(0.0, f32::max) < 0.08);
            }
        }
    }

    #[test]
    fn a_cube_far_from_the_origin_has_the_textbook_mass_properties() {
        let corners =
            (0..27).map(|index| Vec3::new((index % 3) as f32, (index / 3 % 3) as f32, (index / 9) as f32) + 100.0);
        let hull = &Shape::convex(&corners.collect::<Vec<_>>()).unwrap().hulls[0];
        let side = 2.0 / 3f32.sqrt();
        assert!((hull.volume() - side.powi(3)).abs() < 1e-4);
        assert!(hull.inertia().abs_diff_eq(glam::Mat3::IDENTITY * side * side / 6.0, 1e-4));
        assert!(hull.seats.iter().all(|seat| (seat.tipping_slope - 1.0).abs() < 1e-3));
    }

    #[test]
    fn a_turned_lattice_of_points_gives_a_convex_box() {
        let mut random = stream(1, Purpose::Shape, 0);
        for side in (2..8).cycle().take(300) {
            let turn = glam::Quat::from_scaled_axis(crate::landscape::random_direction(&mut random) * 2.0);
            let point =
                |index: usize| turn * Vec3::from([1, side, side * side].map(|step| (index / step % side) as f32));
            let hull = &Shape::convex(&(0..side.pow(3)).map(point).collect::<Vec<_>>()).unwrap().hulls[0];
            let half = 3f32.sqrt().recip();
            assert!(hull::planes(hull.mesh()).all(|(_, offset)| (offset - half).abs() < 1e-3));
        }
    }

    #[test]
    fn points_without_volume_are_refused() {
        for points in
            [&[][..], &[Vec3::X; 5], &[Vec3::ZERO, Vec3::X, Vec3::Z, Vec3::new(1.0, 0.0, 1.0)], &[Vec3::NAN; 4]]
        {
            assert_eq!(Shape::convex(points).err(), Some(Error::FlatShape));
        }
    }
}
