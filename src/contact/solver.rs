//! Deals a tick's contacts out to threads and lanes, and runs the passes.
//!
//! The moving bodies are cut into slabs of space. A task owns the contacts within a slab and with
//! the next, so the even tasks share no body, and nor do the odd ones. The cuts depend on the bodies
//! alone, and so the result is the same on any number of threads.

use glam::{Mat3A, Vec3, Vec3A};
use rayon::prelude::*;
use tracing::info_span;

use super::{
    batch::{Batch, Entry, Inertia, Velocities},
    bodies::Bodies,
    body::{Contact, Slot, Twist},
    coupling::Coupling,
    lanes::{Kernel, LANES, Lanes, Width},
    sector::Sector,
    with_room,
};

/// Passes before the bodies move, and after.
const TRAVEL_PASSES: usize = 4;
const FINAL_PASSES: usize = 2;
/// While a visitor forces its way into rocks. With fewer, a heap would yield to a loader too easily.
const FORCED_PASSES: usize = 16;
/// The fewest bodies that are worth a slab, and the most slabs.
const SLAB_BODIES: usize = 200;
const MOST_SLABS: usize = 16;
/// The task after the slabs' has the contacts that reach across a whole slab, and runs alone.
const TASKS: usize = MOST_SLABS + 1;

/// A contact, and where the task that solves it put it.
#[derive(Clone, Copy)]
struct Ticket {
    contact: u32,
    bodies: [u32; 2],
    target: f32,
    allowed: f32,
}

/// One sector's contacts, by task.
struct Tickets([Vec<Ticket>; TASKS]);

impl Default for Tickets {
    fn default() -> Self {
        // Only a crowd has more than one task.
        Self(std::array::from_fn(|task| if task == 0 { with_room() } else { Vec::new() }))
    }
}

#[derive(Default)]
struct Task {
    batches: Vec<Batch>,
    /// Each ticket's place among the lanes of all batches, in order of sector.
    lanes: Vec<u32>,
    sector_starts: Vec<u32>,
    /// Scratch: each body's colours, and each lane's sector and ticket.
    colours: Vec<u64>,
    seats: Vec<Option<(u32, u32)>>,
}

#[derive(Default)]
pub(super) struct Solver {
    /// Each slot's slab and row. The first row of every slab is immovable, and stands for all that is.
    places: Vec<(u32, u32)>,
    slabs: usize,
    /// Rows from one slab to the next.
    stride: usize,
    slots: Vec<Slot>,
    inertias: Vec<Inertia>,
    velocities: Vec<Velocities>,
    /// What the bodies move at in this tick.
    travel: Vec<Velocities>,
    tickets: Vec<Tickets>,
    tasks: [Task; TASKS],
    pub coupling: Coupling,
}

/// Runs `work` on each item, on this thread or on all.
pub(super) fn for_each<T: Send>(items: &mut [T], in_parallel: bool, work: impl Fn(usize, &mut T) + Sync) {
    if in_parallel {
        // Left alone, rayon makes a few long runs, and a thread that is held up delays the tick.
        items.par_iter_mut().enumerate().with_max_len(2).for_each(|(index, item)| work(index, item));
    } else {
        items.iter_mut().enumerate().for_each(|(index, item)| work(index, item));
    }
}

/// Runs `work`, which has several parallel steps, on one of rayon's threads. From outside them, each
/// step would put the caller to sleep and wake it.
pub(crate) fn among_threads(in_parallel: bool, work: impl FnOnce() + Send) {
    if in_parallel { rayon::scope(|_| work()) } else { work() }
}

impl Solver {
    pub fn is_parallel(&self) -> bool {
        self.slabs > 1
    }

    /// Gives each of `movers` a row.
    pub fn arrange(&mut self, movers: &[Slot], all: &Bodies) {
        const SAMPLES: usize = 256;
        self.slabs = (movers.len() / SLAB_BODIES / 4 * 4).clamp(1, MOST_SLABS);
        let (mut axis, mut cuts) = (0, [f32::MAX; MOST_SLABS]);
        if self.is_parallel() {
            let sorted = [0, 1, 2].map(|axis| {
                let sample = |index: usize| all.sweeps[movers[index * movers.len() / SAMPLES].index()].position[axis];
                let mut samples: [f32; SAMPLES] = std::array::from_fn(sample);
                samples.sort_unstable_by(f32::total_cmp);
                samples
            });
            let spread = |axis: &usize| sorted[*axis][SAMPLES * 3 / 4] - sorted[*axis][SAMPLES / 4];
            axis = (0..3).max_by(|a, b| spread(a).total_cmp(&spread(b))).unwrap_or(0);
            for (index, cut) in cuts[..self.slabs - 1].iter_mut().enumerate() {
                *cut = sorted[axis][(index + 1) * SAMPLES / self.slabs];
            }
        }

        let mut lens = [1; MOST_SLABS];
        self.places.resize(all.bodies.len(), (0, 0));
        for slot in movers {
            let along = all.sweeps[slot.index()].position[axis];
            let slab = cuts[..MOST_SLABS - 1].iter().filter(|&&cut| cut < along).count().min(self.slabs - 1);
            self.places[slot.index()] = (slab as u32, lens[slab]);
            lens[slab] += 1;
        }
        self.stride = lens.into_iter().max().unwrap_or(1) as usize;
        self.slots.clear();
        self.slots.resize(self.slabs * self.stride, Slot::GROUND);
        for &slot in movers {
            let row = self.row(slot);
            self.slots[row] = slot;
        }
    }

    #[inline(always)]
    fn row(&self, slot: Slot) -> usize {
        let (slab, row) = self.places[slot.index()];
        slab as usize * self.stride + row as usize
    }

    /// What a moving body moves at in this tick, and what it ends the tick with.
    #[inline]
    pub fn result(&self, slot: Slot) -> [Twist; 2] {
        [&self.travel, &self.velocities].map(|rows| rows[self.row(slot)].twist())
    }

    /// Adds to a moving body's result.
    pub fn deflect(&mut self, slot: Slot, change: Vec3A) {
        let row = self.row(slot);
        for rows in [&mut self.travel, &mut self.velocities] {
            rows[row].0.iter_mut().zip(change.to_array()).for_each(|(speed, change)| *speed += change);
        }
    }

    pub fn solve(&mut self, all: &Bodies, sectors: &[Sector], width: Width) {
        self.load_bodies(all);
        let (mut tickets, in_parallel) = (std::mem::take(&mut self.tickets), self.is_parallel());
        if tickets.len() < sectors.len() {
            tickets.resize_with(sectors.len(), Tickets::default);
        }
        for_each(&mut tickets[..sectors.len()], in_parallel, |index, tickets| {
            let _span = in_parallel.then(|| info_span!("deal_batch").entered());
            self.deal(all, &sectors[index], tickets);
        });
        self.tickets = tickets;

        let Self { tasks, tickets, velocities, inertias, stride, slabs, .. } = self;
        for_each(&mut tasks[..=*slabs], in_parallel, |index, task| {
            let _span = in_parallel.then(|| info_span!("prepare_batch").entered());
            let rows = if index == *slabs {
                0..velocities.len()
            } else {
                index * *stride..velocities.len().min((index + 2) * *stride)
            };
            task.colour(index, &tickets[..sectors.len()], rows.len());
            let (velocities, inertias) = (&velocities[rows.clone()], &inertias[rows]);
            width.run(Prepare { task, index, tickets, sectors, velocities, inertias });
        });

        let mut coupling = std::mem::take(&mut self.coupling);
        coupling.prepare(all, &sectors[0].contacts, |slot| self.row(slot), &self.velocities);
        self.coupling = coupling;

        self.pass(Pass::WarmStart, width);
        let passes = if self.coupling.is_forcing { FORCED_PASSES } else { TRAVEL_PASSES };
        (0..passes).for_each(|_| self.pass(Pass::Solve, width));
        self.travel.clone_from(&self.velocities);
        self.pass(Pass::Arrive, width);
        (1..FINAL_PASSES).for_each(|_| self.pass(Pass::Solve, width));
        self.coupling.sum_loads(all, &sectors[0].contacts);
    }

    fn load_bodies(&mut self, all: &Bodies) {
        self.velocities.resize(self.slots.len(), Velocities::default());
        self.inertias.resize(self.slots.len(), Inertia::default());
        let load = |((slots, velocities), inertias): ((&[Slot], &mut [Velocities]), &mut [Inertia])| {
            for ((&slot, velocities), inertia) in slots.iter().zip(velocities).zip(inertias) {
                (*velocities, *inertia) = Default::default();
                if slot == Slot::GROUND {
                    continue;
                }
                *velocities = all.free_twist(slot).into();
                if all.states[slot.index()].is_visitor {
                    continue;
                }
                let (inverse_mass, Mat3A { x_axis, y_axis, z_axis }) = all.inverse_inertia(slot);
                *inertia = [inverse_mass, x_axis.x, y_axis.y, z_axis.z, x_axis.y, x_axis.z, y_axis.z, 0.0];
            }
        };
        let Self { slots, velocities, inertias, stride, slabs, .. } = self;
        if *slabs > 1 {
            slots
                .par_chunks(*stride)
                .zip(velocities.par_chunks_mut(*stride))
                .zip(inertias.par_chunks_mut(*stride))
                .for_each(|slab| info_span!("load_batch").in_scope(|| load(slab)));
        } else {
            load(((slots, velocities), inertias));
        }
    }

    /// Sorts a sector's contacts by task.
    fn deal(&self, all: &Bodies, sector: &Sector, tickets: &mut Tickets) {
        tickets.0[..=self.slabs].iter_mut().for_each(Vec::clear);
        for (contact, index) in sector.contacts.iter().zip(0..).filter(|(contact, _)| !contact.is_coupled) {
            let place = |side: usize| {
                let slot = contact.bodies[side].index();
                all.states[slot].is_moving.then(|| self.places[slot])
            };
            let places = [place(0), place(1)];
            let (low, high) = match places {
                [Some((first, _)), Some((second, _))] => (first.min(second), first.max(second)),
                [Some((slab, _)), None] | [None, Some((slab, _))] => (slab, slab),
                [None, None] => continue,
            };
            let (task, first_slab) = if high - low <= 1 { (low as usize, low) } else { (self.slabs, 0) };
            let bodies =
                places.map(|place| place.map_or(0, |(slab, row)| (slab - first_slab) * self.stride as u32 + row));

            let (target, allowed) = all.separating_speeds(contact);
            tickets.0[task].push(Ticket { contact: index, bodies, target, allowed });
        }
    }

    fn pass(&mut self, pass: Pass, width: Width) {
        self.pass_batches(pass, width);
        match pass {
            Pass::WarmStart => return self.coupling.warm_start(&mut self.velocities),
            Pass::Arrive => self.coupling.arrive(),
            Pass::Solve => {}
        }
        self.coupling.solve(&mut self.velocities);
    }

    fn pass_batches(&mut self, pass: Pass, width: Width) {
        let (slabs, across) = self.tasks.split_at_mut(self.slabs);
        if let [only] = slabs {
            return width.run(Passing { pass, batches: &mut only.batches, velocities: &mut self.velocities });
        }
        for parity in [0, 1] {
            let rows = self.velocities[parity * self.stride..].par_chunks_mut(2 * self.stride);
            slabs[parity..].par_chunks_mut(2).zip(rows).with_max_len(1).for_each(|(tasks, velocities)| {
                let _span = info_span!("solve_batch").entered();
                width.run(Passing { pass, batches: &mut tasks[0].batches, velocities });
            });
        }
        width.run(Passing { pass, batches: &mut across[0].batches, velocities: &mut self.velocities });
    }

    /// Gives each of a sector's contacts its impulse. `visit` also gets its index, the part that the
    /// bodies moved under, and the speed at which they were closing.
    #[inline]
    pub fn collect(&self, index: usize, contacts: &mut [Contact], mut visit: impl FnMut(u32, &Contact, Vec3, f32)) {
        for (task, tickets) in self.tasks.iter().zip(&self.tickets[index].0).take(self.slabs + 1) {
            for (ticket, &lane) in tickets.iter().zip(&task.lanes[task.sector_starts[index] as usize..]) {
                let (batch, lane) = (&task.batches[lane as usize / LANES], lane as usize % LANES);
                let [travel, all] = batch.impulses(lane);
                let contact = &mut contacts[ticket.contact as usize];
                contact.impulse = all;
                visit(ticket.contact, contact, travel, batch.approach(lane));
            }
        }
        for (place, impulse, travel, approach) in self.coupling.results().take_while(|_| index == 0) {
            contacts[place as usize].impulse = impulse;
            visit(place, &contacts[place as usize], travel, approach);
        }
    }
}

impl Task {
    /// Seats each ticket in a lane. Tickets of one colour share no moving body.
    fn colour(&mut self, index: usize, tickets: &[Tickets], rows: usize) {
        // A body with more contacts than this gets a batch for each of the rest.
        const COLOURS: usize = u64::BITS as usize;
        self.colours.clear();
        self.colours.resize(rows, 0);
        self.lanes.clear();
        self.sector_starts.clear();
        let mut counts = [0; COLOURS + 1];
        for sector in tickets {
            self.sector_starts.push(self.lanes.len() as u32);
            for &Ticket { bodies: [first, second], .. } in &sector.0[index] {
                let colour = (self.colours[first as usize] | self.colours[second as usize]).trailing_ones();
                self.colours[first as usize] |= 1u64.unbounded_shl(colour);
                self.colours[second as usize] |= 1u64.unbounded_shl(colour);
                self.colours[0] = 0;
                counts[colour as usize] += if colour as usize == COLOURS { LANES } else { 1 };
                self.lanes.push(colour);
            }
        }
        let mut total = 0;
        let mut next = counts.map(|count| {
            total += count.next_multiple_of(LANES);
            total - count.next_multiple_of(LANES)
        });
        self.seats.clear();
        self.seats.resize(total, None);
        let names = tickets
            .iter()
            .zip(0..)
            .flat_map(|(sector, at)| (0..sector.0[index].len() as u32).map(move |ticket| (at, ticket)));
        for (lane, name) in self.lanes.iter_mut().zip(names) {
            let colour = *lane as usize;
            (*lane, self.seats[next[colour]]) = (next[colour] as u32, Some(name));
            next[colour] += if colour == COLOURS { LANES } else { 1 };
        }
        self.batches.resize_with(total / LANES, Batch::default);
    }
}

struct Prepare<'a> {
    task: &'a mut Task,
    index: usize,
    tickets: &'a [Tickets],
    sectors: &'a [Sector],
    velocities: &'a [Velocities],
    inertias: &'a [Inertia],
}

impl Kernel for Prepare<'_> {
    #[inline(always)]
    fn run<L: Lanes>(self, lanes: L) {
        let none = Contact::default();
        for (batch, seats) in self.task.batches.iter_mut().zip(self.task.seats.as_chunks::<LANES>().0) {
            let (mut entries, mut len) =
                ([Entry { contact: &none, bodies: [0; 2], target: 0.0, allowed: 0.0 }; LANES], 0);
            for &(sector, ticket) in seats.iter().flatten() {
                let Ticket { contact, bodies, target, allowed } =
                    self.tickets[sector as usize].0[self.index][ticket as usize];
                entries[len] = Entry {
                    contact: &self.sectors[sector as usize].contacts[contact as usize],
                    bodies,
                    target,
                    allowed,
                };
                len += 1;
            }
            batch.prepare(lanes, &entries[..len], self.velocities, self.inertias);
        }
    }
}

#[derive(Clone, Copy)]
enum Pass {
    WarmStart,
    Solve,
    /// The first after the bodies have moved.
    Arrive,
}

struct Passing<'a> {
    pass: Pass,
    batches: &'a mut [Batch],
    velocities: &'a mut [Velocities],
}

impl Kernel for Passing<'_> {
    #[inline(always)]
    fn run<L: Lanes>(self, lanes: L) {
        for batch in self.batches {
            match self.pass {
                Pass::WarmStart => batch.warm_start(lanes, self.velocities),
                Pass::Solve | Pass::Arrive => {
                    if matches!(self.pass, Pass::Arrive) {
                        batch.arrive(lanes);
                    }
                    batch.solve(lanes, self.velocities);
                }
            }
        }
    }
}
