//! Culling and the choice of level, on the GPU. `shaders/cull.wgsl` explains views and draws.

use bytemuck::{Pod, Zeroable};
use glam::{UVec2, Vec3, Vec4};
use wgpu::BufferUsages;

use super::{
    Gpu,
    bindings::{Binding, Bindings},
    constants::{CAMERA_VIEW, CELL_SLOTS, VIEWS},
    instances::{Instance, Instances},
    pipelines::{Draw, Shader},
    targets::{Targets, blocks},
    view::Sides,
};
use crate::Shapes;

/// The most rocks that all views of a frame draw together: 64 MiB.
const MAX_SURVIVORS: usize = 1 << 21;
/// For the most shapes and their pieces: those of each shadow view, of the camera's two phases, and of the contact map.
const MAX_DRAWS: usize = (CAMERA_VIEW + 2 * Shapes::LEVELS) * (Shapes::MAX + 1) + 1;
/// The words of `Counters` that are read back. One more comes before its cursors.
pub(super) const TALLIES: usize = 4;

/// As in `shaders/cull.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Views {
    pub sides: [Sides; VIEWS],
    pub live_zone: Vec4,
    pub mesh_reach: Vec4,
    pub lod_pixels: Vec3,
    pub wanted: u32,
    pub kinds: u32,
    pub padding: [u32; 3],
}

struct PageWork {
    cell_count: u32,
    list: wgpu::Buffer,
    hidden: wgpu::Buffer,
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
    early: Phase,
    build_pyramid: wgpu::ComputePipeline,
    late: Phase,
}

/// A counting sort of rocks into draws.
struct Phase {
    count: wgpu::ComputePipeline,
    plan: wgpu::ComputePipeline,
    copy: wgpu::ComputePipeline,
}

impl Cull {
    pub fn new(gpu: &Gpu, frame: &Bindings, instances: &Instances, draws: &[Draw], samples: u32) -> Self {
        let storage = BufferUsages::STORAGE;
        let views = gpu.buffer("cull views", size_of::<Views>(), BufferUsages::UNIFORM);
        let counters = gpu.buffer("cull counters", (TALLIES + 1 + MAX_DRAWS) * 4, storage | BufferUsages::COPY_SRC);
        let (first_draws, draws) =
            (draws, gpu.buffer("rock draws", MAX_DRAWS * size_of::<Draw>(), storage | BufferUsages::INDIRECT));
        gpu.write(&draws, first_draws);
        // A rock is in the camera's view, in each cascade and in the contact map once at most.
        let capacity = (instances.slot_count() * 4).min(MAX_SURVIVORS);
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
                let hidden = gpu.buffer("hidden rocks", page.cell_count * CELL_SLOTS / 4, storage);
                let rocks = || Binding::Read(&page.instances);
                let cells =
                    Bindings::new(gpu, "cull cells", &[rocks(), Binding::Write(&page.cells), Binding::Write(&list)]);
                let rocks = Bindings::new(gpu, "cull rocks", &[rocks(), Binding::Read(&list), Binding::Write(&hidden)]);
                PageWork { cell_count: page.cell_count as u32, list, hidden, cells, rocks }
            })
            .collect();
        let shader = Shader::new(gpu, "cull", 1);
        // Only their layouts matter.
        let Targets { solid, pyramid, .. } = Targets::new(gpu, UVec2::ONE, samples);
        let pyramid = pyramid.expect("the smallest picture has a pyramid");
        let phase = |names: [&str; 3], groups: &[&Bindings]| {
            let [count, plan, copy] = names.map(|entry_point| shader.compute(entry_point, groups));
            Phase { count, plan, copy }
        };
        let groups = [frame, &bindings, &pages[0].rocks, &pyramid];
        Self {
            cull_cells: shader.compute("cull_cells", &[frame, &bindings, &pages[0].cells]),
            early: phase(["count_rocks", "plan_draws", "copy_rocks"], &groups[..3]),
            build_pyramid: Shader::new(gpu, "build_pyramid", samples)
                .compute("build", &[frame, &bindings, &solid, &pyramid]),
            late: phase(["count_late_rocks", "plan_late_draws", "copy_late_rocks"], &groups),
            views,
            counters,
            draws,
            survivors,
            bindings,
            pages,
        }
    }

    pub fn gpu_bytes(&self) -> u64 {
        self.survivors.size() + self.pages.iter().map(|page| page.list.size() + page.hidden.size()).sum::<u64>()
    }

    pub fn prepare(&self, gpu: &Gpu, encoder: &mut wgpu::CommandEncoder, views: &Views) {
        gpu.write(&self.views, std::slice::from_ref(views));
        encoder.clear_buffer(&self.counters, 0, None);
        self.pages.iter().for_each(|page| encoder.clear_buffer(&page.list, 0, Some(4)));
    }

    /// The frame's bindings must be set.
    pub fn encode(&self, pass: &mut wgpu::ComputePass) {
        pass.set_bind_group(1, &self.bindings.group, &[]);
        pass.set_pipeline(&self.cull_cells);
        for page in &self.pages {
            pass.set_bind_group(2, &page.cells.group, &[]);
            pass.dispatch_workgroups(page.cell_count.div_ceil(64), 1, 1);
        }
        self.sort(pass, &self.early);
    }

    /// Finds the rocks that the early phase left out and did not hide. The frame's bindings must be set.
    pub fn encode_late(&self, pass: &mut wgpu::ComputePass, targets: &Targets, pyramid: &Bindings) {
        for (index, bindings) in (1..).zip([&self.bindings, &targets.solid, pyramid]) {
            pass.set_bind_group(index, &bindings.group, &[]);
        }
        let blocks = blocks(targets.size);
        pass.set_pipeline(&self.build_pyramid);
        pass.dispatch_workgroups(blocks.x, blocks.y, 1);
        self.sort(pass, &self.late);
    }

    fn sort(&self, pass: &mut wgpu::ComputePass, phase: &Phase) {
        let over_rocks = |pass: &mut wgpu::ComputePass, pipeline| {
            pass.set_pipeline(pipeline);
            for page in &self.pages {
                pass.set_bind_group(2, &page.rocks.group, &[]);
                pass.dispatch_workgroups_indirect(&page.list, 0);
            }
        };
        over_rocks(pass, &phase.count);
        pass.set_pipeline(&phase.plan);
        pass.dispatch_workgroups(1, 1, 1);
        over_rocks(pass, &phase.copy);
    }
}
