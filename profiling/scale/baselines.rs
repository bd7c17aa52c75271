//! The same rocks, ground and player in rapier alone, with continuous collision detection off.

use std::collections::HashMap;

use anyhow::{Context, Result, ensure};
use rockfield::{
    Blast, Ground, Pose, RapierBodies, Rock,
    app::{Pilot, Scene, Sphere},
    glam::Vec3,
    rapier3d::{
        parry::{bounding_volume::BoundingVolume, shape::ConvexPolyhedron},
        prelude::{
            ColliderBuilder, PhysicsWorld, Pose as Isometry, QueryFilter, RigidBodyBuilder, RigidBodyHandle,
            RigidBodyType, SharedShape,
        },
    },
};

/// Metres a second below which a body frees none of its neighbours.
const CRAWL: f32 = 0.05;
/// A change of body type makes rapier refit its whole tree, so the Expert batches them, and most of
/// its ticks have none.
const EXPERT_PERIOD: u32 = 8;
const SETTLING_TICKS: usize = 300;
/// Metres: past the distance at which rapier predicts contacts.
const HOVER: f32 = 0.03;

#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    /// Every rock is dynamic, and asleep on the ground.
    Plain,
    /// Every rock is fixed until a mover nears, and again once it sleeps.
    Expert,
    /// Every rock is dynamic, and asleep just above the ground. With no contacts to keep, this is
    /// rapier at its cheapest, though not a world that a game could ship.
    Hovering,
}

pub struct Baseline {
    style: Style,
    physics: PhysicsWorld,
    rocks: Vec<RigidBodyHandle>,
    /// The Expert's dynamic rocks.
    loose: Vec<RigidBodyHandle>,
    ball: Sphere,
    pilot: Pilot,
    ground: Option<Ground>,
    ticks: u32,
}

impl Baseline {
    /// Copies a scene that has not started, and steps it until its rocks sleep.
    pub fn new(scene: &Scene, style: Style) -> Result<Self> {
        let environment = scene.simulation.environment();
        let mut physics = PhysicsWorld::default();
        physics.integration_parameters.max_ccd_substeps = 0;
        let (mut hulls, mut rocks) = (HashMap::new(), Vec::new());
        for (rock, pose) in &mut scene.world.query::<(&Rock, &Pose)>() {
            let corners = &environment.shapes.hull(rock.shape()).mesh().positions;
            let hull = hulls.entry(rock.shape()).or_insert_with(|| ConvexPolyhedron::from_convex_hull(corners));
            let hull = hull.clone().and_then(|hull| hull.scaled(Vec3::splat(rock.radius()))).context("a flat hull")?;
            let collider = ColliderBuilder::new(SharedShape::new(hull)).mass(rock.mass());
            let collider =
                collider.friction(environment.material.friction).restitution(environment.material.restitution);
            let (body, lift) = match style {
                Style::Plain => (RigidBodyBuilder::dynamic(), 0.0),
                Style::Expert => (RigidBodyBuilder::fixed(), 0.0),
                Style::Hovering => (RigidBodyBuilder::dynamic().sleeping(true), HOVER),
            };
            let body = body.pose(Isometry::from_parts(pose.position + Vec3::Y * lift, pose.rotation));
            let mut body = body.gyroscopic_forces_enabled(false).build();
            // As short as rockfield's.
            body.activation_mut().time_until_sleep = 0.25;
            rocks.push(physics.insert(body, collider).0);
        }
        let pilot = Pilot::new(&scene.config, environment);
        let ball = Sphere::insert(
            &mut physics,
            pilot.start(environment.ground.as_ref()),
            pilot.radius,
            scene.config.player.mass,
        );
        // Last, or the first step takes far longer.
        let ground = RapierBodies::new(&mut physics, environment)?.ground().context("no ground")?;

        (0..SETTLING_TICKS).for_each(|_| physics.step());
        // Some rock to and fro for much longer, which should not count against the baseline.
        let restless: Vec<_> =
            physics.active_bodies().map(|(rock, _)| rock).filter(|rock| rocks.contains(rock)).collect();
        restless.into_iter().for_each(|rock| physics.bodies[rock].sleep());
        (0..5).for_each(|_| physics.step());
        ensure!(physics.active_bodies().count() == 1, "the baseline is not at rest");
        let touching = physics.contact_pairs_with(ground).filter(|pair| pair.has_any_active_contact()).count();
        ensure!(style != Style::Plain || touching >= rocks.len(), "only {touching} rocks touch the ground");
        ensure!(style != Style::Hovering || touching < rocks.len() / 100, "{touching} rocks fell to the ground");
        Ok(Self { style, physics, rocks, loose: Vec::new(), ball, pilot, ground: environment.ground.clone(), ticks: 0 })
    }

    pub fn tick(&mut self) {
        self.ticks += 1;
        let time = f64::from(self.ticks) * f64::from(self.physics.integration_parameters.dt);
        let (position, velocity) = self.pilot.steer(self.ground.as_ref(), self.ball.state(&self.physics), time, None);
        self.ball.set_state(&mut self.physics, position, velocity);
        if self.style == Style::Expert && self.ticks % EXPERT_PERIOD == 1 {
            self.free_and_fix();
        }
        self.physics.step();
    }

    fn free_and_fix(&mut self) {
        let Self { physics, loose, .. } = self;
        loose.retain(|&handle| {
            let asleep = physics.bodies[handle].is_sleeping();
            if asleep {
                physics.bodies[handle].set_body_type(RigidBodyType::Fixed, false);
            }
            !asleep
        });
        let first_new = loose.len();
        for (_, body) in physics.active_bodies().filter(|(_, body)| body.linvel().length() > CRAWL) {
            let ahead = body.linvel() * physics.integration_parameters.dt * (EXPERT_PERIOD + 1) as f32;
            let now = physics.colliders[body.colliders()[0]].compute_aabb();
            let near =
                physics.intersect_aabb_conservative(now.merged(&now.translated(ahead)), QueryFilter::only_fixed());
            loose.extend(near.filter_map(|(_, collider)| collider.parent()));
        }
        for &handle in &loose[first_new..] {
            physics.bodies[handle].set_body_type(RigidBodyType::Dynamic, true);
        }
    }

    pub fn blast(&mut self, blast: Blast) {
        for &handle in &self.rocks {
            let Some(kick) = blast.kick(self.physics.bodies[handle].translation()) else { continue };
            let body = &mut self.physics.bodies[handle];
            if body.is_fixed() {
                body.set_body_type(RigidBodyType::Dynamic, true);
                self.loose.push(handle);
            }
            body.set_linvel(body.linvel() + kick, true);
        }
    }

    pub fn positions(&self) -> Vec<Vec3> {
        self.rocks.iter().map(|&handle| self.physics.bodies[handle].translation()).collect()
    }
}
