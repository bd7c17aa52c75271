//! bevy_rapier's queries, hooks and events, with rocks and the ground in them.

use bevy::ecs::system::SystemParam;

use super::*;

/// The entity that bevy_rapier's own ray finds below a point.
fn below(game: &mut Game, point: Vec3) -> Entity {
    let cast = move |context: ReadRapierContext| {
        context.single().unwrap().cast_ray(point, Vec3::NEG_Y, 100.0, true, QueryFilter::default()).unwrap().0
    };
    game.0.world_mut().run_system_once(cast).unwrap()
}

#[test]
fn a_ray_maps_back_to_its_rock_or_to_the_ground_where_it_is_dug_too() {
    let mut game = Game::new(flat());
    game.spawn(RockObserver::default());
    let (near, far) = (game.seat(3.0, 0.0, 0.5), game.seat(80.0, 0.0, 0.5));
    game.rocks(|rocks| rocks.dig(Crater::new(Vec2::splat(-60.0), 5.0, 1.0)).unwrap());
    game.run(3);

    let hit = below(&mut game, Vec3::new(3.0, 5.0, 0.0));
    assert_eq!(game.rocks(move |rocks| rocks.rock_of(hit)), Some(near));
    for point in [Vec3::new(60.3, 5.0, 60.4), Vec3::new(-60.3, 5.0, -60.4)] {
        let hit = below(&mut game, point);
        assert!(game.0.world().entity(hit).contains::<RockGround>());
    }
    let hit = game.rocks(|rocks| rocks.cast_ray(Vec3::new(80.0, 5.0, 0.0), Vec3::NEG_Y, 10.0).unwrap());
    assert_eq!(hit.unwrap().rock, Some(far));
}

/// Lets the colliders that ask it pass through rocks, and through nothing else.
#[derive(SystemParam)]
struct Ghosts<'w, 's> {
    rocks: Query<'w, 's, &'static RockId>,
}

impl BevyPhysicsHooks for Ghosts<'_, '_> {
    fn filter_contact_pair(&self, pair: PairFilterContextView) -> Option<SolverFlags> {
        let entities =
            [pair.collider1(), pair.collider2()].into_iter().chain(pair.rigid_body1()).chain(pair.rigid_body2());
        (self.rocks.iter_many(entities).flatten().count() == 0).then_some(SolverFlags::COMPUTE_RIGID_IMPULSES)
    }
}

#[test]
fn a_hook_is_asked_about_rocks_and_the_ground() {
    let mut field = flat();
    field.shapes = rockfield::Shapes::new(vec![rockfield::Shape::cuboid(Vec3::ONE).unwrap().anchored()]).unwrap();
    let mut game = Game::of(app_with(RapierPhysicsPlugin::<Ghosts>::default().in_fixed_schedule(), field));
    game.spawn(RockObserver::default());
    let heights =
        [ActiveHooks::empty(), ActiveHooks::FILTER_CONTACT_PAIRS].into_iter().zip([0.0, 5.0]).map(|(hooks, x)| {
            game.seat(x, 0.0, 1.0);
            let ball = game.spawn((Transform::from_xyz(x, 3.0, 0.0), RigidBody::Dynamic, Collider::ball(0.2), hooks));
            game.run(90);
            game.place(ball).translation.y
        });
    let heights: Vec<f32> = heights.collect();
    assert!(heights[0] > 1.0 && (heights[1] - 0.2).abs() < 0.05, "{heights:?}");
}

#[test]
fn a_sensor_keeps_a_rock_through_changes_of_tier_until_it_is_despawned() {
    for x in [0.0, 90.0] {
        let mut game = Game::new(flat());
        game.listen::<CollisionEvent>();
        let observer = game.spawn((RockObserver::default(), Transform::from_xyz(x, 0.0, 0.0)));
        let rock = game.seat(0.0, 0.0, 0.5);
        let events = (ActiveEvents::COLLISION_EVENTS, CollidingEntities::default());
        let sensor = game.spawn((Transform::from_xyz(0.0, 1.1, 0.0), Collider::ball(1.0), Sensor, events));
        game.run(5);
        let touching =
            |game: &Game| game.0.world().get::<CollidingEntities>(sensor).unwrap().iter().collect::<Vec<_>>();
        let [entity] = touching(&game)[..] else { panic!("it touches {:?}", touching(&game)) };
        assert_eq!(game.0.world().get(entity), Some(&rock));

        game.place(observer).translation.x = 90.0 - x;
        game.run(40);
        assert_eq!(touching(&game), [entity]);

        game.rocks(move |rocks| rocks.despawn(rock).unwrap());
        game.run(1);
        assert_eq!(game.0.world().get(entity), Some(&rock), "a reader of the last event can map it");
        game.run(5);
        assert_eq!(touching(&game), []);
        assert!(matches!(game.heard()[..], [CollisionEvent::Started(..), CollisionEvent::Stopped(..)]));
    }
}

#[test]
fn one_query_sees_far_rocks_the_ground_and_colliders_through_one_filter() {
    let mut game = Game::new(flat());
    let rock = game.seat(80.0, 0.0, 0.5);
    let roof = game.spawn((RigidBody::Fixed, Collider::cuboid(2.0, 0.1, 2.0), Transform::from_xyz(80.0, 3.0, 0.0)));
    game.run(2);
    let ask = move |rocks: Rocks, rapier: ReadRapierContext| {
        let (context, from, ball) = (rapier.single().unwrap(), Vec3::new(80.0, 9.0, 0.0), Collider::ball(0.2));
        let (queries, past_roof) = (rocks.queries(&context), RockFilter::new().exclude_body(roof));
        let is_not_rock = |target| target != Struck::Rock(rock);
        let hits = [
            queries.cast_ray(from, Vec3::NEG_Y, 20.0, RockFilter::new()),
            queries.cast_shape(&ball, from.into(), Vec3::NEG_Y, 20.0, past_roof),
            queries.cast_ray(from, Vec3::NEG_Y, 20.0, past_roof.predicate(&is_not_rock)),
        ];
        let overlaps = queries.overlaps(&Collider::ball(10.0), from.into(), RockFilter::new());
        (hits.map(|hit| hit.unwrap().unwrap().target), overlaps.unwrap())
    };
    let (hits, overlaps) = game.0.world_mut().run_system_once(ask).unwrap();
    assert_eq!(hits, [Struck::Collider(roof), Struck::Rock(rock), Struck::Ground]);
    assert_eq!(overlaps, [Struck::Ground, Struck::Rock(rock), Struck::Collider(roof)]);
}
