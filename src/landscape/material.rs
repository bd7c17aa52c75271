use crate::{error::Error, limits::check};

/// What a rock or the ground is made of, in every tier. Where two meet, their frictions are averaged,
/// and their restitutions too.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Material {
    /// Kilograms a cubic metre.
    pub density: f32,
    /// The Coulomb coefficient.
    pub friction: f32,
    /// The share of its speed that a rock keeps in a bounce.
    pub restitution: f32,
    /// A second: the rate at which a sphere or a cylinder loses its spin, as on soft ground. With the
    /// default of 0.01 a ball rolls on for minutes, and with 1 it stops in seconds.
    pub rolling_damping: f32,
    /// Its strength: the closing speed, in metres a second, from which an impact or a blast breaks a rock. With `None`,
    /// the default, nothing does.
    pub breaking_speed: Option<f32>,
}

impl Default for Material {
    fn default() -> Self {
        Self::new(2600.0, 0.7, 0.15)
    }
}

impl Material {
    /// See the fields.
    pub fn new(density: f32, friction: f32, restitution: f32) -> Self {
        Self { density, friction, restitution, rolling_damping: 0.01, breaking_speed: None }
    }

    /// The same material, with this [`breaking_speed`](Self::breaking_speed).
    pub fn breaking_at(self, speed: f32) -> Self {
        Self { breaking_speed: Some(speed), ..self }
    }

    /// `owner` is what an error calls it.
    pub(crate) fn validate(&self, owner: &str) -> Result<(), Error> {
        check(&format!("{owner}.density"), self.density, 0.001..=1e9)?;
        check(&format!("{owner}.friction"), self.friction, 0.0..=10.0)?;
        check(&format!("{owner}.rolling_damping"), self.rolling_damping, 0.0..=1000.0)?;
        check(&format!("{owner}.breaking_speed"), self.breaking_speed.unwrap_or(1.0), 0.1..=1000.0)?;
        check(&format!("{owner}.restitution"), self.restitution, 0.0..=1.0)
    }
}
