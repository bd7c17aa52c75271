//! The window: `rockfield run`, and what `bench` borrows of it.

mod building;
mod clock;
mod controls;
mod display;
mod event_loop;
mod gui;
mod history;
mod overlay;
mod panel;
mod play;
mod step_cost;
mod tuning;
mod viewer;

use std::path::PathBuf;

pub(super) use display::{Display, Request};
pub(super) use event_loop::{Client, show};
pub(super) use history::Spike;

use super::{
    files::{Outputs, named},
    recording::Replay,
    saving::SaveOption,
};
use crate::config::{Config, Stack};

#[derive(Clone, Default, PartialEq, clap::Args)]
#[group(id = "run")]
pub(super) struct Options {
    /// Quit after this many frames
    #[arg(long, value_name = "N")]
    frames: Option<u64>,
    #[arg(long)]
    fullscreen: bool,
    /// Log the settings and each tick's input
    #[arg(long, value_name = "FILE", conflicts_with = "save")]
    record: Option<PathBuf>,
    /// Play a recording, and pause at its end
    #[arg(long, value_name = "FILE", conflicts_with = "save")]
    pub replay: Option<PathBuf>,
    #[command(flatten)]
    save: SaveOption,
}

impl Options {
    pub fn outputs(&self) -> Outputs {
        Outputs {
            logged: [named("--record", &self.record), named("--save", &self.save.file)].concat(),
            ..Outputs::default()
        }
    }
}

pub(super) fn run(options: &Options, stack: Stack, config: Config, replay: Option<Replay>) -> anyhow::Result<()> {
    let save = options.save.open()?;
    let tuning = tuning::Tuning::new(stack, config);
    let graphics = &tuning.config.graphics;
    let request = Request {
        size: None,
        fullscreen: options.fullscreen,
        adapter: graphics.adapter.clone(),
        present_mode: graphics.present_mode,
    };
    show(request, |display| Ok(viewer::Viewer::new(display, options.clone(), tuning, replay, save)))
}
