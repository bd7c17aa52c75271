use std::{collections::HashMap, fmt};

use rockfield::{
    Pose, RockState, Shapes,
    glam::{IVec3, Vec3},
    rapier3d::{
        parry::{query::details::contact_support_map_support_map, shape::SupportMap},
        prelude::Pose as Isometry,
    },
};

use super::Workload;

/// In metres.
#[derive(Clone, Copy, Debug)]
pub struct Heap {
    /// The mean of the ten highest centres.
    pub top: f32,
    /// From the axis, to hold 90% of the centres.
    pub radius: f32,
    /// Of the pairs that overlap at all or are within 1 cm: the 99th percentile, and the deepest.
    pub overlap: f32,
    pub deepest: f32,
}

struct Corners<'a>(&'a [Vec3], f32);

impl SupportMap for Corners<'_> {
    fn local_support_point(&self, direction: Vec3) -> Vec3 {
        let farthest = self.0.iter().max_by(|a, b| a.dot(direction).total_cmp(&b.dot(direction)));
        farthest.copied().unwrap_or(direction.normalize_or(Vec3::Y)) * self.1
    }
}

/// Metres between two rocks by parry, if at most `within`, and the direction from the first to the second.
pub fn gap(shapes: &Shapes, first: &RockState, second: &RockState, within: f32) -> Option<(f32, Vec3)> {
    if first.pose.position.distance(second.pose.position) > first.radius + second.radius + within {
        return None;
    }
    let [(here, ours), (there, theirs)] = [first, second].map(|rock| {
        let corners = Corners(&shapes.hull(rock.shape.unwrap()).mesh().positions, rock.radius);
        (Isometry::from_parts(rock.pose.position, rock.pose.rotation), corners)
    });
    let contact = contact_support_map_support_map(&here.inv_mul(&there), &ours, &theirs, within)?;
    // Now and then parry finds centimetres of overlap between hulls that only touch.
    if contact.dist < -0.05 * first.radius.min(second.radius) {
        return Some(least_overlap(shapes, [first, second]));
    }
    Some((contact.dist, first.pose.rotation * contact.normal1))
}

/// As [`gap`] for two hulls that overlap, exactly and slowly: it tries every face and every pair of edges.
fn least_overlap(shapes: &Shapes, rocks: [&RockState; 2]) -> (f32, Vec3) {
    let (mut axes, mut corners, mut edges) = (Vec::new(), [Vec::new(), Vec::new()], [Vec::new(), Vec::new()]);
    for ((rock, corners), edges) in rocks.iter().zip(&mut corners).zip(&mut edges) {
        let (mesh, centre) = (shapes.hull(rock.shape.unwrap()).mesh(), rock.pose.position - rocks[0].pose.position);
        corners.extend(mesh.positions.iter().map(|&corner| centre + rock.pose.rotation * corner * rock.radius));
        for &[a, b, c] in mesh.indices.as_chunks::<3>().0 {
            let edge = |(from, to): (u32, u32)| corners[to as usize] - corners[from as usize];
            axes.push(edge((a, b)).cross(edge((a, c))));
            edges.extend([(a, b), (b, c), (c, a)].into_iter().filter(|(from, to)| from < to).map(edge));
        }
    }
    axes.extend(edges[0].iter().flat_map(|ours| edges[1].iter().map(|&theirs| ours.cross(theirs))));
    let reach = |side: usize, axis: Vec3| corners[side].iter().map(|corner| corner.dot(axis)).fold(f32::MIN, f32::max);
    let axes = axes.into_iter().filter_map(Vec3::try_normalize).flat_map(|axis| [axis, -axis]);
    axes.map(|axis| (-reach(1, -axis) - reach(0, axis), axis)).max_by(|a, b| a.0.total_cmp(&b.0)).unwrap()
}

/// How deep each touching pair overlaps, least first.
pub fn overlaps(shapes: &Shapes, rocks: &[RockState]) -> Vec<f32> {
    let size = rocks.iter().map(|rock| rock.radius * 2.0 + 0.01).fold(0.0, f32::max);
    let (mut cells, mut depths) = (HashMap::<IVec3, Vec<&RockState>>::new(), Vec::new());
    for rock in rocks {
        let cell = (rock.pose.position / size).floor().as_ivec3();
        let around =
            (0..27).filter_map(|index| cells.get(&(cell + IVec3::new(index % 3, index / 3 % 3, index / 9) - 1)));
        depths.extend(around.flatten().filter_map(|other| gap(shapes, rock, other, 0.01)).map(|(gap, _)| -gap));
        cells.entry(cell).or_default().push(rock);
    }
    depths.sort_by(f32::total_cmp);
    depths
}

impl Heap {
    pub fn measure(workload: &Workload, poses: &[Pose]) -> Self {
        let sorted = |value: fn(Vec3) -> f32| {
            let mut values: Vec<f32> = poses.iter().map(|pose| value(pose.position)).collect();
            values.sort_by(f32::total_cmp);
            values
        };
        let mut rocks: Vec<RockState> = workload.rocks().copied().collect();
        assert_eq!(rocks.len(), poses.len());
        rocks.iter_mut().zip(poses).for_each(|(rock, &pose)| rock.pose = pose);
        let depths = overlaps(&workload.empty.environment().shapes, &rocks);
        Self {
            top: sorted(|centre| centre.y).iter().rev().take(10).sum::<f32>() / 10.0,
            radius: sorted(|centre| centre.x.hypot(centre.z))[poses.len() * 9 / 10],
            overlap: depths[depths.len() * 99 / 100],
            deepest: depths[depths.len() - 1],
        }
    }

    /// Whether it has the shape of `reference`, and no rock is far inside another.
    pub fn matches(&self, reference: &Self) -> bool {
        (self.top / reference.top - 1.0).abs() <= 0.07
            && (self.radius / reference.radius - 1.0).abs() <= 0.1
            && self.overlap < 0.01
            && self.deepest < 0.03
    }
}

/// Three cells of a table.
impl fmt::Display for Heap {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{:.2} | {:.2} | {:.0}, {:.0}", self.top, self.radius, self.overlap * 1e3, self.deepest * 1e3)
    }
}
