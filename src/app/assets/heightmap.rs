//! Heightmap files, as a number of columns and rows of heights from 0 to 1.

use std::{fs, io::BufReader, path::Path};

use anyhow::{Context, bail, ensure};
use image::ImageDecoder;

/// Samples a side.
const MAX_SIDE: usize = 8193;

type Heights = (usize, Vec<f32>);

pub(super) fn load(path: &Path) -> anyhow::Result<Heights> {
    let bytes = fs::metadata(path)?.len();
    ensure!(bytes > 0, "the file is empty");
    match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
        Some("png") => png(path),
        Some("r16" | "raw") => raw(path, bytes as usize),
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

fn raw(path: &Path, bytes: usize) -> anyhow::Result<Heights> {
    let side = (bytes / 2).isqrt();
    check_size(side, side)?;
    ensure!(
        side * side * 2 == bytes,
        "{bytes} bytes is not a square of 16-bit samples: the file is cut off, 8-bit or not square"
    );
    Ok((side, fs::read(path)?.as_chunks().0.iter().map(|&sample| unit(u16::from_le_bytes(sample))).collect()))
}

fn open_exr(path: &Path) -> anyhow::Result<Heights> {
    const DAMAGED: &str = "the OpenEXR file is cut off or damaged";
    for header in exr::meta::MetaData::read_from_file(path, false).context(DAMAGED)?.headers {
        check_size(header.layer_size.width(), header.layer_size.height())?;
    }
    let layer = exr::prelude::read_first_flat_layer_from_file(path).context(DAMAGED)?.layer_data;
    let channels = &layer.channel_data.list;
    let named = |name: &str| channels.iter().find(|channel| channel.name.to_string().rsplit('.').next() == Some(name));
    let only = channels.first().filter(|_| channels.len() == 1);
    let channel = named("Y").or(named("R")).or(only).context("it has several channels, and none is named Y or R")?;
    let heights: Vec<f32> = channel.sample_data.values_as_f32().collect();
    // Half floats and lossy compression overshoot a little.
    if let Some(stray) = heights.iter().find(|height| !(-0.01..=1.01).contains(*height)) {
        bail!("it holds the height {stray}: scale its heights to run from 0 to 1, and set terrain.height");
    }
    Ok((layer.size.width(), heights.into_iter().map(|height| height.clamp(0.0, 1.0)).collect()))
}
