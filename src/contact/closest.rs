//! The closest points of two hulls, or how deep they overlap.
//!
//! It is GJK, started from the corners and the direction that the pair had a tick ago, so that it
//! usually ends after one look. Hulls that overlap are first drawn apart along that direction. The
//! search then never has to enclose the origin, and gives a better direction in return.

use glam::{Mat3A, Vec3A};

use super::{
    body::{Body, Form, touching_distance},
    lanes::Lanes,
};

const MOST_STEPS: usize = 12;
/// How often a deep overlap is drawn apart in one call. The next tick goes on from there.
const MOST_DRAWS: usize = 4;

/// The corners of the last closest features, one of each hull in every entry.
#[derive(Clone, Copy, Default)]
pub(super) struct Features {
    corners: [[u8; 2]; 3],
    len: u8,
}

/// A corner of the second hull as seen from one of the first.
#[derive(Clone, Copy)]
struct Vertex {
    point: Vec3A,
    corners: [u8; 2],
}

/// Up to three vertices, and their point that is nearest the origin.
#[derive(Clone, Copy)]
struct Simplex {
    nearest: Vec3A,
    weights: [f32; 3],
    features: Features,
}

impl Simplex {
    #[inline(always)]
    fn point(a: Vertex) -> Self {
        Self { nearest: a.point, weights: [1.0, 0.0, 0.0], features: Features { corners: [a.corners; 3], len: 1 } }
    }

    #[inline(always)]
    fn segment(a: Vertex, b: Vertex) -> Self {
        let edge = b.point - a.point;
        let (along, length_squared) = (-a.point.dot(edge), edge.length_squared());
        if along <= 0.0 {
            return Self::point(a);
        } else if along >= length_squared {
            return Self::point(b);
        }
        let share = along / length_squared;
        let features = Features { corners: [a.corners, b.corners, b.corners], len: 2 };
        Self { nearest: a.point + edge * share, weights: [1.0 - share, share, 0.0], features }
    }

    #[inline(always)]
    fn triangle(a: Vertex, b: Vertex, c: Vertex) -> Self {
        let (ab, ac) = (b.point - a.point, c.point - a.point);
        let normal = ab.cross(ac);
        let (area, weight_b, weight_c) =
            (normal.length_squared(), ac.cross(a.point).dot(normal), a.point.cross(ab).dot(normal));
        let weight_a = area - weight_b - weight_c;
        if weight_a > 0.0 && weight_b > 0.0 && weight_c > 0.0 {
            let scale = area.recip();
            return Self {
                nearest: normal * (normal.dot(a.point) * scale),
                weights: [weight_a * scale, weight_b * scale, weight_c * scale],
                features: Features { corners: [a.corners, b.corners, c.corners], len: 3 },
            };
        }
        // The origin is beyond each edge that lies opposite a corner of no weight.
        let mut best = Self::point(a);
        for (weight, from, to) in [(weight_a, b, c), (weight_b, a, c), (weight_c, a, b)] {
            if weight <= 0.0 {
                best = best.or_nearer(Self::segment(from, to));
            }
        }
        best
    }

    #[inline(always)]
    fn or_nearer(self, other: Self) -> Self {
        if other.nearest.length_squared() < self.nearest.length_squared() { other } else { self }
    }
}

/// Two hulls, in the frame of the first and in metres.
pub(super) struct Hulls<'a> {
    forms: [&'a Form; 2],
    radii: [f32; 2],
    /// From the second's frame, and back.
    turn: Mat3A,
    turn_back: Mat3A,
    /// The second's centre.
    pub offset: Vec3A,
}

pub(super) struct Closest {
    /// From the first hull to the second.
    pub normal: Vec3A,
    /// Metres along the normal, and negative in an overlap.
    pub gap: f32,
    /// On the first hull.
    pub point: Vec3A,
}

impl<'a> Hulls<'a> {
    /// `turns` are the bodies' rotations.
    #[inline(always)]
    pub fn new(forms: &'a [Form], [first, second]: [&Body; 2], turns: [Mat3A; 2]) -> Self {
        let to_first = turns[0].transpose();
        let turn = to_first * turns[1];
        Self {
            forms: [&forms[first.shape.index()], &forms[second.shape.index()]],
            radii: [first.radius, second.radius],
            turn,
            turn_back: turn.transpose(),
            offset: to_first * (second.position - first.position),
        }
    }

    #[inline(always)]
    pub fn either_is_round(&self) -> bool {
        self.rounding() > 0.0
    }

    #[inline(always)]
    pub fn either_rolls(&self) -> bool {
        self.forms[0].rolls() || self.forms[1].rolls()
    }

    #[inline(always)]
    fn rounding(&self) -> f32 {
        self.forms[0].rounding * self.radii[0] + self.forms[1].rounding * self.radii[1]
    }

    #[inline(always)]
    fn vertex(&self, corners: [u8; 2], offset: Vec3A) -> Vertex {
        let second = self.turn * self.forms[1].corner(corners[1]) * self.radii[1];
        Vertex { point: second - self.forms[0].corner(corners[0]) * self.radii[0] + offset, corners }
    }

    /// The corners that face each other along a direction.
    #[inline(always)]
    fn facing<L: Lanes>(&self, lanes: L, direction: Vec3A) -> [u8; 2] {
        [self.forms[0].foremost(lanes, direction), self.forms[1].foremost(lanes, self.turn_back * -direction)]
    }

    /// `direction` is a guess at the normal. If the hulls are more than `within` metres apart along
    /// it, the error is that distance.
    #[inline(always)]
    pub fn closest<L: Lanes>(
        &self,
        lanes: L,
        mut direction: Vec3A,
        within: f32,
        features: &mut Features,
    ) -> Result<Closest, f32> {
        let (smaller, larger) = (self.radii[0].min(self.radii[1]), self.radii[0].max(self.radii[1]));
        let touching = touching_distance(smaller);
        // Far enough for rounding errors to leave the direction alone.
        let clearance = (touching * 0.5).max(larger * 1e-3);

        let mut facing = self.facing(lanes, direction);
        let mut apart = self.vertex(facing, self.offset).point.dot(direction);
        if apart - self.rounding() > within {
            return Err(apart - self.rounding());
        }
        if features.len == 0 {
            *features = Features { corners: [facing; 3], len: 1 };
        }
        let mut draws = 0;
        loop {
            let (drawn, before) = ((clearance - apart).max(0.0), apart);
            let simplex;
            (simplex, direction, facing) =
                self.search(lanes, self.offset + direction * drawn, *features, touching * 0.02);
            (*features, apart) = (simplex.features, self.vertex(facing, self.offset).point.dot(direction));
            draws += 1;
            if drawn == 0.0 || apart - before < touching || draws == MOST_DRAWS {
                let mut corner = direction * self.forms[0].rounding;
                for (corners, weight) in features.corners.into_iter().zip(simplex.weights) {
                    corner += self.forms[0].corner(corners[0]) * weight;
                }
                return Ok(Closest { normal: direction, gap: apart - self.rounding(), point: corner * self.radii[0] });
            }
        }
    }

    /// For hulls that are apart at `offset`: the nearest simplex, the direction to it, and the
    /// corners that face along that. `tolerance` is in metres.
    #[inline(always)]
    fn search<L: Lanes>(&self, lanes: L, offset: Vec3A, start: Features, tolerance: f32) -> (Simplex, Vec3A, [u8; 2]) {
        let a = self.vertex(start.corners[0], offset);
        let mut simplex = match start.len {
            1 => Simplex::point(a),
            2 => Simplex::segment(a, self.vertex(start.corners[1], offset)),
            _ => Simplex::triangle(a, self.vertex(start.corners[1], offset), self.vertex(start.corners[2], offset)),
        };
        let mut steps = 0;
        loop {
            let (direction, distance) = simplex.nearest.normalize_and_length();
            let facing = self.facing(lanes, direction);
            let new = self.vertex(facing, offset);
            steps += 1;
            if distance - new.point.dot(direction) <= tolerance || steps == MOST_STEPS {
                return (simplex, direction, facing);
            }
            let Features { corners, len } = simplex.features;
            let nearer = match len {
                1 => Simplex::segment(new, self.vertex(corners[0], offset)),
                _ => {
                    // A segment makes one triangle with the new vertex, and a triangle three.
                    let mut best = Simplex::point(new);
                    for edge in 0..if len == 2 { 1 } else { 3 } {
                        let (from, to) =
                            (self.vertex(corners[edge], offset), self.vertex(corners[(edge + 1) % 3], offset));
                        best = best.or_nearer(Simplex::triangle(new, from, to));
                    }
                    best
                }
            };
            if nearer.nearest.length_squared() >= simplex.nearest.length_squared() {
                return (simplex, direction, facing);
            }
            simplex = nearer;
        }
    }
}
