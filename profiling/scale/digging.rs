//! What an edit of the ground costs.

use anyhow::Result;
use rockfield::{
    Crater,
    app::{Action, Input, Samples},
    glam::Vec2,
};

use crate::{
    memory::memory,
    table::{against, note, result},
};

fn dig(position: Vec2, depth: f32) -> Input {
    Input { actions: vec![Action::Dig(Crater::new(position, 5.0, depth))], ..Input::default() }
}

/// The tick that digs a crater of 5 m in fresh ground, at one density of rocks.
pub fn across_sizes() -> Result<()> {
    let build =
        |size: &str, count: &str| crate::build("flat", &[size, count, "terrain.height=24", "player.enabled=false"]);
    let mut runs = [
        (build("world.size=600", "rocks.count=100000")?, Samples::default()),
        (build("world.size=8192", "rocks.count=18641000")?, Samples::default()),
    ];
    for crater in 0..64 {
        let position = Vec2::new((crater % 8) as f32, (crater / 8) as f32) * 70.0 - 245.0;
        for (scene, times) in &mut runs {
            (0..300).try_for_each(|_| scene.tick(&Input::default()))?;
            times.time(|| scene.tick(&dig(position, 2.0)))?;
        }
    }
    let [small, large] = runs.each_ref().map(|(_, times)| times.median());
    result("The tick of a crater of 5 m: a world of 8,192 m over 600 m", against(large, small), large / small);
    note("The first of those craters", against(runs[1].1.0[0], runs[0].1.0[0]));
    Ok(())
}

/// Digs and fills by turns, twice a second, where the player passes.
pub fn ten_minutes() -> Result<()> {
    let mut scene = crate::build("flat", &["terrain.height=24"])?;
    let (mut medians, mut megabytes) = (Vec::new(), Vec::new());
    for _ in 0..5 {
        let mut times = Samples::default();
        for tick in 0..7200 {
            let depth = if tick % 60 == 0 { 1.0 } else { -1.0 };
            let input = if tick % 30 == 0 { dig(Vec2::splat(6.0), depth) } else { Input::default() };
            times.time(|| scene.tick(&input))?;
        }
        medians.push(times.median());
        megabytes.push(memory(std::process::id(), "VmRSS").unwrap_or(f64::NAN) / 1e6);
    }
    note("Ten minutes of digging in one place, by two minutes", format!("{medians:.3?} ms a tick; {megabytes:.1?} MB"));
    Ok(())
}
