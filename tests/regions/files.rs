//! Saves in SQLite.

use std::{
    fs,
    io::{BufRead, BufReader},
    path::Path,
    process::{Command, Stdio},
    time::Duration,
};

use rockfield::{Ground, Pose, RockState, SaveFault, SaveFile, Scatter, Settings, Velocity, glam::Vec3};

use crate::game::{Game, Outcome, assert_same, fault_of};

const ROCKS: usize = 300;

fn level() -> Game {
    Game::new(Settings::default(), Ground::flat(64.0).unwrap())
}

fn saved_to(path: &Path) -> Game {
    let mut game = level();
    game.rocks.scatter(&mut game.world, &Scatter::new(ROCKS)).unwrap();
    game.save(&SaveFile::open(path).unwrap()).unwrap();
    game
}

/// The fault of a file with these bytes, which must stay as they are.
#[track_caller]
fn refusal(bytes: &[u8]) -> SaveFault {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("mine.save");
    fs::write(&path, bytes).unwrap();
    let (fault, _) = fault_of(SaveFile::open(&path).and_then(|file| level().load(&file)));
    assert!(fs::read(&path).unwrap() == bytes && fs::read_dir(&folder).unwrap().count() == 1);
    fault
}

#[test]
fn a_file_is_one_file_whatever_its_name() -> Outcome {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("file:it's ?mode=memory; #1");
    let game = saved_to(&path);
    assert_eq!(fs::read_dir(&folder).unwrap().map(|file| file.unwrap().path()).collect::<Vec<_>>(), [path.as_path()]);
    assert_same(&game.census(), &level().load(&SaveFile::open(&path)?)?.census(), 0.0);
    Ok(())
}

#[test]
fn other_files_newer_saves_and_cut_ones_are_refused_and_left_as_they_are() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.save");
    saved_to(&path);
    let bytes = fs::read(&path).unwrap();
    // SQLite's header has the user's version at 60, and the application's id at 68.
    let with = |offset: usize, value: u8| [&bytes[..offset], &[value], &bytes[offset + 1..]].concat();
    for other in [&b"x"[..], b"seed = 4\n", &[7; 5000], &with(71, 0)] {
        assert_eq!(refusal(other), SaveFault::NotASave);
    }
    assert_eq!(refusal(&with(63, 2)), SaveFault::Newer);
    for length in [100, 4096, bytes.len() - 4096, bytes.len() - 1000] {
        assert_eq!(refusal(&bytes[..length]), SaveFault::Damaged, "at {length} bytes");
    }
    assert_eq!(fault_of(SaveFile::open(folder.path())).0, SaveFault::NotASave);
    assert_eq!(fault_of(SaveFile::open(folder.path().join("no/such.save"))).0, SaveFault::Io);
}

#[test]
fn a_changed_byte_is_refused_or_changes_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.save");
    let (census, bytes, mut refused) = (saved_to(&path).census(), fs::read(&path).unwrap(), 0);
    for offset in (0..120).chain((120..bytes.len()).step_by(131)) {
        let mut changed = bytes.clone();
        changed[offset] ^= 0x41;
        fs::write(&path, &changed).unwrap();
        match SaveFile::open(&path).and_then(|file| level().load(&file)) {
            Ok(loaded) => assert_same(&census, &loaded.census(), 0.0),
            Err(_) => refused += 1,
        }
        assert!(fs::read(&path).unwrap() == changed, "at byte {offset}");
    }
    assert!(refused > 100, "{refused}");
}

#[test]
fn a_save_that_is_open_is_locked_until_it_is_dropped() -> Outcome {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.save");
    for is_written in [false, true] {
        let first = SaveFile::open(&path)?;
        let (fault, message) = fault_of(SaveFile::open(&path));
        assert!(fault == SaveFault::Locked && message.contains("a.save"), "{is_written}: {message}");
        level().save(&first)?;
    }
    Ok(())
}

/// Saves as fast as it can, while rocks cross the borders at the middle of the world.
fn save_until_killed(path: &Path) -> ! {
    let (file, mut game) = (SaveFile::open(path).unwrap(), level());
    if game.rocks.load(&mut game.world, &file).unwrap().is_none() {
        game.rocks.scatter(&mut game.world, &Scatter::new(ROCKS)).unwrap();
    }
    loop {
        game.save(&file).unwrap();
        println!("saved {}", game.rocks.ticks());
        for (key, rock) in game
            .entities()
            .into_iter()
            .filter(|(key, _)| (key + game.rocks.ticks()).is_multiple_of(7))
            .collect::<Vec<_>>()
        {
            let place = RockState::of(&game.world, rock).unwrap().pose.position;
            let to = Vec3::new(-place.z, 2.0 + key as f32, place.x);
            game.rocks.move_rock(&mut game.world, rock, Pose::at(to), Velocity::default()).unwrap();
        }
        game.run(1);
    }
}

#[test]
fn a_process_that_is_killed_at_any_moment_leaves_every_rock_once() -> Outcome {
    const NAME: &str = "files::a_process_that_is_killed_at_any_moment_leaves_every_rock_once";
    if let Some(path) = std::env::var_os("SAVE_UNTIL_KILLED") {
        save_until_killed(path.as_ref());
    }
    let folder = tempfile::tempdir().unwrap();
    let (path, mut cut_short) = (folder.path().join("a.save"), 0);
    for round in 0..1000 {
        let mut command = Command::new(std::env::current_exe().unwrap());
        let mut child = command
            .args([NAME, "--exact", "--nocapture"])
            .env("SAVE_UNTIL_KILLED", &path)
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
        let saved: u64 = lines.find_map(|line| line.unwrap().rsplit_once("saved ")?.1.parse().ok()).unwrap();
        std::thread::sleep(Duration::from_micros(round * 731 % 20_000));
        child.kill().unwrap();
        child.wait().unwrap();
        // A journal with a header is one that SQLite has to roll back.
        cut_short +=
            usize::from(fs::read(folder.path().join("a.save-journal")).is_ok_and(|journal| journal.first() > Some(&0)));

        let loaded = level().load(&SaveFile::open(&path)?)?;
        assert!(loaded.census().into_keys().eq(0..ROCKS as u64) && loaded.rocks.ticks() >= saved);
        if round >= 20 && cut_short >= 5 {
            return Ok(());
        }
    }
    panic!("only {cut_short} kills came during a write");
}
