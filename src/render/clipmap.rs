//! A streamed ground on the GPU: squares about the eye, each twice as wide and as coarse as the last.
//!
//! A point's texel is its index in the world modulo the side. So as the eye moves only the new strips are sent, and
//! a shift of the origin changes nothing.

use glam::{IVec2, UVec2, Vec2, Vec3Swizzles};
use rayon::prelude::*;

use super::{
    Gpu,
    texels::{normal_texel, write},
};
use crate::{Ground, GroundRegion};

pub(super) const LEVELS: usize = 8;
/// Points a side of each level. The levels lie below each other in one texture.
pub(super) const SIDE: i32 = 512;
/// Points by which a level moves.
const STEP: i32 = 8;
/// Points from the eye up to which a level can be read.
pub(super) const REACH: f32 = (SIDE / 2 - STEP - 2) as f32;

/// Points of one level, from the low corner up to the high one.
type Rectangle = [IVec2; 2];

/// Of the heights and of the normals.
type Maps<'a> = [&'a wgpu::TextureView; 2];

#[derive(Default)]
pub(super) struct Clipmap {
    /// The first point of each level, once it has been sent.
    firsts: [Option<IVec2>; LEVELS],
    /// In points of the finest level.
    stale: Vec<Rectangle>,
}

/// The index in the world of the lattice's first point.
fn first_point(ground: &Ground) -> IVec2 {
    (ground.origin().xz() / f64::from(Ground::CELL_SIZE)).as_ivec2() - ground.points() as i32 / 2
}

impl Clipmap {
    pub const SIZE: UVec2 = UVec2::new(SIDE as u32, SIDE as u32 * LEVELS as u32);

    pub fn disturb(&mut self, ground: &Ground, GroundRegion { columns, rows }: &GroundRegion) {
        let corners = [[columns.start, rows.start], [columns.end, rows.end]];
        self.stale.push(corners.map(|corner| first_point(ground) + IVec2::from(corner.map(|index| index as i32))));
    }

    /// Returns the bytes that it sent. `eye` is from the origin.
    pub fn send(&mut self, gpu: &Gpu, maps: Maps, ground: &Ground, eye: Vec2) -> usize {
        let eye =
            ((eye + ground.size() / 2.0) / Ground::CELL_SIZE).floor().as_ivec2().saturating_add(first_point(ground));
        let mut bytes = 0;
        for (level, sent) in self.firsts.iter_mut().enumerate() {
            let first = (eye >> level as u32 & !(STEP - 1)) - SIDE / 2;
            let mut due = new_strips(sent.replace(first), first);
            // A normal depends on the heights beside it.
            due.extend(self.stale.iter().map(|&[low, high]| [(low >> level as u32) - 1, (high >> level as u32) + 2]));
            for [low, high] in due {
                for piece in unwrapped([low.max(first), high.min(first + SIDE)]) {
                    bytes += send_piece(gpu, maps, ground, level as u32, piece);
                }
            }
        }
        self.stale.clear();
        bytes
    }
}

/// What a level that starts at `first` has, and one that started at `old` had not.
fn new_strips(old: Option<IVec2>, first: IVec2) -> Vec<Rectangle> {
    let Some(old) = old.filter(|old| (*old - first).abs().max_element() < SIDE) else {
        return vec![[first, first + SIDE]];
    };
    let span = |old: i32, new: i32| if new > old { [old + SIDE, new + SIDE] } else { [new, old] };
    let columns = span(old.x, first.x).map(|x| IVec2::new(x, first.y));
    let rows = span(old.y, first.y).map(|z| IVec2::new(first.x, z));
    vec![[columns[0], columns[1] + IVec2::Y * SIDE], [rows[0], rows[1] + IVec2::X * SIDE]]
}

/// The parts of a rectangle on each side of the lines at which the texture wraps. None is empty.
fn unwrapped([low, high]: Rectangle) -> impl Iterator<Item = Rectangle> {
    let cut = ((low & !(SIDE - 1)) + SIDE).min(high);
    let spans = move |axis: usize| {
        [[low[axis], cut[axis]], [cut[axis].max(low[axis]), high[axis]]].into_iter().filter(|[from, to]| from < to)
    };
    spans(0).flat_map(move |x| spans(1).map(move |z| [IVec2::new(x[0], z[0]), IVec2::new(x[1], z[1])]))
}

fn send_piece(gpu: &Gpu, maps: Maps, ground: &Ground, level: u32, [low, high]: Rectangle) -> usize {
    /// Fewer points are not worth a thread.
    const BATCH: usize = 1 << 11;
    let (size, first) = ((high - low).as_uvec2(), first_point(ground));
    let stride = size.x as usize + 2;
    let with_apron = (0..stride * (size.y as usize + 2)).into_par_iter().with_min_len(BATCH);
    let point =
        |index: usize| ((low - 1 + IVec2::new((index % stride) as i32, (index / stride) as i32)) << level) - first;
    let points: Vec<(f32, bool)> = with_apron.map(|index| ground.distant_point(point(index))).collect();

    let start = (low & (SIDE - 1)).as_uvec2() + UVec2::Y * level * SIDE as u32;
    let [columns, rows] = [0, 1].map(|axis| start[axis] as usize..(start[axis] + size[axis]) as usize);
    let index = |column: usize, row: usize| (row - rows.start + 1) * stride + column - columns.start + 1;
    let normal = |column, row| {
        let index = index(column, row);
        let rise = [1, stride].map(|step| points[index + step].0 - points[index - step].0);
        normal_texel(Vec2::from(rise) / (2.0 * Ground::CELL_SIZE * (1 << level) as f32), points[index].1)
    };
    let region = GroundRegion { columns: columns.clone(), rows: rows.clone() };
    write(gpu, maps[0], &region, |column, row| points[index(column, row)].0.to_bits())
        + write(gpu, maps[1], &region, normal)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_new_strips_cover_what_a_move_uncovers_and_none_wraps() {
        let old = IVec2::new(-40, 1000);
        for by in [[0, 0], [8, 0], [-16, 24], [504, -504], [512, 0], [-9000, 8]].map(IVec2::from) {
            let pieces: Vec<_> = new_strips(Some(old), old + by).into_iter().flat_map(unwrapped).collect();
            let holds = |[low, high]: Rectangle, point: IVec2| point.cmpge(low).all() && point.cmplt(high).all();
            for point in (0..SIDE * SIDE).step_by(7).map(|index| old + by + IVec2::new(index % SIDE, index / SIDE)) {
                assert_eq!(pieces.iter().any(|&piece| holds(piece, point)), !holds([old, old + SIDE], point));
            }
            assert!(pieces.iter().all(|&[low, high]| low & !(SIDE - 1) == (high - 1) & !(SIDE - 1)));
        }
    }
}
