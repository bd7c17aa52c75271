//! Spreads over ticks the start of more far rocks than the budget can step.

use glam::Vec3;
use hecs::{Entity, Satisfies, World};

use super::Start;
use crate::{
    contact::cost,
    landscape::Pose,
    sim::{Simulation, rock::Motion},
};

/// What it costs to wake a rock and to put it in a group.
const START: f32 = 2.0 * cost::CHANGE;

impl Simulation {
    /// Pushes rocks, each by the metres a second that `kick` gives for its position.
    pub(crate) fn push_all(&mut self, world: &mut World, rocks: &[Entity], kick: impl Fn(Vec3) -> Vec3) {
        let (budget, hysteresis) = (self.motion_budget(), self.settings.tiers.hysteresis);
        let (mut now, first) = (Vec::new(), self.far.starts.len());
        let view = world.view_mut::<(&Pose, Satisfies<&Motion>)>();
        let starts = rocks.iter().filter_map(|&rock| {
            let (&Pose { position, .. }, is_moving) = view.get(rock)?;
            let can_wait = budget.is_some() && !is_moving && !self.observers.keep_awake(position, hysteresis);
            Some((Start { rock, position, kick: kick(position) }, can_wait))
        });
        let is_over_budget = budget.is_some_and(|budget| {
            rocks.len() + first > budget && starts.clone().filter(|&(_, can_wait)| can_wait).count() + first > budget
        });
        for (start, can_wait) in starts {
            if can_wait && is_over_budget { self.far.starts.push(start) } else { now.push(start) }
        }
        drop(view);
        now.into_iter().for_each(|start| self.kick(world, start.rock, start.kick));
    }

    /// Starts as many as the allowance pays for, and all that an observer has come near. No group is stepped
    /// until the last has started, so they all set off together.
    pub(super) fn start_some(&mut self, world: &mut World) {
        let mut starts = std::mem::take(&mut self.far.starts);
        let due = ((self.far.allowance / f64::from(START)).ceil() as usize).min(starts.len());
        let mut now = starts.split_off(starts.len() - due);
        let hysteresis = self.settings.tiers.hysteresis;
        now.extend(starts.extract_if(.., |start| self.observers.keep_awake(start.position, hysteresis)));
        now.into_iter().for_each(|start| self.kick(world, start.rock, start.kick));
        // Putting them in a group is charged when it is done.
        self.far.allowance -= f64::from(cost::CHANGE) * due as f64;
        if !starts.is_empty() {
            (self.far.starts, self.far.allowance) = (starts, 0.0);
        }
    }
}
