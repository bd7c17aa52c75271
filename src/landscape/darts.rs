//! Dart throwing in parallel: spheres at random places, none overlapping.
//!
//! The space is cut into tiles, coloured so that no two of a colour touch. The tiles of one colour
//! are filled at once, each clear of its neighbours, so rocks straddle borders and no lattice shows.

use glam::{IVec3, Vec3};
use rand::RngExt;
use rayon::prelude::*;

use super::{Purpose, stream};

const DARTS_PER_TILE: f32 = 20.0;
const THROWS: usize = 300;
/// A dart that finds no room is thrown again in another tile, this many times at most.
const ROUNDS: usize = 24;
/// Metres kept between bounding spheres.
const SPACING: f32 = 0.03;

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

pub(super) struct Board<'a> {
    /// Metres. A square has no extent in y.
    pub extent: Vec3,
    pub largest_radius: f32,
    pub keep_clear: &'a [Disc],
    pub seed: u64,
}

impl Board<'_> {
    /// `count` discs, tile by tile, or `None` if they found no room. `radius` maps 0..1 to a size.
    pub fn throw(&self, count: usize, radius: impl Fn(f32) -> f32 + Sync) -> Option<Vec<Vec<Disc>>> {
        let dimensions = if self.extent.y > 0.0 { 3.0 } else { 2.0 };
        let by_count = (count as f32 / DARTS_PER_TILE).powf(1.0 / dimensions);
        let side = by_count.min(self.extent.x / (4.0 * (self.largest_radius + SPACING))).max(1.0) as i32;
        let layout = IVec3::new(side, if self.extent.y > 0.0 { side } else { 1 }, side);
        let mut tiles: Vec<Vec<Disc>> = vec![Vec::new(); layout.element_product() as usize];
        let (total, obstacles) = (tiles.len(), self.obstacles(layout));

        for round in 0..ROUNDS {
            let missing = count - tiles.iter().map(Vec::len).sum::<usize>();
            if missing == 0 {
                return Some(tiles);
            }
            let shift = stream(self.seed, Purpose::Darts, !(round as u64)).random_range(0..total as u64) as usize;
            let quota = |tile: usize| ((tile + 1) * missing + shift) / total - (tile * missing + shift) / total;
            for colour in 0..8 {
                let due = (0..total)
                    .into_par_iter()
                    .filter(|&tile| (place(tile, layout) & 1).dot(IVec3::new(1, 2, 4)) == colour && quota(tile) > 0);
                let thrown: Vec<_> = due
                    .map(|tile| {
                        let mut random = stream(self.seed, Purpose::Darts, (round * total + tile) as u64);
                        let mut radii: Vec<f32> = (0..quota(tile)).map(|_| radius(random.random())).collect();
                        // Largest first, while there is still room for them.
                        radii.sort_by(|a, b| b.total_cmp(a));
                        (tile, self.fill(tile, layout, &tiles, &obstacles[tile], &radii, &mut random))
                    })
                    .collect();
                for (tile, discs) in thrown {
                    tiles[tile] = discs;
                }
            }
        }
        None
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

    /// The discs that a tile had, and as many of `radii` as fit.
    fn fill(
        &self,
        tile: usize,
        layout: IVec3,
        tiles: &[Vec<Disc>],
        obstacles: &[u32],
        radii: &[f32],
        random: &mut impl RngExt,
    ) -> Vec<Disc> {
        let size = self.extent / layout.as_vec3();
        let place = place(tile, layout);
        let low = place.as_vec3() * size - self.extent * 0.5;
        let neighbours = (0..27).map(|index| place + IVec3::new(index % 3, index / 3 % 3, index / 9) - 1);
        let mut taken: Vec<Disc> = neighbours
            .filter(|place| place.cmpge(IVec3::ZERO).all() && place.cmplt(layout).all())
            .flat_map(|place| &tiles[tile_at(place, layout)])
            .chain(obstacles.iter().map(|&index| &self.keep_clear[index as usize]))
            .filter(|disc| disc.overlaps(&Disc { centre: disc.centre.clamp(low, low + size), radius: radii[0] }))
            .copied()
            .collect();
        let before = taken.len();
        for &radius in radii {
            let limit = (self.extent * 0.5 - radius).max(Vec3::ZERO);
            let mut throws =
                (0..THROWS).map(|_| Disc { centre: low + size * Vec3::from(random.random::<[f32; 3]>()), radius });
            let landed = throws
                .find(|disc| disc.centre.abs().cmple(limit).all() && !taken.iter().any(|other| other.overlaps(disc)));
            taken.extend(landed);
        }
        [&tiles[tile], &taken[before..]].concat()
    }
}

fn place(tile: usize, layout: IVec3) -> IVec3 {
    let tile = tile as i32;
    IVec3::new(tile % layout.x, tile / layout.x / layout.z, tile / layout.x % layout.z)
}

fn tile_at(place: IVec3, layout: IVec3) -> usize {
    (place.x + layout.x * (place.z + layout.z * place.y)) as usize
}
