//! Rocks and the ground as Bevy meshes. A frame's work follows what moved or came into view.

mod ground;
mod looks;
mod rocks;
mod tile;
mod view;

use bevy::{asset::AssetEventSystems, prelude::*};
pub use looks::{RockLooks, ShapeLook};

use crate::{
    FinishTick, RockfieldSet,
    field::{Field, FieldId},
    messages::write_messages,
};

pub(crate) fn add_to(app: &mut App) {
    let note = (rocks::note_tick, ground::note_tick).after(write_messages);
    let draw = (view::follow_cameras, rocks::draw, ground::draw).chain().run_if(can_draw);
    app.init_resource::<RockLooks>()
        .init_resource::<view::View>()
        .init_resource::<rocks::DrawnRocks>()
        .init_resource::<ground::DrawnGround>()
        // A mesh that misses this frame's asset events is not drawn until the next.
        .configure_sets(PostUpdate, RockfieldSet::Draw.before(TransformSystems::Propagate).before(AssetEventSystems))
        .add_systems(FinishTick, note.run_if(can_draw))
        .add_systems(PostUpdate, (start_afresh, draw).chain().in_set(RockfieldSet::Draw));
}

/// A server may be built with this feature, and run without Bevy's renderer.
fn can_draw(field: Option<Res<Field>>, materials: Option<Res<Assets<StandardMaterial>>>) -> bool {
    field.is_some() && materials.is_some()
}

/// Forgets all that is drawn when the world is new or gone, or is to look different.
fn start_afresh(
    mut commands: Commands,
    (field, looks): (Option<Res<Field>>, Res<RockLooks>),
    mut drawn_field: Local<Option<FieldId>>,
    mut view: ResMut<view::View>,
    mut rocks: ResMut<rocks::DrawnRocks>,
    mut ground: ResMut<ground::DrawnGround>,
) {
    let id = field.map(|field| field.id);
    if std::mem::replace(&mut *drawn_field, id) != id || looks.is_changed() {
        *view = view::View::default();
        rocks.clear(&mut commands);
        ground.clear(&mut commands);
    }
}
