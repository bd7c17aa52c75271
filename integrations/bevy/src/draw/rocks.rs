//! An entity for each rock in view. The view is a set of cubic cells, and a rock is drawn at the
//! level for its cell's distance. So a camera that moves looks at the cells, and at the rocks
//! of only those whose distance has changed by much.

use bevy::{ecs::system::SystemParam, platform::collections::HashMap, prelude::*};
use rockfield::{Appearance, Pose, Rock, Slowed, hecs};

use super::{
    looks::{Looks, Shared},
    view::View,
};
use crate::{RockId, field::Field};

/// Metres a side.
const CELL: f32 = 16.0;
/// The share by which a cell's distance changes before its rocks' levels are chosen again.
const STALE: f32 = 0.25;
/// In radii: the distances from which each coarser level is drawn. At 1080p a rock is then about
/// 20, 7 and 2 pixels in radius.
const COARSER_FROM: [f32; 3] = [60.0, 180.0, 600.0];

#[derive(Resource, Default)]
pub(super) struct DrawnRocks {
    /// Those in view, with their distances in metres when their rocks were last looked at.
    cells: HashMap<IVec3, f32>,
    drawn: HashMap<RockId, Drawn>,
    shared: Shared,
    /// Those that the last tick moved, which are blended in every frame.
    moving: Vec<RockId>,
    /// Those that have changed in another way since the last frame.
    changed: Vec<RockId>,
    /// The fixed schedule's clock at the last tick. If it has run on, the rocks are paused.
    ticked_at: std::time::Duration,
}

struct Drawn {
    entity: Entity,
    level: usize,
}

fn cell_of(position: Vec3) -> IVec3 {
    (position / CELL).floor().as_ivec3()
}

pub(super) fn note_tick(mut rocks: ResMut<DrawnRocks>, field: Res<Field>, time: Res<Time<Fixed>>) {
    let (DrawnRocks { cells, moving, changed, ticked_at, .. }, report) = (&mut *rocks, field.simulation.report());
    *ticked_at = time.elapsed();
    if report.origin_shift != Vec3::ZERO {
        *cells = cells.drain().map(|(cell, distance)| (cell + cell_of(report.origin_shift), distance)).collect();
    }
    // With nothing in view, there is nothing to bring up to date.
    if !cells.is_empty() {
        changed.append(moving);
        changed.extend(
            [&report.spawned, &report.despawned, &report.loaded, &report.unloaded]
                .into_iter()
                .flatten()
                .copied()
                .map(|rock| field.name(rock)),
        );
    }
    moving.clear();
    // A slowed rock is drawn moving in the ticks between its steps too, and may settle in one of those.
    moving.extend(field.world.query::<hecs::Entity>().with::<&Slowed>().iter().map(|rock| field.name(rock)));
    let is_near = |&&rock: &&hecs::Entity| !field.world.satisfies::<&Slowed>(rock);
    moving.extend(report.moved.iter().filter(is_near).chain(&report.settled).copied().map(|rock| field.name(rock)));
}

#[derive(SystemParam)]
pub(super) struct Canvas<'w, 's> {
    commands: Commands<'w, 's>,
    looks: Looks<'w>,
    entities: Query<'w, 's, (&'static mut Transform, &'static mut Mesh3d), With<RockId>>,
}

pub(super) fn draw(
    mut rocks: ResMut<DrawnRocks>,
    mut canvas: Canvas,
    field: Res<Field>,
    view: Res<View>,
    time: Res<Time<Fixed>>,
) -> Result {
    let mut due = std::mem::take(&mut rocks.changed);
    due.extend(&rocks.moving);
    if view.has_moved {
        for cell in rocks.stale_cells(&view, canvas.looks.view_distance()?) {
            // A little more than reaches the corners.
            let near = field.simulation.rocks_within(&field.world, (cell.as_vec3() + 0.5) * CELL, CELL * 0.87);
            let is_inside = |&rock: &_| field.world.get::<&Pose>(rock).is_ok_and(|pose| cell_of(pose.position) == cell);
            due.extend(near.into_iter().filter(is_inside).map(|rock| field.name(rock)));
        }
    }
    let fraction = if rocks.ticked_at == time.elapsed() { time.overstep_fraction().min(1.0) } else { 1.0 };
    for rock in due {
        rocks.update(rock, &field, fraction, &mut canvas);
    }
    Ok(())
}

impl DrawnRocks {
    pub fn clear(&mut self, commands: &mut Commands) {
        for (_, Drawn { entity, .. }) in self.drawn.drain() {
            commands.entity(entity).try_despawn();
        }
        self.cells.clear();
        self.changed.clear();
        self.shared = Shared::default();
    }

    /// Brings the cells up to date, and returns those that came, went, or are at another distance.
    fn stale_cells(&mut self, view: &View, view_distance: f32) -> Vec<IVec3> {
        let distance_to = |cell: IVec3| view.distance_to(cell.as_vec3() * CELL, (cell + 1).as_vec3() * CELL);
        let gone = self.cells.extract_if(|&cell, _| distance_to(cell) >= view_distance);
        let mut stale: Vec<IVec3> = gone.map(|(cell, _)| cell).collect();
        for &eye in &view.eyes {
            let (low, high) = (cell_of(eye - view_distance), cell_of(eye + view_distance));
            let rows = (low.z..=high.z).flat_map(|z| (low.y..=high.y).map(move |y| (y, z)));
            for cell in rows.flat_map(|(y, z)| (low.x..=high.x).map(move |x| IVec3::new(x, y, z))) {
                let distance = distance_to(cell);
                let is_stale = |old: &f32| (distance - old).abs() > old * STALE;
                if distance < view_distance && self.cells.get(&cell).is_none_or(is_stale) {
                    self.cells.insert(cell, distance);
                    stale.push(cell);
                }
            }
        }
        stale
    }

    /// Makes, moves or removes a rock's entity. `fraction` is of the last tick.
    fn update(&mut self, id: RockId, field: &Field, fraction: f32, canvas: &mut Canvas) {
        let mut query = field.world.query_one::<(&Rock, &Pose, &Appearance)>(field.entity(id));
        let in_view = query.get().ok().and_then(|(rock, pose, &appearance)| {
            let distance = *self.cells.get(&cell_of(pose.position))?;
            let pose = field.simulation.pose_between_ticks(&field.world, field.entity(id), fraction).ok()?;
            Some((rock, pose, appearance, distance))
        });
        let Some((rock, pose, appearance, distance)) = in_view else {
            if let Some(Drawn { entity, .. }) = self.drawn.remove(&id) {
                canvas.commands.entity(entity).try_despawn();
            }
            return;
        };

        let (shapes, shape) = (&field.simulation.environment().shapes, rock.shape());
        let level = COARSER_FROM.iter().filter(|&&radii| distance > radii * rock.radius()).count();
        let scale = shapes.hull(rock.shape()).squash() * rock.radius();
        let transform = Transform { translation: pose.position, rotation: pose.rotation, scale };
        let Some(drawn) = self.drawn.get_mut(&id) else {
            let mesh = Mesh3d(canvas.looks.mesh(&mut self.shared, shapes, shape, level));
            let material = MeshMaterial3d(canvas.looks.material(&mut self.shared, shape.shape, appearance));
            let entity = canvas.commands.spawn((id, transform, mesh, material)).id();
            self.drawn.insert(id, Drawn { entity, level });
            return;
        };
        if let Ok((mut old_transform, mut mesh)) = canvas.entities.get_mut(drawn.entity) {
            old_transform.set_if_neq(transform);
            if drawn.level != level {
                drawn.level = level;
                mesh.0 = canvas.looks.mesh(&mut self.shared, shapes, shape, level);
            }
        }
    }
}
