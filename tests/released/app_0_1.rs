//! The settings, recordings, flags and reports of version 0.1.0.

use std::process::Command;

pub const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/released/fixtures");

/// Standard output and standard error of a run that succeeds. `arguments` are split at spaces.
pub fn run(arguments: &str) -> (String, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_rockfield"));
    let output = command.args(arguments.split(' ')).current_dir(FIXTURES).output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(output.status.success(), "{arguments}\n{stderr}");
    (stdout, stderr)
}

/// Whether `now` has all that `then` had. It may have more keys.
pub fn holds(now: &toml::Value, then: &toml::Value) -> bool {
    use toml::Value::{Array, Table};
    match (now, then) {
        (Table(now), Table(then)) => then.iter().all(|(key, then)| now.get(key).is_some_and(|now| holds(now, then))),
        (Array(now), Array(then)) => {
            now.len() == then.len() && now.iter().zip(then).all(|(now, then)| holds(now, then))
        }
        _ => now == then,
    }
}

#[test]
fn every_setting_keeps_its_value() {
    for file in ["settings-0.1.toml", "settings-0.1-ring.toml"] {
        let stored = std::fs::read_to_string(format!("{FIXTURES}/{file}")).unwrap();
        // Paths are printed whole.
        let printed = run(&format!("config --config {file}")).0.replace(&format!("{FIXTURES}/"), "");
        assert!(holds(&toml::from_str(&printed).unwrap(), &toml::from_str(&stored).unwrap()), "{printed}");
        assert!(run(&format!("simulate --config {file} --ticks 10")).0.contains("ticks       10"));
    }
}

#[test]
fn a_recording_plays_to_its_end_and_says_so_if_it_diverges() {
    let recording = include_str!("fixtures/session-0.1.jsonl");
    let count = |word: &str| recording.matches(&format!("\"{word}\"")).count();
    assert!(["steer", "eye", "blast", "throw", "set_tiers", "check"].into_iter().all(|input| count(input) > 0));

    let (stdout, stderr) = run("simulate --json --replay session-0.1.jsonl");
    let report: serde_json::Value = serde_json::from_str(&stdout).unwrap();
    assert_eq!([&report["ticks"], &report["rocks"]], [count("tick"), 1500 + count("throw")]);
    assert!(report["moving"]["max"].as_u64() > Some(50), "the blast is missing: {report}");
    assert!(report["denied"]["max"].as_u64() > Some(0), "the smaller pool is missing: {report}");
    assert_eq!(report["replay_diverged_at"].is_u64(), stderr.contains("diverged"));
}

#[test]
fn scenes_flags_and_report_fields_are_all_there() {
    for scene in "default flat overview avalanche spike million ten-million space cube-98 cube-218 ring".split(' ') {
        run(&format!("config --scene {scene}"));
    }
    let commands = [
        ("run", "frames fullscreen record replay"),
        ("simulate", "ticks backend trace dump replay json"),
        ("screenshot", "out tick size eye look-at tiers json"),
        ("bench", "seconds warm-up size fullscreen offscreen replay out"),
        ("config", "help"),
    ];
    for (command, flags) in commands {
        let help = run(&format!("{command} --help")).0;
        for flag in flags.split(' ').chain("scene config set threads wait-for-tracy".split(' ')) {
            assert!(help.contains(&format!("--{flag}")), "{command} has no --{flag}");
        }
    }
    let report = run("simulate --json --ticks 1 --backend stub --set rocks.count=9").0;
    let report: serde_json::Value = serde_json::from_str(&report).unwrap();
    let fields = "rocks ticks state_hash build_ms tick_ms/p50 tick_ms/p99 tick_ms/max full/mean full/max awake/mean \
        awake/max moving/mean moving/max denied/mean denied/max replay_diverged_at";
    for field in fields.split(' ') {
        assert!(report.pointer(&format!("/{field}")).is_some(), "{field} is not in {report}");
    }
}
