//! The composition root: commands, window, input, camera, overlay and reports.

mod arguments;
mod assets;
mod camera;
mod cli;
mod commands;
mod engine;
mod files;
mod impact_rows;
mod meadow;
mod observers;
mod output;
mod physics;
mod player;
mod progress;
mod recording;
mod rock_rows;
mod saving;
mod scene;
mod script;
mod setup;
mod signals;
mod site;
mod sphere;
mod stages;
mod statistics;
mod tracy;
mod walls;
mod window;

pub use camera::Camera;
pub use cli::Cli;
pub use physics::Backend;
pub use player::Pilot;
pub use scene::{Action, Input, Scene};
pub use sphere::Sphere;
pub use stages::{STAGES, StageClock, StageTimes};
pub use statistics::Samples;
pub use tracy::start as start_tracing;

/// A fault in what the user gave, other than a setting. The exit code is then 2.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct BadInput(String);

impl BadInput {
    fn in_file(path: &std::path::Path, cause: impl Into<anyhow::Error>) -> Self {
        Self(format!("{}: {:#}", path.display(), cause.into()))
    }
}

/// An earlier release may have recorded what this one refuses, and a recording always plays.
fn refuse_unless_replayed(config: &crate::config::Config, fault: String) -> Result<(), BadInput> {
    if !config.is_replayed {
        return Err(BadInput(fault));
    }
    output::warn(fault);
    Ok(())
}

/// There is no display, or no adapter.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct NoGraphics(String);
