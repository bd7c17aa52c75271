//! Kick, drift, kick: half of the pull before the step and half after it, in both tiers alike.

use glam::Vec3;
use hecs::World;
use tracing::instrument;

use crate::{
    gravity::Attraction,
    landscape::Pose,
    physics::{MAX_SPEED, Velocity},
    sim::rock::{InBackend, Motion, Rock},
};

pub(crate) struct MutualGravity {
    /// The simulation's count of arrivals when the attractions were last summed.
    pub population: u64,
    attraction: Attraction,
    /// Each rock's id and row in the query. The sums run in order of id, whatever the tiers do.
    order: Vec<(u32, u32)>,
    by_row: Vec<(Vec3, f32)>,
    positions: Vec<Vec3>,
    masses: Vec<f32>,
}

impl MutualGravity {
    pub fn new(attraction: Attraction) -> Self {
        Self {
            population: 0,
            attraction,
            order: Vec::new(),
            by_row: Vec::new(),
            positions: Vec::new(),
            masses: Vec::new(),
        }
    }
}

/// Sets each rock's pull from where all rocks are now.
#[instrument(skip_all)]
pub(crate) fn mutual_gravity(world: &mut World, gravity: &mut MutualGravity) {
    type Source<'a> = (&'a Rock, &'a Pose, &'a mut Motion);
    let MutualGravity { attraction, order, by_row, positions, masses, .. } = gravity;
    order.clear();
    by_row.clear();
    for ((rock, pose, _), row) in world.query_mut::<Source>().into_iter().zip(0..) {
        order.push((rock.id, row));
        by_row.push((pose.position, rock.mass));
    }
    order.sort_unstable();
    positions.clear();
    masses.clear();
    for &(_, row) in &*order {
        positions.push(by_row[row as usize].0);
        masses.push(by_row[row as usize].1);
    }
    for (&(_, row), &pull) in order.iter().zip(attraction.solve(positions, masses)) {
        by_row[row as usize].0 = pull;
    }
    for ((.., motion), &(pull, _)) in world.query_mut::<Source>().into_iter().zip(&*by_row) {
        motion.attraction = pull;
    }
}

pub(crate) fn half_kick(world: &mut World, timestep: f32) {
    for (velocity, motion) in world.query_mut::<(&mut Velocity, &mut Motion)>() {
        let kick = (motion.attraction * (timestep * 0.5)).clamp(Vec3::splat(-MAX_SPEED), Vec3::splat(MAX_SPEED));
        velocity.linear = (velocity.linear + kick).clamp_length_max(MAX_SPEED);
        motion.in_backend = InBackend::Stale;
    }
}
