use rockfield::{
    Ground, Observer, Pose, RapierBodies, RockState, Simulation,
    glam::Vec3,
    hecs::{Entity, World},
    rapier3d::{
        parry::{shape::HeightFieldFlags, utils::Array2},
        prelude::{ColliderBuilder, PhysicsWorld, Pose as Isometry, RigidBodyBuilder, RigidBodyHandle},
    },
};

/// An engine at work on a workload.
pub trait Run {
    fn spawn(&mut self, rocks: &[RockState]);
    fn step(&mut self);
    /// In order of spawning.
    fn poses(&self) -> Vec<Pose>;
    fn moving(&self) -> usize;
}

pub struct Tiered {
    pub world: World,
    pub simulation: Simulation,
    pub physics: PhysicsWorld,
    pub bodies: RapierBodies,
    pub rocks: Vec<Entity>,
}

impl Tiered {
    /// It takes the settings, the ground and the shapes from a simulation.
    pub fn new(like: &Simulation, pool: u32, observer: Option<Vec3>) -> Self {
        let (environment, mut settings) = (like.environment().clone(), like.settings().clone());
        settings.tiers.pool_size = pool;
        let (mut world, mut physics) = (World::new(), PhysicsWorld::default());
        physics.integration_parameters.dt = environment.timestep;
        let bodies = RapierBodies::new(&mut physics, &environment).unwrap();
        world.extend(observer.map(|position| (Observer::at(position),)));
        let simulation = Simulation::new(settings, environment.ground, environment.shapes).unwrap();
        Self { world, simulation, physics, bodies, rocks: Vec::new() }
    }

    /// Returns the rocks with all that was chosen for them.
    pub fn spawn_and_read(&mut self, rocks: &[RockState]) -> Vec<RockState> {
        self.spawn(rocks);
        self.rocks[self.rocks.len() - rocks.len()..]
            .iter()
            .map(|&rock| RockState::of(&self.world, rock).unwrap())
            .collect()
    }
}

impl Run for Tiered {
    fn spawn(&mut self, rocks: &[RockState]) {
        if !rocks.is_empty() {
            self.rocks.extend(self.simulation.spawn_all(&mut self.world, rocks).unwrap());
        }
    }

    fn step(&mut self) {
        self.simulation.before_physics(&mut self.world, &mut self.bodies.within(&mut self.physics)).unwrap();
        self.physics.step();
        self.simulation.after_physics(&mut self.world, &mut self.bodies.within(&mut self.physics));
    }

    fn poses(&self) -> Vec<Pose> {
        self.rocks.iter().map(|&rock| *self.world.get::<&Pose>(rock).unwrap()).collect()
    }

    fn moving(&self) -> usize {
        self.simulation.report().counts.moving
    }
}

/// rapier with its own shapes, contacts and sleep. It shares only the hulls' corners and the heights.
pub struct PlainRapier<'a> {
    empty: &'a Simulation,
    pub physics: PhysicsWorld,
    pub rocks: Vec<RigidBodyHandle>,
}

fn heightfield(ground: &Ground) -> ColliderBuilder {
    let points = ground.points();
    let heights = Array2::from_fn(points, points, |row, column| ground.heights()[row * points + column]);
    let scale = Vec3::new(ground.size(), 1.0, ground.size());
    ColliderBuilder::heightfield_with_flags(heights, scale, HeightFieldFlags::FIX_INTERNAL_EDGES)
}

impl<'a> PlainRapier<'a> {
    /// It takes the ground, the shapes and the material from a simulation.
    pub fn new(empty: &'a Simulation) -> Self {
        let (environment, mut physics) = (empty.environment(), PhysicsWorld::default());
        let ground = environment.ground.as_ref().unwrap();
        // Level ground is a box, which costs rapier less.
        let collider = if ground.heights().iter().all(|&height| height == 0.0) {
            ColliderBuilder::cuboid(ground.size() / 2.0, 5.0, ground.size() / 2.0).translation(Vec3::NEG_Y * 5.0)
        } else {
            heightfield(ground)
        };
        let material = environment.material;
        physics.insert_collider(collider.friction(material.friction).restitution(material.restitution), None);
        Self { empty, physics, rocks: Vec::new() }
    }
}

impl Run for PlainRapier<'_> {
    fn spawn(&mut self, rocks: &[RockState]) {
        let environment = self.empty.environment();
        for rock in rocks {
            let corners = &environment.shapes.hull(rock.shape.unwrap()).mesh().positions;
            let corners: Vec<_> = corners.iter().map(|&corner| corner * rock.radius).collect();
            let collider = ColliderBuilder::convex_hull(&corners).unwrap().mass(rock.mass.unwrap());
            let collider =
                collider.friction(environment.material.friction).restitution(environment.material.restitution);
            let body = RigidBodyBuilder::dynamic().pose(Isometry::from_parts(rock.pose.position, rock.pose.rotation));
            let body = body.linvel(rock.velocity.unwrap_or_default().linear).gyroscopic_forces_enabled(false);
            self.rocks.push(self.physics.insert(body, collider).0);
        }
    }

    fn step(&mut self) {
        self.physics.step();
    }

    fn poses(&self) -> Vec<Pose> {
        let bodies = self.rocks.iter().map(|&rock| &self.physics.bodies[rock]);
        bodies.map(|body| Pose { position: body.translation(), rotation: *body.rotation() }).collect()
    }

    fn moving(&self) -> usize {
        self.physics.active_bodies().count()
    }
}
