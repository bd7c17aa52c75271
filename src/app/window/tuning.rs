//! The settings in force: the user's file as last read well, with the panel's unsaved edits on top.

use std::{
    collections::BTreeMap,
    sync::mpsc::{Receiver, channel},
    time::{Duration, Instant},
};

use anyhow::Context;
use notify::Watcher;
use toml::{Table, Value};

use crate::{
    app::{output::note, signals::Hold},
    config::{self, Config, Stack, lookup},
};

/// An editor may empty a file before it writes it, so a change is read once it has been quiet this long.
const QUIET: Duration = Duration::from_millis(120);

pub(super) struct Tuning {
    pub stack: Stack,
    pub config: Config,
    /// Why the last change was refused.
    pub error: Option<String>,
    pub edits: BTreeMap<&'static str, Value>,
    saved: Config,
    watch: Option<(notify::RecommendedWatcher, Receiver<Instant>)>,
    touched: Option<Instant>,
    changed: bool,
}

/// Watches the folder, so that the file may appear, or be replaced by a rename.
fn watch(file: &std::path::Path) -> anyhow::Result<(notify::RecommendedWatcher, Receiver<Instant>)> {
    let paths: Vec<_> = [std::path::absolute(file)?].into_iter().chain(file.canonicalize()).collect();
    let names: Vec<_> = paths.iter().filter_map(|path| path.file_name().map(ToOwned::to_owned)).collect();
    let (sender, receiver) = channel();
    let mut watcher = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
        let is_ours = |path: &std::path::PathBuf| names.iter().any(|name| path.ends_with(name));
        if event.is_ok_and(|event| !event.kind.is_access() && event.paths.iter().any(is_ours)) {
            let _ = sender.send(Instant::now());
        }
    })?;
    paths
        .iter()
        .filter_map(|path| path.parent())
        .try_for_each(|folder| watcher.watch(folder, notify::RecursiveMode::NonRecursive))?;
    Ok((watcher, receiver))
}

impl Tuning {
    /// `config` is what `stack` gave.
    pub fn new(stack: Stack, config: Config) -> Self {
        let watched = stack
            .editable_file()
            .map(|file| watch(file).with_context(|| format!("{} cannot be watched", file.display())))
            .transpose();
        let error = watched.as_ref().err().map(|error| format!("{error:#}"));
        Self {
            stack,
            saved: config.clone(),
            config,
            error,
            edits: BTreeMap::new(),
            watch: watched.ok().flatten(),
            touched: None,
            changed: false,
        }
    }

    /// Reads the file if it was saved. Returns whether the settings have changed since the last call.
    pub fn poll(&mut self) -> bool {
        self.touched = self.watch.as_ref().and_then(|(_, changes)| changes.try_iter().last()).or(self.touched);
        if self.touched.take_if(|touched| touched.elapsed() > QUIET).is_some() {
            let outcome = self.reload();
            self.report(outcome);
        }
        std::mem::take(&mut self.changed)
    }

    pub fn report(&mut self, outcome: anyhow::Result<()>) {
        let error = outcome.err().map(|error| format!("{error:#}"));
        error.iter().filter(|_| error != self.error).for_each(|error| note(format_args!("error: {error}")));
        self.error = error;
    }

    /// An edit stays unless the file has changed its key, or now rules it out.
    fn reload(&mut self) -> anyhow::Result<()> {
        let loaded = self.stack.load()?;
        let (before, after) = (Table::try_from(&self.saved)?, Table::try_from(&loaded)?);
        (self.config, self.saved, self.changed) = (loaded.clone(), loaded, true);
        let mut kept: Vec<_> = std::mem::take(&mut self.edits)
            .into_iter()
            .filter(|(key, _)| lookup(&before, key) == lookup(&after, key))
            .collect();
        // Twice, since one radius may need the other to move first.
        for _ in 0..2 {
            kept.retain(|(key, value)| self.edit(key, value.clone()).is_err());
        }
        Ok(())
    }

    /// Unsaved edits stay, unless the scene sets their keys.
    pub fn choose_scene(&mut self, scene: &str) -> anyhow::Result<()> {
        let stack = self.stack.with_scene(scene)?;
        stack.load()?;
        self.stack = stack;
        self.reload()
    }

    pub fn edit(&mut self, key: &'static str, value: Value) -> anyhow::Result<()> {
        (self.config, self.changed) = (self.config.with(key, value.clone())?, true);
        self.edits.insert(key, value);
        Ok(())
    }

    pub fn save(&mut self) -> anyhow::Result<()> {
        let file = self.stack.editable_file().context("settings from a replay or a pipe have no file to save to")?;
        let _hold = Hold::new();
        config::save(file, self.edits.iter().map(|(&key, value)| (key, value)))
            .with_context(|| format!("cannot save {}", file.display()))?;
        self.edits.clear();
        Ok(())
    }
}
