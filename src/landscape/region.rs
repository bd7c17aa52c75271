//! The squares in which a world is generated, loaded and saved.

use glam::{IVec2, Vec2};

/// A square of the world, [`Region::SIZE`] metres a side. Region (0, 0) has its low corner at the world's centre,
/// wherever the origin has been shifted to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Region {
    /// Its place along x.
    pub x: i32,
    /// Its place along z.
    pub z: i32,
}

impl Region {
    /// Metres a side.
    pub const SIZE: f32 = 32.0;
    /// Metres a side of a cell of a streamed ground, and how many of those a region has to a side.
    pub(crate) const CELL_SIZE: f32 = 2.0;
    pub(crate) const CELLS: usize = (Self::SIZE / Self::CELL_SIZE) as usize;
    /// Regions from the world's centre that the origin may be: about twice the width of the largest world.
    pub(crate) const FARTHEST_ORIGIN: i32 = 1 << 16;

    /// The one that holds an (x, z), which is measured from this one's corner.
    #[inline]
    pub(crate) fn region_at(self, point: Vec2) -> Self {
        // `floor` is a library call on baseline x86-64.
        let exact = (point / Self::SIZE).clamp(Vec2::splat(-1e8), Vec2::splat(1e8));
        self.moved(exact.as_ivec2() - IVec2::from(exact.as_ivec2().as_vec2().cmpgt(exact)))
    }

    #[inline]
    pub(crate) fn moved(self, by: IVec2) -> Self {
        Self { x: self.x + by.x, z: self.z + by.y }
    }

    /// Regions along x and z from `other` to this one.
    #[inline]
    pub(crate) fn steps_from(self, other: Self) -> IVec2 {
        IVec2::new(self.x - other.x, self.z - other.z)
    }

    /// Its low and its high corner, in metres from the corner of `origin`.
    #[inline]
    pub(crate) fn bounds(self, origin: Self) -> [Vec2; 2] {
        let low = self.steps_from(origin).as_vec2() * Self::SIZE;
        [low, low + Self::SIZE]
    }

    /// The rectangle from this one to `last`, row by row.
    #[inline]
    pub(crate) fn through(self, last: Self) -> impl Iterator<Item = Self> + Clone {
        (self.z..=last.z).flat_map(move |z| (self.x..=last.x).map(move |x| Self { x, z }))
    }
}

impl std::fmt::Display for Region {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "region ({}, {})", self.x, self.z)
    }
}
