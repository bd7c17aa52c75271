//! The frame of `rockfield run`.

use std::{
    cell::RefCell,
    time::{Duration, Instant},
};

use anyhow::Context;
use egui::Align2;
use tracing::info_span;
use winit::event::WindowEvent;

use super::{
    Client, Display, Options,
    building::Building,
    controls::{Command, Controls},
    gui::{self, Gui},
    history::History,
    overlay::{self, Facts, card},
    panel,
    play::Play,
    tuning::Tuning,
};
use crate::{
    SaveFile,
    app::{
        Scene, StageTimes,
        output::{note, print},
        recording::{Recorder, Replay},
        saving::Autosave,
        tracy::{self, GpuZones},
    },
    render::{GraphicsSettings, Look, PresentMode, Quality, Renderer},
};

pub(super) struct Viewer {
    options: Options,
    tuning: Tuning,
    /// Until the first world takes them.
    replay: Option<Replay>,
    save: Option<SaveFile>,
    autosave: Option<Autosave>,
    building: Option<Building>,
    play: Option<Play>,
    /// `None` when the world, the quality or the device is new.
    renderer: Option<Renderer>,
    /// The setting that the device was opened with, and the device's name.
    adapter: (String, String),
    gui: Gui,
    controls: Controls,
    history: History,
    zones: GpuZones,
    shows_overlay: bool,
    shows_panel: bool,
    frames: u64,
    last_frame: Instant,
    /// When the title and the display's period were last brought up to date.
    last_glance: Instant,
    refresh_ms: f32,
}

impl Client for Viewer {
    fn event(&mut self, display: &mut Display, event: &WindowEvent) {
        let taken = self.gui.input.on_window_event(&display.window, event).consumed;
        self.controls.event(event, taken, display.size().as_vec2() / 2.0, display.window.scale_factor() as f32);
    }

    fn frame(&mut self, display: &mut Display) -> anyhow::Result<bool> {
        let span = info_span!("frame").entered();
        let go_on = info_span!("input").in_scope(|| self.input(display))
            && self.options.frames.is_none_or(|limit| self.frames < limit)
            && !self.autosave.as_ref().is_some_and(Autosave::is_signalled);
        if go_on {
            self.follow_settings(display)?;
            self.prepare_renderer(display);
            self.tick_and_draw(display)?;
            self.keep_saved();
        }
        drop(span);
        tracy::mark_frame();
        if !display.gpu().is_lost() {
            display.gpu().check()?;
        }
        Ok(go_on)
    }

    fn close(&mut self) -> anyhow::Result<()> {
        let Some(Play { scene, .. }) = &mut self.play else { return Ok(()) };
        self.autosave.take().map(|autosave| autosave.finish(scene)).transpose()?;
        print(format_args!(
            "ticks       {}\nstate hash  {:016x}",
            scene.simulation.ticks(),
            scene.simulation.state_hash(&scene.world)
        ));
        Ok(())
    }
}

/// The settings with `auto` decided.
fn graphics(scene: &Scene, display: &Display) -> GraphicsSettings {
    let graphics = scene.config.graphics.clone();
    let is_slow = graphics.quality == Quality::Auto && display.gpu().is_software();
    GraphicsSettings { quality: if is_slow { Quality::Low } else { graphics.quality }, ..graphics }
}

impl Viewer {
    pub fn new(
        display: &Display,
        options: Options,
        tuning: Tuning,
        replay: Option<Replay>,
        save: Option<SaveFile>,
    ) -> Self {
        Self {
            building: Some(Building::start(tuning.config.clone(), save.clone())),
            adapter: (tuning.config.graphics.adapter.clone(), display.gpu().name()),
            options,
            tuning,
            replay,
            save,
            autosave: None,
            play: None,
            renderer: None,
            gui: Gui::new(display),
            controls: Controls::default(),
            history: History::default(),
            zones: GpuZones::default(),
            shows_overlay: true,
            shows_panel: false,
            frames: 0,
            last_frame: Instant::now(),
            last_glance: Instant::now(),
            refresh_ms: 1e3 / 60.0,
        }
    }

    /// Returns whether to go on.
    fn input(&mut self, display: &Display) -> bool {
        for command in self.controls.commands.drain(..) {
            match command {
                Command::Quit => return false,
                Command::Panel => self.shows_panel ^= true,
                Command::Overlay => self.shows_overlay ^= true,
                Command::LoseDevice => {
                    display.gpu().device.destroy();
                    display.gpu().finish();
                }
                other => self.play.iter_mut().for_each(|play| play.obey(other, display.size())),
            }
        }
        true
    }

    /// The old world plays on until a new one is ready, and stays if that fails.
    fn follow_settings(&mut self, display: &mut Display) -> anyhow::Result<()> {
        let mut changed = self.tuning.poll();
        if let Some(building) = self.building.take_if(|building| building.is_done()) {
            match building.finish() {
                Ok(scene) => changed = self.begin(scene).map(|()| true)?,
                Err(error) if self.play.is_some() => self.tuning.report(Err(error)),
                Err(error) => return Err(error),
            }
        }
        let config = &self.tuning.config;
        if let Some(play) = self.play.as_mut().filter(|_| changed) {
            if play.scene.config.has_world_of(config) {
                play.retune(config.clone());
                self.building = None;
            } else if !self.building.as_ref().is_some_and(|building| building.config.has_world_of(config)) {
                self.building = Some(Building::start(config.clone(), None));
            }
        }

        display.present_mode = config.graphics.present_mode;
        if display.gpu().is_lost() || self.adapter.0 != config.graphics.adapter {
            note("Opening the graphics device again.");
            (self.renderer, self.adapter.0) = (None, config.graphics.adapter.clone());
            self.gui.leave_device();
            if let Err(error) = display.reopen(&self.adapter.0) {
                self.tuning.report(Err(error));
                display.reopen("").context("the graphics device cannot be opened again")?;
            }
            (self.gui, self.zones, self.adapter.1) = (Gui::new(display), GpuZones::default(), display.gpu().name());
        }
        Ok(())
    }

    /// A save that fails is shown, and tried again.
    fn keep_saved(&mut self) {
        if let Some((autosave, play)) = self.autosave.as_mut().zip(self.play.as_mut())
            && let Err(error) = autosave.follow(&mut play.scene)
        {
            self.tuning.report(Err(error.into()));
        }
    }

    fn begin(&mut self, scene: Scene) -> anyhow::Result<()> {
        if let Some((autosave, old)) = self.autosave.take().zip(self.play.as_mut()) {
            autosave.finish(&mut old.scene)?;
            note("The save keeps the old world, since the world was rebuilt. The new one is not saved.");
        }
        self.autosave = self.save.take().map(Autosave::new);
        let recorder = self.options.record.take().map(|path| Recorder::create(&path, &scene)).transpose()?;
        let mut play = Play::new(scene, recorder, self.replay.take());
        if let Some(old) = &self.play {
            (play.paused, play.shows_tiers) = (old.paused, old.shows_tiers);
            old.recorder.iter().for_each(|_| note("The recording has ended, since the world was rebuilt."));
        }
        (self.play, self.renderer, self.history) = (Some(play), None, History::default());
        Ok(())
    }

    fn prepare_renderer(&mut self, display: &mut Display) {
        let Some(Play { scene, .. }) = &self.play else { return };
        let graphics = &graphics(scene, display);
        if self.renderer.as_ref().is_some_and(|renderer| renderer.suits(graphics)) {
            return;
        }
        self.renderer = None;
        let (gpu, format) = (display.gpu().clone(), display.format);
        let screen = RefCell::new((display, &mut self.gui, Instant::now()));
        let progress = |share| {
            let (display, gui, shown) = &mut *screen.borrow_mut();
            if shown.elapsed() > Duration::from_millis(100) {
                // A failure here comes up again in the next frame.
                let _ = gui.show_progress(display, "Sending rocks", share);
                *shown = Instant::now();
            }
        };
        self.renderer =
            Some(Renderer::new(&gpu, scene.moment(1.0), Look { graphics, ..scene.look() }, format, &progress));
        self.last_frame = Instant::now();
        StageTimes::take();
    }

    fn tick_and_draw(&mut self, display: &mut Display) -> anyhow::Result<()> {
        let building = self.building.as_ref().map(Building::share);
        let (Some(play), Some(renderer)) = (&mut self.play, &mut self.renderer) else {
            // The build needs the cores more than this bar needs frames.
            std::thread::sleep(Duration::from_millis(30));
            return self.gui.show_progress(display, "Building the world", building.unwrap_or(1.0));
        };
        let Some((texture, target)) = display.acquire()? else { return Ok(()) };
        let seconds = std::mem::replace(&mut self.last_frame, Instant::now()).elapsed().as_secs_f32();
        play.advance(seconds, self.controls.direction(), renderer)?;

        let look = Look { graphics: &graphics(&play.scene, display), tiers: play.shows_tiers, ..play.scene.look() };
        let mut encoder = renderer.draw(display.gpu(), play.scene.moment(play.blend()), look, play.view(), &target);
        let refresh_ms = (display.present_mode == PresentMode::Vsync).then_some(self.refresh_ms);
        self.gui.draw(display, &mut encoder, &target, wgpu::LoadOp::Load, |context| {
            let facts = Facts { play, history: &self.history, adapter: &self.adapter.1, refresh_ms };
            let mut room = context.content_rect().width();
            if self.shows_panel {
                room =
                    card(context, "panel", Align2::RIGHT_TOP, |ui| panel::show(ui, &mut self.tuning, play.step_cost))
                        .left();
            }
            overlay::show(context, self.shows_overlay.then_some(&facts), &mut self.tuning, room);
            if let Some(share) = building {
                gui::progress(context, "Building the world", share);
            }
        });
        renderer.submit(display.gpu(), encoder);
        display.present(texture);
        while let Some(measured) = info_span!("wait_for_gpu").in_scope(|| renderer.collect(display.gpu(), false)) {
            self.zones.send(&measured);
            self.history.measured = measured;
        }
        self.history.add(&play.scene, seconds * 1e3, StageTimes::take());
        self.frames += 1;

        if self.last_glance.elapsed() > Duration::from_millis(500) {
            let (ticks, counts) = (play.scene.simulation.ticks(), play.scene.simulation.report().counts);
            display.window.set_title(&format!(
                "rockfield: tick {ticks}, {} full, {} simplified, {} moving",
                counts.full, counts.simplified, counts.moving
            ));
            let millihertz = display
                .window
                .current_monitor()
                .and_then(|monitor| monitor.refresh_rate_millihertz())
                .filter(|&rate| rate > 0);
            (self.refresh_ms, self.last_glance) =
                (millihertz.map_or(self.refresh_ms, |rate| 1e6 / rate as f32), Instant::now());
        }
        Ok(())
    }
}
