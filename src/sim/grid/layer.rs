//! One layer of the grid: cells of one size, for rocks that are no wider.

use glam::{IVec3, Vec3};
use hecs::Entity;
use rustc_hash::FxHashMap;

use super::blocks::{BLOCK, Blocks, Bounds, Candidates};
use crate::landscape::{Cells, Ground, Sweep};

/// A run of `Layer::slots`.
#[derive(Clone, Copy, Default)]
struct Cell {
    start: u32,
    len: u32,
    capacity: u32,
    /// Metres. No rock in the cell has a larger radius.
    largest: f32,
}

enum Layout {
    /// Over a fixed ground: every cell, `-half..half` on x and z.
    Dense { half: i32, cells: Vec<Cell> },
    /// With no edge. Only occupied cells exist.
    Sparse(FxHashMap<IVec3, Cell>),
}

pub(crate) struct Layer {
    /// Metres.
    cell_size: f32,
    /// Over ground, cells are columns of any height. In open space they are cubes.
    has_columns: bool,
    layout: Layout,
    slots: Vec<Entity>,
    /// The starts of unused runs; those in list `n` have room for `1 << n`.
    spare: [Vec<u32>; 32],
    /// Metres. No rock in a cell has a larger radius.
    largest: f32,
    pub blocks: Blocks,
}

impl Layer {
    pub fn new(ground: Option<&Ground>, cell_size: f32) -> Self {
        let layout =
            ground.filter(|ground| !ground.is_streamed()).map_or(Layout::Sparse(FxHashMap::default()), |ground| {
                let half = (ground.size() / 2.0 / cell_size).ceil() as i32;
                Layout::Dense { half, cells: vec![Cell::default(); (4 * half * half) as usize] }
            });
        Self {
            cell_size,
            has_columns: ground.is_some(),
            layout,
            slots: Vec::new(),
            spare: Default::default(),
            largest: 0.0,
            blocks: Blocks::default(),
        }
    }

    /// Adds to the key of every cell of a sparse layer.
    pub fn shift(&mut self, by: IVec3) {
        if let Layout::Sparse(cells) = &mut self.layout {
            *cells = cells.drain().map(|(key, cell)| (key + by, cell)).collect();
            self.blocks = Blocks::default();
            cells.keys().for_each(|&key| self.blocks.occupy(key));
        }
    }

    /// The cell of a position. Past the ground's edge it is the nearest one.
    #[inline]
    pub fn key(&self, position: Vec3) -> IVec3 {
        // Far from where `i32` arithmetic on keys would overflow.
        const FARTHEST: f32 = 1e8;
        let exact = (position / self.cell_size).clamp(Vec3::splat(-FARTHEST), Vec3::splat(FARTHEST));
        // `floor` is a library call on baseline x86-64.
        let truncated = exact.as_ivec3();
        let key = truncated - IVec3::from(truncated.as_vec3().cmpgt(exact));
        match self.layout {
            Layout::Dense { half, .. } => key.clamp(IVec3::splat(-half), IVec3::splat(half - 1)).with_y(0),
            Layout::Sparse(_) if self.has_columns => key.with_y(0),
            Layout::Sparse(_) => key,
        }
    }

    /// A quick test that a position still has this key. It may say no when it does.
    #[inline]
    pub fn stays(&self, key: IVec3, position: Vec3) -> bool {
        let within = |key: i32, coordinate: f32| (coordinate / self.cell_size - key as f32 - 0.5).abs() < 0.5;
        within(key.x, position.x) && within(key.z, position.z) && (self.has_columns || within(key.y, position.y))
    }

    fn cell_mut(&mut self, key: IVec3) -> &mut Cell {
        match &mut self.layout {
            Layout::Dense { half, cells } => &mut cells[column(key, *half)],
            Layout::Sparse(cells) => cells.entry(key).or_default(),
        }
    }

    /// Grows each cell once, to what its `arrivals` need and a little.
    pub fn make_room(&mut self, arrivals: &[(IVec3, u32)]) {
        const HEADROOM: u32 = 2;
        // The margins are address space only, until moving rocks overflow their cells.
        self.slots
            .reserve(arrivals.iter().map(|&(_, count)| (count + HEADROOM) as usize).sum::<usize>() * 5 / 4 + (1 << 16));
        self.spare[..10].iter_mut().for_each(|starts| starts.reserve(1 << 12));
        for &(key, count) in arrivals {
            let cell = *self.cell_mut(key);
            if cell.len + count > cell.capacity {
                self.relocate(key, cell.len + count + HEADROOM);
            }
        }
    }

    pub fn insert(&mut self, entity: Entity, key: IVec3, radius: f32) {
        let cell = *self.cell_mut(key);
        if cell.len == cell.capacity {
            self.relocate(key, (cell.capacity + cell.capacity / 2 + 2).next_power_of_two());
        }
        if cell.len == 0 {
            self.blocks.occupy(key);
        }
        self.blocks.outdate(key);
        self.largest = self.largest.max(radius);
        let cell = self.cell_mut(key);
        let slot = (cell.start + cell.len) as usize;
        cell.len += 1;
        cell.largest = cell.largest.max(radius);
        self.slots[slot] = entity;
    }

    pub fn remove(&mut self, entity: Entity, key: IVec3) {
        let mut cell = *self.cell_mut(key);
        let run = &mut self.slots[cell.start as usize..][..cell.len as usize];
        if let Some(place) = run.iter().rposition(|&other| other == entity) {
            run[place] = run[run.len() - 1];
            cell.len -= 1;
            self.blocks.outdate(key);
            if cell.len == 0 {
                self.blocks.vacate(key);
            }
        }
        *self.cell_mut(key) = cell;
        if let (Layout::Sparse(cells), 0) = (&mut self.layout, cell.len) {
            cells.remove(&key);
            self.recycle(cell);
        }
    }

    fn relocate(&mut self, key: IVec3, capacity: u32) {
        let old = *self.cell_mut(key);
        let start = self.spare[capacity.next_power_of_two().ilog2() as usize].pop().unwrap_or_else(|| {
            self.slots.resize(self.slots.len() + capacity as usize, Entity::DANGLING);
            self.slots.len() as u32 - capacity
        });
        self.slots.copy_within(old.start as usize..(old.start + old.len) as usize, start as usize);
        *self.cell_mut(key) = Cell { start, capacity, ..old };
        self.recycle(old);
    }

    fn recycle(&mut self, cell: Cell) {
        if let Some(class) = cell.capacity.checked_ilog2() {
            self.spare[class as usize].push(cell.start);
        }
    }

    pub fn is_unused(&self) -> bool {
        self.largest == 0.0
    }

    pub fn members(&self, key: IVec3) -> &[Entity] {
        self.cell(key).map_or(&[], |cell| self.run(cell))
    }

    #[inline]
    fn cell(&self, key: IVec3) -> Option<&Cell> {
        match &self.layout {
            Layout::Dense { half, cells } => cells.get(column(key, *half)),
            Layout::Sparse(cells) => cells.get(&key),
        }
    }

    fn run(&self, cell: &Cell) -> &[Entity] {
        &self.slots[cell.start as usize..][..cell.len as usize]
    }

    /// From a point to the nearest part of a cell, in square metres.
    #[inline]
    pub fn distance_squared(&self, key: IVec3, point: Vec3) -> f32 {
        let corner = key.as_vec3() * self.cell_size;
        let outside = (corner - point).max(point - corner - self.cell_size).max(Vec3::ZERO);
        if self.has_columns { outside.with_y(0.0) } else { outside }.length_squared()
    }

    /// Visits each cell that may hold a rock whose centre is within `radius`.
    pub fn cells_near(&self, centre: Vec3, radius: f32, mut visit: impl FnMut(IVec3)) {
        self.search(centre, radius, |key, _, distance_squared| {
            if distance_squared <= radius * radius {
                visit(key);
            }
        });
    }

    /// Visits each cell that may hold a rock whose bounding sphere reaches within `radius`.
    #[inline]
    pub fn cells_reaching(&self, centre: Vec3, radius: f32, mut visit: impl FnMut(&[Entity])) {
        self.search(centre, radius + self.largest, |_, cell, distance_squared| {
            if distance_squared <= (radius + cell.largest).powi(2) {
                visit(self.run(cell));
            }
        });
    }

    /// Visits each cell that may hold a rock whose bounding sphere reaches into a box.
    #[inline]
    pub fn cells_in_box(&self, [low, high]: [Vec3; 2], mut visit: impl FnMut(IVec3, &[Entity])) {
        let is_between = |key: IVec3, [low, high]: [IVec3; 2]| (key.cmpge(low) & key.cmple(high)).all();
        let inner = [self.key(low), self.key(high)];
        self.occupied(low - self.largest, high + self.largest, |key, cell| {
            if is_between(key, inner) || is_between(key, [self.key(low - cell.largest), self.key(high + cell.largest)])
            {
                visit(key, self.run(cell));
            }
        });
    }

    /// Visits the rocks that a sweep may touch within `limit`, as [`Grid::along`](super::grid::Grid::along) does.
    /// `heights` bound the y of their centres.
    #[inline]
    pub fn along(
        &self,
        (sweep, radius): (&Sweep, f32),
        mut limit: f32,
        heights: [f32; 2],
        sphere_of: impl Fn(Entity) -> Option<(Vec3, f32)>,
        mut visit: impl FnMut(Entity, f32) -> f32,
    ) -> f32 {
        let (size, range @ [first, last]) = (self.cell_size * BLOCK as f32, self.blocks.range);
        let to_centres = Sweep { margin: sweep.margin + self.largest, ..*sweep };
        let centres_in = |first: IVec3, last: IVec3| {
            [(first.as_vec3() * size).with_y(heights[0]), ((last + 1).as_vec3() * size).with_y(heights[1])]
        };
        let is_occupied = self.blocks.keys().len() > 0;
        let Some(span) = is_occupied.then(|| to_centres.span_in(centres_in(first, last), limit)).flatten() else {
            return limit;
        };
        let mut found = Candidates::new();
        let mut search = |key: IVec3| {
            let Some(bounds) = self.blocks.bounds(key, || self.bounds_of(key, &sphere_of)) else { return limit };
            bounds.find(sweep, radius, limit, &mut found);
            found.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
            while let Some((enter, rock)) = found.pop() {
                if enter <= limit {
                    limit = visit(rock, enter);
                }
            }
            limit
        };
        // A sweep that is wider than the occupied blocks are many takes them in turn.
        let width = 2.0 * to_centres.margin.max_element() / size;
        if width > 1.0 && width.powi(if self.has_columns { 2 } else { 3 }) > self.blocks.keys().len() as f32 {
            let is_passed = |&key: &IVec3| to_centres.span_in(centres_in(key, key), span[1]).is_some();
            self.blocks.keys().filter(is_passed).for_each(|key| _ = search(key));
        } else {
            to_centres.cross(Cells { size, are_columns: self.has_columns, range }, span, |key, _| search(key));
        }
        limit
    }

    #[cold]
    fn bounds_of(&self, block: IVec3, sphere_of: impl Fn(Entity) -> Option<(Vec3, f32)>) -> Bounds {
        let count = BLOCK.pow(if self.has_columns { 2 } else { 3 });
        let keys =
            (0..count).map(|index| block * BLOCK + IVec3::new(index, index / BLOCK.pow(2), index / BLOCK) % BLOCK);
        let exists = |key: &IVec3| match self.layout {
            Layout::Dense { half, .. } => key.min_element() >= -half && key.max_element() < half,
            Layout::Sparse(_) => true,
        };
        let sphere = |&rock: &Entity| sphere_of(rock).map(|(centre, radius)| (rock, centre, radius));
        Bounds::new(keys.filter(exists).map(|key| self.members(key).iter().filter_map(sphere)))
    }

    /// Visits the members of the cells in a box, and perhaps of others.
    pub fn members_in(&self, low: Vec3, high: Vec3, mut visit: impl FnMut(&[Entity])) {
        self.occupied(low, high, |_, cell| visit(self.run(cell)));
    }

    /// Visits the occupied cells in a box about `centre`, with their squared distance from it.
    #[inline]
    fn search(&self, centre: Vec3, radius: f32, mut visit: impl FnMut(IVec3, &Cell, f32)) {
        self.occupied(centre - radius, centre + radius, |key, cell| {
            visit(key, cell, self.distance_squared(key, centre))
        });
    }

    /// Visits the occupied cells in a box. A sparse layer may visit others too.
    #[inline]
    fn occupied(&self, low: Vec3, high: Vec3, mut offer: impl FnMut(IVec3, &Cell)) {
        let (low, high) = (self.key(low), self.key(high));
        if let Layout::Sparse(cells) = &self.layout
            && (high - low + 1).as_vec3().element_product() > cells.len() as f32
        {
            return cells.iter().for_each(|(&key, cell)| offer(key, cell));
        }
        for y in low.y..=high.y {
            for z in low.z..=high.z {
                for x in low.x..=high.x {
                    let key = IVec3::new(x, y, z);
                    if let Some(cell) = self.cell(key).filter(|cell| cell.len > 0) {
                        offer(key, cell);
                    }
                }
            }
        }
    }
}

fn column(key: IVec3, half: i32) -> usize {
    ((key.z + half) * 2 * half + key.x + half) as usize
}
