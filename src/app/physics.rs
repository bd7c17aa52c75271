//! The engine behind a scene, with its walls and its player.

use super::{Backend, Sphere, engine::Engine, player::Player};
use crate::{Environment, StubBackend, config::Config};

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
            engine.add_wall(wall, environment.ground_material);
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
}
