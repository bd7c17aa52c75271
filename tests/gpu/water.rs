use rockfield::glam::Vec2;

use crate::{EMPTY, SIZE, Studio};

#[test]
#[ignore = "needs a GPU"]
fn waves_displace_what_lies_on_the_bed() {
    let ball = "rocks.placed=[{ position = [0, 0.2, 0], radius = 0.2, shape = 'sphere', colour = [255, 0, 0] }]";
    let [dry, sunken] = ["water.enabled=false", "water.enabled=true"].map(|water| {
        let mut studio =
            Studio::new(None, &[&EMPTY, &[ball, water, "water.level=1"]], SIZE).looking([0.0, 2.5, 0.5], [0.0; 3]);
        studio.run(200);
        let centres = [(); 6].map(|()| {
            let picture = studio.run(25).shoot();
            let red = picture.enumerate_pixels().filter(|(.., pixel)| pixel[0] / 3 * 2 > pixel[1].max(pixel[2]));
            let red: Vec<Vec2> = red.map(|(x, y, _)| Vec2::new(x as f32, y as f32)).collect();
            assert!(red.len() > 100, "the ball is not seen");
            red.iter().sum::<Vec2>() / red.len() as f32
        });
        centres.iter().map(|centre| centre.distance(centres[0])).fold(0.0, f32::max)
    });
    assert!(dry == 0.0 && sunken > 2.0, "it wandered {dry} pixels dry and {sunken} sunken");
}
