//! Values that are typed on the command line.

use glam::{UVec2, Vec3};

pub(super) fn size(text: &str) -> Result<UVec2, &'static str> {
    let sides = text
        .split_once(['x', 'X'])
        .and_then(|(width, height)| Some(UVec2::new(width.trim().parse().ok()?, height.trim().parse().ok()?)));
    sides.filter(|sides| sides.min_element() > 0).ok_or("write it as WIDTHxHEIGHT, such as 1920x1080")
}

pub(super) fn point(text: &str) -> Result<Vec3, &'static str> {
    let parts: Option<Vec<f32>> =
        text.split(',').map(|part| part.trim().parse().ok().filter(|value: &f32| value.abs() <= 1e6)).collect();
    parts
        .and_then(|parts| <[f32; 3]>::try_from(parts).ok())
        .map(Vec3::from)
        .ok_or("write it as X,Y,Z, each within a million metres, such as -20,8,35")
}
