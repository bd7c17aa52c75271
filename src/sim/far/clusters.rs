//! Joins the patches of moving rocks that can reach each other into clusters.

use glam::{IVec3, Vec3};
use hecs::{Entity, Without, World};
use rustc_hash::FxHashMap;

use super::footprint::{Footprint, Patch, zone_of};
use crate::{
    landscape::Pose,
    physics::Visitor,
    sim::rock::{GroupId, Motion, Rock, Slowed},
};

/// A patch, and its place in the forest of union-find.
#[derive(Clone, Copy)]
pub(super) struct Piece {
    pub patch: Patch,
    /// `None` for a visitor or a pin, which has no rocks and makes its cluster near.
    pub source: Option<(GroupId, IVec3)>,
    pub parent: usize,
}

#[derive(Clone, Copy)]
pub(super) struct Cluster {
    pub is_near: bool,
    /// Metres from the nearest observer.
    pub distance: f32,
    pub rocks: usize,
    /// The group that is to step it, and that group's number of rocks.
    pub owner: (usize, GroupId),
}

/// Scratch.
#[derive(Default)]
pub(super) struct Regroup {
    pub near: Footprint,
    pub visitors: Vec<Visitor>,
    /// The places of rocks that must be near, whatever their distance.
    pub live_points: Vec<Vec3>,
    pub pieces: Vec<Piece>,
    /// By the piece that is its root.
    pub clusters: Vec<Cluster>,
    /// The zones whose near rocks go to a group.
    pub leaving: FxHashMap<IVec3, GroupId>,
    /// Those rocks, by id.
    pub to_slow: Vec<(u32, Entity, GroupId)>,
    /// Those of one patch, by id.
    pub rocks: Vec<(u32, Entity)>,
}

impl Regroup {
    pub fn root(&mut self, mut index: usize) -> usize {
        while self.pieces[index].parent != index {
            self.pieces[index].parent = self.pieces[self.pieces[index].parent].parent;
            index = self.pieces[index].parent;
        }
        index
    }

    /// By sweep and prune. Each piece's parent is then its root.
    pub fn join_overlapping(&mut self) {
        let name = |piece: &Piece| piece.source.map(|(group, zone)| (group, zone.to_array()));
        self.pieces
            .sort_unstable_by(|a, b| a.patch.bounds.low.x.total_cmp(&b.patch.bounds.low.x).then(name(a).cmp(&name(b))));
        (0..).zip(&mut self.pieces).for_each(|(index, piece)| piece.parent = index);
        for first in 0..self.pieces.len() {
            let bounds = self.pieces[first].patch.bounds;
            for second in first + 1..self.pieces.len() {
                let theirs = self.pieces[second].patch.bounds;
                if theirs.low.x > bounds.high.x {
                    break;
                } else if bounds.overlaps(theirs) {
                    let roots = [self.root(first), self.root(second)];
                    self.pieces[roots[0].max(roots[1])].parent = roots[0].min(roots[1]);
                }
            }
        }
        (0..self.pieces.len()).for_each(|index| self.pieces[index].parent = self.root(index));
    }

    pub fn list_near_rocks_to_slow(&mut self, world: &mut World) {
        let Self { pieces, clusters, leaving, to_slow, .. } = self;
        leaving.clear();
        for piece in &*pieces {
            if let (Some((GroupId::NEAR, zone)), owner) = (piece.source, clusters[piece.parent].owner.1)
                && owner != GroupId::NEAR
            {
                leaving.insert(zone, owner);
            }
        }
        to_slow.clear();
        if !leaving.is_empty() {
            let near = world.query_mut::<Without<(Entity, &Rock, &Pose), &Slowed>>().with::<&Motion>().into_iter();
            let owner = |pose: &Pose| leaving.get(&zone_of(pose.position)).copied();
            to_slow.extend(near.filter_map(|(entity, rock, pose)| Some((rock.id, entity, owner(pose)?))));
            to_slow.sort_unstable();
        }
    }
}
