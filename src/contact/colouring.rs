//! Graph colouring: seats contacts eight to a batch, so that no two of a batch share a moving body.

use super::lanes::LANES;

/// Where the colours of each kind of contact begin, and the last end. In a kind's last colour, each contact
/// has a batch to itself.
const FIRST_COLOURS: [usize; 4] = [0, 24, 38, 64];

/// Each kind has batches of its own, which are solved in this order.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Kind {
    #[default]
    BothMove,
    /// The first body is immovable, which saves half of the work.
    OneMoves,
    /// It gets more iterations.
    Stiff,
}

/// A contact on its way to the solver.
#[derive(Clone, Copy, Default)]
pub(super) struct Entry {
    pub block: u32,
    pub index: u32,
    /// The solver's rows of its bodies. Row 0 is immovable.
    pub rows: [u32; 2],
    pub kind: Kind,
    pub colour: u8,
    /// It is ours, and a backend moves one of its bodies.
    pub is_for_backend: bool,
}

pub(super) struct Colouring {
    /// Each lane's entry, or [`EMPTY`](Self::EMPTY).
    pub seats: Vec<u32>,
    /// The batches from this one on are stiff.
    pub first_stiff: usize,
}

impl Default for Colouring {
    fn default() -> Self {
        Self { seats: Vec::with_capacity(2048), first_stiff: 0 }
    }
}

impl Colouring {
    pub const EMPTY: u32 = u32::MAX;

    /// `taken` has a bit for each colour of each row. It is all zeros before and after.
    pub fn seat(&mut self, entries: &mut [Entry], taken: &mut [u64]) {
        let mut counts = [0; FIRST_COLOURS[3]];
        let seats_of = |colour: usize| if FIRST_COLOURS.contains(&(colour + 1)) { LANES as u32 } else { 1 };
        for entry in &mut *entries {
            let ([first, second], lowest) = (entry.rows.map(|row| row as usize), FIRST_COLOURS[entry.kind as usize]);
            let free = lowest + ((taken[first] | taken[second]) >> lowest).trailing_ones() as usize;
            let colour = free.min(FIRST_COLOURS[entry.kind as usize + 1] - 1);
            taken[first] |= u64::from(first != 0) << colour;
            taken[second] |= 1 << colour;
            entry.colour = colour as u8;
            counts[colour] += seats_of(colour);
        }
        let mut total = 0;
        let mut next = counts.map(|count| {
            let start = total;
            total += count.next_multiple_of(LANES as u32);
            start
        });
        self.first_stiff = next[FIRST_COLOURS[Kind::Stiff as usize]] as usize / LANES;
        self.seats.clear();
        self.seats.resize(total as usize, Self::EMPTY);
        for (index, entry) in (0..).zip(&*entries) {
            let seat = &mut next[usize::from(entry.colour)];
            self.seats[*seat as usize] = index;
            *seat += seats_of(entry.colour.into());
            entry.rows.iter().for_each(|&row| taken[row as usize] = 0);
        }
    }
}
