//! The binary and its settings, with no GPU or display.

mod assets;
mod breaking;
mod commands;
mod elevation;
#[cfg(unix)]
mod outputs;
mod player;
mod profiling;
mod replay;
#[cfg(unix)]
mod saves;
mod settings;
mod shaders;
mod sources;
mod terrain;

use std::{
    path::PathBuf,
    process::{Command, Output},
};

/// A world that builds and ticks at once.
const SMALL: &str = "--set world.size=80 --set rocks.count=1500";

/// An empty folder to run the binary in.
struct Folder(tempfile::TempDir);

impl Folder {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> &Self {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), contents).unwrap();
        self
    }

    /// `arguments` are split at spaces.
    fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_rockfield"));
        command.args(arguments.split_whitespace()).current_dir(&self.0);
        command.env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY").env_remove("WAYLAND_SOCKET");
        command
    }

    /// Standard output and standard error.
    fn expect(&self, code: i32, arguments: &str) -> (String, String) {
        let Output { status, stdout, stderr } = self.command(arguments).output().unwrap();
        let (stdout, stderr) = (String::from_utf8(stdout).unwrap(), String::from_utf8(stderr).unwrap());
        assert_eq!(status.code(), Some(code), "{arguments}\n{stderr}");
        (stdout, stderr)
    }

    fn simulate(&self, arguments: &str) -> serde_json::Value {
        serde_json::from_str(&self.expect(0, &format!("simulate --json {arguments}")).0).unwrap()
    }

    fn refuses(&self, arguments: &str, words: &[&str]) {
        let (stdout, stderr) = self.expect(2, arguments);
        assert!(stdout.is_empty() && words.iter().all(|word| stderr.contains(word)), "{words:?} are not in: {stderr}");
    }

    /// The rows of a trace or a dump.
    fn rows(&self, name: &str) -> Vec<Vec<String>> {
        let text = std::fs::read_to_string(self.path(name)).unwrap();
        let rows = text.strip_prefix("tick,id,tier,x,y,z,qx,qy,qz,qw,vx,vy,vz,radius\n").unwrap();
        rows.lines().map(|row| row.split(',').map(String::from).collect()).collect()
    }
}
