use std::process::Stdio;

use rockfield::config::SCENES;

use crate::{Folder, SMALL};

#[test]
fn a_lap_of_the_flat_scene_has_the_counts_of_the_reference_workload() {
    let report = Folder::new().simulate("--scene flat");
    assert_eq!((&report["rocks"], &report["ticks"]), (&100_000.into(), &3120.into()));
    let mean = |tier: &str| report[tier]["mean"].as_f64().unwrap();
    assert!((140.0..220.0).contains(&mean("full")) && (800.0..1000.0).contains(&mean("awake")), "{report}");
    assert!(report["tick_ms"]["p50"].as_f64() <= report["tick_ms"]["p99"].as_f64() && mean("denied") == 0.0);
}

#[test]
fn the_state_hash_is_the_same_on_any_number_of_threads_and_differs_between_seeds() {
    let folder = Folder::new();
    folder.write(
        "rockfield.toml",
        "world.size = 150\nrocks.count = 6000\nblasts = [{ time = 0, position = [0, 5, 0], radius = 70, speed = 9 }]",
    );
    let run = |arguments: &str| folder.simulate(&format!("--ticks 100 {arguments}"));
    let reference = run("--threads 1");
    assert!(reference["moving"]["max"].as_u64() > Some(3000), "too few for the jobs to split");
    for (arguments, same) in [("--threads 2", true), ("--threads 8", true), ("--set seed=2", false)] {
        assert_eq!(run(arguments)["state_hash"] == reference["state_hash"], same, "{arguments}");
    }
}

#[test]
fn every_scene_runs() {
    for (scene, _) in SCENES.iter().filter(|(scene, _)| !scene.contains("million")) {
        assert_eq!(Folder::new().simulate(&format!("--scene {scene} --ticks 2"))["ticks"], 2);
    }
}

#[test]
fn a_trace_follows_observers_and_awake_rocks_and_a_dump_lists_every_rock() {
    let folder = Folder::new();
    let settings = "player.enabled = false\nrocks = { count = 0, placed = [{ position = [0, 1, 0], radius = 0.4 }] }\n\
        observers = [{ path = [[0, 0], [90, 0]], speed = 10 }]";
    folder.write("rockfield.toml", settings).simulate("--scene flat --ticks 300 --trace t.csv --dump d.csv");
    let (observers, rocks): (Vec<_>, Vec<_>) = folder.rows("t.csv").into_iter().partition(|row| row[2] == "observer");
    assert_eq!((observers.len(), &observers[0][0][..], observers[59][3].parse()), (300, "1", Ok(10.0)));
    let mut tiers: Vec<_> = rocks.iter().map(|row| &row[2]).collect();
    assert_eq!(tiers.iter().filter(|tier| **tier == "dormant").count(), 1);
    tiers.dedup();
    assert_eq!(tiers, ["full", "simplified", "dormant"]);
    assert_eq!(folder.rows("d.csv").iter().map(|row| &row[1..]).collect::<Vec<_>>(), [&rocks[rocks.len() - 1][1..]]);
}

#[test]
fn a_rock_drops_on_a_tilted_wall_and_then_on_the_ground_and_both_blows_are_listed() {
    let folder = Folder::new();
    let settings = "player.enabled = false\nrocks = { count = 0, placed = [{ position = [0, 10, 0], radius = 0.4 }, \
        { position = [30, 0.3, 0], radius = 0.4, shape = 'sphere' }, { position = [30, 6, 0], radius = 0.4, shape = 'sphere' }] }\n\
        walls = [{ position = [0, 5, 0], size = [4, 0.2, 4], rotation = [40, 90, 0] }]";
    folder.write("rockfield.toml", settings).simulate("--scene flat --ticks 400 --impacts i.csv --dump d.csv");
    let text = std::fs::read_to_string(folder.path("i.csv")).unwrap();
    let rows = text.strip_prefix("tick,id,other,other_id,x,y,z,speed,impulse\n").unwrap().lines();
    let rows: Vec<Vec<&str>> = rows.map(|row| row.split(',').collect()).collect();
    let first = |parties: [&str; 3]| rows.iter().find(|row| row[1..4] == parties).unwrap();
    let [wall, ground, ball] = [["0", "collider", ""], ["0", "ground", ""], ["1", "rock", "2"]].map(first);
    let number = |field: &str| field.parse::<f32>().unwrap();
    assert!(number(wall[0]) < number(ground[0]) && (number(wall[5]) - 5.1).abs() < 0.5, "{text}");
    assert!((number(ball[7]) - 9.7).abs() < 0.4, "{text}");
    // Tilted about x, it sheds towards +z, which the turn about y makes +x.
    assert!(number(&folder.rows("d.csv")[0][3]) > 2.0);
    folder.write("rockfield.toml", "walls = [{ position = [0, 0, 0], size = [1, 0, 1] }]");
    folder.refuses("config", &["walls[0].size"]);
}

#[test]
fn with_no_display_the_plain_command_runs_a_lap_and_run_fails() {
    let (stdout, stderr) = Folder::new().expect(0, &format!("{SMALL} --set time.tick_rate=10"));
    assert!(stderr.contains("display") && stdout.contains("ticks       520"), "{stderr}{stdout}");
    assert!(Folder::new().expect(1, "run").1.contains("display"));
}

#[test]
fn an_unwritable_path_is_found_before_the_long_work() {
    for command in [
        "simulate --dump",
        "simulate --trace",
        "simulate --impacts",
        "screenshot --out",
        "bench --offscreen --out",
        "run --record",
    ] {
        let output =
            Folder::new().command(&format!("{command} missing/out.png --set terrain.heightmap=unread.png")).output();
        let (status, stderr) = output.map(|output| (output.status, String::from_utf8(output.stderr).unwrap())).unwrap();
        assert!(!status.success() && stderr.contains("missing/out.png"), "{command}: {stderr}");
    }
}

#[test]
fn no_output_destroys_an_input_or_another_output() {
    let folder = Folder::new();
    let recording = r#"{"format":"rockfield recording","version":1}"#;
    let model = r#"{"asset":{"version":"2.0"},"buffers":[{"uri":"rock.bin","byteLength":4}]}"#;
    let inputs = [
        ("rockfield.toml", "seed = 2"),
        ("a/r.jsonl", recording),
        ("m.raw", "12"),
        ("r.gltf", model),
        ("rock.bin", "1234"),
    ];
    inputs.iter().for_each(|(name, text)| _ = folder.write(name, text));
    std::fs::hard_link(folder.path("rockfield.toml"), folder.path("link")).unwrap();
    for arguments in [
        "simulate --dump rockfield.toml",
        "simulate --config link --trace a/../rockfield.toml",
        "simulate --trace a.csv --dump ./a.csv",
        "run --replay a/r.jsonl --record ./a/r.jsonl",
        "bench --replay a/r.jsonl --out a/r.jsonl",
        "screenshot --set terrain.heightmap=m.raw --out m.raw",
        "simulate --set rocks.meshes=['r.gltf'] --dump rock.bin",
    ] {
        folder.refuses(arguments, &["would overwrite"]);
    }
    assert!(inputs.iter().all(|(name, text)| std::fs::read_to_string(folder.path(name)).unwrap() == *text));
    assert!(!folder.path("a.csv").exists());
}

#[test]
fn a_closed_pipe_is_no_panic() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = Folder::new().command("config").stdout(writer).stderr(Stdio::piped()).output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty());
}
