//! The share of a landslide's tick that more threads cannot shorten. On one thread, that is the time
//! outside the spans of batches.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex},
    time::Instant,
};

use anyhow::{Result, ensure};
use rockfield::{Ground, Scatter, Settings, Shapes, Simulation, Stack};
use tracing::{Subscriber, span};
use tracing_subscriber::{Layer, layer::Context, prelude::*, registry::LookupSpan};

use crate::{
    heaps::{Run, Tiered},
    race::Times,
    row,
};

/// Five seconds, in which the rocks fall and get under way.
const TICKS: usize = 300;

fn is_batch(span: &str) -> bool {
    span.ends_with("_batch")
}

/// Milliseconds in each span, without those in the spans inside it.
#[derive(Clone, Default)]
struct Clock(Arc<Mutex<BTreeMap<&'static str, f64>>>);

impl<S: Subscriber + for<'a> LookupSpan<'a>> Layer<S> for Clock {
    fn on_enter(&self, id: &span::Id, context: Context<S>) {
        if let Some(span) = context.span(id) {
            span.extensions_mut().replace(Instant::now());
        }
    }

    fn on_exit(&self, id: &span::Id, context: Context<S>) {
        let (Some(span), Ok(mut times)) = (context.span(id), self.0.lock()) else { return };
        // What happens inside a batch counts as that batch.
        if span.scope().skip(1).any(|outer| is_batch(outer.name())) {
            return;
        }
        let spent = span.extensions().get::<Instant>().map_or(0.0, |start| start.elapsed().as_secs_f64() * 1e3);
        *times.entry(span.name()).or_default() += spent;
        if let Some(parent) = span.parent() {
            *times.entry(parent.name()).or_default() -= spent;
        }
    }
}

/// The app's scene of that name.
fn scene() -> Result<Tiered> {
    let scene: toml::Table = toml::from_str(include_str!("../../../config/landslide.toml"))?;
    let number = |table: &str, key: &str| scene[table][key].clone().try_into::<f32>();
    let mut settings = Settings::default();
    settings.material.friction = number("rocks", "friction")?;
    let ground = Ground::mountain(number("world", "size")?, 2.0, number("terrain", "height")?, 1)?;
    let mut run = Tiered::new(&Simulation::new(settings, Some(ground), Shapes::generate(1))?, 512, None);
    let stack: Stack = scene["stacks"][0].clone().try_into()?;
    run.spawn(&stack.rocks(&run.simulation, 0).unwrap());
    let mut scatter = Scatter::new(number("rocks", "count")? as usize);
    scatter.clustering = 0.8;
    run.simulation.scatter(&mut run.world, &scatter)?;
    Ok(run)
}

pub fn landslide() -> Result<()> {
    let (mut run, clock, mut ticks) = (scene()?, Clock::default(), Times::default());
    tracing::subscriber::set_global_default(tracing_subscriber::registry().with(clock.clone()))?;
    rayon::ThreadPoolBuilder::new()
        .num_threads(1)
        .build()?
        .install(|| (0..TICKS).for_each(|_| ticks.time(|| run.step())));
    ensure!(run.moving() > 50_000, "only {} rocks are sliding", run.moving());

    let spans = clock.0.lock().map(|spans| spans.clone()).unwrap_or_default();
    let percent = |milliseconds: f64| milliseconds / TICKS as f64 / ticks.mean() * 100.0;
    let (parallel, mut serial): (Vec<_>, Vec<_>) = spans.into_iter().partition(|(name, _)| is_batch(name));
    let share = 100.0 - percent(parallel.iter().map(|(_, spent)| spent).sum());
    serial.sort_by(|a, b| b.1.total_cmp(&a.1));
    let largest: Vec<_> =
        serial.iter().take(4).map(|&(name, spent)| format!("`{name}` {:.1}", percent(spent))).collect();
    let figures = format!("{share:.1}% of {:.0} ms on one thread: {}", ticks.mean(), largest.join(", "));
    row("Landslide: the serial share of a tick", figures);
    Ok(())
}
