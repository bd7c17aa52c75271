//! What version 0.1.0 stored once it had craters, pours, stacks and walls.

use rockfield::{Ground, GroundEdits};

#[test]
fn ground_edits_open_from_bincode_and_json_and_give_their_heights() {
    let binary: GroundEdits = bincode::deserialize(include_bytes!("fixtures/edits-0.1.bincode")).unwrap();
    let text: GroundEdits = serde_json::from_str(include_str!("fixtures/edits-0.1.json")).unwrap();
    assert_eq!(binary, text);

    let ground = Ground::flat(40.0).unwrap().with_edits(&binary).unwrap();
    let heights = [(4.0, -6.0), (-10.0, 8.0), (0.0, 0.0)].map(|(x, z)| ground.height(x, z));
    assert!(
        heights.iter().zip([-1.5, 0.75, 0.0]).all(|(height, stored)| (height - stored).abs() < 1e-5),
        "{heights:?}"
    );
    assert_eq!(ground.heights().iter().filter(|&&height| height != 0.0).count(), 14);
}

#[cfg(feature = "app")]
mod app {
    use crate::app_0_1::{FIXTURES, holds, run};

    #[test]
    fn every_setting_keeps_its_value() {
        let stored = toml::from_str(include_str!("fixtures/settings-0.1-quarry.toml")).unwrap();
        let printed = run("config --config settings-0.1-quarry.toml").0.replace(&format!("{FIXTURES}/"), "");
        assert!(holds(&toml::from_str(&printed).unwrap(), &stored), "{printed}");
        let report = run("simulate --json --config settings-0.1-quarry.toml --ticks 80").0;
        let report: serde_json::Value = serde_json::from_str(&report).unwrap();
        assert_eq!(report["rocks"], 150 + 1 + 40 + 30, "the scatter, the placed rock, the stack and the pour");
    }

    #[test]
    fn a_recording_with_craters_and_a_pour_plays_to_its_end() {
        let recording = include_str!("fixtures/session-0.1-quarry.jsonl");
        let count = |word: &str| recording.matches(&format!("\"{word}\"")).count();
        assert_eq!(["dig", "pour", "blast"].map(count), [3, 1, 1]);

        let (stdout, stderr) = run("simulate --json --replay session-0.1-quarry.jsonl");
        let report: serde_json::Value = serde_json::from_str(&stdout).unwrap();
        assert_eq!(report["ticks"], count("tick"));
        assert!(report["rocks"].as_u64() > Some(1250), "the pour is missing: {report}");
        assert_eq!(report["replay_diverged_at"].is_u64(), stderr.contains("diverged"));
    }
}
