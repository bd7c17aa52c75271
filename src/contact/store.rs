//! The solver's last stage: hands each contact its impulse, for the next tick's warm start, and notes
//! what the impulses mean.

use glam::Vec3;

use super::{
    bodies::Bodies,
    body::Slot,
    colouring::Colouring,
    domain::{Domain, Node},
    lanes::{Kernel, LANES, Lanes},
    loads::{Handed, Link, Loads},
    tuning::{LINKED, SUBSTEPS},
    wide::{Vectors, lane_of, prefetch, set_bits},
};

pub(super) struct Store<'a, 'b> {
    pub bodies: &'a Bodies,
    /// Metres a second.
    pub hit_speed: f32,
    pub domain: &'a mut Domain<'b>,
    pub node: &'a mut Node,
    pub is_leaf: bool,
}

impl Kernel for Store<'_, '_> {
    #[inline(always)]
    fn run<L: Lanes>(self, lanes: L) {
        let Self { bodies, hit_speed, domain, node: Node { entries, colouring, batches, sums, events, .. }, is_leaf } =
            self;
        for block in (0..domain.blocks.len()).filter(|_| is_leaf) {
            domain.rows_of(block).for_each(|row| domain.solved[row].end = domain.velocities[row]);
            domain.blocks[block].contacts.iter().for_each(|contact| prefetch(&contact.impulse));
        }
        events.clear();
        for (batch, seats) in batches.iter().zip(colouring.seats.as_chunks::<LANES>().0) {
            // A load is the last substep's impulse, for the whole tick. An impact is over by then.
            let reduced_mass = lanes.load(batch.reduced_mass);
            let load = batch.impulse(lanes) * (reduced_mass * SUBSTEPS as f32);
            let whole = batch.whole_normal_impulse(lanes) * reduced_mass;
            let hits = (whole.is_above(0.0) & lanes.load(batch.closing_speed).is_above(hit_speed)).bitmask();
            #[expect(clippy::manual_map, reason = "a closure would be compiled without the vector instructions")]
            let for_backend = match batch.sums.map(|index| &sums[index]) {
                Some(sums) => Some([
                    (Vectors::load(lanes, &sums.travel) * reduced_mass).store(),
                    ((Vectors::load(lanes, &sums.whole) + batch.impulse(lanes)) * reduced_mass).store(),
                ]),
                None => None,
            };

            let (loads, whole, mut on_ground) = (load.store(), whole.store(), [0; LANES]);
            let is_linked =
                lanes.load(batch.normal_impulse).is_above(0.0) | lanes.load(batch.overlap).is_above(-LINKED);
            let linked = is_linked.bitmask();
            let used = lanes.load_bits(*seats).same_bits(lanes.splat_bits(Colouring::EMPTY)).not().bitmask();
            for lane in set_bits(used) {
                let entry = &entries[seats[lane] as usize];
                let contact =
                    &mut domain.blocks[entry.block as usize - domain.first_block].contacts[entry.index as usize];
                if hits >> lane & 1 == 1 {
                    events.hit(bodies, contact, batch.closing_speed[lane], whole[lane]);
                }
                if let Some([travel, whole]) = for_backend.as_ref().filter(|_| entry.is_for_backend) {
                    events
                        .for_backend
                        .push((*contact, Handed::new(contact, lane_of(travel, lane), lane_of(whole, lane))));
                }
                contact.impulse = lane_of(&loads, lane).into();
                on_ground[lane] = u32::from((contact.bodies[0] == Slot::GROUND) & !contact.is_outside);
                // A branch here would be mispredicted for every other contact.
                let links = events.links.len() + usize::from((linked >> lane & 1 == 1) & !contact.is_outside);
                events.links.push(Link { bodies: contact.bodies, normal: contact.normal });
                events.links.truncate(links);
                if (entry.rows[0] == 0) & (contact.bodies[0] != Slot::GROUND) & (contact.impulse != Vec3::ZERO) {
                    events.pushes.push((contact.bodies[0], -contact.impulse));
                }
            }
            Loads::add(domain.loads, batch, load, lanes.load_bits(on_ground).has_any(1));
        }
    }
}
