//! The `column` and `pour` scenes in rockfield, rapier and Box3D: the same rocks, threads and flags.
//! Run it from this folder, which has the flags: `cargo run --release -- [column] [pour]`.

mod box3d;
#[path = "../../../tests/heaps/mod.rs"]
mod heaps;

use std::time::Instant;

use anyhow::{Result, ensure};
use box3d::Box3d;
use heaps::{Heap, PlainRapier, Run, Tiered, Workload};

/// The engines take turns of this many ticks, so that a busy spell of the machine slows all alike.
const TURN: usize = 100;

struct Entrant<'a> {
    name: &'static str,
    run: Box<dyn Run + 'a>,
    /// Milliseconds, of the step alone: making bodies is left out for all.
    ticks: Vec<f64>,
    /// The sum over the ticks of the rocks that were awake.
    rock_ticks: usize,
}

impl<'a> Entrant<'a> {
    fn new(name: &'static str, run: impl Run + 'a) -> Self {
        Self { name, run: Box::new(run), ticks: Vec::new(), rock_ticks: 0 }
    }

    fn mean(&self) -> f64 {
        self.ticks.iter().sum::<f64>() / self.ticks.len() as f64
    }
}

fn race(workload: &Workload, foundation: &'static boxddd::Foundation) -> Result<()> {
    let mut entrants = [
        Entrant::new("rockfield", Tiered::new(&workload.empty, 512, None)),
        Entrant::new("rapier", PlainRapier::new(&workload.empty)),
        Entrant::new("Box3D", Box3d::new(workload, foundation, rayon::current_num_threads())?),
    ];
    for turn in workload.spawns.chunks(TURN) {
        for Entrant { run, ticks, rock_ticks, .. } in &mut entrants {
            for rocks in turn {
                run.spawn(rocks);
                let start = Instant::now();
                run.step();
                ticks.push(start.elapsed().as_secs_f64() * 1e3);
                *rock_ticks += run.moving();
            }
        }
    }

    let heaps = entrants.each_ref().map(|entrant| Heap::measure(workload, &entrant.run.poses()));
    let ours = entrants[0].mean();
    for (entrant, heap) in entrants.iter_mut().zip(heaps) {
        entrant.ticks.sort_by(f64::total_cmp);
        let (mean, ticks) = (entrant.mean(), entrant.ticks.len());
        println!(
            "| {} | {} | {heap} | {} | {mean:.2} | {:.2} | {:.1}× |",
            workload.name,
            entrant.name,
            entrant.rock_ticks / ticks,
            entrant.ticks[ticks * 99 / 100],
            mean / ours,
        );
    }
    ensure!(heaps[0].matches(&heaps[1]), "our heap is not rapier's, so its time does not count");
    Ok(())
}

fn main() -> Result<()> {
    let scenes = [("column", Workload::column as fn() -> Workload), ("pour", Workload::pour)];
    let wanted: Vec<String> = std::env::args().skip(1).collect();
    ensure!(wanted.iter().all(|name| scenes.iter().any(|(known, _)| known == name)), "the scenes are column and pour");
    let foundation = boxddd::Foundation::initialize_default()?;
    println!("{} threads\n", rayon::current_num_threads());
    println!(
        "| Scene | Engine | Top, m | 90% within, m | Overlap, mm: 99%, most | Awake | Mean tick, ms | 99th percentile | Against ours |"
    );
    println!("|---|---|---|---|---|---|---|---|---|");
    for (name, make) in scenes {
        if wanted.is_empty() || wanted.iter().any(|wanted| wanted == name) {
            race(&make(), foundation)?;
        }
    }
    Ok(())
}
