//! Changing the ground's heights, and saving what was changed.

use std::{ops::Range, sync::Arc};

use glam::Vec2;
use serde::{Deserialize, Serialize};

use super::Ground;
use crate::error::{Error, check, check_vector};

/// A rectangle of the ground's lattice points. See [`Ground::heights`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct GroundRegion {
    /// Along x.
    pub columns: Range<usize>,
    /// Along z.
    pub rows: Range<usize>,
}

impl GroundRegion {
    /// Each point's column and row, row by row.
    pub(crate) fn points(&self) -> impl Iterator<Item = (usize, usize)> + use<> {
        let columns = self.columns.clone();
        self.rows.clone().flat_map(move |row| columns.clone().map(move |column| (column, row)))
    }

    /// One point more on each side, within a lattice of so many `points` a side.
    pub(crate) fn widened(&self, points: usize) -> Self {
        let widen = |range: &Range<usize>| range.start.saturating_sub(1)..(range.end + 1).min(points);
        Self { columns: widen(&self.columns), rows: widen(&self.rows) }
    }
}

/// A smooth bowl in the ground, or a mound.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Crater {
    /// The x and z of its centre.
    pub position: Vec2,
    /// Metres.
    pub radius: f32,
    /// Metres at the centre. Negative makes a mound.
    pub depth: f32,
}

impl Crater {
    /// See the fields.
    pub fn new(position: Vec2, radius: f32, depth: f32) -> Self {
        Self { position, radius, depth }
    }

    pub(crate) fn validate(&self) -> Result<(), Error> {
        check_vector("position", self.position.extend(0.0), 1e6)?;
        check("radius", self.radius, 0.01..=20_000.0)?;
        check("depth", self.depth, -1000.0..=1000.0)
    }

    /// What becomes of a `height` at (x, z).
    pub(crate) fn carve(&self, x: f32, z: f32, height: f32) -> f32 {
        let inside = (1.0 - self.position.distance_squared(Vec2::new(x, z)) / (self.radius * self.radius)).max(0.0);
        (height - self.depth * inside * inside).clamp(-Ground::MAX_HEIGHT, Ground::MAX_HEIGHT)
    }
}

/// All the heights that were changed, for a save game. See [`Ground::edits`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GroundEdits {
    /// Of the lattice that they belong to: metres and points a side.
    size: f32,
    points: u32,
    /// Each with its index in the lattice.
    heights: Vec<(u32, f32)>,
}

/// New heights that are checked, and not yet applied.
pub(crate) struct Edit {
    /// The least that holds them.
    pub region: GroundRegion,
    /// Each with its index in the lattice.
    heights: Vec<(usize, f32)>,
}

impl Edit {
    /// Whether it moves a triangle within `reach` metres of a point, along x and z. It is for a planned
    /// edit, whose heights are in order.
    pub fn changes(&self, ground: &Ground, point: Vec2, reach: f32) -> bool {
        let [columns, rows] = [point.x, point.y].map(|middle| ground.lattice().cells_near(middle, reach));
        (rows.start..=rows.end).map(|row| row * ground.points()).any(|row| {
            let next = self.heights.partition_point(|&(index, _)| index < row + columns.start);
            self.heights.get(next).is_some_and(|&(index, _)| index <= row + columns.end)
        })
    }
}

impl Ground {
    /// Whether an edit has changed the height at this index of [`heights`](Self::heights).
    pub fn is_dug(&self, index: usize) -> bool {
        self.dug.get(index / 64).is_some_and(|word| word >> (index % 64) & 1 == 1)
    }

    /// All that has been changed since it was made. It looks at one bit for each lattice point.
    pub fn edits(&self) -> GroundEdits {
        let words = self.dug.iter().enumerate().filter(|&(_, &word)| word != 0);
        let indices = words.flat_map(|(place, _)| place * 64..(place + 1) * 64).filter(|&index| self.is_dug(index));
        let heights = indices.map(|index| (index as u32, self.heights[index])).collect();
        GroundEdits { size: self.size(), points: self.points() as u32, heights }
    }

    /// The same ground with saved edits, bit for bit. Make it as it was first made.
    pub fn with_edits(mut self, edits: &GroundEdits) -> Result<Self, Error> {
        if (edits.size, edits.points as usize) != (self.size(), self.points()) {
            let problem = format!("belong to a ground of {} m with {} points a side", edits.size, edits.points);
            return Err(Error::invalid("the edits", problem));
        }
        let heights = edits.heights.iter().map(|&(index, height)| (index as usize, height)).collect();
        if let Some(edit) = self.check_edit(heights)? {
            self.apply(&edit);
        }
        Ok(self)
    }

    /// Asks `height(x, z, old)` at each lattice point in a rectangle. `None` if nothing would change.
    pub(crate) fn plan_edit(
        &self,
        [low, high]: [Vec2; 2],
        mut height: impl FnMut(f32, f32, f32) -> f32,
    ) -> Result<Option<Edit>, Error> {
        let lattice = self.lattice();
        let around = |low: f32, high: f32| lattice.locate(low).0..lattice.locate(high).0 + 2;
        let mut heights = Vec::new();
        for (column, row) in (GroundRegion { columns: around(low.x, high.x), rows: around(low.y, high.y) }).points() {
            let (index, point) = (row * self.points() + column, self.point(column, row));
            if point.clamp(low, high) == point {
                let new = height(point.x, point.y, self.heights[index]);
                heights.extend((new != self.heights[index]).then_some((index, new)));
            }
        }
        self.check_edit(heights)
    }

    fn check_edit(&self, heights: Vec<(usize, f32)>) -> Result<Option<Edit>, Error> {
        let points = self.points();
        let (mut columns, mut rows) = (points..0, points..0);
        for &(index, height) in &heights {
            check("the index of an edited height", index, 0..=self.heights.len() - 1)?;
            check("ground height", height, -Self::MAX_HEIGHT..=Self::MAX_HEIGHT)?;
            for (range, place) in [(&mut columns, index % points), (&mut rows, index / points)] {
                *range = range.start.min(place)..range.end.max(place + 1);
            }
        }
        Ok((!heights.is_empty()).then_some(Edit { region: GroundRegion { columns, rows }, heights }))
    }

    /// It copies all heights first if a clone shares them.
    pub(crate) fn apply(&mut self, edit: &Edit) {
        let (heights, dug) = (Arc::make_mut(&mut self.heights), Arc::make_mut(&mut self.dug));
        for &(index, height) in &edit.heights {
            heights[index] = height;
            dug[index / 64] |= 1 << (index % 64);
        }
        self.widen_bounds(&edit.region.widened(self.points()));
    }
}
