//! Ranges, limits and warnings. A module checks its own settings; the app's are checked here.

use std::f32::consts::PI;

use glam::{DVec3, Vec2};

use super::{Config, Placed, PlacedShape, TerrainShape};
use crate::{
    Error, Ground, Observer, Shapes, Simulation,
    limits::{check, check_vector},
};

/// Checks each entry of an array of tables, and puts its place in front of a refused key.
fn each<T>(array: &str, entries: &[T], validate: impl Fn(&T) -> Result<(), Error>) -> Result<(), Error> {
    entries.iter().enumerate().try_for_each(|(index, entry)| {
        validate(entry).map_err(|error| match error {
            Error::Invalid { key, problem } => Error::Invalid { key: format!("{array}[{index}].{key}"), problem },
            other => other,
        })
    })
}

fn validate_placed(placed: &Placed) -> Result<(), Error> {
    match (placed.shape == PlacedShape::Box, placed.radius, placed.size) {
        (true, _, None) => return Err(Error::invalid("size", "is missing, which a box needs")),
        (true, Some(_), _) => return Err(Error::invalid("radius", "is not for a box, which has a size")),
        (false, _, Some(_)) => return Err(Error::invalid("size", "is only for shape = \"box\"")),
        (false, None, _) => return Err(Error::invalid("radius", "is missing")),
        _ => {}
    }
    if let Some(size) = placed.size {
        let thinnest = (size.max_element() / 200.0).max(0.01);
        size.to_array().into_iter().try_for_each(|side| check("size", side, thinnest..=1000.0))?;
    }
    check_vector("rotation", placed.rotation.unwrap_or_default(), 360.0)?;
    placed.state(DVec3::ZERO).validate()
}

impl Config {
    pub(super) fn validate(&self) -> Result<(), Error> {
        let mut settings = self.settings();
        settings.water_level = Some(self.water.level);
        settings.validate()?;
        check("streaming.radius", self.streaming.radius.unwrap_or(100.0), crate::Streaming::RADII)?;
        check("rocks.per_square_metre", self.rocks.per_square_metre, 0.0..=1e9)?;
        if self.world.streamed {
            self.graphics.validate()?;
            self.validate_streamed()?;
        } else {
            check("world.size", self.world.size, Ground::SIZES).map_err(|error| match error {
                Error::Invalid { key, problem } if self.world.size > 8.0 => {
                    Error::Invalid { key, problem: format!("{problem}, unless world.streamed is true") }
                }
                other => other,
            })?;
            Ground::cells_for(self.world.size, self.terrain.cell_size)?;
        }
        check("terrain.height", self.terrain.height, Ground::HEIGHTS)?;
        check("terrain.vertical_scale", self.terrain.vertical_scale.unwrap_or(1.0), -1e6..=1e6)?;
        check("terrain.horizontal_scale", self.terrain.horizontal_scale.unwrap_or(1.0), 1e-6..=1e6)?;
        check("player.radius", self.player.radius, 0.05..=100.0)?;
        check("player.mass", self.player.mass, 0.001..=1e12)?;
        check("click.radius", self.click.radius, 0.1..=1000.0)?;
        check("click.speed", self.click.speed, 0.0..=400.0)?;
        check("click.crater_depth", self.click.crater_depth, 0.0..=1000.0)?;
        self.wind.validate()?;
        self.graphics.validate()?;
        self.validate_camera()?;

        let others = self.stacks.iter().map(|stack| stack.count).fold(self.rocks.placed.len(), usize::saturating_add);
        check("stacks.count", others, 0..=Simulation::MAX_ROCKS)?;
        check("rocks.count", self.scatter().count, 0..=Simulation::MAX_ROCKS.saturating_sub(others))?;
        self.scatter().validate(self.terrain.enabled.then_some(self.world.size))?;
        each("rocks.placed", &self.rocks.placed, validate_placed)?;
        each("brick_walls", &self.brick_walls, |wall| {
            wall.validate()?;
            self.check_within_edge(wall.position.as_vec2(), wall.radius(), "wall")
        })?;
        if !self.terrain.enabled && !self.brick_walls.is_empty() {
            return Err(Error::invalid("brick_walls", "need a ground: set terrain.enabled = true"));
        }
        self.validate_shapes()?;

        let observers = self.observers.len()
            + usize::from(self.player.enabled)
            + usize::from(self.camera.observes || self.world.streamed);
        if observers > Observer::MAX {
            let problem = format!(
                "({observers}, with the player or an observing camera) are past the limit of {}",
                Observer::MAX
            );
            return Err(Error::invalid("observers", problem));
        }
        each("observers", &self.observers, |walk| {
            if walk.path.is_empty() {
                return Err(Error::invalid("path", "needs at least one [x, z] point"));
            }
            walk.path.iter().try_for_each(|point| check_vector("path", point.extend(0.0).as_vec3(), 1e6))?;
            check("speed", walk.speed, 0.0..=1e9)
        })?;
        each("pours", &self.pours, crate::Pour::validate)?;
        if !self.terrain.enabled && !self.craters.is_empty() {
            return Err(Error::invalid("craters", "need a ground: set terrain.enabled = true"));
        }
        each("craters", &self.craters, |timed| {
            check("time", timed.time, 0.0..=1e9).and(timed.crater(DVec3::ZERO).validate())
        })?;
        each("walls", &self.walls, crate::render::Wall::validate)?;
        each("stacks", &self.stacks, |stack| {
            stack.validate()?;
            self.check_within_edge(stack.position, stack.radius, "stack")
        })?;
        each("blasts", &self.blasts, |blast| {
            check("time", blast.time, 0.0..=1e9).and(blast.blast(DVec3::ZERO).validate())
        })
    }

    fn check_within_edge(&self, position: Vec2, radius: f32, name: &str) -> Result<(), Error> {
        if self.terrain.enabled && position.abs().max_element() + radius > self.world.size / 2.0 {
            return Err(Error::invalid("position", format!("({position}) puts the {name} past the world's edge")));
        }
        Ok(())
    }

    fn validate_shapes(&self) -> Result<(), Error> {
        const GENERATED: usize = 8;
        let (meshes, boxes) = (self.rocks.meshes.len(), self.box_shapes().len());
        let (key, what) = match meshes + usize::from(self.has_spheres()) > Shapes::MAX {
            true => ("rocks.meshes", format!("({meshes} files) is")),
            false => ("rocks.placed", "and brick_walls have boxes of so many proportions that they are".into()),
        };
        if if meshes == 0 { GENERATED } else { meshes } + usize::from(self.has_spheres()) + boxes > Shapes::MAX {
            let problem = format!("{what} past the limit of {} shapes, of which placed spheres take one", Shapes::MAX);
            return Err(Error::invalid(key, problem));
        }
        Ok(())
    }

    fn validate_streamed(&self) -> Result<(), Error> {
        check("world.size", self.world.size, Ground::STREAMED_SIZES)?;
        let (terrain, rocks) = (&self.terrain, &self.rocks);
        let needs_fixed_world = [
            ("terrain.enabled", !terrain.enabled, "must be true"),
            ("terrain.heightmap", terrain.heightmap.is_some(), "cannot be used"),
            ("terrain.shape", terrain.shape != TerrainShape::Hills, "must be \"hills\""),
            ("terrain.cell_size", terrain.cell_size != Ground::CELL_SIZE, "must be 2"),
            ("rocks.mask", rocks.mask.is_some(), "cannot be used"),
            ("gravity.mutual", self.gravity.mutual, "must be false"),
        ];
        match needs_fixed_world.into_iter().find(|&(_, is_set, _)| is_set) {
            Some((key, _, problem)) => Err(Error::invalid(key, format!("{problem} while world.streamed is true"))),
            None => self.settings().streaming.validate(),
        }
    }

    fn validate_camera(&self) -> Result<(), Error> {
        check("camera.field_of_view", self.camera.field_of_view, 5.0..=140.0)?;
        check_vector("camera.eye", self.camera.eye.unwrap_or_default().as_vec3(), 1e6)?;
        check_vector("camera.look_at", self.camera.look_at.unwrap_or_default().as_vec3(), 1e6)?;
        match (self.camera.eye, self.camera.look_at) {
            (Some(_), None) => Err(Error::invalid("camera.eye", "needs camera.look_at too")),
            (None, Some(_)) => Err(Error::invalid("camera.look_at", "needs camera.eye too")),
            (Some(eye), Some(target)) if eye.distance(target) < 1e-4 => {
                Err(Error::invalid("camera.look_at", "must differ from camera.eye"))
            }
            _ => Ok(()),
        }
    }

    pub(crate) fn has_spheres(&self) -> bool {
        self.rocks.placed.iter().any(|placed| placed.shape == PlacedShape::Sphere)
    }

    /// Advice for when one observer's full radius holds more rocks than the pool.
    pub(crate) fn pool_warning(&self) -> Option<String> {
        let tiers = &self.tiers;
        // A moving observer trails rocks in about half of the hysteresis band.
        let radius = tiers.full_radius + tiers.hysteresis / 2.0;
        let share = match (self.terrain.enabled, self.rocks.ring) {
            (true, _) => PI * (radius / self.world.size).powi(2),
            (false, Some(ring)) => radius * radius / (ring.outer_radius.powi(2) - ring.inner_radius.powi(2)),
            (false, None) => 4.0 / 3.0 * PI * (radius / self.world.size).powi(3),
        };
        let wanted = match self.world.streamed {
            true => PI * radius * radius * self.rocks.per_square_metre,
            false => share.min(1.0) * self.rocks.count as f32,
        } as u32;
        (tiers.pool_size > 0 && wanted > tiers.pool_size).then(|| {
            let suggested = (wanted + wanted / 4).next_multiple_of(64);
            format!("tiers.full_radius ({}) holds about {wanted} rocks, more than tiers.pool_size ({}): try tiers.pool_size = {suggested}", tiers.full_radius, tiers.pool_size)
        })
    }
}
