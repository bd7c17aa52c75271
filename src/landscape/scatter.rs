use std::{
    f32::consts::{PI, TAU},
    ops::ControlFlow,
};

use glam::{Quat, Vec3, Vec3Swizzles};
use rand::RngExt;

use super::{
    Appearance, Choice, Clustering, Density, Disc, Ground, Pose, Purpose, Ring, ShapeId, Shapes,
    darts::{Crowded, Tiling},
    random_direction, stream,
};
use crate::{
    error::Error,
    limits::{check, check_vector},
};

pub(crate) const MAX_ROCKS: usize = 20_000_000;
/// Metres.
pub(crate) const MIN_RADIUS: f32 = 0.001;
pub(crate) const MAX_RADIUS: f32 = 4096.0;

/// The shares of an area and of a volume that bounding spheres may fill. Dart throwing jams soon
/// after: at 0.55 and 0.38 for equal sizes.
const MAX_AREA_COVER: f32 = 0.45;
const MAX_VOLUME_COVER: f32 = 0.25;
/// The share of rocks that are boulders, and where their sizes start on the range's log scale.
const BOULDERS: f32 = 0.01;
const BOULDERS_FROM: f32 = 0.585;
/// At full clustering, the share of small rocks that lie about a larger one.
const HUDDLING: f32 = 0.7;

/// How to strew rocks: seated on the ground or, with no ground, floating in a cube.
///
/// ```
/// # use rockfield::{*, glam::Vec3, hecs::World, rapier3d::prelude::PhysicsWorld};
/// # let (mut world, mut physics) = (World::new(), PhysicsWorld::default());
/// # let mut rocks = Simulation::new(Settings::default(), Some(Ground::flat(100.0)?), Shapes::generate(1))?;
/// let mut gravel = Scatter::new(5000);
/// gravel.radius_range = [0.05, 0.2];
/// gravel.keep_clear.push((Vec3::ZERO, 10.0));
/// rocks.scatter(&mut world, &gravel)?;
/// assert!(rocks.rocks_within(&world, Vec3::ZERO, 9.0).is_empty());
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Scatter {
    /// At most 20,000,000, and few enough that their bounding circles cover 45% of the ground.
    pub count: usize,
    /// The least and greatest radius in metres. 99% of rocks are in the lower part of the range:
    /// 0.15 to 0.6 m by default.
    pub radius_range: [f32; 2],
    /// Metres a side of the cube that is filled when there is no ground.
    pub cube_size: f32,
    /// A ring to fill in place of the cube, when there is no ground.
    pub ring: Option<Ring>,
    /// Spheres to leave empty, as centre and radius. Existing rocks are avoided anyway.
    pub keep_clear: Vec<(Vec3, f32)>,
    /// The indices of the shapes to use. With none, all that may be scattered.
    pub shapes: Vec<u8>,
    /// From 0, an even scatter, to 1. On a ground, rocks then gather in patches and hollows, small ones
    /// lie about large ones, neighbours share a colour, and steep slopes are nearly bare.
    pub clustering: f32,
}

/// A scattered rock before it has an entity.
pub(crate) struct Seed {
    pub pose: Pose,
    pub radius: f32,
    pub shape: ShapeId,
    pub appearance: Appearance,
}

impl Scatter {
    /// `count` rocks of the default sizes.
    pub fn new(count: usize) -> Self {
        Self {
            count,
            radius_range: [0.15, 1.6],
            cube_size: 600.0,
            ring: None,
            keep_clear: Vec::new(),
            shapes: Vec::new(),
            clustering: 0.0,
        }
    }

    /// Where a quantile of the size distribution lies on the range's log scale, from 0 to 1.
    pub(crate) fn place_in_range(quantile: f32) -> f32 {
        if quantile < 1.0 - BOULDERS {
            BOULDERS_FROM * quantile / (1.0 - BOULDERS)
        } else {
            BOULDERS_FROM + (1.0 - BOULDERS_FROM) * (1.0 - (1.0 - quantile) / BOULDERS).powi(2)
        }
    }

    /// The radius at a quantile of the size distribution.
    pub(crate) fn radius(&self, quantile: f32) -> f32 {
        let [least, greatest] = self.radius_range;
        (least * (greatest / least).powf(Self::place_in_range(quantile))).min(greatest)
    }

    /// Refuses a field that is out of its range, or more rocks than fit on a ground of `ground_size` metres. Pass `None` for
    /// open space.
    pub fn validate(&self, ground_size: Option<f32>) -> Result<(), Error> {
        check("rocks.count", self.count, 0..=MAX_ROCKS)?;
        let [least, greatest] = self.radius_range;
        check("rocks.radius_range", least, 0.01..=100.0)?;
        check("rocks.radius_range", greatest, least..=100.0)?;
        check("rocks.clustering", self.clustering, 0.0..=1.0)?;
        check("world.size", self.cube_size, Ground::SIZES)?;
        for &(centre, radius) in &self.keep_clear {
            check_vector("keep_clear", centre, 1e9)?;
            check("keep_clear", radius, 0.0..=1e9)?;
        }
        if let Some(ring) = &self.ring {
            ring.validate()?;
            if ground_size.is_some() {
                return Err(Error::invalid("rocks.ring", "needs open space: set terrain.enabled = false"));
            }
        }
        let (most, density) = self.capacity(ground_size);
        let unit = if ground_size.is_some() || self.ring.is_some() { "square" } else { "cubic" };
        if self.count > most {
            let problem = format!(
                "({}) is past the density limit of {density:.2} rocks per {unit} metre at these sizes: use at most {most}, smaller rocks or a larger world.size",
                self.count
            );
            return Err(Error::invalid("rocks.count", problem));
        }
        Ok(())
    }

    /// The most rocks that fit: in all, and in a square or cubic metre.
    pub(crate) fn capacity(&self, ground_size: Option<f32>) -> (usize, f32) {
        const SAMPLES: usize = 1000;
        let radii = || (0..SAMPLES).map(|index| self.radius((index as f32 + 0.5) / SAMPLES as f32) + 0.015);
        let mean = |power| radii().map(|radius| radius.powi(power)).sum::<f32>() / SAMPLES as f32;
        let (room, density) = match ground_size.map(|size| size * size).or(self.ring.map(|ring| ring.area())) {
            Some(area) => (area, MAX_AREA_COVER / (PI * mean(2))),
            None => (self.cube_size.powi(3), MAX_VOLUME_COVER / (4.0 / 3.0 * PI * mean(3))),
        };
        ((room * density) as usize, density)
    }

    /// The room that a sphere takes from the scatter. What hangs above the tallest rock takes none.
    fn footprint(&self, ground: Option<&Ground>, disc: Disc) -> Option<Disc> {
        let Some(ground) = ground else { return Some(disc) };
        let Disc { centre, radius } = disc;
        let tallest = ground.height(centre.x, centre.z) + 2.0 * self.radius_range[1] + radius * ground.steepest();
        (centre.y - radius <= tallest).then_some(Disc { centre: centre.with_y(0.0), radius })
    }

    fn extent(&self, ground: Option<&Ground>) -> Vec3 {
        ground.map_or(Vec3::splat(self.cube_size), |ground| Vec3::new(ground.size(), 0.0, ground.size()))
    }

    /// Refuses a count for which [`Self::keep_clear`] plainly leaves too little room, on a ground or in open space.
    /// A scatter does this too. Call it yourself to check a level without building it.
    pub fn validate_room(&self, ground: Option<&Ground>) -> Result<(), Error> {
        self.validate(ground.map(Ground::size))?;
        self.check_room_beside(ground, self.discs_kept_clear())
    }

    fn discs_kept_clear(&self) -> impl Iterator<Item = Disc> {
        self.keep_clear.iter().map(|&(centre, radius)| Disc { centre, radius })
    }

    /// Samples the room between the large spheres. Darts would take many seconds to find that there is too little.
    fn check_room_beside(&self, ground: Option<&Ground>, taken: impl Iterator<Item = Disc>) -> Result<(), Error> {
        const SAMPLES: usize = 1 << 14;
        const MOST_SPHERES: usize = 256;
        let extent = self.extent(ground);
        let is_large = |disc: &Disc| disc.radius > extent.x / 64.0 && self.ring.is_none();
        let with_footprint = |disc| Some((disc, self.footprint(ground, disc)?));
        let mut large: Vec<_> = taken.filter(is_large).filter_map(with_footprint).collect();
        large.sort_by(|(a, _), (b, _)| b.radius.total_cmp(&a.radius));
        large.truncate(MOST_SPHERES);
        let Some(&(Disc { centre, radius }, _)) = large.first() else { return Ok(()) };

        let mut random = stream(0, Purpose::Darts, 0);
        let points = (0..SAMPLES).map(|_| (Vec3::from(random.random::<[f32; 3]>()) - 0.5) * extent);
        let open = points.filter(|&at| large.iter().all(|(_, disc)| disc.centre.distance(at) > disc.radius)).count();
        // At twice its capacity, a space has no gaps left.
        if self.count > 2 * self.capacity(ground.map(Ground::size)).0 * open / SAMPLES {
            let problem = format!("({}) finds no room beside the sphere of radius {radius} m at {centre}", self.count);
            return Err(Error::invalid("rocks.count", problem));
        }
        Ok(())
    }

    /// The bounding spheres of the rocks, with near neighbours together. `density` is the caller's.
    pub(crate) fn throw(
        &self,
        ground: Option<&Ground>,
        density: Option<Density>,
        clustering: Option<&Clustering>,
        rocks: impl Iterator<Item = Disc>,
        seed: u64,
        progress: &dyn Fn(f32) -> ControlFlow<()>,
    ) -> Result<Vec<Disc>, Error> {
        self.validate(ground.map(Ground::size))?;
        let taken: Vec<Disc> = self.discs_kept_clear().chain(rocks).collect();
        self.check_room_beside(ground, taken.iter().copied())?;
        let keep_clear: Vec<Disc> = taken.into_iter().filter_map(|disc| self.footprint(ground, disc)).collect();
        let radius = |quantile| self.radius(quantile);
        let jammed = || {
            let problem = format!("({}) is past the limit of what fits apart in the room that is left", self.count);
            Error::invalid("rocks.count", problem)
        };
        if let Some(ring) = self.ring {
            if density.is_some() {
                return Err(Error::invalid("rocks.ring", "cannot have a mask or a density"));
            }
            return ring.throw(self.count, radius, &keep_clear, seed).ok_or_else(jammed);
        }

        let combined = |Disc { centre, radius }: Disc| {
            let centre =
                ground.map_or(centre, |ground| centre.with_y(ground.height(centre.x, centre.z) + radius * 0.5));
            // NaN counts as 0.
            let callers = density.map_or(1.0, |density| density(Disc { centre, radius }).max(0.0)).min(1.0);
            callers * clustering.filter(|_| callers > 0.0).map_or(1.0, |clustering| clustering.density(centre.xz()))
        };
        let tiling = Tiling {
            extent: self.extent(ground),
            largest_radius: self.radius_range[1],
            keep_clear: &keep_clear,
            seed,
            density: (density.is_some() || clustering.is_some()).then_some(&combined),
            huddling: clustering.map_or(0.0, |clustering| clustering.strength * HUDDLING),
        };
        let capacity = self.capacity(ground.map(Ground::size)).0;
        tiling.throw(self.count, capacity, radius, progress).map_err(|crowded| match crowded {
            Crowded::Jammed => jammed(),
            Crowded::Masked(open) => {
                let (count, share, most) = (self.count, open * 100.0, (capacity as f32 * open) as usize);
                let problem = format!(
                    "({count}) is past the limit of {most} that fit in the {share:.1}% of the world that the mask or density leaves open"
                );
                Error::invalid("rocks.count", problem)
            }
        })
    }
}

impl Seed {
    /// Gives the `index`th disc of a world its shape, look and pose.
    pub fn grow(disc: Disc, ground: Option<&Ground>, shapes: &Shapes, choice: Choice, seed: u64, index: u64) -> Self {
        let mut random = stream(seed, Purpose::Seat, index);
        // Round rocks have rolled off a slope, so it gets a few more draws for one that stays.
        let slope = ground.map_or(0.0, |ground| ground.slope(disc.centre.x, disc.centre.z));
        let mut shape = choice.pick(&mut random);
        for _ in 0..8 {
            if shapes.is_anchored(shape) || slope <= shapes.hull(shape).steadiness().max(0.0) {
                break;
            }
            let other = choice.pick(&mut random);
            shape = std::cmp::max_by(shape, other, |&a, &b| {
                shapes.hull(a).steadiness().total_cmp(&shapes.hull(b).steadiness())
            });
        }
        let heading = random.random_range(0.0..TAU);
        let pose = match ground {
            Some(ground) if shapes.is_anchored(shape) => {
                shapes.hull(shape).plant(ground, disc.centre.x, disc.centre.z, disc.radius, heading)
            }
            Some(ground) => {
                shapes.hull(shape).seat(ground, disc.centre.x, disc.centre.z, disc.radius, random.random(), heading)
            }
            None => {
                Pose { position: disc.centre, rotation: Quat::from_axis_angle(random_direction(&mut random), heading) }
            }
        };
        Self { pose, radius: disc.radius, shape, appearance: Appearance::random(&mut random) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn throw(scatter: &Scatter, ground: Option<&Ground>) -> Vec<Disc> {
        let discs = scatter.throw(ground, None, None, std::iter::empty(), 7, &|_| ControlFlow::Continue(())).unwrap();
        assert_eq!(discs.len(), scatter.count);
        for (index, disc) in discs.iter().enumerate() {
            assert!(discs[..index].iter().all(|other| other.centre.distance(disc.centre) > other.radius + disc.radius));
        }
        discs
    }

    #[test]
    fn one_rock_a_square_metre_fits_without_overlap() {
        let discs = throw(&Scatter::new(3600), Some(&Ground::flat(60.0).unwrap()));
        let small = discs.iter().filter(|disc| (0.15..=0.6).contains(&disc.radius)).count();
        assert!((3500..3595).contains(&small), "{small} are not boulders");
        assert!(discs.iter().all(|disc| disc.centre.abs().max_element() + disc.radius <= 30.0));
    }

    #[test]
    fn cubes_and_rings_are_filled_without_overlap() {
        throw(&Scatter { cube_size: 15.0, ..Scatter::new(2000) }, None);
        let ring = throw(&Scatter { ring: Some(Ring::new(20.0, 35.0, 1.0)), ..Scatter::new(1500) }, None);
        assert!(ring.iter().all(|disc| (19.9..35.1).contains(&disc.centre.length())));
    }

    #[test]
    fn too_dense_a_field_is_refused_with_its_limit() {
        let error = Scatter::new(20_000).validate(Some(100.0)).unwrap_err();
        assert!(error.to_string().contains("per square metre"), "{error}");
    }
}
