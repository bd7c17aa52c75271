//! A small game around the library, on either backend. Every tick is held to the tier rules.

#![allow(dead_code, reason = "each test binary uses a part")]

mod balance;
#[path = "../heaps/mod.rs"]
pub mod heaps;
mod rules;
mod seams;
mod support;

use std::{collections::HashSet, sync::LazyLock};

use rockfield::{
    Counts, Ground, Observer, Pose, RapierBodies, Rock, RockState, Scatter, Settings, Shapes, Simulation, StubBackend,
    Tier, TierSettings, Velocity,
    glam::Vec3,
    hecs::{Entity, World},
    rapier3d::{
        geometry::ContactManifold,
        parry::query::{DefaultQueryDispatcher, PersistentQueryDispatcher},
        prelude::{Collider, PhysicsWorld, Pose as Isometry, SharedShape},
    },
};

pub static SHAPES: LazyLock<Shapes> = LazyLock::new(|| Shapes::generate(1));
/// Out of reach of every rock.
pub const AWAY: Vec3 = Vec3::new(0.0, 5000.0, 0.0);

/// The fewest ticks between two islands that are handed to plain rapier.
const BALANCE_PERIOD: u64 = 20;

pub trait Engine {
    /// Its bodies collide.
    const IS_SOLID: bool;

    fn new(simulation: &Simulation) -> Self;
    fn tick(&mut self, simulation: &mut Simulation, world: &mut World);

    fn touches_level(&self, _rock: &RockState, _shapes: &Shapes) -> bool {
        false
    }

    /// The caller's solid colliders.
    fn level(&self) -> Vec<&Collider> {
        Vec::new()
    }
}

impl Engine for StubBackend {
    const IS_SOLID: bool = false;

    fn new(_: &Simulation) -> Self {
        Self::default()
    }

    fn tick(&mut self, simulation: &mut Simulation, world: &mut World) {
        simulation.before_physics(world, self).unwrap();
        self.step(simulation.environment());
        seams::after_physics(simulation, world, self);
        assert_eq!(self.body_count(), simulation.report().counts.full, "a body has leaked");
    }
}

pub struct Rapier {
    pub physics: PhysicsWorld,
    pub bodies: RapierBodies,
}

impl Engine for Rapier {
    const IS_SOLID: bool = true;

    fn new(simulation: &Simulation) -> Self {
        let environment = simulation.environment();
        let mut physics = PhysicsWorld { gravity: Vec3::NEG_Y * environment.gravity, ..PhysicsWorld::default() };
        physics.integration_parameters.dt = environment.timestep;
        let bodies = RapierBodies::new(&mut physics, environment).unwrap();
        Self { physics, bodies }
    }

    fn tick(&mut self, simulation: &mut Simulation, world: &mut World) {
        simulation.before_physics(world, &mut self.bodies.within(&mut self.physics)).unwrap();
        self.physics.step();
        seams::after_physics(simulation, world, &mut self.bodies.within(&mut self.physics));
    }

    fn level(&self) -> Vec<&Collider> {
        let colliders =
            self.physics.colliders.iter().filter(|(_, collider)| collider.is_enabled() && !collider.is_sensor());
        let callers =
            colliders.filter(|&(handle, _)| self.bodies.rock(handle).is_none() && !self.bodies.is_ground(handle));
        callers.map(|(_, collider)| collider).collect()
    }

    fn touches_level(&self, rock: &RockState, shapes: &Shapes) -> bool {
        let corners: Vec<_> =
            shapes.hull(rock.shape.unwrap()).mesh().positions.iter().map(|&corner| corner * rock.radius).collect();
        let shape = if corners.is_empty() {
            SharedShape::ball(rock.radius)
        } else {
            SharedShape::convex_hull(&corners).unwrap()
        };
        let pose = Isometry::from_parts(rock.pose.position, rock.pose.rotation);
        let solid =
            self.physics.colliders.iter().filter(|(_, collider)| collider.is_enabled() && !collider.is_sensor());
        let mut level = solid.filter(|&(handle, _)| self.bodies.rock(handle).is_none());
        level.any(|(_, collider)| {
            let (mut found, relative) = (Vec::<ContactManifold>::new(), collider.position().inv_mul(&pose));
            DefaultQueryDispatcher
                .contact_manifolds(&relative, collider.shape(), &*shape, support::TOUCHING, &mut found, &mut None)
                .unwrap();
            found.iter().flat_map(|manifold| &manifold.points).any(|point| point.dist < support::TOUCHING)
        })
    }
}

pub struct Field<E> {
    pub world: World,
    pub simulation: Simulation,
    pub engine: E,
    /// It starts [`AWAY`].
    pub observer: Entity,
    /// Turn it off after leaving a rock in the air on purpose.
    pub is_checked_for_support: bool,
    /// The shapes that need no support.
    pub anchored: Vec<u8>,
    /// The rocks that have come to rest by themselves. Others may have been put where they cannot lie.
    settled: HashSet<Entity>,
    next_balance_check: u64,
}

pub fn with_pool(pool_size: u32) -> Settings {
    let mut settings = Settings::default();
    settings.tiers.pool_size = pool_size;
    settings
}

impl<E: Engine> Field<E> {
    pub fn new(settings: Settings, ground: Option<Ground>) -> Self {
        Self::with_shapes(settings, ground, SHAPES.clone())
    }

    pub fn with_shapes(settings: Settings, ground: Option<Ground>, shapes: Shapes) -> Self {
        let simulation = Simulation::new(settings, ground, shapes).unwrap();
        let mut world = World::new();
        Self {
            observer: world.spawn((Observer::at(AWAY),)),
            engine: E::new(&simulation),
            world,
            simulation,
            is_checked_for_support: true,
            anchored: Vec::new(),
            settled: HashSet::new(),
            next_balance_check: 0,
        }
    }

    /// 200 m of level ground, with no rocks.
    pub fn flat(settings: Settings) -> Self {
        Self::new(settings, Ground::flat(200.0).ok())
    }

    pub fn scattered(mut self, count: usize) -> Self {
        self.simulation.scatter(&mut self.world, &Scatter::new(count)).unwrap();
        self
    }

    pub fn spawn(&mut self, rock: RockState) -> Entity {
        self.simulation.spawn(&mut self.world, rock).unwrap()
    }

    pub fn seat(&mut self, x: f32, z: f32, radius: f32) -> Entity {
        self.spawn(self.simulation.seated(x, z, radius).unwrap())
    }

    pub fn throw(&mut self, position: Vec3, velocity: Vec3) -> Entity {
        self.spawn(RockState::new(position, 0.4).thrown(velocity))
    }

    /// Adds `velocity` to a rock.
    pub fn kick(&mut self, rock: Entity, velocity: Vec3) {
        let mass = self.world.get::<&Rock>(rock).unwrap().mass();
        self.simulation.apply_impulse(&mut self.world, rock, velocity * mass).unwrap();
    }

    pub fn blast(&mut self, x: f32, z: f32, radius: f32, speed: f32) -> usize {
        let blast = rockfield::Blast::new(self.simulation.ground_point(x, z), radius, speed);
        self.simulation.blast(&mut self.world, blast).unwrap()
    }

    pub fn retune(&mut self, change: impl FnOnce(&mut TierSettings)) {
        let mut tiers = self.simulation.settings().tiers;
        change(&mut tiers);
        self.simulation.set_tiers(tiers).unwrap();
    }

    pub fn observe(&mut self, position: Vec3) {
        self.world.get::<&mut Observer>(self.observer).unwrap().position = position;
    }

    pub fn stand(&mut self, x: f32, z: f32) {
        self.observe(self.simulation.ground_point(x, z));
    }

    /// Walks the observer along z = 0, at 0.5 m a tick.
    pub fn walk(&mut self, from: f32, to: f32) {
        let steps = ((to - from).abs() * 2.0) as usize;
        for step in 0..=steps {
            self.stand(from + (to - from) * step as f32 / steps as f32, 0.0);
            self.tick();
        }
    }

    pub fn tick(&mut self) -> Counts {
        let before = rules::Snapshot::of(&self.world);
        self.engine.tick(&mut self.simulation, &mut self.world);
        rules::check(&before, &self.world, &self.simulation);
        let report = self.simulation.report();
        if let Some(&last) = report.settled.last() {
            self.settled.extend(&report.settled);
            let (survey, is_solid) = (self.survey(), E::IS_SOLID || self.simulation.settings().tiers.pool_size == 0);
            report.settled.iter().for_each(|&rock| survey.check_settled(rock, is_solid));
            if report.counts.moving == 0 {
                self.check_support();
            }
            let ticks = self.simulation.ticks();
            if is_solid && (ticks >= self.next_balance_check || report.counts.moving == 0) {
                survey.check_balance(last, &self.settled);
                self.next_balance_check = ticks + BALANCE_PERIOD;
            }
        }
        self.counts()
    }

    fn survey(&self) -> support::Survey<'_, E> {
        let largest = self.world.query::<&Rock>().iter().map(Rock::radius).fold(0.0, f32::max);
        support::Survey {
            world: &self.world,
            simulation: &self.simulation,
            engine: &self.engine,
            largest,
            anchored: &self.anchored,
        }
    }

    pub fn check_support(&self) {
        if self.is_checked_for_support {
            self.survey().check_chains(&self.rocks());
        }
    }

    pub fn run(&mut self, ticks: usize) -> Counts {
        (0..ticks).map(|_| self.tick()).last().unwrap()
    }

    /// Ticks until nothing moves, and returns how many that took.
    pub fn run_to_rest(&mut self) -> usize {
        const PATIENCE: usize = 3000;
        let ticks = (1..PATIENCE).find(|_| self.tick().moving == 0);
        ticks.unwrap_or_else(|| {
            let mut moving = self.world.query::<(&Pose, &Velocity)>();
            panic!("{:?} after {PATIENCE} ticks, such as {:?}", self.counts(), moving.iter().next())
        })
    }

    pub fn counts(&self) -> Counts {
        self.simulation.report().counts
    }

    pub fn tier(&self, rock: Entity) -> Tier {
        Tier::of(&self.world, rock).unwrap()
    }

    pub fn state(&self, rock: Entity) -> RockState {
        RockState::of(&self.world, rock).unwrap()
    }

    pub fn position(&self, rock: Entity) -> Vec3 {
        self.state(rock).pose.position
    }

    /// In order of id.
    pub fn rocks(&self) -> Vec<Entity> {
        let mut rocks: Vec<_> = self.world.query::<(&Rock, Entity)>().iter().map(|(r, e)| (r.id(), e)).collect();
        rocks.sort_unstable();
        rocks.into_iter().map(|(_, entity)| entity).collect()
    }

    pub fn poses(&self) -> Vec<Pose> {
        self.rocks().into_iter().map(|rock| self.state(rock).pose).collect()
    }

    /// The corners of a rock's hull, in the world.
    pub fn corners(&self, rock: Entity) -> Vec<Vec3> {
        let RockState { shape, radius, pose, .. } = self.state(rock);
        let hull = self.simulation.environment().shapes.hull(shape.unwrap());
        hull.mesh().positions.iter().map(|&corner| pose.position + pose.rotation * corner * radius).collect()
    }

    /// Metres from a rock's lowest corner down to the ground.
    pub fn clearance(&self, rock: Entity) -> f32 {
        let above = |corner: Vec3| corner.y - self.simulation.ground_point(corner.x, corner.z).y;
        self.corners(rock).into_iter().map(above).fold(f32::MAX, f32::min)
    }

    pub fn hash(&self) -> u64 {
        self.simulation.state_hash(&self.world)
    }
}
