//! The ground and the mask of rocks that raster files make.

use std::path::Path;

use anyhow::{Context, ensure};
use glam::Vec2;

use super::elevation::{self, Grid, Metadata};
use crate::{
    Ground, Raster,
    app::{output::warn, refuse_unless_replayed},
    config::{Config, Fit, Terrain},
};

/// Values that files commonly use for no data without saying so.
const USUAL_MARKERS: [f32; 5] = [-9999.0, -32767.0, -32768.0, -99_999.0, -999_999.0];

pub(super) fn ground(path: &Path, config: &Config) -> anyhow::Result<Ground> {
    let (terrain, size) = (&config.terrain, config.world.size);
    let (mut grid, metadata) = elevation::read(path, terrain.byte_order)?;
    if let Some([lowest, _]) = grid.range().filter(|[lowest, _]| USUAL_MARKERS.contains(lowest)) {
        warn(format_args!(
            "the heightmap's lowest value, {lowest}, is read as a height. If it means no data, say so in the file, \
             as `gdal_edit -a_nodata {lowest}` does"
        ));
    }
    grid.fill_voids();
    let gaps = Vec2::new(grid.columns as f32, grid.rows() as f32) - 1.0;
    let cell_size = match terrain.fit {
        Fit::Stretch => {
            stretch(&mut grid, &metadata, terrain);
            None
        }
        Fit::Metres => keep_scale(&mut grid, &metadata, config)?,
    };

    let extent = cell_size.map_or(Vec2::splat(size), |cell_size| cell_size * gaps);
    if extent.max_element() > size * 1.001 {
        warn(format_args!(
            "the heightmap measures {:.0} x {:.0} m and the world {size} m a side, so only its middle is used: \
             raise world.size, or set terrain.fit = \"stretch\"",
            extent.x, extent.y
        ));
    }
    let finest = (extent / gaps).min_element().max(*Ground::cell_sizes(size).start());
    if finest <= terrain.cell_size / 2.0 {
        warn(format_args!(
            "the heightmap is finer than the ground's cells of {} m: try terrain.cell_size = {}",
            terrain.cell_size,
            (finest * 100.0).ceil() / 100.0
        ));
    }
    let raster = Raster::new(grid.columns, &grid.values, extent)?;
    Ground::from_fn_with_cells(size, terrain.cell_size, |x, z| raster.sample(x, z))
        .context("it is too high for a ground: set terrain.vertical_scale to the metres in one unit of its values")
}

/// Densities from 0 to 1. Where there is no data there are no rocks.
pub(super) fn mask(path: &Path, config: &Config) -> anyhow::Result<Grid> {
    let (mut grid, _) = elevation::read(path, config.terrain.byte_order)?;
    ensure!(grid.white.is_some() || runs_to_one(&grid), "it holds metres, and a mask must run from black to white");
    let white = grid.white.unwrap_or(1.0);
    for value in &mut grid.values {
        *value = if value.is_nan() { 0.0 } else { (*value / white).clamp(0.0, 1.0) };
    }
    Ok(grid)
}

/// Whether the values could be greys from 0 to 1. Half floats and lossy compression overshoot a little.
fn runs_to_one(grid: &Grid) -> bool {
    grid.range().is_some_and(|[lowest, highest]| lowest >= -0.01 && highest <= 1.01)
}

/// Turns the values into heights from 0 to `terrain.height`.
fn stretch(grid: &mut Grid, metadata: &Metadata, terrain: &Terrain) {
    if terrain.vertical_scale.or(terrain.horizontal_scale).is_some() {
        warn("terrain.vertical_scale and terrain.horizontal_scale need terrain.fit = \"metres\" to have an effect");
    }
    let white = grid.white.or((!metadata.is_georeferenced() && runs_to_one(grid)).then_some(1.0));
    let [lowest, highest] = grid.range().unwrap_or_default();
    let metres_per_unit = terrain.height / (highest - lowest).max(1e-6);
    for value in &mut grid.values {
        let height = match white {
            Some(white) => (*value / white).clamp(0.0, 1.0) * terrain.height,
            None => (*value - lowest) * metres_per_unit,
        };
        *value = if metadata.is_inverted() { terrain.height - height } else { height };
    }
}

/// Turns the values into metres above the lowest, and returns the metres between columns and between rows.
fn keep_scale(grid: &mut Grid, metadata: &Metadata, config: &Config) -> anyhow::Result<Option<Vec2>> {
    let metres_per_unit = match config.terrain.vertical_scale {
        Some(metres) => metres,
        None => metadata.vertical_scale(grid).or_else(|cause| {
            let remedy = "set terrain.vertical_scale to the metres in one unit of its values";
            refuse_unless_replayed(config, format!("{cause}: {remedy}, or terrain.fit = \"stretch\"")).map(|()| 1.0)
        })? as f32,
    };
    let cell_size = match config.terrain.horizontal_scale {
        Some(metres) => Some(Vec2::splat(metres)),
        None => (metadata.cell_size(grid).or_else(|cause| {
            let remedy = "set terrain.horizontal_scale to the metres in one of its cells";
            refuse_unless_replayed(config, format!("{cause}: {remedy}")).map(|()| metadata.cell_in_own_unit())
        })?)
        .map(|size| size.as_vec2()),
    };
    let [least, greatest] = grid.range().unwrap_or_default();
    let floor = if metres_per_unit < 0.0 { greatest } else { least };
    grid.values.iter_mut().for_each(|value| *value = (*value - floor) * metres_per_unit);
    Ok(cell_size)
}
