//! The samples of a raster file.

use anyhow::ensure;

use super::voids;

/// Samples a side.
pub(super) const MAX_SIDE: usize = 8193;
/// Programs mark no data with the largest float, rounded in various ways. No unit makes this a height.
const FLOAT_MARKER: f32 = 1e30;

pub struct Grid {
    pub columns: usize,
    /// Row by row, as the file stores them. NaN is no data.
    pub values: Vec<f32>,
    /// The value of white, if the file is a picture.
    pub white: Option<f32>,
}

pub(super) fn check_size(columns: usize, rows: usize) -> anyhow::Result<()> {
    ensure!(columns.max(rows) <= MAX_SIDE, "{columns} x {rows} samples is past the limit of {MAX_SIDE} a side");
    ensure!(columns.min(rows) > 0, "it is empty, with {columns} x {rows} samples");
    Ok(())
}

impl Grid {
    pub fn rows(&self) -> usize {
        self.values.len() / self.columns
    }

    /// The least and the greatest value, if any sample has data.
    pub fn range(&self) -> Option<[f32; 2]> {
        let widen = |[low, high]: [f32; 2], &value: &f32| [low.min(value), high.max(value)];
        Some(self.values.iter().fold([f32::NAN; 2], widen)).filter(|[low, _]| !low.is_nan())
    }

    /// Gives each sample with no data its neighbours' values.
    pub fn fill_voids(&mut self) {
        voids::fill(&mut self.values, self.columns);
    }

    pub(super) fn mark_no_data(&mut self, marker: Option<f32>) {
        for value in &mut self.values {
            if Some(*value) == marker || value.abs() >= FLOAT_MARKER {
                *value = f32::NAN;
            }
        }
    }

    /// Marks no data wherever a mask or an alpha band is zero.
    pub(super) fn hide(&mut self, mask: &[f32]) -> anyhow::Result<()> {
        ensure!(mask.len() == self.values.len(), "the mask is not the size of the picture");
        for (value, &mask) in self.values.iter_mut().zip(mask) {
            if mask == 0.0 {
                *value = f32::NAN;
            }
        }
        Ok(())
    }

    pub(super) fn flip_columns(&mut self) {
        self.values.chunks_mut(self.columns).for_each(<[f32]>::reverse);
    }

    pub(super) fn flip_rows(&mut self) {
        self.values.reverse();
        self.flip_columns();
    }
}
