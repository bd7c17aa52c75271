//! The files of `config/`, embedded.

pub(super) const DEFAULTS: &str = include_str!("../../config/default.toml");

macro_rules! scenes {
    ($($name:literal),*) => { &[$(($name, include_str!(concat!("../../config/", $name, ".toml")))),*] };
}

/// Each scene's name and text.
pub const SCENES: &[(&str, &str)] = scenes![
    "default",
    "flat",
    "overview",
    "avalanche",
    "column",
    "pour",
    "landslide",
    "far-slide",
    "quarry",
    "demolition",
    "spike",
    "million",
    "ten-million",
    "billion",
    "space",
    "cube-98",
    "cube-218",
    "ring"
];
