//! Grass: blades are grown in compute on every frame, and drawn in one indirect call per level.

use bytemuck::{Pod, Zeroable};
use glam::{IVec2, UVec4, Vec3, Vec3Swizzles};
use hecs::World;
use wgpu::BufferUsages;

use super::{
    Gpu,
    bindings::{Binding, Bindings},
    constants::{BLADE_ROWS, GRASS_FALLOFF, GRASS_LEVELS, GRASS_REACH, GRASS_SLICES, TRAIL_CHUNKS},
    counts::FrameCounts,
    pipelines::{Draw, Output, Shader, per_instance},
    trail::{CHUNK_SIZE, GrassChunk, PATCHES, Press, Trail},
    view::Sides,
};

/// The rows of vertices that each level has below its tip, and the metres at which it ends.
const DETAIL: [(&[u16], f32); GRASS_LEVELS] = [(&[0, 1, 2, 3, 4], 14.0), (&[0, 3], 36.0), (&[0], GRASS_REACH)];
const BLADE_BYTES: usize = 32;
/// Chunks each way from the eye's own.
const CHUNKS_AROUND: i32 = (GRASS_REACH / CHUNK_SIZE) as i32;

/// As in `shaders/grow_grass.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Field {
    sides: Sides,
    levels: [UVec4; GRASS_LEVELS],
    first_chunk: IVec2,
    padding: IVec2,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct ChunkTrail {
    chunk: IVec2,
    presses: [Press; (PATCHES * PATCHES) as usize],
}

pub(super) struct Grass {
    levels: [UVec4; GRASS_LEVELS],
    empty_draws: [Draw; GRASS_LEVELS],
    /// The chunk and the time of the trail in each slot.
    sent: Vec<Option<(IVec2, f32)>>,
    field: wgpu::Buffer,
    trails: wgpu::Buffer,
    pub draws: wgpu::Buffer,
    blades: wgpu::Buffer,
    indices: wgpu::Buffer,
    bindings: Bindings,
    grow: wgpu::ComputePipeline,
    lit: wgpu::RenderPipeline,
}

impl Grass {
    /// `density` is in blades a square metre at the eye.
    pub fn new(gpu: &Gpu, [frame, lighting]: [&Bindings; 2], density: f32, samples: u32) -> Self {
        // The integral of `thinning` over a disc, which the widest view from above can fill.
        let within = |metres: f32| {
            (density * std::f32::consts::PI * GRASS_FALLOFF * GRASS_FALLOFF * (metres / GRASS_FALLOFF).powi(2).ln_1p())
                as u32
        };
        let (mut indices, mut capacity, mut start) = (Vec::<u16>::new(), 0, 0.0);
        let (mut levels, mut empty_draws) = ([UVec4::ZERO; GRASS_LEVELS], [Draw::default(); GRASS_LEVELS]);
        for (level, (rows, end)) in DETAIL.into_iter().enumerate() {
            let strip: Vec<u16> =
                rows.iter().flat_map(|row| [row * 2, row * 2 + 1]).chain([BLADE_ROWS as u16 * 2]).collect();
            let index_count = (strip.len() as u32 - 2) * 3;
            empty_draws[level] =
                Draw { index_count, first_index: indices.len() as u32, first_instance: capacity, ..Draw::default() };
            indices.extend(strip.windows(3).flatten());
            levels[level] = UVec4::new(capacity, within(end) - within(start), end as u32, 0);
            // The shader starts a level up to a third early.
            (capacity, start) = (capacity + levels[level].y, end / 1.5);
        }
        indices.resize(indices.len().next_multiple_of(2), 0);

        let storage = BufferUsages::STORAGE;
        let slots = (TRAIL_CHUNKS * TRAIL_CHUNKS) as usize;
        let field = gpu.buffer("grass field", size_of::<Field>(), BufferUsages::UNIFORM);
        let trails = gpu.buffer("grass trails", slots * size_of::<ChunkTrail>(), storage);
        let draws = gpu.buffer(
            "grass draws",
            size_of_val(&empty_draws),
            storage | BufferUsages::INDIRECT | BufferUsages::COPY_SRC,
        );
        let blades = gpu.buffer("grass blades", capacity as usize * BLADE_BYTES, storage | BufferUsages::VERTEX);
        let bindings = Bindings::new(
            gpu,
            "grow grass",
            &[Binding::Uniform(&field), Binding::Read(&trails), Binding::Write(&draws), Binding::Write(&blades)],
        );
        let layout = per_instance(BLADE_BYTES, &const { wgpu::vertex_attr_array![0 => Float32x4, 1 => Uint32x4] });
        Self {
            grow: Shader::new(gpu, "grow_grass", 1).compute("grow_chunk", &[frame, lighting, &bindings]),
            lit: Shader::new(gpu, "grass", samples).render(Output::Scene, &[frame, lighting], &[layout], None),
            indices: gpu.buffer_of("grass indices", &indices, BufferUsages::INDEX),
            sent: vec![None; slots],
            levels,
            empty_draws,
            field,
            trails,
            draws,
            blades,
            bindings,
        }
    }

    /// Sends the trails that were pressed since they were last sent.
    pub fn prepare(&mut self, gpu: &Gpu, world: &World, eye: Vec3, sides: Sides) {
        let here = (eye.xz() / CHUNK_SIZE).floor().as_ivec2();
        gpu.write(
            &self.field,
            &[Field { sides, levels: self.levels, first_chunk: here - CHUNKS_AROUND, padding: IVec2::ZERO }],
        );
        gpu.write(&self.draws, &self.empty_draws);
        for (&GrassChunk(chunk), trail) in &mut world.query::<(&GrassChunk, &Trail)>() {
            let slot = (chunk & (TRAIL_CHUNKS - 1)).dot(IVec2::new(1, TRAIL_CHUNKS)) as usize;
            let stamp = Some((chunk, trail.time));
            if (chunk - here).abs().max_element() <= CHUNKS_AROUND
                && std::mem::replace(&mut self.sent[slot], stamp) != stamp
            {
                gpu.queue.write_buffer(
                    &self.trails,
                    (slot * size_of::<ChunkTrail>()) as u64,
                    bytemuck::bytes_of(&ChunkTrail { chunk, presses: trail.presses }),
                );
            }
        }
    }

    /// The frame's and the lighting's bindings must be set.
    pub fn grow(&self, pass: &mut wgpu::ComputePass) {
        let side = 2 * CHUNKS_AROUND as u32 + 1;
        pass.set_pipeline(&self.grow);
        pass.set_bind_group(2, &self.bindings.group, &[]);
        pass.dispatch_workgroups(side, side, GRASS_SLICES as u32);
    }

    /// The near blades come first, and hide much of the rest.
    pub fn draw(&self, pass: &mut wgpu::RenderPass, counts: &mut FrameCounts) {
        pass.set_pipeline(&self.lit);
        pass.set_vertex_buffer(0, self.blades.slice(..));
        pass.set_index_buffer(self.indices.slice(..), wgpu::IndexFormat::Uint16);
        pass.multi_draw_indexed_indirect(&self.draws, 0, GRASS_LEVELS as u32);
        counts.draw_calls += GRASS_LEVELS as u32;
    }
}
