use hecs::{Entity, World};
use tracing::instrument;

use crate::{
    contact::with_room,
    landscape::Pose,
    sim::{
        grid::Grid,
        rock::{Motion, MovingRock, Rock, Slowed, sift},
    },
};

pub(crate) struct UpdateGrid {
    /// The rocks that may have left their cells.
    leaving: Vec<(u32, Entity)>,
}

impl Default for UpdateGrid {
    fn default() -> Self {
        Self { leaving: with_room() }
    }
}

impl UpdateGrid {
    /// Refiles the moving rocks that changed cell, and lists all of them in `moved`.
    #[instrument(name = "update_grid", skip_all)]
    pub fn run(&mut self, world: &mut World, grid: &mut Grid, moved: &mut Vec<Entity>) {
        moved.extend(world.query_mut::<Entity>().with::<&Motion>().without::<&Slowed>());
        sift(world, &mut self.leaving, |MovingRock { pose, motion, presence, .. }| {
            presence.position = pose.position;
            !grid.stays(motion.cell, pose.position)
        });
        let has_bounds = grid.has_bounds();
        for (pose, motion) in world.query_mut::<(&Pose, &Motion)>().without::<&Slowed>() {
            if has_bounds { grid.note_move(motion.cell, pose.position) } else { grid.note_height(pose.position.y) }
        }
        for (_, entity) in self.leaving.drain(..) {
            let Ok((rock, pose, motion)) = world.query_one_mut::<(&Rock, &Pose, &mut Motion)>(entity) else { continue };
            motion.refile(grid, entity, rock, pose.position);
        }
    }
}
