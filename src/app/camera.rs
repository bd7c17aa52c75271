//! The follow camera and the free camera.

use glam::{DVec3, EulerRot, Quat, Vec2, Vec3};

use super::Scene;
use crate::{Ground, render::View};

/// Radians: just short of straight up or down.
const STEEPEST: f32 = std::f32::consts::FRAC_PI_2 - 1e-4;
/// Metres that the follow camera keeps above ground and water.
const HEADROOM: f32 = 0.8;
/// Seconds over which the follow camera smooths the player's bumps.
const SMOOTHING: f32 = 0.3;

#[derive(Clone, Copy)]
enum Mount {
    /// At the smoothed heights of the player in the last two ticks.
    Follow {
        heights: [f32; 2],
    },
    Free {
        eye: Vec3,
    },
}

#[derive(Clone, Copy)]
pub struct Camera {
    mount: Mount,
    /// Radians: to the left of -z, and up.
    heading: Vec2,
    /// Metres behind the player, or a free camera's metres a second.
    range: f32,
    /// What a free camera's eye is measured from.
    origin: DVec3,
}

impl Camera {
    /// As the settings place it; else behind the player; else where it frames the rocks.
    pub fn new(scene: &Scene) -> Self {
        let (config, origin) = (&scene.config, scene.simulation.origin());
        if let Some((eye, target)) = config.camera.eye.zip(config.camera.look_at) {
            return Self::free_about(origin, eye, target);
        }
        if let Some((pose, radius)) = scene.moment(1.0).player {
            return Self {
                mount: Mount::Follow { heights: [pose.position.y; 2] },
                heading: Vec2::new(0.22, -0.17),
                range: 5.0 + radius * 5.0,
                origin,
            };
        }
        let placed = &config.rocks.placed;
        let centre = placed
            .iter()
            .map(|rock| rock.position)
            .reduce(|a, b| a + b)
            .map_or(scene.simulation.ground_point(0.0, 0.0).as_dvec3() + origin, |sum| sum / placed.len() as f64);
        let radius = placed
            .iter()
            .map(|rock| rock.position.distance(centre) as f32 + rock.radius())
            .reduce(f32::max)
            .unwrap_or(8.0);
        let distance = (radius * 1.4).max(1.0) / (config.camera.field_of_view.to_radians() / 2.0).sin();
        Self::free_about(origin, centre + (Vec3::new(0.3, 0.4, 1.0).normalize() * distance).as_dvec3(), centre)
    }

    /// In a scene whose origin is the world's centre.
    pub fn free(eye: Vec3, target: Vec3) -> Self {
        Self::free_about(DVec3::ZERO, eye.as_dvec3(), target.as_dvec3())
    }

    /// All three are from the world's centre.
    pub fn free_about(origin: DVec3, eye: DVec3, target: DVec3) -> Self {
        let (eye, towards) = ((eye - origin).as_vec3(), (target - eye).as_vec3());
        let level = towards.x.hypot(towards.z);
        let heading = Vec2::new(
            if level > 0.0 { (-towards.x).atan2(-towards.z) } else { 0.0 },
            towards.y.atan2(level).clamp(-STEEPEST, STEEPEST),
        );
        Self { mount: Mount::Free { eye }, heading, range: (towards.length() / 4.0).clamp(4.0, 100.0), origin }
    }

    pub(super) fn is_free(&self) -> bool {
        matches!(self.mount, Mount::Free { .. })
    }

    /// With no player it stays free.
    pub(super) fn toggle_free(&mut self, scene: &Scene) {
        self.mount = match (self.mount, scene.moment(1.0).player) {
            (Mount::Free { .. }, Some((pose, _))) => Mount::Follow { heights: [pose.position.y; 2] },
            _ => Mount::Free { eye: self.view(scene, 1.0).eye },
        };
    }

    /// Call it after every tick.
    pub fn follow(&mut self, scene: &Scene) {
        let origin = std::mem::replace(&mut self.origin, scene.simulation.origin());
        if let Mount::Free { eye } = &mut self.mount {
            *eye += (origin - self.origin).as_vec3();
        }
        if let (Mount::Follow { heights }, Some((pose, _))) = (&mut self.mount, scene.moment(1.0).player) {
            let share = (scene.simulation.environment().timestep / SMOOTHING).min(1.0);
            *heights = [heights[1], heights[1] + (pose.position.y - heights[1]) * share];
        }
    }

    /// Radians to the right and down.
    pub(super) fn turn(&mut self, by: Vec2) {
        self.heading = Vec2::new(self.heading.x - by.x, (self.heading.y - by.y).clamp(-STEEPEST, STEEPEST));
    }

    pub(super) fn zoom(&mut self, notches: f32) {
        self.range = (self.range * 0.88f32.powf(if self.is_free() { -notches } else { notches })).clamp(2.5, 800.0);
    }

    /// Moves a free camera for `seconds`, by a direction in its own frame.
    pub(super) fn fly(&mut self, direction: Vec3, seconds: f32) {
        let step = (self.rotation() * direction.with_y(0.0) + Vec3::Y * direction.y) * self.range * seconds;
        if let Mount::Free { eye } = &mut self.mount {
            *eye += step;
        }
    }

    /// A direction in its own frame, as a heading over the ground.
    pub(super) fn over_ground(&self, direction: Vec3) -> Vec2 {
        Vec2::from_angle(-self.heading.x).rotate(Vec2::new(direction.x, direction.z)).normalize_or_zero()
    }

    fn rotation(&self) -> Quat {
        Quat::from_euler(EulerRot::YXZ, self.heading.x, self.heading.y, 0.0)
    }

    pub fn view(&self, scene: &Scene, blend: f32) -> View {
        let (forward, field_of_view) = (self.rotation() * Vec3::NEG_Z, scene.config.camera.field_of_view.to_radians());
        match self.mount {
            Mount::Free { eye } => View { eye, forward, field_of_view },
            Mount::Follow { heights: [before, now] } => {
                let (pose, radius) = scene.moment(blend).player.unwrap_or_default();
                let focus = pose.position.with_y(before + (now - before) * blend + radius * 0.8);
                let mut eye = focus - forward * self.range;
                if let Some(ground) = &scene.simulation.environment().ground {
                    eye = over_ground(ground, pose.position, radius, eye);
                    eye.y =
                        eye.y.max(scene.simulation.settings().water_level.map_or(f32::MIN, |level| level + HEADROOM));
                }
                View { eye, forward: (focus - eye).normalize_or(forward), field_of_view }
            }
        }
    }
}

/// Raises `eye` until it sees the player's centre over the ground between.
fn over_ground(ground: &Ground, player: Vec3, radius: f32, eye: Vec3) -> Vec3 {
    const SAMPLES: usize = 48;
    // The ground under the player hides nothing.
    let nearest = (radius / (eye - player).with_y(0.0).length()).min(1.0);
    let height_to_clear = |sample: usize| {
        // The samples are densest near the player, where a small rise hides the most.
        let share = nearest + (1.0 - nearest) * (sample as f32 / SAMPLES as f32).powi(2);
        let between = player.lerp(eye, share);
        player.y + (ground.height(between.x, between.z) - player.y) / share + HEADROOM
    };
    let raised = eye.with_y((0..=SAMPLES).map(height_to_clear).fold(eye.y, f32::max));
    // Over a deep pit it moves in along the same line, so that the player stays large.
    player + (raised - player).clamp_length_max(1.5 * eye.distance(player))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_rim_of_a_pit_never_hides_the_player() {
        for (width, depth) in [(3.0, 3.0), (3.0, 12.0), (6.0, 6.0), (10.0, 30.0)] {
            let pit = |x: f32, z: f32| if x.hypot(z) < width { -depth } else { 0.0 };
            let ground = Ground::from_fn_with_cells(60.0, 0.5, pit).unwrap();
            let player = Vec3::new(0.0, 1.5 - depth, width - 2.5);
            let eye = over_ground(&ground, player, 1.5, player + Vec3::new(0.0, 3.3, 12.0));
            let sight_line = (0..=1000).map(|step| player.lerp(eye, step as f32 / 1000.0));
            let deepest = sight_line.map(|at| ground.height(at.x, at.z) - at.y).fold(f32::MIN, f32::max);
            assert!(deepest < 0.1 * depth && eye.distance(player) < 19.0, "{width} x {depth}: {deepest}, {eye}");
        }
    }
}
