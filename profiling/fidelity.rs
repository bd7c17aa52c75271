//! How far a tiered run is from one in which every rock is Full, and how far two of those are from
//! each other when they start 1 mm apart, and what a wide Full radius changes.

use anyhow::Result;
use rayon::prelude::*;
use rockfield::{
    Blast, Pose, Rock,
    app::{Backend, Input, Samples, Scene},
    config::Stack,
    glam::Vec3,
};

const ALL_FULL: [&str; 4] =
    ["tiers.full_radius=1000", "tiers.simplified_radius=1000", "tiers.pool_size=100000", "tiers.promotions_per_tick=0"];
/// Metres.
const MOVED: f32 = 0.1;
/// Shoving rocks is chaotic, and one lap moves few, so a row pools this many worlds.
const SEEDS: u32 = 8;

struct Trial {
    name: &'static str,
    settings: &'static [&'static str],
    /// Where on the ground, if there is one.
    blast: Option<(f32, f32)>,
    ticks: u64,
}

/// Metres from start to end for each rock of each world, and the most that moved without a body.
fn travel(trial: &Trial, tiers: &[&str], nudge: Vec3) -> Result<(Vec<f32>, usize)> {
    let worlds = (1..=SEEDS).into_par_iter().map(|seed| travel_in(seed, trial, tiers, nudge));
    let (distances, bodiless): (Vec<_>, Vec<_>) = worlds.collect::<Result<Vec<_>>>()?.into_iter().unzip();
    Ok((distances.concat(), bodiless.into_iter().max().unwrap_or(0)))
}

fn travel_in(seed: u32, trial: &Trial, tiers: &[&str], nudge: Vec3) -> Result<(Vec<f32>, usize)> {
    let config = Stack::new(None, &[trial.settings, tiers, &[&format!("seed={seed}")]].concat())?.load()?;
    let mut scene = Scene::build(config, Backend::Rapier, &|_| ())?;
    let positions = |scene: &Scene| {
        let mut positions = vec![Vec3::ZERO; scene.config.rocks.count];
        scene
            .world
            .query::<(&Rock, &Pose)>()
            .iter()
            .for_each(|(rock, pose)| positions[rock.id() as usize] = pose.position);
        positions
    };
    let start = positions(&scene);
    scene.nudge_player(nudge);
    if let Some((x, z)) = trial.blast {
        let centre = scene.simulation.ground_point(x, z) + nudge;
        scene.simulation.blast(&mut scene.world, Blast::new(centre, 45.0, 12.0))?;
    }
    let mut bodiless = 0;
    for _ in 0..trial.ticks {
        scene.tick(&Input::default())?;
        let counts = scene.simulation.report().counts;
        bodiless = bodiless.max(counts.moving.saturating_sub(counts.full));
    }
    Ok((start.iter().zip(positions(&scene)).map(|(start, end)| start.distance(end)).collect(), bodiless))
}

fn compare(name: &str, (run, bodiless): &(Vec<f32>, usize), reference: &[f32]) {
    let pairs: Vec<_> = run.iter().zip(reference).filter(|&(a, b)| a.max(*b) > MOVED).collect();
    let both = pairs.iter().filter(|&&(a, b)| a.min(*b) > MOVED).count();
    let ours = Samples(pairs.iter().map(|&(&ours, _)| ours.into()).collect()).median();
    let theirs = Samples(pairs.iter().map(|&(_, &theirs)| theirs.into()).collect()).median();
    println!(
        "| {name} | {} | {:.1}% | {ours:.2} against {theirs:.2} m: {:+.1}% | {bodiless} |",
        pairs.len(),
        100.0 * both as f64 / pairs.len() as f64,
        100.0 * (ours / theirs - 1.0),
    );
}

fn main() -> Result<()> {
    let trials = [
        Trial {
            name: "100 m lap",
            settings: &["world.size=100", "rocks.count=2778", "terrain.height=4", "water.level=0.5"],
            blast: None,
            ticks: 3120,
        },
        Trial {
            name: "200 m lap",
            settings: &["world.size=200", "rocks.count=11111", "terrain.height=8", "water.level=1"],
            blast: None,
            ticks: 3120,
        },
        Trial {
            name: "Hillside blast",
            settings: &[
                "world.size=200",
                "rocks.count=11111",
                "terrain.shape=mountain",
                "terrain.height=50",
                "water.enabled=false",
            ],
            blast: Some((0.0, -30.0)),
            ticks: 900,
        },
    ];
    println!(
        "| Against all-Full | Moved 10 cm in either | In both | Median travel | Moving with no body, at the peak |\n|---|---|---|---|---|"
    );
    for trial in &trials {
        let (reference, _) = travel(trial, &ALL_FULL, Vec3::ZERO)?;
        let runs: [(&str, &[&str], Vec3); 3] = [
            ("tiered", &[], Vec3::ZERO),
            ("all-Full 1 mm apart", &ALL_FULL, Vec3::X * 0.001),
            ("Full within 60 m", &[&ALL_FULL[..], &["tiers.full_radius=60"]].concat(), Vec3::ZERO),
        ];
        for (name, tiers, nudge) in runs {
            compare(&format!("{}, {name}", trial.name), &travel(trial, tiers, nudge)?, &reference);
        }
    }
    Ok(())
}
