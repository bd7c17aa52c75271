//! The solver's first stage: deals the contacts out to the nodes of the domain tree, makes constraints of
//! them, and applies the last tick's impulses.

use super::{
    block::{Block, Place},
    bodies::{Bodies, tag},
    body::Twist,
    colouring::{Entry, Kind},
    constraint::{Constraints, Sums, Velocities},
    domain::{BLOCK_ROWS, Domain, Node, Solved, Turn, row_of},
    lanes::{Kernel, LANES, Lanes},
    loads::Loads,
    ownership::owner_of,
    point::{Contact, Owner},
    tuning::SUBSTEPS,
    wide::{Matrices, each, eights, gather, prefetch, scatter},
};

pub(super) struct Prepare<'a, 'b> {
    pub bodies: &'a Bodies,
    pub places: &'a [Place],
    pub domain: &'a mut Domain<'b>,
    pub node: &'a mut Node,
    pub turn: Turn<'a>,
}

impl Kernel for Prepare<'_, '_> {
    #[inline(always)]
    fn run<L: Lanes>(self, lanes: L) {
        let Self { bodies, places, domain, node, turn } = self;
        let rows = domain.first_block * BLOCK_ROWS..(domain.first_block + domain.blocks.len()) * BLOCK_ROWS;
        let Node { entries, crossing, colouring, batches, sums, .. } = node;
        entries.clear();
        entries.reserve(2048);
        crossing.clear();
        let mut deal = |entry: Entry| {
            if entry.rows.iter().fold(true, |inside, &row| inside & ((row == 0) | rows.contains(&(row as usize)))) {
                entries.push(Entry { rows: entry.rows.map(|row| row.saturating_sub(rows.start as u32)), ..entry });
            } else {
                crossing.push(entry);
            }
        };
        if let Turn::Up(halves) = turn {
            halves.iter().flat_map(|half| &half.crossing).copied().for_each(deal);
        } else {
            for index in 0..domain.blocks.len() {
                load_bodies(lanes, bodies, domain, index);
                list_contacts(bodies, places, &mut domain.blocks[index], domain.first_block + index, &mut deal);
            }
        }
        colouring.seat(entries, domain.colours);

        batches.resize(batches.len().max(colouring.seats.len() / LANES).max(64), Constraints::default());
        sums.clear();
        sums.reserve(64);
        let none = Contact::default();
        for (batch, seats) in batches.iter_mut().zip(colouring.seats.as_chunks::<LANES>().0) {
            let (mut contacts, mut is_for_backend) = ([&none; LANES], false);
            (batch.sides[0].rows, batch.sides[1].rows) = Default::default();
            for (lane, entry) in seats.iter().map_while(|&seat| entries.get(seat as usize)).enumerate() {
                contacts[lane] =
                    &domain.blocks[entry.block as usize - domain.first_block].contacts[entry.index as usize];
                (batch.sides[0].rows[lane], batch.sides[1].rows[lane]) = entry.rows.into();
                is_for_backend |= entry.is_for_backend;
            }
            batch.sums = is_for_backend.then_some(sums.len());
            sums.extend(is_for_backend.then(Sums::default));
            batch.is_one_sided = batch.sides[0].rows == [0; LANES];
            batch.prepare(lanes, contacts, &bodies.colliders, domain.inertias, bodies.timestep);
            batch.warm_start(lanes, domain.velocities);
        }
    }
}

/// Fills the rows of a domain's block.
#[inline(always)]
fn load_bodies<L: Lanes>(lanes: L, bodies: &Bodies, domain: &mut Domain, block: usize) {
    let (slots, first_row) = (&domain.blocks[block].slots, block * BLOCK_ROWS + 1);
    domain.velocities[first_row - 1] = Velocities::default();
    for slot in slots {
        prefetch(&bodies.colliders[slot.index()]);
        prefetch(&bodies.members[slot.index()].body.solver_mass);
    }
    for (row, slot) in (first_row..).zip(slots) {
        let collider = &bodies.colliders[slot.index()];
        let (twist, fall) = (collider.twist(), glam::Vec3A::Y * collider.fall());
        let start = Twist { linear: twist.linear + fall, ..twist };
        domain.velocities[row] = Twist { linear: start.linear - fall / SUBSTEPS as f32, ..twist }.into();
        domain.solved[row] = Solved { travel: Velocities::default(), end: start.into() };
        domain.loads[row] = Loads::none(&bodies.members[slot.index()]);
    }
    for (indices, _) in eights(slots.len()) {
        let slots = each(|lane| slots[indices[lane] as usize].0);
        let body = bodies.gather(lanes, slots);
        let [xx, yy, zz, xy, xz, yz, ..] = gather(lanes, |lane| body.hulls.each[lane].inertia_row);
        let (unit, Matrices(axes)) =
            (Matrices::symmetric([xx, yy, zz, xy, xz, yz]), body.rotation.inverse().matrices());
        let (scale, turned) =
            ((body.radius * body.radius).recip(), [unit.times(axes[0]), unit.times(axes[1]), unit.times(axes[2])]);
        let mut row = [lanes.load(each(|lane| bodies.members[slots[lane] as usize].body.solver_mass)).recip(); LANES];
        for (entry, (i, j)) in row.iter_mut().zip([(0, 0), (1, 1), (2, 2), (0, 1), (0, 2), (1, 2)]) {
            *entry = turned[i].dot(axes[j]) * scale;
        }
        scatter(row, |lane, row| domain.inertias[first_row + indices[lane] as usize].0 = row);
    }
}

/// A body that searched again in a later round has found all its contacts anew, so its earlier ones are left out.
#[inline(always)]
fn list_contacts(
    bodies: &Bodies,
    places: &[Place],
    block: &mut Block,
    block_index: usize,
    deal: &mut impl FnMut(Entry),
) {
    for (index, contact) in (0..).zip(&mut block.contacts) {
        contact.owner = owner_of(bodies, contact);
        let places = contact.bodies.map(|slot| places[slot.index()]);
        if places[0].min(places[1]).round() == block.round {
            let tags = contact.bodies.map(|slot| bodies.colliders[slot.index()].tag());
            let is_stiff = (tags[0] | tags[1]) & tag::STIFF != 0;
            let is_moved_by_backend = tags.map(|tags| !tags & (tag::MOVING | tag::IN_BACKEND) == 0);
            let kind = [Kind::BothMove, Kind::OneMoves, Kind::Stiff, Kind::Stiff]
                [usize::from(places[0] == Place::NONE) + 2 * usize::from(is_stiff)];
            deal(Entry {
                block: block_index as u32,
                index,
                rows: places.map(|place| row_of(place) as u32),
                kind,
                colour: 0,
                is_for_backend: (contact.owner == Owner::Ours) & (is_moved_by_backend[0] | is_moved_by_backend[1]),
            });
        }
    }
}
