//! Esri ASCII grids: a header of names and numbers, then the heights from the north-west.

use std::{collections::HashMap, fs, io::Read, path::Path};

use anyhow::{Context, ensure};
use glam::{DAffine2, DVec2};

use super::{
    grid::{Grid, MAX_SIDE, check_size},
    metadata::{Metadata, parse_number},
};

/// Ample for a number and its spaces.
const BYTES_PER_SAMPLE: usize = 24;
/// The format's marker, where the header names none.
const DEFAULT_NO_DATA: f64 = -9999.0;

pub(super) fn read(path: &Path) -> anyhow::Result<(Grid, Metadata)> {
    // The header alone first, so that an oversized grid is refused before it is read.
    let mut head = Vec::new();
    fs::File::open(path)?.take(1024).read_to_end(&mut head)?;
    let head = String::from_utf8_lossy(&head).to_lowercase();
    let words: Vec<&str> = head.trim_start_matches('\u{feff}').split_whitespace().collect();
    let is_name = |word: &str| word.starts_with(char::is_alphabetic) && parse_number(word).is_err();
    let header: HashMap<&str, &str> =
        words.chunks_exact(2).take_while(|pair| is_name(pair[0])).map(|pair| (pair[0], pair[1])).collect();
    let optional = |names: &[&str]| names.iter().find_map(|name| header.get(name)).copied().map(parse_number);
    let number = |names: &[&str]| {
        optional(names)
            .with_context(|| format!("its header has no {}: it is cut off, or no Esri ASCII grid", names[0]))?
    };
    let (columns, rows) = (number(&["ncols"])? as usize, number(&["nrows"])? as usize);
    check_size(columns, rows)?;
    let cell = DVec2::new(number(&["cellsize", "dx"])?, number(&["cellsize", "dy"])?);
    let west = optional(&["xllcorner", "xllcenter"]).transpose()?.unwrap_or(0.0);
    let south = optional(&["yllcorner", "yllcenter"]).transpose()?.unwrap_or(0.0);
    let north_west = DVec2::new(west, south + cell.y * rows as f64);
    let metadata = Metadata {
        no_data: Some(optional(&["nodata_value"]).transpose()?.unwrap_or(DEFAULT_NO_DATA) as f32),
        transform: Some(DAffine2::from_scale_angle_translation(cell.with_y(-cell.y), 0.0, north_west)),
        ..Metadata::default()
    };

    let most_bytes = MAX_SIDE * MAX_SIDE * BYTES_PER_SAMPLE;
    ensure!(fs::metadata(path)?.len() <= most_bytes as u64, "it is past the limit of {most_bytes} bytes");
    let text = fs::read_to_string(path)?;
    let numbers = text.split_whitespace().skip(2 * header.len());
    let values = numbers.map(|text| Ok(parse_number(text)? as f32)).collect::<anyhow::Result<Vec<f32>>>()?;
    ensure!(values.len() >= columns * rows, "it is cut off after {} of {columns} x {rows} heights", values.len());
    ensure!(values.len() == columns * rows, "it has {} heights, more than its {columns} x {rows}", values.len());
    Ok((Grid { columns, values, white: None }, metadata))
}
