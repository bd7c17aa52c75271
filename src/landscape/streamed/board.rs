//! The room that is taken in a region, while darts are thrown at it.

use glam::Vec2;

use crate::landscape::Region;

/// Metres between the bounding circles of two rocks.
pub(super) const GAP: f32 = 0.02;
/// Metres from a region's middle to its borders.
pub(super) const HALF: f32 = Region::SIZE / 2.0;

/// A bounding circle, about the middle of the region that is being generated.
#[derive(Clone, Copy)]
pub(super) struct Circle {
    pub centre: Vec2,
    pub radius: f32,
}

impl Circle {
    pub fn is_interior(self) -> bool {
        self.centre.abs().max_element() + self.radius + GAP < HALF
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.centre.distance_squared(other.centre) < (self.radius + other.radius + GAP).powi(2)
    }
}

/// The circles so far, each listed in every cell that it reaches.
pub(super) struct Board {
    /// A side.
    cells: usize,
    /// By cell: its last entry.
    last: Vec<Option<u32>>,
    /// Each with the entry before it in its cell.
    entries: Vec<(Circle, Option<u32>)>,
}

impl Board {
    pub fn new(circles: usize) -> Self {
        let cells = circles.isqrt().max(1);
        Self { cells, last: vec![None; cells * cells], entries: Vec::with_capacity(circles * 2) }
    }

    fn cells_of(&self, Circle { centre, radius }: Circle) -> impl Iterator<Item = usize> + use<> {
        let (cells, scale) = (self.cells, self.cells as f32 / Region::SIZE);
        let cell = |coordinate: f32| (((coordinate + HALF) * scale) as usize).min(cells - 1);
        let span = |middle: f32| cell(middle - radius - GAP)..cell(middle + radius + GAP) + 1;
        let columns = span(centre.x);
        span(centre.y).flat_map(move |row| columns.clone().map(move |column| row * cells + column))
    }

    pub fn has_room_for(&self, circle: Circle) -> bool {
        self.cells_of(circle).all(|cell| {
            let mut entries = std::iter::successors(self.last[cell], |&entry| self.entries[entry as usize].1);
            !entries.any(|entry| self.entries[entry as usize].0.overlaps(circle))
        })
    }

    pub fn add(&mut self, circle: Circle) {
        for cell in self.cells_of(circle) {
            self.entries.push((circle, self.last[cell].replace(self.entries.len() as u32)));
        }
    }
}
