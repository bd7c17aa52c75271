//! Tells the journal which rocks and regions have changed.

use glam::{Vec2, Vec3Swizzles};
use hecs::World;

use super::Regions;
use crate::{
    landscape::{Pose, Region},
    sim::{Simulation, report::Rests},
};

impl Simulation {
    /// The region whose low corner is the origin.
    #[inline]
    pub(super) fn origin_region(&self) -> Region {
        self.environment
            .ground
            .as_ref()
            .and_then(|ground| ground.tiles())
            .map_or(Region::default(), |tiles| tiles.origin)
    }

    /// Enters the rests that have ended or begun in the journal.
    pub(crate) fn follow_rests(&mut self, world: &mut World) {
        let origin = self.origin_region();
        let (Rests { ended, begun }, journal) = (&mut self.report.rests, &mut self.regions.journal);
        if journal.is_kept {
            for &(key, position) in &*ended {
                journal.patch(origin.region_at(position.xz()), |patch| patch.removed.push(key));
            }
            for &rock in &*begun {
                if let Ok(pose) = world.query_one_mut::<&Pose>(rock) {
                    journal.patch(origin.region_at(pose.position.xz()), |patch| patch.arrived.push(rock));
                }
            }
        }
        ended.clear();
        begun.clear();
    }

    /// For new rocks. Those that move need no entry.
    pub(crate) fn note_spawned(&mut self, world: &mut World, first_in_report: usize) {
        if self.regions.journal.is_kept {
            self.report.rests.begun.extend(&self.report.spawned[first_in_report..]);
            self.follow_rests(world);
        }
    }

    /// For a change within a rectangle that no patch can describe.
    pub(crate) fn rewrite_regions(&mut self, [low, high]: [Vec2; 2]) {
        if self.regions.journal.is_kept {
            let origin = self.origin_region();
            let Regions { journal, streamer, .. } = &mut self.regions;
            let regions = origin.region_at(low).through(origin.region_at(high));
            regions
                .filter(|&region| streamer.as_ref().is_none_or(|streamer| streamer.is_loaded(region)))
                .for_each(|region| journal.rewrite(region));
        }
    }
}
