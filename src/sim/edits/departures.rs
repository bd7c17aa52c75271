//! Removing rocks, by whichever call.

use glam::Vec3Swizzles;
use hecs::{Entity, World};
use rustc_hash::FxHashSet;

use crate::{
    error::Error,
    landscape::Pose,
    sim::{
        Simulation,
        rock::{Departure, Generated, Motion, Presence, Rock, count, key_of},
        supports::Support,
    },
};

impl Simulation {
    /// Removes a rock, in any tier, and lets fall what it supported. Its body goes on the next tick.
    ///
    /// `World::despawn` and `World::clear` do the same, from the next tick or spawn on.
    pub fn despawn(&mut self, world: &mut World, entity: Entity) -> Result<(), Error> {
        self.check_world(world)?;
        let (&rock, &pose, motion, presence, generated) = world
            .query_one_mut::<(&Rock, &Pose, Option<&Motion>, &mut Presence, Option<&Generated>)>(entity)
            .map_err(|_| Error::NotARock(entity))?;
        presence.sign_out();
        self.report.rests.ended.extend(motion.is_none().then_some((key_of(&rock, generated), pose.position)));
        self.grid.remove(entity, motion.map_or(self.grid.key(pose.position, rock.radius), |motion| motion.cell));
        world.despawn(entity).map_err(|_| Error::NotARock(entity))?;
        self.forget(world, entity);
        self.ids.free(rock.id);
        self.unrecorded.vacate(Departure { position: pose.position, radius: rock.radius });
        self.count(world);
        Ok(())
    }

    /// Refuses a world that holds the rocks of another simulation. The two are never mixed, so one rock tells.
    pub(crate) fn check_world(&self, world: &mut World) -> Result<(), Error> {
        match world.query_mut::<&Presence>().into_iter().next() {
            Some(presence) if !self.register.has(presence) => Err(Error::invalid(
                "the world",
                "holds the rocks of another Simulation: despawn them, or use another world",
            )),
            _ => Ok(()),
        }
    }

    /// Deals with the rocks that have left through hecs. It costs the grid cells that they were in.
    pub(crate) fn follow_departures(&mut self, world: &mut World) {
        let departures = self.register.take_departures();
        if departures.is_empty() {
            return;
        }
        let cells: FxHashSet<_> = departures.iter().map(|gone| self.grid.key(gone.position, gone.radius)).collect();
        let mut gone = Vec::with_capacity(departures.len());
        for cell in cells {
            let first = gone.len();
            gone.extend(self.grid.members(cell).iter().filter(|&&entity| !world.satisfies::<&Rock>(entity)));
            gone[first..].iter().for_each(|&entity| self.grid.remove(entity, cell));
        }
        gone.sort_unstable();
        gone.iter().for_each(|&entity| self.forget(world, entity));
        for departure in departures {
            self.unrecorded.vacate(departure);
            // Its key went with it.
            self.rewrite_regions([departure.position.xz(); 2]);
        }

        if count::<()>(world) == 0 {
            pass_over(world, &gone);
        }
        self.count(world);
    }

    fn forget(&mut self, world: &mut World, entity: Entity) {
        self.departed.extend(self.members.moving_slot(entity));
        self.far.note_departure(entity);
        self.members.remove(entity);
        self.wake(world, entity);
        self.release(world, Support::Rock(entity));
        self.tiers.holdings.forget(entity);
        self.report.open().despawned.push(entity);
    }
}

/// After `World::clear`, hecs gives out the same entities again. A new rock would then be taken for one
/// that has `gone`, by us and by whoever reads the report. So those are used up first.
fn pass_over(world: &mut World, gone: &[Entity]) {
    const NEXT_GENERATION: u64 = 1 << 32;
    let slots = gone.iter().map(|entity| entity.id() as usize + 1).max().unwrap_or(0);
    loop {
        let spare: Vec<Entity> = world.spawn_batch((0..slots).map(|_| ())).collect();
        spare.iter().rev().for_each(|&entity| _ = world.despawn(entity));
        let comes_again = |entity: &Entity| {
            Entity::from_bits(entity.to_bits().get().wrapping_add(NEXT_GENERATION))
                .is_some_and(|next| gone.binary_search(&next).is_ok())
        };
        if !spare.iter().any(comes_again) {
            return;
        }
    }
}
