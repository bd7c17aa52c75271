//! Where a field with a history has its rocks.

use fastnoise_lite::FastNoiseLite;
use glam::Vec2;
use rand::RngExt;

use super::{Ground, Purpose, smoothstep, stream};

/// Metres from one patch of rocks to the next, and from one bed of stone to the next.
const PATCH_SPACING: f32 = 46.0;
const BED_SPACING: f32 = 90.0;
/// Metres around a point over which the ground counts as hollow.
const HOLLOW_REACH: f32 = 9.0;
/// The density between patches, and on a cliff, as a share of a patch's.
const SPARSE: f32 = 0.12;
const BARE: f32 = 0.004;
/// Rise over run between which rocks stop lying: 24 to 39 degrees.
const STEEP: [f32; 2] = [0.45, 0.8];

pub(crate) struct Clustering<'a> {
    /// From 0 to 1.
    pub strength: f32,
    ground: &'a Ground,
    noise: FastNoiseLite,
}

impl<'a> Clustering<'a> {
    /// Every scatter of one world has the same patches.
    pub fn new(strength: f32, ground: &'a Ground, world_seed: u64) -> Self {
        let mut noise = FastNoiseLite::with_seed(stream(world_seed, Purpose::Clustering, 0).random());
        noise.set_frequency(Some(1.0));
        Self { strength, ground, noise }
    }

    /// From -1 to 1.
    fn noise(&self, point: Vec2, wavelength: f32) -> f32 {
        self.noise.get_noise_2d(point.x / wavelength + wavelength, point.y / wavelength)
    }

    /// From 0 to 1.
    pub fn density(&self, point: Vec2) -> f32 {
        let height = |offset: Vec2| self.ground.height(point.x + offset.x, point.y + offset.y);
        let around: f32 =
            [Vec2::X, Vec2::Y, Vec2::NEG_X, Vec2::NEG_Y].map(|side| height(side * HOLLOW_REACH)).iter().sum();
        // The foot of a slope is hollow too.
        let hollow = ((around / 4.0 - height(Vec2::ZERO)) * 4.0).clamp(-0.6, 0.9);
        let patch = self.noise(point, PATCH_SPACING) * 0.7 + self.noise(point, PATCH_SPACING / 3.1) * 0.3;
        let gathered = SPARSE + (1.0 - SPARSE) * smoothstep(-0.15, 0.5, patch + hollow);
        let steep = smoothstep(STEEP[0], STEEP[1], self.ground.slope(point.x, point.y));
        (gathered + (BARE - gathered) * steep).powf(self.strength)
    }

    /// Which stone the rocks here broke from, from 0 to 1.
    pub fn bed(&self, point: Vec2) -> f32 {
        (self.noise(point, BED_SPACING) * 0.65 + 0.5).clamp(0.0, 1.0)
    }
}
