use std::{path::PathBuf, time::Instant};

use serde::Serialize;

use crate::{
    TickReport,
    app::{
        Backend, Samples, Scene,
        files::{self, Log, Outputs, named},
        impact_rows::ImpactRows,
        output::{self, print, progress_bar, with_progress},
        recording::Replay,
        rock_rows::RockRows,
        saving::{Autosave, SaveOption},
        statistics::{Load, Percentiles},
        tracy,
    },
    config::Config,
};

#[derive(Default, clap::Args)]
#[group(id = "simulate")]
pub(in crate::app) struct Options {
    /// [default: one lap, or the whole replay]
    #[arg(long, value_name = "N")]
    ticks: Option<u64>,
    /// What gives Full rocks their bodies
    #[arg(long, value_enum, ignore_case = true, default_value = "rapier")]
    backend: Backend,
    /// Write the observers and the awake rocks after each tick, as CSV
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
    /// Write every rock after the last tick, as CSV
    #[arg(long, value_name = "FILE")]
    dump: Option<PathBuf>,
    /// Write each impact above impacts.speed, as CSV
    #[arg(long, value_name = "FILE")]
    impacts: Option<PathBuf>,
    /// Take settings and input from a recording
    #[arg(long, value_name = "FILE", conflicts_with = "save")]
    pub replay: Option<PathBuf>,
    #[command(flatten)]
    save: SaveOption,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
}

impl Options {
    pub fn outputs(&self) -> Outputs {
        let logged =
            [named("--trace", &self.trace), named("--impacts", &self.impacts), named("--save", &self.save.file)]
                .concat();
        Outputs { logged, replaced: named("--dump", &self.dump) }
    }
}

#[derive(Serialize)]
struct Report {
    rocks: usize,
    ticks: u64,
    state_hash: String,
    build_ms: f64,
    tick_ms: Percentiles,
    full: Load,
    awake: Load,
    moving: Load,
    denied: Load,
    near_steps: Load,
    far_steps: Load,
    /// The lowest of any tick.
    slowest_pace: f32,
    replay_diverged_at: Option<u64>,
}

pub(in crate::app) fn run(options: &Options, config: Config, mut replay: Option<Replay>) -> anyhow::Result<()> {
    let start = Instant::now();
    let file = options.save.open()?;
    let mut scene =
        with_progress("building", |progress| Scene::open(config, options.backend, file.as_ref(), progress))?;
    let (build_ms, mut autosave) = (start.elapsed().as_secs_f64() * 1e3, file.map(Autosave::new));

    let ticks = options.ticks.or(replay.as_ref().map(|replay| replay.ticks)).unwrap_or(scene.lap_ticks());
    let mut trace = options.trace.as_deref().map(Log::create).map(RockRows::new).transpose()?;
    let mut impacts = options.impacts.as_deref().map(Log::create).map(ImpactRows::new).transpose()?;
    let (mut times, mut loads, mut slowest_pace) = (Samples::default(), [Load::default(); 6], 1.0f32);
    let bar = progress_bar("simulating", ticks);
    for _ in 0..ticks {
        if autosave.as_ref().is_some_and(Autosave::is_signalled) {
            break;
        }
        autosave.iter_mut().try_for_each(|autosave| autosave.follow(&mut scene))?;
        let input = replay.as_mut().and_then(Replay::next_input).unwrap_or_default();
        times.time(|| scene.tick(&input))?;
        tracy::mark_frame();
        replay.iter_mut().for_each(|replay| replay.check(&scene));
        let TickReport { counts, steps, .. } = *scene.simulation.report();
        slowest_pace = slowest_pace.min(steps.slowest_pace);
        loads
            .iter_mut()
            .zip([counts.full, counts.awake(), counts.moving, counts.denied, steps.near, steps.far])
            .for_each(|(load, count)| load.add(count as u64));
        if let Some(rows) = &mut trace {
            rows.trace(&scene)?;
            rows.flush()?;
        }
        if let Some(rows) = &mut impacts {
            rows.add(&scene)?;
            rows.flush()?;
        }
        trace = trace.filter(|rows| rows.file().is_open());
        impacts = impacts.filter(|rows| rows.file().is_open());
        if output::is_stdout_lost()
            && trace.is_none()
            && impacts.is_none()
            && options.dump.is_none()
            && autosave.is_none()
        {
            return Ok(());
        }
        bar.inc(1);
    }
    drop(bar);
    let saved = autosave.map_or(Ok(()), |autosave| autosave.finish(&mut scene));
    // With no ticks, the headings are still waiting.
    trace.iter_mut().try_for_each(RockRows::flush)?;
    impacts.iter_mut().try_for_each(ImpactRows::flush)?;
    if let Some(path) = &options.dump {
        files::replace(path, |file| {
            let mut rows = RockRows::new(file)?;
            rows.dump(&scene)?;
            rows.flush()
        });
    }

    saved?;

    let ticks = scene.simulation.ticks();
    let [full, awake, moving, denied, near_steps, far_steps] = loads;
    let (rocks, tick_ms) = (scene.simulation.report().counts.total(), times.percentiles());
    let state_hash = format!("{:016x}", scene.simulation.state_hash(&scene.world));
    if options.json {
        let replay_diverged_at = replay.and_then(|replay| replay.diverged_at);
        print(serde_json::to_string(&Report {
            rocks,
            ticks,
            state_hash,
            build_ms,
            tick_ms,
            full,
            awake,
            moving,
            denied,
            near_steps,
            far_steps,
            slowest_pace,
            replay_diverged_at,
        })?);
        return Ok(());
    }
    print(format_args!(
        "rocks       {rocks}, built in {build_ms:.0} ms\nticks       {ticks}\ntick ms     {tick_ms}\nfull        {full}\nawake       {awake}\n\
         moving      {moving}\ndenied      {denied}\nnear steps  {near_steps}\n\
         far steps   {far_steps}\nslowest     {slowest_pace:.3} of full speed\nstate hash  {state_hash}"
    ));
    Ok(())
}
