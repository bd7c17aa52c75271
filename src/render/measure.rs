//! What a frame drew and how long its passes took, read back a few frames late.

use std::{
    collections::VecDeque,
    ops::Range,
    sync::{Arc, OnceLock},
};

use bytemuck::{Pod, Zeroable};
use wgpu::BufferUsages;

use super::{FrameCounts, Gpu, cull::TALLIES, pipelines::Draw};

/// Frames that the GPU may be behind before the CPU waits for it.
const FRAMES_IN_FLIGHT: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pass {
    Cull,
    CachedShadows,
    LiveShadows,
    Contact,
    GrowGrass,
    Opaque,
    Occlusion,
    LateRocks,
    AmbientOcclusion,
    Water,
    Dust,
    ToneMap,
}

impl Pass {
    /// In the order of the variants, which is the order in a frame.
    pub const NAMES: [&str; 12] = [
        "cull",
        "cached_shadows",
        "live_shadows",
        "contact",
        "grow_grass",
        "opaque",
        "occlusion",
        "late_rocks",
        "ambient_occlusion",
        "water",
        "dust",
        "tone_map",
    ];
}

const PASSES: usize = Pass::NAMES.len();

#[derive(Clone, Debug, Default)]
pub struct Measured {
    pub counts: FrameCounts,
    /// Nanoseconds on the GPU's clock, for each [`Pass`] that ran and gave a sane time.
    pub passes: [Option<Range<u64>>; PASSES],
}

impl Measured {
    pub fn pass_ms(&self, pass: usize) -> Option<f64> {
        self.passes[pass].as_ref().map(|time| (time.end - time.start) as f64 / 1e6)
    }

    /// From the start of the first pass to the end of the last. Passes may overlap, so not their sum.
    pub fn gpu_ms(&self) -> Option<f64> {
        let passes = || self.passes.iter().flatten();
        let (start, end) = (passes().map(|time| time.start).min()?, passes().map(|time| time.end).max()?);
        Some((end - start) as f64 / 1e6)
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Readback {
    stamps: [[u64; 2]; PASSES],
    tallies: [u32; TALLIES],
    grass: [Draw; super::constants::GRASS_LEVELS],
    padding: u32,
}

struct InFlight {
    buffer: wgpu::Buffer,
    submission: wgpu::SubmissionIndex,
    mapped: Arc<OnceLock<()>>,
    counts: FrameCounts,
    timed: [bool; PASSES],
}

pub(super) struct Measure {
    /// The queries, and where they are resolved to. `None` without timestamps.
    stamps: Option<(wgpu::QuerySet, wgpu::Buffer)>,
    timed: [bool; PASSES],
    in_flight: VecDeque<InFlight>,
    spare: Vec<wgpu::Buffer>,
}

impl Measure {
    pub fn new(gpu: &Gpu) -> Self {
        let stamps = gpu.device.features().contains(wgpu::Features::TIMESTAMP_QUERY).then(|| {
            let queries = gpu.device.create_query_set(&wgpu::QuerySetDescriptor {
                label: Some("passes"),
                ty: wgpu::QueryType::Timestamp,
                count: 2 * PASSES as u32,
            });
            (queries, gpu.buffer("timestamps", 16 * PASSES, BufferUsages::QUERY_RESOLVE | BufferUsages::COPY_SRC))
        });
        Self { stamps, timed: [false; PASSES], in_flight: VecDeque::new(), spare: Vec::new() }
    }

    pub fn compute_pass<'a>(&mut self, encoder: &'a mut wgpu::CommandEncoder, pass: Pass) -> wgpu::ComputePass<'a> {
        self.timed[pass as usize] = true;
        let timestamp_writes = self.stamps.as_ref().map(|(query_set, _)| wgpu::ComputePassTimestampWrites {
            query_set,
            beginning_of_pass_write_index: Some(pass as u32 * 2),
            end_of_pass_write_index: Some(pass as u32 * 2 + 1),
        });
        encoder.begin_compute_pass(&wgpu::ComputePassDescriptor {
            label: Some(Pass::NAMES[pass as usize]),
            timestamp_writes,
        })
    }

    /// Several in a row are timed as one `pass`, of which the `last` ends the time.
    pub fn render_pass<'a>(
        &mut self,
        encoder: &'a mut wgpu::CommandEncoder,
        (pass, last): (Pass, bool),
        colour: Option<wgpu::RenderPassColorAttachment>,
        depth: Option<wgpu::RenderPassDepthStencilAttachment>,
    ) -> wgpu::RenderPass<'a> {
        let first = !std::mem::replace(&mut self.timed[pass as usize], true);
        let timestamp_writes =
            self.stamps.as_ref().filter(|_| first || last).map(|(query_set, _)| wgpu::RenderPassTimestampWrites {
                query_set,
                beginning_of_pass_write_index: first.then_some(pass as u32 * 2),
                end_of_pass_write_index: last.then_some(pass as u32 * 2 + 1),
            });
        let colours = [colour];
        encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            label: Some(Pass::NAMES[pass as usize]),
            color_attachments: &colours[..usize::from(colours[0].is_some())],
            depth_stencil_attachment: depth,
            timestamp_writes,
            ..Default::default()
        })
    }

    /// Submits the frame, with copies of its counters.
    pub fn submit(
        &mut self,
        gpu: &Gpu,
        mut encoder: wgpu::CommandEncoder,
        counts: FrameCounts,
        tallies: &wgpu::Buffer,
        grass: Option<&wgpu::Buffer>,
    ) {
        let buffer =
            self.spare.pop().unwrap_or_else(|| gpu.buffer("readback", size_of::<Readback>(), BufferUsages::MAP_READ));
        encoder.clear_buffer(&buffer, 0, None);
        if let Some((queries, resolved)) = &self.stamps {
            encoder.resolve_query_set(queries, 0..2 * PASSES as u32, resolved, 0);
            encoder.copy_buffer_to_buffer(resolved, 0, &buffer, 0, None);
        }
        encoder.copy_buffer_to_buffer(
            tallies,
            0,
            &buffer,
            std::mem::offset_of!(Readback, tallies) as u64,
            4 * TALLIES as u64,
        );
        if let Some(grass) = grass {
            encoder.copy_buffer_to_buffer(grass, 0, &buffer, std::mem::offset_of!(Readback, grass) as u64, None);
        }
        let submission = gpu.queue.submit([encoder.finish()]);
        let mapped = Arc::new(OnceLock::new());
        let signal = mapped.clone();
        buffer.map_async(wgpu::MapMode::Read, .., move |_| _ = signal.set(()));
        self.in_flight.push_back(InFlight {
            buffer,
            submission,
            mapped,
            counts,
            timed: std::mem::take(&mut self.timed),
        });
    }

    /// The oldest frame, if the GPU has finished it. It waits if too many are queued, or if asked to.
    pub fn collect(&mut self, gpu: &Gpu, wait: bool) -> Option<Measured> {
        let oldest = self.in_flight.front()?;
        let waiting = wgpu::PollType::Wait { submission_index: Some(oldest.submission.clone()), timeout: None };
        // A software adapter would make the next submit wait, which would pass for CPU time.
        let wait = wait || self.in_flight.len() >= FRAMES_IN_FLIGHT || gpu.is_software();
        gpu.poll(if wait { waiting } else { wgpu::PollType::Poll });
        oldest.mapped.get()?;
        let InFlight { buffer, mut counts, timed, .. } = self.in_flight.pop_front()?;
        let read: Readback = bytemuck::pod_read_unaligned(&buffer.get_mapped_range(..).ok()?);
        buffer.unmap();
        self.spare.push(buffer);

        let rock_triangles;
        [counts.rocks_drawn, rock_triangles, counts.rocks_tested, counts.rocks_dropped] = read.tallies;
        counts.blades_drawn = read.grass.iter().map(|draw| draw.instance_count).sum();
        counts.triangles += u64::from(rock_triangles)
            + read.grass.iter().map(|draw| u64::from(draw.instance_count * draw.index_count / 3)).sum::<u64>();
        let period = f64::from(gpu.queue.get_timestamp_period());
        let passes = std::array::from_fn(|pass| {
            let [start, end] = read.stamps[pass].map(|stamp| (stamp as f64 * period) as u64);
            (timed[pass] && start != 0 && start <= end).then_some(start..end)
        });
        Some(Measured { counts, passes })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn overlapping_passes_count_once_and_no_times_give_no_figure() {
        let mut measured = Measured::default();
        assert_eq!(measured.gpu_ms(), None);
        (measured.passes[0], measured.passes[5]) = (Some(1_000_000..4_000_000), Some(2_000_000..5_000_000));
        assert_eq!(measured.gpu_ms(), Some(4.0));
    }
}
