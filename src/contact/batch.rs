//! Eight contacts that share no moving body, solved at once by sequential impulses.
//!
//! A contact's impulses are divided by the reduced mass of its bodies. They are then speeds, and fit
//! an `f32` for pebbles and planets alike.

use glam::{Vec3, Vec3A};

use super::{
    body::{Contact, Twist},
    lanes::{LANES, Lanes, Row, Vectors},
};

/// Metres a second below which nothing bounces.
pub(super) const BOUNCE_SPEED: f32 = 1.0;
/// Metres a second: the most of its last impulse that a contact starts from. More was a blow and no
/// load, and a few passes could not take it back before it threw a pebble.
pub(super) const WARMEST: f32 = 10.0;

/// A body's linear and angular velocity, in lanes 0 to 2 and 4 to 6.
#[derive(Clone, Copy, Default)]
#[repr(align(32))]
pub(super) struct Velocities(pub Row);

impl Velocities {
    #[inline]
    pub fn twist(self) -> Twist {
        let [x, y, z, _, about_x, about_y, about_z, _] = self.0;
        Twist { linear: Vec3A::new(x, y, z), angular: Vec3A::new(about_x, about_y, about_z) }
    }
}

impl From<Twist> for Velocities {
    #[inline]
    fn from(Twist { linear, angular }: Twist) -> Self {
        Self([linear.x, linear.y, linear.z, 0.0, angular.x, angular.y, angular.z, 0.0])
    }
}

/// A body's inverse mass, and then its inverse inertia in the world over that: xx, yy, zz, xy, xz, yz.
pub(super) type Inertia = Row;

/// One contact, ready for a lane.
#[derive(Clone, Copy)]
pub(super) struct Entry<'a> {
    pub contact: &'a Contact,
    /// Into the velocities and inertias.
    pub bodies: [u32; 2],
    /// The least speed of separation: negative across a gap, and positive to push out of an overlap.
    pub target: f32,
    /// The same once the bodies have moved, for a contact that was not pressed.
    pub allowed: f32,
}

#[derive(Clone, Copy, Default)]
#[repr(C, align(32))]
struct Side {
    bodies: [u32; LANES],
    arm: [Row; 3],
    /// From an impulse to a change of linear velocity, and from a torque to one of angular velocity.
    share: Row,
    turn: [Row; 6],
}

#[derive(Clone, Copy, Default)]
#[repr(C, align(32))]
pub(super) struct Batch {
    sides: [Side; 2],
    normal: [Row; 3],
    /// The change of velocity at the point from an impulse of 1 along the normal.
    response: [Row; 3],
    normal_mass: Row,
    sliding_mass: Row,
    friction: Row,
    rolling_mass: Row,
    patch: Row,
    target: Row,
    /// The impulse so far: along the normal, and across it.
    pressure: Row,
    grip: [Row; 3],
    /// The angular impulse so far, against rolling.
    drag: [Row; 3],
    allowed: Row,
    /// Metres a second at which the point closed before the solve, and should part after it.
    approach: Row,
    rebound: Row,
    /// Kilograms.
    reduced_mass: Row,
    /// The impulse that the bodies moved under.
    travel: [Row; 3],
}

/// The velocities of one side's eight bodies.
struct Motion<L> {
    linear: Vectors<L>,
    angular: Vectors<L>,
}

type Push<L> = (Vectors<L>, Vectors<L>);

impl Side {
    #[inline(always)]
    fn gather<L: Lanes>(&self, lanes: L, velocities: &[Velocities]) -> Motion<L> {
        let mut rows = [lanes; LANES];
        for (row, &body) in rows.iter_mut().zip(&self.bodies) {
            *row = lanes.load(velocities[body as usize].0);
        }
        let [x, y, z, _, about_x, about_y, about_z, _] = L::transpose(rows);
        Motion { linear: Vectors(x, y, z), angular: Vectors(about_x, about_y, about_z) }
    }

    #[inline(always)]
    fn velocity_at_point<L: Lanes>(&self, lanes: L, motion: &Motion<L>) -> Vectors<L> {
        motion.linear + motion.angular.cross(Vectors::load(lanes, &self.arm))
    }

    /// The change of motion from an impulse at the point, and an angular one.
    #[inline(always)]
    fn response<L: Lanes>(&self, lanes: L, (impulse, torque): Push<L>) -> Motion<L> {
        let (torque, [xx, yy, zz, xy, xz, yz]) = (Vectors::load(lanes, &self.arm).cross(impulse) + torque, self.turn);
        let angular = Vectors(
            torque.dot(Vectors::load(lanes, &[xx, xy, xz])),
            torque.dot(Vectors::load(lanes, &[xy, yy, yz])),
            torque.dot(Vectors::load(lanes, &[xz, yz, zz])),
        );
        Motion { linear: impulse * lanes.load(self.share), angular }
    }

    #[inline(always)]
    fn push<L: Lanes>(&self, lanes: L, motion: Motion<L>, push: Push<L>, velocities: &mut [Velocities]) {
        let (change, zero) = (self.response(lanes, push), lanes.splat(0.0));
        let (linear, angular) = (motion.linear + change.linear, motion.angular + change.angular);
        let rows = L::transpose([linear.0, linear.1, linear.2, zero, angular.0, angular.1, angular.2, zero]);
        for (row, &body) in rows.iter().zip(&self.bodies) {
            velocities[body as usize].0 = row.store();
        }
    }
}

impl Batch {
    /// Lanes with no entry join body 0, which is immovable, to itself.
    #[inline(always)]
    pub fn prepare<L: Lanes>(&mut self, lanes: L, entries: &[Entry], velocities: &[Velocities], inertias: &[Inertia]) {
        let (zero, one) = (lanes.splat(0.0), lanes.splat(1.0));
        let (mut arms, mut directions, mut inertia) = ([zero; LANES], [zero; LANES], [[zero; LANES]; 2]);
        let mut restitution = [0.0; LANES];
        (self.sides[0].bodies, self.sides[1].bodies) = Default::default();
        for (lane, &Entry { contact, bodies, target, allowed }) in entries.iter().enumerate().take(LANES) {
            let Contact { arms: [a, b], normal, impulse, surface, patch, .. } = *contact;
            arms[lane] = lanes.load([a.x, a.y, a.z, b.x, b.y, b.z, target, allowed]);
            directions[lane] =
                lanes.load([normal.x, normal.y, normal.z, surface.friction, impulse.x, impulse.y, impulse.z, patch]);
            restitution[lane] = surface.restitution;
            for side in 0..2 {
                self.sides[side].bodies[lane] = bodies[side];
                inertia[side][lane] = lanes.load(inertias[bodies[side] as usize]);
            }
        }
        let [ax, ay, az, bx, by, bz, target, allowed] = L::transpose(arms);
        let [x, y, z, friction, warm_x, warm_y, warm_z, patch] = L::transpose(directions);
        let (normal, inertia) = (Vectors(x, y, z), [L::transpose(inertia[0]), L::transpose(inertia[1])]);
        let inverse_mass = inertia[0][0] + inertia[1][0];
        let reduced_mass = zero.less(inverse_mass).select(one / inverse_mass, zero);

        // The trace of the response to an impulse, which is 3 for bodies that cannot turn.
        let nothing = Vectors(zero, zero, zero);
        let (mut response, mut trace, mut turning, mut approach) = (nothing, lanes.splat(3.0), zero, zero);
        for (index, arm) in [Vectors(ax, ay, az), Vectors(bx, by, bz)].into_iter().enumerate() {
            let (side, share) = (&mut self.sides[index], inertia[index][0] * reduced_mass);
            (side.arm, side.share) = (arm.store(), share.store());
            for (turn, &unit) in side.turn.iter_mut().zip(&inertia[index][1..]) {
                *turn = (unit * share).store();
            }
            response = response + side.velocity_at_point(lanes, &side.response(lanes, (normal, nothing)));
            let [_, xx, yy, zz, xy, xz, yz, _] = inertia[index];
            let along_arm = arm.dot(Vectors(
                arm.dot(Vectors(xx, xy, xz)),
                arm.dot(Vectors(xy, yy, yz)),
                arm.dot(Vectors(xz, yz, zz)),
            ));
            trace = trace + (arm.dot(arm) * (xx + yy + zz) - along_arm) * share;
            turning = turning + (xx + yy + zz) * share;
            let speed = side.velocity_at_point(lanes, &side.gather(lanes, velocities)).dot(normal);
            approach = if index == 0 { speed } else { approach - speed };
        }
        let along_normal = response.dot(normal).max(lanes.splat(1e-6));
        let warm = limited(Vectors(warm_x, warm_y, warm_z) * inverse_mass, lanes.splat(WARMEST));
        let pressure = warm.dot(normal).max(zero);

        (self.normal, self.response, self.friction) = (normal.store(), response.store(), friction.store());
        self.normal_mass = (one / along_normal).store();
        // Over the sum of both tangents' responses. Any more overshoots along one, and heaps tremble flat.
        self.sliding_mass = (one / (trace - along_normal)).store();
        self.rolling_mass = (one / turning.max(lanes.splat(1e-12))).store();
        (self.patch, self.drag) = (patch.store(), nothing.store());
        (self.target, self.allowed, self.reduced_mass) = (target.store(), allowed.store(), reduced_mass.store());
        self.rebound =
            lanes.splat(BOUNCE_SPEED).less(approach).select(approach * lanes.load(restitution), zero).store();
        (self.approach, self.pressure) = (approach.store(), pressure.store());
        self.grip = limited(warm - normal * warm.dot(normal), pressure * friction).store();
    }

    #[inline(always)]
    fn impulse<L: Lanes>(&self, lanes: L) -> Vectors<L> {
        Vectors::load(lanes, &self.normal) * lanes.load(self.pressure) + Vectors::load(lanes, &self.grip)
    }

    #[inline(always)]
    fn apply<L: Lanes>(&self, lanes: L, [first, second]: [Motion<L>; 2], push: Push<L>, velocities: &mut [Velocities]) {
        self.sides[0].push(lanes, first, (push.0 * lanes.splat(-1.0), push.1 * lanes.splat(-1.0)), velocities);
        self.sides[1].push(lanes, second, push, velocities);
    }

    /// Applies the last tick's impulses.
    #[inline(always)]
    pub fn warm_start<L: Lanes>(&self, lanes: L, velocities: &mut [Velocities]) {
        let motions = [self.sides[0].gather(lanes, velocities), self.sides[1].gather(lanes, velocities)];
        self.apply(lanes, motions, (self.impulse(lanes), Vectors::load(lanes, &self.drag)), velocities);
    }

    #[inline(always)]
    pub fn solve<L: Lanes>(&mut self, lanes: L, velocities: &mut [Velocities]) {
        let motions = [self.sides[0].gather(lanes, velocities), self.sides[1].gather(lanes, velocities)];
        let velocity =
            self.sides[1].velocity_at_point(lanes, &motions[1]) - self.sides[0].velocity_at_point(lanes, &motions[0]);
        let (normal, old_pressure, old_grip) =
            (Vectors::load(lanes, &self.normal), lanes.load(self.pressure), Vectors::load(lanes, &self.grip));

        let shortfall = lanes.load(self.target) - velocity.dot(normal);
        let pressure = (old_pressure + shortfall * lanes.load(self.normal_mass)).max(lanes.splat(0.0));
        let velocity = velocity + Vectors::load(lanes, &self.response) * (pressure - old_pressure);
        let sliding = velocity - normal * velocity.dot(normal);
        let grip = limited(old_grip - sliding * lanes.load(self.sliding_mass), pressure * lanes.load(self.friction));

        let (rolling, old_drag) = (motions[1].angular - motions[0].angular, Vectors::load(lanes, &self.drag));
        let drag = limited(old_drag - rolling * lanes.load(self.rolling_mass), pressure * lanes.load(self.patch));

        (self.pressure, self.grip, self.drag) = (pressure.store(), grip.store(), drag.store());
        self.apply(
            lanes,
            motions,
            (normal * (pressure - old_pressure) + (grip - old_grip), drag - old_drag),
            velocities,
        );
    }

    /// From here on the bodies count as moved. A contact that was pressed has closed, so it stops or
    /// bounces, and what pushed out of an overlap is taken back before it can become energy.
    #[inline(always)]
    pub fn arrive<L: Lanes>(&mut self, lanes: L) {
        self.travel = self.impulse(lanes).store();
        let is_pressed = lanes.splat(0.0).less(lanes.load(self.pressure));
        self.target = is_pressed.select(lanes.load(self.rebound), lanes.load(self.allowed)).store();
    }

    #[inline(always)]
    pub fn approach(&self, lane: usize) -> f32 {
        self.approach[lane]
    }

    /// Newton seconds: what the bodies moved under, and all.
    #[inline(always)]
    pub fn impulses(&self, lane: usize) -> [Vec3; 2] {
        let of = |rows: &[Row; 3]| Vec3::new(rows[0][lane], rows[1][lane], rows[2][lane]);
        let all = of(&self.normal) * self.pressure[lane] + of(&self.grip);
        [of(&self.travel) * self.reduced_mass[lane], all * self.reduced_mass[lane]]
    }
}

#[inline(always)]
fn limited<L: Lanes>(vectors: Vectors<L>, length: L) -> Vectors<L> {
    let least = length.splat(1e-20);
    vectors * (length / vectors.dot(vectors).max(least).sqrt()).min(length.splat(1.0))
}
