//! Puts rocks to sleep, by the rules of `sleep`.

use hecs::{Entity, World};
use tracing::info_span;

use crate::{
    contact::{Progress, Slot, Work, cost, touching_distance, with_room},
    landscape::Pose,
    physics::{BodyId, Environment, FullTierBackend},
    sim::{
        TickReport,
        contacts::Members,
        grid::Grid,
        rock::{Lookup, Motion, MovingRock, Presence, Readiness, Rock, sift},
        supports::{Islands, LevelLink, Supports, Verdict},
        tiers::moves,
    },
};

/// A rock that falls asleep in this tick.
#[derive(Clone, Copy)]
pub(crate) struct Sleeper {
    pub rock: Entity,
    /// `None` if it was stepped with no solve.
    pub slot: Option<Slot>,
    /// The tick before which it counts as part of a heap, if it is in one.
    pub heap_until: Option<u64>,
    /// Names its island, if that is small.
    pub island: Option<usize>,
}

pub(crate) struct Settle {
    /// The rocks that could sleep, with their ids.
    pub still: Vec<(u32, Entity)>,
    islands: Islands,
    motions: Lookup<&'static mut Motion>,
    /// In the order of `still`.
    pub sleepers: Vec<Sleeper>,
}

impl Default for Settle {
    fn default() -> Self {
        Self {
            still: Vec::with_capacity(1024),
            islands: Islands::default(),
            motions: Lookup::default(),
            sleepers: with_room(),
        }
    }
}

impl Settle {
    /// Of the near rocks.
    pub fn find_still(&mut self, world: &mut World) {
        self.still.clear();
        sift(world, &mut self.still, |MovingRock { motion, .. }| motion.stillness.readiness > Readiness::Moving);
    }

    /// Lists the still rocks that fall asleep, and stirs the parked bodies on which rocks move.
    pub fn choose(
        &mut self,
        work: &mut Work,
        world: &mut World,
        members: &mut Members,
        level: &[LevelLink],
        supports: &mut Supports,
    ) -> Progress {
        let Self { still, islands, motions, sleepers } = self;
        let on_parked = level.iter().filter(|link| !link.is_moving).filter_map(|link| Some((link.body?, link.rock)));
        work.once(0.0, || sleepers.clear())?;
        work.stage(|work| {
            if still.is_empty() && on_parked.clone().next().is_none() {
                return Ok(());
            }
            let (_span, mut motions) = (info_span!("find_islands").entered(), motions.view(world));
            islands.build(work, &members.graph, level)?;
            // While a far step was paused, a rock may have been pushed or have left.
            let group = members.group;
            let is_still =
                |motion: &&mut Motion| motion.group == group && motion.stillness.readiness > Readiness::Moving;
            work.spread(still.len(), cost::LOOK, |due| {
                for &(_, rock) in &still[due] {
                    if let Some(Motion { slot: Some(slot), stillness, .. }) = motions.get_mut(rock).filter(is_still) {
                        islands.count(*slot, stillness.readiness, stillness.has_footing);
                    }
                }
            })?;
            islands.find_heaps(work, |slot| members.heap_until(slot, supports).map_or(0, |end| end - supports.tick))?;
            supports.stirred.extend(on_parked.filter(|&(_, rock)| islands.is_restless(rock)).map(|(body, _)| body));

            work.spread(still.len(), cost::LOOK, |due| {
                for &(_, rock) in &still[due] {
                    let Some(Motion { slot, stillness, .. }) = motions.get_mut(rock).filter(is_still) else { continue };
                    let verdict = match *slot {
                        Some(slot) => islands.verdict(slot, stillness.has_footing, supports.tick),
                        None if stillness.readiness == Readiness::Balanced && stillness.has_footing => {
                            Verdict::Sleeps { heap_until: None }
                        }
                        None => Verdict::StaysAwake,
                    };
                    match verdict {
                        Verdict::StaysAwake => stillness.is_on_trial = true,
                        Verdict::WaitsForIsland => stillness.wait_for_island(),
                        Verdict::Sleeps { heap_until } => {
                            let island = slot.filter(|_| heap_until.is_none()).map(|slot| islands.root(slot));
                            sleepers.push(Sleeper { rock, slot: *slot, heap_until, island });
                        }
                    }
                }
            })
        })
    }

    /// Then makes them immovable.
    pub fn bring_to_rest(
        sleepers: &[Sleeper],
        world: &mut World,
        backend: &mut impl FullTierBackend,
        members: &mut Members,
        grid: &mut Grid,
        environment: &Environment,
        report: &mut TickReport,
    ) {
        type Parts<'a> = (&'a Rock, &'a mut Pose, &'a mut Motion, &'a mut Presence, Option<&'a BodyId>);
        for &Sleeper { rock: entity, .. } in sleepers {
            let Ok((rock, pose, motion, presence, body)) = world.query_one_mut::<Parts>(entity) else { continue };
            let stepped = std::mem::replace(pose, motion.stillness.resting_pose(*pose, rock.radius));
            if let Some(&body) = body {
                // A backend's solver leaves a wedged body deep in the ground.
                let hull = environment.shapes.hull(rock.shape);
                let depth =
                    environment.ground.as_ref().map_or(0.0, |ground| -hull.clearance(*pose, rock.radius, ground));
                if depth > touching_distance(rock.radius).max(0.01) {
                    pose.position.y += depth;
                }
                if *pose != stepped {
                    backend.place(body, *pose);
                }
                backend.fix(body);
            }
            presence.position = pose.position;
            motion.refile(grid, entity, rock, pose.position);
            members.rest(entity, rock, pose);
            moves::settle(world, entity, report);
        }
    }
}
