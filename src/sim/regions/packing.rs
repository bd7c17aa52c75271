//! Turns loaded regions into records. It changes nothing, so a run is the same whether or not it is saved.

use glam::{Vec2, Vec3, Vec3Swizzles};
use hecs::{Entity, Satisfies, View, World};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    journal::Patch,
    record::{HeightsRecord, RegionRecord, RockRecord, StateRecord, encode},
};
use crate::{
    landscape::{Appearance, Ground, GroundRegion, Pose, Region},
    physics::Velocity,
    sim::{
        Simulation,
        grid::Grid,
        rock::{Generated, Motion, Rock, Tag, key_of},
        supports::{Support, Supports},
    },
};

type Parts<'a> = (&'a Rock, &'a Appearance, &'a Pose, Option<&'a Generated>, Option<&'a Tag>, Satisfies<&'a Motion>);

pub(super) struct Packer<'a> {
    rocks: View<'a, Parts<'static>>,
    grid: &'a Grid,
    supports: &'a Supports,
    ground: Option<&'a Ground>,
    origin: Region,
    /// The rocks that move, as they will be once their own step or start has been taken.
    pub moving: FxHashMap<Region, Vec<(Entity, Pose, Velocity)>>,
    /// Those of them that still rest, and wait for their start.
    waiting: FxHashSet<Entity>,
    /// Resting rocks whose supports have yet to be found.
    unsurveyed: FxHashSet<Entity>,
}

impl Simulation {
    pub(super) fn packer<'a>(&'a self, world: &'a mut World) -> Packer<'a> {
        let (origin, mut moving) = (self.origin_region(), FxHashMap::<_, Vec<_>>::default());
        let mut add = |entity, pose: Pose, velocity| {
            moving.entry(origin.region_at(pose.position.xz())).or_default().push((entity, pose, velocity));
        };
        let mut kicks = self.far.waiting_kicks();
        for (entity, rock, pose, velocity, motion) in world.query_mut::<(Entity, &Rock, &Pose, &Velocity, &Motion)>() {
            let (pose, velocity) = self.far.after_step_under_way(rock, *pose, *velocity, motion, &self.environment);
            add(entity, pose, velocity.plus(Velocity::linear(kicks.remove(&entity).unwrap_or_default())));
        }
        for (&entity, &kick) in &kicks {
            world
                .query_one_mut::<&Pose>(entity)
                .into_iter()
                .for_each(|&pose| add(entity, pose, Velocity::linear(kick)));
        }
        Packer {
            rocks: world.view_mut(),
            grid: &self.grid,
            supports: &self.supports,
            ground: self.environment.ground.as_ref(),
            origin,
            moving,
            waiting: kicks.into_keys().collect(),
            unsurveyed: self.unrecorded.rocks.iter().copied().collect(),
        }
    }
}

/// The rocks that may have their centres in a region.
pub(super) fn near_region(grid: &Grid, [low, high]: [Vec2; 2], visit: impl FnMut(Entity)) {
    let corner = |point: Vec2, y: f32| Vec3::new(point.x, y, point.y);
    grid.centred_in_box([corner(low, f32::MIN), corner(high.map(f32::next_down), f32::MAX)], visit);
}

impl Packer<'_> {
    /// `None` for a rock that is gone, or that counts as moving.
    fn resting_region(&self, entity: Entity) -> Option<Region> {
        let (_, _, pose, .., is_moving) = self.rocks.get(entity)?;
        (!is_moving && !self.waiting.contains(&entity)).then(|| self.origin.region_at(pose.position.xz()))
    }

    pub fn key(&self, entity: Entity) -> Option<u64> {
        self.rocks.get(entity).map(|(rock, _, _, generated, ..)| key_of(rock, generated))
    }

    /// The regions that hold a resting rock. It visits every rock.
    pub fn occupied(&self) -> FxHashSet<Region> {
        let mut regions = FxHashSet::default();
        self.grid.centred_in_box([Vec3::MIN, Vec3::MAX], |entity| regions.extend(self.resting_region(entity)));
        regions
    }

    /// The resting rocks of each of these regions.
    pub fn resting_in(&self, regions: impl Iterator<Item = Region>) -> FxHashMap<Region, Vec<Entity>> {
        let mut found: FxHashMap<_, _> = regions.map(|region| (region, Vec::new())).collect();
        if self.ground.is_some() {
            for (&region, rocks) in &mut found {
                near_region(self.grid, region.bounds(self.origin), |entity| {
                    rocks.extend((self.resting_region(entity) == Some(region)).then_some(entity));
                });
            }
        } else if !found.is_empty() {
            // In open space the grid has no columns, so one visit to every rock is the quicker way.
            self.grid.centred_in_box([Vec3::MIN, Vec3::MAX], |entity| {
                if let Some(rocks) = self.resting_region(entity).and_then(|region| found.get_mut(&region)) {
                    rocks.push(entity);
                }
            });
        }
        found
    }

    /// `resting` is from [`resting_in`](Self::resting_in).
    pub fn whole(&self, region: Region, resting: &[Entity]) -> Vec<u8> {
        self.frame(region, self.heights(region), Vec::new(), resting)
    }

    pub fn patch(&self, region: Region, Patch { mut removed, mut arrived }: Patch) -> Vec<u8> {
        removed.sort_unstable();
        removed.dedup();
        arrived.sort_unstable();
        arrived.dedup();
        arrived.retain(|&entity| self.resting_region(entity) == Some(region));
        self.frame(region, HeightsRecord::Unchanged, removed, &arrived)
    }

    fn frame(&self, region: Region, heights: HeightsRecord, removed: Vec<u64>, resting: &[Entity]) -> Vec<u8> {
        let mut ties = Vec::new();
        let resting = resting.iter().filter_map(|&entity| self.rock(entity, None, self.rest_of(entity, &mut ties)));
        let moving = self.moving.get(&region).into_iter().flatten().filter_map(|&(entity, pose, velocity)| {
            self.rock(
                entity,
                Some(pose),
                StateRecord::Moving { linear: velocity.linear.into(), angular: velocity.angular.into() },
            )
        });
        let mut rocks: Vec<_> = resting.chain(moving).collect();
        rocks.sort_unstable_by_key(|rock| rock.key);
        ties.sort_unstable();
        ties.dedup();
        let ties = ties.into_iter().filter(|&other| other != region).map(|other| [other.x, other.z]).collect();
        let [region, origin] = [region, self.origin].map(|region| [region.x, region.z]);
        encode(&RegionRecord { region, origin, heights, ties, removed, rocks })
    }

    fn rock(&self, entity: Entity, pose: Option<Pose>, state: StateRecord) -> Option<RockRecord> {
        let (rock, &Appearance { colour: [red, green, blue], wetness, roughness }, &now, generated, tag, _) =
            self.rocks.get(entity)?;
        let Pose { position, rotation } = pose.unwrap_or(now);
        Some(RockRecord {
            key: key_of(rock, generated),
            tag: tag.map(|tag| tag.0),
            shape: [rock.shape.shape, rock.shape.variant],
            radius: rock.radius,
            mass: rock.mass,
            appearance: [red, green, blue, wetness, roughness],
            position: position.into(),
            rotation: rotation.into(),
            state,
        })
    }

    /// It adds the regions of the rocks under it to `ties`.
    fn rest_of(&self, entity: Entity, ties: &mut Vec<Region>) -> StateRecord {
        let (mut and_ground, mut keys, mut is_known) = (false, Vec::new(), !self.unsurveyed.contains(&entity));
        for support in self.supports.supports_of(entity) {
            match support {
                Support::Ground => and_ground = true,
                Support::Collider(_) => is_known = false,
                Support::Rock(under) => {
                    keys.extend(self.key(under));
                    ties.extend(
                        self.rocks.get(under).map(|(_, _, pose, ..)| self.origin.region_at(pose.position.xz())),
                    );
                }
            }
        }
        keys.sort_unstable();
        match is_known {
            false => StateRecord::Unsurveyed,
            true if keys.is_empty() => StateRecord::OnGround,
            true => StateRecord::OnRocks { and_ground, keys },
        }
    }

    fn heights(&self, region: Region) -> HeightsRecord {
        let Some(ground) = self.ground else { return HeightsRecord::Unchanged };
        if let Some(tile) = ground.tiles().and_then(|tiles| tiles.tile(region)) {
            return HeightsRecord::Tile { heights: tile.heights.into(), dug: tile.dug.into() };
        }
        let [low, high] = region.bounds(self.origin);
        let around = |low: f32, high: f32| ground.lattice().locate(low).0..ground.lattice().locate(high).0 + 2;
        let points = GroundRegion { columns: around(low.x, high.x), rows: around(low.y, high.y) }
            .widened(ground.points())
            .points();
        let dug = points.filter_map(|(column, row)| {
            let index = row * ground.points() + column;
            let is_its = ground.is_dug(index) && self.origin.region_at(ground.point(column, row)) == region;
            is_its.then(|| (index as u32, ground.height_at(column, row)))
        });
        HeightsRecord::Dug(dug.collect())
    }
}
