//! The ground, shapes and walls of a scene, and the rocks that it starts with.

use std::ops::ControlFlow;

use anyhow::Context;
use glam::{Vec2, Vec3};
use hecs::World;

use super::{BadInput, assets, refuse_unless_replayed, walls::Walls};
use crate::{
    Error, Ground, Pose, RockState, Scatter, ShapeId, Simulation,
    config::{Config, Placed, PlacedShape},
    landscape::{Density, Disc, Raster},
};

/// An empty simulation and its walls. It refuses the sources of rocks that could never work there.
pub(super) fn prepare(config: &Config) -> anyhow::Result<(Simulation, Walls)> {
    let (ground, walls) = (assets::ground(config)?, Walls::new(&config.walls));
    check_pours(config, ground.as_ref(), &walls)?;
    let placed = config.rocks.placed.iter().map(|placed| Disc { centre: placed.position, radius: placed.radius });
    if let Some((index, disc)) = config.scatter().crowded_out_by(ground.as_ref(), placed) {
        let (radius, count) = (disc.radius, config.rocks.count);
        let problem = format!("({radius}) leaves no room for rocks.count ({count}): lower either, or raise world.size");
        return Err(Error::invalid(&format!("rocks.placed[{index}].radius"), problem).into());
    }
    Ok((Simulation::new(config.settings(), ground, assets::shapes(config)?)?, walls))
}

fn check_pours(config: &Config, ground: Option<&Ground>, walls: &Walls) -> Result<(), BadInput> {
    // The craters may open a pour later. This is the most that they could lower the ground.
    let dug = |at: Vec3| -> f32 {
        let near =
            config.craters.iter().filter(|crater| crater.position.distance(Vec2::new(at.x, at.z)) < crater.radius);
        near.map(|crater| crater.depth.max(0.0)).sum()
    };
    for (index, pour) in config.pours.iter().enumerate().filter(|(_, pour)| pour.count > 0) {
        let radius = pour.radius_range.unwrap_or(config.rocks.radius_range)[0];
        let places: Vec<Vec3> = pour.places(ground.map(Ground::size)).collect();
        let is_above_ground =
            |at: &Vec3| ground.is_none_or(|ground| ground.is_below(at.with_y(at.y - radius + dug(*at))));
        let above_ground: Vec<Vec3> = places.iter().copied().filter(is_above_ground).collect();
        let fault = if places.is_empty() {
            format!("is outside the world, which is {} m a side", config.world.size)
        } else if above_ground.is_empty() {
            let height = ground.map_or(0.0, |ground| ground.height(pour.position.x, pour.position.z));
            format!("leaves no room above the ground, which is at y = {height:.1} there")
        } else if above_ground.iter().all(|&centre| walls.touch(Disc { centre, radius })) {
            "leaves no room outside the walls".into()
        } else {
            continue;
        };
        let message = format!("pours[{index}].position ({}) {fault}, so the pour could never start", pour.position);
        refuse_unless_replayed(config, message)?;
    }
    Ok(())
}

/// Spawns the placed rocks and the stacks, and strews the rest by the mask. All keep out of the walls.
pub(super) fn populate(
    simulation: &mut Simulation,
    world: &mut World,
    walls: &Walls,
    scatter: &Scatter,
    config: &Config,
    progress: &dyn Fn(f32) -> ControlFlow<()>,
) -> anyhow::Result<()> {
    let sphere = ShapeId { shape: simulation.environment().shapes.as_slice().len() as u8 - 1, variant: 0 };
    let place = |placed: &Placed| RockState {
        shape: (placed.shape == PlacedShape::Sphere).then_some(sphere),
        pose: Pose::at(within_edge(simulation, placed.position)),
        ..placed.state()
    };
    let placed: Vec<_> = config.rocks.placed.iter().map(place).collect();
    simulation.spawn_all(world, &placed)?;
    for (index, stack) in config.stacks.iter().enumerate() {
        let rocks = stack.rocks_outside(simulation, index, |centre, radius| walls.touch(Disc { centre, radius }));
        let rocks = rocks.context(BadInput(format!("stacks[{index}] finds no room outside the walls")))?;
        simulation.spawn_all(world, &rocks)?;
    }

    let mask = assets::mask(config)?;
    let extent = Vec2::splat(config.world.size);
    let mask = mask.as_ref().map(|grid| Raster::new(grid.columns, &grid.values, extent)).transpose()?;
    let has_walls = !config.walls.is_empty() && scatter.ring.is_none();
    let density = |disc: Disc| match &mask {
        _ if has_walls && walls.touch(disc) => 0.0,
        Some(mask) => mask.sample(disc.centre.x, disc.centre.z),
        None => 1.0,
    };
    let density = (mask.is_some() || has_walls).then_some::<Density>(&density);
    Ok(simulation.scatter_with_progress(world, scatter, density, progress)?)
}

/// The nearest point at which the library takes a rock.
pub(super) fn within_edge(simulation: &Simulation, position: Vec3) -> Vec3 {
    let half = simulation.environment().ground.as_ref().map_or(f32::INFINITY, |ground| ground.size() / 2.0);
    let corner = Vec3::new(half, f32::INFINITY, half);
    position.clamp(-corner, corner)
}
