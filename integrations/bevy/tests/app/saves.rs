//! Saving and loading from a system.

use super::*;

/// A file that is deleted with it.
struct Scratch(std::path::PathBuf);

impl Scratch {
    fn new(name: &str) -> Self {
        Self(std::env::temp_dir().join(format!("bevy-rockfield-{}-{name}.save", std::process::id())))
    }

    fn open(&self) -> SaveFile {
        SaveFile::open(&self.0).unwrap()
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        _ = std::fs::remove_file(&self.0);
    }
}

fn load(game: &mut Game, file: &SaveFile) -> Result<Option<Vec<u8>>, rockfield::Error> {
    let file = file.clone();
    game.rocks(move |rocks| rocks.load(&file))
}

fn save(game: &mut Game, file: &SaveFile) {
    let file = file.clone();
    game.rocks(move |rocks| rocks.save(&file, b"level 2")).unwrap();
}

#[test]
fn a_load_in_the_middle_of_a_game_brings_back_rocks_tags_and_craters() {
    let scratch = Scratch::new("middle");
    let (file, mut game) = (scratch.open(), Game::new(flat().with(Scatter::new(2000))));
    game.spawn(RockObserver::default());
    assert_eq!(load(&mut game, &file), Ok(None));
    game.rocks(|rocks| rocks.dig(Crater::new(Vec2::splat(40.0), 8.0, 3.0)).unwrap());
    let gem = game.seat(3.0, 0.0, 0.3);
    game.rocks(move |rocks| rocks.set_tag(gem, Some(7)).unwrap());
    game.run_to_rest();
    let (place, key, in_rapier) = (game.position(gem), game.rocks(move |rocks| rocks.key(gem)), game.in_rapier());
    save(&mut game, &file);

    game.rocks(|rocks| rocks.blast(Blast::new(Vec3::ZERO, 20.0, 15.0)).unwrap());
    game.run(10);
    game.listen::<RockLoaded>();
    assert_eq!(load(&mut game, &file).unwrap().unwrap(), b"level 2");
    game.run(30);
    let loaded = game.heard::<RockLoaded>();
    assert_eq!((loaded.len(), game.rocks(|rocks| rocks.counts().total())), (2001, 2001));
    let again = game.rocks(move |rocks| loaded.iter().find(|rock| rocks.tag(rock.0) == Some(7)).unwrap().0);
    assert_eq!((game.position(again), game.rocks(move |rocks| rocks.key(again))), (place, key));
    assert_eq!(game.rocks(move |rocks| rocks.tier(gem)), None);
    assert!(game.rocks(|rocks| rocks.ground_point(40.0, 40.0).y) < -2.9);
    assert!(game.in_rapier().1 <= in_rapier.1 && game.count::<With<RockGround>>() == 1);
}

#[test]
fn a_save_from_before_the_first_tick_has_the_scatter_and_one_for_other_ground_changes_nothing() {
    let scratch = Scratch::new("early");
    let (file, mut app) = (scratch.open(), app(flat().with(Scatter::new(500))));
    let early = file.clone();
    app.add_systems(Startup, move |mut rocks: Rocks| rocks.save(&early, &[]).unwrap());
    let mut game = Game::of(app);
    load(&mut game, &file).unwrap();
    game.run(2);
    assert_eq!(game.rocks(|rocks| rocks.counts().total()), 500);

    let mut other = Game::new(RockField::new(Ground::hills(200.0, 9.0, 1).unwrap()));
    let rock = other.seat(0.0, 0.0, 0.3);
    assert!(load(&mut other, &file).unwrap_err().to_string().contains("other ground"));
    assert!(other.rocks(move |rocks| rocks.tier(rock)).is_some());
}

#[test]
fn a_streamed_world_comes_back_about_the_origin_that_it_was_saved_with() {
    let scratch = Scratch::new("streamed");
    let (file, mut game) = (scratch.open(), Game::new(streamed()));
    let player = game.spawn((RockObserver::default(), Transform::from_xyz(30_000.0, 0.0, 0.0)));
    game.run(2);
    let place = *game.place(player);
    let gone = game.rocks(move |rocks| rocks.within(rocks.ground_point(place.translation.x, 0.0), 20.0)[0]);
    game.rocks(move |rocks| rocks.despawn(gone).unwrap());
    let summary = move |rocks: &mut Rocks| (rocks.origin(), rocks.within(place.translation, 45.0).len());
    let before = game.rocks(summary);
    save(&mut game, &file);

    let mut game = Game::new(streamed());
    load(&mut game, &file).unwrap();
    game.spawn((RockObserver::default(), place));
    game.run(2);
    assert!(game.rocks(summary) == before && before.0.x > 29_000.0 && before.1 > 100);
}
