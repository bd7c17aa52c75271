//! Saves of a fixed world.

use rockfield::{
    Blast, Crater, Ground, Pose, RockState, SaveFault, Scatter, Settings, Shape, Shapes, Simulation, Velocity,
    glam::{Vec2, Vec3},
    hecs::World,
    rapier3d::prelude::ColliderBuilder,
};

use crate::game::{Game, Memory, Outcome, assert_same, cube, fault_of, shapes};

fn meadow() -> Game {
    Game::new(Settings::default(), Ground::hills(200.0, 8.0, 3).unwrap())
}

fn level() -> Game {
    Game::new(Settings::default(), Ground::flat(100.0).unwrap())
}

#[test]
fn a_load_has_the_rocks_their_motion_the_ground_the_tick_and_the_games_data_to_the_bit() -> Outcome {
    let (mut game, store) = (meadow(), Memory::default());
    game.rocks.scatter(&mut game.world, &Scatter::new(5000))?;
    game.stand(0.0, 0.0);
    game.rocks.dig(&mut game.world, Crater::new(Vec2::new(32.0, 0.0), 9.0, 3.0))?;
    game.rocks.blast(&mut game.world, Blast::new(game.rocks.ground_point(0.0, 0.0), 20.0, 9.0))?;
    let tagged = game.entities()[&7];
    game.rocks.set_tag(&mut game.world, tagged, Some(u64::MAX))?;
    game.run(20);
    game.rocks.save(&mut game.world, &store, b"level 3")?;

    let mut loaded = meadow();
    assert_eq!(loaded.rocks.load(&mut loaded.world, &store)?.as_deref(), Some(&b"level 3"[..]));
    assert_same(&game.census(), &loaded.census(), 0.0);
    let ground = |game: &Game| game.rocks.environment().ground.as_ref().map(Ground::edits);
    assert_eq!((ground(&loaded), loaded.rocks.ticks(), loaded.census()[&7].tag), (ground(&game), 20, Some(u64::MAX)));
    let report = loaded.tick()?;
    assert!(report.counts.moving > 100 && report.loaded.len() == 5000 && report.spawned.is_empty());
    Ok(())
}

#[test]
fn an_empty_store_loads_nothing_and_a_world_in_play_takes_no_load() -> Outcome {
    let (mut game, store) = (level(), Memory::default());
    assert_eq!(game.rocks.load(&mut game.world, &store)?, None);
    game.spawn(cube(Vec3::Y));
    game.save(&store)?;
    assert!(game.rocks.load(&mut game.world, &store).unwrap_err().to_string().contains("needs a new Simulation"));
    Ok(())
}

#[test]
fn a_loaded_tower_sleeps_on_and_falls_without_its_base_or_its_table() -> Outcome {
    let table = || ColliderBuilder::cuboid(2.0, 1.0, 2.0).translation(Vec3::new(10.0, 1.0, 0.0));
    let (mut game, store) = (level(), Memory::default());
    game.physics.insert_collider(table(), None);
    // The first tower leans across a border.
    for level in 0..3 {
        game.spawn(cube(Vec3::new(31.85 + 0.1 * level as f32, 0.5 + level as f32, 0.0)));
        game.spawn(cube(Vec3::new(10.0, 2.5 + level as f32, 0.0)));
    }
    game.settle();
    game.save(&store)?;
    let top = |game: &Game, key| game.census()[&key].position.y;

    let mut loaded = level().load(&store)?;
    let handle = loaded.physics.insert_collider(table(), None);
    assert!((0..30).all(|_| loaded.tick().unwrap().started.is_empty()));
    let base = loaded.entities()[&0];
    loaded.rocks.despawn(&mut loaded.world, base)?;
    loaded.run(90);
    assert!(top(&loaded, 4) < 1.6 && top(&loaded, 5) > 4.4);
    loaded.physics.remove_collider(handle);
    loaded.run(90);
    assert!(top(&loaded, 5) < 2.6);
    Ok(())
}

#[test]
fn a_later_save_costs_the_rocks_that_changed_however_they_are_spread() -> Outcome {
    let (mut game, store) = (Game::new(Settings::default(), Ground::flat(400.0)?), Memory::default());
    game.rocks.scatter(&mut game.world, &Scatter::new(40_000))?;
    game.save(&store)?;
    let first = store.contents().bytes_written;
    for rock in game.entities().into_values().step_by(400) {
        game.rocks.apply_impulse(&mut game.world, rock, Vec3::Y * 50.0)?;
    }
    game.settle();
    game.save(&store)?;
    let second = store.contents().bytes_written;
    assert!(first > 1_500_000 && second < 12_000, "{first} and {second} bytes");
    game.save(&store)?;
    assert!(store.contents().bytes_written < 1000);
    assert_same(&game.census(), &Game::new(Settings::default(), Ground::flat(400.0)?).load(&store)?.census(), 0.0);
    Ok(())
}

#[test]
fn patches_never_more_than_double_a_save() -> Outcome {
    let (mut game, store) = (level(), Memory::default());
    game.rocks.scatter(&mut game.world, &Scatter::new(400))?;
    let size = || store.contents().regions.values().map(Vec::len).sum::<usize>();
    game.save(&store)?;
    let first = size();
    for round in 0..300 {
        let rock = game.entities()[&(round % 400)];
        game.rocks.set_tag(&mut game.world, rock, None)?;
        game.save(&store)?;
        assert!(size() <= 2 * first);
    }
    Ok(())
}

#[test]
fn a_save_has_the_motion_that_the_budget_holds_back_and_changes_nothing() -> Outcome {
    let start = || {
        let mut settings = Settings::default();
        settings.tiers.motion_budget = 100;
        let mut game = Game::new(settings, Ground::flat(100.0).unwrap());
        game.rocks.scatter(&mut game.world, &Scatter::new(2000)).unwrap();
        let thrown = game.rocks.blast(&mut game.world, Blast::new(Vec3::ZERO, 40.0, 12.0)).unwrap();
        (game, thrown)
    };
    let ((mut game, thrown), (mut unsaved, _), store) = (start(), start(), Memory::default());
    let (first, mut steps_under_way) = (game.census(), 0);
    for _ in 0..120 {
        game.save(&store)?;
        let loaded = level().load(&store)?.census();
        // Each has taken the same number of steps, so gravity has slowed them all alike.
        let slowing = loaded.iter().filter_map(|(key, rock)| {
            let kick = Blast::new(Vec3::ZERO, 40.0, 12.0).kick(first[key].position.as_vec3())?;
            Some(((kick.y - rock.state.velocity?.linear.y) * 60.0 / 9.81).round() as i32)
        });
        let mut steps = std::collections::BTreeMap::<i32, usize>::new();
        slowing.for_each(|taken| *steps.entry(taken).or_default() += 1);
        assert!(
            steps.values().sum::<usize>() == thrown && steps.values().any(|&rocks| rocks > thrown * 9 / 10),
            "{steps:?}"
        );
        steps_under_way +=
            usize::from(game.census().values().zip(loaded.values()).any(|(a, b)| a.position != b.position));
        game.run(1);
        unsaved.run(1);
    }
    assert!(steps_under_way > 0);
    assert_same(&game.census(), &unsaved.census(), 0.0);
    Ok(())
}

#[test]
fn the_id_of_a_rock_that_is_gone_is_never_given_out_again() -> Outcome {
    let (mut game, store) = (level(), Memory::default());
    let [_, last] = [0.0, 5.0].map(|x| game.spawn(cube(Vec3::new(x, 1.0, 0.0))));
    game.rocks.despawn(&mut game.world, last)?;
    game.save(&store)?;
    let mut loaded = level().load(&store)?;
    loaded.spawn(cube(Vec3::Y * 9.0));
    assert_eq!(loaded.census().into_keys().collect::<Vec<_>>(), [0, 2]);
    Ok(())
}

#[test]
fn every_id_that_was_given_out_can_be_restored() -> Outcome {
    let (mut game, store, mut named) = (level(), Memory::default(), cube(Vec3::Y));
    named.id = Some(u32::MAX / 2);
    game.spawn(named);
    let next = game.spawn(cube(Vec3::Y * 3.0));
    level().spawn(RockState::of(&game.world, next)?);
    game.save(&store)?;
    assert_same(&game.census(), &level().load(&store)?.census(), 0.0);

    named.id = Some((3 << 30) - 1);
    game.spawn(named);
    assert!(game.rocks.spawn(&mut game.world, cube(Vec3::Y * 5.0)).is_err());
    Ok(())
}

#[test]
fn a_save_for_other_ground_or_shapes_is_refused_by_name() -> Outcome {
    let (mut game, store) = (meadow(), Memory::default());
    game.spawn(cube(Vec3::Y * 20.0));
    game.save(&store)?;
    let load = |ground: Option<Ground>, shapes: Shapes| {
        Simulation::new(Settings::default(), ground, shapes)?.load(&mut World::new(), &store)
    };
    let same = Ground::hills(200.0, 8.0, 3)?;
    let bumped =
        Ground::from_fn(200.0, |x, z| same.height(x, z) + if (x - 10.0).hypot(z - 20.0) < 3.0 { 0.05 } else { 0.0 })?;
    for ground in [
        None,
        Ground::hills(200.0, 8.0, 4).ok(),
        Ground::hills(210.0, 8.0, 3).ok(),
        Some(bumped),
        Some(crate::game::hills()),
    ] {
        let (fault, message) = fault_of(load(ground, shapes()));
        assert!(fault == SaveFault::OtherWorld && message.contains("other ground"), "{message}");
    }
    for other in [Shapes::generate(1), Shapes::generate(2)] {
        assert!(fault_of(load(Some(same.clone()), other)).1.contains("other shapes"));
    }
    // Another machine's rounding, and a game that has added a shape.
    let nudged = same.heights().iter().map(|height| height.next_up()).collect::<Vec<_>>();
    let nudged = Ground::from_fn(200.0, |x, z| {
        nudged[((z + 100.0) / 2.0).round() as usize * 101 + ((x + 100.0) / 2.0).round() as usize]
    })?;
    load(Some(nudged), Shapes::new([shapes().as_slice(), &[Shape::sphere()]].concat())?).map(drop)
}

#[test]
fn a_store_that_loses_or_mixes_up_regions_is_found_out() -> Outcome {
    let (mut game, store) = (level(), Memory::default());
    game.rocks.scatter(&mut game.world, &Scatter::new(200))?;
    game.save(&store)?;
    let older = store.copy();
    let rock = game.entities()[&0];
    game.rocks.move_rock(&mut game.world, rock, Pose::at(Vec3::new(45.0, 1.0, 45.0)), Velocity::default())?;
    game.save(&store)?;

    let (lacking, torn, cut) = (store.copy(), store.copy(), store.copy());
    lacking.contents().regions.pop_first();
    torn.contents().regions = older.contents().regions.clone();
    cut.contents().regions.values_mut().for_each(|bytes| _ = bytes.pop());
    for store in [lacking, torn, cut] {
        let mut game = level();
        assert_eq!(fault_of(game.rocks.load(&mut game.world, &store)).0, SaveFault::Damaged);
        assert!(game.census().is_empty());
    }
    Ok(())
}

#[test]
fn open_space_is_saved_too() -> Outcome {
    let (mut game, store) = (Game::new(Settings::default(), None), Memory::default());
    for position in [Vec3::ZERO, Vec3::new(5e8, -3e7, -9e8), Vec3::splat(-40.0)] {
        game.spawn(cube(position).thrown(Vec3::X * 300.0));
        game.save(&store)?;
        game.run(9);
    }
    game.save(&store)?;
    assert_same(&game.census(), &Game::new(Settings::default(), None).load(&store)?.census(), 0.0);
    Ok(())
}

#[test]
fn edits_and_states_that_do_not_fit_are_refused() -> Outcome {
    let mut game = meadow();
    game.rocks.dig(&mut game.world, Crater::new(Vec2::ZERO, 6.0, 2.0))?;
    let edits = game.rocks.environment().ground.as_ref().unwrap().edits();
    assert!(Ground::hills(200.0, 8.0, 4)?.with_edits(&edits).unwrap_err().to_string().contains("other heights"));

    let json = serde_json::to_string(&cube(Vec3::Y)).unwrap();
    assert!(serde_json::from_str::<RockState>(&json).is_ok());
    assert!(serde_json::from_str::<RockState>(&json.replace("velocity", "velocty")).is_err());
    Ok(())
}

#[test]
fn pieces_and_added_shapes_are_saved_like_any_other() -> Outcome {
    let (mut game, store, plank) = (level(), Memory::default(), Shape::cuboid(Vec3::new(3.0, 0.4, 1.0))?);
    let mut whole = RockState::new(Vec3::new(32.0, 2.0, 0.0), 1.5);
    whole.shape = Some(game.rocks.add_shape(plank.clone())?);
    let whole = game.spawn(whole);
    game.save(&store)?;
    let pieces = game.rocks.break_rock(&mut game.world, whole, Vec3::ZERO)?;
    game.settle();
    game.save(&store)?;

    assert_eq!(fault_of(level().load(&store)).0, SaveFault::OtherWorld);
    let mut loaded = level();
    loaded.rocks.add_shape(plank)?;
    assert_same(&game.census(), &loaded.load(&store)?.census(), 0.0);
    assert_eq!(game.census().len(), pieces.len());
    Ok(())
}
