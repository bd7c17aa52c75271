//! Eight contact constraints that share no moving body, solved at once by sequential impulses.
//!
//! A constraint's impulses are divided by the reduced mass of its bodies. They are then speeds, and fit
//! an `f32` for pebbles and planets alike.

use glam::Vec3A;

use super::{
    bodies::Collider,
    body::Twist,
    lanes::{Indices, LANES, Lanes, Row},
    point::{Contact, Owner},
    tuning::{BOUNCE_DROP, EARTH, RECOVERY, RECOVERY_SPEED, SLOP, SUBSTEPS, WARM_START_SPEED},
    wide::{Matrices, Vectors, each, gather, scatter},
};

/// A body's linear and angular velocity, in lanes 0 to 2 and 4 to 6.
#[derive(Clone, Copy, Default)]
#[repr(align(32))]
pub(super) struct Velocities(pub Row);

impl Velocities {
    #[inline]
    pub fn twist(&self) -> Twist {
        Twist { linear: Vec3A::from_slice(&self.0), angular: Vec3A::from_slice(&self.0[4..]) }
    }
}

impl From<Twist> for Velocities {
    #[inline]
    fn from(Twist { linear, angular }: Twist) -> Self {
        Self([linear.x, linear.y, linear.z, 0.0, angular.x, angular.y, angular.z, 0.0])
    }
}

/// A body's inverse inertia in the world for a mass of 1 (xx, yy, zz, xy, xz, yz), and its inverse mass.
#[derive(Clone, Copy, Default)]
#[repr(align(32))]
pub(super) struct InverseInertia(pub Row);

/// The velocities of eight bodies.
#[derive(Clone, Copy)]
struct Motion<L> {
    linear: Vectors<L>,
    angular: Vectors<L>,
}

impl<L: Lanes> Motion<L> {
    #[inline(always)]
    fn of([x, y, z, _, about_x, about_y, about_z, _]: [L; LANES]) -> Self {
        Self { linear: Vectors(x, y, z), angular: Vectors(about_x, about_y, about_z) }
    }

    #[inline(always)]
    fn at(self, arm: Vectors<L>) -> Vectors<L> {
        self.linear + self.angular.cross(arm)
    }
}

/// One body of each constraint.
#[derive(Clone, Copy, Default)]
#[repr(C, align(32))]
pub(super) struct Side {
    /// Into the velocities. Row 0 is immovable.
    pub rows: Indices,
    arm: [Row; 3],
    /// From an impulse on the second body to this one's change of linear velocity, and from a torque
    /// to that of angular velocity. So those of the first body are negative.
    pub share: Row,
    turn: [Row; 6],
}

impl Side {
    #[inline(always)]
    fn motion<L: Lanes>(&self, lanes: L, velocities: &[Velocities]) -> Motion<L> {
        Motion::of(gather(lanes, |lane| velocities[self.rows[lane] as usize].0))
    }

    #[inline(always)]
    fn turn<L: Lanes>(&self, lanes: L) -> Matrices<L> {
        let mut entries = [lanes; 6];
        for (entry, row) in entries.iter_mut().zip(self.turn) {
            *entry = lanes.load(row);
        }
        Matrices::symmetric(entries)
    }

    #[inline(always)]
    fn apply<L: Lanes>(
        &self,
        motion: Motion<L>,
        impulse: Vectors<L>,
        torque: Vectors<L>,
        velocities: &mut [Velocities],
    ) {
        let lanes = impulse.0;
        let Vectors(x, y, z) = motion.linear + impulse * lanes.load(self.share);
        let Vectors(u, v, w) =
            motion.angular + self.turn(lanes).times(Vectors::load(lanes, &self.arm).cross(impulse) + torque);
        scatter([x, y, z, z, u, v, w, w], |lane, row| velocities[self.rows[lane] as usize].0 = row);
    }
}

/// What an iteration of a substep aims at.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Aim {
    /// The velocities that the bodies will move at. They may close a gap, and push out of an overlap.
    Bias,
    /// The same, after which the gaps count as closed by those velocities.
    Advance,
    /// What pushed out of an overlap is taken back, before it can become energy.
    Relax,
    /// In place of that in the last substep: a contact that was pressed in this tick bounces.
    Restitution,
}

impl Aim {
    /// The least metres a second at which a contact's bodies part. `is_pressed` is a mask of those that have
    /// had an impulse in this tick.
    #[inline(always)]
    pub fn target<L: Lanes>(self, gap: L, slop: L, rebound: L, is_pressed: L, substep: f32) -> L {
        let across_gap = gap.positive() * -substep.recip();
        match self {
            Self::Bias | Self::Advance => {
                across_gap + ((gap + slop) * (-RECOVERY / substep)).positive().min(gap.splat(RECOVERY_SPEED))
            }
            Self::Relax => across_gap,
            // One that has yet to land keeps its speed, for the next tick to make an impact of.
            Self::Restitution => is_pressed
                .select(rebound.is_above(0.0).select(rebound, across_gap), gap.is_above(0.0) & gap.splat(-1e9)),
        }
    }
}

/// How a contact's bodies come together, in metres and metres a second.
pub(super) struct Closing<L> {
    pub gap: L,
    pub touching: L,
    /// At the end of the tick. Then the part of that which is this tick's gravity, and all that gravity adds.
    pub speed: L,
    pub from_gravity: L,
    pub fall: L,
}

impl<L: Lanes> Closing<L> {
    /// The speed of the impact, or zero if that is too gentle for a bounce. The bodies end the tick on each
    /// other, so taking the whole tick's gravity would add energy.
    #[inline(always)]
    pub fn impact_speed(&self, timestep: f32) -> L {
        let Self { gap, touching, speed, from_gravity, fall } = *self;
        let before = (speed - from_gravity).positive();
        let squared = (before * before + from_gravity * gap * (2.0 / timestep)).min(speed * speed);
        let gravity = (fall.abs() * timestep.recip()).max(gap.splat(EARTH * 0.01));
        squared.positive().sqrt() & (gravity * touching * (2.0 * BOUNCE_DROP)).less(squared) & speed.is_above(0.0)
    }
}

/// Metres of overlap that are left alone. That of a backend's contact is the backend's to undo.
#[inline(always)]
pub(super) fn slop(contact: &Contact) -> f32 {
    if contact.owner == Owner::Ours { contact.touching * SLOP } else { 1e30 }
}

#[derive(Clone, Copy, Default)]
#[repr(C, align(32))]
pub(super) struct Constraints {
    pub sides: [Side; 2],
    pub normal: [Row; 3],
    /// The change of velocity at the point from an impulse of 1 along the normal.
    response: [Row; 3],
    normal_mass: Row,
    tangent_mass: Row,
    rolling_mass: Row,
    pub friction: Row,
    rolling_lever: Row,
    /// Metres. The gap follows the bodies from substep to substep.
    gap: Row,
    slop: Row,
    /// Of the current substep.
    pub normal_impulse: Row,
    friction_impulse: [Row; 3],
    rolling_impulse: [Row; 3],
    /// Of the substeps before.
    earlier_normal_impulse: Row,
    /// Metres a second.
    rebound: Row,
    /// Its last iteration came after the bodies moved, so the next one that biases begins a substep.
    pub is_relaxed: bool,
    /// No first body moves.
    pub is_one_sided: bool,
    /// Which of its node's [`Sums`] it has, if any.
    pub sums: Option<usize>,
    /// Metres a second at which the point closed before the solve.
    pub closing_speed: Row,
    /// Kilograms.
    pub reduced_mass: Row,
    /// In touching distances.
    pub overlap: Row,
}

impl Constraints {
    /// The sides have their rows already. A lane that is not in use joins row 0 to itself.
    #[inline(always)]
    pub fn prepare<L: Lanes>(
        &mut self,
        lanes: L,
        contacts: [&Contact; LANES],
        colliders: &[Collider],
        inertias: &[InverseInertia],
        timestep: f32,
    ) {
        let [ax, ay, az, bx, by, bz, gap, rolling_lever] = gather(lanes, |lane| contacts[lane].geometry_row());
        let [x, y, z, warm_x, warm_y, warm_z, friction, restitution] =
            gather(lanes, |lane| contacts[lane].impulse_row());
        let (normal, arms) = (Vectors(x, y, z), [Vectors(ax, ay, az), Vectors(bx, by, bz)]);
        let inertias = [
            if self.is_one_sided {
                [lanes.zero(); LANES]
            } else {
                gather(lanes, |lane| inertias[self.sides[0].rows[lane] as usize].0)
            },
            gather(lanes, |lane| inertias[self.sides[1].rows[lane] as usize].0),
        ];
        let inverse_mass = inertias[0][6] + inertias[1][6];
        let reduced_mass = inverse_mass.recip() & inverse_mass.is_above(0.0);

        // The trace of the response to an impulse is 3 for bodies that cannot turn.
        let (mut response, mut trace, mut turning) = (normal, lanes.splat(3.0), lanes.zero());
        let (mut speed, mut falls) = (lanes.zero(), [lanes.zero(); 2]);
        self.sides[0].share = Row::default();
        for (index, sign) in [(0, -1.0), (1, 1.0)].into_iter().skip(usize::from(self.is_one_sided)) {
            let (side, arm, [xx, yy, zz, xy, xz, yz, inverse_mass, _]) =
                (&mut self.sides[index], arms[index], inertias[index]);
            let (share, unit) = (inverse_mass * reduced_mass, [xx, yy, zz, xy, xz, yz]);
            (side.arm, side.share) = (arm.store(), (share * sign).store());
            for (turn, unit) in side.turn.iter_mut().zip(unit) {
                *turn = (unit * (share * sign)).store();
            }
            let unit = Matrices::symmetric(unit);
            response = response + unit.times(arm.cross(normal)).cross(arm) * share;
            trace = trace + (arm.dot(arm) * (xx + yy + zz) - arm.dot(unit.times(arm))) * share;
            turning = turning + (xx + yy + zz) * share;
            // The solver's own velocities may have been warm started by now.
            let motion = gather(lanes, |lane| colliders[contacts[lane].bodies[index].index()].motion);
            (speed, falls[index]) = (speed - Motion::of(motion).at(arm).dot(normal) * sign, motion[3]);
        }
        let along_normal = response.dot(normal).max(lanes.splat(1e-6));
        (self.normal, self.response) = (normal.store(), response.store());
        (self.friction, self.rolling_lever) = (friction.store(), rolling_lever.store());
        self.normal_mass = along_normal.recip().store();
        // Over the sum of both tangents' responses. Any more overshoots along one, and heaps tremble flat.
        self.tangent_mass = (trace - along_normal).recip().store();
        self.rolling_mass = turning.max(lanes.splat(1e-12)).recip().store();

        let touching = lanes.load(each(|lane| contacts[lane].touching));
        let (from_gravity, fall) = ((falls[1] - falls[0]) * normal.1, falls[0].abs().max(falls[1].abs()));
        self.rebound =
            (Closing { gap, touching, speed, from_gravity, fall }.impact_speed(timestep) * restitution).store();
        (self.gap, self.slop) = (gap.store(), each(|lane| slop(contacts[lane])));
        (self.closing_speed, self.reduced_mass) = (speed.store(), reduced_mass.store());
        self.overlap = (gap * -1.0 / (touching + 1e-20)).store();

        let warm = (Vectors(warm_x, warm_y, warm_z) * inverse_mass).clamp_length_max(lanes.splat(WARM_START_SPEED));
        let warm = warm * lanes.splat((SUBSTEPS as f32).recip());
        let normal_impulse = warm.dot(normal).positive();
        (self.normal_impulse, self.earlier_normal_impulse) = (normal_impulse.store(), Row::default());
        self.friction_impulse = (warm - normal * warm.dot(normal)).clamp_length_max(normal_impulse * friction).store();
        (self.rolling_impulse, self.is_relaxed) = (Vectors::zero(lanes).store(), false);
    }

    /// Of the current substep.
    #[inline(always)]
    pub fn impulse<L: Lanes>(&self, lanes: L) -> Vectors<L> {
        Vectors::load(lanes, &self.normal) * lanes.load(self.normal_impulse)
            + Vectors::load(lanes, &self.friction_impulse)
    }

    /// Applies the last tick's impulses.
    #[inline(always)]
    pub fn warm_start<L: Lanes>(&self, lanes: L, velocities: &mut [Velocities]) {
        for side in &self.sides[usize::from(self.is_one_sided)..] {
            side.apply(side.motion(lanes, velocities), self.impulse(lanes), Vectors::zero(lanes), velocities);
        }
    }

    /// `substep` is in seconds.
    #[inline(always)]
    pub fn solve<L: Lanes>(&mut self, lanes: L, aim: Aim, substep: f32, velocities: &mut [Velocities]) {
        let (second, mut first) = (self.sides[1].motion(lanes, velocities), None);
        let (mut velocity, mut spin) = (second.at(Vectors::load(lanes, &self.sides[1].arm)), second.angular);
        if !self.is_one_sided {
            let first = *first.insert(self.sides[0].motion(lanes, velocities));
            (velocity, spin) = (velocity - first.at(Vectors::load(lanes, &self.sides[0].arm)), spin - first.angular);
        }
        let (normal, old_normal) = (Vectors::load(lanes, &self.normal), lanes.load(self.normal_impulse));
        let (rebound, is_pressed) = (lanes.load(self.rebound), self.whole_normal_impulse(lanes).is_above(0.0));
        let shortfall = aim.target(lanes.load(self.gap), lanes.load(self.slop), rebound, is_pressed, substep)
            - velocity.dot(normal);
        let normal_impulse = (old_normal + shortfall * lanes.load(self.normal_mass)).positive();

        let velocity = velocity + Vectors::load(lanes, &self.response) * (normal_impulse - old_normal);
        if aim == Aim::Advance {
            self.gap = (lanes.load(self.gap) + velocity.dot(normal) * substep).store();
        }
        let (sliding, old_friction) =
            (velocity - normal * velocity.dot(normal), Vectors::load(lanes, &self.friction_impulse));
        let friction = (old_friction - sliding * lanes.load(self.tangent_mass))
            .clamp_length_max(normal_impulse * lanes.load(self.friction));

        let old_rolling = Vectors::load(lanes, &self.rolling_impulse);
        let rolling = (old_rolling - spin * lanes.load(self.rolling_mass))
            .clamp_length_max(normal_impulse * lanes.load(self.rolling_lever));

        (self.normal_impulse, self.friction_impulse, self.rolling_impulse) =
            (normal_impulse.store(), friction.store(), rolling.store());
        self.is_relaxed = matches!(aim, Aim::Relax | Aim::Restitution);
        let impulse = normal * (normal_impulse - old_normal) + (friction - old_friction);
        if let Some(first) = first {
            self.sides[0].apply(first, impulse, rolling - old_rolling, velocities);
        }
        self.sides[1].apply(second, impulse, rolling - old_rolling, velocities);
    }

    /// The impulses stay as the new substep's warm start.
    #[inline(always)]
    pub fn begin_substep<L: Lanes>(&mut self, lanes: L) {
        self.earlier_normal_impulse = self.whole_normal_impulse(lanes).store();
    }

    /// Of all substeps so far.
    #[inline(always)]
    pub fn whole_normal_impulse<L: Lanes>(&self, lanes: L) -> L {
        lanes.load(self.earlier_normal_impulse) + lanes.load(self.normal_impulse)
    }
}

/// The sums that a backend needs of eight constraints. Most ticks have no use for them.
#[derive(Clone, Copy, Default)]
#[repr(C, align(32))]
pub(super) struct Sums {
    /// The impulse of the substeps that have ended.
    pub whole: [Row; 3],
    /// The mean, over the substeps, of all the impulse that the bodies had got when they moved.
    pub travel: [Row; 3],
}

impl Sums {
    /// `impulse` is that of the current substep, here and below.
    #[inline(always)]
    pub fn advance<L: Lanes>(&mut self, impulse: Vectors<L>) {
        let (lanes, so_far) = (impulse.0, Vectors::load(impulse.0, &self.whole) + impulse);
        self.travel = (Vectors::load(lanes, &self.travel) + so_far * lanes.splat((SUBSTEPS as f32).recip())).store();
    }

    #[inline(always)]
    pub fn end_substep<L: Lanes>(&mut self, impulse: Vectors<L>) {
        self.whole = (Vectors::load(impulse.0, &self.whole) + impulse).store();
    }
}
