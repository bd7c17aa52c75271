use std::{io::Cursor, path::PathBuf};

use anyhow::{Context, ensure};
use glam::{UVec2, Vec3};
use serde::Serialize;

use crate::{
    app::{
        Backend, BadInput, Camera, Input, Scene, cli, files,
        output::{print, progress_bar, with_progress},
        tracy,
    },
    config::Config,
    render::{FrameCounts, Gpu, Look, Picture, Renderer},
};

#[derive(clap::Args)]
#[group(id = "screenshot")]
pub(in crate::app) struct Options {
    #[arg(long, value_name = "FILE.png")]
    pub out: PathBuf,
    /// Ticks to run first
    #[arg(long, value_name = "N", default_value_t = 0)]
    tick: u64,
    #[arg(long, value_name = "WxH", default_value = "1920x1080", value_parser = cli::size)]
    size: UVec2,
    /// Where the camera is [default: the scene's camera]
    #[arg(long, value_name = "X,Y,Z", requires = "look_at", allow_hyphen_values = true, value_parser = cli::point)]
    eye: Option<Vec3>,
    /// What it points at
    #[arg(long, value_name = "X,Y,Z", requires = "eye", allow_hyphen_values = true, value_parser = cli::point)]
    look_at: Option<Vec3>,
    /// Tint rocks by tier and draw the radii
    #[arg(long)]
    tiers: bool,
    /// Print the frame's counts as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Report {
    adapter: String,
    #[serde(flatten)]
    counts: FrameCounts,
}

pub(in crate::app) fn run(options: &Options, config: Config) -> anyhow::Result<()> {
    ensure!(
        options.eye.is_none() || options.eye != options.look_at,
        BadInput("--look-at must differ from --eye".into())
    );
    let mut scene = with_progress("building", |progress| Scene::build(config, Backend::Rapier, progress))?;
    let gpu = Gpu::headless(&scene.config.graphics.adapter)?;
    let picture = Picture::new(&gpu, options.size)?;

    let mut camera =
        options.eye.zip(options.look_at).map_or(Camera::new(&scene), |(eye, target)| Camera::free(eye, target));
    for _ in progress_bar("simulating", options.tick).wrap_iter(0..options.tick) {
        scene.tick(&Input::default())?;
        camera.follow(&scene);
        tracy::mark_frame();
    }
    let (moment, look) = (scene.moment(1.0), Look { tiers: options.tiers, ..scene.look() });
    let mut renderer =
        with_progress("uploading", |progress| Renderer::new(&gpu, moment, look, Picture::FORMAT, progress));
    let encoder = renderer.draw(&gpu, moment, look, camera.view(&scene, 1.0), &picture.view);
    renderer.submit(&gpu, encoder);

    let mut png = Cursor::new(Vec::new());
    picture.read(&gpu)?.write_to(&mut png, image::ImageFormat::Png)?;
    files::replace(&options.out, |file| file.write_all(png.get_ref()))?;
    let counts = renderer.collect(&gpu, true).context("the GPU gave no counts")?.counts;
    if options.json {
        return print(serde_json::to_string(&Report { adapter: gpu.name(), counts })?);
    }
    print(format_args!(
        "{}: {} rocks and {} blades in {} draw calls, on {}",
        options.out.display(),
        counts.rocks_drawn,
        counts.blades_drawn,
        counts.draw_calls,
        gpu.name()
    ))
}
