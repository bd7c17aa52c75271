//! Where the shadow cascades lie, and when their cached layers must be drawn again.
//!
//! Each of the two cascades has a cached layer and a live one. Rocks around the player are live
//! even at rest, or every push would redraw the cache.

use glam::{Mat4, Vec2, Vec3, Vec4, camera::rh::view::look_to_mat4};
use wgpu::BufferUsages;

use super::{
    Gpu,
    bindings::{Binding, Bindings},
    lighting::SUN,
};

/// Metres that the camera moves before the cache is drawn again.
const REDRAW_DISTANCE: f32 = 4.0;
/// Metres.
const LIVE_RADIUS: f32 = 10.0;
/// Metres from each cascade's centre to its edge.
const REACH_ON_GROUND: Vec2 = Vec2::new(26.0, 130.0);
const REACH_IN_SPACE: Vec2 = Vec2::new(36.0, 420.0);
/// Metres towards the sun and away from it, so that a far hill still casts.
const DEPTH: f32 = 900.0;

/// What the cache was drawn for.
#[derive(Clone, Copy, Default)]
struct Anchor {
    eye: Vec3,
    centre: Vec3,
    live_zone: Vec4,
}

pub(super) struct Shadows {
    /// Group 1 of a shadow pass.
    pub cascades: [Bindings; 2],
    reach: Vec2,
    /// Metres a texel.
    pub texels: Vec2,
    anchor: Anchor,
    stale: bool,
}

fn to_light() -> Mat4 {
    look_to_mat4(Vec3::ZERO, -SUN, Vec3::Y)
}

impl Shadows {
    pub fn new(gpu: &Gpu, size: u32, has_ground: bool) -> Self {
        let cascade = |index: u32| {
            Bindings::new(
                gpu,
                "cascade",
                &[Binding::Uniform(&gpu.buffer_of("cascade", &[index], BufferUsages::UNIFORM))],
            )
        };
        let reach = if has_ground { REACH_ON_GROUND } else { REACH_IN_SPACE };
        Self {
            cascades: [0, 1].map(cascade),
            reach,
            texels: reach * 2.0 / size as f32,
            anchor: Anchor::default(),
            stale: true,
        }
    }

    /// Whether something that is so many metres from the eye may be in a cascade.
    pub fn reaches(&self, distance: f32) -> bool {
        // The sun is low, so a cascade covers twice its width along the ground.
        distance < 2.5 * self.reach.y
    }

    pub fn invalidate(&mut self) {
        self.stale = true;
    }

    /// Notes that a rock which had not moved since the cache was drawn is leaving `position`.
    pub fn disturb(&mut self, position: Vec3, radius: f32) {
        // Metres, for rounding that differs on the GPU.
        const MARGIN: f32 = 0.1;
        let Anchor { centre, live_zone, .. } = self.anchor;
        let in_map = || {
            to_light().transform_vector3(position - centre).truncate().abs().max_element() < self.reach.y + radius + 1.0
        };
        self.stale = self.stale || (position.distance(live_zone.truncate()) > live_zone.w - MARGIN && in_map());
    }

    /// Returns whether the cached layers must be drawn in this frame.
    pub fn update(&mut self, eye: Vec3, centre: Vec3, player: Option<Vec3>) -> bool {
        let redraw = std::mem::take(&mut self.stale) || eye.distance(self.anchor.eye) >= REDRAW_DISTANCE;
        if redraw {
            self.anchor =
                Anchor { eye, centre, live_zone: player.map_or(Vec4::ZERO, |player| player.extend(LIVE_RADIUS)) };
        }
        redraw
    }

    pub fn live_zone(&self, eye: Vec3) -> Vec4 {
        self.anchor.live_zone - eye.extend(0.0)
    }

    /// From offsets relative to `eye` to each cascade's clip space. The cascades move by whole texels.
    pub fn projections(&self, eye: Vec3) -> [Mat4; 2] {
        let light = to_light();
        let [centre, eye] = [self.anchor.centre, eye].map(|point| light.as_dmat4().transform_point3(point.as_dvec3()));
        [0, 1].map(|cascade| {
            let (texel, reach) = (f64::from(self.texels[cascade]), self.reach[cascade]);
            let lens = glam::camera::rh::proj::directx::orthographic(-reach, reach, -reach, reach, -DEPTH, DEPTH);
            lens * Mat4::from_translation((eye - (centre / texel).round() * texel).as_vec3()) * light
        })
    }
}
