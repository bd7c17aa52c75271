//! Which ids rocks have.

use std::ops::Range;

use rustc_hash::FxHashMap;

#[derive(Default)]
pub(crate) struct Ids {
    /// Above all lasting ids that were ever taken.
    next: u32,
    /// Counts through the transient ids, and round again.
    next_transient: u32,
    /// One bit for each id, 64 to an entry. `World::despawn` leaves its rock's bit set.
    taken: FxHashMap<u32, u64>,
}

impl Ids {
    /// From here on, ids belong to the generated rocks of a streamed world, and last only while those are loaded.
    pub const FIRST_TRANSIENT: u32 = 3 << 30;

    pub fn next(&self) -> u32 {
        self.next
    }

    /// Keeps the ids below `end` from being given out as the next.
    pub fn reserve_below(&mut self, end: u32) {
        self.next = self.next.max(end);
    }

    pub fn take_transient(&mut self) -> u32 {
        loop {
            let id = Self::FIRST_TRANSIENT | self.next_transient;
            self.next_transient = self.next_transient.wrapping_add(1);
            let bits = self.taken.entry(id / 64).or_default();
            if *bits >> (id % 64) & 1 == 0 {
                *bits |= 1 << (id % 64);
                return id;
            }
        }
    }

    pub fn take(&mut self, ids: Range<u32>) {
        self.next = self.next.max(ids.end);
        let mut id = ids.start;
        while id < ids.end {
            let count = (64 - id % 64).min(ids.end - id);
            *self.taken.entry(id / 64).or_default() |= u64::MAX >> (64 - count) << (id % 64);
            id += count;
        }
    }

    pub fn free(&mut self, id: u32) {
        let bits = self.taken.entry(id / 64).or_default();
        *bits &= !(1 << (id % 64));
        if *bits == 0 {
            self.taken.remove(&(id / 64));
        }
    }

    pub fn may_be_taken(&self, id: u32) -> bool {
        self.taken.get(&(id / 64)).is_some_and(|bits| bits >> (id % 64) & 1 == 1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_ids_that_were_taken_and_not_freed_need_a_search() {
        let mut ids = Ids::default();
        ids.take(3..200);
        ids.free(64);
        let taken: Vec<u32> = (0..300).filter(|&id| ids.may_be_taken(id)).collect();
        assert_eq!((taken, ids.next()), ((3..64).chain(65..200).collect(), 200));
    }
}
