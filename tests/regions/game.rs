//! A small game, and a store in memory.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex},
};

use rockfield::{
    Changes, Error, Ground, Observer, RapierBodies, Region, Rock, RockState, SaveFault, Settings, Shape, ShapeId,
    Shapes, Simulation, Store, TickReport,
    glam::{DVec3, Vec3},
    hecs::{Entity, World},
    rapier3d::prelude::PhysicsWorld,
};

pub type Outcome = Result<(), Error>;
pub const CUBE: ShapeId = ShapeId { shape: 8, variant: 0 };
pub const BALL: ShapeId = ShapeId { shape: 9, variant: 0 };

pub struct Game {
    pub world: World,
    pub physics: PhysicsWorld,
    pub rocks: Simulation,
    pub bodies: RapierBodies,
    observer: Entity,
}

/// A rock in terms that last, with its position from the world's centre.
#[derive(Clone, Debug, PartialEq)]
pub struct Lasting {
    pub position: DVec3,
    pub state: RockState,
    pub tag: Option<u64>,
}

pub fn shapes() -> Shapes {
    static SHAPES: std::sync::LazyLock<Shapes> = std::sync::LazyLock::new(|| {
        let props = [Shape::cuboid(Vec3::ONE).unwrap().unscattered(), Shape::sphere().unscattered()];
        Shapes::new([Shapes::generate(1).as_slice(), &props].concat()).unwrap()
    });
    SHAPES.clone()
}

pub fn streaming(rocks_per_square_metre: f32) -> Settings {
    let mut settings = Settings::default();
    (settings.streaming.radius, settings.streaming.rocks_per_square_metre) = (48.0, rocks_per_square_metre);
    settings
}

pub fn plain() -> Ground {
    Ground::streamed_hills(1e6, 0.0, 1).unwrap()
}

pub fn hills() -> Ground {
    Ground::streamed_hills(1e6, 24.0, 1).unwrap()
}

/// A cube of 1 m that is let go at a point.
pub fn cube(position: Vec3) -> RockState {
    let mut cube = RockState::new(position, 0.75f32.sqrt());
    cube.shape = Some(CUBE);
    cube
}

impl Game {
    /// It has no observer until it is told where to [`stand`](Self::stand).
    pub fn new(settings: Settings, ground: impl Into<Option<Ground>>) -> Self {
        let rocks = Simulation::new(settings, ground.into(), shapes()).unwrap();
        let (mut world, mut physics) = (World::new(), PhysicsWorld::default());
        let bodies = RapierBodies::new(&mut physics, rocks.environment()).unwrap();
        Self { observer: world.spawn(()), world, physics, rocks, bodies }
    }

    /// A point from the world's centre, about the origin.
    pub fn local(&self, x: f64, y: f32, z: f64) -> Vec3 {
        (DVec3::new(x, y.into(), z) - self.rocks.origin()).as_vec3()
    }

    /// Puts the observer on the ground, so many metres from the world's centre. Returns the origin's shift.
    pub fn stand(&mut self, x: f64, z: f64) -> Vec3 {
        self.world.insert_one(self.observer, Observer::at(self.local(x, 0.0, z))).unwrap();
        let shift = self.rocks.recentre(&mut self.world, &mut self.bodies.within(&mut self.physics)).unwrap();
        let place = self.local(x, 0.0, z);
        self.world.insert_one(self.observer, Observer::at(self.rocks.ground_point(place.x, place.z))).unwrap();
        shift
    }

    pub fn tick(&mut self) -> Result<&TickReport, Error> {
        self.rocks.tick(&mut self.world, &mut self.bodies, &mut self.physics)
    }

    pub fn run(&mut self, ticks: usize) {
        (0..ticks).for_each(|_| _ = self.tick().unwrap());
    }

    pub fn settle(&mut self) {
        assert!((0..6000).any(|_| self.tick().unwrap().counts.moving == 0), "rocks still move");
    }

    pub fn spawn(&mut self, rock: RockState) -> Entity {
        self.rocks.spawn(&mut self.world, rock).unwrap()
    }

    pub fn save(&mut self, store: &(impl Store + Clone)) -> Outcome {
        self.rocks.save(&mut self.world, store, &[])
    }

    pub fn load(mut self, store: &(impl Store + Clone)) -> Result<Self, Error> {
        assert!(self.rocks.load(&mut self.world, store)?.is_some(), "the store is empty");
        Ok(self)
    }

    pub fn entities(&self) -> BTreeMap<u64, Entity> {
        let mut rocks = self.world.query::<Entity>().with::<&Rock>();
        let count = rocks.iter().len();
        let found: BTreeMap<_, _> =
            rocks.iter().map(|rock| (self.rocks.key(&self.world, rock).unwrap(), rock)).collect();
        assert_eq!(found.len(), count, "a key is doubled");
        found
    }

    /// The loaded rocks, by key.
    pub fn census(&self) -> BTreeMap<u64, Lasting> {
        let lasting = |rock| {
            let mut state = RockState::of(&self.world, rock).unwrap();
            let position = self.rocks.origin() + std::mem::take(&mut state.pose.position).as_dvec3();
            Lasting { position, state, tag: self.rocks.tag(&self.world, rock) }
        };
        self.entities().into_iter().map(|(key, rock)| (key, lasting(rock))).collect()
    }

    /// Those within a square about a point.
    pub fn census_about(&self, x: f64, z: f64, half: f64) -> BTreeMap<u64, Lasting> {
        let mut census = self.census();
        census.retain(|_, rock| (rock.position.x - x).abs().max((rock.position.z - z).abs()) < half);
        census
    }
}

/// The same rocks, each within so many metres of its place.
#[track_caller]
pub fn assert_same(first: &BTreeMap<u64, Lasting>, second: &BTreeMap<u64, Lasting>, metres: f64) {
    let only = |a: &BTreeMap<u64, Lasting>, b: &BTreeMap<u64, Lasting>| {
        a.clone().into_iter().find(|(key, _)| !b.contains_key(key))
    };
    assert_eq!(
        (only(first, second), only(second, first)),
        (None, None),
        "of {} and {} rocks",
        first.len(),
        second.len()
    );
    for ((key, a), b) in first.iter().zip(second.values()) {
        let is_same = a.position.distance(b.position) <= metres && (a.state, a.tag) == (b.state, b.tag);
        assert!(is_same, "rock {key} is\n{a:?} and\n{b:?}");
    }
}

#[derive(Clone, Default)]
pub struct Contents {
    pub header: Option<Vec<u8>>,
    pub regions: BTreeMap<Region, Vec<u8>>,
    pub is_full: bool,
    /// By the last write.
    pub bytes_written: usize,
}

/// A game's own store.
#[derive(Clone, Default)]
pub struct Memory(pub Arc<Mutex<Contents>>);

impl Memory {
    pub fn contents(&self) -> std::sync::MutexGuard<'_, Contents> {
        self.0.lock().unwrap()
    }

    pub fn copy(&self) -> Self {
        Self(Arc::new(Mutex::new(self.contents().clone())))
    }
}

impl Store for Memory {
    fn header(&self) -> Result<Option<Vec<u8>>, Error> {
        Ok(self.contents().header.clone())
    }

    fn regions(&self) -> Result<Vec<Region>, Error> {
        Ok(self.contents().regions.keys().copied().collect())
    }

    fn region(&self, region: Region) -> Result<Vec<u8>, Error> {
        Ok(self.contents().regions.get(&region).cloned().unwrap_or_default())
    }

    fn write(&self, changes: &Changes) -> Outcome {
        let mut contents = self.contents();
        if contents.is_full {
            return Err(Error::save(SaveFault::DiskFull, "no room"));
        }
        contents.regions.retain(|_, _| !changes.clears);
        for change in &changes.regions {
            let bytes = contents.regions.entry(change.region).or_default();
            bytes.retain(|_| change.appends);
            bytes.extend(&change.bytes);
        }
        contents.bytes_written =
            changes.header.len() + changes.regions.iter().map(|change| change.bytes.len()).sum::<usize>();
        contents.header = Some(changes.header.clone());
        Ok(())
    }
}

#[track_caller]
pub fn fault_of<T>(outcome: Result<T, Error>) -> (SaveFault, String) {
    match outcome.err() {
        Some(Error::Save { fault, message }) => (fault, message),
        other => panic!("{other:?} is no fault of a save"),
    }
}
