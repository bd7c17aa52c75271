//! Every public item, used as version 0.1.0 offered it.

use std::{
    collections::{BTreeMap, BTreeSet, HashSet},
    fmt::Debug,
    hash::Hash,
};

use rockfield::{
    Appearance, Attraction, Blast, BodyId, BodyState, Counts, Dormant, Environment, Error, Full, FullTierBackend, Gap,
    GravitySettings, Ground, Hull, Material, Mesh, Method, NewBody, Observer, Pose, RapierBackend, RapierBodies,
    RayHit, Ring, Rock, RockState, Scatter, Settings, Shape, ShapeId, Shapes, Simplified, Simulation, Solid,
    StubBackend, StubCall, TickReport, Tier, TierChange, TierSettings, Velocity, Visitor,
    glam::{Mat3, Quat, Vec3},
    hecs::{Entity, World},
    rapier3d::prelude::{ColliderBuilder, ColliderHandle, Group, InteractionGroups, PhysicsWorld, RigidBodyBuilder},
};
use serde::{Serialize, de::DeserializeOwned};

type Outcome = Result<(), Error>;

fn balls_on_flat_ground() -> Result<(World, Simulation), Error> {
    let shapes = Shapes::new(vec![Shape::sphere()])?;
    Ok((World::new(), Simulation::new(Settings::default(), Some(Ground::flat(100.0)?), shapes)?))
}

fn tick(world: &mut World, rocks: &mut Simulation, stub: &mut StubBackend) -> Result<TickReport, Error> {
    rocks.before_physics(world, stub)?;
    stub.step(rocks.environment());
    Ok(rocks.after_physics(world, stub).clone())
}

/// It holds if it compiles.
const _: fn() = || {
    fn shared<T: Send + Sync + Unpin>() {}
    fn cloned<T: Clone + Debug + Send + Sync>() {}
    fn copied<T: Copy + Debug + Send + Sync>() {}
    fn compared<T: Clone + Debug + PartialEq + Send + Sync>() {}
    fn value<T: Copy + Debug + PartialEq + Send + Sync>() {}
    fn exact<T: Copy + Debug + Eq + Send + Sync>() {}
    fn key<T: Copy + Debug + Eq + Hash>() {}
    fn stored<T: Copy + Debug + PartialEq + Serialize + DeserializeOwned>() {}
    fn defaulted<T: Default + Debug>() {}
    fn error<T: std::error::Error>() {}
    fn backend<T: FullTierBackend + Send + Sync>() {}

    let _ = [shared::<Simulation>, shared::<RapierBodies>, shared::<Attraction>, error::<Error>];
    let _ = [backend::<RapierBackend>, backend::<StubBackend>];
    let _ = [cloned::<Ground>, cloned::<Hull>, cloned::<Mesh>, cloned::<Shape>, cloned::<Shapes>];
    let _ = [cloned::<Environment>, cloned::<TickReport>];
    let _ = [copied::<Full>, copied::<Simplified>, copied::<Dormant>, copied::<Solid>];
    let _ = [compared::<Error>, compared::<Scatter>, compared::<Settings>];
    let _ = [value::<NewBody>, value::<BodyState>, value::<Visitor>, value::<Gap>, value::<Material>];
    let _ = [value::<StubCall>, value::<Rock>, value::<Observer>, value::<RayHit>];
    let _ = [exact::<Appearance>, exact::<Method>, exact::<Counts>, exact::<TierChange>];
    let _ = [key::<BodyId>, key::<ShapeId>, key::<Tier>];
    let _ = [stored::<Appearance>, stored::<Blast>, stored::<Method>, stored::<Pose>, stored::<Ring>];
    let _ = [stored::<RockState>, stored::<ShapeId>, stored::<Velocity>, stored::<TierSettings>];
    let _ = [stored::<GravitySettings>];
    let _ = [defaulted::<Method>, defaulted::<Mesh>, defaulted::<Pose>, defaulted::<ShapeId>, defaulted::<Velocity>];
    let _ = [defaulted::<Material>, defaulted::<StubBackend>, defaulted::<Counts>, defaulted::<TickReport>];
    let _ = [defaulted::<Settings>, defaulted::<TierSettings>, defaulted::<GravitySettings>];
    let _: Option<&dyn FullTierBackend> = None;
    let _ = (Full, Simplified, Dormant);
    let _ = |tier| match tier {
        Tier::Full | Tier::Simplified | Tier::Dormant => (),
    };
};

#[test]
fn settings_have_their_fields_and_defaults() -> Outcome {
    let mut settings = Settings::default();
    let Settings { seed, tick_rate, tiers, gravity, material, water_level, .. } = settings.clone();
    assert_eq!((seed, tick_rate, water_level), (1u64, 60f32, None::<f32>));
    assert_eq!([tiers.full_radius, tiers.simplified_radius, tiers.hysteresis], [12f32, 30.0, 3.0]);
    assert_eq!([tiers.pool_size, tiers.promotions_per_tick, tiers.wakes_per_tick], [512u32, 64, 1024]);
    assert_eq!(tiers.settle_speed, 0.08f32);
    assert_eq!((gravity.down, gravity.mutual, gravity.constant), (9.81f32, false, 6.674e-11f32));
    assert_eq!((gravity.softening, gravity.method, gravity.opening_angle), (0f32, Method::Auto, 0.7f32));
    assert_eq!([material.density, material.friction, material.restitution], [2600f32, 0.7, 0.15]);

    (settings.tick_rate, settings.water_level) = (50.0, Some(2.0));
    let mut rocks = Simulation::new(settings.clone(), Some(Ground::flat(50.0)?), Shapes::generate(1))?;
    assert_eq!(rocks.settings(), &settings);
    let Environment { ground, shapes, material, gravity, timestep, can_rest, .. } = rocks.environment().clone();
    assert_eq!((ground.map(|ground| ground.size()), shapes.as_slice().len()), (Some(50.0), 8));
    assert_eq!((material, gravity, timestep, can_rest), (settings.material, 9.81, 0.02, true));

    settings.tiers.pool_size = 7;
    rocks.set_tiers(settings.tiers)?;
    assert_eq!(rocks.settings().tiers.pool_size, 7);
    settings.tiers.full_radius = 99.0;
    let Err(Error::Invalid { key, problem }) = rocks.set_tiers(settings.tiers) else { panic!("it was accepted") };
    assert!(key == "tiers.full_radius" && problem.contains("99"));
    Ok(())
}

#[test]
fn grounds_and_shapes_are_made_and_read() -> Outcome {
    let slope = Ground::from_fn(20.0, |x, _| x * 0.5)?;
    assert_eq!((slope.size(), slope.points(), slope.heights().len()), (20.0, 11, 121));
    assert!((slope.height(4.0, 0.0) - 2.0).abs() < 1e-5);
    assert_eq!(Ground::from_heights(20.0, 2, &[0.0, 1.0, 2.0, 3.0])?.height(10.0, 10.0), 3.0);
    assert!(Ground::hills(100.0, 5.0, 1)?.heights().iter().all(|height| (0.0..=5.0).contains(height)));

    let corners: Vec<_> = (0..8).map(|bits| Vec3::from([1, 2, 4].map(|bit| f32::from(bits & bit > 0)))).collect();
    let shapes = Shapes::new(vec![Shape::convex(&corners)?, Shape::sphere()])?;
    assert_eq!((Shapes::VARIANTS, Shape::convex(&corners[..4]).err()), (4, Some(Error::FlatShape)));
    let cube: &Hull = shapes.hull(ShapeId { shape: 0, variant: 0 });
    assert!(!cube.is_sphere() && shapes.hull(ShapeId { shape: 1, variant: 3 }).is_sphere());
    assert!(cube.squash().abs_diff_eq(Vec3::ONE, 1e-5) && (cube.volume() - 1.5396).abs() < 1e-3);
    assert!(cube.inertia().abs_diff_eq(Mat3::IDENTITY * (2.0 / 9.0), 1e-4));
    let Mesh { positions, normals, indices, .. } = cube.mesh();
    assert_eq!((positions.len(), normals.len(), indices.len()), (8, 8, 36));
    let levels: &[Mesh; 4] = shapes.as_slice()[1].meshes();
    assert!(levels[0].indices.len() > levels[3].indices.len());

    let halfway = Pose::at(Vec3::ZERO).lerp(Pose { position: Vec3::X * 2.0, rotation: Quat::IDENTITY }, 0.5);
    assert_eq!(halfway, Pose::at(Vec3::X));
    Ok(())
}

#[test]
fn rocks_are_scattered_where_they_always_were() -> Outcome {
    let mut world = World::new();
    let mut rocks = Simulation::new(Settings::default(), Some(Ground::flat(60.0)?), Shapes::generate(1))?;
    let mut scatter = Scatter::new(500);
    assert_eq!((scatter.count, scatter.radius_range, scatter.cube_size, scatter.ring), (500, [0.15, 1.6], 600.0, None));
    scatter.keep_clear.push((Vec3::ZERO, 5.0));
    rocks.scatter(&mut world, &scatter)?;
    assert_eq!(rocks.rocks_within(&world, Vec3::ZERO, 5.0), []);
    let sum: f32 = world.query::<(&Rock, &Pose)>().iter().map(|(rock, pose)| pose.position.x * rock.radius()).sum();
    assert!((sum - 42.982).abs() < 0.01, "{sum}");

    let (mut world, mut space) = (World::new(), Simulation::new(Settings::default(), None, Shapes::generate(1))?);
    let ring @ Ring { inner_radius, outer_radius, thickness, .. } = Ring::new(30.0, 60.0, 2.0);
    assert_eq!([inner_radius, outer_radius, thickness], [30.0, 60.0, 2.0]);
    scatter.ring = Some(ring);
    space.scatter(&mut world, &scatter)?;
    assert_eq!([29.0, 61.0].map(|radius| space.rocks_within(&world, Vec3::ZERO, radius).len()), [0, 500]);
    Ok(())
}

#[test]
fn rocks_are_spawned_found_pushed_and_despawned() -> Outcome {
    let (mut world, mut rocks) = balls_on_flat_ground()?;
    let mut state = RockState::new(Vec3::Y * 9.0, 0.5).thrown(Vec3::X);
    let mut look = Appearance::new([1, 2, 3]);
    assert_eq!(look.colour, [1, 2, 3]);
    (look.wetness, look.roughness) = (4, 5);
    (state.id, state.shape, state.mass, state.appearance) = (Some(7), Some(ShapeId::default()), Some(10.0), Some(look));
    let flyer: Entity = rocks.spawn(&mut world, state)?;
    assert_eq!(RockState::of(&world, flyer)?, state);
    assert_eq!(
        (state.radius, state.pose, state.velocity),
        (0.5, Pose::at(Vec3::Y * 9.0), Some(Velocity::linear(Vec3::X)))
    );
    let rock: Rock = *world.get::<&Rock>(flyer).unwrap();
    assert_eq!((rock.id(), rock.radius(), rock.mass(), rock.shape()), (7u32, 0.5, 10.0, ShapeId::default()));
    assert_eq!(*world.get::<&Appearance>(flyer).unwrap(), look);

    let seated: Vec<Entity> = rocks.spawn_all(&mut world, &[rocks.seated(20.0, 0.0, 1.0)?])?;
    assert_eq!((Tier::of(&world, seated[0]), rocks.ground_point(20.0, 0.0)), (Some(Tier::Dormant), Vec3::X * 20.0));
    assert!(world.satisfies::<&Dormant>(seated[0]) && world.satisfies::<(&Simplified, &Velocity)>(flyer));
    let hit = rocks.cast_ray(&world, Vec3::new(20.0, 10.0, 0.0), Vec3::NEG_Y, 50.0)?;
    let Some(RayHit { rock, distance, point, .. }) = hit else { panic!("it missed") };
    assert!(rock == Some(seated[0]) && (distance - 8.0).abs() < 1e-3 && (point.y - 2.0).abs() < 1e-3);

    let hash: u64 = rocks.state_hash(&world);
    rocks.apply_impulse(&mut world, flyer, Vec3::X * 10.0)?;
    rocks.apply_impulse_at(&mut world, flyer, Vec3::X * 10.0, Vec3::Y * 9.5)?;
    let Velocity { linear, angular } = *world.get::<&Velocity>(flyer).unwrap();
    assert!(linear == Vec3::X * 3.0 && angular.z < -1.0 && rocks.state_hash(&world) != hash);
    rocks.wake_in_box(&mut world, Vec3::new(19.0, 0.0, -1.0), Vec3::new(21.0, 1.0, 1.0))?;
    assert!(world.satisfies::<&Velocity>(seated[0]));

    let blast @ Blast { position, radius, speed, .. } = Blast::new(Vec3::X * 20.0, 5.0, 9.0);
    assert_eq!((position, radius, speed, blast.kick(position)), (Vec3::X * 20.0, 5.0, 9.0, Some(Vec3::Y * 9.0)));
    assert_eq!(rocks.blast(&mut world, blast)?, 1usize);
    rocks.despawn(&mut world, flyer)?;
    assert_eq!(rocks.despawn(&mut world, flyer), Err(Error::NotARock(flyer)));
    Ok(())
}

#[test]
fn the_report_and_the_stub_tell_what_a_tick_did() -> Outcome {
    let ((mut world, mut rocks), mut stub) = (balls_on_flat_ground()?, StubBackend::default());
    let rock = rocks.spawn(&mut world, rocks.seated(0.0, 0.0, 0.5)?)?;
    let observer = Observer::at(Vec3::ZERO).with_radii(5.0, 9.0);
    assert_eq!(
        (observer.position, observer.full_radius, observer.simplified_radius),
        (Vec3::ZERO, Some(5.0), Some(9.0))
    );
    assert_eq!(Observer::MAX, 64usize);
    world.spawn((observer,));

    stub.refuse = true;
    let report = tick(&mut world, &mut rocks, &mut stub)?;
    let TierChange { entity, from, to, .. } = report.tier_changes[0];
    assert_eq!((entity, from, to, stub.calls[0]), (rock, Tier::Dormant, Tier::Simplified, StubCall::Refuse(rock)));
    let counts @ Counts { full, simplified, dormant, moving, denied, .. } = report.counts;
    assert_eq!([full, simplified, dormant, moving, denied, counts.awake(), counts.total()], [0, 1, 0, 0, 1, 1, 1]);

    stub.refuse = false;
    stub.calls.clear();
    tick(&mut world, &mut rocks, &mut stub)?;
    assert!(world.satisfies::<(&Full, &BodyId)>(rock) && stub.body_count() == 1);
    rocks.apply_impulse(&mut world, rock, Vec3::Y * 2000.0)?;
    let report = tick(&mut world, &mut rocks, &mut stub)?;
    assert_eq!((report.started, report.moved, rocks.ticks()), (vec![rock], vec![rock], 3u64));
    while rocks.report().settled != [rock] {
        assert!(tick(&mut world, &mut rocks, &mut stub).is_ok() && rocks.ticks() < 300);
    }
    assert_eq!(stub.calls, [StubCall::Insert(rock), StubCall::Drive(rock), StubCall::Fix(rock)]);
    Ok(())
}

#[test]
fn each_stage_works_when_called_alone() -> Outcome {
    let ((mut world, mut rocks), mut stub) = (balls_on_flat_ground()?, StubBackend::default());
    let rock = rocks.spawn(&mut world, RockState::new(Vec3::Y * 20.0, 0.5).thrown(Vec3::X * 60.0))?;
    (0..30).for_each(|_| rocks.simplified_step(&mut world));
    rocks.update_grid(&mut world);
    let there = Vec3::new(30.0, 19.0, 0.0);
    assert_eq!(rocks.rocks_within(&world, there, 1.0), [rock]);

    let observer = world.spawn((Observer::at(there),));
    rocks.wake_nearby(&mut world, &stub)?;
    rocks.update_tiers(&mut world, &mut stub);
    assert_eq!(Tier::of(&world, rock), Some(Tier::Full));

    stub.script(rock, Some(BodyState::new(Pose::at(Vec3::NEG_Y), Velocity::default(), false)));
    rocks.read_back(&mut world, &mut stub);
    assert_eq!(stub.calls.last(), Some(&StubCall::Place(rock)));

    let asleep @ BodyState { pose, velocity, .. } = BodyState::new(Pose::at(Vec3::Y * 0.5), Velocity::default(), true);
    assert!(asleep.asleep && velocity == Velocity::default() && stub.script(rock, Some(asleep)));
    rocks.read_back(&mut world, &mut stub);
    rocks.update_grid(&mut world);
    rocks.settle(&mut world, &mut stub);
    let state = RockState::of(&world, rock)?;
    assert_eq!((state.pose, state.velocity, stub.calls.last()), (pose, None, Some(&StubCall::Fix(rock))));

    world.despawn(observer).unwrap();
    rocks.wake_nearby(&mut world, &stub)?;
    rocks.update_tiers(&mut world, &mut stub);
    assert_eq!(stub.calls.last(), Some(&StubCall::Remove(rock)));
    Ok(())
}

#[test]
fn the_simplified_step_alone_stops_a_rock_at_the_ground() -> Outcome {
    let (mut world, mut rocks) = balls_on_flat_ground()?;
    let rock = rocks.spawn(&mut world, RockState::new(Vec3::Y * 2.0, 0.5))?;
    (0..120).for_each(|_| rocks.simplified_step(&mut world));
    assert!((RockState::of(&world, rock)?.pose.position.y - 0.5).abs() < 0.01);
    rocks.update_grid(&mut world);
    rocks.settle(&mut world, &mut StubBackend::default());
    assert_eq!(RockState::of(&world, rock)?.velocity, None);
    Ok(())
}

/// A backend with only the required methods. Its bodies are balls that fall and stop at y = 0.
#[derive(Default)]
struct Least {
    bodies: BTreeMap<BodyId, (NewBody, f32)>,
    made: u64,
}

impl Least {
    fn step(&mut self, environment: &Environment) {
        for (NewBody { pose, velocity, radius, .. }, weight) in self.bodies.values_mut() {
            let Some(velocity) = velocity else { continue };
            velocity.linear.y -= environment.gravity * *weight * environment.timestep;
            pose.position += velocity.linear * environment.timestep;
            if pose.position.y <= *radius {
                (pose.position.y, *velocity) = (*radius, Velocity::default());
            }
        }
    }
}

impl FullTierBackend for Least {
    fn insert(&mut self, body: &NewBody) -> Option<BodyId> {
        self.made += 1;
        self.bodies.insert(BodyId(self.made), (*body, 1.0));
        Some(BodyId(self.made))
    }

    fn remove(&mut self, body: BodyId) {
        self.bodies.remove(&body);
    }

    fn drive(&mut self, body: BodyId, velocity: Velocity, weight: f32) {
        self.bodies.entry(body).and_modify(|held| (held.0.velocity, held.1) = (Some(velocity), weight));
    }

    fn fix(&mut self, body: BodyId) {
        self.bodies.entry(body).and_modify(|held| held.0.velocity = None);
    }

    fn place(&mut self, body: BodyId, pose: Pose) {
        self.bodies.entry(body).and_modify(|held| held.0.pose = pose);
    }

    fn state(&mut self, body: BodyId) -> Option<BodyState> {
        let (NewBody { pose, velocity, radius, .. }, _) = *self.bodies.get(&body)?;
        Some(BodyState::new(pose, velocity.unwrap_or_default(), pose.position.y <= radius))
    }
}

#[test]
fn a_backend_with_only_the_required_methods_carries_a_rock_to_rest() -> Outcome {
    let ((mut world, mut rocks), mut backend) = (balls_on_flat_ground()?, Least::default());
    world.spawn((Observer::at(Vec3::ZERO),));
    let rock = rocks.spawn(&mut world, RockState::new(Vec3::Y * 3.0, 0.5))?;
    for _ in 0..120 {
        rocks.before_physics(&mut world, &mut backend)?;
        backend.step(rocks.environment());
        rocks.after_physics(&mut world, &mut backend);
    }
    let (state, (body, _)) = (RockState::of(&world, rock)?, backend.bodies[&BodyId(1)]);
    assert_eq!((state.pose.position, state.velocity), (Vec3::Y * 0.5, None));
    assert_eq!((body.entity, Some(body.shape), Some(body.mass), body.velocity), (rock, state.shape, state.mass, None));
    Ok(())
}

/// One with every method: it has a moving ball of its own at the origin, and a level past x = 30.
#[derive(Default)]
struct Most(Least, std::cell::RefCell<HashSet<u64>>);

impl FullTierBackend for Most {
    fn insert(&mut self, body: &NewBody) -> Option<BodyId> {
        self.0.insert(body)
    }

    fn remove(&mut self, body: BodyId) {
        self.0.remove(body);
    }

    fn drive(&mut self, body: BodyId, velocity: Velocity, weight: f32) {
        self.0.drive(body, velocity, weight);
    }

    fn fix(&mut self, body: BodyId) {
        self.0.fix(body);
    }

    fn place(&mut self, body: BodyId, pose: Pose) {
        self.0.place(body, pose);
    }

    fn state(&mut self, body: BodyId) -> Option<BodyState> {
        self.0.state(body)
    }

    fn brace(&mut self, body: BodyId) {
        self.0.brace(body);
    }

    fn visitors(&self, visitors: &mut Vec<Visitor>) {
        visitors.push(Visitor::new(5, Vec3::Y * 0.5, 0.5, Velocity::linear(Vec3::X * 30.0), true));
    }

    fn gap(&self, visitor: &Visitor, rock: &Solid, within: f32) -> Option<Gap> {
        let (Visitor { id, centre, radius, velocity, promotes, .. }, Solid { shape, hull, pose, .. }) =
            (*visitor, *rock);
        assert!(promotes && velocity.linear.x == 30.0 && shape.shape == 0 && hull.is_sphere());
        self.1.borrow_mut().insert(id);
        let gap @ Gap { distance, direction, point, .. } = self.0.gap(visitor, rock, within)?;
        assert!((distance - (centre.distance(pose.position) - radius - rock.radius)).abs() < 1e-3);
        assert_eq!(Gap::new(distance, direction, point), gap);
        Some(gap)
    }

    fn near_level(&self, centre: Vec3, radius: f32) -> bool {
        centre.x + radius > 30.0
    }
}

#[test]
fn a_backends_visitors_and_level_get_rocks_their_bodies() -> Outcome {
    let ((mut world, mut rocks), mut backend) = (balls_on_flat_ground()?, Most::default());
    let ahead = rocks.spawn(&mut world, rocks.seated(1.2, 0.0, 0.5)?)?;
    let at_level = rocks.spawn(&mut world, RockState::new(Vec3::new(31.0, 5.0, 0.0), 0.5))?;
    rocks.spawn(&mut world, RockState::new(Vec3::new(-31.0, 5.0, 0.0), 0.5))?;
    rocks.before_physics(&mut world, &mut backend)?;
    let driven = backend.0.bodies.values().filter(|(body, _)| body.velocity.is_some()).map(|(body, _)| body.entity);
    assert_eq!(driven.collect::<BTreeSet<_>>(), [ahead, at_level].into());
    assert_eq!(backend.1.into_inner(), [5].into());

    let mut stub = StubBackend::default();
    stub.visitors.push(Visitor::new(0, Vec3::ZERO, 1.0, Velocity::default(), false));
    let mut visitors = Vec::new();
    FullTierBackend::visitors(&stub, &mut visitors);
    assert_eq!(visitors, stub.visitors);
    Ok(())
}

#[test]
fn a_marked_rapier_body_knocks_a_rock_on() -> Outcome {
    let ((mut world, mut rocks), mut physics) = (balls_on_flat_ground()?, PhysicsWorld::default());
    let mut bodies = RapierBodies::new(&mut physics, rocks.environment())?;
    bodies.install_dispatcher(&mut physics);
    let groups = InteractionGroups::all().with_memberships(Group::GROUP_2);
    bodies.set_rock_groups(&mut physics, groups);
    let ground: Option<ColliderHandle> = bodies.ground();
    assert!(ground.is_some_and(|ground| physics.colliders.contains(ground)));

    let rock = rocks.spawn(&mut world, rocks.seated(3.0, 0.0, 0.5)?)?;
    let body = RigidBodyBuilder::dynamic().translation(Vec3::Y * 0.5).linvel(Vec3::X * 10.0);
    let (ball, _) = physics.insert(body, ColliderBuilder::ball(0.5).mass(5000.0));
    bodies.set_promotes(ball, true);
    let mut had_a_collider = false;
    for _ in 0..60 {
        let mut backend: RapierBackend<'_> = bodies.within(&mut physics);
        rocks.before_physics(&mut world, &mut backend)?;
        physics.step();
        rocks.after_physics(&mut world, &mut bodies.within(&mut physics));
        let mut colliders = physics.colliders.iter().filter(|&(handle, _)| bodies.rock(handle) == Some(rock));
        had_a_collider |= colliders.any(|(_, collider)| collider.collision_groups() == groups);
    }
    assert!(had_a_collider && RockState::of(&world, rock)?.pose.position.x > 5.0);
    Ok(())
}

#[test]
fn attraction_works_with_no_world() -> Outcome {
    for method in [Method::Auto, Method::Exact, Method::Tree] {
        let mut attraction = Attraction::new(1.0, 0.0, method, 0.7)?;
        let pulls: &[Vec3] = attraction.accelerations(&[Vec3::ZERO, Vec3::X * 2.0], &[8.0, 1.0])?;
        assert!(pulls[1].abs_diff_eq(Vec3::NEG_X * 2.0, 1e-3));
    }
    Ok(())
}
