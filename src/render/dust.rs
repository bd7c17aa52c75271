//! Draws the puffs. Each is sent once.

use wgpu::BufferUsages;

use super::{
    FrameCounts, Gpu, Puffs,
    bindings::Bindings,
    pipelines::{Output, Shader, per_instance},
    puffs::{MAX_PUFFS, Puff},
    targets::LIGHT,
};

/// Squares to a puff.
const MOTES: u32 = 3;

pub(super) struct Dust {
    puffs: wgpu::Buffer,
    /// How many had been raised at the last frame.
    sent: usize,
    /// Likewise, how often the origin had moved them.
    shifts: usize,
    pipeline: wgpu::RenderPipeline,
}

impl Dust {
    pub fn new(gpu: &Gpu, groups: &[&Bindings; 3], samples: u32) -> Self {
        let attributes =
            wgpu::vertex_attr_array![0 => Float32x4, 1 => Float32x4, 2 => Float32x3, 3 => Uint32, 4 => Uint32];
        let output = Output::Flat(LIGHT, Some(wgpu::BlendState::PREMULTIPLIED_ALPHA_BLENDING));
        let layout = per_instance(size_of::<Puff>(), &attributes);
        Self {
            puffs: gpu.buffer("puffs", MAX_PUFFS * size_of::<Puff>(), BufferUsages::VERTEX),
            sent: 0,
            shifts: 0,
            pipeline: Shader::new(gpu, "dust", samples).render(output, groups, &[layout], None),
        }
    }

    /// Sends the puffs that are new.
    pub fn prepare(&mut self, gpu: &Gpu, puffs: &Puffs) {
        if std::mem::replace(&mut self.shifts, puffs.shifts) != puffs.shifts {
            self.sent = 0;
        }
        self.sent = self.sent.max(puffs.raised.saturating_sub(MAX_PUFFS));
        while self.sent < puffs.raised {
            let first = self.sent % MAX_PUFFS;
            let run = &puffs.ring[first..(first + puffs.raised - self.sent).min(MAX_PUFFS)];
            gpu.queue.write_buffer(&self.puffs, (first * size_of::<Puff>()) as u64, bytemuck::cast_slice(run));
            self.sent += run.len();
        }
    }

    /// The three groups must be set.
    pub fn draw(&self, pass: &mut wgpu::RenderPass, counts: &mut FrameCounts) {
        let count = self.sent.min(MAX_PUFFS) as u32;
        pass.set_pipeline(&self.pipeline);
        pass.set_vertex_buffer(0, self.puffs.slice(..));
        pass.draw(0..MOTES * 6, 0..count);
        counts.add_draw(count * MOTES * 2);
    }
}
