//! Rays, shape casts and overlap tests, against a plain rapier world in which every rock is a collider.

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;
use rayon::prelude::*;
use rockfield::{
    Blast, Crater, Error, Filter, Ground, Hit, Observer, Pose, RapierBodies, RockState, Scatter, Settings, Shape,
    ShapeId, Shapes, Simulation, Struck,
    glam::{Quat, Vec2, Vec3},
    hecs::World,
    rapier3d::{
        parry::query::{self, ShapeCastOptions},
        prelude::{
            ColliderBuilder, Group, InteractionGroups, PhysicsWorld, Pose as Isometry, QueryFilter, Ray,
            RigidBodyBuilder, SharedShape,
        },
    },
};

use crate::plain::Plain;

struct Game {
    world: World,
    physics: PhysicsWorld,
    rocks: Simulation,
    bodies: RapierBodies,
}

impl Game {
    fn new(settings: Settings, ground: Option<Ground>) -> Self {
        let props =
            [Shape::sphere(), Shape::cuboid(Vec3::ONE).unwrap(), Shape::cylinder(1.0, 4.0).unwrap().unscattered()];
        let shapes = Shapes::new([Shapes::generate(1).as_slice(), &props].concat()).unwrap();
        let (rocks, mut physics) = (Simulation::new(settings, ground, shapes).unwrap(), PhysicsWorld::default());
        let bodies = RapierBodies::new(&mut physics, rocks.environment()).unwrap();
        Self { world: World::new(), physics, rocks, bodies }
    }

    fn run(&mut self, ticks: usize) {
        (0..ticks).for_each(|_| _ = self.rocks.tick(&mut self.world, &mut self.bodies, &mut self.physics).unwrap());
    }

    fn shoot(&self, from: Vec3, direction: Vec3, filter: Filter) -> Option<Hit> {
        self.rocks.queries(&self.world, &self.bodies, &self.physics).cast_ray(from, direction, 100.0, filter).unwrap()
    }

    fn plain(&self) -> Plain {
        let mut plain = Plain::of(&self.rocks, &self.world);
        for (handle, collider) in self.physics.colliders.iter() {
            if self.bodies.rock(handle).is_none() && !self.bodies.is_ground(handle) {
                let (index, generation) = handle.into_raw_parts();
                let copy = ColliderBuilder::new(collider.shared_shape().clone()).position(*collider.position());
                plain.add(Struck::Collider(u64::from(generation) << 32 | u64::from(index)), copy);
            }
        }
        plain.finish();
        plain
    }
}

fn vector(random: &mut Pcg64Mcg) -> Vec3 {
    Vec3::from([(); 3].map(|()| random.random_range(-1.0..1.0)))
}

fn any_shape(random: &mut Pcg64Mcg) -> SharedShape {
    let size = (vector(random) * 0.45 + 0.5) * if random.random_ratio(1, 20) { 30.0 } else { 1.0 };
    match random.random_range(0..5) {
        0 => SharedShape::ball(size.x),
        1 => SharedShape::cuboid(size.x, size.y, size.z),
        2 => SharedShape::capsule(size, size * 2.0, 0.2),
        3 => SharedShape::cone(size.x, size.y),
        _ => SharedShape::compound(vec![
            (Isometry::from_translation(size), SharedShape::ball(0.3)),
            (Isometry::new(-size, size), SharedShape::cuboid(0.2, 0.4, 0.6)),
        ]),
    }
}

/// Two answers may differ only where a shape grazes something, which parry's own rounding decides.
fn compare(game: &Game, plain: &Plain, seed: u64) -> [bool; 3] {
    const GRAZE: f32 = 0.01;
    let (random, queries) =
        (&mut Pcg64Mcg::seed_from_u64(seed), game.rocks.queries(&game.world, &game.bodies, &game.physics));
    let mut position = vector(random) * 45.0;
    if game.rocks.environment().ground.is_some() {
        position =
            game.rocks.ground_point(position.x, position.z) + Vec3::Y * random.random_range(0.01..2.0f32).powi(2);
    }
    let axis = Vec3::AXES[random.random_range(0..3)] * if random.random() { 1.0 } else { -1.0 };
    let direction =
        if random.random_ratio(1, 5) { axis } else { (vector(random) * Vec3::new(1.0, 0.3, 1.0)).normalize() };
    let (limit, everything) = (random.random_range(0.0..150.0), QueryFilter::new());
    let (shape, rotation) = (any_shape(random), Quat::from_scaled_axis(vector(random) * 3.0));
    let gap = |shape: &SharedShape, distance: f32, target: Struck| {
        let collider = &plain.physics.colliders[*plain.names.iter().find(|(_, name)| **name == target).unwrap().0];
        let pose = Isometry::from_parts(position + direction * distance, rotation);
        let contact = query::contact(&pose, &**shape, collider.position(), collider.shape(), 1.0).unwrap();
        contact.map_or(1.0, |contact| contact.dist)
    };
    let agree = |shape: &SharedShape, ours: Option<Hit>, theirs: Option<(Struck, f32)>| {
        let [our_distance, their_distance] =
            [ours.map(|hit| hit.distance), theirs.map(|hit| hit.1)].map(|hit| hit.unwrap_or(limit));
        if let Some(hit) = ours.filter(|hit| hit.distance > 0.0) {
            // parry can miss the contact of two shapes that touch exactly.
            let gap = gap(shape, hit.distance - 0.002, hit.target);
            let is_shared = theirs.is_some() && (our_distance - their_distance).abs() < GRAZE;
            let is_true = is_shared || gap.abs() < GRAZE;
            assert!(is_true, "seed {seed}: {shape:?} is {gap} m from {hit:?}, and rapier has {theirs:?}");
            assert!(hit.normal.dot(direction) < 0.01 && hit.normal.is_normalized(), "seed {seed}: {hit:?}");
        }
        if let Some((target, _)) = theirs.filter(|_| their_distance < our_distance - GRAZE) {
            let deepest =
                (0..50).map(|step| gap(shape, (their_distance + step as f32 * 0.02).min(our_distance), target));
            assert!(deepest.fold(0.0, f32::min) > -GRAZE, "seed {seed}: {ours:?} passed through {theirs:?}");
        }
        ours.is_some() && (our_distance - their_distance).abs() < GRAZE
    };

    let ours = queries.cast_ray(position, direction, limit, Filter::new()).unwrap();
    let theirs = plain.physics.cast_ray_and_get_normal(&Ray::new(position, direction), limit, true, everything);
    let ray = agree(
        &SharedShape::ball(1e-3),
        ours,
        theirs.map(|(collider, hit)| (plain.names[&collider], hit.time_of_impact)),
    );
    assert!(ours.is_none_or(|hit| hit.point.distance(position + direction * hit.distance) < 1e-3));

    let (pose, isometry) = (Pose { position, rotation }, Isometry::from_parts(position, rotation));
    let ours = queries.cast_shape(&*shape, pose, direction, limit, Filter::new()).unwrap();
    let options = ShapeCastOptions::with_max_time_of_impact(limit);
    let theirs = plain.physics.query_pipeline().cast_shape(&isometry, direction, &*shape, options);
    let cast = agree(&shape, ours, theirs.map(|(collider, hit)| (plain.names[&collider], hit.time_of_impact)));

    let (ours, pipeline) = (queries.overlaps(&*shape, pose, Filter::new()).unwrap(), plain.physics.query_pipeline());
    let mut theirs: Vec<_> =
        pipeline.intersect_shape(isometry, &*shape).map(|(collider, _)| plain.names[&collider]).collect();
    // parry tests no shape but a ball for overlap with a heightfield, though it finds their contact.
    let is_ground = game.rocks.environment().ground.is_some() && gap(&shape, 0.0, Struck::Ground) < 0.0;
    theirs.extend(is_ground.then_some(Struck::Ground));
    for &target in ours.iter().chain(&theirs).filter(|target| ours.contains(target) != theirs.contains(target)) {
        // parry's own overlap test can miss for a large shape, so its contact decides.
        let (gap, is_ours) = (gap(&shape, 0.0, target), ours.contains(&target));
        assert!(gap.abs() < GRAZE || is_ours == (gap < 0.0), "seed {seed}: {is_ours} for {target:?}, at {gap} m");
    }
    [ray, cast, !ours.is_empty()]
}

#[test]
fn queries_find_what_plain_rapier_finds_while_rocks_fly_rest_come_and_go() {
    for (ground, motion_budget) in [(Ground::hills(128.0, 12.0, 3).ok(), 0), (Ground::flat(128.0).ok(), 60), (None, 0)]
    {
        let mut settings = Settings::default();
        settings.tiers.motion_budget = motion_budget;
        let (mut game, mut scatter) = (Game::new(settings, ground), Scatter::new(3000));
        (scatter.shapes, scatter.cube_size) = ((0..10).collect(), 70.0);
        game.rocks.scatter(&mut game.world, &scatter).unwrap();
        game.rocks.spawn(&mut game.world, RockState::new(Vec3::new(30.0, 30.0, -30.0), 9.0)).unwrap();
        game.physics.insert_collider(ColliderBuilder::cuboid(0.2, 20.0, 9.0).translation(Vec3::X * -20.0), None);
        game.world.spawn((Observer::at(game.rocks.ground_point(0.0, 0.0)),));
        // In open space, fewer queries find anything.
        let queries = if game.rocks.environment().ground.is_some() { 300 } else { 800 };
        for round in 0..5 {
            game.run(if round == 4 { 300 } else { 12 });
            let (plain, seeds) = (game.plain(), round * 1000..round * 1000 + queries);
            let outcomes: Vec<_> = seeds.into_par_iter().map(|seed| compare(&game, &plain, seed)).collect();
            let counts = [0, 1, 2].map(|kind| outcomes.iter().filter(|outcome| outcome[kind]).count());
            assert!(round == 4 || counts.iter().all(|&count| count > 5), "only {counts:?} found anything");

            let centre = game.rocks.ground_point(round as f32 * 20.0 - 40.0, 30.0);
            game.rocks.blast(&mut game.world, Blast::new(centre, 20.0, 12.0)).unwrap();
            game.rocks.dig(&mut game.world, Crater::new(Vec2::new(centre.x, -20.0), 9.0, 3.0)).ok();
            for rock in game.rocks.rocks_within(&game.world, centre.with_z(0.0), 8.0) {
                game.world.despawn(rock).unwrap();
            }
        }
    }
}

#[test]
fn a_ray_follows_a_rock_at_once_when_it_is_spawned_moved_or_removed() {
    let mut game = Game::new(Settings::default(), Ground::flat(100.0).ok());
    let target =
        |game: &Game, y: f32| game.shoot(Vec3::new(-20.0, y, 1.0), Vec3::X, Filter::new()).map(|hit| hit.target);
    game.rocks.spawn(&mut game.world, game.rocks.seated(3.0, 3.0, 0.5).unwrap()).unwrap();
    assert_eq!(target(&game, 0.3), None);
    let rock = game.rocks.spawn(&mut game.world, RockState::new(Vec3::new(1.0, 0.5, 1.0), 0.5)).unwrap();
    assert_eq!(target(&game, 0.3), Some(Struck::Rock(rock)));
    game.rocks.move_rock(&mut game.world, rock, Pose::at(Vec3::new(1.0, 90.0, 1.0)), Default::default()).unwrap();
    assert_eq!([target(&game, 0.3), target(&game, 90.0)], [None, Some(Struck::Rock(rock))]);
    game.world.despawn(rock).unwrap();
    assert_eq!(target(&game, 90.0), None);
}

#[test]
fn a_ray_sees_a_cylinder_as_round() {
    let mut game = Game::new(Settings::default(), None);
    let mut barrel = RockState::new(Vec3::ZERO, 5f32.sqrt());
    barrel.shape = Some(ShapeId { shape: 10, variant: 0 });
    game.rocks.spawn(&mut game.world, barrel).unwrap();
    for outward in (0..40).map(|step| Quat::from_rotation_y(step as f32) * Vec3::X).chain([Vec3::Y, Vec3::NEG_Y]) {
        let hit = game.shoot(outward * 9.0, -outward, Filter::new()).unwrap();
        assert!(
            hit.point.abs_diff_eq(outward * Vec3::new(1.0, 2.0, 1.0), 1e-4) && hit.normal.abs_diff_eq(outward, 1e-4)
        );
    }
    assert_eq!(game.shoot(Vec3::new(0.8, 9.0, 0.8), Vec3::NEG_Y, Filter::new()), None);
}

#[test]
fn one_filter_holds_for_rocks_the_ground_and_the_level() {
    let mut game = Game::new(Settings::default(), Ground::flat(100.0).ok());
    let at = |y: f32| ColliderBuilder::ball(0.5).translation(Vec3::Y * y);
    let sensor = game.physics.insert_collider(at(9.0).sensor(true), None);
    let (shooter, its) = game.physics.insert(RigidBodyBuilder::fixed(), at(6.0));
    let rock = game.rocks.spawn(&mut game.world, game.rocks.seated(0.0, 0.0, 0.5).unwrap()).unwrap();
    game.bodies.set_rock_groups(&mut game.physics, InteractionGroups::all().with_memberships(Group::GROUP_2));
    // The rock then has a collider of its own, which must not count as the level's.
    game.world.spawn((Observer::at(Vec3::ZERO),));
    game.run(2);

    let first = |filter| game.shoot(Vec3::Y * 12.0, Vec3::NEG_Y, filter).map(|hit| hit.target);
    let collider = |filter| first(filter).and_then(Struck::collider);
    assert_eq!([collider(Filter::new()), collider(Filter::new().with_sensors())], [Some(its), Some(sensor)]);
    let past_shooter = Filter::new().exclude_body(shooter);
    assert_eq!(first(past_shooter), Some(Struck::Rock(rock)));
    assert_eq!(first(past_shooter.groups(InteractionGroups::all().with_filter(Group::GROUP_1))), Some(Struck::Ground));
    let is_another = |target| target != Struck::Rock(rock);
    assert_eq!(first(past_shooter.predicate(&is_another)), Some(Struck::Ground));
    assert_eq!(first(Filter::new().predicate(&|_| false)), None);

    let (queries, ball) = (game.rocks.queries(&game.world, &game.bodies, &game.physics), SharedShape::ball(20.0));
    assert_eq!(queries.overlaps(&*ball, Pose::default(), past_shooter).unwrap(), [Struck::Ground, Struck::Rock(rock)]);
}

#[test]
fn a_query_that_makes_no_sense_is_refused_and_a_vast_one_is_answered() {
    for ground in [Ground::flat(100.0).ok(), Ground::streamed_hills(1e5, 9.0, 1).ok(), None] {
        let mut game = Game::new(Settings::default(), ground);
        let rock = game.rocks.spawn(&mut game.world, RockState::new(Vec3::Y * 20.0, 1.0)).unwrap();
        let (queries, filter) = (game.rocks.queries(&game.world, &game.bodies, &game.physics), Filter::new());
        let cast = |shape: SharedShape, at: Vec3| queries.cast_shape(&*shape, Pose::at(at), Vec3::NEG_Y, 1e5, filter);
        for refused in [
            cast(SharedShape::ball(1.0), Vec3::NAN),
            cast(SharedShape::ball(f32::INFINITY), Vec3::ZERO),
            cast(SharedShape::halfspace(Vec3::Y), Vec3::ZERO),
            queries.cast_ray(Vec3::ZERO, Vec3::ZERO, 1.0, filter),
        ] {
            assert!(matches!(refused, Err(Error::Invalid { .. })), "{refused:?}");
        }
        assert_eq!(cast(SharedShape::ball(1.0), Vec3::splat(1e9)), Ok(None));
        let hit = cast(SharedShape::cuboid(900.0, 900.0, 900.0), Vec3::Y * 2000.0).unwrap();
        assert_eq!(hit.map(|hit| hit.target), Some(Struck::Rock(rock)));
    }
}
