//! The command line.

use std::{path::PathBuf, process::ExitCode};

use anyhow::{Context, bail};
use clap::{Args, Parser, Subcommand};

use super::{
    BadInput, NoGraphics, assets,
    commands::{bench, screenshot, simulate},
    files::{Outputs, named},
    output::{self, note, print, warn},
    recording::Replay,
    signals, site, tracy, window,
};
use crate::{
    Error, SaveFault,
    config::{Config, ConfigError, Stack},
};

/// Level of detail for simulation: a field of physical rocks to watch, tune and profile.
#[derive(Parser)]
#[command(name = "rockfield", version = tracy::VERSION_LINE)]
pub struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    run: With<window::Options>,
}

#[derive(Subcommand)]
enum Command {
    /// Open the window (the default)
    Run(With<window::Options>),
    /// Run ticks with no GPU or display, and report counts and times
    Simulate(With<simulate::Options>),
    /// Save one frame as a PNG, with no display
    Screenshot(With<screenshot::Options>),
    /// Time one lap with vsync off
    Bench(With<bench::Options>),
    /// Check the settings and print them all as TOML
    Config(Common),
}

/// clap's global options would drop each `--set` before the command if another came after it.
#[derive(Args)]
struct With<T: Args> {
    #[command(flatten)]
    options: T,
    #[command(flatten)]
    common: Common,
}

fn scene_help() -> String {
    let names: Vec<&str> = crate::config::SCENES.iter().map(|&(name, _)| name).collect();
    format!("An embedded scene: {}", names.join(", "))
}

#[derive(Args)]
#[command(next_help_heading = "Settings")]
struct Common {
    #[arg(long, value_name = "NAME", help = scene_help())]
    scene: Option<String>,
    /// Your settings [default: ./rockfield.toml, if there is one]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// One setting, such as tiers.full_radius=20; may be repeated
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
    /// Worker threads [default: one per core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    /// Hold start-up until a Tracy viewer connects
    #[arg(long)]
    wait_for_tracy: bool,
}

/// What a command starts from. The settings are read once, since they may come from a pipe.
struct Started {
    stack: Stack,
    config: Config,
    replay: Option<Replay>,
}

impl Common {
    fn then(mut self, later: Self) -> Self {
        self.set.extend(later.set);
        Self {
            scene: later.scene.or(self.scene),
            config: later.config.or(self.config),
            threads: later.threads.or(self.threads),
            wait_for_tracy: later.wait_for_tracy || self.wait_for_tracy,
            set: self.set,
        }
    }

    /// Checks the settings and the outputs, then starts Tracy and the worker threads.
    fn start(self, replay: Option<&PathBuf>, outputs: &Outputs, times_stages: bool) -> anyhow::Result<Started> {
        let mut inputs = named("--replay", replay);
        let stack = Stack::new(self.scene.as_deref(), &self.set)?;
        let (stack, replay) = match replay {
            Some(_) if self.scene.is_some() || self.config.is_some() => bail!(BadInput(
                "a replay brings its own settings: drop --scene and --config, or change them with --set".into()
            )),
            Some(path) => {
                Replay::open(path).map(|(replay, settings)| (stack.with_recording(settings), Some(replay)))?
            }
            None => (stack.with_file(self.config.as_deref()), None),
        };
        let config = stack.load()?;
        if !outputs.is_empty() {
            inputs.extend(stack.file().map(|file| ("the settings", file.to_owned())));
            inputs.extend(assets::files(&config));
            outputs.check(&inputs)?;
        }
        config.pool_warning().into_iter().for_each(warn);
        tracy::start(self.wait_for_tracy, times_stages)?;
        start_workers(self.threads)?;
        Ok(Started { stack, config, replay })
    }
}

fn start_workers(threads: Option<u16>) -> anyhow::Result<()> {
    // A thread's stack, and what Tracy's allocator maps for it. That one crashes if it cannot.
    const ADDRESS_SPACE_PER_THREAD: usize = 8 << 20;
    let threads = threads.map_or(0, usize::from);
    let mut trial = vec![Vec::<u8>::new(); threads];
    if trial.iter_mut().any(|space| space.try_reserve_exact(ADDRESS_SPACE_PER_THREAD).is_err()) {
        drop(trial);
        bail!("there is not enough address space for {threads} worker threads: lower --threads, or raise `ulimit -v`");
    }
    drop(std::hint::black_box(trial));
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).thread_name(|index| format!("worker {index}"));
    pool.start_handler(|_| tracy::name_thread()).build_global().context("cannot start the worker threads")
}

impl Cli {
    pub fn execute(self) -> ExitCode {
        let Err(error) = self.dispatch() else { return ExitCode::from(u8::from(output::has_failed())) };
        note(format_args!("error: {error:#}"));
        let is_refused =
            |error: &Error| !matches!(error, Error::Save { fault: SaveFault::DiskFull | SaveFault::Io, .. });
        ExitCode::from(
            if error.is::<BadInput>() || error.is::<ConfigError>() || error.downcast_ref().is_some_and(is_refused) {
                2
            } else {
                1
            },
        )
    }

    fn dispatch(self) -> anyhow::Result<()> {
        signals::install()?;
        let With { options: run, common: early } = self.run;
        let Some(command) = self.command else {
            let Started { stack, config, replay } = early.start(run.replay.as_ref(), &run.outputs(), true)?;
            return match window::run(&run, stack, config.clone(), replay.clone()) {
                // With no window there is no input to record.
                Err(error) if error.is::<NoGraphics>() && run.outputs().is_empty() => {
                    note(format_args!("{error:#}\nRunning one lap without a window."));
                    simulate::run(&simulate::Options::default(), config, replay)
                }
                other => other,
            };
        };
        if run != window::Options::default() {
            bail!(BadInput("--frames, --fullscreen, --record, --replay and --save go after the command".into()));
        }
        match command {
            Command::Run(With { options, common }) => {
                let started = early.then(common).start(options.replay.as_ref(), &options.outputs(), true)?;
                window::run(&options, started.stack, started.config, started.replay)
            }
            Command::Simulate(With { options, common }) => {
                let started = early.then(common).start(options.replay.as_ref(), &options.outputs(), false)?;
                simulate::run(&options, started.config, started.replay)
            }
            Command::Screenshot(With { options, common }) => {
                let started = early.then(common).start(None, &options.outputs(), false)?;
                screenshot::run(&options, started.config)
            }
            Command::Bench(With { options, common }) => {
                let outputs = Outputs { replaced: named("--out", [&options.out]), ..Outputs::default() };
                let started = early.then(common).start(options.replay.as_ref(), &outputs, true)?;
                bench::run(&options, started.config, started.replay)
            }
            Command::Config(common) => {
                let config = early.then(common).start(None, &Outputs::default(), false)?.config;
                site::prepare(&config)?;
                assets::mask(&config)?;
                print(config.to_toml()?.trim_end());
                Ok(())
            }
        }
    }
}
