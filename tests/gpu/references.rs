//! Small pictures that guard the look. After a deliberate change, run with `UPDATE_REFERENCES=1`.

use std::path::Path;

use image::{RgbImage, imageops};

use crate::{SIZE, Studio, difference};

/// Adapters place single blades and edges differently, so pictures are halved and may differ a little.
const TOLERANCE: f32 = 0.02;

fn compare(name: &str, mut studio: Studio) {
    let picture = imageops::thumbnail(&studio.shoot(), SIZE.x / 2, SIZE.y / 2);
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/gpu/references/{name}.png"));
    if std::env::var_os("UPDATE_REFERENCES").is_some() {
        picture.save(&path).unwrap();
    }
    let reference = image::open(path).unwrap().into_rgb8();
    let change =
        |x, y| [0, 1, 2].map(|channel| picture[(x, y)][channel].abs_diff(reference[(x, y)][channel]).saturating_mul(4));
    let diff = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{name}-diff.png"));
    RgbImage::from_fn(picture.width(), picture.height(), |x, y| change(x, y).into()).save(&diff).unwrap();
    let share = difference(&picture, &reference);
    assert!(share < TOLERANCE, "{share} of the pixels differ: see {}", diff.display());
}

#[test]
#[ignore = "needs a GPU"]
fn the_meadow_the_shore_and_the_ring_look_as_they_did() {
    compare("meadow", Studio::new(None, &[], SIZE));
    compare("shore", Studio::new(None, &[], SIZE).looking([0.0, 4.7, -48.5], [6.0, 2.6, -56.0]));
    compare("ring", Studio::new(Some("ring"), &[], SIZE));
}
