//! The last resort for a rock that contacts did not keep in the world.

use crate::{
    landscape::Pose,
    physics::{Environment, Velocity},
    sim::rock::Rock,
};

/// The share of its inner radius by which a rock's centre must stay above the ground.
const LOWEST_CENTRE: f32 = 0.6;

/// Brings back a rock that is past the world's edge or sunk deep in the ground. Returns whether it
/// had to.
#[inline]
pub(crate) fn rescue(rock: &Rock, pose: &mut Pose, velocity: &mut Velocity, environment: &Environment) -> bool {
    let Some(ground) = &environment.ground else { return false };
    let (hull, radius) = (environment.shapes.hull(rock.shape), rock.radius);
    let (inner, mut strayed) = (radius * hull.inner_radius, false);
    let within = ground.edge.clamp(pose.position, inner);
    for axis in [0, 2] {
        if (pose.position[axis] - within[axis]).abs() > 0.0 {
            let outward = (pose.position[axis] - within[axis]).signum();
            pose.position[axis] = within[axis];
            velocity.linear[axis] -= outward * (velocity.linear[axis] * outward).max(0.0);
            strayed = true;
        }
    }
    if !ground.is_below(pose.position - glam::Vec3::Y * inner * LOWEST_CENTRE) {
        let (height, up) = ground.surface(pose.position.x, pose.position.z);
        pose.position.y = (pose.position.y - hull.clearance(*pose, radius, ground)).max(height + inner);
        velocity.linear -= up * velocity.linear.dot(up).min(0.0);
        strayed = true;
    }
    strayed
}
