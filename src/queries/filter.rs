use rapier3d::prelude::{InteractionGroups, RigidBodyHandle};

use crate::Struck;

/// What a query may find. By default that is rocks, the ground, and your colliders other than sensors.
///
/// ```
/// # use rockfield::{Filter, Struck};
/// # let shooter = Default::default();
/// let is_not_ground = |target| target != Struck::Ground;
/// let filter = Filter::new().exclude_body(shooter).predicate(&is_not_ground);
/// ```
#[derive(Clone, Copy, Default)]
pub struct Filter<'a> {
    pub(super) sees_sensors: bool,
    pub(super) groups: Option<InteractionGroups>,
    pub(super) excluded_body: Option<RigidBodyHandle>,
    pub(super) predicate: Option<&'a (dyn Fn(Struck) -> bool + Sync)>,
}

impl<'a> Filter<'a> {
    /// The default filter.
    pub fn new() -> Self {
        Self::default()
    }

    /// It finds your sensors too.
    pub fn with_sensors(self) -> Self {
        Self { sees_sensors: true, ..self }
    }

    /// It finds only what these collision groups pair with. Rocks have those of
    /// [`set_rock_groups`](crate::RapierBodies::set_rock_groups), and the ground those of its collider.
    pub fn groups(self, groups: InteractionGroups) -> Self {
        Self { groups: Some(groups), ..self }
    }

    /// It passes through a body of yours, such as the shooter's.
    pub fn exclude_body(self, body: RigidBodyHandle) -> Self {
        Self { excluded_body: Some(body), ..self }
    }

    /// It finds only what this function accepts.
    pub fn predicate(self, predicate: &'a (dyn Fn(Struck) -> bool + Sync)) -> Self {
        Self { predicate: Some(predicate), ..self }
    }

    #[inline]
    pub(super) fn accepts(&self, target: Struck, groups: InteractionGroups) -> bool {
        self.groups.is_none_or(|ours| groups.test(ours)) && self.predicate.is_none_or(|predicate| predicate(target))
    }
}
