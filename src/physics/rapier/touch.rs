//! Finds where moving rocks touch the caller's colliders. Rocks search rapier's tree by region, so
//! colliders elsewhere cost next to nothing.

use std::ops::Range;

use glam::{IVec3, Vec3};
use rapier3d::{
    parry::bounding_volume::{Aabb, BoundingVolume},
    prelude::{CoefficientCombineRule, ColliderHandle, Pose as Isometry},
};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{
    colliders::RockColliders,
    handles::{collider_handle, collider_id, place_of},
    hooks::{self, Verdict},
    parts::{self, Manifold, Passage},
    sets::RapierSets,
    survey::{Level, travel},
    visitor::visitor,
};
use crate::physics::{Environment, Probe, Solid, Touch, Velocity, Visitor};

/// Metres a side of a region.
const REGION: f32 = 16.0;
/// The share of its radius by which a rock looks further than it expects to move.
const SKIN: f32 = 0.2;
/// Rocks to a batch. One batch stays on the calling thread.
const BATCH: usize = 256;

/// A collider that is near a region.
struct Candidate {
    handle: ColliderHandle,
    place: Isometry,
    /// Of its whole step.
    bounds: Aabb,
    visitor: Option<Visitor>,
}

struct Region {
    /// Of all that its rocks may reach.
    bounds: Aabb,
    candidates: Range<usize>,
}

#[derive(Default)]
struct Batch {
    touches: Vec<Touch>,
    manifold: Manifold,
}

pub(super) struct Regions {
    cells: FxHashMap<IVec3, u32>,
    regions: Vec<Region>,
    /// By rock.
    region_of: Vec<u32>,
    candidates: Vec<Candidate>,
    batches: Vec<Batch>,
    /// Scratch.
    handles: Vec<ColliderHandle>,
}

impl Default for Regions {
    /// With room for all that one player stirs up, so that ordinary ticks allocate nothing.
    fn default() -> Self {
        Self {
            cells: FxHashMap::with_capacity_and_hasher(BATCH, Default::default()),
            regions: Vec::with_capacity(BATCH),
            region_of: Vec::with_capacity(BATCH),
            candidates: Vec::with_capacity(BATCH),
            batches: Vec::new(),
            handles: Vec::with_capacity(BATCH),
        }
    }
}

/// What the narrow phase reads.
#[derive(Clone, Copy)]
struct Scene<'a> {
    sets: &'a RapierSets<'a>,
    rocks: &'a RockColliders,
    environment: &'a Environment,
}

/// All that a rock may reach in the step.
fn swept_bounds(rock: &Probe, timestep: f32) -> Aabb {
    let (start, reach) = (rock.pose.position, rock.radius * (1.0 + SKIN) + rock.doubt * timestep);
    let end = start + rock.velocity.linear * timestep;
    Aabb::new(start.min(end) - reach, start.max(end) + reach)
}

impl Regions {
    pub fn touch(
        &mut self,
        sets: &RapierSets,
        level: &mut Level,
        rocks: &RockColliders,
        environment: &Environment,
        probes: &[Probe],
        touches: &mut Vec<Touch>,
    ) {
        let (scene, first) = (Scene { sets, rocks, environment }, touches.len());
        self.find_regions(probes, environment.timestep);
        self.find_candidates(scene, level);
        if self.candidates.is_empty() {
            return;
        }
        self.touch_candidates(scene, probes, touches);

        self.handles.extend(touches[first..].iter().map(|touch| collider_handle(touch.collider)));
        self.handles.dedup();
        for handle in self.handles.drain(..) {
            let visitor = sets.parent_of(handle).and_then(|(handle, body)| visitor(handle, body, environment.timestep));
            if visitor.is_none_or(|visitor| visitor.is_parked) {
                level.note_support(sets, handle);
            }
        }
    }

    fn find_regions(&mut self, probes: &[Probe], timestep: f32) {
        self.cells.clear();
        self.regions.clear();
        self.region_of.clear();
        for rock in probes {
            let bounds = swept_bounds(rock, timestep);
            let region = *self.cells.entry((rock.pose.position / REGION).as_ivec3()).or_insert_with(|| {
                self.regions.push(Region { bounds, candidates: 0..0 });
                self.regions.len() as u32 - 1
            });
            self.regions[region as usize].bounds.merge(&bounds);
            self.region_of.push(region);
        }
    }

    fn find_candidates(&mut self, scene: Scene, level: &Level) {
        let Self { candidates, regions, handles, .. } = self;
        candidates.clear();
        for region in regions {
            level.colliders_in(scene.sets, region.bounds, |handle, _| handles.push(handle));
            // The tree's order depends on colliders elsewhere.
            handles.sort_unstable_by_key(|handle| handle.into_raw_parts());
            handles.dedup();
            let first = candidates.len();
            candidates.extend(handles.drain(..).filter_map(|handle| scene.candidate(handle)));
            region.candidates = first..candidates.len();
        }
    }

    fn touch_candidates(&mut self, scene: Scene, probes: &[Probe], touches: &mut Vec<Touch>) {
        let Self { candidates, regions, region_of, batches, .. } = self;
        let work = |(batch_index, (probes, batch)): (usize, (&[Probe], &mut Batch))| {
            for (index, probe) in (batch_index * BATCH..).zip(probes) {
                let bounds = swept_bounds(probe, scene.environment.timestep);
                let near = &candidates[regions[region_of[index] as usize].candidates.clone()];
                for candidate in near.iter().filter(|candidate| candidate.bounds.intersects(&bounds)) {
                    scene.touch(index, probe, candidate, batch);
                }
            }
        };
        let needed = probes.len().div_ceil(BATCH);
        if batches.len() < needed {
            batches.resize_with(needed, || Batch { touches: Vec::with_capacity(BATCH), ..Batch::default() });
        }
        if needed == 1 {
            work((0, (probes, &mut batches[0])));
        } else {
            probes.par_chunks(BATCH).zip(&mut *batches).enumerate().with_max_len(1).for_each(work);
        }
        batches.iter_mut().for_each(|batch| touches.append(&mut batch.touches));
    }
}

impl Scene<'_> {
    /// `None` unless rocks bump into the collider.
    fn candidate(self, handle: ColliderHandle) -> Option<Candidate> {
        let (collider, parent) = (&self.sets.colliders[handle], self.sets.parent_of(handle));
        if !self.rocks.bump_into(collider) || parent.is_some_and(|(_, body)| !body.is_enabled()) {
            return None;
        }
        let visitor = parent.and_then(|(handle, body)| visitor(handle, body, self.environment.timestep));
        let place = place_of(collider, self.sets.bodies);
        let bounds = collider.shape().compute_aabb(&place);
        let travel = visitor.map_or(0.0, |visitor| travel(&visitor, &bounds, self.environment.timestep));
        Some(Candidate { handle, place, bounds: bounds.loosened(travel + collider.contact_skin().max(0.0)), visitor })
    }

    /// `index` is the probe's.
    fn touch(self, index: usize, probe: &Probe, candidate: &Candidate, batch: &mut Batch) {
        let Probe { shape, radius, pose, velocity, doubt, .. } = *probe;
        let (collider, timestep) = (&self.sets.colliders[candidate.handle], self.environment.timestep);
        let rock = hooks::has_contact_hooks(collider).then(|| self.rocks.of(probe.entity)).flatten();
        let verdict = rock.map(|rock| hooks::verdict(self.sets, candidate.handle, rock));
        let (friction, restitution, surface_velocity) = match verdict {
            Some(Verdict::Passes) => return,
            Some(Verdict::Touches { friction, restitution, surface_velocity }) => {
                (friction, restitution, surface_velocity)
            }
            Some(Verdict::Unasked) | None => {
                let ours = self.environment.material_of(shape);
                let combine = |theirs, rule, ours| {
                    CoefficientCombineRule::combine(theirs, ours, rule, CoefficientCombineRule::Average)
                };
                let friction = combine(collider.friction(), collider.friction_combine_rule(), ours.friction);
                let restitution =
                    combine(collider.restitution(), collider.restitution_combine_rule(), ours.restitution);
                (friction, restitution, Vec3::ZERO)
            }
        };

        let solid = Solid { shape, hull: self.environment.shapes.hull(shape), radius, pose };
        let rock = parts::Rock { solid, template: self.rocks.template(shape).polyhedron.as_deref() };
        let theirs = candidate.visitor.map_or(Velocity::default(), |visitor| Velocity {
            linear: visitor.velocity_at(pose.position),
            ..visitor.velocity
        });
        let passage = Passage {
            shift: (velocity.linear - theirs.linear) * timestep,
            swing: (velocity.angular.distance(theirs.angular) * timestep).min(1.0) * radius,
            leeway: doubt * timestep + SKIN * radius,
        };
        let (id, visitor) = (collider_id(candidate.handle), candidate.visitor.map(|visitor| visitor.id));
        // rapier lets a hull sink into a skin by its prediction distance, and shake there. To a body of
        // lower dominance, it takes a rock to stand still.
        let holds_bodies = collider.contact_skin() == 0.0 && candidate.visitor.is_none_or(|visitor| visitor.mass > 0.0);
        let is_undecided = probe.has_body && verdict == Some(Verdict::Unasked);
        parts::touch(collider, candidate.place, rock, passage, &mut batch.manifold, |gap| {
            let touch = Touch::new(index, id, visitor, gap, friction, restitution);
            batch.touches.push(Touch { surface_velocity, holds_bodies, is_undecided, ..touch });
        });
    }
}
