use hecs::{Entity, World};
use tracing::instrument;

use crate::{
    landscape::Pose,
    sim::{Motion, Rock, grid::Grid},
};

/// Refiles the moving rocks that changed cell, and lists all of them in `moved`.
#[instrument(skip_all)]
pub(in crate::sim) fn update_grid(world: &mut World, grid: &mut Grid, moved: &mut Vec<Entity>) {
    for (entity, rock, pose, motion) in &mut world.query::<(Entity, &Rock, &Pose, &mut Motion)>() {
        moved.push(entity);
        if grid.stays(motion.cell, pose.position) {
            continue;
        }
        let cell = grid.key(pose.position, rock.radius);
        if cell != motion.cell {
            grid.remove(entity, motion.cell);
            grid.insert(entity, cell, rock.radius, |other| world.contains(other));
            motion.cell = cell;
        }
    }
}
