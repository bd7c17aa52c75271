//! One query for rocks in every tier, the ground and the caller's colliders.

mod convex;
mod filter;
mod hit;

pub use self::filter::Filter;
use glam::Vec3;
use hecs::{Entity, World};
pub use hit::Hit;
use rapier3d::{
    parry::{
        math::Pose as Isometry,
        partitioning::Bvh,
        query::{QueryDispatcher, Ray, ShapeCastOptions},
        shape::{Shape, Triangle},
    },
    prelude::{
        Collider, ColliderHandle, ColliderSet, InteractionGroups, PhysicsWorld, QueryFilter, QueryFilterFlags,
        QueryPipeline, RigidBodySet,
    },
};

use self::convex::{Part, RockShape, Target, for_each_part};
use crate::{
    Error, Pose, RapierBodies, RayHit, Simulation, Solid, Struck,
    physics::{collider_handle, collider_id, isometry},
    sim::{Search, checked_ray},
};

/// Rays, shape casts and overlap tests that see every rock, the ground and your colliders. Make one with
/// [`Simulation::queries`] and share it among threads.
///
/// As in rapier, a collider of yours is found where the last step left it.
///
/// ```
/// # use rockfield::{*, glam::Vec3, rapier3d::prelude::PhysicsWorld};
/// # let (world, mut physics) = (hecs::World::new(), PhysicsWorld::default());
/// # let rocks = Simulation::new(Settings::default(), Some(Ground::flat(100.0)?), Shapes::generate(1))?;
/// # let bodies = RapierBodies::new(&mut physics, rocks.environment())?;
/// let queries = rocks.queries(&world, &bodies, &physics);
/// let hit = queries.cast_ray(Vec3::Y * 2.0, Vec3::NEG_Y, 100.0, Filter::new())?;
/// assert_eq!(hit.map(|hit| hit.target), Some(Struck::Ground));
/// # Ok::<(), Error>(())
/// ```
pub struct Queries<'a> {
    search: Search<'a>,
    bodies: Option<&'a RapierBodies>,
    /// `None` if the caller has no collider.
    level: Option<Level<'a>>,
    rock_groups: InteractionGroups,
    ground_groups: InteractionGroups,
}

/// A `QueryPipeline` without its filter, which cannot be shared among threads.
struct Level<'a> {
    dispatcher: &'a dyn QueryDispatcher,
    bvh: &'a Bvh,
    bodies: &'a RigidBodySet,
    colliders: &'a ColliderSet,
}

impl Struck {
    /// rapier's handle, if it is a collider of yours.
    pub fn collider(self) -> Option<ColliderHandle> {
        if let Self::Collider(id) = self { Some(collider_handle(id)) } else { None }
    }
}

impl Simulation {
    /// Borrows the worlds for queries. While it lives, no rock's `Pose` can be borrowed mutably.
    pub fn queries<'a>(&'a self, world: &'a World, bodies: &'a RapierBodies, physics: &'a PhysicsWorld) -> Queries<'a> {
        self.queries_in_sets(world, Some(bodies), physics.query_pipeline())
    }

    /// [`queries`](Self::queries), for an engine that has no `PhysicsWorld`. The pipeline's own filter is not used.
    /// `bodies` is `None` until you have made them.
    pub fn queries_in_sets<'a>(
        &'a self,
        world: &'a World,
        bodies: Option<&'a RapierBodies>,
        pipeline: QueryPipeline<'a>,
    ) -> Queries<'a> {
        let QueryPipeline { dispatcher, bvh, colliders, .. } = pipeline;
        let ground = bodies.and_then(|bodies| colliders.get(bodies.ground()?));
        let has_level = bodies.is_none_or(|bodies| bodies.callers(colliders) > 0);
        Queries {
            search: self.search(world),
            bodies,
            level: has_level.then_some(Level { dispatcher, bvh, bodies: pipeline.bodies, colliders }),
            rock_groups: bodies.map_or(InteractionGroups::all(), RapierBodies::rock_groups),
            ground_groups: ground.map_or(InteractionGroups::all(), |ground| ground.collision_groups()),
        }
    }
}

impl Queries<'_> {
    /// The first thing along a ray, within `max_distance` metres (at most 100,000). A ray passes through the ground
    /// from below.
    pub fn cast_ray(
        &self,
        origin: Vec3,
        direction: Vec3,
        max_distance: f32,
        filter: Filter,
    ) -> Result<Option<Hit>, Error> {
        let ray = checked_ray(origin, direction, max_distance)?;
        let on_level = self.in_level(filter, |level| {
            let (collider, hit) =
                level.cast_ray_and_get_normal(&Ray::new(origin, ray.direction), max_distance, true)?;
            let (distance, normal) = (hit.time_of_impact, hit.normal.normalize_or(-ray.direction));
            Some(Hit { target: name_of(collider), distance, point: ray.at(distance), normal })
        });
        let target = |rock: Option<Entity>| rock.map_or(Struck::Ground, Struck::Rock);
        let limit = on_level.map_or(max_distance, |hit| hit.distance);
        let nearer = self.search.cast_ray(&ray, limit, |rock| self.accepts(filter, target(rock)));
        let hit = |RayHit { rock, distance, point, normal }| Hit { target: target(rock), distance, point, normal };
        Ok(nearer.map(hit).or(on_level))
    }

    /// The first thing that a shape touches as it moves from `from` without turning, within `max_distance` metres.
    /// The shape is any of parry's that is convex, a compound or a mesh.
    pub fn cast_shape(
        &self,
        shape: &dyn Shape,
        from: Pose,
        direction: Vec3,
        max_distance: f32,
        filter: Filter,
    ) -> Result<Option<Hit>, Error> {
        let (direction, pose) = (checked_ray(from.position, direction, max_distance)?.direction, isometry(from));
        let mut nearest: Option<Hit> = None;
        let limit = |nearest: &Option<Hit>| nearest.map_or(max_distance, |hit| hit.distance);
        for_each_part(shape, pose, direction, &mut |part| {
            self.search.rocks_along((&part.sweep, part.radius), limit(&nearest), |rock, solid, enter| {
                let target = Some(rock_target(rock, solid)).filter(|target| self.accepts(filter, target.name))?;
                Some(nearest.insert(part.cast(&target, enter, limit(&nearest))?).distance)
            });
            self.triangles_along(part, limit(&nearest), filter, |triangle, enter| {
                nearest = part.cast(triangle, enter, limit(&nearest)).or(nearest);
                limit(&nearest)
            });
        })?;
        let on_level = self.in_level(filter, |level| {
            let options = ShapeCastOptions::with_max_time_of_impact(limit(&nearest));
            let (collider, hit) = level.cast_shape(&pose, direction, shape, options)?;
            Some(Hit {
                target: name_of(collider),
                distance: hit.time_of_impact,
                point: hit.witness1,
                normal: hit.normal1,
            })
        });
        Ok(on_level.or(nearest))
    }

    /// All that a shape overlaps, each once: the ground, then rocks, then your colliders. The ground counts where the
    /// shape crosses its surface.
    pub fn overlaps(&self, shape: &dyn Shape, pose: Pose, filter: Filter) -> Result<Vec<Struck>, Error> {
        let (pose, mut found) = (isometry(pose), Vec::new());
        for_each_part(shape, pose, Vec3::X, &mut |part| {
            let mut is_on_ground = false;
            self.triangles_along(part, 0.0, filter, |triangle, _| {
                is_on_ground |= part.overlaps(triangle);
                // A negative limit ends the search.
                if is_on_ground { -1.0 } else { 0.0 }
            });
            found.extend(is_on_ground.then_some(Struck::Ground));
            self.search.rocks_along((&part.sweep, part.radius), 0.0, |rock, solid, _| {
                let target = rock_target(rock, solid);
                found.extend((self.accepts(filter, target.name) && part.overlaps(&target)).then_some(target.name));
                None
            });
        })?;
        self.in_level(filter, |level| {
            found.extend(level.intersect_shape(pose, shape).map(|(collider, _)| name_of(collider)));
            Some(())
        });
        found.sort_unstable();
        found.dedup();
        Ok(found)
    }

    #[inline]
    fn accepts(&self, filter: Filter, target: Struck) -> bool {
        filter.accepts(target, if target == Struck::Ground { self.ground_groups } else { self.rock_groups })
    }

    fn triangles_along(
        &self,
        part: &Part,
        limit: f32,
        filter: Filter,
        mut visit: impl FnMut(&Target<Triangle>, f32) -> f32,
    ) {
        if let Some(ground) = self.search.environment.ground.as_ref().filter(|_| self.accepts(filter, Struck::Ground)) {
            ground.triangles_along(&part.sweep, limit, |[a, b, c], enter| {
                // About one of its corners, the test is as exact far from the origin as near it.
                let shape = Triangle::new(Vec3::ZERO, b - a, c - a);
                visit(&Target { name: Struck::Ground, shape, pose: Isometry::from_translation(a) }, enter)
            });
        }
    }

    /// Runs one of rapier's queries over the caller's own colliders.
    #[inline]
    fn in_level<T>(&self, filter: Filter, query: impl FnOnce(&QueryPipeline) -> Option<T>) -> Option<T> {
        let Level { dispatcher, bvh, bodies, colliders } = *self.level.as_ref()?;
        let predicate = |handle, collider: &Collider| {
            !self.bodies.is_some_and(|bodies| bodies.is_ours(handle))
                && filter.accepts(name_of(handle), collider.collision_groups())
        };
        let flags = if filter.sees_sensors { QueryFilterFlags::empty() } else { QueryFilterFlags::EXCLUDE_SENSORS };
        let filter = QueryFilter {
            flags,
            exclude_rigid_body: filter.excluded_body,
            predicate: Some(&predicate),
            ..QueryFilter::new()
        };
        query(&QueryPipeline { dispatcher, bvh, bodies, colliders, filter })
    }
}

fn name_of(collider: ColliderHandle) -> Struck {
    Struck::Collider(collider_id(collider))
}

fn rock_target(rock: Entity, solid: Solid) -> Target<RockShape> {
    Target { name: Struck::Rock(rock), shape: RockShape(solid), pose: isometry(solid.pose) }
}
