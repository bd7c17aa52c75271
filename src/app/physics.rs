//! The engine behind a scene, with its walls and its player.

use glam::Vec3;
use hecs::World;

use super::{Sphere, engine::Engine, player::Player};
use crate::{Error, Simulation, StubBackend, config::Config};

pub(super) enum Physics {
    Rapier(Box<Engine>, Option<Sphere>),
    Stub(StubBackend),
}

impl Physics {
    pub fn new(
        backend: Backend,
        config: &Config,
        simulation: &Simulation,
        player: Option<&Player>,
    ) -> anyhow::Result<Self> {
        if let Backend::Stub = backend {
            return Ok(Self::Stub(StubBackend::default()));
        }
        let environment = simulation.environment();
        let mut engine = Box::new(Engine::new(environment)?);
        for wall in &config.walls {
            engine.add_wall(wall, simulation.origin().as_vec3(), environment.ground_material);
        }
        let ball = player.map(|player| {
            Sphere::insert(&mut engine.physics, player.pose.position, player.pilot.radius, config.player.mass)
        });
        if let Some(ball) = ball {
            engine.bodies.set_promotes(ball.handle, true);
        }
        Ok(Self::Rapier(engine, ball))
    }

    pub fn recentre(&mut self, simulation: &mut Simulation, world: &mut World) -> Result<Vec3, Error> {
        match self {
            Self::Rapier(engine, _) => simulation.recentre(world, &mut engine.backend()),
            Self::Stub(stub) => simulation.recentre(world, stub),
        }
    }

    /// The engine has the player's place to the bit, even when it has been far from the origin.
    pub fn follow_shift(&self, player: &mut Player, offset: Vec3) {
        player.previous.position += offset;
        player.pose.position = match self {
            Self::Rapier(engine, Some(ball)) => ball.state(&engine.physics).0,
            _ => player.pose.position + offset,
        };
    }

    pub fn place_player(&mut self, player: &Player) {
        if let Self::Rapier(engine, Some(ball)) = self {
            ball.set_state(&mut engine.physics, player.pose.position, player.velocity);
        }
    }
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
pub enum Backend {
    #[default]
    Rapier,
    /// The test double: nothing collides
    Stub,
}
