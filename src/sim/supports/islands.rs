//! Joins the moving rocks that touch into islands, and says which of them may sleep.

use glam::Vec3;

use super::record::{HEAP_MEMORY, SMALL_ISLAND};
use crate::{
    contact::{Graph, Link, Progress, Slot, Work, cost},
    sim::rock::Readiness,
};

/// A moving rock's touch on a collider of the caller's.
#[derive(Clone, Copy)]
pub struct LevelLink {
    pub rock: Slot,
    pub collider: u64,
    /// From the collider to the rock.
    pub normal: Vec3,
    /// Its visitor, if rocks can push that.
    pub body: Option<u64>,
    /// A load on a truck or a belt must leave with it, however slowly that goes.
    pub is_moving: bool,
}

/// What becomes of a rock that is still.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict {
    /// Its island has yet to show that it is in balance.
    StaysAwake,
    /// Its island is not still, so that test starts again.
    WaitsForIsland,
    /// Before this tick it counts as part of a heap, if it is in one.
    Sleeps { heap_until: Option<u64> },
}

/// A rock in the forest of union-find. From `rocks` on, the fields are of the island whose root it is.
#[derive(Clone, Copy, Default)]
struct Node {
    parent: u32,
    /// It touches something of the caller's that moves.
    is_carried: bool,
    rocks: u32,
    still: u32,
    balanced: u32,
    has_carried: bool,
    has_footing: bool,
    /// Something that rocks cannot push touches it.
    is_grounded: bool,
    /// Ticks for which it counts as part of a heap.
    heap_for: u8,
}

pub struct Islands {
    /// By slot.
    nodes: Vec<Node>,
    /// Scratch: the caller's bodies with their rocks, and the links to what does not move.
    on_bodies: Vec<(u64, Slot)>,
    on_fixed: Vec<Slot>,
    on_resting: Vec<[Slot; 2]>,
}

impl Default for Islands {
    fn default() -> Self {
        Self {
            nodes: Vec::with_capacity(4096),
            on_bodies: Vec::with_capacity(1024),
            on_fixed: Vec::with_capacity(2048),
            on_resting: Vec::with_capacity(2048),
        }
    }
}

impl Islands {
    /// Names a rock's island.
    pub fn root(&mut self, slot: Slot) -> usize {
        let mut index = slot.index();
        while self.nodes[index].parent as usize != index {
            self.nodes[index].parent = self.nodes[self.nodes[index].parent as usize].parent;
            index = self.nodes[index].parent as usize;
        }
        index
    }

    fn island(&mut self, slot: Slot) -> &mut Node {
        let root = self.root(slot);
        &mut self.nodes[root]
    }

    fn join(&mut self, first: Slot, second: Slot) {
        let (first, second) = (self.root(first), self.root(second));
        if first != second {
            let [small, large] =
                if self.nodes[first].rocks < self.nodes[second].rocks { [first, second] } else { [second, first] };
            self.nodes[small].parent = large as u32;
            self.nodes[large].rocks += self.nodes[small].rocks;
        }
    }

    /// Finds the islands of the last solve. The rocks on one body of the caller's are one island.
    pub fn build(&mut self, work: &mut Work, graph: &Graph, level: &[LevelLink]) -> Progress {
        work.once(graph.slots() as f32 * cost::LOOK / 4.0, || {
            self.nodes.clear();
            self.nodes.extend((0..graph.slots() as u32).map(|parent| Node { parent, rocks: 1, ..Node::default() }));
            self.on_fixed.clear();
            self.on_resting.clear();
        })?;
        graph.visit_links(work, |Link { bodies: [first, second], .. }| {
            if graph.is_moving(first) {
                self.join(first, second);
            } else if first == Slot::GROUND || graph.is_anchored(first) {
                self.on_fixed.push(second);
            } else {
                self.on_resting.push([first, second]);
            }
        })?;
        work.once((self.on_fixed.len() + level.len()) as f32 * cost::LOOK / 2.0, || self.add_level(level))
    }

    fn add_level(&mut self, level: &[LevelLink]) {
        self.on_bodies.clear();
        self.on_bodies.extend(level.iter().filter_map(|link| Some((link.body?, link.rock))));
        self.on_bodies.sort_unstable();
        for index in 1..self.on_bodies.len() {
            let [(body, first), (next_body, second)] = [self.on_bodies[index - 1], self.on_bodies[index]];
            if body == next_body {
                self.join(first, second);
            }
        }
        for index in 0..self.on_fixed.len() {
            self.island(self.on_fixed[index]).is_grounded = true;
        }
        for link in level {
            self.nodes[link.rock.index()].is_carried |= link.is_moving;
            let island = self.island(link.rock);
            island.has_carried |= link.is_moving;
            island.is_grounded |= link.body.is_none();
        }
    }

    /// Call it for each rock that is still.
    pub fn count(&mut self, slot: Slot, readiness: Readiness, has_footing: bool) {
        let island = self.island(slot);
        island.still += 1;
        island.balanced += u32::from(readiness == Readiness::Balanced);
        island.has_footing |= has_footing;
    }

    /// Then finds the islands that touch a sleeping heap. `heap_for` says for how many more ticks a resting
    /// rock counts as part of one.
    pub fn find_heaps(&mut self, work: &mut Work, mut heap_for: impl FnMut(Slot) -> u64) -> Progress {
        work.spread(self.on_resting.len(), cost::LOOK, |due| {
            for index in due {
                let [under, rock] = self.on_resting[index];
                let island = self.island(rock);
                if island.still > 0 && island.heap_for == 0 {
                    island.heap_for = heap_for(under) as u8;
                    island.is_grounded |= island.heap_for > 0;
                }
            }
        })
    }

    /// Ticks for which a rock's island counts as a heap. They are none if it is small.
    fn heap_for(&mut self, slot: Slot) -> u64 {
        let island = self.island(slot);
        if island.is_grounded && island.rocks as usize > SMALL_ISLAND { HEAP_MEMORY } else { island.heap_for.into() }
    }

    /// For a rock that was counted, in this `tick`.
    pub fn verdict(&mut self, slot: Slot, has_footing: bool, tick: u64) -> Verdict {
        let (heap_for, island) = (self.heap_for(slot), *self.island(slot));
        if heap_for > 0 {
            match has_footing && !self.nodes[slot.index()].is_carried {
                true => Verdict::Sleeps { heap_until: Some(tick + heap_for) },
                false => Verdict::WaitsForIsland,
            }
        } else if island.still < island.rocks || island.has_carried || !island.has_footing {
            Verdict::WaitsForIsland
        } else if island.balanced < island.rocks {
            Verdict::StaysAwake
        } else {
            Verdict::Sleeps { heap_until: None }
        }
    }

    /// Whether a rock is in a small island in which something moves.
    pub fn is_restless(&mut self, slot: Slot) -> bool {
        let island = *self.island(slot);
        island.still < island.rocks && self.heap_for(slot) == 0
    }
}
