use glam::Vec3;
use hecs::Entity;

use super::{Immersion, Rock, Slowed, Stillness};
use crate::{
    contact::{Body, Slot, Twist},
    landscape::Pose,
    physics::Velocity,
    sim::grid::{CellKey, Grid},
};

/// What a moving rock carries besides its `Velocity`. The two come and go together.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Motion {
    /// Where it was drawn when its last step was taken.
    pub previous: Pose,
    /// See [`Pose::shift`].
    pub(crate) remainder: Vec3,
    /// Where the grid has it.
    pub(crate) cell: CellKey,
    pub(crate) group: GroupId,
    /// Where that group's contact graph has it. `None` until contacts are next found.
    pub(crate) slot: Option<Slot>,
    /// Metres a second squared, from the other rocks.
    pub(crate) attraction: Vec3,
    pub(crate) immersion: Immersion,
    /// Kilograms, as the last solve left them. See [`Body::solver_mass`].
    pub(crate) solver_mass: f32,
    pub(crate) stillness: Stillness,
    /// It has not been stepped yet.
    pub(crate) is_new: bool,
    /// It is deep inside another rock. A backend would throw the two apart.
    pub(crate) is_embedded: bool,
    /// It was moved by hand, and its body has yet to follow.
    pub(crate) is_placed: bool,
    pub(crate) in_backend: InBackend,
    /// It has a body whose backend has [yielded](crate::FullTierBackend::yield_contacts) its contacts.
    pub(crate) has_our_contacts: bool,
    pub(crate) step: Step,
}

/// How a rock's next step is taken.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Step {
    /// No contacts were looked for, so it flies.
    #[default]
    Free,
    /// As its contacts were solved. A push that came later shows only in its velocity.
    Solved,
    /// It appeared, started or was moved after the solve, and could pass through anything. It waits a tick.
    Waits,
}

/// What the backend knows of a Full rock's motion.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum InBackend {
    /// Its velocity has changed outside the backend.
    Stale,
    /// With the gravity scale that the backend has for it.
    Current { weight: f32 },
}

impl Motion {
    pub(crate) fn starting(pose: Pose, cell: CellKey, stillness: Stillness) -> Self {
        Self {
            previous: pose,
            remainder: Vec3::ZERO,
            cell,
            group: GroupId::NEAR,
            slot: None,
            attraction: Vec3::ZERO,
            immersion: Immersion::DRY,
            solver_mass: 0.0,
            stillness,
            is_new: true,
            is_embedded: false,
            is_placed: false,
            in_backend: InBackend::Stale,
            has_our_contacts: false,
            step: Step::Free,
        }
    }

    /// The pose to draw, `fraction` of the way through the last of so many `ticks`.
    #[inline]
    pub fn drawn(&self, pose: Pose, slowed: Option<&Slowed>, ticks: u64, fraction: f32) -> Pose {
        let share = slowed.map_or(fraction, |&Slowed { pace, moved_in }| {
            // Steps come on whole ticks, so a slow one may be a tick late. The rock must not stop to wait for it.
            let period = if pace < 1.0 { pace.recip() + 1.0 } else { 1.0 };
            ((ticks.saturating_sub(moved_in.saturating_add(1)) as f32 + fraction) / period).min(1.0)
        });
        self.previous.lerp(pose, share)
    }

    /// Hands the rock to another graph, in which it has yet to show that it is in balance. Returns the old one.
    pub(crate) fn transfer(&mut self, group: GroupId) -> GroupId {
        (self.slot, self.step) = (None, Step::Free);
        self.stillness.restart();
        std::mem::replace(&mut self.group, group)
    }

    /// Moves the rock to the cell in which it now is.
    pub(crate) fn refile(&mut self, grid: &mut Grid, entity: Entity, rock: &Rock, position: Vec3) {
        if grid.key(position, rock.radius) == self.cell {
            grid.note_move(self.cell, position);
        } else {
            grid.remove(entity, self.cell);
            self.cell = grid.insert(entity, position, rock.radius);
        }
    }
}

impl Rock {
    /// As the contact graph sees it, at rest. `gravity` is in metres a second squared.
    #[inline]
    pub(crate) fn body(&self, pose: Pose, gravity: f32) -> Body {
        let Self { radius, mass, shape, is_anchored, .. } = *self;
        Body {
            position: pose.position.into(),
            rotation: pose.rotation,
            radius,
            mass,
            gravity,
            shape,
            is_anchored,
            ..Body::default()
        }
    }
}

impl From<Velocity> for Twist {
    #[inline]
    fn from(velocity: Velocity) -> Self {
        Self { linear: velocity.linear.into(), angular: velocity.angular.into() }
    }
}

impl From<Twist> for Velocity {
    #[inline]
    fn from(twist: Twist) -> Self {
        Self { linear: twist.linear.into(), angular: twist.angular.into() }
    }
}

/// Names the contact graph that steps a moving rock.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct GroupId(pub u32);

impl GroupId {
    /// Of the rocks that are stepped on every tick.
    pub const NEAR: Self = Self(0);
}
