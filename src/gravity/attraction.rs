use glam::Vec3;

use super::{Body, exact::Exact, kernel::GAIN, tree::Tree};
use crate::{
    error::Error,
    limits::{check, check_vector},
};

/// The body count from which the tree is the faster, as `cargo bench --bench gravity` measures it.
const CROSSOVER: usize = 1600;
/// The least squared distance, where the system's size is 1. Coincident bodies then pull with zero
/// times a finite number.
const CLOSEST_SQUARED: f32 = 1e-24;

/// How the pull is summed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Method {
    /// Whichever is the faster for the number of bodies.
    #[default]
    Auto,
    /// Every pair, once. It keeps momentum, and its cost grows with the square of the count.
    Exact,
    /// Barnes-Hut: far groups count as one body.
    Tree,
}

/// Newtonian gravity among point masses, with no world needed. It keeps its buffers between calls,
/// and gives the same bits on any number of threads.
///
/// ```
/// use rockfield::{Attraction, Method, glam::Vec3};
///
/// let mut attraction = Attraction::new(1.0, 0.0, Method::Auto, 0.7)?;
/// let pulls = attraction.accelerations(&[Vec3::ZERO, Vec3::X * 2.0], &[8.0, 1.0])?;
/// assert!(pulls[1].abs_diff_eq(Vec3::NEG_X * 2.0, 1e-4));
/// # Ok::<(), rockfield::Error>(())
/// ```
pub struct Attraction {
    constant: f32,
    softening: f32,
    method: Method,
    opening_angle: f32,
    bodies: Vec<Body>,
    pulls: Vec<Vec3>,
    exact: Exact,
    tree: Tree,
}

impl Attraction {
    /// The arguments are as in [`GravitySettings`](crate::GravitySettings).
    pub fn new(constant: f32, softening: f32, method: Method, opening_angle: f32) -> Result<Self, Error> {
        check("gravity.constant", constant, 0.0..=1e6)?;
        check("gravity.softening", softening, 0.0..=1e6)?;
        check("gravity.opening_angle", opening_angle, 0.0..=1.0)?;
        let (exact, tree) = Default::default();
        Ok(Self { constant, softening, method, opening_angle, bodies: Vec::new(), pulls: Vec::new(), exact, tree })
    }

    /// Each body's acceleration. Bodies may coincide, and may have no mass.
    pub fn accelerations(&mut self, positions: &[Vec3], masses: &[f32]) -> Result<&[Vec3], Error> {
        check("the number of masses", masses.len(), positions.len()..=positions.len())?;
        check("the number of bodies", masses.len(), 0..=i32::MAX as usize)?;
        positions.iter().try_for_each(|&position| check_vector("position", position, 1e30))?;
        masses.iter().try_for_each(|&mass| check("mass", mass, 0.0..=1e37))?;
        Ok(self.solve(positions, masses))
    }

    pub(crate) fn solve(&mut self, positions: &[Vec3], masses: &[f32]) -> &[Vec3] {
        // Powers of two scale exactly, and keep inverse cubes within an f32 in any units.
        let unit = |largest: f32| f32::from_bits(largest.max(1e-30).to_bits() & f32::INFINITY.to_bits()) * 2.0;
        let length = unit(
            positions
                .iter()
                .fold(Vec3::ZERO, |most, position| most.max(position.abs()))
                .max_element()
                .max(self.softening),
        );
        let mass = unit(masses.iter().copied().fold(0.0, f32::max));
        let scale = Vec3::splat(length).extend(mass).recip();
        self.bodies.clear();
        self.bodies.extend(positions.iter().zip(masses).map(|(position, &mass)| position.extend(mass) * scale));
        self.pulls.resize(self.bodies.len(), Vec3::ZERO);

        let softening_squared = (self.softening / length).powi(2).max(CLOSEST_SQUARED);
        if self.method == Method::Tree || (self.method == Method::Auto && self.bodies.len() >= CROSSOVER) {
            self.tree.solve(&self.bodies, softening_squared, self.opening_angle, &mut self.pulls);
        } else {
            self.exact.solve(&self.bodies, softening_squared, &mut self.pulls);
        }
        let gain = GAIN * f64::from(self.constant) * f64::from(mass) / f64::from(length).powi(2);
        for pull in &mut self.pulls {
            *pull = (pull.as_dvec3() * gain).as_vec3().clamp(Vec3::MIN, Vec3::MAX);
        }
        &self.pulls
    }
}
