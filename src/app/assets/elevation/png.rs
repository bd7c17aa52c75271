//! Grey PNG pictures.

use std::{fs::File, io::BufReader, path::Path};

use anyhow::{Context, ensure};
use png::{BitDepth, ColorType, Decoder, Transformations};

use super::grid::{Grid, check_size};

const DAMAGED: &str = "the PNG is cut off or damaged";
/// Editors leave the channels of a grey a few 8-bit steps apart. This is a share of white.
const GREY_TOLERANCE: f32 = 4.01 / 255.0;

pub(super) fn read(path: &Path) -> anyhow::Result<Grid> {
    let mut decoder = Decoder::new(BufReader::new(File::open(path)?));
    // This looks up a palette, widens samples to 8 bits, and turns the transparent value into alpha.
    decoder.set_transformations(Transformations::EXPAND);
    let (columns, rows) = decoder.read_header_info().context(DAMAGED)?.size();
    check_size(columns as usize, rows as usize)?;
    let mut reader = decoder.read_info().context(DAMAGED)?;
    let mut bytes = vec![0; reader.output_buffer_size().context(DAMAGED)?];
    let frame = reader.next_frame(&mut bytes).context(DAMAGED)?;
    ensure!((frame.width, frame.height) == (columns, rows), DAMAGED);

    let (sample_bytes, decoded_white) = if frame.bit_depth == BitDepth::Sixteen { (2, 65535.0) } else { (1, 255.0) };
    let white = match reader.info().color_type {
        ColorType::Grayscale => ((1 << reader.info().bit_depth as u32) - 1) as f32,
        _ => decoded_white,
    };
    let channels = frame.color_type.samples();
    let pixels = || bytes.chunks_exact(channels * sample_bytes);
    let channel = |pixel: &[u8], index: usize| {
        let sample = &pixel[index * sample_bytes..][..sample_bytes];
        sample.iter().fold(0.0, |sum, &byte| sum * 256.0 + f32::from(byte))
    };
    let is_transparent = |pixel: &[u8]| channels.is_multiple_of(2) && channel(pixel, channels - 1) == 0.0;
    // Some terrain tools write an alpha channel and never fill it.
    let uses_alpha = !pixels().all(is_transparent);

    let value = |pixel: &[u8]| {
        if uses_alpha && is_transparent(pixel) {
            return Ok(f32::NAN);
        }
        let [red, green, blue] = if channels < 3 { [0; 3] } else { [0, 1, 2] }.map(|index| channel(pixel, index));
        ensure!(
            (red - green).abs().max((blue - green).abs()) <= GREY_TOLERANCE * decoded_white,
            "the picture is in colour, so its values are ambiguous: save it as grey"
        );
        Ok(green / (decoded_white / white))
    };
    Ok(Grid { columns: columns as usize, values: pixels().map(value).collect::<Result<_, _>>()?, white: Some(white) })
}
