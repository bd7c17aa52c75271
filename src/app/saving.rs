//! `--save`: what the app keeps besides the rocks, and when it writes.

use std::{
    path::PathBuf,
    time::{Duration, Instant},
};

use super::{Scene, signals::Hold};
use crate::{Error, SaveFile};

/// From one save to the next.
const PERIOD: Duration = Duration::from_secs(1);

#[derive(Clone, Default, PartialEq, clap::Args)]
pub(super) struct SaveOption {
    /// Go on from this save if it exists, and keep it up to date
    #[arg(id = "save", long = "save", value_name = "FILE")]
    pub file: Option<PathBuf>,
}

impl SaveOption {
    pub fn open(&self) -> Result<Option<SaveFile>, Error> {
        self.file.as_ref().map(SaveFile::open).transpose()
    }
}

/// Keeps a scene's save up to date. While it lives, a signal waits for the last save.
pub(super) struct Autosave {
    file: SaveFile,
    last: Option<Instant>,
    hold: Hold,
}

impl Autosave {
    pub fn new(file: SaveFile) -> Self {
        Self { file, last: None, hold: Hold::new() }
    }

    /// Whether it is time to [`finish`](Self::finish).
    pub fn is_signalled(&self) -> bool {
        self.hold.is_signalled()
    }

    /// Call it between ticks. It begins a save if one is due, and fails if the one before has.
    pub fn follow(&mut self, scene: &mut Scene) -> Result<(), Error> {
        if self.last.is_some_and(|last| last.elapsed() < PERIOD) || scene.simulation.is_saving() {
            return Ok(());
        }
        let data = data_of(scene);
        let outcome = scene.simulation.begin_save(&mut scene.world, &self.file, &data);
        self.last = Some(Instant::now());
        outcome
    }

    pub fn finish(self, scene: &mut Scene) -> Result<(), Error> {
        // This save makes up for an earlier one that has failed.
        _ = scene.simulation.finish_save();
        let data = data_of(scene);
        scene.simulation.save(&mut scene.world, &self.file, &data)
    }
}

fn data_of(scene: &Scene) -> Vec<u8> {
    serde_json::to_vec(&scene.progress()).expect("it holds only numbers and lists")
}

/// Puts the file's name in front of an error that lacks it.
pub(super) fn naming(file: &SaveFile, error: Error) -> Error {
    let name = file.path().display().to_string();
    match error {
        Error::Save { fault, message } if !message.starts_with(&name) => {
            Error::save(fault, format!("{name}: {message}"))
        }
        other => other,
    }
}
