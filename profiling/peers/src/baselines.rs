//! A field of rocks in rapier alone, at its cheapest: the ground is a box, sleep comes after a quarter
//! of a second, and there is no continuous collision detection.

use std::collections::HashMap;

use anyhow::{Result, ensure};
use rockfield::{
    Blast, Environment, Pose, Rock, ShapeId,
    glam::Vec3,
    rapier3d::{
        parry::{
            bounding_volume::{Aabb, BoundingVolume},
            shape::ConvexPolyhedron,
        },
        prelude::{
            ColliderBuilder, PhysicsWorld, Pose as Isometry, QueryFilter, RigidBodyBuilder, RigidBodyHandle,
            RigidBodyType, SharedShape,
        },
    },
};

use crate::walker::{Ball, Ours, Path, Walk};

/// Metres a second below which a body frees none of its neighbours.
const CRAWL: f32 = 0.05;
/// A change of body type makes rapier refit its whole tree, so a caller does well to batch them.
pub const BATCH_TICKS: u32 = 8;

/// What the baselines share.
pub struct Engine {
    pub physics: PhysicsWorld,
    environment: Environment,
    /// At radius 1.
    hulls: HashMap<ShapeId, ConvexPolyhedron>,
    /// The rocks that were made dynamic, and are to be fixed again.
    loose: Vec<RigidBodyHandle>,
}

impl Engine {
    pub fn new(like: &Ours) -> Self {
        let mut physics = PhysicsWorld::default();
        physics.integration_parameters.max_ccd_substeps = 0;
        Self {
            physics,
            environment: like.run.simulation.environment().clone(),
            hulls: HashMap::new(),
            loose: Vec::new(),
        }
    }

    /// In a large world, add it last, or the first step takes far longer.
    pub fn add_ground(&mut self) {
        let (half, material) =
            (self.environment.ground.as_ref().map_or(0.0, |ground| ground.size() / 2.0), self.environment.material);
        let ground = ColliderBuilder::cuboid(half, 5.0, half).translation(Vec3::NEG_Y * 5.0);
        self.physics.insert_collider(ground.friction(material.friction).restitution(material.restitution), None);
    }

    /// Its user data is the rock's id.
    pub fn add_rock(&mut self, rock: &Rock, pose: Pose, kind: RigidBodyType) -> RigidBodyHandle {
        let (corners, material) =
            (&self.environment.shapes.hull(rock.shape()).mesh().positions, self.environment.material);
        let unit = || ConvexPolyhedron::from_convex_hull(corners).expect("a hull has volume");
        let hull = self.hulls.entry(rock.shape()).or_insert_with(unit).clone().scaled(Vec3::splat(rock.radius()));
        let collider = ColliderBuilder::new(SharedShape::new(hull.expect("a radius is not 0"))).mass(rock.mass());
        let body = RigidBodyBuilder::new(kind).pose(Isometry::from_parts(pose.position, pose.rotation));
        let mut body = body.gyroscopic_forces_enabled(false).user_data(rock.id().into()).build();
        body.activation_mut().time_until_sleep = 0.25;
        self.physics.insert(body, collider.friction(material.friction).restitution(material.restitution)).0
    }

    /// Fixes the loose rocks that sleep, and returns them.
    pub fn fix_sleepers(&mut self) -> Vec<RigidBodyHandle> {
        let bodies = &mut self.physics.bodies;
        let sleepers: Vec<_> = self.loose.extract_if(.., |&mut rock| bodies[rock].is_sleeping()).collect();
        sleepers.iter().for_each(|&rock| bodies[rock].set_body_type(RigidBodyType::Fixed, false));
        sleepers
    }

    /// What each moving body may sweep in so many ticks.
    pub fn sweeps(&self, ticks: u32) -> Vec<Aabb> {
        let physics = &self.physics;
        let moving = physics.active_bodies().filter(|(_, body)| body.linvel().length() > CRAWL);
        let sweep = moving.map(|(_, body)| {
            let now = physics.colliders[body.colliders()[0]].compute_aabb();
            now.merged(&now.translated(body.linvel() * physics.integration_parameters.dt * ticks as f32))
        });
        sweep.collect()
    }

    /// Makes dynamic the fixed rocks in any of `sweeps`.
    pub fn free_within(&mut self, sweeps: &[Aabb]) {
        let near =
            sweeps.iter().flat_map(|&sweep| self.physics.intersect_aabb_conservative(sweep, QueryFilter::only_fixed()));
        let near: Vec<_> = near.filter_map(|(_, collider)| collider.parent()).collect();
        near.into_iter().for_each(|rock| self.free(rock));
    }

    fn free(&mut self, rock: RigidBodyHandle) {
        if self.physics.bodies[rock].is_fixed() {
            self.physics.bodies[rock].set_body_type(RigidBodyType::Dynamic, true);
            self.loose.push(rock);
        }
    }

    pub fn throw(&mut self, rock: RigidBodyHandle, blast: Blast) {
        if let Some(kick) = blast.kick(self.physics.bodies[rock].translation()) {
            self.free(rock);
            let body = &mut self.physics.bodies[rock];
            body.set_linvel(body.linvel() + kick, true);
        }
    }

    /// Rocks, without the ball.
    pub fn moving(&self) -> usize {
        self.physics.active_bodies().count().saturating_sub(1)
    }
}

/// A body for every rock of the world.
pub struct Resident {
    engine: Engine,
    rocks: Vec<RigidBodyHandle>,
    ball: Ball,
    /// Rocks are fixed until a mover nears, and again once they sleep.
    fixes: bool,
    ticks: u32,
}

impl Resident {
    /// Every rock is dynamic, and asleep on the ground.
    pub fn plain(like: &Ours) -> Result<Self> {
        Self::new(like, RigidBodyType::Dynamic)
    }

    pub fn expert(like: &Ours) -> Result<Self> {
        Self::new(like, RigidBodyType::Fixed)
    }

    fn new(like: &Ours, kind: RigidBodyType) -> Result<Self> {
        const SETTLING_TICKS: usize = 300;
        let mut engine = Engine::new(like);
        let rocks: Vec<_> = like.rocks().iter().map(|(rock, pose)| engine.add_rock(rock, *pose, kind)).collect();
        let ball = Ball::insert(&mut engine.physics, Path::Lap);
        engine.add_ground();
        let physics = &mut engine.physics;
        (0..SETTLING_TICKS).for_each(|_| physics.step());
        // Some rock to and fro for much longer, which should not count against the baseline.
        let restless: Vec<_> =
            physics.active_bodies().map(|(rock, _)| rock).filter(|&rock| rock != ball.body).collect();
        restless.into_iter().for_each(|rock| physics.bodies[rock].sleep());
        (0..5).for_each(|_| physics.step());
        ensure!(engine.moving() < rocks.len() / 2000, "{} rocks of the baseline do not rest", engine.moving());
        Ok(Self { engine, rocks, ball, fixes: kind == RigidBodyType::Fixed, ticks: 0 })
    }
}

impl Walk for Resident {
    fn tick(&mut self) {
        self.ball.steer(&mut self.engine.physics);
        if self.fixes && self.ticks.is_multiple_of(BATCH_TICKS) {
            self.engine.fix_sleepers();
            self.engine.free_within(&self.engine.sweeps(BATCH_TICKS + 1));
        }
        self.ticks += 1;
        self.engine.physics.step();
    }

    fn blast(&mut self, blast: Blast) {
        self.rocks.iter().for_each(|&rock| self.engine.throw(rock, blast));
    }

    fn positions(&self) -> Vec<Vec3> {
        self.rocks.iter().map(|&rock| self.engine.physics.bodies[rock].translation()).collect()
    }

    fn moving(&self) -> usize {
        self.engine.moving()
    }
}
