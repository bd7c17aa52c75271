//! Walls of loose bricks, laid in a running bond.

use glam::{DVec2, DVec3, Quat, UVec3, Vec3, Vec3Swizzles};
use serde::{Deserialize, Serialize};

use crate::{
    Appearance, Error, RockState, ShapeId,
    limits::{check, check_vector},
};

/// The share of a brick's width that is left open between two in a course.
const JOINT: f32 = 0.03;
const MOST_BRICKS: usize = 100_000;

/// A straight wall or, if it is deeper than a brick is long, a hollow tower.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct BrickWall {
    /// The x and z of its middle. It stands on the highest ground under it.
    pub position: DVec2,
    /// Metres of length, height and depth, which are rounded to bricks.
    pub size: Vec3,
    /// Metres of a brick's length and height. It is half as wide as it is long.
    #[serde(default = "default_brick")]
    pub brick: [f32; 2],
    /// Degrees about the y axis. With 0, its length lies along x.
    #[serde(default)]
    pub heading: f32,
    #[serde(default = "default_colour")]
    pub colour: [u8; 3],
}

fn default_brick() -> [f32; 2] {
    [0.6, 0.3]
}

fn default_colour() -> [u8; 3] {
    [158, 88, 64]
}

/// One brick, in cells of half a brick.
struct Brick {
    corner: UVec3,
    is_half: bool,
    runs_along_z: bool,
}

impl BrickWall {
    pub(super) fn validate(&self) -> Result<(), Error> {
        check_vector("position", self.position.extend(0.0).as_vec3(), 1e6)?;
        self.size.to_array().into_iter().try_for_each(|side| check("size", side, 0.0..=1000.0))?;
        check("brick", self.brick[0], 0.05..=20.0)?;
        check("brick", self.brick[1], self.brick[0] / 20.0..=self.brick[0] * 5.0)?;
        check("heading", self.heading, -360.0..=360.0)?;
        let [length, courses, depth] = self.cells().to_array().map(|cells| cells as usize);
        let (long, short) = (length.max(depth), length.min(depth));
        // Half bricks add about one to each course.
        let bricks = courses * ((long * short.min(2) + short.saturating_sub(2) * 2) / 2 + 1);
        if bricks > MOST_BRICKS {
            let problem =
                format!("({}) takes about {bricks} bricks, which is past the limit of {MOST_BRICKS}", self.size);
            return Err(Error::invalid("size", problem));
        }
        Ok(())
    }

    /// Metres.
    fn cell(&self) -> Vec3 {
        Vec3::new(self.brick[0] / 2.0, self.brick[1], self.brick[0] / 2.0)
    }

    fn cells(&self) -> UVec3 {
        (self.size / self.cell()).round().as_uvec3().max(UVec3::ONE)
    }

    /// Metres from its middle to a corner, seen from above.
    pub(crate) fn radius(&self) -> f32 {
        (self.cells().as_vec3() * self.cell()).xz().length() / 2.0
    }

    /// The size of a whole brick, and of half of one.
    pub(super) fn brick_sizes(&self) -> [Vec3; 2] {
        let (cell, joint) = (self.cell(), self.cell().x * JOINT);
        [2.0, 1.0].map(|cells| Vec3::new(cell.x * cells - joint, cell.y, cell.z - joint))
    }

    /// The sides along x have the corners in even courses, and those along z in odd ones.
    fn bond(&self) -> Vec<Brick> {
        let (cells, mut bricks) = (self.cells(), Vec::new());
        for course in 0..cells.y {
            for (runs_along_z, length, depth) in [(false, cells.x, cells.z), (true, cells.z, cells.x)] {
                let has_corners = runs_along_z == (course % 2 == 1);
                // Its two ends are all that the other direction has.
                let inset = u32::from(!has_corners && length > 1 && depth > 1);
                if length == 1 && (depth > 1 || runs_along_z) {
                    continue;
                }
                for side in (0..depth).filter(|&side| side == 0 || side == depth - 1) {
                    let mut along = inset;
                    while along < length - inset {
                        let is_half = (along % 2 == 0) != has_corners || along + 1 == length - inset;
                        let (x, z) = if runs_along_z { (side, along) } else { (along, side) };
                        bricks.push(Brick { corner: UVec3::new(x, course, z), is_half, runs_along_z });
                        along += 2 - u32::from(is_half);
                    }
                }
            }
        }
        bricks
    }

    /// The bricks, at rest. `shape_of` is asked with a brick's size, and `height` with an x and z about the `origin`.
    pub(crate) fn rocks(
        &self,
        origin: DVec3,
        shape_of: impl Fn(Vec3) -> ShapeId,
        height: impl Fn(f32, f32) -> f32,
    ) -> Vec<RockState> {
        let (middle, turn) =
            ((self.position - origin.xz()).as_vec2(), Quat::from_rotation_y(self.heading.to_radians()));
        let place = |cells: Vec3| {
            Vec3::new(middle.x, 0.0, middle.y)
                + turn * ((cells - self.cells().as_vec3().with_y(0.0) / 2.0) * self.cell())
        };
        let (bricks, sizes) = (self.bond(), self.brick_sizes().map(|size| (size, shape_of(size))));
        let span = |brick: &Brick| match (brick.is_half, brick.runs_along_z) {
            (true, _) => Vec3::ONE,
            (false, false) => Vec3::new(2.0, 1.0, 1.0),
            (false, true) => Vec3::new(1.0, 1.0, 2.0),
        };
        let feet = bricks.iter().filter(|brick| brick.corner.y == 0).flat_map(|brick| {
            [Vec3::ZERO, Vec3::X, Vec3::Z, Vec3::ONE].map(|side| place(brick.corner.as_vec3() + side * span(brick)))
        });
        let base = feet.map(|foot| height(foot.x, foot.z)).fold(f32::MIN, f32::max);
        let rock = |(brick, index): (&Brick, u32)| {
            let (size, shape) = sizes[usize::from(brick.is_half)];
            let position = place(brick.corner.as_vec3() + span(brick) / 2.0) + Vec3::Y * base;
            let quarter = Quat::from_rotation_y(f32::from(brick.runs_along_z) * std::f32::consts::FRAC_PI_2);
            // No two bricks come out of the kiln alike.
            let shade = 0.82 + 0.3 * (index.wrapping_mul(0x9e37_79b9) >> 24) as f32 / 255.0;
            let mut rock = RockState::new(position, size.length() / 2.0);
            rock.appearance = Some(Appearance::new(self.colour.map(|channel| (f32::from(channel) * shade) as u8)));
            (rock.shape, rock.pose.rotation, rock.velocity) = (Some(shape), turn * quarter, None);
            rock
        };
        bricks.iter().zip(0..).map(rock).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bricks_fill_the_outline_of_every_course_once() {
        for (length, depth) in (1..9).flat_map(|length| (1..9).map(move |depth| (length, depth))) {
            let size = Vec3::new(length as f32, 3.0, depth as f32);
            let wall = BrickWall { position: DVec2::ZERO, size, brick: [2.0, 1.0], heading: 0.0, colour: [0; 3] };
            let mut laid: Vec<[u32; 3]> = Vec::new();
            for Brick { corner, is_half, runs_along_z } in wall.bond() {
                laid.push(corner.to_array());
                laid.extend((!is_half).then_some((corner + if runs_along_z { UVec3::Z } else { UVec3::X }).to_array()));
            }
            laid.sort_unstable();
            let all = (0..length).flat_map(|x| (0..3).flat_map(move |y| (0..depth).map(move |z| [x, y, z])));
            let outline = all.filter(|&[x, _, z]| x == 0 || x == length - 1 || z == 0 || z == depth - 1);
            assert_eq!(laid, outline.collect::<Vec<_>>(), "{length} by {depth}");
        }
    }
}
