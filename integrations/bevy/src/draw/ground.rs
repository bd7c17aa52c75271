//! An entity for each tile of the ground. Wherever rocks are drawn the tiles have every point that
//! rocks lie on, and further out they grow with their distance.

use bevy::{
    platform::collections::{HashMap, HashSet},
    prelude::*,
};
use rockfield::Ground;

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
    /// Those that the ticks since the last frame have outdated.
    stale: Vec<Entity>,
}

impl DrawnGround {
    pub fn clear(&mut self, commands: &mut Commands) {
        let Self { tiles, stale, .. } = std::mem::take(self);
        for entity in tiles.into_values().chain(stale) {
            commands.entity(entity).try_despawn();
        }
    }
}

pub(super) fn note_tick(mut drawn: ResMut<DrawnGround>, field: Res<Field>) {
    let (DrawnGround { tiles, stale, .. }, report) = (&mut *drawn, field.simulation.report());
    if let Some(ground) = field.simulation.environment().ground.as_ref().filter(|_| report.origin_shift != Vec3::ZERO) {
        for (tile, entity) in std::mem::take(tiles) {
            match tile.shifted(ground, report.origin_shift) {
                Some(tile) => _ = tiles.insert(tile, entity),
                None => stale.push(entity),
            }
        }
    }
    for region in &report.dug {
        stale.extend(tiles.extract_if(|tile, _| tile.shows(region)).map(|(_, entity)| entity));
    }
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
    let DrawnGround { tiles, material, stale } = &mut *drawn;
    let Some(ground) = &field.simulation.environment().ground else { return Ok(()) };
    if !view.has_moved && stale.is_empty() {
        return Ok(());
    }
    let wanted = tiles_for(ground, &view, looks.view_distance()?);
    stale.extend(tiles.extract_if(|tile, _| !wanted.contains(tile)).map(|(_, entity)| entity));
    for entity in stale.drain(..) {
        commands.entity(entity).try_despawn();
    }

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
