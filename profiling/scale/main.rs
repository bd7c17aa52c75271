//! The app's table in `docs/performance.md`. Name sections to run only those:
//! `cargo bench --bench scale -- memory soak`.

mod breaking;
#[path = "../../tests/allocations/counting.rs"]
mod counting;
mod digging;
mod frames;
mod level;
mod memory;
mod regions;
mod soak;
mod spikes;
mod table;

use anyhow::Result;
use rockfield::{
    app::{Backend, Scene, start_tracing},
    config::Stack,
};

type Section = (&'static str, fn() -> Result<()>);

/// `spikes` and `frames` are last, since they turn the spans on for good.
const SECTIONS: [Section; 15] = [
    ("colliders", level::colliders_elsewhere),
    ("sleepers", level::sleepers_elsewhere),
    ("roamers", level::roamers),
    ("anchored", level::anchored),
    ("loading", level::loading),
    ("craters", digging::across_sizes),
    ("digging", digging::ten_minutes),
    ("allocations", allocations),
    ("memory", memory::peak_and_build),
    ("saves", regions::saves),
    ("streaming", regions::streaming),
    ("breaking", breaking::all),
    ("soak", soak::ten_minutes),
    ("spikes", spikes::worst_ticks),
    ("frames", frames::across_sizes),
];

fn main() -> Result<()> {
    let wanted: Vec<String> = std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    if let Some(unknown) = wanted.iter().find(|name| SECTIONS.iter().all(|(known, _)| known != name)) {
        anyhow::bail!("there is no section {unknown}: choose from {:?}", SECTIONS.map(|(name, _)| name));
    }
    table::header();
    SECTIONS
        .iter()
        .filter(|(name, _)| wanted.is_empty() || wanted.iter().any(|w| w == name))
        .try_for_each(|(_, run)| run())
}

fn build(scene: &str, settings: &[&str]) -> Result<Scene> {
    Scene::build(Stack::new(Some(scene), settings)?.load()?, Backend::Rapier, &|_| ())
}

fn time_stages() -> Result<()> {
    if tracing::dispatcher::has_been_set() { Ok(()) } else { start_tracing(false, true) }
}

fn allocations() -> Result<()> {
    let count = counting::while_ploughing()?;
    table::note("Heap allocations in 900 steady ticks, outside rapier", count.to_string());
    Ok(())
}
