//! Each case runs in plain rapier and in every tier, and the outcomes must agree. See `stage.rs`.

mod bodies;
mod colliders;
mod hooks;
mod joints;
mod own_level;
mod pieces;
mod queries;
mod rock_bodies;
mod sensors;
mod stage;
mod structures;
mod supports;
mod worlds;
