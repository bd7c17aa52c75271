//! A world built from settings, and its tick. The app embeds the library here, as a game would.

use std::{collections::VecDeque, ops::ControlFlow};

use glam::{Vec2, Vec3};
use hecs::{Entity, World};
use serde::{Deserialize, Serialize};
use tracing::{info_span, instrument};

use super::{
    Pilot,
    engine::StepTimes,
    physics::Physics,
    player::Player,
    script::{self, Route},
    site, tracy,
    walls::Walls,
};
use crate::{
    Blast, Crater, Observer, Pour, Pouring, RockState, Scatter, Simulation, Tier, TierSettings,
    config::Config,
    landscape::Disc,
    render::{Look, Moment, Puffs},
    sim::grass::Meadow,
};

/// The oldest thrown rock makes way past this many.
const MAX_THROWN: usize = 1024;

#[derive(Clone, Copy, Default, clap::ValueEnum)]
pub enum Backend {
    #[default]
    Rapier,
    /// The test double: nothing collides
    Stub,
}

/// All that reaches a tick from outside. Recordings store it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Input {
    /// The player's heading; `None` leaves it to the autopilot.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub steer: Option<Vec2>,
    /// The camera, where it is an observer.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub eye: Option<Vec3>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub actions: Vec<Action>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Blast(Blast),
    Throw { position: Vec3, velocity: Vec3, radius: f32 },
    SetTiers(TierSettings),
    Pour(Pour),
    Dig(Crater),
    SetSurface { friction: f32, restitution: f32 },
}

pub struct Scene {
    pub config: Config,
    pub world: World,
    pub simulation: Simulation,
    /// The player first, then the scripted ones, then the camera.
    pub observers: Vec<Entity>,
    pub(super) step_times: StepTimes,
    pub(super) meadow: Option<Meadow>,
    physics: Physics,
    walls: Walls,
    player: Option<Player>,
    routes: Vec<Route>,
    scripted: Vec<(u64, Action)>,
    pours: Vec<Pouring>,
    thrown: VecDeque<Entity>,
    puffs: Puffs,
}

impl Scene {
    /// `progress` gets the share that is done.
    pub fn build(config: Config, backend: Backend, progress: &dyn Fn(f32)) -> anyhow::Result<Self> {
        Self::build_while(config, backend, &|share| {
            progress(share);
            ControlFlow::Continue(())
        })
    }

    /// If `progress` breaks, it soon returns a scene that lacks rocks.
    #[instrument(name = "build", skip_all)]
    pub(super) fn build_while(
        config: Config,
        backend: Backend,
        progress: &dyn Fn(f32) -> ControlFlow<()>,
    ) -> anyhow::Result<Self> {
        let (mut simulation, walls) = site::prepare(&config)?;
        let mut world = World::new();
        let environment = simulation.environment();
        let player =
            config.player.enabled.then(|| Player::new(Pilot::new(&config, environment), environment.ground.as_ref()));
        let physics = Physics::new(backend, &config, environment, player.as_ref())?;

        let keep_clear = player.iter().map(|player| (player.pose.position, player.pilot.radius)).collect();
        let scatter = Scatter { keep_clear, ..config.scatter() };
        site::populate(&mut simulation, &mut world, &walls, &scatter, &config, progress)?;

        let observers = usize::from(player.is_some()) + config.observers.len() + usize::from(config.camera.observes);
        let mut scene = Self {
            observers: (0..observers).map(|_| world.spawn((Observer::at(Vec3::ZERO),))).collect(),
            meadow: simulation
                .environment()
                .ground
                .as_ref()
                .filter(|_| config.grass.enabled)
                .map(|ground| Meadow::plant(&mut world, ground)),
            routes: config.observers.iter().map(Route::new).collect(),
            scripted: script::actions(&config),
            pours: config
                .pours
                .iter()
                .zip(0..)
                .map(|(&pour, index)| Pouring::new(pour, config.scatter(), config.seed, index))
                .collect(),
            step_times: StepTimes::default(),
            thrown: VecDeque::new(),
            puffs: Puffs::default(),
            config,
            world,
            simulation,
            physics,
            walls,
            player,
        };
        scene.place_observers(0.0, Some(super::Camera::new(&scene).view(&scene, 1.0).eye));
        Ok(scene)
    }

    /// Ticks in one lap of the player.
    pub fn lap_ticks(&self) -> u64 {
        (super::player::LAP_TIME * f64::from(self.config.time.tick_rate)).round() as u64
    }

    #[instrument(skip_all)]
    pub fn tick(&mut self, input: &Input) -> Result<(), crate::Error> {
        let tick = self.simulation.ticks() + 1;
        let time = tick as f64 / f64::from(self.config.time.tick_rate);
        self.move_observers(time, input);
        input.actions.iter().try_for_each(|&action| self.act(action))?;
        while let Some((_, action)) = self.scripted.pop_if(|(due, _)| *due <= tick) {
            self.act(action)?;
        }
        if !self.pours.is_empty() {
            self.pour()?;
        }

        let Self { world, simulation, player, .. } = self;
        match &mut self.physics {
            Physics::Rapier(engine, ball) => {
                simulation.before_physics(world, &mut engine.backend())?;
                self.step_times = info_span!("physics_step").in_scope(|| engine.step());
                if let (Some(player), Some(ball)) = (player.as_mut(), ball) {
                    player.arrive(ball.state(&engine.physics));
                }
                simulation.after_physics(world, &mut engine.backend());
            }
            Physics::Stub(stub) => {
                stub.calls.clear();
                simulation.before_physics(world, stub)?;
                info_span!("physics_step").in_scope(|| stub.step(simulation.environment()));
                if let Some(player) = player {
                    player.arrive(player.coast(simulation.environment().ground.as_ref()));
                }
                simulation.after_physics(world, stub);
            }
        }
        if let Some(meadow) = &mut self.meadow {
            meadow.update_grass(
                world,
                simulation,
                player.as_ref().map(|player| (player.pose.position, player.pilot.radius)),
                time as f32,
            );
        }
        self.puffs.follow(&self.world, &self.simulation);
        tracy::plot_tick(self);
        Ok(())
    }

    #[instrument(skip_all)]
    fn move_observers(&mut self, time: f64, input: &Input) {
        if let Some(player) = &mut self.player {
            let ground = self.simulation.environment().ground.as_ref();
            (player.pose.position, player.velocity) =
                player.pilot.steer(ground, (player.pose.position, player.velocity), time, input.steer);
            self.physics.place_player(player);
        }
        self.place_observers(time, input.eye);
    }

    fn place_observers(&mut self, time: f64, eye: Option<Vec3>) {
        let walkers =
            self.routes.iter().map(|route| route.position(time)).map(|at| self.simulation.ground_point(at.x, at.y));
        let positions = self.player.iter().map(|player| player.pose.position).chain(walkers).chain(eye);
        for (&entity, position) in self.observers.iter().zip(positions) {
            if let Ok(observer) = self.world.query_one_mut::<&mut Observer>(entity) {
                observer.position = position;
            }
        }
    }

    #[instrument(skip_all)]
    fn pour(&mut self) -> Result<(), crate::Error> {
        for pouring in &mut self.pours {
            let is_in_wall = |centre, radius| self.walls.touch(Disc { centre, radius });
            let rocks = pouring.next_rocks(&self.simulation, &mut self.world, is_in_wall);
            if !rocks.is_empty() {
                self.simulation.spawn_all(&mut self.world, &rocks)?;
            }
        }
        self.pours.retain(|pouring| !pouring.is_done());
        Ok(())
    }

    fn act(&mut self, action: Action) -> Result<(), crate::Error> {
        match action {
            Action::Blast(blast) => {
                self.simulation.blast(&mut self.world, blast)?;
                self.puffs.blast(&self.simulation, blast);
                Ok(())
            }
            Action::SetSurface { friction, restitution } => {
                self.simulation.set_surface(friction, restitution)?;
                if let Physics::Rapier(engine, _) = &mut self.physics {
                    engine.set_wall_material(self.simulation.environment().ground_material);
                }
                Ok(())
            }
            Action::Dig(crater) => {
                self.simulation.dig(&mut self.world, crater)?;
                if let Some(player) = self.player.as_mut().filter(|_| crater.depth < 0.0) {
                    player.surface(self.simulation.environment().ground.as_ref());
                    self.physics.place_player(player);
                }
                Ok(())
            }
            Action::SetTiers(tiers) => self.simulation.set_tiers(tiers),
            Action::Pour(pour) => {
                pour.validate()?;
                // Past the indices of the settings' pours, and another for each tick.
                let index = (self.simulation.ticks() + 1) << 32 | self.pours.len() as u64;
                self.pours.push(Pouring::new(pour, self.config.scatter(), self.config.seed, index));
                Ok(())
            }
            // A full world has no room for one more.
            Action::Throw { .. } if self.simulation.report().counts.total() == crate::landscape::MAX_ROCKS => Ok(()),
            Action::Throw { position, velocity, radius } => {
                let position = site::within_edge(&self.simulation, position);
                self.thrown.push_back(
                    self.simulation.spawn(&mut self.world, RockState::new(position, radius).thrown(velocity))?,
                );
                let excess = self.thrown.len().saturating_sub(MAX_THROWN);
                self.thrown.drain(..excess).try_for_each(|oldest| self.simulation.despawn(&mut self.world, oldest))
            }
        }
    }

    /// Shifts the player, to see how much a run owes to chance.
    pub fn nudge_player(&mut self, offset: Vec3) {
        if let Some(player) = &mut self.player {
            player.pose.position += offset;
        }
    }

    /// The bodies made in the last tick.
    pub fn promotions(&self) -> usize {
        self.simulation.report().tier_changes.iter().filter(|change| change.to == Tier::Full).count()
    }

    /// What to draw, `blend` of the way through the last tick.
    pub fn moment(&self, blend: f32) -> Moment<'_> {
        let player = self.player.as_ref().map(|player| (player.previous.lerp(player.pose, blend), player.pilot.radius));
        Moment {
            world: &self.world,
            simulation: &self.simulation,
            blend,
            player,
            walls: &self.config.walls,
            puffs: &self.puffs,
        }
    }

    pub fn look(&self) -> Look<'_> {
        Look {
            graphics: &self.config.graphics,
            wind: &self.config.wind,
            grass: self.config.grass.enabled,
            tiers: false,
        }
    }
}
