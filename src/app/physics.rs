//! The engine behind a scene, with its walls and its player.

use glam::Vec2;
use hecs::World;

use super::{Backend, Sphere, assets, engine::Engine, player::Player};
use crate::{
    Environment, Scatter, Simulation, StubBackend,
    config::Config,
    landscape::{Density, Disc, Raster},
};

pub(super) enum Physics {
    Rapier(Box<Engine>, Option<Sphere>),
    Stub(StubBackend),
}

impl Physics {
    pub fn new(
        backend: Backend,
        config: &Config,
        environment: &Environment,
        player: Option<&Player>,
    ) -> anyhow::Result<Self> {
        if let Backend::Stub = backend {
            return Ok(Self::Stub(StubBackend::default()));
        }
        let mut engine = Box::new(Engine::new(environment)?);
        for wall in &config.walls {
            engine.add_wall(wall.pose(), wall.size, environment.ground_material);
        }
        let ball = player.map(|player| {
            Sphere::insert(&mut engine.physics, player.pose.position, player.pilot.radius, config.player.mass)
        });
        if let Some(ball) = ball {
            engine.bodies.set_promotes(ball.handle, true);
        }
        Ok(Self::Rapier(engine, ball))
    }

    pub fn place_player(&mut self, player: &Player) {
        if let Self::Rapier(engine, Some(ball)) = self {
            ball.set_state(&mut engine.physics, player.pose.position, player.velocity);
        }
    }

    /// Strews rocks by the mask, and outside the walls.
    pub fn scatter(
        &self,
        simulation: &mut Simulation,
        world: &mut World,
        scatter: &Scatter,
        config: &Config,
        progress: &dyn Fn(f32),
    ) -> anyhow::Result<()> {
        let mask = assets::mask(config)?;
        let extent = Vec2::splat(config.world.size);
        let mask = mask.as_ref().map(|(columns, samples)| Raster::new(*columns, samples, extent)).transpose()?;
        let walls = match self {
            Self::Rapier(engine, _) if !config.walls.is_empty() && scatter.ring.is_none() => {
                Some(engine.bodies.obstacles(&engine.physics.colliders))
            }
            _ => None,
        };
        let density = |Disc { centre, radius }: Disc| match &walls {
            Some(walls) if walls.touch(centre, radius) => 0.0,
            _ => mask.as_ref().map_or(1.0, |mask| mask.sample(centre.x, centre.z)),
        };
        let density = (mask.is_some() || walls.is_some()).then_some::<Density>(&density);
        Ok(simulation.scatter_with_progress(world, scatter, density, progress)?)
    }
}
