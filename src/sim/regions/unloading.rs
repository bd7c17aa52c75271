//! Takes regions out of a streamed world, and keeps those that have changed.

use glam::Vec3Swizzles;
use hecs::{Entity, World};

use super::{Shelved, packing::near_region};
use crate::{
    landscape::{Pose, Region},
    sim::{
        Simulation,
        rock::{Ids, Motion, Presence, Rock},
    },
};

impl Simulation {
    fn rocks_in(&self, world: &mut World, region: Region) -> Vec<Entity> {
        let (origin, poses, mut rocks) = (self.origin_region(), world.view_mut::<&Pose>(), Vec::new());
        near_region(&self.grid, region.bounds(origin), |entity| {
            rocks.extend(
                poses.get(entity).filter(|pose| origin.region_at(pose.position.xz()) == region).map(|_| entity),
            );
        });
        rocks
    }

    /// A loaded region and the loaded ones that it is tied to, each with its rocks.
    pub(super) fn with_tied(&mut self, world: &mut World, first: Region) -> Vec<(Region, Vec<Entity>)> {
        let (origin, mut regions, mut found) = (self.origin_region(), vec![first], Vec::new());
        while let Some(&region) = regions.get(found.len()) {
            let rocks = self.rocks_in(world, region);
            for touching in rocks.iter().flat_map(|&rock| self.supports.rocks_touching(rock)) {
                let other = world.query_one_mut::<&Pose>(touching).map(|pose| origin.region_at(pose.position.xz()));
                other.into_iter().filter(|&other| other != region).for_each(|other| self.regions.tie(region, other));
            }
            found.push((region, rocks));
            self.regions.add_tied(&mut regions, |other| {
                self.regions.streamer.as_ref().is_some_and(|streamer| streamer.is_loaded(other))
            });
        }
        found
    }

    /// `regions` are from [`with_tied`](Self::with_tied). None of their rocks may be in a far group.
    pub(super) fn unload(&mut self, world: &mut World, regions: Vec<(Region, Vec<Entity>)>) {
        self.follow_rests(world);
        let mut changed = Vec::new();
        for (region, rocks) in &regions {
            // If the save that is under way fails, the store will lack what it holds.
            let is_in_doubt = self.regions.writing.as_ref().is_some_and(|writing| writing.regions.contains_key(region));
            let has_motion = || rocks.iter().any(|&rock| world.satisfies::<&Motion>(rock));
            if self.regions.journal.changes.remove(region).is_some() || is_in_doubt || has_motion() {
                changed.push(*region);
            }
        }
        if !changed.is_empty() {
            let packer = self.packer(world);
            let pack = |(region, resting): (Region, Vec<Entity>)| {
                (region, Shelved { bytes: packer.whole(region, &resting), is_being_written: false })
            };
            let packed: Vec<_> = packer.resting_in(changed.into_iter()).into_iter().map(pack).collect();
            drop(packer);
            self.regions.shelf.extend(packed);
        }
        for (region, rocks) in regions {
            rocks.into_iter().for_each(|rock| self.evict(world, rock));
            self.swap_tile(region, None);
            self.regions.streamer.iter_mut().for_each(|streamer| streamer.note_unloaded(region));
        }
        self.count(world);
    }

    /// As a despawn, but nothing wakes, and an id that lasts stays taken.
    fn evict(&mut self, world: &mut World, entity: Entity) {
        let Ok((&rock, pose, motion, presence)) =
            world.query_one_mut::<(&Rock, &Pose, Option<&Motion>, &mut Presence)>(entity)
        else {
            return;
        };
        presence.sign_out();
        self.grid.remove(entity, motion.map_or(self.grid.key(pose.position, rock.radius), |motion| motion.cell));
        _ = world.despawn(entity);
        if rock.id >= Ids::FIRST_TRANSIENT {
            self.ids.free(rock.id);
        }
        self.far.note_departure(entity);
        self.members.remove(entity);
        self.supports.forget(entity);
        self.tiers.holdings.forget(entity);
        self.report.open().unloaded.push(entity);
    }
}
