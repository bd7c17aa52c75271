//! Rocks in a flat ring about the origin.

use std::f32::consts::TAU;

use glam::{IVec2, Vec2, Vec3, Vec3Swizzles};
use rand::RngExt;
use rustc_hash::FxHashMap;

use super::{Disc, Purpose, stream};
use crate::{error::Error, limits::check};

/// A ring in the plane y = 0. Its rocks start on circular orbits about the mass inside it.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Ring {
    /// Metres.
    pub inner_radius: f32,
    /// Metres.
    pub outer_radius: f32,
    /// Metres.
    pub thickness: f32,
}

impl Ring {
    /// All in metres.
    pub fn new(inner_radius: f32, outer_radius: f32, thickness: f32) -> Self {
        Self { inner_radius, outer_radius, thickness }
    }

    pub(super) fn validate(&self) -> Result<(), Error> {
        check("rocks.ring.inner_radius", self.inner_radius, 1.0..=4096.0)?;
        check("rocks.ring.outer_radius", self.outer_radius, self.inner_radius..=4096.0)?;
        check("rocks.ring.thickness", self.thickness, 0.0..=4096.0)
    }

    /// Square metres.
    pub(crate) fn area(&self) -> f32 {
        TAU / 2.0 * (self.outer_radius.powi(2) - self.inner_radius.powi(2))
    }

    /// `count` spheres that do not overlap, or `None` if they found no room.
    pub(super) fn throw(
        &self,
        count: usize,
        radius: impl Fn(f32) -> f32,
        keep_clear: &[Disc],
        seed: u64,
    ) -> Option<Vec<Disc>> {
        const THROWS: usize = 2000;
        let mut random = stream(seed, Purpose::Ring, 0);
        let mut radii: Vec<f32> = (0..count).map(|_| radius(random.random())).collect();
        radii.sort_by(|a, b| b.total_cmp(a));
        let cell_size = radius(1.0) * 2.0 + 0.1;
        let cell = |disc: &Disc| (disc.centre.xz() / cell_size).floor().as_ivec2();
        let mut cells: FxHashMap<IVec2, Vec<Disc>> = FxHashMap::default();
        let land = |radius| {
            let mut throws = (0..THROWS).map(|_| {
                let distance = random.random_range(self.inner_radius.powi(2)..=self.outer_radius.powi(2)).sqrt();
                let around = Vec2::from_angle(random.random_range(0.0..TAU)) * distance;
                let height = (random.random::<f32>() - random.random::<f32>()) * self.thickness * 0.5;
                Disc { centre: Vec3::new(around.x, height, around.y), radius }
            });
            let disc = throws.find(|disc| {
                let nearby = (0..9).filter_map(|index| cells.get(&(cell(disc) + IVec2::new(index % 3, index / 3) - 1)));
                !nearby.flatten().chain(keep_clear).any(|other| other.overlaps(disc))
            })?;
            cells.entry(cell(&disc)).or_default().push(disc);
            Some(disc)
        };
        radii.into_iter().map(land).collect()
    }
}
