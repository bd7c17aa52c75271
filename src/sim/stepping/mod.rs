//! The stages that apply forces to rocks and move them.

mod apply_forces;
mod mutual_gravity;
mod note_step;
mod read_back;
mod rescue;
mod simplified_step;
mod update_grid;

pub(crate) use apply_forces::apply_forces;
pub(crate) use mutual_gravity::{MutualGravity, half_kick, mutual_gravity};
pub(crate) use read_back::read_back;
pub(crate) use rescue::rescue;
pub(crate) use simplified_step::{simplified_step, step_rock};
pub(crate) use update_grid::UpdateGrid;
