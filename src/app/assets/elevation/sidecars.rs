//! The files beside a raster that describe it.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, bail, ensure};
use glam::DAffine2;

use super::{
    crs::Vertical,
    metadata::{Metadata, parse_number},
    wkt,
};

/// Ample for the histograms and tables that GDAL may add.
const MAX_BYTES: u64 = 16 << 20;

/// Those that exist.
pub fn paths(raster: &Path) -> Vec<PathBuf> {
    [auxiliary(raster), world_file(raster), projection(raster), mask(raster)].into_iter().flatten().collect()
}

/// Adds to what the raster itself says. As in GDAL, an .aux.xml file overrules it, and the others fill its gaps.
pub(super) fn complete(own: Metadata, raster: &Path) -> anyhow::Result<Metadata> {
    let mut metadata = read(auxiliary(raster), parse_auxiliary)?.or(own);
    if metadata.transform.is_none() {
        metadata = metadata.or(read(world_file(raster), parse_world_file)?);
    }
    Ok(metadata.or(read(projection(raster), |text| Ok(wkt::parse(text).into()))?))
}

/// A TIFF that is zero where the raster has no data.
pub(super) fn mask(raster: &Path) -> Option<PathBuf> {
    existing(&raster.with_added_extension("_"), "msk")
}

fn auxiliary(raster: &Path) -> Option<PathBuf> {
    existing(&raster.with_added_extension("_"), "aux.xml")
}

fn projection(raster: &Path) -> Option<PathBuf> {
    existing(raster, "prj")
}

/// For `a.png` that is `a.pgw`, `a.pngw` or `a.wld`.
fn world_file(raster: &Path) -> Option<PathBuf> {
    let extension = raster.extension()?.to_str()?.to_lowercase();
    let (first, last) = (extension.chars().next()?, extension.chars().last()?);
    [format!("{first}{last}w"), format!("{extension}w"), "wld".into()].iter().find_map(|other| existing(raster, other))
}

/// `path` with this extension in place of its own, in lower or upper case.
fn existing(path: &Path, extension: &str) -> Option<PathBuf> {
    let cases = [extension.to_owned(), extension.to_uppercase()];
    cases.into_iter().map(|extension| path.with_extension(extension)).find(|path| path.is_file())
}

fn read(path: Option<PathBuf>, parse: fn(&str) -> anyhow::Result<Metadata>) -> anyhow::Result<Metadata> {
    let Some(path) = path else { return Ok(Metadata::default()) };
    let attempt = || {
        ensure!(fs::metadata(&path)?.len() <= MAX_BYTES, "it is past the limit of 16 MiB");
        match String::from_utf8_lossy(&fs::read(&path)?).trim_start_matches('\u{feff}').trim() {
            "" => Ok(Metadata::default()),
            text => parse(text),
        }
    };
    attempt().with_context(|| path.display().to_string())
}

fn parse_world_file(text: &str) -> anyhow::Result<Metadata> {
    let numbers = text.split_whitespace().map(parse_number).collect::<anyhow::Result<Vec<_>>>()?;
    let columns = numbers.first_chunk().context("a world file needs six numbers")?;
    Ok(Metadata { transform: Some(DAffine2::from_cols_array(columns)), ..Metadata::default() })
}

fn parse_auxiliary(text: &str) -> anyhow::Result<Metadata> {
    let document = roxmltree::Document::parse(text)?;
    let dataset = document.root_element();
    let band =
        dataset.children().find(|node| node.has_tag_name("PAMRasterBand") && node.attribute("band") == Some("1"));
    let of_dataset = |name: &str| dataset.children().find(|node| node.has_tag_name(name))?.text();
    let of_band = |name: &str| band?.children().find(|node| node.has_tag_name(name))?.text();
    let transform = |text: &str| match text.split(',').map(parse_number).collect::<anyhow::Result<Vec<_>>>()?[..] {
        [x, column_x, row_x, y, column_y, row_y] => {
            Ok(DAffine2::from_cols_array(&[column_x, column_y, row_x, row_y, x, y]))
        }
        _ => bail!("its GeoTransform needs six numbers"),
    };
    let metadata = Metadata {
        no_data: of_band("NoDataValue").map(parse_number).transpose()?.map(|value| value as f32),
        scale: of_band("Scale").map(parse_number).transpose()?,
        vertical: of_band("UnitType").and_then(Vertical::named),
        transform: of_dataset("GeoTransform").map(transform).transpose()?,
        horizontal: None,
    };
    Ok(metadata.or(of_dataset("SRS").map(wkt::parse).unwrap_or_default().into()))
}
