use glam::Vec3;
use rand::RngExt;

/// How a rock looks. The simulation only carries it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub struct Appearance {
    /// sRGB.
    pub colour: [u8; 3],
    /// 0 is dry and 255 soaked.
    pub wetness: u8,
    /// 0 is polished and 255 matt.
    pub roughness: u8,
}

/// sRGB: granite, limestone, sandstone, slate and ironstone. A rock is a mix of two.
const STONES: [Vec3; 5] = [
    Vec3::new(140.0, 137.0, 132.0),
    Vec3::new(168.0, 162.0, 148.0),
    Vec3::new(154.0, 138.0, 116.0),
    Vec3::new(108.0, 110.0, 113.0),
    Vec3::new(133.0, 116.0, 102.0),
];

impl Appearance {
    pub(crate) fn random(random: &mut impl RngExt) -> Self {
        let [first, second] = [(); 2].map(|()| STONES[random.random_range(0..STONES.len() as u32) as usize]);
        let colour = first.lerp(second, random.random()) * random.random_range(0.82..1.1);
        Self {
            colour: colour.to_array().map(|channel| channel as u8),
            wetness: (random.random::<f32>().powi(4) * 150.0) as u8,
            roughness: random.random_range(140..=245),
        }
    }
}
