//! How far a tiered run is from plain rapier's, and how far two of rapier's are from each other when
//! they start 1 mm apart. Name a table to print only that: `cargo bench --bench fidelity -- heaps`.

#[path = "../tests/heaps/mod.rs"]
mod heaps;

use anyhow::{Result, ensure};
use heaps::{PlainRapier, Run, Tiered, Workload};
use rayon::prelude::*;
use rockfield::{
    Blast, Ground, Observer, Rock, RockState,
    app::{Backend, Pilot, Samples, Scene, Sphere},
    config::Stack,
    glam::Vec3,
    hecs::Entity,
    rapier3d::prelude::PhysicsWorld,
};

/// Metres.
const MOVED: f32 = 0.1;
/// Shoving rocks is chaotic, and one lap moves few, so a row pools this many worlds.
const SEEDS: u32 = 8;
/// Both engines start from the rocks as rapier leaves them after this long.
const SETTLING_TICKS: usize = 600;

struct Trial {
    name: &'static str,
    settings: &'static [&'static str],
    /// Where on the ground, if there is one.
    blast: Option<(f32, f32)>,
    ticks: u32,
}

const TRIALS: [Trial; 3] = [
    Trial {
        name: "A 100 m lap",
        settings: &["world.size=100", "rocks.count=2778", "terrain.height=4"],
        blast: None,
        ticks: 3120,
    },
    Trial {
        name: "A 200 m lap, at twice the speed",
        settings: &["world.size=200", "rocks.count=11111", "terrain.height=8"],
        blast: None,
        ticks: 3120,
    },
    Trial {
        name: "A blast on a hillside",
        settings: &["world.size=200", "rocks.count=11111", "terrain.shape=mountain", "terrain.height=50"],
        blast: Some((0.0, -30.0)),
        ticks: 900,
    },
];

/// The app's player, in any rapier world.
struct Player {
    pilot: Pilot,
    ground: Option<Ground>,
    ball: Sphere,
}

impl Player {
    fn new(scene: &Scene, physics: &mut PhysicsWorld, nudge: Vec3) -> Self {
        let pilot = Pilot::new(&scene.config, scene.simulation.environment());
        let ground = scene.simulation.environment().ground.clone();
        let ball =
            Sphere::insert(physics, pilot.start(ground.as_ref()) + nudge, pilot.radius, scene.config.player.mass);
        Self { pilot, ground, ball }
    }

    /// Returns where it is.
    fn steer(&self, physics: &mut PhysicsWorld, tick: u32) -> Vec3 {
        let time = f64::from(tick) * f64::from(physics.integration_parameters.dt);
        let (position, velocity) = self.pilot.steer(self.ground.as_ref(), self.ball.state(physics), time, None);
        self.ball.set_state(physics, position, velocity);
        position
    }
}

impl Trial {
    fn blast(&self, scene: &Scene, nudge: Vec3) -> Option<Blast> {
        self.blast.map(|(x, z)| Blast::new(scene.simulation.ground_point(x, z) + nudge, 45.0, 12.0))
    }

    /// The rocks once they have settled, and the metres that each then travels. Those within
    /// `awake_radius` of the player do not sleep.
    fn in_rapier(&self, scene: &Scene, nudge: Vec3, awake_radius: f32) -> Result<(Vec<RockState>, Vec<f32>)> {
        let mut rocks = Vec::new();
        for (entity, _) in &mut scene.world.query::<(Entity, &Rock)>() {
            rocks.push(RockState::of(&scene.world, entity)?);
        }
        let mut run = PlainRapier::new(&scene.simulation);
        run.spawn(&rocks);
        (0..SETTLING_TICKS).for_each(|_| run.step());
        rocks.iter_mut().zip(run.poses()).for_each(|(rock, pose)| rock.pose = pose);

        let player = Player::new(scene, &mut run.physics, nudge);
        for (rock, &handle) in rocks.iter().zip(&run.rocks) {
            if let Some(kick) = self.blast(scene, nudge).and_then(|blast| blast.kick(rock.pose.position)) {
                run.physics.bodies[handle].set_linvel(kick, true);
            }
        }
        for tick in 1..=self.ticks {
            let at = player.steer(&mut run.physics, tick);
            for &rock in &run.rocks {
                if run.physics.bodies[rock].translation().distance(at) < awake_radius {
                    run.physics.bodies[rock].wake_up(true);
                }
            }
            run.step();
        }
        // rapier's world has no edge, and a few rocks have rolled off it.
        let is_in_world = |(rock, _): &(RockState, f32)| {
            let Vec3 { x, y, z } = rock.pose.position;
            x.abs().max(z.abs()) < scene.config.world.size / 2.0 && y > scene.simulation.ground_point(x, z).y
        };
        let travel = travel(&rocks, &run);
        Ok(rocks.into_iter().zip(travel).filter(is_in_world).unzip())
    }

    fn tiered(&self, scene: &Scene, rocks: &[RockState]) -> Result<Vec<f32>> {
        let mut run = Tiered::new(&scene.simulation, scene.config.tiers.pool_size, None);
        run.spawn(rocks);
        let player = Player::new(scene, &mut run.physics, Vec3::ZERO);
        run.bodies.set_promotes(player.ball.handle, true);
        let observer = run.world.spawn((Observer::at(Vec3::ZERO),));
        if let Some(blast) = self.blast(scene, Vec3::ZERO) {
            run.simulation.blast(&mut run.world, blast)?;
        }
        for tick in 1..=self.ticks {
            run.world.get::<&mut Observer>(observer)?.position = player.steer(&mut run.physics, tick);
            run.step();
        }
        Ok(travel(rocks, &run))
    }

    /// Each rock's travel: in rapier, tiered, in rapier 1 mm apart, and in rapier awake near the player.
    fn world(&self, seed: u32) -> Result<[Vec<f32>; 4]> {
        // rapier has no water.
        let seed = format!("seed={seed}");
        let config =
            Stack::new(None, &[self.settings, &["water.enabled=false", "rocks.clustering=0", &seed]].concat())?
                .load()?;
        let scene = Scene::build(config, Backend::Stub, &|_| ())?;
        let (rocks, reference) = self.in_rapier(&scene, Vec3::ZERO, 0.0)?;
        let nudged = self.in_rapier(&scene, Vec3::X * 0.001, 0.0)?.1;
        let awake = self.in_rapier(&scene, Vec3::ZERO, scene.config.tiers.full_radius)?.1;
        Ok([reference, self.tiered(&scene, &rocks)?, nudged, awake])
    }
}

fn travel(start: &[RockState], run: &impl Run) -> Vec<f32> {
    start.iter().zip(run.poses()).map(|(rock, end)| rock.pose.position.distance(end.position)).collect()
}

/// Of the rocks that moved in either run: the percentage that moved in both, and that by which their
/// median travel differs.
fn compare(run: &[f32], reference: &[f32]) -> (f64, f64) {
    let pairs: Vec<_> = run.iter().zip(reference).filter(|&(a, b)| a.max(*b) > MOVED).collect();
    let both = pairs.iter().filter(|&&(a, b)| a.min(*b) > MOVED).count();
    let ours = Samples(pairs.iter().map(|&(&ours, _)| ours.into()).collect()).median();
    let theirs = Samples(pairs.iter().map(|&(_, &theirs)| theirs.into()).collect()).median();
    (100.0 * both as f64 / pairs.len() as f64, 100.0 * (ours / theirs - 1.0))
}

fn laps() -> Result<()> {
    println!("| Case | Rocks moved | Tiered | rapier, 1 mm apart | rapier, awake near the player |");
    println!("|---|---|---|---|---|");
    for trial in &TRIALS {
        let worlds = (1..=SEEDS).into_par_iter().map(|seed| trial.world(seed)).collect::<Result<Vec<_>>>()?;
        let [reference, others @ ..] =
            [0, 1, 2, 3].map(|run| worlds.iter().flat_map(|world| &world[run]).copied().collect::<Vec<_>>());
        print!("| {} | {} |", trial.name, reference.iter().filter(|&&travel| travel > MOVED).count());
        for (both, travel) in others.map(|run| compare(&run, &reference)) {
            print!(" {both:.1}%, {travel:+.0}% |");
        }
        println!();
    }
    Ok(())
}

fn heaps() -> Result<()> {
    // Far from an observer the pool's size decides nothing. The last has the Full radius cut the heap.
    let tiers = [(512, None), (0, Some(Vec3::X * 9.0)), (64, Some(Vec3::X * 9.0)), (512, Some(Vec3::X * 14.0))];
    let workloads =
        [Workload::column, Workload::pour, Workload::mixed_sizes, Workload::boxes_and_planks, Workload::funnel];
    println!("| Heap | Plain rapier | No observer | Near one, pool of 0 | 64 | 512 | Worst overlap, mm: 99%, most |");
    println!("|---|---|---|---|---|---|---|");
    let mut misses = Vec::new();
    for workload in workloads.map(|make| make()) {
        let (reference, ours) = rayon::join(
            || workload.play(&mut PlainRapier::new(&workload.empty)),
            || tiers.map(|(pool, observer)| workload.play(&mut Tiered::new(&workload.empty, pool, observer))),
        );
        print!("| {} |", workload.name);
        for heap in [reference].iter().chain(&ours) {
            print!(" {:.2}, {:.2} |", heap.top, heap.radius);
        }
        let worst = |depth: fn(&heaps::Heap) -> f32| ours.iter().map(depth).fold(0.0, f32::max) * 1e3;
        println!(" {:.0}, {:.0} |", worst(|heap| heap.overlap), worst(|heap| heap.deepest));
        if !ours.iter().all(|heap| heap.matches(&reference)) {
            misses.push(workload.name);
        }
    }
    ensure!(misses.is_empty(), "these heaps are not rapier's: {misses:?}");
    Ok(())
}

fn main() -> Result<()> {
    let wanted: Vec<String> = std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    ensure!(wanted.iter().all(|name| name == "laps" || name == "heaps"), "the tables are laps and heaps");
    for (name, table) in [("laps", laps as fn() -> Result<()>), ("heaps", heaps)] {
        if wanted.is_empty() || wanted.iter().any(|wanted| wanted == name) {
            table()?;
        }
    }
    Ok(())
}
