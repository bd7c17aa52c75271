//! Culling and the choice of level, on the GPU. `shaders/cull.wgsl` explains views and draws.

use bytemuck::{Pod, Zeroable};
use glam::{Vec3, Vec4};
use wgpu::BufferUsages;

use super::{
    Gpu,
    bindings::{Binding, Bindings},
    instances::{Instance, Instances},
    pipelines::{Draw, Shader},
    view::Sides,
};

pub(super) const CAMERA_VIEW: usize = 4;
pub(super) const VIEWS: usize = CAMERA_VIEW + 1;
/// The most rocks that all views of a frame draw together: 64 MiB.
const MAX_SURVIVORS: usize = 1 << 21;
/// The words of `Counters` before its cursors.
pub(super) const TALLIES: usize = 4;

/// As in `shaders/cull.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Views {
    pub sides: [Sides; VIEWS],
    pub live_zone: Vec4,
    pub lod_pixels: Vec3,
    pub wanted: u32,
    pub shapes: u32,
    pub padding: [u32; 3],
}

struct PageWork {
    cell_count: u32,
    list: wgpu::Buffer,
    cells: Bindings,
    rocks: Bindings,
}

pub(super) struct Cull {
    views: wgpu::Buffer,
    pub counters: wgpu::Buffer,
    pub draws: wgpu::Buffer,
    pub survivors: wgpu::Buffer,
    bindings: Bindings,
    pages: Vec<PageWork>,
    cull_cells: wgpu::ComputePipeline,
    count_rocks: wgpu::ComputePipeline,
    plan_draws: wgpu::ComputePipeline,
    copy_rocks: wgpu::ComputePipeline,
}

impl Cull {
    pub fn new(gpu: &Gpu, frame: &Bindings, instances: &Instances, draws: &[Draw]) -> Self {
        let storage = BufferUsages::STORAGE;
        let views = gpu.buffer("cull views", size_of::<Views>(), BufferUsages::UNIFORM);
        let counters = gpu.buffer("cull counters", (TALLIES + draws.len()) * 4, storage | BufferUsages::COPY_SRC);
        let draws = gpu.buffer_of("rock draws", draws, storage | BufferUsages::INDIRECT);
        // A rock is in the camera's view and in each cascade once at most.
        let capacity = (instances.slot_count() * 3).min(MAX_SURVIVORS);
        let survivors = gpu.buffer("rocks to draw", capacity * size_of::<Instance>(), storage | BufferUsages::VERTEX);
        let bindings = Bindings::new(
            gpu,
            "cull",
            &[Binding::Uniform(&views), Binding::Write(&counters), Binding::Write(&draws), Binding::Write(&survivors)],
        );
        let pages: Vec<_> = (instances.pages.iter())
            .map(|page| {
                let list =
                    gpu.buffer_of("cells in view", &vec![1u32; 3 + page.cell_count], storage | BufferUsages::INDIRECT);
                let cells = Bindings::new(gpu, "cull cells", &[Binding::Write(&page.cells), Binding::Write(&list)]);
                let rocks = Bindings::new(gpu, "cull rocks", &[Binding::Read(&page.instances), Binding::Read(&list)]);
                PageWork { cell_count: page.cell_count as u32, list, cells, rocks }
            })
            .collect();
        let shader = Shader::new(gpu, "cull", 1);
        let over_rocks = |entry_point| shader.compute(entry_point, &[frame, &bindings, &pages[0].rocks]);
        Self {
            cull_cells: shader.compute("cull_cells", &[frame, &bindings, &pages[0].cells]),
            count_rocks: over_rocks("count_rocks"),
            plan_draws: over_rocks("plan_draws"),
            copy_rocks: over_rocks("copy_rocks"),
            views,
            counters,
            draws,
            survivors,
            bindings,
            pages,
        }
    }

    pub fn gpu_bytes(&self) -> u64 {
        self.survivors.size() + self.pages.iter().map(|page| page.list.size()).sum::<u64>()
    }

    pub fn prepare(&self, gpu: &Gpu, encoder: &mut wgpu::CommandEncoder, views: &Views) {
        gpu.write(&self.views, std::slice::from_ref(views));
        encoder.clear_buffer(&self.counters, 0, None);
        self.pages.iter().for_each(|page| encoder.clear_buffer(&page.list, 0, Some(4)));
    }

    /// The frame's bindings must be set.
    pub fn encode(&self, pass: &mut wgpu::ComputePass) {
        let over_rocks = |pass: &mut wgpu::ComputePass, pipeline| {
            pass.set_pipeline(pipeline);
            for page in &self.pages {
                pass.set_bind_group(2, &page.rocks.group, &[]);
                pass.dispatch_workgroups_indirect(&page.list, 0);
            }
        };
        pass.set_bind_group(1, &self.bindings.group, &[]);
        pass.set_pipeline(&self.cull_cells);
        for page in &self.pages {
            pass.set_bind_group(2, &page.cells.group, &[]);
            pass.dispatch_workgroups(page.cell_count.div_ceil(64), 1, 1);
        }
        over_rocks(pass, &self.count_rocks);
        pass.set_pipeline(&self.plan_draws);
        pass.dispatch_workgroups(1, 1, 1);
        over_rocks(pass, &self.copy_rocks);
    }
}
