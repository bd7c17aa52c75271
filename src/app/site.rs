//! The ground, shapes and walls of a scene, and the rocks that it starts with.

use std::ops::ControlFlow;

use anyhow::Context;
use glam::{Vec2, Vec3, Vec3Swizzles};
use hecs::World;

use super::{BadInput, assets, refuse_unless_replayed, script::Cue, walls::Walls};
use crate::{
    Error, Ground, Pose, Pour, Raster, RockState, Scatter, ShapeId, Simulation, Stack,
    config::{Config, Placed, PlacedShape, are_alike},
};

/// An empty simulation and its walls. It refuses the sources of rocks that could never work there.
pub(super) fn prepare(config: &Config) -> anyhow::Result<(Simulation, Walls)> {
    let (ground, walls) = (assets::ground(config)?, Walls::new(&config.walls));
    check_pours(config, ground.as_ref(), &walls)?;
    if !config.world.streamed {
        let mut scatter = config.scatter();
        scatter.keep_clear =
            config.rocks.placed.iter().map(|placed| (placed.position.as_vec3(), placed.radius())).collect();
        scatter.validate_room(ground.as_ref()).map_err(|error| blame_placed(config, error))?;
    }
    Ok((Simulation::new(config.settings(), ground, assets::shapes(config)?)?, walls))
}

fn check_pours(config: &Config, ground: Option<&Ground>, walls: &Walls) -> Result<(), BadInput> {
    // The craters may open a pour later. This is the most that they could lower the ground.
    let dug = |at: Vec3| -> f32 {
        let near = config
            .craters
            .iter()
            .filter(|crater| crater.position.as_vec2().distance(Vec2::new(at.x, at.z)) < crater.radius);
        near.map(|crater| crater.depth.max(0.0)).sum()
    };
    for (index, pour) in config.pours.iter().enumerate().filter(|(_, pour)| pour.count > 0) {
        let radius = pour.radius_range.unwrap_or(config.rocks.radius_range)[0];
        let places: Vec<Vec3> = places(pour, ground.map(|_| config.world.size)).collect();
        let is_above_ground =
            |at: &Vec3| ground.is_none_or(|ground| height_in_world(ground, *at) < at.y - radius + dug(*at));
        let above_ground: Vec<Vec3> = places.iter().copied().filter(is_above_ground).collect();
        let fault = if places.is_empty() {
            format!("is outside the world, which is {} m a side", config.world.size)
        } else if above_ground.is_empty() {
            let height = ground.map_or(0.0, |ground| height_in_world(ground, pour.position));
            format!("leaves no room above the ground, which is at y = {height:.1} there")
        } else if above_ground.iter().all(|&centre| walls.touch(centre, radius)) {
            "leaves no room outside the walls".into()
        } else {
            continue;
        };
        let message = format!("pours[{index}].position ({}) {fault}, so the pour could never start", pour.position);
        refuse_unless_replayed(config, message)?;
    }
    Ok(())
}

/// Of a new ground, whose origin is still the world's centre.
fn height_in_world(ground: &Ground, at: Vec3) -> f32 {
    let nearest = ((at.xz() + ground.size() / 2.0) / Ground::CELL_SIZE).round().as_ivec2();
    if ground.is_streamed() { ground.distant_point(nearest).0 } else { ground.height(at.x, at.z) }
}

/// Spawns the placed rocks, the stacks and the brick walls among `cues`. Stacks keep out of the walls.
pub(super) fn spawn(
    simulation: &mut Simulation,
    world: &mut World,
    walls: &Walls,
    config: &Config,
    cues: &[Cue],
) -> anyhow::Result<()> {
    if cues.is_empty() {
        return Ok(());
    }
    let (origin, boxes) = (simulation.origin(), config.box_shapes());
    let first_box = simulation.environment().shapes.as_slice().len() - boxes.len();
    let shape = |index: usize| ShapeId { shape: index as u8, variant: 0 };
    let box_of = |size: Vec3| shape(first_box + boxes.iter().take_while(|&&known| !are_alike(known, size)).count());
    let place = |placed: &Placed| {
        let mut rock = placed.state(origin);
        rock.pose.position = within_edge(simulation, rock.pose.position);
        rock.shape = (placed.shape == PlacedShape::Sphere).then(|| shape(first_box - 1)).or(placed.size.map(box_of));
        rock
    };
    let placed =
        cues.iter().filter_map(|&cue| if let Cue::Placed(index) = cue { config.rocks.placed.get(index) } else { None });
    spawn_in_clearing(simulation, world, &placed.map(place).collect::<Vec<_>>())?;
    for index in cues.iter().filter_map(|&cue| if let Cue::Stack(index) = cue { Some(index) } else { None }) {
        let stack = Stack { position: config.stacks[index].position - origin.xz().as_vec2(), ..config.stacks[index] };
        let rocks =
            stack.rocks_outside(simulation, index, |centre, radius| walls.touch(centre + origin.as_vec3(), radius));
        let rocks = rocks.context(BadInput(format!("stacks[{index}] finds no room outside the walls")))?;
        spawn_in_clearing(simulation, world, &rocks)?;
    }
    for index in cues.iter().filter_map(|&cue| if let Cue::BrickWall(index) = cue { Some(index) } else { None }) {
        let bricks = config.brick_walls[index].rocks(origin, box_of, |x, z| simulation.ground_point(x, z).y);
        spawn_in_clearing(simulation, world, &bricks)?;
    }
    Ok(())
}

/// A fixed world's scatter comes later, and keeps clear of these rocks. A streamed world's must make way for them.
fn spawn_in_clearing(simulation: &mut Simulation, world: &mut World, rocks: &[RockState]) -> Result<(), Error> {
    if rocks.is_empty() {
        return Ok(());
    }
    simulation.spawn_all(world, rocks)?;
    if simulation.environment().ground.as_ref().is_some_and(Ground::is_streamed) {
        let largest = simulation.settings().streaming.radius_range[1];
        for &RockState { pose: Pose { position, .. }, radius, .. } in rocks {
            for other in simulation.rocks_within(world, position, radius + largest) {
                let generated = RockState::of(world, other).ok().filter(|other| other.id.is_none());
                if generated.is_some_and(|other| other.pose.position.distance(position) < other.radius + radius) {
                    simulation.despawn(world, other)?;
                }
            }
        }
    }
    Ok(())
}

/// Strews a fixed world's rocks by the mask, and outside the walls.
pub(super) fn scatter(
    simulation: &mut Simulation,
    world: &mut World,
    walls: &Walls,
    scatter: &Scatter,
    config: &Config,
    progress: &dyn Fn(f32) -> ControlFlow<()>,
) -> anyhow::Result<()> {
    let mask = assets::mask(config)?;
    let extent = Vec2::splat(config.world.size);
    let mask = mask.as_ref().map(|grid| Raster::new(grid.columns, &grid.values, extent)).transpose()?;
    let has_walls = !config.walls.is_empty() && scatter.ring.is_none();
    let density = |centre: Vec3, radius: f32| match &mask {
        _ if has_walls && walls.touch(centre, radius) => 0.0,
        Some(mask) => mask.sample(centre.x, centre.z),
        None => 1.0,
    };
    let density = (mask.is_some() || has_walls).then_some(&density as _);
    Ok(simulation
        .scatter_with_progress(world, scatter, density, progress)
        .map_err(|error| blame_placed(config, error))?)
}

/// A scatter that finds no room beside a placed rock half as wide as the world is that rock's fault.
fn blame_placed(config: &Config, error: Error) -> Error {
    let radii = config.rocks.placed.iter().map(Placed::radius).enumerate();
    match (radii.max_by(|a, b| a.1.total_cmp(&b.1)), &error) {
        (Some((index, radius)), Error::Invalid { key, .. })
            if key == "rocks.count" && radius > config.world.size / 4.0 =>
        {
            let count = config.rocks.count;
            let problem =
                format!("({radius}) leaves no room for rocks.count ({count}): lower either, or raise world.size");
            Error::invalid(&format!("rocks.placed[{index}].radius"), problem)
        }
        _ => error,
    }
}

/// The nearest point at which the library takes a rock.
pub(super) fn within_edge(simulation: &Simulation, position: Vec3) -> Vec3 {
    simulation.environment().ground.as_ref().map_or(position, |ground| ground.clamp(position, 0.0))
}

/// A fine lattice over the part of a pour's disc that is within a world of this size.
fn places(pour: &Pour, world_size: Option<f32>) -> impl Iterator<Item = Vec3> {
    const STEPS: usize = 64;
    let (centre, half) = (Vec2::new(pour.position.x, pour.position.z), world_size.unwrap_or(f32::MAX) / 2.0);
    let [low, high] = [-pour.radius, pour.radius].map(|by| (centre + by).clamp(Vec2::splat(-half), Vec2::splat(half)));
    let shares = (0..=STEPS).flat_map(|x| (0..=STEPS).map(move |z| Vec2::new(x as f32, z as f32) / STEPS as f32));
    let places = shares.map(move |share| low + (high - low) * share);
    places.filter(move |place| place.distance(centre) <= pour.radius).map(|at| Vec3::new(at.x, pour.position.y, at.y))
}
