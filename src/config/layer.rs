//! One source of settings, which remembers where each of its keys was written.

use std::{fs::File, io::Read, path::Path};

use toml::{
    Table, Value,
    de::{DeTable, DeValue},
};

use super::ConfigError;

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
            let hint = if quoted.contains('\\') { ": put a path with backslashes in single quotes" } else { "" };
            ConfigError(format!("{name}:{line}: {}, in {quoted:?}{hint}", error.message()))
        })?;
        Ok(Self { name: name.to_owned(), text: Some(text), table })
    }

    pub fn file(path: &Path) -> Result<Self, ConfigError> {
        Ok(Self::parse(&path.display().to_string(), read(path)?)?.relative_to(path.parent().unwrap_or(path)))
    }

    /// `KEY=VALUE`, where the value is TOML or a bare string.
    pub fn assignment(assignment: &str) -> Result<Self, ConfigError> {
        let name = format!("--set {assignment}");
        let Some((key, value)) = assignment.split_once('=').filter(|(key, _)| key.split('.').count() < 8) else {
            return Err(ConfigError(format!("{name}: write it as KEY=VALUE, such as tiers.full_radius=20")));
        };
        let value = value.trim().parse().unwrap_or_else(|_| Value::from(value.trim()));
        Ok(Self::value(name, key, value).relative_to(Path::new("")))
    }

    pub fn value(name: String, key: &str, value: Value) -> Self {
        let nested =
            key.rsplit('.').fold(value, |inner, part| Table::from_iter([(part.trim().to_owned(), inner)]).into());
        Self { name, text: None, table: nested.as_table().cloned().unwrap_or_default() }
    }

    /// Makes its paths absolute, so that they mean the same when printed or recorded.
    fn relative_to(mut self, folder: &Path) -> Self {
        for (section, key) in [("terrain", "heightmap"), ("rocks", "meshes")] {
            let paths = match self.table.get_mut(section).and_then(|section| section.get_mut(key)) {
                Some(Value::Array(paths)) => paths.as_mut_slice(),
                other => other.map(std::slice::from_mut).unwrap_or_default(),
            };
            for path in paths {
                if let Some(Ok(absolute)) = path.as_str().map(|relative| std::path::absolute(folder.join(relative))) {
                    *path = absolute.to_string_lossy().as_ref().into();
                }
            }
        }
        self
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
