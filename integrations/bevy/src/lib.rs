#![doc = include_str!("../README.md")]
#![warn(missing_docs)]

mod bodies;
mod context;
#[cfg(feature = "draw")]
mod draw;
mod field;
mod level;
mod lifecycle;
mod messages;
mod origin;
mod pace;
mod queries;
mod rocks;
mod saves;
mod tick;

use bevy::{
    ecs::schedule::{InternedScheduleLabel, ScheduleLabel},
    prelude::*,
};
use bevy_rapier3d::plugin::PhysicsSet;
#[cfg(feature = "draw")]
pub use draw::{RockLooks, ShapeLook};
pub use field::{RockField, RockGround, RockId};
pub use level::PromotesRocks;
pub use messages::{RockBroken, RockImpact, RockLoaded, RockTierChange, RockUnloaded, Struck};
pub use origin::{IgnoresOriginShift, OriginShift};
pub use queries::{QueryHit, RockFilter, RockQueries};
pub use rockfield;
pub use rocks::{RockHit, Rocks, rocks_exist};
pub use tick::RockObserver;

/// What most games need, with the library's types that go with it.
pub mod prelude {
    #[cfg(feature = "sqlite")]
    pub use rockfield::SaveFile;
    pub use rockfield::{Blast, Crater, Ground, RockState, Scatter, Tier};

    pub use crate::{
        IgnoresOriginShift, OriginShift, PromotesRocks, RockBroken, RockField, RockFilter, RockGround, RockId,
        RockImpact, RockLoaded, RockObserver, RockTierChange, RockUnloaded, RockfieldPlugin, RockfieldSet, Rocks,
        Struck, rocks_exist,
    };
    #[cfg(feature = "draw")]
    pub use crate::{RockLooks, ShapeLook};
}

/// Runs the [`RockField`] in bevy_rapier's default context.
pub struct RockfieldPlugin {
    schedule: InternedScheduleLabel,
}

impl Default for RockfieldPlugin {
    fn default() -> Self {
        Self { schedule: FixedUpdate.intern() }
    }
}

impl RockfieldPlugin {
    /// For a bevy_rapier that steps in another fixed schedule than `FixedUpdate`.
    pub fn in_schedule(self, schedule: impl ScheduleLabel) -> Self {
        Self { schedule: schedule.intern() }
    }
}

/// Where the plugin's systems run.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum RockfieldSet {
    /// In the fixed schedule, just before bevy_rapier's step.
    BeforePhysics,
    /// Just after it. It writes the messages.
    AfterPhysics,
    /// In `PostUpdate`, before transforms are propagated.
    Draw,
}

/// The second half of a tick, and all that reads its report. Using [`Rocks`] begins the next report, so
/// these are a schedule of their own, which no system of the game's can come between.
#[derive(ScheduleLabel, Clone, Debug, PartialEq, Eq, Hash)]
struct FinishTick;

fn finish_tick(world: &mut World) {
    world.run_schedule(FinishTick);
}

impl Plugin for RockfieldPlugin {
    fn build(&self, app: &mut App) {
        let sets = (
            PhysicsSet::SyncBackend,
            RockfieldSet::BeforePhysics,
            PhysicsSet::StepSimulation,
            RockfieldSet::AfterPhysics,
            PhysicsSet::Writeback,
        );
        let before = (
            lifecycle::clear_predecessor,
            lifecycle::enter_rapier,
            tick::sync_observers,
            origin::recentre,
            level::mark_promoters,
            level::loosen_rocks_for_characters,
            tick::before_physics,
            bodies::name_bodies,
        );
        let after = (tick::after_physics, bodies::note_collisions, bodies::name_bodies, messages::write_messages);
        app.add_message::<RockImpact>()
            .add_message::<RockTierChange>()
            .add_message::<RockBroken>()
            .add_message::<RockLoaded>()
            .add_message::<RockUnloaded>()
            .add_message::<OriginShift>()
            .init_resource::<lifecycle::FollowedAt>()
            .init_resource::<bodies::BodyEntities>()
            .configure_sets(self.schedule, sets.chain())
            .configure_sets(self.schedule, RockfieldSet::BeforePhysics.run_if(tick::is_running))
            .configure_sets(self.schedule, RockfieldSet::AfterPhysics.run_if(tick::is_under_way))
            .add_systems(self.schedule, before.chain().in_set(RockfieldSet::BeforePhysics))
            .add_systems(self.schedule, finish_tick.in_set(RockfieldSet::AfterPhysics))
            .add_systems(FinishTick, after.chain())
            // So that `Startup` systems can use `Rocks`.
            .add_systems(PreStartup, lifecycle::follow_description)
            .add_systems(First, lifecycle::follow_description)
            .add_systems(Last, bodies::despawn_departed);
        #[cfg(feature = "draw")]
        draw::add_to(app);
    }
}
