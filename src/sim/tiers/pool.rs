//! Who gets a body, decided without touching the world. Each observer has an equal share of the pool,
//! and the marked bodies have one between them. What one leaves unused goes to the others.

use std::cmp::Ordering;

use hecs::Entity;

use super::observers::Nearness;
use crate::{contact::with_room, sim::rock::Observer};

/// Metres by which a claim must be nearer than a holder's to take its body.
const HOLDER_MARGIN: f32 = 1.0;

/// The observers, and then the marked bodies.
const CLAIMANTS: usize = Observer::MAX + 1;

/// Why a rock wants a body.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Reason {
    /// Metres past the full radius of the observer with this index, so usually negative.
    Near(f32, u8),
    /// A marked body is about to hit it.
    Impact,
}

impl Reason {
    pub fn near(nearness: Nearness) -> Self {
        Self::Near(nearness.past_full, nearness.observer)
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Claim {
    pub entity: Entity,
    pub id: u32,
    pub reason: Reason,
    /// It has a body now.
    pub holder: bool,
}

impl Claim {
    fn claimant(&self) -> usize {
        match self.reason {
            Reason::Near(_, observer) => observer.into(),
            Reason::Impact => CLAIMANTS - 1,
        }
    }

    fn rank(&self, other: &Self) -> Ordering {
        let key = |claim: &Self| match claim.reason {
            Reason::Near(past, _) => (0, if claim.holder { past - HOLDER_MARGIN } else { past }),
            Reason::Impact => (1, if claim.holder { 0.0 } else { 1.0 }),
        };
        let (ours, theirs) = (key(self), key(other));
        ours.0.cmp(&theirs.0).then(ours.1.total_cmp(&theirs.1)).then(self.id.cmp(&other.id))
    }
}

/// The outcome of one round of claims.
pub(crate) struct Verdict {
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
            put_winners_first(claims, pool_size);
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

        let is_eligible = |claim: &&Claim| matches!(claim.reason, Reason::Near(past, _) if past < 0.0);
        self.denied = losers.iter().filter(|claim| !claim.holder).chain(&self.evict).filter(is_eligible).count();
    }
}

/// There are more claims than bodies.
fn put_winners_first(claims: &mut [Claim], pool_size: usize) {
    let mut wanted = [0; CLAIMANTS];
    claims.iter().for_each(|claim| wanted[claim.claimant()] += 1);
    claims.sort_unstable_by_key(Claim::claimant);
    let (mut start, mut winners) = (0, 0);
    for (wanted, share) in wanted.into_iter().zip(shares(&wanted, pool_size)) {
        if share < wanted {
            claims[start..start + wanted].select_nth_unstable_by(share, Claim::rank);
        }
        (0..share).for_each(|place| claims.swap(winners + place, start + place));
        (start, winners) = (start + wanted, winners + share);
    }
}

/// Deals bodies out evenly among those that want more. Odd ones go to the first.
fn shares(wanted: &[usize; CLAIMANTS], mut bodies: usize) -> [usize; CLAIMANTS] {
    let mut shares = [0; CLAIMANTS];
    while bodies > 0 {
        let unsatisfied = shares.iter().zip(wanted).filter(|(share, wanted)| share < wanted).count();
        let each = (bodies / unsatisfied).max(1);
        for (share, wanted) in shares.iter_mut().zip(wanted) {
            let given = each.min(wanted - *share).min(bodies);
            (*share, bodies) = (*share + given, bodies - given);
        }
    }
    shares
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
        assert_eq!(decide(&[(Reason::Near(-2.0, 0), true), (Reason::Near(-2.5, 0), false)], 1, 9), (vec![], vec![]));
        assert_eq!(decide(&[(Reason::Near(-2.0, 0), true), (Reason::Near(-3.5, 0), false)], 1, 9), (vec![1], vec![0]));
    }

    #[test]
    fn a_crowded_observer_leaves_the_others_their_shares() {
        let near = |observer, past| (Reason::Near(past, observer), false);
        let claims =
            [near(0, -9.0), near(0, -8.0), near(0, -7.0), near(0, -6.0), near(1, -1.0), (Reason::Impact, false)];
        assert_eq!(decide(&claims, 5, 9).0, [0, 1, 2, 4, 5]);
    }

    #[test]
    fn an_odd_body_goes_to_an_observer() {
        let claims = [(Reason::Impact, true), (Reason::Impact, false), (Reason::Near(-0.1, 0), false)];
        assert_eq!(decide(&claims, 1, 9), (vec![2], vec![0]));
    }

    #[test]
    fn no_holder_is_evicted_for_a_claim_that_the_budget_delays() {
        let claims = [
            (Reason::Near(2.0, 0), true),
            (Reason::Near(1.0, 0), true),
            (Reason::Near(-1.0, 0), false),
            (Reason::Near(-2.0, 0), false),
        ];
        assert_eq!(decide(&claims, 2, 1), (vec![3], vec![0]));
    }
}
