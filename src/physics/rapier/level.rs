//! The caller's colliders and bodies, and the colliders that rocks show to them.

use glam::Vec3;
use hecs::Entity;
use rapier3d::{
    parry::bounding_volume::Aabb,
    prelude::{ColliderHandle, InteractionGroups},
};

use super::{
    RapierBackend, RapierBodies, dispatcher,
    handles::{body_handle, isometry, pack, place_of},
    parts,
    survey::Surveyor,
    visitor::visitor,
};
use crate::physics::{Gap, LevelBackend, Mobility, NewBody, Probe, Reaction, Solid, Survey, Touch, Visitor};

/// Ticks of a rock's travel for which it is shown ahead. Its collider is paired in the step after it was
/// placed, and the hooks' verdict is read in the tick after that.
const LEAD: f32 = 2.5;
/// Metres: the least by which hooks are asked ahead, for a rock that is about to be struck.
const LEAST_LEAD: f32 = 0.05;
/// Metres: a half-space has no bounds of its own.
const LARGEST_VISITOR: f32 = 1e5;

impl RapierBackend<'_> {
    /// Metres that a rock's surface may travel in [`LEAD`] ticks.
    fn lead_of(&self, rock: &NewBody) -> f32 {
        let Some(velocity) = rock.velocity else { return 0.0 };
        let speed = velocity.linear.length() + velocity.angular.length() * rock.radius;
        LEAST_LEAD + speed * self.ours.environment.timestep * LEAD
    }

    /// Makes a rock's collider if it has none, and puts it at the rock's pose, with no body.
    pub(super) fn update_collider(&mut self, rock: &NewBody, gets_body: bool) -> ColliderHandle {
        let handle = self.ours.colliders.make(self.sets.colliders, rock, &self.ours.environment);
        let (mut skin, mut is_solved) = (0.0, true);
        if rock.velocity.is_some() && !gets_body {
            let (lead, level) = (self.lead_of(rock), &self.ours.level);
            let bounds = Aabb::from_half_extents(rock.pose.position, Vec3::splat(rock.radius + lead));
            let is_near_hooks = level.zones_at(&bounds).any(|(_, zone)| zone.role.has_hooks);
            skin = if is_near_hooks { lead } else { 0.0 };
            // A filter's solver flags show only on a solid collider. With no dynamic body near, one does no harm.
            let has_dynamic_parent = |other| self.sets.parent_of(other).is_some_and(|(_, body)| body.is_dynamic());
            is_solved = is_near_hooks
                && !level.zones_at(&bounds).any(|(_, zone)| zone.role.is_dynamic())
                && !self.sets.partners(handle).any(has_dynamic_parent);
        }
        let groups = if is_solved { InteractionGroups::all() } else { InteractionGroups::none() };
        let (old, place) = (&self.sets.colliders[handle], isometry(rock.pose));
        if (old.parent(), *old.position(), old.solver_groups(), old.contact_skin()) != (None, place, groups, skin) {
            self.ours.sleepers.spare_partners(&self.sets, handle);
            self.sets.colliders.set_parent(handle, None, self.sets.bodies);
            let collider = &mut self.sets.colliders[handle];
            collider.set_position(place);
            collider.set_solver_groups(groups);
            collider.set_contact_skin(skin);
        }
        self.ours.level.adapt(&mut self.sets, handle);
        handle
    }

    /// With its radius and its mark.
    fn whole_visitor(&self, id: u64) -> Option<Visitor> {
        let (handle, body) = (body_handle(id), self.sets.bodies.get(body_handle(id))?);
        let mut visitor = visitor(handle, body, self.ours.environment.timestep)?;
        for collider in body.colliders().iter().filter_map(|&part| self.sets.colliders.get(part)) {
            if self.ours.colliders.bump_into(collider) {
                let sphere = collider.shape().compute_bounding_sphere(&place_of(collider, self.sets.bodies));
                let reach = sphere.center.distance(visitor.centre) + sphere.radius + collider.contact_skin();
                visitor.radius = visitor.radius.max(reach).min(LARGEST_VISITOR);
            }
        }
        Some(Visitor { promotes: self.ours.marked.contains(&handle), ..visitor })
    }
}

impl LevelBackend for RapierBackend<'_> {
    fn is_empty(&self) -> bool {
        self.ours.callers(self.sets.colliders) == 0
    }

    fn survey(&mut self, survey: &mut Survey) {
        let count = self.ours.callers(self.sets.colliders);
        let RapierBodies { environment, terrain, colliders, marked, level, .. } = &mut *self.ours;
        if terrain.is_some() {
            dispatcher::install(self.sets.narrow_phase);
        }
        marked.retain(|&body| self.sets.bodies.contains(body));
        let is_ground = &|handle| terrain.as_ref().is_some_and(|terrain| terrain.has(handle));
        level.survey(
            &mut self.sets,
            Surveyor { rocks: colliders, is_ground, timestep: environment.timestep },
            count,
            survey,
        );
    }

    fn watches(&self, rock: &NewBody) -> bool {
        let bounds = Aabb::from_half_extents(rock.pose.position, Vec3::splat(rock.radius + self.lead_of(rock)));
        // A rock with no collider needs one to find that out.
        let lies_on = |hooked| {
            self.ours.colliders.of(rock.entity).is_none_or(|ours| {
                self.sets.narrow_phase.contact_pair(hooked, ours).is_some_and(|pair| pair.has_any_active_contact())
            })
        };
        let mut zones = self.ours.level.zones_at(&bounds);
        zones.any(|(handle, zone)| rock.velocity.is_some() || !zone.role.is_only_hooked() || lies_on(handle))
    }

    fn show(&mut self, rock: &NewBody) {
        self.update_collider(rock, false);
        if let Some(body) = self.ours.colliders.body_of(rock.entity).and_then(|body| self.ours.bodies.get_mut(&body)) {
            body.is_shown = true;
        }
    }

    fn hide(&mut self, rock: Entity) {
        self.ours.colliders.remove(&mut self.sets, rock);
    }

    fn obstacles(&self) -> impl Fn(Vec3, f32) -> bool + Sync {
        |centre, radius| {
            let (bounds, mut is_touched) = (Aabb::from_half_extents(centre, Vec3::splat(radius)), false);
            self.ours.level.colliders_in(&self.sets, bounds, |_, collider| {
                let distance =
                    || collider.shape().distance_to_point(&place_of(collider, self.sets.bodies), centre, true);
                is_touched = is_touched || (self.ours.colliders.bump_into(collider) && distance() <= radius);
            });
            is_touched
        }
    }

    fn visitors(&self, visitors: &mut Vec<Visitor>) {
        let ids = self.ours.level.under_way.iter().map(|body| pack(body.into_raw_parts()));
        visitors.extend(ids.filter_map(|id| self.whole_visitor(id)));
    }

    fn bodies(&self, boxes: &mut Vec<[Vec3; 2]>) {
        boxes.extend(self.ours.level.roaming(&self.sets).map(|bounds| [bounds.mins, bounds.maxs]));
    }

    fn visitor(&mut self, id: u64) -> Option<(Visitor, Mobility)> {
        let visitor = self.whole_visitor(id)?;
        let mobility = match visitor.mass.is_finite() {
            true => self.ours.assembly.mobility(&self.sets, body_handle(id), self.ours.environment.timestep),
            false => Mobility::NONE,
        };
        Some((visitor, mobility))
    }

    fn gap(&self, visitor: &Visitor, rock: &Solid, within: f32) -> Option<Gap> {
        let template = self.ours.colliders.template(rock.shape).polyhedron.as_deref();
        let parts = self.sets.bodies.get(body_handle(visitor.id))?.colliders().iter();
        let solid =
            parts.filter_map(|&part| self.sets.colliders.get(part)).filter(|part| self.ours.colliders.bump_into(part));
        let rock = parts::Rock { solid: *rock, template };
        let gaps = solid.filter_map(|part| parts::gap(part, place_of(part, self.sets.bodies), rock, within));
        gaps.min_by(|a, b| a.distance.total_cmp(&b.distance))
    }

    fn touch(&mut self, rocks: &[Probe], touches: &mut Vec<Touch>) {
        let RapierBodies { environment, terrain, colliders, level, regions, .. } = &mut *self.ours;
        // A collider that took a removed one's place leaves the count as it was. A slow rock can wait a
        // tick for rapier's tree to learn of it.
        let could_cross =
            |rock: &Probe| !rock.has_body && rock.velocity.linear.length() * environment.timestep > rock.radius;
        if rocks.iter().any(could_cross) {
            let is_ground = &|handle| terrain.as_ref().is_some_and(|terrain| terrain.has(handle));
            level.search(&self.sets, Surveyor { rocks: colliders, is_ground, timestep: environment.timestep });
        }
        regions.touch(&self.sets, level, colliders, environment, rocks, touches);
    }

    fn resist(&mut self, visitor: u64, Reaction { before, steady, after, wakes }: Reaction) {
        let handle = body_handle(visitor);
        let timestep = self.ours.environment.timestep;
        match self.sets.bodies.get(handle).map(|body| body.is_sleeping()) {
            None => return,
            Some(_) if wakes => self.sets.bodies[handle].wake_up(true),
            // rapier may wake it within the step, and it must not be without its load then.
            Some(true) => return self.ours.pushes.spread(self.sets.bodies, handle, steady, timestep),
            Some(false) => {}
        }
        if self.sets.is_jointed(handle) {
            // A multibody rebuilds its links' velocities, and an impulse joint would give way to a jolt.
            self.ours.pushes.spread(self.sets.bodies, handle, before.plus(steady).plus(after), timestep);
        } else {
            self.ours.pushes.spread(self.sets.bodies, handle, steady, timestep);
            self.ours.pushes.apply(self.sets.bodies, handle, [before, after]);
        }
    }

    fn begin_step(&mut self) {
        if self.ours.terrain.as_ref().is_some_and(|terrain| terrain.is_streamed) {
            self.hold_distant_bodies();
        }
        self.ours.sleepers.begin_step(&self.sets);
    }

    fn end_step(&mut self) {
        let RapierBodies { environment, colliders, pushes, sleepers, .. } = &mut *self.ours;
        pushes.end_step(self.sets.bodies);
        sleepers.end_step(&mut self.sets, environment.timestep, environment.gravity * environment.timestep);
        colliders.end_step();
    }
}
