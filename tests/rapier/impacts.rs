//! Fast rocks, and what they meet.

use rockfield::{BodyId, Ground, RockState, Settings, Tier, glam::Vec3};

use crate::{Field, field::with_pool};

#[test]
fn a_thrown_rock_hits_a_dormant_one_45_metres_away_and_knocks_it_on() {
    let mut field = Field::flat(Settings::default());
    let target = field.seat(45.0, 0.0, 0.6);
    field.stand(0.0, 0.0);
    field.tick();
    assert_eq!(field.tier(target), Tier::Dormant);
    let (from, seconds) = (Vec3::new(2.0, 1.0, 0.0), 1.2);
    let aim = field.position(target) + Vec3::Y * 0.1;
    field.throw(from, (aim - from) / seconds + Vec3::Y * 9.81 * seconds / 2.0);
    field.run_to_rest();
    assert!(field.position(target).x > 45.5, "{}", field.position(target));
}

#[test]
fn a_resting_rock_is_never_a_wall() {
    for (speed, observer) in [5.0, 30.0, 60.0, 100.0, 300.0].into_iter().flat_map(|speed| [(speed, 0.0), (speed, 90.0)])
    {
        let mut field = Field::flat(Settings::default());
        let target = field.seat(0.0, 0.0, 0.5);
        field.stand(0.0, observer);
        field.run(2);
        let mut bullet = RockState::new(field.position(target) + Vec3::new(-0.9 - speed * 0.05, 0.1, 0.0), 0.3);
        bullet.mass = field.state(target).mass;
        let bullet = field.spawn(bullet.thrown(Vec3::X * speed));
        let momentum = |field: &Field, rock| field.state(rock).velocity.unwrap_or_default().linear.x;
        let fastest = (0..14).map(|_| (field.tick(), momentum(&field, target)).1).fold(0.0, f32::max);
        assert!(fastest > speed * 0.15, "hit at {speed} m/s, it reached {fastest}");
        assert!(momentum(&field, bullet) > -0.05 * speed, "it bounced back from a hit at {speed} m/s");
    }
}

#[test]
fn a_near_miss_moves_nothing() {
    let mut field = Field::flat(Settings::default());
    let bystander = field.seat(10.0, 0.0, 0.5);
    let before = field.state(bystander);
    field.stand(0.0, 0.0);
    field.throw(Vec3::Y * 2.0, Vec3::X * 40.0);
    field.run(30);
    assert_eq!(field.state(bystander), before);
}

#[test]
fn at_100_metres_a_second_no_rock_leaves_through_the_ground_or_the_edge() {
    for pool in [512, 0] {
        let mut field = Field::new(with_pool(pool), Ground::hills(60.0, 6.0, 1).ok());
        field.observe(Vec3::Y * 10.0);
        for index in 0..24 {
            let turn = index as f32 * 2.4;
            let heading = Vec3::new(turn.cos(), -(index as f32) / 8.0, turn.sin()).normalize();
            field.spawn(RockState::new(Vec3::Y * 14.0 + heading * 5.0, 0.15).thrown(heading * 100.0));
        }
        assert_eq!(field.tick().full, pool.min(24) as usize);
        field.run_to_rest();
        assert!(field.rocks().into_iter().all(|rock| field.clearance(rock) > -0.02));
    }
}

#[test]
fn a_body_that_rapier_quarantines_is_restored_and_its_slot_freed() {
    let mut field = Field::flat(Settings::default());
    let rock = field.throw(Vec3::Y * 3.0, Vec3::X);
    field.stand(0.0, 0.0);
    field.run(3);
    let before = field.position(rock);
    field.engine.physics.bodies.iter_mut().for_each(|(_, body)| body.set_linvel(Vec3::NAN, true));
    field.tick();
    assert!(!field.world.satisfies::<&BodyId>(rock) && field.engine.physics.bodies.is_empty());
    assert_eq!(field.position(rock), before);
    field.run_to_rest();
    assert!(field.clearance(rock).abs() < 0.02);
}

#[test]
fn a_blast_through_a_full_pool_repeats_on_any_number_of_threads() {
    let hash = |threads| {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
            let mut field = Field::new(with_pool(128), Ground::hills(120.0, 10.0, 1).ok()).scattered(4000);
            field.stand(0.0, 0.0);
            assert!(field.blast(0.0, 0.0, 55.0, 8.0) > 2000, "too few for the jobs to split");
            field.run(120);
            field.hash()
        })
    };
    assert_eq!([hash(2), hash(8)], [hash(1); 2]);
}

#[test]
fn two_fast_rocks_meet_head_on() {
    for (speed, lane) in
        [10.0, 20.0, 30.0, 50.0, 100.0].into_iter().flat_map(|speed| (0..16).map(move |lane| (speed, lane)))
    {
        let mut field = Field::flat(with_pool(if lane % 2 == 0 { 0 } else { 512 }));
        let start = speed * (0.1 + lane as f32 / 960.0);
        let pair = [1.0, -1.0].map(|side| field.throw(Vec3::new(-start * side, 5.0, 0.0), Vec3::X * speed * side));
        field.observe(Vec3::Y * 5.0);
        field.run(15);
        let [first, second] = pair.map(|rock| field.state(rock).velocity.unwrap().linear.x);
        assert!(first - second < speed, "at {speed} m/s in lane {lane} they went on at {first} and {second}");
    }
}
