//! Raster files, read as GDAL reads them. `docs/configuration.md` says what each format may hold.

mod bands;
mod crs;
mod esri;
mod geokeys;
mod geotiff;
mod grid;
mod metadata;
mod openexr;
mod png;
mod raw;
mod sidecars;
mod voids;
mod wkt;

use std::{fs, path::Path};

use anyhow::{Context, bail, ensure};
pub(super) use grid::Grid;
pub(super) use metadata::Metadata;
pub(super) use sidecars::paths as sidecar_paths;

use crate::config::ByteOrder;

/// The samples with north up, and what the file and those beside it say about them.
pub(super) fn read(path: &Path, byte_order: Option<ByteOrder>) -> anyhow::Result<(Grid, Metadata)> {
    ensure!(fs::metadata(path)?.len() > 0, "the file is empty");
    let (mut grid, own) = match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
        Some("png") => (png::read(path)?, Metadata::default()),
        Some("r16" | "raw") => (raw::read(path, byte_order)?, Metadata::default()),
        Some("exr") => (openexr::read(path)?, Metadata::default()),
        Some("tif" | "tiff") => geotiff::read(path)?,
        Some("asc") => esri::read(path)?,
        _ => bail!("it must be a .png, .r16, .raw, .exr, .tif or .asc file"),
    };
    let metadata = sidecars::complete(own, path)?;

    grid.mark_no_data(metadata.no_data);
    if let Some(mask) = sidecars::mask(path) {
        let hide = |(mask, _): (Grid, _)| grid.hide(&mask.values);
        geotiff::read(&mask).and_then(hide).with_context(|| mask.display().to_string())?;
    }
    ensure!(grid.range().is_some(), "it is empty: every sample is marked as no data");

    if let Some(transform) = metadata.transform {
        let (area, across) = (transform.matrix2.determinant(), transform.matrix2.x_axis);
        ensure!(area.is_normal(), "its cells have no size");
        // North is up when columns run east and rows run south, which makes the area negative.
        if across.x < 0.0 {
            grid.flip_columns();
        }
        if (area > 0.0) != (across.x < 0.0) {
            grid.flip_rows();
        }
    }
    Ok((grid, metadata))
}
