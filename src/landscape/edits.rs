//! Changing the ground's heights, and saving what was changed.

use std::sync::Arc;

use glam::{IVec2, Vec2};
use serde::{Deserialize, Serialize};

use super::{Fingerprint, Ground, GroundRegion, ground::Heights};
use crate::{
    error::Error,
    limits::{check, check_vector},
};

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

    /// Refuses a field that is out of its range, as the call that takes it would.
    pub fn validate(&self) -> Result<(), Error> {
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
    /// Each with its index in the lattice. The last may have the index [`FINGERPRINT`].
    heights: Vec<(u32, f32)>,
}

/// Marks the ground's fingerprint among the heights of [`GroundEdits`], whose stored fields cannot grow.
const FINGERPRINT: u32 = u32::MAX;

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
    /// Whether an edit has changed the height at this index, which is `row * points + column`.
    pub fn is_dug(&self, index: usize) -> bool {
        match &self.heights {
            Heights::Fixed(fixed) => fixed.dug.get(index / 64).is_some_and(|word| word >> (index % 64) & 1 == 1),
            Heights::Streamed(tiles) => index < self.points().pow(2) && tiles.point(self.point_of(index)).1,
        }
    }

    fn point_of(&self, index: usize) -> IVec2 {
        IVec2::new((index % self.points()) as i32, (index / self.points()) as i32)
    }

    /// Of a fixed ground, as it was made.
    pub(crate) fn fingerprint(&self) -> Option<Fingerprint> {
        match &self.heights {
            Heights::Fixed(fixed) => Some(fixed.fingerprint),
            Heights::Streamed(_) => None,
        }
    }

    /// The indices of a fixed ground's dug heights. It looks at one bit for each lattice point.
    pub(crate) fn dug_indices(&self) -> impl Iterator<Item = usize> {
        let words = match &self.heights {
            Heights::Fixed(fixed) => fixed.dug.as_slice(),
            Heights::Streamed(_) => &[],
        };
        let words = words.iter().enumerate().filter(|&(_, &word)| word != 0);
        words.flat_map(|(place, _)| place * 64..(place + 1) * 64).filter(|&index| self.is_dug(index))
    }

    /// All that has been changed in a fixed ground since it was made. A streamed one keeps its edits in its
    /// regions, which [`Simulation::save`](crate::Simulation::save) stores.
    pub fn edits(&self) -> GroundEdits {
        let heights = self.dug_indices().map(|index| (index as u32, self.heights()[index]));
        let heights = heights.chain(self.fingerprint().map(|fingerprint| (FINGERPRINT, fingerprint.sum))).collect();
        GroundEdits { size: self.size(), points: self.points() as u32, heights }
    }

    /// The same ground with saved edits, bit for bit. It refuses those of another ground.
    pub fn with_edits(mut self, edits: &GroundEdits) -> Result<Self, Error> {
        let fingerprint = self.fingerprint().ok_or_else(|| Error::invalid("the edits", "need a fixed ground"))?;
        if (edits.size, edits.points as usize) != (self.size(), self.points()) {
            let problem = format!("belong to a ground of {} m with {} points a side", edits.size, edits.points);
            return Err(Error::invalid("the edits", problem));
        }
        let heights = match edits.heights.as_slice() {
            [heights @ .., (FINGERPRINT, sum)] if fingerprint.matches(*sum) => heights,
            [.., (FINGERPRINT, _)] => return Err(Error::invalid("the edits", "belong to a ground with other heights")),
            heights => heights,
        };
        if let Some(edit) =
            self.check_edit(heights.iter().map(|&(index, height)| (index as usize, height)).collect())?
        {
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
            if point.cmpge(low).all() && point.cmple(high).all() {
                let old = lattice.height_at(column, row);
                let new = height(point.x, point.y, old);
                heights.extend((new != old).then_some((index, new)));
            }
        }
        self.check_edit(heights)
    }

    pub(crate) fn check_edit(&self, heights: Vec<(usize, f32)>) -> Result<Option<Edit>, Error> {
        let points = self.points();
        let (mut columns, mut rows) = (points..0, points..0);
        for &(index, height) in &heights {
            check("the index of an edited height", index, 0..=points * points - 1)?;
            check("ground height", height, -Self::MAX_HEIGHT..=Self::MAX_HEIGHT)?;
            for (range, place) in [(&mut columns, index % points), (&mut rows, index / points)] {
                *range = range.start.min(place)..range.end.max(place + 1);
            }
        }
        Ok((!heights.is_empty()).then_some(Edit { region: GroundRegion { columns, rows }, heights }))
    }

    /// It copies all heights first if a clone shares them. In a streamed ground, the regions must be loaded.
    pub(crate) fn apply(&mut self, edit: &Edit) {
        let (points, around) = (self.points(), edit.region.widened(self.points()));
        match &mut self.heights {
            Heights::Fixed(fixed) => {
                let (heights, dug) = (Arc::make_mut(&mut fixed.rows), Arc::make_mut(&mut fixed.dug));
                for &(index, height) in &edit.heights {
                    heights[index] = height;
                    dug[index / 64] |= 1 << (index % 64);
                }
            }
            Heights::Streamed(tiles) => {
                let tiles = Arc::make_mut(tiles);
                for &(index, height) in &edit.heights {
                    tiles.dig(IVec2::new((index % points) as i32, (index / points) as i32), height);
                }
            }
        }
        let heights: Vec<f32> = around.points().map(|(column, row)| self.height_at(column, row)).collect();
        let (columns, rows) = (around.columns.len(), around.rows.len());
        self.widen_bounds(&heights, columns, &GroundRegion { columns: 0..columns, rows: 0..rows });
    }
}
