//! Follows what has changed between the rocks and the caller's level: new rocks, new colliders, supports
//! that have gone, and bodies that the caller has pushed.

use std::ops::ControlFlow;

use glam::{Vec2, Vec3};
use hecs::{Entity, Satisfies, World};
use rustc_hash::FxHashSet;
use tracing::instrument;

use super::pending::Arrivals;
use crate::{
    contact::touching_distance,
    landscape::{Pose, Scatter},
    physics::{FullTierBackend, Interference, LevelBackend, Probe, Velocity},
    sim::{
        Simulation,
        rock::{Full, Rock},
        supports::{Bearer, Support},
        tiers::moves,
    },
};

/// In touching distances: a resting rock may overlap a collider by this much, and lies on one that is this near.
const LEEWAY: f32 = 3.0;
/// Metres that a rock is moved at most, to get it out of a collider.
const FARTHEST_EXIT: f32 = 500.0;

fn id_of(world: &mut World, entity: Entity) -> Option<u32> {
    world.query_one_mut::<&Rock>(entity).ok().map(Rock::id)
}

impl Simulation {
    /// Takes over what the caller has done to Full rocks through the backend.
    pub(crate) fn follow_bodies(&mut self, world: &mut World, backend: &mut impl FullTierBackend) {
        let mut found = std::mem::take(&mut self.arrivals.interference);
        backend.interference(&mut found);
        found.sort_unstable_by_key(|&(entity, _)| id_of(world, entity));
        for (entity, interference) in found.drain(..) {
            let is_followed = match interference {
                Interference::Pushed(change) => {
                    self.push(world, entity, change);
                    world.satisfies::<&Velocity>(entity)
                }
                Interference::Moved(pose, velocity) => self.move_rock(world, entity, pose, velocity).is_ok(),
                Interference::Lost => false,
            };
            // An anchored rock, or one that was put at NaN, gets a fresh body later.
            if !is_followed {
                moves::demote(world, entity, backend, &mut self.tiers.holdings, &mut self.report);
            }
        }
        self.arrivals.interference = found;
    }

    #[instrument(skip_all)]
    pub(crate) fn survey_level(&mut self, world: &mut World, level: &mut impl LevelBackend) {
        let survey = &mut self.arrivals.survey;
        level.survey(survey);
        survey.wants_all = false;
        survey.changed.sort_unstable();
        while let Some(collider) = self.arrivals.survey.changed.pop() {
            self.far.note_changed_collider(collider);
            self.release(world, Support::Collider(collider));
        }
    }

    /// Fits new rocks and new colliders to each other.
    #[instrument(skip_all)]
    pub(crate) fn follow_level(&mut self, world: &mut World, level: &mut impl LevelBackend) {
        if !level.is_empty() {
            let mut generated = FxHashSet::<Entity>::default();
            for loaded in self.arrivals.loaded.iter().filter(|loaded| loaded.concern(level)) {
                self.arrivals.rocks.extend(&loaded.rocks);
                generated.extend(loaded.rocks.iter().filter(|_| loaded.is_generated));
            }
            let mut intruders = self.find_intruders(world, level);
            // A generated rock is left out where the level stands, as a scattered one is.
            intruders.extract_if(.., |rock| generated.contains(rock)).for_each(|rock| _ = self.despawn(world, rock));
            let intruders = self.scatter_again(world, level, intruders);
            intruders.into_iter().for_each(|entity| self.push_out(world, level, entity));
        }
        self.find_supports(world);
        self.arrivals.survey.built.clear();
        self.arrivals.scatters.clear();
        self.arrivals.loaded.clear();
    }

    /// Of the new rocks and those beside new colliders, the ones that are inside a collider, in order of id.
    /// It notes what the others lie on.
    fn find_intruders(&mut self, world: &mut World, level: &mut impl LevelBackend) -> Vec<Entity> {
        let Arrivals { rocks, survey, probes, touches, .. } = &mut self.arrivals;
        let mut add = |entity, bounds: Option<[Vec3; 2]>| {
            let Ok((rock, &pose, has_body)) = world.query_one_mut::<(&Rock, &Pose, Satisfies<&Full>)>(entity) else {
                return;
            };
            let (Rock { shape, radius, .. }, at) = (*rock, pose.position);
            if bounds.is_none_or(|[low, high]| {
                at.clamp(low, high).distance(at) < radius + LEEWAY * touching_distance(radius)
            }) {
                probes.push(Probe { entity, has_body, shape, radius, pose, velocity: Velocity::default(), doubt: 0.0 });
            }
        };
        rocks.iter().for_each(|&entity| add(entity, None));
        for &bounds in &survey.built {
            self.grid.in_box(bounds, |entity| add(entity, Some(bounds)));
        }
        if probes.is_empty() {
            return Vec::new();
        }
        probes.sort_by_cached_key(|probe| id_of(world, probe.entity));
        probes.dedup_by_key(|probe| probe.entity);
        level.touch(probes, touches);

        let mut intruders = Vec::new();
        for touch in touches.drain(..) {
            let Probe { entity, radius, .. } = probes[touch.rock];
            let gap = touch.gap.distance / touching_distance(radius);
            if gap < -LEEWAY || (gap < LEEWAY && touch.surface_velocity != Vec3::ZERO) {
                intruders.push(entity);
            } else if gap < LEEWAY {
                if !world.satisfies::<&Velocity>(entity) {
                    let visitor = touch.visitor.and_then(|id| level.visitor(id)).map(|(visitor, _)| visitor);
                    let body = visitor.filter(|body| body.mass.is_finite()).map(|body| body.id);
                    self.supports.add(entity, Bearer::Collider { collider: touch.collider, body });
                    self.unrecorded.note_level(entity, touch.gap.direction);
                }
                rocks.push(entity);
            }
        }
        // A scatter may have made these long.
        probes.clear();
        probes.shrink_to(1 << 12);
        touches.shrink_to(1 << 12);
        intruders.dedup();
        intruders
    }

    /// Replaces the intruders of plain scatters by rocks outside the level, and returns the others.
    fn scatter_again(
        &mut self,
        world: &mut World,
        level: &impl LevelBackend,
        mut intruders: Vec<Entity>,
    ) -> Vec<Entity> {
        let is_blocked = level.obstacles();
        let density = |centre: Vec3, radius: f32| f32::from(!is_blocked(centre, radius * 1.5));
        for (ids, scatter) in std::mem::take(&mut self.arrivals.scatters) {
            let is_its = |entity: &mut Entity| id_of(world, *entity).is_some_and(|id| ids.contains(&id));
            let its: Vec<Entity> = intruders.extract_if(.., is_its).collect();
            let again = Scatter { count: its.len(), ..scatter };
            match self.scatter_with_progress(world, &again, Some(&density), &|_| ControlFlow::Continue(())) {
                Ok(()) => its.into_iter().for_each(|entity| _ = self.despawn(world, entity)),
                // There is no room for them outside.
                Err(_) => intruders.extend(its),
            }
        }
        intruders
    }

    /// Contacts part a shallow overlap. From deep inside, their shortest way out may lead into the ground,
    /// so such a rock is put at the nearest free place above or beside it.
    fn push_out(&mut self, world: &mut World, level: &impl LevelBackend, entity: Entity) {
        let Ok((&rock, &pose)) = world.query_one_mut::<(&Rock, &Pose)>(entity) else { return };
        let (is_blocked, ground) = (level.obstacles(), self.environment.ground.as_ref());
        let sideways = (0..8).map(|eighth| Vec2::from_angle(eighth as f32 * std::f32::consts::FRAC_PI_4));
        let directions = [Vec3::Y].into_iter().chain(sideways.map(|side| Vec3::new(side.x, 0.0, side.y)));
        let distances = std::iter::successors(Some(rock.radius), |distance| Some(distance * 1.15));
        let place = |at: Vec3| match ground {
            Some(ground) if !ground.edge.holds(at, 0.0) => None,
            Some(ground) => Some(at.with_y(at.y.max(ground.height(at.x, at.z) + rock.radius))),
            None => Some(at),
        };
        let exit = (distances.take_while(|&distance| distance < FARTHEST_EXIT && is_blocked(pose.position, 0.0)))
            .flat_map(|distance| directions.clone().map(move |direction| pose.position + direction * distance))
            .filter_map(place)
            .find(|&at| !is_blocked(at, rock.radius));
        match exit.filter(|_| !rock.is_anchored) {
            Some(position) => self.relocate(world, entity, Pose { position, ..pose }),
            None => self.push(world, entity, Velocity::default()),
        }
    }
}
