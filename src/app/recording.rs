//! Input recordings: JSON Lines, with a header and then one line per tick.

use std::{
    collections::VecDeque,
    fs::File,
    io::{BufRead, BufReader, Read, Write},
    path::Path,
};

use anyhow::{Context, bail, ensure};
use serde::{Deserialize, Serialize};

use super::{BadInput, Input, Scene, files::Log, output};
use crate::{Pose, Velocity, config::Layer};

const FORMAT: &str = "rockfield recording";
const VERSION: u32 = 1;
/// Ticks between checks that a replay still follows its recording.
const CHECK_PERIOD: u64 = 30;
/// Bytes: ample for the largest settings, escaped.
const LONGEST_LINE: u64 = 128 << 20;

#[derive(Serialize, Deserialize)]
struct Header {
    format: String,
    version: u32,
    #[serde(default)]
    build: String,
    /// As TOML.
    #[serde(default)]
    settings: String,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Line {
    Tick(Input),
    /// Of the moving rocks, after the tick above.
    Check(u32),
}

/// Unlike the state hash it visits only what moves, and is the same sum on every build.
fn checksum(scene: &Scene) -> u32 {
    let mix = |pose: &Pose| {
        pose.position
            .to_array()
            .into_iter()
            .fold(1u32, |sum, part| (sum.rotate_left(7) ^ part.to_bits()).wrapping_mul(0x9e37_79b1))
    };
    scene
        .world
        .query::<&Pose>()
        .with::<&Velocity>()
        .iter()
        .chain(&scene.moment(1.0).player.map(|(pose, _)| pose))
        .map(mix)
        .fold(0, u32::wrapping_add)
}

/// Each line is written at once, so a crash loses nothing before it.
pub(super) struct Recorder(Log);

impl Recorder {
    pub fn create(path: &Path, scene: &Scene) -> anyhow::Result<Self> {
        let mut recorder = Self(Log::create(path));
        recorder.write(&Header {
            format: FORMAT.into(),
            version: VERSION,
            build: env!("CARGO_PKG_VERSION").into(),
            settings: scene.config.to_toml()?,
        })?;
        Ok(recorder)
    }

    pub fn is_open(&self) -> bool {
        self.0.is_open()
    }

    /// Call it after the tick that had this input.
    pub fn record(&mut self, input: Input, scene: &Scene) -> anyhow::Result<()> {
        self.write(&Line::Tick(input))?;
        if scene.simulation.ticks().is_multiple_of(CHECK_PERIOD) {
            self.write(&Line::Check(checksum(scene)))?;
        }
        Ok(())
    }

    fn write(&mut self, line: &impl Serialize) -> anyhow::Result<()> {
        writeln!(self.0, "{}", serde_json::to_string(line)?)?;
        Ok(self.0.flush()?)
    }
}

#[derive(Clone)]
pub(super) struct Replay {
    build: String,
    lines: VecDeque<Line>,
    pub ticks: u64,
    /// The first tick at which a check failed.
    pub diverged_at: Option<u64>,
}

impl Replay {
    /// The replay, and the settings that it was made with.
    pub fn open(path: &Path) -> anyhow::Result<(Self, Layer)> {
        let (replay, settings) = Self::read(path).map_err(|cause| BadInput::in_file(path, cause))?;
        let mut settings = Layer::parse(&format!("the settings in {}", path.display()), settings)?;
        // A heightmap that was recorded with no byte order was read as little-endian, however it looked.
        if let Some(terrain) = settings.table.get_mut("terrain").and_then(toml::Value::as_table_mut) {
            terrain.entry("byte_order").or_insert("little".into());
        }
        // One that was recorded with no clustering had an even scatter.
        if let Some(rocks) = settings.table.get_mut("rocks").and_then(toml::Value::as_table_mut) {
            rocks.entry("clustering").or_insert(0.0.into());
        }
        Ok((replay, settings))
    }

    fn read(path: &Path) -> anyhow::Result<(Self, String)> {
        let mut file = BufReader::new(File::open(path)?);
        let mut next_line = || {
            let mut line = String::new();
            file.by_ref().take(LONGEST_LINE).read_line(&mut line).map(|_| line)
        };
        let (mut header_line, mut text) = (1, next_line().unwrap_or_default());
        while text.ends_with('\n') && text.trim_start_matches('\u{feff}').trim().is_empty() {
            (header_line, text) = (header_line + 1, next_line().unwrap_or_default());
        }
        let header = serde_json::from_str::<Header>(text.trim_start_matches('\u{feff}')).ok();
        let header = header
            .filter(|header| header.format == FORMAT)
            .context("this is not a recording: make one with `rockfield run --record`")?;
        ensure!(
            header.version == VERSION,
            "it has format version {}, and this build reads {VERSION}: use rockfield {}",
            header.version,
            header.build
        );
        let mut lines = VecDeque::new();
        for number in header_line + 1.. {
            let line = next_line()?;
            match serde_json::from_str(&line) {
                Ok(line) => lines.push_back(line),
                Err(_) if line.is_empty() => break,
                Err(_) if line.trim().is_empty() => {}
                Err(error) if error.is_eof() && !line.ends_with('\n') => {
                    output::warn(format_args!("{} is cut off in line {number}", path.display()))
                }
                Err(error) => bail!("line {number} is damaged: {error}"),
            }
        }
        let ticks = lines.iter().filter(|line| matches!(line, Line::Tick(_))).count() as u64;
        Ok((Self { build: header.build, lines, ticks, diverged_at: None }, header.settings))
    }

    /// The next tick's input, until the recording ends.
    pub fn next_input(&mut self) -> Option<Input> {
        std::iter::from_fn(|| self.lines.pop_front())
            .find_map(|line| if let Line::Tick(input) = line { Some(input) } else { None })
    }

    /// Call it after each tick. It says so, once, if the run has left the recording.
    pub fn check(&mut self, scene: &Scene) {
        if self.diverged_at.is_none()
            && matches!(self.lines.front(), Some(&Line::Check(expected)) if expected != checksum(scene))
        {
            let tick = *self.diverged_at.insert(scene.simulation.ticks());
            output::warn(format_args!(
                "the replay has diverged by tick {tick}: it needs the build (version {}), CPU and settings that recorded it",
                self.build
            ));
        }
    }
}
