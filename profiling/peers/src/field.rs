//! The 100,000 rocks of `flat`, beside four ways to use rapier alone.

use anyhow::{Result, ensure};
use rockfield::{Blast, glam::Vec3};

use crate::{
    baselines::{BATCH_TICKS, Resident},
    race::{TURN, Times, against},
    row,
    streamed::Streamed,
    walker::{LAP_TICKS, Ours, Walk},
};

struct Entrant {
    name: &'static str,
    walk: Box<dyn Walk>,
    before: Vec<Vec3>,
    times: Times,
}

impl Entrant {
    fn new(name: &'static str, walk: impl Walk + 'static) -> Self {
        Self { name, before: walk.positions(), walk: Box::new(walk), times: Times::default() }
    }

    /// Metres, of each rock that has moved 10 cm.
    fn travels(&self) -> Times {
        let travels = self.walk.positions().into_iter().zip(&self.before).map(|(now, &then)| now.distance(then));
        Times(travels.filter(|&travel| travel > 0.1).map(f64::from).collect())
    }
}

/// Ours first, and Plain last.
fn entrants() -> Result<[Entrant; 5]> {
    let ours = Ours::flat(100_000)?;
    let (each_tick, batched) = (Streamed::new(&ours, 1), Streamed::new(&ours, BATCH_TICKS));
    let (expert, plain) = (Resident::expert(&ours)?, Resident::plain(&ours)?);
    Ok([
        Entrant::new("rockfield", ours),
        Entrant::new("Streamed", each_tick),
        Entrant::new("Batched", batched),
        Entrant::new("Expert", expert),
        Entrant::new("Plain", plain),
    ])
}

fn each(entrants: &[Entrant], unit: &str, figure: impl Fn(&Entrant) -> f64) -> String {
    against(unit, entrants.iter().map(|entrant| (entrant.name, figure(entrant))))
}

/// A time counts only if all have moved about as many rocks as Plain, and lost none.
fn check(entrants: &[Entrant; 5]) -> Result<()> {
    let plains = entrants[4].travels().0.len() as f64;
    for entrant in entrants {
        let (name, moved) = (entrant.name, entrant.travels().0.len() as f64);
        ensure!((moved / plains - 1.0).abs() < 0.2, "{name} moved {moved} rocks, and Plain {plains}");
        ensure!(entrant.walk.positions().iter().all(|position| position.y > 0.0), "{name} lost a rock");
    }
    Ok(())
}

pub fn lap() -> Result<()> {
    let mut entrants = entrants()?;
    for _ in 0..LAP_TICKS / TURN {
        for Entrant { walk, times, .. } in &mut entrants {
            (0..TURN).for_each(|_| times.time(|| walk.tick()));
        }
    }
    check(&entrants)?;
    row("Lap: median tick", each(&entrants, "ms", |entrant| entrant.times.median()));
    row("Lap: 99th percentile", each(&entrants, "ms", |entrant| entrant.times.quantile(0.99)));
    row("Lap: moved 10 cm", each(&entrants, "rocks", |entrant| entrant.travels().0.len() as f64));
    Ok(())
}

pub fn blast() -> Result<()> {
    const LONGEST: usize = 1200;
    let (mut entrants, blast) = (entrants()?, Blast::new(Vec3::ZERO, 107.5, 12.0));
    let thrown = entrants[0].before.iter().filter(|&&position| blast.kick(position).is_some()).count();
    ensure!(thrown >= 10_000, "the blast throws only {thrown} rocks");
    for Entrant { walk, times, .. } in &mut entrants {
        // The first ticks make the player's surroundings.
        (0..BATCH_TICKS).for_each(|_| walk.tick());
        times.time(|| {
            walk.blast(blast);
            walk.tick();
        });
    }
    for _ in 0..LONGEST / TURN {
        for Entrant { walk, times, .. } in &mut entrants {
            for _ in 0..TURN {
                if walk.moving() > thrown / 100 {
                    times.time(|| walk.tick());
                }
            }
        }
    }
    check(&entrants)?;
    let ours = &entrants[0].times;
    ensure!(entrants.iter().all(|entrant| entrant.times.0.len() < LONGEST), "some rocks do not come to rest");
    row(&format!("Blast of {thrown}: mean tick until 99% rest"), each(&entrants, "ms", |entrant| entrant.times.mean()));
    row("Blast: that takes", each(&entrants, "ticks", |entrant| entrant.times.0.len() as f64));
    row("Blast: all of those ticks", each(&entrants, "s", |entrant| entrant.times.0.iter().sum::<f64>() / 1e3));
    row("Blast: median travel", each(&entrants, "m", |entrant| entrant.travels().median()));
    row(
        "Blast: mean of the first second",
        against("ms", [("", ours.first(60).mean()), ("worst tick", ours.quantile(1.0))]),
    );
    Ok(())
}
