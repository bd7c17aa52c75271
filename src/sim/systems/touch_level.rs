//! Brings the caller's colliders into the solve.

use glam::Vec3;
use hecs::{Entity, World};
use tracing::instrument;

use super::foresee_impacts::Meeting;
use crate::{
    contact::{Body, Contact, Graph, Slot, Surface, touching_distance, with_room},
    landscape::Pose,
    physics::{FullTierBackend, Probe, Touch, Velocity},
    sim::{Full, Motion, Rock, guest::Guest, members::Members},
};

/// Metres a second at which a rock wakes a parked body.
const KNOCK: f32 = 0.5;
/// In radii: how far a point may shift on its rock, and still start from its last impulse.
const SAME_POINT: f32 = 0.3;

/// A point of the last tick.
struct Past {
    rock: Slot,
    collider: u64,
    arm: Vec3,
    impulse: Vec3,
}

pub(in crate::sim) struct TouchLevel {
    /// The backend gives contacts, so rocks need no bodies to meet the level.
    pub is_solid: bool,
    /// One for each of the graph's outside contacts.
    pub touches: Vec<Touch>,
    probes: Vec<Probe>,
    /// By probe.
    slots: Vec<Slot>,
    /// In order of slot.
    past: Vec<Past>,
    /// By id: the bodies that are touched in this tick, and those of the last.
    guests: Vec<Guest>,
    old_guests: Vec<Guest>,
    mover_ids: Vec<u64>,
    anchored: Vec<Slot>,
}

impl Default for TouchLevel {
    fn default() -> Self {
        Self {
            is_solid: false,
            touches: with_room(),
            probes: with_room(),
            slots: with_room(),
            past: with_room(),
            guests: with_room(),
            old_guests: with_room(),
            mover_ids: with_room(),
            anchored: with_room(),
        }
    }
}

impl TouchLevel {
    #[instrument(name = "touch_level", skip_all)]
    pub fn run(
        &mut self,
        world: &mut World,
        backend: &mut impl FullTierBackend,
        members: &mut Members,
        meetings: &[Meeting],
        timestep: f32,
    ) {
        self.touches.clear();
        if backend.near_level(Vec3::ZERO, f32::MAX) {
            self.gather(world, members, meetings);
            self.is_solid = backend.touch(&self.probes, &mut self.touches);
        }
        self.meet_guests(backend, &members.graph, timestep);
        self.guests.iter_mut().for_each(|guest| guest.join(&mut members.graph, timestep));

        for touch in &self.touches {
            let (Probe { pose, radius, .. }, rock, gap) = (self.probes[touch.rock], self.slots[touch.rock], touch.gap);
            let guest = touch.mover.and_then(|id| find(&self.guests, id)).map(|index| &self.guests[index]);
            let guest = guest.filter(|guest| !guest.is_parked());
            if guest.is_some() && gap.distance < 2.0 * touching_distance(radius) {
                keep_awake(world, members.entity(rock));
            }
            let (slot, its_arm) =
                guest.map_or((Slot::GROUND, Vec3::ZERO), |guest| (guest.slot, gap.point - guest.mover.pose.position));
            let arm = gap.point + gap.direction * gap.distance - pose.position;
            let surface = Surface { friction: touch.friction, restitution: touch.restitution };
            let mut contact = Contact::new([slot, rock], [its_arm, arm], gap.direction, gap.distance, surface);
            contact.impulse = inherit(&mut self.past, rock, touch.collider, arm, radius);
            members.graph.add_outside_contact(contact);
        }
    }

    /// Lists the moving rocks, and the anchored ones that a visitor meets and that have no body.
    fn gather(&mut self, world: &mut World, members: &mut Members, meetings: &[Meeting]) {
        for meeting in meetings {
            if let Ok((rock, pose)) = world.query_one_mut::<hecs::Without<(&Rock, &Pose), &Full>>(meeting.rock)
                && rock.is_anchored
            {
                self.anchored.push(members.admit(meeting.rock, rock, pose));
            }
        }
        self.anchored.sort_unstable();
        self.anchored.dedup();
        self.probes.clear();
        self.slots.clear();
        let anchored = self.anchored.drain(..).map(|slot| (slot, members.graph.body(slot), Default::default(), 0.0));
        for (slot, &Body { position, rotation, shape, radius, .. }, twist, doubt) in
            members.graph.moving_bodies().chain(anchored)
        {
            let pose = Pose { position: position.into(), rotation };
            self.probes.push(Probe { shape, radius, pose, velocity: Velocity::from(twist), doubt });
            self.slots.push(slot);
        }
    }

    fn meet_guests(&mut self, backend: &impl FullTierBackend, graph: &Graph, timestep: f32) {
        self.mover_ids.extend(self.touches.iter().filter_map(|touch| touch.mover));
        self.mover_ids.sort_unstable();
        self.mover_ids.dedup();
        std::mem::swap(&mut self.guests, &mut self.old_guests);
        // A body whose load has come to rest still bears it, until it sleeps or sets off.
        for mut guest in self.old_guests.drain(..) {
            let is_touched = self.mover_ids.binary_search(&guest.id).is_ok();
            if let Some(mover) =
                backend.mover(guest.id).filter(|mover| is_touched || (mover.is_parked && guest.is_laden()))
            {
                guest.renew(mover);
                self.guests.push(guest);
            }
        }
        let known = self.guests.len();
        for id in self.mover_ids.drain(..) {
            if find(&self.guests[..known], id).is_none() {
                self.guests.extend(backend.mover(id).map(|mover| Guest::new(id, mover)));
            }
        }
        self.guests.sort_unstable_by_key(|guest| guest.id);

        for touch in &self.touches {
            let Some(index) = touch.mover.and_then(|id| find(&self.guests, id)) else { continue };
            let (guest, rock, gap) = (&mut self.guests[index], graph.body(self.slots[touch.rock]), touch.gap);
            // Without this tick's pull, which a rock that lies on it has too.
            let approach = guest.mover.velocity_at(gap.point) - Vec3::from(rock.twist.linear);
            let speed = approach.dot(gap.direction);
            guest.is_struck |= guest.mover.is_parked && speed > KNOCK && speed * timestep > gap.distance;
        }
    }

    /// After the solve.
    pub fn hand_over(&mut self, backend: &mut impl FullTierBackend, graph: &Graph, timestep: f32) {
        self.guests.iter_mut().for_each(|guest| guest.hand_over(backend, graph, timestep));
        self.past.clear();
        self.past.extend(graph.outside_contacts().iter().zip(&self.touches).map(|(contact, touch)| Past {
            rock: contact.bodies[1],
            collider: touch.collider,
            arm: contact.arms[1],
            impulse: contact.impulse,
        }));
        self.past.sort_unstable_by_key(|past| past.rock);
    }
}

fn find(guests: &[Guest], id: u64) -> Option<usize> {
    guests.binary_search_by_key(&id, |guest| guest.id).ok()
}

/// A load on a truck must leave with it, so it does not rest until the truck is parked.
fn keep_awake(world: &mut World, rock: Option<Entity>) {
    if let Some(motion) = rock.and_then(|rock| world.query_one_mut::<&mut Motion>(rock).ok()) {
        motion.stillness.restart();
    }
}

/// Takes the impulse of the nearest point that this rock had on this collider.
fn inherit(past: &mut [Past], rock: Slot, collider: u64, arm: Vec3, radius: f32) -> Vec3 {
    let first = past.partition_point(|past| past.rock < rock);
    let its = past[first..].iter_mut().take_while(|past| past.rock == rock).filter(|past| past.collider == collider);
    let nearest = its.min_by(|a, b| a.arm.distance_squared(arm).total_cmp(&b.arm.distance_squared(arm)));
    let same = nearest.filter(|past| past.arm.distance(arm) < SAME_POINT * radius);
    same.map_or(Vec3::ZERO, |past| std::mem::take(&mut past.impulse))
}
