use rockfield::{app::Input, glam::Vec3};

use crate::{SIZE, Studio, difference, renderer};

const STILL: [&str; 4] =
    ["player.enabled=false", "wind.strength=0", "water.enabled=false", "graphics.view_distance=150"];

impl Studio {
    /// One tick, with the eye 4 m over the ground at so many metres from the world's centre.
    fn fly_to(&mut self, x: f64) -> &mut Self {
        let local = |scene: &rockfield::app::Scene| (x - scene.simulation.origin().x) as f32;
        self.scene.tick(&Input { eye: Some(Vec3::new(local(&self.scene), 20.0, 0.0)), ..Input::default() }).unwrap();
        self.renderer.follow(&self.scene.world, &self.scene.simulation);
        self.view.eye = self.scene.simulation.ground_point(local(&self.scene), 0.0) + Vec3::Y * 4.0;
        self
    }
}

fn studio(settings: &[&str]) -> Studio {
    Studio::new(Some("billion"), &[&STILL, settings], SIZE).looking([0.0; 3], [10.0, -3.0, 2.0])
}

#[test]
#[ignore = "needs a GPU"]
fn after_a_flight_across_shifts_the_picture_is_that_of_a_new_renderer_in_the_same_memory() {
    let mut studio = studio(&["graphics.quality=low", "craters=[{time=0, position=[2612,2], radius=6, depth=2}]"]);
    let bytes = studio.renderer.rock_bytes();
    for step in 0..=130 {
        let counts = studio.fly_to(f64::from(step) * 20.0).draw();
        assert!(step == 0 || counts.uploaded_bytes < 700_000, "{counts:?}");
    }
    assert!(studio.scene.simulation.origin().x > 2000.0 && studio.renderer.rock_bytes() == bytes);
    studio.renderer.forget_shadows();
    let (tested, followed) = (studio.draw().rocks_tested, studio.shoot());
    studio.renderer = renderer(&studio.gpu, &studio.scene);
    studio.draw();
    assert!(tested < studio.draw().rocks_tested * 3 / 2 && difference(&followed, &studio.shoot()) < 0.001);
}

#[test]
#[ignore = "needs a GPU"]
fn the_picture_does_not_depend_on_the_origin_even_at_400_km() {
    for x in [1020.0, 400_000.0] {
        let pictures = [-900.0, 2000.0].map(|from| {
            let walls = format!("walls=[{{position=[{}, 10, 4], size=[2, 40, 2]}}]", x + 15.0);
            let mut studio = studio(&["world.size=1e6", &walls]);
            studio.fly_to(x + from + 3000.0).fly_to(x + from).draw();
            studio.fly_to(x).fly_to(x).draw();
            (studio.scene.simulation.origin(), studio.shoot())
        });
        let differing = difference(&pictures[0].1, &pictures[1].1);
        assert!(pictures[0].0 != pictures[1].0 && differing < 0.02, "{differing} at {x}");
    }
}
