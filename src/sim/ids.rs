//! Which ids rocks have.

use std::ops::Range;

use rustc_hash::FxHashMap;

#[derive(Default)]
pub(super) struct Ids {
    /// Above all that were ever taken.
    next: u32,
    /// One bit for each id, 64 to an entry. `World::despawn` leaves its rock's bit set.
    taken: FxHashMap<u32, u64>,
}

impl Ids {
    pub fn next(&self) -> u32 {
        self.next
    }

    /// Keeps `id` from being given out as the next.
    pub fn reserve(&mut self, id: u32) {
        self.next = self.next.max(id + 1);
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
