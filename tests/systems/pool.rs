//! The pool and the promotion budget.

use rockfield::{BodyState, Pose, Settings, StubCall, Tier, Velocity, glam::Vec3, hecs::Entity};

use crate::{Field, field::with_pool};

/// Ten rocks, 1 to 10 m from the observer, with ids that run the other way.
fn row(settings: Settings) -> (Field, Vec<Entity>) {
    let mut field = Field::flat(settings);
    let mut rocks: Vec<_> = (1..=10).rev().map(|x| field.seat(x as f32, 0.0, 0.3)).collect();
    rocks.reverse();
    field.stand(0.0, 0.0);
    (field, rocks)
}

fn full(field: &Field, rocks: &[Entity]) -> Vec<usize> {
    (0..rocks.len()).filter(|&index| field.tier(rocks[index]) == Tier::Full).collect()
}

#[test]
fn an_exhausted_pool_goes_to_the_nearest_and_counts_the_rest_as_denied() {
    let (mut field, rocks) = row(with_pool(4));
    let counts = field.run(2);
    assert_eq!((full(&field, &rocks), counts.simplified, counts.denied), (vec![0, 1, 2, 3], 6, 6));
    field.stand(11.0, 0.0);
    field.run(2);
    assert_eq!(full(&field, &rocks), [6, 7, 8, 9]);
}

#[test]
fn a_pool_of_none_turns_the_full_tier_off() {
    let (mut field, _) = row(with_pool(0));
    assert_eq!(field.run(3).simplified, 10);
    assert_eq!(field.engine.calls, []);
}

#[test]
fn the_budget_promotes_the_nearest_first() {
    let (mut field, rocks) = row(Settings::default());
    field.retune(|tiers| tiers.promotions_per_tick = 3);
    for expected in [3, 6, 9, 10] {
        field.tick();
        assert_eq!(full(&field, &rocks), Vec::from_iter(0..expected));
    }
}

#[test]
fn shrinking_the_pool_demotes_the_farthest_and_moves_nothing() {
    let (mut field, rocks) = row(Settings::default());
    field.tick();
    let poses = field.poses();
    field.retune(|tiers| tiers.pool_size = 2);
    field.tick();
    assert_eq!((full(&field, &rocks), field.poses()), (vec![0, 1], poses));
}

#[test]
fn a_refused_rock_stays_simplified_and_is_asked_for_again() {
    let (mut field, rocks) = row(Settings::default());
    field.engine.refuse = true;
    let counts = field.tick();
    assert_eq!((counts.simplified, counts.denied), (10, 10));
    assert!(field.engine.calls.contains(&StubCall::Refuse(rocks[0])));
    field.engine.refuse = false;
    assert_eq!(field.tick().full, 10);
}

#[test]
fn rocks_far_from_observers_need_no_body_to_collide() {
    let mut field = Field::flat(Settings::default()).scattered(11_000);
    let thrown = field.blast(0.0, 0.0, 8.0, 12.0);
    let most_moving = (0..150).map(|_| field.tick().moving).max();
    assert!(most_moving > Some(thrown) && field.engine.calls.is_empty());
}

#[test]
fn a_lost_or_nan_body_frees_its_slot_and_its_rock_goes_on_from_where_it_was() {
    for state in [None, Some(BodyState::new(Pose::at(Vec3::NAN), Velocity::default(), false))] {
        let mut field = Field::flat(Settings::default());
        let rock = field.throw(Vec3::Y * 5.0, Vec3::X);
        field.stand(0.0, 0.0);
        field.run(5);
        let before = field.position(rock);
        assert!(field.engine.script(rock, state));
        field.tick();
        assert!(field.engine.calls.contains(&StubCall::Remove(rock)));
        assert!(field.position(rock).distance(before) < 0.03);
        field.run_to_rest();
        assert!(field.clearance(rock).abs() < 0.02);
    }
}
