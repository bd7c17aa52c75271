//! One lap of `flat`, and then a blast, beside rapier alone.

use anyhow::{Result, ensure};
use rockfield::{
    Blast, Pose, Rock,
    app::{Input, Samples, Scene},
    glam::Vec3,
};

use crate::{
    baselines::{Baseline, Style},
    table::{against, at_least, at_most, note},
};

/// The runs take turns of this many ticks, so that a busy spell of the machine slows all alike.
const TURN: u64 = 120;
/// Ticks until half of the thrown rocks have landed: the middle one leaves at 4.5 m/s upward.
const FLIGHT: u64 = 55;

fn positions(scene: &Scene) -> Vec<Vec3> {
    let mut rocks: Vec<_> =
        scene.world.query::<(&Rock, &Pose)>().iter().map(|(r, pose)| (r.id(), pose.position)).collect();
    rocks.sort_unstable_by_key(|&(id, _)| id);
    rocks.into_iter().map(|(_, position)| position).collect()
}

/// Tick times: ours, then each baseline's.
fn race<const RUNS: usize>(scene: &mut Scene, baselines: &mut [Baseline], ticks: u64) -> Result<[Samples; RUNS]> {
    let mut times = [(); RUNS].map(|()| Samples::default());
    let turn = TURN.min(ticks);
    for _ in 0..ticks / turn {
        (0..turn).try_for_each(|_| times[0].time(|| scene.tick(&Input::default())))?;
        for (baseline, times) in baselines.iter_mut().zip(&mut times[1..]) {
            (0..turn).for_each(|_| times.time(|| baseline.tick()));
        }
    }
    Ok(times)
}

pub fn against_baselines() -> Result<()> {
    let mut scene = crate::build("flat", &[])?;
    let mut baselines = [Baseline::new(&scene, Style::Plain)?, Baseline::new(&scene, Style::Expert)?];
    let before = [positions(&scene), baselines[0].positions(), baselines[1].positions()];
    let lap = scene.lap_ticks();
    let times = race(&mut scene, &mut baselines, lap)?;
    let [ours, plain, expert] = times.each_ref().map(Samples::median);
    let [our_tail, plain_tail, expert_tail] = times.each_ref().map(|times| times.quantile(0.99));
    at_least("Median tick on `flat`: Plain over ours", against(plain, ours), plain / ours, 30.0);
    at_least("99th percentile: Plain over ours", against(plain_tail, our_tail), plain_tail / our_tail, 20.0);
    at_most("Median tick: ours over Expert", against(ours, expert), ours / expert, 1.5);
    at_least("99th percentile: Expert over ours", against(expert_tail, our_tail), expert_tail / our_tail, 8.0);

    let after = [positions(&scene), baselines[0].positions(), baselines[1].positions()];
    let shoved =
        [0, 1, 2].map(|run| before[run].iter().zip(&after[run]).filter(|(a, b)| a.distance(**b) > 0.1).count());
    let hash = scene.simulation.state_hash(&scene.world);
    note("Rocks that the lap moved 10 cm: ours, Plain, Expert", format!("{shoved:?}; state hash {hash:016x}"));

    let blast = Blast::new(Vec3::ZERO, 107.5, 12.0);
    let thrown = scene.simulation.blast(&mut scene.world, blast)?;
    ensure!(thrown >= 10_000, "the blast threw only {thrown} rocks");
    baselines.iter_mut().for_each(|baseline| baseline.blast(blast));
    let [ours, plain, expert] = race(&mut scene, &mut baselines, FLIGHT)?.map(|times| times.median());
    at_least(
        &format!("Median tick with {thrown} rocks in flight: Plain over ours"),
        against(plain, ours),
        plain / ours,
        25.0,
    );
    at_least("The same: Expert over ours", against(expert, ours), expert / ours, 25.0);
    let [ours, plain, expert] = race(&mut scene, &mut baselines, TURN)?.map(|times| times.median());
    note(
        "The two seconds after, while they tumble: ours, Plain, Expert",
        format!("{ours:.1}, {plain:.1} and {expert:.1} ms"),
    );
    Ok(())
}

/// The case in which rapier needs no help.
pub fn without_contacts() -> Result<()> {
    let mut scene = crate::build("flat", &[])?;
    let mut baseline = [Baseline::new(&scene, Style::Hovering)?];
    let lap = scene.lap_ticks();
    let [ours, hovering] = race(&mut scene, &mut baseline, lap)?.map(|times| times.median());
    note("Median tick: ours, and rapier's with its sleeping rocks off the ground", against(ours, hovering));
    Ok(())
}
