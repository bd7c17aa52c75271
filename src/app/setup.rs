//! Builds a scene from its settings, or from a save.

use std::{collections::VecDeque, ops::ControlFlow};

use glam::DVec3;
use hecs::World;
use tracing::instrument;

use super::{
    Backend, Camera, Pilot, Scene, engine::StepTimes, meadow::Meadow, observers::Observers, physics::Physics,
    player::Player, progress::Progress, saving::naming, script::Script, site,
};
use crate::{SaveFile, config::Config, render::Puffs};

impl Scene {
    /// `progress` gets the share that is done.
    pub fn build(config: Config, backend: Backend, progress: &dyn Fn(f32)) -> anyhow::Result<Self> {
        Self::open(config, backend, None, progress)
    }

    /// As [`build`](Self::build), but it goes on from a `save` that is not empty.
    pub fn open(
        config: Config,
        backend: Backend,
        save: Option<&SaveFile>,
        progress: &dyn Fn(f32),
    ) -> anyhow::Result<Self> {
        Self::build_while(config, backend, save, &|share| {
            progress(share);
            ControlFlow::Continue(())
        })
    }

    /// If `progress` breaks, it soon returns a scene that lacks rocks.
    #[instrument(name = "build", skip_all)]
    pub(super) fn build_while(
        config: Config,
        backend: Backend,
        save: Option<&SaveFile>,
        progress: &dyn Fn(f32) -> ControlFlow<()>,
    ) -> anyhow::Result<Self> {
        let (mut simulation, walls) = site::prepare(&config)?;
        let relief = simulation.environment().ground.as_ref().map_or((0.0, 0.0), |ground| ground.span());
        let mut world = World::new();
        let data = save
            .map(|save| simulation.load(&mut world, save).map_err(|error| naming(save, error)))
            .transpose()?
            .flatten();
        let saved = data.as_deref().map(Progress::parse).transpose()?;
        let (environment, ticks) = (simulation.environment(), simulation.ticks());
        let mut player =
            config.player.enabled.then(|| Player::new(Pilot::new(&config, environment), environment.ground.as_ref()));
        if let Some(player) = &mut player {
            player.resume(saved.as_ref().and_then(|saved| saved.player.as_ref()), simulation.origin());
        }
        let physics = Physics::new(backend, &config, &simulation, player.as_ref())?;
        let mut script = saved
            .as_ref()
            .map_or_else(|| Script::new(&config), |saved| Script::resume(&config, ticks, saved.waiting.clone()));

        if saved.is_none() && !config.world.streamed {
            site::spawn(&mut simulation, &mut world, &walls, &config, &script.take_due(&config, DVec3::ZERO))?;
            let mut scatter = config.scatter();
            scatter.keep_clear.extend(player.iter().map(|player| (player.pose.position, player.pilot.radius)));
            site::scatter(&mut simulation, &mut world, &walls, &scatter, &config, progress)?;
        }
        let mut scene = Self {
            observers: Observers::new(&mut world, &config),
            meadow: simulation
                .environment()
                .ground
                .as_ref()
                .filter(|_| config.grass.enabled)
                .map(|ground| Meadow::plant(&mut world, ground)),
            script,
            pours: Vec::new(),
            step_times: StepTimes::default(),
            thrown: VecDeque::new(),
            puffs: Puffs::default(),
            relief,
            config,
            world,
            simulation,
            physics,
            walls,
            player,
        };
        scene.start_pours(saved.map(|saved| saved.pours))?;
        let eye = scene.observers.needs_camera().then(|| Camera::new(&scene).view(&scene, 1.0).eye);
        scene.look_from(eye)?;
        Ok(scene)
    }
}
