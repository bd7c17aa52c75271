//! The manual's code, compiled and run. Each block there must stand here word for word.

use std::error::Error;

use rockfield::{
    Blast, Crater, Filter, Ground, Hit, Land, Material, Observer, Pose, RapierBodies, RapierSets, Rock, RockState,
    SaveFile, Scatter, Settings, Shape, Shapes, Simulation, Struck,
    glam::{Vec2, Vec3},
    hecs::{Entity, World},
    rapier3d::prelude::{Ball, ColliderBuilder, PhysicsWorld, RigidBodyBuilder},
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
    use rockfield::{glam::Vec3, hecs::World, rapier3d::prelude::PhysicsWorld, *};

    let (mut world, mut physics) = (World::new(), PhysicsWorld::default());
    let ground = Ground::hills(600.0, 24.0, 1)?; // size, height, seed
    let mut rocks = Simulation::new(Settings::default(), Some(ground), Shapes::generate(1))?;
    let mut bodies = RapierBodies::new(&mut physics, rocks.environment())?;
    rocks.scatter(&mut world, &Scatter::new(100_000))?;
    let observer = world.spawn((Observer::at(rocks.ground_point(0.0, 0.0)),));

    let player_position = Vec3::Y * 50.0;
    rocks.spawn(&mut world, RockState::new(player_position, 0.3))?;
    world.get::<&mut Observer>(observer)?.position = player_position;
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

    fn set(&mut self, _: Entity, _: RockState) {
        self.0.push("set");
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
        // After each tick:
        report.despawned.iter().chain(&report.unloaded).for_each(|&rock| renderer.remove(rock));
        for &rock in report.spawned.iter().chain(&report.loaded).chain(&report.settled) {
            // A rock may be gone again already.
            if let Ok(state) = RockState::of(&world, rock) {
                renderer.set(rock, state);
            }
        }
        // In each frame:
        rocks.for_each_moving(&world, share_of_tick, |rock, pose| renderer.place(rock, pose))?;
    }
    assert_eq!((audio.0.first(), &renderer.0[..2]), (Some(&"play"), &["set", "place"][..]));
    assert!(world.get::<&Pose>(rock)?.position.y > 2.0);
    Ok(())
}

#[test]
fn saves() -> Outcome {
    const GOLD: u64 = 7;
    struct Treasure {
        key: u64,
    }
    let folder = tempfile::tempdir()?;
    let (path, mut restored, mut keys) = (&folder.path().join("a.save"), Vec::new(), Vec::new());
    for is_first in [true, false] {
        let (settings, ground, shapes) = (Settings::default(), Ground::flat(600.0)?, Shapes::generate(1));
        let (mut world, mut restore_game) = (World::new(), |bytes: &[u8]| restored = bytes.to_vec());
        let file = SaveFile::open(path)?;
        let mut rocks = Simulation::new(settings, Some(ground), shapes)?;
        match rocks.load(&mut world, &file)? {
            Some(game_data) => restore_game(&game_data),
            None => rocks.scatter(&mut world, &Scatter::new(100_000))?,
        }
        // Later, between two ticks:
        rocks.save(&mut world, &file, b"your own bytes")?;

        if is_first {
            let rock = rocks.report().spawned[9];
            rocks.set_tag(&mut world, rock, Some(GOLD))?;
            keys.push(rocks.key(&world, rock)?);
            rocks.save(&mut world, &file, b"level 2")?;
        }
        // After each tick, put your own components back.
        for &rock in &rocks.report().loaded {
            if rocks.tag(&world, rock) == Some(GOLD) {
                world.insert_one(rock, Treasure { key: rocks.key(&world, rock)? })?;
            }
        }
        keys.extend(world.query_mut::<&Treasure>().into_iter().map(|treasure| treasure.key));
    }
    assert_eq!((&restored[..], &keys[..]), (&b"level 2"[..], &[keys[0]; 2][..]));
    Ok(())
}

#[test]
fn large_worlds() -> Outcome {
    let (mut settings, mut world, mut physics) = (Settings::default(), World::new(), PhysicsWorld::default());
    settings.streaming.radius = 300.0;
    settings.streaming.rocks_per_square_metre = 0.2;
    let ground = Ground::streamed_hills(60_000.0, 24.0, 1)?;
    let mut rocks = Simulation::new(settings, Some(ground), Shapes::generate(1))?;
    let (mut bodies, mut camera) = (RapierBodies::new(&mut physics, rocks.environment())?, Vec3::X * 20_000.0);
    world.spawn((Observer::at(camera),));
    camera += rocks.recentre(&mut world, &mut bodies.within(&mut physics))?;
    rocks.tick(&mut world, &mut bodies, &mut physics)?;
    let in_the_world = rocks.origin() + camera.as_dvec3();
    assert!(in_the_world.x == 20_000.0 && camera.x.abs() < 128.0 && rocks.report().loaded.len() > 40_000);

    struct Dunes;

    impl Land for Dunes {
        fn height(&self, x: f64, z: f64) -> f32 {
            (4.0 * (x / 40.0).sin() * (z / 90.0).cos()) as f32
        }

        fn density(&self, x: f64, _z: f64) -> f32 {
            if x.abs() < 6.0 { 0.0 } else { 1.0 } // A clear road runs along z.
        }
    }

    let ground = Ground::streamed(400_000.0, "dunes", Dunes)?;
    assert!((ground.height(62.0, 0.0) - 4.0).abs() < 0.01);
    Ok(())
}

#[test]
fn a_shot_and_a_grenade() -> Outcome {
    let (mut world, mut physics, mut rocks, mut bodies) = game(100.0)?;
    let (muzzle, aim, mut wounded) = (Vec3::Y * 0.4, Vec3::X, Vec::new());
    let (player, figure) = physics.insert(RigidBodyBuilder::fixed().translation(muzzle), ColliderBuilder::ball(0.3));
    rocks.spawn(&mut world, rocks.seated(5.0, 0.0, 1.0)?)?;
    rocks.tick(&mut world, &mut bodies, &mut physics)?;

    let filter = Filter::new().exclude_body(player);
    let hit = rocks.queries(&world, &bodies, &physics).cast_ray(muzzle, aim, 100.0, filter)?;
    if let Some(Hit { target: Struck::Rock(rock), point, .. }) = hit {
        rocks.apply_impulse_at(&mut world, rock, aim * 500.0, point)?;
    }
    assert_eq!(rocks.report().started.len(), 1);

    let mut hurt = |collider| wounded.push(collider);
    let hit =
        rocks.queries(&world, &bodies, &physics).cast_shape(&Ball::new(0.1), Pose::at(muzzle), aim, 30.0, filter)?;
    if let Some(Hit { point, .. }) = hit {
        let caught =
            rocks.queries(&world, &bodies, &physics).overlaps(&Ball::new(6.0), Pose::at(point), Filter::new())?;
        caught.iter().filter_map(|target| target.collider()).for_each(&mut hurt);
        rocks.blast(&mut world, Blast::new(point, 6.0, 15.0))?; // centre, radius, speed
    }
    assert_eq!(wounded, [figure]);
    Ok(())
}

#[test]
fn a_breaking_boulder() -> Outcome {
    let (mut world, mut physics, mut rocks, mut bodies) = game(100.0)?;
    let points = Shapes::generate(2).mesh(Default::default(), 1).positions.clone();
    let chalk = Material::default().breaking_at(8.0);
    let shape = rocks.add_shape(Shape::convex(&points)?.made_of(chalk).unscattered())?;
    let mut boulder = RockState::new(Vec3::Y * 12.0, 1.5); // position, radius
    boulder.shape = Some(shape);
    rocks.spawn(&mut world, boulder)?;
    assert!((0..120).any(|_| rocks.tick(&mut world, &mut bodies, &mut physics).is_ok_and(|it| !it.broken.is_empty())));
    // After each tick:
    for broken in &rocks.report().broken {
        println!("a rock of {} m broke into {} pieces", broken.state.radius, broken.pieces.len());
    }

    let (rock, point, aim) = (rocks.report().broken[0].pieces[0], Vec3::ZERO, Vec3::X);
    for piece in rocks.break_rock(&mut world, rock, point)? {
        let mass = world.get::<&Rock>(piece)?.mass();
        rocks.apply_impulse_at(&mut world, piece, aim * 3.0 * mass, point)?;
    }
    assert_eq!(rocks.report().counts.total(), 12);
    Ok(())
}

#[test]
fn a_character_and_a_budget() -> Outcome {
    use rockfield::rapier3d::{
        control::KinematicCharacterController,
        prelude::{QueryFilter, SharedShape},
    };
    let (mut settings, walking_velocity) = (Settings::default(), Vec3::X * 2.0);
    settings.tiers.motion_budget = 1500;
    let (mut world, mut physics, mut rocks, mut bodies) = game(100.0)?;
    rocks.set_tiers(settings.tiers)?;
    let figure = SharedShape::capsule_y(0.5, 0.4);
    let start = rocks.ground_point(0.0, 0.0) + Vec3::Y * 2.0;
    let body = RigidBodyBuilder::kinematic_position_based().translation(start);
    let (player, _) = physics.insert(body, ColliderBuilder::new(figure.clone()));
    for _ in 0..120 {
        rocks.tick(&mut world, &mut bodies, &mut physics)?;
        // After each tick:
        let (pose, timestep) = (*physics.bodies[player].position(), physics.integration_parameters.dt);
        let nearby = physics.query_pipeline_with_filter(QueryFilter::new().exclude_rigid_body(player));
        let wish = (walking_velocity + Vec3::NEG_Y * 3.0) * timestep;
        let step = KinematicCharacterController::default().move_shape(timestep, &nearby, &*figure, &pose, wish, |_| ());
        physics.bodies[player].set_next_kinematic_translation(pose.translation + step.translation);
    }
    assert!(physics.bodies[player].translation().abs_diff_eq(Vec3::new(4.0, 0.9, 0.0), 0.2));
    Ok(())
}

#[test]
fn every_link_of_the_manual_leads_somewhere() -> Outcome {
    let anchor = |heading: &str| {
        let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        words.replace(|letter: char| !letter.is_alphanumeric() && letter != '-', "")
    };
    let mut pages = Vec::from(["README.md", "CHANGELOG.md"].map(std::path::PathBuf::from));
    pages.extend(std::fs::read_dir("docs")?.flatten().map(|page| page.path()).filter(|path| path.is_file()));
    for page in pages {
        let text = std::fs::read_to_string(&page)?;
        for link in
            text.split("](").skip(1).filter_map(|rest| rest.split(')').next()).filter(|link| !link.contains("://"))
        {
            let (file, section) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let has_section = |text: String| text.lines().any(|line| line.starts_with('#') && anchor(line) == section);
            let is_there = target.exists() && (section.is_empty() || has_section(std::fs::read_to_string(&target)?));
            assert!(is_there, "{} links to {link}", page.display());
        }
    }
    Ok(())
}
