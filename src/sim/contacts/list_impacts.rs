//! Turns the solve's hard contacts into the report's impacts. Every tier's contacts are in that solve.

use hecs::World;
use tracing::instrument;

use super::Members;
use crate::{
    contact::{Hit, Progress, Slot, Work, cost, with_room},
    physics::Touch,
    sim::{Impact, ImpactSettings, Struck, rock::Rock},
};

/// A rock's id, and what it hit, in a form that sorts.
type Parties = (u32, Other);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Other {
    Ground,
    Rock(u32),
    Collider(u64),
}

pub(crate) struct ListImpacts {
    /// Those of far steps wait here for the next tick's list.
    found: Vec<(Parties, Impact)>,
    /// Scratch.
    hits: Vec<Hit>,
    /// Those of this tick and the two before. A backend may end an impact a step later than we predicted.
    recent: [Vec<Parties>; 3],
}

impl Default for ListImpacts {
    fn default() -> Self {
        Self { found: with_room(), hits: Vec::new(), recent: std::array::from_fn(|_| with_room()) }
    }
}

impl ListImpacts {
    /// `touches` are those behind the graph's outside contacts.
    #[instrument(name = "list_impacts", skip_all)]
    pub fn run(
        &mut self,
        world: &mut World,
        members: &Members,
        touches: &[Touch],
        settings: ImpactSettings,
        impacts: &mut Vec<Impact>,
    ) {
        let limit = settings.limit as usize;
        self.found.retain(|(_, impact)| {
            world.contains(impact.rock) && !matches!(impact.other, Struck::Rock(other) if !world.contains(other))
        });
        name_parties(world, members, touches, members.graph.hits(), &mut self.found);
        // The solve also lists slower hits, if they can break a rock.
        self.found.retain(|(_, impact)| impact.speed > settings.speed);
        // A face lands on several points, of which the hardest stands for all.
        self.found.sort_unstable_by(|a, b| a.0.cmp(&b.0).then(b.1.impulse.total_cmp(&a.1.impulse)));
        self.found.dedup_by(|(parties, point), (same, whole)| {
            if parties == same {
                (whole.impulse, whole.speed) = (whole.impulse + point.impulse, whole.speed.max(point.speed));
            }
            parties == same
        });

        self.recent.rotate_right(1);
        let [now, before @ ..] = &mut self.recent;
        now.clear();
        now.extend(self.found.iter().map(|&(parties, _)| parties));
        self.found.retain(|(parties, _)| before.iter().all(|earlier| earlier.binary_search(parties).is_err()));
        if self.found.len() > limit {
            self.found.select_nth_unstable_by(limit, |a, b| b.1.impulse.total_cmp(&a.1.impulse).then(a.0.cmp(&b.0)));
            self.found.truncate(limit);
            self.found.sort_unstable_by_key(|&(parties, _)| parties);
        }
        impacts.extend(self.found.drain(..).map(|(_, impact)| impact));
    }

    /// For an impact on a collider that was in no solve of ours.
    pub fn add_hooked(&mut self, world: &World, impact: Impact) {
        if let (Ok(rock), Struck::Collider(collider)) = (world.get::<&Rock>(impact.rock), impact.other) {
            self.found.push(((rock.id, Other::Collider(collider)), impact));
        }
    }

    /// After a far solve, keeps the points that could be among the next tick's `limit` hardest impacts.
    pub fn gather_hardest(
        &mut self,
        work: &mut Work,
        world: &mut World,
        members: &Members,
        touches: &[Touch],
        limit: u32,
    ) -> Progress {
        /// The most that a face lands on.
        const POINTS: usize = 4;
        work.unsized_pass(cost::LOOK, || {
            self.hits.extend(members.graph.hits());
            let (all, kept) = (self.hits.len(), POINTS * limit as usize);
            if all > kept {
                self.hits.select_nth_unstable_by(kept, |a, b| b.impulse.total_cmp(&a.impulse));
            }
            name_parties(world, members, touches, self.hits.iter().take(kept), &mut self.found);
            self.hits.clear();
            all
        })
    }
}

fn name_parties<'a>(
    world: &mut World,
    members: &Members,
    touches: &[Touch],
    hits: impl Iterator<Item = &'a Hit>,
    found: &mut Vec<(Parties, Impact)>,
) {
    let mut identify = |slot: Slot| {
        let entity = members.entity(slot)?;
        Some((world.query_one_mut::<&Rock>(entity).ok()?.id, entity))
    };
    for hit in hits {
        let Some((id, rock)) = identify(hit.bodies[1]) else { continue };
        let (point, normal, speed, impulse) = (hit.point, hit.normal, hit.speed, hit.impulse);
        let impact = |rock, other, normal| Impact { rock, other, point, normal, speed, impulse };
        let collider = hit.outside.map(|index| touches[index as usize].collider);
        found.push(match (collider, identify(hit.bodies[0])) {
            (Some(collider), _) => ((id, Other::Collider(collider)), impact(rock, Struck::Collider(collider), normal)),
            // The other rock was despawned while a far step was paused.
            (None, None) if members.entity(hit.bodies[0]).is_some() => continue,
            (None, None) => ((id, Other::Ground), impact(rock, Struck::Ground, normal)),
            (None, Some((its, other))) if id < its => {
                ((id, Other::Rock(its)), impact(rock, Struck::Rock(other), normal))
            }
            (None, Some((its, other))) => ((its, Other::Rock(id)), impact(other, Struck::Rock(rock), -normal)),
        });
    }
}
