//! Shares a tick's budget among the groups, and steps them.

use hecs::World;
use tracing::instrument;

use super::{
    Far,
    group::{Context, Group},
};
use crate::{physics::FullTierBackend, sim::Simulation};

/// A group counts as at most this many times as far as the nearest, so that none stands still.
const FARTHEST: f32 = 8.0;

impl Simulation {
    /// One stage: spends what is left of [`TierSettings::motion_budget`](crate::TierSettings::motion_budget) on the
    /// [`Slowed`](crate::Slowed) rocks. Run [`settle`](Self::settle) first.
    #[instrument(skip_all)]
    pub fn step_far(&mut self, world: &mut World, backend: &mut impl FullTierBackend) {
        let (mut groups, mut left) = (std::mem::take(&mut self.far.groups), self.far.allowance);
        let (mut context, Far { news_for_near, .. }) = self.far_context(world, backend);
        groups.sort_unstable_by(|a, b| a.distance.total_cmp(&b.distance).then(a.id().cmp(&b.id())));
        let (budget, near_changes) = (left, [context.report.started.len(), context.report.settled.len()]);

        // Paces are inversely as the distances. What a group cannot use goes to those behind it.
        let nearest = groups.first().map_or(1.0, |group| group.distance.min(f32::MAX));
        let claim = |group: &Group| group.load() / f64::from((group.distance / nearest).min(FARTHEST));
        let mut heard = [0, 0];
        for index in 0..groups.len() {
            heard = pass_on_news(&mut groups, &context, heard);
            let share = left * claim(&groups[index]) / groups[index..].iter().map(claim).sum::<f64>();
            let group = &mut groups[index];
            if share > 0.0 {
                group.pace = (share / group.load()).min(1.0) as f32;
                left -= share - group.advance(share, &mut context);
            }
        }
        pass_on_news(&mut groups, &context, heard);
        let report = context.report;
        news_for_near.extend(report.started[near_changes[0]..].iter().chain(&report.settled[near_changes[1]..]));

        groups.retain(|group| group.rocks() > 0);
        report.steps.far += (budget - left) as usize;
        report.steps.slowest_pace = groups.iter().map(|group| group.pace).fold(1.0, f32::min);
        (self.far.groups, self.far.allowance) = (groups, 0.0);
    }

    pub(super) fn far_context<'a, B>(
        &'a mut self,
        world: &'a mut World,
        backend: &'a mut B,
    ) -> (Context<'a, B>, &'a mut Far) {
        let context = Context {
            world,
            backend,
            environment: &self.environment,
            settings: &self.settings,
            grid: &mut self.grid,
            supports: &mut self.supports,
            shown: &mut self.tiers.holdings.shown,
            impacts: &mut self.stages.list_impacts,
            breaking: &mut self.breaking,
            report: self.report.open(),
            tick: self.ticks,
        };
        (context, &mut self.far)
    }
}

/// Tells every group of the rocks that have started or settled. It takes and returns how many of each they know of.
fn pass_on_news<B>(groups: &mut [Group], context: &Context<B>, heard: [usize; 2]) -> [usize; 2] {
    let (started, settled) = (&context.report.started, &context.report.settled);
    groups.iter_mut().for_each(|group| group.news.extend(started[heard[0]..].iter().chain(&settled[heard[1]..])));
    [started.len(), settled.len()]
}
