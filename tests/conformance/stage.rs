//! A case builds its level on a [`Stage`] and returns a few numbers. [`agree`] runs it in each [`Tier`].

use std::sync::{LazyLock, mpsc};

use rockfield::{
    Ground, Observer, RapierBodies, RockState, Settings, Shape, ShapeId, Shapes, Simulation, Velocity,
    glam::{Quat, Vec3},
    hecs::{Entity, World},
    rapier3d::prelude::{
        ChannelEventCollector, ColliderBuilder, ColliderHandle, CollisionEvent, PhysicsHooks, PhysicsWorld, Pose,
        RigidBodyBuilder, RigidBodyHandle,
    },
};

use crate::pieces::Piece;

const CUBE: ShapeId = ShapeId { shape: 0, variant: 0 };
const BALL: ShapeId = ShapeId { shape: 1, variant: 0 };
static SHAPES: LazyLock<Shapes> = LazyLock::new(|| {
    let own = [Shape::cuboid(Vec3::ONE).unwrap().unscattered(), Shape::sphere().unscattered()];
    let others = [&own, Shapes::generate(1).as_slice()].concat();
    assert_eq!(others.len(), Piece::FIRST);
    Shapes::new([others, Piece::ALL.map(Piece::shape).into()].concat()).unwrap()
});
/// Where pebbles use the pool up, well away from every case.
const PEBBLES: Vec3 = Vec3::new(-90.0, 0.0, -90.0);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tier {
    /// Every rock is a body of rapier's own, and rockfield takes no part.
    Plain,
    Full,
    /// No observer is near.
    Bodiless,
    /// The rocks are within the full radius, and nearer ones hold every body.
    PoolUsedUp,
    /// Two rocks have bodies, and meet others that have none.
    Mixed,
}

pub const TIERS: [Tier; 4] = [Tier::Full, Tier::Bodiless, Tier::PoolUsedUp, Tier::Mixed];

/// Holds each tier's outcome to plain rapier's within `tolerance`, and returns plain rapier's.
#[track_caller]
pub fn agree<const N: usize>(name: &str, tolerance: f32, case: impl Fn(&mut Stage) -> [f32; N]) -> [f32; N] {
    let plain = case(&mut Stage::new(Tier::Plain));
    let outcomes = TIERS.map(|tier| (tier, case(&mut Stage::new(tier))));
    let agrees = |outcome: &[f32; N]| outcome.iter().zip(plain).all(|(ours, plain)| (ours - plain).abs() <= tolerance);
    assert!(outcomes.iter().all(|(_, outcome)| agrees(outcome)), "{name}: rapier gives {plain:?}, and {outcomes:?}");
    plain
}

/// For a case that has no meaning in plain rapier.
pub fn stages() -> impl Iterator<Item = Stage> {
    TIERS.into_iter().map(Stage::new)
}

#[derive(Clone, Copy, Debug)]
pub struct Rock {
    pub entity: Entity,
    /// In plain rapier.
    body: Option<RigidBodyHandle>,
}

/// 200 m of level ground.
pub struct Stage {
    pub tier: Tier,
    pub physics: PhysicsWorld,
    pub hooks: Box<dyn PhysicsHooks>,
    pub world: World,
    /// In plain rapier it only chooses the rocks' shapes and masses.
    pub simulation: Simulation,
    pub bodies: RapierBodies,
    /// Since the start, each with the rock that it is about.
    pub events: Vec<(CollisionEvent, Option<Entity>)>,
}

impl Stage {
    pub fn new(tier: Tier) -> Self {
        Self::with(tier, |_| ())
    }

    pub fn with(tier: Tier, change: impl FnOnce(&mut Settings)) -> Self {
        let mut settings = Settings::default();
        let tiers = &mut settings.tiers;
        (tiers.full_radius, tiers.simplified_radius, tiers.promotions_per_tick) = (250.0, 250.0, 0);
        let observer;
        (tiers.pool_size, observer) = match tier {
            Tier::Full => (4096, Vec3::ZERO),
            Tier::Plain | Tier::Bodiless => (512, Vec3::Y * 5000.0),
            Tier::PoolUsedUp => (4, PEBBLES),
            Tier::Mixed => (2, Vec3::ZERO),
        };
        change(&mut settings);
        let mut simulation = Simulation::new(settings, Ground::flat(200.0).ok(), SHAPES.clone()).unwrap();
        let (mut world, mut physics) = (World::new(), PhysicsWorld::default());
        let bodies = RapierBodies::new(&mut physics, simulation.environment()).unwrap();
        world.spawn((Observer::at(observer),));
        if tier == Tier::Plain {
            let material = simulation.settings().material;
            let ground = ColliderBuilder::cuboid(100.0, 5.0, 100.0).translation(Vec3::NEG_Y * 5.0);
            physics = PhysicsWorld::default();
            physics.insert_collider(ground.friction(material.friction).restitution(material.restitution), None);
        }
        if tier == Tier::PoolUsedUp {
            let pebbles = [0.0, 0.5, 1.0, 1.5].map(|x| simulation.seated(PEBBLES.x + x, PEBBLES.z, 0.1).unwrap());
            simulation.spawn_all(&mut world, &pebbles).unwrap();
        }
        Self { tier, physics, hooks: Box::new(()), world, simulation, bodies, events: Vec::new() }
    }

    pub fn spawn(&mut self, rock: RockState) -> Rock {
        let entity = self.simulation.spawn(&mut self.world, rock).unwrap();
        if self.tier != Tier::Plain {
            return Rock { entity, body: None };
        }
        let RockState { shape, radius, mass, pose, velocity, .. } = RockState::of(&self.world, entity).unwrap();
        let corners = SHAPES.hull(shape.unwrap()).mesh().positions.iter().map(|&corner| corner * radius);
        let (collider, damping) = match shape {
            Some(BALL) => (ColliderBuilder::ball(radius), self.simulation.settings().material.rolling_damping),
            _ => (ColliderBuilder::convex_hull(&corners.collect::<Vec<_>>()).unwrap(), 0.0),
        };
        let material = self.simulation.settings().material;
        let collider = collider.mass(mass.unwrap()).friction(material.friction).restitution(material.restitution);
        let body = RigidBodyBuilder::dynamic()
            .pose(Pose::from_parts(pose.position, pose.rotation))
            .linvel(velocity.unwrap_or_default().linear)
            .angular_damping(damping)
            .gyroscopic_forces_enabled(false);
        let collider = collider.user_data(entity.to_bits().get().into());
        Rock { entity, body: Some(self.physics.insert(body, collider).0) }
    }

    /// Of 294 kg and 0.3 m in radius.
    pub fn ball(&mut self, position: Vec3, velocity: Vec3) -> Rock {
        self.sphere(position, 0.3, velocity)
    }

    pub fn sphere(&mut self, position: Vec3, radius: f32, velocity: Vec3) -> Rock {
        let mut rock = RockState::new(position, radius).thrown(velocity);
        rock.shape = Some(BALL);
        self.spawn(rock)
    }

    /// Upright, and `half` metres from its centre to each face.
    pub fn cube(&mut self, position: Vec3, half: f32, velocity: Vec3) -> Rock {
        self.spawn(cube(position, half).thrown(velocity))
    }

    /// At rest from the start, with its underside at `foot`.
    pub fn resting_cube(&mut self, foot: Vec3, half: f32) -> Rock {
        let mut rock = cube(foot + Vec3::Y * half, half);
        rock.velocity = None;
        self.spawn(rock)
    }

    /// A fixed box.
    pub fn slab(&mut self, centre: Vec3, half: Vec3) -> ColliderHandle {
        self.physics.insert_collider(cuboid(half).translation(centre), None)
    }

    pub fn tick(&mut self) {
        let (sender, events) = mpsc::channel();
        let collector = ChannelEventCollector::new(sender, mpsc::channel().0, mpsc::channel().0);
        let Self { physics, hooks, world, simulation, bodies, .. } = self;
        match self.tier {
            Tier::Plain => physics.step_with_events(&**hooks, &collector),
            _ => _ = simulation.tick_with_events(world, bodies, physics, &**hooks, &collector).unwrap(),
        }
        for event in events.try_iter() {
            self.events.push((event, self.rock_of(event.collider1()).or(self.rock_of(event.collider2()))));
        }
    }

    pub fn run(&mut self, ticks: usize) {
        (0..ticks).for_each(|_| self.tick());
    }

    /// Ticks until every rock sleeps.
    #[track_caller]
    pub fn run_to_rest(&mut self) {
        let is_at_rest = |stage: &Self| match stage.tier {
            Tier::Plain => stage.physics.active_bodies().all(|(_, body)| !body.is_dynamic()),
            _ => stage.simulation.report().counts.moving == 0,
        };
        for _ in 0..1800 {
            self.tick();
            if is_at_rest(self) {
                return;
            }
        }
        panic!("{:?} does not come to rest", self.tier);
    }

    pub fn rock_of(&self, collider: ColliderHandle) -> Option<Entity> {
        match self.tier {
            Tier::Plain => Entity::from_bits(self.physics.colliders.get(collider)?.user_data as u64),
            _ => self.bodies.rock(collider),
        }
    }

    pub fn position(&self, rock: Rock) -> Vec3 {
        match rock.body {
            Some(body) => self.physics.bodies[body].translation(),
            None => self.world.get::<&rockfield::Pose>(rock.entity).unwrap().position,
        }
    }

    pub fn velocity(&self, rock: Rock) -> Vec3 {
        match rock.body {
            Some(body) => self.physics.bodies[body].linvel(),
            None => self.world.get::<&Velocity>(rock.entity).map_or(Vec3::ZERO, |velocity| velocity.linear),
        }
    }

    /// In the ordinary way of each: through rapier, or through hecs.
    pub fn remove(&mut self, rock: Rock) {
        rock.body.map(|body| self.physics.remove_body(body));
        self.world.despawn(rock.entity).unwrap();
    }
}

fn cube(position: Vec3, half: f32) -> RockState {
    let mut rock = RockState::new(position, half * 3f32.sqrt());
    (rock.shape, rock.pose.rotation) = (Some(CUBE), Quat::IDENTITY);
    rock
}

pub fn cuboid(half: Vec3) -> ColliderBuilder {
    ColliderBuilder::cuboid(half.x, half.y, half.z)
}

pub fn at(x: f32, y: f32, z: f32) -> Vec3 {
    Vec3::new(x, y, z)
}
