//! The rapier world that the app owns, as any embedding game would.

use glam::Vec3;
use rapier3d::prelude::{
    ActiveHooks, ColliderBuilder, ColliderHandle, ContactModificationContext, PhysicsHooks, PhysicsWorld,
    Pose as Isometry,
};
use rustc_hash::FxHashMap;

use crate::{Environment, Error, Material, RapierBackend, RapierBodies, render::Wall};

pub(super) struct Engine {
    pub physics: PhysicsWorld,
    pub bodies: RapierBodies,
    walls: Vec<ColliderHandle>,
    belts: Belts,
}

/// The walls whose surfaces slide, each with that velocity in the world's frame.
#[derive(Default)]
struct Belts(FxHashMap<ColliderHandle, Vec3>);

impl PhysicsHooks for Belts {
    fn modify_solver_contacts(&self, context: &mut ContactModificationContext) {
        let of = |collider| self.0.get(&collider).copied().unwrap_or_default();
        // rapier makes this the velocity of the second collider relative to the first.
        let velocity = of(context.collider1) - of(context.collider2);
        for contact in context.rigid_mut().into_iter().flat_map(|manifold| manifold.solver_contacts.iter_mut()) {
            contact.tangent_velocity = velocity;
        }
    }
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
        Ok(Self { physics, bodies, walls: Vec::new(), belts: Belts::default() })
    }

    pub fn add_wall(&mut self, wall: &Wall, origin: Vec3, material: Material) {
        let (half, rotation, is_belt) = (wall.size / 2.0, wall.pose().rotation, wall.surface_velocity != Vec3::ZERO);
        let collider = ColliderBuilder::cuboid(half.x, half.y, half.z)
            .position(Isometry::from_parts(wall.position - origin, rotation))
            .friction(material.friction)
            .restitution(material.restitution)
            .active_hooks(if is_belt { ActiveHooks::MODIFY_SOLVER_CONTACTS } else { ActiveHooks::empty() });
        let handle = self.physics.insert_collider(collider, None);
        self.walls.push(handle);
        self.belts.0.extend(is_belt.then_some((handle, rotation * wall.surface_velocity)));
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
        self.physics.step_with_events(&self.belts, &());
        let counters = &self.physics.physics_pipeline.counters;
        StepTimes {
            broad_phase: counters.cd.broad_phase_time.time_ms() + counters.cd.final_broad_phase_time.time_ms(),
            narrow_phase: counters.cd.narrow_phase_time.time_ms(),
            solver: counters.stages.solver_time.time_ms(),
        }
    }
}
