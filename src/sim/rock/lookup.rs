use hecs::{Entity, PreparedQuery, PreparedView, Query, Satisfies, World};

use super::{Dormant, Full, Motion, Rock};
use crate::{landscape::Pose, physics::Velocity};

/// All that a search wants to know of a rock that the grid names.
pub(crate) struct Neighbour<'a> {
    pub rock: &'a Rock,
    pub pose: &'a Pose,
    pub velocity: Option<&'a Velocity>,
    pub motion: Option<&'a Motion>,
    pub full: bool,
    pub dormant: bool,
}

/// Random access to rocks. It answers `None` for an entity that is gone.
pub(crate) struct Rocks<'a>(PreparedView<'a, Columns>);

pub(crate) type Columns = (
    &'static Rock,
    &'static Pose,
    Option<&'static Velocity>,
    Option<&'static Motion>,
    Satisfies<&'static Full>,
    Satisfies<&'static Dormant>,
);

impl Rocks<'_> {
    #[inline]
    pub fn get(&self, entity: Entity) -> Option<Neighbour<'_>> {
        self.0.get(entity).map(|(rock, pose, velocity, motion, full, dormant)| Neighbour {
            rock,
            pose,
            velocity,
            motion,
            full,
            dormant,
        })
    }
}

/// Kept between ticks, because a plain `World::view` allocates.
pub(crate) struct Lookup<Q: Query = Columns>(PreparedQuery<Q>);

impl<Q: Query> Default for Lookup<Q> {
    fn default() -> Self {
        Self(PreparedQuery::new())
    }
}

// SAFETY: the query holds raw pointers into archetypes only as scratch space. Every view rewrites
// them before use and borrows the query mutably, so none is read across threads.
unsafe impl<Q: Query> Send for Lookup<Q> {}
// SAFETY: as above; nothing reads them through a shared reference.
unsafe impl<Q: Query> Sync for Lookup<Q> {}

impl<Q: Query> Lookup<Q> {
    pub fn view<'a>(&'a mut self, world: &'a mut World) -> PreparedView<'a, Q> {
        self.0.view_mut(world)
    }
}

impl Lookup {
    pub fn rocks<'a>(&'a mut self, world: &'a mut World) -> Rocks<'a> {
        Rocks(self.view(world))
    }
}
