//! One file per stage of the tick. `schedule.rs` has their order.

pub(super) mod apply_forces;
mod batches;
pub(super) mod claim_contacts;
pub(super) mod find_contacts;
pub(super) mod hand_over;
pub(super) mod hooked_impacts;
pub(super) mod list_impacts;
pub(super) mod mutual_gravity;
pub(super) mod predict_impacts;
pub(super) mod read_back;
pub(super) mod record_supports;
pub(super) mod settle;
pub(super) mod show_rocks;
pub(super) mod simplified_step;
pub(super) mod touch_level;
pub(super) mod update_grid;
pub(super) mod update_tiers;
pub(super) mod wake_nearby;

/// About how many resting rocks are examined in a tick, for waking and again for sleep. More take turns.
const EXAMINED_PER_TICK: usize = 4096;

/// Spreads work on `count` rocks over enough ticks that about `per_tick` are due on each.
#[derive(Clone, Copy)]
struct Slice {
    /// Ticks from one turn to the next: a power of two.
    period: u32,
    turn: u32,
}

impl Slice {
    fn new(count: usize, per_tick: usize, tick: u64) -> Self {
        let period = count.div_ceil(per_tick).next_power_of_two() as u32;
        Self { period, turn: tick as u32 & (period - 1) }
    }

    /// The items that are due, by their place in the list.
    fn of<T>(self, items: impl Iterator<Item = T>) -> impl Iterator<Item = T> {
        items.skip(self.turn as usize).step_by(self.period as usize)
    }
}
