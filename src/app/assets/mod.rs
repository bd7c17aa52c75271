//! The ground and the shapes that the settings ask for, generated or from the user's files.

mod document;
mod esri;
mod geotiff;
mod heightmap;
mod levels;
mod model;
mod openexr;
mod voids;

use heightmap::{Heightmap, Scale};
use rayon::prelude::*;

use super::{
    BadInput,
    files::{Named, named},
};
use crate::{
    Ground, Shape, Shapes,
    config::{Config, Fit, PlacedShape, TerrainShape},
};

pub(super) fn ground(config: &Config) -> anyhow::Result<Option<Ground>> {
    let (terrain, size) = (&config.terrain, config.world.size);
    Ok(Some(match (&terrain.heightmap, &terrain.shape) {
        _ if !terrain.enabled => return Ok(None),
        (Some(path), _) => heightmap::load(path, terrain.byte_order, terrain.fit)
            .and_then(|map| map.into_ground(terrain, size))
            .map_err(|cause| BadInput::in_file(path, cause))?,
        (None, TerrainShape::Hills) => Ground::hills_with_cells(size, terrain.cell_size, terrain.height, config.seed)?,
        (None, TerrainShape::Mountain) => Ground::mountain(size, terrain.cell_size, terrain.height, config.seed)?,
    }))
}

/// The number of columns, and the rows of densities.
pub(super) fn mask(config: &Config) -> anyhow::Result<Option<(usize, Vec<f32>)>> {
    let Some(path) = &config.rocks.mask else { return Ok(None) };
    let load = || {
        let Heightmap { columns, samples, scale } = heightmap::load(path, config.terrain.byte_order, Fit::Stretch)?;
        anyhow::ensure!(scale == Scale::Picture, "it holds metres, and a mask must run from black to white");
        Ok((columns, samples))
    };
    Ok(Some(load().map_err(|cause| BadInput::in_file(path, cause))?))
}

/// If any rock is placed as a sphere, that is the last shape.
pub(super) fn shapes(config: &Config) -> anyhow::Result<Shapes> {
    let rocks = &config.rocks;
    let load = |path: &std::path::PathBuf| {
        model::load(path).and_then(levels::shape).map_err(|cause| BadInput::in_file(path, cause))
    };
    let mut shapes: Vec<Shape> =
        rocks.meshes.par_iter().map(load).collect::<Vec<_>>().into_iter().collect::<Result<_, _>>()?;
    let only_spheres = config.has_spheres()
        && rocks.count == 0
        && rocks.placed.iter().all(|placed| placed.shape == PlacedShape::Sphere);
    if shapes.is_empty() && !only_spheres {
        shapes.extend_from_slice(Shapes::generate(config.seed).as_slice());
    }
    shapes.extend(config.has_spheres().then(Shape::sphere));
    Ok(Shapes::new(shapes)?)
}

/// Every file that the settings make a run read.
pub(super) fn files(config: &Config) -> Vec<Named> {
    let meshes = &config.rocks.meshes;
    // A model that does not open is refused later, with its cause.
    let documents = meshes.iter().filter_map(|path| document::Document::open(path).ok());
    let buffers: Vec<_> = documents.flat_map(|document| document.buffer_files()).collect();
    [
        named("terrain.heightmap", &config.terrain.heightmap),
        named("rocks.mask", &config.rocks.mask),
        named("rocks.meshes", meshes.iter().chain(&buffers)),
    ]
    .concat()
}

/// Reads the files that the settings name.
pub(super) fn check(config: &Config) -> anyhow::Result<()> {
    if config.terrain.heightmap.is_some() {
        ground(config)?;
    }
    mask(config)?;
    shapes(config).map(drop)
}
