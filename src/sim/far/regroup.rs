//! Decides which graph steps each moving rock.
//!
//! Patches that overlap make a cluster, whose rocks can reach each other and so must be stepped together.
//! A cluster is near if an observer is, or something of the caller's that moves.

use glam::Vec3;
use hecs::{Entity, Satisfies, Without, World};
use tracing::instrument;

use super::{
    Far,
    clusters::{Cluster, Piece, Regroup},
    footprint::{Bounds, Patch, zone_of},
    group::Group,
};
use crate::{
    contact::cost,
    landscape::Pose,
    physics::{FullTierBackend, Velocity, Visitor},
    sim::{
        Simulation, Steps,
        rock::{Full, GroupId, Motion, Rock, Slowed, count},
        tiers::moves,
    },
};

/// The fewest rocks of a cluster that gets a group of its own. Smaller ones at about one distance share a group.
const LARGE: usize = 256;
/// With so many groups, large clusters share too.
const MOST_GROUPS: usize = 16;
/// Ticks of a visitor's travel for which the rocks ahead of it are near.
const VISITOR_LEAD: f32 = 3.0;

impl Simulation {
    /// Steps of far rocks in a tick. Under mutual gravity every rock acts on every other, so none is far.
    pub(super) fn motion_budget(&self) -> Option<usize> {
        Some(self.settings.tiers.motion_budget as usize).filter(|&budget| budget > 0 && self.mutual.is_none())
    }

    /// Call it once all that wakes before the solve has woken.
    #[instrument(skip_all)]
    pub(crate) fn regroup(&mut self, world: &mut World, backend: &mut impl FullTierBackend) {
        let budget = self.motion_budget();
        self.far.allowance = budget.map_or(f64::INFINITY, |budget| budget as f64);
        self.report.steps = Steps::default();
        if !self.far.starts.is_empty() {
            self.start_some(world);
        }
        if budget.is_some() || !self.far.groups.is_empty() {
            let mut regroup = std::mem::take(&mut self.far.regroup);
            self.list_pieces(&mut regroup, world, backend);
            regroup.join_overlapping();
            self.judge_clusters(&mut regroup, budget);
            regroup.list_near_rocks_to_slow(world);
            self.move_slowed_rocks(&mut regroup, world, backend);
            self.slow_near_rocks(&regroup.to_slow, world, backend);
            self.far.regroup = regroup;
        }
        for rock in self.far.news_for_near.drain(..) {
            self.members.refresh(world, &self.grid, rock);
        }
        self.far.allowance = if budget.is_some() { self.far.allowance.max(0.0) } else { 0.0 };
        // The far rocks that fit the budget are stepped with the near ones.
        self.report.steps.near =
            (count::<&Motion>(world) - count::<&Slowed>(world)).saturating_sub(self.report.steps.far);
        self.report.steps.far = budget.unwrap_or(0) - self.far.allowance as usize;
    }

    fn list_pieces(&mut self, regroup: &mut Regroup, world: &mut World, level: &impl FullTierBackend) {
        let (Regroup { near, visitors, live_points, pieces, .. }, timestep) = (regroup, self.environment.timestep);
        near.clear();
        live_points.clear();
        for (rock, pose, velocity, has_body) in
            world.query_mut::<Without<(&Rock, &Pose, &Velocity, Satisfies<&Full>), &Slowed>>()
        {
            near.add(rock, pose, velocity, timestep);
            // An observer makes most bodies near anyway.
            if has_body && !self.observers.keep_awake(pose.position, 0.0) {
                live_points.push(pose.position);
            }
        }
        live_points.extend(self.stages.touch_level.live_rocks());
        self.far.groups.iter_mut().for_each(|group| live_points.append(&mut group.live_points));
        live_points.sort_unstable_by_key(|&point| zone_of(point).to_array());
        level.visitors(visitors);

        pieces.clear();
        let piece = |patch, source| Piece { patch, source, parent: 0 };
        for (zone, Patch { bounds, rocks }) in near.patches() {
            let bounds = bounds.widened(self.settings.tiers.hysteresis);
            pieces.push(piece(Patch { bounds, rocks }, Some((GroupId::NEAR, zone))));
        }
        for group in &self.far.groups {
            pieces.extend(group.footprint.patches().map(|(zone, patch)| piece(patch, Some((group.id(), zone)))));
        }
        let ahead = |visitor: Visitor| {
            Bounds::reach(visitor.centre, visitor.radius, visitor.velocity.linear.length() * VISITOR_LEAD * timestep)
        };
        let on_level = live_points.chunk_by(|a, b| zone_of(*a) == zone_of(*b)).map(Bounds::of_points);
        let anchors = visitors.drain(..).map(ahead).chain(on_level);
        pieces.extend(anchors.map(|bounds| piece(Patch { bounds, rocks: 0 }, None)));
    }

    /// Gives each cluster its owner.
    fn judge_clusters(&mut self, Regroup { pieces, clusters, .. }: &mut Regroup, budget: Option<usize>) {
        let blank = Cluster { is_near: budget.is_none(), distance: f32::INFINITY, rocks: 0, owner: (0, GroupId::NEAR) };
        clusters.clear();
        clusters.resize(pieces.len(), blank);
        for &Piece { patch: Patch { bounds, rocks }, source, parent } in &*pieces {
            let (cluster, distance) = (&mut clusters[parent], |observer: Vec3| bounds.distance(observer));
            let past = self.observers.nearness(self.observers.all(), distance).past_simplified;
            cluster.is_near |= past < 0.0 || source.is_none();
            cluster.distance = cluster.distance.min((past + self.settings.tiers.simplified_radius).max(1.0));
            cluster.rocks += rocks;
            if let Some(group) = source.and_then(|(id, _)| self.far.groups.iter().find(|group| group.id() == id)) {
                cluster.owner = cluster.owner.max((group.rocks(), group.id()));
            }
        }
        clusters.iter_mut().filter(|cluster| cluster.is_near).for_each(|cluster| cluster.owner = blank.owner);

        self.far.groups.iter_mut().for_each(|group| group.distance = f32::INFINITY);
        for cluster in &*clusters {
            if let Some(group) = self.far.groups.iter_mut().find(|group| group.id() == cluster.owner.1) {
                group.distance = group.distance.min(cluster.distance);
            }
        }
        let far: usize = clusters.iter().filter(|cluster| !cluster.is_near).map(|cluster| cluster.rocks).sum();
        let is_over_budget = budget.is_some_and(|budget| far > budget) || !self.far.starts.is_empty();
        for cluster in clusters.iter_mut().filter(|cluster| !cluster.is_near && cluster.rocks > 0) {
            match cluster.owner.1 {
                GroupId::NEAR if is_over_budget => cluster.owner.1 = self.group_for(cluster),
                GroupId::NEAR => self.report.steps.far += cluster.rocks,
                _ => {}
            }
        }
        self.far.allowance -= self.report.steps.far as f64;
    }

    fn group_for(&mut self, cluster: &Cluster) -> GroupId {
        let Far { groups, last_id, .. } = &mut self.far;
        // The ratio of two distances, where those from no observer are equal.
        let apart =
            |group: &&Group| (group.distance / cluster.distance).max(cluster.distance / group.distance).max(1.0);
        let is_alike = |group: &&Group| cluster.rocks < LARGE && apart(group) < 2.0;
        let shared = groups.iter().filter(|group| is_alike(group) || groups.len() >= MOST_GROUPS);
        if let Some(group) = shared.min_by(|a, b| apart(a).total_cmp(&apart(b))) {
            return group.id();
        }
        last_id.0 += 1;
        groups.push(Group::new(*last_id, cluster.distance, &self.environment, &self.settings));
        *last_id
    }

    /// Rocks that turn near do so at once. Groups that have met merge within the budget, and wait meanwhile.
    fn move_slowed_rocks(&mut self, regroup: &mut Regroup, world: &mut World, backend: &mut impl FullTierBackend) {
        let Regroup { pieces, clusters, rocks, .. } = regroup;
        let (mut context, far) = self.far_context(world, backend);
        let mut has_merged = false;
        let turns_near = |piece: &&Piece| clusters[piece.parent].is_near;
        for &Piece { source, parent, .. } in
            pieces.iter().filter(turns_near).chain(pieces.iter().filter(|piece| !turns_near(piece)))
        {
            let (owner, Some((id, zone))) = (clusters[parent].owner.1, source) else { continue };
            let Some(group) = far.groups.iter_mut().find(|group| group.id() == id && id != owner) else { continue };
            if owner != GroupId::NEAR && has_merged && far.allowance <= 0.0 {
                continue;
            }
            // The patch may have taken in rocks from another group meanwhile.
            let Some(Patch { bounds, .. }) = group.footprint.remove(zone) else { continue };
            rocks.clear();
            let view = context.world.view_mut::<(&Rock, &Pose, &Motion)>();
            context.grid.in_box([bounds.low, bounds.high], |entity| {
                let is_inside = |(_, pose, motion): &(_, &Pose, &Motion)| {
                    motion.group == id && bounds.distance(pose.position) == 0.0
                };
                rocks.extend(view.get(entity).filter(is_inside).map(|(rock, ..)| (rock.id, entity)));
            });
            drop(view);
            rocks.sort_unstable();
            let moved = context.report.moved.len();
            group.release(rocks, &mut context);
            if let Some(owner) = far.groups.iter_mut().find(|group| group.id() == owner) {
                rocks.iter().for_each(|&(_, rock)| owner.enlist(rock, &mut context));
                far.allowance -= f64::from(cost::CHANGE) * rocks.len() as f64;
                has_merged |= !rocks.is_empty();
            } else {
                // The near step lists them.
                context.report.moved.truncate(moved);
                rocks.iter().for_each(|&(_, rock)| moves::hasten(context.world, rock));
            }
        }
        if has_merged {
            far.allowance = 0.0;
        }
    }

    fn slow_near_rocks(
        &mut self,
        rocks: &[(u32, Entity, GroupId)],
        world: &mut World,
        backend: &mut impl FullTierBackend,
    ) {
        rocks.iter().for_each(|&(_, rock, _)| self.members.remove(rock));
        let (mut context, far) = self.far_context(world, backend);
        for &(_, rock, owner) in rocks {
            if let Some(group) = far.groups.iter_mut().find(|group| group.id() == owner) {
                group.enlist(rock, &mut context);
            }
        }
        far.allowance -= f64::from(cost::CHANGE) * rocks.len() as f64;
        far.groups.retain(|group| !group.footprint.is_empty());
    }
}
