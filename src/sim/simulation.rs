use glam::Vec3;

use super::{
    ImpactSettings, Settings, TickReport, TierSettings,
    arrivals::Arrivals,
    breaking::Breaking,
    far::{Far, GroupId},
    for_backend::ForBackend,
    grid::Grid,
    ids::Ids,
    lookup::Lookup,
    members::Members,
    observers::Observers,
    presence::Register,
    regions::{Regions, Streamer},
    sleep::Supports,
    systems::{
        claim_contacts::ClaimContacts,
        find_contacts::FindContacts,
        hand_over::HandOver,
        hooked_impacts::HookedImpacts,
        list_impacts::ListImpacts,
        mutual_gravity::MutualGravity,
        predict_impacts::PredictImpacts,
        record_supports::RecordSupports,
        settle::Settle,
        show_rocks::ShowRocks,
        touch_level::TouchLevel,
        update_grid::UpdateGrid,
        update_tiers::{Demand, Tiers},
        wake_nearby::Nearby,
    },
    unrecorded::Unrecorded,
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
pub struct Simulation {
    pub(super) environment: Environment,
    pub(super) settings: Settings,
    pub(super) grid: Grid,
    pub(crate) observers: Observers,
    pub(super) tiers: Tiers,
    pub(super) mutual: Option<MutualGravity>,
    pub(super) report: TickReport,
    pub(super) ticks: u64,
    pub(super) ids: Ids,
    /// Of the rocks that are stepped on every tick.
    pub(super) members: Members,
    pub(super) far: Far,
    pub(super) breaking: Breaking,
    /// Counts the times that rocks have appeared or been shifted. A stage whose results last into the next tick notes
    /// the count that they are for.
    pub(super) population: u64,
    pub(super) register: Register,
    pub(super) arrivals: Arrivals,
    pub(super) supports: Supports,
    pub(super) unrecorded: Unrecorded,
    /// The moving rocks that were despawned or moved by hand since the last solve.
    pub(super) departed: Vec<Slot>,
    pub(super) phase: Phase,
    pub(super) for_backend: ForBackend,
    pub(super) regions: Regions,
    pub(super) stages: Stages,
}

/// When a call of the game's comes.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Phase {
    BetweenTicks,
    /// The coming step's contacts are solved, so a rock that is changed now waits a tick.
    BetweenHalves,
}

/// The stages that keep lists between ticks, so that a steady tick allocates nothing.
#[derive(Default)]
pub(super) struct Stages {
    pub predict_impacts: PredictImpacts,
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
        Demand { settings, observers, nearby: &mut self.nearby, needs: &self.predict_impacts.needs }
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
    pub(super) fn check_between_ticks(&self, call: &str) -> Result<(), Error> {
        match self.phase {
            Phase::BetweenHalves => {
                Err(Error::invalid(call, "must come between two ticks, and not between the halves of one"))
            }
            Phase::BetweenTicks => Ok(()),
        }
    }

    pub(super) fn all_members(&mut self) -> impl Iterator<Item = &mut Members> {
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
