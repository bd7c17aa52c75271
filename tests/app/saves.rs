//! `--save`, and streamed worlds from the command line.

use std::{
    fs,
    os::unix::process::ExitStatusExt,
    process::{Command, Stdio},
    time::{Duration, Instant},
};

use crate::{Folder, SMALL};

const STREAMED: &str = "--scene billion --set streaming.radius=48";
const BUSY: &str = "
    blasts = [{ time = 0, position = [-20, 5, 0], radius = 9, speed = 8 }, { time = 1.5, position = [20, 5, 0], radius = 9, speed = 8 }]
    craters = [{ time = 0.5, position = [0, 20], radius = 6, depth = 2 }]
    stacks = [{ position = [-20, 20], radius = 2, count = 30, radius_range = [0.2, 0.3] }]
    pours = [{ position = [20, 30, 20], radius = 3, rate = 60, count = 90 }, { position = [20, 30, -20], radius = 3, rate = 60, count = 10, time = 2 }]
    rocks.placed = [{ position = [0, 40, -20], radius = 1 }]";

fn number(row: &[String], column: usize) -> f64 {
    row[column].parse().unwrap()
}

#[test]
fn a_run_goes_on_from_its_save_and_nothing_happens_twice() {
    for world in [SMALL, STREAMED] {
        let folder = Folder::new();
        folder.write("rockfield.toml", BUSY);
        let first = folder.simulate(&format!("{world} --save a.save --ticks 60 --dump first.csv"));
        let again = folder.simulate(&format!("{world} --save a.save --ticks 0 --dump again.csv"));
        assert_eq!((&first["ticks"], &again["ticks"]), (&60.into(), &60.into()));
        let spawned = |name| {
            let rows = folder.rows(name).into_iter().filter(|row| world == SMALL || row[1].len() < 9);
            rows.map(|row| [&row[..2], &row[3..]].concat()).collect::<Vec<_>>()
        };
        assert_eq!(spawned("first.csv"), spawned("again.csv"));

        folder.simulate(&format!("{world} --save a.save --ticks 180 --dump resumed.csv --trace resumed-trace.csv"));
        folder.simulate(&format!("{world} --ticks 240 --dump whole.csv --trace whole-trace.csv"));
        let (resumed, whole) = (spawned("resumed.csv"), spawned("whole.csv"));
        assert_eq!((resumed.len(), &resumed[0][0]), (whole.len(), &whole[0][0]));
        let player = |name| folder.rows(name).into_iter().find(|row| row[..3] == ["61", "0", "observer"]).unwrap();
        assert!(
            (3..6).all(|axis| (number(&player("resumed-trace.csv"), axis) - number(&player("whole-trace.csv"), axis))
                .abs()
                < 0.02)
        );
        // A second crater would leave the rocks in it lower.
        let lowest = |name| {
            let in_crater =
                folder.rows(name).into_iter().filter(|row| number(row, 3).hypot(number(row, 5) - 20.0) < 4.0);
            in_crater.map(|row| number(&row, 4)).fold(f64::MAX, f64::min)
        };
        assert!((lowest("resumed.csv") - lowest("whole.csv")).abs() < 0.5);
    }
}

#[test]
fn a_save_that_cannot_be_used_is_refused_and_left_as_it_is() {
    let folder = Folder::new();
    folder.simulate(&format!("{SMALL} --save a.save --ticks 1"));
    let bytes = fs::read(folder.path("a.save")).unwrap();
    folder.refuses(&format!("simulate {SMALL} --save a.save --set terrain.height=9"), &["a.save", "other ground"]);
    folder.refuses(&format!("simulate {STREAMED} --save a.save"), &["other ground", "streamed"]);
    folder.refuses(&format!("simulate {SMALL} --save a.save --dump a.save"), &["--save", "--dump"]);
    folder.refuses("simulate --save a.save --replay a.jsonl", &["--save", "--replay"]);
    assert!(fs::read(folder.path("a.save")).unwrap() == bytes);
    folder.write("notes.txt", "mine").refuses("simulate --save notes.txt", &["notes.txt", "not a rockfield save"]);
    assert_eq!(fs::read_to_string(folder.path("notes.txt")).unwrap(), "mine");
}

#[test]
fn a_disk_that_takes_no_more_leaves_the_save_as_it_was() {
    let folder = Folder::new();
    folder.write("rockfield.toml", "blasts = [{ time = 0.1, position = [0, 5, 0], radius = 99, speed = 5 }]");
    folder.simulate(&format!("{SMALL} --save a.save --ticks 1"));
    let bytes = fs::read(folder.path("a.save")).unwrap();
    let script = format!("ulimit -f {}; exec \"$0\" simulate {SMALL} --save a.save --ticks 20", bytes.len() / 1024);
    let output = Command::new("bash")
        .args(["-c", &script, env!("CARGO_BIN_EXE_rockfield")])
        .current_dir(&folder.0)
        .output()
        .unwrap();
    assert!(
        output.status.code() == Some(1) && String::from_utf8_lossy(&output.stderr).contains("stays as it was"),
        "{output:?}"
    );
    assert_eq!(folder.simulate(&format!("{SMALL} --save a.save --ticks 0"))["ticks"], 1);
}

#[test]
fn it_saves_as_it_goes_and_on_a_signal_and_holds_the_file_meanwhile() {
    for signal in [9, 15] {
        let folder = Folder::new();
        let arguments = format!("{SMALL} --save a.save");
        let mut child =
            folder.command(&format!("simulate {arguments} --ticks 999999999")).stdout(Stdio::null()).spawn().unwrap();
        let (start, mut versions) = (Instant::now(), Vec::new());
        // The first save has tick 0.
        while versions.len() < 3 {
            assert!(start.elapsed() < Duration::from_secs(120), "it saved {} times", versions.len());
            let written = folder
                .path("a.save")
                .metadata()
                .ok()
                .filter(|file| file.len() > 0)
                .map(|file| file.modified().unwrap());
            let is_later = |time: &std::time::SystemTime| {
                versions.last().is_none_or(|&last| *time > last + Duration::from_millis(500))
            };
            versions.extend(written.filter(is_later));
            std::thread::sleep(Duration::from_millis(5));
        }
        folder.refuses(&format!("simulate {arguments}"), &["locked"]);
        Command::new("bash").args(["-c", &format!("kill -{signal} {}", child.id())]).status().unwrap();
        assert_eq!(child.wait().unwrap().signal(), Some(signal));
        let report = folder.simulate(&format!("{arguments} --ticks 0"));
        assert!(report["rocks"] == 1500 && report["ticks"].as_u64() > Some(0), "{report}");
    }
}

#[test]
fn settings_and_reports_are_in_world_coordinates_wherever_the_origin_is() {
    let drop_at = |x: f64| {
        let folder = Folder::new();
        let settings = format!(
            "world = {{ streamed = true, size = 1e6 }}
            streaming.radius = 32
            terrain.height = 0
            water.enabled = false
            player.enabled = false
            observers = [{{ path = [[{x}, 0]], speed = 0 }}]
            walls = [{{ position = [{}, 0.5, 0], size = [30, 1, 4], surface_velocity = [0.3, 0, 0] }}]
            rocks = {{ per_square_metre = 0, placed = [{{ position = [{}, 3, 0.01], radius = 0.3 }}] }}",
            x + 2.0,
            x + 0.013
        );
        folder.write("rockfield.toml", settings).simulate("--ticks 300 --dump d.csv --impacts i.csv");
        let impact: f64 = fs::read_to_string(folder.path("i.csv"))
            .unwrap()
            .lines()
            .nth(1)
            .unwrap()
            .split(',')
            .nth(4)
            .unwrap()
            .parse()
            .unwrap();
        [number(&folder.rows("d.csv")[0], 3) - x, impact - x]
    };
    let (centre, far) = (drop_at(0.0), drop_at(400_000.0));
    assert!(centre[0] > 0.6 && (0..2).all(|index| (centre[index] - far[index]).abs() < 1e-4), "{centre:?} and {far:?}");
}

#[test]
fn what_the_settings_put_far_away_happens_when_an_observer_nears_it_even_after_a_save() {
    let folder = Folder::new();
    let settings = "
        player.enabled = false
        observers = [{ path = [[0, 0], [9000, 0]], speed = 3000 }]
        craters = [{ time = 0, position = [9000, 0], radius = 9, depth = 40 }]
        rocks.placed = [{ position = [9000, 30, 0], radius = 0.5 }]";
    folder.write("rockfield.toml", settings).simulate(&format!("{STREAMED} --save a.save --ticks 30"));
    folder.simulate(&format!("{STREAMED} --save a.save --ticks 500 --dump d.csv"));
    let rows = folder.rows("d.csv");
    assert!(rows[0][1] == "0" && number(&rows[0], 4) < -5.0 && rows[1][1].len() == 16, "{:?}", &rows[..2]);
    assert!(rows.iter().all(|row| (number(row, 3) - 9000.0).abs() < 300.0));
}

#[test]
fn settings_that_a_streamed_world_cannot_have_are_refused_by_name() {
    let folder = Folder::new();
    folder.refuses("simulate --set world.size=60000", &["world.size", "world.streamed"]);
    for setting in [
        "world.size=2e6",
        "terrain.enabled=false",
        "terrain.cell_size=1",
        "rocks.per_square_metre=50",
        "streaming.radius=5",
        "gravity.mutual=true",
    ] {
        folder.refuses(&format!("simulate --scene billion --set {setting}"), &[setting.split('=').next().unwrap()]);
    }
    folder.refuses(&format!("simulate {STREAMED} --set observers=[{{path=[[20000,0]],speed=0}}]"), &["apart", "f32"]);
}
