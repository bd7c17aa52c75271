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

type Field = field::Field<rockfield::StubBackend>;
