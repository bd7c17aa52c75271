//! Watches the caller's colliders, at a cost that does not grow with their number.
//!
//! rapier does not tell what the caller has changed. Colliders of awake bodies are looked at on every
//! tick, and the others take turns. A change in their number starts a search for new and removed ones.

use std::{collections::VecDeque, sync::Arc};

use glam::Vec3;
use rapier3d::{
    parry::{
        bounding_volume::{Aabb, BoundingVolume},
        partitioning::Bvh,
    },
    prelude::{
        ActiveCollisionTypes, Collider, ColliderHandle, InteractionGroups, Pose as Isometry, RigidBodyHandle,
        RigidBodyType, SharedShape,
    },
};
use rustc_hash::FxHashMap;

use super::{
    colliders::RockColliders,
    handles::{collider_id, place_of},
    hooks::{self, Verdict},
    sets::RapierSets,
    visitor::visitor,
    zone::{Role, Zone},
};
use crate::physics::{Survey, Visitor};

/// Colliders that take their turn in a tick: of all, and of those that matter to rocks now.
const TURNS: usize = 16;
const URGENT_TURNS: usize = 64;
/// Metres that a collider may move in a step, and still be found where rapier's tree has it.
pub(super) const DRIFT: f32 = 0.2;
/// Metres by which a collider may creep under the rocks that rest on it.
const CREEP: f32 = 0.005;

/// All about a collider that is quick to read, and whose change may matter.
#[derive(Clone, Copy, PartialEq)]
struct Look {
    place: Isometry,
    /// The address of its shape.
    shape: usize,
    body: Option<(RigidBodyHandle, RigidBodyType)>,
    is_solid: bool,
    role: Role,
}

/// A collider as it was when a rock touched it.
struct Support {
    look: Look,
    /// While this is held, an edit of the shape makes a copy at another address.
    shape: SharedShape,
    /// Of a collider with hooks: the resting rock that they were asked about again.
    sentinel: Option<ColliderHandle>,
}

struct Known {
    /// `None` until it is first looked at.
    look: Option<Look>,
    zone: Option<Zone>,
    support: Option<Box<Support>>,
    is_urgent: bool,
}

/// What a survey reads besides the sets.
#[derive(Clone, Copy)]
pub(super) struct Surveyor<'a> {
    pub rocks: &'a RockColliders,
    pub is_ground: &'a dyn Fn(ColliderHandle) -> bool,
    pub timestep: f32,
}

#[derive(Default)]
pub(super) struct Level {
    known: FxHashMap<ColliderHandle, Known>,
    /// By index, ours included.
    seen: Vec<Option<ColliderHandle>>,
    /// How many colliders the caller had at the last search.
    count: usize,
    turns: VecDeque<ColliderHandle>,
    urgent: VecDeque<ColliderHandle>,
    /// By collider index.
    zones: Bvh,
    /// The colliders that rapier's tree cannot find in this step: they are new, fast or teleported.
    strays: Bvh,
    stray_indices: Vec<u32>,
    /// The bodies that are not parked.
    pub under_way: Vec<RigidBodyHandle>,
    /// What was found since the last survey.
    news: Survey,
    /// Zones in which rocks' colliders have yet to be paired with fixed and kinematic ones.
    new_listeners: Vec<Aabb>,
    /// Scratch.
    due: Vec<ColliderHandle>,
}

fn index(handle: ColliderHandle) -> u32 {
    handle.into_raw_parts().0
}

impl Support {
    fn has_changed(&self, now: &Look) -> bool {
        let then = &self.look;
        let has_moved = || {
            let size = self.shape.compute_local_bounding_sphere();
            let turn = (now.place.rotation - then.place.rotation).length() * 2.0;
            now.place.translation.distance(then.place.translation)
                + turn * (size.center.length() + size.radius).min(1e4)
                > CREEP
        };
        (now.shape, now.body, now.is_solid) != (then.shape, then.body, then.is_solid)
            || (now.place != then.place && has_moved())
    }
}

impl Level {
    /// `count` is how many colliders the caller has.
    pub fn survey(&mut self, sets: &mut RapierSets, surveyor: Surveyor, count: usize, survey: &mut Survey) {
        // A search can come on any tick, and must find room for the rocks' colliders too.
        self.seen.reserve(sets.colliders.len().max(1024).saturating_sub(self.seen.len()));
        self.under_way.clear();
        self.stray_indices.drain(..).for_each(|index| self.strays.remove(index));
        let mut due = std::mem::take(&mut self.due);
        if survey.wants_all {
            self.known.values_mut().for_each(|known| (known.look, known.zone) = (None, None));
            due.extend(self.known.keys());
        }
        for (queue, turns) in [(&mut self.turns, TURNS), (&mut self.urgent, URGENT_TURNS)] {
            for _ in 0..turns.min(queue.len()) {
                let handle = queue.pop_front().filter(|handle| self.known.contains_key(handle));
                due.extend(handle);
                queue.extend(handle);
            }
        }
        if std::mem::replace(&mut self.count, count) != count || due.iter().any(|&due| !sets.colliders.contains(due)) {
            self.search(sets, surveyor);
        }
        if !self.known.is_empty() {
            let awake = sets.islands.active_bodies().filter_map(|body| sets.bodies.get(body));
            due.extend(awake.flat_map(|body| body.colliders()).filter(|&&handle| !surveyor.rocks.has(handle)));
        }
        due.sort_unstable_by_key(|handle| handle.into_raw_parts());
        due.dedup();
        for handle in due.drain(..) {
            self.look_at(sets, surveyor, handle);
            self.ask_hooks_again(sets, surveyor.rocks, handle);
        }
        self.due = due;
        self.under_way.sort_unstable_by_key(|handle| handle.into_raw_parts());
        self.under_way.dedup();
        self.pair_new_listeners(sets, surveyor.rocks);

        survey.watched.append(&mut self.news.watched);
        survey.built.append(&mut self.news.built);
        survey.changed.append(&mut self.news.changed);
    }

    /// Finds the colliders that are new or gone. It visits every collider, but reads only its handle.
    pub fn search(&mut self, sets: &RapierSets, surveyor: Surveyor) {
        for (handle, _) in sets.colliders.iter() {
            let slot = index(handle) as usize;
            if self.seen.get(slot) == Some(&Some(handle)) {
                continue;
            }
            self.seen.resize(self.seen.len().max(slot + 1), None);
            if let Some(old) = self.seen[slot].replace(handle) {
                self.forget(old);
            }
            if !surveyor.rocks.has(handle) && !(surveyor.is_ground)(handle) {
                self.known.insert(handle, Known { look: None, zone: None, support: None, is_urgent: false });
                self.turns.push_back(handle);
                self.look_at(sets, surveyor, handle);
            }
        }
        if self.known.len() != self.count {
            let gone: Vec<_> = self.known.keys().copied().filter(|&handle| !sets.colliders.contains(handle)).collect();
            gone.into_iter().for_each(|handle| self.forget(handle));
        }
    }

    fn forget(&mut self, handle: ColliderHandle) {
        let Some(known) = self.known.remove(&handle) else { return };
        self.zones.remove(index(handle));
        self.news.changed.extend(known.support.map(|_| collider_id(handle)));
    }

    fn look_at(&mut self, sets: &RapierSets, surveyor: Surveyor, handle: ColliderHandle) {
        let (Some(known), Some(collider)) = (self.known.get_mut(&handle), sets.colliders.get(handle)) else { return };
        let parent = sets.parent_of(handle);
        let visitor = parent.and_then(|(handle, body)| visitor(handle, body, surveyor.timestep));
        let moving = visitor.filter(|visitor| !visitor.is_parked);
        let (place, before) = (place_of(collider, sets.bodies), known.look);
        let is_enabled = parent.is_none_or(|(_, body)| body.is_enabled());
        let was_moved = before.is_some_and(|before| before.place != place || before.role.is_moved_by_hand);
        let look = Look {
            place,
            shape: Arc::as_ptr(&collider.shared_shape().0).addr(),
            body: parent.map(|(handle, body)| (handle, body.body_type())),
            is_solid: is_enabled && surveyor.rocks.bump_into(collider),
            role: match is_enabled && surveyor.rocks.pair_with(collider) {
                true => Role::of(collider, parent.map(|(_, body)| body), was_moved),
                false => Role::default(),
            },
        };
        if before == Some(look) && moving.is_none() {
            return;
        }
        known.look = Some(look);
        if known.support.take_if(|support| moving.is_some() || support.has_changed(&look)).is_some() {
            self.news.changed.push(collider_id(handle));
        }

        let bounds = collider.shape().compute_aabb(&place).loosened(collider.contact_skin().max(0.0));
        let travel = moving.map_or(0.0, |visitor| travel(&visitor, &bounds, surveyor.timestep));
        let leaf = sets.queries().bvh.leaf_node(index(handle)).map(|leaf| leaf.aabb().loosened(DRIFT));
        if !leaf.is_some_and(|leaf| leaf.contains(&bounds.loosened(travel))) {
            self.strays.remove(index(handle));
            self.strays.insert(bounds.loosened(travel), index(handle));
            self.stray_indices.push(index(handle));
        }
        // A body that has come to a stop has pushed the rocks aside on its way.
        let has_arrived = before.is_none_or(|before| !before.is_solid || (visitor.is_none() && before.place != place));
        match moving.zip(parent) {
            Some((_, (body, _))) => self.under_way.extend(look.is_solid.then_some(body)),
            None => self.news.built.extend((look.is_solid && has_arrived).then_some([bounds.mins, bounds.maxs])),
        }

        let zone = Zone::about(look.role, bounds, travel, known.zone);
        if zone != std::mem::replace(&mut known.zone, zone) {
            self.zones.remove(index(handle));
            if let Some(zone) = zone {
                self.zones.insert(zone.bounds, index(handle));
                self.news.watched.extend(zone.finds_resting_rocks().then_some([zone.bounds.mins, zone.bounds.maxs]));
                self.new_listeners.extend(zone.role.listens().then_some(zone.bounds));
            }
        }
        if (look.role.listens() || look.role.is_moved_by_hand) && !std::mem::replace(&mut known.is_urgent, true) {
            self.urgent.push_back(handle);
        }
    }

    /// Notes that a rock may come to rest on a collider that stands still.
    pub fn note_support(&mut self, sets: &RapierSets, handle: ColliderHandle) {
        let Some(known @ Known { support: None, .. }) = self.known.get_mut(&handle) else { return };
        let (Some(look), Some(collider)) = (known.look, sets.colliders.get(handle)) else { return };
        let shape = collider.shared_shape().clone();
        let look = Look { place: place_of(collider, sets.bodies), shape: Arc::as_ptr(&shape.0).addr(), ..look };
        known.support = Some(Box::new(Support { look, shape, sentinel: None }));
        if !std::mem::replace(&mut known.is_urgent, true) {
            self.urgent.push_back(handle);
        }
    }

    /// rapier asks the hooks only about pairs that have moved, so a belt could start, or a trapdoor
    /// open, under resting rocks. One of those is marked as moved, and its verdict is read in the next turn.
    fn ask_hooks_again(&mut self, sets: &mut RapierSets, rocks: &RockColliders, handle: ColliderHandle) {
        let Some(known) = self.known.get_mut(&handle) else { return };
        let Some(support) = known.support.as_mut().filter(|support| support.look.role.has_hooks) else { return };
        let has_changed = |rock| match hooks::verdict(sets, handle, rock) {
            Verdict::Unasked => false,
            Verdict::Passes => true,
            Verdict::Touches { surface_velocity, .. } => surface_velocity != Vec3::ZERO,
        };
        if support.sentinel.is_some_and(has_changed) {
            known.support = None;
            return self.news.changed.push(collider_id(handle));
        }
        let rests_on_it = |&rock: &ColliderHandle| {
            // Marking a collider wakes the bodies that are paired with it.
            let wakes_none = || {
                sets.partners(rock)
                    .all(|other| other == handle || sets.parent_of(other).is_none_or(|(_, body)| !body.is_dynamic()))
            };
            rocks.has(rock)
                && sets.parent_of(rock).is_none()
                && matches!(hooks::verdict(sets, handle, rock), Verdict::Touches { .. })
                && wakes_none()
        };
        support.sentinel = sets.partners(handle).find(rests_on_it);
        if let Some(collider) = support.sentinel.and_then(|rock| sets.colliders.get_mut(rock)) {
            collider.set_position(*collider.position());
        }
    }

    fn pair_new_listeners(&mut self, sets: &mut RapierSets, rocks: &RockColliders) {
        let mut due = std::mem::take(&mut self.due);
        for bounds in self.new_listeners.drain(..) {
            due.extend(sets.queries().intersect_aabb_conservative(bounds).map(|(handle, _)| handle));
            // These are too new for rapier's tree.
            due.extend(rocks.changed.iter().filter_map(|&rock| rocks.of(rock)));
        }
        due.drain(..).filter(|&handle| rocks.has(handle)).for_each(|handle| self.adapt(sets, handle));
        self.due = due;
    }

    /// A rock's collider with no body counts as fixed, which fixed sensors and hooked colliders ignore.
    /// Near one of those it asks to be paired with all, at the price of contacts with the ground.
    pub fn adapt(&self, sets: &mut RapierSets, rock: ColliderHandle) {
        let Some(collider) = sets.colliders.get(rock).filter(|_| !self.zones.is_empty()) else { return };
        if collider.active_collision_types() != ActiveCollisionTypes::all()
            && self
                .zones_at(&collider.compute_aabb().loosened(collider.contact_skin()))
                .any(|(_, zone)| zone.role.listens())
        {
            let collider = &mut sets.colliders[rock];
            collider.set_active_collision_types(ActiveCollisionTypes::all());
            // Only a change of groups makes the broad phase look for its pairs again.
            let groups = collider.collision_groups();
            collider.set_collision_groups(InteractionGroups::none());
            collider.set_collision_groups(groups);
        }
    }

    /// The bounds of the caller's colliders that can move, in no order.
    pub fn roaming(&self, sets: &RapierSets) -> impl Iterator<Item = Aabb> {
        self.known.iter().filter_map(|(&handle, known)| {
            let collider = sets.colliders.get(handle).filter(|collider| collider.is_enabled())?;
            let look = known.look?;
            let roams = look.role.is_moved_by_hand || look.body.is_some_and(|(_, kind)| kind != RigidBodyType::Fixed);
            roams.then(|| collider.shape().compute_aabb(&place_of(collider, sets.bodies)))
        })
    }

    /// Where each of the caller's colliders is now, for [`follow_shift`](Self::follow_shift).
    pub fn places(&self, sets: &RapierSets) -> Vec<(ColliderHandle, Vec3)> {
        let known = sets.colliders.iter().filter(|(handle, _)| self.known.contains_key(handle));
        known.map(|(handle, collider)| (handle, place_of(collider, sets.bodies).translation)).collect()
    }

    /// After the origin has shifted, so that no collider seems to have moved, however its place was rounded.
    pub fn follow_shift(&mut self, sets: &RapierSets, places: &[(ColliderHandle, Vec3)], offset: Vec3) {
        for &(handle, before) in places {
            let Some(known) = self.known.get_mut(&handle) else { continue };
            let now = place_of(&sets.colliders[handle], sets.bodies).translation;
            for look in known.look.iter_mut().chain(known.support.iter_mut().map(|support| &mut support.look)) {
                look.place.translation = now + (look.place.translation - before);
            }
            if let Some(zone) = &mut known.zone {
                zone.bounds = zone.bounds.translated(offset);
                self.zones.remove(index(handle));
                self.zones.insert(zone.bounds, index(handle));
            }
        }
        for bounds in self.news.watched.iter_mut().chain(&mut self.news.built) {
            *bounds = bounds.map(|corner| corner + offset);
        }
        self.new_listeners.iter_mut().for_each(|bounds| *bounds = bounds.translated(offset));
    }

    pub fn zones_at<'a>(&'a self, bounds: &'a Aabb) -> impl Iterator<Item = (ColliderHandle, Zone)> + 'a {
        self.zones.intersect_aabb(bounds).filter_map(|index| {
            let handle = self.seen[index as usize]?;
            Some((handle, self.known.get(&handle)?.zone?))
        })
    }

    /// Visits the caller's colliders that may be in a box in this step. One may come twice.
    pub fn colliders_in(&self, sets: &RapierSets, bounds: Aabb, mut visit: impl FnMut(ColliderHandle, &Collider)) {
        let in_tree = sets.queries().bvh;
        for index in in_tree.intersect_aabb(&bounds.loosened(DRIFT)).chain(self.strays.intersect_aabb(&bounds)) {
            let known =
                self.seen.get(index as usize).copied().flatten().filter(|handle| self.known.contains_key(handle));
            if let Some((handle, collider)) = known.and_then(|handle| Some((handle, sets.colliders.get(handle)?))) {
                visit(handle, collider);
            }
        }
    }
}

/// The most metres that a point of a visitor's collider moves in a step.
pub(super) fn travel(visitor: &Visitor, bounds: &Aabb, timestep: f32) -> f32 {
    let turning = visitor.velocity.angular.length() * bounds.half_extents().length().min(1e6);
    ((visitor.velocity_at(bounds.center()).length() + turning) * timestep).max(0.0)
}
