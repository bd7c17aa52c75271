use serde::{Deserialize, Serialize};

use crate::{
    error::Error,
    gravity::{Attraction, Method},
    landscape::{MAX_ROCKS, Material, Scatter, Strewing},
    limits::check,
};

/// Everything that a [`Simulation`](crate::Simulation) is told at the start. Change the defaults
/// field by field.
///
/// ```
/// # use rockfield::{*, glam::Vec3, hecs::World, rapier3d::prelude::PhysicsWorld};
/// let mut settings = Settings::default();
/// settings.tiers.full_radius = 20.0;
/// settings.material = Material::default().breaking_at(10.0);
/// settings.validate()?;
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Settings {
    /// Decides where scattered rocks lie and how rocks look.
    pub seed: u64,
    /// Ticks a second.
    pub tick_rate: f32,
    /// Radii, the pool and the budgets.
    pub tiers: TierSettings,
    /// The downward and the mutual pull.
    pub gravity: GravitySettings,
    /// What rocks are made of, unless their shape says otherwise.
    pub material: Material,
    /// By default the same as the rocks'.
    pub ground_material: Option<Material>,
    /// Which impacts are reported.
    pub impacts: ImpactSettings,
    /// How small and how fast rocks break. Their strength is their material's.
    pub breaking: BreakingSettings,
    /// The y of the water's surface, in metres, wherever the ground is lower.
    pub water_level: Option<f32>,
    /// It counts only with a [streamed](crate::Ground::streamed) ground.
    pub streaming: Streaming,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            seed: 1,
            tick_rate: 60.0,
            tiers: TierSettings::default(),
            gravity: GravitySettings::default(),
            material: Material::default(),
            ground_material: None,
            impacts: ImpactSettings::default(),
            breaking: BreakingSettings::default(),
            water_level: None,
            streaming: Streaming::default(),
        }
    }
}

impl Settings {
    /// Refuses a setting that is out of its range, as [`Simulation::new`](crate::Simulation::new) would.
    pub fn validate(&self) -> Result<(), Error> {
        check("time.tick_rate", self.tick_rate, 10.0..=10_000.0)?;
        check("water.level", self.water_level.unwrap_or(0.0), -10_000.0..=10_000.0)?;
        self.tiers.validate()?;
        self.gravity.validate()?;
        self.impacts.validate()?;
        check("breaking.least_radius", self.breaking.least_radius, 0.01..=1000.0)?;
        self.material.validate("rocks")?;
        self.ground_material.map_or(Ok(()), |material| material.validate("ground_material"))
    }
}

/// How far a streamed world is loaded, and which rocks its regions start with.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Streaming {
    /// Metres about each observer within which every region is loaded: from 32 to 3,000.
    pub radius: f32,
    /// The mean. Slopes on which no rock could lie stay bare.
    pub rocks_per_square_metre: f32,
    /// As [`Scatter::radius_range`], up to 8 m.
    pub radius_range: [f32; 2],
    /// From 0, an even scatter, to 1, where rocks gather in patches and neighbours share a colour.
    pub clustering: f32,
    /// As [`Scatter::shapes`].
    pub shapes: Vec<u8>,
}

impl Default for Streaming {
    fn default() -> Self {
        let Scatter { radius_range, clustering, shapes, .. } = Scatter::new(0);
        Self { radius: 450.0, rocks_per_square_metre: 0.28, radius_range, clustering, shapes }
    }
}

impl Streaming {
    /// The metres that [`radius`](Self::radius) may be.
    pub const RADII: std::ops::RangeInclusive<f32> = 32.0..=3000.0;
    /// Rocks a square metre, which bounds the time that one region takes.
    const DENSEST: f32 = 100.0;

    pub(crate) fn scatter(&self) -> Scatter {
        Scatter { radius_range: self.radius_range, clustering: self.clustering, ..Scatter::new(0) }
    }

    /// Refuses a field that is out of its range, as the call that takes it would.
    pub fn validate(&self) -> Result<(), Error> {
        check("streaming.radius", self.radius, Self::RADII)?;
        self.scatter().validate(None)?;
        check("rocks.radius_range", self.radius_range[1], 0.01..=Strewing::LARGEST_RADIUS)?;
        let densest = self.scatter().capacity(Some(1.0)).1.min(Self::DENSEST);
        check("rocks.per_square_metre", self.rocks_per_square_metre, 0.0..=densest)?;
        let loaded = self.most_loaded();
        if loaded > MAX_ROCKS {
            let problem =
                format!("({}) would load up to {loaded} rocks, which is past the limit of {MAX_ROCKS}", self.radius);
            return Err(Error::invalid("streaming.radius", problem));
        }
        Ok(())
    }

    /// About the most generated rocks that one observer keeps loaded.
    pub fn most_loaded(&self) -> usize {
        (std::f32::consts::PI * (self.radius + KEEP + crate::Region::SIZE).powi(2) * self.rocks_per_square_metre)
            as usize
    }
}

/// Which impacts a tick reports. These can change while the simulation runs.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, default)]
#[non_exhaustive]
pub struct ImpactSettings {
    /// Metres a second: the closing speed above which a contact is an impact.
    pub speed: f32,
    /// The most in a tick. Those with the largest impulses are kept.
    pub limit: u32,
}

impl Default for ImpactSettings {
    fn default() -> Self {
        Self { speed: 2.0, limit: 256 }
    }
}

impl ImpactSettings {
    pub(crate) fn validate(&self) -> Result<(), Error> {
        check("impacts.speed", self.speed, 0.01..=1000.0)
    }
}

/// The limits on breaking. A rock breaks only if its material has a
/// [`breaking_speed`](crate::Material::breaking_speed), or by a [call](crate::Simulation::break_rock).
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, default)]
#[non_exhaustive]
pub struct BreakingSettings {
    /// Metres. No piece is smaller, so a rock of about twice this radius stays whole.
    pub least_radius: f32,
    /// The most rocks that impacts and blasts break in a tick, hardest hit first. The others break in later ticks.
    /// 0 lifts the budget.
    pub per_tick: u32,
}

impl Default for BreakingSettings {
    fn default() -> Self {
        Self { least_radius: 0.1, per_tick: 32 }
    }
}

/// Which rocks get which tier. These can change while the simulation runs.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, default)]
#[non_exhaustive]
pub struct TierSettings {
    /// Metres from an observer within which a rock claims a body.
    pub full_radius: f32,
    /// Metres from an observer within which a rock is awake.
    pub simplified_radius: f32,
    /// Metres past a radius before distance demotes a rock.
    pub hysteresis: f32,
    /// The most rocks that have a body at once. 0 turns the Full tier off.
    pub pool_size: u32,
    /// The most bodies made in a tick, best claim first. 0 lifts the budget.
    pub promotions_per_tick: u32,
    /// The most rocks that distance moves each way between Dormant and Simplified in a tick. 0
    /// lifts the budget.
    pub wakes_per_tick: u32,
    /// Metres a second below which a rock may come to rest.
    pub settle_speed: f32,
    /// The most steps of far rocks in a tick. More rocks than that run in slow motion. 0 lifts the budget.
    pub motion_budget: u32,
}

impl Default for TierSettings {
    fn default() -> Self {
        Self {
            full_radius: 12.0,
            simplified_radius: 30.0,
            hysteresis: 3.0,
            pool_size: 512,
            promotions_per_tick: 64,
            wakes_per_tick: 1024,
            settle_speed: 0.08,
            motion_budget: 0,
        }
    }
}

impl TierSettings {
    /// Metres: the diagonal of the largest world, rounded up.
    pub(crate) const MAX_RADIUS: f32 = 20_000.0;

    pub(crate) fn validate(&self) -> Result<(), Error> {
        check("tiers.full_radius", self.full_radius, 0.0..=Self::MAX_RADIUS)?;
        check("tiers.simplified_radius", self.simplified_radius, 0.0..=Self::MAX_RADIUS)?;
        if self.full_radius > self.simplified_radius {
            let problem =
                format!("({}) must not exceed tiers.simplified_radius ({})", self.full_radius, self.simplified_radius);
            return Err(Error::invalid("tiers.full_radius", problem));
        }
        check("tiers.hysteresis", self.hysteresis, 0.0..=1000.0)?;
        check("tiers.pool_size", self.pool_size, 0..=20_000_000)?;
        check("tiers.settle_speed", self.settle_speed, 0.001..=10.0)
    }
}

/// A per-tick budget as a count, where 0 means none.
pub(crate) fn budget(setting: u32) -> usize {
    if setting == 0 { usize::MAX } else { setting as usize }
}

/// What pulls on rocks.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, default)]
#[non_exhaustive]
pub struct GravitySettings {
    /// Metres a second squared, towards -y.
    pub down: f32,
    /// Rocks attract each other. No rock then rests, so every rock costs time on every tick.
    pub mutual: bool,
    /// The gravitational constant, in cubic metres per kilogram and second squared.
    pub constant: f32,
    /// Metres. The pull levels off within this distance.
    pub softening: f32,
    /// How the pull is summed.
    pub method: Method,
    /// Radians. The tree treats a group as one body when it looks smaller than this.
    pub opening_angle: f32,
}

impl Default for GravitySettings {
    fn default() -> Self {
        Self {
            down: 9.81,
            mutual: false,
            constant: 6.674e-11,
            softening: 0.0,
            method: Method::Auto,
            opening_angle: 0.7,
        }
    }
}

impl GravitySettings {
    pub(crate) fn validate(&self) -> Result<(), Error> {
        check("gravity.down", self.down, 0.0..=1000.0)?;
        self.attraction().map(drop)
    }

    pub(crate) fn attraction(&self) -> Result<Attraction, Error> {
        Attraction::new(self.constant, self.softening, self.method, self.opening_angle)
    }
}

/// Metres past the streaming radius within which regions are kept. An observer that roams 160 m then loads none of them twice.
pub(in crate::sim) const KEEP: f32 = 224.0;
