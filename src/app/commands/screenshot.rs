use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use glam::{UVec2, Vec3};
use serde::Serialize;

use crate::{
    app::{
        Backend, BadInput, Camera, Input, Scene, arguments,
        files::{self, Outputs, named},
        output::{print, progress_bar, with_progress},
        saving::{Autosave, SaveOption},
        tracy,
    },
    config::Config,
    render::{FrameCounts, Gpu, Look, Picture, Renderer},
};

#[derive(clap::Args)]
#[group(id = "screenshot")]
pub(in crate::app) struct Options {
    #[arg(long, value_name = "FILE.png")]
    out: PathBuf,
    /// Ticks to run first
    #[arg(long, value_name = "N", default_value_t = 0)]
    tick: u64,
    /// Write this many pictures, as FILE-0000.png and on
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=10_000))]
    frames: Option<u16>,
    /// Ticks from one picture to the next [default: 1]
    #[arg(long, value_name = "TICKS", requires = "frames", value_parser = clap::value_parser!(u32).range(1..))]
    every: Option<u32>,
    #[arg(long, value_name = "WxH", default_value = "1920x1080", value_parser = arguments::size)]
    size: UVec2,
    /// Where the camera is [default: the scene's camera]
    #[arg(long, value_name = "X,Y,Z", requires = "look_at", allow_hyphen_values = true, value_parser = arguments::point)]
    eye: Option<Vec3>,
    /// What it points at
    #[arg(long, value_name = "X,Y,Z", requires = "eye", allow_hyphen_values = true, value_parser = arguments::point)]
    look_at: Option<Vec3>,
    /// Where the camera glides to by the last picture
    #[arg(long, value_name = "X,Y,Z", requires_all = ["eye", "frames"], allow_hyphen_values = true, value_parser = arguments::point)]
    last_eye: Option<Vec3>,
    /// What it points at by then
    #[arg(long, value_name = "X,Y,Z", requires_all = ["eye", "frames"], allow_hyphen_values = true, value_parser = arguments::point)]
    last_look_at: Option<Vec3>,
    #[command(flatten)]
    save: SaveOption,
    /// Tint rocks by tier and draw the radii
    #[arg(long)]
    tiers: bool,
    /// Print the frame's counts as JSON
    #[arg(long)]
    json: bool,
}

impl Options {
    pub fn outputs(&self) -> Outputs {
        Outputs { replaced: named("--out", &self.paths()), logged: named("--save", &self.save.file) }
    }

    /// The eye and the target of a picture, if they are given. The distance between them changes by the same factor
    /// from picture to picture, which looks like an even zoom.
    fn view_of(&self, frame: usize) -> Option<(Vec3, Vec3)> {
        let (eye, target) = self.eye.zip(self.look_at)?;
        let (last_eye, last_target) = (self.last_eye.unwrap_or(eye), self.last_look_at.unwrap_or(target));
        if frame == 0 || (last_eye, last_target) == (eye, target) {
            return Some((eye, target));
        }
        let share = frame as f32 / f32::from(self.frames? - 1);
        let eased = share * share * (3.0 - 2.0 * share);
        let ratio = last_eye.distance(last_target) / eye.distance(target);
        let along = if (ratio - 1.0).abs() < 0.01 { eased } else { (ratio.powf(eased) - 1.0) / (ratio - 1.0) };
        Some((eye.lerp(last_eye, along), target.lerp(last_target, along)))
    }

    fn paths(&self) -> Vec<PathBuf> {
        let numbered = |frame: u16| {
            let mut name = self.out.file_stem().unwrap_or_default().to_owned();
            name.push(format!("-{frame:04}.png"));
            self.out.with_file_name(name)
        };
        self.frames.map_or(vec![self.out.clone()], |frames| (0..frames).map(numbered).collect())
    }
}

#[derive(Serialize)]
struct Report {
    adapter: String,
    #[serde(flatten)]
    counts: FrameCounts,
}

pub(in crate::app) fn run(options: &Options, config: Config) -> anyhow::Result<()> {
    ensure!(
        (0..options.paths().len())
            .filter_map(|frame| options.view_of(frame))
            .all(|(eye, target)| eye.distance(target) > 0.0),
        BadInput("--look-at must differ from --eye".into())
    );
    let file = options.save.open()?;
    let mut scene =
        with_progress("building", |progress| Scene::open(config, Backend::Rapier, file.as_ref(), progress))?;
    let gpu = Gpu::headless(&scene.config.graphics.adapter)?;
    let picture = Picture::new(&gpu, options.size)?;

    let aim = |scene: &Scene, frame: usize| {
        options.view_of(frame).map_or_else(
            || Camera::new(scene),
            |(eye, target)| Camera::free_about(scene.simulation.origin(), eye.as_dvec3(), target.as_dvec3()),
        )
    };
    if scene.config.world.streamed {
        scene.look_from(Some(aim(&scene, 0).view(&scene, 1.0).eye))?;
    }
    let (mut camera, mut autosave) = (aim(&scene, 0), file.map(Autosave::new));
    for _ in progress_bar("simulating", options.tick).wrap_iter(0..options.tick) {
        advance(&mut scene, &mut camera, &mut autosave)?;
    }
    let draw = |renderer: &mut Renderer, scene: &Scene, camera: &Camera| {
        let look = Look { tiers: options.tiers, ..scene.look() };
        let encoder = renderer.draw(&gpu, scene.moment(1.0), look, camera.view(scene, 1.0), &picture.view);
        renderer.submit(&gpu, encoder);
        renderer.collect(&gpu, true).map(|measured| measured.counts)
    };
    let mut renderer = with_progress("uploading", |progress| {
        Renderer::new(&gpu, scene.moment(1.0), scene.look(), Picture::FORMAT, progress)
    });
    if scene.config.graphics.occlusion {
        // A renderer's first frame finds out which rocks are hidden.
        draw(&mut renderer, &scene, &camera);
    }

    for (frame, path) in options.paths().iter().enumerate() {
        if options.eye.is_some() {
            camera = aim(&scene, frame);
        }
        for _ in 0..if frame > 0 { options.every.unwrap_or(1) } else { 0 } {
            advance(&mut scene, &mut camera, &mut autosave)?;
            renderer.follow(&scene.world, &scene.simulation);
        }
        // So that a picture does not depend on those before it.
        renderer.forget_shadows();
        let counts = draw(&mut renderer, &scene, &camera);
        let png = encode(&picture.read(&gpu)?, options.size)?;
        if files::replace(path, |file| file.write_all(&png)) {
            let report = Report { adapter: gpu.name(), counts: counts.context("the GPU gave no counts")? };
            report.print(path, options.json)?;
        }
    }
    Ok(autosave.map_or(Ok(()), |autosave| autosave.finish(&mut scene))?)
}

fn encode(pixels: &[u8], size: UVec2) -> Result<Vec<u8>, png::EncodingError> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, size.x, size.y);
    encoder.set_color(png::ColorType::Rgb);
    encoder.set_compression(png::Compression::Fast);
    encoder.write_header()?.write_image_data(pixels)?;
    Ok(bytes)
}

fn advance(scene: &mut Scene, camera: &mut Camera, autosave: &mut Option<Autosave>) -> anyhow::Result<()> {
    // The process ends with it.
    autosave.take_if(|autosave| autosave.is_signalled()).map(|autosave| autosave.finish(scene)).transpose()?;
    autosave.iter_mut().try_for_each(|autosave| autosave.follow(scene))?;
    scene.tick(&Input { eye: scene.config.world.streamed.then(|| camera.view(scene, 1.0).eye), ..Input::default() })?;
    camera.follow(scene);
    tracy::mark_frame();
    Ok(())
}

impl Report {
    fn print(&self, path: &Path, as_json: bool) -> anyhow::Result<()> {
        if as_json {
            print(serde_json::to_string(self)?);
            return Ok(());
        }
        let (FrameCounts { rocks_drawn, blades_drawn, draw_calls, .. }, adapter) = (self.counts, &self.adapter);
        print(format_args!(
            "{}: {rocks_drawn} rocks and {blades_drawn} blades in {draw_calls} draw calls, on {adapter}",
            path.display()
        ));
        Ok(())
    }
}
