//! Heightmap files, as a number of columns and rows of heights from 0 to 1.

use std::{collections::BTreeSet, fs, io::BufReader, path::Path};

use anyhow::{Context, bail, ensure};
use image::ImageDecoder;

use crate::config::ByteOrder;

/// Samples a side.
const MAX_SIDE: usize = 8193;

type Heights = (usize, Vec<f32>);

pub(super) fn load(path: &Path, byte_order: Option<ByteOrder>) -> anyhow::Result<Heights> {
    let bytes = fs::metadata(path)?.len();
    ensure!(bytes > 0, "the file is empty");
    match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
        Some("png") => png(path),
        Some("r16" | "raw") => raw(path, bytes as usize, byte_order),
        Some("exr") => open_exr(path),
        _ => bail!("a heightmap must be a .png, .r16, .raw or .exr file"),
    }
}

fn check_size(columns: usize, rows: usize) -> anyhow::Result<()> {
    ensure!(columns.max(rows) <= MAX_SIDE, "{columns} x {rows} samples is past the limit of {MAX_SIDE} a side");
    Ok(())
}

fn unit(sample: u16) -> f32 {
    f32::from(sample) / f32::from(u16::MAX)
}

fn png(path: &Path) -> anyhow::Result<Heights> {
    const DAMAGED: &str = "the PNG is cut off or damaged";
    let decoder = image::codecs::png::PngDecoder::new(BufReader::new(fs::File::open(path)?)).context(DAMAGED)?;
    let (columns, rows) = decoder.dimensions();
    check_size(columns as usize, rows as usize)?;
    let picture = image::DynamicImage::from_decoder(decoder).context(DAMAGED)?.into_rgb16();
    // Editors leave channels a few 8-bit steps apart.
    let is_grey =
        |&image::Rgb([red, green, blue]): &image::Rgb<u16>| red.abs_diff(green).max(blue.abs_diff(green)) <= 4 * 257;
    ensure!(picture.pixels().all(is_grey), "the picture is in colour, so its heights are ambiguous: save it as grey");
    Ok((columns as usize, picture.pixels().map(|pixel| unit(pixel[1])).collect()))
}

fn raw(path: &Path, bytes: usize, byte_order: Option<ByteOrder>) -> anyhow::Result<Heights> {
    let side = (bytes / 2).isqrt();
    check_size(side, side)?;
    ensure!(
        side * side * 2 == bytes,
        "{bytes} bytes is not a square of 16-bit samples: the file is cut off, 8-bit or not square"
    );
    let file = fs::read(path)?;
    let samples = file.as_chunks().0;
    // Swapped bytes turn the finest detail into the coarsest, so neighbours differ far more.
    let roughness = |decode: fn([u8; 2]) -> u16| -> u64 {
        samples.windows(2).map(|pair| u64::from(decode(pair[0]).abs_diff(decode(pair[1])))).sum()
    };
    ensure!(
        byte_order.is_some() || roughness(u16::from_le_bytes) <= 4 * roughness(u16::from_be_bytes),
        "it is far smoother in big-endian byte order than in the usual one: set terrain.byte_order to \"big\" or \"little\""
    );
    let decode = if byte_order == Some(ByteOrder::Big) { u16::from_be_bytes } else { u16::from_le_bytes };
    Ok((side, samples.iter().map(|&sample| unit(decode(sample))).collect()))
}

fn open_exr(path: &Path) -> anyhow::Result<Heights> {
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
    let heights: Vec<f32> = channel.sample_data.values_as_f32().collect();
    // Half floats and lossy compression overshoot a little.
    if let Some(stray) = heights.iter().find(|height| !(-0.01..=1.01).contains(*height)) {
        bail!("it holds the height {stray}: scale its heights to run from 0 to 1, and set terrain.height");
    }
    Ok((part.size.width(), heights.into_iter().map(|height| height.clamp(0.0, 1.0)).collect()))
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
