//! Many rocks from one setting: a stack that is let go, and a pour.

use std::f32::consts::TAU;

use glam::{Quat, Vec2, Vec3};
use hecs::World;
use rand::RngExt;
use serde::{Deserialize, Serialize};

use crate::{
    error::Error,
    landscape::{Disc, MAX_ROCKS, Pose, Purpose, Scatter, random_direction, stream},
    limits::{check, check_vector},
    sim::{
        Simulation,
        rock::{Rock, RockState, count},
    },
};

fn check_radii([least, greatest]: [f32; 2]) -> Result<(), Error> {
    check("radius_range", least, 0.01..=100.0)?;
    check("radius_range", greatest, least..=100.0)
}

fn turned_any_way(position: Vec3, radius: f32, random: &mut impl RngExt) -> RockState {
    let rotation = Quat::from_axis_angle(random_direction(random), random.random_range(0.0..TAU));
    RockState { pose: Pose { position, rotation }, ..RockState::new(position, radius) }
}

/// Rocks loosely stacked on a disc of the ground, as high as their count takes them.
///
/// ```
/// # use rockfield::{*, glam::Vec3, hecs::World, rapier3d::prelude::PhysicsWorld};
/// # let (mut world, mut physics) = (World::new(), PhysicsWorld::default());
/// # let mut rocks = Simulation::new(Settings::default(), Some(Ground::flat(100.0)?), Shapes::generate(1))?;
/// let stack = Stack { position: glam::Vec2::ZERO, radius: 2.0, count: 500, radius_range: [0.1, 0.2] };
/// let heap = stack.rocks(&rocks, 0)?;
/// rocks.spawn_all(&mut world, &heap)?;
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Stack {
    /// The x and z of its centre.
    pub position: Vec2,
    /// Metres.
    pub radius: f32,
    /// At most 1,000,000.
    pub count: usize,
    /// The least and the greatest radius of a rock, in metres.
    pub radius_range: [f32; 2],
}

impl Stack {
    /// Refuses a field that is out of its range.
    pub fn validate(&self) -> Result<(), Error> {
        check_vector("position", self.position.extend(0.0), 1e6)?;
        check_radii(self.radius_range)?;
        check("radius", self.radius, self.radius_range[1]..=self.radius_range[1] * 2000.0)?;
        check("count", self.count, 0..=1_000_000)
    }

    /// The rocks, ready for [`Simulation::spawn_all`]. `index` tells it from the world's other stacks.
    pub fn rocks(&self, simulation: &Simulation, index: usize) -> Result<Vec<RockState>, Error> {
        self.rocks_outside(simulation, index, |_, _| false)
    }

    /// [`rocks`](Self::rocks), without the places where `is_blocked(centre, radius)`. It stacks higher to make up for them.
    pub fn rocks_outside(
        &self,
        simulation: &Simulation,
        index: usize,
        is_blocked: impl Fn(Vec3, f32) -> bool,
    ) -> Result<Vec<RockState>, Error> {
        const MOST_BLOCKED: usize = 10_000_000;
        // The closest packing of spheres, with a little room: rows are √3/2 apart, and layers √(2/3).
        const ROOM: f32 = 1.03;
        const ROW: f32 = 0.866;
        const LAYER: f32 = 0.8165;
        self.validate()?;
        let [least, greatest] = self.radius_range;
        let (spacing, reach) = (2.0 * greatest * ROOM, self.radius - greatest);
        let rows = (reach / spacing / ROW) as i32 + 1;
        let layer = |layer: u32| {
            let lattice = (-rows..=rows).flat_map(|z| (-rows..=rows).map(move |x| (x as f32, z)));
            let shift = if layer.is_multiple_of(2) { Vec2::ZERO } else { Vec2::new(0.5, ROW / 3.0) };
            let places =
                lattice.map(move |(x, z)| (Vec2::new(x + (z & 1) as f32 * 0.5, z as f32 * ROW) + shift) * spacing);
            places.filter(move |place| place.length() <= reach).map(move |place| (place + self.position, layer))
        };
        // On a slope, a layer that follows the ground is thinner than it is high.
        let slope =
            simulation.environment.ground.as_ref().map_or(0.0, |ground| ground.slope(self.position.x, self.position.y));
        // A stack that is too narrow for its odd layers has its even ones touch.
        let rise = (if layer(1).next().is_some() { LAYER } else { 0.5 } + slope * 0.5) * spacing;
        let mut random = stream(simulation.settings.seed, Purpose::Stack, index as u64);
        let centre = |(place, layer): (Vec2, u32)| {
            simulation.ground_point(place.x, place.y) + Vec3::Y * (greatest * slope.hypot(1.0) + layer as f32 * rise)
        };
        let centres = (0..).flat_map(layer).take(self.count + MOST_BLOCKED).map(centre);
        let rock = |centre| turned_any_way(centre, random.random_range(least..=greatest), &mut random);
        let rocks: Vec<_> =
            centres.filter(|&centre| !is_blocked(centre, greatest)).take(self.count).map(rock).collect();
        (rocks.len() == self.count).then_some(rocks).ok_or_else(|| Error::invalid("the stack", "finds no room"))
    }
}

/// Rocks that appear over a level disc, never inside another.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Pour {
    /// The centre of the disc.
    pub position: Vec3,
    /// Metres.
    pub radius: f32,
    /// Rocks a second, and fewer while the disc is blocked.
    pub rate: f32,
    /// How many rocks in all.
    pub count: usize,
    /// Seconds at which it starts.
    #[serde(default)]
    pub time: f32,
    /// Metres, uniform. By default the sizes are a scatter's.
    pub radius_range: Option<[f32; 2]>,
}

impl Pour {
    /// Metres a second, downwards.
    pub const SPEED: f32 = 5.5;

    /// Refuses a field that is out of its range.
    pub fn validate(&self) -> Result<(), Error> {
        check_vector("position", self.position, 1e6)?;
        check("radius", self.radius, 0.0..=4096.0)?;
        check("rate", self.rate, 0.001..=100_000.0)?;
        check("count", self.count, 0..=MAX_ROCKS)?;
        check("time", self.time, 0.0..=1e9)?;
        self.radius_range.map_or(Ok(()), check_radii)
    }
}

/// A pour under way.
pub struct Pouring {
    /// With what is left of its count.
    pub pour: Pour,
    sizes: Scatter,
    random: rand_pcg::Pcg64Mcg,
    /// The next rock's. It waits for room, or a pour would have no boulders.
    quantile: f32,
    /// Rocks that are due.
    owed: f32,
}

impl Pouring {
    /// `sizes` are those of a pour that names none, and `index` tells it from the world's other pours.
    pub fn new(pour: Pour, sizes: Scatter, seed: u64, index: u64) -> Result<Self, Error> {
        let mut random = stream(seed, Purpose::Pour, index);
        pour.validate()?;
        Ok(Self { pour, sizes, quantile: random.random(), random, owed: 0.0 })
    }

    /// Whether its time has come by the end of the last tick.
    pub fn has_begun(&self, simulation: &Simulation) -> bool {
        simulation.ticks as f64 * f64::from(simulation.environment.timestep) >= f64::from(self.pour.time)
    }

    /// Whether all of its rocks have appeared.
    pub fn is_done(&self) -> bool {
        self.pour.count == 0
    }

    /// The rocks to spawn before the simulation's next tick. None is where `is_blocked(centre, radius)`.
    pub fn next_rocks(
        &mut self,
        simulation: &Simulation,
        world: &mut World,
        is_blocked: impl Fn(Vec3, f32) -> bool,
    ) -> Vec<RockState> {
        const THROWS: usize = 40;
        let (Pour { position, radius: reach, rate, time, radius_range, .. }, timestep) =
            (self.pour, simulation.environment.timestep);
        if (simulation.ticks + 1) as f64 * f64::from(timestep) < f64::from(time) {
            return Vec::new();
        }
        self.owed = self.owed.min(1.0) + rate * timestep;
        let due = (self.owed as usize).min(self.pour.count).min(MAX_ROCKS - count::<()>(world));
        if due == 0 {
            return Vec::new();
        }

        let largest = radius_range.unwrap_or(self.sizes.radius_range)[1];
        let is_level_with_it = |rock: &Rock, pose: &Pose| (pose.position.y - position.y).abs() < rock.radius + largest;
        let near = simulation.select(world, position, reach + largest, is_level_with_it);
        let disc = |entity| {
            world
                .query_one_mut::<(&Rock, &Pose)>(entity)
                .ok()
                .map(|(rock, pose)| Disc { centre: pose.position, radius: rock.radius })
        };
        let mut taken: Vec<Disc> = near.into_iter().filter_map(disc).collect();

        let mut rocks = Vec::new();
        while rocks.len() < due {
            let uniform = |[least, greatest]: [f32; 2]| least + (greatest - least) * self.quantile;
            let radius = radius_range.map_or_else(|| self.sizes.radius(self.quantile), uniform);
            let throw = |_| {
                let offset =
                    Vec2::from_angle(self.random.random_range(0.0..TAU)) * reach * self.random.random::<f32>().sqrt();
                Disc { centre: position + Vec3::new(offset.x, 0.0, offset.y), radius }
            };
            let is_outside = |disc: &Disc, ground: &crate::Ground| {
                !ground.edge.holds(disc.centre, 0.0) || !ground.is_below(disc.centre - Vec3::Y * radius)
            };
            let fits_level = |disc: &Disc| {
                !simulation.environment.ground.as_ref().is_some_and(|ground| is_outside(disc, ground))
                    && !is_blocked(disc.centre, radius)
            };
            let mut fitting = (0..THROWS).map(throw).filter(fits_level).peekable();
            if fitting.peek().is_none() {
                // Rocks move out of the way, but the ground and the walls do not, so try another size.
                self.quantile = self.random.random();
                break;
            }
            let Some(disc) = fitting.find(|disc| !taken.iter().any(|other| other.overlaps(disc))) else { break };
            rocks.push(turned_any_way(disc.centre, radius, &mut self.random).thrown(Vec3::NEG_Y * Pour::SPEED));
            taken.push(disc);
            self.quantile = self.random.random();
        }
        self.owed -= rocks.len() as f32;
        self.pour.count -= rocks.len();
        rocks
    }
}
