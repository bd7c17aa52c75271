//! The rapier world that the app owns, as any embedding game would.

use glam::Vec3;
use rapier3d::prelude::{ColliderBuilder, ColliderHandle, PhysicsWorld, Pose as Isometry};

use crate::{Environment, Error, Material, Pose, RapierBackend, RapierBodies};

pub(super) struct Engine {
    pub physics: PhysicsWorld,
    pub bodies: RapierBodies,
    walls: Vec<ColliderHandle>,
}

/// Milliseconds, by rapier's own counters.
#[derive(Clone, Copy, Default)]
pub struct StepTimes {
    pub broad_phase: f64,
    pub narrow_phase: f64,
    pub solver: f64,
}

impl Engine {
    pub fn new(environment: &Environment) -> Result<Self, Error> {
        let mut physics = PhysicsWorld { gravity: Vec3::NEG_Y * environment.gravity, ..PhysicsWorld::default() };
        physics.integration_parameters.dt = environment.timestep;
        physics.physics_pipeline.counters.enable();
        let bodies = RapierBodies::new(&mut physics, environment)?;
        bodies.install_dispatcher(&mut physics);
        Ok(Self { physics, bodies, walls: Vec::new() })
    }

    pub fn add_wall(&mut self, pose: Pose, size: Vec3, material: Material) {
        let wall = ColliderBuilder::cuboid(size.x / 2.0, size.y / 2.0, size.z / 2.0)
            .position(Isometry::from_parts(pose.position, pose.rotation))
            .friction(material.friction)
            .restitution(material.restitution);
        self.walls.push(self.physics.insert_collider(wall, None));
    }

    pub fn set_wall_material(&mut self, material: Material) {
        for &wall in &self.walls {
            self.physics.colliders[wall].set_friction(material.friction);
            self.physics.colliders[wall].set_restitution(material.restitution);
        }
    }

    pub fn backend(&mut self) -> RapierBackend<'_> {
        self.bodies.within(&mut self.physics)
    }

    pub fn step(&mut self) -> StepTimes {
        self.physics.step();
        let counters = &self.physics.physics_pipeline.counters;
        StepTimes {
            broad_phase: counters.cd.broad_phase_time.time_ms() + counters.cd.final_broad_phase_time.time_ms(),
            narrow_phase: counters.cd.narrow_phase_time.time_ms(),
            solver: counters.stages.solver_time.time_ms(),
        }
    }
}
