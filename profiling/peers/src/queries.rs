//! Queries among 100,000 rocks, beside a plain rapier world in which every rock is a collider.

use anyhow::{Result, ensure};
use rand::{RngExt, SeedableRng};
use rockfield::{
    Filter, Ground, Observer, Pose, RapierBodies, Scatter, Settings, Shapes, Simulation, Struck,
    glam::{Quat, Vec3},
    hecs::World,
    rapier3d::{
        parry::query::ShapeCastOptions,
        prelude::{Ball, ColliderBuilder, PhysicsWorld, Pose as Isometry, Ray},
    },
};

use crate::{
    plain::Plain,
    race::{Times, against},
    row,
};

const QUERIES: usize = 10_000;
const ROUNDS: usize = 9;

#[derive(Clone, Copy)]
enum Kind {
    /// Metres.
    Ray {
        length: f32,
    },
    Cast {
        radius: f32,
        length: f32,
    },
    Overlap {
        radius: f32,
    },
}

/// Each has its name, its kind, the metres above the ground at which it starts, and its rise over run.
const CASES: [(&str, Kind, f32, f32); 6] = [
    ("a level shot of 100 m at eye height", Kind::Ray { length: 100.0 }, 1.6, 0.0),
    ("a level shot of 100 m at ankle height", Kind::Ray { length: 100.0 }, 0.25, 0.0),
    ("a shot of 1,000 m into the sky", Kind::Ray { length: 1000.0 }, 1.6, 1.0),
    ("a ray down to the ground", Kind::Ray { length: 100.0 }, 1.6, -4.0),
    ("a ball of 0.3 m cast 30 m", Kind::Cast { radius: 0.3, length: 30.0 }, 1.6, -0.05),
    ("the overlaps of a ball of 3 m", Kind::Overlap { radius: 3.0 }, 1.0, 0.0),
];

pub fn beside_rapier() -> Result<()> {
    for (land, ground) in [("Flat", Ground::flat(600.0)?), ("Hills", Ground::hills(600.0, 24.0, 1)?)] {
        let (mut world, mut physics) = (World::new(), PhysicsWorld::default());
        let mut rocks = Simulation::new(Settings::default(), Some(ground), Shapes::generate(1))?;
        let mut bodies = RapierBodies::new(&mut physics, rocks.environment())?;
        // With a wall and an observer, our queries must look in rapier's tree too.
        let wall = ColliderBuilder::cuboid(0.2, 30.0, 10.0).translation(Vec3::X * 20.0);
        physics.insert_collider(wall.clone(), None);
        world.spawn((Observer::at(rocks.ground_point(0.0, 0.0)),));
        rocks.scatter(&mut world, &Scatter::new(100_000))?;
        (0..10).try_for_each(|_| rocks.tick(&mut world, &mut bodies, &mut physics).map(drop))?;
        let mut plain = Plain::of(&rocks, &world);
        plain.add(Struck::Collider(0), wall);
        plain.finish();

        let (queries, pipeline) = (rocks.queries(&world, &bodies, &physics), plain.physics.query_pipeline());
        let mut random = rand_pcg::Pcg64Mcg::seed_from_u64(1);
        for (case, (name, kind, height, rise)) in CASES.into_iter().enumerate() {
            let ours = |&(from, direction): &(Vec3, Vec3)| match kind {
                Kind::Ray { length } => {
                    queries.cast_ray(from, direction, length, Filter::new()).map_or(0, |hit| hit.iter().len())
                }
                Kind::Cast { radius, length } => queries
                    .cast_shape(&Ball::new(radius), Pose::at(from), direction, length, Filter::new())
                    .map_or(0, |hit| hit.iter().len()),
                Kind::Overlap { radius } => {
                    queries.overlaps(&Ball::new(radius), Pose::at(from), Filter::new()).map_or(0, |found| found.len())
                }
            };
            let theirs = |&(from, direction): &(Vec3, Vec3)| match kind {
                Kind::Ray { length } => {
                    pipeline.cast_ray_and_get_normal(&Ray::new(from, direction), length, true).iter().len()
                }
                Kind::Cast { radius, length } => {
                    let options = ShapeCastOptions::with_max_time_of_impact(length);
                    pipeline
                        .cast_shape(&Isometry::from_translation(from), direction, &Ball::new(radius), options)
                        .iter()
                        .len()
                }
                Kind::Overlap { radius } => {
                    pipeline.intersect_shape(Isometry::from_translation(from), &Ball::new(radius)).count()
                }
            };
            // rapier's cast misses a few touches, which its own overlap test finds.
            let is_missed_by_rapier = |shot @ &(from, direction): &(Vec3, Vec3)| {
                let Kind::Cast { radius, length } = kind else { return false };
                let hit = queries.cast_shape(&Ball::new(radius), Pose::at(from), direction, length, Filter::new());
                hit.ok().flatten().filter(|_| theirs(shot) == 0).is_some_and(|hit| {
                    let (there, ball) =
                        (Isometry::from_translation(from + direction * hit.distance), Ball::new(radius + 0.002));
                    pipeline.intersect_shape(there, &ball).next().is_some()
                })
            };
            let mut times = [(); 2].map(|()| Times::default());
            for _ in 0..ROUNDS {
                let mut aim = || {
                    let [x, z, heading] = [(); 3].map(|()| random.random_range(-290.0..290.0));
                    let direction = Quat::from_rotation_y(heading) * Vec3::new(1.0, rise, 0.0).normalize();
                    (rocks.ground_point(x, z) + Vec3::Y * height, direction)
                };
                let (shots, mut found): (Vec<_>, [usize; 2]) = ((0..QUERIES).map(|_| aim()).collect(), [0; 2]);
                times[0].time(|| found[0] = shots.iter().map(ours).sum());
                times[1].time(|| found[1] = shots.iter().map(theirs).sum());
                found[1] += shots.iter().filter(|shot| is_missed_by_rapier(shot)).count();
                ensure!(found[0].abs_diff(found[1]) <= 2 + found[1] / 500, "{name}: the two found {found:?}");
            }
            let each = |time: fn(&Times) -> f64| {
                let [ours, theirs] = times.each_ref().map(|times| time(times) * 1e3 / QUERIES as f64);
                against("µs", [("rockfield", ours), ("rapier", theirs)])
            };
            row(&format!("{land}: {name}"), each(Times::median));
            if case == 0 {
                row(&format!("{land}: the first {QUERIES} of those, which build our bounds"), each(|times| times.0[0]));
            }
        }
    }
    Ok(())
}
