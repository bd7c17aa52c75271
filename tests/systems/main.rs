//! The systems against the stub backend. These need no default features.

#[path = "../field/mod.rs"]
mod field;

mod borders;
mod flight;
mod hysteresis_example;
mod lifecycle;
mod pool;
mod properties;
mod queries;
mod stages;

#[test]
fn the_manual_shows_the_example_as_it_runs() {
    assert!(include_str!("../../docs/testing.md").contains(include_str!("hysteresis_example.rs")));
}

type Field = field::Field<rockfield::StubBackend>;
