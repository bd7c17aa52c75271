//! The ground's colliders. A heightfield's heights cannot be set, so a tile that is dug leaves the
//! world's heightfield, and gets a small one of its own.

use glam::{Vec2, Vec3};
use rapier3d::{
    parry::{
        shape::{HeightField, HeightFieldCellStatus, HeightFieldFlags},
        utils::Array2,
    },
    prelude::{ColliderBuilder, ColliderHandle, ColliderSet, SharedShape},
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::field::{Field, IS_GROUND};
use crate::landscape::{Ground, GroundRegion, Material};

/// Cells a side.
const TILE: usize = 32;

pub(super) struct Terrain {
    /// All that was never dug.
    pub whole: ColliderHandle,
    /// By column and row.
    tiles: FxHashMap<(usize, usize), ColliderHandle>,
    handles: FxHashSet<ColliderHandle>,
}

/// A square of so many `cells` from a lattice point. What lies past the ground's edge is removed.
pub(super) fn heightfield(ground: &Ground, (first_column, first_row): (usize, usize), cells: usize) -> HeightField {
    let last = ground.points() - 1;
    let heights = Array2::from_fn(cells + 1, cells + 1, |row, column| {
        ground.heights()[(first_row + row).min(last) * ground.points() + (first_column + column).min(last)]
    });
    let size = ground.size() / last as f32 * cells as f32;
    let mut field =
        HeightField::with_flags(heights, Vec3::new(size, 1.0, size), HeightFieldFlags::FIX_INTERNAL_EDGES | IS_GROUND);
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
        let cells = (ground.points() - 1).next_power_of_two();
        let whole = ColliderBuilder::new(SharedShape::new(heightfield(ground, (0, 0), cells)));
        let whole = whole.translation(centre_of(ground, (0, 0), cells));
        let whole = colliders.insert(whole.friction(material.friction).restitution(material.restitution));
        Self { whole, tiles: FxHashMap::default(), handles: FxHashSet::from_iter([whole]) }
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
        Some(Field::of(collider.shape())?.height(local))
    }

    /// The colliders that [`reshape`](Self::reshape) would change. One may come twice.
    pub fn touched_by(&self, ground: &Ground, region: &GroundRegion) -> impl Iterator<Item = ColliderHandle> {
        tiles_of(ground, region).points().map(|tile| *self.tiles.get(&tile).unwrap_or(&self.whole))
    }

    /// Rebuilds the tiles that have a corner of a cell in `region`.
    pub fn reshape(&mut self, colliders: &mut ColliderSet, ground: &Ground, region: &GroundRegion) {
        let cells = ground.points() - 1;
        for tile in tiles_of(ground, region).points() {
            let (column, row) = (tile.0 * TILE, tile.1 * TILE);
            let shape = SharedShape::new(heightfield(ground, (column, row), TILE));
            if let Some(collider) = self.tiles.get(&tile).and_then(|&handle| colliders.get_mut(handle)) {
                collider.set_shape(shape);
            } else if let Some(whole) = colliders.get_mut(self.whole) {
                if let Some(field) = whole.shape_mut().as_heightfield_mut() {
                    let within = |first: usize| first..(first + TILE).min(cells);
                    remove_cells(field, GroundRegion { columns: within(column), rows: within(row) });
                }
                // With the groups, events and user data that the caller gave the ground.
                let mut collider = whole.clone();
                collider.set_shape(shape);
                collider.set_translation(centre_of(ground, (column, row), TILE));
                let handle = colliders.insert(collider);
                self.tiles.insert(tile, handle);
                self.handles.insert(handle);
            }
        }
    }
}
