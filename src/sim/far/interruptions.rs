//! What saves and streaming need of far motion, which may be halfway through a step.

use glam::Vec3;
use hecs::{Entity, World};
use rustc_hash::FxHashMap;

use super::Far;
use crate::{
    landscape::Pose,
    physics::{Environment, FullTierBackend, Velocity},
    sim::{
        Simulation,
        rock::{Motion, Rock, Slowed, Step},
        stepping::step_rock,
        tiers::moves,
    },
};

impl Far {
    /// A rock's state once the step that has already moved others of its group has moved it too.
    pub fn after_step_under_way(
        &self,
        rock: &Rock,
        mut pose: Pose,
        mut velocity: Velocity,
        motion: &Motion,
        environment: &Environment,
    ) -> (Pose, Velocity) {
        let group = self.groups.iter().find(|group| group.committed_in.is_some() && group.members.owns(motion));
        if let Some(group) = group.filter(|_| motion.step == Step::Solved) {
            // The settle speed affects only the copy's stillness.
            step_rock(rock, &mut pose, &mut velocity, &mut { *motion }, &group.members.graph, environment, 1.0);
        }
        (pose, velocity)
    }

    /// The metres a second that rocks are due, once the budget lets them start.
    pub fn waiting_kicks(&self) -> FxHashMap<Entity, Vec3> {
        let mut kicks = FxHashMap::<_, Vec3>::default();
        self.starts.iter().for_each(|start| *kicks.entry(start.rock).or_default() += start.kick);
        kicks
    }

    pub fn has_waiting_starts(&self) -> bool {
        !self.starts.is_empty()
    }

    /// Boxes that hold all that the groups' rocks can reach in their next steps.
    pub fn reaches(&self) -> impl Iterator<Item = [Vec3; 2]> {
        self.groups
            .iter()
            .flat_map(|group| group.footprint.patches())
            .map(|(_, patch)| [patch.bounds.low, patch.bounds.high])
    }
}

impl Simulation {
    /// Makes every far rock a near one, until the next tick groups them again. A step that has moved any rock is
    /// finished, and any other is dropped.
    pub(crate) fn disband_far_groups(&mut self, world: &mut World, backend: &mut impl FullTierBackend) {
        let (mut context, far) = self.far_context(world, backend);
        let moved = context.report.moved.len();
        for mut group in far.groups.drain(..).filter(|group| group.committed_in.is_some()) {
            group.commit_slots(0..group.members.graph.slots(), &mut context);
        }
        // The next step lists them.
        context.report.moved.truncate(moved);
        let mut slowed: Vec<_> = world
            .query_mut::<(&Rock, Entity)>()
            .with::<&Slowed>()
            .into_iter()
            .map(|(rock, entity)| (rock.id, entity))
            .collect();
        slowed.sort_unstable();
        slowed.into_iter().for_each(|(_, rock)| moves::hasten(world, rock));
        for start in std::mem::take(&mut self.far.starts) {
            self.kick(world, start.rock, start.kick);
        }
    }
}
