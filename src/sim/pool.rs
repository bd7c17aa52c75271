//! Who gets a body: a ranked list of claims, decided without touching the world.

use std::cmp::Ordering;

use hecs::Entity;

use crate::contact::with_room;

/// Metres by which a claim must be nearer than a holder's to take its body.
const HOLDER_MARGIN: f32 = 1.0;

/// Why a rock wants a body, best reason first.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Reason {
    /// Metres past the full radius, so usually negative.
    Near(f32),
    /// It is about to meet something of the caller's.
    Impact,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Claim {
    pub entity: Entity,
    pub id: u32,
    pub reason: Reason,
    /// It has a body now.
    pub holder: bool,
}

impl Claim {
    fn rank(&self, other: &Self) -> Ordering {
        let key = |claim: &Self| match claim.reason {
            Reason::Near(past) => (0, if claim.holder { past - HOLDER_MARGIN } else { past }),
            Reason::Impact => (1, if claim.holder { 0.0 } else { 1.0 }),
        };
        let (ours, theirs) = (key(self), key(other));
        ours.0.cmp(&theirs.0).then(ours.1.total_cmp(&theirs.1)).then(self.id.cmp(&other.id))
    }
}

/// The outcome of one round of claims.
pub(super) struct Verdict {
    pub promote: Vec<Claim>,
    pub evict: Vec<Claim>,
    /// Claims by distance that the pool has no room for.
    pub denied: usize,
}

impl Default for Verdict {
    fn default() -> Self {
        Self { promote: with_room(), evict: with_room(), denied: 0 }
    }
}

impl Verdict {
    /// Grants at most `budget` new bodies, and evicts only as many holders as those need.
    pub fn decide(&mut self, claims: &mut [Claim], pool_size: usize, budget: usize) {
        if claims.len() > pool_size {
            claims.select_nth_unstable_by(pool_size, Claim::rank);
        }
        let (winners, losers) = claims.split_at(pool_size.min(claims.len()));
        self.promote.clear();
        self.promote.extend(winners.iter().filter(|claim| !claim.holder));
        let waiting = self.promote.len().saturating_sub(budget);
        self.promote.sort_unstable_by(Claim::rank);
        self.promote.truncate(budget);

        self.evict.clear();
        self.evict.extend(losers.iter().filter(|claim| claim.holder));
        self.evict.sort_unstable_by(|a, b| b.rank(a));
        self.evict.truncate(self.evict.len().saturating_sub(waiting));

        let is_eligible = |claim: &&Claim| matches!(claim.reason, Reason::Near(past) if past < 0.0);
        self.denied = losers.iter().filter(|claim| !claim.holder).chain(&self.evict).filter(is_eligible).count();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn decide(claims: &[(Reason, bool)], pool_size: usize, budget: usize) -> (Vec<u32>, Vec<u32>) {
        let mut claims: Vec<_> = claims
            .iter()
            .zip(0..)
            .map(|(&(reason, holder), id)| Claim { entity: Entity::DANGLING, id, reason, holder })
            .collect();
        let mut verdict = Verdict::default();
        verdict.decide(&mut claims, pool_size, budget);
        let ids = |claims: &[Claim]| claims.iter().map(|claim| claim.id).collect();
        (ids(&verdict.promote), ids(&verdict.evict))
    }

    #[test]
    fn a_holder_keeps_its_body_against_a_claim_that_is_barely_better() {
        assert_eq!(decide(&[(Reason::Near(-2.0), true), (Reason::Near(-2.5), false)], 1, 9), (vec![], vec![]));
        assert_eq!(decide(&[(Reason::Near(-2.0), true), (Reason::Near(-3.5), false)], 1, 9), (vec![1], vec![0]));
    }

    #[test]
    fn nearness_beats_impact() {
        let claims = [(Reason::Impact, true), (Reason::Impact, false), (Reason::Near(-0.1), false)];
        assert_eq!(decide(&claims, 1, 9), (vec![2], vec![0]));
    }

    #[test]
    fn no_holder_is_evicted_for_a_claim_that_the_budget_delays() {
        let claims = [
            (Reason::Near(2.0), true),
            (Reason::Near(1.0), true),
            (Reason::Near(-1.0), false),
            (Reason::Near(-2.0), false),
        ];
        assert_eq!(decide(&claims, 2, 1), (vec![3], vec![0]));
    }
}
