//! What a game adds to the rocks: colliders, anchored props, and more scatters.

use anyhow::{Result, ensure};
use rockfield::{
    Ground, Observer, RapierBodies, RockState, Scatter, Settings, Shape, Shapes, Simulation, Stack,
    app::Samples,
    glam::{Vec2, Vec3},
    hecs::World,
    rapier3d::{
        control::{DynamicRayCastVehicleController, KinematicCharacterController, WheelTuning},
        prelude::{ColliderBuilder, PhysicsWorld, QueryFilter, RigidBodyBuilder, RigidBodyHandle},
    },
};

use crate::table::{against, note, result};

/// The runs take turns of this many ticks.
const TURN: usize = 10;

struct Game {
    world: World,
    physics: PhysicsWorld,
    rocks: Simulation,
    bodies: RapierBodies,
    times: Samples,
    /// The part of those that is rapier's step.
    steps: Samples,
}

impl Game {
    fn new(size: f32, shapes: Shapes) -> Result<Self> {
        let rocks = Simulation::new(Settings::default(), Some(Ground::flat(size)?), shapes)?;
        let mut physics = PhysicsWorld::default();
        let bodies = RapierBodies::new(&mut physics, rocks.environment())?;
        Ok(Self { world: World::new(), physics, rocks, bodies, times: Samples::default(), steps: Samples::default() })
    }

    /// Level ground, with rocks at the default density.
    fn field() -> Result<Self> {
        let mut game = Self::new(600.0, Shapes::generate(1))?;
        game.rocks.scatter(&mut game.world, &Scatter::new(90_000))?;
        Ok(game)
    }

    fn tick(&mut self) -> Result<()> {
        let Self { world, physics, rocks, bodies, times, steps } = self;
        times.time(|| {
            rocks.before_physics(world, &mut bodies.within(physics))?;
            steps.time(|| physics.step());
            rocks.after_physics(world, &mut bodies.within(physics));
            Ok(())
        })
    }

    /// Adds 5,000 platforms and 2,000 crates that fall asleep on them, from z = 60 m on.
    fn crowd(&mut self) {
        for index in 0..5000 {
            let place = Vec3::new((index % 100) as f32 * 5.0 - 250.0, 3.0, (index / 100) as f32 * 3.0 + 60.0);
            self.physics.insert_collider(ColliderBuilder::cuboid(1.0, 0.1, 1.0).translation(place), None);
            if index < 2000 {
                let body = RigidBodyBuilder::dynamic().translation(place + Vec3::Y * 0.6);
                self.physics.insert(body, ColliderBuilder::cuboid(0.5, 0.5, 0.5));
            }
        }
    }

    /// Lets the level come to rest, untimed.
    fn load(&mut self) -> Result<()> {
        (0..120).try_for_each(|_| self.tick())?;
        ensure!(self.physics.active_bodies().count() < 100, "the crates are awake");
        (self.times, self.steps) = Default::default();
        Ok(())
    }

    fn mean(&self) -> f64 {
        self.times.0.iter().sum::<f64>() / self.times.0.len() as f64
    }

    fn mean_outside_step(&self) -> f64 {
        self.mean() - self.steps.0.iter().sum::<f64>() / self.steps.0.len() as f64
    }
}

/// A column of rocks falls in a pen, beside an observer.
pub fn colliders_elsewhere() -> Result<()> {
    let build = |is_crowded: bool| -> Result<Game> {
        let mut game = Game::new(600.0, Shapes::generate(1))?;
        for side in [Vec3::X, Vec3::NEG_X, Vec3::Z, Vec3::NEG_Z] {
            let half = Vec3::splat(6.0) - side.abs() * 5.95;
            game.physics.insert_collider(ColliderBuilder::cuboid(half.x, half.y, half.z).translation(side * 6.0), None);
        }
        if is_crowded {
            game.crowd();
        }
        game.world.spawn((Observer::at(Vec3::X * 14.0),));
        game.load()?;
        let stack = Stack { position: Vec2::ZERO, radius: 5.0, count: 4000, radius_range: [0.2, 0.4] };
        game.rocks.spawn_all(&mut game.world, &stack.rocks(&game.rocks, 0)?)?;
        Ok(game)
    };
    let mut games = [build(false)?, build(true)?];
    for _ in 0..300 / TURN {
        games.iter_mut().try_for_each(|game| (0..TURN).try_for_each(|_| game.tick()))?;
    }
    let [alone, crowded] = games.each_ref().map(Game::mean);
    let name = "Mean tick of 4,000 rocks in a pen: with 2,000 sleepers and 5,000 colliders elsewhere over without";
    result(name, against(crowded, alone), crowded / alone);
    Ok(())
}

/// The observer walks through the field, and the level has much that it is nowhere near.
pub fn sleepers_elsewhere() -> Result<()> {
    let build = |is_crowded: bool| -> Result<(Game, _)> {
        let mut game = Game::field()?;
        if is_crowded {
            game.crowd();
        }
        let body = RigidBodyBuilder::dynamic().translation(Vec3::new(-250.0, 1.5, 0.0)).lock_rotations();
        let (ball, _) = game.physics.insert(body, ColliderBuilder::ball(1.5).mass(40_000.0).friction(0.0));
        let observer = game.world.spawn((Observer::at(Vec3::X * -250.0),));
        game.load()?;
        Ok((game, (ball, observer)))
    };
    let mut games = [build(false)?, build(true)?];
    for _ in 0..3000 / TURN {
        for (game, (ball, observer)) in &mut games {
            for _ in 0..TURN {
                let body = &mut game.physics.bodies[*ball];
                body.set_linvel(Vec3::new(8.0, body.linvel().y.min(0.0), 0.0), true);
                game.world.get::<&mut Observer>(*observer)?.position = body.translation();
                game.tick()?;
            }
        }
    }
    let [alone, crowded] = games.each_ref().map(|(game, _)| game.mean());
    let name = "Mean tick of a plough: with 2,000 sleepers and 5,000 colliders elsewhere over without";
    result(name, against(crowded, alone), crowded / alone);
    let [alone, crowded] = games.each_ref().map(|(game, _)| game.mean_outside_step());
    result("The same, outside rapier's step", against(crowded, alone), crowded / alone);
    Ok(())
}

/// Twenty character controllers and four vehicles on wheels, far from any observer.
pub fn roamers() -> Result<()> {
    let mut games = [Roamers::new(false)?, Roamers::new(true)?];
    for _ in 0..1200 / TURN {
        games.iter_mut().try_for_each(|roamers| (0..TURN).try_for_each(|_| roamers.tick()))?;
    }
    let [plain, marked] = games.each_ref().map(|roamers| roamers.game.mean());
    result(
        "Mean tick of 20 characters and 4 vehicles far away: unmarked over marked",
        against(plain, marked),
        plain / marked,
    );
    Ok(())
}

struct Roamers {
    game: Game,
    characters: Vec<RigidBodyHandle>,
    vehicles: Vec<DynamicRayCastVehicleController>,
}

impl Roamers {
    fn new(are_marked: bool) -> Result<Self> {
        let mut game = Game::field()?;
        let start = |lane: usize| Vec3::new(-250.0, 3.0, lane as f32 * 20.0 - 240.0);
        let mut add = |body: RigidBodyBuilder, collider: ColliderBuilder| {
            let (body, _) = game.physics.insert(body, collider);
            game.bodies.set_promotes(body, are_marked);
            body
        };
        let walker = |lane| RigidBodyBuilder::kinematic_position_based().translation(start(lane));
        let characters = (0..20).map(|lane| add(walker(lane), ColliderBuilder::capsule_y(0.5, 0.4))).collect();
        let vehicles = (20..24).map(|lane| {
            let chassis = RigidBodyBuilder::dynamic().translation(start(lane)).can_sleep(false);
            let mut vehicle =
                DynamicRayCastVehicleController::new(add(chassis, ColliderBuilder::cuboid(2.5, 0.6, 1.4).mass(2e4)));
            let tuning = WheelTuning { suspension_stiffness: 60.0, max_suspension_force: 1e6, ..Default::default() };
            for (x, z) in [(2.0, 1.3), (2.0, -1.3), (-2.0, 1.3), (-2.0, -1.3)] {
                vehicle.add_wheel(Vec3::new(x, 0.0, z), Vec3::NEG_Y, Vec3::Z, 0.6, 0.5, &tuning);
            }
            vehicle
        });
        let vehicles = vehicles.collect();
        Ok(Self { game, characters, vehicles })
    }

    /// The controllers' own queries are not timed.
    fn tick(&mut self) -> Result<()> {
        let (physics, timestep) = (&mut self.game.physics, 1.0 / 60.0);
        for &character in &self.characters {
            let body = &physics.bodies[character];
            let (pose, shape) = (*body.position(), physics.colliders[body.colliders()[0]].shape());
            let queries = physics.query_pipeline_with_filter(QueryFilter::default().exclude_rigid_body(character));
            let wish = Vec3::new(4.0, -3.0, 0.0) * timestep;
            let step =
                KinematicCharacterController::default().move_shape(timestep, &queries, shape, &pose, wish, |_| ());
            physics.bodies[character].set_next_kinematic_translation(pose.translation + step.translation);
        }
        for vehicle in &mut self.vehicles {
            let throttle = (8.0 - vehicle.current_vehicle_speed).clamp(0.0, 1.0);
            vehicle.wheels_mut().iter_mut().for_each(|wheel| wheel.engine_force = 40_000.0 * throttle);
            let PhysicsWorld { broad_phase, narrow_phase, bodies, colliders, .. } = physics;
            let filter = QueryFilter::default().exclude_rigid_body(vehicle.chassis);
            let queries = broad_phase.as_query_pipeline_mut(narrow_phase.query_dispatcher(), bodies, colliders, filter);
            vehicle.update_vehicle(timestep, queries);
        }
        self.game.tick()
    }
}

/// A character slides through a forest.
pub fn anchored() -> Result<()> {
    let build = |count: usize| -> Result<(Game, RigidBodyHandle, _)> {
        let shapes = Shapes::new(vec![Shape::cylinder(0.1, 2.0)?.anchored()])?;
        let mut game = Game::new((count as f32 * 10.0).sqrt(), shapes)?;
        let mut scatter = Scatter::new(count);
        scatter.radius_range = [0.8, 1.0];
        game.rocks.scatter(&mut game.world, &scatter)?;
        let body = RigidBodyBuilder::dynamic().translation(Vec3::Y).lock_rotations();
        let (character, _) = game.physics.insert(body, ColliderBuilder::ball(0.4).friction(0.0));
        let observer = game.world.spawn((Observer::at(Vec3::ZERO),));
        Ok((game, character, observer))
    };
    let mut games = [build(10_000)?, build(1_000_000)?];
    for _ in 0..1200 / TURN {
        for (game, character, observer) in &mut games {
            for _ in 0..TURN {
                let body = &mut game.physics.bodies[*character];
                body.set_linvel(body.linvel().with_x(5.0).with_z(1.0), true);
                game.world.get::<&mut Observer>(*observer)?.position = body.translation();
                game.tick()?;
            }
        }
    }
    let [few, many] = games.each_ref().map(|(game, ..)| game.times.median());
    result("Median tick among anchored posts: 1,000,000 over 10,000", against(many, few), many / few);
    Ok(())
}

pub fn loading() -> Result<()> {
    let (mut scatters, mut restores) = (<[Samples; 2]>::default(), Samples::default());
    for _ in 0..5 {
        let Game { mut world, mut rocks, .. } = Game::new(2000.0, Shapes::generate(1))?;
        for times in &mut scatters {
            times.time(|| rocks.scatter(&mut world, &Scatter::new(500_000)))?;
        }
        let taken = rocks.rocks_within(&world, Vec3::ZERO, 5.0);
        let saved = taken.iter().map(|&rock| RockState::of(&world, rock)).collect::<Result<Vec<_>, _>>()?;
        taken.iter().try_for_each(|&rock| rocks.despawn(&mut world, rock))?;
        ensure!(restores.time(|| rocks.spawn_all(&mut world, &saved))?.len() > 5, "too few rocks were restored");
    }
    let [first, second] = scatters.map(|times| times.median());
    result("A scatter of 500,000: the second over the first", against(second, first), second / first);
    note("Restoring about 20 saved rocks among 1,000,000", format!("{:.3} ms", restores.median()));
    Ok(())
}
