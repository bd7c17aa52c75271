//! Dart throwing in parallel: spheres at random places, none overlapping.
//!
//! The space is cut into tiles, coloured so that no two of a colour touch. The tiles of one colour
//! are filled at once, each clear of its neighbours, so rocks straddle borders and no lattice shows.

use std::ops::{ControlFlow, Range};

use glam::{IVec3, Vec2, Vec3};
use rand::RngExt;
use rayon::prelude::*;

use super::{Purpose, stream};

const DARTS_PER_TILE: f32 = 20.0;
const THROWS: usize = 300;
/// A dart that finds no room is thrown again in another tile, this many times at most.
const ROUNDS: usize = 24;
/// Metres kept between bounding spheres.
const SPACING: f32 = 0.03;
/// With a density: the fewest darts that tiles are cut for, and the fewest samples of it.
const UNEVEN_DARTS: usize = 100_000;
const SURVEY_SAMPLES: usize = 1 << 18;
/// What is left of a tile's share after a dart found no room in it.
const FILLING_UP: f32 = 0.2;
/// Tiles that are filled at once. It bounds the memory held in small lists.
const TILES_PER_BATCH: usize = 4096;
/// How many times as wide a rock must be for another to lie about it.
const HOST_SIZE: f32 = 1.8;

/// A bounding sphere. On the ground its y is 0, which makes it a disc.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Disc {
    pub centre: Vec3,
    pub radius: f32,
}

impl Disc {
    pub(crate) fn overlaps(&self, other: &Self) -> bool {
        self.centre.distance_squared(other.centre) < (self.radius + other.radius + SPACING).powi(2)
    }
}

/// How likely a rock is to be kept at a place, from 0 to 1.
pub(crate) type Density<'a> = &'a (dyn Fn(Disc) -> f32 + Sync);

/// The density in a tile, as far as samples show.
#[derive(Clone, Copy)]
struct Share {
    mean: f32,
    peak: f32,
    /// The part of the tile in which it is not 0.
    open: f32,
}

/// The discs that have landed. They share one list, which the allocator can give back whole.
struct Landed {
    discs: Vec<Disc>,
    /// Each tile's run of them.
    tiles: Vec<Range<usize>>,
}

impl Landed {
    fn of(&self, tile: usize) -> &[Disc] {
        &self.discs[self.tiles[tile].clone()]
    }

    /// The tile's earlier discs, if it has any, move to the end.
    fn add(&mut self, tile: usize, discs: &[Disc]) {
        let start = self.discs.len();
        self.discs.extend_from_within(self.tiles[tile].clone());
        self.discs.extend_from_slice(discs);
        self.tiles[tile] = start..self.discs.len();
    }
}

pub(super) struct Tiling<'a> {
    /// Metres. A square has no extent in y.
    pub extent: Vec3,
    pub largest_radius: f32,
    pub keep_clear: &'a [Disc],
    pub seed: u64,
    /// `None` is even.
    pub density: Option<Density<'a>>,
    /// The share of small rocks that are thrown at the foot of a larger one.
    pub huddling: f32,
}

/// Why darts found no room.
pub(super) enum Crowded {
    /// The density leaves only this share of the space open.
    Masked(f32),
    Jammed,
}

impl Tiling<'_> {
    /// `count` discs, tile by tile. `radius` maps 0..1 to a size, and `capacity` is how many the whole
    /// space could hold. `progress` gets the share that has landed; if it breaks, there are no discs.
    pub fn throw(
        &self,
        count: usize,
        capacity: usize,
        radius: impl Fn(f32) -> f32 + Sync,
        progress: &dyn Fn(f32) -> ControlFlow<()>,
    ) -> Result<Vec<Disc>, Crowded> {
        let layout = self.layout(count);
        let (total, obstacles) = (layout.element_product() as usize, self.obstacles(layout));
        let mut landed = Landed { discs: Vec::with_capacity(count), tiles: vec![0..0; total] };
        let mut shares = self.density.map(|density| self.survey(layout, density, radius(0.0)));
        if let Some(shares) = &shares {
            let open = (shares.iter().map(|share| f64::from(share.open)).sum::<f64>() / total as f64) as f32;
            if count as f32 > capacity as f32 * open {
                return Err(Crowded::Masked(open));
            }
        }

        for round in 0..ROUNDS {
            let missing = count - landed.tiles.iter().map(Range::len).sum::<usize>();
            if missing == 0 {
                return Ok((0..total).flat_map(|tile| landed.of(tile)).copied().collect());
            }
            let shift = stream(self.seed, Purpose::Darts, !(round as u64)).random_range(0..total as u64) as usize;
            let quotas = quotas(missing, total, shift, shares.as_deref());
            let mut due: [Vec<usize>; 8] = Default::default();
            for tile in (0..total).filter(|&tile| quotas[tile] > 0) {
                let colour = (place(tile, layout) & 1).dot(IVec3::new(1, 2, 4));
                due[colour as usize].push(tile);
            }
            for batch in due.iter().flat_map(|of_one_colour| of_one_colour.chunks(TILES_PER_BATCH)) {
                if progress((landed.discs.len() as f32 / count as f32).min(1.0)).is_break() {
                    return Ok(Vec::new());
                }
                let throw = |&tile: &usize| {
                    let mut random = stream(self.seed, Purpose::Darts, (round * total + tile) as u64);
                    let mut radii: Vec<f32> = (0..quotas[tile]).map(|_| radius(random.random())).collect();
                    // Largest first, while there is still room for them.
                    radii.sort_by(|a, b| b.total_cmp(a));
                    let taken = self.taken(tile, layout, &landed, &obstacles[tile], radii[0]);
                    let peak = shares.as_ref().map_or(1.0, |shares| shares[tile].peak);
                    self.fill(self.bounds(tile, layout), taken, &radii, peak, &mut random)
                };
                let thrown: Vec<Vec<Disc>> = batch.par_iter().map(throw).collect();
                for (&tile, discs) in batch.iter().zip(thrown) {
                    if let Some(shares) = &mut shares
                        && discs.len() < quotas[tile] as usize
                    {
                        shares[tile].mean *= FILLING_UP;
                    }
                    landed.add(tile, &discs);
                }
            }
        }
        Err(Crowded::Jammed)
    }

    /// Tiles along each axis.
    fn layout(&self, count: usize) -> IVec3 {
        // A density may put all rocks in a small part of the space.
        let darts = if self.density.is_some() { count.max(UNEVEN_DARTS) } else { count };
        let dimensions = if self.extent.y > 0.0 { 3.0 } else { 2.0 };
        let by_count = (darts as f32 / DARTS_PER_TILE).powf(1.0 / dimensions);
        let side = by_count.min(self.extent.x / (4.0 * (self.largest_radius + SPACING))).max(1.0) as i32;
        IVec3::new(side, if self.extent.y > 0.0 { side } else { 1 }, side)
    }

    /// A tile's low corner and its size.
    fn bounds(&self, tile: usize, layout: IVec3) -> [Vec3; 2] {
        let size = self.extent / layout.as_vec3();
        [place(tile, layout).as_vec3() * size - self.extent * 0.5, size]
    }

    /// Samples the density in each tile, for rocks of this `radius`.
    fn survey(&self, layout: IVec3, density: Density, radius: f32) -> Vec<Share> {
        // The steps of a sequence that covers a square or a cube evenly at any length.
        let step = if self.extent.y > 0.0 {
            Vec3::new(0.819_172, 0.671_044, 0.549_7)
        } else {
            Vec3::new(0.754_878, 0.0, 0.569_84)
        };
        let tiles = layout.element_product() as usize;
        let samples = (SURVEY_SAMPLES / tiles).max(12);
        let share = |tile: usize| {
            let ([low, size], mut share) = (self.bounds(tile, layout), Share { mean: 0.0, peak: 0.0, open: 0.0 });
            for sample in 0..samples {
                let found = density(Disc { centre: low + size * (step * sample as f32 + 0.5).fract(), radius });
                share.mean += found / samples as f32;
                share.open += f32::from(found > 0.0) / samples as f32;
                share.peak = share.peak.max(found);
            }
            share
        };
        (0..tiles).into_par_iter().map(share).collect()
    }

    /// For each tile, the discs to keep clear of that one of its own could touch.
    fn obstacles(&self, layout: IVec3) -> Vec<Vec<u32>> {
        let mut obstacles = vec![Vec::new(); layout.element_product() as usize];
        let tiles_per_metre = layout.as_vec3() / self.extent.max(Vec3::splat(1e-6));
        let place_of =
            |point: Vec3| ((point + self.extent * 0.5) * tiles_per_metre).as_ivec3().clamp(IVec3::ZERO, layout - 1);
        for (index, disc) in (0..).zip(self.keep_clear) {
            let reach = disc.radius + self.largest_radius + 2.0 * SPACING;
            let (low, high) = (place_of(disc.centre - reach), place_of(disc.centre + reach));
            let span = high - low + 1;
            for within in 0..span.element_product() as usize {
                obstacles[tile_at(low + place(within, span), layout)].push(index);
            }
        }
        obstacles
    }

    /// What a disc of at most this `radius` could hit in a tile.
    fn taken(&self, tile: usize, layout: IVec3, landed: &Landed, obstacles: &[u32], radius: f32) -> Vec<Disc> {
        let ([low, size], place) = (self.bounds(tile, layout), place(tile, layout));
        let neighbours = (0..27).map(|index| place + IVec3::new(index % 3, index / 3 % 3, index / 9) - 1);
        neighbours
            .filter(|place| place.cmpge(IVec3::ZERO).all() && place.cmplt(layout).all())
            .flat_map(|place| landed.of(tile_at(place, layout)))
            .chain(obstacles.iter().map(|&index| &self.keep_clear[index as usize]))
            .filter(|disc| disc.overlaps(&Disc { centre: disc.centre.clamp(low, low + size), radius }))
            .copied()
            .collect()
    }

    /// As many of `radii` as fit in a tile, in which the density reaches `peak`.
    fn fill(
        &self,
        [low, size]: [Vec3; 2],
        mut taken: Vec<Disc>,
        radii: &[f32],
        peak: f32,
        random: &mut impl RngExt,
    ) -> Vec<Disc> {
        let before = taken.len();
        for &radius in radii {
            let limit = (self.extent * 0.5 - radius).max(Vec3::ZERO);
            for _ in 0..THROWS {
                let anywhere = low + size * Vec3::from(random.random::<[f32; 3]>());
                let huddled =
                    self.huddle(&taken[before..], radius, random).filter(|&at| at == at.clamp(low, low + size));
                let disc = Disc { centre: huddled.unwrap_or(anywhere), radius };
                if disc.centre.abs().cmple(limit).all()
                    && !taken.iter().any(|other| other.overlaps(&disc))
                    && self.density.is_none_or(|density| density(disc) > peak * random.random::<f32>())
                {
                    taken.push(disc);
                    break;
                }
            }
        }
        taken.split_off(before)
    }

    /// Now and then, a place beside a much larger disc. `landed` has the largest first.
    fn huddle(&self, landed: &[Disc], radius: f32, random: &mut impl RngExt) -> Option<Vec3> {
        if self.huddling == 0.0 || random.random::<f32>() > self.huddling {
            return None;
        }
        let hosts = landed.partition_point(|host| host.radius > HOST_SIZE * radius);
        let host = landed[..hosts].get((random.random::<f32>().powi(3) * hosts as f32) as usize)?;
        let distance = host.radius * (1.0 + 1.5 * random.random::<f32>().powi(2)) + radius + 1.5 * SPACING;
        let offset = Vec2::from_angle(random.random_range(0.0..std::f32::consts::TAU)) * distance;
        Some(host.centre + Vec3::new(offset.x, 0.0, offset.y))
    }
}

/// Deals `darts` out to the tiles by their shares, or evenly. `shift`, below `tiles`, decides the rounding.
fn quotas(darts: usize, tiles: usize, shift: usize, shares: Option<&[Share]>) -> Vec<u32> {
    let Some(shares) = shares else {
        let due = |tiles_before: usize| (tiles_before * darts + shift) / tiles;
        return (0..tiles).map(|tile| (due(tile + 1) - due(tile)) as u32).collect();
    };
    let whole: f64 = shares.iter().map(|share| f64::from(share.mean)).sum();
    let (mut so_far, mut dealt) = (0.0, 0);
    let deal = |share: &Share| {
        so_far += f64::from(share.mean);
        let due = (so_far / whole * darts as f64 + shift as f64 / tiles as f64) as u32;
        due - std::mem::replace(&mut dealt, due)
    };
    shares.iter().map(deal).collect()
}

fn place(tile: usize, layout: IVec3) -> IVec3 {
    let tile = tile as i32;
    IVec3::new(tile % layout.x, tile / layout.x / layout.z, tile / layout.x % layout.z)
}

fn tile_at(place: IVec3, layout: IVec3) -> usize {
    (place.x + layout.x * (place.z + layout.z * place.y)) as usize
}
