//! The ground's colliders. A heightfield's heights cannot be set, so a tile that is dug leaves the
//! world's heightfield, and gets a small one of its own.

use glam::Vec3;
use rapier3d::{
    parry::{
        shape::{HeightField, HeightFieldCellStatus, HeightFieldFlags},
        utils::Array2,
    },
    prelude::{ColliderBuilder, ColliderHandle, ColliderSet, SharedShape},
};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::landscape::{Ground, GroundRegion, Material};

/// Cells a side.
const TILE: usize = 32;
/// A flag that parry does not use, by which the dispatcher knows our heightfields.
pub(super) const IS_GROUND: HeightFieldFlags = HeightFieldFlags::from_bits_retain(1 << 7);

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
    let size = ground.size() * (cells as f32 / last as f32);
    let mut field =
        HeightField::with_flags(heights, Vec3::new(size, 1.0, size), HeightFieldFlags::FIX_INTERNAL_EDGES | IS_GROUND);
    remove_cells(&mut field, GroundRegion { columns: last - first_column..cells, rows: 0..cells });
    remove_cells(&mut field, GroundRegion { columns: 0..cells, rows: last - first_row..cells });
    field
}

fn remove_cells(field: &mut HeightField, cells: GroundRegion) {
    cells.points().for_each(|(column, row)| field.set_cell_status(row, column, HeightFieldCellStatus::CELL_REMOVED));
}

impl Terrain {
    pub fn new(colliders: &mut ColliderSet, ground: &Ground, material: Material) -> Self {
        let shape = SharedShape::new(heightfield(ground, (0, 0), ground.points() - 1));
        let whole =
            colliders.insert(ColliderBuilder::new(shape).friction(material.friction).restitution(material.restitution));
        Self { whole, tiles: FxHashMap::default(), handles: FxHashSet::from_iter([whole]) }
    }

    pub fn has(&self, collider: ColliderHandle) -> bool {
        self.handles.contains(&collider)
    }

    pub fn colliders(&self) -> impl ExactSizeIterator<Item = ColliderHandle> {
        self.handles.iter().copied()
    }

    /// Rebuilds the tiles that have a corner of a cell in `region`.
    pub fn reshape(&mut self, colliders: &mut ColliderSet, ground: &Ground, region: &GroundRegion) {
        let cells = ground.points() - 1;
        let tiles = |points: &std::ops::Range<usize>| {
            points.start.saturating_sub(1) / TILE..(points.end - 1).min(cells - 1) / TILE + 1
        };
        for tile in (GroundRegion { columns: tiles(&region.columns), rows: tiles(&region.rows) }).points() {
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
                let centre = ground.point(column + TILE / 2, row + TILE / 2);
                collider.set_shape(shape);
                collider.set_translation(Vec3::new(centre.x, 0.0, centre.y));
                let handle = colliders.insert(collider);
                self.tiles.insert(tile, handle);
                self.handles.insert(handle);
            }
        }
    }
}
