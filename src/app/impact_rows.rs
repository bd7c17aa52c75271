//! The CSV of `--impacts`.

use std::io::Write;

use hecs::Entity;

use super::{Scene, rock_rows::Place};
use crate::Struck;

pub(super) struct ImpactRows<W: Write>(csv::Writer<W>);

impl<W: Write> ImpactRows<W> {
    pub fn new(file: W) -> csv::Result<Self> {
        let mut writer = csv::Writer::from_writer(file);
        writer.write_record(["tick", "id", "other", "other_id", "x", "y", "z", "speed", "impulse"])?;
        Ok(Self(writer))
    }

    /// Those of the last tick.
    pub fn add(&mut self, scene: &Scene) -> csv::Result<()> {
        let broken = |rock| scene.simulation.report().broken.iter().find(|broken| broken.rock == rock);
        let id = |rock: Entity| scene.simulation.key(&scene.world, rock).ok().or_else(|| Some(broken(rock)?.key));
        for impact in &scene.simulation.report().impacts {
            let (other, other_id) = match impact.other {
                Struck::Rock(rock) => ("rock", id(rock)),
                Struck::Ground => ("ground", None),
                _ => ("collider", None),
            };
            let tick = scene.simulation.ticks();
            self.0.serialize((
                tick,
                id(impact.rock),
                other,
                other_id,
                Place::of(scene, impact.point),
                impact.speed,
                impact.impulse,
            ))?;
        }
        Ok(())
    }

    pub fn flush(&mut self) -> std::io::Result<()> {
        self.0.flush()
    }

    pub fn file(&self) -> &W {
        self.0.get_ref()
    }
}
