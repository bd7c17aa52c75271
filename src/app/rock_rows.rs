//! The CSV of `--trace` and `--dump`.

use std::io::Write;

use glam::Vec3;
use hecs::{Entity, With};

use super::Scene;
use crate::{Dormant, Observer, Pose, Rock, Tier, Velocity};

/// A position from the world's centre, with as many digits as it has.
#[derive(serde::Serialize)]
#[serde(untagged)]
pub(super) enum Place {
    Fixed(Vec3),
    Streamed(f64, f32, f64),
}

impl Place {
    pub fn of(scene: &Scene, position: Vec3) -> Self {
        let world = scene.simulation.origin() + position.as_dvec3();
        if scene.config.world.streamed { Self::Streamed(world.x, position.y, world.z) } else { Self::Fixed(position) }
    }
}

pub(super) struct RockRows<W: Write>(csv::Writer<W>);

impl<W: Write> RockRows<W> {
    pub fn new(file: W) -> std::io::Result<Self> {
        let mut writer = csv::Writer::from_writer(file);
        writer
            .write_record(["tick", "id", "tier", "x", "y", "z", "qx", "qy", "qz", "qw", "vx", "vy", "vz", "radius"])?;
        Ok(Self(writer))
    }

    /// The observers, the awake rocks, and the rocks that have just turned dormant.
    pub fn trace(&mut self, scene: &Scene) -> std::io::Result<()> {
        let radii = scene.moment(1.0).player.map(|(_, radius)| radius).into_iter().chain(std::iter::repeat(0.0));
        for ((id, entity), radius) in (0..).zip(scene.observers.entities()).zip(radii) {
            if let Ok(observer) = scene.world.get::<&Observer>(entity) {
                self.row(scene, id, "observer", Pose::at(observer.position), Velocity::default(), radius)?;
            }
        }
        let slept = scene
            .simulation
            .report()
            .tier_changes
            .iter()
            .filter(|change| change.to == Tier::Dormant)
            .map(|change| change.entity);
        self.rocks(scene, scene.world.query::<With<Entity, &Rock>>().without::<&Dormant>().iter().chain(slept))
    }

    pub fn dump(&mut self, scene: &Scene) -> std::io::Result<()> {
        self.rocks(scene, scene.world.query::<With<Entity, &Rock>>().iter())
    }

    pub fn flush(&mut self) -> std::io::Result<()> {
        self.0.flush()
    }

    pub fn file(&self) -> &W {
        self.0.get_ref()
    }

    fn rocks(&mut self, scene: &Scene, entities: impl Iterator<Item = Entity>) -> std::io::Result<()> {
        let view = scene.world.view::<(&Rock, &Pose, Option<&Velocity>)>();
        let key = |entity| scene.simulation.key(&scene.world, entity).ok().map(|key| (key, entity));
        let mut by_id: Vec<_> = entities.filter_map(key).collect();
        by_id.sort_unstable();
        by_id.dedup();
        for (key, entity, (rock, &pose, velocity)) in
            by_id.into_iter().filter_map(|(key, entity)| Some((key, entity, view.get(entity)?)))
        {
            let tier = match Tier::of(&scene.world, entity) {
                Some(Tier::Full) => "full",
                Some(Tier::Simplified) => "simplified",
                _ => "dormant",
            };
            self.row(scene, key, tier, pose, velocity.copied().unwrap_or_default(), rock.radius())?;
        }
        Ok(())
    }

    fn row(
        &mut self,
        scene: &Scene,
        id: u64,
        tier: &str,
        pose: Pose,
        velocity: Velocity,
        radius: f32,
    ) -> std::io::Result<()> {
        let row = (
            scene.simulation.ticks(),
            id,
            tier,
            Place::of(scene, pose.position),
            pose.rotation,
            velocity.linear,
            radius,
        );
        self.0.serialize(row).map_err(|error| match error.into_kind() {
            csv::ErrorKind::Io(error) => error,
            other => std::io::Error::other(format!("{other:?}")),
        })
    }
}
