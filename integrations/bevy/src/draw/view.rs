use bevy::prelude::*;

/// Metres that a camera moves before it is asked again what is in view.
const STEP: f32 = 4.0;

/// Where the active 3D cameras were when one had last moved a step.
#[derive(Resource, Default)]
pub(super) struct View {
    pub eyes: Vec<Vec3>,
    /// In this frame.
    pub has_moved: bool,
}

impl View {
    /// Metres from the nearest eye to a box.
    pub fn distance_to(&self, low: Vec3, high: Vec3) -> f32 {
        self.eyes.iter().map(|&eye| eye.clamp(low, high).distance(eye)).fold(f32::INFINITY, f32::min)
    }
}

pub(super) fn follow_cameras(
    mut view: ResMut<View>,
    cameras: Query<(Entity, &Camera), With<Camera3d>>,
    transforms: TransformHelper,
) {
    // A `GlobalTransform` is a frame old here, which would show after a cut.
    let active = cameras.iter().filter(|(_, camera)| camera.is_active);
    let eyes = active.filter_map(|(entity, _)| transforms.compute_global_transform(entity).ok());
    let eyes: Vec<Vec3> = eyes.map(|transform| transform.translation()).filter(|eye| eye.is_finite()).collect();
    view.has_moved =
        eyes.len() != view.eyes.len() || eyes.iter().zip(&view.eyes).any(|(now, then)| now.distance(*then) > STEP);
    if view.has_moved {
        view.eyes = eyes;
    }
}
