//! Which of the things that touch a sleeping rock are its supports.

use glam::{Vec3, Vec3Swizzles};

/// A contact that points further down than this (the sine of its angle) holds nothing up. A level one
/// can, by friction.
const LOWEST_SUPPORT: f32 = -0.25;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Bearing {
    /// A load can hold a rock too, as a counterweight does.
    All,
    /// Those that are not on top of it. `up` is 1, or -1 for a rock that floats up.
    Beneath { up: f32 },
}

impl Bearing {
    /// A rock in a heap leaves out its load, if it would stay without that. Otherwise every rock that
    /// stirs on the surface would wake those under it. `normals` point towards the rock.
    pub fn in_heap(normals: impl Iterator<Item = Vec3> + Clone, gravity: f32, friction: f32) -> Self {
        let up = gravity.signum();
        let beneath = Self::Beneath { up };
        let mut normals = normals.filter(|&normal| beneath.includes(normal));
        let holds = |normal: Vec3| normal.xz().length() < friction * normal.y * up;
        if holds(normals.clone().sum()) || normals.any(holds) { beneath } else { Self::All }
    }

    pub fn includes(self, normal: Vec3) -> bool {
        match self {
            Self::All => true,
            Self::Beneath { up } => normal.y * up > LOWEST_SUPPORT,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_load_is_a_support_only_where_it_pins_a_rock_to_a_steep_face() {
        let (left, right, load) = (Vec3::new(0.8, 0.6, 0.0), Vec3::new(-0.8, 0.6, 0.0), Vec3::NEG_Y);
        let needs_load = |normals: &[Vec3]| Bearing::in_heap(normals.iter().copied(), 9.81, 0.7).includes(load);
        assert!(needs_load(&[left, load]));
        assert!(!needs_load(&[left, right, load]));
        assert!(!needs_load(&[Vec3::Y, Vec3::X, load]));
    }
}
