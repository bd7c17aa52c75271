//! Tells a ground from others of its size, for saves.

use serde::{Deserialize, Serialize};

/// A sum of all heights, each with a random weight. Unlike a hash, it survives the last bit in which two machines'
/// mathematics may differ. Saves hold it, so the weights must never change.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Fingerprint {
    pub sum: f32,
    /// How far the sum may be off through rounding.
    pub tolerance: f32,
}

impl Fingerprint {
    pub fn of(values: impl IntoIterator<Item = f32>) -> Self {
        let (mut sum, mut squares) = (0.0, 0.0);
        for (index, value) in (1..).zip(values) {
            let mixed = u32::wrapping_mul(index, 0x9e37_79b1);
            let weight = (mixed ^ mixed >> 15).wrapping_mul(0x85eb_ca77).cast_signed();
            let weighted = f64::from(value) * (f64::from(weight) / f64::from(i32::MAX));
            (sum, squares) = (sum + weighted, squares + weighted * weighted);
        }
        Self { sum: sum as f32, tolerance: (squares.sqrt() * 4.0 * f64::from(f32::EPSILON)) as f32 }
    }

    pub fn matches(self, sum: f32) -> bool {
        (self.sum - sum).abs() <= self.tolerance
    }
}
