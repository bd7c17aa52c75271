//! OpenEXR heightmaps.

use std::{collections::BTreeSet, path::Path};

use anyhow::Context;

use super::heightmap::{Heightmap, check_size};
use crate::config::Fit;

pub(super) fn load(path: &Path, fit: Fit) -> anyhow::Result<Heightmap> {
    const DAMAGED: &str = "the OpenEXR file is cut off or damaged";
    // Each channel's name, with that of its part in front.
    let mut names = Vec::new();
    for header in exr::meta::MetaData::read_from_file(path, false).context(DAMAGED)?.headers {
        check_size(header.layer_size.width(), header.layer_size.height())?;
        let part = header.own_attributes.layer_name.map(|name| format!("{name}.")).unwrap_or_default();
        names.extend(header.channels.list.iter().map(|channel| format!("{part}{}", channel.name)));
    }
    let chosen = height_channel(&names)?;
    let parts = exr::prelude::read_all_flat_layers_from_file(path).context(DAMAGED)?.layer_data;
    let mut channels = parts.iter().flat_map(|part| part.channel_data.list.iter().map(move |channel| (part, channel)));
    let (part, channel) = channels.nth(chosen).context(DAMAGED)?;
    Heightmap::of_floats(part.size.width(), channel.sample_data.values_as_f32().collect(), None, fit)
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
