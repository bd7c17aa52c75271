//! Esri ASCII grids: a header of names and numbers, then the heights from the north-west.

use std::{collections::HashMap, fs, io::Read, path::Path};

use anyhow::{Context, ensure};
use glam::DVec2;

use super::heightmap::{Heightmap, MAX_SIDE, check_size, metres_per_degree};

/// Ample for a number and its spaces.
const BYTES_PER_SAMPLE: usize = 24;
/// The file does not name its units. A cell under this is in degrees, since none is so few metres.
const SMALLEST_CELL: f64 = 0.01;

pub(super) fn load(path: &Path) -> anyhow::Result<Heightmap> {
    // The header alone first, so that an oversized grid is refused before it is read.
    let mut head = Vec::new();
    fs::File::open(path)?.take(1024).read_to_end(&mut head)?;
    let head = String::from_utf8_lossy(&head).to_lowercase();
    let words: Vec<&str> = head.trim_start_matches('\u{feff}').split_whitespace().collect();
    let is_name = |word: &str| word.starts_with(char::is_alphabetic) && word.parse::<f64>().is_err();
    let header: HashMap<&str, &str> =
        words.chunks_exact(2).take_while(|pair| is_name(pair[0])).map(|pair| (pair[0], pair[1])).collect();
    let number = |names: &[&str]| {
        let text = names.iter().find_map(|name| header.get(name));
        parse(text.with_context(|| format!("its header has no {}: it is cut off, or no Esri ASCII grid", names[0]))?)
    };
    let (columns, rows) = (number(&["ncols"])? as usize, number(&["nrows"])? as usize);
    check_size(columns, rows)?;
    let mut spacing = DVec2::new(number(&["cellsize", "dx"])?, number(&["cellsize", "dy"])?);
    if spacing.max_element() < SMALLEST_CELL {
        spacing *= metres_per_degree(number(&["yllcorner", "yllcenter"])? + spacing.y * rows as f64 / 2.0)?;
    }
    let no_data = header.get("nodata_value").map_or(Ok(-9999.0), |text| parse(text))?;

    let most_bytes = MAX_SIDE * MAX_SIDE * BYTES_PER_SAMPLE;
    ensure!(fs::metadata(path)?.len() <= most_bytes as u64, "it is past the limit of {most_bytes} bytes");
    let text = fs::read_to_string(path)?;
    let numbers = text.split_whitespace().skip(2 * header.len());
    let samples = numbers.map(|text| Ok(parse(text)? as f32)).collect::<anyhow::Result<Vec<f32>>>()?;
    ensure!(samples.len() >= columns * rows, "it is cut off after {} of {columns} x {rows} heights", samples.len());
    ensure!(samples.len() == columns * rows, "it has {} heights, more than its {columns} x {rows}", samples.len());
    Heightmap::in_metres(columns, samples, Some(spacing), Some(no_data as f32))
}

/// ArcGIS writes a decimal comma where the system's language has one.
fn parse(text: &str) -> anyhow::Result<f64> {
    let number = text.parse().or_else(|_| text.replace(',', ".").parse());
    number.ok().with_context(|| format!("{:?} is not a number", text.chars().take(40).collect::<String>()))
}
