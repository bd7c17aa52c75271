//! An entity for each tile of the ground. Wherever rocks are drawn the tiles have every point that
//! rocks lie on, and further out they grow with their distance.

use bevy::{
    platform::collections::{HashMap, HashSet},
    prelude::*,
};
use rockfield::{Ground, GroundRegion};

use super::{
    looks::{Looks, matt},
    tile::Tile,
    view::View,
};
use crate::{RockGround, field::Field};

#[derive(Resource, Default)]
pub(super) struct DrawnGround {
    tiles: HashMap<Tile, Entity>,
    material: Option<Handle<StandardMaterial>>,
    /// Since the last frame.
    dug: Vec<GroundRegion>,
}

impl DrawnGround {
    pub fn clear(&mut self, commands: &mut Commands) {
        for entity in std::mem::take(self).tiles.into_values() {
            commands.entity(entity).try_despawn();
        }
    }
}

pub(super) fn note_tick(mut drawn: ResMut<DrawnGround>, field: Res<Field>) {
    drawn.dug.extend_from_slice(&field.simulation.report().dug);
}

/// The tiles that cover the ground for a view.
fn tiles_for(ground: &Ground, view: &View, view_distance: f32) -> HashSet<Tile> {
    if view.eyes.is_empty() {
        return HashSet::new();
    }
    let (mut tiles, mut open) = (HashSet::new(), vec![Tile::whole(ground)]);
    while let Some(tile) = open.pop() {
        let [low, high] = tile.bounds(ground);
        let distance = view.distance_to(low.with_y(f32::MIN), high.with_y(f32::MAX));
        match tile.quarters(ground) {
            Some(quarters) if distance < view_distance.max(high.x - low.x) => open.extend(quarters),
            _ => {
                tiles.insert(tile);
            }
        }
    }
    tiles
}

pub(super) fn draw(
    mut commands: Commands,
    mut drawn: ResMut<DrawnGround>,
    mut looks: Looks,
    field: Res<Field>,
    view: Res<View>,
) -> Result {
    let DrawnGround { tiles, material, dug } = &mut *drawn;
    let Some(ground) = &field.simulation.environment().ground else { return Ok(()) };
    if !view.has_moved && dug.is_empty() {
        return Ok(());
    }
    let wanted = tiles_for(ground, &view, looks.view_distance()?);
    let is_stale = |tile: &Tile| !wanted.contains(tile) || dug.iter().any(|region| tile.shows(region));
    for (_, entity) in tiles.extract_if(|tile, _| is_stale(tile)) {
        commands.entity(entity).try_despawn();
    }
    dug.clear();

    let own = looks.chosen.ground_material.clone();
    let is_coloured = own.is_none();
    let material = material.get_or_insert_with(|| own.unwrap_or_else(|| looks.materials.add(matt(Color::WHITE))));
    for tile in wanted {
        tiles.entry(tile).or_insert_with(|| {
            let mesh = Mesh3d(looks.meshes.add(tile.mesh(ground, is_coloured)));
            commands.spawn((RockGround, mesh, MeshMaterial3d(material.clone()))).id()
        });
    }
    Ok(())
}
