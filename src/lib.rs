//! Level of detail for simulation. A world holds millions of rocks that can all be pushed, and only
//! the few hundred that matter now cost a rigid body.
//!
//! Every rock is an entity in your [`hecs::World`], with one of three markers: [`Full`] rocks are
//! bodies in your rapier world, [`Simplified`] ones get cheap parallel physics, and [`Dormant`]
//! ones are only data. Units are metres, seconds and kilograms, and y is up.
//!
//! ```
#![doc = include_str!("../examples/start.rs")]
//! ```
//!
//! Set `default-features = false` to leave out the app, with its GPU, window and Tracy crates.
//! The app's modules are hidden from these pages, and are no part of the API.

#![warn(missing_docs)]

#[cfg(feature = "app")]
#[doc(hidden)]
pub mod app;
#[cfg(feature = "app")]
#[doc(hidden)]
pub mod config;
mod contact;
mod error;
mod gravity;
mod landscape;
mod limits;
mod physics;
mod queries;
#[cfg(feature = "app")]
#[doc(hidden)]
pub mod render;
mod sim;
mod tick;

pub use error::{Error, SaveFault};
pub use glam;
pub use gravity::{Attraction, Method};
pub use hecs;
pub use landscape::{
    Appearance, Crater, Ground, GroundEdits, GroundRegion, Hull, Land, Material, Mesh, Pose, Raster, Region, Ring,
    Scatter, Shape, ShapeId, Shapes,
};
pub use physics::{
    BodyId, BodyState, EmptyLevel, Environment, FullTierBackend, Gap, HasColliders, Impulse, Interference,
    LevelBackend, Mobility, NewBody, Obstacles, Probe, RapierBackend, RapierBodies, RapierSets, Reaction, Solid,
    StubBackend, StubCall, Survey, Touch, Velocity, Visitor,
};
pub use queries::{Filter, Hit, Queries};
pub use rapier3d;
#[cfg(feature = "sqlite")]
pub use sim::SaveFile;
pub use sim::{
    Blast, Break, BreakingSettings, Changes, Counts, Dormant, Full, GravitySettings, Impact, ImpactSettings, Observer,
    Pour, Pouring, RayHit, RegionChange, Rock, RockState, Settings, Simplified, Simulation, Slowed, Stack, Steps,
    Store, Streaming, Struck, TickReport, Tier, TierChange, TierSettings,
};
