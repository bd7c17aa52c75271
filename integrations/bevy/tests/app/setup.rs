//! Settings that do not agree, pauses, and a field that comes and goes.

use super::*;

fn configuration(game: &mut Game) -> Mut<'_, RapierConfiguration> {
    let world = game.0.world_mut();
    world.query::<&mut RapierConfiguration>().single_mut(world).unwrap()
}

#[test]
#[should_panic(expected = "insert the resource TimestepMode::Fixed { dt: 1.0 / 60.0, substeps: 1 }")]
fn a_variable_timestep_is_an_error() {
    let mut app = app(flat());
    app.insert_resource(TimestepMode::default());
    Game::of(app).run(1);
}

#[test]
#[should_panic(expected = "the fixed schedule runs 64.0 times")]
fn bevys_default_fixed_rate_is_an_error() {
    let mut app = app(flat());
    app.insert_resource(Time::<Fixed>::default());
    Game::of(app).run(1);
}

#[test]
#[should_panic(expected = "gravity is [0, -9.81, 0], but bevy_rapier's is [0, -1.6, 0]")]
fn a_gravity_that_changes_later_is_an_error() {
    let mut game = Game::new(flat());
    game.run(3);
    configuration(&mut game).gravity.y = -1.6;
    game.run(1);
}

#[test]
#[should_panic(expected = "in_fixed_schedule()")]
fn a_step_outside_the_fixed_schedule_is_an_error() {
    Game::of(app_with(RapierPhysicsPlugin::<()>::default(), flat())).run(1);
}

#[test]
#[should_panic(expected = "needs a RapierPhysicsPlugin")]
fn a_missing_bevy_rapier_is_an_error() {
    Game::of(app_with(|_: &mut App| (), flat())).run(1);
}

#[test]
fn rocks_pause_with_bevy_rapier() {
    let mut game = Game::new(flat());
    let rock = game.drop_rock(Vec3::Y * 10.0);
    configuration(&mut game).physics_pipeline_active = false;
    game.run(30);
    assert_eq!(game.position(rock).y, 10.0);
    configuration(&mut game).physics_pipeline_active = true;
    configuration(&mut game).simulation_mode = SimulationMode::CollisionOnly;
    game.run(30);
    assert_eq!(game.position(rock).y, 10.0);
    configuration(&mut game).simulation_mode = SimulationMode::Full;
    game.run(30);
    assert!((game.position(rock).y - 8.75).abs() < 0.1);
}

#[test]
fn a_new_field_replaces_the_old_and_a_removed_one_leaves_nothing() {
    let mut game = Game::new(flat().with(Scatter::new(5000)));
    game.spawn(RockObserver::default());
    game.rocks(|rocks| rocks.dig(Crater::new(Vec2::ZERO, 5.0, 1.0)).unwrap());
    game.run(10);
    let old = game.rocks(|rocks| rocks.within(Vec3::ZERO, 200.0));
    game.0.insert_resource(flat().with(Scatter::new(3000)));
    assert!(!rocks_exist(game.0.world()));
    game.run(10);
    assert!(rocks_exist(game.0.world()));
    assert!(game.rocks(move |rocks| old.iter().all(|&rock| rocks.tier(rock).is_none())));
    let counts = game.rocks(|rocks| rocks.counts());
    assert_eq!((counts.total(), game.in_rapier()), (3000, (counts.full, counts.full + 1)));

    game.0.world_mut().remove_resource::<RockField>();
    game.run(2);
    assert_eq!((game.in_rapier(), game.count::<Or<(With<RockId>, With<RockGround>)>>()), ((0, 0), 0));
    assert!(!rocks_exist(game.0.world()));
}
