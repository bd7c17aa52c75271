use glam::Vec3;
use hecs::Entity;

use super::{
    Settings, TickReport, TierSettings,
    grid::Grid,
    lookup::Lookup,
    observers::Observers,
    systems::{
        foresee_impacts::Impacts, mutual_gravity::MutualGravity, settle::Settling, update_tiers::Tiers,
        wake_nearby::Nearby,
    },
};
use crate::{
    error::Error,
    landscape::{Ground, Shapes},
    physics::{BodyId, Environment, Velocity},
};

/// The tiers for the rocks of one `hecs::World`, which every call borrows. Use it with one world
/// and one backend throughout.
///
/// Each tick, call [`before_physics`](Self::before_physics), step the backend, and call
/// [`after_physics`](Self::after_physics).
pub struct Simulation {
    pub(super) environment: Environment,
    pub(super) settings: Settings,
    pub(super) grid: Grid,
    pub(crate) observers: Observers,
    pub(super) tiers: Tiers,
    pub(super) mutual: Option<MutualGravity>,
    pub(super) report: TickReport,
    pub(super) ticks: u64,
    pub(super) next_id: u32,
    /// Something started to move since the last look ahead, so the next step needs another.
    pub(super) disturbed: bool,
    pub(super) lookup: Lookup,
    pub(super) nearby: Nearby,
    pub(super) impacts: Impacts,
    pub(super) settling: Settling,
    pub(super) scratch: Scratch,
}

/// Lists that keep their capacity between ticks, so that a steady tick allocates nothing.
#[derive(Default)]
pub(super) struct Scratch {
    pub started: Vec<Entity>,
    pub by_id: Vec<(u32, Entity)>,
    pub driven: Vec<(u32, BodyId, Velocity, f32)>,
}

impl Simulation {
    /// A simulation with no rocks yet. With no `ground`, the world is open space with no edge.
    pub fn new(settings: Settings, ground: Option<Ground>, shapes: Shapes) -> Result<Self, Error> {
        let mut settings = settings;
        settings.validate()?;
        settings.water_level = settings.water_level.filter(|_| ground.is_some());
        let gravity = settings.gravity;
        Ok(Self {
            grid: Grid::new(ground.as_ref().map(Ground::size)),
            environment: Environment {
                ground,
                shapes,
                material: settings.material,
                gravity: gravity.down,
                timestep: settings.tick_rate.recip(),
                can_rest: gravity.down > 0.0 && !gravity.mutual,
            },
            mutual: gravity.mutual.then(|| gravity.attraction()).transpose()?.map(MutualGravity::new),
            settings,
            observers: Observers::default(),
            tiers: Tiers::default(),
            report: TickReport::default(),
            ticks: 0,
            next_id: 0,
            disturbed: true,
            lookup: Lookup::default(),
            nearby: Nearby::default(),
            impacts: Impacts::default(),
            settling: Settling::default(),
            scratch: Scratch::default(),
        })
    }

    /// The ground, the shapes and what else a backend is made from.
    pub fn environment(&self) -> &Environment {
        &self.environment
    }

    /// The settings in force.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// Changes radii, pool and budgets from the next tick on. A smaller pool demotes its worst claims.
    pub fn set_tiers(&mut self, tiers: TierSettings) -> Result<(), Error> {
        tiers.validate()?;
        self.settings.tiers = tiers;
        Ok(())
    }

    /// How many ticks have finished.
    pub fn ticks(&self) -> u64 {
        self.ticks
    }

    /// What the last tick did. The next call that changes a rock starts a new report.
    pub fn report(&self) -> &TickReport {
        &self.report
    }

    /// The point on the ground at (x, z); at y = 0 in open space.
    pub fn ground_point(&self, x: f32, z: f32) -> Vec3 {
        Vec3::new(x, self.environment.ground.as_ref().map_or(0.0, |ground| ground.height(x, z)), z)
    }
}
