//! The ground: a quadtree of patches, chosen on the CPU and drawn in one call per pass.

use std::ops::Range;

use glam::{IVec2, IVec3, Vec3, Vec3Swizzles};
use wgpu::{BufferUsages, Face};

use super::{
    Gpu,
    bindings::Bindings,
    constants::{OUTLAND_HEIGHT, PATCH_CELLS, SPLIT_DISTANCE},
    counts::FrameCounts,
    pipelines::{Output, Shader, per_instance},
    uniforms::{Effect, Frame},
    view::Sides,
};
use crate::Ground;

const QUADRANTS: [IVec2; 4] = [IVec2::ZERO, IVec2::NEG_X, IVec2::NEG_Y, IVec2::NEG_ONE];
const INDICES: u32 = (PATCH_CELLS * PATCH_CELLS * 6) as u32;
/// More than three views of the largest world select.
const MAX_PATCHES: usize = 4096;

pub(super) struct Terrain {
    cells: i32,
    /// Each patch's first lattice point and stride.
    patches: Vec<IVec3>,
    patch_buffer: wgpu::Buffer,
    indices: wgpu::Buffer,
    lit: wgpu::RenderPipeline,
    shadow: wgpu::RenderPipeline,
}

impl Terrain {
    pub fn new(gpu: &Gpu, ground: &Ground, [frame, lighting, cascade]: [&Bindings; 3], samples: u32) -> Self {
        let row = PATCH_CELLS as u16 + 1;
        let cells = (0..row - 1).flat_map(|z| (0..row - 1).map(move |x| z * row + x));
        let indices: Vec<u16> =
            cells.flat_map(|corner| [0, row, 1, 1, row, row + 1].map(|step| corner + step)).collect();
        let shader = Shader::new(gpu, "terrain", samples);
        let layout = [per_instance(size_of::<IVec3>(), &const { wgpu::vertex_attr_array![0 => Sint32x3] })];
        Self {
            cells: ground.points() as i32 - 1,
            patches: Vec::with_capacity(MAX_PATCHES),
            patch_buffer: gpu.buffer("terrain patches", MAX_PATCHES * size_of::<IVec3>(), BufferUsages::VERTEX),
            indices: gpu.buffer_of("terrain indices", &indices, BufferUsages::INDEX),
            lit: shader.render(Output::Scene, &[frame, lighting], &layout, Some(Face::Back)),
            shadow: shader.render(Output::Shadow, &[frame, cascade], &layout, None),
        }
    }

    /// Chooses the patches for each view that is given, and returns them for the draws.
    pub fn prepare(&mut self, gpu: &Gpu, frame: &Frame, views: [Option<&Sides>; 3]) -> [Range<u32>; 3] {
        self.patches.clear();
        let (roots, stride) =
            if frame.has(Effect::Streamed) { Self::streamed_roots(frame) } else { self.fixed_roots(frame) };
        let ranges = views.map(|sides| {
            let start = self.patches.len() as u32;
            if let Some(sides) = sides {
                roots.iter().for_each(|&root| self.select(frame, sides, root, stride));
            }
            start..self.patches.len() as u32
        });
        gpu.write(&self.patch_buffer, &self.patches);
        ranges
    }

    /// Four patches about the lattice's first point reach the horizon on every side. Returns their stride too.
    fn fixed_roots(&self, frame: &Frame) -> ([IVec2; 4], i32) {
        let reach = if frame.has(Effect::Horizon) { (frame.horizon / frame.ground_cell) as i32 } else { 0 };
        let stride = ((self.cells + reach) as u32).div_ceil(PATCH_CELLS as u32).next_power_of_two() as i32;
        (QUADRANTS.map(|root| root * stride * PATCH_CELLS), stride)
    }

    /// Likewise, about a point near the eye. They are aligned with the world, so no patch moves with the origin.
    fn streamed_roots(frame: &Frame) -> ([IVec2; 4], i32) {
        let stride =
            ((2.0 * frame.horizon / frame.ground_cell) as u32).div_ceil(PATCH_CELLS as u32).next_power_of_two() as i32;
        let width = f64::from(stride * PATCH_CELLS) * f64::from(frame.ground_cell);
        let corner =
            ((frame.origin.as_dvec2() + frame.eye.xz().as_dvec2()) / width).round() * width - frame.origin.as_dvec2();
        let corner = ((corner + f64::from(frame.ground_size) / 2.0) / f64::from(frame.ground_cell)).as_ivec2();
        (QUADRANTS.map(|root| corner + root * stride * PATCH_CELLS), stride)
    }

    fn select(&mut self, frame: &Frame, sides: &Sides, first: IVec2, stride: i32) {
        let width = (stride * PATCH_CELLS) as f32 * frame.ground_cell;
        let middle = first.as_vec2() * frame.ground_cell + (width - frame.ground_size) / 2.0 - frame.eye.xz();
        let [low, mut high] = frame.ground_span.to_array();
        let has_edge = !frame.has(Effect::Streamed);
        let is_outside = has_edge && (first.min_element() < 0 || first.max_element() >= self.cells);
        if has_edge && (first.min_element() < 0 || first.max_element() + stride * PATCH_CELLS > self.cells) {
            high += OUTLAND_HEIGHT;
        }
        let offset = Vec3::new(middle.x, (low + high) / 2.0 - frame.eye.y, middle.y);
        if (is_outside && !frame.has(Effect::Horizon))
            || !sides.touch(offset, Vec3::new(width, high - low, width) / 2.0)
        {
            return;
        }
        let distance = (middle.abs() - width / 2.0).max(glam::Vec2::ZERO).extend(frame.altitude).length();
        if stride > 1 && distance < width * SPLIT_DISTANCE {
            for quarter in [IVec2::ZERO, IVec2::X, IVec2::Y, IVec2::ONE] {
                self.select(frame, sides, first + quarter * stride * PATCH_CELLS / 2, stride / 2);
            }
        } else if self.patches.len() < MAX_PATCHES {
            self.patches.push(first.extend(stride));
        }
    }

    pub fn draw_lit(&self, pass: &mut wgpu::RenderPass, patches: &Range<u32>, counts: &mut FrameCounts) {
        self.draw(pass, &self.lit, patches, counts);
    }

    pub fn draw_shadow(&self, pass: &mut wgpu::RenderPass, patches: &Range<u32>, counts: &mut FrameCounts) {
        self.draw(pass, &self.shadow, patches, counts);
    }

    fn draw(
        &self,
        pass: &mut wgpu::RenderPass,
        pipeline: &wgpu::RenderPipeline,
        patches: &Range<u32>,
        counts: &mut FrameCounts,
    ) {
        pass.set_pipeline(pipeline);
        pass.set_vertex_buffer(0, self.patch_buffer.slice(..));
        pass.set_index_buffer(self.indices.slice(..), wgpu::IndexFormat::Uint16);
        pass.draw_indexed(0..INDICES, 0, patches.clone());
        counts.add_draw(patches.len() as u32 * INDICES / 3);
    }
}
