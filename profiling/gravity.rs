//! The gravity kernels beside the `particular` crate, on the same threads. `docs/gravity.md` has the
//! commands for the portable and the native build.

use std::{hint::black_box, time::Instant};

use particular::{ComputeMethod, PointMass, math, parallel};
use rand::{RngExt, SeedableRng};
use rockfield::{
    Attraction, Error, GravitySettings, Method, RapierBodies, RockState, Settings, Shape, Shapes, Simulation,
    glam::{DVec3, IVec3, Vec3},
    hecs::World,
    rapier3d::prelude::PhysicsWorld,
};

struct Bodies {
    positions: Vec<Vec3>,
    masses: Vec<f32>,
    points: Vec<PointMass<math::Vec3, f32>>,
}

impl Bodies {
    fn new(positions: Vec<Vec3>, masses: Vec<f32>) -> Self {
        let points =
            positions.iter().zip(&masses).map(|(at, &mass)| PointMass::new(at.to_array().into(), mass)).collect();
        Self { positions, masses, points }
    }

    /// Evenly through a cube, with masses from 1 to 10.
    fn random(count: usize) -> Self {
        let mut random = rand_pcg::Pcg64Mcg::seed_from_u64(1);
        let mut body = |_| (Vec3::from(random.random::<[f32; 3]>()) * 1000.0, random.random_range(1.0..10.0));
        let (positions, masses) = (0..count).map(&mut body).unzip();
        Self::new(positions, masses)
    }

    /// As in the scenes `cube-98` and `cube-218`.
    fn cube(side: i32) -> Self {
        let lattice =
            (0..side.pow(3)).map(|index| IVec3::new(index % side, index / side % side, index / side / side) - side / 2);
        let shell: Vec<_> =
            lattice.filter(|point| point.abs().max_element() == side / 2).map(|point| point.as_vec3() * 4.0).collect();
        let masses = vec![10_891.0; shell.len()];
        Self::new(shell, masses)
    }

    fn ours(&self, method: Method) -> impl FnMut() -> Vec<Vec3> {
        let mut attraction = Attraction::new(1.0, 0.0, method, GravitySettings::default().opening_angle).unwrap();
        move || attraction.accelerations(&self.positions, &self.masses).unwrap().to_vec()
    }

    /// The textbook loop, in f64.
    fn pull_on(&self, own: Vec3) -> DVec3 {
        let others = self.positions.iter().zip(&self.masses).filter(|&(&other, _)| other != own);
        let offsets = others.map(|(other, &mass)| (other.as_dvec3() - own.as_dvec3(), f64::from(mass)));
        offsets.map(|(offset, mass)| offset * (mass / (offset.length_squared() * offset.length()))).sum()
    }

    /// Percent, over 1,000 of the bodies.
    fn median_error(&self, pull: impl Fn(usize) -> Vec3) -> f64 {
        let sample = (0..self.positions.len()).step_by(self.positions.len() / 1000);
        let pairs = sample.map(|index| (pull(index).as_dvec3(), self.pull_on(self.positions[index])));
        quantile(pairs.map(|(found, exact)| 100.0 * found.distance(exact) / exact.length()).collect(), 0.5)
    }
}

fn quantile(mut values: Vec<f64>, share: f64) -> f64 {
    values.sort_by(f64::total_cmp);
    values[((values.len() - 1) as f64 * share) as usize]
}

fn milliseconds<T>(work: impl FnOnce() -> T) -> f64 {
    let start = Instant::now();
    black_box(work());
    start.elapsed().as_secs_f64() * 1e3
}

/// The median milliseconds of two pieces of work, run in turn.
fn race<A, B>(rounds: usize, mut first: impl FnMut() -> A, mut second: impl FnMut() -> B) -> (f64, f64) {
    let (first, second) = (0..rounds).map(|_| (milliseconds(&mut first), milliseconds(&mut second))).unzip();
    (quantile(first, 0.5), quantile(second, 0.5))
}

/// Each tick's milliseconds, through fall, crash and clump.
fn crash(cube: &Bodies) -> Result<Vec<f64>, Error> {
    let mut settings = Settings::default();
    (settings.gravity.down, settings.gravity.mutual, settings.gravity.constant) = (0.0, true, 4e-4);
    let (mut world, mut physics) = (World::new(), PhysicsWorld { gravity: Vec3::ZERO, ..PhysicsWorld::default() });
    let mut rocks = Simulation::new(settings, None, Shapes::new(vec![Shape::sphere()])?)?;
    rocks.spawn_all(&mut world, &cube.positions.iter().map(|&at| RockState::new(at, 1.0)).collect::<Vec<_>>())?;
    let mut bodies = RapierBodies::new(&mut physics, rocks.environment())?;
    let mut tick = || {
        rocks.before_physics(&mut world, &mut bodies.within(&mut physics)).unwrap();
        physics.step();
        rocks.after_physics(&mut world, &mut bodies.within(&mut physics));
    };
    Ok((0..900).map(|_| milliseconds(&mut tick)).collect())
}

fn main() -> Result<(), Error> {
    let build = if cfg!(any(target_feature = "avx2", target_feature = "sve")) { "native" } else { "portable" };
    println!("{build} build, {} threads", rayon::current_num_threads());
    for (count, rounds) in [(4096, 201), (16_384, 31)] {
        let bodies = Bodies::random(count);
        let (ours, theirs) =
            race(rounds, bodies.ours(Method::Exact), || parallel::BruteForceSIMD::<8>.compute(&bodies.points[..]));
        println!("exact, {count} bodies: {ours:.2} ms; particular {theirs:.2} ms; {:.1} times", theirs / ours);
    }

    let bodies = Bodies::random(100_000);
    let barnes_hut = || parallel::BarnesHut { theta: 0.5 }.compute(&bodies.points[..]);
    let (ours, theirs) = race(11, bodies.ours(Method::Tree), barnes_hut);
    let (our_pulls, their_pulls) = (bodies.ours(Method::Tree)(), barnes_hut());
    println!(
        "tree, 100000 bodies: {ours:.1} ms, median error {:.3}%; particular {theirs:.1} ms, {:.3}%; {:.1} times",
        bodies.median_error(|index| our_pulls[index]),
        bodies.median_error(|index| Vec3::from(*their_pulls[index].as_array())),
        theirs / ours
    );

    for count in [600, 900, 1200, 1500, 2000, 4000] {
        let bodies = Bodies::random(count);
        let (exact, tree) = race(101, bodies.ours(Method::Exact), bodies.ours(Method::Tree));
        println!("crossover, {count} bodies: exact {exact:.2} ms, tree {tree:.2} ms");
    }

    for cube in [5, 7].map(Bodies::cube) {
        let every_body = || cube.positions.iter().map(|&own| cube.pull_on(own)).collect::<Vec<_>>();
        let (once, every) = race(1001, cube.ours(Method::Exact), every_body);
        let (_, vectorised) =
            race(1001, || (), || particular::sequential::BruteForceSIMD::<8>.compute(&cube.points[..]));
        let ticks = crash(&cube)?;
        println!(
            "cube of {}: pair-once {:.1} µs; every-body {:.1} µs plain, {:.1} µs vectorised; whole tick median {:.2} ms, worst {:.2} ms",
            cube.masses.len(),
            once * 1e3,
            every * 1e3,
            vectorised * 1e3,
            quantile(ticks.clone(), 0.5),
            quantile(ticks, 1.0)
        );
    }
    Ok(())
}
