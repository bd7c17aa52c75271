//! Shapes to build with.

use std::f32::consts::PI;

use rockfield::{Pose, RockState, Shape, ShapeId, glam::Vec3};

pub const ARCH_STONES: usize = 9;
/// Metres from the middle of the arch to a stone's inner and outer corners.
const ARCH_RADII: [f32; 2] = [1.5, 2.1];
const HALF_STONE: f32 = PI / ARCH_STONES as f32 / 2.0;

/// Metres from the middle of the arch to a stone's centre of mass.
pub fn arch_stone_radius() -> f32 {
    let [inner, outer] = ARCH_RADII.map(|radius| radius * HALF_STONE.cos());
    2.0 / 3.0 * (outer.powi(3) - inner.powi(3)) / (outer.powi(2) - inner.powi(2))
}

#[derive(Clone, Copy)]
pub enum Piece {
    Plank,
    Domino,
    Brick,
    ArchStone,
}

impl Piece {
    pub const ALL: [Self; 4] = [Self::Plank, Self::Domino, Self::Brick, Self::ArchStone];
    /// The index of the first among a stage's shapes.
    pub const FIRST: usize = 10;

    /// In metres, about the centre of mass.
    fn corners(self) -> [Vec3; 8] {
        let corner = |signs: Vec3| match self {
            Self::Plank => signs * Vec3::new(2.0, 0.1, 0.4),
            Self::Domino => signs * Vec3::new(0.1, 0.6, 0.3),
            Self::Brick => signs * Vec3::new(0.3, 0.15, 0.15),
            Self::ArchStone => {
                let (radius, (sine, cosine)) = (ARCH_RADII[usize::from(signs.y > 0.0)], HALF_STONE.sin_cos());
                Vec3::new(signs.x * radius * sine, radius * cosine - arch_stone_radius(), signs.z * 0.4)
            }
        };
        std::array::from_fn(|bits| corner(Vec3::from([1, 2, 4].map(|bit| if bits & bit > 0 { 1.0 } else { -1.0 }))))
    }

    pub fn shape(self) -> Shape {
        Shape::convex(&self.corners()).unwrap().unsquashed().unscattered()
    }

    /// Let go at a pose.
    pub fn at(self, pose: Pose) -> RockState {
        let mut rock = RockState::new(pose.position, self.corners().map(Vec3::length).into_iter().fold(0.0, f32::max));
        (rock.shape, rock.pose) = (Some(ShapeId { shape: (Self::FIRST + self as usize) as u8, variant: 0 }), pose);
        rock
    }
}
