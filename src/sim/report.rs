use glam::Vec3;
use hecs::Entity;

use super::rock::{RockState, Tier};
use crate::{contact::with_room, landscape::GroundRegion};

/// What one tick did, together with the calls made since the tick before. Following it costs what
/// moved, never what exists.
///
/// ```
/// # use rockfield::{*, glam::Vec3, hecs::World, rapier3d::prelude::PhysicsWorld};
/// # let (mut world, mut physics) = (World::new(), PhysicsWorld::default());
/// # let mut rocks = Simulation::new(Settings::default(), Some(Ground::flat(100.0)?), Shapes::generate(1))?;
/// # let mut bodies = RapierBodies::new(&mut physics, rocks.environment())?;
/// let rock = rocks.spawn(&mut world, RockState::new(Vec3::Y * 2.0, 0.3))?;
/// let report = rocks.tick(&mut world, &mut bodies, &mut physics)?;
/// assert!(report.spawned == [rock] && report.moved == [rock]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct TickReport {
    /// The rocks that were stepped. No other rock's pose changed. A [`Slowed`](crate::Slowed) rock is here only in
    /// the ticks in which its pose changes.
    pub moved: Vec<Entity>,
    /// The rocks whose rest ended.
    pub started: Vec<Entity>,
    /// The rocks that came to rest.
    pub settled: Vec<Entity>,
    /// In the order in which they happened.
    pub tier_changes: Vec<TierChange>,
    /// After the tick.
    pub counts: Counts,
    /// What the moving rocks cost.
    pub steps: Steps,
    /// The rocks from `spawn`, `spawn_all` and `scatter`. One may be gone again already.
    pub spawned: Vec<Entity>,
    /// The rocks from `despawn`, `World::despawn` and `World::clear`.
    pub despawned: Vec<Entity>,
    /// The rocks that came with a save or a region. One may be gone again already.
    pub loaded: Vec<Entity>,
    /// The rocks that went with their region. They come back as new entities, with the same
    /// [keys](crate::Simulation::key).
    pub unloaded: Vec<Entity>,
    /// The metres that [`recentre`](crate::Simulation::recentre) has added to every position. Rocks that it alone has
    /// moved are not in `moved`.
    pub origin_shift: Vec3,
    /// The rocks that broke. They are in `despawned` too, and their pieces in `spawned`.
    pub broken: Vec<Break>,
    /// By rock id, and then by what was hit. A rock that its impact broke is gone.
    pub impacts: Vec<Impact>,
    /// Where the ground's heights were changed: by an edit, or as a dug region came or went.
    pub dug: Vec<GroundRegion>,
    /// It outlasts the report, until the journal has read it.
    pub(crate) rests: Rests,
    /// The next change starts a new report.
    pub(crate) finished: bool,
}

/// One rock's move from one tier to another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TierChange {
    /// The rock.
    pub entity: Entity,
    /// The tier that it left.
    pub from: Tier,
    /// The tier that it entered.
    pub to: Tier,
}

/// A rock that has broken.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Break {
    /// It is gone, with its components.
    pub rock: Entity,
    /// Its [key](crate::Simulation::key).
    pub key: u64,
    /// Its [tag](crate::Simulation::tag), which the pieces do not inherit.
    pub tag: Option<u64>,
    /// As it was when it broke.
    pub state: RockState,
    /// Where it was hit.
    pub point: Vec3,
    /// From three to eight new rocks.
    pub pieces: Vec<Entity>,
}

/// One collision between a rock and something else.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Impact {
    /// Of two rocks, the one with the lower id.
    pub rock: Entity,
    /// What it hit, or was hit by.
    pub other: Struck,
    /// As of the start of the tick.
    pub point: Vec3,
    /// The unit vector from the other to the rock.
    pub normal: Vec3,
    /// Metres a second at which the two were closing, along the normal.
    pub speed: f32,
    /// Newton seconds, along the normal.
    pub impulse: f32,
}

/// The other party to an [`Impact`], or what a [query](crate::Queries) has found.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Struck {
    /// The ground, or the world's edge.
    Ground,
    /// In any tier.
    Rock(Entity),
    /// One of yours, by the backend's name for it. With rapier, [`collider`](Self::collider) gives its handle.
    Collider(u64),
}

/// Numbers of rocks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counts {
    /// With a body.
    pub full: usize,
    /// Awake without a body.
    pub simplified: usize,
    /// Only data.
    pub dormant: usize,
    /// Not at rest.
    pub moving: usize,
    /// Within an observer's full radius, with no body left for them.
    pub denied: usize,
}

/// A tick's work, in steps of one rock.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Steps {
    /// Those that no budget bounds. With no [budget](crate::TierSettings::motion_budget), that is all.
    pub near: usize,
    /// What was spent of the budget.
    pub far: usize,
    /// Steps a tick of the slowest far rocks: 1 if none is in slow motion.
    pub slowest_pace: f32,
}

impl Default for Steps {
    fn default() -> Self {
        Self { near: 0, far: 0, slowest_pace: 1.0 }
    }
}

impl Counts {
    /// Full and Simplified together.
    pub fn awake(&self) -> usize {
        self.full + self.simplified
    }

    /// All rocks.
    pub fn total(&self) -> usize {
        self.awake() + self.dormant
    }
}

impl TickReport {
    /// The report to add to, emptied first if it describes a finished tick.
    pub(crate) fn open(&mut self) -> &mut Self {
        if std::mem::take(&mut self.finished) {
            self.spawned.clear();
            // A scatter may have listed millions.
            self.spawned.shrink_to(1 << 16);
            self.loaded.clear();
            self.loaded.shrink_to(1 << 16);
            self.unloaded.clear();
            self.origin_shift = Vec3::ZERO;
            self.broken.clear();
            self.impacts.clear();
            self.dug.clear();
            self.despawned.clear();
            self.moved.clear();
            self.started.clear();
            self.settled.clear();
            self.tier_changes.clear();
        }
        self
    }
}

/// What the journal has yet to hear of.
#[derive(Clone, Debug)]
pub(crate) struct Rests {
    /// Each rock's key, and where it lay.
    pub ended: Vec<(u64, Vec3)>,
    pub begun: Vec<Entity>,
}

impl Default for Rests {
    fn default() -> Self {
        Self { ended: with_room(), begun: with_room() }
    }
}
