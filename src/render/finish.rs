//! The passes from the lit scene to the screen.

use tracing::instrument;

use super::{
    FrameCounts, Gpu, Pass, Puffs,
    bindings::Bindings,
    dust::Dust,
    measure::Measure,
    pipelines::{Output, Shader},
    targets::{AMBIENT, LIGHT, Targets, cleared, kept},
};

pub(super) struct Finish {
    ambient: wgpu::RenderPipeline,
    water: wgpu::RenderPipeline,
    dust: Dust,
    tone_map: wgpu::RenderPipeline,
}

/// What each of the passes draws with.
pub(super) struct Canvas<'a> {
    pub encoder: &'a mut wgpu::CommandEncoder,
    pub measure: &'a mut Measure,
    pub counts: &'a mut FrameCounts,
    pub targets: &'a Targets,
    /// The frame's and the lighting's.
    pub groups: [&'a Bindings; 2],
}

impl Canvas<'_> {
    fn cover(
        &mut self,
        timed: Pass,
        pipeline: &wgpu::RenderPipeline,
        groups: &[&Bindings],
        target: &wgpu::TextureView,
    ) {
        let mut pass = self.measure.render_pass(self.encoder, (timed, true), Some(cleared(target)), None);
        bind(&mut pass, groups);
        pass.set_pipeline(pipeline);
        pass.draw(0..3, 0..1);
        self.counts.add_draw(1);
    }
}

fn bind(pass: &mut wgpu::RenderPass, groups: &[&Bindings]) {
    (0..).zip(groups).for_each(|(index, bindings)| pass.set_bind_group(index, &bindings.group, &[]));
}

impl Finish {
    /// `format` is the screen's.
    pub fn new(gpu: &Gpu, [frame, lighting]: [&Bindings; 2], targets: &Targets, format: wgpu::TextureFormat) -> Self {
        let (groups, samples) = ([frame, lighting, &targets.solid], targets.depth.texture().sample_count());
        let cover = |name, format, groups: &[&Bindings]| {
            Shader::new(gpu, name, samples).render(Output::Flat(format, None), groups, &[], None)
        };
        Self {
            ambient: cover("ambient", AMBIENT, &groups),
            water: cover("water", LIGHT, &[frame, lighting, &targets.solid, &targets.ambient.bindings]),
            dust: Dust::new(gpu, &groups, samples),
            tone_map: cover("tone_map", format, &[&targets.picture.bindings]),
        }
    }

    #[instrument(skip_all)]
    pub fn ambient_occlusion(&self, canvas: &mut Canvas) {
        let ([frame, lighting], targets) = (canvas.groups, canvas.targets);
        canvas.cover(Pass::AmbientOcclusion, &self.ambient, &[frame, lighting, &targets.solid], &targets.ambient.view);
    }

    #[instrument(skip_all)]
    pub fn water(&self, canvas: &mut Canvas) {
        let ([frame, lighting], targets) = (canvas.groups, canvas.targets);
        let groups = [frame, lighting, &targets.solid, &targets.ambient.bindings];
        canvas.cover(Pass::Water, &self.water, &groups, &targets.picture.view);
    }

    #[instrument(skip_all)]
    pub fn dust(&mut self, gpu: &Gpu, canvas: &mut Canvas, puffs: &Puffs) {
        let ([frame, lighting], targets) = (canvas.groups, canvas.targets);
        self.dust.prepare(gpu, puffs);
        let mut pass =
            canvas.measure.render_pass(canvas.encoder, (Pass::Dust, true), Some(kept(&targets.picture.view)), None);
        bind(&mut pass, &[frame, lighting, &targets.solid]);
        self.dust.draw(&mut pass, canvas.counts);
    }

    #[instrument(skip_all)]
    pub fn tone_map(&self, canvas: &mut Canvas, screen: &wgpu::TextureView) {
        canvas.cover(Pass::ToneMap, &self.tone_map, &[&canvas.targets.picture.bindings], screen);
    }
}
