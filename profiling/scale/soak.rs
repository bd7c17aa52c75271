//! Ten simulated minutes on the default ground, with a blast beside the player every four seconds.

use anyhow::{Context, Result, ensure};
use rockfield::{
    Blast,
    app::{Action, Input, Scene},
    glam::{Vec2, Vec3},
};

use crate::{sizes::memory, table::note};

/// The mean awake count of one lap.
fn quiet_lap(scene: &mut Scene) -> Result<f64> {
    let mut sum = 0;
    for _ in 0..scene.lap_ticks() {
        scene.tick(&Input::default())?;
        sum += scene.simulation.report().counts.awake();
    }
    Ok(sum as f64 / scene.lap_ticks() as f64)
}

pub fn ten_minutes() -> Result<()> {
    let mut scene = crate::build("flat", &["terrain.height=24", "water.enabled=true"])?;
    let before = quiet_lap(&mut scene)?;
    let mut megabytes = Vec::new();
    for tick in 1..=36_000 {
        let (player, _) = scene.moment(1.0).player.context("no player")?;
        let aside = Vec2::from_angle(tick as f32) * 25.0;
        let blast = Blast::new(player.position + Vec3::new(aside.x, 0.0, aside.y), 20.0, 10.0);
        let actions = if tick % 240 == 0 { vec![Action::Blast(blast)] } else { Vec::new() };
        scene.tick(&Input { actions, ..Input::default() })?;
        if tick % 7200 == 0 {
            megabytes.push(memory(std::process::id(), "VmRSS").unwrap_or(f64::NAN) / 1e6);
        }
    }
    quiet_lap(&mut scene)?;
    let after = quiet_lap(&mut scene)?;
    let found = scene.simulation.rocks_within(&scene.world, Vec3::ZERO, 450.0).len();
    ensure!(found == 100_000, "the grid finds {found} rocks");
    let growth: Vec<f64> = megabytes.windows(2).map(|pair| pair[1] - pair[0]).collect();
    note("Ten minutes of blasts: MB gained in each two after the first two", format!("{growth:.1?}"));
    note(
        "Mean awake rocks in a lap before and after them",
        format!("{before:.0} and {after:.0}; all {found} rocks found"),
    );
    Ok(())
}
