//! The Simplified job, and rocks that move across borders.

use rockfield::{Ground, RockState, Settings, Tier, glam::Vec3};

use crate::{
    Field,
    field::{AWAY, with_pool},
};

#[test]
fn a_rock_in_flight_lands_after_its_observer_has_left() {
    let mut field = Field::flat(Settings::default());
    let rock = field.throw(Vec3::Y * 10.0, Vec3::ZERO);
    field.observe(Vec3::Y * 10.0);
    field.tick();
    assert_eq!(field.tier(rock), Tier::Full);
    field.observe(AWAY);
    assert!(field.run_to_rest() > 80);
    field.run(2);
    assert_eq!(field.tier(rock), Tier::Dormant);
    assert!(field.clearance(rock).abs() < 0.02);
}

#[test]
fn an_arc_is_the_same_through_both_borders_as_with_no_observer() {
    let [mut watched, mut alone] = [(); 2].map(|()| Field::flat(with_pool(1)));
    let [rock, twin] =
        [&mut watched, &mut alone].map(|field| field.throw(Vec3::new(-50.0, 2.0, 0.0), Vec3::new(25.0, 20.0, 0.0)));
    // It takes the only body back, when the flyer is the farther of the two.
    watched.seat(60.0, 0.0, 0.4);
    watched.world.spawn((rockfield::Observer::at(Vec3::X * 71.0),));
    watched.observe(Vec3::Y * 20.0);
    let mut tiers = Vec::new();
    for _ in 0..220 {
        watched.tick();
        alone.tick();
        tiers.push(watched.tier(rock));
        assert_eq!(watched.position(rock), alone.position(twin));
    }
    tiers.dedup();
    assert_eq!(tiers, [Tier::Simplified, Tier::Full, Tier::Simplified]);
}

#[test]
fn a_fall_takes_the_time_that_gravity_gives() {
    let mut field = Field::flat(Settings::default());
    let rock = field.throw(Vec3::Y * 100.0, Vec3::ZERO);
    field.run(120);
    assert!((field.position(rock).y - (100.0 - 9.81 * 2.0)).abs() < 0.05);
}

#[test]
fn a_bouncier_rock_rebounds_higher() {
    let rebound = |restitution| {
        let mut settings = Settings::default();
        settings.material.restitution = restitution;
        let mut field = Field::with_shapes(settings, Ground::flat(50.0).ok(), balls());
        let rock = field.throw(Vec3::Y * 5.4, Vec3::ZERO);
        field.run(65);
        (0..100).map(|_| (field.tick(), field.position(rock).y - 0.4).1).fold(0.0, f32::max)
    };
    assert!((rebound(0.8) / 5.0 - 0.64).abs() < 0.04, "{}", rebound(0.8));
    assert!(rebound(0.0) < 0.01);
}

fn balls() -> rockfield::Shapes {
    rockfield::Shapes::new(vec![rockfield::Shape::sphere()]).unwrap()
}

#[test]
fn friction_stops_a_rock_on_a_gentle_slope_and_not_on_a_steep_one() {
    let descend = |slope: f32| {
        let mut field = Field::new(Settings::default(), Ground::from_fn(200.0, |x, _| -x * slope).ok());
        let rock = field.seat(0.0, 0.0, 0.4);
        field.kick(rock, Vec3::new(3.0, 1.0, 0.0));
        field.run(420);
        (field.position(rock).x, field.state(rock).velocity.map(|velocity| velocity.linear.x))
    };
    assert!(matches!(descend(0.15), (..3.0, None)), "{:?}", descend(0.15));
    assert!(matches!(descend(1.0), (5.0.., Some(3.0..))), "{:?}", descend(1.0));
}

#[test]
fn a_settled_rock_is_not_stepped_again() {
    let mut field = Field::flat(with_pool(0));
    let rock = field.throw(Vec3::Y, Vec3::X * 3.0);
    field.stand(0.0, 0.0);
    field.run_to_rest();
    field.tick();
    assert_eq!((field.tier(rock), field.simulation.report().moved.len()), (Tier::Simplified, 0));
}

#[test]
fn a_blast_reaches_every_tier_outward_and_up_and_fades_to_a_third() {
    let mut field = Field::flat(Settings::default());
    let rocks = [1.0, 20.0, 39.9, 41.0].map(|x| field.seat(x, 0.0, 0.3));
    field.stand(0.0, 0.0);
    field.tick();
    assert_eq!(rocks.map(|rock| field.tier(rock)), [Tier::Full, Tier::Simplified, Tier::Dormant, Tier::Dormant]);
    assert_eq!(field.blast(0.0, 0.0, 40.0, 12.0), 3);
    for (rock, speed) in rocks.into_iter().zip([11.8, 8.0, 4.0]) {
        let velocity = field.state(rock).velocity.unwrap().linear;
        assert!(velocity.abs_diff_eq(Vec3::new(1.0, 1.0, 0.0).normalize() * speed, 0.05), "{velocity}");
    }
    field.run(20);
    assert_eq!(rocks.map(|rock| field.clearance(rock) > 0.2), [true, true, true, false]);
}

#[test]
fn placed_rocks_that_start_under_the_ground_or_on_the_edge_are_brought_back() {
    let mut field = Field::flat(Settings::default());
    let rocks = [Vec3::NEG_Y * 30.0, Vec3::splat(100.0)].map(|at| field.spawn(RockState::new(at, 0.5)));
    field.run_to_rest();
    assert!(rocks.iter().all(|&rock| field.clearance(rock).abs() < 0.02));
}

#[test]
fn the_state_is_the_same_on_any_number_of_threads_and_differs_between_seeds() {
    let hash = |threads, seed| {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
            let mut settings = Settings::default();
            settings.seed = seed;
            let mut field = Field::new(settings, Ground::hills(160.0, 10.0, seed).ok()).scattered(7000);
            field.stand(0.0, 0.0);
            assert!(field.blast(0.0, 0.0, 70.0, 8.0) > 4000, "too few for the jobs to split");
            field.run(120);
            field.hash()
        })
    };
    assert_eq!([hash(2, 1), hash(8, 1)], [hash(1, 1); 2]);
    assert_ne!(hash(2, 1), hash(2, 2));
}
