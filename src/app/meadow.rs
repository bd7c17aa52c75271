//! Grass chunks: entities in the same three tiers as rocks, moved by the same radii.

use glam::{IVec2, Vec2, Vec3, Vec3Swizzles};
use hecs::{Entity, Or, World};
use rustc_hash::FxHashMap;
use tracing::instrument;

use crate::{
    Dormant, Full, Ground, Observer, Pose, Rock, Simplified, Simulation, Velocity,
    render::trail::{CHUNK_SIZE, GrassChunk, PATCHES, Press, RECOVERY_TIME, Trail},
};

/// Ticks between looks at the chunks' tiers, which nothing needs at once.
const TIER_PERIOD: u64 = 4;

#[derive(Clone, Copy)]
enum Change {
    Wake,
    Promote,
    Demote,
    Sleep,
}

enum Chunks {
    /// Of a fixed world, row by row. They span `-half..half` on both axes.
    All { half: i32, rows: Vec<Entity> },
    /// A streamed world has only those about its observers. A dormant chunk holds nothing.
    Near(FxHashMap<IVec2, Entity>),
}

impl Chunks {
    fn get(&self, cell: IVec2) -> Option<Entity> {
        match self {
            &Self::All { half, ref rows } => {
                let place = (cell + half).as_uvec2();
                (place.max_element() < 2 * half as u32).then(|| rows[(place.y * 2 * half as u32 + place.x) as usize])
            }
            Self::Near(chunks) => chunks.get(&cell).copied(),
        }
    }
}

/// The cells that a square about `centre` touches, within `half_size` metres of the origin.
fn cells_about(centre: Vec2, radius: f32, half_size: f32) -> impl Iterator<Item = IVec2> {
    let half = Vec2::splat(half_size);
    let [low, high] =
        [centre - radius, centre + radius].map(|corner| (corner.clamp(-half, half) / CHUNK_SIZE).floor().as_ivec2());
    (low.y..=high.y).flat_map(move |z| (low.x..=high.x).map(move |x| IVec2::new(x, z)))
}

pub(super) struct Meadow {
    chunks: Chunks,
    /// Metres, of the ground.
    half_size: f32,
    /// Each observer's position, full radius and simplified radius.
    observers: Vec<(Vec3, f32, f32)>,
    changes: Vec<(Entity, Change)>,
    pressers: Vec<(u32, Vec3, f32)>,
}

impl Meadow {
    pub fn plant(world: &mut World, ground: &Ground) -> Self {
        let half = (ground.size() / 2.0 / CHUNK_SIZE).ceil() as i32;
        let cells = (0..4 * half * half)
            .map(|index| (GrassChunk(IVec2::new(index % (2 * half), index / (2 * half)) - half), Dormant));
        let chunks = match ground.is_streamed() {
            true => Chunks::Near(FxHashMap::default()),
            false => Chunks::All { half, rows: world.spawn_batch(cells).collect() },
        };
        world.reserve::<(GrassChunk, Full, Trail)>(64);
        world.reserve::<(GrassChunk, Simplified, Trail)>(64);
        Self {
            chunks,
            half_size: ground.size() / 2.0,
            observers: Vec::new(),
            changes: Vec::new(),
            pressers: Vec::new(),
        }
    }

    /// For a shift of the origin.
    pub fn shift(&mut self, world: &mut World, offset: Vec3) {
        let by = (offset.xz() / CHUNK_SIZE).as_ivec2();
        world.query_mut::<&mut GrassChunk>().into_iter().for_each(|chunk| chunk.0 += by);
        if let Chunks::Near(chunks) = &mut self.chunks {
            *chunks = chunks.drain().map(|(cell, entity)| (cell + by, entity)).collect();
        }
    }

    /// The chunks that a square about `centre` touches.
    fn around(&self, centre: Vec2, radius: f32) -> impl Iterator<Item = (IVec2, Entity)> {
        cells_about(centre, radius, self.half_size).filter_map(|cell| Some((cell, self.chunks.get(cell)?)))
    }

    /// In a streamed world, makes the chunks that an observer could wake, and drops the dormant ones that none could.
    fn follow_observers(&mut self, world: &mut World, simulation: &Simulation) {
        let Chunks::Near(chunks) = &mut self.chunks else { return };
        let loaded = simulation.settings().streaming.radius;
        let squares = self.observers.iter().map(|&(position, _, radius)| (position.xz(), radius.min(loaded)));
        for cell in squares.clone().flat_map(|(centre, radius)| cells_about(centre, radius, self.half_size)) {
            chunks.entry(cell).or_insert_with(|| world.spawn((GrassChunk(cell), Dormant)));
        }
        let is_far = |cell: IVec2| {
            squares.clone().all(|(centre, radius)| {
                (cell.as_vec2() * CHUNK_SIZE - centre).abs().max_element() > radius + 2.0 * CHUNK_SIZE
            })
        };
        let dormant = world.query_mut::<&GrassChunk>().with::<&Dormant>().into_iter();
        let far: Vec<_> = dormant.map(|chunk| chunk.0).filter(|&cell| is_far(cell)).collect();
        far.into_iter().filter_map(|cell| chunks.remove(&cell)).for_each(|entity| _ = world.despawn(entity));
    }

    /// The chunks in the Full, Simplified and Dormant tiers.
    pub fn counts(&self, world: &World) -> [usize; 3] {
        let (full, simplified) = (
            world.query::<(&GrassChunk, &Full)>().iter().len(),
            world.query::<(&GrassChunk, &Simplified)>().iter().len(),
        );
        [full, simplified, world.query::<(&GrassChunk, &Dormant)>().iter().len()]
    }

    /// `player` is a centre and a radius; `time` is in seconds.
    #[instrument(skip_all)]
    pub fn update_grass(&mut self, world: &mut World, simulation: &Simulation, player: Option<(Vec3, f32)>, time: f32) {
        if simulation.ticks().is_multiple_of(TIER_PERIOD) {
            let tiers = simulation.settings().tiers;
            self.observers.clear();
            self.observers.extend(world.query_mut::<&Observer>().into_iter().map(|observer| {
                let full = observer.full_radius.unwrap_or(tiers.full_radius);
                (observer.position, full, observer.simplified_radius.unwrap_or(tiers.simplified_radius).max(full))
            }));
            self.follow_observers(world, simulation);
            self.update_tiers(world, simulation, time);
        }
        let moving = world
            .query_mut::<(&Rock, &Pose)>()
            .with::<(&Velocity, &Full)>()
            .into_iter()
            .map(|(rock, pose)| (rock.id(), pose.position, rock.radius()));
        let mut pressers = std::mem::take(&mut self.pressers);
        pressers.extend(moving.chain(player.map(|(centre, radius)| (u32::MAX, centre, radius))));
        pressers.sort_unstable_by_key(|&(id, ..)| id);
        for (_, centre, radius) in pressers.drain(..) {
            // Metres: about the height of the grass.
            if centre.y - radius < simulation.ground_point(centre.x, centre.z).y + 0.4 {
                self.press(world, centre.xz(), radius + 0.15, time);
            }
        }
        self.pressers = pressers;
    }

    fn update_tiers(&mut self, world: &mut World, simulation: &Simulation, time: f32) {
        let hysteresis = simulation.settings().tiers.hysteresis;
        // Metres past the nearest full radius, and past the nearest simplified one.
        let past_radii = |cell: IVec2| {
            let low = cell.as_vec2() * CHUNK_SIZE;
            let past = self.observers.iter().map(|&(position, full, simplified)| {
                let edge = position.xz().clamp(low, low + CHUNK_SIZE);
                position.distance(simulation.ground_point(edge.x, edge.y)) - Vec2::new(full, simplified)
            });
            past.fold(Vec2::MAX, Vec2::min).to_array()
        };
        let mut changes = std::mem::take(&mut self.changes);
        for (entity, chunk, trail, marker) in
            world.query_mut::<(Entity, &GrassChunk, Option<&Trail>, Or<&Full, &Simplified>)>()
        {
            let [past_full, past_simplified] = past_radii(chunk.0);
            let upright = trail.is_none_or(|trail| time - trail.time > RECOVERY_TIME);
            let change = match marker {
                Or::Right(Simplified) if past_full < 0.0 => Change::Promote,
                Or::Right(Simplified) if upright && past_simplified > hysteresis => Change::Sleep,
                Or::Left(Full) if past_full > hysteresis => Change::Demote,
                _ => continue,
            };
            changes.push((entity, change));
        }
        for &(position, _, radius) in &self.observers {
            let in_range = |cell: IVec2| {
                ((cell.as_vec2() + 0.5) * CHUNK_SIZE).distance(position.xz()) < radius + CHUNK_SIZE * 0.71
            };
            let dormant = self
                .around(position.xz(), radius)
                .filter(|&(cell, entity)| in_range(cell) && world.satisfies::<&Dormant>(entity));
            changes.extend(
                dormant.filter(|&(cell, _)| past_radii(cell)[1] < 0.0).map(|(_, entity)| (entity, Change::Wake)),
            );
        }
        // Two observers can ask for the same move; the second finds it done.
        for (entity, change) in changes.drain(..) {
            _ = match change {
                Change::Wake => world.exchange_one::<Dormant, _>(entity, Simplified).is_ok(),
                Change::Promote => world.exchange_one::<Simplified, _>(entity, Full).is_ok(),
                Change::Demote => world.exchange_one::<Full, _>(entity, Simplified).is_ok(),
                Change::Sleep => {
                    // Most chunks have none.
                    let _ = world.remove_one::<Trail>(entity);
                    world.exchange_one::<Simplified, _>(entity, Dormant).is_ok()
                }
            };
        }
        self.changes = changes;
    }

    /// Flattens the grass of Full chunks away from `centre`.
    fn press(&self, world: &mut World, centre: Vec2, radius: f32, time: f32) {
        const PATCH_SIZE: f32 = CHUNK_SIZE / PATCHES as f32;
        for (cell, entity) in self.around(centre, radius) {
            if let Ok(None) = world.query_one_mut::<hecs::With<Option<&Trail>, &Full>>(entity) {
                let _ = world.insert_one(entity, Trail { presses: [Press::default(); _], time });
            }
            let Ok((trail, _)) = world.query_one_mut::<(&mut Trail, &Full)>(entity) else { continue };
            trail.time = time;
            let local = centre - cell.as_vec2() * CHUNK_SIZE;
            let patch = |point: Vec2| (point / PATCH_SIZE).as_ivec2().clamp(IVec2::ZERO, IVec2::splat(PATCHES - 1));
            let (low, high) = (patch(local - radius), patch(local + radius));
            for patch in (low.y..=high.y).flat_map(|z| (low.x..=high.x).map(move |x| IVec2::new(x, z))) {
                let (away, distance) = ((patch.as_vec2() + 0.5) * PATCH_SIZE - local).normalize_and_length();
                let strength = (3.0 * (1.0 - distance / radius)).min(1.0);
                let press = &mut trail.presses[(patch.y * PATCHES + patch.x) as usize];
                let left = press.bend * (1.0 - (time - press.time) / RECOVERY_TIME).max(0.0);
                if strength > left.length() {
                    // Grass that is down keeps the way it first fell.
                    *press = Press { bend: (left * 4.0 + away).normalize_or(away) * strength, time };
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Settings, Shape, Shapes, Tier};

    #[test]
    fn a_chunk_passes_through_all_three_markers_by_its_nearest_edge() {
        let (mut world, ground) = (World::new(), Ground::flat(200.0).unwrap());
        let mut meadow = Meadow::plant(&mut world, &ground);
        let shapes = Shapes::new(vec![Shape::sphere()]).unwrap();
        let simulation = Simulation::new(Settings::default(), Some(ground), shapes).unwrap();
        let (_, chunk) = meadow.around(Vec2::splat(4.0), 0.0).next().unwrap();
        let observer = world.spawn((Observer::at(Vec3::ZERO),));
        use Tier::{Dormant, Full, Simplified};
        let walk = [
            (31, Dormant),
            (29, Simplified),
            (13, Simplified),
            (11, Full),
            (14, Full),
            (16, Simplified),
            (32, Simplified),
            (34, Dormant),
        ];
        for (distance, tier) in walk {
            world.get::<&mut Observer>(observer).unwrap().position = Vec3::new(CHUNK_SIZE + distance as f32, 0.0, 4.0);
            meadow.update_grass(&mut world, &simulation, None, 0.0);
            assert_eq!(Tier::of(&world, chunk), Some(tier), "at {distance} m");
        }
    }
}
