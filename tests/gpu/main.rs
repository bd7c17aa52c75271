//! Tests that need an adapter, which may be a software one: `cargo test --test gpu -- --ignored`.
//! Those in `window` also need the programs `Xvfb` and `xdotool`.

mod breaking;
mod effects;
mod frame;
mod grass;
mod ground;
mod occlusion;
mod references;
mod shadows;
mod streaming;
mod water;
mod window;

use image::RgbImage;
use rockfield::{
    app::{Backend, Camera, Input, Scene},
    config::Stack,
    glam::{UVec2, Vec3},
    render::{FrameCounts, Gpu, Picture, Renderer, View},
};

const SIZE: UVec2 = UVec2::new(320, 180);
/// Level, dry and bare, with no player.
const EMPTY: [&str; 6] = [
    "world.size=100",
    "terrain.height=0",
    "water.enabled=false",
    "grass.enabled=false",
    "player.enabled=false",
    "rocks.count=0",
];

/// A scene with a renderer that follows it.
struct Studio {
    gpu: Gpu,
    scene: Scene,
    renderer: Renderer,
    picture: Picture,
    view: View,
}

fn renderer(gpu: &Gpu, scene: &Scene) -> Renderer {
    Renderer::new(gpu, scene.moment(1.0), scene.look(), Picture::FORMAT, &|_| ())
}

impl Studio {
    fn new(scene: Option<&str>, settings: &[&[&str]], size: UVec2) -> Self {
        let config = Stack::new(scene, &settings.concat()).unwrap().load().unwrap();
        let scene = Scene::build(config, Backend::Rapier, &|_| ()).unwrap();
        let view = Camera::new(&scene).view(&scene, 1.0);
        let gpu = Gpu::headless("").unwrap();
        Self { renderer: renderer(&gpu, &scene), picture: Picture::new(&gpu, size).unwrap(), view, scene, gpu }
    }

    fn looking(mut self, eye: [f32; 3], target: [f32; 3]) -> Self {
        self.view = Camera::free(Vec3::from(eye), Vec3::from(target)).view(&self.scene, 1.0);
        self
    }

    fn run(&mut self, ticks: usize) -> &mut Self {
        for _ in 0..ticks {
            self.scene.tick(&Input::default()).unwrap();
            self.renderer.follow(&self.scene.world, &self.scene.simulation);
        }
        self
    }

    fn draw(&mut self) -> FrameCounts {
        let encoder =
            self.renderer.draw(&self.gpu, self.scene.moment(1.0), self.scene.look(), self.view, &self.picture.view);
        self.renderer.submit(&self.gpu, encoder);
        let measured = self.renderer.collect(&self.gpu, true);
        self.gpu.check().unwrap();
        measured.unwrap().counts
    }

    fn shoot(&mut self) -> RgbImage {
        self.draw();
        let size = self.picture.view.texture().size();
        RgbImage::from_raw(size.width, size.height, self.picture.read(&self.gpu).unwrap()).unwrap()
    }
}

/// The share of pixels that differ plainly.
fn difference(first: &RgbImage, second: &RgbImage) -> f32 {
    let pairs = first.pixels().zip(second.pixels());
    let differing = pairs.filter(|(a, b)| a.0.into_iter().zip(b.0).any(|(a, b)| a.abs_diff(b) > 12));
    differing.count() as f32 / first.pixels().len() as f32
}
