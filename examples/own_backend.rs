//! A physics engine of your own behind the Full tier. This toy one treats each rock as a ball.

use std::collections::BTreeMap;

use rockfield::{
    BodyId, BodyState, EmptyLevel, Environment, Error, FullTierBackend, Ground, GroundRegion, Interference, NewBody,
    Observer, Pose, RockState, Settings, Shape, Shapes, Simulation, Velocity,
    glam::Vec3,
    hecs::{Entity, World},
};

struct Ball {
    pose: Pose,
    radius: f32,
    mass: f32,
    /// `None` while it is fixed.
    velocity: Option<Vec3>,
    weight: f32,
}

#[derive(Default)]
struct Billiards {
    balls: BTreeMap<BodyId, Ball>,
    made: u64,
}

impl Billiards {
    fn step(&mut self, environment: &Environment) {
        let mut moving: Vec<_> = self.balls.values_mut().filter(|ball| ball.velocity.is_some()).collect();
        while let Some(Ball { pose, radius, mass, velocity: Some(velocity), weight }) = moving.pop() {
            // A rock that is about to be hit has been driven already, so only moving ones can meet.
            for other in &mut moving {
                let (towards, distance) = (other.pose.position - pose.position).normalize_and_length();
                let theirs = other.velocity.get_or_insert_default();
                if distance < *radius + other.radius {
                    let exchange = towards * 2.0 * (*velocity - *theirs).dot(towards).max(0.0) / (*mass + other.mass);
                    (*velocity, *theirs) = (*velocity - exchange * other.mass, *theirs + exchange * *mass);
                }
            }
            velocity.y -= environment.gravity * *weight * environment.timestep;
            pose.position += *velocity * environment.timestep;
            let floor =
                environment.ground.as_ref().map(|ground| ground.height(pose.position.x, pose.position.z) + *radius);
            if let Some(floor) = floor.filter(|&floor| pose.position.y < floor) {
                (pose.position.y, *velocity) = (floor, velocity.with_y(0.0) * 0.99);
            }
        }
    }
}

/// It holds nothing but the rocks' balls. An engine with a level implements `LevelBackend` instead.
impl EmptyLevel for Billiards {}

impl FullTierBackend for Billiards {
    /// Its step takes gravity, the timestep and the ground from the environment, so they cannot differ.
    fn check(&self, _: &Environment) -> Result<(), Error> {
        Ok(())
    }

    fn reshape_ground(&mut self, _: &Ground, _: &GroundRegion) {}

    fn stream_ground(&mut self, _: &Ground, _: &[GroundRegion]) {}

    fn shift_origin(&mut self, offset: Vec3) {
        self.balls.values_mut().for_each(|ball| ball.pose.position += offset);
    }

    fn set_materials(&mut self, _: &Environment) {}

    /// Nothing else can reach its balls.
    fn interference(&mut self, _: &mut Vec<(Entity, Interference)>) {}

    fn insert(&mut self, body: &NewBody) -> Option<BodyId> {
        self.made += 1;
        let velocity = body.velocity.map(|velocity| velocity.linear);
        self.balls.insert(
            BodyId(self.made),
            Ball { pose: body.pose, radius: body.radius, mass: body.mass, velocity, weight: 1.0 },
        );
        Some(BodyId(self.made))
    }

    fn remove(&mut self, body: BodyId) {
        self.balls.remove(&body);
    }

    fn drive(&mut self, body: BodyId, velocity: Velocity, weight: f32) {
        self.balls.entry(body).and_modify(|ball| (ball.velocity, ball.weight) = (Some(velocity.linear), weight));
    }

    fn yield_contacts(&mut self, _: BodyId, _: bool) -> bool {
        false
    }

    fn press(&mut self, body: BodyId, change: Velocity) {
        self.balls.entry(body).and_modify(|ball| ball.velocity = ball.velocity.map(|own| own + change.linear));
    }

    fn fix(&mut self, body: BodyId) {
        self.balls.entry(body).and_modify(|ball| ball.velocity = None);
    }

    fn place(&mut self, body: BodyId, pose: Pose) {
        self.balls.entry(body).and_modify(|ball| ball.pose = pose);
    }

    fn state(&mut self, body: BodyId) -> Option<BodyState> {
        let ball = self.balls.get(&body)?;
        let velocity = ball.velocity.unwrap_or_default();
        // Only a ball that the ground holds has no vertical speed at all.
        Some(BodyState::new(ball.pose, Velocity::linear(velocity), velocity.y == 0.0 && velocity.length() < 0.01))
    }
}

fn main() -> Result<(), Error> {
    let (mut world, mut engine) = (World::new(), Billiards::default());
    let mut rocks =
        Simulation::new(Settings::default(), Some(Ground::flat(100.0)?), Shapes::new(vec![Shape::sphere()])?)?;
    world.spawn((Observer::at(Vec3::ZERO),));
    let target = rocks.spawn(&mut world, rocks.seated(5.0, 0.0, 0.5)?)?;
    rocks.spawn(&mut world, RockState::new(Vec3::Y * 0.5, 0.5).thrown(Vec3::X * 8.0))?;

    for _ in 0..300 {
        rocks.before_physics(&mut world, &mut engine)?;
        engine.step(rocks.environment());
        rocks.after_physics(&mut world, &mut engine);
    }
    let x = RockState::of(&world, target)?.pose.position.x;
    println!("the target was knocked from x = 5 to x = {x:.1}");
    assert!(x > 8.0);
    Ok(())
}
