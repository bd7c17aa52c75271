//! The coordinate system that a GeoTIFF's keys describe.

use geotiff_core::geokeys::{self, GeoKeyDirectory};

use super::{
    crs::{Crs, Ellipsoid, FOOT, Horizontal, Projection, US_SURVEY_FOOT, Vertical},
    wkt,
};

const MODEL_PROJECTED: u16 = 1;
const MODEL_GEOGRAPHIC: u16 = 2;
const USER_DEFINED: u16 = 32767;

const SEMI_MAJOR_AXIS: u16 = 2057;
const SEMI_MINOR_AXIS: u16 = 2058;
const INVERSE_FLATTENING: u16 = 2059;
const LINEAR_UNIT_SIZE: u16 = 3077;
const STANDARD_PARALLEL: u16 = 3078;
const ORIGIN_LATITUDE: u16 = 3081;
const FALSE_EASTING: u16 = 3082;
const FALSE_NORTHING: u16 = 3083;
const CENTRE_LATITUDE: u16 = 3089;
const SCALE_AT_ORIGIN: u16 = 3092;

pub(super) fn crs(keys: &GeoKeyDirectory) -> Crs {
    // ArcGIS and GDAL put WKT in a citation when the keys cannot express a system.
    let citations = [geokeys::PROJ_CITATION, geokeys::GT_CITATION].map(|key| keys.get_ascii(key));
    let cited = citations.into_iter().find_map(|text| text?.split_once("ESRI PE String = "));
    let cited = cited.map(|(_, text)| wkt::parse(text.trim_end_matches('|'))).unwrap_or_default();
    let horizontal = match keys.get_short(geokeys::GT_MODEL_TYPE) {
        Some(MODEL_GEOGRAPHIC) => Some(geographic(keys)),
        Some(MODEL_PROJECTED) => Some(projected(keys, cited.horizontal)),
        _ if keys.get(geokeys::PROJECTED_CS_TYPE).or(keys.get(geokeys::PROJ_LINEAR_UNITS)).is_some() => {
            Some(projected(keys, cited.horizontal))
        }
        _ => cited.horizontal.or_else(|| keys.get(geokeys::GEOGRAPHIC_TYPE).map(|_| geographic(keys))),
    };
    Crs { horizontal, vertical: vertical(keys).or(cited.vertical) }
}

fn number(keys: &GeoKeyDirectory, key: u16) -> Option<f64> {
    keys.get_double(key)?.first().copied()
}

/// The EPSG system that a key names.
fn system(keys: &GeoKeyDirectory, key: u16) -> Crs {
    keys.get_short(key).filter(|&code| code != USER_DEFINED).and_then(wkt::of_epsg).unwrap_or_default()
}

fn metres_in(unit: u16) -> Option<f64> {
    Some(match unit {
        9001 => 1.0,
        9002 => FOOT,
        9003 => US_SURVEY_FOOT,
        9014 => 6.0 * FOOT,
        9036 => 1000.0,
        1025 => 0.001,
        1033 => 0.01,
        _ => return None,
    })
}

fn ellipsoid(keys: &GeoKeyDirectory) -> Ellipsoid {
    match (number(keys, SEMI_MAJOR_AXIS), number(keys, SEMI_MINOR_AXIS)) {
        (Some(semi_major), Some(semi_minor)) => Ellipsoid { semi_major, semi_minor },
        (Some(semi_major), None) => Ellipsoid::new(semi_major, number(keys, INVERSE_FLATTENING).unwrap_or(0.0)),
        // The earth's ellipsoids differ by under a part in a thousand.
        (None, _) => Ellipsoid::WGS_84,
    }
}

fn geographic(keys: &GeoKeyDirectory) -> Horizontal {
    let degrees: f64 = match keys.get_short(geokeys::GEOG_ANGULAR_UNITS) {
        None => match system(keys, geokeys::GEOGRAPHIC_TYPE).horizontal {
            Some(system @ Horizontal::Geographic { .. }) => return system,
            _ => 1.0,
        },
        Some(9101) => 1f64.to_degrees(),
        // The last three are ways of printing degrees.
        Some(9102 | 9122 | 9107 | 9108 | 9110) => 1.0,
        Some(9103) => 1.0 / 60.0,
        Some(9104) => 1.0 / 3600.0,
        Some(9105 | 9106) => 0.9,
        Some(other) => return Horizontal::Unknown(format!("its cells are in the angular unit {other}")),
    };
    Horizontal::Geographic { radians_per_unit: degrees.to_radians(), ellipsoid: ellipsoid(keys) }
}

fn projected(keys: &GeoKeyDirectory, cited: Option<Horizontal>) -> Horizontal {
    let unit = keys.get_short(geokeys::PROJ_LINEAR_UNITS);
    let stated = unit.and_then(metres_in).or(number(keys, LINEAR_UNIT_SIZE));
    if let Some(Horizontal::Projected { metres_per_unit, projection }) =
        system(keys, geokeys::PROJECTED_CS_TYPE).horizontal.or(cited)
    {
        return Horizontal::Projected { metres_per_unit: stated.unwrap_or(metres_per_unit), projection };
    }
    let unlisted = keys.get_short(geokeys::PROJECTED_CS_TYPE).filter(|&code| code != USER_DEFINED && code != 0);
    match (stated, unit, unlisted) {
        (None, Some(unit), _) => Horizontal::Unknown(format!("its cells are in the linear unit {unit}")),
        (None, None, Some(code)) => Horizontal::Unknown(format!("its coordinate system, {code}, is not in our list")),
        (Some(metres_per_unit), _, Some(_)) => {
            Horizontal::Projected { metres_per_unit, projection: Projection::Unsupported }
        }
        (_, _, None) => {
            let metres_per_unit = stated.unwrap_or(1.0);
            Horizontal::Projected { metres_per_unit, projection: user_defined(keys, metres_per_unit) }
        }
    }
}

/// A projection that the keys spell out. Longitudes are left out, since they change no distance.
fn user_defined(keys: &GeoKeyDirectory, metres_per_unit: f64) -> Projection {
    let or_zero = |key| number(keys, key).unwrap_or(0.0);
    let scale = number(keys, SCALE_AT_ORIGIN).unwrap_or(1.0);
    let method = match keys.get_short(geokeys::PROJ_COORD_TRANS) {
        // Transverse and oblique Mercator, the conic and azimuthal projections, and the national grids.
        None | Some(1..=6 | 8..=14 | 16 | 18 | 22 | 26 | 27 | 9815) => return Projection::TrueToScale,
        Some(7) => match number(keys, STANDARD_PARALLEL) {
            Some(parallel) => format!("+proj=merc +lat_ts={parallel}"),
            None => format!("+proj=merc +k={scale}"),
        },
        Some(15) => {
            let parallel = or_zero(ORIGIN_LATITUDE);
            format!("+proj=stere +lat_0={} +lat_ts={parallel} +k={scale}", 90f64.copysign(parallel))
        }
        Some(17) => format!("+proj=eqc +lat_ts={} +lat_0={}", or_zero(STANDARD_PARALLEL), or_zero(CENTRE_LATITUDE)),
        Some(_) => return Projection::Unsupported,
    };
    let Ellipsoid { semi_major, semi_minor } = ellipsoid(keys);
    let [east, north] = [FALSE_EASTING, FALSE_NORTHING].map(|key| or_zero(key) * metres_per_unit);
    Projection::Defined(format!("{method} +x_0={east} +y_0={north} +a={semi_major} +b={semi_minor}"))
}

fn vertical(keys: &GeoKeyDirectory) -> Option<Vertical> {
    let unit = keys.get_short(geokeys::VERTICAL_UNITS).filter(|&unit| unit != 0);
    match (system(keys, geokeys::VERTICAL_CS_TYPE).vertical, unit) {
        (Some(depths @ Vertical::Unknown(_)), _) => Some(depths),
        (system, None) => system,
        (system, Some(unit)) => (metres_in(unit).map(Vertical::MetresPerUnit).or(system))
            .or_else(|| Some(Vertical::Unknown(format!("its heights are in the linear unit {unit}")))),
    }
}
