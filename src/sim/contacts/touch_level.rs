//! Brings the caller's colliders into the solve.

use std::ops::Range;

use glam::Vec3;
use hecs::Entity;
use tracing::instrument;

use super::{Members, visitor::Visit};
use crate::{
    contact::{Body, Contact, Graph, Owner, Progress, Slot, Surface, Work, cost, touching_distance, with_room},
    landscape::Pose,
    physics::{LevelBackend, Probe, Touch, Visitor},
    sim::supports::LevelLink,
};

/// Metres a second at which a rock wakes a parked body.
const KNOCK: f32 = 0.5;
/// In radii: how far a point may shift on its rock, and still start from its last impulse.
const SAME_POINT: f32 = 0.3;
/// In touching distances: how near a collider must be for a rock to lie on it.
const LYING: f32 = 2.0;

/// A point of the last solve.
struct Past {
    rock: Slot,
    collider: u64,
    arm: Vec3,
    impulse: Vec3,
}

pub(crate) struct TouchLevel {
    /// One for each of the graph's outside contacts.
    pub touches: Vec<Touch>,
    /// Those that only the backend can decide, which are in no solve.
    undecided: Vec<Touch>,
    probes: Vec<Probe>,
    /// By probe.
    slots: Vec<Slot>,
    /// In order of slot.
    past: Vec<Past>,
    links: Vec<LevelLink>,
    /// By id: the visitors that are touched in this tick, and those of the last.
    visits: Vec<Visit>,
    old_visits: Vec<Visit>,
    visitor_ids: Vec<u64>,
}

impl Default for TouchLevel {
    fn default() -> Self {
        Self {
            touches: with_room(),
            undecided: Vec::new(),
            probes: with_room(),
            slots: with_room(),
            past: with_room(),
            links: with_room(),
            visits: with_room(),
            old_visits: with_room(),
            visitor_ids: with_room(),
        }
    }
}

impl TouchLevel {
    #[instrument(name = "touch_level", skip_all)]
    pub fn run(&mut self, level: &mut impl LevelBackend, members: &mut Members, timestep: f32) {
        Work::unlimited(|work| {
            self.find_touches(work, level, members, timestep)?;
            self.visits.iter_mut().for_each(|visit| visit.join(&mut members.graph, timestep));
            self.add_contacts(work, &mut members.graph)
        });
    }

    pub fn find_touches(
        &mut self,
        work: &mut Work,
        level: &mut impl LevelBackend,
        members: &Members,
        timestep: f32,
    ) -> Progress {
        work.once(0.0, || {
            self.touches.clear();
            self.undecided.clear();
            self.links.clear();
            self.probes.clear();
            self.slots.clear();
        })?;
        let slots = if level.is_empty() { 0 } else { members.graph.slots() };
        work.spread(slots, members.graph.cost_by_slot(cost::TOUCH_LEVEL), |slots| {
            let (first_probe, first_touch) = (self.probes.len(), self.touches.len());
            self.gather(members, slots);
            level.touch(&self.probes[first_probe..], &mut self.touches);
            self.touches[first_touch..].iter_mut().for_each(|touch| touch.rock += first_probe);
            self.undecided.extend(self.touches.extract_if(first_touch.., |touch| touch.is_undecided));
        })?;
        work.once(0.0, || self.meet_visitors(level, &members.graph, timestep))
    }

    pub fn undecided(&self) -> impl Iterator<Item = (&Probe, &Touch)> {
        self.undecided.iter().map(|touch| (&self.probes[touch.rock], touch))
    }

    /// Where the rocks are that touch something that moves, or that they could move.
    pub fn live_rocks(&self) -> impl Iterator<Item = Vec3> {
        let live = self.touches.iter().filter(|touch| is_live(&self.visits, touch));
        live.map(|touch| self.probes[touch.rock].pose.position)
    }

    /// For a shift of the origin, between two ticks.
    pub fn shift(&mut self, offset: Vec3) {
        self.probes.iter_mut().for_each(|probe| probe.pose.position += offset);
        self.visits.iter_mut().for_each(|visit| visit.visitor.centre += offset);
    }

    /// Leaves only the touches on what stands still, and lists the other rocks. Returns whether there were any.
    pub fn drop_live_touches(&mut self, rocks: &mut Vec<Vec3>) -> bool {
        let before = self.touches.len();
        rocks.extend(self.live_rocks());
        self.touches.retain(|touch| !is_live(&self.visits, touch));
        self.visits.clear();
        self.touches.len() < before
    }

    pub fn add_contacts(&mut self, work: &mut Work, graph: &mut Graph) -> Progress {
        work.spread(self.touches.len(), cost::TOUCH_LEVEL, |due| self.add_some(due, graph))
    }

    fn add_some(&mut self, touches: Range<usize>, graph: &mut Graph) {
        for touch in &self.touches[touches] {
            let (Probe { pose, radius, .. }, rock, gap) = (self.probes[touch.rock], self.slots[touch.rock], touch.gap);
            let visit = touch.visitor.and_then(|id| find(&self.visits, id)).map(|index| &self.visits[index]);
            if gap.distance < LYING * touching_distance(radius) {
                self.links.push(LevelLink {
                    rock,
                    collider: touch.collider,
                    normal: gap.direction,
                    body: visit.map(|visit| visit.visitor).filter(|body| body.mass.is_finite()).map(|body| body.id),
                    is_moving: visit.is_some_and(|visit| !visit.is_parked()) || touch.surface_velocity != Vec3::ZERO,
                });
            }
            let (slot, its_arm) = match visit {
                Some(visit) if visit.slot != Slot::GROUND => (visit.slot, gap.point - visit.visitor.centre),
                _ => (Slot::GROUND, Vec3::ZERO),
            };
            let arm = gap.point + gap.direction * gap.distance - pose.position;
            let surface = Surface { friction: touch.friction, restitution: touch.restitution };
            let mut contact = Contact::new([slot, rock], [its_arm, arm], gap.direction, gap.distance, surface);
            contact.impulse = inherit(&mut self.past, rock, touch.collider, arm, radius);
            contact.owner = if touch.holds_bodies { Owner::Backend } else { Owner::Ours };
            graph.add_outside_contact(contact, touch.surface_velocity);
        }
    }

    /// Lists the moving rocks of some slots.
    fn gather(&mut self, members: &Members, slots: Range<usize>) {
        for (slot, &Body { position, rotation, shape, radius, in_backend, .. }, twist, doubt) in
            members.graph.moving_bodies(slots)
        {
            let Some(entity) = members.entity(slot) else { continue };
            let pose = Pose { position: position.into(), rotation };
            self.probes.push(Probe {
                entity,
                has_body: in_backend,
                shape,
                radius,
                pose,
                velocity: twist.into(),
                doubt,
            });
            self.slots.push(slot);
        }
    }

    fn meet_visitors(&mut self, level: &mut impl LevelBackend, graph: &Graph, timestep: f32) {
        self.visitor_ids.extend(self.touches.iter().filter_map(|touch| touch.visitor));
        self.visitor_ids.sort_unstable();
        self.visitor_ids.dedup();
        std::mem::swap(&mut self.visits, &mut self.old_visits);
        // A body whose load has come to rest still bears it, until it sleeps or sets off.
        for mut visit in self.old_visits.drain(..) {
            let is_touched = self.visitor_ids.binary_search(&visit.visitor.id).is_ok();
            let goes_on = |(visitor, _): &(Visitor, _)| is_touched || (visitor.is_parked && visit.is_laden());
            if let Some(found) = level.visitor(visit.visitor.id).filter(goes_on) {
                visit.renew(found);
                self.visits.push(visit);
            }
        }
        let known = self.visits.len();
        for id in self.visitor_ids.drain(..) {
            if find(&self.visits[..known], id).is_none() {
                self.visits.extend(level.visitor(id).map(Visit::new));
            }
        }
        self.visits.sort_unstable_by_key(|visit| visit.visitor.id);

        for touch in &self.touches {
            let Some(index) = touch.visitor.and_then(|id| find(&self.visits, id)) else { continue };
            let (visit, rock, gap) = (&mut self.visits[index], graph.body(self.slots[touch.rock]), touch.gap);
            // Without this tick's pull, which a rock that lies on it has too.
            let approach = visit.visitor.velocity_at(gap.point) - Vec3::from(rock.twist.linear);
            let speed = approach.dot(gap.direction);
            visit.is_struck |= visit.visitor.is_parked && speed > KNOCK && speed * timestep > gap.distance;
        }
    }

    /// The Full rocks that touch a marked visitor. They keep their bodies while they move, even if it is parked.
    pub fn beside_marked(&self) -> impl Iterator<Item = Entity> {
        let promotes = |id| find(&self.visits, id).is_some_and(|index| self.visits[index].visitor.promotes);
        let touches = self.touches.iter().filter(move |touch| touch.visitor.is_some_and(promotes));
        touches.map(|touch| self.probes[touch.rock]).filter(|rock| rock.has_body).map(|rock| rock.entity)
    }

    /// After the solve.
    pub fn hand_over(&mut self, level: &mut impl LevelBackend, graph: &Graph, timestep: f32) {
        self.visits.iter_mut().for_each(|visit| visit.hand_over(level, graph, timestep));
        self.keep_impulses(graph);
    }

    /// For the next solve's warm start.
    pub fn keep_impulses(&mut self, graph: &Graph) {
        self.past.clear();
        self.past.extend(graph.outside_contacts().iter().zip(&self.touches).map(|(contact, touch)| Past {
            rock: contact.bodies[1],
            collider: touch.collider,
            arm: contact.arms[1],
            impulse: contact.impulse,
        }));
        self.past.sort_unstable_by_key(|past| past.rock);
    }

    /// What the moving rocks lay on in the last solve, once for each point.
    pub fn links(&self) -> &[LevelLink] {
        &self.links
    }
}

fn find(visits: &[Visit], id: u64) -> Option<usize> {
    visits.binary_search_by_key(&id, |visit| visit.visitor.id).ok()
}

fn is_live(visits: &[Visit], touch: &Touch) -> bool {
    let visitor = touch.visitor.and_then(|id| find(visits, id)).map(|index| visits[index].visitor);
    touch.surface_velocity != Vec3::ZERO || visitor.is_some_and(|body| !body.is_parked || body.mass.is_finite())
}

/// Takes the impulse of the nearest point that this rock had on this collider.
fn inherit(past: &mut [Past], rock: Slot, collider: u64, arm: Vec3, radius: f32) -> Vec3 {
    let first = past.partition_point(|past| past.rock < rock);
    let its = past[first..].iter_mut().take_while(|past| past.rock == rock).filter(|past| past.collider == collider);
    let nearest = its.min_by(|a, b| a.arm.distance_squared(arm).total_cmp(&b.arm.distance_squared(arm)));
    let same = nearest.filter(|past| past.arm.distance(arm) < SAME_POINT * radius);
    same.map_or(Vec3::ZERO, |past| std::mem::take(&mut past.impulse))
}
