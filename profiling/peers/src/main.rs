//! The tables of `docs/performance.md`: rockfield beside rapier and Box3D, with the same rocks, threads
//! and flags. Run it from this folder, which has the flags. Name sections to run only those:
//! `cargo run --release -- column lap`.

mod baselines;
mod box3d;
mod far;
mod field;
mod growth;
#[path = "../../../tests/heaps/mod.rs"]
mod heaps;
mod piles;
#[path = "../../../tests/plain/mod.rs"]
mod plain;
mod queries;
mod race;
mod serial;
mod streamed;
mod walker;

use anyhow::{Result, ensure};

type Section = (&'static str, fn() -> Result<()>);

/// `memory` is first, while the process has no other peak. `serial` is last, since it turns the spans on for good.
const SECTIONS: [Section; 15] = [
    ("memory", growth::memory),
    ("column", piles::column),
    ("observed", piles::observed),
    ("pour", piles::pour),
    ("slide", piles::slide),
    ("threads", piles::threads),
    ("crowds", piles::crowds),
    ("far", far::slides),
    ("starts", far::starts),
    ("lap", field::lap),
    ("blast", field::blast),
    ("queries", queries::beside_rapier),
    ("sizes", growth::sizes),
    ("walk", growth::round_a_heap),
    ("serial", serial::landslide),
];

fn row(measured: &str, figures: impl std::fmt::Display) {
    println!("| {measured} | {figures} |");
}

fn main() -> Result<()> {
    let (wanted, names) = (std::env::args().skip(1).collect::<Vec<_>>(), SECTIONS.map(|(name, _)| name));
    ensure!(wanted.iter().all(|name| names.contains(&name.as_str())), "the sections are {names:?}");
    println!("{} threads\n\n| Measured | Figures |\n|---|---|", rayon::current_num_threads());
    for (name, run) in SECTIONS {
        if wanted.is_empty() || wanted.iter().any(|wanted| wanted == name) {
            run()?;
        }
    }
    Ok(())
}
