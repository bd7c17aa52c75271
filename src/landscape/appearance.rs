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
    Vec3::new(118.0, 118.0, 115.0),
    Vec3::new(146.0, 144.0, 133.0),
    Vec3::new(130.0, 121.0, 103.0),
    Vec3::new(86.0, 91.0, 95.0),
    Vec3::new(108.0, 99.0, 87.0),
];

impl Appearance {
    /// A dry, matt rock of an sRGB colour.
    pub fn new(colour: [u8; 3]) -> Self {
        Self { colour, wetness: 0, roughness: 200 }
    }

    pub(crate) fn random(random: &mut impl RngExt) -> Self {
        let [first, second] = [(); 2].map(|()| STONES[random.random_range(0..STONES.len() as u32) as usize]);
        let colour = first.lerp(second, random.random()) * random.random_range(0.82..1.1);
        Self {
            colour: colour.to_array().map(|channel| channel as u8),
            wetness: (random.random::<f32>().powi(6) * 120.0) as u8,
            roughness: random.random_range(170..=250),
        }
    }

    /// As [`random`](Self::random), from numbers that are uniform from 0 up to 1.
    pub(crate) fn from_shares([first, second, mix, brightness, wetness, roughness]: [f32; 6]) -> Self {
        let [first, second] = [first, second].map(|share| STONES[(share * STONES.len() as f32) as usize]);
        Self {
            colour: (first.lerp(second, mix) * (0.82 + brightness * 0.28)).to_array().map(|channel| channel as u8),
            wetness: (wetness.powi(6) * 120.0) as u8,
            roughness: 170 + (roughness * 81.0) as u8,
        }
    }

    /// The same, with a `share` of the colour of a `bed` of stone. Both are from 0 to 1.
    pub(crate) fn of_bed(self, bed: f32, share: f32) -> Self {
        // From dark to pale, so that neighbouring beds are alike.
        let beds = [3, 4, 0, 2, 1].map(|stone| STONES[stone]);
        let place = bed * (beds.len() - 1) as f32;
        let lower = (place as usize).min(beds.len() - 2);
        let stone = beds[lower].lerp(beds[lower + 1], place - lower as f32);
        let colour = Vec3::from(self.colour.map(f32::from)).lerp(stone, share);
        Self { colour: colour.to_array().map(|channel| channel as u8), ..self }
    }
}
