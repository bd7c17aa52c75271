//! The rocks of one region, as a pure function of the seed and its coordinates.
//!
//! Rocks must be able to lie across a border, and neither side may depend on the other. So each border has darts
//! of its own, which both of its regions throw alike. A region then fills its interior about those.

use std::{
    array::from_fn,
    f32::consts::{SQRT_2, TAU},
    sync::Arc,
};

use glam::{DVec2, Vec2};

use super::{
    Source, Tile,
    board::{Board, Circle, GAP, HALF},
    dice::{Dice, Noise, Use},
};
use crate::{
    error::Error,
    landscape::{Appearance, Ground, Region, Scatter, Seed, ShapeId, Shapes},
};

/// Metres from one patch of rocks to the next, and from one bed of stone to the next.
const PATCH_SPACING: f64 = 40.0;
const BED_SPACING: f64 = 80.0;
/// At full clustering, the share by which a patch is denser than the mean, and the land between patches sparser.
const CONTRAST: f32 = 0.85;
/// At full clustering, the share of a rock's colour that it has in common with its neighbours.
const KINSHIP: f32 = 0.8;
/// What a rock tries before it is left out.
const PLACES: usize = 40;
const SHAPES: usize = 8;

/// Where rocks of one shape stay put.
#[derive(Clone, Copy)]
pub(crate) struct Footing {
    pub shape: u8,
    /// The rise over run from which it slides.
    pub sliding_slope: f32,
    /// The y of the ground below which it would float.
    pub waterline: f32,
}

pub(crate) struct Strewing {
    pub source: Arc<Source>,
    pub seed: u64,
    /// The mean number of rocks on a square metre.
    pub density: f32,
    /// Only its sizes and its clustering count.
    pub scatter: Scatter,
    pub shapes: Shapes,
    /// Of the shapes to use, and at least one.
    pub footings: Vec<Footing>,
}

/// To a 1,024th of a metre, which f32 holds exactly about any origin.
fn snapped(point: Vec2) -> Vec2 {
    (point * 1024.0).as_ivec2().as_vec2() / 1024.0
}

/// The x and z of a point that is given about a region's middle, from the world's centre.
fn in_world(region: Region, point: Vec2) -> DVec2 {
    (DVec2::new(region.x.into(), region.z.into()) + 0.5) * f64::from(Region::SIZE) + point.as_dvec2()
}

/// Slow noise over a region and its borders, read off a coarse lattice that its neighbours share.
struct Field([[f32; Self::POINTS]; Self::POINTS]);

impl Field {
    /// Metres. The lattice reaches one cell past the region, as the largest rock on a border does.
    const CELL: f32 = 8.0;
    const POINTS: usize = (Region::SIZE / Self::CELL) as usize + 3;

    fn new(region: Region, value: impl Fn(DVec2) -> f32) -> Self {
        let coordinate = |index: usize| (index as f32 - 1.0) * Self::CELL - HALF;
        Self(from_fn(|row| from_fn(|column| value(in_world(region, Vec2::new(coordinate(column), coordinate(row)))))))
    }

    fn at(&self, point: Vec2) -> f32 {
        let exact = ((point + HALF) / Self::CELL + 1.0).clamp(Vec2::ZERO, Vec2::splat(Self::POINTS as f32 - 1.0));
        let [column, row] = exact.to_array().map(|exact| (exact as usize).min(Self::POINTS - 2));
        let within = exact - Vec2::new(column as f32, row as f32);
        let [near, far] =
            [row, row + 1].map(|row| self.0[row][column] * (1.0 - within.x) + self.0[row][column + 1] * within.x);
        near * (1.0 - within.y) + far * within.y
    }
}

/// A region that is being generated. Points are about its middle.
struct Plot<'a> {
    strewing: &'a Strewing,
    region: Region,
    patches: Field,
    /// Rocks a square metre in the middle of a patch.
    peak_density: f32,
    /// The logarithm of the greatest radius over the least.
    size_range: f32,
}

impl Strewing {
    /// Metres. A rock then crosses one border at most.
    pub const LARGEST_RADIUS: f32 = 8.0;

    pub(super) fn generate(&self, region: Region) -> Result<Generation, Error> {
        let [least, greatest] = self.scatter.radius_range;
        let ground = self.source.survey(region, (greatest / Ground::CELL_SIZE) as usize + 1)?;
        let (patches, beds) = (Noise::new(self.seed, Use::Patches), Noise::new(self.seed, Use::Beds));
        let plot = Plot {
            strewing: self,
            region,
            patches: Field::new(region, |point| patches.fractal(point / PATCH_SPACING, 2, 0.45)),
            peak_density: self.density * (1.0 + self.scatter.clustering * CONTRAST),
            size_range: libm::logf(greatest / least),
        };
        let mut dice = Dice::new(self.seed, Use::Interior, region.x, region.z);
        let mut circles = plot.throw(&mut dice);
        let half_world = f64::from(self.source.world_size) / 2.0;
        circles.retain(|circle| {
            in_world(region, circle.centre).abs().max_element() + f64::from(circle.radius) < half_world
        });

        let beds = Field::new(region, |point| beds.at(point / BED_SPACING) * 0.65 + 0.5);
        let mut rocks = Vec::with_capacity(circles.len());
        rocks.extend(
            circles.into_iter().filter_map(|circle| self.seat(&ground, circle, beds.at(circle.centre), &mut dice)),
        );
        Ok((Tile::from_survey(&ground), rocks))
    }

    /// `None` where no shape that it tries would stay.
    fn seat(&self, ground: &Ground, Circle { centre, radius }: Circle, bed: f32, dice: &mut Dice) -> Option<Seed> {
        let (height, rise) = ground.lattice().triangle(centre.x, centre.y);
        // Its corners may be on steeper triangles than its middle.
        let slope = rise.length() + ground.bend_within(centre.x, centre.y, radius);
        let shape = (0..SHAPES).find_map(|_| {
            let footing = self.footings[dice.below(self.footings.len())];
            let shape = ShapeId { shape: footing.shape, variant: dice.below(Shapes::VARIANTS) as u8 };
            let steepest = self.shapes.hull(shape).steadiness().min(footing.sliding_slope).max(0.0);
            (self.shapes.is_anchored(shape) || (slope <= steepest && height >= footing.waterline)).then_some(shape)
        })?;
        let (hull, heading) = (self.shapes.hull(shape), dice.share() * TAU);
        let pose = match self.shapes.is_anchored(shape) {
            true => hull.plant(ground, centre.x, centre.y, radius, heading),
            false => hull.seat(ground, centre.x, centre.y, radius, dice.share(), heading),
        };
        let appearance = Appearance::from_shares(from_fn(|_| dice.share()))
            .of_bed(bed.clamp(0.0, 1.0), self.scatter.clustering * KINSHIP);
        Some(Seed { pose, radius, shape, appearance })
    }
}

impl Plot<'_> {
    /// The circles whose centres are in the region.
    fn throw(&self, dice: &mut Dice) -> Vec<Circle> {
        let darts = dice.round(self.peak_density * Region::SIZE * Region::SIZE);
        let (mut board, mut circles) = (Board::new(darts), Vec::with_capacity(darts));
        for circle in self.on_borders() {
            board.add(circle);
            let is_its_own = circle.centre.min_element() >= -HALF && circle.centre.max_element() < HALF;
            circles.extend(is_its_own.then_some(circle));
        }
        // The largest come first, while there is room for them.
        for dart in 0..darts {
            let (centre, chance) = (snapped((dice.point() - 0.5) * Region::SIZE), dice.share());
            if !self.is_kept(centre, chance) {
                continue;
            }
            let mut circle = Circle { centre, radius: self.radius(1.0 - (dart as f32 + dice.share()) / darts as f32) };
            // The borders' darts stand for those that cross one.
            if !circle.is_interior() {
                continue;
            }
            for attempt in 0..PLACES {
                if board.has_room_for(circle) && (attempt == 0 || self.is_kept(circle.centre, chance)) {
                    board.add(circle);
                    circles.push(circle);
                    break;
                }
                let centre = snapped(circle.centre + (dice.point() - 0.5) * circle.radius * 8.0);
                circle = Some(Circle { centre, ..circle }).filter(|moved| moved.is_interior()).unwrap_or(circle);
            }
        }
        circles
    }

    /// Thins darts from the peak density to the one at a point. `chance` is uniform from 0 to 1.
    fn is_kept(&self, point: Vec2, chance: f32) -> bool {
        let Strewing { density, ref scatter, .. } = *self.strewing;
        let density = density * (1.0 + scatter.clustering * CONTRAST * (self.patches.at(point) * 3.0).clamp(-1.0, 1.0));
        let (needed, DVec2 { x, y: z }) = (chance * self.peak_density, in_world(self.region, point));
        needed < density && needed < density * self.strewing.source.land.density(x, z)
    }

    fn radius(&self, quantile: f32) -> f32 {
        let [least, greatest] = self.strewing.scatter.radius_range;
        (least * libm::expf(self.size_range * Scatter::place_in_range(quantile))).min(greatest)
    }

    /// The circles that cross the region's four borders.
    fn on_borders(&self) -> Vec<Circle> {
        let mut circles = Vec::new();
        for (purpose, along, across) in [(Use::BorderAlongX, Vec2::X, Vec2::Y), (Use::BorderAlongZ, Vec2::Y, Vec2::X)] {
            for side in [0.0, 1.0] {
                // A border is named by the region whose low side it is.
                let owner = self.region.moved((across * side).as_ivec2());
                let mut dice = Dice::new(self.strewing.seed, purpose, owner.x, owner.z);
                let place = |on: Vec2| along * on.x + across * (on.y + side * Region::SIZE - HALF);
                self.throw_on_border(&mut dice, place, &mut circles);
            }
        }
        circles
    }

    /// `place` turns metres along the border and across it, from its middle, into a point.
    fn throw_on_border(&self, dice: &mut Dice, place: impl Fn(Vec2) -> Vec2, circles: &mut Vec<Circle>) {
        let (reach, first) = (self.strewing.scatter.radius_range[1] + GAP, circles.len());
        for _ in 0..dice.round(self.peak_density * Region::SIZE * 2.0 * reach) {
            let mut on = snapped((dice.point() * 2.0 - 1.0) * Vec2::new(HALF, reach));
            let (radius, chance) = (self.radius(dice.share()), dice.share());
            if on.y.abs() > radius + GAP || !self.is_kept(place(on), chance) {
                continue;
            }
            for _ in 0..PLACES {
                let circle = Circle { centre: place(on), radius };
                // At a corner each border keeps to its side of the diagonals.
                if on.abs().element_sum() + (radius + GAP) * SQRT_2 < HALF
                    && !circles[first..].iter().any(|other| other.overlaps(circle))
                    && self.is_kept(circle.centre, chance)
                {
                    circles.push(circle);
                    break;
                }
                on = snapped(on.with_x((on.x + (dice.share() - 0.5) * radius * 8.0).clamp(-HALF, HALF)));
            }
        }
    }
}

/// A region's ground, and its rocks about its middle.
pub(crate) type Generation = (Box<Tile>, Vec<Seed>);
