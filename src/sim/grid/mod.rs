//! Which rocks are where.

mod blocks;
mod layer;
mod layers;

pub(crate) use layers::{CELL_SIZE, CellKey, Grid};
