//! The player: a heavy ball, steered by the autopilot or by hand.

use std::f64::consts::TAU;

use glam::{DVec3, Quat, Vec2, Vec3, Vec3Swizzles};

use super::progress::PlayerProgress;
use crate::{Environment, Ground, Pose, Simulation, config::Config};

/// Seconds.
pub(super) const LAP_TIME: f64 = 52.0;
/// Metres from the middle of the figure-eight to either end.
const LAP_REACH: f32 = 70.0;
/// Metres a second.
const TOP_SPEED: f32 = 14.0;
/// Metres a second squared.
const THRUST: f32 = 25.0;
/// The share of its distance from the path that the autopilot makes up in a second.
const CATCH_UP: f32 = 1.5;

/// The steering alone, so that the benchmarks' baselines drive the same ball.
#[derive(Clone)]
pub struct Pilot {
    reach: f32,
    pub radius: f32,
    timestep: f32,
}

impl Pilot {
    pub fn new(config: &Config, environment: &Environment) -> Self {
        let reach = LAP_REACH.min(config.world.size * 0.35);
        Self { reach, radius: config.player.radius, timestep: environment.timestep }
    }

    /// The y of the centre of a ball that lies at (x, z).
    fn resting_height(&self, ground: Option<&Ground>, at: Vec2) -> f32 {
        ground.map(|ground| ground.surface(at.x, at.y)).map_or(0.0, |(height, normal)| height + self.radius / normal.y)
    }

    pub fn start(&self, ground: Option<&Ground>) -> Vec3 {
        Vec3::Y * self.resting_height(ground, Vec2::ZERO)
    }

    /// The position and velocity with which to begin the tick that ends at `time` seconds. `manual`
    /// is a heading of length 1 at most.
    pub fn steer(
        &self,
        ground: Option<&Ground>,
        (mut position, mut velocity): (Vec3, Vec3),
        time: f64,
        manual: Option<Vec2>,
    ) -> (Vec3, Vec3) {
        let origin = ground.map_or(Vec2::ZERO, |ground| ground.origin().xz().as_vec2());
        let angle = (time / LAP_TIME).fract() as f32 * TAU as f32;
        let target = Vec2::new(angle.sin(), (2.0 * angle).sin() / 2.0) * self.reach - origin;
        let along_path = Vec2::new(angle.cos(), (2.0 * angle).cos()) * self.reach * (TAU / LAP_TIME) as f32;
        let wanted = manual.map_or(along_path + (target - position.xz()) * CATCH_UP, |heading| heading * TOP_SPEED);
        let change = (wanted.clamp_length_max(TOP_SPEED) - velocity.xz()).clamp_length_max(THRUST * self.timestep);
        velocity += Vec3::new(change.x, 0.0, change.y);

        let Some(ground) = ground else { return (position.with_y(0.0), velocity.with_y(0.0)) };
        let [low, high] = [Vec3::MIN, Vec3::MAX].map(|corner| ground.clamp(corner, self.radius));
        for axis in [0, 2] {
            position[axis] = position[axis].clamp(low[axis], high[axis]);
            velocity[axis] = velocity[axis]
                .clamp((low[axis] - position[axis]) / self.timestep, (high[axis] - position[axis]) / self.timestep);
        }
        if position.y < ground.height(position.x, position.z) {
            (position.y, velocity.y) = (self.resting_height(Some(ground), position.xz()), 0.0);
        }
        (position, velocity)
    }
}

pub(super) struct Player {
    pub pilot: Pilot,
    pub previous: Pose,
    pub pose: Pose,
    pub velocity: Vec3,
}

impl Player {
    pub fn new(pilot: Pilot, ground: Option<&Ground>) -> Self {
        let pose = Pose::at(pilot.start(ground));
        Self { pilot, previous: pose, pose, velocity: Vec3::ZERO }
    }

    /// Whether a streamed world's origin has gone so far that it is held still.
    pub fn is_left_behind(&self, ground: Option<&Ground>) -> bool {
        ground.is_some_and(Ground::is_streamed)
            && self.pose.position.xz().abs().max_element() > Simulation::FARTHEST_BODY
    }

    /// Puts a new player where a save has it. With none, it starts at the world's centre.
    pub fn resume(&mut self, saved: Option<&PlayerProgress>, origin: DVec3) {
        let position = saved.map_or(self.pose.position.as_dvec3(), |saved| saved.position) - origin;
        self.pose =
            Pose { position: position.as_vec3(), rotation: saved.map_or(Quat::IDENTITY, |saved| saved.rotation) };
        (self.previous, self.velocity) = (self.pose, saved.map_or(Vec3::ZERO, |saved| saved.velocity));
    }

    /// Where a tick takes it when nothing collides.
    pub fn coast(&self, ground: Option<&Ground>) -> (Vec3, Vec3) {
        let position = self.pose.position + self.velocity * self.pilot.timestep;
        (position.with_y(self.pilot.resting_height(ground, position.xz())), self.velocity)
    }

    /// Lifts it out of ground that has risen.
    pub fn surface(&mut self, ground: Option<&Ground>) {
        let position = &mut self.pose.position;
        position.y = position.y.max(self.pilot.resting_height(ground, position.xz()));
    }

    /// The body slides; the ball is only drawn rolling.
    pub fn arrive(&mut self, (position, velocity): (Vec3, Vec3)) {
        let roll = Quat::from_scaled_axis(Vec3::Y.cross(position - self.pose.position) / self.pilot.radius);
        (self.previous, self.velocity) = (self.pose, velocity);
        self.pose = Pose { position, rotation: (roll * self.pose.rotation).normalize() };
    }
}
