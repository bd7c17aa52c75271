//! Brings rocks to rest, by the rule of `rest.rs`.

use hecs::{Entity, World};

use super::batches::{MovingRock, sift};
use crate::{
    contact::{Graph, Outcome, touching_distance, with_room},
    landscape::Pose,
    physics::{BodyId, Environment, FullTierBackend},
    sim::{Motion, Rock, TickReport, members::Members, moves, rest::Support},
};

/// In touching distances: an overlap from which a rock counts as inside another.
const EMBEDDED: f32 = 10.0;

/// Updates a rock's progress towards rest after its step, in either tier.
#[inline]
pub(super) fn note_step(
    rock: &Rock,
    pose: &Pose,
    motion: &mut Motion,
    graph: &Graph,
    environment: &Environment,
    settle_speed: f32,
    has_footing_in_backend: bool,
) {
    let Outcome { has_footing, overlap, solver_mass, .. } =
        motion.slot.map(|slot| graph.outcome(slot)).unwrap_or_default();
    let (pull, overlaps) = (environment.gravity * motion.immersion.weight(), overlap > 1.0);
    motion.stillness.advance(*pose, rock.radius, settle_speed, environment.timestep);
    motion.stillness.support = if pull == 0.0 && !overlaps {
        Support::Unneeded
    } else if motion.immersion.is_afloat() && !overlaps {
        Support::Water
    } else if has_footing || has_footing_in_backend {
        Support::Solid { pull, overlaps }
    } else {
        Support::None
    };
    (motion.is_new, motion.is_embedded, motion.solver_mass) = (false, overlap > EMBEDDED, solver_mass);
}

pub(in crate::sim) struct Settle {
    still: Vec<(u32, Entity)>,
}

impl Default for Settle {
    fn default() -> Self {
        Self { still: with_room() }
    }
}

impl Settle {
    pub fn run(
        &mut self,
        world: &mut World,
        backend: &mut impl FullTierBackend,
        members: &mut Members,
        environment: &Environment,
        settle_speed: f32,
        report: &mut TickReport,
    ) {
        sift(world, &mut self.still, |MovingRock { rock, velocity, motion, .. }| {
            motion.stillness.may_rest(velocity, rock.radius, settle_speed)
        });
        for (_, entity) in self.still.drain(..) {
            let Ok((rock, pose, motion, body)) =
                world.query_one_mut::<(&Rock, &mut Pose, &Motion, Option<&BodyId>)>(entity)
            else {
                continue;
            };
            if let Some(&body) = body {
                // A backend's solver leaves a wedged body deep in the ground.
                let hull = environment.shapes.hull(rock.shape);
                let depth =
                    environment.ground.as_ref().map_or(0.0, |ground| -hull.clearance(*pose, rock.radius, ground));
                if depth > touching_distance(rock.radius).max(0.01) {
                    pose.position.y += depth;
                    backend.place(body, *pose);
                }
                backend.fix(body);
            }
            let leans = motion.slot.is_some_and(|slot| members.graph.outcome(slot).leans);
            members.rest(entity, rock, pose, leans);
            moves::settle(world, entity, report);
        }
    }
}
