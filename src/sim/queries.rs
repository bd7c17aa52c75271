//! Finding rocks, in any tier, through the grid.

use std::hash::Hasher;

use glam::Vec3;
use hecs::{Entity, World};

use super::{Motion, Rock, Simulation, Slowed, grid::CELL_SIZE, regions::Generated};
use crate::{
    error::{Error, check, check_vector},
    landscape::Pose,
    physics::Velocity,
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

impl Simulation {
    /// The rocks whose centres are within `radius` metres, in order of id. A negative or NaN
    /// radius holds none.
    pub fn rocks_within(&self, world: &World, centre: Vec3, radius: f32) -> Vec<Entity> {
        self.select(world, centre, radius, |_, pose| pose.position.distance(centre) <= radius)
    }

    /// Of the rocks that may reach within `radius`, those that pass `test`, in order of id.
    pub(super) fn select(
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

    /// The first rock or ground along a ray, up to `max_distance` metres (at most 100,000). It costs
    /// the rocks near the ray.
    pub fn cast_ray(
        &self,
        world: &World,
        origin: Vec3,
        direction: Vec3,
        max_distance: f32,
    ) -> Result<Option<RayHit>, Error> {
        check_vector("origin", origin, 1e9)?;
        check("max_distance", max_distance, 0.0..=100_000.0)?;
        let direction = direction.try_normalize().ok_or_else(|| Error::invalid("direction", "must have a length"))?;
        let ground =
            self.environment.ground.as_ref().and_then(|ground| ground.cast_ray(origin, direction, max_distance));
        let mut nearest = (ground.unwrap_or(max_distance), None);

        let rocks = world.view::<(&Rock, &Pose)>();
        let mut start = 0.0;
        while start <= nearest.0 {
            self.grid.near(origin + direction * (start + CELL_SIZE / 2.0), CELL_SIZE / 2.0, |entity| {
                let Some((rock, pose)) = rocks.get(entity) else { return };
                let to_local = pose.rotation.conjugate();
                let hit = self
                    .environment
                    .shapes
                    .hull(rock.shape)
                    .cast_ray(to_local * (origin - pose.position) / rock.radius, to_local * direction);
                if let Some((distance, normal)) = hit.filter(|(distance, _)| distance * rock.radius < nearest.0) {
                    nearest = (distance * rock.radius, Some((entity, pose.rotation * normal)));
                }
            });
            start += CELL_SIZE;
        }
        let (distance, point) = (nearest.0, origin + direction * nearest.0);
        Ok(match (nearest.1, ground.and(self.environment.ground.as_ref())) {
            (Some((rock, normal)), _) => Some(RayHit { rock: Some(rock), distance, point, normal }),
            (None, Some(ground)) => {
                Some(RayHit { rock: None, distance, point, normal: ground.surface(point.x, point.z).1 })
            }
            (None, None) => None,
        })
    }

    /// A rock's pose `fraction` of the way through the last tick, for drawing between ticks. A [`Slowed`]
    /// rock is drawn on its way to its pose over several ticks.
    pub fn pose_between_ticks(&self, world: &World, entity: Entity, fraction: f32) -> Result<Pose, Error> {
        check("fraction", fraction, 0.0..=1.0)?;
        let mut query = world.query_one::<hecs::With<(&Pose, Option<&Motion>, Option<&Slowed>), &Rock>>(entity);
        let (&pose, motion, slowed) = query.get().map_err(|_| Error::NotARock(entity))?;
        Ok(motion.map_or(pose, |motion| motion.drawn(pose, slowed, self.ticks, fraction)))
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
