//! Box3D, on its own threads.

use anyhow::{Context, Result};
use boxddd::{BodyId, BodyType, BoxHull, Foundation, HeightField, Hull, World};
use rockfield::{
    Pose, RockState,
    glam::{Quat, Vec3},
};

use crate::heaps::{Run, Workload};

/// Its author's advice.
const SUBSTEPS: i32 = 4;

pub struct Box3d<'a> {
    workload: &'a Workload,
    foundation: &'static Foundation,
    world: World,
    rocks: Vec<BodyId>,
}

impl<'a> Box3d<'a> {
    pub fn new(workload: &'a Workload, threads: usize) -> Result<Self> {
        let foundation = Foundation::initialize_default()?;
        let environment = workload.empty.environment();
        let (material, ground) = (environment.material, environment.ground.as_ref().context("no ground")?);
        let gravity = boxddd::Vec3::new(0.0, -environment.gravity, 0.0);
        let mut world = foundation
            .create_world(foundation.world_def_builder().gravity(gravity).worker_count(threads as u32).build()?)?;
        let surface =
            foundation.shape_def_builder().friction(material.friction).restitution(material.restitution).build()?;
        let half = ground.size() / 2.0;
        // Level ground is a box, as it is for rapier.
        if ground.heights().iter().all(|&height| height == 0.0) {
            let body = world.create_body(foundation.body_def_builder().position([0.0, -5.0, 0.0]).build()?)?;
            world.create_hull_shape(body, &surface, &BoxHull::new(half, 5.0, half)?)?;
        } else {
            let (points, spacing) = (ground.points() as i32, ground.size() / (ground.points() - 1) as f32);
            let field = HeightField::builder(points, points, ground.heights()).build([spacing, 1.0, spacing])?;
            let body = world.create_body(foundation.body_def_builder().position([-half, 0.0, -half]).build()?)?;
            world.create_height_field_shape(body, &surface, field)?;
        }
        Ok(Self { workload, foundation, world, rocks: Vec::new() })
    }

    fn add(&mut self, rock: &RockState) -> Result<BodyId> {
        let (Pose { position, rotation }, material) = (rock.pose, self.workload.empty.environment().material);
        let body = self.foundation.body_def_builder().body_type(BodyType::Dynamic).position(position.to_array());
        let body = body.rotation(boxddd::Quat { v: rotation.xyz().to_array().into(), s: rotation.w });
        let body = self
            .world
            .create_body(body.linear_velocity(rock.velocity.unwrap_or_default().linear.to_array()).build()?)?;

        let corners = self.workload.corners(rock.shape.context("no shape")?, rock.radius);
        let corners: Vec<boxddd::Vec3> = corners.iter().map(|corner| corner.to_array().into()).collect();
        let shape = self.foundation.shape_def_builder().density(material.density);
        let shape = shape.friction(material.friction).restitution(material.restitution).build()?;
        self.world.create_created_hull_shape(body, &shape, &Hull::from_points(&corners, corners.len() as i32)?)?;
        Ok(body)
    }
}

impl Run for Box3d<'_> {
    fn spawn(&mut self, rocks: &[RockState]) {
        for rock in rocks {
            let body = self.add(rock).expect("Box3D takes every rock");
            self.rocks.push(body);
        }
    }

    fn step(&mut self) {
        self.world.step(self.workload.empty.environment().timestep, SUBSTEPS).expect("the world is not locked");
    }

    fn poses(&self) -> Vec<Pose> {
        let pose = |&rock| {
            let (position, turn) = (self.world.body_position(rock).ok()?, self.world.body_rotation(rock).ok()?);
            let rotation = Quat::from_xyzw(turn.v.x, turn.v.y, turn.v.z, turn.s);
            Some(Pose { position: Vec3::new(position.x, position.y, position.z), rotation })
        };
        self.rocks.iter().filter_map(pose).collect()
    }

    fn moving(&self) -> usize {
        self.world.awake_body_count().map_or(0, |count| count as usize)
    }
}
