//! Filling a level with rocks.

use std::ops::ControlFlow;

use glam::{Quat, Vec3, Vec3Swizzles};
use hecs::{Entity, World};
use rayon::prelude::*;
use tracing::instrument;

use crate::{
    error::Error,
    landscape::{Appearance, Clustering, Density, Disc, MAX_ROCKS, Pose, Scatter, Seed},
    limits::check,
    physics::{BodyId, MAX_SPEED, Velocity},
    sim::{
        Simulation,
        rock::{Dormant, Full, Ids, Motion, Presence, Rock, Simplified, count},
    },
};

/// Rocks that are seated at once. It bounds the memory held besides the world.
const BATCH: usize = 1 << 16;
/// At full clustering, the share of a rock's colour that it has in common with its neighbours.
const KINSHIP: f32 = 0.8;

impl Simulation {
    /// Strews rocks, in parallel, clear of each other and of those that exist. On the ground, or
    /// with nothing to pull on them, they start at rest. It visits every rock, so it is for loading a level.
    ///
    /// The next tick strews those that are inside your colliders again, outside them.
    #[instrument(skip_all)]
    pub fn scatter(&mut self, world: &mut World, scatter: &Scatter) -> Result<(), Error> {
        let first_id = self.ids.next();
        self.scatter_with_progress(world, scatter, None, &|_| ControlFlow::Continue(()))?;
        self.arrivals.scatters.push((first_id..self.ids.next(), scatter.clone()));
        Ok(())
    }

    /// [`scatter`](Self::scatter), as densely as `density(centre, radius)` says of each rock's
    /// bounding sphere: from 0, never there, to 1. The count still holds, or it is an error. A patch
    /// of under a hundred-thousandth of the world may be missed. The next tick pushes rocks out of your colliders.
    #[instrument(name = "scatter", skip_all)]
    pub fn scatter_where(
        &mut self,
        world: &mut World,
        scatter: &Scatter,
        density: impl Fn(Vec3, f32) -> f32 + Sync,
    ) -> Result<(), Error> {
        self.scatter_with_progress(world, scatter, Some(&density), &|_| ControlFlow::Continue(()))
    }

    /// [`scatter_where`](Self::scatter_where), for a loading screen. `progress` gets the share of the work that is done.
    /// If it breaks, the remaining rocks are left out.
    pub fn scatter_with_progress(
        &mut self,
        world: &mut World,
        scatter: &Scatter,
        density: Option<&(dyn Fn(Vec3, f32) -> f32 + Sync)>,
        progress: &dyn Fn(f32) -> ControlFlow<()>,
    ) -> Result<(), Error> {
        self.check_world(world)?;
        self.follow_departures(world);
        let (existing, first_id) = (count::<()>(world), self.ids.next());
        check("rocks.count", scatter.count, 0..=MAX_ROCKS.saturating_sub(existing))?;
        check("the next id", first_id as usize + scatter.count, 0..=Ids::FIRST_TRANSIENT as usize)?;
        if self.regions.is_streamed() {
            return Err(Error::invalid(
                "a scatter",
                "needs a fixed world: a streamed one gets its rocks from Settings::streaming",
            ));
        } else if scatter.count == 0 {
            return scatter.validate(self.environment.ground.as_ref().map(|ground| ground.size()));
        }
        let choice = self.environment.shapes.choice(&scatter.shapes)?;
        let seed = self.settings.seed ^ u64::from(first_id) << 32;
        let central_mass = scatter.ring.map(|ring| {
            let inside = world
                .query_mut::<(&Rock, &Pose)>()
                .into_iter()
                .filter(|(_, pose)| pose.position.length() < ring.inner_radius);
            inside.map(|(rock, _)| f64::from(rock.mass)).sum::<f64>() as f32
        });
        let discs = world
            .query_mut::<(&Rock, &Pose)>()
            .into_iter()
            .map(|(rock, pose)| Disc { centre: pose.position, radius: rock.radius });
        // A clone, since spawning borrows all of `self`.
        let ground = self.environment.ground.clone();
        let clustered = ground.as_ref().filter(|_| scatter.clustering > 0.0);
        let clustering = clustered.map(|ground| Clustering::new(scatter.clustering, ground, self.settings.seed));
        let of_disc = density.map(|density| move |disc: Disc| density(disc.centre, disc.radius));
        let density = of_disc.as_ref().map(|density| density as Density);
        let mut thrown = scatter
            .throw(ground.as_ref(), density, clustering.as_ref(), discs, seed, &|share| progress(0.1 + 0.2 * share))?;

        let is_held = self.environment.ground.is_some() || self.environment.gravity == 0.0;
        let rests = is_held && self.mutual.is_none();
        self.reserve_archetypes(world, scatter.count + existing, rests);
        let first_in_report = self.report.open().spawned.len();
        self.report.spawned.reserve_exact(scatter.count);
        // From the back, so that the list shrinks as the world grows.
        thrown.reverse();
        while !thrown.is_empty() {
            let discs: Vec<Disc> = thrown.drain(thrown.len().saturating_sub(BATCH)..).rev().collect();
            thrown.shrink_to_fit();
            if progress(0.3 + 0.6 * (self.ids.next() - first_id) as f32 / scatter.count as f32).is_break() {
                break;
            }
            let grow = |(&disc, id): (&Disc, u32)| {
                let Seed { pose, radius, shape, mut appearance } =
                    Seed::grow(disc, ground.as_ref(), &self.environment.shapes, choice, seed, id.into());
                if let Some(clustering) = &clustering {
                    appearance = appearance.of_bed(clustering.bed(disc.centre.xz()), clustering.strength * KINSHIP);
                }
                (Rock::new(id, shape, radius, &self.environment), appearance, pose)
            };
            let ids = self.ids.next()..self.ids.next() + discs.len() as u32;
            let rocks: Vec<_> = discs.par_iter().zip(ids.clone()).map(grow).collect();
            self.ids.take(ids);
            if rests {
                let batch = rocks.into_iter().map(|(rock, appearance, pose)| {
                    (rock, appearance, pose, self.register.sign_in(pose.position, rock.radius), Dormant)
                });
                self.report.spawned.extend(world.spawn_batch(batch));
            } else {
                for rock in rocks {
                    let velocity = central_mass.map_or(Velocity::default(), |mass| self.orbit(mass, rock.2));
                    let entity = self.insert(world, rock, Some(velocity));
                    self.report.spawned.push(entity);
                }
            }
        }
        self.grid.fill(|visit| {
            for (entity, rock, pose) in
                world.query_mut::<(Entity, &Rock, &Pose)>().into_iter().filter(|(_, rock, _)| rock.id >= first_id)
            {
                visit(entity, pose.position, rock.radius);
            }
        });
        self.arrivals.survey.wants_all = true;
        self.note_spawned(world, first_in_report);
        self.note_arrivals(world, true);
        Ok(())
    }

    /// A circular orbit about `mass` at the origin, with a slow tumble.
    fn orbit(&self, mass: f32, pose: Pose) -> Velocity {
        let constant = if self.mutual.is_some() { self.settings.gravity.constant } else { 0.0 };
        let speed = (constant * mass / pose.position.length()).sqrt().min(MAX_SPEED);
        Velocity {
            linear: Vec3::Y.cross(pose.position).normalize_or_zero() * speed,
            angular: Quat::xyz(pose.rotation) * 0.6,
        }
    }

    /// hecs doubles a full archetype, which would be a spike in some later tick. Untouched room
    /// costs address space only.
    pub(crate) fn reserve_archetypes(&mut self, world: &mut World, rocks: usize, rests: bool) {
        const HEADROOM: usize = 1 << 14;
        let (awake, pool) = (rocks.min(1 << 17) as u32, (self.settings.tiers.pool_size as usize).min(rocks) as u32);
        world.reserve::<(Rock, Appearance, Pose, Presence, Dormant)>(if rests { rocks + HEADROOM } else { 0 } as u32);
        world.reserve::<(Rock, Appearance, Pose, Presence, Simplified)>(awake);
        world.reserve::<(Rock, Appearance, Pose, Presence, Simplified, Velocity, Motion)>(if rests {
            awake
        } else {
            rocks as u32
        });
        world.reserve::<(Rock, Appearance, Pose, Presence, Full, BodyId)>(pool);
        world.reserve::<(Rock, Appearance, Pose, Presence, Full, BodyId, Velocity, Motion)>(pool);
        self.report.moved.reserve(awake as usize);
        self.report.impacts.reserve((self.settings.impacts.limit as usize).min(rocks));
        self.tiers.holdings.bodies.reserve(pool as usize * 2);
    }
}
