//! The narrow phase: which pairs touch, and where. Each pass works on eight pairs at once, and packs
//! those that need more into the next one's list.

use glam::{Vec3, Vec3A};

use super::{
    block::{Block, Blocks, Pair},
    bodies::{Bodies, Colliders, tag},
    body::{Slot, Surface},
    gjk::{Gjk, Separation, Simplex},
    lanes::{Indices, Lanes, Row},
    manifold::{self, Manifold},
    point::{Contact, Owner, Run},
    tuning::{EMBEDDED, ROLLING_LEVER, SUNK, SWEPT, TUMBLING, touching_distance, touching_distances},
    wake::Wakes,
    wide::{List, Vectors, each, eights, gather, scatter},
};

/// The most calls of GJK on a pair in a tick. The next tick goes on from there.
const MOST_CALLS: usize = 8;
/// In a body's radii: from this size another's facets are flat sides to it, on which it would rock about a
/// single point.
const FLOOR: f32 = 16.0;

pub(super) struct NarrowPhase {
    /// By pair: the first body and the second, and the last tick's block that has its contacts.
    slots: [List; 2],
    old_blocks: Vec<u32>,
    /// By pair: both arms, the radii by which they close in the tick, and the last tick's run of contacts.
    points: Vec<Pair>,
    near: List,
    unfinished: List,
    /// The pairs that touch: those that tumble, and those that may lie face to face.
    tumbling: List,
    steady: List,
    manifold: Manifold,
}

impl Default for NarrowPhase {
    fn default() -> Self {
        Self {
            slots: Default::default(),
            old_blocks: Vec::with_capacity(1024),
            points: Vec::with_capacity(1024),
            near: List::default(),
            unfinished: List::default(),
            tumbling: List::default(),
            steady: List::default(),
            manifold: Manifold::default(),
        }
    }
}

/// A pair in each lane, as [`Pair`] stores it.
struct Pairs<L> {
    separation: Separation<L>,
    /// The last tick's, until the pair is known to touch or not.
    run: L,
    /// The share of the tick by which a fast pair has been moved on.
    time: L,
}

impl<L: Lanes> Pairs<L> {
    #[inline(always)]
    fn gather(lanes: L, pairs: &[Pair], indices: Indices) -> Self {
        let [x, y, z, gap, low, high, run, time] = gather(lanes, |lane| pairs[indices[lane] as usize].0);
        Self { separation: Separation { normal: Vectors(x, y, z), gap, simplex: Simplex([low, high]) }, run, time }
    }

    #[inline(always)]
    fn scatter(self, pairs: &mut [Pair], indices: Indices) {
        let Separation { normal: Vectors(x, y, z), gap, simplex: Simplex([low, high]) } = self.separation;
        scatter([x, y, z, gap, low, high, self.run, self.time], |lane, row| pairs[indices[lane] as usize].0 = row);
    }
}

/// The first body's velocity less the second's, with the predicted impacts that bring them together.
#[inline(always)]
fn approach<L: Lanes>(first: &Colliders<L>, second: &Colliders<L>, normal: Vectors<L>) -> Vectors<L> {
    first.velocity_towards(normal) - second.velocity_towards(normal.reversed())
}

/// Metres within which a pair gets a contact though it does not close.
#[inline(always)]
fn margin<L: Lanes>(first: &Colliders<L>, second: &Colliders<L>) -> L {
    touching_distances(first.radius.min(second.radius)) * 1.1
}

/// Metres a second: the most at which turning brings the corners that face along `normal` together.
#[inline(always)]
fn swing<L: Lanes>(first: &Colliders<L>, second: &Colliders<L>, normal: Vectors<L>) -> L {
    first.angular.cross(normal).length() * (first.radius - first.rounding())
        + second.angular.cross(normal).length() * (second.radius - second.rounding())
}

impl NarrowPhase {
    /// Gives a block its pairs and their contacts. `finders` are the broad phase's.
    #[inline(always)]
    pub fn run<L: Lanes>(
        &mut self,
        lanes: L,
        bodies: &Bodies,
        cache: &Blocks,
        finders: &List,
        block: &mut Block,
        wakes: &mut Wakes,
    ) {
        self.recall(lanes, cache, finders, block);
        self.dismiss(lanes, bodies, &mut block.pairs);
        self.tumbling.clear();
        self.steady.clear();
        for call in 1..=MOST_CALLS {
            self.measure(lanes, bodies, &mut block.pairs, call == MOST_CALLS);
            std::mem::swap(&mut self.near, &mut self.unfinished);
        }
        for index in 0..self.tumbling.len() {
            self.add_point(bodies, cache, self.tumbling.as_slice()[index] as usize, block, wakes);
        }
        for index in 0..self.steady.len() {
            self.add_manifold(lanes, bodies, cache, self.steady.as_slice()[index] as usize, block, wakes);
        }
    }

    /// Finds each pair's row of the last tick.
    #[inline(always)]
    fn recall<L: Lanes>(&mut self, lanes: L, cache: &Blocks, finders: &List, block: &mut Block) {
        let len = block.partners.len();
        self.slots.iter_mut().for_each(List::clear);
        for first in (0..len).step_by(8) {
            let (ours, theirs, count) =
                (finders.eight_from(first), block.partners.eight_from(first), (len - first).min(8));
            self.slots[0].append(each(|lane| ours[lane].min(theirs[lane])), count);
            self.slots[1].append(each(|lane| ours[lane].max(theirs[lane])), count);
        }
        self.old_blocks.clear();
        for (&first, &second) in self.slots[0].as_slice().iter().zip(self.slots[1].as_slice()) {
            let (pair, old_block) = cache.pair(lanes, [first, second]);
            block.pairs.push(pair);
            self.old_blocks.push(old_block);
        }
        self.points.resize(self.points.len().max(len), Pair::default());
    }

    /// Tries the normal that last separated each pair, and lists those that it does not keep apart.
    #[inline(always)]
    fn dismiss<L: Lanes>(&mut self, lanes: L, bodies: &Bodies, pairs: &mut [Pair]) {
        let [firsts, seconds] = &mut self.slots;
        self.near.clear();
        for ((indices, used), ((first, _), (second, _))) in
            eights(pairs.len()).zip(firsts.eights().zip(seconds.eights()))
        {
            let (first, second) = (bodies.gather(lanes, first), bodies.gather(lanes, second));
            let Pairs { separation: old, run, .. } = Pairs::gather(lanes, pairs, indices);
            let offset = second.position - first.position;
            // The small step up gives a direction to two bodies at one point.
            let between = Vectors(offset.0, offset.1 + 1e-12, offset.2).normalized();
            let normal = Vectors::select(old.normal.dot(old.normal).is_below(0.5), between, old.normal);

            let (our_reach, ours) = first.hulls.support(first.rotation.inverse().rotate(normal));
            let (their_reach, theirs) = second.hulls.support(second.rotation.inverse().rotate(normal).reversed());
            let gap = offset.dot(normal) - our_reach * first.radius - their_reach * second.radius;
            let closing = approach(&first, &second, normal).dot(normal).positive() + swing(&first, &second, normal);
            let within = margin(&first, &second) + first.rounding() + second.rounding() + closing * bodies.timestep;
            let is_near = gap.less(within);

            // A pair that did not touch has turned since its simplex was found.
            let (fresh, touched) = (Simplex::point(lanes, ours, theirs).0, run.has_any(u32::MAX));
            let simplex =
                Simplex([touched.select(old.simplex.0[0], fresh[0]), touched.select(old.simplex.0[1], fresh[1])]);
            Pairs { separation: Separation { normal, gap, simplex }, run: run & is_near, time: lanes.zero() }
                .scatter(pairs, indices);
            self.near.pack(lanes, indices, is_near.bitmask() & used);
        }
    }

    /// Calls GJK once on each near pair. A fast pair is moved on to where it could first touch and is
    /// measured again there, so that a near miss shows itself.
    #[inline(always)]
    fn measure<L: Lanes>(&mut self, lanes: L, bodies: &Bodies, pairs: &mut [Pair], is_last: bool) {
        let (timestep, one) = (lanes.splat(bodies.timestep), lanes.splat(1.0));
        self.unfinished.clear();
        for (indices, used) in self.near.eights() {
            let first = bodies.gather(lanes, each(|lane| self.slots[0].as_slice()[indices[lane] as usize]));
            let second = bodies.gather(lanes, each(|lane| self.slots[1].as_slice()[indices[lane] as usize]));
            let Pairs { separation: old, run, time } = Pairs::gather(lanes, pairs, indices);
            let (smaller, margin) = (first.radius.min(second.radius), margin(&first, &second));
            let (rounding, to_first) = (first.rounding() + second.rounding(), first.rotation.inverse());
            let shift = approach(&first, &second, second.position - first.position) * timestep;
            let offset = second.position - first.position - shift * time;

            let swung = swing(&first, &second, old.normal) * timestep;
            let within = margin + rounding + shift.length() * (one - time) + swung;
            // A tumbling pair will have turned by far more than this when it is next measured.
            let tolerance = (margin * 0.05 + swung * 0.03).min(margin * 0.4);
            let start = Separation { normal: to_first.rotate(old.normal), ..old };
            let found = Gjk::new(&first, &second).closest(to_first.rotate(offset), start, within, tolerance);
            let (normal, gap) =
                (first.rotation.rotate(found.separation.normal).normalized(), found.separation.gap - rounding);
            let our_arm = first.rotation.rotate(found.point) + normal * first.rounding();
            let their_arm = our_arm + normal * gap - offset;

            let turning = (first.angular.cross(our_arm) - second.angular.cross(their_arm)).dot(normal) * timestep;
            let closing = approach(&first, &second, normal).dot(normal) * timestep;
            let still_to_close = closing.positive() * (one - time);
            let is_clear = (margin + still_to_close + swung).less(gap);
            let is_swept = (smaller * SWEPT).less(shift.length()) & (margin * 3.0).less(gap) & gap.less(still_to_close);
            let goes_on = if is_last { lanes.zero() } else { (found.is_final.not() | is_swept) & is_clear.not() };
            let touches = gap.less(margin + still_to_close + turning.positive()) & goes_on.not();

            // They cannot meet sooner than this. A pair that is finished goes back to the start of the tick.
            let advance = ((gap - margin) / closing.max(margin)) & is_swept & found.is_final;
            let new_time = (time + advance) & goes_on;
            let moved_gap = found.separation.gap - shift.dot(normal) * (new_time - time);
            let separation = Separation { normal, gap: moved_gap - (rounding & goes_on.not()), ..found.separation };
            Pairs { separation, run: run & goes_on, time: new_time }.scatter(pairs, indices);
            let (Vectors(x, y, z), Vectors(u, v, w)) = (our_arm, their_arm);
            let point = [x, y, z, u, v, w, (closing + turning) / smaller, run];
            scatter(point, |lane, row| self.points[indices[lane] as usize].0 = row);

            let (spin, tags) = ((first.angular - second.angular).length() * timestep, first.tag | second.tag);
            let is_flat =
                tags.has_any(tag::FLAT | tag::ON_TRIAL) | (smaller * FLOOR).less(first.radius.max(second.radius));
            let is_steady = spin.is_below(TUMBLING) & is_flat & tags.has_any(tag::SPHERE).not();
            self.unfinished.pack(lanes, indices, goes_on.bitmask() & used);
            self.tumbling.pack(lanes, indices, (touches & is_steady.not()).bitmask() & used);
            self.steady.pack(lanes, indices, (touches & is_steady).bitmask() & used);
        }
    }

    /// A pair's closest point, and its contacts of the last tick.
    #[inline(always)]
    fn closest_point<'a>(
        &self,
        bodies: &Bodies,
        cache: &'a Blocks,
        index: usize,
        pair: &Pair,
    ) -> (Contact, &'a [Contact]) {
        let mut slots = [0, 1].map(|side| Slot(self.slots[side].as_slice()[index]));
        let ([x, y, z, u, v, w, _, run], mut normal): (Row, _) = (self.points[index].0, Vec3::from(pair.normal()));
        let mut arms = [Vec3::new(x, y, z), Vec3::new(u, v, w)];
        if !bodies.colliders[slots[1].index()].has(tag::MOVING) {
            (slots, arms, normal) = ([slots[1], slots[0]], [arms[1], arms[0]], -normal);
        }
        let [first, second] = slots.map(|slot| &bodies.colliders[slot.index()]);
        let smaller = first.radius().min(second.radius());
        let surface = bodies.hull_of(first).surface.with(bodies.hull_of(second).surface);
        let rolls = (first.tag() | second.tag()) & (tag::SPHERE | tag::CYLINDER | tag::ON_TRIAL) != 0;
        let ratio = smaller / first.radius().max(second.radius());
        let is_flat = first.has(tag::FLAT) | second.has(tag::FLAT) | (ratio * FLOOR < 1.0);
        let lever = smaller * ROLLING_LEVER * if is_flat { 1.0 } else { ratio };
        let contact = Contact {
            rolling_lever: if rolls { 0.0 } else { lever },
            touching: touching_distance(smaller),
            owner: Owner::Backend,
            ..Contact::new(slots, arms, normal, pair.gap(), surface)
        };
        if contact.gap < -EMBEDDED * smaller {
            return (parting(contact, second.position() - first.position()), &[]);
        }
        (contact, cache.contacts(self.old_blocks[index], Run(run.to_bits())))
    }

    #[inline(always)]
    fn add_point(&mut self, bodies: &Bodies, cache: &Blocks, index: usize, block: &mut Block, wakes: &mut Wakes) {
        let (closest, old) = self.closest_point(bodies, cache, index, &block.pairs[index]);
        let (first, impulse) = (block.contacts.len(), old.iter().map(|old| old.impulse_on(closest.bodies[1])).sum());
        let arms = match old {
            [old] if closest.gap < -SUNK * closest.touching => middle_of_overlap(&closest, old),
            _ => closest.arms,
        };
        block.contacts.push(Contact { impulse, arms, ..closest });
        self.finish(bodies, index, first, &closest, block, wakes);
    }

    #[inline(always)]
    fn add_manifold<L: Lanes>(
        &mut self,
        lanes: L,
        bodies: &Bodies,
        cache: &Blocks,
        index: usize,
        block: &mut Block,
        wakes: &mut Wakes,
    ) {
        let (closest, old) = self.closest_point(bodies, cache, index, &block.pairs[index]);
        let first = block.contacts.len();
        if self.manifold.clip(lanes, bodies, &closest, &mut block.contacts) == manifold::Lie::Stacked {
            wakes.stacked.extend(closest.bodies);
        }
        manifold::inherit(&mut block.contacts[first..], old);
        self.finish(bodies, index, first, &closest, block, wakes);
    }

    /// For a pair whose contacts are those of the block from `first` on.
    #[inline(always)]
    fn finish(
        &self,
        bodies: &Bodies,
        index: usize,
        first: usize,
        closest: &Contact,
        block: &mut Block,
        wakes: &mut Wakes,
    ) {
        block.pairs[index].set_run(Run::new(first, block.contacts.len()));
        let [first, second] = closest.bodies.map(|slot| bodies.colliders[slot.index()].tag());
        if (first | second) & tag::IN_BACKEND != 0 {
            wakes.touching.note(bodies, closest);
        }
        if first & tag::MOVING == 0 || self.points[index].0[6] > SWEPT {
            wakes.predict_impact(bodies, closest);
        }
    }
}

/// The deepest point of a deep overlap jumps from end to end, and a push there only rocks the pair. So the
/// contact follows that point halfway, which keeps it near the middle.
#[cold]
fn middle_of_overlap(deepest: &Contact, old: &Contact) -> [Vec3; 2] {
    let back = old.arms[usize::from(old.bodies[1] == deepest.bodies[1])] - deepest.arms[1];
    deepest.arms.map(|arm| arm + back.reject_from_normalized(deepest.normal) * 0.5)
}

/// Rocks that are inside each other part along the line between their centres, with no friction. The
/// shortest ways out of a pile would contradict each other.
#[cold]
fn parting(closest: Contact, offset: Vec3A) -> Contact {
    // Two at one point part as if each lay a little off it, in a place that its slot decides.
    let place = |slot: Slot| {
        Vec3::from([0xd1b5_4a32u32, 0xabc9_8388, 0x8cb9_2ba7].map(|step| slot.0.wrapping_mul(step) as i32 as f32))
    };
    let scattered = (place(closest.bodies[1]) - place(closest.bodies[0])).normalize_or(Vec3::Y);
    let (normal, surface) = (Vec3::from(offset).normalize_or(scattered), Surface { friction: 0.0, ..closest.surface });
    Contact { arms: [Vec3::ZERO; 2], normal, surface, rolling_lever: 0.0, ..closest }
}
