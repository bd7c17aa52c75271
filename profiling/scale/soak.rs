//! Ten simulated minutes on the default hills. Every four seconds brings a blast, a crater or a mound,
//! and a pour near the player. The oldest poured rocks make way, so the count is steady from the second minute.

use std::collections::VecDeque;

use anyhow::{Context, Result, ensure};
use rockfield::{
    Blast, Crater, Pose, Pour, Rock,
    app::{Action, Input, Scene},
    glam::{Vec2, Vec3, Vec3Swizzles},
};

use crate::{memory::memory, table::note};

const SCATTERED: usize = 100_000;
const POURED: usize = 3000;

fn events(scene: &Scene, round: u32) -> Result<Vec<Action>> {
    let (player, _) = scene.moment(1.0).player.context("no player")?;
    let aside = |turn: f32| {
        let place = player.position.xz() + Vec2::from_angle(round as f32 + turn) * 25.0;
        scene.simulation.ground_point(place.x, place.y)
    };
    let position = aside(4.0) + Vec3::Y * 6.0;
    Ok(vec![
        Action::Blast(Blast::new(aside(0.0), 20.0, 10.0)),
        Action::Dig(Crater::new(aside(2.0).xz(), 5.0, if round.is_multiple_of(2) { 1.5 } else { -1.5 })),
        Action::Pour(Pour {
            position,
            radius: 2.5,
            rate: 100.0,
            count: 200,
            time: 0.0,
            radius_range: Some([0.2, 0.4]),
        }),
    ])
}

pub fn ten_minutes() -> Result<()> {
    let mut scene = crate::build("flat", &["terrain.height=24", "water.enabled=true"])?;
    scene.tick(&Input::default())?;
    let (mut megabytes, mut poured) = (Vec::new(), VecDeque::new());
    for tick in 1..=36_000 {
        let actions = if tick % 240 == 1 { events(&scene, tick / 240)? } else { Vec::new() };
        scene.tick(&Input { actions, ..Input::default() })?;
        poured.extend(scene.simulation.report().spawned.iter().copied());
        for oldest in poured.drain(..poured.len().saturating_sub(POURED)) {
            scene.simulation.despawn(&mut scene.world, oldest)?;
        }
        if tick % 7200 == 0 {
            megabytes.push(memory(std::process::id(), "VmRSS").unwrap_or(f64::NAN) / 1e6);
        }
    }
    let found = scene.simulation.rocks_within(&scene.world, Vec3::ZERO, 450.0).len();
    ensure!(found == SCATTERED + POURED, "the grid finds {found} rocks");
    let Scene { world, simulation, .. } = &mut scene;
    let is_buried = |&Pose { position, .. }: &Pose| position.y < simulation.ground_point(position.x, position.z).y;
    ensure!(!world.query_mut::<&Pose>().with::<&Rock>().into_iter().any(is_buried), "a rock is under the ground");
    note("Ten minutes of pours, blasts and craters, by two minutes", format!("{megabytes:.1?} MB; no rock lost"));
    Ok(())
}
