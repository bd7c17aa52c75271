//! Finds which of the caller's colliders each moving rock is near. Rocks search rapier's tree by
//! region, so colliders elsewhere cost next to nothing.

use std::{collections::BTreeMap, ops::Range};

use glam::{IVec3, Mat3, Vec3};
use rapier3d::{
    parry::bounding_volume::{Aabb, BoundingVolume},
    prelude::{
        CoefficientCombineRule, Collider, ColliderHandle, Pose as Isometry, QueryFilter, QueryPipeline, RigidBody,
        RigidBodyHandle, RigidBodySet, RigidBodyType,
    },
};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{
    RapierBackend, pack,
    parts::{self, Manifold, Passage},
};
use crate::{
    landscape::Pose,
    physics::{Mover, Probe, Solid, Touch, Velocity},
};

/// Metres a side of a region.
const REGION: f32 = 16.0;
/// Metres that a collider may move in a step, and still be found where the tree has it.
const DRIFT: f32 = 0.2;
/// The share of its radius by which a rock looks further than it expects to move.
const SKIN: f32 = 0.2;
/// Rocks to a batch. One batch stays on the calling thread.
const BATCH: usize = 256;
/// Metres a second above which a body has set off, whatever its sleep timer says.
const UNDER_WAY: f32 = 1.0;
/// The share of a free fall from which a body has lost its support.
const TOPPLING: f32 = 0.2;

/// A collider that is near a region.
struct Candidate {
    handle: ColliderHandle,
    place: Isometry,
    /// Of its whole step.
    bounds: Aabb,
    mover: Option<(u64, Mover)>,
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

#[derive(Default)]
pub(super) struct Level {
    /// The bodies that rocks may have come to rest on, until they drive on with none. While one is
    /// parked, it has the place where it stopped.
    pub carriers: BTreeMap<(u32, u32), Option<Isometry>>,
    /// Those of them that were parked before the step.
    parked: Vec<RigidBodyHandle>,
    /// How many colliders the caller had when we last looked.
    known: usize,
    /// Those that the tree cannot find: they are new, or fast.
    strays: Vec<(ColliderHandle, Aabb)>,
    cells: FxHashMap<IVec3, u32>,
    regions: Vec<Region>,
    /// By rock.
    region_of: Vec<u32>,
    candidates: Vec<Candidate>,
    batches: Vec<Batch>,
}

/// Where a collider is. Its own position lags a step behind a body that was moved by hand.
pub(super) fn place_of(collider: &Collider, bodies: &RigidBodySet) -> Isometry {
    let body = collider.parent().and_then(|parent| bodies.get(parent));
    body.zip(collider.position_wrt_parent()).map_or(*collider.position(), |(body, local)| body.position() * local)
}

/// `None` for a fixed body.
pub(super) fn mover(body: &RigidBody, timestep: f32) -> Option<Mover> {
    let local_centre = body.local_center_of_mass();
    let pose = Pose { position: body.position().transform_point(local_centre), rotation: *body.rotation() };
    let velocity = match body.body_type() {
        RigidBodyType::Fixed => return None,
        RigidBodyType::KinematicPositionBased if body.next_position() == body.position() => Velocity::default(),
        RigidBodyType::KinematicPositionBased => {
            let next = body.next_position();
            Velocity::between(
                pose,
                Pose { position: next.transform_point(local_centre), rotation: next.rotation },
                timestep,
            )
        }
        _ => Velocity { linear: body.linvel(), angular: body.angvel() },
    };
    if !body.is_dynamic() || body.mass() <= 0.0 {
        return Some(Mover::new(pose, velocity, f32::INFINITY, Mat3::ZERO, velocity == Velocity::default()));
    }
    let turn = |axis| body.mass_properties().effective_world_inv_inertia.mul_vec(axis) * body.mass();
    let inverse_inertia = Mat3::from_cols(turn(Vec3::X), turn(Vec3::Y), turn(Vec3::Z));
    // It cannot wait for sleep itself, which the Full rocks on it prevent until they rest.
    let is_parked = body.activation().is_eligible_for_sleep() && velocity.linear.length() < UNDER_WAY;
    Some(Mover::new(pose, velocity, body.mass(), inverse_inertia, is_parked))
}

/// All that a rock may reach in the step.
fn swept_bounds(rock: &Probe, timestep: f32) -> Aabb {
    let (start, reach) = (rock.pose.position, rock.radius * (1.0 + SKIN) + rock.doubt * timestep);
    let end = start + rock.velocity.linear * timestep;
    Aabb::new(start.min(end) - reach, start.max(end) + reach)
}

impl RapierBackend<'_> {
    fn queries(&self) -> QueryPipeline<'_> {
        let sets = &self.sets;
        sets.broad_phase.as_query_pipeline(
            sets.narrow_phase.query_dispatcher(),
            sets.bodies,
            sets.colliders,
            QueryFilter::default(),
        )
    }

    /// Visits the caller's solid colliders that the tree has in a box.
    pub(super) fn obstacles_in(&self, bounds: Aabb, mut visit: impl FnMut(ColliderHandle, &Collider)) {
        for (handle, collider) in self.queries().intersect_aabb_conservative(bounds) {
            if self.bodies.is_obstacle(handle, collider) {
                visit(handle, collider);
            }
        }
    }

    /// It also gives the most metres that a point of the collider moves in the step.
    fn candidate(&self, handle: ColliderHandle) -> (Candidate, f32) {
        let (collider, timestep) = (&self.sets.colliders[handle], self.bodies.environment.timestep);
        let mover = collider
            .parent()
            .and_then(|parent| Some((pack(parent.into_raw_parts()), mover(self.sets.bodies.get(parent)?, timestep)?)));
        let place = place_of(collider, self.sets.bodies);
        let bounds = collider.shape().compute_aabb(&place);
        let travel = mover.map_or(0.0, |(_, mover)| {
            let turning = mover.velocity.angular.length() * bounds.half_extents().length().min(1e6);
            (mover.velocity_at(bounds.center()).length() + turning) * timestep
        });
        (Candidate { handle, place, bounds: bounds.loosened(travel.max(0.0)), mover }, travel)
    }
}

impl Level {
    pub fn touch(&mut self, backend: &RapierBackend, rocks: &[Probe], touches: &mut Vec<Touch>) {
        self.find_strays(backend);
        self.find_regions(rocks, backend.bodies.environment.timestep);
        self.find_candidates(backend);
        let first = touches.len();
        if !self.candidates.is_empty() {
            self.touch_candidates(backend, rocks, touches);
        }

        let id = |id: u64| (id as u32, (id >> 32) as u32);
        let is_touched = |body| touches[first..].iter().any(|touch| touch.mover.map(id) == Some(body));
        for (body, mover) in self.candidates.iter().filter_map(|candidate| candidate.mover) {
            if mover.is_parked && !self.carriers.contains_key(&id(body)) && is_touched(id(body)) {
                self.carriers.insert(id(body), None);
            }
        }
        let is_parked =
            |body: &&RigidBody| mover(body, backend.bodies.environment.timestep).is_some_and(|mover| mover.is_parked);
        self.parked.clear();
        self.carriers.retain(|&(index, generation), berth| {
            let handle = RigidBodyHandle::from_raw_parts(index, generation);
            let Some(body) = backend.sets.bodies.get(handle).filter(is_parked) else {
                *berth = None;
                return is_touched((index, generation));
            };
            berth.get_or_insert(*body.position());
            self.parked.push(handle);
            true
        });
    }

    /// A step restarts the sleep timer of all that touch a rock that we fixed or removed. That would
    /// pass for setting off, and wake the load again. A timer that runs shows that the body is slow, as
    /// it also is when it starts to fall. `fall` is the metres a second that gravity adds in a step.
    pub fn keep_parked(&mut self, bodies: &mut RigidBodySet, fall: f32) {
        for handle in self.parked.drain(..) {
            let was_restarted = |body: &RigidBody| {
                body.activation().time_since_can_sleep > 0.0 && !body.activation().is_eligible_for_sleep()
            };
            if bodies.get(handle).is_some_and(|body| was_restarted(body) && -body.linvel().y <= TOPPLING * fall) {
                let activation = bodies[handle].activation_mut();
                activation.time_since_can_sleep = activation.time_until_sleep;
            }
        }
    }

    fn find_strays(&mut self, backend: &RapierBackend) {
        let (sets, bodies) = (&backend.sets, &*backend.bodies);
        self.strays.clear();
        let callers = bodies.callers(sets.colliders);
        if std::mem::replace(&mut self.known, callers) < callers {
            let tree = backend.queries().bvh;
            for (handle, collider) in sets.colliders.iter() {
                if tree.leaf_node(handle.into_raw_parts().0).is_none() && bodies.is_obstacle(handle, collider) {
                    self.strays.push((handle, backend.candidate(handle).0.bounds));
                }
            }
        }
        for &handle in
            sets.islands.active_bodies().filter_map(|body| sets.bodies.get(body)).flat_map(RigidBody::colliders)
        {
            if sets.colliders.get(handle).is_some_and(|collider| bodies.is_obstacle(handle, collider)) {
                let (candidate, travel) = backend.candidate(handle);
                if travel > DRIFT {
                    self.strays.push((handle, candidate.bounds));
                }
            }
        }
    }

    fn find_regions(&mut self, rocks: &[Probe], timestep: f32) {
        self.cells.clear();
        self.regions.clear();
        self.region_of.clear();
        for rock in rocks {
            let bounds = swept_bounds(rock, timestep);
            let region = *self.cells.entry((rock.pose.position / REGION).as_ivec3()).or_insert_with(|| {
                self.regions.push(Region { bounds, candidates: 0..0 });
                self.regions.len() as u32 - 1
            });
            self.regions[region as usize].bounds.merge(&bounds);
            self.region_of.push(region);
        }
    }

    fn find_candidates(&mut self, backend: &RapierBackend) {
        let Self { candidates, regions, strays, .. } = self;
        candidates.clear();
        for region in regions {
            let first = candidates.len();
            backend
                .obstacles_in(region.bounds.loosened(DRIFT), |handle, _| candidates.push(backend.candidate(handle).0));
            for &(handle, bounds) in &*strays {
                if bounds.intersects(&region.bounds) && candidates[first..].iter().all(|other| other.handle != handle) {
                    candidates.push(backend.candidate(handle).0);
                }
            }
            // The tree's order depends on colliders elsewhere.
            candidates[first..].sort_unstable_by_key(|candidate| candidate.handle.into_raw_parts());
            region.candidates = first..candidates.len();
        }
    }

    fn touch_candidates(&mut self, backend: &RapierBackend, rocks: &[Probe], touches: &mut Vec<Touch>) {
        let Self { candidates, regions, region_of, batches, .. } = self;
        let (environment, templates, colliders) =
            (&backend.bodies.environment, &backend.bodies.templates, &*backend.sets.colliders);
        let work = |(batch_index, (rocks, batch)): (usize, (&[Probe], &mut Batch))| {
            for (index, probe) in (batch_index * BATCH..).zip(rocks) {
                let bounds = swept_bounds(probe, environment.timestep);
                let near = &candidates[regions[region_of[index] as usize].candidates.clone()];
                for candidate in near.iter().filter(|candidate| candidate.bounds.intersects(&bounds)) {
                    let Probe { shape, radius, pose, velocity, doubt, .. } = *probe;
                    let solid = Solid { shape, hull: environment.shapes.hull(shape), radius, pose };
                    let rock = parts::Rock { solid, template: templates[shape.index()].0.as_ref() };
                    let theirs = candidate.mover.map_or(Velocity::default(), |(_, mover)| Velocity {
                        linear: mover.velocity_at(pose.position),
                        ..mover.velocity
                    });
                    let passage = Passage {
                        shift: (velocity.linear - theirs.linear) * environment.timestep,
                        swing: (velocity.angular.distance(theirs.angular) * environment.timestep).min(1.0) * radius,
                        leeway: doubt * environment.timestep + SKIN * radius,
                    };
                    let (collider, ours) = (&colliders[candidate.handle], environment.material_of(shape));
                    let combined = |theirs, rule, ours| {
                        CoefficientCombineRule::combine(theirs, ours, rule, CoefficientCombineRule::Average)
                    };
                    let friction = combined(collider.friction(), collider.friction_combine_rule(), ours.friction);
                    let restitution =
                        combined(collider.restitution(), collider.restitution_combine_rule(), ours.restitution);
                    let (id, mover) = (pack(candidate.handle.into_raw_parts()), candidate.mover.map(|(id, _)| id));
                    parts::touch(collider.shape(), &candidate.place, rock, passage, &mut batch.manifold, |gap| {
                        batch.touches.push(Touch::new(index, id, mover, gap, friction, restitution));
                    });
                }
            }
        };
        let needed = rocks.len().div_ceil(BATCH);
        if batches.len() < needed {
            batches.resize_with(needed, || Batch { touches: Vec::with_capacity(BATCH), ..Batch::default() });
        }
        if needed == 1 {
            work((0, (rocks, &mut batches[0])));
        } else {
            rocks.par_chunks(BATCH).zip(&mut *batches).enumerate().with_max_len(1).for_each(work);
        }
        batches.iter_mut().for_each(|batch| touches.append(&mut batch.touches));
    }
}
