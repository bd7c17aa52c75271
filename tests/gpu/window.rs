//! The real window, on an X server of its own. Any wgpu error ends the app with a failure.

use std::{
    fs,
    io::{BufRead, BufReader},
    process::{Child, Command, Stdio},
    time::{Duration, Instant},
};

const SMALL: &str = "world.size = 120\nrocks.count = 4000\ngrass.enabled = false\ngraphics.shadows = false\n";

struct Process(Child);

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

struct Desktop {
    app: Process,
    _server: Process,
    display: String,
    folder: tempfile::TempDir,
    window: String,
}

/// The numbers in the window's title.
#[derive(Debug, Default)]
struct Title {
    tick: u32,
    full: u32,
    moving: u32,
}

fn eventually<T>(what: &str, mut attempt: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(found) = attempt() {
            return found;
        }
        assert!(start.elapsed() < Duration::from_secs(90), "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(100));
    }
}

impl Desktop {
    fn open(settings: &str, arguments: &[&str]) -> Self {
        let mut server = Command::new("Xvfb");
        server.args(["-displayfd", "1", "-screen", "0", "1280x720x24", "-nolisten", "tcp", "-noreset"]);
        let mut server =
            Process(server.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().expect("Xvfb is installed"));
        let display = format!(":{}", BufReader::new(server.0.stdout.take().unwrap()).lines().next().unwrap().unwrap());
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("rockfield.toml"), [SMALL, settings].concat()).unwrap();
        let log = fs::File::create(folder.path().join("log")).unwrap();
        let mut app = Command::new(env!("CARGO_BIN_EXE_rockfield"));
        app.arg("run").args(arguments).current_dir(&folder).env("DISPLAY", &display).env_remove("WAYLAND_DISPLAY");
        let app = Process(app.stdout(log.try_clone().unwrap()).stderr(log).spawn().unwrap());
        let mut desktop = Self { app, _server: server, display, folder, window: String::new() };
        desktop.window =
            eventually("the window", || Some(desktop.xdotool("search --name rockfield:")).filter(|id| !id.is_empty()));
        desktop.xdotool("windowsize WINDOW 640 480 windowfocus --sync WINDOW");
        desktop
    }

    fn xdotool(&self, arguments: &str) -> String {
        let arguments = arguments.replace("WINDOW", &self.window);
        let output = Command::new("xdotool").args(arguments.split(' ')).env("DISPLAY", &self.display).output();
        String::from_utf8(output.expect("xdotool is installed").stdout).unwrap().trim().to_owned()
    }

    fn log(&self) -> String {
        fs::read_to_string(self.folder.path().join("log")).unwrap()
    }

    fn until(&mut self, what: &str, holds: impl Fn(&Title) -> bool) -> Title {
        eventually(what, || {
            assert!(self.app.0.try_wait().unwrap().is_none(), "the app has ended: {}", self.log());
            let title = self.xdotool("getwindowname WINDOW");
            let numbers: Vec<u32> = title.split([' ', ',']).filter_map(|word| word.parse().ok()).collect();
            let &[tick, full, _, moving] = &numbers[..] else { return None };
            Some(Title { tick, full, moving }).filter(&holds)
        })
    }

    fn goes_on(&mut self) -> Title {
        let now = self.until("a title", |_| true).tick;
        self.until("more ticks", |title| title.tick > now + 10)
    }

    /// As an editor that saves by renaming does.
    fn save(&self, settings: &str) {
        let path = |name| self.folder.path().join(name);
        fs::write(path("new"), [SMALL, settings].concat())
            .and_then(|()| fs::rename(path("new"), path("rockfield.toml")))
            .unwrap();
    }

    fn quit(&mut self) -> String {
        self.xdotool("key Escape");
        assert!(eventually("the exit", || self.app.0.try_wait().unwrap()).success(), "{}", self.log());
        self.log()
    }
}

#[test]
#[ignore = "needs a GPU, Xvfb and xdotool"]
fn saved_radii_apply_in_place_and_a_broken_file_is_survived() {
    let mut desktop = Desktop::open("", &[]);
    let before = desktop.until("the default radius", |title| title.full > 100 && title.tick > 30);
    desktop.save("tiers.full_radius = 4");
    assert!(desktop.until("the small radius", |title| title.full < 70).tick > before.tick, "the world was rebuilt");

    desktop.save("tiers.full_radius = 'far'");
    eventually("the error", || desktop.log().contains("rockfield.toml:5: tiers.full_radius").then_some(()));
    assert!(desktop.goes_on().full < 100);

    desktop.save("player.enabled = false");
    desktop.until("a new world", |title| title.full == 0);
    desktop.quit();
}

#[test]
#[ignore = "needs a GPU, Xvfb and xdotool"]
fn a_rough_session_is_survived_and_its_recording_replays_to_the_same_state() {
    let mut desktop = Desktop::open("", &["--record", "session.jsonl"]);
    let calm = desktop.goes_on().moving;
    desktop.xdotool("key h mousemove --window WINDOW 320 400 click 1");
    desktop.until("the blast", |title| title.moving > calm + 40);
    desktop.save("tiers.pool_size = 50\nrocks.friction = 0.3\nclick.speed = 5");
    desktop.until("the small pool", |title| title.full <= 50);
    let gestures = [
        "key g key t key o key x key c key p key h",
        // Held over ticks, since a slow frame would miss a tap.
        "keydown w",
        "keyup w",
        "mousedown 3 mousemove_relative 60 10 mouseup 3 click 5 key f key f key r",
        "key space key n key n key space",
        "windowsize WINDOW 1 1 sleep 0.5 windowsize WINDOW 501 333",
        "windowunmap --sync WINDOW sleep 0.5 windowmap --sync WINDOW windowfocus --sync WINDOW",
        "key F9",
    ];
    for gesture in gestures {
        desktop.xdotool(gesture);
        desktop.goes_on();
    }
    let log = desktop.quit();
    assert!(log.contains("Opening the graphics device again"), "{log}");
    let recording = fs::read_to_string(desktop.folder.path().join("session.jsonl")).unwrap();
    for input in ["blast", "throw", "pour", "dig", "steer", "set_tiers", "set_surface"] {
        assert!(recording.contains(&format!("\"{input}\"")), "no {input} was recorded");
    }

    let mut replay = Command::new(env!("CARGO_BIN_EXE_rockfield"));
    let replayed =
        replay.args(["simulate", "--replay", "session.jsonl"]).current_dir(&desktop.folder).output().unwrap();
    assert_eq!(String::from_utf8(replayed.stdout).unwrap().lines().last(), log.lines().last());
}
