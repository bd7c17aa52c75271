//! What each sleeping rock lies on, and what lies on each support.
//!
//! It is a graph in two arenas, so that a steady tick allocates nothing. A sleeping rock with no edge to a
//! support lies on the ground, and so a scattered rock takes no room here.

use std::iter::successors;

use hecs::Entity;
use rustc_hash::FxHashMap;

use crate::landscape::Pose;

/// Nodes and edges for all that one player piles up, so that ordinary ticks never grow the arenas.
const ROOM: usize = 2048;

/// Names what rocks can lie on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Support {
    Ground,
    Rock(Entity),
    /// By the backend's name for it.
    Collider(u64),
}

/// A support, as a rock finds it.
#[derive(Clone, Copy, Debug)]
pub enum Bearer {
    Ground,
    Rock {
        rock: Entity,
        pose: Pose,
        is_moving: bool,
    },
    Anchored(Entity),
    /// `body` is its visitor, if rocks can push that.
    Collider {
        collider: u64,
        body: Option<u64>,
    },
}

impl Bearer {
    fn name(&self) -> Support {
        match *self {
            Self::Ground => Support::Ground,
            Self::Rock { rock, .. } | Self::Anchored(rock) => Support::Rock(rock),
            Self::Collider { collider, .. } => Support::Collider(collider),
        }
    }
}

/// A place in an arena.
type Index = u32;

#[derive(Clone, Copy)]
struct Node {
    /// A rock's pose is the one that it had when it got its first load.
    bearer: Bearer,
    first_support: Option<Index>,
    first_load: Option<Index>,
    /// The tick before which it counts as part of a heap.
    heap_until: u64,
    /// The last search that came here.
    search: u64,
    is_watched: bool,
}

/// From a sleeping rock to one of its supports. It is in a list of each.
#[derive(Clone, Copy)]
struct Edge {
    load: Index,
    support: Index,
    next_support: Option<Index>,
    previous_load: Option<Index>,
    next_load: Option<Index>,
}

struct Arena<T> {
    items: Vec<T>,
    free: Vec<Index>,
}

impl<T> Arena<T> {
    fn with_capacity(capacity: usize) -> Self {
        Self { items: Vec::with_capacity(capacity), free: Vec::with_capacity(capacity) }
    }

    fn insert(&mut self, item: T) -> Index {
        match self.free.pop() {
            Some(index) => {
                self[index] = item;
                index
            }
            None => {
                self.items.push(item);
                self.items.len() as Index - 1
            }
        }
    }
}

impl<T> std::ops::Index<Index> for Arena<T> {
    type Output = T;

    fn index(&self, index: Index) -> &T {
        &self.items[index as usize]
    }
}

impl<T> std::ops::IndexMut<Index> for Arena<T> {
    fn index_mut(&mut self, index: Index) -> &mut T {
        &mut self.items[index as usize]
    }
}

impl Arena<Edge> {
    fn supports_of(&self, node: &Node) -> impl Iterator<Item = Index> + use<'_> {
        successors(node.first_support, |&edge| self[edge].next_support).map(|edge| self[edge].support)
    }

    fn loads_on(&self, node: &Node) -> impl Iterator<Item = Index> + use<'_> {
        successors(node.first_load, |&edge| self[edge].next_load).map(|edge| self[edge].load)
    }
}

pub struct Supports {
    /// How many ticks have finished.
    pub tick: u64,
    /// The caller's bodies whose load has changed while they were parked. They have yet to be woken.
    pub stirred: Vec<u64>,
    indices: FxHashMap<Support, Index>,
    nodes: Arena<Node>,
    edges: Arena<Edge>,
    /// Moving rocks that sleeping ones lie on. A node that was freed meanwhile is no longer marked as watched.
    watched: Vec<Index>,
    /// Rocks that have lost their records, and have yet to start.
    woken: Vec<Entity>,
    searches: u64,
    /// The rocks that the last search found.
    island: Vec<Index>,
}

impl Default for Supports {
    fn default() -> Self {
        Self {
            tick: 0,
            stirred: Vec::with_capacity(ROOM),
            indices: FxHashMap::with_capacity_and_hasher(ROOM, Default::default()),
            nodes: Arena::with_capacity(ROOM),
            edges: Arena::with_capacity(2 * ROOM),
            watched: Vec::with_capacity(ROOM),
            woken: Vec::with_capacity(ROOM),
            searches: 0,
            island: Vec::with_capacity(ROOM),
        }
    }
}

impl Supports {
    fn find(&self, rock: Entity) -> Option<Index> {
        self.indices.get(&Support::Rock(rock)).copied()
    }

    fn node(&mut self, bearer: Bearer) -> Index {
        let new = Node { bearer, first_support: None, first_load: None, heap_until: 0, search: 0, is_watched: false };
        *self.indices.entry(bearer.name()).or_insert_with(|| self.nodes.insert(new))
    }

    fn free_if_unused(&mut self, node: Index) {
        if let Node { bearer, first_support: None, first_load: None, .. } = self.nodes[node] {
            self.indices.remove(&bearer.name());
            self.nodes[node].is_watched = false;
            self.nodes.free.push(node);
        }
    }

    fn link(&mut self, rock: Entity, bearer: Bearer) {
        let load = self.node(Bearer::Rock { rock, pose: Pose::default(), is_moving: false });
        let support = self.node(bearer);
        if self.edges.supports_of(&self.nodes[load]).any(|other| other == support) {
            return;
        }
        let (next_support, next_load) = (self.nodes[load].first_support, self.nodes[support].first_load);
        let edge = Some(self.edges.insert(Edge { load, support, next_support, previous_load: None, next_load }));
        (self.nodes[load].first_support, self.nodes[support].first_load) = (edge, edge);
        match next_load {
            Some(next) => self.edges[next].previous_load = edge,
            None => self.nodes[support].bearer = bearer,
        }
        if let Bearer::Rock { is_moving: true, .. } = bearer {
            self.watch(support);
        }
    }

    fn watch(&mut self, node: Index) {
        if !std::mem::replace(&mut self.nodes[node].is_watched, true) {
            self.watched.push(node);
        }
    }

    /// For a rock that falls asleep. Until the tick `heap_until` it counts as part of a heap.
    pub fn record(&mut self, rock: Entity, bearers: impl Iterator<Item = Bearer> + Clone, heap_until: Option<u64>) {
        if bearers.clone().any(|bearer| bearer.name() != Support::Ground) {
            bearers.for_each(|bearer| self.link(rock, bearer));
        }
        if let Some(node) = self.find(rock) {
            self.nodes[node].heap_until = heap_until.unwrap_or(0);
        }
    }

    /// Gives a sleeping rock one more support.
    pub fn add(&mut self, rock: Entity, bearer: Bearer) {
        if self.lies_on_ground(rock) {
            self.link(rock, Bearer::Ground);
        }
        self.link(rock, bearer);
    }

    /// Nothing for a rock with no record.
    pub fn supports_of(&self, rock: Entity) -> impl Iterator<Item = Support> {
        let supports = self.find(rock).into_iter().flat_map(|node| self.edges.supports_of(&self.nodes[node]));
        supports.map(|support| self.nodes[support].bearer.name())
    }

    /// The rocks that one lies on, and those that lie on it.
    pub fn rocks_touching(&self, rock: Entity) -> impl Iterator<Item = Entity> {
        let node = self.find(rock).map(|node| &self.nodes[node]);
        let others = node.into_iter().flat_map(|node| self.edges.supports_of(node).chain(self.edges.loads_on(node)));
        others.filter_map(|other| match self.nodes[other].bearer.name() {
            Support::Rock(rock) => Some(rock),
            Support::Ground | Support::Collider(_) => None,
        })
    }

    /// For a shift of the origin.
    pub fn shift(&mut self, offset: glam::Vec3) {
        for node in &mut self.nodes.items {
            if let Bearer::Rock { pose, .. } = &mut node.bearer {
                pose.position += offset;
            }
        }
    }

    /// True too of a rock with no record.
    pub fn lies_on_ground(&self, rock: Entity) -> bool {
        let recorded = self.find(rock).map(|node| &self.nodes[node]).filter(|node| node.first_support.is_some());
        recorded.is_none_or(|node| {
            self.edges.supports_of(node).any(|support| matches!(self.nodes[support].bearer, Bearer::Ground))
        })
    }

    /// Drops the record of a rock that starts to move. What lies on it stays asleep until it has shifted.
    pub fn forget(&mut self, rock: Entity) {
        let Some(node) = self.find(rock) else { return };
        while let Some(edge) = self.nodes[node].first_support {
            let Edge { support, next_support, previous_load, next_load, .. } = self.edges[edge];
            self.nodes[node].first_support = next_support;
            match previous_load {
                Some(previous) => self.edges[previous].next_load = next_load,
                None => self.nodes[support].first_load = next_load,
            }
            if let Some(next) = next_load {
                self.edges[next].previous_load = previous_load;
            }
            self.edges.free.push(edge);
            if let Bearer::Collider { body: Some(body), .. } = self.nodes[support].bearer {
                self.stirred.push(body);
            }
            self.free_if_unused(support);
        }
        if self.nodes[node].first_load.is_some() {
            self.watch(node);
        }
        self.free_if_unused(node);
    }

    /// The tick before which a rock counts as part of a heap, or `None` if its island is small. It then
    /// leaves that island in `self.island`. A load that only the caller's bodies carry is never a heap,
    /// since they must feel all of it.
    fn search(&mut self, first: Index) -> Option<u64> {
        let Self { nodes, edges, island, searches, tick, .. } = self;
        *searches += 1;
        nodes[first].search = *searches;
        island.clear();
        island.push(first);
        let (mut next, mut is_grounded) = (0, false);
        let until = loop {
            let node = island.get(next).map(|&node| nodes[node]);
            if let Some(in_heap) = node.filter(|node| node.heap_until > *tick) {
                break in_heap.heap_until;
            } else if island.len() > SMALL_ISLAND && is_grounded {
                break *tick + HEAP_MEMORY;
            }
            let node = node?;
            is_grounded |= node.first_support.is_none();
            for other in edges.supports_of(&node).chain(edges.loads_on(&node)) {
                match nodes[other].bearer {
                    Bearer::Rock { .. } if nodes[other].search != *searches => {
                        nodes[other].search = *searches;
                        island.push(other);
                    }
                    Bearer::Rock { .. } | Bearer::Collider { body: Some(_), .. } => {}
                    Bearer::Ground | Bearer::Anchored(_) | Bearer::Collider { body: None, .. } => is_grounded = true,
                }
            }
            next += 1;
        };
        island.iter().for_each(|&node| nodes[node].heap_until = nodes[node].heap_until.max(until));
        Some(until)
    }

    /// The tick before which a sleeping rock counts as part of a heap, if it does.
    pub fn heap_until(&mut self, rock: Entity) -> Option<u64> {
        self.search(self.find(rock)?)
    }

    /// Wakes a rock and its whole island, unless it is in a heap. Returns whether it did.
    pub fn wake_small_island(&mut self, rock: Entity) -> bool {
        let first = self.woken.len();
        match self.find(rock) {
            None => self.woken.push(rock),
            Some(node) if matches!(self.nodes[node].bearer, Bearer::Anchored(_)) => return false,
            Some(node) if self.search(node).is_some() => return false,
            Some(_) => self.woken.extend(self.island.iter().filter_map(|&node| match self.nodes[node].bearer {
                Bearer::Rock { rock, .. } => Some(rock),
                _ => None,
            })),
        }
        (first..self.woken.len()).for_each(|index| self.forget(self.woken[index]));
        true
    }

    /// Wakes a rock with its island, or alone if it is in a heap.
    pub fn wake(&mut self, rock: Entity) {
        if !self.wake_small_island(rock) {
            self.forget(rock);
            self.woken.push(rock);
        }
    }

    /// Wakes all that lie on a support.
    pub fn release(&mut self, support: Support) {
        while let Some(edge) = self.indices.get(&support).and_then(|&node| self.nodes[node].first_load)
            && let Bearer::Rock { rock, .. } = self.nodes[self.edges[edge].load].bearer
        {
            self.wake(rock);
        }
    }

    /// Takes one of the rocks that were woken, for the caller to start. It may be moving already, or gone.
    pub fn next_woken(&mut self) -> Option<Entity> {
        self.woken.pop()
    }

    /// Asks what has become of each moving support, with the pose that its loads know.
    pub fn follow(&mut self, mut look: impl FnMut(Entity, Pose) -> Fate) {
        // From the back, since a release adds to the list.
        for index in (0..self.watched.len()).rev() {
            let node = &mut self.nodes[self.watched[index]];
            let fate = match *node {
                Node { bearer: Bearer::Rock { rock, pose, .. }, first_load: Some(_), is_watched: true, .. } => {
                    look(rock, pose)
                }
                _ => Fate::Asleep,
            };
            node.is_watched = fate == Fate::Moving;
            let support = node.bearer.name();
            if fate != Fate::Moving {
                self.watched.swap_remove(index);
            }
            if fate == Fate::Shifted {
                self.release(support);
            }
        }
    }
}

/// What has become of a moving support.
#[derive(Clone, Copy, PartialEq)]
pub enum Fate {
    /// It is awake in its place.
    Moving,
    /// It sleeps in its place.
    Asleep,
    Shifted,
}

/// The most rocks in an island that sleeps and wakes whole. More are a heap, which goes rock by rock.
pub(crate) const SMALL_ISLAND: usize = 512;

/// Ticks for which rocks count as a heap before they are counted again.
pub(crate) const HEAP_MEMORY: u64 = 64;

#[cfg(test)]
mod tests {
    use super::*;

    /// Each rock lies on the one before, and the first on `base`.
    fn tower(height: usize, base: Bearer) -> (Supports, Vec<Entity>) {
        let (mut world, mut supports) = (hecs::World::new(), Supports::default());
        let rocks: Vec<Entity> = (0..height).map(|_| world.spawn(())).collect();
        let under = rocks.iter().map(|&rock| Bearer::Rock { rock, pose: Pose::default(), is_moving: false });
        for (&rock, bearer) in rocks.iter().zip([base].into_iter().chain(under)) {
            supports.record(rock, [bearer].into_iter(), None);
        }
        (supports, rocks)
    }

    fn woken(supports: &mut Supports) -> Vec<Entity> {
        std::iter::from_fn(|| supports.next_woken()).collect()
    }

    #[test]
    fn a_small_island_wakes_whole_and_leaves_nothing_behind() {
        let (mut supports, rocks) = tower(SMALL_ISLAND, Bearer::Ground);
        supports.wake(rocks[100]);
        assert_eq!(woken(&mut supports).len(), SMALL_ISLAND);
        supports.follow(|_, _| panic!("nothing lies on a moving rock"));
        assert!(supports.indices.is_empty() && supports.watched.is_empty());
        assert_eq!(supports.edges.free.len(), supports.edges.items.len());
    }

    #[test]
    fn in_a_heap_a_rock_wakes_only_once_its_support_has_shifted() {
        let (mut supports, rocks) = tower(SMALL_ISLAND + 1, Bearer::Ground);
        supports.wake(rocks[100]);
        assert_eq!(woken(&mut supports), [rocks[100]]);
        supports.follow(|_, _| Fate::Moving);
        assert_eq!(woken(&mut supports), []);
        supports.follow(|_, _| Fate::Shifted);
        assert_eq!(woken(&mut supports), [rocks[101]]);
    }

    #[test]
    fn a_heap_that_was_cut_in_two_is_counted_again() {
        let (mut supports, rocks) = tower(600, Bearer::Ground);
        supports.wake(rocks[300]);
        supports.tick += HEAP_MEMORY;
        supports.wake(rocks[0]);
        assert_eq!(woken(&mut supports).len(), 301);
    }

    #[test]
    fn a_load_of_any_size_on_a_body_wakes_whole_and_wakes_the_body() {
        let (mut supports, rocks) = tower(2000, Bearer::Collider { collider: 1, body: Some(7) });
        supports.wake(rocks[1999]);
        assert_eq!((woken(&mut supports).len(), supports.stirred), (2000, vec![7]));
    }
}
