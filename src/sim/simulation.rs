use glam::Vec3;

use super::{
    ImpactSettings, Settings, TickReport, TierSettings,
    breaking::Breaking,
    contacts::{
        ClaimContacts, FindContacts, ForeseeImpacts, HandOver, HookedImpacts, ListImpacts, Members, TouchLevel,
    },
    edits::{Arrivals, ForBackend},
    far::Far,
    grid::Grid,
    regions::{Regions, Streamer},
    rock::{GroupId, Ids, Lookup, Register},
    sleep::{RecordSupports, Settle, Unrecorded},
    stepping::{MutualGravity, UpdateGrid},
    supports::Supports,
    tiers::{Demand, Nearby, Observers, ShowRocks, Tiers},
};
use crate::{
    contact::{Slot, with_room},
    error::Error,
    landscape::{Ground, Material, Shape, ShapeId, Shapes},
    physics::Environment,
};

/// The tiers for the rocks of one `hecs::World`, which every call borrows. Use it with one world
/// and one backend throughout.
///
/// Call [`tick`](Self::tick) for each step of a rapier `PhysicsWorld`. To step an engine yourself, call
/// [`before_physics`](Self::before_physics) before its step and [`after_physics`](Self::after_physics) after it.
///
/// ```
/// # use rockfield::{*, glam::Vec3, hecs::World, rapier3d::prelude::PhysicsWorld};
/// let (mut world, mut physics) = (World::new(), PhysicsWorld::default());
/// let mut rocks = Simulation::new(Settings::default(), Some(Ground::flat(100.0)?), Shapes::generate(1))?;
/// let mut bodies = RapierBodies::new(&mut physics, rocks.environment())?;
/// rocks.scatter(&mut world, &Scatter::new(1000))?;
/// assert_eq!(rocks.tick(&mut world, &mut bodies, &mut physics)?.counts.dormant, 1000);
/// # Ok::<(), Error>(())
/// ```
pub struct Simulation {
    pub(crate) environment: Environment,
    pub(crate) settings: Settings,
    pub(crate) grid: Grid,
    pub(crate) observers: Observers,
    pub(crate) tiers: Tiers,
    pub(crate) mutual: Option<MutualGravity>,
    pub(crate) report: TickReport,
    pub(crate) ticks: u64,
    pub(crate) ids: Ids,
    /// Of the rocks that are stepped on every tick.
    pub(crate) members: Members,
    pub(crate) far: Far,
    pub(crate) breaking: Breaking,
    /// Counts the times that rocks have appeared or been shifted. A stage whose results last into the next tick notes
    /// the count that they are for.
    pub(crate) population: u64,
    pub(crate) register: Register,
    pub(crate) arrivals: Arrivals,
    pub(crate) supports: Supports,
    pub(crate) unrecorded: Unrecorded,
    /// The moving rocks that were despawned or moved by hand since the last solve.
    pub(crate) departed: Vec<Slot>,
    pub(crate) phase: Phase,
    pub(crate) for_backend: ForBackend,
    pub(crate) regions: Regions,
    pub(crate) stages: Stages,
}

/// When a call of the game's comes.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Phase {
    BetweenTicks,
    /// The coming step's contacts are solved, so a rock that is changed now waits a tick.
    BetweenHalves,
}

/// The stages that keep lists between ticks, so that a steady tick allocates nothing.
#[derive(Default)]
pub(crate) struct Stages {
    pub foresee_impacts: ForeseeImpacts,
    pub find_contacts: FindContacts,
    pub claim_contacts: ClaimContacts,
    pub touch_level: TouchLevel,
    pub hooked_impacts: HookedImpacts,
    pub list_impacts: ListImpacts,
    pub hand_over: HandOver,
    pub show_rocks: ShowRocks,
    pub update_grid: UpdateGrid,
    pub settle: Settle,
    pub record_supports: RecordSupports,
    pub nearby: Nearby,
    pub lookup: Lookup,
}

impl Stages {
    pub fn demand<'a>(&'a mut self, settings: &'a TierSettings, observers: &'a Observers) -> Demand<'a> {
        Demand { settings, observers, nearby: &mut self.nearby, needs: &self.foresee_impacts.needs }
    }
}

impl Simulation {
    /// The most rocks that can be loaded at once.
    pub const MAX_ROCKS: usize = crate::landscape::MAX_ROCKS;
    /// Metres from a streamed world's origin, along x or z, beyond which a body of yours is held still.
    pub const FARTHEST_BODY: f32 = crate::physics::FARTHEST_BODY;

    /// A simulation with no rocks yet. With no `ground`, the world is open space with no edge.
    pub fn new(settings: Settings, ground: Option<Ground>, shapes: Shapes) -> Result<Self, Error> {
        let mut settings = settings;
        settings.validate()?;
        settings.water_level = settings.water_level.filter(|_| ground.is_some());
        let gravity = settings.gravity;
        let environment = Environment {
            ground,
            shapes,
            material: settings.material,
            ground_material: settings.ground_material.unwrap_or(settings.material),
            gravity: gravity.down,
            timestep: settings.tick_rate.recip(),
            can_rest: gravity.down > 0.0 && !gravity.mutual,
        };
        environment.shapes.cut_pieces(|shape| environment.material_of(shape).breaking_speed.is_some());
        Ok(Self {
            grid: Grid::new(environment.ground.as_ref()),
            regions: Regions::new(Streamer::new(&settings, &environment)?),
            members: Members::new(GroupId::NEAR, &environment, &settings),
            for_backend: ForBackend::new(&environment),
            far: Far::default(),
            breaking: Breaking::default(),
            environment,
            mutual: gravity.mutual.then(|| gravity.attraction()).transpose()?.map(MutualGravity::new),
            settings,
            observers: Observers::default(),
            tiers: Tiers::default(),
            report: TickReport::default(),
            ticks: 0,
            ids: Ids::default(),
            population: 1,
            register: Register::open().ok_or_else(|| Error::invalid("the number of simulations", "is past 65,535"))?,
            arrivals: Arrivals::default(),
            supports: Supports::default(),
            unrecorded: Unrecorded::default(),
            departed: with_room(),
            phase: Phase::BetweenTicks,
            stages: Stages::default(),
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

    /// Changes which impacts are reported, from the next tick on.
    pub fn set_impacts(&mut self, impacts: ImpactSettings) -> Result<(), Error> {
        impacts.validate()?;
        self.settings.impacts = impacts;
        self.configure_members();
        Ok(())
    }

    /// Changes the friction and the restitution of [`Settings::material`], from the next tick on.
    /// Resting rocks stay until something disturbs them.
    pub fn set_surface(&mut self, friction: f32, restitution: f32) -> Result<(), Error> {
        let material = Material { friction, restitution, ..self.settings.material };
        material.validate("rocks")?;
        (self.settings.material, self.environment.material) = (material, material);
        self.environment.ground_material = self.settings.ground_material.unwrap_or(material);
        self.configure_members();
        Ok(())
    }

    /// Adds a shape between two ticks, and returns the id of its first squash. A set holds up to [`Shapes::MAX`].
    ///
    /// The regions of a streamed world go on with the shapes that it started with. Before you load a save, add the
    /// same shapes in the same order.
    pub fn add_shape(&mut self, shape: Shape) -> Result<ShapeId, Error> {
        self.check_between_ticks("add_shape")?;
        let old = self.environment.shapes.as_slice();
        let id = ShapeId { shape: old.len() as u8, variant: 0 };
        self.environment.shapes = Shapes::new(old.iter().cloned().chain([shape]).collect())?;
        self.configure_members();
        Ok(id)
    }

    fn configure_members(&mut self) {
        for members in self.far.members_mut().chain([&mut self.members]) {
            members.configure(&self.environment, &self.settings);
        }
    }

    /// `call` names what is refused between the two halves of a tick.
    pub(crate) fn check_between_ticks(&self, call: &str) -> Result<(), Error> {
        match self.phase {
            Phase::BetweenHalves => {
                Err(Error::invalid(call, "must come between two ticks, and not between the halves of one"))
            }
            Phase::BetweenTicks => Ok(()),
        }
    }

    pub(crate) fn all_members(&mut self) -> impl Iterator<Item = &mut Members> {
        self.far.members_mut().chain([&mut self.members])
    }

    /// How many ticks have finished.
    pub fn ticks(&self) -> u64 {
        self.ticks
    }

    /// What the last tick did. The next call that changes a rock starts a new report.
    pub fn report(&self) -> &TickReport {
        &self.report
    }

    /// How many pairs of rocks were near each other in the last tick, and how many points touched.
    pub fn pairs_and_contacts(&self) -> (usize, usize) {
        self.members.graph.sizes()
    }

    /// The point on the ground at (x, z); at y = 0 in open space.
    pub fn ground_point(&self, x: f32, z: f32) -> Vec3 {
        Vec3::new(x, self.environment.ground.as_ref().map_or(0.0, |ground| ground.height(x, z)), z)
    }
}
