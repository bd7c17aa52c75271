//! Compiles the app outside the library, which proves that it needs nothing but the public API:
//! `cargo check --test public_api`.

#![allow(dead_code, unused_imports, reason = "tests and benchmarks use the rest through the library")]

#[path = "../src/app/mod.rs"]
mod app;
#[path = "../src/config/mod.rs"]
mod config;
// These two helper functions use only the public API themselves.
#[path = "../src/limits.rs"]
mod limits;
#[path = "../src/render/mod.rs"]
mod render;

use rockfield::*;

fn main() {}
