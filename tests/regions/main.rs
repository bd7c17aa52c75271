//! Saves and streamed worlds, through the public API.

#[cfg(feature = "sqlite")]
mod files;
mod game;
mod generator;
mod origin;
mod saves;
mod streaming;
mod wandering;
