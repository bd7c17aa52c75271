//! Which rocks are where. The grid holds entities only; poses stay in the world.
//!
//! A rock is in the finest layer whose cells are as wide as it is, so a wide one costs only the
//! queries that come near it.

use glam::{IVec3, Vec3};
use hecs::Entity;
use rustc_hash::FxHashMap;

use super::layer::Layer;
use crate::landscape::{Ground, Sweep};

/// Metres, in the finest layer. Each of the others has cells four times as wide as the last.
pub(crate) const CELL_SIZE: f32 = 8.0;
const LAYERS: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct CellKey {
    layer: u32,
    cell: IVec3,
}

pub(crate) struct Grid {
    layers: [Layer; LAYERS],
    /// No rock's centre has ever been below the first y, or above the second.
    heights: [f32; 2],
}

fn cell_size(layer: usize) -> f32 {
    CELL_SIZE * (1 << (2 * layer)) as f32
}

fn cells_in(offset: Vec3, layer: usize) -> IVec3 {
    (offset / cell_size(layer)).as_ivec3()
}

impl CellKey {
    #[inline]
    pub(crate) fn shifted(self, offset: Vec3) -> Self {
        Self { cell: self.cell + cells_in(offset, self.layer as usize), ..self }
    }
}

impl Grid {
    pub fn new(ground: Option<&Ground>) -> Self {
        Self {
            layers: std::array::from_fn(|layer| Layer::new(ground, cell_size(layer))),
            heights: [f32::MAX, f32::MIN],
        }
    }

    /// Moves the cells of a streamed world as [`CellKey::shifted`] does. Rocks that then have another key are
    /// the caller's to refile.
    pub fn shift(&mut self, offset: Vec3) {
        for (index, layer) in self.layers.iter_mut().enumerate() {
            layer.shift(cells_in(offset, index));
        }
    }

    fn used_layers(&self) -> impl Iterator<Item = (u32, &Layer)> {
        (0..).zip(&self.layers).filter(|(_, layer)| !layer.is_unused())
    }

    /// The cell of a rock. Past the ground's edge it is the nearest one.
    #[inline]
    pub fn key(&self, position: Vec3, radius: f32) -> CellKey {
        let layer = (0..LAYERS).find(|&layer| 2.0 * radius <= cell_size(layer)).unwrap_or(LAYERS - 1);
        CellKey { layer: layer as u32, cell: self.layers[layer].key(position) }
    }

    /// A quick test that a position still has this key. It may say no when it does.
    #[inline]
    pub fn stays(&self, key: CellKey, position: Vec3) -> bool {
        self.layers[key.layer as usize].stays(key.cell, position)
    }

    /// Files many rocks by counting sort. `rocks` is called twice, and gives each rock's entity,
    /// position and radius to its argument.
    pub fn fill(&mut self, mut rocks: impl FnMut(&mut dyn FnMut(Entity, Vec3, f32))) {
        let mut arrivals: [Vec<(IVec3, u32)>; LAYERS] = Default::default();
        let mut places: FxHashMap<CellKey, usize> = FxHashMap::default();
        rocks(&mut |_, position, radius| {
            let key = self.key(position, radius);
            let arrivals = &mut arrivals[key.layer as usize];
            let place = *places.entry(key).or_insert(arrivals.len());
            if place == arrivals.len() {
                arrivals.push((key.cell, 0));
            }
            arrivals[place].1 += 1;
        });
        for (layer, arrivals) in self.layers.iter_mut().zip(arrivals).filter(|(_, arrivals)| !arrivals.is_empty()) {
            layer.make_room(&arrivals);
        }
        rocks(&mut |entity, position, radius| _ = self.insert(entity, position, radius));
    }

    pub fn insert(&mut self, entity: Entity, position: Vec3, radius: f32) -> CellKey {
        let key = self.key(position, radius);
        self.layers[key.layer as usize].insert(entity, key.cell, radius);
        self.note_height(position.y);
        key
    }

    #[inline]
    pub fn note_height(&mut self, y: f32) {
        self.heights = [self.heights[0].min(y), self.heights[1].max(y)];
    }

    /// A rock has moved within its cell.
    #[inline]
    pub fn note_move(&mut self, key: CellKey, position: Vec3) {
        self.layers[key.layer as usize].blocks.outdate(key.cell);
        self.note_height(position.y);
    }

    /// Whether queries have left bounds that a move would outdate. If not, only a rock's height counts.
    pub fn has_bounds(&mut self) -> bool {
        self.layers.iter_mut().any(|layer| layer.blocks.has_bounds())
    }

    /// Drops the bounds that no query has read since the last call.
    pub fn drop_unread_bounds(&mut self) {
        self.layers.iter_mut().for_each(|layer| layer.blocks.sweep_out());
    }

    /// Visits the rocks that a sweep may touch within `limit`, roughly the nearest first. What is swept also fits in
    /// a sphere of `radius`. `visit` gets the distance before which a rock cannot be touched, and returns the new limit.
    #[inline]
    pub fn along(
        &self,
        (sweep, radius): (&Sweep, f32),
        mut limit: f32,
        sphere_of: impl Fn(Entity) -> Option<(Vec3, f32)>,
        mut visit: impl FnMut(Entity, f32) -> f32,
    ) {
        for (_, layer) in self.used_layers() {
            limit = layer.along((sweep, radius), limit, self.heights, &sphere_of, &mut visit);
        }
    }

    pub fn remove(&mut self, entity: Entity, key: CellKey) {
        self.layers[key.layer as usize].remove(entity, key.cell);
    }

    pub fn members(&self, key: CellKey) -> &[Entity] {
        self.layers[key.layer as usize].members(key.cell)
    }

    /// From a point to the nearest part of a cell, in square metres.
    #[inline]
    pub fn distance_squared(&self, key: CellKey, point: Vec3) -> f32 {
        self.layers[key.layer as usize].distance_squared(key.cell, point)
    }

    /// Visits each cell that may hold a rock whose centre is within `radius`.
    pub fn cells_near(&self, centre: Vec3, radius: f32, mut visit: impl FnMut(CellKey)) {
        for (layer, cells) in self.used_layers() {
            cells.cells_near(centre, radius, |cell| visit(CellKey { layer, cell }));
        }
    }

    /// Visits each cell that may hold a rock whose bounding sphere reaches into a box.
    #[inline]
    pub fn cells_in_box(&self, bounds: [Vec3; 2], mut visit: impl FnMut(CellKey, &[Entity])) {
        for (layer, cells) in self.used_layers() {
            cells.cells_in_box(bounds, |cell, members| visit(CellKey { layer, cell }, members));
        }
    }

    /// Visits every rock whose bounding sphere may reach into a box, and some that do not.
    pub fn in_box(&self, bounds: [Vec3; 2], mut visit: impl FnMut(Entity)) {
        self.cells_in_box(bounds, |_, members| members.iter().copied().for_each(&mut visit));
    }

    /// Visits every rock whose centre is in a box, and some whose centres are not.
    pub fn centred_in_box(&self, [low, high]: [Vec3; 2], mut visit: impl FnMut(Entity)) {
        for (_, cells) in self.used_layers() {
            cells.members_in(low, high, |members| members.iter().copied().for_each(&mut visit));
        }
    }

    /// Visits every rock whose bounding sphere may reach within `radius`, and some that do not.
    #[inline]
    pub fn near(&self, centre: Vec3, radius: f32, mut visit: impl FnMut(Entity)) {
        for (_, cells) in self.used_layers() {
            cells.cells_reaching(centre, radius, |members| members.iter().copied().for_each(&mut visit));
        }
    }
}
