//! Rocks that fall into heaps, in all three engines.

use anyhow::{Result, ensure};
use rockfield::{
    Stack,
    glam::{Vec2, Vec3},
};

use crate::{
    box3d::Box3d,
    heaps::{Heap, PlainRapier, Run, Tiered, Workload},
    race::{TURN, Times, against},
    row,
};

/// At the foot of the column's heap, so that the Full radius holds most of it.
const BESIDE: Vec3 = Vec3::new(9.0, 0.0, 0.0);

struct Entrant<'a> {
    name: &'static str,
    run: Box<dyn Run + 'a>,
    /// Of the step alone: making bodies is left out for all.
    times: Times,
    /// After each tick.
    moving: Vec<usize>,
}

impl<'a> Entrant<'a> {
    fn new(name: &'static str, run: impl Run + 'a) -> Self {
        Self { name, run: Box::new(run), times: Times::default(), moving: Vec::new() }
    }

    /// Microseconds for each moving rock, in the first `ticks`.
    fn per_rock(&self, ticks: usize) -> f64 {
        self.times.first(ticks).mean() * 1e3 * ticks as f64 / self.moving[..ticks].iter().sum::<usize>() as f64
    }
}

/// rockfield, rapier and Box3D.
fn race(workload: &Workload, observer: Option<Vec3>) -> Result<[Entrant<'_>; 3]> {
    let mut entrants = [
        Entrant::new("rockfield", Tiered::new(&workload.empty, 512, observer)),
        Entrant::new("rapier", PlainRapier::new(&workload.empty)),
        Entrant::new("Box3D", Box3d::new(workload, rayon::current_num_threads())?),
    ];
    for turn in workload.spawns.chunks(TURN) {
        for Entrant { run, times, moving, .. } in &mut entrants {
            for rocks in turn {
                run.spawn(rocks);
                times.time(|| run.step());
                moving.push(run.moving());
            }
        }
    }
    Ok(entrants)
}

/// How many ticks pass before a twentieth of the rocks rest.
fn while_all_move(moving: &[usize]) -> usize {
    moving.iter().take_while(|&&now| now * 20 >= moving[0] * 19).count()
}

fn report_ticks(name: &str, entrants: &[Entrant]) {
    let each = |figure: fn(&Entrant) -> f64| entrants.iter().map(move |entrant| (entrant.name, figure(entrant)));
    row(&format!("{name}: mean tick"), against("ms", each(|entrant| entrant.times.mean())));
    row(&format!("{name}: 99th percentile"), against("ms", each(|entrant| entrant.times.quantile(0.99))));
    let awake = each(|entrant| entrant.moving.iter().sum::<usize>() as f64 / entrant.moving.len() as f64);
    row(&format!("{name}: mean moving"), against("rocks", awake));
}

fn heap(workload: &Workload, observer: Option<Vec3>) -> Result<[Entrant<'_>; 3]> {
    let (entrants, name) = (race(workload, observer)?, workload.name);
    let heaps = entrants.each_ref().map(|entrant| Heap::measure(workload, &entrant.run.poses()));
    ensure!(heaps[0].matches(&heaps[1]), "our heap is not rapier's, so its time does not count: {heaps:?}");
    report_ticks(name, &entrants);
    let [ours, rapier, box3d] =
        heaps.map(|heap| format!("{:.2} m, {:.2} m, {:.0} mm", heap.top, heap.radius, heap.overlap * 1e3));
    row(&format!("{name}: top, radius of 90%, overlap of 99%"), format!("{ours}; rapier {rapier}; Box3D {box3d}"));
    Ok(entrants)
}

pub fn column() -> Result<()> {
    let workload = Workload::column();
    let entrants = heap(&workload, None)?;
    let ticks = while_all_move(&entrants[0].moving);
    let figures = against("µs", entrants.iter().map(|entrant| (entrant.name, entrant.per_rock(ticks))));
    row(&format!("Column: a moving rock, in the {ticks} ticks while all move"), figures);
    Ok(())
}

pub fn pour() -> Result<()> {
    heap(&Workload::pour(), None).map(drop)
}

pub fn observed() -> Result<()> {
    heap(&Workload { name: "Column beside an observer", ..Workload::column() }, Some(BESIDE)).map(drop)
}

pub fn slide() -> Result<()> {
    let workload = Workload::slide();
    let entrants = race(&workload, None)?;
    let [ours, rapier, box3d] = entrants.each_ref().map(|entrant| workload.run_out(&entrant.run.poses()));
    ensure!((ours / rapier - 1.0).abs() <= 0.1, "our slide ran {ours} m and rapier's {rapier}, so it does not count");
    report_ticks(workload.name, &entrants);
    row("Slide: median run-out", format!("{ours:.1} m; rapier {rapier:.1} m; Box3D {box3d:.1} m"));
    Ok(())
}

/// The column while all of it moves. That lasts under a second, so it is run several times.
pub fn threads() -> Result<()> {
    const RUNS: usize = 9;
    let (workload, mut means) = (Workload::column(), [Times::default(), Times::default()]);
    let mut hashes = Vec::new();
    for (threads, run) in
        (0..RUNS).flat_map(|_| [1, 2]).map(|threads| (threads, Tiered::new(&workload.empty, 512, None)))
    {
        let (mut run, mut times, mut moving) = (run, Times::default(), Vec::new());
        run.spawn(&workload.spawns[0]);
        rayon::ThreadPoolBuilder::new().num_threads(threads).build()?.install(|| {
            while while_all_move(&moving) == moving.len() {
                times.time(|| run.step());
                moving.push(run.moving());
            }
        });
        means[threads - 1].0.push(times.mean());
        hashes.push(run.simulation.state_hash(&run.world));
    }
    ensure!(hashes.iter().all(|&hash| hash == hashes[0]), "the number of threads changed the result");
    row(
        "Column: a tick while all move, on two threads",
        against("ms", [("", means[1].median()), ("one", means[0].median())]),
    );
    Ok(())
}

/// Columns as high as that of `column`, and wider.
pub fn crowds() -> Result<()> {
    const COUNTS: [usize; 4] = [5000, 20_000, 35_000, 50_000];
    /// Before any rests.
    const TICKS: usize = 60;
    let mut per_rock = Vec::new();
    for count in COUNTS {
        let radius = 0.3 + 4.7 * (count as f32 / 4288.0).sqrt();
        let stack = Stack { position: Vec2::ZERO, radius, count, radius_range: [0.3; 2] };
        let workload = Workload::stacked("Crowd", stack, TICKS);
        let entrants = race(&workload, None)?;
        let heights =
            entrants.each_ref().map(|entrant| entrant.run.poses().iter().map(|pose| pose.position.y).sum::<f32>());
        ensure!(
            (heights[0] / heights[1] - 1.0).abs() < 0.05,
            "our rocks have not fallen as rapier's have: {heights:?}"
        );
        ensure!(while_all_move(&entrants[0].moving) == TICKS, "our rocks rest already");
        let figures = against("ms", entrants.iter().map(|entrant| (entrant.name, entrant.times.mean())));
        row(&format!("{count} moving: mean tick"), figures);
        per_rock.push(entrants[0].per_rock(TICKS));
    }
    row("A moving rock among 5,000", against("µs", [("", per_rock[0]), ("among 50,000", per_rock[3])]));
    Ok(())
}
