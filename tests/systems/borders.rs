//! Distance, hysteresis and observers.

use rockfield::{Ground, Observer, Settings, Tier, glam::Vec3};

use crate::{Field, field::AWAY};

#[test]
fn pacing_at_a_border_changes_a_rock_once() {
    for (border, tier) in [(12.0, Tier::Full), (30.0, Tier::Simplified)] {
        let mut field = Field::flat(Settings::default());
        let rock = field.seat(0.0, 0.0, 0.4);
        field.stand(border + 1.0, 0.0);
        field.tick();
        let mut changes = 0;
        for step in 0..100 {
            field.stand(border + if step % 2 == 0 { -0.5 } else { 2.5 }, 0.0);
            field.tick();
            changes += field.simulation.report().tier_changes.len();
        }
        assert_eq!((changes, field.tier(rock)), (1, tier));
    }
}

#[test]
fn distance_counts_height() {
    let mut field = Field::flat(Settings::default());
    let rock = field.seat(0.0, 0.0, 0.4);
    for (height, tier) in [(31.0, Tier::Dormant), (13.0, Tier::Simplified), (11.0, Tier::Full)] {
        field.observe(Vec3::Y * height);
        field.tick();
        assert_eq!(field.tier(rock), tier);
    }
}

#[test]
fn a_teleport_takes_a_rock_through_simplified_on_its_way_to_dormant() {
    let mut field = Field::flat(Settings::default());
    let rock = field.seat(0.0, 0.0, 0.4);
    field.stand(0.0, 0.0);
    field.tick();
    field.observe(AWAY);
    let tiers = [(); 3].map(|()| (field.tier(rock), field.tick()).0);
    assert_eq!(tiers, [Tier::Full, Tier::Simplified, Tier::Dormant]);
}

#[test]
fn an_observer_at_forty_metres_a_second_finds_every_rock_full() {
    let mut field = Field::flat(Settings::default()).scattered(11_000);
    for tick in 0..200 {
        let here = Vec3::X * (tick as f32 * 40.0 / 60.0 - 70.0);
        field.observe(here);
        field.tick();
        let near = field.simulation.rocks_within(&field.world, here, 12.0);
        assert!(tick < 10 || near.iter().all(|&rock| field.tier(rock) == Tier::Full));
    }
}

#[test]
fn an_observer_may_have_radii_of_its_own() {
    let mut field = Field::flat(Settings::default());
    let rocks = [1.0, 4.0, 10.0].map(|x| field.seat(x, 0.0, 0.3));
    field.world.spawn((Observer::at(Vec3::ZERO).with_radii(2.0, 5.0), "a camera"));
    field.tick();
    assert_eq!(rocks.map(|rock| field.tier(rock)), [Tier::Full, Tier::Simplified, Tier::Dormant]);
}

#[test]
fn sixty_four_observers_wake_just_their_union_and_one_more_is_refused() {
    let mut field = Field::new(Settings::default(), Ground::flat(120.0).ok()).scattered(3000);
    let places: Vec<_> = (0..63).map(|index| Vec3::new((index % 8) as f32, 0.0, (index / 8) as f32)).collect();
    field.world.spawn_batch(places.iter().map(|&place| (Observer::at(place),))).for_each(drop);
    let counts = field.run(10);
    let within = |radius| {
        let is_near = |position: Vec3| places.iter().any(|place| place.distance(position) < radius);
        field.poses().iter().filter(|pose| is_near(pose.position)).count()
    };
    assert_eq!((counts.full, counts.awake()), (within(12.0), within(30.0)));

    field.world.spawn((Observer::at(Vec3::ZERO),));
    let error = field.simulation.before_physics(&mut field.world, &mut field.engine).unwrap_err();
    assert!(error.to_string().contains("limit of 64"), "{error}");
}

#[test]
fn a_very_large_awake_set_wakes_and_sleeps_over_several_ticks() {
    let mut field = Field::flat(Settings::default()).scattered(12_000);
    field.retune(|tiers| tiers.simplified_radius = 200.0);
    field.stand(0.0, 0.0);
    assert!(field.tick().awake() <= 1024 + 64);
    assert_eq!(field.run(15).dormant, 0);
    field.observe(AWAY);
    assert!(field.tick().dormant <= 1024);
    assert_eq!(field.run(20).awake(), 0);
}
