//! The settings as the files spell them. `config/default.toml` holds the defaults.

use std::path::PathBuf;

use glam::{DVec2, DVec3, Vec3, Vec3Swizzles};
use serde::{Deserialize, Serialize};

use super::bricks::BrickWall;
use crate::{
    Blast, BreakingSettings, Crater, GravitySettings, Ground, ImpactSettings, Material, Pour, Ring, RockState, Scatter,
    Settings, Stack, TierSettings,
    render::{GraphicsSettings, Wall, WindSettings},
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Config {
    pub seed: u64,
    pub time: Time,
    pub world: World,
    pub streaming: Streaming,
    pub tiers: TierSettings,
    pub player: Player,
    pub terrain: Terrain,
    pub water: Water,
    pub grass: Grass,
    pub wind: WindSettings,
    pub graphics: GraphicsSettings,
    pub camera: Camera,
    pub gravity: GravitySettings,
    pub rocks: Rocks,
    pub impacts: ImpactSettings,
    pub breaking: BreakingSettings,
    pub click: Click,
    #[serde(default)]
    pub observers: Vec<Walk>,
    #[serde(default)]
    pub blasts: Vec<TimedBlast>,
    #[serde(default)]
    pub craters: Vec<TimedCrater>,
    #[serde(default)]
    pub pours: Vec<Pour>,
    #[serde(default)]
    pub stacks: Vec<Stack>,
    #[serde(default)]
    pub walls: Vec<Wall>,
    #[serde(default)]
    pub brick_walls: Vec<BrickWall>,
    /// Whether these are the settings of a recording.
    #[serde(skip)]
    pub is_replayed: bool,
}

/// A table of the settings.
macro_rules! sections {
    ($($section:item)*) => { $(#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)] #[serde(deny_unknown_fields)] $section)* };
}

sections! {
    pub struct Time {
        pub tick_rate: f32,
    }

    pub struct World {
        pub size: f32,
        pub streamed: bool,
    }

    pub struct Streaming {
        pub radius: Option<f32>,
    }

    pub struct Player {
        pub enabled: bool,
        pub radius: f32,
        pub mass: f32,
    }

    pub struct Terrain {
        pub enabled: bool,
        pub height: f32,
        pub shape: TerrainShape,
        pub heightmap: Option<PathBuf>,
        pub byte_order: Option<ByteOrder>,
        pub cell_size: f32,
        pub fit: Fit,
        pub vertical_scale: Option<f32>,
        pub horizontal_scale: Option<f32>,
    }

    #[derive(Copy)]
    #[serde(rename_all = "lowercase")]
    pub enum Fit {
        Stretch,
        #[serde(alias = "meters")]
        Metres,
    }

    #[derive(Copy)]
    #[serde(rename_all = "lowercase")]
    pub enum ByteOrder {
        Little,
        Big,
    }

    #[serde(rename_all = "lowercase")]
    pub enum TerrainShape {
        Hills,
        Mountain,
    }

    pub struct Water {
        pub enabled: bool,
        pub level: f32,
    }

    pub struct Grass {
        pub enabled: bool,
    }

    pub struct Camera {
        pub field_of_view: f32,
        pub observes: bool,
        pub eye: Option<DVec3>,
        pub look_at: Option<DVec3>,
    }

    #[derive(Copy)]
    pub struct Click {
        pub radius: f32,
        pub speed: f32,
        pub crater_depth: f32,
    }

    pub struct Rocks {
        pub count: usize,
        pub per_square_metre: f32,
        pub radius_range: [f32; 2],
        pub density: f32,
        pub friction: f32,
        pub restitution: f32,
        #[serde(default = "default_rolling_damping")]
        pub rolling_damping: f32,
        pub breaking_speed: Option<f32>,
        pub clustering: f32,
        pub mask: Option<PathBuf>,
        pub meshes: Vec<PathBuf>,
        pub ring: Option<Ring>,
        #[serde(default)]
        pub placed: Vec<Placed>,
    }

    pub struct Placed {
        pub position: DVec3,
        pub radius: Option<f32>,
        pub size: Option<Vec3>,
        pub rotation: Option<Vec3>,
        #[serde(default)]
        pub velocity: Vec3,
        pub mass: Option<f32>,
        #[serde(default)]
        pub shape: PlacedShape,
        pub colour: Option<[u8; 3]>,
    }

    #[derive(Default)]
    #[serde(rename_all = "lowercase")]
    pub enum PlacedShape {
        #[default]
        Rock,
        Sphere,
        Box,
    }

    pub struct Walk {
        pub path: Vec<DVec2>,
        pub speed: f32,
    }

    pub struct TimedBlast {
        pub time: f32,
        pub position: DVec3,
        pub radius: f32,
        pub speed: f32,
    }

    pub struct TimedCrater {
        pub time: f32,
        pub position: DVec2,
        pub radius: f32,
        pub depth: f32,
    }
}

// Settings have positions from the world's centre, and the simulation from its `origin`.
impl Placed {
    /// Metres, of the bounding sphere.
    pub(crate) fn radius(&self) -> f32 {
        self.size.map_or(self.radius.unwrap_or_default(), |size| size.length() / 2.0)
    }

    pub(crate) fn state(&self, origin: DVec3) -> RockState {
        let mut rock = RockState::new((self.position - origin).as_vec3(), self.radius()).thrown(self.velocity);
        (rock.mass, rock.appearance) = (self.mass, self.colour.map(crate::Appearance::new));
        rock.pose.rotation = crate::render::from_degrees(self.rotation.unwrap_or_default());
        rock
    }
}

impl TimedBlast {
    pub(crate) fn blast(&self, origin: DVec3) -> Blast {
        Blast::new((self.position - origin).as_vec3(), self.radius, self.speed)
    }
}

impl TimedCrater {
    pub(crate) fn crater(&self, origin: DVec3) -> Crater {
        Crater::new((self.position - origin.xz()).as_vec2(), self.radius, self.depth)
    }
}

/// Whether two boxes have the same proportions.
pub(crate) fn are_alike(first: Vec3, second: Vec3) -> bool {
    first.normalize().abs_diff_eq(second.normalize(), 1e-5)
}

/// For a recording that is older than the key.
fn default_rolling_damping() -> f32 {
    Material::default().rolling_damping
}

impl Config {
    pub fn settings(&self) -> Settings {
        let (mut settings, rocks) = (Settings::default(), &self.rocks);
        settings.seed = self.seed;
        settings.tick_rate = self.time.tick_rate;
        settings.tiers = self.tiers;
        settings.gravity = self.gravity;
        settings.impacts = self.impacts;
        settings.breaking = self.breaking;
        settings.water_level = self.water.enabled.then_some(self.water.level);
        settings.material = Material::new(rocks.density, rocks.friction, rocks.restitution);
        settings.material.rolling_damping = rocks.rolling_damping;
        settings.material.breaking_speed = rocks.breaking_speed;
        settings.streaming.radius = self.streaming_radius();
        settings.streaming.rocks_per_square_metre = rocks.per_square_metre;
        settings.streaming.radius_range = rocks.radius_range;
        settings.streaming.clustering = rocks.clustering;
        settings
    }

    fn streaming_radius(&self) -> f32 {
        let (least, most) = crate::Streaming::RADII.into_inner();
        self.streaming.radius.unwrap_or(self.graphics.view_distance.clamp(least, most))
    }

    pub(crate) fn scatter(&self) -> Scatter {
        let mut scatter = Scatter::new(if self.world.streamed { 0 } else { self.rocks.count });
        scatter.radius_range = self.rocks.radius_range;
        scatter.cube_size = self.world.size.min(*Ground::SIZES.end());
        scatter.ring = self.rocks.ring;
        scatter.clustering = self.rocks.clustering;
        scatter
    }

    /// One size for each of the proportions that boxes and bricks have. These are the last shapes.
    pub(crate) fn box_shapes(&self) -> Vec<Vec3> {
        let placed = self.rocks.placed.iter().filter_map(|placed| placed.size);
        let mut sizes = Vec::<Vec3>::new();
        for size in placed.chain(self.brick_walls.iter().flat_map(BrickWall::brick_sizes)) {
            // One too many is enough to be refused.
            if sizes.len() <= crate::Shapes::MAX && !sizes.iter().any(|&known| are_alike(known, size)) {
                sizes.push(size);
            }
        }
        sizes
    }

    /// Whether a world built from `self` can run on under `other`.
    pub(crate) fn has_world_of(&self, other: &Self) -> bool {
        let camera = Camera { observes: self.camera.observes, ..other.camera.clone() };
        let rocks =
            Rocks { friction: other.rocks.friction, restitution: other.rocks.restitution, ..self.rocks.clone() };
        let Self { tiers, wind, click, .. } = *other;
        *other == Self { tiers, wind, click, graphics: other.graphics.clone(), camera, rocks, ..self.clone() }
            && (!self.world.streamed || self.streaming_radius() == other.streaming_radius())
    }

    /// Every setting, in a form that reads back the same.
    pub fn to_toml(&self) -> anyhow::Result<String> {
        Ok(toml::to_string(self)?)
    }
}
