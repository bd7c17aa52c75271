//! Turns a region's record, or what the generator makes of it, into ground and rocks.

use glam::{Quat, Vec2, Vec3, Vec3Swizzles};
use hecs::{Entity, Satisfies, World};
use rustc_hash::FxHashMap;

use super::record::{HeightsRecord, RockRecord, StateRecord, StoredRegion, damaged};
use crate::{
    error::Error,
    landscape::{Appearance, Generation, Ground, Pose, Region, Seed, ShapeId, Tile},
    limits::check,
    physics::{Environment, Velocity},
    sim::{
        Simulation,
        edits::LoadedRocks,
        rock::{Dormant, FIRST_GENERATED, Generated, Motion, Rock, RockState, Tag},
        supports::Bearer,
    },
};

/// A region that is ready to enter the world.
pub(super) struct Arrival {
    pub region: Region,
    /// Of a streamed world.
    tile: Option<Box<Tile>>,
    /// In order of key.
    pub rocks: Vec<Arriving>,
    is_generated: bool,
}

pub(super) struct Arriving {
    key: u64,
    tag: Option<u64>,
    /// It has no id yet.
    rock: Rock,
    appearance: Appearance,
    pose: Pose,
    state: StateRecord,
}

/// The nearest position in a rectangle whose high sides belong to its neighbours. A rock that is rounded about
/// another origin must stay in the region that stores it.
pub(super) fn kept_within([low, high]: [Vec2; 2], position: Vec3) -> Vec3 {
    /// Metres, which f32 resolves anywhere in the window.
    const INSIDE: f32 = 1.0 / 2048.0;
    let Vec2 { x, y: z } = Vec2::select(position.xz().cmplt(high), position.xz().max(low), high - INSIDE);
    Vec3::new(x, position.y, z)
}

impl Arrival {
    /// With positions about the corner of `origin`.
    pub fn generated(region: Region, (tile, seeds): &Generation, origin: Region, environment: &Environment) -> Self {
        let middle = region.bounds(origin)[0] + Region::SIZE / 2.0;
        let grow = |(index, &Seed { pose, radius, shape, appearance })| Arriving {
            key: Generated::key(region, index),
            tag: None,
            rock: Rock::new(0, shape, radius, environment),
            appearance,
            pose: Pose { position: pose.position + Vec3::new(middle.x, 0.0, middle.y), ..pose },
            state: StateRecord::OnGround,
        };
        Self {
            region,
            tile: Some(tile.clone()),
            rocks: seeds.iter().enumerate().map(grow).collect(),
            is_generated: true,
        }
    }

    /// With positions about the corner of `origin`. It refuses values that no simulation could have written.
    pub fn stored(
        region: Region,
        stored: StoredRegion,
        origin: Region,
        environment: &Environment,
    ) -> Result<Self, Error> {
        let in_region = |error: Error| damaged(format_args!("in {region}, {error}"));
        let is_streamed = environment.ground.as_ref().is_some_and(Ground::is_streamed);
        let farthest = if is_streamed { Region::FARTHEST_ORIGIN } else { 1 << 27 };
        let places = stored.rocks.iter().map(|&(origin, _)| origin).chain(stored.ties).flatten();
        places
            .chain([region.x, region.z])
            .try_for_each(|place| check("a region", place, -farthest..=farthest))
            .map_err(in_region)?;
        let tile = match stored.heights {
            HeightsRecord::Tile { heights, dug } if is_streamed => Some(tile_from(heights, dug).map_err(in_region)?),
            HeightsRecord::Unchanged | HeightsRecord::Dug(_) if !is_streamed => None,
            _ => return Err(in_region(Error::invalid("the heights", "are of another kind of ground"))),
        };
        let arriving = |([x, z], record): ([i32; 2], RockRecord)| {
            let mut rock = Arriving::checked(record, environment)?;
            let written_about = Region { x, z };
            if written_about != origin {
                let corner = written_about.bounds(origin)[0];
                rock.pose.position =
                    kept_within(region.bounds(origin), rock.pose.position + Vec3::new(corner.x, 0.0, corner.y));
            }
            Ok(rock)
        };
        let rocks = stored.rocks.into_iter().map(arriving).collect::<Result<_, _>>().map_err(in_region)?;
        Ok(Self { region, tile, rocks, is_generated: false })
    }
}

fn tile_from(heights: Vec<f32>, dug: Vec<u32>) -> Result<Box<Tile>, Error> {
    heights.iter().try_for_each(|&height| check("a height", height, -Ground::MAX_HEIGHT..=Ground::MAX_HEIGHT))?;
    let tile = heights.try_into().ok().zip(dug.try_into().ok()).map(|(heights, dug)| Box::new(Tile { heights, dug }));
    tile.ok_or_else(|| Error::invalid("the heights", "do not fill it"))
}

impl Arriving {
    fn checked(record: RockRecord, environment: &Environment) -> Result<Self, Error> {
        let RockRecord { key, tag, shape: [shape, variant], radius, mass, appearance, position, rotation, state } =
            record;
        let (shape, [red, green, blue, wetness, roughness]) = (ShapeId { shape, variant }, appearance);
        let pose = Pose { position: position.into(), rotation: Quat::from_array(rotation) };
        RockState { mass: Some(mass), pose, velocity: velocity_of(&state), ..RockState::new(Vec3::ZERO, radius) }
            .validate()?;
        environment.shapes.check(shape)?;
        let rock = Rock { mass, ..Rock::new(0, shape, radius, environment) };
        Ok(Self {
            key,
            tag,
            rock,
            appearance: Appearance { colour: [red, green, blue], wetness, roughness },
            pose,
            state,
        })
    }
}

fn velocity_of(state: &StateRecord) -> Option<Velocity> {
    let &StateRecord::Moving { linear, angular } = state else { return None };
    Some(Velocity { linear: linear.into(), angular: angular.into() })
}

impl Simulation {
    /// Regions that are tied to each other must come in one call.
    pub(super) fn unpack(&mut self, world: &mut World, arrivals: Vec<Arrival>) {
        let lies_on_rocks = |rock: &Arriving| matches!(rock.state, StateRecord::OnRocks { .. });
        let needs_keys = arrivals.iter().any(|arrival| arrival.rocks.iter().any(lies_on_rocks));
        let (mut entities, mut supported) = (Vec::new(), Vec::new());
        for Arrival { region, tile, mut rocks, is_generated } in arrivals {
            if tile.is_some() {
                self.swap_tile(region, tile);
            }
            let mut loaded = LoadedRocks::new(is_generated);
            for (entity, rock) in self.admit(world, region, &mut rocks).into_iter().zip(rocks) {
                loaded.add(entity, rock.pose.position, rock.rock.radius);
                entities.extend(needs_keys.then_some((rock.key, entity)));
                match rock.state {
                    StateRecord::OnRocks { and_ground, keys } => supported.push((entity, and_ground, keys)),
                    StateRecord::Unsurveyed => self.unrecorded.rocks.push(entity),
                    StateRecord::OnGround | StateRecord::Moving { .. } => {}
                }
            }
            self.report.open().loaded.extend(&loaded.rocks);
            if !loaded.rocks.is_empty() {
                for members in self.far.members_mut().chain([&mut self.members]) {
                    members.look_again_in(&self.grid, loaded.bounds);
                }
                self.arrivals.loaded.push(loaded);
            }
        }
        self.restore_supports(world, supported, entities);
        self.count(world);
    }

    /// Loads a region's ground or unloads it, and tells the backend and the report.
    pub(super) fn swap_tile(&mut self, region: Region, tile: Option<Box<Tile>>) {
        let Some(ground) = &mut self.environment.ground else { return };
        let is_dug = tile.as_deref().or(ground.tiles().and_then(|tiles| tiles.tile(region))).is_some_and(Tile::is_dug);
        let points = ground.set_tile(region, tile);
        self.report.open().dug.extend(points.clone().filter(|_| is_dug));
        self.for_backend.streamed_ground.extend(points);
    }

    /// Gives each rock an id, an entity and a place in the grid.
    fn admit(&mut self, world: &mut World, region: Region, rocks: &mut [Arriving]) -> Vec<Entity> {
        let mut entities = Vec::with_capacity(rocks.len());
        for &mut Arriving { key, ref mut rock, .. } in &mut *rocks {
            rock.id = if key >= FIRST_GENERATED { self.ids.take_transient() } else { key as u32 };
        }
        let never_rests = self.mutual.is_some();
        let velocity = |rock: &Arriving| velocity_of(&rock.state).or(never_rests.then(Velocity::default));
        let kind = |rock: &Arriving| (velocity(rock).is_some(), rock.key >= FIRST_GENERATED);
        for run in rocks.chunk_by(|a, b| kind(a) == kind(b)) {
            let presence = |rock: &Arriving| self.register.sign_in(rock.pose.position, rock.rock.radius);
            match kind(&run[0]) {
                (false, false) => {
                    entities.extend(world.spawn_batch(
                        run.iter().map(|one| (one.rock, one.appearance, one.pose, presence(one), Dormant)),
                    ))
                }
                (false, true) => {
                    entities.extend(world.spawn_batch(
                        run.iter().map(|one| {
                            (one.rock, one.appearance, one.pose, presence(one), Dormant, Generated(one.key))
                        }),
                    ))
                }
                (true, is_generated) => {
                    for one in run {
                        let entity = self.insert(world, (one.rock, one.appearance, one.pose), velocity(one));
                        is_generated.then(|| world.insert_one(entity, Generated(one.key)));
                        self.regions.journal.patch(region, |patch| patch.removed.push(one.key));
                        entities.push(entity);
                    }
                }
            }
        }
        for (&entity, Arriving { rock, pose, tag, .. }) in entities.iter().zip(&*rocks) {
            tag.map(|tag| world.insert_one(entity, Tag(tag)));
            self.grid.insert(entity, pose.position, rock.radius);
        }
        entities
    }

    /// `supported` has each rock that lies on others, whether it lies on the ground too, and their keys.
    fn restore_supports(
        &mut self,
        world: &mut World,
        supported: Vec<(Entity, bool, Vec<u64>)>,
        entities: Vec<(u64, Entity)>,
    ) {
        let mut wanted: FxHashMap<u64, Option<Entity>> =
            supported.iter().flat_map(|(.., keys)| keys).map(|&key| (key, None)).collect();
        for (key, entity) in entities {
            wanted.entry(key).and_modify(|found| *found = Some(entity));
        }
        let rocks = world.view_mut::<(&Rock, &Pose, Satisfies<&Motion>)>();
        for (entity, and_ground, keys) in supported {
            let bearer = |key: &u64| {
                let under = wanted[key].filter(|&under| under != entity)?;
                let (rock, &pose, is_moving) = rocks.get(under)?;
                Some(if rock.is_anchored {
                    Bearer::Anchored(under)
                } else {
                    Bearer::Rock { rock: under, pose, is_moving }
                })
            };
            let can_rest = rocks.get(entity).is_some_and(|(rock, _, is_moving)| !is_moving && !rock.is_anchored);
            match keys.iter().map(bearer).collect::<Option<Vec<_>>>() {
                _ if !can_rest => {}
                Some(bearers) => self.supports.record(
                    entity,
                    bearers.iter().copied().chain(and_ground.then_some(Bearer::Ground)),
                    None,
                ),
                // A support is in a region beyond the window, or one that the game's generator has changed.
                None => self.unrecorded.rocks.push(entity),
            }
        }
    }
}
