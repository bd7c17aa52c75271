//! The budget for far motion.
//!
//! Moving rocks that can reach each other are found from their `footprint`s. While the far ones fit the budget,
//! they are stepped with the near ones. Once they do not, `regroup` moves them into `group`s. Each of those has a
//! contact graph of its own, whose step is paused whenever its `share` of the budget is spent. `starts` spreads
//! a large blast over ticks.

mod clusters;
mod commit;
mod footprint;
mod group;
mod interruptions;
mod regroup;
mod share;
mod sleep;
mod starts;

use glam::Vec3;
use hecs::Entity;

use self::{clusters::Regroup, group::Group};
use super::{contacts::Members, rock::GroupId};

#[derive(Default)]
pub(crate) struct Far {
    /// The nearest first.
    groups: Vec<Group>,
    last_id: GroupId,
    /// Resting rocks that have been pushed, and have yet to start.
    starts: Vec<Start>,
    /// Steps of one rock that are left of this tick's budget.
    allowance: f64,
    /// The rocks that groups have woken or put to sleep since the near graph last heard.
    news_for_near: Vec<Entity>,
    regroup: Regroup,
}

impl Far {
    pub fn members_mut(&mut self) -> impl Iterator<Item = &mut Members> {
        self.groups.iter_mut().map(|group| &mut group.members)
    }

    /// For a rock that is gone, or was moved by hand. A step that is under way goes on with its old body.
    pub fn note_departure(&mut self, rock: Entity) {
        self.groups.iter_mut().for_each(|group| group.note_departure(rock));
    }

    /// For a collider of the caller's that has gone or moved.
    pub fn note_changed_collider(&mut self, collider: u64) {
        self.groups.iter_mut().for_each(|group| group.changed_colliders.push(collider));
    }
}

pub(crate) struct Start {
    pub rock: Entity,
    pub position: Vec3,
    /// Metres a second.
    pub kick: Vec3,
}
