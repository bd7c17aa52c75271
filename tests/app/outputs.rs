//! Outputs under a shell: redirections, pipes, full disks, limits and signals.

use std::{
    fs,
    os::unix::{
        fs::{MetadataExt, PermissionsExt},
        process::{CommandExt, ExitStatusExt},
    },
    process::{Command, Stdio},
    time::{Duration, Instant},
};

use crate::{Folder, SMALL};

/// The exit code and standard error of a script, in which `simulate` runs a small world.
fn shell(folder: &Folder, script: &str) -> (Option<i32>, String) {
    let script = format!("set -o pipefail; simulate() {{ \"$0\" simulate {SMALL} \"$@\"; }}; {script}");
    let mut bash = Command::new("bash");
    let output = bash.args(["-c", &script, env!("CARGO_BIN_EXE_rockfield")]).current_dir(&folder.0).output().unwrap();
    (output.status.code(), String::from_utf8(output.stderr).unwrap())
}

fn text(folder: &Folder, name: &str) -> String {
    fs::read_to_string(folder.path(name)).unwrap()
}

fn is_row(line: &str) -> bool {
    line.split(',').count() == 14
}

#[test]
fn a_reader_that_closes_standard_output_costs_no_other_output() {
    let folder = Folder::new();
    let outcome = shell(&folder, "simulate --ticks 20 --trace /dev/stdout --dump d.csv | head -1");
    assert_eq!((outcome, folder.rows("d.csv").len()), ((Some(0), String::new()), 1500));
    assert_eq!(shell(&folder, "simulate --ticks 999999999 --trace /dev/stdout | head -1").0, Some(0));
}

#[test]
#[cfg(target_os = "linux")]
fn a_failed_output_costs_no_other_and_fails_the_run() {
    for script in [
        "simulate --ticks 20 --trace /dev/full --dump d.csv",
        "simulate --ticks 20 --trace >(head -1) --dump d.csv",
        "simulate --ticks 20 --dump d.csv >/dev/full",
        "ulimit -f 400; simulate --ticks 20 --trace t.csv --dump d.csv",
    ] {
        let folder = Folder::new();
        let (code, stderr) = shell(&folder, script);
        assert!(code == Some(1) && stderr.contains("cannot write"), "{script}: {code:?} {stderr}");
        assert_eq!(folder.rows("d.csv").len(), 1500, "{script}");
    }
    let folder = Folder::new();
    assert_eq!(shell(&folder, "simulate --ticks 1 --dump /dev/full >report").0, Some(1));
    assert!(text(&folder, "report").contains("state hash"));
}

#[test]
fn a_file_that_the_shell_opened_is_added_to_in_whole_rows() {
    for (redirection, kept) in
        [("/dev/stdout >>", 1), ("/dev/stdout >", 0), ("/dev/stderr 2>>", 1), ("/dev/fd/3 3>>", 1)]
    {
        let folder = Folder::new();
        let script = format!("simulate --ticks 3 --json --trace {redirection} old.csv");
        assert_eq!(shell(folder.write("old.csv", "old\n"), &script).0, Some(0));
        let text = text(&folder, "old.csv");
        let rows = text.strip_prefix(&"old\n".repeat(kept)).unwrap();
        assert!(rows.starts_with("tick,id") && rows.lines().count() > 1000, "{script}");
        assert!(rows.lines().all(|line| is_row(line) || line.starts_with("{\"rocks\":")), "{script}");
    }
}

#[test]
fn two_outputs_on_one_stream_are_refused_unless_it_discards_them() {
    let folder = Folder::new();
    folder.refuses("simulate --trace /dev/stdout --impacts /dev/stdout", &["--impacts", "--trace"]);
    folder.simulate(&format!("{SMALL} --ticks 1 --trace /dev/null --impacts /dev/null"));
}

#[test]
fn a_dump_into_a_folder_that_takes_no_new_file_is_refused_before_the_first_tick() {
    let folder = Folder::new();
    folder.write("locked/d.csv", "old");
    // Another user may not be let into the folder of the build.
    fs::copy(env!("CARGO_BIN_EXE_rockfield"), folder.path("rockfield")).unwrap();
    let permit = |name, mode| fs::set_permissions(folder.path(name), fs::Permissions::from_mode(mode)).unwrap();
    [(".", 0o755), ("locked/d.csv", 0o666), ("locked", 0o555)].into_iter().for_each(|(name, mode)| permit(name, mode));
    let mut command = Command::new("bash");
    command.args(["-c", "./rockfield simulate --ticks 999999999 --dump locked/d.csv"]).current_dir(&folder.0);
    // Root may write anywhere.
    if folder.path(".").metadata().unwrap().uid() == 0 {
        command.uid(65534);
    }
    let output = command.output().unwrap();
    permit("locked", 0o755);
    assert_eq!((output.status.code(), text(&folder, "locked/d.csv")), (Some(2), "old".into()), "{output:?}");
    assert!(String::from_utf8(output.stderr).unwrap().contains("folder"));
}

#[test]
fn a_signal_leaves_whole_rows_and_no_temporary_file() {
    let tracing = format!("simulate {SMALL} --ticks 999999999 --trace out/a.csv");
    let dumping = "simulate --scene million --ticks 0 --dump out/a.csv";
    for (arguments, signal, files_left) in [(&*tracing, 2, 1), (&tracing, 15, 1), (dumping, 15, 0)] {
        let folder = Folder::new();
        fs::create_dir(folder.path("out")).unwrap();
        let files = || fs::read_dir(folder.path("out")).unwrap().flatten();
        let mut child = folder.command(arguments).stdout(Stdio::null()).spawn().unwrap();
        let start = Instant::now();
        while !files().any(|file| file.metadata().is_ok_and(|file| file.len() > 100_000)) {
            assert!(start.elapsed() < Duration::from_secs(120), "{arguments} wrote nothing");
            std::thread::sleep(Duration::from_millis(1));
        }
        shell(&folder, &format!("kill -{signal} {}", child.id()));
        assert_eq!((child.wait().unwrap().signal(), files().count()), (Some(signal), files_left), "{arguments}");
        for file in files() {
            let text = fs::read_to_string(file.path()).unwrap();
            assert!(text.ends_with('\n') && text.lines().all(is_row));
        }
    }
}

#[test]
#[cfg(target_os = "linux")]
fn more_threads_than_the_address_space_holds_are_an_error() {
    let (code, stderr) = shell(&Folder::new(), "ulimit -v 6000000; simulate --ticks 1 --threads 1024");
    assert!(code == Some(1) && stderr.contains("--threads"), "{code:?} {stderr}");
}

#[test]
fn with_no_display_a_recording_is_not_dropped_in_silence() {
    assert!(Folder::new().expect(1, "--record r.jsonl").1.contains("display"));
}
