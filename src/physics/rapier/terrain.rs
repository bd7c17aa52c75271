//! The ground's colliders. A heightfield's heights cannot be set, so a tile that is dug leaves the
//! world's heightfield, and gets a small one of its own. A streamed ground has only such tiles.

use glam::{Vec2, Vec3};
use rapier3d::{
    parry::{
        shape::{HeightField, HeightFieldCellStatus, HeightFieldFlags},
        utils::Array2,
    },
    prelude::{ColliderBuilder, ColliderHandle, ColliderSet, SharedShape},
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    field::{Field, IS_GROUND},
    sets::RapierSets,
};
use crate::landscape::{Ground, GroundRegion, Material, Tile};

/// Cells a side.
const TILE: usize = 32;

pub(super) struct Terrain {
    /// All that was never dug. Of a streamed ground it has no cell, and only holds the settings for the tiles.
    pub whole: ColliderHandle,
    pub is_streamed: bool,
    /// By column and row.
    tiles: FxHashMap<(usize, usize), ColliderHandle>,
    handles: FxHashSet<ColliderHandle>,
}

/// A square of so many `cells` from a lattice point. What is past the ground's edge or not loaded is removed.
pub(super) fn heightfield(ground: &Ground, (first_column, first_row): (usize, usize), cells: usize) -> HeightField {
    let mut heights = Array2::zeros(cells + 1, cells + 1);
    let mut missing = Vec::new();
    // A streamed ground loads in blocks, and its other heights would have to be generated.
    let block = if ground.is_streamed() { Tile::CELLS.min(cells) } else { cells };
    let last = ground.points() - 1;
    for (across, along) in (GroundRegion { columns: 0..cells / block, rows: 0..cells / block }).points() {
        let span = |index: usize, extra: usize| index * block..(index + 1) * block + extra;
        if !ground.is_loaded(first_column + across * block, first_row + along * block) {
            missing.push(GroundRegion { columns: span(across, 0), rows: span(along, 0) });
            continue;
        }
        for (column, row) in (GroundRegion { columns: span(across, 1), rows: span(along, 1) }).points() {
            let index = heights.flat_index(row, column);
            heights.data_mut()[index] = ground.height_at(first_column + column, first_row + row);
        }
    }
    let size = ground.size() / last as f32 * cells as f32;
    let mut field =
        HeightField::with_flags(heights, Vec3::new(size, 1.0, size), HeightFieldFlags::FIX_INTERNAL_EDGES | IS_GROUND);
    missing.into_iter().for_each(|cells| remove_cells(&mut field, cells));
    remove_cells(&mut field, GroundRegion { columns: last - first_column..cells, rows: 0..cells });
    remove_cells(&mut field, GroundRegion { columns: 0..cells, rows: last - first_row..cells });
    field
}

/// Of such a square. It is exact if the size of a cell is.
fn centre_of(ground: &Ground, (first_column, first_row): (usize, usize), cells: usize) -> Vec3 {
    let cell = ground.size() / (ground.points() - 1) as f32;
    let along = |first: usize| (first + cells / 2) as f32 * cell - ground.size() / 2.0;
    Vec3::new(along(first_column), 0.0, along(first_row))
}

fn remove_cells(field: &mut HeightField, cells: GroundRegion) {
    cells.points().for_each(|(column, row)| field.set_cell_status(row, column, HeightFieldCellStatus::CELL_REMOVED));
}

fn tiles_of(ground: &Ground, region: &GroundRegion) -> GroundRegion {
    let last_cell = ground.points() - 2;
    let tiles = |points: &std::ops::Range<usize>| {
        points.start.saturating_sub(1) / TILE..(points.end - 1).min(last_cell) / TILE + 1
    };
    GroundRegion { columns: tiles(&region.columns), rows: tiles(&region.rows) }
}

impl Terrain {
    pub fn new(colliders: &mut ColliderSet, ground: &Ground, material: Material) -> Self {
        // parry divides by the number of cells to find one. Unless that is exact, a vertical ray on a
        // cell's edge looks in the neighbour, and misses.
        let cells = if ground.is_streamed() { 2 } else { (ground.points() - 1).next_power_of_two() };
        let whole = ColliderBuilder::new(SharedShape::new(heightfield(ground, (0, 0), cells)));
        let whole = whole.translation(centre_of(ground, (0, 0), cells));
        let whole = colliders.insert(whole.friction(material.friction).restitution(material.restitution));
        Self {
            whole,
            is_streamed: ground.is_streamed(),
            tiles: FxHashMap::default(),
            handles: FxHashSet::from_iter([whole]),
        }
    }

    pub fn has(&self, collider: ColliderHandle) -> bool {
        self.handles.contains(&collider)
    }

    pub fn colliders(&self) -> impl ExactSizeIterator<Item = ColliderHandle> {
        self.handles.iter().copied()
    }

    /// The height that the colliders have at (x, z), which is the old one until [`reshape`](Self::reshape).
    pub fn height(&self, colliders: &ColliderSet, ground: &Ground, place: Vec2) -> Option<f32> {
        let cells = (ground.points() - 1) as f32;
        let cell = ((place / ground.size() + 0.5) * cells).clamp(Vec2::ZERO, Vec2::splat(cells - 0.5));
        let tile = self.tiles.get(&(cell.x as usize / TILE, cell.y as usize / TILE)).unwrap_or(&self.whole);
        let collider = colliders.get(*tile)?;
        let local = collider.position().inverse_transform_point(Vec3::new(place.x, 0.0, place.y));
        Field::of(collider.shape())
            .filter(|field| !self.is_streamed || field.is_whole(local, 0.0))
            .map(|field| field.height(local))
    }

    /// The colliders that [`reshape`](Self::reshape) would change. One may come twice.
    pub fn touched_by(&self, ground: &Ground, region: &GroundRegion) -> impl Iterator<Item = ColliderHandle> {
        tiles_of(ground, region).points().map(|tile| *self.tiles.get(&tile).unwrap_or(&self.whole))
    }

    /// Rebuilds the tiles that have a corner of a cell in `region`.
    pub fn reshape(&mut self, sets: &mut RapierSets, ground: &Ground, region: &GroundRegion) {
        tiles_of(ground, region).points().for_each(|tile| self.rebuild(sets, ground, tile));
    }

    /// The tile of each region of a streamed ground, in order and once.
    pub fn tiles_with_cells(regions: &[GroundRegion]) -> Vec<(usize, usize)> {
        let mut tiles: Vec<_> =
            regions.iter().map(|region| (region.columns.start / TILE, region.rows.start / TILE)).collect();
        tiles.sort_unstable();
        tiles.dedup();
        tiles
    }

    pub fn colliders_of(&self, tiles: &[(usize, usize)]) -> impl Iterator<Item = ColliderHandle> {
        tiles.iter().filter_map(|tile| self.tiles.get(tile).copied())
    }

    /// Gives a tile a collider with the cells that are loaded, or none if none is.
    pub fn rebuild(&mut self, sets: &mut RapierSets, ground: &Ground, tile: (usize, usize)) {
        let (cells, column, row) = (ground.points() - 1, tile.0 * TILE, tile.1 * TILE);
        let mut blocks = GroundRegion { columns: 0..TILE / Tile::CELLS, rows: 0..TILE / Tile::CELLS }.points();
        if !blocks.any(|(across, along)| ground.is_loaded(column + across * Tile::CELLS, row + along * Tile::CELLS)) {
            if let Some(handle) = self.tiles.remove(&tile) {
                self.handles.remove(&handle);
                sets.remove_collider(handle);
            }
            return;
        }
        let shape = SharedShape::new(heightfield(ground, (column, row), TILE));
        if let Some(collider) = self.tiles.get(&tile).and_then(|&handle| sets.colliders.get_mut(handle)) {
            return collider.set_shape(shape);
        }
        if !self.is_streamed
            && let Some(field) =
                sets.colliders.get_mut(self.whole).and_then(|whole| whole.shape_mut().as_heightfield_mut())
        {
            let within = |first: usize| first..(first + TILE).min(cells);
            remove_cells(field, GroundRegion { columns: within(column), rows: within(row) });
        }
        // With the groups, events and user data that the caller gave the ground.
        if let Some(mut collider) = sets.colliders.get(self.whole).cloned() {
            collider.set_shape(shape);
            collider.set_translation(centre_of(ground, (column, row), TILE));
            let handle = sets.colliders.insert(collider);
            self.tiles.insert(tile, handle);
            self.handles.insert(handle);
        }
    }

    /// After the origin of a streamed world has shifted, and the colliders with it.
    pub fn follow_shift(&mut self, offset: Vec3) {
        let moved =
            |index: usize, by: f32| index.wrapping_add_signed((by / (TILE as f32 * Ground::CELL_SIZE)) as isize);
        self.tiles = self
            .tiles
            .drain()
            .map(|((column, row), handle)| ((moved(column, offset.x), moved(row, offset.z)), handle))
            .collect();
    }
}
