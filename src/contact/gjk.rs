//! The closest points of two hulls, by GJK with a pair in each lane.
//!
//! It starts from the simplex and the normal that the pair had a tick ago. Hulls that overlap are first
//! drawn apart along that normal. The search then never has to enclose the origin, and gives a better
//! normal in return. A lane that has finished changes no more, so no pair's result depends on another's.

use super::{
    bodies::Colliders,
    hull::Hulls,
    lanes::{Indices, Lanes},
    tuning::touching_distances,
    wide::{Matrices, Vectors, each},
};

/// Support scans in one call. The few pairs that need more are packed together and go on.
const STEPS: usize = 3;

/// Three vertices, of 16 bits each: a corner of the first hull, and above it one of the second.
#[derive(Clone, Copy)]
pub(super) struct Simplex<L>(pub [L; 2]);

impl<L: Lanes> Simplex<L> {
    #[inline(always)]
    fn new(lanes: L, [a, b, c]: [Indices; 3]) -> Self {
        Self([lanes.load_bits(each(|lane| a[lane] | b[lane] << 16)), lanes.load_bits(c)])
    }

    /// Of one vertex.
    #[inline(always)]
    pub fn point(lanes: L, first: Indices, second: Indices) -> Self {
        Self::new(lanes, [each(|lane| first[lane] | second[lane] << 8); 3])
    }

    #[inline(always)]
    fn vertices(self) -> [Indices; 3] {
        let both = self.0[0].to_bits();
        [each(|lane| both[lane] & 0xffff), each(|lane| both[lane] >> 16), self.0[1].to_bits()]
    }
}

/// A corner of the second hull, as seen from one of the first.
#[derive(Clone, Copy)]
struct Vertex<L> {
    point: Vectors<L>,
    corners: L,
}

impl<L: Lanes> Vertex<L> {
    #[inline(always)]
    fn select(mask: L, yes: Self, no: Self) -> Self {
        Self { point: Vectors::select(mask, yes.point, no.point), corners: mask.select(yes.corners, no.corners) }
    }
}

/// The point of a triangle that is nearest the origin.
#[derive(Clone, Copy)]
struct Nearest<L> {
    distance_squared: L,
    /// Of the second vertex and the third.
    weights: [L; 2],
}

/// The share of an edge at which it is nearest the origin, and the squared distance there.
#[inline(always)]
fn nearest_on_edge<L: Lanes>(from: Vectors<L>, edge: Vectors<L>) -> (L, L) {
    let zero = from.0.zero();
    let share = (zero - from.dot(edge) / (edge.dot(edge) + 1e-30)).positive().min(zero.splat(1.0));
    let point = from + edge * share;
    (share, point.dot(point))
}

/// It leaves out the edge opposite `from`, which GJK has been at already. Each of the other two comes with
/// its [`nearest_on_edge`].
#[inline(always)]
fn nearest_on_triangle<L: Lanes>(
    from: Vectors<L>,
    first: (Vectors<L>, (L, L)),
    second: (Vectors<L>, (L, L)),
) -> Nearest<L> {
    let ((ab, (along_ab, to_ab)), (ac, (along_ac, to_ac))) = (first, second);
    let normal = ab.cross(ac);
    let (area, height, across) = (normal.dot(normal), normal.dot(from), from.cross(normal));
    let scale = (area + 1e-37).recip();
    let (b, c) = (ac.dot(across) * scale, ab.dot(across) * scale * -1.0);
    let is_sliver = area.less(ab.dot(ab) * ac.dot(ac) * 1e-8 + 1e-36);
    let (is_inside, is_on_ab) = (b.min(c).is_above(0.0) & (b + c).is_below(1.0) & is_sliver.not(), to_ab.less(to_ac));
    Nearest {
        distance_squared: is_inside.select(height * height * scale, to_ab.min(to_ac)),
        weights: [is_inside.select(b, is_on_ab & along_ab), is_inside.select(c, is_on_ab.not() & along_ac)],
    }
}

#[inline(always)]
fn edge<L: Lanes>(from: Vertex<L>, to: Vertex<L>) -> (Vectors<L>, (L, L)) {
    let edge = to.point - from.point;
    (edge, nearest_on_edge(from.point, edge))
}

/// Eight pairs of hulls, each in the frame of its first hull and in metres.
pub(super) struct Gjk<'a, L> {
    hulls: [Hulls<'a, L>; 2],
    radii: [L; 2],
    /// From the second hull's frame.
    turn: Matrices<L>,
}

/// What is known of a pair, without the rounding of its hulls.
#[derive(Clone, Copy)]
pub(super) struct Separation<L> {
    /// From the first hull to the second.
    pub normal: Vectors<L>,
    /// Metres along the normal, and negative in an overlap. It is never more than the truth.
    pub gap: L,
    pub simplex: Simplex<L>,
}

pub(super) struct Closest<L> {
    pub separation: Separation<L>,
    /// On the first hull.
    pub point: Vectors<L>,
    /// A mask of the lanes in which another call would find nothing better.
    pub is_final: L,
}

impl<'a, L: Lanes> Gjk<'a, L> {
    #[inline(always)]
    pub fn new(first: &Colliders<'a, L>, second: &Colliders<'a, L>) -> Self {
        let turn = first.rotation.inverse().after(second.rotation).matrices();
        Self { hulls: [first.hulls, second.hulls], radii: [first.radius, second.radius], turn }
    }

    #[inline(always)]
    fn vertex(&self, corners: Indices, offset: Vectors<L>) -> Vertex<L> {
        let second = self.turn.times(self.hulls[1].corners(each(|lane| corners[lane] >> 8))) * self.radii[1];
        let point = second - self.hulls[0].corners(corners) * self.radii[0] + offset;
        Vertex { point, corners: offset.0.load_bits(corners) }
    }

    /// `offset` is the second hull's centre. A lane is final as soon as its gap is over `within`, or is
    /// known to `tolerance` metres.
    #[inline(always)]
    pub fn closest(&self, offset: Vectors<L>, start: Separation<L>, within: L, tolerance: L) -> Closest<L> {
        let (Separation { mut normal, mut gap, simplex }, [first, second]) = (start, self.radii);
        let touching = touching_distances(first.min(second));
        // Rounding errors leave the direction alone at this distance.
        let clearance = (touching * 0.5).max(first.max(second) * 1e-3);
        let (drawn, tolerance) = ((clearance - gap).positive(), tolerance.max(first.max(second) * 4e-6));
        let drawn_offset = offset + normal * drawn;

        let [a, b, c] = simplex.vertices();
        let mut vertices = [self.vertex(a, drawn_offset), self.vertex(b, drawn_offset), self.vertex(c, drawn_offset)];
        let mut nearest =
            nearest_on_triangle(vertices[0].point, edge(vertices[0], vertices[1]), edge(vertices[0], vertices[2]));
        let mut is_final = gap.zero();
        for _ in 0..STEPS {
            let point = weighted([vertices[0].point, vertices[1].point, vertices[2].point], nearest.weights);
            let direction = point.normalized();
            let (_, ours) = self.hulls[0].support(direction);
            let (_, theirs) = self.hulls[1].support(self.turn.transposed_times(direction).reversed());
            let new = self.vertex(each(|lane| ours[lane] | theirs[lane] << 8), drawn_offset);

            let apart = (new.point - drawn_offset + offset).dot(direction);
            let is_better = (gap - tolerance).less(apart) & is_final.not();
            (normal, gap) = (Vectors::select(is_better, direction, normal), is_better.select(apart, gap));
            is_final = is_final | (point - new.point).dot(direction).less(tolerance) | within.less(gap);
            if is_final.not().bitmask() == 0 {
                break;
            }

            let (old, before) = (vertices, nearest.distance_squared);
            let edges = [edge(new, old[0]), edge(new, old[1]), edge(new, old[2])];
            for (from, to) in [(0, 1), (1, 2), (2, 0)] {
                let found = nearest_on_triangle(new.point, edges[from], edges[to]);
                let wins = found.distance_squared.less(nearest.distance_squared) & is_final.not();
                nearest = Nearest {
                    distance_squared: wins.select(found.distance_squared, nearest.distance_squared),
                    weights: [
                        wins.select(found.weights[0], nearest.weights[0]),
                        wins.select(found.weights[1], nearest.weights[1]),
                    ],
                };
                vertices[1] = Vertex::select(wins, old[from], vertices[1]);
                vertices[2] = Vertex::select(wins, old[to], vertices[2]);
            }
            let has_gained = nearest.distance_squared.less(before);
            vertices[0] = Vertex::select(has_gained, new, old[0]);
            is_final = is_final | has_gained.not();
        }

        let corners = [vertices[0].corners.to_bits(), vertices[1].corners.to_bits(), vertices[2].corners.to_bits()];
        let on_first =
            [self.hulls[0].corners(corners[0]), self.hulls[0].corners(corners[1]), self.hulls[0].corners(corners[2])];
        // Drawn apart along a poor normal, the hulls show a better one but not yet the best.
        let was_drawn_askew = drawn.is_above(0.0) & (start.gap + touching).less(gap) & gap.less(clearance);
        Closest {
            separation: Separation { normal, gap, simplex: Simplex::new(gap, corners) },
            point: weighted(on_first, nearest.weights) * first,
            is_final: is_final & was_drawn_askew.not(),
        }
    }
}

#[inline(always)]
fn weighted<L: Lanes>([a, b, c]: [Vectors<L>; 3], weights: [L; 2]) -> Vectors<L> {
    a + (b - a) * weights[0] + (c - a) * weights[1]
}
