//! One tick a frame with vsync off, so that the counts are the same on every machine.

use std::{path::PathBuf, time::Instant};

use glam::UVec2;
use indicatif::ProgressBar;
use tracing::info_span;
use winit::event::WindowEvent;

use super::bench_report::Tally;
use crate::{
    app::{
        Backend, Camera, Input, Scene, StageTimes, arguments, files,
        output::{print, progress_bar, with_progress},
        recording::Replay,
        tracy::{self, GpuZones},
        window::{self, Client, Display},
    },
    config::Config,
    render::{Gpu, Picture, PresentMode, Renderer},
};

#[derive(Clone, clap::Args)]
#[group(id = "bench")]
pub(in crate::app) struct Options {
    /// Simulated seconds to measure [default: one lap, or the whole replay]
    #[arg(long, value_name = "S", value_parser = seconds)]
    seconds: Option<f64>,
    /// Simulated seconds before that [default: 5, or 0 with a replay]
    #[arg(long, value_name = "S", value_parser = seconds)]
    warm_up: Option<f64>,
    #[arg(long, value_name = "WxH", default_value = "1920x1080", value_parser = arguments::size)]
    size: UVec2,
    /// Fill the screen, at its own size
    #[arg(long, conflicts_with = "offscreen")]
    fullscreen: bool,
    /// Draw to a texture, with no display
    #[arg(long)]
    offscreen: bool,
    /// Take settings and input from a recording
    #[arg(long, value_name = "FILE")]
    pub replay: Option<PathBuf>,
    #[arg(long, value_name = "FILE.json", default_value = "benchmark.json")]
    pub out: PathBuf,
}

fn seconds(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|seconds| (0.0..=86_400.0).contains(seconds))
        .ok_or("it must be from 0 to the limit of 86400")
}

struct Bench {
    options: Options,
    scene: Scene,
    replay: Option<Replay>,
    camera: Camera,
    renderer: Option<Renderer>,
    zones: GpuZones,
    /// In ticks.
    warm_up: u64,
    end: u64,
    collected: u64,
    last_frame_end: Instant,
    tally: Tally,
    bar: ProgressBar,
}

pub(in crate::app) fn run(options: &Options, config: Config, replay: Option<Replay>) -> anyhow::Result<()> {
    let adapter = config.graphics.adapter.clone();
    let scene = with_progress("building", |progress| Scene::build(config, Backend::Rapier, progress))?;
    let ticks = |seconds: f64| (seconds * f64::from(scene.config.time.tick_rate)).round() as u64;
    let warm_up = ticks(options.warm_up.unwrap_or(if replay.is_some() { 0.0 } else { 5.0 }));
    let measured = options
        .seconds
        .map(ticks)
        .or(replay.as_ref().map(|replay| replay.ticks.saturating_sub(warm_up)))
        .unwrap_or(scene.lap_ticks());
    let end = warm_up + measured.max(1);
    let (camera, bar) = (Camera::new(&scene), progress_bar("measuring", end));
    let mut bench = Bench {
        options: options.clone(),
        scene,
        replay,
        camera,
        renderer: None,
        zones: GpuZones::default(),
        warm_up,
        end,
        collected: 0,
        last_frame_end: Instant::now(),
        tally: Tally::default(),
        bar,
    };
    if !options.offscreen {
        let request = window::Request {
            size: Some(options.size),
            fullscreen: options.fullscreen,
            adapter,
            present_mode: PresentMode::Immediate,
        };
        return window::show(request, |_| Ok(bench));
    }
    let gpu = Gpu::headless(&adapter)?;
    let picture = Picture::new(&gpu, options.size)?;
    while bench.step(&gpu, &picture.view, Instant::now(), || ())? {}
    Ok(())
}

impl Client for Bench {
    fn frame(&mut self, display: &mut Display) -> anyhow::Result<bool> {
        let start = Instant::now();
        let Some((texture, target)) = display.acquire()? else {
            // The window is covered or was resized, and that time belongs to no frame.
            self.last_frame_end = Instant::now();
            return display.gpu().check().map(|()| true);
        };
        self.step(display.gpu(), &target, start, || display.present(texture))
    }

    fn event(&mut self, _: &mut Display, event: &WindowEvent) {
        // Some systems ask for no frames at all while a window is covered.
        if let WindowEvent::Occluded(false) = event {
            self.last_frame_end = Instant::now();
        }
    }

    fn close(&mut self) -> anyhow::Result<()> {
        anyhow::ensure!(self.scene.simulation.ticks() == self.end, "the window was closed before the benchmark ended");
        Ok(())
    }
}

impl Bench {
    /// One frame, which began at `start`. Returns whether there are more; after the last it reports.
    fn step(
        &mut self,
        gpu: &Gpu,
        target: &wgpu::TextureView,
        mut start: Instant,
        present: impl FnOnce(),
    ) -> anyhow::Result<bool> {
        let Self { scene, camera, tally, .. } = self;
        let renderer = self.renderer.get_or_insert_with(|| {
            let renderer = Renderer::new(gpu, scene.moment(1.0), scene.look(), target.texture().format(), &|_| ());
            StageTimes::take();
            start = Instant::now();
            self.last_frame_end = start;
            renderer
        });
        let span = info_span!("frame").entered();
        let input: Input = self.replay.as_mut().and_then(Replay::next_input).unwrap_or_default();
        scene.tick(&input)?;
        camera.follow(scene);
        renderer.follow(&scene.world, &scene.simulation);
        let encoder = renderer.draw(gpu, scene.moment(1.0), scene.look(), camera.view(scene, 1.0), target);
        renderer.submit(gpu, encoder);
        present();
        let tick = scene.simulation.ticks();
        while let Some(measured) = info_span!("wait_for_gpu").in_scope(|| renderer.collect(gpu, tick == self.end)) {
            self.zones.send(&measured);
            self.collected += 1;
            if self.collected > self.warm_up {
                tally.add_gpu(&measured);
            }
        }
        drop(span);
        let (end, stages) = (Instant::now(), StageTimes::take());
        // From end to end, so that the frames add up to the wall time, whatever waits between them.
        let frame_ms = (end - std::mem::replace(&mut self.last_frame_end, end)).as_secs_f64() * 1e3;
        let cpu_ms = (end - start).as_secs_f64() * 1e3 - f64::from(stages.waiting());
        tracy::mark_frame();
        gpu.check()?;
        if tick > self.warm_up {
            tally.add_cpu(scene, frame_ms, cpu_ms, stages);
        }
        self.replay.iter_mut().for_each(|replay| replay.check(scene));
        self.bar.inc(1);
        if tick < self.end {
            return Ok(true);
        }

        self.bar.finish_and_clear();
        let report = tally.report(scene, gpu, target.texture().size(), renderer.rock_bytes());
        let json = serde_json::to_string_pretty(&report)?;
        files::replace(&self.options.out, |file| writeln!(file, "{json}"));
        print(report);
        Ok(false)
    }
}
