use glam::Vec3;

use super::{
    ImpactSettings, Settings, TickReport, TierSettings,
    arrivals::Arrivals,
    breaking::Breaking,
    far::{Far, GroupId},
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
        foresee_impacts::ForeseeImpacts,
        hand_over::HandOver,
        hooked_impacts::HookedImpacts,
        list_impacts::ListImpacts,
        mutual_gravity::MutualGravity,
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
    landscape::{Ground, GroundRegion, Material, Shape, ShapeId, Shapes},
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
    /// Rocks have appeared since the last tick.
    pub(super) has_new_rocks: bool,
    pub(super) register: Register,
    pub(super) arrivals: Arrivals,
    pub(super) supports: Supports,
    pub(super) unrecorded: Unrecorded,
    /// The moving rocks that were despawned or moved by hand since the last solve.
    pub(super) departed: Vec<Slot>,
    /// The coming step's contacts are solved.
    pub(super) is_between_halves: bool,
    /// Edits that the backend has yet to hear of.
    pub(super) stale_ground: Vec<GroundRegion>,
    /// Likewise, the regions that were loaded or unloaded.
    pub(super) streamed_ground: Vec<GroundRegion>,
    pub(super) regions: Regions,
    /// The backend has yet to hear of them.
    pub(super) has_new_materials: bool,
    pub(super) stages: Stages,
}

/// The stages that keep lists between ticks, so that a steady tick allocates nothing.
#[derive(Default)]
pub(super) struct Stages {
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
            has_new_rocks: true,
            register: Register::open().ok_or_else(|| Error::invalid("the number of simulations", "is past 65,535"))?,
            arrivals: Arrivals::default(),
            supports: Supports::default(),
            unrecorded: Unrecorded::default(),
            departed: with_room(),
            is_between_halves: false,
            stale_ground: Vec::new(),
            streamed_ground: Vec::new(),
            has_new_materials: false,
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
        self.has_new_materials = true;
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
        self.has_new_materials = true;
        Ok(id)
    }

    fn configure_members(&mut self) {
        for members in self.far.members_mut().chain([&mut self.members]) {
            members.configure(&self.environment, &self.settings);
        }
    }

    /// `call` names what is refused between the two halves of a tick.
    pub(super) fn check_between_ticks(&self, call: &str) -> Result<(), Error> {
        match self.is_between_halves {
            true => Err(Error::invalid(call, "must come between two ticks, and not between the halves of one")),
            false => Ok(()),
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
    #[cfg(feature = "app")]
    pub(crate) fn pairs_and_contacts(&self) -> (usize, usize) {
        self.members.graph.sizes()
    }

    /// The point on the ground at (x, z); at y = 0 in open space.
    pub fn ground_point(&self, x: f32, z: f32) -> Vec3 {
        Vec3::new(x, self.environment.ground.as_ref().map_or(0.0, |ground| ground.height(x, z)), z)
    }
}
