//! The trees of the resting bodies. A tree cannot take new bodies, so those go to a second, small one,
//! until that is worth merging.

use super::{
    bodies::{Bodies, State},
    body::Slot,
    lanes::Width,
    tree::Tree,
};

const MERGED: usize = 0;
const RECENT: usize = 1;

#[derive(Clone, Copy, Default)]
enum Filed {
    #[default]
    No,
    /// It is among the arrivals.
    Soon,
    At {
        tree: u8,
        place: u32,
    },
}

pub(super) struct Resting {
    pub trees: [Tree; 2],
    /// By slot.
    filed: Vec<Filed>,
    arrivals: Vec<Slot>,
    /// Bodies that have been sorted into the small tree, or removed, since the merge.
    spent: usize,
}

impl Default for Resting {
    fn default() -> Self {
        Self { trees: Default::default(), filed: Vec::new(), arrivals: Vec::with_capacity(2048), spent: 0 }
    }
}

impl Resting {
    pub fn insert(&mut self, slot: Slot) {
        if self.filed.len() <= slot.index() {
            self.filed.resize(slot.index() + 1, Filed::No);
        }
        self.filed[slot.index()] = Filed::Soon;
        self.arrivals.push(slot);
    }

    pub fn remove(&mut self, slot: Slot) {
        if let Filed::At { tree, place } = std::mem::take(&mut self.filed[slot.index()]) {
            self.trees[usize::from(tree)].remove(place as usize);
            self.spent += 1;
        }
    }

    /// Files the arrivals.
    pub fn update(&mut self, bodies: &Bodies, width: Width) {
        let Self { trees, filed, arrivals, spent } = self;
        // A slot is listed twice if its body woke and rested again, and counts only once.
        arrivals.retain(|slot| {
            matches!(filed[slot.index()], Filed::Soon) && {
                filed[slot.index()] = Filed::No;
                true
            }
        });
        if !arrivals.is_empty() {
            let is_recent =
                |slot: &&Slot| matches!(filed[slot.index()], Filed::At { tree, .. } if usize::from(tree) == RECENT);
            arrivals.extend(trees[RECENT].slots.iter().filter(is_recent));
            *spent += arrivals.len();
        }
        // Merging once the small tree has cost as much as a merge keeps both within twice the least.
        let rebuilt = if *spent > trees[MERGED].slots.len() {
            let resting = (0..).zip(&bodies.states).filter(|(_, state)| **state == State::Resting);
            trees[MERGED].build(resting.map(|(slot, _)| Slot(slot)), bodies, width);
            trees[RECENT].build(std::iter::empty(), bodies, width);
            *spent = 0;
            MERGED
        } else if !arrivals.is_empty() {
            trees[RECENT].build(arrivals.iter().copied(), bodies, width);
            RECENT
        } else {
            return;
        };
        arrivals.clear();
        for (place, slot) in (0..).zip(&trees[rebuilt].slots) {
            filed[slot.index()] = Filed::At { tree: rebuilt as u8, place };
        }
    }
}
