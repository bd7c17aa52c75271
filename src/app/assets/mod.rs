//! The ground and the shapes that the settings ask for, generated or from the user's files.

mod document;
mod elevation;
mod heightmap;
mod levels;
mod model;
mod skin;

use std::path::PathBuf;

use elevation::Grid;
use rayon::prelude::*;

use super::{
    BadInput,
    files::{Named, named},
};
use crate::{
    Ground, Shape, Shapes,
    config::{Config, PlacedShape, TerrainShape},
};

pub(super) fn ground(config: &Config) -> anyhow::Result<Option<Ground>> {
    let (terrain, size) = (&config.terrain, config.world.size);
    Ok(Some(match (&terrain.heightmap, &terrain.shape) {
        _ if !terrain.enabled => return Ok(None),
        _ if config.world.streamed => Ground::streamed_hills(size, terrain.height, config.seed)?,
        (Some(path), _) => heightmap::ground(path, config).map_err(|cause| BadInput::in_file(path, cause))?,
        (None, TerrainShape::Hills) => Ground::hills_with_cells(size, terrain.cell_size, terrain.height, config.seed)?,
        (None, TerrainShape::Mountain) => Ground::mountain(size, terrain.cell_size, terrain.height, config.seed)?,
    }))
}

/// The densities of `rocks.mask`, from 0 to 1.
pub(super) fn mask(config: &Config) -> Result<Option<Grid>, BadInput> {
    let load = |path: &PathBuf| heightmap::mask(path, config).map_err(|cause| BadInput::in_file(path, cause));
    config.rocks.mask.as_ref().map(load).transpose()
}

/// The rocks come first, then the sphere if one is placed, and then the boxes.
pub(super) fn shapes(config: &Config) -> anyhow::Result<Shapes> {
    let rocks = &config.rocks;
    let load =
        |path: &PathBuf| model::load(path).and_then(levels::shape).map_err(|cause| BadInput::in_file(path, cause));
    let mut shapes: Vec<Shape> =
        rocks.meshes.par_iter().map(load).collect::<Vec<_>>().into_iter().collect::<Result<_, _>>()?;
    let only_spheres = config.has_spheres()
        && if config.world.streamed { rocks.per_square_metre == 0.0 } else { rocks.count == 0 }
        && rocks.placed.iter().all(|placed| placed.shape == PlacedShape::Sphere);
    if shapes.is_empty() && !only_spheres {
        shapes.extend_from_slice(Shapes::generate(config.seed).as_slice());
    }
    shapes.extend(config.has_spheres().then(Shape::sphere));
    for size in config.box_shapes() {
        shapes.push(Shape::cuboid(size)?.unscattered());
    }
    Ok(Shapes::new(shapes)?)
}

/// Every file that the settings make a run read.
pub(super) fn files(config: &Config) -> Vec<Named> {
    let meshes = &config.rocks.meshes;
    // A model that does not open is refused later, with its cause.
    let documents = meshes.iter().filter_map(|path| document::Document::open(path).ok());
    let buffers: Vec<_> = documents.flat_map(|document| document.buffer_files()).collect();
    let with_sidecars = |raster: &Option<PathBuf>| -> Vec<PathBuf> {
        raster.iter().flat_map(|path| elevation::sidecar_paths(path)).chain(raster.clone()).collect()
    };
    [
        named("terrain.heightmap", &with_sidecars(&config.terrain.heightmap)),
        named("rocks.mask", &with_sidecars(&config.rocks.mask)),
        named("rocks.meshes", meshes.iter().chain(&buffers)),
    ]
    .concat()
}
