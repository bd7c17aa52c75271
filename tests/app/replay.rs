use crate::Folder;

/// As format version 1 spells every kind of line. Later releases must open it unchanged.
const VERSION_1: &str = r#"{"format":"rockfield recording","version":1,"build":"0.1.0","settings":"[world]\nsize = 80.0\n[rocks]\ncount = 1500\n"}
{"tick":{}}
{"tick":{"steer":[1.0,0.0],"eye":[0.0,9.0,5.0]}}
{"tick":{"actions":[{"blast":{"position":[0.0,9.0,0.0],"radius":40.0,"speed":9.0}}]}}
{"tick":{"actions":[{"throw":{"position":[0.0,40.0,0.0],"velocity":[1.0,0.0,0.0],"radius":0.45}}]}}
{"tick":{"actions":[{"set_tiers":{"full_radius":5.0,"simplified_radius":30.0,"hysteresis":3.0,"pool_size":8,"promotions_per_tick":64,"wakes_per_tick":1024,"settle_speed":0.08}}]}}
{"check":1}
{"tick":{}}
"#;

#[test]
fn a_recording_from_another_build_plays_whole_and_says_that_it_diverged() {
    let folder = Folder::new();
    let (stdout, stderr) =
        folder.write("old.jsonl", VERSION_1).expect(0, "simulate --json --replay old.jsonl --dump d.csv");
    let report: serde_json::Value = serde_json::from_str(&stdout).unwrap();
    assert_eq!([&report["ticks"], &report["rocks"], &report["replay_diverged_at"]], [6, 1501, 5]);
    assert!(report["moving"]["max"].as_u64() > Some(500) && stderr.contains("diverged"));
    assert_eq!(folder.rows("d.csv").iter().filter(|row| row[2] == "full").count(), 8);
}

#[test]
fn a_recording_cut_off_by_a_crash_plays_as_far_as_it_goes() {
    let folder = Folder::new();
    assert_eq!(folder.write("cut.jsonl", &VERSION_1[..VERSION_1.len() - 4]).simulate("--replay cut.jsonl")["ticks"], 5);
}

#[test]
fn blank_lines_before_a_recording_change_nothing() {
    let text = format!("\u{feff}\r\n \n{VERSION_1}");
    assert_eq!(Folder::new().write("spaced.jsonl", text).simulate("--replay spaced.jsonl")["ticks"], 6);
}

#[test]
fn what_is_no_recording_is_refused() {
    let faults = [
        (String::new(), "not a recording"),
        (VERSION_1.replace("\"version\":1", "\"version\":2"), "version 2"),
        (VERSION_1.replace("steer", "stare"), "line 3"),
    ];
    for (text, cause) in faults {
        Folder::new().write("bad.jsonl", text).refuses("simulate --replay bad.jsonl", &["bad.jsonl", cause]);
    }
}
