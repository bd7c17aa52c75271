//! Lets the rocks of a large heap take turns to be examined.

/// About how many resting rocks are examined in a tick, for waking and again for sleep. More take turns.
pub(crate) const EXAMINED_PER_TICK: usize = 4096;

/// Spreads work on `count` rocks over enough ticks that about `per_tick` are due on each.
#[derive(Clone, Copy)]
pub(crate) struct Slice {
    /// Ticks from one turn to the next: a power of two.
    pub period: u32,
    pub turn: u32,
}

impl Slice {
    pub fn new(count: usize, per_tick: usize, tick: u64) -> Self {
        let period = count.div_ceil(per_tick).next_power_of_two() as u32;
        Self { period, turn: tick as u32 & (period - 1) }
    }

    /// The items that are due, by their place in the list.
    pub fn of<T>(self, items: impl Iterator<Item = T>) -> impl Iterator<Item = T> {
        items.skip(self.turn as usize).step_by(self.period as usize)
    }
}
