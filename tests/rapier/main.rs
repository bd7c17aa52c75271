//! Behaviour in which contact matters, on rapier. These need no default features.

#[path = "../field/mod.rs"]
mod field;
#[path = "../plain/mod.rs"]
mod plain;

mod breaking;
mod contacts;
mod digging;
mod embedding;
mod far;
mod ground;
mod heaps;
mod impacts;
mod kinds;
mod level;
mod movers;
mod orbits;
mod queries;
mod reports;
mod rest;
mod scatter;
mod scenarios;
mod solid;
mod water;

type Field = field::Field<field::Rapier>;

/// Metres: the farthest that any rock is from where it was.
fn largest_move(before: &[rockfield::Pose], after: &[rockfield::Pose]) -> f32 {
    before.iter().zip(after).map(|(a, b)| a.position.distance(b.position)).fold(0.0, f32::max)
}
