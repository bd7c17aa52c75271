//! The layers in order: defaults, scene, the user's file, each `--set`.

use std::path::{Path, PathBuf};

use toml::{Table, Value};

use super::{Config, ConfigError, Layer, SCENES, keys, scenes::DEFAULTS};
use crate::Error;

/// Where settings come from. The user's file is read anew on every load, so a pipe serves for one.
#[derive(Clone, Debug)]
pub struct Stack {
    /// The defaults, the scene, and perhaps a recording's settings.
    below: Vec<Layer>,
    /// The user's file, and whether it must exist.
    file: Option<(PathBuf, bool)>,
    pinned: Vec<Layer>,
    is_replayed: bool,
}

impl Stack {
    /// With no user's file.
    pub fn new(scene: Option<&str>, assignments: &[impl AsRef<str>]) -> Result<Self, ConfigError> {
        let mut below = vec![Layer::parse("default.toml", DEFAULTS.into())?];
        if let Some(scene) = scene {
            let Some((_, text)) = SCENES.iter().find(|(name, _)| name.eq_ignore_ascii_case(scene)) else {
                let names: Vec<_> = SCENES.iter().map(|(name, _)| *name).collect();
                return Err(ConfigError(format!("there is no scene {scene:?}: choose from {}", names.join(", "))));
            };
            below.push(Layer::parse(&format!("{scene}.toml"), (*text).into())?);
        }
        let pinned =
            assignments.iter().map(|assignment| Layer::assignment(assignment.as_ref())).collect::<Result<_, _>>()?;
        Ok(Self { below, file: None, pinned, is_replayed: false })
    }

    /// Adds the named file, or else `./rockfield.toml` whenever there is one.
    pub fn with_file(self, path: Option<&Path>) -> Self {
        Self { file: Some((path.unwrap_or(Path::new("rockfield.toml")).to_owned(), path.is_some())), ..self }
    }

    /// The same file and pins, over another scene.
    pub(crate) fn with_scene(&self, scene: &str) -> Result<Self, ConfigError> {
        Ok(Self { below: Self::new(Some(scene), &[""; 0])?.below, is_replayed: false, ..self.clone() })
    }

    pub(crate) fn scene(&self) -> Option<&str> {
        self.below.last()?.name().strip_suffix(".toml")
    }

    /// Adds the settings that a recording was made with.
    pub(crate) fn with_recording(mut self, layer: Layer) -> Self {
        self.below.push(layer);
        Self { is_replayed: true, ..self }
    }

    pub(crate) fn file(&self) -> Option<&Path> {
        self.file.as_ref().map(|(path, _)| path.as_path())
    }

    /// The user's file, unless it is a pipe, which has nothing more to give.
    pub(crate) fn editable_file(&self) -> Option<&Path> {
        self.file().filter(|path| path.is_file() || !path.exists())
    }

    /// Whether a `--set` decides this key.
    pub(crate) fn pins(&self, key: &str) -> bool {
        self.pinned.iter().any(|layer| keys::lookup(&layer.table, key).is_some())
    }

    pub fn load(&self) -> Result<Config, ConfigError> {
        let file = self.file.as_ref().filter(|(path, required)| *required || path.exists());
        let file = file.map(|(path, _)| Layer::file(path)).transpose()?;
        let config = resolve(&self.below.iter().chain(&file).chain(&self.pinned).collect::<Vec<_>>())?;
        Ok(Config { is_replayed: self.is_replayed, ..config })
    }
}

impl Config {
    /// The same settings with one changed.
    pub(crate) fn with(&self, key: &str, value: Value) -> anyhow::Result<Self> {
        let mut table = Table::try_from(self)?;
        merge(&mut table, &Layer::value(String::new(), key, value).table);
        let config: Self = table.try_into()?;
        config.validate()?;
        Ok(Self { is_replayed: self.is_replayed, ..config })
    }
}

fn merge(below: &mut Table, above: &Table) {
    for (key, value) in above {
        match (below.get_mut(key), value) {
            (Some(Value::Table(below)), Value::Table(above)) => merge(below, above),
            _ => {
                below.insert(key.clone(), value.clone());
            }
        }
    }
}

fn resolve(layers: &[&Layer]) -> Result<Config, ConfigError> {
    let mut merged = Table::new();
    layers.iter().for_each(|layer| merge(&mut merged, &layer.table));
    let (key, message) = match serde_path_to_error::deserialize::<_, Config>(merged) {
        Ok(config) => match config.validate() {
            Ok(()) => return Ok(config),
            Err(Error::Invalid { key, problem }) => (key.clone(), format!("{key} {problem}")),
            Err(other) => (String::new(), other.to_string()),
        },
        Err(error) => (error.path().to_string(), describe(&error.path().to_string(), error.inner().message())),
    };
    // When two keys disagree, the one to mend is the one that was set last.
    let mentioned: Vec<String> = keys()
        .into_iter()
        .filter(|other| !message.contains("did you mean") && message.contains(other.as_str()))
        .collect();
    let place =
        layers.iter().rev().find_map(|layer| [&key].into_iter().chain(&mentioned).find_map(|key| layer.place_of(key)));
    let top = layers.last().map(|layer| layer.name().to_owned());
    Err(ConfigError(format!("{}: {message}", place.or(top).unwrap_or_default())))
}

/// serde's complaint in the words of a settings file.
fn describe(key: &str, complaint: &str) -> String {
    if complaint.starts_with("unknown field") {
        let without_indices: String = key.split(['[', ']']).step_by(2).collect();
        return format!("{key} is not a setting: did you mean {}?", keys::nearest(&without_indices));
    }
    let words = [
        ("f32", "a number"),
        ("u8", "a whole number up to 255"),
        ("u32", "a whole number from 0 to 4294967295"),
        ("u64", "a whole number, 0 or more"),
        ("usize", "a whole number, 0 or more"),
    ];
    let plain = words.iter().find_map(|(rust, plain)| {
        Some(format!("{}expected {plain}", complaint.strip_suffix(&format!("expected {rust}"))?))
    });
    format!("{key}: {}", plain.as_deref().unwrap_or(complaint))
}
