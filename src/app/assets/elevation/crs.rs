//! Coordinate reference systems, as far as they decide the size of a cell and the unit of a height.

use glam::{DVec2, DVec3};
use proj4rs::{Proj, adaptors::transform_xy};

/// Metres.
pub(super) const FOOT: f64 = 0.3048;
pub(super) const US_SURVEY_FOOT: f64 = 1200.0 / 3937.0;

#[derive(Default)]
pub(super) struct Crs {
    pub horizontal: Option<Horizontal>,
    pub vertical: Option<Vertical>,
}

/// What x and y mean.
pub enum Horizontal {
    Geographic {
        radians_per_unit: f64,
        ellipsoid: Ellipsoid,
    },
    Projected {
        metres_per_unit: f64,
        projection: Projection,
    },
    /// With the reason, as a clause.
    Unknown(String),
}

pub enum Projection {
    /// A local grid, or a projection that is made to be true to scale where it is used.
    TrueToScale,
    /// A PROJ string.
    Defined(String),
    /// The file names one whose formulas we lack.
    Unsupported,
}

/// What a value means.
pub enum Vertical {
    MetresPerUnit(f64),
    /// With the reason, as a clause.
    Unknown(String),
}

#[derive(Clone, Copy)]
pub struct Ellipsoid {
    /// Metres.
    pub semi_major: f64,
    pub semi_minor: f64,
}

impl Ellipsoid {
    pub const WGS_84: Self = Self { semi_major: 6_378_137.0, semi_minor: 6_356_752.314_245 };

    /// An inverse flattening of zero stands for a sphere.
    pub fn new(semi_major: f64, inverse_flattening: f64) -> Self {
        let flattening = if inverse_flattening == 0.0 { 0.0 } else { inverse_flattening.recip() };
        Self { semi_major, semi_minor: semi_major * (1.0 - flattening) }
    }

    /// Eastwards and northwards, at a latitude in radians.
    pub fn metres_per_radian(self, latitude: f64) -> DVec2 {
        let eccentricity_squared = 1.0 - (self.semi_minor / self.semi_major).powi(2);
        let (sine, cosine) = latitude.sin_cos();
        let w_squared = 1.0 - eccentricity_squared * sine * sine;
        DVec2::new(cosine, (1.0 - eccentricity_squared) / w_squared) * self.semi_major / w_squared.sqrt()
    }

    /// The point on its surface at a longitude and a latitude in radians.
    fn surface_point(self, longitude: f64, latitude: f64) -> DVec3 {
        let reduced = (self.semi_minor * latitude.sin()).atan2(self.semi_major * latitude.cos());
        (DVec2::from_angle(longitude) * self.semi_major * reduced.cos()).extend(self.semi_minor * reduced.sin())
    }
}

impl Vertical {
    pub(super) fn depths() -> Self {
        Self::Unknown("its vertical axis points down, and such files hold depths of either sign".into())
    }

    /// GDAL's unit of a band is free text.
    pub(super) fn named(unit: &str) -> Option<Self> {
        let name: String = unit.to_lowercase().replace("meter", "metre").replace("feet", "foot");
        let name: String = name.chars().filter(|letter| letter.is_alphanumeric()).collect();
        Some(Self::MetresPerUnit(match name.as_str() {
            "" | "unknown" | "unspecified" | "no" => return None,
            "m" | "metre" | "metres" => 1.0,
            "dm" | "decimetre" | "decimetres" => 0.1,
            "cm" | "centimetre" | "centimetres" => 0.01,
            "mm" | "millimetre" | "millimetres" => 0.001,
            "km" | "kilometre" | "kilometres" => 1000.0,
            "ft" | "foot" | "internationalfoot" | "footinternational" => FOOT,
            "ftus" | "usft" | "footus" | "usfoot" | "ussurveyfoot" => US_SURVEY_FOOT,
            "fathom" | "fathoms" => 6.0 * FOOT,
            _ => return Some(Self::Unknown(format!("its heights are in {unit:?}, which is no unit that we know"))),
        }))
    }
}

/// Where points of a map, in metres, lie on the ground that it shows.
pub(super) fn unproject<const N: usize>(definition: &str, points: [DVec2; N]) -> Option<[DVec3; N]> {
    let map = Proj::from_proj_string(definition).ok()?;
    let (semi_major, semi_minor) = map.ellipse_parameters();
    let globe = Proj::from_proj_string(&format!("+proj=longlat +a={semi_major} +b={semi_minor}")).ok()?;
    let mut on_ground = [DVec3::ZERO; N];
    for (point, place) in points.into_iter().zip(&mut on_ground) {
        let point = point / map.to_meter();
        let (longitude, latitude) = transform_xy(&map, &globe, point.x, point.y).ok()?;
        *place = Ellipsoid { semi_major, semi_minor }.surface_point(longitude, latitude);
    }
    on_ground.iter().all(|place| place.is_finite()).then_some(on_ground)
}
