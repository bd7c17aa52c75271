//! Tells whether a save belongs to a world's ground and shapes.

use super::record::{GroundRecord, Header, ShapeRecord};
use crate::{
    error::{Error, SaveFault},
    landscape::{GENERATOR_VERSION, Ground, ShapeId, Shapes},
    physics::Environment,
};

/// The share by which a shape's measures may differ, since two machines carve it with different rounding.
const SHAPE_TOLERANCE: f32 = 1e-3;

impl GroundRecord {
    pub fn of(ground: Option<&Ground>) -> Self {
        let Some(ground) = ground else { return Self::OpenSpace };
        match ground.tiles() {
            Some(tiles) => Self::Streamed {
                size: tiles.source.world_size,
                name: tiles.source.name.clone(),
                generator: GENERATOR_VERSION,
            },
            None => {
                let fingerprint = ground.fingerprint().map_or(0.0, |fingerprint| fingerprint.sum);
                Self::Fixed { size: ground.size(), points: ground.points() as u32, fingerprint }
            }
        }
    }

    /// All but the fingerprint.
    fn describe(&self) -> String {
        match self {
            Self::OpenSpace => "open space".into(),
            Self::Fixed { size, points, .. } => format!("a fixed ground of {size} m with {points} points a side"),
            Self::Streamed { size, name, generator } => {
                format!("a streamed ground of {size} m named {name:?}, with the rocks of generator {generator}")
            }
        }
    }
}

impl ShapeRecord {
    pub fn of_all(shapes: &Shapes) -> Vec<Self> {
        let record = |shape: u8| {
            let measure = |variant: u8| {
                let hull = shapes.hull(ShapeId { shape, variant });
                [hull.volume(), hull.inertia().x_axis.x, hull.inertia().y_axis.y, hull.inertia().z_axis.z]
            };
            let measures = (0..Shapes::VARIANTS as u8).map(measure).collect();
            Self { is_anchored: shapes.is_anchored(ShapeId { shape, variant: 0 }), measures }
        };
        (0..shapes.as_slice().len() as u8).map(record).collect()
    }

    fn matches(&self, other: &Self) -> bool {
        let (ours, theirs) = (self.measures.as_flattened(), other.measures.as_flattened());
        (self.is_anchored, ours.len()) == (other.is_anchored, theirs.len())
            && ours.iter().zip(theirs).all(|(a, b)| (a - b).abs() <= a.abs() * SHAPE_TOLERANCE)
    }
}

impl Header {
    /// A world may have more shapes than the save, after those that the save has.
    pub fn check_world(&self, environment: &Environment) -> Result<(), Error> {
        let refuse =
            |problem: String| Err(Error::save(SaveFault::OtherWorld, format_args!("the save is for {problem}")));
        let ground = environment.ground.as_ref();
        let (saved, ours) = (self.ground.describe(), GroundRecord::of(ground).describe());
        if saved != ours {
            return refuse(format!("other ground: it has {saved}, and this world has {ours}"));
        }
        if let (GroundRecord::Fixed { fingerprint, .. }, Some(ours)) =
            (&self.ground, ground.and_then(Ground::fingerprint))
            && !ours.matches(*fingerprint)
        {
            return refuse(
                "other ground: its heights differ, so use the seed and the terrain that it was made with".into(),
            );
        }
        let shapes = ShapeRecord::of_all(&environment.shapes);
        let (saved, ours) = (self.shapes.len(), shapes.len());
        match self.shapes.iter().zip(&shapes).position(|(saved, ours)| !ours.matches(saved)) {
            Some(index) => refuse(format!(
                "other shapes: shape {index} differs, so use the seed and the meshes that it was made with"
            )),
            None if saved > ours => refuse(format!("other shapes: it has {saved}, and this world has {ours}")),
            None => Ok(()),
        }
    }
}
