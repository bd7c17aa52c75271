//! Finding rocks, in any tier, through the grid.

use std::hash::Hasher;

use glam::Vec3;
use hecs::{Entity, ViewBorrow, World};

use super::{
    Simulation,
    grid::Grid,
    rock::{Generated, Motion, Rock, Slowed},
};
use crate::{
    error::Error,
    landscape::{Pose, Sweep},
    limits::{check, check_vector},
    physics::{Environment, Solid, Velocity},
};

/// Where a ray ended.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct RayHit {
    /// `None` for the ground.
    pub rock: Option<Entity>,
    /// Metres from the origin.
    pub distance: f32,
    /// On the rock's hull, or on the ground.
    pub point: Vec3,
    /// The unit vector out of the surface there.
    pub normal: Vec3,
}

pub(crate) fn checked_ray(origin: Vec3, direction: Vec3, max_distance: f32) -> Result<Sweep, Error> {
    check_vector("origin", origin, 1e9)?;
    check("max_distance", max_distance, 0.0..=100_000.0)?;
    let direction = direction.try_normalize().ok_or_else(|| Error::invalid("direction", "must have a length"))?;
    Ok(Sweep::new(origin, direction, Vec3::ZERO))
}

/// The rocks and the ground, borrowed for queries on any number of threads.
pub(crate) struct Search<'a> {
    grid: &'a Grid,
    pub environment: &'a Environment,
    rocks: ViewBorrow<'a, (&'static Rock, &'static Pose)>,
}

impl Search<'_> {
    /// As [`Grid::along`]. `visit` returns the distance of a hit that is nearer than all before it.
    #[inline]
    pub fn rocks_along(
        &self,
        swept: (&Sweep, f32),
        mut limit: f32,
        mut visit: impl FnMut(Entity, Solid, f32) -> Option<f32>,
    ) {
        let sphere_of = |entity| self.rocks.get(entity).map(|(rock, pose)| (pose.position, rock.radius));
        self.grid.along(swept, limit, sphere_of, |entity, enter| {
            let solid = self.rocks.get(entity).map(|(rock, &pose)| rock.solid(pose, &self.environment.shapes));
            limit = solid.and_then(|solid| visit(entity, solid, enter)).unwrap_or(limit);
            limit
        });
    }

    /// `accepts` is asked about each rock that is hit, and with `None` about the ground.
    #[inline]
    pub fn cast_ray(&self, ray: &Sweep, limit: f32, accepts: impl Fn(Option<Entity>) -> bool) -> Option<RayHit> {
        let hit = |rock, distance, normal| RayHit { rock, distance, point: ray.at(distance), normal };
        let ground = self.environment.ground.as_ref().and_then(|ground| ground.cast_ray(ray, limit));
        let mut nearest = ground.filter(|_| accepts(None)).map(|(distance, normal)| hit(None, distance, normal));
        let limit = nearest.map_or(limit, |hit| hit.distance);
        self.rocks_along((ray, 0.0), limit, |entity, Solid { hull, radius, pose, .. }, _| {
            let to_local = pose.rotation.conjugate();
            let (radii, normal) =
                hull.cast_ray(to_local * (ray.origin - pose.position) / radius, to_local * ray.direction)?;
            let distance = radii * radius;
            let is_nearest = distance <= nearest.map_or(limit, |hit| hit.distance) && accepts(Some(entity));
            is_nearest.then(|| nearest.insert(hit(Some(entity), distance, pose.rotation * normal)).distance)
        });
        nearest
    }
}

impl Simulation {
    /// The rocks whose centres are within `radius` metres, in order of id. A negative or NaN
    /// radius holds none.
    pub fn rocks_within(&self, world: &World, centre: Vec3, radius: f32) -> Vec<Entity> {
        self.select(world, centre, radius, |_, pose| pose.position.distance(centre) <= radius)
    }

    /// Of the rocks that may reach within `radius`, those that pass `test`, in order of id.
    pub(crate) fn select(
        &self,
        world: &World,
        centre: Vec3,
        radius: f32,
        test: impl Fn(&Rock, &Pose) -> bool,
    ) -> Vec<Entity> {
        let rocks = world.view::<(&Rock, &Pose)>();
        let mut found = Vec::new();
        if centre.is_finite() && radius >= 0.0 {
            self.grid.near(centre, radius, |entity| {
                found.extend(
                    rocks.get(entity).filter(|(rock, pose)| test(rock, pose)).map(|(rock, _)| (rock.id, entity)),
                )
            });
        }
        found.sort_unstable();
        found.into_iter().map(|(_, entity)| entity).collect()
    }

    /// The first rock or ground along a ray, up to `max_distance` metres (at most 100,000). It needs no backend.
    /// With rapier, [`queries`](Self::queries) sees your colliders too.
    pub fn cast_ray(
        &self,
        world: &World,
        origin: Vec3,
        direction: Vec3,
        max_distance: f32,
    ) -> Result<Option<RayHit>, Error> {
        let ray = checked_ray(origin, direction, max_distance)?;
        Ok(self.search(world).cast_ray(&ray, max_distance, |_| true))
    }

    pub(crate) fn search<'a>(&'a self, world: &'a World) -> Search<'a> {
        Search { grid: &self.grid, environment: &self.environment, rocks: world.view() }
    }

    /// A rock's pose `fraction` of the way through the last tick, for drawing between ticks. A [`Slowed`]
    /// rock is drawn on its way to its pose over several ticks.
    pub fn pose_between_ticks(&self, world: &World, entity: Entity, fraction: f32) -> Result<Pose, Error> {
        check("fraction", fraction, 0.0..=1.0)?;
        let mut query = world.query_one::<hecs::With<(&Pose, Option<&Motion>, Option<&Slowed>), &Rock>>(entity);
        let (&pose, motion, slowed) = query.get().map_err(|_| Error::NotARock(entity))?;
        Ok(motion.map_or(pose, |motion| motion.drawn(pose, slowed, self.ticks, fraction)))
    }

    /// Visits every moving rock with its [`pose_between_ticks`](Self::pose_between_ticks). Call it on each frame to draw
    /// them.
    pub fn for_each_moving(
        &self,
        world: &World,
        fraction: f32,
        mut visit: impl FnMut(Entity, Pose),
    ) -> Result<(), Error> {
        check("fraction", fraction, 0.0..=1.0)?;
        for (entity, &pose, motion, slowed) in &mut world.query::<(Entity, &Pose, &Motion, Option<&Slowed>)>() {
            visit(entity, motion.drawn(pose, slowed, self.ticks, fraction));
        }
        Ok(())
    }

    /// A digest of every loaded rock's key, pose and velocity, for checking that two runs of one build
    /// agree. It visits every rock.
    pub fn state_hash(&self, world: &World) -> u64 {
        let digest = |(rock, pose, velocity, generated): (&Rock, &Pose, Option<&Velocity>, Option<&Generated>)| {
            let velocity = velocity.copied().unwrap_or_default();
            let mut hasher = std::hash::DefaultHasher::new();
            match generated {
                Some(&Generated(key)) => hasher.write_u64(key),
                None => hasher.write_u32(rock.id),
            }
            let vectors =
                [pose.position, velocity.linear, velocity.angular].into_iter().flat_map(|vector| vector.to_array());
            vectors.chain(pose.rotation.to_array()).for_each(|value| hasher.write_u32(value.to_bits()));
            hasher.finish()
        };
        // A sum, so that the order of the rows does not count.
        world
            .query::<(&Rock, &Pose, Option<&Velocity>, Option<&Generated>)>()
            .iter()
            .map(digest)
            .fold(0, u64::wrapping_add)
    }
}
