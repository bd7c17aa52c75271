//! Saves, and the streamed world.

use std::{
    process::{Command, Stdio},
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use rockfield::{
    Pose, Rock, SaveFile,
    app::{Input, Samples, Scene},
    glam::Vec3,
    hecs::Entity,
};

use crate::{build, memory::memory, table};

fn ratio(name: &str, first: f64, second: f64) {
    table::result(name, table::against(first, second), first / second);
}

/// What a process has asked the kernel to write.
fn bytes_written() -> Result<usize> {
    let counters = std::fs::read_to_string("/proc/self/io")?;
    Ok(counters
        .lines()
        .find_map(|line| line.strip_prefix("wchar: "))
        .context("there is no count of bytes written")?
        .parse()?)
}

/// Milliseconds, and bytes with the journal's.
fn timed_save(scene: &mut Scene, file: &SaveFile) -> Result<(f64, usize)> {
    let (start, before) = (Instant::now(), bytes_written()?);
    scene.simulation.save(&mut scene.world, file, &[])?;
    Ok((start.elapsed().as_secs_f64() * 1e3, bytes_written()? - before))
}

pub fn saves() -> Result<()> {
    const ROUNDS: usize = 9;
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    let (mut scene, file) =
        (build("million", &["player.enabled=false"])?, SaveFile::open(folder.path().join("a.save"))?);
    let (first_ms, first_bytes) = timed_save(&mut scene, &file)?;
    table::note("The first save of 1,000,000 rocks", format!("{first_ms:.0} ms, {:.0} MB", first_bytes as f64 / 1e6));

    let mut rocks: Vec<_> = scene
        .world
        .query_mut::<(&Rock, &Pose, Entity)>()
        .into_iter()
        .map(|(rock, pose, entity)| (rock.id(), pose.position, entity))
        .collect();
    rocks.sort_unstable_by_key(|&(id, ..)| id);
    for (name, is_spread) in [("in one place", false), ("all over the world", true)] {
        let (mut times, mut most_bytes) = (Samples::default(), 0);
        for round in 0..ROUNDS {
            let mut chosen = rocks.clone();
            let centre = Vec3::X * 100.0 * round as f32;
            if is_spread {
                chosen = chosen.into_iter().skip(round * 100).step_by(1000).collect();
            } else {
                chosen.sort_by(|a, b| a.1.distance(centre).total_cmp(&b.1.distance(centre)));
            }
            for &(_, _, rock) in &chosen[..1000] {
                let mass = scene.world.get::<&Rock>(rock)?.mass();
                scene.simulation.apply_impulse(&mut scene.world, rock, Vec3::new(1.0, 3.0, 0.0) * mass)?;
            }
            (0..300).try_for_each(|_| scene.tick(&Input::default()))?;
            let (ms, bytes) = timed_save(&mut scene, &file)?;
            times.0.push(ms);
            most_bytes = most_bytes.max(bytes);
        }
        let figures = format!(
            "{:.1} ms, and at most {:.1} ms and {:.2} MB",
            times.median(),
            times.quantile(1.0),
            most_bytes as f64 / 1e6
        );
        table::note(&format!("A save after 1,000 of them have moved, {name}"), figures);
    }

    let (start, config) = (Instant::now(), scene.config.clone());
    let loaded = Scene::open(config, Default::default(), Some(&file), &|_| ())?;
    table::note("Starting from that save", format!("{:.0} ms", start.elapsed().as_secs_f64() * 1e3));
    ensure!(
        loaded.simulation.state_hash(&loaded.world) == scene.simulation.state_hash(&scene.world),
        "the save differs"
    );
    Ok(())
}

pub fn streaming() -> Result<()> {
    let (mut starts, mut laps) = ([(); 2].map(|()| Samples::default()), [(); 2].map(|()| Samples::default()));
    let mut scenes = Vec::new();
    for _ in 0..5 {
        scenes = ["default", "billion"]
            .iter()
            .zip(&mut starts)
            .map(|(name, times)| times.time(|| build(name, &[])))
            .collect::<Result<_>>()?;
    }
    ratio("Starting `billion`, over the default scene", starts[1].median(), starts[0].median());
    drop(scenes);

    // The two generators cluster differently, so both worlds are level and even, and the ball meets as many rocks.
    let even = ["terrain.height=0", "water.enabled=false", "rocks.clustering=0", "rocks.count=100800"];
    let mut scenes = [build("default", &even)?, build("billion", &even)?];
    for _ in 0..scenes[0].lap_ticks() / 60 {
        for (scene, times) in scenes.iter_mut().zip(&mut laps) {
            (0..60).try_for_each(|_| times.time(|| scene.tick(&Input::default())))?;
        }
    }
    let mean = |times: &Samples| times.0.iter().sum::<f64>() / times.0.len() as f64;
    ratio("The lap's median tick, streamed over fixed", laps[1].median(), laps[0].median());
    ratio("Its mean tick, likewise", mean(&laps[1]), mean(&laps[0]));

    let flight = ["player.enabled=false", "observers=[{path=[[-25000,0],[25000,0]],speed=100}]"];
    let (mut flyer, mut walker) = (build("billion", &flight)?, build("billion", &[])?);
    let (mut flying, mut walking) = (Samples::default(), Samples::default());
    for _ in 0..walker.lap_ticks() / 60 {
        (0..60).try_for_each(|_| walking.time(|| walker.tick(&Input::default())))?;
        (0..577).try_for_each(|_| flying.time(|| flyer.tick(&Input::default())))?;
    }
    ensure!(flyer.simulation.origin().x > 23_000.0, "the flight fell short");
    let name = "A flight of 50 km at 100 m/s: the tick's 99th percentile, over the median of the lap in `billion`";
    ratio(name, flying.quantile(0.99), walking.median());
    table::note("Its median tick, and its worst", format!("{:.2} and {:.1} ms", flying.median(), flying.quantile(1.0)));

    let mut simulate = Command::new(env!("CARGO_BIN_EXE_rockfield"));
    simulate
        .args(["simulate", "--scene", "billion", "--ticks", "30000"])
        .args(flight.iter().flat_map(|set| ["--set", set]));
    let (mut child, mut peak) = (simulate.stdout(Stdio::null()).spawn()?, f64::NAN);
    while child.try_wait()?.is_none() {
        peak = memory(child.id(), "VmHWM").unwrap_or(peak);
        std::thread::sleep(Duration::from_millis(10));
    }
    ensure!(child.wait()?.success(), "the flight failed");
    table::note("Peak memory of `simulate` in that flight", format!("{:.0} MB", peak / 1e6));
    Ok(())
}
