//! The ten worst ticks of a lap of `flat`. The lap is the same work each time, so a tick's best time
//! over several laps leaves out the spikes that the machine made.

use anyhow::Result;
use rockfield::app::{Input, StageTimes};

use crate::table::note;

const LAPS: usize = 5;

struct Tick {
    number: u64,
    stages: StageTimes,
    counts: String,
}

fn lap() -> Result<Vec<Tick>> {
    let mut scene = crate::build("flat", &[])?;
    StageTimes::take();
    (0..scene.lap_ticks())
        .map(|number| {
            scene.tick(&Input::default())?;
            let counts = scene.simulation.report().counts;
            let counts = format!("{} Full, {} moving, {} promoted", counts.full, counts.moving, scene.promotions());
            Ok(Tick { number, stages: StageTimes::take(), counts })
        })
        .collect()
}

pub fn worst_ticks() -> Result<()> {
    crate::time_stages()?;
    let mut ticks = lap()?;
    for _ in 1..LAPS {
        for (best, again) in ticks.iter_mut().zip(lap()?) {
            if again.stages.working() < best.stages.working() {
                *best = again;
            }
        }
    }
    ticks.sort_by(|a, b| b.stages.working().total_cmp(&a.stages.working()));
    for Tick { number, stages, counts } in &ticks[..10] {
        let (stage, ms) = stages.slowest();
        note(&format!("Slow tick {number}"), format!("{:.2} ms, {ms:.2} in `{stage}`; {counts}", stages.working()));
    }
    Ok(())
}
