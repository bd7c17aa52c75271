//! Adding, moving, saving and restoring rocks.

use glam::{Vec3, Vec3Swizzles};
use hecs::{Entity, World};

use crate::{
    error::Error,
    landscape::{Appearance, Choice, Disc, MAX_RADIUS, MAX_ROCKS, MIN_RADIUS, Pose, Purpose, Seed, stream},
    limits::check,
    physics::Velocity,
    sim::{
        Simulation,
        contacts::Members,
        rock::{Departure, Dormant, Ids, Motion, Presence, Rock, RockState, Simplified, Step, Stillness, count},
        simulation::Phase,
        stepping::rescue,
        supports::Support,
        tiers::moves,
    },
};

impl Simulation {
    /// A rock lying at rest on the ground at (x, z), ready for [`spawn`](Self::spawn). It does not
    /// avoid other rocks.
    pub fn seated(&self, x: f32, z: f32, radius: f32) -> Result<RockState, Error> {
        let ground =
            self.environment.ground.as_ref().ok_or_else(|| Error::invalid("a seated rock", "needs a ground"))?;
        ground.edge.check("position", Vec3::new(x, 0.0, z))?;
        check("radius", radius, MIN_RADIUS..=MAX_RADIUS)?;
        let place = u64::from(x.to_bits()) << 32 | u64::from(z.to_bits());
        let seed = Seed::grow(
            Disc { centre: Vec3::new(x, 0.0, z), radius },
            Some(ground),
            &self.environment.shapes,
            self.environment.shapes.choice(&[])?,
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

    /// Adds all of `rocks` or none, and returns their entities in the same order. The id of a rock
    /// that went through `World::despawn` costs a visit to every rock, to check that it is free.
    pub fn spawn_all(&mut self, world: &mut World, rocks: &[RockState]) -> Result<Vec<Entity>, Error> {
        self.check_world(world)?;
        self.follow_departures(world);
        check("the number of rocks", count::<()>(world) + rocks.len(), 0..=MAX_ROCKS)?;
        for rock in rocks {
            rock.validate()?;
            self.environment.shapes.check(rock.shape.unwrap_or_default())?;
            self.environment.ground.iter().try_for_each(|ground| ground.edge.check("position", rock.pose.position))?;
        }
        self.load_about(
            world,
            rocks.iter().map(|rock| [-rock.radius, rock.radius].map(|by| rock.pose.position.xz() + by)),
        )?;
        if let Some(ground) = &self.environment.ground {
            for position in rocks.iter().filter(|rock| rock.velocity.is_none()).map(|rock| rock.pose.position) {
                check("a resting rock's height", position.y, ground.height(position.x, position.z)..=1e9)?;
            }
        }
        let unnamed = rocks.iter().any(|rock| rock.shape.is_none());
        let choice = self.environment.shapes.choice(if unnamed { &[] } else { &[0] })?;
        self.reserve_ids(world, rocks)?;
        let entities: Vec<_> = rocks.iter().map(|rock| self.add(world, rock, choice)).collect();
        let first = self.report.open().spawned.len();
        self.report.spawned.extend(&entities);
        self.note_spawned(world, first);
        let any_rests = entities.iter().any(|&entity| world.satisfies::<&Dormant>(entity));
        self.arrivals.rocks.extend(&entities);
        self.note_arrivals(world, any_rests);
        Ok(entities)
    }

    pub(crate) fn note_arrivals(&mut self, world: &mut World, any_rests: bool) {
        self.population += 1;
        if any_rests {
            self.all_members().for_each(Members::look_again);
        }
        self.count(world);
    }

    fn reserve_ids(&mut self, world: &mut World, rocks: &[RockState]) -> Result<(), Error> {
        let mut ids: Vec<u32> = rocks.iter().filter_map(|rock| rock.id).collect();
        ids.sort_unstable();
        let mut taken = ids.windows(2).find(|pair| pair[0] == pair[1]).map(|pair| pair[0]);
        if self.regions.is_streamed() {
            // Its rock may be in a region that is not loaded.
            taken = taken.or(ids.iter().copied().find(|&id| self.ids.may_be_taken(id)));
        } else if taken.is_none() && ids.iter().any(|&id| self.ids.may_be_taken(id)) {
            taken = world.query_mut::<&Rock>().into_iter().map(|rock| rock.id).find(|id| ids.binary_search(id).is_ok());
        }
        if let Some(id) = taken {
            return Err(Error::invalid("id", format!("({id}) belongs to another rock")));
        }
        let next = ids.last().map_or(0, |highest| highest + 1).max(self.ids.next());
        check("the next id", next as usize + rocks.len() - ids.len(), 0..=Ids::FIRST_TRANSIENT as usize)?;
        self.ids.reserve_below(next);
        Ok(())
    }

    fn add(&mut self, world: &mut World, state: &RockState, choice: Choice) -> Entity {
        let id = state.id.unwrap_or(self.ids.next());
        self.ids.take(id..id + 1);
        let mut random = stream(self.settings.seed, Purpose::Spawn, id.into());
        let shape = state.shape.unwrap_or_else(|| choice.pick(&mut random));
        let appearance = state.appearance.unwrap_or_else(|| Appearance::random(&mut random));
        let mut rock = Rock::new(id, shape, state.radius, &self.environment);
        rock.mass = state.mass.unwrap_or(rock.mass);

        let mut pose = state.pose;
        let mut velocity = state.velocity.or(self.mutual.as_ref().map(|_| Velocity::default()));
        if let Some(velocity) = &mut velocity {
            rescue(&rock, &mut pose, velocity, &self.environment);
        }
        let entity = self.insert(world, (rock, appearance, pose), velocity);
        self.grid.insert(entity, pose.position, rock.radius);
        if velocity.is_none() && !rock.is_anchored {
            self.unrecorded.rocks.push(entity);
        }
        entity
    }

    /// Makes a rock's entity, which the grid has yet to learn of.
    pub(crate) fn insert(
        &self,
        world: &mut World,
        (rock, appearance, pose): (Rock, Appearance, Pose),
        velocity: Option<Velocity>,
    ) -> Entity {
        let presence = self.register.sign_in(pose.position, rock.radius);
        let Some(velocity) = velocity.filter(|_| !rock.is_anchored) else {
            return world.spawn((rock, appearance, pose, presence, Dormant));
        };
        let mut motion = Motion::starting(pose, self.grid.key(pose.position, rock.radius), Stillness::at(pose));
        if self.phase == Phase::BetweenHalves {
            motion.step = Step::Waits;
        }
        world.spawn((rock, appearance, pose, presence, Simplified, velocity, motion))
    }

    /// Puts a rock somewhere else, with this velocity, and lets fall what it supported. Call it
    /// before each tick to carry a rock. An anchored one is refused.
    pub fn move_rock(&mut self, world: &mut World, entity: Entity, to: Pose, velocity: Velocity) -> Result<(), Error> {
        RockState { pose: to, velocity: Some(velocity), ..RockState::new(Vec3::ZERO, 1.0) }.validate()?;
        let rock = world.query_one_mut::<&Rock>(entity).map_err(|_| Error::NotARock(entity))?;
        if rock.is_anchored {
            return Err(Error::invalid("an anchored rock", "cannot be moved"));
        }
        let place = self.environment.ground.as_ref().map_or(to.position, |ground| ground.edge.clamp(to.position, 0.0));
        self.load_about(world, [[place.xz(); 2]])?;
        self.relocate(world, entity, Pose { rotation: to.rotation.normalize(), ..to });
        if let Ok((its, motion)) = world.query_one_mut::<(&mut Velocity, &mut Motion)>(entity) {
            *its = velocity;
            motion.stillness.forget_resting_pose();
        }
        self.count(world);
        Ok(())
    }

    /// Ends a rock's rest, puts it at a pose within the world, and lets fall what it supported.
    pub(crate) fn relocate(&mut self, world: &mut World, entity: Entity, to: Pose) {
        self.push(world, entity, Velocity::default());
        if world.query_one_mut::<&Pose>(entity).is_ok_and(|pose| *pose != to) {
            self.far.note_departure(entity);
            moves::hasten(world, entity);
        }
        if let Ok((&rock, pose, velocity, motion, presence)) =
            world.query_one_mut::<(&Rock, &mut Pose, &mut Velocity, &mut Motion, &mut Presence)>(entity)
            && *pose != to
        {
            self.unrecorded.vacate(Departure { position: pose.position, radius: rock.radius });
            self.departed.extend(motion.slot);
            *pose = to;
            motion.stillness.forget_resting_pose();
            rescue(&rock, pose, velocity, &self.environment);
            (motion.previous, motion.is_placed, presence.position) = (*pose, true, pose.position);
            if self.phase == Phase::BetweenHalves {
                motion.step = Step::Waits;
            }
            motion.refile(&mut self.grid, entity, &rock, pose.position);
            self.release(world, Support::Rock(entity));
        }
    }
}
