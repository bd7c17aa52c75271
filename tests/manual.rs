//! The manual's code, compiled and run. Each block there must stand here word for word.

use std::error::Error;

use rockfield::{
    Crater, Ground, Material, Pose, RapierBodies, RapierSets, RockState, Scatter, Settings, Shape, Shapes, Simulation,
    Struck,
    glam::{Vec2, Vec3},
    hecs::{Entity, World},
    rapier3d::prelude::{ColliderBuilder, PhysicsWorld, RigidBodyBuilder},
};

type Game = (World, PhysicsWorld, Simulation, RapierBodies);
type Outcome = Result<(), Box<dyn Error>>;

fn game(size: f32) -> Result<Game, rockfield::Error> {
    let rocks = Simulation::new(Settings::default(), Some(Ground::flat(size)?), Shapes::generate(1))?;
    let mut physics = PhysicsWorld::default();
    let bodies = RapierBodies::new(&mut physics, rocks.environment())?;
    Ok((World::new(), physics, rocks, bodies))
}

#[test]
fn every_block_of_the_manual_is_compiled() {
    // rustfmt moves only white space and trailing commas.
    let bare = |code: &str| code.replace(|letter: char| letter.is_whitespace() || letter == ',', "");
    let compiled = bare(concat!(include_str!("manual.rs"), include_str!("systems/hysteresis_example.rs")));
    let mut blocks = 0;
    for page in std::fs::read_dir("docs").unwrap().filter_map(|page| std::fs::read_to_string(page.ok()?.path()).ok()) {
        for block in page.split("```rust").skip(1).filter_map(|rest| rest.split("```").next()) {
            assert!(compiled.contains(&bare(block)), "this is compiled nowhere:{block}");
            blocks += 1;
        }
    }
    assert!(blocks >= 10);
}

#[test]
fn the_tick() -> Outcome {
    let (mut world, mut physics, mut rocks, mut bodies) = game(100.0)?;
    rocks.spawn(&mut world, RockState::new(Vec3::Y * 5.0, 0.3))?;
    // Move your Observer components first.
    let report = rocks.tick(&mut world, &mut bodies, &mut physics)?;
    assert_eq!(report.moved.len(), 1);

    rocks.before_physics(&mut world, &mut bodies.within(&mut physics))?;
    physics.step();
    let report = rocks.after_physics(&mut world, &mut bodies.within(&mut physics));
    assert_eq!(report.moved.len(), 1);
    Ok(())
}

#[test]
fn lent_sets() -> Outcome {
    let ((mut world, _, mut rocks, _), mut physics) = (game(100.0)?, PhysicsWorld::default());
    let (gravity, timestep) = (physics.gravity, physics.integration_parameters.dt);
    let PhysicsWorld {
        bodies,
        colliders,
        islands,
        impulse_joints,
        multibody_joints,
        soft_bodies,
        broad_phase,
        narrow_phase,
        ..
    } = &mut physics;
    let mut rocks_in_rapier = RapierBodies::for_sets(colliders, gravity, timestep, rocks.environment())?;
    let sets = RapierSets {
        bodies,
        colliders,
        islands,
        impulse_joints,
        multibody_joints,
        soft_bodies,
        broad_phase,
        narrow_phase,
    };
    rocks.before_physics(&mut world, &mut rocks_in_rapier.within_sets(sets))?;
    assert_eq!(physics.colliders.len(), 1);
    Ok(())
}

#[test]
fn where_rocks_lie() -> Outcome {
    let (mut world, physics, mut rocks, bodies) = game(2000.0)?;
    let stoniness = |x: f32, _: f32| f32::from(x > 0.0);
    let mut scatter = Scatter::new(100_000);
    scatter.clustering = 0.8; // patches, hollows and shared colours; 0 is even
    rocks.scatter(&mut world, &scatter)?;

    let level = bodies.obstacles(&physics.colliders);
    rocks.scatter_where(&mut world, &scatter, |centre, radius| {
        let is_outdoors = !level.touch(centre, radius) && !level.cover(centre);
        if is_outdoors { stoniness(centre.x, centre.z) } else { 0.0 }
    })?;
    assert!(world.query_mut::<&Pose>().into_iter().filter(|pose| pose.position.x > 0.0).count() > 130_000);
    Ok(())
}

#[test]
fn digging() -> Outcome {
    let (mut world, _, mut rocks, _) = game(200.0)?;
    let (low, high, road_level) = (Vec2::splat(-5.0), Vec2::splat(5.0), |_, _| -1.0);
    rocks.dig(&mut world, Crater::new(Vec2::new(40.0, -30.0), 8.0, 3.0))?;
    rocks.edit_ground(&mut world, low, high, |x, z, height| height.min(road_level(x, z)))?;
    assert_eq!([rocks.ground_point(40.0, -30.0).y, rocks.ground_point(0.0, 0.0).y], [-3.0, -1.0]);
    Ok(())
}

#[test]
fn kinds_of_prop() -> Outcome {
    let (points, mut settings) = ([Vec3::ZERO, Vec3::X, Vec3::Y, Vec3::Z], Settings::default());
    let wood = Material::new(600.0, 0.5, 0.3); // density, friction, restitution
    let shapes = Shapes::new(vec![
        Shape::convex(&points)?,
        Shape::cuboid(Vec3::ONE)?.made_of(wood).unscattered(), // a crate
        Shape::cylinder(0.3, 0.9)?.made_of(wood).unscattered(), // a barrel
        Shape::cylinder(0.1, 2.0)?.anchored(),                 // a post
    ])?;
    settings.ground_material = Some(Material::new(900.0, 0.05, 0.1)); // ice
    assert_eq!(Simulation::new(settings, None, shapes)?.environment().ground_material.friction, 0.05);
    Ok(())
}

/// Stands in for a game's audio and its renderer.
#[derive(Default)]
struct Calls(Vec<&'static str>);

impl Calls {
    fn play(&mut self, _is_stone: bool, _point: Vec3, _impulse: f32) {
        self.0.push("play");
    }

    fn add(&mut self, _: Entity) {
        self.0.push("add");
    }

    fn remove(&mut self, _: Entity) {
        self.0.push("remove");
    }

    fn place(&mut self, _: Entity, _: Pose) {
        self.0.push("place");
    }
}

#[test]
fn a_level_its_impacts_and_drawing() -> Outcome {
    let (mut world, mut physics, mut rocks, mut bodies) = game(100.0)?;
    let (points, triangles) =
        (vec![Vec3::new(-9.0, 2.0, -9.0), Vec3::new(0.0, 2.0, 9.0), Vec3::new(9.0, 2.0, -9.0)], vec![[0, 1, 2]]);
    let bed = ColliderBuilder::cuboid(1.0, 0.1, 1.0).translation(Vec3::X * 30.0);
    physics.insert_collider(ColliderBuilder::trimesh(points, triangles)?, None); // solid for every rock
    physics.insert(RigidBodyBuilder::dynamic(), bed); // carries rocks, and feels them
    let rock = rocks.spawn(&mut world, RockState::new(Vec3::Y * 5.0, 0.3))?;

    let (mut audio, mut renderer, share_of_tick) = (Calls::default(), Calls::default(), 0.5);
    for _ in 0..60 {
        rocks.tick(&mut world, &mut bodies, &mut physics)?;
        let report = rocks.report();
        for impact in &report.impacts {
            let is_stone = matches!(impact.other, Struck::Rock(_));
            audio.play(is_stone, impact.point, impact.impulse);
        }
        report.spawned.iter().for_each(|&rock| renderer.add(rock));
        report.despawned.iter().for_each(|&rock| renderer.remove(rock));
        for &rock in &report.moved {
            renderer.place(rock, rocks.pose_between_ticks(&world, rock, share_of_tick)?);
        }
    }
    assert_eq!((audio.0.first(), &renderer.0[..2]), (Some(&"play"), &["add", "place"][..]));
    assert!(world.get::<&Pose>(rock)?.position.y > 2.0);
    Ok(())
}
