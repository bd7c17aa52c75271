//! Spawning, despawning, saving and refusing.

use rockfield::{Blast, Error, Ground, RockState, Scatter, Settings, ShapeId, Simulation, Tier, glam::Vec3};

use crate::{
    Field,
    field::{AWAY, SHAPES, with_pool},
};

#[test]
fn scattered_rocks_lie_on_the_ground_apart_and_mostly_small() {
    let field = Field::new(Settings::default(), Ground::hills(100.0, 12.0, 3).ok()).scattered(2800);
    let rocks = field.rocks();
    for &rock in &rocks {
        let state = field.state(rock);
        assert!(field.clearance(rock).abs() < 1e-3 && state.velocity.is_none());
        for other in field.simulation.rocks_within(&field.world, state.pose.position, 4.0) {
            let apart = field.position(other).distance(state.pose.position);
            assert!(other == rock || apart > state.radius + field.state(other).radius);
        }
    }
    let boulders = rocks.iter().filter(|&&rock| field.state(rock).radius > 0.6).count();
    assert!((10..60).contains(&boulders), "{boulders}");
}

#[test]
fn a_rock_despawned_in_any_tier_and_either_way_leaks_no_body() {
    for through_hecs in [false, true] {
        let mut field = Field::flat(Settings::default());
        let mut rocks = [2.0, 20.0, 80.0].map(|x| field.seat(x, 0.0, 0.4)).to_vec();
        rocks.extend([3.0, 70.0].map(|x| field.throw(Vec3::new(x, 5.0, 0.0), Vec3::Z)));
        field.stand(0.0, 0.0);
        assert_eq!(field.tick().full, 2);
        for rock in rocks {
            match through_hecs {
                true => field.world.despawn(rock).unwrap(),
                false => field.simulation.despawn(&mut field.world, rock).unwrap(),
            }
            // It takes the slot of the entity that went.
            field.world.spawn(("not a rock",));
        }
        assert_eq!(field.tick().total(), 0);
        assert_eq!(field.engine.body_count(), 0);
    }
}

#[test]
fn the_callers_components_survive_every_tier() {
    struct Gold(u32);
    let mut field = Field::flat(Settings::default());
    let rock = field.seat(0.0, 0.0, 0.4);
    field.world.insert_one(rock, Gold(7)).unwrap();
    field.walk(40.0, 0.0);
    field.kick(rock, Vec3::Y * 5.0);
    field.observe(AWAY);
    field.run_to_rest();
    field.run(2);
    assert_eq!((field.tier(rock), field.world.get::<&Gold>(rock).unwrap().0), (Tier::Dormant, 7));
}

#[test]
fn a_game_saved_in_the_middle_of_a_blast_goes_on_the_same_where_nothing_touches() {
    let ground = Ground::hills(100.0, 6.0, 1).ok();
    let mut played = Field::new(with_pool(0), ground.clone()).scattered(1500);
    played.blast(0.0, 0.0, 25.0, 14.0);
    assert!(played.run(30).moving > 200);
    let save: Vec<RockState> = played.rocks().into_iter().rev().map(|rock| played.state(rock)).collect();

    let mut restored = Field::new(with_pool(0), ground);
    let entities = restored.simulation.spawn_all(&mut restored.world, &save).unwrap();
    assert_eq!(entities.iter().map(|&rock| restored.state(rock)).collect::<Vec<_>>(), save);
    played.run(30);
    restored.run(30);
    let differing =
        restored.poses().into_iter().zip(played.poses()).filter(|(a, b)| a.position.distance(b.position) > 1e-3);
    assert!(differing.count() < 15);
}

#[test]
fn bad_arguments_give_typed_errors_and_change_nothing() {
    let mut field = Field::flat(Settings::default());
    let rock = field.seat(0.0, 0.0, 0.4);
    let (before, taken, observer) = (field.hash(), field.state(rock), field.observer);
    let Field { world, simulation, .. } = &mut field;
    let mut no_such_shape = RockState::new(Vec3::Y, 0.4);
    no_such_shape.shape = Some(ShapeId { shape: 8, variant: 0 });
    let mut backwards = Settings::default();
    backwards.tiers.full_radius = 40.0;

    let refused = [
        (simulation.spawn(world, RockState::new(Vec3::NAN, 0.4)).err(), "position"),
        (simulation.spawn_all(world, &[RockState::new(Vec3::Y, 0.4), RockState::new(Vec3::Y, -1.0)]).err(), "radius"),
        (simulation.spawn(world, no_such_shape).err(), "shape"),
        (simulation.spawn(world, taken).err(), "id"),
        (simulation.scatter(world, &Scatter::new(1_000_000)).err(), "rocks.count"),
        (simulation.blast(world, Blast::new(Vec3::ZERO, f32::NAN, 1.0)).err(), "radius"),
        (simulation.apply_impulse(world, rock, Vec3::INFINITY).err(), "impulse"),
        (simulation.cast_ray(world, Vec3::Y, Vec3::ZERO, 10.0).err(), "direction"),
        (simulation.set_tiers(backwards.tiers).err(), "tiers.full_radius"),
        (Simulation::new(backwards, None, SHAPES.clone()).err(), "tiers.full_radius"),
    ];
    for (error, expected) in refused {
        assert!(matches!(&error, Some(Error::Invalid { key, .. }) if key == expected), "{error:?}");
    }
    assert_eq!(simulation.despawn(world, observer), Err(Error::NotARock(observer)));
    assert_eq!(field.hash(), before);
}
