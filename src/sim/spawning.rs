//! Adding, removing, saving and restoring rocks.

use glam::{Quat, Vec3};
use hecs::{Entity, World};
use rayon::prelude::*;
use tracing::instrument;

use super::{Dormant, Full, Motion, Rock, Simplified, Simulation, rescue::rescue, schedule::count};
use crate::{
    contact::{could_bear, touching_distance},
    error::{Error, check, check_vector},
    landscape::{
        Appearance, Disc, MAX_RADIUS, MAX_ROCKS, MIN_RADIUS, Pose, Purpose, Scatter, Seed, ShapeId, Shapes, stream,
    },
    physics::{BodyId, MAX_SPEED, Velocity},
};

/// Tiles of scattered rocks that are seated at once. It bounds the memory held besides the world.
const TILES_PER_BATCH: usize = 4096;

/// The whole of a rock: what to spawn, and what to keep in a save game. A field that is `None` is
/// chosen at spawning.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub struct RockState {
    /// By default the next unused one.
    pub id: Option<u32>,
    /// By default picked by the seed and the id.
    pub shape: Option<ShapeId>,
    /// Metres, of the bounding sphere about the centre of mass.
    pub radius: f32,
    /// Kilograms. By default from the volume and the material's density.
    pub mass: Option<f32>,
    /// By default picked by the seed and the id.
    pub appearance: Option<Appearance>,
    /// A moving rock that starts under the ground or past its edge is brought back.
    pub pose: Pose,
    /// `None` is rest: the rock keeps its pose until something disturbs it.
    pub velocity: Option<Velocity>,
}

impl RockState {
    /// A rock that is let go at `position`.
    pub fn new(position: Vec3, radius: f32) -> Self {
        Self {
            id: None,
            shape: None,
            radius,
            mass: None,
            appearance: None,
            pose: Pose::at(position),
            velocity: Some(Velocity::default()),
        }
    }

    /// The same rock, thrown at `velocity` metres a second.
    pub fn thrown(self, velocity: Vec3) -> Self {
        Self { velocity: Some(Velocity::linear(velocity)), ..self }
    }

    /// Reads a rock out of the world.
    pub fn of(world: &World, entity: Entity) -> Result<Self, Error> {
        let mut query = world.query_one::<(&Rock, &Appearance, &Pose, Option<&Velocity>)>(entity);
        let (rock, &appearance, &pose, velocity) = query.get().map_err(|_| Error::NotARock(entity))?;
        Ok(Self {
            id: Some(rock.id),
            shape: Some(rock.shape),
            radius: rock.radius,
            mass: Some(rock.mass),
            appearance: Some(appearance),
            pose,
            velocity: velocity.copied(),
        })
    }

    /// All but the shape, which only a simulation can check.
    pub(crate) fn validate(&self) -> Result<(), Error> {
        check("id", self.id.unwrap_or(0), 0..=u32::MAX / 2)?;
        check("radius", self.radius, MIN_RADIUS..=MAX_RADIUS)?;
        check("mass", self.mass.unwrap_or(1.0), 1e-12..=1e24)?;
        check_vector("position", self.pose.position, 1e9)?;
        check("the length of the rotation", self.pose.rotation.length(), 0.999..=1.001)?;
        let velocity = self.velocity.unwrap_or_default();
        // A rock that was saved at the cap can be a hair over it.
        check_vector("velocity", velocity.linear, MAX_SPEED * 2.5)?;
        check_vector("angular velocity", velocity.angular, 1e6)
    }
}

impl Simulation {
    /// A rock lying at rest on the ground at (x, z), ready for [`spawn`](Self::spawn). It does not
    /// avoid other rocks.
    pub fn seated(&self, x: f32, z: f32, radius: f32) -> Result<RockState, Error> {
        let ground =
            self.environment.ground.as_ref().ok_or_else(|| Error::invalid("a seated rock", "needs a ground"))?;
        check_vector("position", [x, 0.0, z], ground.size() / 2.0)?;
        check("radius", radius, MIN_RADIUS..=MAX_RADIUS)?;
        let place = u64::from(x.to_bits()) << 32 | u64::from(z.to_bits());
        let seed = Seed::grow(
            Disc { centre: Vec3::new(x, 0.0, z), radius },
            Some(ground),
            &self.environment.shapes,
            self.settings.seed,
            place,
        );
        Ok(RockState {
            shape: Some(seed.shape),
            appearance: Some(seed.appearance),
            pose: seed.pose,
            velocity: None,
            ..RockState::new(Vec3::ZERO, radius)
        })
    }

    /// Adds one rock, at any time.
    pub fn spawn(&mut self, world: &mut World, rock: RockState) -> Result<Entity, Error> {
        Ok(self.spawn_all(world, &[rock])?[0])
    }

    /// Adds all of `rocks` or none, and returns their entities in the same order. Ids below one
    /// already given out cost a visit to every rock, to check that they are free.
    pub fn spawn_all(&mut self, world: &mut World, rocks: &[RockState]) -> Result<Vec<Entity>, Error> {
        check("the number of rocks", count::<()>(world) + rocks.len(), 0..=MAX_ROCKS)?;
        for rock in rocks {
            rock.validate()?;
            let shape = rock.shape.unwrap_or_default();
            check("shape", usize::from(shape.shape), 0..=self.environment.shapes.as_slice().len() - 1)?;
            check("variant", usize::from(shape.variant), 0..=Shapes::VARIANTS - 1)?;
            if let (Some(ground), None) = (&self.environment.ground, rock.velocity) {
                let position = rock.pose.position;
                check_vector("a resting rock's position", position.with_y(0.0), ground.size() / 2.0)?;
                check("a resting rock's height", position.y, ground.height(position.x, position.z)..=1e9)?;
            }
        }
        self.reserve_ids(world, rocks)?;
        let entities: Vec<_> = rocks.iter().map(|rock| self.add(world, rock)).collect();
        self.report.open().spawned.extend(&entities);
        self.note_arrivals(world, rocks.len(), rocks.iter().any(|rock| rock.velocity.is_none()));
        Ok(entities)
    }

    fn note_arrivals(&mut self, world: &mut World, rocks: usize, any_rests: bool) {
        self.rock_count += rocks;
        self.has_new_rocks = true;
        if any_rests {
            self.members.look_again();
        }
        self.count(world);
    }

    fn reserve_ids(&mut self, world: &mut World, rocks: &[RockState]) -> Result<(), Error> {
        let mut ids: Vec<u32> = rocks.iter().filter_map(|rock| rock.id).collect();
        ids.sort_unstable();
        let mut taken = ids.windows(2).find(|pair| pair[0] == pair[1]).map(|pair| pair[0]);
        if taken.is_none() && ids.first().is_some_and(|&lowest| lowest < self.next_id) {
            taken = world.query_mut::<&Rock>().into_iter().map(|rock| rock.id).find(|id| ids.binary_search(id).is_ok());
        }
        if let Some(id) = taken {
            return Err(Error::invalid("id", format!("({id}) belongs to another rock")));
        }
        self.next_id = ids.last().map_or(self.next_id, |&highest| self.next_id.max(highest + 1));
        Ok(())
    }

    fn add(&mut self, world: &mut World, state: &RockState) -> Entity {
        let id = state.id.unwrap_or(self.next_id);
        self.next_id = self.next_id.max(id + 1);
        let mut random = stream(self.settings.seed, Purpose::Spawn, id.into());
        let shape = state.shape.unwrap_or_else(|| self.environment.shapes.pick(&mut random));
        let appearance = state.appearance.unwrap_or_else(|| Appearance::random(&mut random));
        let rock = Rock { id, radius: state.radius, mass: state.mass.unwrap_or(self.mass(shape, state.radius)), shape };

        let mut pose = state.pose;
        let entity = match state.velocity.or(self.mutual.as_ref().map(|_| Velocity::default())) {
            Some(mut velocity) => {
                if let Some(ground) = &self.environment.ground {
                    let hull = self.environment.shapes.hull(shape);
                    rescue(hull, rock.radius, &mut pose, &mut velocity, ground, self.environment.material.friction);
                }
                world.spawn((
                    rock,
                    appearance,
                    pose,
                    Simplified,
                    velocity,
                    Motion::starting(pose, self.grid.key(pose.position, rock.radius)),
                ))
            }
            None => world.spawn((rock, appearance, pose, Dormant)),
        };
        self.grid.insert(entity, self.grid.key(pose.position, rock.radius), rock.radius, |other| world.contains(other));
        entity
    }

    fn mass(&self, shape: ShapeId, radius: f32) -> f32 {
        self.environment.shapes.hull(shape).volume() * radius.powi(3) * self.environment.material.density
    }

    /// Strews rocks, in parallel, clear of each other and of those that exist. On the ground, or
    /// with nothing to pull on them, they start at rest. It visits every rock, so it is for loading a level.
    #[instrument(skip_all)]
    pub fn scatter(&mut self, world: &mut World, scatter: &Scatter) -> Result<(), Error> {
        self.scatter_with_progress(world, scatter, |_| ())
    }

    /// `progress` gets the share of the work that is done.
    pub(crate) fn scatter_with_progress(
        &mut self,
        world: &mut World,
        scatter: &Scatter,
        progress: impl Fn(f32),
    ) -> Result<(), Error> {
        let (existing, first_id) = (count::<()>(world), self.next_id);
        check("rocks.count", scatter.count, 0..=MAX_ROCKS.saturating_sub(existing))?;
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
        let mut tiles = scatter.throw(self.environment.ground.as_ref(), discs, seed)?.into_iter().peekable();

        let is_held = self.environment.ground.is_some() || self.environment.gravity == 0.0;
        let rests = is_held && self.mutual.is_none();
        self.reserve_archetypes(world, scatter.count + existing, rests);
        while tiles.peek().is_some() {
            progress(0.3 + 0.6 * (self.next_id - first_id) as f32 / scatter.count.max(1) as f32);
            let discs: Vec<Disc> = tiles.by_ref().take(TILES_PER_BATCH).flatten().collect();
            let grow = |(disc, id): (Disc, u32)| {
                let Seed { pose, radius, shape, appearance } =
                    Seed::grow(disc, self.environment.ground.as_ref(), &self.environment.shapes, seed, id.into());
                (Rock { id, radius, mass: self.mass(shape, radius), shape }, appearance, pose)
            };
            let ids = self.next_id..self.next_id + discs.len() as u32;
            let rocks: Vec<_> = discs.into_par_iter().zip(ids.clone()).map(grow).collect();
            self.next_id = ids.end;
            if rests {
                world
                    .spawn_batch(rocks.into_iter().map(|(rock, appearance, pose)| (rock, appearance, pose, Dormant)))
                    .for_each(drop);
            } else {
                for (rock, appearance, pose) in rocks {
                    let velocity = central_mass.map_or(Velocity::default(), |mass| self.orbit(mass, pose));
                    world.spawn((
                        rock,
                        appearance,
                        pose,
                        Simplified,
                        velocity,
                        Motion::starting(pose, self.grid.key(pose.position, rock.radius)),
                    ));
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
        self.note_arrivals(world, (self.next_id - first_id) as usize, rests);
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
    fn reserve_archetypes(&mut self, world: &mut World, rocks: usize, rests: bool) {
        const HEADROOM: usize = 1 << 14;
        let (awake, pool) = (rocks.min(1 << 17) as u32, (self.settings.tiers.pool_size as usize).min(rocks) as u32);
        world.reserve::<(Rock, Appearance, Pose, Dormant)>(if rests { rocks + HEADROOM } else { 0 } as u32);
        world.reserve::<(Rock, Appearance, Pose, Simplified)>(awake);
        world.reserve::<(Rock, Appearance, Pose, Simplified, Velocity, Motion)>(if rests {
            awake
        } else {
            rocks as u32
        });
        world.reserve::<(Rock, Appearance, Pose, Full, BodyId)>(pool);
        world.reserve::<(Rock, Appearance, Pose, Full, BodyId, Velocity, Motion)>(pool);
        self.report.moved.reserve(awake as usize);
        self.tiers.bodies.reserve(pool as usize * 2);
    }

    /// Removes a rock, in any tier, and lets fall what it supported. Its body goes on the next tick.
    ///
    /// `World::despawn` is safe too, but leaves the rocks above where they are.
    pub fn despawn(&mut self, world: &mut World, entity: Entity) -> Result<(), Error> {
        let (&rock, &pose, motion) =
            world.query_one_mut::<(&Rock, &Pose, Option<&Motion>)>(entity).map_err(|_| Error::NotARock(entity))?;
        self.grid.remove(entity, motion.map_or(self.grid.key(pose.position, rock.radius), |motion| motion.cell));
        self.members.remove(entity);
        world.despawn(entity).map_err(|_| Error::NotARock(entity))?;
        self.rock_count -= 1;
        self.report.open().despawned.push(entity);

        let (shapes, within) = (&self.environment.shapes, 2.0 * touching_distance(rock.radius));
        let lay_on_it = |other: &Rock, its_pose: &Pose| {
            let gap = rock.solid(pose, shapes).gap(&other.solid(*its_pose, shapes), within);
            gap.is_some_and(|gap| could_bear(gap.direction, self.members.resting_body(other, its_pose).pull))
        };
        for other in self.select(world, pose.position, rock.radius + within, lay_on_it) {
            self.push(world, other, Velocity::default());
        }
        self.count(world);
        Ok(())
    }
}
