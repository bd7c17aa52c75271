//! A square of the ground, and its mesh.

use std::ops::Range;

use bevy::prelude::*;
use rockfield::{Ground, GroundRegion};

use super::looks::triangles;

/// Quads a side.
const QUADS: usize = 32;
/// Linear RGB.
const GRASS: Vec3 = Vec3::new(0.1, 0.16, 0.04);
const EARTH: Vec3 = Vec3::new(0.15, 0.1, 0.06);
const STONE: Vec3 = Vec3::new(0.2, 0.19, 0.17);
/// The y of a normal at which grass starts to give way to stone, and at which it has gone.
const STEEP: [f32; 2] = [0.85, 0.7];

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Tile {
    /// Of its first lattice point.
    column: usize,
    row: usize,
    /// Lattice points from one vertex to the next.
    stride: usize,
}

/// A lattice point. One past the edge is the last.
fn point(ground: &Ground, column: usize, row: usize) -> (Vec3, usize) {
    let last = ground.points() - 1;
    let (column, row) = (column.min(last), row.min(last));
    let [x, z] = [column, row].map(|index| (index as f32 / last as f32 - 0.5) * ground.size());
    let index = row * ground.points() + column;
    (Vec3::new(x, ground.height_at(column, row), z), index)
}

impl Tile {
    pub fn whole(ground: &Ground) -> Self {
        Self { column: 0, row: 0, stride: (ground.points() - 1).div_ceil(QUADS).next_power_of_two() }
    }

    /// Those that are on the ground, or `None` if it has every point already.
    pub fn quarters(self, ground: &Ground) -> Option<impl Iterator<Item = Self>> {
        let (stride, last) = (self.stride / 2, ground.points() - 1);
        let quarter = move |(across, down): (usize, usize)| Self {
            column: self.column + across * QUADS * stride,
            row: self.row + down * QUADS * stride,
            stride,
        };
        let all = [(0, 0), (1, 0), (0, 1), (1, 1)].into_iter().map(quarter);
        (stride > 0).then(|| all.filter(move |tile| tile.column < last && tile.row < last))
    }

    /// The same square after the origin has shifted, unless it has left the lattice.
    pub fn shifted(self, ground: &Ground, offset: Vec3) -> Option<Self> {
        let cells = (offset * (ground.points() - 1) as f32 / ground.size()).round();
        let (column, row) =
            (self.column.checked_add_signed(cells.x as isize)?, self.row.checked_add_signed(cells.z as isize)?);
        Some(Self { column, row, ..self })
    }

    /// Its first corner and its last.
    pub fn bounds(self, ground: &Ground) -> [Vec3; 2] {
        [0, QUADS * self.stride].map(|step| point(ground, self.column + step, self.row + step).0)
    }

    /// Whether its vertices or their normals may come from a region.
    pub fn shows(self, region: &GroundRegion) -> bool {
        let meets = |first: usize, points: &Range<usize>| {
            points.start <= first + (QUADS + 1) * self.stride && first < points.end + self.stride
        };
        meets(self.column, &region.columns) && meets(self.row, &region.rows)
    }

    /// It has a skirt, which hides the cracks beside a tile of another size.
    pub fn mesh(self, ground: &Ground, is_coloured: bool) -> Mesh {
        const SIDE: usize = QUADS + 3;
        let (mut positions, mut normals, mut colours) = (Vec::new(), Vec::new(), Vec::new());
        let skirt = 2.0 * self.stride as f32 * ground.size() / (ground.points() - 1) as f32;
        for (across, down) in (0..SIDE * SIDE).map(|vertex| (vertex % SIDE, vertex / SIDE)) {
            let [column, row] = [(self.column, across), (self.row, down)]
                .map(|(first, step)| (first + (step.clamp(1, QUADS + 1) - 1) * self.stride).min(ground.points() - 1));
            let (position, index) = point(ground, column, row);
            let is_skirt = [across, down].iter().any(|&step| step == 0 || step == SIDE - 1);
            positions.push(if is_skirt { position - Vec3::Y * skirt } else { position });

            let at = |column, row| point(ground, column, row).0;
            let along_x = at(column + self.stride, row) - at(column.saturating_sub(self.stride), row);
            let along_z = at(column, row + self.stride) - at(column, row.saturating_sub(self.stride));
            let normal = along_z.cross(along_x).normalize();
            normals.push(normal);
            let stoniness = f32::inverse_lerp(STEEP[0], STEEP[1], normal.y).clamp(0.0, 1.0);
            colours.push(if ground.is_dug(index) { EARTH } else { GRASS.lerp(STONE, stoniness) }.extend(1.0));
        }
        // The collider's diagonal, so that rocks lie on what is drawn.
        let quad = |first: usize| [first, first + SIDE, first + 1, first + 1, first + SIDE, first + SIDE + 1];
        let firsts = (0..SIDE * (SIDE - 1)).filter(|first| first % SIDE < SIDE - 1);
        let indices = firsts.flat_map(quad).map(|index| index as u32).collect();

        let uvs: Vec<Vec2> = positions.iter().map(|position| position.xz()).collect();
        let mesh = triangles(positions, normals, indices).with_inserted_attribute(Mesh::ATTRIBUTE_UV_0, uvs);
        if is_coloured { mesh.with_inserted_attribute(Mesh::ATTRIBUTE_COLOR, colours) } else { mesh }
    }
}
