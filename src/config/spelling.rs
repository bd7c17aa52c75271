//! The ways in which people write a value that TOML's types would refuse or misread.

use std::{collections::BTreeMap, path::Path, sync::LazyLock};

use toml::{Value, de::DeValue};

use super::{keys::lookup, scenes::DEFAULTS};

#[derive(Clone, Copy)]
enum Kind {
    Whole,
    Switch,
    /// One of a few words.
    Name,
    Path,
}

/// Those that the type of a default does not give away.
const KINDS: [(&str, Kind); 14] = [
    ("pours.count", Kind::Whole),
    ("stacks.count", Kind::Whole),
    ("rocks.placed.colour", Kind::Whole),
    ("brick_walls.colour", Kind::Whole),
    ("terrain.shape", Kind::Name),
    ("terrain.byte_order", Kind::Name),
    ("graphics.quality", Kind::Name),
    ("graphics.present_mode", Kind::Name),
    ("gravity.method", Kind::Name),
    ("rocks.placed.shape", Kind::Name),
    ("terrain.heightmap", Kind::Path),
    ("terrain.fit", Kind::Name),
    ("rocks.mask", Kind::Path),
    ("rocks.meshes", Kind::Path),
];

static KIND_OF_KEY: LazyLock<BTreeMap<String, Kind>> = LazyLock::new(|| {
    let defaults = DEFAULTS.parse().expect("the embedded defaults are TOML");
    let by_default = super::keys().into_iter().filter_map(|key| match lookup(&defaults, &key)? {
        Value::Integer(_) => Some((key, Kind::Whole)),
        Value::Boolean(_) => Some((key, Kind::Switch)),
        _ => None,
    });
    by_default.chain(KINDS.map(|(key, kind)| (key.to_owned(), kind))).collect()
});

/// Above this a float skips whole numbers.
const LARGEST_EXACT: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;

/// A value that could mean two things.
pub(super) struct Ambiguous {
    pub key: String,
    pub problem: String,
}

/// Rewrites the value of `key`, and all inside it, as a clean file would have it. `typed` is the
/// same value as it was typed. Paths become absolute from `folder`, so that they mean the same when
/// printed or recorded.
pub(super) fn tidy(key: &str, value: &mut Value, typed: Option<&DeValue>, folder: &Path) -> Result<(), Ambiguous> {
    let refuse = |problem: String| Err(Ambiguous { key: key.to_owned(), problem });
    match (KIND_OF_KEY.get(key), &mut *value) {
        (_, Value::Table(table)) => {
            for (name, inner) in table {
                let key = if key.is_empty() { name.clone() } else { format!("{key}.{name}") };
                tidy(&key, inner, typed.and_then(|typed| typed.get(name.as_str())).map(AsRef::as_ref), folder)?;
            }
        }
        (_, Value::Array(entries)) => {
            for (index, entry) in entries.iter_mut().enumerate() {
                tidy(key, entry, typed.and_then(|typed| typed.get(index)).map(AsRef::as_ref), folder)?;
            }
        }
        (Some(Kind::Whole), &mut Value::Float(number)) if number.fract() == 0.0 && number.abs() < LARGEST_EXACT => {
            if typed.and_then(DeValue::as_float).is_some_and(|typed| typed.as_str().ends_with(".000")) {
                return refuse(format!("({number}.000) could mean two numbers: write {number} or {number}000"));
            }
            *value = Value::Integer(number as i64);
        }
        (Some(Kind::Switch), Value::String(word)) => {
            if let Ok(switch) = word.to_lowercase().parse() {
                *value = Value::Boolean(switch);
            }
        }
        (Some(Kind::Name), Value::String(word)) => *word = word.to_lowercase(),
        (Some(Kind::Path), Value::String(text)) => {
            let path = folder.join(&*text);
            // In double quotes, the `\t` of "maps\terrain.png" is a tab.
            if text.contains(char::is_control) && !path.exists() {
                return refuse(format!("({text:?}) holds an escape: {BACKSLASH_HINT}"));
            }
            if let Ok(absolute) = std::path::absolute(path) {
                *text = absolute.to_string_lossy().into_owned();
            }
        }
        _ => {}
    }
    Ok(())
}

pub(super) const BACKSLASH_HINT: &str = "put a path with backslashes in single quotes, or use forward slashes";
