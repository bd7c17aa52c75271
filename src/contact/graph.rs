//! The bodies that move, those that rest near them, and the pairs among them.

use glam::{Vec3, Vec3A};
use tracing::info_span;

use super::{
    backstop::backstop,
    bodies::{Bodies, Driven, Space, State},
    body::{Body, Contact, Form, Slot, Surface, Twist, touching_distance},
    coupling::{InverseMass, VisitorLoad},
    index::{Index, Sphere},
    lanes::Width,
    loads::{Hit, Loads, Outcome, take_notes},
    pair::{CROSSING, Sweep},
    rest::Blow,
    sector::{Round, SECTOR_SLOTS, Sector},
    solver::{Solver, among_threads, for_each},
    with_room,
};
use crate::landscape::{Ground, Shapes};

/// The share of its radius by which a body's sphere is larger, and the most metres.
const SKIN: f32 = 0.25;
const THICKEST_SKIN: f32 = 0.5;
/// The fewest moving bodies that are worth waking threads for.
const PARALLEL_BODIES: usize = 256;
/// Free slots that cost too little to give up.
const SPARE_SLOTS: usize = 8192;

/// Each tick: [`update`](Self::update) the moving bodies, run [`touch`](Self::touch) until it wakes
/// no more, and [`solve`](Self::solve).
pub(crate) struct Graph {
    all: Bodies,
    changed: Vec<Slot>,
    /// A slot is free once a round has dropped its pairs.
    leaving: Vec<Slot>,
    free: Vec<Slot>,
    index: Index,
    /// The first has no slots, and holds the outside contacts.
    sectors: Vec<Sector>,
    blows: Vec<Blow>,
    solver: Solver,
    loads: Loads,
    movers: Vec<Slot>,
    moving: usize,
    has_touched: bool,
    pub(super) width: Width,
}

fn skin(radius: f32) -> f32 {
    (SKIN * radius).min(THICKEST_SKIN)
}

impl Graph {
    /// Metres by which a resting body's sphere may reach past its radius.
    pub const THICKEST_SKIN: f32 = THICKEST_SKIN;

    /// Call [`set_surfaces`](Self::set_surfaces) next.
    pub fn new(space: Space) -> Self {
        let all = Bodies {
            forms: space.shapes.hulls().map(|hull| Form::new(hull, Surface::default())).collect(),
            space,
            bodies: Vec::new(),
            states: Vec::new(),
            sweeps: Vec::new(),
            driven: Vec::new(),
            spheres: Vec::new(),
            old_spheres: Vec::new(),
            inertial_masses: Vec::new(),
        };
        let mut graph = Self {
            all,
            changed: with_room(),
            leaving: with_room(),
            free: with_room(),
            index: Index::default(),
            sectors: vec![Sector::default()],
            blows: with_room(),
            solver: Solver::default(),
            loads: Loads::default(),
            movers: with_room(),
            moving: 0,
            has_touched: false,
            width: Width::widest(),
        };
        graph.occupy(Body { radius: f32::MAX, mass: f32::MAX, in_backend: true, ..Body::default() });
        graph
    }

    fn occupy(&mut self, body: Body) -> Slot {
        let slot = self.free.pop().unwrap_or(Slot(self.all.bodies.len() as u32));
        if slot.index() == self.all.bodies.len() {
            self.set_slots(slot.index() + 1);
        }
        let all = &mut self.all;
        (all.bodies[slot.index()], all.inertial_masses[slot.index()]) = (body, body.mass);
        all.sweeps[slot.index()] = Sweep { position: body.position.into(), radius: body.radius, ..Sweep::default() };
        slot
    }

    #[cfg(test)]
    pub fn slots(&self) -> usize {
        self.all.bodies.len()
    }

    fn set_slots(&mut self, len: usize) {
        let all = &mut self.all;
        all.bodies.resize(len, Body::default());
        all.states.resize(len, State::default());
        all.sweeps.resize(len, Sweep::default());
        all.driven.resize(len, Driven::default());
        all.spheres.resize(len, Sphere::NONE);
        all.old_spheres.resize(len, Sphere::NONE);
        all.inertial_masses.resize(len, 0.0);
        self.sectors.resize_with(1 + len.div_ceil(SECTOR_SLOTS), Sector::default);
    }

    /// Every tick scans the slots, so once a crowd has gone the last ones are given up, and the first
    /// are used again first. Call it between ticks.
    pub fn shrink(&mut self) {
        let mut len = self.all.bodies.len();
        if self.free.len() < SPARE_SLOTS.max(len / 2) {
            return;
        }
        self.free.sort_unstable();
        while self.free.pop_if(|last| last.index() + 1 == len).is_some() {
            len -= 1;
        }
        self.free.reverse();
        if len < self.all.bodies.len() {
            self.set_slots(len);
            self.index.merge(&self.all.old_spheres);
        }
    }

    fn note_change(&mut self, slot: Slot) {
        if !std::mem::replace(&mut self.all.states[slot.index()].has_changed, true) {
            self.changed.push(slot);
        }
    }

    fn set_moving(&mut self, slot: Slot, is_moving: bool) {
        let was_moving = std::mem::replace(&mut self.all.states[slot.index()].is_moving, is_moving);
        self.moving = self.moving + usize::from(is_moving) - usize::from(was_moving);
        self.all.driven[slot.index()] = Driven::default();
        self.note_change(slot);
    }

    /// Adds a resting body. Only a moving body that searches after this finds it.
    pub fn add(&mut self, body: Body) -> Slot {
        let slot = self.occupy(body);
        self.all.spheres[slot.index()] = Sphere::new(body.position, body.radius + skin(body.radius));
        self.note_change(slot);
        slot
    }

    pub fn remove(&mut self, slot: Slot) {
        self.set_moving(slot, false);
        // With no pull, nothing is asked to bear it.
        (self.all.spheres[slot.index()], self.all.bodies[slot.index()].pull) = (Sphere::NONE, 0.0);
        self.leaving.push(slot);
    }

    pub fn body(&self, slot: Slot) -> &Body {
        &self.all.bodies[slot.index()]
    }

    /// Whether a round is spread over threads.
    pub fn is_crowded(&self) -> bool {
        self.moving >= PARALLEL_BODIES
    }

    pub fn is_moving(&self, slot: Slot) -> bool {
        self.all.states[slot.index()].is_moving
    }

    pub fn set_in_backend(&mut self, slot: Slot, in_backend: bool) {
        self.all.bodies[slot.index()].in_backend = in_backend;
    }

    /// Gives a moving body its state for this tick, and ends its rest if it had one.
    #[inline]
    pub fn update(&mut self, slot: Slot, body: Body) {
        if !self.is_moving(slot) {
            self.set_moving(slot, true);
        }
        let old = std::mem::replace(&mut self.all.bodies[slot.index()], body);
        let turned = 2.0 * (old.rotation - body.rotation).length();
        let swing = turned.max(body.twist.angular.length() * self.all.space.timestep) * body.radius;
        let expected = self.all.free_twist(slot).linear.into();
        self.all.sweeps[slot.index()] = Sweep { position: body.position.into(), radius: body.radius, expected, swing };
        self.all.driven[slot.index()] = Driven::default();
        self.keep_in_sphere(slot);
    }

    /// Makes a body immovable, as it is now.
    pub fn rest(&mut self, slot: Slot, body: Body) {
        self.update(slot, Body { twist: Twist::default(), ..body });
        self.set_moving(slot, false);
        self.all.sweeps[slot.index()].expected = Vec3::ZERO;
        self.all.inertial_masses[slot.index()] = body.mass;
    }

    /// Gives a body a new sphere if it would leave its old one in this tick, or has one far too large.
    #[inline]
    fn keep_in_sphere(&mut self, slot: Slot) {
        let (Sweep { position, radius, expected, .. }, sphere) =
            (self.all.sweeps[slot.index()], self.all.spheres[slot.index()]);
        let (position, step) = (Vec3A::from(position), Vec3A::from(expected) * self.all.space.timestep);
        let (from_centre, length) = (position - sphere.centre(), step.length());
        let farthest = from_centre.length_squared().max((from_centre + step).length_squared()).sqrt();
        // It lasts a slow body three ticks or more. A fast one would meet too many in that.
        let lead = length * 0.5 + length.min(radius * 0.5);
        let fresh = radius + skin(radius) + lead;
        if farthest + radius + 2.0 * touching_distance(radius) > sphere.radius()
            || sphere.radius() > fresh + skin(radius)
        {
            self.all.spheres[slot.index()] = Sphere::new(position + step * (lead / length.max(1e-12)), fresh);
            self.note_change(slot);
        }
    }

    /// Has every moving body search again, so that it finds resting ones that were added late.
    pub fn search_again(&mut self) {
        for slot in (0..self.all.states.len() as u32).map(Slot) {
            if self.is_moving(slot) {
                self.note_change(slot);
            }
        }
    }

    /// The centre and radius of each sphere that the next round searches. Add the resting bodies in
    /// them first.
    pub fn searches(&self) -> impl Iterator<Item = (Vec3, f32)> {
        self.spheres_of(self.changed.iter().copied())
    }

    /// The same for every moving body. A resting body outside them all can be removed.
    pub fn reach(&self) -> impl Iterator<Item = (Vec3, f32)> {
        self.spheres_of((0..self.all.states.len() as u32).map(Slot))
    }

    fn spheres_of(&self, slots: impl Iterator<Item = Slot>) -> impl Iterator<Item = (Vec3, f32)> {
        let spheres = slots.filter(|&slot| self.is_moving(slot)).map(|slot| self.all.spheres[slot.index()]);
        spheres.map(|sphere| (sphere.centre().into(), sphere.radius()))
    }

    /// Tells a body that something of `mass` kilograms is about to give it `velocity`.
    pub fn strike(&mut self, slot: Slot, velocity: Vec3, mass: f32) {
        self.blows.push(Blow { slot, velocity, mass });
    }

    /// Lands the blows that are due, and lists the bodies whose rest that ends. Returns whether there
    /// were any, which then need another round.
    pub fn land_blows(&mut self, woken: &mut Vec<Slot>) -> bool {
        let mut blows = std::mem::take(&mut self.blows);
        // The hardest on each body.
        blows.sort_unstable_by(|a, b| {
            a.slot.cmp(&b.slot).then(b.velocity.length_squared().total_cmp(&a.velocity.length_squared()))
        });
        blows.dedup_by_key(|blow| blow.slot);
        blows.retain(|blow| self.all.spheres[blow.slot.index()] != Sphere::NONE && !self.body(blow.slot).is_anchored);
        let any = !blows.is_empty();
        for Blow { slot, velocity, mass } in blows.drain(..) {
            if !self.is_moving(slot) {
                self.update(slot, Body { has_strayed: false, ..*self.body(slot) });
                woken.push(slot);
            }
            self.all.driven[slot.index()] = Driven { velocity: velocity.into(), mass };
            self.all.sweeps[slot.index()].expected += velocity;
            // The blow is only foretold, so the body may yet go where it was going.
            let before = self.all.spheres[slot.index()];
            self.keep_in_sphere(slot);
            self.all.spheres[slot.index()] = before.enclosing(self.all.spheres[slot.index()]);
            self.note_change(slot);
        }
        self.blows = blows;
        any
    }

    /// One round: finds the pairs and contacts of what has changed, and the blows that they foretell.
    /// The first round of a tick finds all contacts.
    pub fn touch(&mut self, ground: Option<&Ground>) {
        let is_first = !std::mem::replace(&mut self.has_touched, true);
        let in_parallel = self.is_crowded();
        let Self { all, index, sectors, changed, solver, width, .. } = self;
        sectors[0].contacts.clear();
        solver.coupling.clear();
        if !changed.is_empty() {
            let _span = info_span!("file_spheres").entered();
            let moved =
                changed.iter().copied().filter(|slot| all.spheres[slot.index()] != all.old_spheres[slot.index()]);
            index.update(moved, &all.spheres);
        }
        for_each(&mut sectors[1..], in_parallel, |sector_index, sector| {
            let _span = in_parallel.then(|| info_span!("touch_batch").entered());
            width.run(Round { sector, first_slot: sector_index * SECTOR_SLOTS, bodies: all, index, ground, is_first });
        });
        for sector in sectors {
            self.blows.append(&mut sector.blows);
        }
        for slot in changed.drain(..) {
            let state = &mut all.states[slot.index()];
            (state.was_moving, state.has_changed) = (state.is_moving, false);
            all.old_spheres[slot.index()] = all.spheres[slot.index()];
        }
        self.free.append(&mut self.leaving);
    }

    /// Adds, for the next solve, a moving body that is no rock. Its contacts come from outside too.
    pub fn add_visitor(&mut self, position: Vec3, twist: Twist, inverse: InverseMass) -> Slot {
        let (position, radius, mass) = (position.into(), f32::MAX, f32::MAX);
        let slot = self.occupy(Body { position, twist, radius, mass, in_backend: true, ..Body::default() });
        self.all.states[slot.index()] = State { is_moving: true, is_visitor: true, ..State::default() };
        self.solver.coupling.add_visitor(slot, inverse);
        slot
    }

    /// What the last solve did to a visitor.
    pub fn load_on(&self, visitor: Slot) -> VisitorLoad {
        self.solver.coupling.load(visitor)
    }

    /// Adds, for the next solve, a contact from a visitor or [`Slot::GROUND`] to a moving rock.
    pub fn add_outside_contact(&mut self, contact: Contact, surface_velocity: Vec3) {
        let is_coupled = contact.bodies[0] != Slot::GROUND || surface_velocity != Vec3::ZERO;
        if is_coupled {
            self.solver.coupling.add_contact(self.sectors[0].contacts.len() as u32, surface_velocity);
        }
        let [other, rock] = contact.bodies.map(|slot| self.body(slot));
        let speed = rock.twist.linear.distance(other.twist.at(contact.arms[0].into()));
        let may_cross = contact.may_cross || speed * self.all.space.timestep > CROSSING * rock.radius;
        let ([its_arm, arm], form) = (contact.arms, &self.all.forms[rock.shape.index()]);
        let arms = [its_arm, if form.rolls() { arm } else { rock.lead(self.all.space.timestep) * arm }];
        let anchors = [Vec3::ZERO, rock.rotation.conjugate() * arm];
        self.sectors[0].contacts.push(Contact { may_cross, is_coupled, arms, anchors, ..contact });
    }

    /// In the order in which they were added, with their impulses, until the next round.
    pub fn outside_contacts(&self) -> &[Contact] {
        &self.sectors[0].contacts
    }

    /// Each moving body, with what it would end the tick with if it touched nothing, and the metres
    /// a second that a blow may add to that.
    pub fn moving_bodies(&self) -> impl Iterator<Item = (Slot, &Body, Twist, f32)> {
        let slots = (0..self.all.states.len() as u32).map(Slot).filter(|&slot| self.is_moving(slot));
        slots.map(|slot| {
            (slot, self.body(slot), self.all.free_twist(slot), self.all.driven[slot.index()].velocity.length())
        })
    }

    /// `of_shape` is asked with each shape's index.
    pub fn set_surfaces(&mut self, of_shape: impl Fn(usize) -> Surface, ground: Surface) {
        self.all.space.ground_surface = ground;
        for (index, form) in self.all.forms.iter_mut().enumerate() {
            form.surface = of_shape(index / Shapes::VARIANTS);
        }
    }

    pub fn set_hard_hit(&mut self, speed: f32) {
        self.all.space.hard_hit = speed;
    }

    /// Of the last solve.
    pub fn hits(&self) -> impl Iterator<Item = &Hit> {
        self.sectors.iter().flat_map(|sector| &sector.notes.hits)
    }

    pub fn solve(&mut self) {
        let Self { all, movers, solver, sectors, loads, blows, width, .. } = self;
        // Those that the last round foretold come too late for this tick, and stale for the next.
        blows.clear();
        movers.clear();
        movers.extend(all.states.iter().zip(0..).filter(|(state, _)| state.is_moving).map(|(_, slot)| Slot(slot)));
        solver.arrange(movers, all);
        among_threads(solver.is_parallel(), || {
            solver.solve(all, sectors, *width);
            take_notes(all, sectors, solver);
        });
        loads.conclude(all, movers, sectors, solver, blows);
        backstop(all, &sectors[0].contacts, solver, loads);

        for slot in solver.coupling.visitors() {
            all.states[slot.index()] = State::default();
            self.free.push(slot);
        }
        self.has_touched = false;
    }

    /// What a moving body moves at in this tick and what it ends it with, or `None` if nothing pressed on it.
    #[inline]
    pub fn twists(&self, slot: Slot) -> Option<[Twist; 2]> {
        Some(self.solver.result(slot)).filter(|&twists| twists != [self.all.free_twist(slot); 2])
    }

    /// What else the last solve found of a body that was moving.
    #[inline]
    pub fn outcome(&self, slot: Slot) -> &Outcome {
        self.loads.outcome(slot)
    }

    /// How many pairs and contacts there are.
    #[cfg(feature = "app")]
    pub fn sizes(&self) -> (usize, usize) {
        let count = |len: fn(&Sector) -> usize| self.sectors.iter().map(len).sum();
        (count(|sector| sector.pairs.len()), count(|sector| sector.contacts.len()))
    }
}
