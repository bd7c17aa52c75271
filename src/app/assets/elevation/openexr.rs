//! OpenEXR pictures.

use std::{collections::BTreeSet, fs::File, io::Read, path::Path};

use anyhow::{Context, anyhow};
use exr::error::Error;

use super::grid::{Grid, check_size};

const DAMAGED: &str = "the OpenEXR file is cut off or damaged";

pub(super) fn read(path: &Path) -> anyhow::Result<Grid> {
    let explain = |error: Error| match unknown_compression(path) {
        Some(name) => anyhow!("its compression, {name}, cannot be read: save it with ZIP or PIZ"),
        None if matches!(error, Error::NotSupported(_)) => anyhow!(error),
        None => anyhow!(error).context(DAMAGED),
    };
    // Each channel's name, with that of its part in front.
    let mut names = Vec::new();
    for header in exr::meta::MetaData::read_from_file(path, false).map_err(explain)?.headers {
        for size in [header.layer_size, header.shared_attributes.display_window.size] {
            check_size(size.width(), size.height())?;
        }
        let part = header.own_attributes.layer_name.map(|name| format!("{name}.")).unwrap_or_default();
        names.extend(header.channels.list.iter().map(|channel| format!("{part}{}", channel.name)));
    }
    let chosen = height_channel(&names)?;
    let image = exr::prelude::read_all_flat_layers_from_file(path).map_err(explain)?;
    let parts = image.layer_data.iter();
    let mut channels = parts.flat_map(|part| part.channel_data.list.iter().map(move |channel| (part, channel)));
    let (part, channel) = channels.nth(chosen).context(DAMAGED)?;

    // The picture is the display window. The file stores only the data window, and the rest is black.
    let display = image.attributes.display_window;
    let (columns, rows) = (display.size.width(), display.size.height());
    let left = i64::from(part.attributes.layer_position.x()) - i64::from(display.position.x());
    let top = i64::from(part.attributes.layer_position.y()) - i64::from(display.position.y());
    let mut values = vec![0.0; columns * rows];
    for (index, value) in channel.sample_data.values_as_f32().enumerate() {
        let (column, row) = (left + (index % part.size.width()) as i64, top + (index / part.size.width()) as i64);
        if (0..columns as i64).contains(&column) && (0..rows as i64).contains(&row) {
            values[row as usize * columns + column as usize] = value;
        }
    }
    Ok(Grid { columns, values, white: None })
}

/// The header's compression, if it is newer than the exr crate, which calls such a file invalid.
fn unknown_compression(path: &Path) -> Option<String> {
    const ATTRIBUTE: &[u8] = b"compression\0compression\0\x01\0\0\0";
    let mut header = Vec::new();
    File::open(path).ok()?.take(1 << 20).read_to_end(&mut header).ok()?;
    match header.windows(ATTRIBUTE.len() + 1).find_map(|window| window.strip_prefix(ATTRIBUTE))?[0] {
        ..=9 => None,
        10 | 11 => Some("HTJ2K".into()),
        13 => Some("Zstandard (ZSTD)".into()),
        other => Some(format!("number {other}")),
    }
}

/// The index of the only channel, or of the grey or red one of the file's main picture.
fn height_channel(names: &[String]) -> anyhow::Result<usize> {
    let find = |name: &str| names.iter().position(|other| other == name);
    let layer_of = |name: &str| name[..name.rfind('.').map_or(0, |dot| dot + 1)].to_owned();
    let picture_in = |layer: &String| {
        // Beside an X, a layer's Y is part of a vector, such as a normal.
        let is_vector = !layer.is_empty() && find(&format!("{layer}X")).is_some();
        find(&format!("{layer}Y")).filter(|_| !is_vector).or(find(&format!("{layer}R")))
    };
    let mut layers: BTreeSet<String> = names.iter().map(|name| layer_of(name)).collect();
    layers.retain(|layer| picture_in(layer).is_some());
    // Blender calls its finished picture Combined.
    let is_main = |layer: &String| layer.is_empty() || layer.ends_with("Combined.");
    if layers.iter().any(is_main) {
        layers.retain(is_main);
    }
    match (names.len(), layers.len()) {
        (1, _) => Some(0),
        (_, 1) => layers.first().and_then(picture_in),
        _ => None,
    }
    .with_context(|| format!("it is not plain which of {} holds the heights: save that one alone", names.join(", ")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_heights_are_in_the_main_picture_and_never_in_a_normal() {
        let cases = [
            ("height", Some("height")),
            ("A B G R", Some("R")),
            ("A Y", Some("Y")),
            ("N.X N.Y N.Z R G B", Some("R")),
            ("View.AO.R View.Combined.R View.Normal.X View.Normal.Y", Some("View.Combined.R")),
            ("ground.A ground.Y", Some("ground.Y")),
            ("N.X N.Y N.Z", None),
            ("flow.R height.R", None),
        ];
        for (names, expected) in cases {
            let names: Vec<_> = names.split(' ').map(String::from).collect();
            assert_eq!(height_channel(&names).ok().map(|index| &*names[index]), expected, "{names:?}");
        }
    }
}
