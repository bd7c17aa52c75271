//! One source of settings, which remembers where each of its keys was written.

use std::{fs::File, io::Read, path::Path};

use toml::{
    Table, Value,
    de::{DeTable, DeValue},
};

use super::{
    ConfigError,
    spelling::{Ambiguous, BACKSLASH_HINT, tidy},
};

/// Bytes.
const MAX_FILE_SIZE: u64 = 16 << 20;

#[derive(Clone, Debug)]
pub(crate) struct Layer {
    /// A file's name, or the `--set` as it was typed.
    name: String,
    /// `None` for a single value.
    text: Option<String>,
    pub table: Table,
}

fn line_at(text: &str, offset: usize) -> usize {
    text.bytes().take(offset).filter(|&byte| byte == b'\n').count() + 1
}

fn into_table(value: Value) -> Table {
    if let Value::Table(table) = value { table } else { Table::new() }
}

pub(super) fn read(path: &Path) -> Result<String, ConfigError> {
    let refuse = |problem: &dyn std::fmt::Display| ConfigError(format!("{}: {problem}", path.display()));
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_FILE_SIZE + 1).read_to_end(&mut bytes))
        .map_err(|error| refuse(&error))?;
    if bytes.len() as u64 > MAX_FILE_SIZE {
        return Err(refuse(&"the file is past the limit of 16 MiB"));
    }
    String::from_utf8(bytes)
        .map_err(|error| refuse(&format_args!("save the file as UTF-8, which TOML requires ({error})")))
}

impl Layer {
    pub fn parse(name: &str, text: String) -> Result<Self, ConfigError> {
        let table = text.parse().map_err(|error: toml::de::Error| {
            let line = line_at(&text, error.span().map_or(0, |span| span.start));
            let quoted: String = text.lines().nth(line - 1).unwrap_or_default().trim().chars().take(80).collect();
            let hint = if quoted.contains('\\') { format!(": {BACKSLASH_HINT}") } else { String::new() };
            ConfigError(format!("{name}:{line}: {}, in {quoted:?}{hint}", error.message()))
        })?;
        Ok(Self { name: name.to_owned(), text: Some(text), table })
    }

    pub fn file(path: &Path) -> Result<Self, ConfigError> {
        let text = read(path)?;
        let layer = Self::parse(&path.display().to_string(), text.clone())?;
        let typed = DeTable::parse(&text).ok().map(|table| DeValue::Table(table.into_inner()));
        let mut value = Value::Table(layer.table.clone());
        tidy("", &mut value, typed.as_ref(), path.parent().unwrap_or(path)).map_err(|Ambiguous { key, problem }| {
            ConfigError(format!("{}: {key} {problem}", layer.place_of(&key).unwrap_or_else(|| layer.name.clone())))
        })?;
        Ok(Self { table: into_table(value), ..layer })
    }

    /// `KEY=VALUE`, where the value is TOML or a bare string.
    pub fn assignment(assignment: &str) -> Result<Self, ConfigError> {
        let name = format!("--set {assignment}");
        let Some((key, value)) = assignment.split_once('=').filter(|(key, _)| key.split('.').count() < 8) else {
            return Err(ConfigError(format!("{name}: write it as KEY=VALUE, such as tiers.full_radius=20")));
        };
        let (key, text) = (key.trim(), value.trim());
        let mut value = text.parse().unwrap_or_else(|_| Value::from(text));
        let typed = DeValue::parse(text).ok();
        tidy(key, &mut value, typed.as_ref().map(AsRef::as_ref), Path::new(""))
            .map_err(|Ambiguous { key, problem }| ConfigError(format!("{name}: {key} {problem}")))?;
        Ok(Self::value(name, key, value))
    }

    pub fn value(name: String, key: &str, value: Value) -> Self {
        let nested =
            key.rsplit('.').fold(value, |inner, part| Table::from_iter([(part.trim().to_owned(), inner)]).into());
        Self { name, text: None, table: into_table(nested) }
    }

    /// `file:line` of a key such as `blasts[2].radius`, if this layer sets it. Of an array's entry,
    /// any part will do, since an array replaces the one below it.
    pub fn place_of(&self, key: &str) -> Option<String> {
        let array_or_key = key.split('[').next()?;
        super::lookup(&self.table, array_or_key)?;
        let Some(text) = &self.text else { return Some(self.name.clone()) };
        let root = DeValue::Table(DeTable::parse(text).ok()?.into_inner());
        let (mut value, mut offset) = (&root, 0);
        for part in key.split(['.', '[']) {
            let found = match part.strip_suffix(']').and_then(|index| index.parse::<usize>().ok()) {
                Some(index) => value.get(index),
                None => value.get(part),
            };
            let Some(found) = found else { break };
            (value, offset) = (found.get_ref(), found.span().start);
        }
        Some(format!("{}:{}", self.name, line_at(text, offset)))
    }

    pub fn name(&self) -> &str {
        &self.name
    }
}
