//! Moving bodies that lie together, with their pairs and contacts. A block is one task of the collision
//! stages, and the last tick's blocks are the pair cache.

use glam::Vec3A;

use super::{
    body::Slot,
    lanes::{LANES, Lanes, Row},
    point::{Contact, Run},
    wide::{List, first_lanes, prefetch_all},
};

pub(super) const BLOCK_BODIES: usize = 256;

/// Where a moving body is in a tick: the round in which it last searched, and its row among all blocks.
/// Of two bodies, the one with the lesser place has found and holds their pair.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Place(u32);

impl Place {
    /// Of a body that rests.
    pub const NONE: Self = Self(u32::MAX);
    const ROW_BITS: u32 = 28;
    const LAST_ROUND: u32 = 7;

    pub fn new(round: usize, row: usize) -> Self {
        Self((Self::LAST_ROUND - round as u32) << Self::ROW_BITS | row as u32)
    }

    #[inline(always)]
    pub fn round(self) -> usize {
        Self::LAST_ROUND.saturating_sub(self.0 >> Self::ROW_BITS) as usize
    }

    /// Of [`NONE`](Self::NONE), it is past every block.
    #[inline(always)]
    pub fn row(self) -> usize {
        (self.0 % (1 << Self::ROW_BITS)) as usize
    }

    #[inline(always)]
    pub fn block(self) -> usize {
        self.row() / BLOCK_BODIES
    }

    /// Among the bodies of its block.
    #[inline(always)]
    pub fn index(self) -> usize {
        self.row() % BLOCK_BODIES
    }
}

/// What is known of two bodies whose bounding spheres meet: a normal and the gap along it, the simplex of
/// GJK in two words, their run of contacts, and the share of the tick by which they have been moved on.
/// The first body is the one with the lower slot. A new pair is all zeros.
#[derive(Clone, Copy, Default)]
#[repr(C, align(32))]
pub(super) struct Pair(pub Row);

impl Pair {
    #[inline(always)]
    pub fn normal(&self) -> Vec3A {
        Vec3A::from_slice(&self.0)
    }

    #[inline(always)]
    pub fn gap(&self) -> f32 {
        self.0[3]
    }

    #[inline(always)]
    pub fn set_run(&mut self, run: Run) {
        self.0[6] = f32::from_bits(run.0);
    }
}

pub(super) struct Block {
    pub round: usize,
    pub slots: Vec<Slot>,
    /// Where each body's pairs begin, and the last one's end.
    pub pair_starts: Vec<u32>,
    /// By pair: the slot of the other body.
    pub partners: List,
    pub pairs: Vec<Pair>,
    pub contacts: Vec<Contact>,
    /// By body.
    pub on_ground: Vec<Run>,
}

impl Default for Block {
    fn default() -> Self {
        Self {
            round: 0,
            slots: Vec::with_capacity(BLOCK_BODIES),
            pair_starts: Vec::with_capacity(BLOCK_BODIES + 1),
            partners: List::default(),
            pairs: Vec::with_capacity(2 * BLOCK_BODIES),
            contacts: Vec::with_capacity(2 * BLOCK_BODIES),
            on_ground: Vec::with_capacity(BLOCK_BODIES),
        }
    }
}

/// The blocks of one tick.
pub(super) struct Blocks {
    /// Those past `len` are kept for their memory.
    all: Vec<Block>,
    len: usize,
    /// By slot.
    pub places: Vec<Place>,
}

impl Default for Blocks {
    fn default() -> Self {
        Self { all: (0..6).map(|_| Block::default()).collect(), len: 0, places: Vec::new() }
    }
}

impl Blocks {
    pub fn clear(&mut self) {
        self.len = 0;
        self.places.fill(Place::NONE);
    }

    #[inline(always)]
    pub fn as_slice(&self) -> &[Block] {
        &self.all[..self.len]
    }

    /// With the places.
    pub fn as_mut_slice(&mut self) -> (&mut [Block], &[Place]) {
        (&mut self.all[..self.len], &self.places)
    }

    /// Puts bodies in new blocks, with no pairs or contacts yet.
    pub fn append(&mut self, round: usize, slots: &[Slot]) {
        for slots in slots.chunks(BLOCK_BODIES) {
            if self.len == self.all.len() {
                self.all.push(Block::default());
            }
            let block = &mut self.all[self.len];
            block.round = round;
            slots.clone_into(&mut block.slots);
            block.pair_starts.clear();
            block.pair_starts.resize(slots.len() + 1, 0);
            block.on_ground.clear();
            block.on_ground.resize(slots.len(), Run::default());
            block.partners.clear();
            block.pairs.clear();
            block.contacts.clear();
            for (row, slot) in (self.len * BLOCK_BODIES..).zip(slots) {
                self.places[slot.index()] = Place::new(round, row);
            }
            self.len += 1;
        }
    }

    /// The pair of two bodies, or a new one, with the index of the block that has its contacts.
    #[inline(always)]
    pub fn pair<L: Lanes>(&self, lanes: L, [first, second]: [u32; 2]) -> (Pair, u32) {
        let (ours, theirs) = (self.places[first as usize], self.places[second as usize]);
        let (place, partner) = (ours.min(theirs), std::hint::select_unpredictable(ours < theirs, second, first));
        let Some(block) = self.as_slice().get(place.block()) else { return Default::default() };
        let (mut next, end) =
            (block.pair_starts[place.index()] as usize, block.pair_starts[place.index() + 1] as usize);
        loop {
            let same = lanes.load_bits(block.partners.eight_from(next)).same_bits(lanes.splat_bits(partner));
            let found = same.bitmask() & first_lanes(end - next);
            if found != 0 {
                return (block.pairs[next + found.trailing_zeros() as usize], place.block() as u32);
            }
            next += LANES;
            if next >= end {
                return Default::default();
            }
        }
    }

    /// Bodies keep their order from tick to tick, so the pairs of a block were mostly in the same one.
    #[inline]
    pub fn prefetch(&self, block: usize) {
        if let Some(block) = self.as_slice().get(block) {
            prefetch_all(&block.pair_starts);
            prefetch_all(block.partners.as_slice());
            prefetch_all(&block.pairs);
            prefetch_all(&block.on_ground);
            block.contacts.iter().for_each(|contact| super::wide::prefetch(&contact.impulse));
        }
    }

    /// A pair's contacts. `block` is as [`pair`](Self::pair) gave it.
    #[inline(always)]
    pub fn contacts(&self, block: u32, run: Run) -> &[Contact] {
        run.of(&self.all[block as usize].contacts)
    }

    #[inline(always)]
    pub fn ground_contacts(&self, slot: Slot) -> &[Contact] {
        let place = self.places[slot.index()];
        self.as_slice().get(place.block()).map_or(&[], |block| block.on_ground[place.index()].of(&block.contacts))
    }
}
