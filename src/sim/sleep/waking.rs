//! Ends the rest of the rocks that a change disturbs.

use hecs::{Entity, World};
use tracing::instrument;

use crate::{
    contact::{Slot, Work},
    physics::{Impulse, LevelBackend, Reaction},
    sim::{
        Simulation,
        rock::{Motion, Neighbour, Step, has_shifted},
        simulation::Phase,
        supports::{Fate, Support},
        tiers::moves,
    },
};

impl Simulation {
    /// Wakes a rock with its island, or alone if it is in a heap. The rock itself may be gone.
    pub(crate) fn wake(&mut self, world: &mut World, rock: Entity) {
        if !world.satisfies::<&Motion>(rock) {
            self.supports.wake(rock);
            self.start_woken(world);
        }
    }

    /// Wakes what lies on a support that has changed.
    pub(crate) fn release(&mut self, world: &mut World, support: Support) {
        self.supports.release(support);
        self.start_woken(world);
    }

    fn start_woken(&mut self, world: &mut World) {
        while let Some(rock) = self.supports.next_woken() {
            if moves::start(world, rock, &self.grid, &mut self.report)
                && self.phase == Phase::BetweenHalves
                && let Ok(motion) = world.query_one_mut::<&mut Motion>(rock)
            {
                motion.step = Step::Waits;
            }
        }
    }

    /// Wakes what lies on a moving rock that has shifted, and the caller's bodies whose load has changed.
    #[instrument(skip_all)]
    pub(crate) fn follow_supports(&mut self, world: &mut World, level: &mut impl LevelBackend) {
        self.restart_beside_departed(world);
        let rocks = self.stages.lookup.rocks(world);
        self.supports.follow(|rock, from| match rocks.get(rock) {
            Some(Neighbour { rock, pose, .. }) if has_shifted(*pose, from, rock.radius) => Fate::Shifted,
            Some(Neighbour { motion: Some(_), .. }) => Fate::Moving,
            _ => Fate::Asleep,
        });
        self.start_woken(world);

        let (bodies, none) = (&mut self.supports.stirred, Impulse::default());
        bodies.sort_unstable();
        bodies.dedup();
        for body in bodies.drain(..) {
            level.resist(body, Reaction { before: none, steady: none, after: none, wakes: true });
        }
    }

    /// Stirs the rocks and the caller's bodies that a near rock touched before it was taken away.
    pub(crate) fn restart_beside_departed(&mut self, world: &mut World) {
        if self.departed.is_empty() {
            return;
        }
        Work::unlimited(|work| self.members.restart_beside(work, world, &mut self.departed));
        let has_departed = |slot: &Slot| self.departed.binary_search(slot).is_ok();
        let on_level = self.stages.touch_level.links().iter().filter(|link| has_departed(&link.rock));
        self.supports.stirred.extend(on_level.filter_map(|link| link.body));
        self.departed.clear();
    }
}
