//! Which rocks the contact graph knows: those that move, and those that rest in a grid cell that a
//! moving one may reach. So it costs nothing per rock of the world.

use glam::Vec3;
use hecs::{Entity, World};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{
    contact::{Body, Graph, Link, Progress, Slot, Work},
    landscape::{Pose, Shapes},
    physics::{Environment, Velocity},
    sim::{
        Settings,
        grid::{CellKey, Grid},
        rock::{GroupId, Immersion, Motion, Rock},
        supports::Supports,
    },
};

/// Metres. Moving rocks that lie within a box this wide look for resting ones together.
const WIDEST_SEARCH: f32 = 16.0;

/// Metres a second above which a contact is reported, or may break a rock.
pub(crate) fn hit_speed(environment: &Environment, settings: &Settings) -> f32 {
    environment.least_breaking_speed().unwrap_or(f32::MAX).min(settings.impacts.speed)
}

pub(crate) struct Members {
    pub group: GroupId,
    pub graph: Graph,
    shapes: Shapes,
    /// Metres a second squared.
    gravity: f32,
    water_level: Option<f32>,
    slots: FxHashMap<Entity, Slot>,
    /// By slot.
    entities: Vec<Option<(Slot, Entity)>>,
    /// By slot: the tick before which a resting rock is known to be part of a heap.
    heap_until: Vec<u64>,
    /// All the resting rocks of these cells are members.
    cells: FxHashSet<CellKey>,
    /// Scratch.
    reached: FxHashSet<CellKey>,
    arrivals: Vec<(u32, Entity)>,
}

impl Members {
    pub fn new(group: GroupId, environment: &Environment, settings: &Settings) -> Self {
        let Environment { ref shapes, gravity, timestep, .. } = *environment;
        let mut members = Self {
            group,
            graph: Graph::new(shapes, timestep),
            shapes: shapes.clone(),
            gravity,
            water_level: settings.water_level,
            slots: FxHashMap::default(),
            entities: Vec::new(),
            heap_until: Vec::new(),
            cells: FxHashSet::default(),
            reached: FxHashSet::default(),
            arrivals: Vec::new(),
        };
        members.configure(environment, settings);
        members
    }

    /// Takes over the shapes, their materials, and the speeds at which a contact is an impact.
    pub fn configure(&mut self, environment: &Environment, settings: &Settings) {
        self.shapes = environment.shapes.clone();
        let surface_of = |index: usize| self.shapes.as_slice()[index].material.unwrap_or(environment.material).into();
        self.graph.set_shapes(&self.shapes, surface_of, environment.ground_material.into());
        self.graph.set_hit_speed(hit_speed(environment, settings));
    }

    pub fn immersion(&self, rock: &Rock, pose: &Pose) -> Immersion {
        Immersion::of(rock, pose, self.water_level, self.shapes.hull(rock.shape))
    }

    fn resting_body(&self, rock: &Rock, pose: &Pose) -> Body {
        rock.body(*pose, self.gravity * self.immersion(rock, pose).weight())
    }

    /// Makes a rock immovable, as it is now.
    pub fn rest(&mut self, entity: Entity, rock: &Rock, pose: &Pose) {
        let slot = self.admit(entity, rock, pose);
        self.graph.rest(slot, self.resting_body(rock, pose));
        self.heap_until[slot.index()] = 0;
    }

    /// As [`Supports::heap_until`], for a resting rock. The same few are asked about on every tick.
    #[inline]
    pub fn heap_until(&mut self, slot: Slot, supports: &mut Supports) -> Option<u64> {
        if *self.heap_until.get(slot.index())? <= supports.tick {
            self.heap_until[slot.index()] = supports.heap_until(self.entity(slot)?)?;
        }
        Some(self.heap_until[slot.index()])
    }

    pub fn slot(&self, entity: Entity) -> Option<Slot> {
        self.slots.get(&entity).copied()
    }

    pub fn entity(&self, slot: Slot) -> Option<Entity> {
        self.entities.get(slot.index()).copied().flatten().map(|(_, entity)| entity)
    }

    pub fn moving_slot(&self, entity: Entity) -> Option<Slot> {
        self.slot(entity).filter(|&slot| self.graph.is_moving(slot))
    }

    /// Whether a moving rock belongs to this graph.
    #[inline]
    pub fn owns(&self, motion: &Motion) -> bool {
        motion.group == self.group
    }

    /// Whether what this graph finds for a slot is for this rock. It is not if the rock has left since.
    #[inline]
    pub fn steps(&self, motion: &Motion, slot: Slot) -> bool {
        self.owns(motion) && motion.slot == Some(slot)
    }

    /// Whether the world still has the rock of a slot as this graph has it.
    pub fn is_up_to_date(&self, world: &mut World, slot: Slot) -> bool {
        let Some(entity) = self.entity(slot) else { return slot == Slot::GROUND };
        let Body { position, rotation, .. } = *self.graph.body(slot);
        world.query_one_mut::<(&Pose, Option<&Motion>)>(entity).is_ok_and(|(pose, motion)| match motion {
            Some(motion) => self.steps(motion, slot),
            None => !self.graph.is_moving(slot) && *pose == Pose { position: position.into(), rotation },
        })
    }

    /// Between steps, follows a rock that was changed outside this graph.
    pub fn refresh(&mut self, world: &mut World, grid: &Grid, entity: Entity) {
        if self.slot(entity).is_some_and(|slot| self.is_up_to_date(world, slot)) {
            return;
        }
        match world.query_one_mut::<(&Rock, &Pose, Option<&Motion>)>(entity) {
            Ok((.., Some(motion))) if self.owns(motion) => {}
            Ok((rock, pose, None)) if self.cells.contains(&grid.key(pose.position, rock.radius)) => {
                self.rest(entity, rock, pose);
            }
            _ => self.remove(entity),
        }
    }

    /// What touched a moving rock that was taken away has yet to show that it is in balance without it.
    pub fn restart_beside(&self, work: &mut Work, world: &mut World, departed: &mut [Slot]) -> Progress {
        if departed.is_empty() {
            return Ok(());
        }
        departed.sort_unstable();
        self.graph.visit_links(work, |Link { bodies, .. }| {
            if bodies.iter().any(|slot| departed.binary_search(slot).is_ok()) {
                for rock in bodies.into_iter().filter_map(|slot| self.entity(slot)) {
                    world.query_one_mut::<&mut Motion>(rock).into_iter().for_each(|motion| motion.stillness.restart());
                }
            }
        })
    }

    /// Asks for the state of each rock that moves.
    pub fn update(&mut self, work: &mut Work, state_of: impl Fn(Entity) -> Option<Body> + Sync) -> Progress {
        self.graph.update(work, |slot| state_of(self.entities.get(slot.index())?.as_ref()?.1))
    }

    /// As [`Graph::claim`].
    pub fn claim(&mut self, candidates: &[Slot], mut take: impl FnMut(Entity) -> bool) {
        self.graph.claim(candidates, |slot| self.entities[slot.index()].is_some_and(|(_, entity)| take(entity)));
    }

    /// A rock's slot. One that is no member becomes one, at rest.
    pub fn admit(&mut self, entity: Entity, rock: &Rock, pose: &Pose) -> Slot {
        self.slot(entity).unwrap_or_else(|| self.add(entity, self.resting_body(rock, pose)))
    }

    /// As [`Graph::reserve`].
    pub fn reserve(&mut self, more: usize) {
        self.slots.reserve(more);
        self.graph.reserve(more);
    }

    /// For a rock that has begun to move, member or not.
    pub fn start(&mut self, entity: Entity, body: Body) -> Slot {
        let slot = self.slot(entity).unwrap_or_else(|| self.add(entity, body));
        self.graph.start(slot, body);
        slot
    }

    fn add(&mut self, entity: Entity, body: Body) -> Slot {
        let slot = self.graph.add(body);
        if self.entities.len() <= slot.index() {
            self.entities.resize(slot.index() + 1, None);
            self.heap_until.resize(slot.index() + 1, 0);
        }
        self.heap_until[slot.index()] = 0;
        self.entities[slot.index()] = Some((slot, entity));
        self.slots.insert(entity, slot);
        slot
    }

    /// Admits the resting rocks that the graph's current round may find, and returns their number.
    pub fn admit_neighbours(&mut self, world: &mut World, grid: &Grid) -> usize {
        let mut arrivals = std::mem::take(&mut self.arrivals);
        self.graph.reach(WIDEST_SEARCH, |bounds| {
            grid.cells_in_box(bounds.map(Into::into), |cell, rocks| {
                if self.cells.insert(cell) {
                    let id = |&entity| {
                        Some((world.query_one_mut::<hecs::Without<&Rock, &Velocity>>(entity).ok()?.id, entity))
                    };
                    arrivals.extend(rocks.iter().filter_map(id));
                }
            });
        });
        arrivals.sort_unstable();
        let admitted = arrivals.len();
        for (_, entity) in arrivals.drain(..) {
            if let Ok((rock, pose)) = world.query_one_mut::<(&Rock, &Pose)>(entity) {
                self.admit(entity, rock, pose);
            }
        }
        self.arrivals = arrivals;
        admitted
    }

    /// Call it when resting rocks have appeared.
    pub fn look_again(&mut self) {
        self.cells.clear();
    }

    /// The same, for rocks whose centres are all within a box.
    pub fn look_again_in(&mut self, grid: &Grid, bounds: [Vec3; 2]) {
        if !self.cells.is_empty() {
            grid.cells_in_box(bounds, |cell, _| _ = self.cells.remove(&cell));
        }
    }

    /// After the origin has shifted. Moving rocks are read anew in every step.
    pub fn follow_shift(&mut self, world: &mut World) {
        self.look_again();
        for index in 0..self.entities.len() {
            if let Some((slot, entity)) = self.entities[index]
                && !self.graph.is_moving(slot)
                && let Ok((rock, pose)) = world.query_one_mut::<(&Rock, &Pose)>(entity)
            {
                self.rest(entity, rock, pose);
            }
        }
    }

    /// For a rock that is gone, or that no moving one can reach.
    pub fn remove(&mut self, entity: Entity) {
        if let Some(slot) = self.slots.remove(&entity) {
            self.entities[slot.index()] = None;
            self.graph.remove(slot);
        }
    }

    /// Removes the members that `keep` does not pass. It visits them all.
    fn retain(&mut self, keep: impl Fn(&Graph, Slot, Entity) -> bool) {
        for index in 0..self.entities.len() {
            if let Some((slot, entity)) = self.entities[index]
                && !keep(&self.graph, slot, entity)
            {
                self.remove(entity);
            }
        }
    }

    /// Lets go of the resting rocks that no moving one can reach. Call it once a tick's first round has begun.
    pub fn retire(&mut self, grid: &Grid) {
        let mut reached = std::mem::take(&mut self.reached);
        // The margin keeps a rock that sways at a border from admitting a cell over and over.
        self.graph.reach(WIDEST_SEARCH, |[low, high]| {
            grid.cells_in_box([(low - 0.5).into(), (high + 0.5).into()], |cell, _| _ = reached.insert(cell));
        });
        self.cells.retain(|cell| reached.contains(cell));
        self.retain(|graph, slot, _| {
            let body = graph.body(slot);
            graph.is_moving(slot) || reached.contains(&grid.key(body.position.into(), body.radius))
        });
        while self.entities.pop_if(|last| last.is_none()).is_some() {}
        reached.clear();
        self.reached = reached;
    }
}
