//! What a file says about its samples, and what that comes to in metres.

use anyhow::{Context, bail, ensure};
use glam::{DAffine2, DVec2, DVec3};

use super::{
    crs::{self, Crs, Ellipsoid, Horizontal, Projection, Vertical},
    grid::Grid,
};
use crate::app::output::warn;

/// A projection's error of scale is left alone below this, so that a UTM grid keeps its round cells.
const TRUE_TO_SCALE: f64 = 0.01;
/// The cosine of the angle between rows and columns from which a grid is too skewed to lay square.
const MOST_SKEW: f64 = 0.05;
/// With no coordinate system, a cell under this is in degrees: no survey has cells of so few metres.
const FINEST_CELL: f64 = 0.01;

/// A field is `None` where the file is silent. An offset is not kept, since the lowest point goes to y = 0.
#[derive(Default)]
pub struct Metadata {
    pub(super) no_data: Option<f32>,
    /// A stored value times this is a height in the vertical unit.
    pub(super) scale: Option<f64>,
    pub(super) vertical: Option<Vertical>,
    /// From a column and a row to x and y.
    pub(super) transform: Option<DAffine2>,
    pub(super) horizontal: Option<Horizontal>,
}

impl From<Crs> for Metadata {
    fn from(Crs { horizontal, vertical }: Crs) -> Self {
        Self { horizontal, vertical, ..Self::default() }
    }
}

impl Metadata {
    /// Takes from `other` what `self` does not say.
    pub(super) fn or(self, other: Self) -> Self {
        Self {
            no_data: self.no_data.or(other.no_data),
            scale: self.scale.or(other.scale),
            vertical: self.vertical.or(other.vertical),
            transform: self.transform.or(other.transform),
            horizontal: self.horizontal.or(other.horizontal),
        }
    }

    pub fn is_georeferenced(&self) -> bool {
        self.transform.is_some()
    }

    /// Whether greater values are lower ground.
    pub fn is_inverted(&self) -> bool {
        self.scale.is_some_and(|scale| scale < 0.0)
    }

    /// Metres for one unit of the grid's values.
    pub fn vertical_scale(&self, grid: &Grid) -> anyhow::Result<f64> {
        let unit = match (&self.vertical, &self.horizontal) {
            (Some(Vertical::MetresPerUnit(metres)), _) => *metres,
            (Some(Vertical::Unknown(reason)), _) => bail!("{reason}"),
            _ if grid.white.is_some() && self.scale.is_none() => bail!("it holds greys, not metres"),
            (None, Some(Horizontal::Projected { metres_per_unit, .. })) if *metres_per_unit != 1.0 => {
                warn(format_args!(
                    "the heightmap names no unit for its heights, so they are read as metres. If they are in the \
                     unit of its cells, set terrain.vertical_scale = {:.4}",
                    metres_per_unit * self.scale.unwrap_or(1.0)
                ));
                1.0
            }
            (None, _) => 1.0,
        };
        let metres = unit * self.scale.unwrap_or(1.0);
        ensure!(metres.is_normal(), "it says that a unit of its values is {metres} m");
        Ok(metres)
    }

    /// The size of a cell in the file's own unit, whatever that is.
    pub fn cell_in_own_unit(&self) -> Option<DVec2> {
        self.transform.map(|DAffine2 { matrix2, .. }| DVec2::new(matrix2.x_axis.length(), matrix2.y_axis.length()))
    }

    /// Metres on the ground between columns and between rows, at the grid's centre.
    pub fn cell_size(&self, grid: &Grid) -> anyhow::Result<Option<DVec2>> {
        let Some(transform) = self.transform else { return Ok(None) };
        let centre = transform.transform_point2(DVec2::new(grid.columns as f64, grid.rows() as f64) / 2.0);
        let steps = [transform.matrix2.x_axis, transform.matrix2.y_axis];
        let [across, down] = match self.horizontal.as_ref().unwrap_or(&infer_units(transform, grid)) {
            Horizontal::Unknown(reason) => bail!("{reason}"),
            Horizontal::Geographic { radians_per_unit, ellipsoid } => {
                if self.horizontal.is_none() {
                    warn(
                        "the heightmap has no coordinate system, and its cells are so small that they are read as \
                          degrees. If they are not, set terrain.horizontal_scale",
                    );
                }
                let latitude = centre.y * radians_per_unit;
                let degrees = latitude.to_degrees();
                ensure!(degrees.abs() < 90.0, "its cells are angles, but {degrees:.0} degrees is no latitude");
                steps.map(|step| (step * radians_per_unit * ellipsoid.metres_per_radian(latitude)).extend(0.0))
            }
            Horizontal::Projected { metres_per_unit, projection } => {
                on_ground(projection, centre * metres_per_unit, steps.map(|step| step * metres_per_unit))
            }
        };
        let size = DVec2::new(across.length(), down.length());
        ensure!(size.x.is_normal() && size.y.is_normal(), "its cells measure {size} m, which cannot be");
        ensure!(
            across.dot(down).abs() <= MOST_SKEW * size.x * size.y,
            "its rows and columns are not square to each other on the ground, so it is best warped to UTM"
        );
        Ok(Some(size))
    }
}

/// The units of a grid that has no coordinate system.
fn infer_units(transform: DAffine2, grid: &Grid) -> Horizontal {
    let cell = transform.matrix2.x_axis.length().max(transform.matrix2.y_axis.length());
    let extent = DVec2::new(grid.columns as f64, grid.rows() as f64);
    let corners = [DVec2::ZERO, extent.with_x(0.0), extent].map(|corner| transform.transform_point2(corner));
    let fits_the_globe = corners.iter().all(|corner| corner.y.abs() <= 90.0 + cell);
    // Terrain tools put a corner at the origin, where the earth has only sea.
    let is_at_origin = corners.iter().any(|corner| corner.length() <= cell);
    if fits_the_globe && cell < FINEST_CELL {
        Horizontal::Geographic { radians_per_unit: 1f64.to_radians(), ellipsoid: Ellipsoid::WGS_84 }
    } else if fits_the_globe && cell < 1.0 && !is_at_origin {
        Horizontal::Unknown(format!("it has no coordinate system, and its cells of {cell} could be degrees or metres"))
    } else {
        Horizontal::Projected { metres_per_unit: 1.0, projection: Projection::TrueToScale }
    }
}

/// What steps from a point of a map come to on the ground. All are in metres.
fn on_ground(projection: &Projection, centre: DVec2, steps: [DVec2; 2]) -> [DVec3; 2] {
    let on_map = steps.map(|step| step.extend(0.0));
    let points = match projection {
        Projection::TrueToScale => return on_map,
        Projection::Defined(definition) => crs::unproject(definition, [centre, centre + steps[0], centre + steps[1]]),
        Projection::Unsupported => None,
    };
    let Some([centre, across, down]) = points else {
        warn(
            "the heightmap's projection cannot be undone, so it is taken to be true to scale. If it is not, set \
              terrain.horizontal_scale",
        );
        return on_map;
    };
    let true_steps = [across - centre, down - centre];
    let is_true = |axis: usize| (true_steps[axis].length() / steps[axis].length() - 1.0).abs() < TRUE_TO_SCALE;
    if is_true(0) && is_true(1) { on_map } else { true_steps }
}

/// A number as GIS programs print it. The spellings of no data give NaN.
pub(super) fn parse_number(text: &str) -> anyhow::Result<f64> {
    let text = text.trim();
    if let Ok(number) = text.parse() {
        return Ok(number);
    }
    // GRASS writes the first two, and the C libraries of Windows the rest.
    let is_no_data = |word: &str| matches!(word, "null" | "*") || word.starts_with("1.#") || word.starts_with("nan(");
    if is_no_data(text.to_lowercase().trim_start_matches(['-', '+'])) {
        return Ok(f64::NAN);
    }
    // ArcGIS writes a decimal comma where the system's language has one.
    let number = text.replace(',', ".").parse().ok();
    number.with_context(|| format!("{:?} is not a number", text.chars().take(40).collect::<String>()))
}
