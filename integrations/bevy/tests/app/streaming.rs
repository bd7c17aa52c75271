//! A streamed ground, and the shifts of its origin.

use super::*;

#[test]
fn an_origin_shift_moves_entities_and_bodies_together_and_disturbs_nothing() {
    let mut game = Game::new(streamed());
    game.listen::<OriginShift>();
    let player = game.spawn((RockObserver::default(), Transform::from_xyz(1000.0, 0.0, 0.0)));
    let sprite = game.spawn((IgnoresOriginShift, Transform::default()));
    let table = game.spawn((Collider::cuboid(4.0, 0.5, 4.0), Transform::from_xyz(1020.0, 60.0, 0.0)));
    let room = game.spawn(Transform::from_xyz(1020.0, 60.0, 0.0));
    let cube = Collider::cuboid(0.5, 0.5, 0.5);
    let inside = game.spawn((RigidBody::Dynamic, cube.clone(), Transform::from_xyz(2.0, 1.0, 0.0), ChildOf(room)));
    let lift = game.spawn((RigidBody::KinematicPositionBased, cube, Transform::from_xyz(1020.0, 70.0, 0.0)));
    game.run(1);
    let rock = game.drop_rock(Vec3::new(1020.0, 61.0, 0.0));
    game.run_to_rest();
    let place = game.position(rock);

    game.place(player).translation.x = 1030.0;
    for _ in 0..30 {
        game.run(1);
        assert_eq!(game.rocks(|rocks| rocks.counts().moving), 0);
    }
    let offset = Vec3::X * -1024.0;
    assert_eq!(game.heard::<OriginShift>().iter().map(|shift| shift.offset).collect::<Vec<_>>(), [offset]);
    assert_eq!(game.position(rock), place + offset);
    assert_eq!([player, table, lift, sprite].map(|entity| game.place(entity).translation.x), [6.0, -4.0, -4.0, 0.0]);
    assert!(game.place(inside).translation.distance(Vec3::new(2.0, 1.0, 0.0)) < 0.02);

    let mut hit_from = |origin: Vec3| {
        let cast = move |context: ReadRapierContext| {
            context.single().unwrap().cast_ray(origin, Vec3::NEG_Y, 200.0, true, QueryFilter::default())
        };
        game.0.world_mut().run_system_once(cast).unwrap().unwrap().0
    };
    let [on_lift, below] = [Vec3::new(-4.0, 90.0, 0.0), Vec3::new(30.3, 90.0, 9.7)].map(&mut hit_from);
    assert!(on_lift == lift && game.0.world().entity(below).contains::<RockGround>());
}

#[test]
fn rocks_come_and_go_with_the_observer_and_keep_their_tags() {
    let mut game = Game::new(streamed());
    game.listen::<RockLoaded>();
    game.listen::<RockUnloaded>();
    let player = game.spawn(RockObserver::default());
    game.run(2);
    let gem = game.rocks(|rocks| rocks.within(rocks.ground_point(0.0, 0.0), 20.0)[0]);
    game.rocks(move |rocks| rocks.set_tag(gem, Some(7)).unwrap());
    let place = game.position(gem);
    for x in [20_000.0, 0.0] {
        game.place(player).translation.x = x - game.rocks(|rocks| rocks.origin().x as f32);
        game.run(200);
    }
    let (loaded, unloaded) = (game.heard::<RockLoaded>(), game.heard::<RockUnloaded>());
    assert!(unloaded.contains(&RockUnloaded(gem)));
    assert_eq!(loaded.len() - unloaded.len(), game.rocks(|rocks| rocks.counts().total()));
    let again = game.rocks(move |rocks| loaded.iter().find(|rock| rocks.tag(rock.0) == Some(7)).unwrap().0);
    assert_eq!(game.position(again), place);
}
