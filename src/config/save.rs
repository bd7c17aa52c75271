//! Writes changed settings into the user's file, and leaves the rest of it as it is.

use std::{io::Write, path::Path};

use anyhow::Context;
use atomic_write_file::AtomicWriteFile;
use toml_edit::{DocumentMut, Item};

/// `changes` are keys of the form `section.name`. The file is replaced whole or not at all.
pub(crate) fn save<'a>(
    path: &Path,
    changes: impl IntoIterator<Item = (&'a str, &'a toml::Value)>,
) -> anyhow::Result<()> {
    // Through a link, so that the link stays one.
    let path = &path.canonicalize().or_else(|_| std::path::absolute(path))?;
    let before = if path.exists() { super::layer::read(path)? } else { String::new() };
    let mut document: DocumentMut = before.parse().with_context(|| format!("mend {} first", path.display()))?;
    for (key, value) in changes {
        let (section, name) = key.split_once('.').context("a setting has a section")?;
        let table = document
            .entry(section)
            .or_insert_with(toml_edit::table)
            .as_table_like_mut()
            .with_context(|| format!("{section} is not a table"))?;
        let mut value: toml_edit::Value = value.to_string().parse()?;
        match table.get_mut(name).and_then(Item::as_value_mut) {
            Some(old) => {
                *value.decor_mut() = old.decor().clone();
                *old = value;
            }
            None => {
                table.insert(name, value.into());
            }
        }
    }
    let mut after = document.to_string();
    if before.contains("\r\n") {
        after = after.replace("\r\n", "\n").replace('\n', "\r\n");
    }

    let mut file = AtomicWriteFile::open(path)?;
    file.write_all(after.as_bytes())?;
    Ok(file.commit()?)
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    fn saved(before: Option<&str>) -> anyhow::Result<String> {
        let folder = tempfile::tempdir()?;
        let path = folder.path().join("my.toml");
        before.map(|text| fs::write(&path, text)).transpose()?;
        save(&path, [("tiers.full_radius", &20.5.into()), ("wind.strength", &2.0.into())])?;
        Ok(fs::read_to_string(path)?)
    }

    #[test]
    fn comments_order_and_line_ends_are_kept() {
        let before = "# mine\r\nwind = { direction = 5 }\r\n[tiers]\r\n# near\r\nfull_radius = 12 # metres\r\nhysteresis = 1\r\n";
        let after = saved(Some(before)).unwrap();
        assert!(after.starts_with("# mine\r\nwind = { direction = 5"), "{after}");
        assert!(
            after.ends_with(
                "strength = 2.0 }\r\n[tiers]\r\n# near\r\nfull_radius = 20.5 # metres\r\nhysteresis = 1\r\n"
            ),
            "{after}"
        );
    }

    #[test]
    fn a_missing_file_is_created_and_a_broken_one_refused() {
        assert_eq!(saved(None).unwrap(), "[tiers]\nfull_radius = 20.5\n\n[wind]\nstrength = 2.0\n");
        assert!(saved(Some("[tiers")).is_err());
    }
}
