//! What a Tracy viewer gets. It listens on loopback only, and records nothing until one connects.

use std::{thread, time::Duration};

use tracing_subscriber::{Layer, filter::dynamic_filter_fn, layer::SubscriberExt};
use tracing_tracy::client::{Client, GpuContext, GpuContextType, plot};

use super::{StageClock, engine::StepTimes, output::note};
use crate::{
    Simulation,
    render::{Measured, Pass},
};

macro_rules! speaks {
    () => {
        "Tracy 0.14, protocol 82"
    };
}
pub(super) const SPEAKS: &str = speaks!();
pub(super) const VERSION_LINE: &str = concat!(env!("CARGO_PKG_VERSION"), " (", speaks!(), ")");

/// Once a process. It can `wait` for a viewer, and feed the [`StageClock`] too.
pub fn start(wait: bool, times_stages: bool) -> anyhow::Result<()> {
    Client::start().set_thread_name("main");
    let zones = tracing_tracy::TracyLayer::default().with_filter(dynamic_filter_fn(|_, _| Client::is_connected()));
    let registry = tracing_subscriber::registry().with(zones);
    // With no other layer, the filter stops a span before it is made.
    if times_stages {
        tracing::subscriber::set_global_default(registry.with(StageClock))?;
    } else {
        tracing::subscriber::set_global_default(registry)?;
    }
    if wait {
        note(format_args!("Waiting for a viewer on 127.0.0.1 ({SPEAKS})."));
        while !Client::is_connected() {
            thread::sleep(Duration::from_millis(10));
        }
    }
    Ok(())
}

fn viewer() -> Option<Client> {
    Client::running().filter(|_| Client::is_connected())
}

pub(super) fn name_thread() {
    if let Some(client) = Client::running() {
        client.set_thread_name(thread::current().name().unwrap_or_default());
    }
}

pub(super) fn mark_frame() {
    if let Some(client) = viewer() {
        client.frame_mark();
    }
}

pub(super) fn message(text: &str) {
    if let Some(client) = viewer() {
        client.message(text, 0);
    }
}

pub(super) fn plot_tick(simulation: &Simulation, times: StepTimes, promotions: impl Fn() -> usize) {
    if viewer().is_none() {
        return;
    }
    let counts = simulation.report().counts;
    plot!("full rocks", counts.full as f64);
    plot!("simplified rocks", counts.simplified as f64);
    plot!("dormant rocks", counts.dormant as f64);
    plot!("moving rocks", counts.moving as f64);
    plot!("denied rocks", counts.denied as f64);
    let steps = simulation.report().steps;
    plot!("near steps", steps.near as f64);
    plot!("far steps", steps.far as f64);
    plot!("slowest pace", steps.slowest_pace.into());
    let (pairs, contacts) = simulation.pairs_and_contacts();
    plot!("pairs", pairs as f64);
    plot!("contacts", contacts as f64);
    plot!("promotions", promotions() as f64);
    plot!("pool use %", 100.0 * counts.full as f64 / f64::from(simulation.settings().tiers.pool_size.max(1)));
    plot!("broad phase ms", times.broad_phase);
    plot!("narrow phase ms", times.narrow_phase);
    plot!("solver ms", times.solver);
}

/// Sends finished frames' passes as GPU zones. The GPU's clock is aligned once, at the first frame
/// that is read back, so the zones are drawn a few frames late.
#[derive(Default)]
pub(super) struct GpuZones(Option<GpuContext>);

impl GpuZones {
    pub fn send(&mut self, frame: &Measured) {
        let Some(client) = viewer() else { return };
        plot!("uploaded bytes", frame.counts.uploaded_bytes as f64);
        plot!("rocks drawn", frame.counts.rocks_drawn.into());
        for (name, time) in Pass::NAMES.into_iter().zip(&frame.passes) {
            let Some(time) = time else { continue };
            if self.0.is_none() {
                self.0 =
                    client.clone().new_gpu_context(Some("GPU"), GpuContextType::Invalid, time.start as i64, 1.0).ok();
            }
            if let Some(Ok(mut zone)) = self.0.as_ref().map(|context| context.span_alloc(name, name, file!(), line!()))
            {
                zone.end_zone();
                zone.upload_timestamp_start(time.start as i64);
                zone.upload_timestamp_end(time.end as i64);
            }
        }
    }
}
