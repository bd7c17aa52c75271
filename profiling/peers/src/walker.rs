//! The player's ball and its paths, on level ground, and rockfield with that ball in it.

use std::f32::consts::TAU;

use anyhow::Result;
use rockfield::{
    Blast, Ground, Observer, Pose, Rock, Scatter, Settings, Shapes, Simulation,
    glam::{Vec2, Vec3, Vec3Swizzles},
    hecs::Entity,
    rapier3d::prelude::{CoefficientCombineRule, ColliderBuilder, PhysicsWorld, RigidBodyBuilder, RigidBodyHandle},
};

use crate::heaps::{Run, Tiered};

/// The app's: 52 seconds.
pub const LAP_TICKS: usize = 3120;
/// Metres.
const RADIUS: f32 = 1.5;

#[derive(Clone, Copy)]
pub enum Path {
    /// The app's figure of eight.
    Lap,
    /// About the origin, in metres and metres a second.
    Circle { radius: f32, speed: f32 },
}

impl Path {
    fn at(self, seconds: f32) -> Vec2 {
        match self {
            Self::Lap => {
                let angle = seconds * 60.0 / LAP_TICKS as f32 * TAU;
                Vec2::new(angle.sin(), (2.0 * angle).sin() / 2.0) * 70.0
            }
            Self::Circle { radius, speed } => Vec2::from_angle(seconds * speed / radius) * radius,
        }
    }
}

/// As heavy and as slippery as the app's, and steered as that is.
pub struct Ball {
    pub body: RigidBodyHandle,
    path: Path,
    ticks: u32,
}

impl Ball {
    pub fn insert(physics: &mut PhysicsWorld, path: Path) -> Self {
        let start = path.at(0.0);
        let body = RigidBodyBuilder::dynamic().translation(Vec3::new(start.x, RADIUS, start.y));
        let collider = ColliderBuilder::ball(RADIUS)
            .mass(120_000.0)
            .friction(0.0)
            .friction_combine_rule(CoefficientCombineRule::Min)
            .restitution_combine_rule(CoefficientCombineRule::Min);
        Self { body: physics.insert(body.lock_rotations().can_sleep(false), collider).0, path, ticks: 0 }
    }

    /// Before a step. Returns where it is.
    pub fn steer(&mut self, physics: &mut PhysicsWorld) -> Vec3 {
        self.ticks += 1;
        let (timestep, body) = (physics.integration_parameters.dt, &mut physics.bodies[self.body]);
        let [target, next] = [self.ticks, self.ticks + 1].map(|ticks| self.path.at(ticks as f32 * timestep));
        let wanted = (next - target) / timestep + (target - body.translation().xz()) * 1.5;
        let change = (wanted.clamp_length_max(14.0) - body.linvel().xz()).clamp_length_max(25.0 * timestep);
        body.set_linvel(body.linvel() + Vec3::new(change.x, 0.0, change.y), true);
        body.translation()
    }
}

/// An engine with a field of rocks and the ball.
pub trait Walk {
    fn tick(&mut self);
    fn blast(&mut self, blast: Blast);
    /// Of all rocks, in order of id.
    fn positions(&self) -> Vec<Vec3>;
    fn moving(&self) -> usize;
}

pub struct Ours {
    pub run: Tiered,
    ball: Ball,
    observer: Entity,
}

impl Ours {
    pub fn new(mut run: Tiered, path: Path) -> Self {
        // As in the baselines.
        run.physics.integration_parameters.max_ccd_substeps = 0;
        let ball = Ball::insert(&mut run.physics, path);
        run.bodies.set_promotes(ball.body, true);
        let observer = run.world.spawn((Observer::at(Vec3::ZERO),));
        Self { run, ball, observer }
    }

    /// The app's `flat` with so many rocks at its density, and no grass.
    pub fn flat(rocks: usize) -> Result<Self> {
        let ground = Ground::flat((600.0 * (rocks as f32 / 1e5).sqrt()).round())?;
        let mut run = Tiered::new(&Simulation::new(Settings::default(), Some(ground), Shapes::generate(1))?, 512, None);
        let mut scatter = Scatter::new(rocks);
        scatter.keep_clear.push((Vec3::Y * RADIUS, RADIUS));
        run.simulation.scatter(&mut run.world, &scatter)?;
        Ok(Self::new(run, Path::Lap))
    }

    /// In order of id.
    pub fn rocks(&self) -> Vec<(Rock, Pose)> {
        let mut rocks: Vec<_> =
            self.run.world.query::<(&Rock, &Pose)>().iter().map(|(&rock, &pose)| (rock, pose)).collect();
        rocks.sort_unstable_by_key(|(rock, _)| rock.id());
        rocks
    }
}

impl Walk for Ours {
    fn tick(&mut self) {
        let position = self.ball.steer(&mut self.run.physics);
        self.run.world.query_one_mut::<&mut Observer>(self.observer).expect("it is never despawned").position =
            position;
        self.run.step();
    }

    fn blast(&mut self, blast: Blast) {
        self.run.simulation.blast(&mut self.run.world, blast).expect("the blast is within the limits");
    }

    fn positions(&self) -> Vec<Vec3> {
        self.rocks().into_iter().map(|(_, pose)| pose.position).collect()
    }

    fn moving(&self) -> usize {
        self.run.moving()
    }
}
