//! The game's bodies and colliders among the rocks.

use std::f32::consts::FRAC_PI_2;

use super::*;

/// How many of a row of ten rocks a vehicle moves by driving along it.
fn ploughed(extra: impl Bundle) -> usize {
    let mut game = Game::new(flat());
    let row: Vec<_> = (0..10).map(|index| game.seat(5.0 + index as f32 * 1.5, 0.0, 0.35)).collect();
    let before: Vec<_> = row.iter().map(|&rock| game.position(rock)).collect();
    let body = (RigidBody::Dynamic, LockedAxes::ROTATION_LOCKED, Velocity::default());
    let blade = (Collider::cuboid(1.0, 0.5, 1.5), ColliderMassProperties::Mass(20_000.0));
    let vehicle = game.spawn((Transform::from_xyz(0.0, 0.5, 0.0), body, blade, extra));
    for _ in 0..300 {
        game.0.world_mut().get_mut::<Velocity>(vehicle).unwrap().linear.x = 5.0;
        game.run(1);
    }
    assert!(game.place(vehicle).translation.x > 20.0, "the vehicle is stuck");
    row.into_iter().zip(before).filter(|&(rock, before)| game.position(rock).distance(before) > 0.5).count()
}

#[test]
fn a_vehicle_ploughs_rocks_wherever_it_is() {
    assert_eq!([ploughed(RockObserver::default()), ploughed(PromotesRocks), ploughed(())], [10; 3]);
}

#[test]
fn a_heap_stays_in_a_hopper_until_its_gate_is_despawned_or_disabled() {
    for pool in [0, 64] {
        let mut field = flat();
        field.settings.tiers.pool_size = pool;
        let mut game = Game::new(field);
        game.spawn(RockObserver::default());
        for side in 0..4 {
            let facing = Quat::from_rotation_y(side as f32 * FRAC_PI_2);
            let wall = Transform::from_translation(facing * Vec3::new(1.8, 7.0, 0.0)).with_rotation(facing);
            game.spawn((wall, Collider::cuboid(0.05, 3.0, 1.8), Friction::coefficient(0.1)));
        }
        let gate = game.spawn((Transform::from_xyz(0.0, 4.0, 0.0), RigidBody::Fixed, Collider::cuboid(1.8, 0.05, 1.8)));
        let place = |index: u8| Vec3::from([index % 5, index / 25, index / 5 % 5].map(f32::from)) * 0.62;
        let heap: Vec<_> = (0..200).map(|index| game.drop_rock(place(index) + Vec3::new(-1.24, 4.5, -1.24))).collect();
        let held = |game: &mut Game| heap.iter().filter(|&&rock| game.position(rock).y > 4.0).count();

        game.run_to_rest();
        assert_eq!(held(&mut game), 200, "with a pool of {pool}");
        match pool {
            0 => _ = game.0.world_mut().entity_mut(gate).insert(ColliderDisabled),
            _ => _ = game.0.world_mut().despawn(gate),
        }
        game.run(240);
        assert_eq!(held(&mut game), 0, "with a pool of {pool}");
    }
}

#[test]
fn a_crater_drops_rocks_and_the_games_bodies() {
    let mut game = Game::new(flat());
    let (inside, outside) = (game.seat(1.0, 0.0, 0.4), game.seat(12.0, 0.0, 0.4));
    let ball = game.spawn((Transform::from_xyz(-1.5, 0.5, 0.0), RigidBody::Dynamic, Collider::ball(0.5)));
    game.run(10);
    let before = game.position(outside);
    game.rocks(|rocks| rocks.dig(Crater::new(Vec2::ZERO, 8.0, 3.0)).unwrap());
    game.run(120);
    for height in [game.position(inside).y, game.place(ball).translation.y] {
        assert!((-3.0..-1.5).contains(&height), "{height}");
    }
    assert_eq!(game.position(outside), before);
}

#[test]
fn an_impact_arrives_once_however_many_ticks_a_frame_has() {
    for ticks in [1, 3] {
        let mut field = flat();
        field.shapes = rockfield::Shapes::new(vec![rockfield::Shape::sphere()]).unwrap();
        let mut game = Game::new(field);
        game.0.insert_resource(TimeUpdateStrategy::FixedTimesteps(ticks));
        game.listen::<RockImpact>();
        let table = game.spawn((Transform::from_xyz(20.0, 0.5, 0.0), Collider::cuboid(2.0, 0.5, 2.0)));
        let rocks = [game.drop_rock(Vec3::new(0.0, 1.3, 0.0)), game.drop_rock(Vec3::new(20.0, 2.5, 0.0))];
        game.run(120);
        let heard: Vec<_> = game.heard::<RockImpact>().iter().map(|impact| (impact.rock, impact.other)).collect();
        assert_eq!(heard, [(rocks[0], Struck::Ground), (rocks[1], Struck::Collider(table))]);
    }
}

#[test]
fn a_despawned_observer_frees_its_bodies_and_their_entities() {
    let mut game = Game::new(flat().with(Scatter::new(5000)));
    game.listen::<RockTierChange>();
    let observer = game.spawn(RockObserver::default());
    game.run(10);
    let full = game.rocks(|rocks| rocks.counts().full);
    assert!(full > 30);
    assert_eq!((game.in_rapier(), game.count::<With<RockId>>()), ((full, full + 1), full));

    game.0.world_mut().despawn(observer);
    game.run(40);
    assert_eq!((game.in_rapier(), game.count::<With<RockId>>()), ((0, 1), 0));
    let changes = game.heard::<RockTierChange>();
    assert_eq!(changes.iter().filter(|change| change.to == Tier::Full).count(), full);
    assert_eq!(changes.iter().filter(|change| change.from == Tier::Full).count(), full);
}

#[test]
fn a_character_is_stopped_by_a_boulder_and_pushes_a_stone() {
    let mut game = Game::new(flat());
    let (stone, boulder) = (game.seat(2.0, 0.0, 0.25), game.seat(6.0, 10.0, 2.5));
    let before = [stone, boulder].map(|rock| game.position(rock));
    let characters = [0.0, 10.0].map(|z| {
        let controller = KinematicCharacterController { custom_mass: Some(80.0), ..default() };
        game.spawn((
            Transform::from_xyz(0.0, 0.95, z),
            Collider::cuboid(0.3, 0.9, 0.6),
            controller,
            RockObserver::default(),
        ))
    });
    game.run(5);
    for _ in 0..240 {
        for character in characters {
            let mut controller = game.0.world_mut().get_mut::<KinematicCharacterController>(character).unwrap();
            controller.translation = Some(Vec3::new(0.04, -0.01, 0.0));
        }
        game.run(1);
    }
    assert!(game.position(stone).x > before[0].x + 0.5, "{}", game.position(stone));
    assert!(game.position(boulder).distance(before[1]) < 0.2);
    assert!((2.0..5.5).contains(&game.place(characters[1]).translation.x));
}

#[test]
fn a_character_far_from_any_observer_is_stopped_by_a_boulder() {
    let mut game = Game::new(flat());
    let boulder = game.seat(6.0, 0.0, 2.5);
    let before = game.position(boulder);
    let figure = (Transform::from_xyz(0.0, 0.95, 0.0), Collider::cuboid(0.3, 0.9, 0.6));
    let character = game.spawn((figure, KinematicCharacterController::default()));
    for _ in 0..240 {
        let mut controller = game.0.world_mut().get_mut::<KinematicCharacterController>(character).unwrap();
        controller.translation = Some(Vec3::new(0.04, -0.01, 0.0));
        game.run(1);
    }
    assert_eq!(game.position(boulder), before);
    let x = game.place(character).translation.x;
    assert!((2.0..5.5).contains(&x), "{x}");
}

#[test]
fn the_scatter_keeps_out_of_the_level() {
    let mut game = Game::new(flat().with(Scatter::new(5000)));
    game.spawn((Transform::default(), Collider::cuboid(30.0, 5.0, 30.0)));
    game.run(1);
    assert_eq!(game.rocks(|rocks| (rocks.within(Vec3::ZERO, 30.0).len(), rocks.counts().total())), (0, 5000));
}

#[test]
fn rocks_can_be_used_between_the_halves_of_a_tick() {
    let mut game = Game::new(flat());
    game.listen::<RockImpact>();
    game.spawn(RockObserver::default());
    let rock = game.seat(1.0, 0.0, 0.3);
    game.run(3);
    let blast = |mut rocks: Rocks| _ = rocks.blast(Blast::new(Vec3::ZERO, 1.05, 10.0)).unwrap();
    game.0.add_systems(FixedUpdate, blast.after(RockfieldSet::BeforePhysics).before(RockfieldSet::AfterPhysics));
    game.run(120);
    assert!(game.position(rock).x > 2.0 && !game.heard::<RockImpact>().is_empty());
}
