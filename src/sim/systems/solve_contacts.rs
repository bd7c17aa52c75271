use hecs::World;
use tracing::instrument;

use crate::{
    contact::Graph,
    sim::{Full, Motion},
};

/// Solves the tick's contacts, with the moving bodies of the backend among them.
#[instrument(skip_all)]
pub(in crate::sim) fn solve_contacts(world: &mut World, graph: &mut Graph) {
    for motion in world.query_mut::<&Motion>().with::<&Full>() {
        if let Some(slot) = motion.slot {
            graph.set_in_backend(slot, true);
        }
    }
    graph.solve();
}
