use hecs::{Entity, World};
use tracing::instrument;

use crate::{
    landscape::Pose,
    sim::{Motion, Rock, grid::Grid, presence::Presence},
};

/// Refiles the moving rocks that changed cell, and lists all of them in `moved`.
#[instrument(skip_all)]
pub(in crate::sim) fn update_grid(world: &mut World, grid: &mut Grid, moved: &mut Vec<Entity>) {
    for (entity, rock, pose, motion, presence) in
        world.query_mut::<(Entity, &Rock, &Pose, &mut Motion, &mut Presence)>()
    {
        moved.push(entity);
        presence.position = pose.position;
        if grid.stays(motion.cell, pose.position) {
            continue;
        }
        let cell = grid.key(pose.position, rock.radius);
        if cell != motion.cell {
            grid.remove(entity, motion.cell);
            grid.insert(entity, cell, rock.radius);
            motion.cell = cell;
        }
    }
}
