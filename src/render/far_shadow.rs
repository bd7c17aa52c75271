//! The ground's shadows past the cascades: one map of the whole world, drawn again only where it is dug.
//! In a streamed world the map follows the eye.

use glam::{Vec2, Vec3Swizzles, Vec4};

use super::{
    FrameCounts, Gpu,
    bindings::Bindings,
    lighting::{FAR_SHADOW_FORMAT, SUN},
    pipelines::{Output, Shader},
};
use crate::{Ground, GroundRegion};

/// Metres a side of a streamed world's map, and metres by which it moves. That is a whole number of texels.
const STREAMED_SIZE: f32 = 2048.0;
const STEP: f32 = 128.0;

pub(super) struct FarShadow {
    centre: Vec2,
    /// Metres a side.
    size: f32,
    /// The corners of what must be drawn again, from 0 to 1 across the world.
    stale: Option<[Vec2; 2]>,
    pipeline: wgpu::RenderPipeline,
}

impl FarShadow {
    pub fn new(gpu: &Gpu, ground: &Ground, frame: &Bindings) -> Self {
        let pipeline =
            Shader::new(gpu, "far_shadow", 1).render(Output::Flat(FAR_SHADOW_FORMAT, None), &[frame], &[], None);
        let size = if ground.is_streamed() { STREAMED_SIZE } else { ground.size() };
        Self { centre: Vec2::ZERO, size, stale: Some([Vec2::ZERO, Vec2::ONE]), pipeline }
    }

    /// Notes an edit, which changes all that it may shade.
    pub fn disturb(&mut self, ground: &Ground, region: &GroundRegion) {
        let ([low, high], (lowest, highest)) = (ground.bounds_of(&region.widened(ground.points())), ground.span());
        let cast = -SUN.xz() / SUN.y * (highest - lowest);
        let [low, high] =
            [low.min(low + cast), high.max(high + cast)].map(|corner| (corner - self.centre) / self.size + 0.5);
        self.stale = Some(self.stale.map_or([low, high], |[first, last]| [low.min(first), high.max(last)]));
    }

    /// For a streamed world.
    pub fn follow(&mut self, eye: Vec2, has_shifted: bool) {
        let centre = (eye / STEP).round() * STEP;
        if std::mem::replace(&mut self.centre, centre) != centre || has_shifted {
            self.stale = Some([Vec2::ZERO, Vec2::ONE]);
        }
    }

    /// As `Frame::far_shadow`.
    pub fn square(&self) -> Vec4 {
        self.centre.extend(self.size).extend(0.0)
    }

    pub fn is_stale(&self) -> bool {
        self.stale.is_some()
    }

    /// Into a map of `size` texels a side. The frame's bindings must be set.
    pub fn draw(&mut self, pass: &mut wgpu::RenderPass, size: u32, counts: &mut FrameCounts) {
        let Some([low, high]) = self.stale.take() else { return };
        let [low, high] = [(low * size as f32).floor(), (high * size as f32).ceil()]
            .map(|corner| corner.as_uvec2().min(glam::UVec2::splat(size)));
        pass.set_scissor_rect(low.x, low.y, high.x - low.x, high.y - low.y);
        pass.set_pipeline(&self.pipeline);
        pass.draw(0..3, 0..1);
        counts.add_draw(1);
    }
}
