use glam::{Mat3, Quat, Vec3, Vec4};

use super::{Ground, Mesh, Pose};

/// The most corners that a collider has.
pub(crate) const MAX_CORNERS: usize = 32;
/// Rise over run to spare, for the bend between neighbouring triangles.
const SLOPE_MARGIN: f32 = 0.15;
/// In radii: more than rounding moves a corner.
const ROUNDING: f32 = 0.01;

/// The collider of one squash of a shape, for a rock of radius 1, about its centre of mass.
#[derive(Clone, Debug)]
pub struct Hull {
    mesh: Mesh,
    /// The corners' x, y and z, four to a vector, padded with repeats.
    lanes: [[Vec4; 3]; MAX_CORNERS / 4],
    /// The faces' normals and their distances from the centre, likewise.
    faces: Vec<[Vec4; 4]>,
    squash: Vec3,
    volume: f32,
    inertia: Mat3,
    pub(crate) inverse_inertia: Mat3,
    /// The radius of the largest sphere about the centre that fits inside.
    pub(crate) inner_radius: f32,
    /// Steadiest first.
    pub(crate) seats: Vec<Seat>,
    /// The exact collider, if the mesh only stands for it.
    pub(crate) cylinder: Option<Cylinder>,
}

/// About the y axis.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Cylinder {
    pub radius: f32,
    pub half_height: f32,
}

impl Cylinder {
    /// The point that lies farthest along `direction`.
    #[inline]
    pub fn support(self, direction: Vec3) -> Vec3 {
        (direction.with_y(0.0).normalize_or(Vec3::X) * self.radius).with_y(self.half_height.copysign(direction.y))
    }

    /// The distances from a point at which a line enters it and leaves it, and the normal at the first.
    fn span_of_line(self, point: Vec3, direction: Vec3) -> Option<([f32; 2], Vec3)> {
        let (across, pace) = (point.with_y(0.0), direction.with_y(0.0));
        let squared_pace = pace.length_squared().max(1e-20);
        let middle = -across.dot(pace) / squared_pace;
        let room = self.radius.powi(2) - (across + pace * middle).length_squared();
        let half_chord = (room >= 0.0).then(|| (room / squared_pace).sqrt())?;
        let up = direction.y.signum();
        let [first_cap, second_cap] =
            [-1.0, 1.0].map(|side| (side * self.half_height - point.y * up) / direction.y.abs());
        let normal = match first_cap > middle - half_chord {
            true => Vec3::NEG_Y * up,
            false => (across + pace * (middle - half_chord)) / self.radius,
        };
        Some(([first_cap.max(middle - half_chord), second_cap.min(middle + half_chord)], normal))
    }
}

/// A face that the rock can lie on.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Seat {
    pub normal: Vec3,
    /// Of the centre of mass above it.
    height: f32,
    /// The slope, as rise over run, at which it tips over its nearest edge.
    pub tipping_slope: f32,
}

impl Hull {
    /// The most corners that its [`mesh`](Self::mesh) has.
    pub const MAX_CORNERS: usize = MAX_CORNERS;

    /// `outline` is closed and convex, with its centre of mass at the origin.
    pub(super) fn new(outline: &Mesh, squash: Vec3) -> Self {
        let mesh =
            Mesh::smooth(outline.positions.iter().map(|&corner| corner * squash).collect(), outline.indices.clone());
        let (mut volume, mut covariance) = (0.0, Mat3::ZERO);
        for [a, b, c] in mesh.triangles() {
            let tetrahedron = a.dot(b.cross(c)) / 6.0;
            volume += tetrahedron;
            for vector in [a, b, c, a + b + c] {
                covariance +=
                    Mat3::from_cols(vector * vector.x, vector * vector.y, vector * vector.z) * (tetrahedron / 20.0);
            }
        }
        let trace = covariance.x_axis.x + covariance.y_axis.y + covariance.z_axis.z;
        let inertia = (Mat3::IDENTITY * trace - covariance) / volume;

        let mut seats: Vec<Seat> = planes(&mesh)
            .map(|(normal, offset)| Seat {
                normal,
                height: offset,
                tipping_slope: footing(&mesh.positions, normal, offset) / offset,
            })
            .collect();
        seats.sort_by(|a, b| b.tipping_slope.total_cmp(&a.tipping_slope));
        seats.truncate(seats.partition_point(|seat| seat.tipping_slope > 0.0).max(1));

        let corner = |index: usize| mesh.positions[index % mesh.positions.len()];
        // The normal of a sliver is inexact, so its plane is moved out until it cuts no corner off.
        let reach = |normal: Vec3| mesh.positions.iter().map(|corner| corner.dot(normal)).fold(0.0, f32::max);
        let faces: Vec<Vec4> = planes(&mesh).map(|(normal, _)| normal.extend(reach(normal))).collect();
        let in_lanes =
            |four: &[Vec4]| [0, 1, 2, 3].map(|part| Vec4::from([0, 1, 2, 3].map(|lane| four[lane % four.len()][part])));
        Self {
            faces: faces.chunks(4).map(in_lanes).collect(),
            lanes: std::array::from_fn(|group| {
                [0, 1, 2].map(|axis| Vec4::from([0, 1, 2, 3].map(|lane| corner(group * 4 + lane)[axis])))
            }),
            inner_radius: planes(&mesh).map(|(_, offset)| offset).fold(f32::MAX, f32::min),
            inverse_inertia: inertia.inverse(),
            mesh,
            squash,
            volume,
            inertia,
            seats,
            cylinder: None,
        }
    }

    /// `outline` is a prism within it.
    pub(super) fn round(outline: &Mesh, cylinder: Cylinder) -> Self {
        let Cylinder { radius, half_height } = cylinder;
        let across = radius * radius / 4.0 + half_height * half_height / 3.0;
        let inertia = Mat3::from_diagonal(Vec3::new(across, radius * radius / 2.0, across));
        Self {
            volume: std::f32::consts::TAU * radius * radius * half_height,
            inertia,
            inverse_inertia: inertia.inverse(),
            cylinder: Some(cylinder),
            ..Self::new(outline, Vec3::ONE)
        }
    }

    pub(super) fn sphere() -> Self {
        Self {
            mesh: Mesh::default(),
            lanes: Default::default(),
            faces: Vec::new(),
            squash: Vec3::ONE,
            volume: 4.0 / 3.0 * std::f32::consts::PI,
            inertia: Mat3::IDENTITY * 0.4,
            inverse_inertia: Mat3::IDENTITY * 2.5,
            inner_radius: 1.0,
            seats: vec![Seat { normal: Vec3::NEG_Y, height: 1.0, tipping_slope: 0.0 }],
            cylinder: None,
        }
    }

    /// Whether the collider is an exact sphere, which has no corners.
    pub fn is_sphere(&self) -> bool {
        self.mesh.positions.is_empty()
    }

    /// It is a sphere or a cylinder, and has no corners to lose its spin on.
    #[inline]
    pub(crate) fn rolls(&self) -> bool {
        self.is_sphere() || self.cylinder.is_some()
    }

    /// The convex collider, with at most 32 corners. Of a cylinder, it is a prism of 16 sides.
    pub fn mesh(&self) -> &Mesh {
        &self.mesh
    }

    /// Multiply the shape's drawn meshes by this, and by the rock's radius.
    pub fn squash(&self) -> Vec3 {
        self.squash
    }

    /// Multiply by the radius cubed for cubic metres.
    pub fn volume(&self) -> f32 {
        self.volume
    }

    /// Multiply by the mass and the radius squared for the inertia tensor.
    pub fn inertia(&self) -> Mat3 {
        self.inertia
    }

    /// How far each corner lies along `direction`, four at a time.
    #[inline]
    fn project(&self, direction: Vec3) -> [Vec4; MAX_CORNERS / 4] {
        let (along_x, along_y, along_z) =
            (Vec4::splat(direction.x), Vec4::splat(direction.y), Vec4::splat(direction.z));
        std::array::from_fn(|group| {
            let [x, y, z] = self.lanes[group];
            x * along_x + y * along_y + z * along_z
        })
    }

    /// One bit for each corner that lies less than `limit` along `direction`.
    #[inline]
    pub(crate) fn corners_below(&self, direction: Vec3, limit: f32) -> u32 {
        let groups = self.project(direction).into_iter().rev();
        let low = groups.fold(0, |low, group| low << 4 | group.cmplt(Vec4::splat(limit)).bitmask());
        low & u32::MAX >> (MAX_CORNERS - self.mesh.positions.len())
    }

    /// How far the hull reaches along a unit direction.
    #[inline]
    pub(crate) fn extent(&self, direction: Vec3) -> f32 {
        if self.is_sphere() {
            return 1.0;
        }
        self.cylinder.map_or_else(|| self.span(direction).1, |cylinder| cylinder.support(direction).dot(direction))
    }

    /// The least and the most that a corner lies along `direction`.
    #[inline]
    pub(crate) fn span(&self, direction: Vec3) -> (f32, f32) {
        let along = self.project(direction);
        (
            along.into_iter().fold(Vec4::MAX, Vec4::min).min_element(),
            along.into_iter().fold(Vec4::MIN, Vec4::max).max_element(),
        )
    }

    /// The point of the hull that lies farthest along `direction`.
    #[inline]
    pub(crate) fn support(&self, direction: Vec3) -> Vec3 {
        if self.is_sphere() {
            return direction.normalize_or(Vec3::Y);
        } else if let Some(cylinder) = self.cylinder {
            return cylinder.support(direction);
        }
        let along = self.project(direction);
        let farthest = Vec4::splat(along.into_iter().fold(Vec4::MIN, Vec4::max).max_element());
        let found = along.iter().rev().fold(0, |found, group| found << 4 | group.cmpeq(farthest).bitmask());
        self.mesh.positions.get(found.trailing_zeros() as usize).copied().unwrap_or_default()
    }

    /// Metres from the lowest point down to the ground; negative when it is buried.
    pub(crate) fn clearance(&self, pose: Pose, radius: f32, ground: &Ground) -> f32 {
        let Vec3 { x, z, .. } = pose.position;
        if self.is_sphere() || self.cylinder.is_some() || !ground.edge.holds(pose.position, radius) {
            return self.clearances(pose, radius, ground).fold(f32::MAX, f32::min);
        }
        // The ground strays from the plane under the centre by at most its bend, so few corners can be lowest.
        let up = pose.rotation.conjugate() * ground.surface(x, z).1;
        let mut low = self.corners_below(up, self.span(up).0 + 2.0 * ground.bend_within(x, z, radius) + ROUNDING);
        let (transform, mut least) = (Mat3::from_quat(pose.rotation) * radius, f32::MAX);
        while low != 0 {
            let corner = pose.position + transform * self.mesh.positions[low.trailing_zeros() as usize];
            least = least.min(corner.y - ground.height(corner.x, corner.z));
            low &= low - 1;
        }
        least
    }

    /// The same of each corner, and of a round hull's lowest point.
    pub(crate) fn clearances(&self, pose: Pose, radius: f32, ground: &Ground) -> impl Iterator<Item = f32> {
        let transform = Mat3::from_quat(pose.rotation) * radius;
        let under = move || ground.surface(pose.position.x, pose.position.z);
        let of_ball = self.is_sphere().then(under).map(|(height, normal)| pose.position.y - height - radius / normal.y);
        let lowest = self.cylinder.map(|cylinder| cylinder.support(pose.rotation.conjugate() * -under().1));
        let corners = self.mesh.positions.iter().copied().chain(lowest);
        let corners = corners.map(move |corner| pose.position + transform * corner);
        corners.map(|corner| corner.y - ground.height(corner.x, corner.z)).chain(of_ball)
    }

    /// The slope, as rise over run, that its steadiest face holds it on.
    pub(crate) fn steadiness(&self) -> f32 {
        self.seats[0].tipping_slope - SLOPE_MARGIN
    }

    /// Lays the hull on the ground at (x, z). `choice`, from 0 to 1, picks among the faces that
    /// the slope there allows, and `heading` turns it, in radians.
    pub(crate) fn seat(&self, ground: &Ground, x: f32, z: f32, radius: f32, choice: f32, heading: f32) -> Pose {
        // Times the lowest way to lie. Real rocks have long since fallen off their edges.
        const TALLEST: f32 = 1.15;
        let (height, up) = ground.surface(x, z);
        let least = ground.slope(x, z) + SLOPE_MARGIN;
        let steady = &self.seats[..self.seats.partition_point(|seat| seat.tipping_slope > least).max(1)];
        let limit = steady.iter().map(|seat| seat.height).fold(f32::MAX, f32::min) * TALLEST;
        let mut low = steady.iter().filter(|seat| seat.height <= limit);
        let seat = low.nth((choice * low.clone().count() as f32) as usize).unwrap_or(&steady[0]);
        let rotation = (Quat::from_axis_angle(up, heading) * Quat::from_rotation_arc(seat.normal, -up)).normalize();
        let mut pose = Pose { position: Vec3::new(x, height, z), rotation };
        pose.position.y -= self.clearance(pose, radius, ground);
        pose
    }

    /// Stands the hull upright at (x, z), deep enough that no part of its foot is in the air.
    pub(crate) fn plant(&self, ground: &Ground, x: f32, z: f32, radius: f32, heading: f32) -> Pose {
        let foot = self.extent(Vec3::X).hypot(self.extent(Vec3::Z));
        let above = (self.extent(Vec3::NEG_Y) - foot * ground.slope(x, z)).max(0.01) * radius;
        Pose { position: Vec3::new(x, ground.height(x, z) + above, z), rotation: Quat::from_rotation_y(heading) }
    }

    /// The distance along a unit ray, given in the hull's frame, to its surface, and the normal there.
    /// From inside they are 0 and the ray's reverse.
    pub(crate) fn cast_ray(&self, origin: Vec3, direction: Vec3) -> Option<(f32, Vec3)> {
        // From its nearest point to the centre, the arithmetic is as exact for a far ray as for a near one.
        let ahead = -origin.dot(direction);
        let nearest = origin + direction * ahead;
        let ([enter, exit], normal) = match self.cylinder {
            Some(cylinder) => cylinder.span_of_line(nearest, direction)?,
            None if self.is_sphere() => {
                let half_chord = (1.0 - nearest.length_squared()).sqrt();
                ([-half_chord, half_chord], nearest - direction * half_chord)
            }
            None => self.span_of_line(nearest, direction),
        };
        let hit = if ahead + enter > 0.0 { (ahead + enter, normal) } else { (0.0, -direction) };
        (enter <= exit && ahead + exit >= 0.0).then_some(hit)
    }

    /// The distances from a point at which a line enters the faces and leaves them, and the normal at the first.
    #[inline]
    fn span_of_line(&self, point: Vec3, direction: Vec3) -> ([f32; 2], Vec3) {
        let (mut enter, mut exit, mut groups) = (Vec4::MIN, Vec4::MAX, Vec4::ZERO);
        for (group, &[x, y, z, offset]) in self.faces.iter().enumerate() {
            let approach = x * direction.x + y * direction.y + z * direction.z;
            let distance = (offset - (x * point.x + y * point.y + z * point.z)) / approach.abs();
            let (faces_it, entry) = (approach.cmplt(Vec4::ZERO), -distance);
            let is_later = faces_it & entry.cmpgt(enter);
            enter = Vec4::select(is_later, entry, enter);
            groups = Vec4::select(is_later, Vec4::splat(group as f32), groups);
            exit = Vec4::select(!faces_it & distance.cmplt(exit), distance, exit);
        }
        let lane = enter.max_position();
        let [x, y, z, _] = self.faces[groups[lane] as usize];
        ([enter[lane], exit.min_element()], Vec3::new(x[lane], y[lane], z[lane]))
    }
}

/// Each triangle's outward normal and distance from the origin.
pub(super) fn planes(mesh: &Mesh) -> impl Iterator<Item = (Vec3, f32)> + '_ {
    mesh.triangles().filter_map(|[a, b, c]| (b - a).cross(c - a).try_normalize().map(|normal| (normal, normal.dot(a))))
}

/// How far inside a face's outline the centre of mass falls; negative outside it.
fn footing(corners: &[Vec3], normal: Vec3, offset: f32) -> f32 {
    let face: Vec<Vec3> = corners.iter().copied().filter(|corner| normal.dot(*corner) > offset - 1e-4).collect();
    let outwards =
        face.iter().flat_map(|&from| face.iter().filter_map(move |&to| (to - from).cross(normal).try_normalize()));
    outwards
        .map(|outward| face.iter().map(|corner| corner.dot(outward)).fold(f32::MIN, f32::max))
        .fold(f32::MAX, f32::min)
}
